//! `repro --reduce`, for the failures that only the test itself can tell.

use crate::STORE_IR;
use crate::bisect::BARRIER_IR;
use crate::common::Project;

const UNRELATED_IR: &str = "define i32 @unrelated(i32 %a) {\n  %b = mul i32 %a, 3\n  ret i32 %b\n}\n";

#[test]
fn a_reduced_module_still_gets_its_failure_from_the_pass() {
    let script = "; RUN: opt -passes=simplifycfg -S < %s | FileCheck %s\n; CHECK: bar.sync\n; CHECK-NOT: bar.sync";
    let project = Project::new(&[("t.ll", &format!("{script}{BARRIER_IR}{UNRELATED_IR}"))]);
    project
        .warpcheck("repro t.ll --llvm 19 --reduce --keep kept")
        .exits(1)
        .says("reduced the IR");
    let reduced = project.read("kept/reduced.ll");
    assert_eq!(reduced.matches("bar.sync").count(), 1, "{reduced}");
    for unwanted in ["@unrelated", "ptr null", "poison", "undef"] {
        assert!(!reduced.contains(unwanted), "{reduced}");
    }
    let compiled = project.finish(&mut project.command(project.path("kept/reduced.sh")));
    assert_eq!(compiled.exits(0).text.matches("bar.sync").count(), 2);
}

#[test]
fn a_wrong_result_keeps_what_computes_the_right_one() {
    let test = "; MATRIX: nvptx arch=sm_80 opt=O1\n; BUFFER: x i32[1] = 2147483647\n; LAUNCH: k<<<1, 1>>>(x)\n\
        ; EXPECT: x = 0\n\
        define ptx_kernel void @k(ptr %x) {\n  %v = load i32, ptr %x\n  %next = add nsw i32 %v, 1\n  \
        %grows = icmp sgt i32 %next, %v\n  %result = zext i1 %grows to i32\n  store i32 %result, ptr %x\n  ret void\n}\n";
    let project = Project::new(&[("t.ll", &format!("{test}{UNRELATED_IR}"))]);
    project
        .warpcheck("repro t.ll::llvm19-new-sm_80-O1::emulate --reduce --keep kept")
        .exits(1)
        .says("reduced the IR");
    let reduced = project.read("kept/reduced.ll");
    assert!(
        reduced.contains("add nsw") && reduced.contains("store i32") && !reduced.contains("@unrelated"),
        "{reduced}"
    );
}

#[test]
fn what_is_there_with_no_pass_is_reduced_and_what_is_missing_is_not() {
    let run = "; RUN: opt -S %s | FileCheck %s\n";
    let project = Project::new(&[
        (
            "there.ll",
            &format!("{run}; CHECK-NOT: store\n{STORE_IR}{UNRELATED_IR}"),
        ),
        ("missing.ll", &format!("{run}; CHECK: load\n{STORE_IR}")),
    ]);
    project
        .warpcheck("repro there.ll --llvm 19 --reduce --keep kept")
        .exits(1);
    let reduced = project.read("kept/reduced.ll");
    assert!(
        reduced.contains("store") && !reduced.contains("@unrelated"),
        "{reduced}"
    );
    project
        .warpcheck("repro missing.ll --llvm 19 --reduce")
        .exits(2)
        .says("would leave an empty module");
}

#[test]
fn a_kernel_that_is_at_fault_itself_is_not_reduced() {
    let test = "// MATRIX: nvptx arch=sm_80 opt=O2\n// BUFFER: x i32[4] = 0\n// LAUNCH: k<<<1, 8>>>(x)\n// EXPECT: x = 1\n\
        extern \"C\" __global__ void k(int *x) { x[threadIdx.x] = 1; }";
    Project::new(&[("t.cu", test)])
        .warpcheck("repro t.cu::llvm19-new-sm_80-O2::emulate --reduce")
        .exits(2)
        .says("cannot keep this kernel free of undefined behaviour")
        .says("[out-of-bounds]");
}

#[test]
fn a_disagreement_is_reduced_to_the_overflow() {
    let test = "; MATRIX: nvptx arch=sm_80 opt=O0,O1\n; BUFFER: x i32[1] = 2000000000\n; LAUNCH: k<<<1, 1>>>(x)\n\
        ; AGREE: x\n\
        define ptx_kernel void @k(ptr %x) {\n  %v = load i32, ptr %x\n  %twice = mul nsw i32 %v, 2\n  \
        %half = sdiv i32 %twice, 2\n  %noise = xor i32 %half, 85\n  store i32 %noise, ptr %x\n  ret void\n}\n";
    let project = Project::new(&[("t.ll", test)]);
    project
        .warpcheck("repro t.ll::agree --llvm 19 --device none --reduce --keep kept")
        .exits(1)
        .says("reduced the IR");
    let reduced = project.read("kept/reduced.ll");
    assert!(reduced.contains("mul nsw") && !reduced.contains("xor"), "{reduced}");
}
