//! A cell's module on a device: loaded, and launched as the test says.

use std::time::Duration;

use super::module;
use crate::engines::device::{self, Devices, Job, Ran, Script};
use crate::execute::compile::command_line;
use crate::execute::runner::Attempt;
use crate::execute::{Failure, FailureKind, Outcome};
use crate::ground::memo::lock;
use crate::plan::{Build, DeviceWork};

/// The device's own limit where the test has none.
const NO_LIMIT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

pub(super) fn run(attempt: &Attempt, work: &DeviceWork) -> Outcome {
    let job = match job_of(attempt, work) {
        Ok(job) => job,
        Err(failure) => return module::outcome_without(attempt, &work.build, failure),
    };
    let request = &attempt.runner.request;
    if request.saves_bundle {
        lock(&attempt.runner.bundled).steps.push(device::BundleStep {
            name: attempt.case.name.to_string(),
            coordinates: attempt.case.cell.coordinates(),
            job: job.clone(),
            expect_failure: attempt.job.expects_finding,
        });
    }
    if let Some(reason) = &work.bundle_only {
        return Outcome::skipped(format!("saved in the bundle; {reason}"));
    }
    let outcome = run_job(&request.devices, &job, attempt.job.timeout);
    Outcome {
        commands: vec![command_line(work.build.module())],
        ..outcome
    }
}

fn job_of(attempt: &Attempt, work: &DeviceWork) -> Result<Job, Failure> {
    let (compiler, bytes) = module::for_later_step(attempt, &work.build)?;
    let kernels = module::kernels(&compiler, &work.build, attempt.deadline)?;
    Ok(Job {
        api: work.api,
        module: bytes.to_vec(),
        kernels,
        script: script_of(attempt, &work.build),
    })
}

/// An outcome that is yet to be judged.
pub fn run_job(devices: &Devices, job: &Job, timeout: Option<Duration>) -> Outcome {
    let timeout = timeout.unwrap_or(NO_LIMIT);
    outcome_of(devices.run(job, timeout), &job.script, "device", timeout)
}

pub(super) fn script_of(attempt: &Attempt, build: &Build) -> Script {
    build.directives.script.keeping_buffers(attempt.shared.keeps_buffers)
}

/// `runner` is what ran the kernels.
pub(super) fn outcome_of(ran: Ran, script: &Script, runner: &str, timeout: Duration) -> Outcome {
    let kept = ran.readings.iter().filter(|readings| !readings.buffers.is_empty());
    Outcome {
        unsteadiness: ran.unsteadiness,
        buffer_files: kept
            .flat_map(|readings| script.buffer_files(&readings.buffers))
            .collect(),
        readings: ran.readings,
        ..verdict_of(ran.outcome, runner, timeout)
    }
}

fn verdict_of(outcome: device::JobOutcome, runner: &str, timeout: Duration) -> Outcome {
    match outcome {
        device::JobOutcome::Passed => Outcome::default(),
        device::JobOutcome::Blocked(obstacle) => Outcome::blocked(obstacle),
        device::JobOutcome::Failed(faults) => {
            Outcome::failed(faults.into_iter().map(|fault| FailureKind::Finding.with(fault)))
        }
        device::JobOutcome::Malformed(error) => Outcome::failed([FailureKind::Malformed.with(error)]),
        device::JobOutcome::TimedOut => {
            let title = format!("the {runner} did not finish within {} s", timeout.as_secs());
            Outcome::failed([FailureKind::Timeout.saying(title)])
        }
    }
}
