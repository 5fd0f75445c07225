//! AGREE, across cells, the emulator and PoCL.

use crate::support::Machine;

const AGREE: &str = "t.cu::agree";

const OVERFLOW: &str = "// MATRIX: nvptx arch=sm_80
// BUFFER: x i32[64] = random(2000000000, 2147483647)
// BUFFER: y i32[64]
// LAUNCH: k<<<1, 64>>>(x, y)
// AGREE: y
extern \"C\" __global__ void k(int *x, int *y) {
  int value = x[threadIdx.x];
  y[threadIdx.x] = value + 100000000 > value;
}
";

fn with(text: &str) -> Machine {
    Machine::writing(&[("t.cu", text)]).env("WARPCHECK_LLVM", "19")
}

/// Each cell stores its value of the axis `v`.
fn storing(values: &str, agree: &str) -> Machine {
    with(&format!(
        "// MATRIX: nvptx arch=sm_80 opt=O2\n// AXIS: v={values}\n// BUFFER: y f32[1]\n\
         // LAUNCH: k<<<1, 1>>>(y, {{v}})\n// AGREE: {agree}\n\
         extern \"C\" __global__ void k(float *y, float v) {{ *y = v; }}\n"
    ))
}

#[test]
fn a_signed_overflow_parts_the_cells_and_its_unsigned_twin_does_not() {
    let ran = with(OVERFLOW).run("run --llvm 19 --llvm 22").exits(1);
    let ran = ran.gives(AGREE, "FAIL").says("parted by opt").says("A: opt=O0");
    ran.says("y[2]: A 0 (0x00000000), B 1")
        .says("repro t.cu::agree --llvm 19 --llvm 22");
    with(&OVERFLOW.replace("int value", "unsigned value"))
        .run("run")
        .exits(0)
        .gives(AGREE, "PASS");
}

#[test]
fn every_part_of_a_run_that_has_it_gives_the_same_verdict() {
    let machine = with(OVERFLOW);
    machine.run("run t.cu::agree").gives(AGREE, "FAIL");
    machine.run("run --filter-out O2").gives(AGREE, "FAIL");
    let shards = (1..=3).map(|index| machine.run(&format!("run --shard {index}/3")));
    let codes: Vec<_> = shards.filter_map(|ran| ran.codes.get(AGREE).cloned()).collect();
    assert_eq!(codes, ["FAIL"]);
}

#[test]
fn fewer_than_two_results_are_a_skip() {
    for flags in ["--axis opt=O2", "--no-emulate"] {
        let ran = with(OVERFLOW).run(&format!("run --device none {flags}"));
        ran.gives(AGREE, "UNSUPPORTED").says("fewer than two results");
    }
}

#[test]
fn every_pair_must_be_within_the_bound() {
    storing("2,1,3", "y within 1 abs")
        .run("run")
        .gives(AGREE, "FAIL")
        .says("parted by v");
    storing("2,1,3", "y within 2 abs").run("run").gives(AGREE, "PASS");
}

#[test]
fn the_stricter_of_two_bounds_holds() {
    for values in ["1,50", "50,1"] {
        storing(values, "y within {v} abs").run("run").gives(AGREE, "FAIL");
    }
}

#[test]
fn results_that_are_all_nan_are_no_agreement() {
    storing("nan", "y")
        .run("run --llvm 19 --llvm 22")
        .gives(AGREE, "FAIL")
        .says("all NaN");
}

#[test]
fn an_xfail_excuses_only_its_own_cells() {
    let doubting = |cells: &str| with(&format!("// XFAIL: agree && {cells}\n{OVERFLOW}"));
    doubting("O2").run("run --llvm 19 --llvm 22").gives(AGREE, "XFAIL");
    doubting("llvm22").run("run --llvm 19 --llvm 22").gives(AGREE, "FAIL");
}

#[test]
fn a_step_with_no_result_is_no_agreement() {
    let sound = OVERFLOW.replace("int value", "unsigned value");
    let racing = with(&sound.replace("y[threadIdx.x] =", "y[0] = value;\n  y[threadIdx.x] ="));
    racing.run("run t.cu::agree").gives(AGREE, "FAIL").says("data race");
    let broken = with(&sound.replace("];\n", "]\n"));
    broken.run("run").gives(AGREE, "FAIL").says("gave no result");
    let idle = with(&sound.replace("y[threadIdx.x] =", "x[threadIdx.x] ="));
    idle.run("run t.cu::agree")
        .gives(AGREE, "FAIL")
        .says("no kernel wrote these elements");
}

#[test]
fn conditions_expect_a_disagreement_or_leave_cells_out() {
    with(&format!("// XFAIL: agree\n{OVERFLOW}"))
        .run("run")
        .exits(0)
        .gives(AGREE, "XFAIL");
    let without = with(&format!("// UNSUPPORTED: agree && O0\n{OVERFLOW}"));
    without.run("run --llvm 19 --llvm 22").gives(AGREE, "PASS");
}

#[test]
fn a_replay_compares_its_devices_results() {
    let text = "// MATRIX: spirv\n// BUFFER: y i32[4]\n// LAUNCH: k<<<1, 4>>>(y, 2147483647)\n// AGREE: y\n\
                kernel void k(global int *y, int n) { y[get_global_id(0)] = n + 1 > n; }\n";
    let machine = Machine::writing(&[("signed.cl", text), ("unsigned.cl", &text.replace("int n", "uint n"))]);
    let made = machine.run("run --llvm 22 --device none --bundle b");
    made.gives("signed.cl::agree", "UNSUPPORTED");
    let ran = machine.run("replay b --filter agree").exits(1).says("parted by opt");
    ran.gives("signed.cl::agree", "FAIL")
        .gives("unsigned.cl::agree", "PASS");
    machine
        .run("replay b --device none")
        .gives("unsigned.cl::agree", "UNSUPPORTED");
}

#[test]
fn a_replay_excuses_only_the_cells_that_a_run_does() {
    let storing = |cells: &str| {
        format!(
            "// MATRIX: spirv opt=O2\n// AXIS: v=one,two,same\n// FLAGS: -DV={{v}}\n// XFAIL: agree && {cells}\n\
             // BUFFER: y i32[1]\n// LAUNCH: k<<<1, 1>>>(y)\n// AGREE: y\n\
             enum {{ one = 1, two = 2, same = 1 }};\nkernel void k(global int *y) {{ *y = V; }}\n"
        )
    };
    let machine = Machine::writing(&[("right.cl", &storing("two")), ("wrong.cl", &storing("same"))]);
    for command in ["run --llvm 22 --bundle b", "replay b"] {
        let ran = machine.run(command).exits(1);
        ran.gives("right.cl::agree", "XFAIL").gives("wrong.cl::agree", "FAIL");
    }
}

#[test]
fn a_cell_that_stops_at_a_limit_is_compared_at_the_lines_that_it_reached() {
    let text = "// MATRIX: nvptx arch=sm_80 opt=O2\n// AXIS: turns=1,5000\n// BUFFER: y i32[1]\n\
                // LAUNCH: k<<<1, 1>>>(y, {turns}, 1)\n// AGREE: y\n// LAUNCH: k<<<1, 1>>>(y, 0, {turns})\n\
                extern \"C\" __global__ void k(volatile int *y, int v, int n) { while (n--) *y = v; }\n";
    let limited = "run --device none --emulate-limit 1000";
    with(text).run(limited).exits(1).gives(AGREE, "FAIL");
    let agreeing = text.replace("(y, {turns}, 1)", "(y, 7, 1)");
    with(&agreeing).run(limited).gives(AGREE, "UNSUPPORTED");
}

#[test]
fn a_replay_knows_that_the_emulator_stopped_in_a_cell() {
    let text = "// MATRIX: nvptx arch=sm_80 opt=O0,O2\n// MATRIX: spirv opt=O2\n// BUFFER: y i32[1]\n\
                // LAUNCH: k<<<1, 1>>>(y, 2000)\n// AGREE: y\n\
                kernel void k(global int *y, int n) { int s = 0; for (int i = 0; i < n; i++) s++; *y = s; }\n";
    let machine = Machine::writing(&[("t.cl", text)]).env("WARPCHECK_LLVM", "22");
    machine.run("run --bundle whole.bundle");
    machine.run("replay whole.bundle").gives("t.cl::agree", "PASS");
    machine.run("run --emulate-limit 500 --bundle stopped.bundle");
    let replayed = machine.run("replay stopped.bundle --device opencl");
    replayed.gives("t.cl::agree", "UNSUPPORTED").says("O0 has none");
}

#[test]
fn a_cell_that_stops_at_a_limit_is_no_part_of_a_pass() {
    let text = "// MATRIX: nvptx arch=sm_80 opt=O2\n// AXIS: turns=1,2,5000\n// BUFFER: y i32[1]\n\
                // LAUNCH: k<<<1, 1>>>(y, {turns})\n// AGREE: y\n\
                extern \"C\" __global__ void k(volatile int *y, int n) { while (n--) *y = n; }\n";
    let limited = "run --device none --emulate-limit 1000";
    with(text).run("run --device none").gives(AGREE, "PASS");
    with(text)
        .run(limited)
        .gives(AGREE, "UNSUPPORTED")
        .says("2 results agree, but llvm19-new-sm_80-O2-5000 has none");
    let differing = text.replace("while (n--) *y = n;", "for (int i = 0; i < n; i++) *y = i;");
    with(&differing).run(limited).gives(AGREE, "FAIL");
}
