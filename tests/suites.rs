//! The conformance suites, one named test for each file and cell.

fn main() -> std::process::ExitCode {
    warpcheck::Suite::new("suites").run()
}
