//! A pass needs evidence: checks that hold and prove nothing, and their neighbours that must still pass.

use crate::STORE_IR;
use crate::common::{Project, Ran};

const SCALE: &str = "extern \"C\" __global__ void scale(float *x, float by) { x[threadIdx.x] *= by; }\n";
const ONE_CELL: &str = "// MATRIX: nvptx arch=sm_80 opt=O2\n";

fn run(name: &str, text: &str) -> Ran {
    Project::new(&[(name, text)]).warpcheck("run --llvm 22 --device none")
}

/// lit passes the test, and so does `--allow-dead-checks`.
#[track_caller]
fn is_dead(name: &str, text: &str, message: &str) {
    let project = Project::new(&[(name, text)]);
    project.warpcheck("run --llvm 22 --device none").exits(1).says(message);
    project
        .warpcheck("run --llvm 22 --device none --allow-dead-checks")
        .exits(0);
}

fn forbidding(pattern: &str, output: &str) -> String {
    format!("; RUN: echo '{output}' | FileCheck %s\n; CHECK-NOT:{pattern}\n")
}

#[test]
fn a_filecheck_must_run_and_be_heeded() {
    let test = |line: &str| format!("; RUN: {line}\n; CHECK: absent\n");
    for line in ["echo a || FileCheck %s", "test -f none && FileCheck %s < none || true"] {
        is_dead("t.test", &test(line), "without running its FileCheck");
    }
    for line in ["echo a | FileCheck %s ; rm -f %t", "echo a | FileCheck %s || true"] {
        is_dead("t.test", &test(line), "throws its status away");
    }
    let project = Project::new(&[
        ("warpcheck.toml", "pipefail = false"),
        ("t.test", &test("echo a | FileCheck %s | cat")),
    ]);
    project.warpcheck("run").exits(1).says("throws its status away");
}

#[test]
fn a_filecheck_that_a_condition_switches_off_is_noted() {
    let test = "; RUN: true\n; RUN: %if llvm14 %{ echo a | FileCheck %s %}\n; CHECK: a\n";
    let project = Project::new(&[("t.test", test)]);
    project
        .warpcheck("run --llvm 22 -v")
        .exits(0)
        .says("`%if` skips a FileCheck of line 2 here");
    project.warpcheck("run --llvm 14 -v").exits(0).never_says("skips");
}

#[test]
fn one_of_two_alternatives_is_enough() {
    let line = "; RUN: echo $ | FileCheck %s --check-prefix=OLD || echo $ | FileCheck %s --check-prefix=NEW";
    let test = |output| format!("{}\n; OLD: before\n; NEW: after\n", line.replace('$', output));
    run("t.test", &test("before")).exits(0);
    run("t.test", &test("after")).exits(0);
    run("t.test", &test("neither")).exits(1);
}

#[test]
fn filecheck_must_not_read_its_own_checks() {
    for line in [
        "FileCheck %s < %s",
        "cat %s | FileCheck %s",
        "FileCheck %s --input-file %s",
        "grep -v RUN %s | FileCheck %s",
    ] {
        is_dead(
            "t.test",
            &format!("; RUN: {line}\n; CHECK: absent\n"),
            "read its own check file",
        );
    }
    run(
        "t.test",
        "; RUN: FileCheck %s --input-file %s\ndata\n; CHECK: {{^}}data\n",
    )
    .exits(0);
}

#[test]
fn negative_patterns_need_text() {
    let test = |flags: &str, checks: &str| format!("; RUN: opt {flags} %s -o - | FileCheck %s\n{checks}\n{STORE_IR}");
    is_dead("t.ll", &test("", "; CHECK-NOT: store i32"), "searched bitcode");
    run("t.ll", &test("", "; CHECK: BC\n; CHECK-NOT: absent")).exits(0);
    run("t.ll", &test("-S", "; CHECK-NOT: load")).exits(0);
}

#[test]
fn a_negative_pattern_must_not_miss_by_its_spelling() {
    let misspelt = [
        " \"mul.f32\"",
        " `mul.f32`",
        " div.f32, mul.f32",
        " div.f32|mul.f32",
        " mul.*f32",
        " mul.f[0-9]+",
        " (mul|div).f32",
        r" mul\.f32",
        r" mul.f{{\d+}}",
        " \u{a0}mul.f32",
        " mul.f32\u{a0}r1",
        ": mul.f32",
        " CHECK-NOT: mul.f32",
        " div.f32 CHECK-NOT: mul.f32",
        " \"div.f32\", \"mul.f32\"",
        " div.f32 mul.f32",
        " div.f32/mul.f32",
        " mul.f32 (no multiply)",
        " mul.f32 # none",
        " MUL.F32",
        " mul{.*}f32",
        r" {{mul\|div}}.f32",
        r" mul.f{{[0-9]\+}}",
        " mul.f{{[:digit:]+}}",
    ];
    let mut project = Project::new(&[]);
    for (index, pattern) in misspelt.iter().enumerate() {
        project.write(&format!("{index}.test"), forbidding(pattern, "mul.f32 r1, r2"));
    }
    let ran = project.warpcheck("run").says("misses only because");
    assert_eq!(
        ran.codes.values().filter(|code| *code == "FAIL").count(),
        misspelt.len(),
        "{}",
        ran.text
    );
    project.warpcheck("run --allow-dead-checks").exits(0);

    project = Project::new(&[]);
    for (index, pattern) in misspelt.iter().enumerate() {
        project.write(&format!("{index}.test"), forbidding(pattern, "add.f32 r1, r2"));
    }
    project.warpcheck("run").exits(0);

    is_dead(
        "t.test",
        &forbidding(" [[clang::noinline]] void", "[[clang::noinline]] void"),
        "opens a variable",
    );
    let implicit = "; RUN: echo 'mul.f32 a' | FileCheck %s --implicit-check-not='mul.*f32'\n; CHECK: a\n";
    is_dead("t.test", implicit, "forbid `mul{{.*}}f32`");
}

#[test]
fn a_negative_pattern_may_mean_its_punctuation() {
    for (pattern, output) in [
        (" \"-O2\"", "\"clang\" \"-O2s\""),
        (" \"kernel\"", "define ptx_kernel void"),
        (" v0, v1", "v_mov v0, v2"),
        (" : error", "no error"),
        (" ::launch", "void launch"),
        (" s[0:1]", "s0"),
        (" s_mov_b32 exec_lo", "s_mov_b32 s0, 1"),
        (" call.uni (retval0)", "call.uni f"),
        (r" v_add {{\|v0\|}}", "v_add v0"),
        (" f16, f16", "f16, f32"),
        (" global, align", "@g = global i32 0, align 4"),
        (" SHF_WRITE|SHF_ALLOC", "SHF_ALLOC"),
        (" : i32", "tensor<i32>"),
        (" float, float", "call void @f(float 1.0)"),
        (" ^{{.+}}:", "func @f(%a: i1)"),
        (" b .+4", "b .L4"),
    ] {
        run("t.test", &forbidding(pattern, output)).exits(0);
    }
}

#[test]
fn a_reread_pattern_keeps_its_place_among_the_others() {
    let test = "; RUN: echo 'mul.f32 then ret' | FileCheck %s\n; CHECK: then\n; CHECK-NOT: mul.*f32\n; CHECK: ret\n";
    run("t.test", test).exits(0);
}

#[test]
fn a_negative_pattern_must_read_the_output_that_could_have_it() {
    let test = |check: &str| format!("{ONE_CELL}// CHECK: fmul\n// {check}\n{SCALE}");
    is_dead("t.cu", &test("CHECK-NEVER: mul.f32"), "write `CHECK-PTX-NEVER`");
    is_dead("t.cu", &test("CHECK-NEVER: mul.*f32"), "write `CHECK-PTX-NEVER`");
    is_dead("t.cu", &test("CHECK-PTX-NEVER: fmul"), "what only the IR has");
    is_dead(
        "t.cu",
        &test("CHECK-PTX-NEVER: div.f32,\n//   mul.f32"),
        "start this line with",
    );
    for check in ["CHECK-IR-NEVER: mul.f32", "CHECK-NEVER: div.f32", "CHECK-NEVER: cvta"] {
        run("t.cu", &test(check)).exits(0);
    }
}

#[test]
fn a_match_must_not_lie_in_the_tests_name() {
    let test = |pattern: &str| format!("{ONE_CELL}// CHECK: {pattern}\n{SCALE}");
    is_dead("fma.cu", &test("fma"), "only the test's own file name");
    is_dead("fma.cu", &test("{{fma|mad}}"), "only the test's own file name");
    run("fmul.cu", &test("fmul")).exits(0);
    run("fma.cu", &test("source_filename = {{.*}}fma")).exits(0);
    run("fma.cu", &test("fma.cu")).exits(0);
}

#[test]
fn negative_checks_need_code() {
    let test = |checks: &str| {
        let function = "extern \"C\" __device__ float f(float a, float b) { return a / b; }";
        format!("// MATRIX: amdgpu arch=gfx90a opt=O2\n// CHECK-NEVER: fdiv\n{checks}\n{function}\n")
    };
    is_dead("t.cu", &test(""), "has no code");
    run("t.cu", &test("// CHECK: target triple")).exits(0);
    run("t.cu", &format!("{ONE_CELL}// CHECK-NEVER: fdiv\n{SCALE}")).exits(0);
}

#[test]
fn a_waiver_must_waive_something_in_some_cell() {
    let test = |waiver: &str| {
        let code = "extern \"C\" __device__ void trace();\nstatic __device__ void maybe(bool on) { if (on) trace(); }\n\
            extern \"C\" __global__ void k() { maybe(false); }";
        format!("// MATRIX: nvptx arch=sm_80 opt=O0,O2\n// EXPORTS: k\n// UNSUPPORTED: validate\n{waiver}\n{code}\n")
    };
    let needed_at_o0 = "// WAIVE: undefined trace because only the optimiser removes it";
    let project = Project::new(&[("t.cu", &test(needed_at_o0))]);
    for selection in ["", "--axis opt=O2", "--filter O2$"] {
        project
            .warpcheck(&format!("run --llvm 22 --device none {selection}"))
            .exits(0);
    }
    let stale = test(&format!(
        "{needed_at_o0}\n// WAIVE: undefined gone because it was once called"
    ));
    is_dead("t.cu", &stale, "waives nothing in any cell");
    Project::new(&[("t.cu", &stale)])
        .warpcheck("repro t.cu::llvm22-new-sm_80-O2")
        .exits(1);
    run("t.cu", &stale.replace("it was once called", "LLVM 14 calls it")).exits(0);
    run("t.cu", &stale.replace("it was once called", "LLVM 22 calls it")).exits(1);
}

#[test]
fn not_does_not_excuse_the_tests_own_mistake() {
    for test in [
        "; RUN: echo a | not FileCheck %s\n; CHECK: a{{(}}\n",
        "; RUN: echo a | not FileCheck %s\n; CHECK: [[UNDEFINED]]\n",
        "; RUN: echo a | not FileCheck %s --check-prefix=NONE\n",
        "; RUN: not llc --no-such-flag < %s\n",
        "; RUN: not llc %t.missing\n",
        "; RUN: not llvm-mc %t.missing\n",
        "; RUN: not opt -passes=instcombin %s\n",
        "; RUN: not warpcheck inspect %s --exprts k\n",
    ] {
        is_dead("t.ll", test, "which `not` does not excuse");
    }
    run("t.ll", "; RUN: echo a | not FileCheck %s\n; CHECK: absent\n").exits(0);
    run("t.ll", "; RUN: not FileCheck %s --input-file %s --check-prefix=NONE\n").exits(0);
    run(
        "t.ll",
        "; RUN: not llc --no-such-flag 2>&1 | FileCheck %s\n; CHECK: Unknown command line\n",
    )
    .exits(0);
}

#[test]
fn xfail_does_not_excuse_the_tests_own_mistake() {
    let test = |line: &str, condition: &str| format!("; RUN: {line}\n; XFAIL: {condition}\n");
    for line in [
        "echo a | FileCheck %s --chek-prefix=X",
        "echo a | FileCheck %t.missing",
        "llc --no-such-flag < %s",
    ] {
        is_dead("t.ll", &test(line, "*"), "which XFAIL does not excuse");
    }
    run("t.ll", &test("llc --no-such-flag < %s", "llvm22")).gives("t.ll", "XFAIL");

    let budget = |kernel: &str| format!("{ONE_CELL}// XFAIL: validate\n// BUDGET: {kernel}: registers <= 1\n{SCALE}");
    run("t.cu", &budget("scale")).gives("t.cu::llvm22-new-sm_80-O2::validate", "XFAIL");
    run("t.cu", &budget("scalf")).gives("t.cu::llvm22-new-sm_80-O2::validate", "FAIL");
}

#[test]
fn a_regex_in_xfail_may_name_a_step() {
    let test = |steps: &str| format!("{ONE_CELL}// XFAIL: {steps}\n// BUDGET: registers <= 1\n{SCALE}");
    let validate = "t.cu::llvm22-new-sm_80-O2::validate";
    run("t.cu", &test("{{validate|device}}")).gives(validate, "XFAIL");
    run("t.cu", &test("{{emulate|device}}")).gives(validate, "FAIL");
    run("t.cu", &test("{{.+}}")).gives(validate, "UNSUPPORTED");
}

#[test]
fn a_budget_alone_is_a_check() {
    let test = |limit: &str| format!("{ONE_CELL}// BUDGET: registers <= {limit}\n{SCALE}");
    run("t.cu", &test("32"))
        .exits(0)
        .gives("t.cu::llvm22-new-sm_80-O2::validate", "PASS");
    run("t.cu", &test("1")).exits(1);
    Project::new(&[("t.cu", &test("32"))]).warpcheck("lint").exits(0);
}

#[test]
fn xfail_does_not_excuse_a_cells_own_flags() {
    let test = |flags: &str, condition: &str| {
        format!("{ONE_CELL}// FLAGS: {flags}\n// XFAIL: {condition}\n// CHECK: fmul\n{SCALE}")
    };
    is_dead("t.cu", &test("-fno-such-flag", "*"), "unknown argument");
    is_dead("t.cu", &test("-include none.h", "*"), "file not found");
    run("t.cu", &test("-fno-such-flag", "llvm22")).gives("t.cu::llvm22-new-sm_80-O2", "XFAIL");
}

#[test]
fn a_run_test_that_forbids_instructions_needs_code() {
    let test = |pattern: &str, linkage: &str| {
        let function = format!("define {linkage} float @f(float %a) {{\n  %b = fadd float %a, %a\n  ret float %b\n}}");
        format!("; RUN: opt -O2 -S < %s | FileCheck %s\n; CHECK-NOT: {pattern}\n{function}\n")
    };
    is_dead("t.ll", &test("fadd", "internal"), "has no code");
    run("t.ll", &test("@f", "internal")).exits(0);
    run("t.ll", &test("fdiv", "")).exits(0);
}

#[test]
fn mlir_reads_an_expectation_only_in_its_own_form() {
    let lint = |expectation: &str| {
        let test = format!(
            "// RUN: mlir-opt %s -verify-diagnostics\n// expected-error {expectation}\nfunc.func private @f()\n"
        );
        Project::new(&[("t.mlir", &test)]).warpcheck("lint t.mlir")
    };
    for expectation in ["{{x}} because", "{{x}", "\"x\"", "@+1"] {
        lint(expectation).exits(1);
    }
    lint("@+1 {{x}} ").exits(0);
}

#[test]
fn sound_neighbours_of_the_faults_pass() {
    let below_run = |remark: &str| format!("; RUN: echo a | FileCheck %s\n; {remark}\n; CHECK: a\n");
    let remarks = [
        "-x + y --> y - x",
        "-X * C",
        "-a - b",
        "|x| * |x| -> x * x",
        "-O0 crashed",
        "-mcpu=sm_70 lacks bf16",
    ];
    let project = Project::new(&[
        (
            "generic.mlir",
            "// RUN: echo 'func.func @f' | FileCheck %s\n// CHECK-NOT: \"func.func\"\n",
        ),
        (
            "fallback.test",
            "; RUN: echo b > %t\n; RUN: FileCheck %s < %t || grep b %t\n; CHECK: a\n",
        ),
        (
            "object.c",
            "// RUN: clang -c %s -o - | FileCheck %s\n// CHECK-NOT: secret_symbol\nint a;\n",
        ),
        (
            "modname.ll",
            "; RUN: opt -S %s | FileCheck %s\n; CHECK: ModuleID\n; CHECK-SAME: modname\n",
        ),
        ("warpcheck.toml", "suffixes = ['.mlir', '.test', '.c', '.ll']"),
    ]);
    for (index, remark) in remarks.iter().enumerate() {
        project.write(&format!("{index}.test"), below_run(remark));
    }
    project.warpcheck("run --llvm 22").exits(0);

    let launch = "// BUFFER: x i32[4]\n// LAUNCH: scale<<<1, 4>>>(x, 1)\n// EXPORTS: scale // unmangled";
    let expectations = "// EXPECT: x = 3 * 4 // 12\n// EXPECT: x = i + 1 // i < 4";
    let siblings = "// RUN: %clang_cc1 -verify=cxx17,pedantic %s\n// cxx1z-error {{a}}\n// nopedantic-warning {{a}}\n";
    Project::new(&[
        ("t.cu", &format!("{ONE_CELL}{launch}\n{expectations}\n{SCALE}")),
        ("t.c", siblings),
    ])
    .warpcheck("lint")
    .exits(0);
}

#[test]
fn a_waiver_may_be_for_another_run() {
    let test = |reason: &str| {
        format!("// MATRIX: nvptx opt=O2\n// CHECK: fmul\n// WAIVE: undefined f because {reason}\n{SCALE}")
    };
    for reason in ["only sm_75 calls it", "LLVM before 22 calls it", "LLVM < 22 calls it"] {
        run("t.cu", &test(reason)).exits(0);
    }
    run("t.cu", &test("only sm_80 calls it")).exits(1);
}
