//! The step `::emulate` among the others: its switches, limits, waivers and messages.

use crate::common::{Project, Ran};

const STEP: &str = "t.cu::llvm19-new-sm_80-O2::emulate";

const ANSWER: &str = "// BUFFER: x i32[1]
// LAUNCH: k<<<1, 1>>>(x)
// EXPECT: x = 42
extern \"C\" __global__ void k(int *x) { *x = 1; }
";

const RACE: &str = "// BUFFER: x i32[64] = i
// LAUNCH: k<<<1, 64>>>(x)
extern \"C\" __global__ void k(int *x) {
  __shared__ int tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  x[threadIdx.x] = tile[threadIdx.x ^ 1];
}
";

const LONG: &str = "// BUFFER: x u32[1] = 1
// LAUNCH: k<<<1, 1>>>(x, 1000)
extern \"C\" __global__ void k(unsigned *x, long long rounds) {
  for (long long round = 0; round < rounds; round++) *x = *x * *x + 1;
}
";

fn project(text: &str) -> Project {
    Project::new(&[("t.cu", &format!("// MATRIX: nvptx arch=sm_80 opt=O2\n{text}"))])
}

fn run(text: &str, flags: &str) -> Ran {
    project(text).warpcheck(&format!("run --llvm 19 --device none {flags}"))
}

#[test]
fn a_wrong_result_fails_with_no_gpu_and_the_device_stays_a_skip() {
    let device = STEP.replace("emulate", "device");
    run(ANSWER, "")
        .exits(1)
        .gives(STEP, "FAIL")
        .gives(&device, "UNSUPPORTED");
    run(&ANSWER.replace("42", "1"), "")
        .exits(0)
        .gives(STEP, "PASS")
        .gives(&device, "UNSUPPORTED");
    run(ANSWER, "--no-emulate").exits(0).gives(STEP, "UNSUPPORTED");
}

#[test]
fn a_cell_with_no_launch_has_no_such_step() {
    let ran = run("// CHECK: ret\n__global__ void k() {}\n", "").exits(0);
    assert!(!ran.codes.contains_key(STEP));
}

#[test]
fn conditions_can_name_it() {
    run(&format!("// XFAIL: emulate\n{ANSWER}"), "")
        .exits(0)
        .gives(STEP, "XFAIL");
    run(&format!("// XFAIL: emulate\n{LONG}"), "")
        .exits(1)
        .gives(STEP, "XPASS");
    run(&format!("// UNSUPPORTED: emulate\n{ANSWER}"), "")
        .exits(0)
        .gives(STEP, "UNSUPPORTED");
}

#[test]
fn a_fault_names_its_lines_threads_and_variable() {
    let ran = run(&format!("// FLAGS: -gline-tables-only\n{RACE}"), "").exits(1);
    ran.says("a data race on byte 4 of `k::tile`, in shared memory [race]")
        .says("st.shared")
        .says("thread 1 of block 0 writes it, from $PROJECT/t.cu:7")
        .says("thread 0 of block 0 reads it, from $PROJECT/t.cu:8")
        .says("WAIVE: race tile because");
}

#[test]
fn a_waiver_covers_only_what_it_names() {
    for (waiver, code) in [
        ("race", "PASS"),
        ("race tile", "PASS"),
        ("race k", "PASS"),
        ("race x", "FAIL"),
        ("out-of-bounds", "FAIL"),
    ] {
        run(&format!("// WAIVE: {waiver} because it is meant\n{RACE}"), "").gives(STEP, code);
    }
}

#[test]
fn a_waiver_that_no_cell_needs_fails() {
    let stale = "this waiver waives nothing";
    run(&format!("// WAIVE: race because it is meant\n{LONG}"), "")
        .exits(1)
        .says(stale);
    let no_launch = "// WAIVE: race because it is meant\n// CHECK: ret\n__global__ void k() {}\n";
    run(no_launch, "").exits(1).says(stale);
    let in_one_cell = format!("// AXIS: N=0,1\n// FLAGS: -DN={{N}}\n// WAIVE: race because it is meant\n{RACE}");
    run(&in_one_cell.replace("^ 1", "^ N"), "").exits(0);
}

#[test]
fn a_long_launch_is_a_skip_and_the_limit_can_be_set() {
    run(LONG, "").exits(0).gives(STEP, "PASS");
    run(LONG, "--emulate-limit 100")
        .exits(0)
        .gives(STEP, "UNSUPPORTED")
        .says("more than 100 instructions");
    let configured = project(LONG);
    configured.write("warpcheck.toml", "emulate_limit = 100");
    configured
        .warpcheck("run --llvm 19 --device none")
        .gives(STEP, "UNSUPPORTED");
}

#[test]
fn a_wrong_result_before_a_skip_still_fails() {
    let text = LONG.replace("// LAUNCH", "// LAUNCH: k<<<1, 1>>>(x, 1)\n// EXPECT: x = 7\n// LAUNCH");
    run(&text, "--emulate-limit 100").exits(1).gives(STEP, "FAIL");
}

#[test]
fn the_time_limit_holds() {
    let endless = LONG.replace("1000", "1 << 60");
    run(&endless, "--emulate-limit 0 --timeout 2")
        .exits(1)
        .gives(STEP, "TIMEOUT");
}

#[test]
fn what_kernels_print_is_shown_with_a_failure() {
    let call = r#"printf("%s|%5d|%-4x|%.2f|%lld|%c|%%\n", "text", -12, 255, 0.125 + *x, 1ll << 40, 'z');"#;
    run(&ANSWER.replace("*x = 1;", &format!("*x = 1; {call}")), "").says("text|  -12|ff  |1.12|1099511627776|z|%");
}

#[test]
fn a_failed_assertion_fails() {
    let text = "// MATRIX: nvcc arch=sm_80\n// LAUNCH: k<<<1, 4>>>()\n#include <cassert>\n\
        extern \"C\" __global__ void k() { assert(threadIdx.x < 3); }\n";
    let ran = Project::new(&[("t.cu", text)]).warpcheck("run").exits(1);
    ran.says("the assertion `threadIdx.x < 3` fails at")
        .says("in thread 3 of block 0");
}
