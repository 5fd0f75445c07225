//! `warpcheck repro`.

use crate::common::Project;
use crate::{CRASHING_IR, PASS_MANAGER_NAMES, STORE_IR};

#[test]
fn the_printed_command_works_and_its_script_needs_no_warpcheck() {
    let project = Project::new(&[
        ("my suite/warpcheck.toml", ""),
        ("my suite/sub/t.cu", PASS_MANAGER_NAMES),
    ]);
    let ran = project.warpcheck("run --llvm 14");
    let printed = ran
        .text
        .lines()
        .find_map(|line| line.strip_prefix("    warpcheck "))
        .unwrap();
    assert_eq!(printed, "repro sub/t.cu::llvm14-new-sm_70-O2 --in 'my suite'");
    project.warpcheck(printed).exits(1).says("CHECK found no match");
    let kept = "warpcheck-repro/sub/t.cu/llvm14-new-sm_70-O2";
    let outputs = project.read(&format!("{kept}/01-clang.ll")) + &project.read(&format!("{kept}/02-clang.ptx"));
    let again = project
        .command(project.path(&format!("{kept}/repro.sh")))
        .output()
        .unwrap();
    assert!(outputs.contains("%add.ptr.i.i12") && again.status.success());
    assert_eq!(String::from_utf8(again.stdout).unwrap(), outputs);
}

#[test]
fn a_name_is_taken_as_any_report_prints_it() {
    let project = Project::new(&[
        ("suite/warpcheck.toml", ""),
        ("suite/t.ll", &format!("; MATRIX: nvptx\n; CHECK: define\n{STORE_IR}")),
    ]);
    for name in [
        "t.ll::llvm19-new-sm_75-O1::validate",
        "PASS: t.ll::llvm22-new-sm_70-O2",
        "crate::gpu t.ll::llvm14-legacy-sm_70-O0",
    ] {
        project
            .warpcheck(&format!("repro {name}"))
            .exits(0)
            .says("PASS: t.ll::llvm");
    }
    project
        .warpcheck("repro t.ll::llvm19-legacy-sm_70-O0")
        .exits(2)
        .says("no legacy pass manager");
    project
        .warpcheck("repro t.ll::llvm19-new-sm_70-O0 --keep suite")
        .exits(2)
        .says("it already holds other files");
}

#[test]
fn a_run_test_keeps_every_stream_and_the_toolchain_that_it_failed_with() {
    let script = "; RUN: opt -S < %s | tee %t | llc -mtriple=nvptx64 | not grep absent\n; RUN: llc --version | FileCheck %s\n; CHECK: version 19\n";
    let project = Project::new(&[("t.ll", &format!("{script}{STORE_IR}"))]);
    project
        .warpcheck("run --llvm 22")
        .exits(1)
        .says("warpcheck repro t.ll --llvm 22");
    project.warpcheck("repro t.ll --keep kept").exits(1).says("LLVM 22");
    assert_eq!(project.read("kept/01-opt.ll"), project.read("kept/scratch/t.ll.tmp"));
    assert!(
        project.read("kept/01-opt.stdin.ll").contains("; RUN")
            && project.read("kept/04-grep.stdin.ptx").contains(".entry k")
    );
    project
        .finish(&mut project.command(project.path("kept/repro.sh")))
        .exits(1)
        .says("version 19");
}

#[test]
fn run_keeps_the_files_of_every_test_and_never_takes_them_for_tests() {
    let project = Project::new(&[
        ("a.test", "RUN: echo one > %t\nRUN: not false"),
        ("sub/b.test", "RUN: echo two | count 2"),
    ]);
    project.warpcheck("run --keep kept").exits(1);
    assert_eq!(project.read("kept/a.test/scratch/a.test.tmp"), "one\n");
    assert_eq!(
        project.read("kept/sub/b.test/statuses"),
        "01-echo: exit status 0\n02-count: exit status 1\n"
    );
    project.warpcheck("run --keep kept").says("running 2 tests");
}

#[test]
fn kept_files_are_named_for_what_they_hold() {
    let checks = "; MATRIX: nvptx\n; CHECK-SASS: EXIT\n";
    let project = Project::new(&[("t.ll", &format!("{checks}{STORE_IR}"))]);
    project
        .warpcheck("repro t.ll::llvm19-new-sm_80-O2 --keep kept")
        .exits(0);
    assert!(project.read("kept/01-opt.ll").contains("define"));
    assert!(project.read("kept/02-llc.ptx").contains(".entry k"));
    assert!(project.path("kept/03-ptxas.cubin").exists());
    assert!(project.read("kept/04-nvdisasm.sass").contains("EXIT"));
}

#[test]
fn a_folder_kept_under_the_earlier_names_is_still_cleared() {
    let ledger = "The files that warpcheck wrote in this folder:\n\
        {\"path\":\"01-echo.stdout\",\"contents\":{\"file\":{\"size\":1,\"checksum\":3904355907}},\"is_scratch\":false}\n";
    let project = Project::new(&[
        ("t.test", "RUN: true"),
        ("kept/.warpcheck-repro", ledger),
        ("kept/01-echo.stdout", "a"),
    ]);
    project.warpcheck("repro t.test --keep kept").exits(0);
    assert!(!project.path("kept/01-echo.stdout").exists());
}

#[test]
fn reduce_shrinks_a_crash_of_llc_or_clang() {
    let project = Project::new(&[
        (
            "matrix.ll",
            &format!("; MATRIX: amdgpu\n; CHECK: define\n{CRASHING_IR}"),
        ),
        (
            "run.ll",
            &format!("; RUN: llc -mtriple=amdgcn-amd-amdhsa %s -o %t\n{CRASHING_IR}"),
        ),
        (
            "clang.ll",
            &format!("; RUN: %clang --target=amdgcn-amd-amdhsa -nogpulib -S %s -o %t\n{CRASHING_IR}"),
        ),
    ]);
    for name in [
        "matrix.ll::llvm19-new-gfx90a-O0",
        "run.ll --llvm 19",
        "clang.ll --llvm 19",
    ] {
        project
            .warpcheck(&format!("repro {name} --reduce --keep kept"))
            .exits(1)
            .says("reduced the IR");
        let reduced = project.read("kept/reduced.ll");
        assert!(reduced.contains("spir_func") && !reduced.contains("@fine"), "{reduced}");
    }
}

#[test]
fn reduce_shrinks_a_refusal_and_needs_a_fault() {
    let source = "// MATRIX: nvptx\n// CHECK: define\nextern \"C\" __global__ void fine(int *p) { *p *= 3; }\n\
        extern \"C\" __global__ void refused() { asm volatile(\"no_such_instruction;\"); }";
    let project = Project::new(&[("t.cu", source)]);
    project
        .warpcheck("repro t.cu::llvm19-new-sm_70-O2::validate --reduce --keep kept")
        .exits(1)
        .says("reduced the IR");
    let reduced = project.read("kept/reduced.ll");
    assert!(
        reduced.contains("no_such_instruction") && !reduced.contains("@fine"),
        "{reduced}"
    );
    project
        .warpcheck("repro t.cu::llvm19-new-sm_70-O2 --reduce")
        .exits(2)
        .says("this test has none");
}
