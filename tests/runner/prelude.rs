//! The prelude: what it supplies compiles as the vendors' headers do, and what it lacks is explained.

use crate::common::Project;

const WHOLE_PRELUDE: &str = include_str!("../cases/whole-prelude.cu");

/// Pins every instruction that the vendor's headers give, and holds the prelude to those.
fn compiles_alike(vendor: &str, own: &str, output: &str) {
    let project = Project::new(&[("t.cu", &format!("// MATRIX: {vendor}\n{WHOLE_PRELUDE}"))]);
    project
        .warpcheck(&format!("bless t.cu --output {output} --llvm 19 --llvm 22"))
        .exits(0);
    let blessed = project.read("t.cu");
    assert!(blessed.matches("-NEXT:").count() > 500, "{blessed}");
    project.write("t.cu", blessed.replace(vendor, own));
    let ran = project.warpcheck("run --llvm 19 --llvm 22").exits(0);
    assert_eq!(ran.codes.values().filter(|code| *code == "PASS").count(), 4);
}

#[test]
fn it_compiles_as_cudas_headers_do() {
    compiles_alike("cuda arch=sm_80 opt=O2", "nvptx arch=sm_80 opt=O2", "PTX");
}

#[test]
fn it_compiles_as_rocms_headers_do() {
    if std::env::var_os("ROCM_PATH").is_none() {
        return eprintln!("this machine has no ROCm headers to compare with");
    }
    let vendor = "hip arch=gfx90a opt=O2\n// FLAGS: -DVENDOR_HIP";
    compiles_alike(vendor, "amdgpu arch=gfx90a opt=O2", "ISA");
}

#[test]
fn what_it_lacks_names_the_backend_that_has_it() {
    let kernel = "// CHECK: sqrt\n__global__ void k(float *x) { *x = sqrtf(*x); }\n";
    let project = Project::new(&[
        ("a.cu", &format!("// MATRIX: nvptx arch=sm_80 opt=O2\n{kernel}")),
        ("b.hip", &format!("// MATRIX: amdgpu arch=gfx90a opt=O2\n{kernel}")),
    ]);
    let ran = project.warpcheck("run --llvm 19").exits(1);
    ran.says("write `MATRIX: cuda`").says("write `MATRIX: hip`");
}

#[test]
fn libdevice_is_linked_for_a_call_in_a_header_and_not_for_a_comment() {
    let matrix = "// MATRIX: nvptx arch=sm_80 opt=O2\n// CHECK-PTX: st.global\n";
    let header = "extern \"C\" __device__ float __nv_sinf(float);\n#define SINE __nv_sinf\n";
    let calling = "#include \"sine.h\"\n__global__ void k(float *x) { *x = SINE(*x); }\n";
    let mentioning = "// Not __nv_sinf.\n__global__ void k(float *x) { *x = 1; }\n";
    let project = Project::new(&[
        ("sine.h", header),
        ("calls.cu", &format!("{matrix}{calling}")),
        ("mentions.cu", &format!("{matrix}{mentioning}")),
        ("bare/bin/ptxas", ""),
    ]);
    let ran = project.warpcheck("run --llvm 19").exits(0);
    ran.gives("calls.cu::llvm19-new-sm_80-O2::validate", "PASS");

    let mut without_libdevice = project.command(crate::common::BINARY);
    without_libdevice.env("CUDA_PATH", project.path("bare"));
    project
        .finish(without_libdevice.args(["run", "--llvm", "19"]))
        .gives("calls.cu::llvm19-new-sm_80-O2", "UNSUPPORTED")
        .gives("mentions.cu::llvm19-new-sm_80-O2", "PASS");
}
