//! One cell of a MATRIX test: compile, match, inspect.

use std::sync::Arc;

use super::outcome::{Failure, FailureKind, Matched, Outcome};
use super::{Attempt, names_used_once};
use crate::diagnostic::{Diagnostic, Text};
use crate::inspect::{self, Module, Rules, Tools};
use crate::kernel::Kernel;
use crate::matcher::{self, Checks};
use crate::parse::matrix::MatrixTest;
use crate::parse::prefix::DEFAULT_OUTPUT;

/// Thousands of findings may have one cause.
const SHOWN_FINDINGS: usize = 10;

impl Attempt<'_> {
    pub(super) fn check_cell(&self, matrix: &MatrixTest) -> Outcome {
        let mut outcome = Outcome::default();
        if let Err(failure) = self.compile_and_check(matrix, &mut outcome) {
            outcome.failures.push(failure);
        }
        outcome
    }

    fn compile_and_check(&self, matrix: &MatrixTest, outcome: &mut Outcome) -> Result<(), Failure> {
        let scope = &self.scope;
        let source = Text { name: &scope.file.name, bytes: &matrix.source };
        // Every pattern is read first, so that a compiler's failure cannot hide a malformed one.
        let mut products = Vec::new();
        for product in scope.products(matrix) {
            let prefixes: Vec<_> =
                scope.prefixes(matrix).filter(|it| it.output == product).map(|it| it.name.clone()).collect();
            let options = matcher::Options {
                prefixes,
                any_names: scope.any_names(),
                never: true,
                deadline: self.deadline,
                ..Default::default()
            };
            let checks = (!options.prefixes.is_empty()).then(|| Checks::parse(&matrix.source, &options)).transpose();
            // FileCheck only warns of a pattern that it reads a part of.
            if let Some(warning) = checks.iter().flatten().find_map(|checks| checks.warnings().first()) {
                return Err(FailureKind::Malformed.with(warning.diagnostic(source)));
            }
            products.push((
                product,
                checks.map_err(|error| FailureKind::Malformed.with(error.diagnostic(source)))?,
                options,
            ));
        }
        for (product, checks, options) in products {
            let output = self.shared.compiler.make(scope, product, self.deadline, &mut outcome.commands)?;
            let text = Text { name: &format!("<{product}>"), bytes: &output };
            if let Some(checks) = checks {
                let verdict = checks.run(&output);
                if verdict.timed_out {
                    return Err(Failure::interrupted("the matcher", &crate::process::Error::TimedOut));
                }
                outcome
                    .failures
                    .extend(verdict.diagnostics(source, text).into_iter().map(|it| FailureKind::Mismatch.with(it)));
                outcome.notes.extend(names_used_once(&verdict));
                let (label, check_file, input) = (product.to_owned(), scope.file.path.clone(), Arc::clone(&output));
                outcome.matched.push(Matched {
                    label,
                    check_file,
                    options,
                    input,
                    failures: verdict.failures,
                    is_negated: false,
                });
            }
            if product == scope.module() {
                outcome.failures.extend(self.findings(matrix, text)?);
            }
        }
        if matrix.script.launches() {
            let kernels = self.kernels(matrix)?;
            matrix.script.check_signatures(&kernels).map_err(|error| FailureKind::Dead.with(error))?;
        }
        Ok(())
    }

    fn findings(&self, matrix: &MatrixTest, module: Text) -> Result<Vec<Failure>, Failure> {
        let rules = Rules {
            known_bad: self.scope.settings().known_bad.clone(),
            exports: matrix.exports.clone(),
            ..Rules::default()
        };
        let is_waived = |finding: &inspect::Finding| matrix.waivers.iter().any(|waiver| waiver.covers(finding));
        let mut read = self.read(module.bytes)?;
        if rules.need_disassembly(&read) {
            read.disassemble(module.bytes, &self.tools()).map_err(unreadable)?;
        }
        let is_unexcused = self.scope.expects_failure() && !self.scope.in_step("inspect").expects_failure();
        let hint =
            is_unexcused.then_some("XFAIL covers a finding only where it names the step, as in `XFAIL: inspect`");
        let findings =
            inspect::examine(&read, &rules).into_iter().filter(|finding| !is_waived(finding)).take(SHOWN_FINDINGS);
        let described = findings.map(|finding| hint.into_iter().fold(finding.diagnostic(module), Diagnostic::help));
        Ok(described.map(|diagnostic| FailureKind::Finding.with(diagnostic)).collect())
    }

    /// The module's kernels. For a launch they get their types from the IR, which tells a pointer from an integer.
    pub(super) fn kernels(&self, matrix: &MatrixTest) -> Result<Vec<Kernel>, Failure> {
        let kernels_of = |product| -> Result<Vec<Kernel>, Failure> {
            Ok(self.read(&self.shared.compiler.make(&self.scope, product, self.deadline, &mut Vec::new())?)?.kernels)
        };
        let mut kernels = kernels_of(self.scope.module())?;
        if matrix.script.launches() && self.scope.products(matrix).contains(&DEFAULT_OUTPUT) {
            for typed in kernels_of(DEFAULT_OUTPUT)? {
                kernels
                    .iter_mut()
                    .filter(|kernel| kernel.name == typed.name)
                    .for_each(|kernel| kernel.clone_from(&typed));
            }
        }
        Ok(kernels)
    }

    fn read<'m>(&self, module: &'m [u8]) -> Result<Module<'m>, Failure> {
        Module::read(module, &self.tools()).map_err(unreadable)
    }

    pub(super) fn tools(&self) -> Tools {
        Tools { deadline: self.deadline, ..self.scope.tools() }
    }
}

fn unreadable(error: inspect::ReadError) -> Failure {
    FailureKind::Broken.with(Diagnostic::new(format!("the compiler's output cannot be inspected: {error}")))
}
