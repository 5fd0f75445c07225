//! The `warpcheck` binary.

fn main() -> std::process::ExitCode {
    warpcheck::command_line()
}
