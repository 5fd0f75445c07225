//! Collects what a test's checks are matched against: one sample for each output of a cell, or call of a script.

use std::sync::Arc;
use std::time::Instant;

use super::Refusal;
use crate::engines::matcher::{self, Checks};
use crate::execute::compile::{Bytes, Compiler};
use crate::execute::{Failure, FailureKind, ScriptRun};
use crate::ground::coordinates::Values;
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::folders;
use crate::ground::workers;
use crate::plan::{Build, Case, CellFeatures, Fate, PlannedFile, Request, Stage, TemplateError, needed_products};
use crate::test_files::Subject;
use crate::test_files::cells::checks_something;
use crate::test_files::config::Backend;
use crate::test_files::parse::Test;
use crate::test_files::parse::matrix::MatrixTest;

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
    pub fn of_cell(subject: &Subject, backend: &Arc<Backend>, llvm: Option<u32>, values: &Values) -> Vec<Self> {
        let llvm = llvm
            .filter(|_| backend.uses_llvm())
            .map(|major| ("llvm".to_owned(), major.to_string()));
        let point = [("backend".into(), backend.name.clone())]
            .into_iter()
            .chain(llvm)
            .chain(values.iter().cloned());
        let point: Values = point.collect();
        let sample = |output: &String| Self {
            name: String::new(),
            point: point.clone(),
            product: Some((Arc::clone(backend), output.clone())),
            options: matcher::Options {
                any_names: subject.any_names(),
                never: true,
                ..Default::default()
            },
            input: None,
            is_negated: false,
        };
        backend
            .outputs
            .iter()
            .map(sample)
            .map(|sample| sample.under(subject.test))
            .collect()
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
        let input = Text {
            name: &format!("<{}>", self.output().unwrap_or("stdin")),
            bytes,
        };
        let failure = match Checks::parse(source.bytes, &self.options).map(|checks| checks.run(bytes)) {
            Ok(verdict) => verdict
                .failures
                .first()
                .map(|failure| failure.diagnostic(source, input)),
            Err(error) => Some(error.diagnostic(source)),
        };
        let passes = || Diagnostic::new("the checks hold, and the test expects them to fail");
        let failure = if self.is_negated {
            failure.is_none().then(passes)
        } else {
            failure
        };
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

fn of_case(request: &Request, planned: &PlannedFile, case: &Case, compiler: &Compiler) -> Result<Vec<Sample>, Refusal> {
    let subject = planned.subject(request);
    match &case.fate {
        Fate::Run(_) => {}
        Fate::Skip(reason) => return Err(Refusal::Skipped(reason.clone())),
        // A cell that checks nothing is malformed too, and is what there is to cure.
        Fate::Malformed(_) if subject.is_some_and(|subject| is_only_unchecked(&subject, case)) => {}
        Fate::Malformed(error) => return Err(Refusal::Malformed(error.clone())),
    }
    let Some(subject) = subject else { return Ok(Vec::new()) };
    let expects_failure = CellFeatures::new(subject, &case.cell).expects_failure();
    refuse_broken_probe(case)?;
    if expects_failure {
        return Err(Refusal::Skipped("it is expected to fail".into()));
    }
    let deadline = request.timeout(subject.settings()).map(|limit| Instant::now() + limit);
    let sampler = Sampler {
        request,
        subject,
        case,
        deadline,
    };
    match (&case.cell.backend, &subject.test.matrix) {
        (Some(backend), Some(matrix)) => sampler.compile(backend, matrix, compiler),
        _ => sampler.run_script(),
    }
}

fn is_only_unchecked(subject: &Subject, case: &Case) -> bool {
    let cell = &case.cell;
    let (Some(matrix), Some(backend)) = (&subject.test.matrix, &cell.backend) else {
        return false;
    };
    cell.broken_probe().is_none() && !checks_something(matrix, backend, &cell.values, cell.llvm_version())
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
        if commands
            .iter()
            .any(|it| Failure::of_command("", it.status, &it.stderr).kind == FailureKind::Crash)
        {
            return Err(Refusal::Skipped("one of its commands crashes".into()));
        }

        let llvm = self
            .case
            .cell
            .llvm_version()
            .map(|major| ("llvm".to_owned(), major.to_string()));
        let mut samples = Vec::new();
        for call in outcome
            .matched
            .into_iter()
            .filter(|call| call.check_file == self.subject.file.path)
        {
            samples.push(Sample {
                name: format!("{}, {}", self.case.name, call.label),
                point: Vec::from_iter(llvm.clone()),
                product: None,
                options: call.options,
                input: Some(call.input),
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
        compiler: &Compiler,
    ) -> Result<Vec<Sample>, Refusal> {
        let cell = &self.case.cell;
        let mut samples = Sample::of_cell(&self.subject, backend, cell.llvm_version(), &cell.values);
        let mut outputs: Vec<_> = backend.outputs.iter().map(String::as_str).collect();
        if samples.iter().any(|sample| !sample.prefixes().is_empty()) {
            let needed = needed_products(matrix, backend, cell);
            outputs.retain(|output| needed.contains(output));
        }
        let build = match Build::new(self.request, self.subject, matrix, cell, backend, &outputs) {
            Ok(build) => build,
            Err(missing @ TemplateError::Missing(_)) => return Err(Refusal::Skipped(missing.to_string())),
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
