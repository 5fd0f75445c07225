//! `warpcheck bless`, and the explanation of a failure that is only about names.

mod common;

use common::{Project, signal};
use rustix::process::Signal;

const CELLS: &str = "; MATRIX: nvptx arch=sm_70 opt=O2 pm=new\n";
const OPT: &str = "; RUN: opt -S < %s | FileCheck %s\n";
const FUNCTIONS: &str = "
define i32 @first(i32 %a, i32 %b) {
entry:
  %run = sub i32 %a, %b
  %check = icmp eq i32 %run, 7
  br i1 %check, label %yes, label %no

yes:
  ret i32 1

no:
  ret i32 %run
}

define i32 @second(i32 %x) {
  %1 = mul i32 %x, 3
  ret i32 %1
}
";

fn blessed(start: &str, options: &str) -> Project {
    let project = Project::new(&[("t.ll", &format!("{start}{FUNCTIONS}"))]);
    project
        .warpcheck(&format!("bless t.ll {options}"))
        .exits(0)
        .says("1 file changed");
    project
}

fn edit(project: &Project, old: &str, new: &str) {
    let text = project.read("t.ll");
    assert!(text.contains(old), "`{old}` is not in:\n{text}");
    project.write("t.ll", text.replacen(old, new, 1));
}

/// The lines that `warpcheck bless --diff` would take out and put in.
fn changes(project: &Project, options: &str) -> Vec<String> {
    let diff = project.warpcheck(&format!("bless t.ll --diff {options}")).exits(0).text;
    diff.lines()
        .skip(2)
        .filter(|line| line.starts_with(['-', '+']))
        .map(str::to_owned)
        .collect()
}

#[track_caller]
fn refused(project: &Project, options: &str) -> String {
    let before = project.read("t.ll");
    let ran = project.warpcheck(&format!("bless t.ll {options}"));
    assert!(ran.status != 0 && project.read("t.ll") == before, "{}", ran.text);
    ran.steady_text()
}

/// A test of `checks` against fixed text.
fn matching(checks: &str, output: &str) -> Project {
    Project::new(&[
        ("t.ll", &format!("; RUN: FileCheck %s < %S/Inputs/out\n{checks}")),
        ("Inputs/out", output),
    ])
}

#[test]
fn writes_checks_that_filecheck_accepts_and_that_catch_a_change() {
    let project = blessed(OPT, "--llvm 19");
    let text = project.read("t.ll");
    insta::assert_snapshot!(text);
    project
        .warpcheck("bless t.ll --llvm 19")
        .exits(0)
        .says("0 files changed, 1 unchanged");
    for version in [14, 22] {
        project.write("t.ll", text.replace("| FileCheck", &format!("| FileCheck-{version}")));
        project.warpcheck("run --llvm 19").exits(0);
    }
    for (old, new) in [
        ("= sub i32 %a, %b", "= sub i32 %b, %a"),
        ("  ret i32 1\n", "  ret i32 10\n"),
        ("%1 = mul", "%1 = add"),
    ] {
        project.write("t.ll", text.replace(old, new));
        project.warpcheck("run --llvm 19").exits(1);
    }
    project.write(
        "t.ll",
        text.replace("%run", "%renamed")
            .replace("%yes", "%then")
            .replace("\nyes:", "\nthen:"),
    );
    project.warpcheck("run --llvm 19").exits(0);
}

#[test]
fn every_backend_passes_and_is_stable() {
    let source = "// MATRIX: nvptx arch=sm_70 pm=new\n// MATRIX: amdgpu arch=gfx90a pm=new\n// MATRIX: spirv pm=new opt=O2\n\n\
        __kernel void k(__global int *p, int n) {\n  if (n > p[1]) p[0] = p[2] - n;\n}\n";
    let project = Project::new(&[("k.cl", source)]);
    project.warpcheck("bless k.cl --llvm 14,19,22").exits(0);
    project.warpcheck("run --llvm 14,19,22 --device none").exits(0);
    project
        .warpcheck("bless k.cl --llvm 14,19,22")
        .exits(0)
        .says("1 unchanged");
    project
        .warpcheck("bless k.cl --llvm 19 --axis opt=O2")
        .exits(0)
        .says("1 unchanged");
    let text = project.read("k.cl");
    assert!(
        ["CHECK-LABEL", "CHECK-PTX-LABEL", "CHECK-ISA-", "CHECK-SPV-LABEL"]
            .iter()
            .all(|it| text.contains(it))
    );
    assert_eq!(
        text.lines()
            .filter(|line| !line.starts_with("// CHECK") && !line.contains("bless:"))
            .collect::<Vec<_>>(),
        Vec::from_iter(source.lines())
    );
}

#[test]
fn lines_that_hold_in_every_cell_are_written_once() {
    let source = "// MATRIX: nvptx arch=sm_70,sm_80,sm_90 opt=O2 pm=new\n\ntemplate <int N>\n__device__ __noinline__ int pick() { return N; }\n\n\
        __global__ void k(int *p) {\n  p[0] = __CUDA_ARCH__ < 900 ? pick<1>() : pick<2>();\n  p[2] = 5;\n}\n";
    let project = Project::new(&[("k.cu", source)]);
    project
        .warpcheck("bless k.cu --llvm 19 --only '^(st\\.global|store|mov)'")
        .exits(0);
    insta::assert_snapshot!(project.read("k.cu"));
    project.warpcheck("bless k.cu --llvm 19").exits(0).says("1 unchanged");
    project
        .warpcheck("bless k.cu --llvm 19 --only ''")
        .exits(0)
        .says("1 file changed");
    project.warpcheck("run --llvm 19 --device none").exits(0);
}

#[test]
fn regenerating_shows_only_the_real_change() {
    let project = blessed(OPT, "--llvm 19");
    edit(
        &project,
        "  %1 = mul i32 %x, 3\n  ret i32 %1",
        "  %1 = xor i32 %x, 9\n  %2 = mul i32 %x, 3\n  ret i32 %2",
    );
    edit(
        &project,
        "\n  %check = icmp eq i32 %run, 7\n  br i1 %check",
        "\n  %c = icmp eq i32 %run, 8\n  br i1 %c",
    );
    assert_eq!(
        changes(&project, "--llvm 19"),
        [
            "-; CHECK-NEXT: [[CHECK_:%[^ ,]+]] = icmp eq i32 [[RUN_]], 7{{$}}",
            "+; CHECK-NEXT: [[CHECK_:%[^ ,]+]] = icmp eq i32 [[RUN_]], 8{{$}}",
            "+; CHECK-NEXT: [[TMP1_2:%[^ ,]+]] = xor i32 [[X]], 9{{$}}",
        ]
    );
}

#[test]
fn a_cell_that_cannot_run_keeps_its_checks() {
    let project = blessed(CELLS, "--llvm 14,19");
    let before = project.read("t.ll");
    edit(&project, "mul i32 %x, 3", "mul i32 %x, 5");
    project
        .warpcheck("bless t.ll --llvm 19")
        .exits(0)
        .says("kept those of the cells that did not run");
    project.warpcheck("run --llvm 19 --device none").exits(0);
    project.warpcheck("run --llvm 14 --device none").exits(1);
    edit(&project, "mul i32 %x, 5", "mul i32 %x, 3");
    project.warpcheck("run --llvm 14 --device none").exits(0);
    project.warpcheck("bless t.ll --llvm 19").exits(0);
    assert_eq!(project.read("t.ll"), before);
}

#[test]
fn run_lines_share_their_common_prefix() {
    let runs = "; RUN: llc < %s -mtriple=amdgcn -mcpu=gfx900 | FileCheck %s --check-prefixes=ALL,OLD,SPARE\n\
        ; RUN: llc < %s -mtriple=amdgcn -mcpu=gfx1100 | FileCheck %s --check-prefixes=ALL,NEW\n\
        ; RUN: %if rare %{ llc < %s -mtriple=nvptx64 | FileCheck %s --check-prefix=RARE %}\n\
        ; RUN: echo hello | FileCheck %s --check-prefix=HAND\n; HAND: hello\n";
    let project = Project::new(&[
        ("t.ll", &format!("{runs}{FUNCTIONS}")),
        ("warpcheck.toml", "features = ['rare']"),
    ]);
    project.warpcheck("bless t.ll --llvm 19").exits(0);
    project.warpcheck("run --llvm 19").exits(0);
    let text = project.read("t.ll");
    assert!(
        [
            "ALL-LABEL: {{^}}first:",
            "OLD-NEXT",
            "NEW-NEXT",
            "RARE-NEXT",
            "SPARE: {{.*}}"
        ]
        .iter()
        .all(|it| text.contains(it)),
        "{text}"
    );
    project.write("warpcheck.toml", "");
    project.warpcheck("bless t.ll --llvm 19").exits(0);
    let rare = |text: &str| {
        text.lines()
            .filter(|line| line.starts_with("; RARE"))
            .collect::<String>()
    };
    assert_eq!(rare(&project.read("t.ll")), rare(&text));
}

#[test]
fn calls_with_one_prefix_get_what_they_share() {
    let runs = "; RUN: opt -S < %s | FileCheck %s\n; RUN: opt -S < %s | sed 's/, 7/, 8/' | FileCheck %s\n";
    let project = Project::new(&[("t.ll", &format!("{runs}{FUNCTIONS}"))]);
    insta::assert_snapshot!(project.warpcheck("bless t.ll --llvm 19").exits(0).text);
    project.warpcheck("run --llvm 19").exits(0);
    project.warpcheck("bless t.ll --llvm 19").exits(0).says("1 unchanged");
}

#[test]
fn text_that_looks_like_a_pattern_stays_text() {
    let output = "define void @\"a b\"({{i8}} %\"x y\", [2 x [[1 x i8]]] %0) {\n  call void asm \"RUN: CHECK: {{a}} [[b]]; %0\", \"\"({!1}) #1 \n  ret void\n}\n";
    let project = matching("", output);
    project.warpcheck("bless t.ll").exits(0);
    project.warpcheck("run").exits(0);
    project.write("Inputs/out", output.replace("{{a}}", "a"));
    project.warpcheck("run").exits(1);
}

#[test]
fn keeps_line_ends_links_and_all_other_bytes() {
    let plain = blessed(OPT, "--llvm 19").read("t.ll");
    let odd = |text: &str| [text.trim_end().replace('\n', "\r\n").as_bytes(), b" ; \xff"].concat();
    let project = Project::new(&[]);
    project.write("Inputs/real.ll", odd(&format!("{OPT}{FUNCTIONS}")));
    std::os::unix::fs::symlink("Inputs/real.ll", project.path("t.ll")).unwrap();
    project.warpcheck("bless t.ll --llvm 19").exits(0);
    assert_eq!(std::fs::read(project.path("Inputs/real.ll")).unwrap(), odd(&plain));
    let project = matching("", "define void @f() {\n  ret void\n}\n");
    project.write("t.ll", format!("\u{feff}{}", project.read("t.ll").trim_end()));
    project.warpcheck("bless t.ll").exits(0);
    assert!(project.read("t.ll").starts_with('\u{feff}') && project.read("t.ll").ends_with("bless: end"));
    project.warpcheck("bless t.ll").exits(0).says("1 unchanged");
}

#[test]
fn code_that_depends_on_its_line_numbers_does_not_move() {
    let source = "// RUN: clang -O2 -S -emit-llvm %s -o - | FileCheck %s\nint line(void) { return __LINE__; }\n";
    let project = Project::new(&[("t.c", source)]);
    project.warpcheck("bless t.c --llvm 19").exits(0);
    assert!(project.read("t.c").starts_with(source));
    project.warpcheck("run --llvm 19").exits(0);
}

#[test]
fn repairs_a_name_that_the_pass_manager_changes() {
    let source = include_str!("cases/pass-manager-names.cu");
    let project = Project::new(&[("t.cu", source)]);
    project
        .warpcheck("run --llvm 14 --device none")
        .exits(1)
        .says("only value names differ");
    project.warpcheck("bless t.cu --llvm 14,19,22").exits(0);
    assert_eq!(
        project.read("t.cu"),
        source.replace("%add.ptr.i.i15, i32", "[[%add.ptr.i.i1*]], i32")
    );
    project.warpcheck("run --llvm 14,19,22 --device none").exits(0);
}

#[test]
fn a_repair_keeps_the_flow_of_values() {
    let checks = "; CHECK-LABEL: define i32 @f(i32 %lhs, i32 %b)\n; CHECK: %sub1 = sub i32 %lhs, %b\n; CHECK-NOT: store i32 %sub1\n\
        ; CHECK: br label %exit\n; CHECK: exit:\n; CHECK: ret i32 %sub1\n";
    let output = "define i32 @f(i32 %lhs.0, i32 %b) {\n  %sub7 = sub i32 %lhs.0, %b\n  br label %exit.i\nexit.i:\n  ret i32 %sub7\n}\n";
    let project = matching(checks, output);
    insta::assert_snapshot!(
        "names_differ",
        project.warpcheck("run --llvm 19").exits(1).steady_text()
    );
    insta::assert_snapshot!("repair", project.warpcheck("bless t.ll --diff").exits(0).text);
    project.warpcheck("bless t.ll").exits(0);
    project.warpcheck("run").exits(0);
    for (old, new) in [
        ("ret i32 %sub7", "ret i32 %sub8"),
        ("  br ", "  store i32 %sub7\n  br "),
        ("sub i32 %lhs.0", "sub i32 %lhs.1"),
    ] {
        project.write("Inputs/out", output.replace(old, new));
        project.warpcheck("run").exits(1);
    }
}

#[test]
fn never_loosens_a_check_beyond_names() {
    let output = "define i32 @f(i32 %a, i32 %b) {\n  %d = sub i32 %b, %a\n  %q = sdiv i32 %b, %a\n  ret i32 %d\n}\n";
    let checks = [
        "; CHECK: sub i32 %a, %b\n",
        "; CHECK: sub i32 %a, %b\n; CHECK: sdiv i32 %a, %b\n",
        "; CHECK: ret i32 %q\n",
        "; CHECK: %x = sub\n; CHECK: %y = sdiv\n; CHECK: ret i32 %y\n",
        "; CHECK: %x = add i32\n",
    ];
    for checks in checks {
        let project = matching(checks, output);
        assert!(
            refused(&project, "").contains("a check fails on more than names"),
            "{checks}"
        );
        project.warpcheck("run").exits(1).never_says("only value names differ");
    }
}

#[test]
fn each_kind_of_refusal() {
    let test = |start: &str| {
        Project::new(&[
            ("t.ll", &format!("{start}{FUNCTIONS}")),
            ("crash", "#!/bin/sh\nprintf 'define void @f() {\\n'\nkill -SEGV $$\n"),
        ])
    };
    let edited = |start: &str, options: &str, old: &str, new: &str| {
        let project = blessed(start, options);
        edit(&project, old, new);
        refused(&project, "--llvm 19")
    };
    let varying = "; RUN: grep -c . %s | sed 's/.*/define i32 @f() {\\n  ret i32 &\\n}/' | FileCheck %s\n";
    let messages = [
        refused(&test("; RUN: %S/crash | FileCheck %s\n"), ""),
        refused(&test("; RUN: not --crash %S/crash | FileCheck %s\n"), ""),
        refused(&test("; RUN: sleep 60 | FileCheck %s\n"), "--timeout 1"),
        refused(&test(&format!("{OPT}; XFAIL: *\n")), "--llvm 19"),
        refused(&test("; RUN: true\n"), ""),
        refused(&test("; RUN: echo text | FileCheck %s\n"), ""),
        refused(&test(&format!("{OPT}; CHECK: udiv\n")), "--llvm 19"),
        refused(&test(&format!("{OPT}; CHECK-NXT: ret\n")), "--llvm 19"),
        refused(
            &test(&format!("{OPT}; RUN: opt -S < %s | sed 's/@/@x/' | FileCheck %s\n")),
            "--llvm 19",
        ),
        refused(&test(CELLS), "--llvm 19 --only wgmma"),
        refused(&test(varying), ""),
        edited(OPT, "--llvm 14,19", "%x, 3", "%x, 5"),
        edited(
            OPT,
            "--llvm 19",
            "; warpcheck bless: end\n",
            "; CHECK-NOT: mine\n; warpcheck bless: end\n",
        ),
        edited(OPT, "--llvm 19", "; warpcheck bless: begin first\n", ""),
    ];
    insta::assert_snapshot!(messages.join("--------\n"));
}

#[track_caller]
fn assert_is_no_renaming(project: &Project, options: &str) {
    assert!(
        refused(project, options).contains("a check fails on more than names"),
        "{}",
        project.read("t.ll")
    );
    project
        .warpcheck(&format!("run {options}"))
        .exits(1)
        .never_says("only value names differ");
}

#[test]
fn another_value_is_no_renaming() {
    for test in [
        include_str!("cases/operands-rotated.ll"),
        include_str!("cases/other-value.ll"),
        include_str!("cases/other-number.ll"),
    ] {
        assert_is_no_renaming(&Project::new(&[("t.ll", test)]), "--llvm 22");
    }
    let sums =
        "define i32 @f(i32 %0, i32 %1) {\n  %add1 = add i32 %0, 1\n  %add2 = add i32 %0, 2\n  ret i32 %add2\n}\n";
    let blocks =
        "define i32 @f(i1 %c) {\n  br i1 %c, label %bb2, label %bb1\nbb1:\n  ret i32 1\nbb2:\n  ret i32 2\n}\n";
    let loads =
        "define i32 @f(ptr %p) {\n  %x.4 = load i32, ptr %p\n  %x.5 = load i32, ptr %p\n  %d = sub i32 %x.5, %x.4\n}\n";
    let ptx =
        ".visible .func f()\n{\n\tld.param.u32 %r1, [a];\n\tld.param.u32 %r2, [b];\n\tsub.s32 %r3, %r2, %r1;\n}\n";
    for (checks, output) in [
        ("ret i32 %add1", sums),
        ("%add1 = add i32 | ret i32 %add1", sums),
        ("add i32 %1, 1", sums),
        ("add i32 %a, 1", sums),
        ("ret i32 %product", sums),
        ("ret i32 %add3", sums),
        ("%d = load i32 | sub i32 %x.5, %d", loads),
        ("label %bb1, label %bb2", blocks),
        ("br i1 %c, label %bb1, | bb1:", blocks),
        ("sub i32 %x.1, %x.2", loads),
        ("sub.s32 %r3, %r1, %r2", ptx),
        ("sub.s32 %r9, %r7, %r8", ptx),
    ] {
        let checks: String = checks
            .split(" | ")
            .map(|pattern| format!("; CHECK: {pattern}\n"))
            .collect();
        assert_is_no_renaming(&matching(&checks, output), "");
    }
    let unordered = "; CHECK-DAG: %x.4 = load\n; CHECK-DAG: %x.5 = load\n; CHECK: sub i32 %x.4, %x.5\n";
    assert_is_no_renaming(&matching(unordered, loads), "");
}

#[test]
fn values_that_the_checks_define_may_shift_or_trade_names() {
    let shifted =
        "define i32 @f(i32 %a) {\n  %1 = xor i32 %a, 9\n  %2 = add i32 %a, 1\n  %3 = add i32 %2, 1\n  ret i32 %3\n}\n";
    let traded =
        ".visible .func f()\n{\n\tld.param.u32 %r2, [a];\n\tld.param.u32 %r1, [b];\n\tsub.s32 %r3, %r2, %r1;\n}\n";
    for (checks, output) in [
        (
            "; CHECK: %1 = add i32\n; CHECK: %2 = add i32 %1, 1\n; CHECK: ret i32 %2\n",
            shifted,
        ),
        (
            "; CHECK: ld.param.u32 %r1, [a]\n; CHECK: ld.param.u32 %r2, [b]\n; CHECK: sub.s32 %r3, %r1, %r2\n",
            traded,
        ),
    ] {
        let project = matching(checks, output);
        project.warpcheck("run").exits(1).says("only value names differ");
        project.warpcheck("bless t.ll").exits(0);
        project.warpcheck("run").exits(0);
    }
}

#[test]
fn a_cell_that_passes_shows_which_value_a_name_stands_for() {
    let with_new_body = |body: &str| {
        let function = |body: &str| format!("define i32 @f(i32 %a, i32 %b) {{\n{body}\n}}\n");
        let runs = "; RUN: FileCheck %s < %S/Inputs/%if llvm19 %{old%} %else %{new%}\n; CHECK: ret i32 %sub1\n";
        let old = function("  %sub1 = sub i32 %a, %b\n  ret i32 %sub1");
        Project::new(&[("t.ll", runs), ("Inputs/old", &old), ("Inputs/new", &function(body))])
    };
    let same = with_new_body("  %sub1 = sub i32 %b, %a\n  %0 = sub nsw i32 %a, %b\n  ret i32 %0");
    same.warpcheck("run --llvm 19,22")
        .exits(1)
        .says("only value names differ");
    same.warpcheck("bless t.ll --llvm 19,22").exits(0);
    assert_is_no_renaming(
        &with_new_body("  %sub2 = sub i32 %b, %a\n  ret i32 %sub2"),
        "--llvm 19,22",
    );
}

#[test]
fn a_swap_between_versions_shows_in_the_line_that_swaps() {
    let project = Project::new(&[("t.cu", include_str!("cases/swap-between-versions.cu"))]);
    project.warpcheck("bless t.cu --llvm 19").exits(0);
    let diff = project.warpcheck("bless t.cu --diff --llvm 19,22").exits(0).text;
    let line_of = |start: &str, words: &str| {
        let found = diff
            .lines()
            .find(|line| line.starts_with(start) && line.contains(words));
        found.unwrap_or_else(|| panic!("no `{start}` line has `{words}` in:\n{diff}"))
    };
    assert!(
        line_of("+// CHECK-PTX-FROM", "diff_param_0").contains("[[R1:"),
        "{diff}"
    );
    assert!(
        line_of("+// CHECK-PTX-FROM", "sub.s32").ends_with("[[R2]], [[R1]];"),
        "{diff}"
    );
    assert!(
        line_of("+// CHECK-PTX-BEFORE", "sub.s32").ends_with("[[R1]], [[R2]];"),
        "{diff}"
    );
}

#[test]
fn a_variable_follows_its_value_when_definitions_or_branches_change_places() {
    let project = blessed(OPT, "--llvm 19");
    edit(&project, "label %yes, label %no", "label %no, label %yes");
    let changed = changes(&project, "--llvm 19");
    assert!(
        changed.len() == 2 && changed[1].contains("label %[[NO:[^ ,]+]], label %[[YES:"),
        "{changed:?}"
    );
    let loads = |first: &str, second: &str| {
        format!(
            "define i32 @f(ptr %p, ptr %q) {{\n  %1 = load i32, ptr %{first}\n  %2 = load i32, ptr %{second}\n  \
             %3 = sub i32 %1, %2\n  ret i32 %3\n}}\n"
        )
    };
    let project = matching("", &loads("p", "q"));
    project.warpcheck("bless t.ll").exits(0);
    project.write("Inputs/out", loads("q", "p"));
    let changed = changes(&project, "");
    assert!(
        changed
            .iter()
            .any(|line| line.starts_with('+') && line.contains("sub i32 [[TMP2]], [[TMP1]]")),
        "{changed:?}"
    );
}

/// A test whose second run, which confirms the new checks, waits for the file `go`.
fn stopping_in_confirmation() -> Project {
    let wait = "#!/bin/sh\ncd \"$(dirname \"$(realpath \"$0\")\")\"\nmkdir first 2> /dev/null && exit\n\
        touch confirming\nuntil [ -e go ]; do sleep 0.05; done";
    Project::new(&[("t.ll", &format!("; RUN: %S/wait\n{OPT}{FUNCTIONS}")), ("wait", wait)])
}

#[test]
fn an_edit_that_is_saved_while_bless_confirms_stays() {
    let project = stopping_in_confirmation();
    let before = project.read("t.ll");
    let mut bless = project.starting("bless t.ll --llvm 19").spawn().unwrap();
    project.wait_for("confirming");
    assert_eq!(project.read("t.ll"), before);
    let edited = before + "; mine\n";
    project.write("t.ll", &edited);
    project.write("go", "");
    assert_eq!(bless.wait().unwrap().code(), Some(1));
    assert_eq!(project.read("t.ll"), edited);
}

#[test]
fn no_signal_leaves_unconfirmed_checks() {
    for sent in [Signal::INT, Signal::KILL] {
        let project = stopping_in_confirmation();
        let before = project.read("t.ll");
        let mut bless = project.starting("bless t.ll --llvm 19").spawn().unwrap();
        project.wait_for("confirming");
        signal(&bless, sent);
        assert!(!bless.wait().unwrap().success());
        assert_eq!(project.read("t.ll"), before);
        assert_eq!(project.folder.read_dir().unwrap().count(), 4);
    }
}

#[test]
fn checks_are_confirmed_with_the_tests_name_and_neighbours() {
    let source = "// RUN: clang -O2 -S -emit-llvm %s -I %S/../Inputs -o - | FileCheck %s\n#include \"near.h\"\n\
        #include \"far.h\"\nint size(void) { return sizeof(__FILE_NAME__) + NEAR + FAR; }\n";
    let project = Project::new(&[
        ("sub/t.c", source),
        ("sub/near.h", "#define NEAR 10"),
        ("Inputs/far.h", "#define FAR 100"),
    ]);
    project.warpcheck("bless sub --llvm 19").exits(0);
    assert!(project.read("sub/t.c").contains("ret i32 114"));
    assert_eq!(project.read("sub/near.h"), "#define NEAR 10");
}

#[test]
fn confirming_changes_none_of_the_tests_inputs() {
    let runs = "; RUN: cp -r %S/Inputs %t && echo changed > %t/a && cp -a %s.in %t.in && echo changed > %t.in\n\
        ; RUN: find %S/Inputs -name a | count 1\n; RUN: opt -S %s | FileCheck %S/t.ll\n";
    let project = Project::new(&[
        ("t.ll", &format!("{runs}{FUNCTIONS}")),
        ("Inputs/a", "mine"),
        ("t.ll.in", "mine"),
    ]);
    project
        .warpcheck("bless t.ll --llvm 19")
        .exits(0)
        .says("1 file changed");
    assert_eq!([project.read("Inputs/a"), project.read("t.ll.in")], ["mine"; 2]);
}

#[test]
fn every_part_of_an_instruction_tells_two_values_apart() {
    for (old, new) in [
        ("fcmp fast olt float %f, 0.0", "fcmp fast ogt float %f, 0.0"),
        (
            "atomicrmw add ptr %p, i32 1 monotonic",
            "atomicrmw sub ptr %p, i32 1 monotonic",
        ),
        ("getelementptr i32, ptr %p, i64 1", "getelementptr i8, ptr %p, i64 1"),
        ("add i32 %a, %b", "add i32 %b, 1"),
    ] {
        let output = |name: &str, value: &str| {
            format!(
                "define void @f(i32 %a, i32 %b, float %f, ptr %p) {{\n  {name} = {value}\n  call void @use({name})\n}}\n"
            )
        };
        for checks in ["; CHECK: @use(%v1)\n", "; CHECK: %v1 = \n; CHECK: @use(%v1)\n"] {
            let project = matching(
                &format!("; RUN: FileCheck %s < %S/Inputs/new\n{checks}"),
                &output("%v1", old),
            );
            project.write("Inputs/new", output("%v2", new));
            assert_is_no_renaming(&project, "");
        }
    }
}

#[test]
fn a_block_called_name_is_part_of_its_function() {
    let output = |used: &str| {
        format!(
            "define i32 @f() {{\n  %a = add i32 1, 2\n  %b = add i32 3, 4\nname: ; preds = %0\n  ret i32 {used}\n}}\n"
        )
    };
    let checks = "; CHECK: %x = add i32 1, 2\n; CHECK: name{{:}}\n; CHECK: ret i32 %x\n";
    for (used, status) in [("%a", 0), ("%b", 1)] {
        let project = Project::new(&[("checks", checks), ("output", &output(used))]);
        project
            .warpcheck("check checks --any-names --input-file output")
            .exits(status);
    }
}

#[test]
fn each_native_function_has_its_own_names() {
    let function =
        |name: &str, register: &str| format!("\t.type {name},@function\n{name}:\n\tinc {register}\n.Lfunc_end:\n");
    let output = function("f", "%r8") + &function("g", "%r9");
    let checks = "CHECK: f:\nCHECK: inc %r10\nCHECK: g:\nCHECK: inc %r10\n";
    let project = Project::new(&[("checks", checks), ("output", &output)]);
    project
        .warpcheck("check checks --any-names --input-file output")
        .exits(0);
}
