//! Tests of `warpcheck check`, and through it of the matcher.

mod command_line;
mod dialect;
mod differential;
mod generate;
mod messages;
mod names;

use std::fs;
use std::process::{Command, Output, Stdio};

const WARPCHECK: [&str; 2] = [env!("CARGO_BIN_EXE_warpcheck"), "check"];
const FILECHECK: [&str; 1] = ["FileCheck-22"];

/// A folder that holds the files `checks` and `input`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new(checks: impl AsRef<[u8]>, input: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("checks", checks);
        folder.write("input", input);
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    /// The tool, with `input` on its standard input.
    fn command(&self, tool: &[&str]) -> Command {
        let mut command = Command::new(tool[0]);
        command
            .args(&tool[1..])
            .current_dir(self.0.path())
            .env_remove("FILECHECK_OPTS");
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command.stdin(Stdio::from(fs::File::open(self.0.path().join("input")).unwrap()));
        command
    }

    fn run(&self, tool: &[&str], args: &[&str]) -> Output {
        self.command(tool)
            .args(args)
            .output()
            .unwrap_or_else(|error| panic!("cannot run {}: {error}", tool[0]))
    }

    /// `None` for a crash.
    fn status(&self, tool: &[&str], flags: &[&str]) -> Option<i32> {
        self.run(tool, &[&["checks"], flags].concat()).status.code()
    }
}

fn status(checks: &str, input: &str, flags: &[&str]) -> i32 {
    Folder::new(checks, input)
        .status(&WARPCHECK, flags)
        .expect("warpcheck crashed")
}
