//! What a machine lacks, where that is why a cell is skipped. `doctor` has a remedy for each.

use serde::Deserialize;

use super::vendor::Vendor;

/// A `[[skip]]` of a matrix file names one under `lacks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lack {
    Llvm,
    /// One program of a toolchain that is there.
    LlvmTool,
    NewerClang,
    Cuda,
    Ptxas,
    Libdevice,
    Rocm,
    /// A ROCm whose device libraries suit the clang.
    MatchingRocm,
    Libclc,
    LlvmSpirv,
    SpirvTools,
    CudaDevice,
    OpenclDevice,
    /// Any other program.
    Program,
}

impl Lack {
    pub fn of_toolkit(vendor: Vendor) -> Self {
        match vendor {
            Vendor::Cuda => Self::Cuda,
            Vendor::Rocm => Self::Rocm,
        }
    }

    pub fn of_program(name: &str) -> Self {
        match name {
            "ptxas" => Self::Ptxas,
            "llvm-spirv" => Self::LlvmSpirv,
            _ if Vendor::CUDA_PROGRAMS.contains(&name) => Self::Cuda,
            _ if name.starts_with("spirv-") => Self::SpirvTools,
            _ if super::llvm_names::is_llvm_tool(name) => Self::LlvmTool,
            _ => Self::Program,
        }
    }
}
