//! `warpcheck bisect`.

use crate::STORE_IR;
use crate::common::{Project, Ran};

/// The assembly is not marked convergent, so SimplifyCFG may copy it into both arms.
pub const BARRIER_IR: &str = r#"
define ptx_kernel void @k(i32* %p, i32 %n) {
  %first = icmp eq i32 %n, 0
  br i1 %first, label %before, label %wait
before:
  store volatile i32 1, i32* %p
  br label %wait
wait:
  call void asm sideeffect "bar.sync 0;", "~{memory}"()
  br i1 %first, label %after, label %done
after:
  store volatile i32 2, i32* %p
  br label %done
done:
  ret void
}
"#;

/// SROA removes the slot, and only InstCombine, later, turns the product into a shift.
const PRODUCT_IR: &str = "
define i32 @f(i32 %a) {
  %slot = alloca i32
  store i32 %a, i32* %slot
  %v = load i32, i32* %slot
  %product = mul i32 %v, 8
  ret i32 %product
}
";

fn bisect(file: &str, text: &str, args: &str) -> Ran {
    Project::new(&[(file, text)]).warpcheck(&format!("bisect {args}"))
}

/// Runs the last line that `bisect` printed.
fn pasted(project: &Project, ran: &Ran) -> Ran {
    let line = ran.text.lines().last().unwrap();
    let line = line.replace("$PROJECT", project.folder.to_str().unwrap());
    project.finish(project.command("bash").args(["-c", &line]))
}

#[test]
fn a_budget_is_traced_to_its_pass_under_each_pass_manager() {
    let head = "; MATRIX: nvptx arch=sm_80 opt=O2\n; BUDGET: k: count(bar.sync) = 1";
    let project = Project::new(&[("t.ll", &format!("{head}{BARRIER_IR}"))]);
    for (cell, pass) in [
        ("llvm14-legacy", "Simplify the CFG"),
        ("llvm14-new", "SimplifyCFGPass"),
        ("llvm22-new", "simplifycfg"),
    ] {
        let ran = project
            .warpcheck(&format!("bisect t.ll::{cell}-sm_80-O2 --keep kept"))
            .exits(0)
            .says("-O2::validate")
            .says(&format!("is {pass}, on function `k`"))
            .says("+  call void asm sideeffect \"bar.sync 0;\"");
        assert_eq!(project.read("kept/before.ll").matches("bar.sync").count(), 1);
        assert_eq!(project.read("kept/after.ll").matches("bar.sync").count(), 2);
        pasted(&project, &ran).says("+  call void asm");
    }
}

#[test]
fn a_pass_of_the_code_generator_shows_its_machine_code() {
    let text = "// MATRIX: amdgpu arch=gfx90a opt=O2\n// CHECK-ISA-NOT: v_add_f32_e32\n// CHECK-ISA: s_endpgm\n\
        extern \"C\" __global__ void k(float *a) { a[threadIdx.x] += a[threadIdx.x + 64]; }";
    bisect("t.hip", text, "t.hip --llvm 19")
        .exits(0)
        .says("what it did to the machine IR")
        .says("SI Shrink Instructions");
}

#[test]
fn a_wrong_result_is_traced_to_its_pass() {
    let text = "// MATRIX: nvptx arch=sm_80 opt=O2\n// BUFFER: x i32[4] = 2147483647\n// LAUNCH: k<<<1, 4>>>(x)\n\
        // EXPECT: x = 0\n\
        extern \"C\" __global__ void k(int *x) { int v = x[threadIdx.x]; x[threadIdx.x] = v + 1 > v; }";
    bisect("t.cu", text, "t.cu::llvm19-new-sm_80-O2::emulate")
        .exits(0)
        .says("is EarlyCSEPass, on function `k`")
        .says("-  %cmp = icmp sgt");
}

#[test]
fn a_loop_pass_is_named_with_its_function() {
    let text = "// MATRIX: nvptx arch=sm_80 opt=O2\n// CHECK: call void asm\n// CHECK-NOT: call void asm\n\
        __global__ void k() { for (int i = 0; i < 3; i++) asm volatile(\"exit;\"); }";
    for llvm in [14, 22] {
        bisect("t.cu", text, &format!("t.cu::llvm{llvm}-new-sm_80-O2"))
            .exits(0)
            .says("on a loop of function `k()` (_Z1kv)")
            .says("what it did to the IR");
    }
}

#[test]
fn each_compiler_of_a_script_is_searched_and_its_account_stays_out_of_the_pipe() {
    let script = "; RUN: opt -passes=sroa -S %s | FileCheck %s --check-prefix=FIRST\n\
        ; RUN: opt -passes=sroa %s -o %t\n\
        ; RUN: opt -passes=dce,instcombine -S < %t 2>&1 | opt -S | FileCheck %s\n\
        ; FIRST-NOT: alloca\n; FIRST: ret\n; CHECK: = mul i32\n";
    let project = Project::new(&[("t.ll", &format!("{script}{PRODUCT_IR}"))]);
    let ran = project
        .warpcheck("bisect t.ll --llvm 19")
        .exits(0)
        .says("is InstCombinePass, on function `f`")
        .says("pass 2 of 2 in call 3 of opt");
    pasted(&project, &ran).says("+  %product = shl i32 %a, 3");
}

#[test]
fn a_pass_of_opt_is_found_where_the_check_needs_those_of_llc() {
    let text = "; RUN: opt -passes=globaldce < %s | llc -mtriple=nvptx64 | FileCheck %s\n; CHECK: st.global\n\
        define internal ptx_kernel void @k(i32* %p) {\n  store i32 7, i32* %p\n  ret void\n}\n";
    bisect("t.ll", text, "t.ll --llvm 19")
        .exits(0)
        .says("is GlobalDCEPass, on the whole module")
        .says("the compilers after it ran all of their passes");
}

#[test]
fn a_pattern_that_needs_optimisation_takes_no_blame() {
    // Until InstCombine, the matcher stops at the shift, and never gets to the line after it.
    let hidden = "; RUN: opt -O2 -S %s | FileCheck %s\n; CHECK: shl i32\n; CHECK: no such text";
    bisect("t.ll", &format!("{hidden}{PRODUCT_IR}"), "t.ll --llvm 19")
        .exits(1)
        .says("with no optional pass")
        .never_says("InstCombine");

    let earlier = "; RUN: opt -O2 -S %s | FileCheck %s\n; CHECK: local_unnamed_addr\n; CHECK: alloca";
    bisect("t.ll", &format!("{earlier}{PRODUCT_IR}"), "t.ll --llvm 19")
        .exits(0)
        .says("is SROAPass");

    let leaning = "; RUN: opt -O2 -S %s | FileCheck %s\n; CHECK: shl i32 [[A:%.*]], 3\n; CHECK: ret i32 [[A]]";
    bisect("t.ll", &format!("{leaning}{PRODUCT_IR}"), "t.ll --llvm 19")
        .exits(1)
        .says("no pass can be blamed")
        .says("CHECK found no match, at t.ll:2");
}

#[test]
fn a_check_that_holds_only_for_a_while_is_traced_to_the_pass_that_ends_it() {
    let script = "; RUN: opt -passes=sroa,dce,instcombine -S %s | FileCheck %s\n; CHECK: mul i32 %a, 8";
    bisect("t.ll", &format!("{script}{PRODUCT_IR}"), "t.ll --llvm 19")
        .exits(0)
        .says("is InstCombinePass")
        .says("it also fails with no optional pass");
}

#[test]
fn what_no_pass_causes_is_said_to_be_so() {
    let always = format!("; MATRIX: nvptx arch=sm_80 opt=O2\n; CHECK-PTX: no.such.instruction\n{STORE_IR}");
    let passing = format!("; RUN: opt -O2 -S %s | FileCheck %s\n; CHECK: store\n{STORE_IR}");
    let project = Project::new(&[
        ("always.ll", &always),
        ("passing.ll", &passing),
        ("other.test", "RUN: echo one | count 2"),
        ("skipped.test", "REQUIRES: system-windows\nRUN: false"),
        ("missing.test", "RUN: no-such-program"),
    ]);
    for (name, status, message) in [
        ("always.ll", 1, "fails in this way with no optional pass"),
        ("passing.ll", 2, "passing.ll passes, so there is nothing to bisect"),
        ("other.test", 2, "only LLVM's passes can be bisected"),
        ("skipped.test", 2, "is skipped"),
        ("missing.test", 2, "no pass can be blamed for"),
        ("always.ll::llvm19-new-sm_80-O9", 2, "there is no test"),
    ] {
        project
            .warpcheck(&format!("bisect {name} --llvm 19"))
            .exits(status)
            .says(message);
    }
    assert!(!project.path("warpcheck-bisect").exists());
}

/// The product overflows for half of the inputs, and a compiler may cancel it against the division if it is signed.
const HALVE: &str = "// MATRIX: nvptx arch=sm_80 opt=O0,O1,O2\n// BUFFER: x i32[64] = random(0, 2000000000)\n\
    // LAUNCH: halve<<<1, 64>>>(x)\n// AGREE: x\n\
    extern \"C\" __global__ void halve(int *x) { x[threadIdx.x] = x[threadIdx.x] * 2 / 2; }";

#[test]
fn a_disagreement_is_traced_in_an_optimised_cell_even_if_most_cells_are_with_it() {
    let unsigned = HALVE.replace("i32", "u32").replace("int *", "unsigned *");
    let project = Project::new(&[("signed.cu", HALVE), ("unsigned.cu", &unsigned)]);
    project
        .warpcheck("bisect signed.cu::agree --llvm 19 --device none")
        .exits(0)
        .says("bisecting signed.cu::llvm19-new-sm_80-O2::emulate")
        .says("against signed.cu::llvm19-new-sm_80-O0::emulate")
        .says("on function `halve`")
        .says("-  %div = sdiv i32");
    project
        .warpcheck("bisect unsigned.cu::agree --llvm 19 --device none")
        .exits(2)
        .says("passes, so there is nothing to bisect");
}

#[test]
fn a_disagreement_that_the_source_makes_blames_no_pass() {
    let text = HALVE
        .replace("x[threadIdx.x] * 2 / 2", "__clang_major__")
        .replace("O0,O1,", "");
    bisect("t.cu", &text, "t.cu --llvm 19 --llvm 22 --device none")
        .exits(1)
        .says("FAIL: t.cu::agree")
        .says("with no optional pass");
}

#[test]
fn a_finding_and_a_refusal_are_traced_to_their_passes() {
    let dropped = format!(
        "; MATRIX: nvptx arch=sm_80 opt=O2\n; EXPORTS: k, helper\n{STORE_IR}\
        define linkonce_odr void @helper() {{\n  ret void\n}}\n"
    );
    bisect("t.ll", &dropped, "t.ll --llvm 19")
        .exits(0)
        .says("`helper`")
        .says("is GlobalOptPass, on the whole module")
        .says("-define linkonce_odr void @helper");

    let label_twice = "// MATRIX: nvptx arch=sm_80 opt=O2\n// CHECK: define\n\
        __global__ void k() { for (int i = 0; i < 2; i++) asm volatile(\"again: pmevent 1;\"); }";
    bisect("t.cu", label_twice, "t.cu --llvm 19")
        .exits(0)
        .says("ptxas refuses the module")
        .says("is LoopFullUnrollPass");
}

#[test]
fn a_wrong_result_of_a_device_is_bisected_and_not_reduced() {
    let text = "// MATRIX: spirv opt=O2\n// BUFFER: x i32[4] = 2147483647\n// LAUNCH: k<<<1, 4>>>(x)\n// EXPECT: x = 0\n\
        kernel void k(global int *x) { int v = x[get_global_id(0)]; x[get_global_id(0)] = v + 1 > v; }";
    let project = Project::new(&[("t.cl", text)]);
    let name = "t.cl::llvm22-new-spirv64-O2::device";
    project
        .warpcheck(&format!("bisect {name}"))
        .exits(0)
        .says("the first pass with which it fails");
    project
        .warpcheck(&format!("repro {name} --reduce"))
        .exits(2)
        .says("runs only PTX");
}

#[test]
fn passes_that_cannot_be_counted_are_refused() {
    let nvcc = "// MATRIX: nvcc arch=sm_80\n// CHECK-PTX: no.such.instruction\n__global__ void k() {}";
    bisect("t.cu", nvcc, "t.cu").exits(2).says("only LLVM's passes");

    let both_sides = "// RUN: clang -x cuda -nocudainc -nocudalib --cuda-gpu-arch=sm_70 --cuda-gpu-arch=sm_80 \
        --cuda-device-only -O2 -S -emit-llvm %s\n// RUN: false\n__attribute__((device)) void f() {}";
    bisect("t.cu", both_sides, "t.cu --llvm 19")
        .exits(2)
        .says("runs 2 compilers");
}

#[test]
fn a_pass_that_crashes_or_deletes_its_loop_is_named_all_the_same() {
    let crash = format!("; RUN: opt -passes=sroa,trigger-crash-function,dce -S %s{PRODUCT_IR}");
    bisect("t.ll", &crash, "t.ll --llvm 19")
        .exits(0)
        .says("is TriggerCrashFunctionPass")
        .says("LLVM shows no code after this pass");

    let idle = "; RUN: opt -passes=loop-deletion -S %s | grep icmp\n\
        define void @\"a,b\"() {\n  br label %loop\nloop:\n  %i = phi i32 [ 0, %0 ], [ %next, %loop ]\n  \
        %next = add i32 %i, 1\n  %again = icmp ult i32 %next, 9\n  br i1 %again, label %loop, label %end\n\
        end:\n  ret void\n}\n";
    bisect("t.ll", idle, "t.ll --llvm 19")
        .exits(0)
        .says("is LoopDeletionPass, on a loop of function `a,b`")
        .says("-  %again = icmp");
}

#[test]
fn an_expected_failure_is_bisected_only_if_there_is_no_other() {
    let head = "; MATRIX: nvptx arch=sm_70,sm_80 opt=O2\n; XFAIL: sm_70\n; CHECK: alloca";
    let project = Project::new(&[("t.ll", &format!("{head}{PRODUCT_IR}"))]);
    project
        .warpcheck("bisect t.ll --llvm 19")
        .exits(0)
        .says("FAIL: t.ll::llvm19-new-sm_80-O2");
    project
        .warpcheck("bisect t.ll --llvm 19 --axis arch=sm_70")
        .exits(0)
        .says("XFAIL: t.ll::llvm19-new-sm_70-O2")
        .says("is SROAPass");
}

#[test]
fn a_test_that_compares_two_compilations_is_traced_to_the_pass_that_only_one_runs() {
    let head =
        "; RUN: opt -passes=sroa,instcombine -S %s > %t.1\n; RUN: opt -passes=sroa -S %s > %t.2\n; RUN: diff %t.2 %t.1";
    let ran = bisect("t.ll", &format!("{head}{PRODUCT_IR}"), "t.ll --llvm 19");
    ran.exits(0).says("with which it fails is InstCombine");
}

#[test]
fn a_reference_that_is_outnumbered_is_doubted() {
    let text = "// MATRIX: nvptx arch=sm_80 pm=new\n// BUFFER: x u64[1]\n// LAUNCH: k<<<1, 1>>>(x)\n// AGREE: x
extern \"C\" __global__ void k(unsigned long long *x) {
  unsigned turns = 129;
  *x = __builtin_rotateright64(1ull << 40, turns);
}";
    let ran = bisect("t.cu", text, "t.cu::agree --llvm 14 --llvm 19 --device none");
    ran.says("3 side with the first and 1 with the second")
        .says("may be the wrong one");
}
