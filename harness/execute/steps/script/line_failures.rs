//! Explains a RUN line that failed, and fails one that succeeded only because something was broken.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use super::hosted::Hosted;
use crate::engines::shell::{Dialect, Executed, Host, ShellError};
use crate::execute::{Failure, FailureKind, quoting};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::llvm_names;
use crate::ground::process::{Status, trouble};
use crate::test_files::config::Settings;
use crate::test_files::discover::TestFile;
use crate::test_files::parse;
use crate::test_files::parse::lit::ScriptLine;

/// A word that starts like `%s` or `%t`, and goes on like a name of its own. `%%` is passed over.
static GLUED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("%%|(%[stpST])([a-z][a-z_]{2,})").expect("a valid pattern"));

/// A test with one of these in it runs out of something on purpose.
const DELIBERATE_SHORTAGES: [&str; 3] = ["/dev/full", "ulimit", "prlimit"];

/// A tool that did not start, or a machine that ran out of something. Neither is the failure that `not` expects.
pub fn trouble_in(log: &[Executed], hosted: &Hosted, file: &TestFile) -> Option<Failure> {
    for command in log.iter().filter(|command| !command.status.success()) {
        // A mismatch quotes its input, which may say anything.
        if hosted.has_run(command) && command.status == Status::Exited(1) {
            continue;
        }
        let messages = &messages_of(command, hosted);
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
    let is_compiler = |name: &str| llvm_names::is_project_tool(name) && name != "lli";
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
    DELIBERATE_SHORTAGES
        .iter()
        .chain([&shortage])
        .any(|words| source.contains_str(words))
}

/// `running` names the command that was started last.
pub fn shell_failure(error: &ShellError, running: &str, dialect: Dialect) -> Failure {
    let message = error.to_string();
    let kind = match error {
        ShellError::Process(error) => return Failure::interrupted(running, error),
        ShellError::NotFound(_) => FailureKind::Broken,
        // lit's shell gives up on the test, so XFAIL does not excuse it.
        ShellError::Redirect(..) if dialect != Dialect::Bash => FailureKind::Malformed,
        _ if trouble::reports_shortage(message.as_bytes()) => FailureKind::Malformed,
        ShellError::Open(..) | ShellError::Redirect(..) | ShellError::Usage(_) => FailureKind::Command,
    };
    kind.with(Diagnostic::new(message))
}

/// After `2>&1`, what a command said went down the pipe.
fn messages_of(command: &Executed, hosted: &Hosted) -> Vec<u8> {
    let is_piped = command.stderr.is_empty() && command.joins_streams && !hosted.has_run(command);
    match hosted.matched.last() {
        Some(call) if is_piped => call.input.load().unwrap_or_default().to_vec(),
        _ => command.stderr.clone(),
    }
}

/// Explains a line that failed. Never empty.
pub fn failures_in(log: &[Executed], hosted: &Hosted) -> Vec<Failure> {
    let mut failures = Vec::new();
    for (command, report) in hosted.with_reports(log) {
        if command.accepted {
            continue;
        }
        let name = command.program();
        let reported = report.map_or(&[][..], |report| &report.failures);
        if command.is_negated && matches!(command.status, Status::Exited(_)) {
            let expected = if command.status.success() {
                "fail"
            } else {
                "end in another way"
            };
            let title = format!(
                "`{name}` ended with {}, and the test expects it to {expected}",
                command.status
            );
            failures.push(FailureKind::Command.saying(title).with_messages(&command.stderr));
        } else if reported.is_empty() {
            let mut failure = Failure::of_command(&name, command.status, &messages_of(command, hosted));
            failure.diagnostic = quoting(failure.diagnostic, "it printed", &command.stdout);
            failures.push(failure);
        } else if failures.is_empty() {
            failures.extend_from_slice(reported);
        } else {
            // A check of the output of a command that failed says nothing new, unless the check itself is at fault.
            failures.extend(
                reported
                    .iter()
                    .filter(|failure| failure.kind == FailureKind::Unreadable)
                    .cloned(),
            );
        }
    }
    if failures.is_empty() {
        failures.push(FailureKind::Command.saying("the line failed"));
    }
    failures
}

/// For lit's `-a`, which shows the output of commands that succeeded too.
pub fn what_it_printed(command: &Executed) -> Vec<String> {
    let name = command.program();
    let printed = quoting(Diagnostic::new(""), &format!("`{name}` printed"), &command.stdout);
    quoting(printed, &format!("`{name}` said"), &command.stderr).notes
}

/// A note on a word such as `%triple`, which nothing defines and which so becomes `%t` and `riple`.
pub fn glued_substitution(line: &ScriptLine, settings: &Settings) -> Option<String> {
    for found in GLUED.captures_iter(&line.text) {
        let (Some(standard), Some(rest)) = (found.get(1), found.get(2)) else {
            continue;
        };
        let word = line.text[standard.start()..]
            .split_whitespace()
            .next()
            .unwrap_or_default();
        if settings
            .substitutions
            .iter()
            .any(|substitution| substitution.pattern.is_match(word))
        {
            continue;
        }
        let (standard, rest) = (standard.as_str(), rest.as_str());
        return Some(format!(
            "no substitution is named `{standard}{rest}`, so it became `{standard}` and `{rest}`"
        ));
    }
    None
}
