//! Shrinks the IR behind a compiler crash or a validator's refusal, with `llvm-reduce`.

use std::ffi::OsString;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::TestFolder;
use crate::engines::shell::Executed;
use crate::execute::{Failure, FailureKind, quoting};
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

/// IR, and the commands that take it on standard input to the fault.
struct Fault {
    ir: Vec<u8>,
    commands: Vec<Command>,
}

/// Returns the file of the reduced IR.
pub fn reduce(
    test_folder: &TestFolder,
    programs: &Programs,
    steps: &[Executed],
    validator: Option<Command>,
) -> Result<PathBuf, Diagnostic> {
    let folder = &test_folder.path;
    let is_crash = |step: &Executed| {
        !step.accepted && Failure::of_command("", step.status, &step.stderr).kind == FailureKind::Crash
    };
    let crash = steps.iter().position(is_crash);
    let chain = match (crash, &validator) {
        (Some(index), _) => &steps[index..=index],
        // The last step that starts from IR or from source, and those that carry its output to the validator.
        (None, Some(_)) => {
            &steps[steps
                .iter()
                .rposition(|step| step.stdin.is_empty() || is_ir(&step.stdin))
                .unwrap_or(0)..]
        }
        (None, None) => {
            return Err(Diagnostic::new(
                "--reduce needs a compiler crash or a validator's refusal, and this test has neither",
            ));
        }
    };
    let fault = fault_in(chain)?;
    let pipeline = fault
        .commands
        .iter()
        .map(Command::to_string)
        .collect::<Vec<_>>()
        .join(" | ");
    let run = match validator.filter(|_| crash.is_none()) {
        Some(validator) => format!(
            "{{ {pipeline}; }} < \"$ir\" > {} 2> /dev/null || exit 1\nsaid=$({validator} 2>&1)",
            crate::execute::MODULE_FILE
        ),
        None => format!("said=$({{ {pipeline}; }} < \"$ir\" 2>&1 > /dev/null)"),
    };
    let start = "#!/bin/bash\n# Succeeds while the IR in the file $1 still shows the fault.\nset -o pipefail\nulimit -c 0\n\
        export LLVM_DISABLE_SYMBOLIZATION=1 LLVM_DISABLE_CRASH_REPORT=1\nir=$(realpath \"$1\")\n\
        work=$(mktemp -d) && cd \"$work\" || exit 1\ntrap 'rm -rf \"$work\"' EXIT\n";
    let unwritable = |cause| super::unwritable(folder, &cause);
    test_folder.write(FULL, &fault.ir, PLAIN).map_err(unwritable)?;
    let in_folder = |command: Command| Command {
        folder: Some(folder.to_owned()),
        ..command
    };
    let first = finish(
        &in_folder(Command::new("bash").args([
            "-c",
            &format!("{start}{run}\nstatus=$?\necho \"$said\"\nexit $status"),
            "-",
            FULL,
        ])),
        b"",
    )?;
    let (Status::Exited(status @ 1..), Some(message)) = (first.status, essence(&first.stdout, crash.is_some())) else {
        return Err(Diagnostic::new(format!(
            "the fault does not show when the compiler starts from the IR in {FULL}"
        )));
    };
    let test = format!(
        "{start}{run}\n[ $? -eq {status} ] && [[ $said == *{}* ]]\n",
        quote(message)
    );
    test_folder.write(TEST, test, EXECUTABLE).map_err(unwritable)?;
    let reducer = programs.find_on_system("llvm-reduce");
    let reducer = reducer.ok_or_else(|| Diagnostic::new("this toolchain has no llvm-reduce"))?;
    // llvm-reduce would overwrite whatever has the name of its output.
    let scratch = folders::scratch().map_err(unwritable)?;
    let output = scratch.path().join(REDUCED);
    let command = Command::new(reducer)
        .args([&format!("--test=./{TEST}"), FULL, "-o"])
        .args([&output]);
    let finished = finish(&in_folder(command), b"")?;
    if !finished.status.success() || !output.exists() {
        let error = Diagnostic::new(format!("llvm-reduce ended with {}", finished.status));
        return Err(quoting(error, "it said", &finished.stderr));
    }
    let reduced = std::fs::read(output).map_err(unwritable)?;
    test_folder.write(REDUCED, reduced, PLAIN).map_err(unwritable)?;
    Ok(folder.join(REDUCED))
}

/// The part of the messages that must stay the same, free of the names and lines that reducing changes.
fn essence(messages: &[u8], is_crash: bool) -> Option<String> {
    let messages = messages.to_str_lossy();
    let marks = if is_crash {
        &["LLVM ERROR: ", "Assertion ", "error in backend: "][..]
    } else {
        &["error", "fatal", "warning"]
    };
    let after_mark = messages
        .lines()
        .find_map(|line| marks.iter().find_map(|mark| Some(line.split_once(mark)?.1)));
    let words = after_mark.map(|rest| {
        let rest = if is_crash {
            rest
        } else {
            rest.rsplit(": ").next().unwrap_or(rest)
        };
        rest.split(|c: char| c.is_ascii_digit() || "%@".contains(c))
            .next()
            .unwrap_or_default()
            .trim()
            .to_owned()
    });
    // A crash by a signal needs no words.
    words.or_else(|| is_crash.then(String::new))
}

fn is_ir(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"; ModuleID")
}

fn finish(command: &Command, input: &[u8]) -> Result<Finished, Diagnostic> {
    command
        .output(input, None)
        .map_err(|error| Diagnostic::new(error.to_string()))
}

fn fault_in(chain: &[Executed]) -> Result<Fault, Diagnostic> {
    let mut commands: Vec<_> = chain.iter().filter_map(|step| step.process.clone()).collect();
    let (Some(first), Some(step)) = (commands.first_mut(), chain.first()) else {
        return Err(Diagnostic::new("no compiler ran"));
    };
    first.folder = first.folder.take().filter(|folder| folder.exists());
    let is_clang = base_name(&step.program()) == "clang";
    if is_clang && first.args.first().is_none_or(|arg| arg != "-cc1") {
        let jobs = finish(&first.clone().args(["-###"]), b"")?.stderr;
        let job = jobs
            .lines()
            .filter_map(|line| shlex::split(line.to_str().ok()?))
            .find(|words| words.get(1).is_some_and(|it| it == "-cc1"));
        first.args = job.ok_or_else(|| Diagnostic::new("clang runs no compiler for this command"))?[1..]
            .iter()
            .map(OsString::from)
            .collect();
    }
    first.args = without_option(&first.args, "-o");
    let folder = first.folder.clone().unwrap_or_default();
    let is_input = |arg: &OsString| !arg.as_encoded_bytes().starts_with(b"-") && folder.join(arg).is_file();
    let input = first.args.iter().rposition(is_input).filter(|_| step.stdin.is_empty());
    let ir = if is_clang {
        let mut front_end = first.clone();
        front_end.args.retain(|arg| !ACTIONS.iter().any(|action| arg == action));
        let finished = finish(
            &front_end.args(["-emit-llvm", "-disable-llvm-passes", "-o", "-"]),
            &step.stdin,
        )?;
        Some(finished.stdout)
            .filter(|_| finished.status.success())
            .ok_or_else(|| Diagnostic::new("clang crashes before it makes any IR"))?
    } else {
        input
            .and_then(|at| std::fs::read(folder.join(&first.args[at])).ok())
            .unwrap_or_else(|| step.stdin.clone())
    };
    input.into_iter().for_each(|at| _ = first.args.remove(at));
    if is_clang {
        // The IR already holds what was linked in.
        first.args = without_option(&without_option(&first.args, "-x"), "-mlink-builtin-bitcode");
        first.args.retain(|arg| arg != "-");
        first.args.extend(["-x", "ir", "-"].map(OsString::from));
    }
    first.args.extend(["-o", "-"].map(OsString::from));
    Ok(Fault { ir, commands })
}

/// `args` without each `option` and its value.
fn without_option(args: &[OsString], option: &str) -> Vec<OsString> {
    let is_dropped = |index: usize| {
        args[index] == option
            || index > 0 && args[index - 1] == option
            || args[index].to_string_lossy().starts_with(&format!("{option}="))
    };
    (0..args.len())
        .filter(|&index| !is_dropped(index))
        .map(|index| args[index].clone())
        .collect()
}
