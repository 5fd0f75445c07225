//! Finds a `not` or an XFAIL that is met by the test's own mistake, and so would be with any compiler.

use super::hosted::{Hosted, HostedReport};
use crate::engines::shell::Executed;
use crate::execute::{Failure, FailureKind, usage};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::llvm_names;
use crate::ground::process::base_name;
use crate::test_files::Subject;

/// `log` has the commands of a line that succeeded.
pub fn by_not(log: &[Executed], hosted: &Hosted) -> Option<Failure> {
    for (command, report) in hosted.with_reports(log) {
        // Messages that go to a pipe or a file are what the test is about.
        let is_unread = !command.stderr.is_empty();
        if command.is_negated && is_unread && (is_mistaken_check(report) || is_mistaken_call(command, true)) {
            let advice = "if that error is what the test is for, add `2>&1 | FileCheck %s` and check its text";
            let error = unexcused(command, "`not`").help(advice);
            return Some(FailureKind::Dead.with(error).with_messages(&command.stderr));
        }
    }
    None
}

/// `log` has the commands of a line that failed, in a test that is expected to.
pub fn by_xfail(log: &[Executed], hosted: &Hosted, subject: &Subject) -> Option<Failure> {
    let is_unconditional = usage::counts_under_xfail(subject);
    let (command, report) = hosted
        .with_reports(log)
        .into_iter()
        .find(|(command, _)| !command.accepted)?;
    let is_reported = report.is_some_and(|report| report.failures.iter().any(|it| it.kind == FailureKind::Unreadable));
    if is_reported || !is_mistaken_check(report) && !is_mistaken_call(command, is_unconditional) {
        return None;
    }
    let advice = "mend the command, so that the test fails for the reason that it is about";
    Some(FailureKind::Dead.with(unexcused(command, "XFAIL").help(advice)))
}

fn is_mistaken_check(report: Option<&HostedReport>) -> bool {
    report.is_some_and(|report| report.is_mistaken)
}

fn is_mistaken_call(command: &Executed, counts_unknown_flags: bool) -> bool {
    let program = command.program();
    if !llvm_names::is_project_tool(base_name(&program)) && program != "ptxas" {
        return false;
    }
    usage::lacks_an_input(&command.stderr) || counts_unknown_flags && usage::refuses_an_option(&command.stderr)
}

fn unexcused(command: &Executed, excuser: &str) -> Diagnostic {
    Diagnostic::new(format!(
        "`{}` failed on a mistake in the test, which {excuser} does not excuse",
        command.program()
    ))
}
