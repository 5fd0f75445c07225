//! `lint --accept`, and what `lint` and `run` then let through.

use crate::ECHO;
use crate::common::Project;

const FILE: &str = "warpcheck.accepted";
const DEAD: &str = "; CHECK-NETX: ret\n";
/// Only a run shows that this line never calls FileCheck.
const UNHEEDED: &str = "; RUN: echo add || FileCheck %s\n";

fn accepted(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.warpcheck("run").exits(1);
    project.warpcheck("lint --accept").exits(0).says("wrote");
    project.warpcheck("lint").exits(0).never_says("stale");
    project.warpcheck("run").exits(0);
    project
}

fn with_dead_line() -> String {
    format!("{ECHO}{DEAD}")
}

#[test]
fn writes_sorted_entries_under_a_version() {
    let text = format!("{UNHEEDED}{ECHO}{DEAD}; CHEKC: add\n{DEAD}");
    let project = accepted(&[("b.ll", &text), ("a/a.ll", &with_dead_line())]);
    let expected = r#"# Dead checks accepted by `warpcheck lint --accept`, format 1
["a/a.ll","lint","; CHECK-NETX: ret"]
["b.ll","lint","; CHECK-NETX: ret"]
["b.ll","lint","; CHECK-NETX: ret"]
["b.ll","lint","; CHEKC: add"]
["b.ll","run","; RUN: echo add || FileCheck %s"]
"#;
    assert_eq!(project.read(FILE), expected);
    project.warpcheck("run").says("5 accepted dead checks");
    project.warpcheck("lint").says("4 accepted dead checks");
    for again in ["lint --accept", "lint --accept --no-run", "lint --accept a"] {
        project.warpcheck(again).exits(0);
        assert_eq!(project.read(FILE), expected);
    }
}

#[test]
fn entries_survive_moves() {
    let project = accepted(&[("suite/sub/t.ll", &format!("{UNHEEDED}{ECHO}{DEAD}"))]);
    let moved = format!("\u{feff}\t;  CHECK-NETX:\tret \n\n{ECHO}  {UNHEEDED}").replace('\n', "\r\n");
    project.write("suite/sub/t.ll", moved.trim_end());
    std::fs::create_dir(project.path("moved")).unwrap();
    std::fs::rename(project.path("suite"), project.path("moved/suite")).unwrap();
    let entries = project.read(FILE).replace('\n', "\r\n");
    std::fs::remove_file(project.path(FILE)).unwrap();
    project.write("moved/warpcheck.accepted", format!("\u{feff}{}", entries.trim_end()));
    for command in ["lint", "run", "run moved/suite/sub/t.ll", "lint --accept moved/suite"] {
        project.warpcheck(command).exits(0).never_says("stale");
    }
}

#[test]
fn a_second_identical_line_is_new() {
    for line in [DEAD, UNHEEDED] {
        let project = accepted(&[("t.ll", &format!("{ECHO}{line}"))]);
        project.write("t.ll", format!("{ECHO}{line}{line}"));
        project.warpcheck("run").gives("t.ll", "FAIL").says("t.ll:4:");
        project.write("t.ll", format!("{ECHO}{line}"));
        project.write("other.ll", format!("{ECHO}{line}"));
        project.warpcheck("run").gives("other.ll", "FAIL").gives("t.ll", "PASS");
    }
}

#[test]
fn a_new_line_is_not_folded_into_accepted_ones() {
    let project = accepted(&[("t.ll", &with_dead_line())]);
    project.write("t.ll", with_dead_line() + "; CHECK-NETX: sub\n");
    for command in ["lint", "run"] {
        project
            .warpcheck(command)
            .exits(1)
            .says("t.ll:4:")
            .never_says("t.ll:3:");
    }
}

#[test]
fn stale_entries_are_reported_and_dropped() {
    let text = with_dead_line();
    let unheeded = format!("{UNHEEDED}{ECHO}");
    let project = accepted(&[
        ("a/mended.ll", &text),
        ("a/gone.ll", &text),
        ("a/run.ll", &unheeded),
        ("b/gone.ll", &text),
    ]);
    project.write("a/mended.ll", ECHO);
    project.write("a/run.ll", ECHO);
    std::fs::remove_file(project.path("a/gone.ll")).unwrap();
    std::fs::remove_file(project.path("b/gone.ll")).unwrap();
    project
        .warpcheck("lint a")
        .exits(0)
        .says("a/mended.ll no longer has")
        .says("a/gone.ll is gone")
        .says("3 stale");
    project.warpcheck("lint --accept a").exits(0);
    project.warpcheck("lint").says("b/gone.ll is gone").says("1 stale");
    project.warpcheck("lint --accept").says("0 accepted");
    project.warpcheck("lint").never_says("stale");
}

#[test]
fn a_test_that_does_not_run_keeps_its_entries() {
    let project = accepted(&[("t.ll", &format!("{UNHEEDED}{ECHO}"))]);
    let before = project.read(FILE);
    project.write("t.ll", format!("; RUN: no-such-tool\n{UNHEEDED}{ECHO}"));
    project
        .warpcheck("lint --accept")
        .says("failed or was skipped in 1 file");
    assert_eq!(project.read(FILE), before);
}

#[test]
fn only_accept_runs_a_test() {
    let project = Project::new(&[("t.ll", "; RUN: touch %S/ran\n")]);
    project.warpcheck("lint").exits(0);
    project.warpcheck("lint --accept --no-run").exits(0);
    assert!(!project.path("ran").exists());
    project.warpcheck("lint --accept").says("running 1 file");
    assert!(project.path("ran").exists() && !project.path(FILE).exists());
}

#[test]
fn real_faults_still_fail() {
    let project = Project::new(&[
        ("late.ll", &format!("{UNHEEDED}{ECHO}; RUN: false\n")),
        ("mismatch.ll", &format!("{ECHO}{DEAD}; CHECK: sub\n")),
        ("pattern.ll", &format!("{ECHO}; CHECK: {{{{\n")),
        ("empty.ll", DEAD),
    ]);
    project.warpcheck("lint --accept").exits(1).says("2 faults");
    project.warpcheck("lint").exits(1).says("2 faults");
    project
        .warpcheck("run")
        .gives("late.ll", "FAIL")
        .says("`false` failed")
        .gives("mismatch.ll", "FAIL")
        .gives("pattern.ll", "FAIL")
        .gives("empty.ll", "UNRESOLVED");
}

#[test]
fn gives_the_verdicts_of_allowing_dead_checks() {
    let matrix = "; MATRIX: nvptx arch=sm_70 opt=O2\n; CHECK: define\n";
    let kernel = crate::KERNEL;
    let project = Project::new(&[
        ("not.ll", "; RUN: not llc missing.ll\n"),
        ("xfail.ll", "; XFAIL: *\n; RUN: llc --no-such-flag < %s\n"),
        ("pattern.ll", &format!("; XFAIL: *\n{ECHO}; CHECK: {{{{\n")),
        ("own.ll", "; RUN: FileCheck %s < %s\n; CHECK: add\n"),
        ("shared.ll", "; RUN: FileCheck %S/Inputs/c < %S/Inputs/c\n"),
        ("Inputs/c", "CHECK: add\n"),
        (
            "cells.ll",
            &format!("{matrix}{DEAD}{kernel}").replace("CHECK-NETX", "CHEKC-NEXT"),
        ),
        (
            "flag.ll",
            &format!("{matrix}; XFAIL: *\n; FLAGS: --no-such-flag\n{kernel}"),
        ),
    ]);
    let strict = project.warpcheck("run --llvm 19").codes;
    let allowed = project.warpcheck("run --llvm 19 --allow-dead-checks").exits(0).codes;
    assert_eq!(strict.values().filter(|code| *code == "FAIL").count(), 7);
    project.warpcheck("lint --accept --llvm 19").exits(0);
    assert_eq!(project.warpcheck("run --llvm 19").exits(0).codes, allowed);
    project.warpcheck("lint").exits(0).never_says("stale");
}

#[test]
fn the_file_goes_to_the_top_of_the_suite_and_is_no_test() {
    let config = "suffixes = [\".ll\", \".accepted\"]\n";
    let project = Project::new(&[("s/warpcheck.toml", config), ("s/sub/t.ll", &with_dead_line())]);
    project
        .warpcheck("lint --accept s/sub")
        .says("wrote s/warpcheck.accepted");
    assert_eq!(project.warpcheck("run s s/warpcheck.accepted").exits(0).codes.len(), 1);
}

#[test]
fn a_damaged_file_is_an_error_and_stays() {
    let project = accepted(&[("t.ll", &with_dead_line())]);
    let good = project.read(FILE);
    for (text, cause, line) in [
        (format!("{good}<<<<<<< HEAD\n"), "merge conflict", 3),
        (good[..good.len() - 5].to_owned(), "damaged", 2),
        (good.replace("format 1", "format 2"), "has format 2", 1),
        ("my notes\n".to_owned(), "one that warpcheck wrote", 1),
    ] {
        project.write(FILE, &text);
        for command in ["lint", "run", "lint --accept"] {
            let place = format!("{FILE}:{line}:");
            project.warpcheck(command).exits(2).says(cause).says(&place);
        }
        assert_eq!(project.read(FILE), text);
    }
}

#[test]
fn an_entry_does_not_depend_on_the_output() {
    let project = accepted(&[
        (
            "t.ll",
            "; RUN: cat %S/Inputs/out | FileCheck %s --implicit-check-not='ld.local|st.local'\n; CHECK: ret\n",
        ),
        ("Inputs/out", "ld.local.u32 %r1, [x];\nret\n"),
    ]);
    project.write("Inputs/out", "mov\nld.local.b32 %r7, [x];\nret\n");
    project.warpcheck("run").exits(0).says("1 accepted dead check");
}
