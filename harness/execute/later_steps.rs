//! The steps that take a cell's module further: the vendor's validator, and the device.

use std::sync::Arc;
use std::time::Duration;

use super::Attempt;
use super::compile::Bytes;
use super::outcome::{Failure, FailureKind, Outcome, quoting};
use crate::device::{self, Api, Devices, Job};
use crate::diagnostic::{Diagnostic, Text};
use crate::inspect::{Validation, Validator};
use crate::memo::lock;
use crate::parse::matrix::MatrixTest;
use crate::plan::{Case, Fate};

/// The file that a printed command leaves the module in, for its validator.
pub const MODULE_FILE: &str = "module";

/// The device's own limit where the test has none.
const NO_LIMIT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

impl Attempt<'_> {
    /// The cell's own test reports why it does not compile. A step that was asked for alone must say so itself.
    fn without_module(&self, failure: Failure, commands: Vec<String>) -> Outcome {
        if self.main_is_planned {
            Outcome::cut_off("the cell did not compile")
        } else {
            Outcome { commands, ..Outcome::failed([failure]) }
        }
    }

    fn module(&self, commands: &mut Vec<String>) -> Result<Bytes, Failure> {
        self.shared.compiler.make(&self.scope, self.scope.module(), self.deadline, commands)
    }

    pub(super) fn validate(&self, matrix: &MatrixTest, validator: Validator) -> Outcome {
        let mut commands = Vec::new();
        let module = match self.module(&mut commands) {
            Ok(module) => module,
            Err(failure) => return self.without_module(failure, commands),
        };
        let tools = self.tools();
        if let (Some(line), Ok(command)) =
            (commands.last_mut(), validator.command(&module, MODULE_FILE.as_ref(), &tools))
        {
            *line += &format!(" > {MODULE_FILE} && {command}");
        }
        let validation = self.shared.validations.get((validator.locate(&tools), Arc::clone(&module)), || {
            validator.run(&module, &tools).map_err(|error| Failure::interrupted(validator.name(), &error))
        });
        let source = Text { name: &self.scope.file.name, bytes: &matrix.source };
        let failures = match validation {
            Err(failure) => vec![failure],
            Ok(Validation::Unavailable(obstacle)) => return Outcome { commands, ..Outcome::blocked(obstacle) },
            Ok(Validation::Refused(messages)) => {
                vec![FailureKind::Finding.with(quoting(
                    Diagnostic::new(format!("{} refuses the module", validator.name())),
                    "it said",
                    messages.as_bytes(),
                ))]
            }
            Ok(Validation::Accepted(usage)) => {
                let violations = matrix.budgets.iter().flat_map(|(budget, span)| {
                    budget
                        .check(&usage)
                        .into_iter()
                        .map(|violation| Diagnostic::new(violation).at(source, span.clone(), ""))
                });
                violations.map(|violation| FailureKind::Finding.with(violation)).collect()
            }
        };
        Outcome { commands, ..Outcome::failed(failures) }
    }

    pub(super) fn run_on_device(&self, matrix: &MatrixTest, api: Api, case: &Case) -> Outcome {
        let mut commands = Vec::new();
        let job = self.module(&mut commands).and_then(|module| {
            Ok(Job { api, module: module.to_vec(), kernels: self.kernels(matrix)?, script: matrix.script.clone() })
        });
        let request = self.scope.request;
        if let Ok(job) = &job
            && request.saves_bundle
        {
            lock(&self.runner.bundled).push(device::Step {
                name: case.name.clone(),
                coordinates: case.cell.coordinates(),
                job: job.clone(),
                expect_failure: self.scope.at(case.stage).expects_failure(),
            });
        }
        match (job, &case.fate) {
            (Err(failure), _) => self.without_module(failure, commands),
            (Ok(_), Fate::BundleOnly(reason)) => Outcome::skipped(format!("saved in the bundle; {reason}")),
            (Ok(job), _) => {
                Outcome { commands, ..run_job(&request.devices, &job, request.timeout(self.scope.settings())) }
            }
        }
    }
}

/// An outcome that is yet to be judged.
pub fn run_job(devices: &Devices, job: &Job, timeout: Option<Duration>) -> Outcome {
    let timeout = timeout.unwrap_or(NO_LIMIT);
    let ran = devices.run(job, timeout);
    let outcome = match ran.outcome {
        device::Outcome::Passed => Outcome::default(),
        device::Outcome::Blocked(obstacle) => Outcome::blocked(obstacle),
        device::Outcome::Failed(faults) => {
            Outcome::failed(faults.into_iter().map(|fault| FailureKind::Finding.with(fault)))
        }
        device::Outcome::TimedOut => {
            let title = format!("the device did not finish within {} s", timeout.as_secs());
            Outcome::failed([FailureKind::Timeout.with(Diagnostic::new(title))])
        }
    };
    Outcome { unsteadiness: ran.unsteadiness, ..outcome }
}
