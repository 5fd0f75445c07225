//! A script that needs more than lit's shell has, run by bash as a whole.

use std::ffi::OsString;
use std::sync::Arc;

use bstr::ByteSlice;

use super::ScriptRun;
use crate::engines::shell::bash;
use crate::execute::{Failure, FailureKind, Outcome};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::process::{Command, Environment, Finished};
use crate::test_files::parse::lit::ScriptLine;
use crate::test_files::{Subject, parse};

/// What bash prints before each RUN line.
const LINE_MARK: &str = "# RUN at line ";

pub fn run(run: &ScriptRun, lines: &[(&ScriptLine, String)], env: Arc<Environment>) -> Outcome {
    if let Err(error) = refuse_never(&run.subject) {
        return Outcome::failed([FailureKind::Malformed.with(error)]);
    }
    let mut script = OsString::new();
    if run.subject.settings().pipefail {
        script.push("set -o pipefail\n");
    }
    let mut commands = Vec::new();
    for (directive, line) in lines.iter().filter(|(_, line)| !line.is_empty()) {
        // As in lit, the last line is under no condition, so that `set -e` works there.
        if !commands.is_empty() {
            script.push(" || exit\n");
        }
        let line = bash::restore(line);
        script.push(format!("echo '{LINE_MARK}{}' >&2\n{{ ", directive.line));
        script.push(&line);
        // As in lit, the brace is on the command's line. A comment then fails, and cannot hide a FileCheck.
        script.push("; }");
        commands.push(line.to_string_lossy().into_owned());
    }
    let bash = Command::new("bash").args(["-c".into(), script]);
    let bash = Command {
        folder: Some(run.working_folder()),
        env: Some(env),
        ..bash
    };
    let failure = match bash.output(b"", run.deadline) {
        Ok(finished) if finished.status.success() => None,
        Ok(finished) => Some(failure_of(run, lines, &finished)),
        Err(error) => Some(Failure::interrupted("bash", &error)),
    };
    Outcome {
        commands,
        ..Outcome::failed(failure)
    }
}

/// bash calls FileCheck as a program, which knows no -NEVER.
fn refuse_never(subject: &Subject) -> Result<(), Diagnostic> {
    if !subject.has_never_suffix() {
        return Ok(());
    }
    let bytes = parse::read(subject.file)?;
    let Some(at) = bytes.find("-NEVER:") else { return Ok(()) };
    Err(Diagnostic::new("-NEVER does not work in a test that needs bash")
        .at(
            Text {
                name: &subject.file.name,
                bytes: &bytes,
            },
            at..at + "-NEVER".len(),
            "",
        )
        .help("use --implicit-check-not"))
}

fn failure_of(run: &ScriptRun, lines: &[(&ScriptLine, String)], finished: &Finished) -> Failure {
    let after_last_mark = finished
        .stderr
        .rsplit_once_str(LINE_MARK)
        .and_then(|(_, rest)| rest.split_once_str("\n"));
    let (number, messages) = after_last_mark.unwrap_or((b"", &finished.stderr));
    let mut failure = Failure::of_command("bash", finished.status, messages);
    if messages.contains_str("syntax error: unexpected end of file") {
        let help = "as in lit, a RUN line for bash cannot end in a `#` comment, or leave a block open";
        failure.diagnostic = failure.diagnostic.help(help);
    }
    match lines
        .iter()
        .find(|(directive, _)| directive.line.to_string().as_bytes() == number)
    {
        Some((directive, _)) => run.located(failure, directive),
        None => failure,
    }
}
