//! Dead checks, as `warpcheck lint` and `warpcheck run` report them.

mod accept;
#[path = "../common/mod.rs"]
mod common;
mod dropped;
mod expectations;
mod many_prefixes;
mod parked;
mod rustc;

use common::Project;

const ECHO: &str = "; RUN: echo 'add i32 %%a, 1' | FileCheck %s\n; CHECK: add\n";
const KERNEL: &str = "define ptx_kernel void @k() {\n  ret void\n}\n";

fn lint(name: &str, text: &str) -> common::Ran {
    Project::new(&[(name, text)]).warpcheck("lint")
}

#[track_caller]
fn assert_corrected(start: &str, cases: &[(&str, &str)]) {
    for (dead, corrected) in cases {
        lint("t.ll", &format!("{start}{dead}\n"))
            .exits(1)
            .says(&format!("write `{corrected}`"))
            .says("1 fault in");
        lint("t.ll", &format!("{start}{corrected}\n")).exits(0);
    }
}

#[test]
fn corrects_a_malformed_directive() {
    assert_corrected(
        ECHO,
        &[
            ("; CHECK-NEXT ret void", "; CHECK-NEXT: ret void"),
            ("; CHECK-NEXT; ret void", "; CHECK-NEXT: ret void"),
            ("; CHECK： ret void", "; CHECK: ret void"),
            ("; CHECK-EMPTY", "; CHECK-EMPTY:"),
            ("; CHECK {{.*}} = add", "; CHECK: {{.*}} = add"),
            ("; CHECK call void @f()", "; CHECK: call void @f()"),
            ("; CHECK : add", "; CHECK: add"),
            ("; CHECK-NOT\t: add", "; CHECK-NOT: add"),
            ("; CHECK NEXT: add", "; CHECK-NEXT: add"),
            ("; CHECK -NEXT: add", "; CHECK-NEXT: add"),
            ("; CHECK- NEXT: add", "; CHECK-NEXT: add"),
            ("; CHECK-: add", "; CHECK: add"),
            ("; CHECKNEXT: add", "; CHECK-NEXT: add"),
            ("; CHECK--NEXT: add", "; CHECK-NEXT: add"),
            ("; CHECK_LABEL add", "; CHECK-LABEL: add"),
            ("; CHEKC: add", "; CHECK: add"),
            ("; CHEK-NOT: the sum of this", "; CHECK-NOT: the sum of this"),
            ("; CHECk: add", "; CHECK: add"),
            ("; check: add i32", "; CHECK: add i32"),
            ("; check-next: add", "; CHECK-NEXT: add"),
            ("; CHECK-next: add", "; CHECK-NEXT: add"),
            ("; CHECK-NETX: add", "; CHECK-NEXT: add"),
            ("; CHECK-LABLE: add", "; CHECK-LABEL: add"),
            ("; CHECK-DAG-SAME: add", "; CHECK-DAG: add"),
            ("; CHECK-COUNT: add", "; CHECK-COUNT-2: add"),
            ("; CHECK-COUNT3: add", "; CHECK-COUNT-3: add"),
            ("; CHECK-ANYWHERE: add", "; CHECK: add"),
            ("; CHECK{LITERL}: [[a]]", "; CHECK{LITERAL}: [[a]]"),
            ("ret void ; CHECK-NXT: ret", "ret void ; CHECK-NEXT: ret"),
            ("; SM90: wgmma", "; CHECK: wgmma"),
        ],
    );
}

#[test]
fn corrects_a_keyword() {
    assert_corrected(
        ECHO,
        &[
            ("; RNU: llc < %s", "; RUN: llc < %s"),
            ("; run: llc < %s", "; RUN: llc < %s"),
            ("; RUN : llc < %s", "; RUN: llc < %s"),
            ("; RUN llc < %s | FileCheck %s", "; RUN: llc < %s | FileCheck %s"),
            ("; REQUIRE: gpu", "; REQUIRES: gpu"),
            ("; Requires: asserts", "; REQUIRES: asserts"),
            (
                "; REQUIRED: nvptx-registered-target",
                "; REQUIRES: nvptx-registered-target",
            ),
            ("; UNSUPORTED: system-windows", "; UNSUPPORTED: system-windows"),
            ("; XFAIL *", "; XFAIL: *"),
            ("; XFIAL: *", "; XFAIL: *"),
            ("; NAMES: all", "; NAMES: any"),
            ("; EXPORTS: k", "; COM: EXPORTS: k"),
            ("; LAUNCH: k<<<1, 1>>>()", "; COM: LAUNCH: k<<<1, 1>>>()"),
        ],
    );
    let start = format!(
        "; MATRIX: nvptx\n; CHECK: ret\n; BUFFER: y f32[1] = 0\n; LAUNCH: k<<<1, 1>>>(y)\n; EXPECT: y = 0\n{KERNEL}"
    );
    assert_corrected(
        &start,
        &[
            ("; EXPCT: y = 0", "; EXPECT: y = 0"),
            ("; EXPECTED: y = 0", "; EXPECT: y = 0"),
            ("; expect: y = 0", "; EXPECT: y = 0"),
            ("; EXPECT y = 0", "; EXPECT: y = 0"),
            ("; EXPORT: k", "; EXPORTS: k"),
            ("; FLAG: -O3", "; FLAGS: -O3"),
            ("; MATRX: amdgpu", "; MATRIX: amdgpu"),
            ("; CHECK-PTX-SM_90 ret;", "; CHECK-PTX-SM_90: ret;"),
            ("; CHECK_PTX: ret;", "; CHECK-PTX: ret;"),
            ("; CHEKC-PTX: ret;", "; CHECK-PTX: ret;"),
            ("; PTX-NOT: trap;", "; CHECK-PTX-NOT: trap;"),
        ],
    );
}

#[test]
fn prose_and_lines_switched_off_on_purpose_are_no_fault() {
    let lines = [
        "CHECK lines follow the source order",
        "CHECK-NEXT would be too strict here",
        "CHECK-DAG and CHECK-NOT do not mix",
        "CHECK nothing",
        "Check: that the sum is widened",
        "Checks: none",
        "NOTE: %a is live",
        "TODO: add",
        "FIXME-CHECK: add",
        "CHECK-DISABLED: add",
        "XCHECK-NEXT: add",
        "XUN: llc < %s",
        "COM: CHECK-NXT: add",
        "RUN lines above use %s twice",
        "Run: llc by hand to see more",
        "Unsupported: half",
        "REQUIRES a GPU",
        "ABI: the result is in r0",
        "SPDX-License-Identifier: MIT",
        "see CHECK-NXT: in the manual",
    ];
    for line in lines {
        Project::new(&[("t.ll", &format!("{ECHO}; {line}\n"))])
            .warpcheck("run")
            .exits(0);
    }
    let code = "// RUN: echo a | FileCheck %s\n// CHECK: a\nvoid f() {\nCHECK(x);\nCHECK_EQ(a, b);\nDONE: g(\"// CHEK: a\");\n}\n";
    lint("t.c", code).exits(0);
}

#[test]
fn a_prefix_that_any_machine_could_enable_is_alive() {
    let scripts = [
        "RUN: %if gpu && !ptxas %{ %ptxas a | FileCheck %s --check-prefix=RARE %}",
        "RUN: echo a | FileCheck %s --check-prefix=%if gpu %{RARE%} %else %{CHECK%}",
        "DEFINE: %{check} = FileCheck %s -check-prefixes\n; RUN: echo a | %{check} CHECK,RARE",
        "RUN: echo a | env FILECHECK_OPTS=--check-prefix=RARE FileCheck %s",
        "RUN: echo a | warpcheck check %s --check-prefix RARE",
        "RUN: sed s/a/b/ %s > %t && echo a | FileCheck-22 %t --check-prefix=RARE",
        "REQUIRES: shell\n; RUN: for p in RARE; do echo a | FileCheck %s --check-prefix=$p; done",
        "RUN: %python %S/Inputs/check.py %s",
    ];
    for script in scripts {
        lint("t.ll", &format!("{ECHO}; {script}\n; RARE-LABEL: a\n")).exits(0);
    }
    let user = "; RUN: echo a | FileCheck %S/t.ll --check-prefix=RARE\n";
    Project::new(&[("t.ll", &format!("{ECHO}; RARE-LABEL: a\n")), ("user.ll", user)])
        .warpcheck("lint")
        .exits(0);
    let after_failure = "; RUN: false\n; RUN: echo a | FileCheck %s\n; CHECK: a\n; XFAIL: *\n";
    Project::new(&[("t.ll", after_failure)])
        .warpcheck("run")
        .gives("t.ll", "XFAIL");
}

#[test]
fn a_matrix_prefix_needs_a_declared_cell() {
    let test = |line: &str, prefix: &str| {
        lint(
            "t.ll",
            &format!("; MATRIX: {line}\n; CHECK: ret\n; {prefix}: ret\n{KERNEL}"),
        )
    };
    for prefix in [
        "CHECK-LLVM29",
        "CHECK-PTX-SM_35-SM_90",
        "CHECK-FROM_LLVM15-BEFORE_LLVM16",
        "CHECK-LEGACY-O0",
    ] {
        test("nvptx", prefix).exits(0);
    }
    test("nvptx", "CHECK-ISA")
        .exits(1)
        .says("add a MATRIX line for a backend that makes ISA");
    test("nvptx", "CHECK-IR-AMDGPU")
        .exits(1)
        .says("add the line `MATRIX: amdgpu`");
    test("nvptx arch=sm_70", "CHECK-PTX-SM_90")
        .exits(1)
        .says("give `arch` the value `sm_90`");
    test("nvptx llvm=14,19", "CHECK-FROM_LLVM20")
        .exits(1)
        .says("no cell of this test enables");
    test("nvptx", "CHECK-FROM_LLVM19-BEFORE_LLVM19")
        .exits(1)
        .says("no cell of this test enables");
}

#[test]
fn a_dead_check_fails_a_run_unless_allowed() {
    let project = Project::new(&[
        ("dead.ll", &format!("{ECHO}; CHECK-NXT: ret\n")),
        (
            "excused.ll",
            &format!("{ECHO}; CHECK: absent\n; CHECK-NXT: ret\n; XFAIL: *\n"),
        ),
        (
            "cell.ll",
            &format!("; MATRIX: nvptx arch=sm_70 opt=O2 pm=new\n; CHECK: ret\n; CHECK-NOT trap\n{KERNEL}"),
        ),
    ]);
    let cell = "cell.ll::llvm19-new-sm_70-O2";
    project
        .warpcheck("run --llvm 19")
        .exits(1)
        .gives("dead.ll", "FAIL")
        .gives("excused.ll", "FAIL")
        .gives(cell, "FAIL");
    project
        .warpcheck("run --llvm 19 --allow-dead-checks")
        .exits(0)
        .gives("excused.ll", "XFAIL")
        .gives(cell, "PASS");
    project.write("warpcheck.toml", "allow_dead_checks = true\n");
    project.warpcheck("run --llvm 19").exits(0);
    project.warpcheck("lint").exits(1).says("3 faults in 3 of 3 files");
}

#[test]
fn a_bare_prefix_is_dead_only_if_its_text_is_in_the_output() {
    let run = |line: &str| Project::new(&[("t.ll", &format!("{ECHO}; {line}\n"))]).warpcheck("run");
    insta::assert_snapshot!(run("CHECK add i32").exits(1).steady_text());
    run("CHECK sub i32").exits(0);
    run("CHECK a").exits(0);
    lint("t.ll", &format!("{ECHO}; CHECK add i32\n")).exits(0);
    Project::new(&[("t.ll", "; RUN: cat %s | FileCheck %s\n; CHECK: cat\n; CHECK x + y\n")])
        .warpcheck("run")
        .exits(0);
}

#[test]
fn line_ends_and_marks_change_nothing() {
    let clean = format!("; CHEK: add\n{ECHO}; CHECK-NEXT ret void\n");
    let odd = format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n"));
    assert_eq!(lint("t.ll", &clean).exits(1).text, lint("t.ll", &odd).text);
}

#[test]
fn each_kind_of_message() {
    let directives = "; CHECK-NEXT ret\n; CHECK : ret\n; CHECK_NXT: ret\n; CHECK-NETX: ret\n; CHECK{RAW}: ret\n; CHEKC: ret\n\
        ; SM90: ret\n; SM90-NEXT: exit\n; REQUIRE: asserts\n; EXPORTS: k\n";
    let project = Project::new(&[
        ("directives.ll", &format!("{ECHO}{directives}")),
        ("malformed.ll", &format!("{ECHO}; CHECK_NEXT: ret\n")),
        (
            "matrix.ll",
            &format!("; MATRIX: nvptx arch=sm_70\n; CHECK-PTX-SM_90: ret\n; GPU-NOT: trap\n{KERNEL}"),
        ),
        ("no-test.ll", "; RNU: llc < %s\n"),
        (
            "underscore.ll",
            "; RUN: echo a | FileCheck %s --check-prefix=CHECK-A\n; CHECK-A: a\n; CHECK_A: b\n",
        ),
        ("unmatched.ll", "; RUN: llc < %s\n; CHECK: ret\n"),
    ]);
    insta::assert_snapshot!(project.warpcheck("lint").exits(1).text);
    Project::new(&[]).warpcheck("lint").exits(2).says("found no tests");
}

const SCALE: &str = "// MATRIX: nvptx arch=sm_70 opt=O2 pm=new\n// CHECK: fmul\n\
    extern \"C\" __global__ void k(float *x, float b) { x[threadIdx.x] *= b; }\n";

fn run_scale(line: &str) -> common::Ran {
    Project::new(&[("t.cu", &format!("{SCALE}{line}\n"))]).warpcheck("run --llvm 19")
}

#[test]
fn never_is_dead_unless_the_built_in_matcher_reads_it() {
    let test = |call: &str, line: &str| {
        Project::new(&[("t.ll", &format!("; RUN: echo add ret | {call}\n; CHECK: add\n{line}\n"))])
    };
    for call in [
        "timeout 5 FileCheck %s",
        "FileCheck-19 %s",
        "/bin/FileCheck %s",
        "sh -c 'FileCheck %s'",
    ] {
        test(call, "; CHECK-NEVER: ret")
            .warpcheck("run")
            .exits(1)
            .says("other than the built-in one");
    }
    test("FileCheck %s", "; CHECK-NEVER: ret")
        .warpcheck("run --tool FileCheck=FileCheck-19")
        .exits(1)
        .says("built-in");
    test("FileCheck %s", "; note CHECK-NEVER: ret")
        .warpcheck("run")
        .exits(1)
        .says("write `; CHECK-NEVER: ret`");
    for call in ["FileCheck %s", "env A=1 FileCheck %s", "warpcheck check %s"] {
        test(call, "; CHECK-NEVER: sub\n; COM: CHECK-NEVER: ret")
            .warpcheck("run")
            .exits(0);
    }
    let untaken = "; RUN: %if gpu %{ echo a | FileCheck %s --check-prefix=GPU %}\n; GPU-NEVER: b";
    test("FileCheck %s", untaken).warpcheck("run").exits(0);
}

#[test]
fn corrects_a_line_of_a_matrix_test() {
    let start = format!("{SCALE}// BUFFER: x f32[1] = 7\n// LAUNCH: k<<<1, 1>>>(x, 1)\n// EXPECT: x = 7\n");
    for (dead, corrected) in [
        ("// EXPECT_EQ: x == 7", "// EXPECT: x = 7"),
        ("// EXPECT x == 7", "// EXPECT: x = 7"),
        ("// BUDGET(k): registers <= 1", "// BUDGET: registers <= 1"),
        ("// exports: nope", "// EXPORTS: nope"),
        ("// Exports: nope", "// EXPORTS: nope"),
        ("// CHECK\u{2013}NOT: store", "// CHECK-NOT: store"),
        ("// CHECK PTX NEVER: mul.f32", "// CHECK-PTX-NEVER: mul.f32"),
        ("// CHECK(O2): bogus", "// CHECK-O2: bogus"),
        ("// CHECK-NOT(sm_70): bogus", "// CHECK-SM_70-NOT: bogus"),
        ("// CHECK(k): bogus", "// CHECK: bogus"),
        ("/* CHECK-PTX-NEVER: mul */", "// CHECK-PTX-NEVER: mul"),
        ("/* CHECK-NOT: store */", "// CHECK-NOT: store"),
        ("// CHECK-O2-NEVER: ld.global", "// CHECK-PTX-O2-NEVER: ld.global"),
        ("// UNSUPPORTED: !sm70", "// UNSUPPORTED: !sm_70"),
    ] {
        lint("t.cu", &format!("{start}{dead}\n"))
            .exits(1)
            .says(&format!("write `{corrected}`"))
            .says("1 fault in");
        lint("t.cu", &format!("{start}{corrected}\n")).exits(0);
    }
    for line in [
        "// EXPECT_EQ(a, b);",
        "// EXPECT-DISABLED: x = 8",
        "// Exports: the kernel and its helper",
        "// Launch-time: one block is enough",
        "// CHECK-NOT: {{.*/}}a",
        "// CHECK-IR-NEVER: ld.global",
        "// CHECK-NEVER: ld.global\n#define LOAD asm(\"ld.global.u32 %0, [%1];\")",
    ] {
        lint("t.cu", &format!("{start}{line}\n")).exits(0);
    }
}

#[test]
fn a_keyword_counts_in_any_kind_of_comment() {
    for line in [
        "/** EXPORTS: nope */",
        "/*! EXPORTS: nope */",
        "///< EXPORTS: nope",
        "//\u{a0}EXPORTS: nope",
    ] {
        run_scale(line).exits(1).says("nope");
        run_scale(&line.replace("nope", "k")).exits(0);
    }
}

#[test]
fn a_comment_after_a_negative_check_is_dead_on_evidence() {
    run_scale("// CHECK-PTX-NEVER: mul // no multiply")
        .exits(1)
        .says("write `// CHECK-PTX-NEVER: mul`");
    run_scale("// CHECK-PTX-NEVER: // begin inline asm").exits(0);
}

#[test]
fn prose_must_not_end_the_script() {
    assert_corrected(&format!("{ECHO}; RUN: true\n"), &[("; RUN : false", "; RUN: false")]);
    let test = |line: &str| Project::new(&[("t.ll", &format!("{ECHO}; {line}\n; RUN: false\n"))]).warpcheck("run");
    test("Now the other BACKEND.")
        .exits(1)
        .says("write `; Now the other BACKEND`");
    test("This is the END.").exits(1).says("lit stops at this `END.`");
    test("END.").exits(0);
    lint("t.ll", &format!("{ECHO}; Nothing follows this BACKEND.\n")).exits(0);
}

#[test]
fn a_check_needs_a_cell_that_some_machine_can_run() {
    let test = |name: &str, lines: &str| {
        lint(
            name,
            &format!("// MATRIX: nvptx arch=sm_70,sm_80\n// CHECK: a\n{lines}\n"),
        )
    };
    test("t.cu", "// CHECK-LEGACY-LLVM19: a")
        .exits(1)
        .says("skips such a cell on every machine");
    test("t.cu", "// CHECK-LEGACY-LLVM15: a").exits(1);
    test("t.ll", "// CHECK-LEGACY-LLVM16: a").exits(0);
    test("t.cu", "// CHECK-LEGACY: a\n// REQUIRES: llvm15+").exits(1);
    test("t.cu", "// CHECK-SM_80: a\n// UNSUPPORTED: sm_80")
        .exits(1)
        .says("change the condition `sm_80`");
    for condition in [
        "REQUIRES: sm_90",
        "REQUIRES: device",
        "UNSUPPORTED: nvptx",
        "REQUIRES: arch=sm_90 && asserts",
    ] {
        test("t.cu", &format!("// {condition}"))
            .exits(1)
            .says("leaves this test no cell")
            .says("1 fault in");
    }
    for condition in [
        "REQUIRES: llvm99+",
        "REQUIRES: sm_90 || asserts",
        "UNSUPPORTED: sm_80 && O0, device",
        "UNSUPPORTED: true",
    ] {
        test("t.cu", &format!("// CHECK-SM_80: a\n// {condition}")).exits(0);
    }
}

#[test]
fn xfail_does_not_excuse_a_variable_that_nothing_defines() {
    let test = |lines: &str| Project::new(&[("t.ll", &format!("{ECHO}; XFAIL: *\n{lines}\n"))]).warpcheck("run");
    test("; CHECK: [[UNDEF]]")
        .gives("t.ll", "FAIL")
        .says("write `; CHECK: [[UNDEF:.*]]`");
    test("; CHECK: absent [[#SIZE:]]\n; CHECK: [[#%x,SIEZ+1]]")
        .gives("t.ll", "FAIL")
        .says("[[#%x,SIZE+1]]");
    test("; CHECK: absent [[A:.*]] [[B=%*]] [[#%.8X,N:]]\n; CHECK: [[A]] [[B]] [[#max(N,0x1)]] [[#@LINE]]")
        .gives("t.ll", "XFAIL");
    test("; CHECK{LITERAL}: [[A]]\n; RUN: echo a | FileCheck %s --check-prefix=B -DV=1\n; B: [[V]]")
        .gives("t.ll", "XFAIL");
    run_scale("// XFAIL: *\n// CHECK: [[UNDEF]]")
        .exits(1)
        .says("nothing defines the variable");
}

#[test]
fn only_the_comments_of_a_python_script_can_be_dead() {
    let script = "# RUN: true\nprint(\"\"\"\n; CHECK-LABEL: f\n// CHECK-NEXT ret\nCHECK: a\n\"\"\")\n";
    let lint = |text: &str| Project::new(&[("t.py", text)]).warpcheck("lint t.py");
    lint(script).exits(0);
    lint(&format!("{script}# CHECK: a\n")).exits(1).says("1 fault in");
}

#[test]
fn messages_for_lines_that_are_read_in_vain() {
    let matrix = "// BUDGET(k): registers <= 1\n/* CHECK-NOT: store */\n// CHECK-NEVER: ld.global\n\
        // CHECK-LEGACY: a\n// XFAIL: sm70\n// CHECK: [[UNDEF]]\n";
    let script = "; RUN: echo a | FileCheck-19 %s\n; CHECK-NEVER: b\n; so CHECK-NEVER: c\n; THE END.\n; RUN: false\n";
    let project = Project::new(&[
        ("matrix.cu", &format!("{}{matrix}", SCALE.replace("pm=new", "llvm=19"))),
        ("nowhere.cu", &format!("{SCALE}// REQUIRES: device\n")),
        ("script.ll", script),
    ]);
    insta::assert_snapshot!(project.warpcheck("lint").exits(1).text);
}
