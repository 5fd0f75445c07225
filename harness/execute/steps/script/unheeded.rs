//! Finds a line that succeeded without the verdict of its FileCheck: the call never ran, or its failure was dropped.

use super::hosted::Hosted;
use crate::engines::shell::syntax::{Connector, Line, Pipeline};
use crate::engines::shell::{Call, Executed};
use crate::execute::{Failure, FailureKind};
use crate::ground::diagnostic::Diagnostic;

/// `log` has the commands of `line`, which succeeded.
pub fn find(line: &Line, log: &[Executed], hosted: &Hosted) -> Option<Failure> {
    let written: usize = line.iter().map(|(_, pipeline)| checks_in(pipeline)).sum();
    let ran: Vec<_> = log.iter().filter(|command| is_check_run(command)).collect();
    // `FileCheck A || FileCheck B` offers two outputs, and one of them is enough.
    let is_alternative =
        |(connector, pipeline): &(Connector, Pipeline)| *connector == Connector::Or && checks_in(pipeline) > 0;
    if line.iter().any(is_alternative) && ran.last().is_some_and(|last| last.accepted) {
        return None;
    }
    // A FileCheck whose messages go down the pipe is itself under test.
    if let Some(dropped) = ran.iter().find(|command| !command.accepted && !command.joins_streams) {
        return Some(FailureKind::Dead.with(dropped_status(dropped, log, hosted)));
    }
    if ran.len() < written {
        let error = Diagnostic::new("this line succeeded without running its FileCheck")
            .help("`||` runs what follows only after a failure; a pipe is one `|`");
        return Some(FailureKind::Dead.with(error));
    }
    None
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
