//! The budget figures `instructions` and `count(...)`.

use crate::common::Project;
use crate::support::*;

/// `k` reaches `leaf` by two ways, and `leaf` calls itself.
const CALLS: &str = ".func leaf() { bar.sync 0; call leaf; ret; }\n\
    .func other(); .alias other, leaf;\n\
    .func middle() { call.uni other, (); ret; }\n\
    .func unused() { bar.sync 0; }\n\
    .entry k() { bar.sync 0; call leaf; call middle; }\n\
    .entry idle() { ret; }";

fn budget(module: impl AsRef<[u8]>, budget: &str) -> Outcome {
    inspect(module, &format!("--waive undefined --budget '{budget}'"))
}

#[test]
fn a_kernel_and_each_of_its_callees_count_once() {
    let module = ptx(CALLS);
    budget(
        &module,
        "k: count(bar.sync) = 2, instructions = 8, count(bar, call) = 6",
    )
    .exits(0);
    budget(&module, "idle: count(bar.sync) = 0").exits(0);
    budget(&module, "middle: instructions = 5").exits(0);
    budget(&module, "count(bar.sync) = 2")
        .exits(1)
        .says("`idle` has count(bar.sync) = 0, against a budget of count(bar.sync) = 2");
    budget(&module, "idel: instructions < 9")
        .exits(1)
        .says("did you mean `idle`?");
    budget(ptx(""), "instructions < 9").exits(1).says("no kernel");
}

#[test]
fn counting_needs_no_validator() {
    let counting = command("--budget 'k: instructions = 8'").stdin_bytes(ptx(CALLS));
    Outcome::of(counting.env("PATH", "")).exits(0);
}

#[test]
fn code_that_is_not_seen_meets_only_a_lower_bound() {
    let indirect = ".func f() { p: .callprototype _ (); call %rd1, (), p; } .entry k() { bar.sync 0; call f; }";
    let external = ".extern .func g(); .entry k() { bar.sync 0; call g; }";
    for (body, cause) in [(indirect, "`f` calls through a pointer"), (external, "`k` calls `g`")] {
        for limit in ["= 1", "<= 9", "< 9", ">= 2"] {
            budget(ptx(body), &format!("count(bar) {limit}")).exits(1).says(cause);
        }
        budget(ptx(body), "count(bar) >= 1, instructions > 1").exits(0);
    }
    budget(ptx(&external.replace(" g", " vprintf")), "count(bar) = 1").exits(0);
}

#[test]
fn colons_and_commas_may_be_part_of_a_name() {
    let module = ptx(".entry _ZN2ns4scanIfLi128EEEvPT_() { ld.shared::cta.u32 %r, [a]; ld.u32 %r, [a]; }");
    for kernel in ["", "scan:", "ns::scan :", "ns::scan<float, 128>:", "scan<float,128>:"] {
        let limits = "count(ld.shared::cta, st) = 1, count(ld.u32) = 2, count(ld.generic) = 1";
        budget(&module, &format!("{kernel} {limits}")).exits(0);
    }
    budget(&module, "scan<float, 64>: instructions = 2").exits(1);
}

#[test]
fn an_opcode_that_could_never_be_there_is_refused() {
    let module = ptx(".entry k() { novel.op; }");
    budget(&module, "count(bar.snyc) = 0")
        .exits(2)
        .says("did you mean `bar.sync`?");
    for opcode in ["typo", "ld.u33", "ld.nowhere", "sync", "zz*", "ld, typo"] {
        let outcome = budget(&module, &format!("count({opcode}) = 0"));
        assert_ne!(outcome.says("unknown opcode").status, 0);
    }
    for opcode in ["s_barrier", "OpControlBarrier", "store"] {
        budget(&module, &format!("count({opcode}) = 0"))
            .exits(1)
            .says("another format");
    }
    let sound = "count(mul.lo.s32, fma.rn.f*, mma.m16n8k16, ld.L2::128B) = 0, count(\"typo\") = 0, count(novel.op) = 1";
    budget(&module, sound).exits(0);
}

#[test]
fn a_test_can_count_a_barrier_and_ban_an_access_in_one_kernel() {
    let ban = include_str!("inputs/ban-in-one-kernel.cu");
    let project = Project::new(&[
        ("barrier.ll", include_str!("inputs/barrier-duplicated.ll")),
        ("fast.cu", ban),
        ("slow.cu", &ban.replace("BUDGET: fast", "BUDGET: slow")),
        (
            "typo.cu",
            &format!("// XFAIL: validate\n{}", ban.replace("ld.generic", "s_barrier")),
        ),
    ]);
    let mut ran = project.warpcheck("run --llvm 19 --llvm 22 --device none").exits(1);
    for version in [19, 22] {
        for (file, code) in [
            ("barrier.ll", "FAIL"),
            ("fast.cu", "PASS"),
            ("slow.cu", "FAIL"),
            ("typo.cu", "FAIL"),
        ] {
            ran = ran.gives(&format!("{file}::llvm{version}-new-sm_80-O2::validate"), code);
        }
    }
    ran.says("`k` has count(bar.sync) = 2");
}

#[test]
fn amdgpu_opcodes_are_spelt_as_amdgpu_has_them() {
    let module = amdgpu(22, "");
    budget(
        &module,
        "count(s_sleep) >= 0, count(s_endpgm) >= 1, count(v_mfma_*) >= 0",
    )
    .exits(0);
    budget(&module, "count(s_load) = 0")
        .exits(1)
        .says("did you mean `s_load_*`?");
    budget(&module, "count(bar.sync) = 0").exits(1).says("another format");
    budget(&module, "count(s_nowhere) = 0").exits(1).says("unknown opcode");
}

#[test]
fn an_opcode_of_sass_is_refused_even_in_quotes() {
    for limit in ["count(FFMA) = 0", "count(\"LDG.E\") = 0"] {
        budget(ptx(".entry k() { ret; }"), limit).exits(2).says("CHECK-SASS");
    }
}
