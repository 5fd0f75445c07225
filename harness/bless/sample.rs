//! Collects what a test's checks are matched against: one sample for each output of a cell, or call of a script.

use std::sync::Arc;
use std::time::Instant;

use super::Refusal;
use crate::config::Backend;
use crate::diagnostic::{Diagnostic, Text};
use crate::execute::compile::{Bytes, Compiler};
use crate::execute::{Failure, FailureKind, ScriptRun};
use crate::matcher::{self, Checks};
use crate::parse::Test;
use crate::plan::{Case, Fate, PlannedFile, RecipeError, Request, Scope, Stage, Values};
use crate::{folders, workers};

#[derive(Clone)]
pub struct Sample {
    /// For messages.
    pub name: String,
    /// The cell's backend, LLVM version and axis values.
    pub point: Values,
    /// The backend and its output, in a MATRIX test.
    pub product: Option<(Arc<Backend>, String)>,
    pub options: matcher::Options,
    /// `None` where the cell or the call did not run here.
    pub input: Option<Bytes>,
    /// The script expects the checks to fail.
    pub is_negated: bool,
}

impl Sample {
    /// One for each output of a cell, with nothing compiled yet.
    pub fn of_cell(scope: &Scope, backend: &Arc<Backend>, llvm: Option<u32>, values: &Values) -> Vec<Self> {
        let llvm = llvm.filter(|_| backend.uses_llvm()).map(|major| ("llvm".to_owned(), major.to_string()));
        let point = [("backend".into(), backend.name.clone())].into_iter().chain(llvm).chain(values.iter().cloned());
        let point: Values = point.collect();
        let sample = |output: &String| Self {
            name: scope.cell.name.clone(),
            point: point.clone(),
            product: Some((Arc::clone(backend), output.clone())),
            options: matcher::Options { any_names: scope.any_names(), never: true, ..Default::default() },
            input: None,
            is_negated: false,
        };
        backend.outputs.iter().map(sample).map(|sample| sample.under(scope.test)).collect()
    }

    pub fn output(&self) -> Option<&str> {
        self.product.as_ref().map(|(_, output)| output.as_str())
    }

    pub fn llvm(&self) -> Option<u32> {
        super::cover::value(&self.point, "llvm")?.parse().ok()
    }

    /// With the prefixes that this version of the test gives it.
    pub fn under(mut self, test: &Test) -> Self {
        if let Some(((backend, output), matrix)) = self.product.as_ref().zip(test.matrix.as_ref()) {
            let on = matrix
                .prefixes
                .iter()
                .filter(|it| it.output == *output && it.applies(backend, &self.point, self.llvm()));
            self.options.prefixes = on.map(|prefix| prefix.name.clone()).collect();
        }
        self
    }

    pub fn prefixes(&self) -> Vec<&str> {
        if self.product.is_some() && self.options.prefixes.is_empty() {
            Vec::new()
        } else {
            self.options.check_prefixes()
        }
    }

    /// Why the checks of `source` do not hold here.
    pub fn failure(&self, source: Text) -> Option<Diagnostic> {
        let bytes = self.input.as_ref().filter(|_| !self.prefixes().is_empty())?;
        let input = Text { name: &format!("<{}>", self.output().unwrap_or("stdin")), bytes };
        let failure = match Checks::parse(source.bytes, &self.options).map(|checks| checks.run(bytes)) {
            Ok(verdict) => verdict.failures.first().map(|failure| failure.diagnostic(source, input)),
            Err(error) => Some(error.diagnostic(source)),
        };
        let passes = || Diagnostic::new("the checks hold, and the test expects them to fail");
        let failure = if self.is_negated { failure.is_none().then(passes) } else { failure };
        Some(failure?.note(format!("in {}", self.name)))
    }
}

/// Runs each cell that can be blessed. Never empty.
pub fn collect(request: &Request, planned: &PlannedFile, threads: usize) -> Result<Vec<Sample>, Refusal> {
    let compiler = Compiler::default();
    let cases: Vec<_> = planned.cases.iter().filter(|case| case.stage == Stage::Main).collect();
    let (mut samples, mut skip) = (Vec::new(), None);
    for result in workers::map(cases, threads, |case| of_case(request, planned, case, &compiler)) {
        match result {
            Ok(more) => samples.extend(more),
            Err(Refusal::Skipped(reason)) => skip = skip.or(Some(reason)),
            Err(refusal) => return Err(refusal),
        }
    }
    let skip = || Refusal::Skipped(skip.unwrap_or_else(|| "the axes and toolchains leave it no cell".into()));
    Some(samples).filter(|samples| !samples.is_empty()).ok_or_else(skip)
}

fn is_only_unchecked(scope: &Scope) -> bool {
    scope.cell.broken_probe().is_none() && scope.test.matrix.as_ref().is_some_and(|matrix| scope.checks_nothing(matrix))
}

fn of_case(request: &Request, planned: &PlannedFile, case: &Case, compiler: &Compiler) -> Result<Vec<Sample>, Refusal> {
    let scope = match (&case.fate, planned.scope(request, case)) {
        (Fate::Skip(reason), _) => return Err(Refusal::Skipped(reason.clone())),
        // A cell that checks nothing is malformed too, and is what there is to cure.
        (Fate::Malformed(_), Some(scope)) if is_only_unchecked(&scope) => scope,
        (Fate::Malformed(error), _) => return Err(Refusal::Malformed(error.clone())),
        (_, Some(scope)) => scope,
        (_, None) => return Ok(Vec::new()),
    };
    let expects_failure = scope.expects_failure();
    if let Some(error) = case.cell.broken_probe() {
        return Err(Refusal::CommandFailed(Box::new(error)));
    }
    if expects_failure {
        return Err(Refusal::Skipped("it is expected to fail".into()));
    }
    let deadline = request.timeout(scope.settings()).map(|limit| Instant::now() + limit);
    let failed =
        |failure: Failure| Refusal::CommandFailed(Box::new(failure.diagnostic.note(format!("in {}", case.name))));
    let Some((backend, matrix)) = case.cell.backend.as_ref().zip(scope.test.matrix.as_ref()) else {
        let (scratch, mut commands) = (folders::scratch().map_err(Refusal::Io)?, Vec::new());
        let transcript = Some(&mut commands);
        let outcome = ScriptRun { scope, scratch: scratch.path(), deadline, only_records: true, transcript }.run();
        if let Some(failure) = outcome.failures.into_iter().next() {
            return Err(failed(failure));
        }
        if let Some(error) = case.cell.broken_probe() {
            return Err(Refusal::CommandFailed(Box::new(error)));
        }
        // `not --crash`, `||` or a pipe without pipefail lets a script go on after a crash.
        if commands.iter().any(|it| Failure::of_command("", it.status, &it.stderr).kind == FailureKind::Crash) {
            return Err(Refusal::Skipped("one of its commands crashes".into()));
        }
        let llvm = case.cell.toolchain.facts().major.map(|major| ("llvm".to_owned(), major.to_string()));
        let own = outcome.matched.into_iter().filter(|call| call.check_file == planned.file.path);
        let sample = |call: crate::execute::Matched| Sample {
            name: format!("{}, {}", case.name, call.label),
            point: llvm.iter().cloned().collect(),
            product: None,
            options: call.options,
            input: Some(call.input),
            is_negated: call.is_negated,
        };
        return Some(own.map(sample).collect::<Vec<_>>())
            .filter(|samples| !samples.is_empty())
            .ok_or_else(|| Refusal::Skipped("no call of FileCheck that bless can see reads its checks".into()));
    };
    let mut samples = Sample::of_cell(&scope, backend, case.cell.toolchain.facts().major, &case.cell.values);
    let needed = scope.products(matrix);
    let has_checks = samples.iter().any(|sample| !sample.prefixes().is_empty());
    for product in backend.outputs.iter().map(String::as_str).filter(|it| !has_checks || needed.contains(it)) {
        if let Err(missing @ RecipeError::Missing(_)) = scope.recipe(product) {
            return Err(Refusal::Skipped(missing.to_string()));
        }
        let input = compiler.make(&scope, product, deadline, &mut Vec::new()).map_err(failed)?;
        for sample in samples.iter_mut().filter(|sample| sample.output() == Some(product)) {
            (sample.name, sample.input) = (case.name.clone(), Some(Arc::clone(&input)));
        }
    }
    Ok(samples)
}
