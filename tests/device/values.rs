//! Where a test's values come from: `random`, files, `old`, `new` and the module's variables.

use crate::support::Machine;

const STEP: &str = "t.cu::llvm19-new-sm_80-O2::emulate";

const KERNELS: &str = "__device__ int total = 7;
__constant__ int scale[2];
extern \"C\" __global__ void twice(int *x, int *y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
extern \"C\" __global__ void idle(int *x, int *y) {}
extern \"C\" __global__ void add() { total += scale[1]; }
";

fn with(directives: &[&str]) -> Machine {
    let lines: String = directives.iter().map(|line| format!("// {line}\n")).collect();
    let text = format!("// MATRIX: nvptx arch=sm_80 opt=O2\n{lines}{KERNELS}");
    Machine::writing(&[("t.cu", &text)]).env("WARPCHECK_LLVM", "19")
}

fn comparing(second: &str, expect: &str) -> Machine {
    with(&[
        "BUFFER: x i32[4] = random(1, 99)",
        "BUFFER: a i32[4] = 0",
        "BUFFER: b i32[4] = 0",
        "LAUNCH: twice<<<1, 4>>>(x, a)",
        &format!("LAUNCH: {second}<<<1, 4>>>(x, b)"),
        &format!("EXPECT: b = {expect}"),
    ])
}

#[test]
fn a_changed_buffer_is_read_as_old_or_as_new() {
    let bare = comparing("idle", "a[i]\n// XFAIL: emulate")
        .run("run")
        .gives(STEP, "UNRESOLVED");
    bare.says("`old(a[...])`").says("`new(a[...])`");
    comparing("idle", "old(a[i])").run("run").gives(STEP, "PASS");
    comparing("idle", "new(a[i])").run("run").gives(STEP, "FAIL");
    comparing("twice", "new(a[i])").run("run").gives(STEP, "PASS");
    comparing("twice", "2 * x[i]").run("run").gives(STEP, "PASS");
    comparing("twice", "new(b[i])")
        .run("run")
        .exits(1)
        .says("checks nothing");
}

#[test]
fn two_unwritten_buffers_are_not_equal() {
    for element in ["u8", "i32", "f64"] {
        let [a, b] = ["a", "b"].map(|name| format!("BUFFER: {name} {element}[4]"));
        let machine = with(&[&a, &b, "LAUNCH: idle<<<1, 1>>>(a, b)", "EXPECT: b = new(a[i])"]);
        machine.run("run").gives(STEP, "FAIL");
    }
}

#[test]
fn kept_buffers_are_read_back_as_files() {
    let made = comparing("twice", "2 * x[i]");
    made.run(&format!("repro {STEP} --keep kept")).exits(0);
    let kept = |name| std::fs::read(made.project.path(&format!("kept/{name}.npy"))).unwrap();
    let reading = |length: u32, expected: &str| {
        let machine = with(&[
            &format!("BUFFER: x i32[{length}] = file(\"Inputs/x.npy\")"),
            "BUFFER: y i32[4]",
            "LAUNCH: twice<<<1, 4>>>(x, y)",
            &format!("EXPECT: y = file(\"Inputs/{expected}.npy\")"),
        ]);
        machine.project.write("Inputs/x.npy", kept("x"));
        machine.project.write("Inputs/b.npy", kept("b"));
        machine
            .project
            .write("Inputs/cut.npy", &kept("b")[..kept("b").len() - 1]);
        machine.run("run")
    };
    reading(4, "b").gives(STEP, "PASS");
    reading(4, "x").gives(STEP, "FAIL");
    reading(5, "b").exits(1).says("it has 4 elements, and it must have 5");
    reading(4, "cut").exits(1).says("this is no `.npy` file");
    reading(4, "lost").exits(1).says("cannot read `Inputs/lost.npy`");
}

#[test]
fn a_bundle_carries_its_files() {
    let text = "// MATRIX: spirv opt=O2\n// BUFFER: y u32[2] = random(0, 9)\n// LAUNCH: k<<<(1, 1, 1), 2>>>(y)\n\
                // EXPECT: y = 3\nkernel void k(global uint *y) { y[get_global_id(0)] = get_work_dim(); }\n";
    let machine = Machine::writing(&[("t.cl", text)]);
    let step = "t.cl::llvm22-new-spirv64-O2::device";
    machine.run(&format!("repro {step} --keep kept")).exits(0);
    std::fs::copy(machine.project.path("kept/y.npy"), machine.project.path("y.npy")).unwrap();
    machine
        .project
        .write("t.cl", text.replace("y = 3", "y = file(\"y.npy\")"));
    machine.run("run t.cl --llvm 22 --device none --bundle b").exits(0);
    std::fs::remove_file(machine.project.path("y.npy")).unwrap();
    machine.run("replay b").gives(step, "PASS");
}

#[test]
fn a_modules_variables_are_set_and_checked() {
    let run = |total: &str, expected: &str| {
        let scale = "BUFFER: scale i32[2] variable = [1, 5]";
        with(&[scale, total, "LAUNCH: add<<<1, 1>>>()", expected]).run("run")
    };
    run("BUFFER: total i32[1] variable", "EXPECT: total = 12").gives(STEP, "PASS");
    run("BUFFER: total i32[1] variable = 1", "EXPECT: total = 6").gives(STEP, "PASS");
    run("BUFFER: total i32[1] variable", "EXPECT: total = 7").gives(STEP, "FAIL");
    run("BUFFER: total i32[2] variable", "EXPECT: total = 7")
        .exits(1)
        .says("has 4 bytes");
    run("BUFFER: sum i32[1] variable", "EXPECT: sum = 7")
        .exits(1)
        .says("no global or constant variable `sum`");
    run("BUFFER: total i32[1]", "EXPECT: total = 12")
        .exits(1)
        .says("write `variable`");
}

#[test]
fn a_kept_buffer_that_the_test_reads_is_not_replaced() {
    let machine = comparing("twice", "2 * x[i]");
    machine.run(&format!("repro {STEP} --keep gold")).exits(0);
    let wrong = comparing("idle", "file(\"gold/b.npy\")");
    machine.project.write("t.cu", wrong.project.read("t.cu"));
    machine
        .run(&format!("repro {STEP} --keep gold"))
        .exits(2)
        .says("would replace the test's input");
    machine.run("run t.cu").gives(STEP, "FAIL");
}

#[test]
fn a_shape_that_overflows_is_refused() {
    let header = "{'descr': '<i4', 'fortran_order': False, 'shape': (9223372036854775810, 2), }\n";
    let machine = comparing("idle", "file(\"b.npy\")");
    let parts: [&[u8]; 4] = [
        b"\x93NUMPY\x01\x00",
        &[header.len() as u8, 0],
        header.as_bytes(),
        &[0; 16],
    ];
    machine.project.write("b.npy", parts.concat());
    machine.run("run").exits(1).says("larger than any buffer");
}
