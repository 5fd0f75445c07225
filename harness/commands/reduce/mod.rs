//! Shrinks the IR behind a compiler crash or a validator's refusal, with `llvm-reduce`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::commands::bisect::stable_message;
use crate::commands::bisect::tool::without_option;
use crate::commands::repro::{self, TestFolder};
use crate::engines::shell::Executed;
use crate::execute::{Failure, FailureKind, MODULE_FILE, quoting};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::files::{EXECUTABLE, PLAIN};
use crate::ground::folders;
use crate::ground::process::{Command, Finished, Status, base_name, quote};
use crate::plan::Programs;

const FULL: &str = "unreduced.ll";
const REDUCED: &str = "reduced.ll";
const TEST: &str = "interesting.sh";

/// The flags of `clang -cc1` that say what to make.
const ACTIONS: [&str; 6] = [
    "-S",
    "-emit-obj",
    "-emit-llvm",
    "-emit-llvm-bc",
    "-emit-llvm-only",
    "-emit-codegen-only",
];

const SCRIPT_START: &str = r#"#!/bin/bash
# Succeeds while the IR in the file $1 still shows the fault.
set -o pipefail
ulimit -c 0
export LLVM_DISABLE_SYMBOLIZATION=1 LLVM_DISABLE_CRASH_REPORT=1
ir=$(realpath "$1")
work=$(mktemp -d) && cd "$work" || exit 1
trap 'rm -rf "$work"' EXIT
"#;

/// IR, and the commands that reach the fault when they read it from standard input.
struct Reproducer {
    ir: Vec<u8>,
    commands: Vec<Command>,
}

impl Reproducer {
    /// A script that leaves the messages in `$said` and the status in `$?`: the validator's, if there is one.
    fn script(&self, validator: Option<&Command>) -> String {
        let commands: Vec<_> = self.commands.iter().map(Command::to_string).collect();
        let pipeline = commands.join(" | ");
        let run = match validator {
            Some(validator) => {
                format!("{{ {pipeline}; }} < \"$ir\" > {MODULE_FILE} 2> /dev/null || exit 1\nsaid=$({validator} 2>&1)")
            }
            None => format!("said=$({{ {pipeline}; }} < \"$ir\" 2>&1 > /dev/null)"),
        };
        format!("{SCRIPT_START}{run}")
    }
}

/// Returns the file of the reduced IR.
pub fn reduce(
    test_folder: &TestFolder,
    programs: &Programs,
    steps: &[Executed],
    validator: Option<Command>,
) -> Result<PathBuf, Diagnostic> {
    let crash = steps.iter().position(is_crash);
    let (chain, validator) = match (crash, &validator) {
        (Some(index), _) => (&steps[index..=index], None),
        (None, Some(validator)) => (steps_to_validator(steps), Some(validator)),
        (None, None) => {
            return Err(Diagnostic::new(
                "--reduce needs a compiler crash or a validator's refusal, and this test has neither",
            ));
        }
    };
    let reproducer = reproducer_of(chain)?;
    let folder = &test_folder.path;
    let unwritable = |cause| repro::unwritable(folder, &cause);
    test_folder.write(FULL, &reproducer.ir, PLAIN).map_err(unwritable)?;

    let test = interestingness_test(&reproducer.script(validator), folder, crash.is_some())?;
    test_folder.write(TEST, test, EXECUTABLE).map_err(unwritable)?;

    let reduced = run_reducer(programs, folder)?;
    test_folder.write(REDUCED, reduced, PLAIN).map_err(unwritable)?;
    Ok(folder.join(REDUCED))
}

fn is_crash(step: &Executed) -> bool {
    !step.accepted && Failure::of_command("", step.status, &step.stderr).kind == FailureKind::Crash
}

/// The last step that starts from IR or from source, and those that carry its output to the validator.
fn steps_to_validator(steps: &[Executed]) -> &[Executed] {
    let first = steps
        .iter()
        .rposition(|step| step.stdin.is_empty() || is_ir(&step.stdin));
    &steps[first.unwrap_or(0)..]
}

/// Runs `script` on the unreduced IR, and returns a script that demands the same status and message.
fn interestingness_test(script: &str, folder: &Path, is_crash: bool) -> Result<String, Diagnostic> {
    let trial = format!("{script}\nstatus=$?\necho \"$said\"\nexit $status");
    let finished = finish_in(folder, Command::new("bash").args(["-c", &trial, "-", FULL]))?;
    let message = stable_message(&finished.stdout, is_crash);
    let (Status::Exited(status @ 1..), Some(message)) = (finished.status, message) else {
        return Err(Diagnostic::new(format!(
            "the fault does not show when the compiler starts from the IR in {FULL}"
        )));
    };
    let message = quote(message);
    Ok(format!("{script}\n[ $? -eq {status} ] && [[ $said == *{message}* ]]\n"))
}

/// Returns the reduced IR.
fn run_reducer(programs: &Programs, folder: &Path) -> Result<Vec<u8>, Diagnostic> {
    let Some(reducer) = programs.find_on_system("llvm-reduce") else {
        return Err(Diagnostic::new("this toolchain has no llvm-reduce"));
    };
    let unwritable = |cause| repro::unwritable(folder, &cause);
    // llvm-reduce would overwrite whatever has the name of its output.
    let scratch = folders::scratch().map_err(unwritable)?;
    let output = scratch.path().join(REDUCED);
    let command = Command::new(reducer)
        .args([&format!("--test=./{TEST}"), FULL, "-o"])
        .args([&output]);
    let finished = finish_in(folder, command)?;
    if !finished.status.success() || !output.exists() {
        let error = Diagnostic::new(format!("llvm-reduce ended with {}", finished.status));
        return Err(quoting(error, "it said", &finished.stderr));
    }
    std::fs::read(output).map_err(unwritable)
}

fn is_ir(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"; ModuleID")
}

fn finish(command: &Command, input: &[u8]) -> Result<Finished, Diagnostic> {
    command
        .output(input, None)
        .map_err(|error| Diagnostic::new(error.to_string()))
}

fn finish_in(folder: &Path, mut command: Command) -> Result<Finished, Diagnostic> {
    command.folder = Some(folder.to_owned());
    finish(&command, b"")
}

/// Rewrites the first command of `chain` to read IR from standard input and write to standard output.
fn reproducer_of(chain: &[Executed]) -> Result<Reproducer, Diagnostic> {
    let mut commands: Vec<_> = chain.iter().filter_map(|step| step.process.clone()).collect();
    let (Some(first), Some(step)) = (commands.first_mut(), chain.first()) else {
        return Err(Diagnostic::new("no compiler ran"));
    };
    if first.folder.as_ref().is_some_and(|folder| !folder.exists()) {
        first.folder = None;
    }
    let is_clang = base_name(&step.program()) == "clang";
    if is_clang && first.args.first().is_none_or(|arg| arg != "-cc1") {
        first.args = cc1_arguments(first)?;
    }
    first.args = without_option(&first.args, "-o");

    let folder = first.folder.clone().unwrap_or_default();
    let is_input = |arg: &OsString| !arg.as_encoded_bytes().starts_with(b"-") && folder.join(arg).is_file();
    let input = if step.stdin.is_empty() {
        first.args.iter().rposition(is_input)
    } else {
        None
    };
    let ir = if is_clang {
        front_end_ir(first, &step.stdin)?
    } else if let Some(at) = input
        && let Ok(ir) = std::fs::read(folder.join(&first.args[at]))
    {
        ir
    } else {
        step.stdin.clone()
    };
    if let Some(at) = input {
        first.args.remove(at);
    }

    if is_clang {
        first.args = without_option(&first.args, "-x");
        // The IR already holds what was linked in.
        first.args = without_option(&first.args, "-mlink-builtin-bitcode");
        first.args.retain(|arg| arg != "-");
        first.args.extend(["-x", "ir", "-"].map(OsString::from));
    }
    first.args.extend(["-o", "-"].map(OsString::from));
    Ok(Reproducer { ir, commands })
}

/// The arguments of the first `clang -cc1` that this call of the driver would start.
fn cc1_arguments(driver: &Command) -> Result<Vec<OsString>, Diagnostic> {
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
}

/// The IR that `clang -cc1` makes, before any pass has run.
fn front_end_ir(cc1: &Command, stdin: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let mut front_end = cc1.clone();
    front_end.args.retain(|arg| !ACTIONS.iter().any(|action| arg == action));
    let front_end = front_end.args(["-emit-llvm", "-disable-llvm-passes", "-o", "-"]);
    let finished = finish(&front_end, stdin)?;
    if !finished.status.success() {
        return Err(Diagnostic::new("clang crashes before it makes any IR"));
    }
    Ok(finished.stdout)
}
