//! What only hand-written PTX can show.

use crate::common::{Project, Ran};

const STEP: &str = "t.ptx::sm_80::emulate";

/// `%rd1` is the address of the thread's element, `%r1` its index, and `%r2` is stored there at the end.
fn module(directives: &str, body: &str) -> String {
    format!(
        "// MATRIX: nvptx\n// BUFFER: x u32[4] = 0\n// LAUNCH: k<<<1, 4>>>(x)\n{directives}
.version 8.0
.target sm_80
.address_size 64
.global .u32 table[2][2] = {{{{10, 11}}, {{12, 13}}}};
.global .u64 pointer = generic(table) + 8;
.visible .entry k(.param .u64 x) {{
.reg .b32 %r<9>; .reg .b64 %rd<9>; .reg .pred %p;
ld.param.u64 %rd1, [x]; mov.u32 %r1, %tid.x; mad.wide.u32 %rd1, %r1, 4, %rd1;
mov.u32 %r2, 0;
{body}
st.u32 [%rd1], %r2;
}}"
    )
}

fn emulate(text: &str) -> Ran {
    Project::new(&[("t.ptx", text)]).warpcheck("run --filter ::emulate$")
}

#[test]
fn an_indirect_branch_parts_the_lanes() {
    let body =
        "list: .branchtargets A, B, C, B;\nbrx.idx %r1, list;\nA: add.u32 %r2, %r2, 1;\nB: add.u32 %r2, %r2, 10;\nC:";
    emulate(&module("// EXPECT: x = [11, 10, 0, 10]", body)).exits(0);
    emulate(&module("", &body.replace(", C, B;", ";")))
        .exits(1)
        .says("takes target 2 of 2");
}

#[test]
fn an_initialiser_can_hold_an_address() {
    let body = "ld.global.u64 %rd2, [pointer]; ld.u32 %r2, [%rd2 + 4];";
    emulate(&module("// EXPECT: x = 13", body)).exits(0);
}

#[test]
fn only_an_unknown_instruction_that_is_reached_is_a_skip() {
    for unknown in [
        "tex.1d.v4.u32.s32 {%r3, %r4, %r5, %r6}, [%rd1, {%r1}]",
        "add.novel.u32 %r3, %r1, 1",
    ] {
        let guarded = |lane: u32| module("", &format!("setp.eq.u32 %p, %r1, {lane}; @%p {unknown};"));
        emulate(&guarded(9)).gives(STEP, "PASS");
        let opcode = unknown.split(' ').next().unwrap();
        emulate(&guarded(3))
            .gives(STEP, "UNSUPPORTED")
            .says(&format!("does not implement `{opcode}`"));
    }
}

#[test]
fn malformed_code_fails_at_its_line_in_the_file() {
    let ran = emulate(&module("", "add.u32 %r2, %r77, 1;")).gives(STEP, "FAIL");
    ran.says("`%r77` is not declared").says("t.ptx:14:1");
}

#[test]
fn an_endless_loop_is_a_deadlock_and_a_long_one_is_not() {
    emulate(&module("", "L: bra L;")).exits(1).says("[deadlock]");
    let bounded = "L: ld.volatile.u32 %r3, [%rd1]; add.u32 %r2, %r2, 1; setp.lt.u32 %p, %r2, 5000; @%p bra L;";
    emulate(&module("// EXPECT: x = 5000", bounded)).exits(0);
}

#[test]
fn a_launch_that_no_gpu_takes_fails() {
    let text = module("", "");
    emulate(&text.replace("<<<1, 4>>>", "<<<1, 1025>>>"))
        .exits(1)
        .says("at most 1024 threads");
    emulate(&text.replace("x) {", "x) .maxntid 2 {"))
        .exits(1)
        .says("at most 2 threads");
}

#[test]
fn a_file_may_be_saved_as_windows_does() {
    let text = module("// EXPECT: x = i", "mov.u32 %r2, %r1;").replace('\n', "\r\n");
    emulate(&format!("\u{feff}{text}")).exits(0).gives(STEP, "PASS");
}

#[test]
fn later_targets_pack_and_chain_what_earlier_ones_spell_out() {
    let body = "cvt.rn.f32.u32 %r3, %r1; mov.b64 %rd2, {%r3, 0f40000000}; mul.rn.f32x2 %rd2, %rd2, %rd2;
        mov.b64 {%r4, %r5}, %rd2; max.f32 %r6, %r3, %r4, %r5; cvt.rzi.u32.f32 %r2, %r6;";
    emulate(&module("// EXPECT: x = [4, 4, 4, 9]", body)).exits(0);
}

#[test]
fn the_read_only_cache_misses_a_write_to_any_part_of_a_vector() {
    let text = |written: &str| {
        let load = "ld.global.nc.v4.u32 {%r3, %r4, %r5, %r6}, [%rd1];";
        module("", &format!("st.global.u32 {written}, 1; {load}")).replace("<<<1, 4>>>", "<<<1, 1>>>")
    };
    emulate(&text("[table]")).gives(STEP, "PASS");
    emulate(&text("[%rd1 + 8]"))
        .gives(STEP, "FAIL")
        .says("through the read-only cache after a write");
}

#[test]
fn a_variable_that_is_a_buffer_may_not_be_left_undefined() {
    let text = module("", "st.global.u32 [table], %r3;");
    emulate(&text).gives(STEP, "PASS");
    emulate(&text.replace("// LAUNCH", "// BUFFER: table u32[4] variable\n// LAUNCH"))
        .gives(STEP, "FAIL")
        .says("an undefined value is left in byte 0 of `table`");
}

#[test]
fn a_narrow_store_does_not_hide_the_rest_of_an_undefined_word() {
    let body = "st.u32 [%rd1], %r3; st.u8 [%rd1], %r3; st.u8 [%rd1], 1; ret;";
    emulate(&module("", body))
        .gives(STEP, "FAIL")
        .says("an undefined value is left in `x[0]`");
}

#[test]
fn a_form_that_no_assembler_takes_is_not_run() {
    for body in [
        ".reg .b32 none[0]; mov.u32 none, 1;",
        "ldmatrix.sync.aligned.m8n8.x1.b16x2 {%r3}, [%rd1];",
    ] {
        emulate(&module("", body)).gives(STEP, "UNSUPPORTED");
    }
    emulate(&module("", "").replace("k(.param", "k(.shared"))
        .gives(STEP, "FAIL")
        .says("`x` is not in `.param`");
}
