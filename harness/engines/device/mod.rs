//! Loads modules and launches kernels on a device.
//!
//! `script` reads BUFFER, LAUNCH and EXPECT. `Devices` hands a job to a `worker` process, where `execute` plays the
//! script against a `driver`. `emulated` plays it in the emulator, and `playback` is what the two share.
//! A `Bundle` carries jobs to another machine.
//!
//! May depend on `ground` and on other engines. Knows nothing of tests, cells or reports.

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
mod slots;
mod worker;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use bundle::{Bundle, Missing, Step};
pub use description::Description;
pub use emulated::emulate;
pub use pool::Devices;
pub use script::{Keyword, Script};
pub use worker::serve_if_worker;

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
    pub outcome: Outcome,
    /// Says how the job's runs differed, if it ran more than once and they did.
    pub unsteadiness: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Blocked(Obstacle),
    Failed(Vec<Diagnostic>),
    TimedOut,
}

/// Feeds the directive parser, or the bundle reader when the first byte is not ASCII.
#[cfg(fuzzing)]
pub fn fuzz(data: &[u8]) {
    match data.split_first() {
        Some((128.., rest)) => bundle::fuzz(rest),
        _ => script::fuzz(data),
    }
}
