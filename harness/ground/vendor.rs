//! The vendors whose toolkits a backend can be compiled on.

use std::fmt;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    Cuda,
    Rocm,
}

impl Vendor {
    /// The programs that are also looked for in the CUDA toolkit.
    pub const CUDA_PROGRAMS: [&str; 4] = ["nvcc", "ptxas", "nvdisasm", "cuobjdump"];

    pub const ALL: [Self; 2] = [Self::Cuda, Self::Rocm];

    /// As a matrix file and a feature spell it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Rocm => "rocm",
        }
    }

    pub fn variable(self) -> &'static str {
        match self {
            Self::Cuda => "CUDA_PATH",
            Self::Rocm => "ROCM_PATH",
        }
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Cuda => "CUDA",
            Self::Rocm => "ROCm",
        })
    }
}
