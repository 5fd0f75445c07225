//! Which tests run: discovery, names, filters, axes, shards and earlier failures.

use std::collections::BTreeSet;

use crate::STORE_IR;
use crate::common::{BINARY, Project};

fn listed(project: &Project, args: &str) -> Vec<String> {
    project
        .warpcheck(&format!("run --list {args}"))
        .exits(0)
        .text
        .lines()
        .map(String::from)
        .collect()
}

fn matrix_project() -> Project {
    Project::new(&[(
        "t.ll",
        &format!("; MATRIX: nvptx opt=O2\n; MATRIX: amdgpu arch=gfx90a\n; CHECK: define\n{STORE_IR}"),
    )])
}

#[test]
fn names_start_at_the_outermost_config_or_else_the_working_folder() {
    let files = [
        "plain/a.test",
        "suite/sub/b.test",
        "suite/Inputs/c.test",
        "suite/.hidden.test",
        "suite/notes.md",
        "target/d.test",
    ];
    let project = Project::new(&files.map(|name| (name, "RUN: true")));
    [
        "suite/warpcheck.toml",
        "suite/sub/warpcheck.toml",
        "target/CACHEDIR.TAG",
    ]
    .iter()
    .for_each(|name| project.write(name, ""));
    assert_eq!(listed(&project, ""), ["plain/a.test", "sub/b.test"]);
    assert_eq!(listed(&project, "suite/sub suite/sub/b.test"), ["sub/b.test"]);
    project.write("sub/b.test", "RUN: true");
    assert_eq!(listed(&project, "sub suite"), ["sub/b.test", "suite/sub/b.test"]);
}

#[test]
fn a_python_file_is_a_test_only_with_a_run_comment() {
    let project = Project::new(&[("generator.py", "# RUN: true"), ("helper.py", "text = '; RUN: false'")]);
    assert_eq!(listed(&project, ""), ["generator.py"]);
}

#[test]
fn an_axis_keeps_the_cells_in_common_and_reaches_beyond_the_defaults() {
    let project = matrix_project();
    let cells = |axes: &str| listed(&project, &format!("--llvm 19 --axis pm=new --filter O.$ {axes}"));
    assert_eq!(
        cells("--axis backend=amdgpu"),
        ["t.ll::llvm19-new-gfx90a-O0", "t.ll::llvm19-new-gfx90a-O2"]
    );
    assert_eq!(cells("--axis arch=sm_75,gfx908"), ["t.ll::llvm19-new-sm_75-O2"]);
    assert_eq!(cells("--axis opt=O3"), ["t.ll::llvm19-new-gfx90a-O3"]);
    project
        .warpcheck("run --llvm 19 --axis llvm=22")
        .exits(2)
        .says("no toolchain of this run is LLVM 22");
    project.write("r.test", "RUN: true");
    assert_eq!(
        listed(&project, "r.test --llvm 19,22 --axis llvm=22"),
        ["r.test::llvm22"]
    );
}

#[test]
fn variables_stand_in_for_flags() {
    let project = matrix_project();
    let variables = [
        ("WARPCHECK_LLVM", "14,22"),
        ("WARPCHECK_AXIS", "pm=new arch=sm_70"),
        ("WARPCHECK_DEVICE", "none"),
    ];
    let ran = project
        .finish(project.command(BINARY).arg("run").envs(variables))
        .exits(0)
        .says("devices are switched off");
    ran.says("4 passed, 0 failed, 2 skipped")
        .gives("t.ll::llvm22-new-sm_70-O2", "PASS");
}

#[test]
fn a_labelled_toolchain_names_its_cells() {
    let project = matrix_project();
    let bindir = project.finish(project.command("llvm-config-19").arg("--bindir")).text;
    let cells = listed(
        &project,
        &format!("--llvm 19 --llvm patched={} --filter new-sm_70-O2$", bindir.trim()),
    );
    assert_eq!(cells, ["t.ll::llvm19-new-sm_70-O2", "t.ll::patched-new-sm_70-O2"]);
    project
        .warpcheck(&format!("run --llvm {} --axis pm=legacy", bindir.trim()))
        .exits(2)
        .says("no toolchain of this run has the legacy pass manager");
}

#[test]
fn a_cell_that_can_never_exist_is_no_test() {
    let project = matrix_project();
    let cells = listed(&project, "--llvm 14 --llvm 19 --filter sm_70-O2$");
    assert_eq!(
        cells,
        [
            "t.ll::llvm14-legacy-sm_70-O2",
            "t.ll::llvm14-new-sm_70-O2",
            "t.ll::llvm19-new-sm_70-O2"
        ]
    );
    let ran = project
        .warpcheck("run --llvm 14 --llvm 19 --axis pm=legacy --filter sm_70")
        .exits(0);
    ran.says("; pass managers: legacy, new\nllvm19: ")
        .says("; pass manager: new\n")
        .never_says("llvm19-");
}

#[test]
fn a_test_with_only_such_cells_is_a_visible_skip() {
    let old = format!("; MATRIX: nvptx pm=legacy\n; CHECK: store\n{}", crate::STORE_IR);
    let project = Project::new(&[("old.ll", &old), ("ok.test", "RUN: true")]);
    let ran = project
        .warpcheck("run --llvm 19")
        .exits(0)
        .gives("old.ll", "UNSUPPORTED");
    assert_eq!(
        ran.says("LLVM 19 has no legacy pass manager")
            .says("Ran in no cell:\n  old.ll\n")
            .codes
            .len(),
        2
    );
    for asked in [
        "run --axis pm=legacy,new",
        "run ok.test --axis pm=legacy",
        "run --axis pm=legacy --list",
    ] {
        project
            .warpcheck(&format!("{asked} --llvm 19"))
            .exits(2)
            .says("no toolchain of this run has the legacy");
    }
}

#[test]
fn a_line_with_only_such_cells_is_a_visible_skip() {
    let lines = "; MATRIX: nvptx arch=sm_80 opt=O2\n; MATRIX: amdgpu pm=legacy";
    let project = Project::new(&[("t.ll", &format!("{lines}\n; CHECK: store\n{}", crate::STORE_IR))]);
    let ran = project.warpcheck("run --llvm 19").exits(0);
    ran.gives("t.ll::llvm19-new-sm_80-O2", "PASS")
        .gives("t.ll::amdgpu", "UNSUPPORTED");
}

#[test]
fn failed_names_a_failure_that_other_toolchains_cannot_run() {
    let checks = "; MATRIX: nvptx arch=sm_80 opt=O2\n; CHECK: store\n; CHECK-LEGACY: absent";
    let project = Project::new(&[("t.ll", &format!("{checks}\n{}", crate::STORE_IR))]);
    project.warpcheck("run --llvm 14").exits(1);
    project
        .warpcheck("run --failed --llvm 19")
        .says("t.ll::llvm14-legacy-sm_80-O2 failed in the last run");
}

#[test]
fn shards_partition_the_suite_whatever_else_is_in_it() {
    let project = matrix_project();
    (0..40).for_each(|index| project.write(&format!("{index}.test"), "RUN: true"));
    let shards: Vec<_> = (1..=3)
        .map(|index| listed(&project, &format!("--llvm 19 --shard {index}/3")))
        .collect();
    let (mut together, mut all) = (shards.concat(), listed(&project, "--llvm 19"));
    together.sort();
    all.sort();
    assert_eq!(together, all);
    assert!(shards.iter().all(|shard| shard.len() > 8));
    assert_eq!(listed(&project, "--llvm 19 --num-shards 3 --run-shard 2"), shards[1]);
    let fewer: BTreeSet<_> = listed(&project, "--llvm 19 --shard 1/3 --filter-out ^1")
        .into_iter()
        .collect();
    assert_eq!(
        fewer,
        shards[0]
            .iter()
            .filter(|name| !name.starts_with('1'))
            .cloned()
            .collect()
    );
    project.warpcheck("run 0.test --shard 1/1000").exits(0).says("0 passed");
}

#[test]
fn failed_runs_the_last_failures_with_their_options() {
    let failing = "UNSUPPORTED: mode=skipped\nRUN: %if mode=strict %{ test -e %S/mended %}";
    let project = Project::new(&[("bad.test", failing), ("good.test", "RUN: true")]);
    project.warpcheck("run -D mode=strict").exits(1);
    project.warpcheck("run --failed").exits(1).says("running 1 test\n");
    project.warpcheck("run --failed -D mode=skipped").exits(2);
    project.write("mended", "");
    project
        .warpcheck("run --failed -D mode=strict")
        .exits(0)
        .gives("bad.test", "PASS");
    project.warpcheck("run --failed").exits(2);
}

#[test]
fn failed_keeps_the_names_that_told_two_suites_apart() {
    let project = Project::new(&[
        ("a/warpcheck.toml", ""),
        ("a/t.test", "RUN: true"),
        ("b/warpcheck.toml", ""),
        ("b/t.test", "RUN: test -e %S/mended"),
    ]);
    project.warpcheck("run a b").gives("b/t.test", "FAIL");
    project.warpcheck("run --failed").exits(1).gives("b/t.test", "FAIL");
    project.write("b/mended", "");
    project.warpcheck("run --failed").exits(0).gives("b/t.test", "PASS");
    project.warpcheck("run --failed").says("no test failed");
}

#[test]
fn failed_names_a_failure_whose_file_is_gone() {
    let project = Project::new(&[("a.test", "RUN: false"), ("b.test", "RUN: false")]);
    project.warpcheck("run").exits(1);
    std::fs::remove_file(project.path("a.test")).unwrap();
    project.warpcheck("run --failed").says("a.test failed in the last run");
}

#[test]
fn max_failures_skips_the_rest() {
    let project = Project::new(&["a.test", "b.test", "c.test"].map(|name| (name, "RUN: false")));
    project
        .warpcheck("run -j1 --max-failures 1")
        .exits(1)
        .says("0 passed, 1 failed, 0 skipped, 2 not run");
}
