//! A cell's module through the vendor's validator, and against the test's budgets.

use std::sync::Arc;

use super::module;
use crate::engines::inspect::{Usage, Validation};
use crate::execute::compile::command_line;
use crate::execute::runner::Attempt;
use crate::execute::{Failure, FailureKind, Outcome, quoting};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::plan::{Build, ValidateWork};

/// The file that a printed command leaves the module in, for its validator.
pub const MODULE_FILE: &str = "module";

pub(super) fn run(attempt: &Attempt, work: &ValidateWork) -> Outcome {
    let ValidateWork { build, validator } = work;
    let bytes = match module::for_later_step(attempt, build) {
        Ok((_, bytes)) => bytes,
        Err(failure) => return module::outcome_without(attempt, build, failure),
    };
    let tools = module::tools(build, attempt.deadline);
    let mut line = command_line(build.module());
    if let Ok(command) = validator.command(&bytes, MODULE_FILE.as_ref(), &tools) {
        line += &format!(" > {MODULE_FILE} && {command}");
    }
    let validation = attempt
        .shared
        .validations
        .get((validator.locate(&tools), Arc::clone(&bytes)), || {
            validator
                .run(&bytes, &tools)
                .map_err(|error| Failure::interrupted(validator.name(), &error))
        });
    let outcome = match validation {
        Err(failure) => Outcome::failed([failure]),
        Ok(Validation::Unavailable(obstacle)) => Outcome::blocked(obstacle),
        Ok(Validation::Refused(messages)) => {
            let refusal = Diagnostic::new(format!("{} refuses the module", validator.name()));
            Outcome::failed([FailureKind::Finding.with(quoting(refusal, "it said", messages.as_bytes()))])
        }
        Ok(Validation::Accepted(usage)) => Outcome::failed(violations(attempt, build, &usage)),
    };
    Outcome {
        commands: vec![line],
        ..outcome
    }
}

fn violations(attempt: &Attempt, build: &Build, usage: &[Usage]) -> Vec<Failure> {
    let source = Text {
        name: &attempt.subject.file.name,
        bytes: &build.matrix.source,
    };
    let mut failures = Vec::new();
    for (budget, span) in &build.matrix.budgets {
        // A budget for no kernel is the test's own mistake, which XFAIL must not excuse.
        let kind = if budget.covers_any(usage) {
            FailureKind::Finding
        } else {
            FailureKind::Dead
        };
        for violation in budget.check(usage) {
            failures.push(kind.with(Diagnostic::new(violation).at(source, span.clone(), "")));
        }
    }
    failures
}
