//! Explains a RUN line that failed, and fails one that succeeded only because something was broken.

use bstr::ByteSlice;

use super::hosted::Hosted;
use super::outcome::{Failure, FailureKind, quoting};
use crate::diagnostic::Diagnostic;
use crate::discover::TestFile;
use crate::process::{Status, trouble};
use crate::shell::{Executed, Host, ShellError};
use crate::{parse, toolchain};

/// A test with one of these in it runs out of something on purpose.
const DELIBERATE_SHORTAGES: [&str; 3] = ["/dev/full", "ulimit", "prlimit"];

/// A tool that did not start, or a machine that ran out of something. Neither is the failure that `not` expects.
pub fn trouble_in(log: &[Executed], hosted: &Hosted, file: &TestFile) -> Option<Failure> {
    for command in log.iter().filter(|command| !command.status.success()) {
        // A mismatch quotes its input, which may say anything.
        if is_hosted(command, hosted) && command.status == Status::Exited(1) {
            continue;
        }
        let messages = messages_of(command, hosted);
        if did_not_start(command, messages, hosted) {
            return Some(Failure::not_started(&command.program(), command.status, messages));
        }
        if trouble::shortage_in(messages).is_some_and(|shortage| !is_deliberate(shortage, file)) {
            return Some(Failure::of_command(&command.program(), command.status, messages));
        }
    }
    None
}

/// Only a tool under test counts. A test may well check that a program of its own does not load.
fn did_not_start(command: &Executed, messages: &[u8], hosted: &Hosted) -> bool {
    // lli ends with the status of the program that it runs.
    let is_compiler = |name: &str| toolchain::is_project_tool(name) && name != "lli";
    let is_under_test = |name: &str| is_compiler(name) || hosted.replaces(name);
    let name = command.words.first().and_then(|word| word.to_str()).unwrap_or_default();
    if trouble::is_start_failure_status(command.status) {
        // A shell or a wrapper passes on the status and the message of the tool that it calls.
        let named = trouble::unstarted_program(messages).or_else(|| trouble::unstarted_program(&command.stdout));
        if is_compiler(&command.program()) || named.is_some_and(is_under_test) {
            return true;
        }
    }
    (is_compiler(&command.program()) || hosted.replaces(name)) && trouble::failed_to_start(command.status, messages)
}

fn is_deliberate(shortage: &str, file: &TestFile) -> bool {
    let source = parse::read(file).unwrap_or_default().to_ascii_lowercase();
    DELIBERATE_SHORTAGES.iter().chain([&shortage]).any(|words| source.contains_str(words))
}

/// `running` names the command that was started last.
pub fn shell_failure(error: &ShellError, running: &str) -> Failure {
    let message = error.to_string();
    let kind = match error {
        ShellError::Process(error) => return Failure::interrupted(running, error),
        ShellError::NotFound(_) => FailureKind::Broken,
        ShellError::Open(..) if trouble::reports_shortage(message.as_bytes()) => FailureKind::Malformed,
        ShellError::Open(..) | ShellError::Usage(_) => FailureKind::Command,
    };
    kind.with(Diagnostic::new(message))
}

fn is_hosted(command: &Executed, hosted: &Hosted) -> bool {
    command.words.split_first().is_some_and(|(name, args)| hosted.runs(&name.to_string_lossy(), args))
}

/// After `2>&1`, what a command said went down the pipe.
fn messages_of<'a>(command: &'a Executed, hosted: &'a Hosted) -> &'a [u8] {
    let is_piped = command.stderr.is_empty() && command.joins_streams && !is_hosted(command, hosted);
    match hosted.matched.last() {
        Some(call) if is_piped => &call.input,
        _ => &command.stderr,
    }
}

/// Explains a line that failed. Never empty.
pub fn failures_in(log: &[Executed], hosted: &mut Hosted) -> Vec<Failure> {
    let mut reported = std::mem::take(&mut hosted.failures).into_iter();
    let mut failures = Vec::new();
    for command in log {
        let own = is_hosted(command, hosted).then(|| reported.next()).flatten().unwrap_or_default();
        let name = command.program();
        if command.accepted {
            continue;
        } else if command.is_negated && matches!(command.status, Status::Exited(_)) {
            let expected = if command.status.success() { "fail" } else { "end in another way" };
            let title = format!("`{name}` ended with {}, and the test expects it to {expected}", command.status);
            failures.push(FailureKind::Command.with(quoting(Diagnostic::new(title), "it said", &command.stderr)));
        } else if own.is_empty() {
            let mut failure = Failure::of_command(&name, command.status, messages_of(command, hosted));
            failure.diagnostic = quoting(failure.diagnostic, "it printed", &command.stdout);
            failures.push(failure);
        } else {
            // A check of the output of a command that failed says nothing new, unless the check itself is at fault.
            let is_first = failures.is_empty();
            failures.extend(own.into_iter().filter(|failure| is_first || failure.kind == FailureKind::Dead));
        }
    }
    if failures.is_empty() {
        failures.push(FailureKind::Command.with(Diagnostic::new("the line failed")));
    }
    failures
}
