//! Loads modules and launches kernels on a device.
//!
//! `script` reads the directives. `Devices` hands a job to a `worker` process, where `execute` plays the
//! script against a `driver`. `emulated` plays it in the emulator, and `playback` is what the two share.
//! `agreement` compares what several runs left. A `Bundle` carries jobs to another machine.
//!
//! May depend on `ground` and on other engines. Knows nothing of tests, cells or reports.

mod agreement;
mod bundle;
mod description;
mod driver;
mod emulated;
mod execute;
mod guard;
mod narrow;
mod playback;
mod pool;
mod script;
mod worker;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use agreement::{Consensus, Witness, consensus};
pub use bundle::{Agreement, Bundle, BundleStep, Missing};
pub use description::Description;
pub use emulated::emulate;
pub use playback::Readings;
pub use pool::Devices;
pub use script::{Script, ScriptKeyword};
pub use worker::serve_if_worker;

use self::script::ScriptFailure;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::kernel::Kernel;
use crate::ground::obstacle::Obstacle;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    Cuda,
    OpenCl,
}

impl fmt::Display for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Cuda => "cuda",
            Self::OpenCl => "opencl",
        })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Job {
    pub api: Api,
    /// PTX text for CUDA, a SPIR-V binary for OpenCL.
    #[serde(with = "serde_bytes")]
    pub module: Vec<u8>,
    /// Each of these must resolve, whether or not the script launches it.
    pub kernels: Vec<Kernel>,
    pub script: Script,
}

pub struct Ran {
    pub outcome: JobOutcome,
    /// Says how the job's runs differed, if it ran more than once and they did.
    pub unsteadiness: Option<String>,
    pub readings: Option<Arc<Readings>>,
}

impl From<JobOutcome> for Ran {
    fn from(outcome: JobOutcome) -> Self {
        Self {
            outcome,
            unsteadiness: None,
            readings: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobOutcome {
    Passed,
    Blocked(Obstacle),
    Failed(Vec<Diagnostic>),
    Malformed(Diagnostic),
    TimedOut,
}

impl JobOutcome {
    fn of_failures(script: &Script, failures: Vec<ScriptFailure>) -> Self {
        match failures.iter().find(|failure| failure.is_mistake) {
            Some(mistake) => Self::Malformed(script.locate(mistake.clone())),
            None => Self::Failed(failures.into_iter().map(|failure| script.locate(failure)).collect()),
        }
    }
}

/// Feeds the directive parser, or the bundle reader when the first byte is not ASCII.
#[cfg(fuzzing)]
pub fn fuzz(data: &[u8]) {
    match data.split_first() {
        Some((128.., rest)) => bundle::fuzz(rest),
        _ => script::fuzz(data),
    }
}
