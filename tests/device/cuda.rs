//! What only CUDA does, and what only a driver's own log can show, against `inputs/libcuda.c`.

use std::process::{Child, Stdio};

use crate::common::{Ran, eventually};
use crate::support::{Machine, NVPTX, codes, in_repository};

impl Machine {
    /// A machine whose CUDA driver is the stand-in.
    fn with_stand_in(paths: &[&str]) -> Self {
        let machine = Self::with(paths);
        let (folder, source) = (
            machine.project.folder.clone(),
            in_repository("tests/device/inputs/libcuda.c"),
        );
        duct::cmd!("cc", "-shared", "-fPIC", source, "-o", folder.join("libcuda.so.1"))
            .run()
            .unwrap();
        machine
            .env("DRIVER_LOG", folder.join("log"))
            .env("LD_LIBRARY_PATH", folder)
    }

    /// Adds a test whose kernel `name` takes a pointer.
    fn add(&self, file: &str, directives: &str, name: &str, body: &str) {
        let directives: String = directives.lines().map(|line| format!("// {line}\n")).collect();
        let kernel = format!("extern \"C\" __global__ void {name}(int *x) {{ {body} }}");
        self.project.write(
            file,
            format!("// MATRIX: nvptx\n// CHECK-PTX: .entry\n{directives}{kernel}\n"),
        );
    }

    fn start(&self, args: &str) -> Child {
        self.command(args).stdout(Stdio::null()).spawn().unwrap()
    }

    /// What the driver was asked to do, each with the process that asked.
    fn log(&self) -> Vec<(String, String)> {
        let log = std::fs::read_to_string(self.project.path("log")).unwrap_or_default();
        log.lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(event, pid)| (event.into(), pid.into()))
            .collect()
    }

    fn count(&self, wanted: &str) -> usize {
        self.log().iter().filter(|(event, _)| event == wanted).count()
    }
}

#[test]
fn without_a_gpu_the_suite_compiles_and_its_device_steps_are_skips() {
    let machine = Machine::with(&["suites/nvptx/run"]).env("CUDA_VISIBLE_DEVICES", "");
    let report = machine
        .run("run --llvm 19 --axis pm=new --axis opt=O2 --axis arch=sm_80")
        .exits(0);
    for (name, code) in &report.codes {
        // One emulated cell has nothing to agree with.
        let needs_device = name.ends_with("::device") || name.ends_with("::agree");
        assert_eq!(code, if needs_device { "UNSUPPORTED" } else { "PASS" }, "{name}");
    }
    assert!(machine.transcript().matches("no CUDA device").count() >= 24);
    machine
        .run("run --llvm 19 --device cuda")
        .exits(2)
        .says("no CUDA device");
}

#[test]
fn refusals_name_their_cause() {
    let machine = Machine::with_stand_in(&["tests/device/inputs/driver-refuses.ll"]);
    machine.add("logged.cu", "", "k", r#"asm volatile("frobnicate;");"#);
    machine.add(
        "on-no-list.cu",
        "",
        "k",
        r#"x[0] = 1; asm volatile("pmevent 1;"); x[1] = 2;"#,
    );
    machine.add("unresolved.cu", "", "lost", "");
    machine.run(&format!("run {NVPTX} --device none --bundle all"));
    machine.run("replay all").exits(1);
    insta::assert_snapshot!(machine.transcript());
}

#[test]
fn a_target_or_version_beyond_the_device_is_a_skip_that_names_both_sides() {
    let machine = Machine::with_stand_in(&[]);
    machine.project.write(
        "a.ll",
        "; MATRIX: nvptx\n; FLAGS: -mattr=+ptx80\n; CHECK: @k\ndefine ptx_kernel void @k() { ret void }",
    );
    machine.run("run --llvm 19 --axis pm=new --axis opt=O2 --axis arch=sm_70,sm_90 --device none --bundle all");
    let report = machine.run("replay all").exits(2);
    assert_eq!(codes(&report), ["UNSUPPORTED"; 2]);
    insta::assert_snapshot!(machine.transcript());
}

#[test]
fn a_worker_lasts_until_a_fault() {
    let machine = bundle_of_kernels(&["a", "b", "stray", "d", "e"]);
    let report = machine
        .run("replay all")
        .exits(1)
        .says("cuCtxSynchronize returned CUDA_ERROR_ILLEGAL_ADDRESS");
    assert_eq!(codes(&report), ["PASS", "PASS", "FAIL", "PASS", "PASS"]);
    // The second worker confirms the fault, and the third takes the rest.
    assert_eq!(machine.count("init"), 3);
}

#[test]
fn equal_jobs_run_once_and_each_shows_its_own_lines() {
    let machine = Machine::with_stand_in(&[]);
    let script = "BUFFER: x i32[1] = 0\nLAUNCH: k<<<1, 1>>>(x)\nEXPECT: x = ";
    machine.add("a.cu", &format!("{script}1"), "k", "");
    machine.add("b.cu", &format!("a remark\n{script}1"), "k", "");
    machine.add("c.cu", &format!("{script}0"), "k", "");
    machine.run(&format!("run {NVPTX} --device none --bundle all"));
    let report = machine.run("replay all").exits(1).says("a.cu:5:").says("b.cu:6:");
    assert_eq!(codes(&report), ["FAIL", "FAIL", "PASS"]);
    assert_eq!(machine.count("enter"), 2);
}

#[test]
fn the_concurrency_limit_holds_across_processes() {
    for limit in [1, 2] {
        let machine = Machine::with_stand_in(&[]);
        machine.add("a.cu", "LAUNCH: k<<<600, 1>>>(null)", "k", "");
        machine.run(&format!("run {NVPTX} --device none --bundle all"));
        // One after another they take longer than the timeout, which waiting must not use up.
        let replays: Vec<_> = (0..5)
            .map(|_| machine.start(&format!("replay all -j {limit} --timeout 2")))
            .collect();
        assert!(replays.into_iter().all(|mut replay| replay.wait().unwrap().success()));
        let (mut inside, mut most) = (0, 0);
        for (event, _) in machine.log() {
            inside += i32::from(event == "enter") - i32::from(event == "leave");
            most = most.max(inside);
        }
        assert_eq!((most, machine.count("leave")), (limit, 5));
    }
}

#[test]
fn a_worker_dies_with_its_parent_in_mid_kernel() {
    let machine = Machine::with_stand_in(&[]);
    machine.add("a.cu", "LAUNCH: k<<<60000, 1>>>(null)", "k", "");
    machine.run(&format!("run {NVPTX} --device none --bundle all"));
    let mut replay = machine.start("replay all");
    assert!(eventually(|| machine.count("enter") == 1));
    let command_line = format!("/proc/{}/cmdline", machine.log().pop().unwrap().1);
    let is_running = || std::fs::read(&command_line).is_ok_and(|words| !words.is_empty());
    assert!(is_running());
    replay.kill().unwrap();
    replay.wait().unwrap();
    assert!(eventually(|| !is_running()));
}

#[test]
fn a_driver_that_crashes_as_it_opens_is_reported() {
    let machine = Machine::with_stand_in(&["suites/nvptx/run/zero-copy.cu"]);
    let report = machine.env("DRIVER_CRASHES", "1").run("run --llvm 19 --device cuda");
    report
        .exits(2)
        .says("the worker ended with SIGABRT while it opened the cuda driver");
}

#[test]
fn only_a_driver_that_finds_no_gpu_makes_a_skip() {
    let cases = [
        ("INIT_RETURNS", "100", "UNSUPPORTED", "CUDA_ERROR_NO_DEVICE"),
        ("INIT_RETURNS", "34", "UNSUPPORTED", "cuInit returned error 34"),
        ("INIT_RETURNS", "803", "UNRESOLVED", "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"),
        ("CONTEXT_RETURNS", "2", "UNRESOLVED", "CUDA_ERROR_OUT_OF_MEMORY"),
        ("DRIVER_CRASHES", "1", "UNRESOLVED", "SIGABRT"),
    ];
    for (variable, value, code, said) in cases {
        let machine = Machine::with_stand_in(&[]).env(variable, value);
        machine.add("a.cu", "XFAIL: device", "k", "");
        assert_eq!(codes(&machine.run(&format!("run {NVPTX}")).says(said)), [code]);
        machine.project.write("libcuda.so.1", "not a library");
        assert_eq!(
            codes(&machine.run(&format!("run {NVPTX}")).says("file too short")),
            ["UNRESOLVED"]
        );
    }
}

/// A machine with the bundle `all`, which launches each kernel from a test of its own.
fn bundle_of_kernels(kernels: &[&str]) -> Machine {
    let machine = Machine::with_stand_in(&[]);
    for (file, kernel) in kernels.iter().enumerate() {
        machine.add(
            &format!("{file}.cu"),
            &format!("LAUNCH: {kernel}<<<1, 1>>>(null)"),
            kernel,
            "",
        );
    }
    machine.run(&format!("run {NVPTX} --device none --bundle all"));
    machine
}

fn replay_of_kernels(kernels: &[&str]) -> Ran {
    bundle_of_kernels(kernels).run("replay all --quiet")
}

#[test]
fn a_failure_that_no_fresh_worker_repeats_is_a_pass_with_a_note() {
    let report = replay_of_kernels(&["poison", "victim"]).exits(0);
    assert_eq!(
        codes(&report.says("Results that vary:\n  1.cu").says("ILLEGAL_ADDRESS")),
        ["PASS", "PASS"]
    );
}

#[test]
fn one_lucky_run_does_not_overrule_a_failure() {
    let report = replay_of_kernels(&["sound", "racy"]).exits(1);
    assert_eq!(codes(&report.says("the result varies")), ["PASS", "FAIL"]);
}
