//! What comes after PTX: SASS, and tests that are themselves PTX.

use crate::common::Project;

const FUSED: &str = "// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// CHECK-SASS: FFMA [[SUM=%*]], [[%*]], [[%*]], [[%*]]
// CHECK-SASS: STG.E {{.*}}, [[SUM]]
extern \"C\" __global__ void k(float *x) { x[3] = x[0] * x[1] + x[2]; }
";

const STORE_PTX: &str = ".version 7.5
.target sm_80
.address_size 64
.visible .entry k(.param .u64 p) {
  .reg .b64 %rd<2>;
  ld.param.u64 %rd1, [p];
  st.global.u32 [%rd1], 7;
  ret;
}
";

const CELLS: [&str; 2] = ["t.cu::llvm19-new-sm_80-O2", "t.cu::nvcc-sm_80"];

#[test]
fn a_fusion_is_seen_in_sass_and_missed_when_it_is_off() {
    let unfused = format!("// FLAGS-CUDA: -ffp-contract=off\n// FLAGS-NVCC: --fmad=false\n{FUSED}");
    for (text, code) in [(FUSED, "PASS"), (&unfused, "FAIL")] {
        let ran = Project::new(&[("t.cu", text)]).warpcheck("run --llvm 19");
        ran.gives(CELLS[0], code).gives(CELLS[1], code);
    }
}

#[test]
fn a_mismatch_in_sass_lists_its_compiler_once() {
    let text = "// MATRIX: nvptx arch=sm_80 opt=O2\n// CHECK-SASS: FFMA\n__global__ void k() {}\n";
    let ran = Project::new(&[("t.cu", text)]).warpcheck("run --llvm 19").exits(1);
    assert_eq!(ran.text.matches("--cuda-device-only").count(), 1, "{}", ran.text);
}

#[test]
fn sass_is_made_only_for_a_test_that_asks() {
    let ptx_only = "// MATRIX: nvptx arch=sm_80 opt=O2\n// CHECK-PTX: ret\n__global__ void k() {}\n";
    let project = Project::new(&[
        ("t.cu", FUSED),
        ("u.cu", ptx_only),
        ("broken", "#!/bin/sh\necho out of order >&2\nexit 1\n"),
    ]);
    project
        .warpcheck("run --llvm 19 --tool nvdisasm=./broken")
        .gives(CELLS[0], "FAIL")
        .gives("u.cu::llvm19-new-sm_80-O2", "PASS");
}

#[test]
fn blessed_sass_holds_and_catches_a_change() {
    let source =
        "// MATRIX: nvptx arch=sm_80 opt=O2\nextern \"C\" __global__ void k(float *x) { x[3] = x[0] * x[1]; }\n";
    let project = Project::new(&[("t.cu", source)]);
    project.warpcheck("bless t.cu --llvm 19 --output SASS").exits(0);
    let blessed = project.read("t.cu");
    assert!(blessed.contains("FMUL [["), "{blessed}");
    project.warpcheck("run --llvm 19").exits(0);
    project.write("t.cu", blessed.replace("x[0] * x[1]", "x[0] + x[1]"));
    project.warpcheck("run --llvm 19").exits(1);
}

fn run_ptx(directives: &str) -> crate::common::Ran {
    let text = format!("// MATRIX: nvptx\n{directives}\n{STORE_PTX}");
    Project::new(&[("t.ptx", &text)]).warpcheck("run --device none")
}

#[test]
fn a_ptx_file_is_a_test_with_one_cell() {
    let ran = run_ptx("// CHECK-PTX: st.global.u32\n// CHECK-SASS: STG\n// BUDGET: registers <= 16").exits(0);
    assert_eq!(ran.codes.len(), 3, "{}", ran.text);
    run_ptx("// CHECK-PTX: st.global.u32\n// BUDGET: instructions <= 2").exits(1);
}

#[test]
fn a_ptx_files_directives_are_not_matched() {
    run_ptx("// CHECK-PTX: ld.local").exits(1);
    run_ptx("// CHECK-PTX: ret\n// CHECK-PTX-NEVER: ld.local").exits(0);
}

#[test]
fn a_ptx_file_may_be_saved_as_windows_does() {
    let text = format!("\u{feff}// MATRIX: nvptx\n// CHECK-PTX: ret;{{{{$}}}}\n// CHECK-SASS: STG\n{STORE_PTX}");
    let project = Project::new(&[("t.ptx", text.replace('\n', "\r\n").trim_end())]);
    project.warpcheck("run").exits(0);
}

#[test]
fn a_ban_in_the_spelling_of_another_output_is_dead() {
    for (dead, meant) in [("SASS-NEVER: ld.global", "CHECK-PTX"), ("PTX-NEVER: LDG", "CHECK-SASS")] {
        let project = Project::new(&[("t.cu", &format!("// CHECK-{dead}\n{FUSED}"))]);
        project.warpcheck("lint").exits(1).says(meant).says("forbids what only");
    }
}

#[test]
fn flags_cannot_choose_another_architecture_for_ptxas() {
    for flags in ["-Xptxas -arch=sm_90", "-gencode arch=compute_80,code=sm_86"] {
        let project = Project::new(&[("t.cu", &format!("// FLAGS-NVCC: {flags}\n{FUSED}"))]);
        project
            .warpcheck("run --axis backend=nvcc")
            .gives(CELLS[1], "UNRESOLVED");
    }
}
