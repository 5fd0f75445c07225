//! Runs the tests in `tests/gpu` against this package's own compiler.

fn main() -> std::process::ExitCode {
    warpcheck::Suite::new("tests/gpu")
        .tool("polyc", env!("CARGO_BIN_EXE_polyc"))
        .run()
}
