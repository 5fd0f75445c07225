//! Hands jobs to workers: within the concurrency limit, each distinct job once.
//!
//! A kernel can damage its worker or leave data in it, so a failure in a used worker is confirmed in a fresh one.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::worker::{Worker, WorkerRequest, WorkerVerdict};
use super::{Api, Description, Job, JobOutcome, Ran, driver};
use crate::ground::memo::{Memo, lock};
use crate::ground::obstacle::Obstacle;
use crate::ground::slots;

/// This many fresh workers must pass a job to overrule its failure, since one pass may be a race that went well.
const CONFIRMATIONS: usize = 3;

/// Every device of this machine. Dropping it ends its workers.
pub struct Devices {
    concurrency: usize,
    cuda: Device,
    opencl: Device,
}

/// The time limit is part of the key, because a job that ran out of time may pass with more.
type VerdictKey = (Arc<WorkerRequest>, Duration);

#[derive(Default)]
struct Device {
    description: OnceLock<Result<Description, Obstacle>>,
    idle: Mutex<Vec<Worker>>,
    /// Each with a note, if its runs differed.
    verdicts: Memo<VerdictKey, (WorkerVerdict, Option<String>)>,
}

impl Devices {
    /// At most `concurrency` jobs of each API run at once. Nothing starts until it is needed.
    pub fn new(concurrency: usize) -> Self {
        Self {
            concurrency: concurrency.max(1),
            cuda: Device::default(),
            opencl: Device::default(),
        }
    }

    fn device(&self, api: Api) -> &Device {
        match api {
            Api::Cuda => &self.cuda,
            Api::OpenCl => &self.opencl,
        }
    }

    /// The device that jobs will run on, or the reason that there is none.
    pub fn probe(&self, api: Api) -> Result<Description, Obstacle> {
        let device = self.device(api);
        let start = || {
            let (worker, description) = Worker::start(api)?;
            lock(&device.idle).push(worker);
            Ok(description)
        };
        device.description.get_or_init(start).clone()
    }

    /// Frees the jobs that have run, with their buffers. One that comes again runs again.
    pub fn forget_verdicts(&self) {
        self.cuda.verdicts.clear();
        self.opencl.verdicts.clear();
    }

    /// Waiting for a turn, and starting a worker, do not count against `timeout`.
    pub fn run(&self, job: &Job, timeout: Duration) -> Ran {
        if let Err(obstacle) = self.probe(job.api) {
            return JobOutcome::Blocked(obstacle).into();
        }
        let request = Arc::new(WorkerRequest::from(job));
        let run = || self.run_in_turn(job.api, &request, timeout);
        let (verdict, unsteadiness) = self.device(job.api).verdicts.get((Arc::clone(&request), timeout), run);
        let readings = match &verdict {
            WorkerVerdict::Passed(readings)
            | WorkerVerdict::Differs(_, readings)
            | WorkerVerdict::Unfinished(_, readings) => Some(Arc::clone(readings)),
            _ => None,
        };
        let outcome = match verdict {
            WorkerVerdict::Passed(_) => JobOutcome::Passed,
            WorkerVerdict::Blocked(obstacle) => JobOutcome::Blocked(obstacle),
            WorkerVerdict::Unfinished(reason, _) => JobOutcome::Blocked(Obstacle::Unsupported(reason)),
            WorkerVerdict::TimedOut => JobOutcome::TimedOut,
            WorkerVerdict::Differs(findings, _) | WorkerVerdict::Fault(findings) => {
                JobOutcome::of_failures(&job.script, findings)
            }
        };
        Ran {
            outcome,
            unsteadiness,
            readings,
        }
    }

    fn run_in_turn(&self, api: Api, request: &WorkerRequest, timeout: Duration) -> (WorkerVerdict, Option<String>) {
        let folder = slots::folder();
        // Held while any worker of this job lives, so that a runaway kernel is dead before the next job has its turn.
        let _slot = match slots::acquire(&folder, &api.to_string(), self.concurrency) {
            Ok(slot) => slot,
            Err(error) => {
                let cause = format!("cannot take a turn on the device in {}: {error}", folder.display());
                return (WorkerVerdict::Blocked(Obstacle::Broken(cause)), None);
            }
        };
        let idle = &self.device(api).idle;
        let mut worker = lock(idle).pop();
        // A CPU driver does not clear local memory, so a kernel could pass thanks to what an earlier one left there.
        let needs_fresh = api == Api::OpenCl && driver::uses_local_memory(&request.module);
        worker.take_if(|worker| !worker.is_alive() || (worker.is_used && needs_fresh));
        let was_used = worker.as_ref().is_some_and(|worker| worker.is_used);
        let verdict = run_in(&mut worker, api, request, timeout);
        let result = if was_used && verdict.is_failure() {
            confirm(&verdict, &mut worker, api, request, timeout)
        } else {
            (verdict, None)
        };
        if let Some(worker) = worker {
            lock(idle).push(worker);
        }
        result
    }
}

/// Runs a job that failed in a used worker again, each time in a fresh one.
fn confirm(
    first: &WorkerVerdict,
    worker: &mut Option<Worker>,
    api: Api,
    request: &WorkerRequest,
    timeout: Duration,
) -> (WorkerVerdict, Option<String>) {
    let mut verdict = first.clone();
    for passes in 0..CONFIRMATIONS {
        *worker = None;
        verdict = run_in(worker, api, request, timeout);
        if !matches!(verdict, WorkerVerdict::Passed(_)) {
            if passes == 0 {
                return (verdict, None);
            }
            let note = "the result varies: the same launches also passed, in another fresh worker";
            return (verdict, Some(note.to_owned()));
        }
    }
    let note = format!(
        "the result varies: it passed in {CONFIRMATIONS} fresh workers, and failed in one that had run other kernels \
         ({}). One of those may write out of bounds, or this one may read memory that it never wrote",
        first.headline()
    );
    (verdict, Some(note))
}

/// Starts a worker if there is none, and leaves none if the job may have harmed it.
fn run_in(worker: &mut Option<Worker>, api: Api, request: &WorkerRequest, timeout: Duration) -> WorkerVerdict {
    let mut running = match worker.take() {
        Some(running) => running,
        None => match Worker::start(api) {
            Ok((fresh, _)) => fresh,
            // The device was there when it was probed, so even its absence is now a fault.
            Err(obstacle) => return WorkerVerdict::Blocked(Obstacle::Broken(obstacle.reason().to_owned())),
        },
    };
    let verdict = running.run(request, timeout);
    if !verdict.is_failure() || matches!(verdict, WorkerVerdict::Differs(..)) {
        *worker = Some(running);
    }
    verdict
}
