//! The process in which drivers and kernels run, so that their faults cost one test. This file is the protocol:
//! MessagePack values over a socket that is the worker's standard input. Its outputs are left to kernels and drivers.

mod client;
mod server;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use client::Worker;
pub use server::serve_if_worker;

use super::script::{ScriptDirective, ScriptFailure};
use super::{Description, Job, Readings};
use crate::ground::diagnostic::Span;
use crate::ground::kernel::Kernel;
use crate::ground::obstacle::Obstacle;

/// Set in a worker's environment, to the name of its API.
const MARKER: &str = "WARPCHECK_DEVICE_WORKER";

/// A job without its file and line numbers: equal requests have equal verdicts.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WorkerRequest {
    #[serde(with = "serde_bytes")]
    pub module: Vec<u8>,
    pub kernels: Vec<Kernel>,
    pub directives: Vec<ScriptDirective>,
    pub keeps_buffers: bool,
}

impl From<&Job> for WorkerRequest {
    fn from(job: &Job) -> Self {
        let directives = job.script.source.directives.clone();
        Self {
            module: job.module.clone(),
            kernels: job.kernels.clone(),
            directives,
            keeps_buffers: job.script.keeps_buffers,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum WorkerVerdict {
    Passed(Arc<Readings>),
    Blocked(Obstacle),
    /// The device lacks something, for this reason.
    Unfinished(String, Arc<Readings>),
    /// Wrong results, from a worker that is still sound.
    Differs(Vec<ScriptFailure>, Arc<Readings>),
    /// Anything after which the driver's state or the worker's memory is in doubt.
    Fault(Vec<ScriptFailure>),
    TimedOut,
}

impl WorkerVerdict {
    pub fn is_failure(&self) -> bool {
        !matches!(self, Self::Passed(_) | Self::Unfinished(..))
    }

    pub fn headline(&self) -> &str {
        match self {
            Self::Passed(_) => "it passed",
            Self::Blocked(obstacle) => obstacle.reason(),
            Self::Unfinished(reason, _) => reason,
            Self::Differs(findings, _) | Self::Fault(findings) => {
                findings.first().map_or("", |it| &it.diagnostic.title)
            }
            Self::TimedOut => "it ran out of time",
        }
    }
}

/// What a worker is about to do, for the message if it never finishes.
#[derive(Serialize, Deserialize)]
pub enum WorkerProgress {
    /// The context is ready, and the job's time starts.
    Loading,
    Launching {
        directive: usize,
        span: Span,
        kernel: String,
    },
    /// Looking for the cause of this refusal, which stands whatever comes of that.
    Narrowing(ScriptFailure),
}

#[derive(Serialize, Deserialize)]
enum WorkerReply {
    /// The first reply, which no request asks for.
    Opened(Result<Description, Obstacle>),
    Progress(WorkerProgress),
    Finished(WorkerVerdict),
}

fn encode(message: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(message).expect("our messages are plain data")
}
