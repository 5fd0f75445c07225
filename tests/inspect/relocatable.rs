//! PTX that a linker is yet to complete.

use crate::common::Project;
use crate::support::*;

const LINKED_LATER: &str = ".extern .func helper(); .extern .global .u32 v; .visible .shared .u32 s[8];\n\
    .visible .entry calls() { call helper; }\n\
    .visible .entry shares() { st.volatile.shared.u32 [s], 1; }\n\
    .visible .entry alone() { st.global.u32 [v], 1; }";

#[test]
fn given_ptx_is_relocatable_if_every_undefined_symbol_is_named() {
    let module = ptx(LINKED_LATER);
    inspect(&module, "--validate --allow-undefined helper --waive undefined=v").exits(0);
    for flags in [
        "--waive undefined",
        "--allow-undefined helper",
        "--allow-undefined * --final",
    ] {
        inspect(&module, &format!("--validate {flags}"))
            .exits(1)
            .says("ptxas refuses");
    }
    inspect(
        module.replace("st.global", "st.nowhere"),
        "--validate --allow-undefined *",
    )
    .exits(1);
}

#[test]
fn what_the_linker_settles_is_unknown() {
    let budget = |budget: &str| inspect(ptx(LINKED_LATER), &format!("--allow-undefined * --budget '{budget}'"));
    budget("alone: registers <= 32, stack = 0, spills = 0, shared = 0, barriers = 0").exits(0);
    for figure in ["registers", "stack", "spills", "shared", "barriers", "constant"] {
        budget(&format!("calls: {figure} <= 9999")).exits(1).says("no figure");
    }
    budget("shares: shared <= 9999").exits(1).says("the linker settles it");
    budget("alone: constant <= 9999").exits(1);
}

#[test]
fn a_cell_is_validated_as_it_is_compiled() {
    let source = include_str!("inputs/relocatable.cu");
    let given = format!(
        "// MATRIX: nvptx\n// EXPORTS: calls\n// WAIVE: undefined * because of nvlink\n{}",
        ptx(LINKED_LATER)
    );
    let project = Project::new(&[
        ("rdc.cu", source),
        ("whole.cu", &source.replace("-fgpu-rdc", "-fgpu-rdc -fno-gpu-rdc")),
        ("given.ptx", &given),
    ]);
    project
        .warpcheck("run given.ptx --llvm 19 --device none")
        .exits(0)
        .says("::validate");
    project
        .warpcheck("run rdc.cu whole.cu --llvm 19 --device none")
        .gives("rdc.cu::llvm19-new-sm_80-O2::validate", "PASS")
        .gives("whole.cu::llvm19-new-sm_80-O2::validate", "FAIL");
}
