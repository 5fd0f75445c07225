//! What a RUN test gives to FileCheck.

use std::sync::Arc;
use std::time::Instant;

use super::{Shown, warnings_of};
use crate::execute::{Matched, ScriptRun};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::folders;
use crate::plan::{Case, Fate, Request};
use crate::test_files::Subject;

/// `asked` is the number of a call, from 1, or one of its prefixes. The default is the first call.
pub fn run(
    request: &Request,
    subject: Subject,
    case: &Case,
    asked: Option<&str>,
    deadline: Option<Instant>,
) -> Result<Shown, Diagnostic> {
    // A script can do anything, so one that is not meant for this machine is not tried.
    if let Fate::Skip(reason) = &case.fate {
        return Err(Diagnostic::new(format!("{} is skipped: {reason}", case.name)));
    }
    let scratch = folders::scratch_or_error()?;
    let mut commands = Vec::new();
    let script = ScriptRun {
        subject,
        cell: &case.cell,
        scratch: scratch.path(),
        deadline,
        may_fork: request.may_fork,
        expects_failure: false,
        only_records: true,
        transcript: Some(&mut commands),
    };
    let outcome = script.run();
    let warnings = warnings_of(&commands);
    let calls = &outcome.matched;
    let call = match asked {
        Some(asked) => find_call(calls, asked),
        None => calls.first(),
    };
    let last_output = commands.iter().rfind(|command| !command.stdout.is_empty());
    let (what, output) = if let Some(call) = call {
        (format!("input to {}", call.label), call.input.load())
    } else if let Some(failure) = outcome.failures.first() {
        ("output".to_owned(), Err(failure.clone()))
    } else if let (None, Some(last)) = (asked, last_output) {
        (
            format!("output of `{}`", last.program()),
            Ok(Arc::new(last.stdout.clone())),
        )
    } else {
        return Err(no_such_call(calls, asked));
    };
    Ok(Shown { what, output, warnings })
}

fn find_call<'a>(calls: &'a [Matched], asked: &str) -> Option<&'a Matched> {
    match asked.parse::<usize>() {
        Ok(number) => calls.get(number.checked_sub(1)?),
        Err(_) => calls.iter().find(|call| call.options.check_prefixes().contains(&asked)),
    }
}

fn no_such_call(calls: &[Matched], asked: Option<&str>) -> Diagnostic {
    let Some(asked) = asked else {
        return Diagnostic::new("the script makes no output that `show` can see");
    };
    let mut error = Diagnostic::new(format!("no call of FileCheck has the number or prefix `{asked}`"));
    for (index, call) in calls.iter().enumerate() {
        let prefixes = call.options.check_prefixes().join(", ");
        error = error.note(format!("{} is {}, with {prefixes}", index + 1, call.label));
    }
    error
}
