//! One cell of a MATRIX test: compile, match, inspect.

use super::{module, waivers};
use crate::engines::inspect;
use crate::engines::matcher::{self, Checks};
use crate::execute::compile::command_line;
use crate::execute::runner::Attempt;
use crate::execute::{Failure, FailureKind, Matched, Outcome, Retained, evidence};
use crate::ground::diagnostic::Text;
use crate::ground::process;
use crate::plan::{Build, CheckWork, Product};

/// Thousands of findings may have one cause.
const SHOWN_FINDINGS: usize = 10;

/// An output of one of these names must be readable. A backend may have others that are not.
const READABLE_OUTPUTS: [&str; 4] = ["IR", "PTX", "ISA", "SPV"];

/// The patterns for one product.
struct Patterns {
    options: matcher::Options,
    checks: Checks,
}

struct CellCheck<'a> {
    attempt: &'a Attempt<'a>,
    work: &'a CheckWork,
    source: Text<'a>,
    outcome: Outcome,
}

pub fn run(attempt: &Attempt, work: &CheckWork) -> Outcome {
    let source = Text {
        name: &attempt.subject.file.name,
        bytes: &work.build.matrix.source,
    };
    let mut check = CellCheck {
        attempt,
        work,
        source,
        outcome: Outcome::default(),
    };
    if let Err(failure) = check.run() {
        check.outcome.failures.push(failure);
    }
    check.outcome
}

impl CellCheck<'_> {
    fn run(&mut self) -> Result<(), Failure> {
        let build = &*self.work.build;
        // Every pattern is read first, so that a compiler's failure cannot hide a malformed one.
        let mut all_patterns = Vec::new();
        for product in &build.products {
            all_patterns.push(self.patterns_for(product)?);
        }
        let mut directives = all_patterns
            .iter()
            .flatten()
            .flat_map(|patterns| patterns.checks.directives());
        let only_forbids = directives.all(|directive| directive.kind.is_negative());

        let mut outputs = Vec::new();
        for (product, patterns) in build.products.iter().zip(all_patterns) {
            let retained = self.make(product)?;
            let output = retained.load()?;
            self.outcome.products.push((product.name.clone(), retained.clone()));
            if let Some(patterns) = patterns {
                self.match_patterns(product, patterns, &output, retained)?;
            }
            if product.name == build.module().name {
                self.inspect(&output, only_forbids)?;
            }
            outputs.push((product.name.as_str(), output));
        }
        if self.attempt.subject.looks_for_dead_checks() {
            let dead = evidence::wrong_output::find(self.source, &self.outcome.matched, &outputs);
            self.outcome.add_dead(&self.attempt.subject, dead);
        }
        if build.directives.script.launches() {
            let kernels = module::kernels(self.attempt.compiler, build, self.attempt.deadline)?;
            build
                .directives
                .script
                .check_signatures(&kernels)
                .map_err(|error| FailureKind::Dead.with(error))?;
        }
        Ok(())
    }

    fn patterns_for(&self, product: &Product) -> Result<Option<Patterns>, Failure> {
        if product.matching.prefixes.is_empty() {
            return Ok(None);
        }
        let options = matcher::Options {
            deadline: self.attempt.deadline,
            ..product.matching.clone()
        };
        let checks = Checks::parse(self.source.bytes, &options)
            .map_err(|error| FailureKind::Malformed.with(error.diagnostic(self.source)))?;
        // FileCheck only warns of a pattern that it reads a part of.
        if let Some(warning) = checks.warnings().first() {
            return Err(FailureKind::Malformed.with(warning.diagnostic(self.source)));
        }
        Ok(Some(Patterns { options, checks }))
    }

    fn make(&mut self, product: &Product) -> Result<Retained, Failure> {
        let line = command_line(product);
        // One output may be made from another, and then the longer pipeline stands for both.
        let commands = &mut self.outcome.commands;
        if !commands.iter().any(|earlier| earlier.starts_with(&line)) {
            commands.retain(|earlier| !line.starts_with(earlier));
            commands.push(line);
        }
        self.attempt
            .compiler
            .make_retained(&self.work.build, product, self.attempt.deadline)
    }

    fn match_patterns(
        &mut self,
        product: &Product,
        patterns: Patterns,
        output: &[u8],
        retained: Retained,
    ) -> Result<(), Failure> {
        let verdict = patterns.checks.run(output);
        if verdict.timed_out {
            return Err(Failure::interrupted("the matcher", &process::Error::TimedOut));
        }
        let input = Text {
            name: &format!("<{}>", product.name),
            bytes: output,
        };
        for mismatch in verdict.diagnostics(self.source, input) {
            self.outcome.failures.push(FailureKind::Mismatch.with(mismatch));
        }
        let lone_names: Vec<_> = verdict.lone_names().map(|name| name.written.as_str()).collect();
        if !lone_names.is_empty() {
            let names = lone_names.join(", ");
            self.outcome
                .notes
                .push(format!("these names appear once, and so match any value: {names}"));
        }
        self.outcome.matched.push(Matched {
            label: product.name.clone(),
            check_file: self.attempt.subject.file.path.clone(),
            options: patterns.options,
            input: retained,
            passed: verdict.passed(),
            failures: verdict.failures,
            is_negated: false,
        });
        Ok(())
    }

    fn inspect(&mut self, bytes: &[u8], only_forbids: bool) -> Result<(), Failure> {
        let Self { attempt, work, .. } = *self;
        let build = &*work.build;
        if is_of_another_format(build, bytes) {
            return Ok(());
        }
        let mut read = module::read(build, bytes, attempt.deadline)?;
        let mut findings = module::examine(attempt, build, &mut read, bytes)?;
        let all_waivers = inspect::Waivers::new(build.directives.waivers.iter().map(|(waiver, _)| waiver));
        if attempt.subject.looks_for_dead_checks() {
            let used = findings
                .iter()
                .flat_map(|finding| all_waivers.covering(finding))
                .collect();
            let mut dead = waivers::stale_in_inspection(attempt, work, &used, self.source);
            if only_forbids {
                dead.extend(evidence::no_code::find(self.source, build, &read));
            }
            self.outcome.add_dead(&self.attempt.subject, dead);
        }

        findings.retain(|finding| all_waivers.covering(finding).is_empty());
        let text = Text {
            name: &format!("<{}>", build.module().name),
            bytes,
        };
        for finding in findings.iter().take(SHOWN_FINDINGS) {
            let mut error = finding.diagnostic(text);
            if attempt.job.expects_failure && !attempt.job.expects_finding {
                error = error.help("XFAIL covers a finding only where it names the step, as in `XFAIL: inspect`");
            }
            self.outcome.failures.push(FailureKind::Finding.with(error));
        }
        Ok(())
    }
}

/// Whether the module is in a format that warpcheck cannot read, and nothing says that it should be able to.
fn is_of_another_format(build: &Build, module: &[u8]) -> bool {
    let asked = &build.directives;
    let needs_reading = !asked.exports.is_empty() || !asked.waivers.is_empty() || asked.script.launches();
    let is_of_known_format = build.validator.is_some() || READABLE_OUTPUTS.contains(&build.module().name.as_str());
    !needs_reading && !is_of_known_format && inspect::detect(module).is_err()
}
