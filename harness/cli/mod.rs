//! The command line: one file per subcommand. May depend on everything; nothing depends on it.

use std::process::ExitCode;

use crate::streams::Streams;
use crate::{device, filecheck, inspect};

/// Runs the `warpcheck` binary.
pub fn main() -> ExitCode {
    device::serve_if_worker();
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let command = match args.first().and_then(|name| name.to_str()) {
        Some("check") => filecheck::main,
        Some("inspect") => inspect::main,
        _ => return ExitCode::from(2),
    };
    ExitCode::from(Streams::with_own(|streams| command(&args[1..], streams)))
}
