//! Runs the cells of a test and collects their samples. May depend on `sample`, and on the layers from `execute` down.

use std::sync::Arc;
use std::time::Instant;

use super::Refusal;
use super::sample::Sample;
use crate::execute::compile::Compiler;
use crate::execute::{Failure, FailureKind, ScriptRun};
use crate::ground::folders;
use crate::ground::workers;
use crate::plan::{Build, Case, CellFeatures, Fate, PlannedFile, Request, Stage, TemplateError, needed_products};
use crate::test_files::Subject;
use crate::test_files::config::Backend;
use crate::test_files::parse::matrix::MatrixTest;

/// Runs each cell that can be blessed, and makes the `asked` outputs besides those that it checks. Never empty.
pub fn collect(
    request: &Request,
    planned: &PlannedFile,
    asked: &[String],
    threads: usize,
) -> Result<Vec<Sample>, Refusal> {
    let compiler = Compiler::default();
    let cases: Vec<_> = planned.cases.iter().filter(|case| case.stage == Stage::Main).collect();
    let mut samples = Vec::new();
    let mut skip = None;
    for result in workers::map(cases, threads, |case| of_case(request, planned, case, asked, &compiler)) {
        match result {
            Ok(more) => samples.extend(more),
            Err(Refusal::Skipped(reason)) => skip = skip.or(Some(reason)),
            Err(refusal) => return Err(refusal),
        }
    }
    if samples.is_empty() {
        let reason = skip.unwrap_or_else(|| "the axes and toolchains leave it no cell".into());
        return Err(Refusal::Skipped(reason));
    }
    Ok(samples)
}

fn of_case(
    request: &Request,
    planned: &PlannedFile,
    case: &Case,
    asked: &[String],
    compiler: &Compiler,
) -> Result<Vec<Sample>, Refusal> {
    let subject = planned.subject(request);
    match &case.fate {
        Fate::Run(_) => {}
        Fate::Skip(reason) => return Err(Refusal::Skipped(reason.clone())),
        // A cell that checks nothing counts as malformed, but bless is about to give it checks.
        Fate::Malformed(_) if subject.is_some_and(|subject| case.lacks_checks(&subject)) => {}
        Fate::Malformed(error) => return Err(Refusal::Malformed(error.clone())),
    }
    let Some(subject) = subject else { return Ok(Vec::new()) };
    let expects_failure = CellFeatures::new(subject, &case.cell).expects_failure();
    refuse_broken_probe(case)?;
    if expects_failure {
        return Err(Refusal::Skipped("it is expected to fail".into()));
    }
    let deadline = request.deadline(subject.settings());
    let sampler = Sampler {
        request,
        subject,
        case,
        deadline,
    };
    match (&case.cell.backend, &subject.test.matrix) {
        (Some(backend), Some(matrix)) => sampler.compile(backend, matrix, asked, compiler),
        _ => sampler.run_script(),
    }
}

fn refuse_broken_probe(case: &Case) -> Result<(), Refusal> {
    match case.cell.broken_probe() {
        Some(error) => Err(Refusal::CommandFailed(Box::new(error))),
        None => Ok(()),
    }
}

struct Sampler<'a> {
    request: &'a Request,
    subject: Subject<'a>,
    case: &'a Case,
    deadline: Option<Instant>,
}

impl Sampler<'_> {
    fn failed(&self, failure: Failure) -> Refusal {
        Refusal::CommandFailed(Box::new(failure.diagnostic.note(format!("in {}", self.case.name))))
    }

    fn run_script(&self) -> Result<Vec<Sample>, Refusal> {
        let scratch = folders::scratch().map_err(Refusal::Io)?;
        let mut commands = Vec::new();
        let script = ScriptRun {
            subject: self.subject,
            cell: &self.case.cell,
            scratch: scratch.path(),
            deadline: self.deadline,
            may_fork: self.request.may_fork,
            expects_failure: false,
            only_records: true,
            transcript: Some(&mut commands),
        };
        let outcome = script.run();
        if let Some(failure) = outcome.failures.into_iter().next() {
            return Err(self.failed(failure));
        }
        refuse_broken_probe(self.case)?;
        // `not --crash`, `||` or a pipe without pipefail lets a script go on after a crash.
        let mut failures = commands.iter().map(|it| Failure::of_command("", it.status, &it.stderr));
        if failures.any(|failure| failure.kind == FailureKind::Crash) {
            return Err(Refusal::Skipped("one of its commands crashes".into()));
        }

        let point = match self.case.cell.llvm_version() {
            Some(major) => vec![("llvm".to_owned(), major.to_string())],
            None => Vec::new(),
        };
        let mut samples = Vec::new();
        for call in outcome.matched {
            if call.check_file != self.subject.file.path {
                continue;
            }
            samples.push(Sample {
                name: format!("{}, {}", self.case.name, call.label),
                point: point.clone(),
                product: None,
                options: call.options,
                input: Some(call.input.load().map_err(|failure| self.failed(failure))?),
                is_negated: call.is_negated,
            });
        }
        if samples.is_empty() {
            return Err(Refusal::Skipped(
                "no call of FileCheck that bless can see reads its checks".into(),
            ));
        }
        Ok(samples)
    }

    fn compile(
        &self,
        backend: &Arc<Backend>,
        matrix: &Arc<MatrixTest>,
        asked: &[String],
        compiler: &Compiler,
    ) -> Result<Vec<Sample>, Refusal> {
        let cell = &self.case.cell;
        let mut samples = Sample::of_cell(&self.subject, backend, cell.llvm_version(), &cell.values);
        let is_unchecked = asked.is_empty() && samples.iter().all(|sample| sample.prefixes().is_empty());
        let needed = needed_products(matrix, backend, cell);
        let mut outputs = Vec::new();
        for output in &backend.outputs {
            let is_usual = is_unchecked && !backend.on_request.contains(output);
            if is_usual || asked.contains(output) || needed.contains(&output.as_str()) {
                outputs.push(output.as_str());
            }
        }
        let build = match Build::new(self.request, self.subject, matrix, cell, backend, &outputs) {
            Ok(build) => build,
            Err(missing @ TemplateError::Missing(..)) => return Err(Refusal::Skipped(missing.to_string())),
            Err(TemplateError::Invalid(cause)) => return Err(self.failed(FailureKind::Malformed.saying(cause))),
        };
        for sample in &mut samples {
            sample.name = self.case.name.to_string();
            if let Some(product) = sample.output().and_then(|output| build.product(output)) {
                let made = compiler.make(&build, product, self.deadline);
                sample.input = Some(made.map_err(|failure| self.failed(failure))?);
            }
        }
        Ok(samples)
    }
}
