//! Finds a line that succeeded without the verdict of its FileCheck: the call never ran, or its failure was dropped.

use super::hosted::Hosted;
use crate::engines::shell::syntax::{Connector, Line, Pipeline};
use crate::engines::shell::{Call, Executed};
use crate::execute::{Failure, FailureKind};
use crate::ground::diagnostic::Diagnostic;
use crate::test_files::parse::lit::ScriptLine;

/// Programs that can stand in for a FileCheck that failed, as in `FileCheck %s < %t || grep add %t`.
const OTHER_CHECKS: [&str; 3] = ["grep", "diff", "cmp"];

/// `log` has the commands of `line`, which succeeded.
pub fn find(line: &Line, log: &[Executed], hosted: &Hosted) -> Option<Failure> {
    let ran: Vec<_> = log.iter().filter(|command| is_check_run(command)).collect();
    // `FileCheck A || FileCheck B` offers two outputs, and one of them is enough.
    let is_alternative =
        |(connector, pipeline): &(Connector, Pipeline)| *connector == Connector::Or && checks_in(pipeline) > 0;
    if line.iter().any(is_alternative) && ran.last().is_some_and(|last| last.accepted) {
        return None;
    }
    let is_other_check = |command: &Executed| OTHER_CHECKS.contains(&command.program().as_str());
    let falls_back = line.last().is_some_and(|(connector, _)| *connector == Connector::Or);
    if falls_back && !ran.is_empty() && log.last().is_some_and(is_other_check) {
        return None;
    }
    // A FileCheck whose messages go down the pipe is itself under test.
    if let Some(dropped) = ran.iter().find(|command| !command.accepted && !command.joins_streams) {
        return Some(FailureKind::Dead.with(dropped_status(dropped, log, hosted)));
    }
    if ran.len() < checks_in_line(line) {
        let error = Diagnostic::new("this line succeeded without running its FileCheck")
            .help("`||` runs what follows only after a failure; a pipe is one `|`")
            .help("to check only on some machines, use `%if` or REQUIRES, which show as a skip");
        return Some(FailureKind::Dead.with(error));
    }
    None
}

/// A note for a line whose `%if` leaves out a FileCheck here. That is a skip of its checks, and no fault.
pub fn switched_off(directive: &ScriptLine, line: &Line) -> Option<String> {
    if !directive.text.contains("%if ") {
        return None;
    }
    let written = directive
        .text
        .split_whitespace()
        .filter(|word| *word == "FileCheck")
        .count();
    if checks_in_line(line) >= written {
        return None;
    }
    Some(format!("`%if` skips a FileCheck of line {} here", directive.line))
}

fn dropped_status(dropped: &Executed, log: &[Executed], hosted: &Hosted) -> Diagnostic {
    let verdict = if dropped.is_negated {
        "passed under `not`"
    } else {
        "failed"
    };
    let mut error = Diagnostic::new(format!("FileCheck {verdict}, and this line throws its status away"));
    for (command, report) in hosted.with_reports(log) {
        if let Some(failure) = report.and_then(|report| report.failures.first())
            && std::ptr::eq(command, dropped)
        {
            error = error.note(format!("it said: {}", failure.diagnostic.title));
        }
    }
    error.help("let FileCheck end its RUN line, and put `not` before it if it is meant to fail")
}

fn checks_in_line(line: &Line) -> usize {
    line.iter().map(|(_, pipeline)| checks_in(pipeline)).sum()
}

fn checks_in(pipeline: &Pipeline) -> usize {
    let calls = pipeline.iter().map(|command| Call::new(&command.words));
    calls.filter(|call| is_check(call.program(), call.word(1))).count()
}

fn is_check_run(command: &Executed) -> bool {
    let first_argument = command.words.get(1).and_then(|word| word.to_str());
    is_check(&command.program(), first_argument.unwrap_or_default())
}

fn is_check(program: &str, first_argument: &str) -> bool {
    program.starts_with("FileCheck") || program == "warpcheck" && first_argument == "check"
}
