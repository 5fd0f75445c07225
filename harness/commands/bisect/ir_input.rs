//! Turns a call of a compiler into one that reads IR from standard input, so that other IR can take its code's place.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

use bstr::ByteSlice;

use super::tool::{LlvmTool, is_cc1, without_option};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::memo::Memo;
use crate::ground::process::{Command, Finished};

/// The flags of `clang -cc1` that say what to make.
const ACTIONS: [&str; 6] = [
    "-S",
    "-emit-obj",
    "-emit-llvm",
    "-emit-llvm-bc",
    "-emit-llvm-only",
    "-emit-codegen-only",
];

/// A call of opt, llc or `clang -cc1`.
pub struct IrCall<'a> {
    command: Command,
    is_clang: bool,
    stdin: &'a [u8],
    /// The argument that names its input.
    input: Option<usize>,
}

/// IR for the compilers that would have read the test's own file.
pub struct StandIn {
    pub test_path: PathBuf,
    pub test_text: Vec<u8>,
    pub ir: Vec<u8>,
}

impl<'a> IrCall<'a> {
    pub fn new(command: &Command, is_clang: bool, stdin: &'a [u8]) -> Result<Self, Diagnostic> {
        let mut command = command.clone();
        command.folder.take_if(|folder| !folder.exists());
        if is_clang && !is_cc1(&command) {
            command.args = cc1_arguments(&command)?;
        }
        let folder = command.folder.clone().unwrap_or_default();
        let is_input = |at: &usize| {
            let arg = &command.args[*at];
            let is_output = *at > 0 && command.args[at - 1] == "-o";
            !is_output && !arg.as_encoded_bytes().starts_with(b"-") && folder.join(arg).is_file()
        };
        let mut input = None;
        if stdin.is_empty() {
            input = (0..command.args.len()).rfind(is_input);
        }
        Ok(Self {
            command,
            is_clang,
            stdin,
            input,
        })
    }

    /// The IR that it starts from, before any pass has run.
    pub fn ir(&self) -> Result<Vec<u8>, Diagnostic> {
        if self.is_clang {
            return self.front_end_ir();
        }
        let Some(at) = self.input else {
            return Ok(self.stdin.to_vec());
        };
        let path = self
            .command
            .folder
            .clone()
            .unwrap_or_default()
            .join(&self.command.args[at]);
        std::fs::read(&path).map_err(|cause| Diagnostic::new(format!("cannot read {}: {cause}", path.display())))
    }

    fn front_end_ir(&self) -> Result<Vec<u8>, Diagnostic> {
        let mut front_end = self.command.clone();
        front_end.args = without_option(&front_end.args, "-o");
        front_end.args.retain(|arg| !ACTIONS.iter().any(|action| arg == action));
        let front_end = front_end.args(["-emit-llvm", "-disable-llvm-passes", "-o", "-"]);
        let finished = finish(&front_end, self.stdin)?;
        if !finished.status.success() {
            return Err(Diagnostic::new("clang fails before it makes any IR"));
        }
        Ok(finished.stdout)
    }

    pub fn reading_stdin(&self) -> Command {
        let mut command = self.command.clone();
        if let Some(at) = self.input {
            command.args.remove(at);
        }
        if !self.is_clang {
            return command;
        }
        command.args = without_option(&command.args, "-x");
        // The IR already holds what was linked in.
        command.args = without_option(&command.args, "-mlink-builtin-bitcode");
        let is_stdin = |at: &usize| command.args[*at] == "-" && command.args[at - 1] != "-o";
        if let Some(at) = (1..command.args.len()).find(is_stdin) {
            command.args.remove(at);
        }
        command.args(["-x", "ir", "-"])
    }
}

impl StandIn {
    pub fn is_read_by(&self, command: &Command, stdin: &[u8]) -> bool {
        stdin == self.test_text || command.args.iter().any(|arg| *arg == self.test_path)
    }

    /// The command to run, and its input.
    pub(super) fn apply<'a>(&'a self, tool: LlvmTool, command: &Command, stdin: &'a [u8]) -> (Command, &'a [u8]) {
        if !self.is_read_by(command, stdin) {
            return (command.clone(), stdin);
        }
        match IrCall::new(command, tool == LlvmTool::Clang, stdin) {
            Ok(call) => (call.reading_stdin(), &self.ir),
            // The driver refuses the command, and says why when it runs.
            Err(_) => (command.clone(), stdin),
        }
    }
}

/// The arguments of the first `clang -cc1` that this call of the driver would start.
fn cc1_arguments(driver: &Command) -> Result<Vec<OsString>, Diagnostic> {
    type Arguments = Vec<OsString>;
    static KNOWN: LazyLock<Memo<(PathBuf, Arguments), Result<Arguments, Diagnostic>>> = LazyLock::new(Memo::default);
    KNOWN.get((driver.program.clone(), driver.args.clone()), || {
        let jobs = finish(&driver.clone().args(["-###"]), b"")?.stderr;
        for line in jobs.lines() {
            let Some(words) = line.to_str().ok().and_then(shlex::split) else {
                continue;
            };
            if words.get(1).is_some_and(|word| word == "-cc1") {
                return Ok(words[1..].iter().map(OsString::from).collect());
            }
        }
        Err(Diagnostic::new("clang runs no compiler for this command"))
    })
}

pub fn finish(command: &Command, input: &[u8]) -> Result<Finished, Diagnostic> {
    command
        .output(input, None)
        .map_err(|error| Diagnostic::new(error.to_string()))
}
