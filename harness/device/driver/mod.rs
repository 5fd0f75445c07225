//! The one trait that every kind of device sits behind. Only a worker process uses it.

mod cuda;
mod library;
mod opencl;

use std::ops::Range;

use super::script::Call;
use super::{Api, Description};

#[derive(Debug, thiserror::Error)]
pub enum Error {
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

impl Error {
    fn refused(call: &str, code: String) -> Self {
        Self::Refused { call: call.to_owned(), code, log: String::new() }
    }
}

pub trait Driver {
    fn description(&self) -> &Description;

    /// Makes the context, unless there is one. A probe does without it.
    fn prepare(&mut self) -> Result<(), Error>;

    /// Loads a module, and resolves these kernels in it.
    fn load(&mut self, module: &[u8], kernels: &[&str]) -> Result<(), Error>;

    /// Makes the next buffer, filled with `contents`. Kernels see it as starting `guard` bytes in.
    fn allocate(&mut self, contents: &[u8], guard: usize, mapped: bool) -> Result<(), Error>;

    /// Launches a kernel and waits for it.
    fn launch(&mut self, call: &Call) -> Result<(), Error>;

    /// Reads a part of what `allocate` was given, as it is now.
    fn read(&mut self, buffer: usize, bytes: Range<usize>) -> Result<Vec<u8>, Error>;

    /// Frees the module and every buffer.
    fn clear(&mut self) -> Result<(), Error>;
}

/// The first device of this kind, or the reason that there is none.
pub fn open(api: Api) -> Result<Box<dyn Driver>, String> {
    Ok(match api {
        Api::Cuda => Box::new(cuda::Cuda::open().map_err(|why| format!("no CUDA device: {why}"))?),
        Api::OpenCl => Box::new(opencl::OpenCl::open().map_err(|why| format!("no OpenCL device: {why}"))?),
    })
}
