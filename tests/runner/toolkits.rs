//! The backends on vendors' headers, and how their toolkits are found.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::common::{BINARY, Project, Ran};
use crate::path_without;

const PROGRAM: &str = "// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// CHECK-PTX: sqrt.
#include <cstdio>
#include <cuda_fp16.h>
__global__ void root(float *x) { x[threadIdx.x] = sqrtf(x[threadIdx.x]) + __half2float(__float2half(x[0])); }
int main() {
  float *x;
  cudaMalloc(&x, 128);
  root<<<dim3(1), 32>>>(x);
  std::puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
";

const CLANG_CELL: &str = "t.cu::llvm19-new-sm_80-O2";
const NVCC_CELL: &str = "t.cu::nvcc-sm_80";

fn installed() -> PathBuf {
    std::env::var_os("CUDA_PATH").expect("scripts/test.sh sets it").into()
}

/// Runs where nothing but `variables` leads to a toolkit.
fn run_with(project: &Project, variables: &[(&str, &Path)]) -> Ran {
    let mut command = project.command(BINARY);
    for name in ["CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV"] {
        command.env_remove(name);
    }
    command.env("PATH", path_without("ptxas")).envs(variables.to_vec());
    project.finish(command.args(["run", "--llvm", "19"]))
}

#[test]
fn a_whole_program_compiles_under_clang_and_nvcc() {
    let project = Project::new(&[("t.cu", PROGRAM)]);
    project
        .warpcheck("run --llvm 14 --llvm 19")
        .exits(0)
        .says("toolkit: CUDA 12.9 in ")
        .gives(&format!("{CLANG_CELL}::validate"), "PASS")
        .gives(&format!("{NVCC_CELL}::validate"), "PASS")
        .gives("t.cu::llvm14-new-sm_80-O2", "UNSUPPORTED")
        .says("clang 14 is too old for the headers of CUDA 12.9");

    project.write("t.cu", PROGRAM.replace("PTX: sqrt.", "PTX: ex2."));
    let ran = project.warpcheck("run --llvm 19").exits(1);
    ran.gives(CLANG_CELL, "FAIL").gives(NVCC_CELL, "FAIL");
}

#[test]
fn a_conda_prefix_is_found() {
    let ran = run_with(&Project::new(&[("t.cu", PROGRAM)]), &[("CONDA_PREFIX", &installed())]);
    ran.exits(0).gives(CLANG_CELL, "PASS").gives(NVCC_CELL, "PASS");
}

#[test]
fn wheels_in_a_virtual_environment_are_found() {
    let project = Project::new(&[("t.cu", PROGRAM)]);
    let wheels = project.path(".venv/lib/python3.11/site-packages/nvidia");
    let headers = format!("targets/{}-linux/include", std::env::consts::ARCH);
    for (link, target) in [
        ("cuda_runtime/include", headers.as_str()),
        ("cuda_nvcc/nvvm", "nvvm"),
        ("cuda_nvcc/bin/ptxas", "bin/ptxas"),
    ] {
        let link = wheels.join(link);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(installed().join(target), link).unwrap();
    }
    run_with(&project, &[("VIRTUAL_ENV", &project.path(".venv"))])
        .exits(0)
        .gives(&format!("{CLANG_CELL}::validate"), "PASS")
        .gives(NVCC_CELL, "UNSUPPORTED");
}

#[test]
fn a_toolkit_that_is_named_and_missing_stops_the_run() {
    let project = Project::new(&[("t.cu", PROGRAM)]);
    let ran = run_with(&project, &[("CUDA_PATH", &project.path("nowhere"))]);
    ran.exits(2).says("CUDA_PATH is $PROJECT/nowhere, which is no folder");
    let ran = run_with(&project, &[("CUDA_PATH", &project.folder)]);
    ran.exits(2).says("holds no CUDA toolkit");
}

#[test]
fn a_toolkit_without_headers_gives_skips() {
    let project = Project::new(&[("t.cu", PROGRAM), ("bare/bin/ptxas", "")]);
    run_with(&project, &[("CUDA_PATH", &project.path("bare"))])
        .gives(CLANG_CELL, "UNSUPPORTED")
        .gives(NVCC_CELL, "UNSUPPORTED")
        .says("has no headers");
}
