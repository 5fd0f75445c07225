//! Bundles, old and damaged.

use crate::support::{Machine, NVPTX, codes};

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
    let changed = |at: usize| [&FORMAT_1[..at], &[FORMAT_1[at] ^ 2], &FORMAT_1[at + 1..]].concat();
    machine.project.write("empty", "");
    machine.project.write("text", "// MATRIX: nvptx, and not a bundle at all");
    machine.project.write("header", &FORMAT_1[..20]);
    machine.project.write("cut", &FORMAT_1[..FORMAT_1.len() - 1]);
    machine.project.write("changed", changed(100));
    machine.project.write("newer", changed(16));
    let files = ["absent", "empty", "text", "header", "cut", "changed", "newer"];
    insta::assert_snapshot!(files.map(|file| machine.run(&format!("replay {file}")).exits(2).text).concat());
}

#[test]
fn a_replay_that_can_run_nothing_is_no_success() {
    let machine = Machine::with(&["suites/nvptx/run/zero-copy.cu"]).env("CUDA_VISIBLE_DEVICES", "");
    machine.run(&format!("run {NVPTX} --device none --bundle all"));
    assert_eq!(codes(&machine.run("replay all").exits(2).says("no CUDA device")), ["UNSUPPORTED"]);
}
