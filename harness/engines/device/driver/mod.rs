//! The one trait that every kind of device sits behind. Only a worker process uses it.

mod cuda;
mod library;
mod opencl;

use std::ops::Range;

pub use self::opencl::uses_local_memory;
use super::script::KernelCall;
use super::{Api, Description};
use crate::ground::obstacle::Obstacle;
use crate::ground::process::trouble;

const SHORTAGES: [&str; 3] = [
    "CUDA_ERROR_OUT_OF_MEMORY",
    "CL_OUT_OF_HOST_MEMORY",
    "CL_MEM_OBJECT_ALLOCATION_FAILURE",
];

#[derive(Debug, thiserror::Error)]
pub enum DriverError {
    /// The module is sound, but beyond this device or driver.
    #[error("{0}")]
    Unsupported(String),
    #[error("{call} returned {code}")]
    Refused {
        call: String,
        /// The driver's name for the error.
        code: String,
        /// What the driver's compiler said.
        log: String,
    },
    /// The launch asks for something that this kind of device does not have.
    #[error("{0}")]
    Misuse(&'static str),
}

impl DriverError {
    fn refused(call: &str, code: String) -> Self {
        Self::Refused {
            call: call.to_owned(),
            code,
            log: String::new(),
        }
    }

    /// Whether the machine ran out of something, which says nothing of the module.
    pub fn is_shortage(&self) -> bool {
        let Self::Refused { code, log, .. } = self else {
            return false;
        };
        SHORTAGES.contains(&code.as_str()) || trouble::reports_shortage(log.as_bytes())
    }
}

pub trait Driver {
    fn description(&self) -> &Description;

    /// Makes the context, unless there is one. A probe does without it.
    fn prepare(&mut self) -> Result<(), DriverError>;

    /// Loads a module, and resolves these kernels in it.
    fn load(&mut self, module: &[u8], kernels: &[&str]) -> Result<(), DriverError>;

    /// Makes the next buffer, filled with `contents`. Kernels see it as starting `guard` bytes in.
    fn allocate(&mut self, contents: &[u8], guard: usize, mapped: bool) -> Result<(), DriverError>;

    /// Takes a variable of the module as the next buffer, and gives it `contents` if those have its size. Returns that
    /// size, or `None` if there is no such variable.
    fn adopt_variable(&mut self, name: &str, contents: &[u8]) -> Result<Option<usize>, DriverError>;

    /// Launches a kernel and waits for it.
    fn launch(&mut self, call: &KernelCall) -> Result<(), DriverError>;

    /// Reads a part of what `allocate` was given, as it is now.
    fn read(&mut self, buffer: usize, bytes: Range<usize>) -> Result<Vec<u8>, DriverError>;

    /// Frees the module and every buffer.
    fn clear(&mut self) -> Result<(), DriverError>;
}

/// The first device of this kind.
pub fn open(api: Api) -> Result<Box<dyn Driver>, Obstacle> {
    let name = match api {
        Api::Cuda => "CUDA",
        Api::OpenCl => "OpenCL",
    };
    open_driver(api).map_err(|obstacle| match obstacle {
        Obstacle::Unsupported(reason) => Obstacle::Unsupported(format!("no {name} device: {reason}")),
        Obstacle::Broken(cause) => Obstacle::Broken(format!("the {name} driver is broken: {cause}")),
    })
}

fn open_driver(api: Api) -> Result<Box<dyn Driver>, Obstacle> {
    match api {
        Api::Cuda => Ok(Box::new(cuda::Cuda::open()?)),
        Api::OpenCl => Ok(Box::new(opencl::OpenCl::open()?)),
    }
}

impl From<DriverError> for Obstacle {
    fn from(error: DriverError) -> Self {
        match error {
            DriverError::Unsupported(reason) => Self::Unsupported(reason),
            error => Self::Broken(error.to_string()),
        }
    }
}
