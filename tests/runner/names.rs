//! A test's name in the place of a path.

use crate::STORE_IR;
use crate::common::Project;

fn suite() -> Project {
    let launch = "// MATRIX: nvptx arch=sm_70\n// BUFFER: x i32[1]\n// LAUNCH: k<<<1, 1>>>(x)\n// EXPECT: x = 7\n\
        extern \"C\" __global__ void k(int *p) { *p = 7; }\n";
    Project::new(&[
        ("suite/warpcheck.toml", ""),
        (
            "suite/sub/t.ll",
            &format!("; MATRIX: nvptx\n; CHECK: define\n{STORE_IR}"),
        ),
        ("suite/launch.cu", launch),
        ("suite/a::b.test", "RUN: true"),
    ])
}

#[test]
fn run_takes_names_from_the_suite_or_from_here_beside_paths() {
    let project = suite();
    let names =
        "sub/t.ll::llvm19-new-sm_75-O1 suite/sub/t.ll::llvm22-new-sm_70-O2 launch.cu::llvm19-new-sm_70-O0::emulate";
    let ran = project.warpcheck(&format!("run {names} suite/a::b.test")).exits(0);
    assert_eq!(
        Vec::from_iter(ran.codes.keys()),
        [
            "a::b.test",
            "launch.cu::llvm19-new-sm_70-O0::emulate",
            "sub/t.ll::llvm19-new-sm_75-O1",
            "sub/t.ll::llvm22-new-sm_70-O2"
        ]
    );
    let ran = project.warpcheck("run suite/a::b.test::llvm22 --llvm 19 --llvm 22");
    ran.exits(0).says("running 1 test\n").gives("a::b.test::llvm22", "PASS");
}

#[test]
fn a_name_that_two_suites_have_is_an_error() {
    let project = Project::new(&[
        ("new/warpcheck.toml", ""),
        ("new/t.test", "RUN: true"),
        ("old/warpcheck.toml", ""),
        ("old/t.test", "RUN: false"),
    ]);
    for command in ["run t.test", "repro t.test"] {
        let ran = project.warpcheck(command).exits(2);
        ran.says("t.test could be in new/t.test or in old/t.test");
    }
    project.warpcheck("repro old/t.test").exits(1);
}

#[test]
fn a_name_that_matches_nothing_is_an_error_even_beside_one_that_does() {
    let project = suite();
    for command in ["run", "run --list", "bless", "lint"] {
        for (name, message) in [
            (
                "sub/t.ll::llvm19-new-sm_70-02",
                "did you mean `sub/t.ll::llvm19-new-sm_70-O",
            ),
            ("sub/t.ll::llvm19-new-sm_70-O2::emulate", "there is no test"),
            ("sub/t.ll::llvm19-legacy-sm_70-O2", "no legacy pass manager"),
            ("sub/u.ll::llvm19-new-sm_70-O2", "found no file"),
            ("sub/t.ll::llvm19-new-sm_75-O1 suite", "not among the usual cells"),
        ] {
            let ran = project.warpcheck(&format!("{command} sub/t.ll::llvm19-new-sm_70-O0 {name}"));
            ran.exits(2).says(message);
        }
    }
}

#[test]
fn a_command_for_one_test_says_why_its_cell_cannot_exist() {
    let project = suite();
    for command in ["repro", "bisect", "show"] {
        let ran = project.warpcheck(&format!("{command} sub/t.ll::llvm19-legacy-sm_70-O2"));
        ran.exits(2).says("no legacy pass manager");
    }
}

#[test]
fn lint_reads_the_whole_file_of_a_name() {
    let project = suite();
    let ran = project.warpcheck("lint sub/t.ll::llvm19-new-sm_70-O2");
    ran.exits(0).says("no faults in 1 file");
    project.write(
        "suite/sub/t.ll",
        format!("; MATRIX: nvptx\n; CHECK-PXT: st\n{STORE_IR}"),
    );
    let ran = project.warpcheck("lint sub/t.ll::llvm19-new-sm_70-O2");
    ran.exits(1).says("--> suite/sub/t.ll:2");
}

#[test]
fn bless_writes_for_the_named_cell_alone() {
    let project = Project::new(&[("t.ll", &format!("; MATRIX: nvptx\n{STORE_IR}"))]);
    project
        .warpcheck("bless t.ll::llvm19-new-sm_70-O2 --output PTX")
        .exits(0);
    let blessed = project.read("t.ll");
    assert!(
        blessed.contains("written for llvm=19 pm=new arch=sm_70 opt=O2"),
        "{blessed}"
    );
    assert!(
        blessed.contains("CHECK-PTX") && !blessed.contains("store i32 7, ptr"),
        "{blessed}"
    );
    project.warpcheck("run t.ll::llvm19-new-sm_70-O2").exits(0);
    project
        .warpcheck("bless t.ll::llvm19-new-sm_70-O2::validate")
        .exits(0)
        .says("1 unchanged");
}

#[test]
fn a_file_whose_name_holds_the_separator_is_found_by_its_tests_name() {
    let project = suite();
    project.write("suite/a", "");
    project.warpcheck("run a::b.test").exits(0).gives("a::b.test", "PASS");
    project.warpcheck("repro a::b.test").exits(0).says("PASS: a::b.test");
}

#[test]
fn the_comparison_of_cells_runs_only_if_it_is_asked_for() {
    let project = suite();
    project.write(
        "t.cu",
        project.read("suite/launch.cu").replace("EXPECT: x = 7", "AGREE: x"),
    );
    project.warpcheck("run t.cu::").exits(2).says("there is no test t.cu::");
    project.warpcheck("run t.cu::agree --filter-out agree").exits(2);
    project.warpcheck("run t.cu::agree --filter other").exits(2);
    let ran = project.warpcheck("run t.cu::agree").exits(0);
    assert_eq!(Vec::from_iter(ran.codes.keys()), ["t.cu::agree"]);
}
