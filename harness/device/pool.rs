//! Hands jobs to workers: within the concurrency limit, each distinct job once.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::worker::{Request, Verdict, Worker};
use super::{Api, Description, Job, Outcome, slots};
use crate::diagnostic::Diagnostic;
use crate::memo::{Memo, lock};

/// Every device of this machine. Dropping it ends its workers.
pub struct Devices {
    concurrency: usize,
    cuda: Device,
    opencl: Device,
}

/// A job that ran out of time may yet pass with more.
type Key = (Arc<Request>, Duration);

#[derive(Default)]
struct Device {
    description: OnceLock<Result<Description, String>>,
    idle: Mutex<Vec<Worker>>,
    verdicts: Memo<Key, Verdict>,
}

impl Devices {
    /// At most `concurrency` jobs of each API run at once. Nothing starts until it is needed.
    pub fn new(concurrency: usize) -> Self {
        Self { concurrency: concurrency.max(1), cuda: Device::default(), opencl: Device::default() }
    }

    fn device(&self, api: Api) -> &Device {
        match api {
            Api::Cuda => &self.cuda,
            Api::OpenCl => &self.opencl,
        }
    }

    /// The device that jobs will run on, or the reason that there is none.
    pub fn probe(&self, api: Api) -> Result<Description, String> {
        let device = self.device(api);
        let start = || {
            let (worker, description) = Worker::start(api)?;
            lock(&device.idle).push(worker);
            Ok(description)
        };
        device.description.get_or_init(start).clone()
    }

    /// Waiting for a turn, and starting a worker, do not count against `timeout`.
    pub fn run(&self, job: &Job, timeout: Duration) -> Outcome {
        if let Err(reason) = self.probe(job.api) {
            return Outcome::Skipped(reason);
        }
        let request = Arc::new(Request::from(job));
        let run = || {
            let verdict = self.run_in_turn(job.api, &request, timeout);
            verdict.unwrap_or_else(|why| Verdict::Fault(vec![Diagnostic::new(why).into()]))
        };
        match self.device(job.api).verdicts.get((Arc::clone(&request), timeout), run) {
            Verdict::Passed => Outcome::Passed,
            Verdict::Skipped(reason) => Outcome::Skipped(reason),
            Verdict::TimedOut => Outcome::TimedOut,
            Verdict::Differs(findings) | Verdict::Fault(findings) => {
                Outcome::Failed(findings.into_iter().map(|finding| job.script.locate(finding)).collect())
            }
        }
    }

    fn run_in_turn(&self, api: Api, request: &Request, timeout: Duration) -> Result<Verdict, String> {
        let folder = slots::folder();
        // Declared before the worker, so that a runaway kernel is dead before the next job has its turn.
        let _slot = slots::acquire(&folder, api, self.concurrency)
            .map_err(|error| format!("cannot take a turn on the device in {}: {error}", folder.display()))?;
        let idle = &self.device(api).idle;
        let waiting = lock(idle).pop();
        let mut worker = match waiting.and_then(|mut worker| worker.is_alive().then_some(worker)) {
            Some(worker) => worker,
            None => Worker::start(api)?.0,
        };
        let verdict = worker.run(request, timeout);
        if !matches!(verdict, Verdict::Fault(_) | Verdict::TimedOut) {
            lock(idle).push(worker);
        }
        Ok(verdict)
    }
}
