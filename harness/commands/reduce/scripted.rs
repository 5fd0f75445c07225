//! Reduces a compiler's crash or a validator's refusal, under a script that needs no warpcheck.

use std::path::Path;

use super::{FULL, finish_in, run_reducer, write_kept};
use crate::commands::bisect::ir_input::IrCall;
use crate::commands::bisect::stable_message;
use crate::commands::bisect::tool::without_option;
use crate::commands::repro::TestFolder;
use crate::engines::shell::Executed;
use crate::execute::{Failure, FailureKind, MODULE_FILE};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::files::{EXECUTABLE, PLAIN};
use crate::ground::process::{Command, Status, base_name, quote};
use crate::plan::Programs;

const TEST: &str = "interesting.sh";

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

/// Returns the reduced IR. Without a `validator` that refuses the module, one of the `steps` must have crashed.
pub fn reduce(
    folder: &TestFolder,
    programs: &Programs,
    steps: &[Executed],
    validator: Option<&Command>,
) -> Result<Vec<u8>, Diagnostic> {
    let chain = match steps.iter().position(is_crash) {
        Some(index) => &steps[index..=index],
        None => steps_to_validator(steps),
    };
    let reproducer = reproducer_of(chain)?;
    write_kept(folder, FULL, &reproducer.ir, PLAIN)?;

    let test = interestingness_test(&reproducer.script(validator), &folder.path, validator.is_none())?;
    write_kept(folder, TEST, test.as_bytes(), EXECUTABLE)?;
    run_reducer(programs, &folder.path, &folder.path.join(TEST))
}

pub fn is_crash(step: &Executed) -> bool {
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

fn is_ir(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"; ModuleID")
}

/// Rewrites the first command of `chain` to read IR from standard input and write to standard output.
fn reproducer_of(chain: &[Executed]) -> Result<Reproducer, Diagnostic> {
    let mut commands: Vec<_> = chain.iter().filter_map(|step| step.process.clone()).collect();
    let (Some(first), Some(step)) = (commands.first_mut(), chain.first()) else {
        return Err(Diagnostic::new("no compiler ran"));
    };
    let call = IrCall::new(first, base_name(&step.program()) == "clang", &step.stdin)?;
    *first = call.reading_stdin();
    first.args = without_option(&first.args, "-o");
    first.args.extend(["-o".into(), "-".into()]);
    Ok(Reproducer {
        ir: call.ir()?,
        commands,
    })
}
