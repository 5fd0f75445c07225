//! A cell's module through the vendor's validator, and against the test's budgets.

use std::sync::Arc;

use super::module;
use crate::engines::inspect::{self, AssemblyOptions, Usage, Validation, ValidatorRefusal};
use crate::execute::compile::command_line;
use crate::execute::runner::Attempt;
use crate::execute::{Failure, FailureKind, Outcome, Retained};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::process::Command;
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
    let options = assembly_options(attempt, build, &bytes);
    let key = (
        validator.locate(&tools),
        options.clone(),
        Retained::new(Arc::clone(&bytes)),
    );
    let validation = attempt.shared.validations.get(key, || {
        validator
            .run(&bytes, &options, &tools)
            .map_err(|error| Failure::interrupted(validator.name(), &error))
    });
    let refusal = match &validation {
        Ok(Validation::Refused(refusal)) => Some(refusal),
        _ => None,
    };
    let mut line = command_line(build.module());
    if let Ok(command) = validator.command(&bytes, MODULE_FILE.as_ref(), &options, refusal, &tools) {
        line += &format!(" > {MODULE_FILE} && {command}");
    }
    let outcome = match validation {
        Err(failure) => Outcome::failed([failure]),
        Ok(Validation::Unavailable(obstacle)) => {
            let mut outcome = Outcome::blocked(obstacle);
            let measured = measure(attempt, build, &bytes, None);
            outcome.failures.extend(measured.failures);
            outcome.figures = measured.figures;
            outcome
        }
        Ok(Validation::Refused(refusal)) => Outcome::failed([refused(validator.name(), &refusal, &bytes)]),
        Ok(Validation::Accepted(acceptance)) => Outcome {
            notes: acceptance.advisories,
            ..measure(attempt, build, &bytes, Some(acceptance.usage))
        },
    };
    Outcome {
        commands: vec![line],
        ..outcome
    }
}

/// The command with which the validator refuses `bytes` once they are in `MODULE_FILE`, if it does.
pub fn refusing_command(work: &ValidateWork, bytes: &[u8]) -> Option<Command> {
    let tools = module::tools(&work.build, None);
    let options = compile_options(&work.build);
    let Ok(Validation::Refused(refusal)) = work.validator.run(bytes, &options, &tools) else {
        return None;
    };
    let file = MODULE_FILE.as_ref();
    work.validator
        .command(bytes, file, &options, Some(&refusal), &tools)
        .ok()
}

fn compile_options(build: &Build) -> AssemblyOptions {
    AssemblyOptions {
        is_relocatable: build.is_relocatable,
        flags: build.assembler_flags.clone(),
    }
}

fn assembly_options(attempt: &Attempt, build: &Build, bytes: &[u8]) -> AssemblyOptions {
    let mut options = compile_options(build);
    // No compile command says how a `.ptx` test was made.
    if attempt.subject.language == "ptx"
        && let Ok(module) = module::read(build, bytes, attempt.deadline)
    {
        let waivers = build.directives.waivers.iter().map(|(waiver, _)| waiver);
        options.is_relocatable |= AssemblyOptions::for_given(&module, waivers, &[]).is_relocatable;
    }
    options
}

fn refused(validator: &str, refusal: &ValidatorRefusal, bytes: &[u8]) -> Failure {
    let mut message = Diagnostic::new(format!("{validator} refuses the module"));
    if let Some(line) = &refusal.cited {
        let name = "<module>";
        message = message.at(Text { name, bytes }, line.clone(), "");
    }
    FailureKind::Finding
        .with(message)
        .with_messages(refusal.said.as_bytes())
}

/// The module's figures, and the budgets that they break. Without the validator's `usage`, only the counts of
/// instructions are checked.
fn measure(attempt: &Attempt, build: &Build, bytes: &[u8], usage: Option<Vec<Usage>>) -> Outcome {
    let budgets = &build.directives.budgets;
    let mut module = match module::read_for_budgets(build, bytes, attempt.deadline) {
        Ok(module) => module,
        // The cell's own test says so.
        Err(_) if budgets.is_empty() => return Outcome::default(),
        Err(failure) => return Outcome::failed([failure]),
    };
    let has_report = usage.is_some();
    module.usage = usage.unwrap_or_default();
    let source = Text {
        name: &attempt.subject.file.name,
        bytes: &build.matrix.source,
    };
    let mut failures = Vec::new();
    let all: Vec<_> = budgets.iter().map(|(budget, _)| budget).collect();
    for (breaches, (_, span)) in inspect::check_budgets(&all, &module, has_report)
        .into_iter()
        .zip(budgets)
    {
        for breach in breaches {
            // XFAIL must not excuse the test's own mistake.
            let kind = if breach.is_mistake {
                FailureKind::Dead
            } else {
                FailureKind::Finding
            };
            failures.push(kind.with(Diagnostic::new(breach.message).at(source, span.clone(), "")));
        }
    }
    Outcome {
        figures: inspect::measure(&module, all),
        ..Outcome::failed(failures)
    }
}
