//! Bundles, old, damaged, partial and stale.

use rustix::process::Signal;

use crate::common::signal;
use crate::support::{Machine, NVPTX, SPIRV, codes};

/// Made by the first release from `inputs/format-1/`. Never make it again: every release must read this very file.
const FORMAT_1: &[u8] = include_bytes!("inputs/format-1.bundle");

#[test]
fn a_bundle_of_format_1_replays_with_no_source_and_no_compiler() {
    let machine = Machine::with(&[]).env("PATH", "");
    machine.project.write("old", FORMAT_1);
    machine.run("replay old --device opencl").exits(1);
    insta::assert_snapshot!(machine.transcript());
}

#[test]
fn a_damaged_bundle_is_refused() {
    let machine = Machine::with(&[]);
    let changed = |at: usize| [&FORMAT_1[..at], &[FORMAT_1[at] ^ 8], &FORMAT_1[at + 1..]].concat();
    machine.project.write("empty", "");
    machine
        .project
        .write("text", "// MATRIX: nvptx, and not a bundle at all");
    machine.project.write("header", &FORMAT_1[..20]);
    machine.project.write("cut", &FORMAT_1[..FORMAT_1.len() - 1]);
    machine.project.write("changed", changed(100));
    machine.project.write("newer", changed(16));
    let files = ["absent", "empty", "text", "header", "cut", "changed", "newer"];
    insta::assert_snapshot!(
        files
            .map(|file| machine.run(&format!("replay {file}")).exits(2).text)
            .concat()
    );
}

#[test]
fn a_replay_that_can_run_nothing_is_no_success() {
    let machine = Machine::with(&["suites/nvptx/run/zero-copy.cu"]).env("CUDA_VISIBLE_DEVICES", "");
    machine.run(&format!("run {NVPTX} --device none --bundle all"));
    assert_eq!(
        codes(&machine.run("replay all").exits(2).says("no CUDA device")),
        ["UNSUPPORTED"]
    );
}

/// The same inputs in format 2. Never make it again either.
const FORMAT_2: &[u8] = include_bytes!("inputs/format-2.bundle");

#[test]
fn a_bundle_of_format_2_replays_like_one_of_format_1() {
    let machine = Machine::with(&[]).env("PATH", "");
    machine.project.write("one", FORMAT_1);
    machine.project.write("two", FORMAT_2);
    assert_eq!(
        machine.run("replay two --device opencl").codes,
        machine.run("replay one --device opencl").codes
    );
}

#[test]
fn a_bundle_that_a_later_run_failed_to_replace_is_stale() {
    let machine = Machine::with(&["tests/device/inputs/opencl/2-passes.cl"]);
    for mistake in [
        "typo",
        "--llvm 99",
        "--no-such-flag",
        "--filter absent",
        "--junit 2-passes.cl",
    ] {
        machine.run(&format!("run {SPIRV} --bundle b")).exits(0);
        machine.run("run --list --bundle b").exits(0);
        machine.run("replay b").exits(0);
        machine.run(&format!("run {mistake} --bundle b")).exits(2);
        machine.run("replay b").exits(2).says("the bundle is stale");
        assert_eq!(codes(&machine.run("replay b --allow-stale")), ["PASS"]);
    }
}

#[test]
fn a_run_that_stops_early_records_the_steps_that_its_bundle_lacks() {
    let machine = Machine::with(&["tests/device/inputs/opencl/2-passes.cl"]);
    let passing = machine.project.read("2-passes.cl");
    // One worker takes the longest file first.
    machine
        .project
        .write("1-passes.cl", format!("{passing}//{}", "-".repeat(200)));
    machine
        .project
        .write("0-fails.cl", format!("{passing}// CHECK: absent\n"));
    let cell = "--llvm 22 --axis pm=new --axis opt=O2";
    machine
        .run(&format!("run {cell} -j1 --max-failures 1 --bundle b"))
        .exits(1)
        .says("it lacks 2");
    let replayed = machine
        .run("replay b")
        .exits(1)
        .says("the bundle lacks this step: not run: the run stopped");
    assert_eq!(codes(&replayed), ["UNRESOLVED", "PASS", "UNRESOLVED"]);
}

#[test]
fn an_interrupted_or_killed_run_leaves_no_bundle_that_passes() {
    for (sent, status, said) in [
        (Signal::TERM, 1, "not run: warpcheck was interrupted"),
        (Signal::KILL, 2, "stale"),
    ] {
        let machine = Machine::with(&["tests/device/inputs/opencl/2-passes.cl"]);
        machine.run(&format!("run {SPIRV} --bundle b")).exits(0);
        let blocking = format!("RUN: touch %S/started\nRUN: sleep 600\n{}", "-".repeat(5000));
        machine.project.write("blocks.test", blocking);
        let mut runner = machine
            .project
            .starting("run --llvm 22 --device none -j1 --bundle b")
            .spawn()
            .unwrap();
        machine.project.wait_for("started");
        signal(&runner, sent);
        runner.wait().unwrap();
        machine.run("replay b").exits(status).says(said);
    }
}

#[test]
fn a_rerun_of_the_failures_records_the_steps_that_it_leaves_out() {
    let machine = Machine::with(&["tests/device/inputs/opencl/2-passes.cl"]);
    machine.project.write("mended.cl", "// MATRIX: sprv");
    machine.run(&format!("run {SPIRV} --bundle b")).exits(1);
    machine.project.write("mended.cl", machine.project.read("2-passes.cl"));
    machine.run("run --failed --bundle b").exits(0);
    assert_eq!(
        codes(&machine.run("replay b").exits(1).says("`--failed` left it out")),
        ["UNRESOLVED", "PASS"]
    );
}
