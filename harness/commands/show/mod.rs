//! Makes one output of one cell, and matches nothing against it.
//!
//! `cell` compiles a cell of a MATRIX test, and `script` runs a RUN test. May depend on every layer below `report`.

mod cell;
mod script;

use crate::engines::shell::Executed;
use crate::execute::Failure;
use crate::execute::compile::Bytes;
use crate::ground::diagnostic::Diagnostic;
use crate::plan::{Case, Fate, Request};
use crate::test_files::Subject;

pub struct Shown {
    /// Such as `PTX`.
    pub what: String,
    pub output: Result<Bytes, Failure>,
    /// What the commands that succeeded wrote to standard error.
    pub warnings: Vec<u8>,
}

/// Of `cases`, which are in the plan's order, the last that has the output in the first backend that does.
///
/// That is the newest toolchain with the last value of each axis. A cell that `run` skips is the last resort.
pub fn choose<'a>(cases: &[&'a Case], output: Option<&str>) -> Option<&'a Case> {
    let has_output = |case: &Case| match &case.cell.backend {
        Some(backend) => cell::output_of(backend, output).is_ok(),
        None => true,
    };
    let fitness = |case: &Case| (has_output(case), !case.is_skipped());
    let best = cases.iter().map(|case| fitness(case)).max()?;
    let fit: Vec<_> = cases.iter().copied().filter(|case| fitness(case) == best).collect();
    let backend = |case: &'a Case| case.cell.backend.as_ref().map(|backend| &backend.name);
    let first_backend = backend(fit.first()?);
    let of_backend = fit.into_iter().filter(|case| backend(case) == first_backend);
    of_backend.max_by_key(|case| case.cell.llvm_version())
}

/// `output` is what the user asked for, if anything.
pub fn make(request: &Request, subject: Subject, case: &Case, output: Option<&str>) -> Result<Shown, Diagnostic> {
    if let Fate::Malformed(error) = &case.fate
        && !case.lacks_checks(&subject)
    {
        return Err((**error).clone());
    }
    let deadline = request.deadline(subject.settings());
    match (&case.cell.backend, &subject.test.matrix) {
        (Some(backend), Some(matrix)) => {
            let output = cell::output_of(backend, output)?;
            cell::compile(request, subject, matrix, &case.cell, backend, output, deadline)
        }
        _ => script::run(request, subject, case, output, deadline),
    }
}

/// A command that failed is left out, since its failure quotes it.
fn warnings_of(commands: &[Executed]) -> Vec<u8> {
    let accepted = commands.iter().filter(|command| command.accepted);
    accepted.flat_map(|command| command.stderr.iter().copied()).collect()
}
