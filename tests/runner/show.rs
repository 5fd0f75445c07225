//! `warpcheck show`.

use crate::STORE_IR;
use crate::common::{BINARY, Project};

const KERNEL: &str = "extern \"C\" __global__ void k(int *p) { *p = 7; }\n";

/// Standard output and standard error of a command that must succeed.
fn streams(project: &Project, args: &str) -> (String, String) {
    let output = project.command(BINARY).args(args.split(' ')).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{stderr}");
    (stdout, stderr)
}

#[test]
fn a_file_with_no_checks_shows_one_cell_and_keeps_warnings_apart() {
    let project = Project::new(&[(
        "t.cu",
        &format!("// MATRIX: nvptx arch=sm_80\n#warning careful\n{KERNEL}"),
    )]);
    let (ptx, messages) = streams(&project, "show t.cu --llvm 19 --llvm 22");
    assert!(ptx.contains(".entry k") && !ptx.contains("careful") && !ptx.contains("showing"));
    assert!(
        messages.contains("the PTX of t.cu::llvm22-new-sm_80-O2, one of 4 cells"),
        "{messages}"
    );
    assert!(messages.contains("warning: careful"), "{messages}");

    let (named, _) = streams(&project, "show t.cu::llvm22-new-sm_80-O2");
    assert_eq!(named, ptx);
}

#[test]
fn every_output_of_every_backend_can_be_shown() {
    let source = "// MATRIX: nvptx\n// MATRIX: amdgpu\n// MATRIX: spirv\n// CHECK: define\n\
        kernel void k(global int *p) { *p = 7; }\n";
    let project = Project::new(&[("t.cl", source)]);
    for (output, text) in [
        ("IR", "store i32 7"),
        ("ptx", ".entry k"),
        ("SASS", "EXIT"),
        ("ISA", "s_endpgm"),
        ("SPV", "OpEntryPoint"),
    ] {
        let (shown, _) = streams(&project, &format!("show t.cl --llvm 22 --output {output}"));
        assert!(shown.contains(text), "{shown}");
    }
    let (at_o1, _) = streams(&project, "show t.cl::llvm19-new-sm_75-O1::validate");
    assert!(at_o1.contains(".target sm_75"));
}

#[test]
fn dead_and_unreadable_checks_do_not_stop_it() {
    for check in [
        "CHECK-PXT: st",
        "CHECK-PTX: {{(}}",
        "CHECK-PTX-NEXT: st",
        "BUDGET: registrs < 3",
        "EXPECT:",
    ] {
        let project = Project::new(&[(
            "t.cu",
            &format!("// MATRIX: nvptx\n// FLAGS: -Dk=renamed\n// {check}\n{KERNEL}"),
        )]);
        let (ptx, _) = streams(&project, "show t.cu::llvm19-new-sm_70-O2");
        assert!(ptx.contains(".entry renamed"), "{check}");
    }
}

#[test]
fn a_file_that_is_here_comes_before_a_failure_of_the_same_name() {
    let project = Project::new(&[
        ("t.test", "RUN: echo here"),
        ("suite/warpcheck.toml", ""),
        ("suite/t.test", "RUN: echo there\nRUN: false"),
    ]);
    project.warpcheck("run suite").exits(1);
    assert_eq!(streams(&project, "show t.test").0, "here\n");
}

#[test]
fn what_cannot_be_shown_is_an_error() {
    let project = Project::new(&[
        ("t.cu", &format!("// MATRIX: nvptx\n{KERNEL}")),
        ("broken.cu", "// MATRIX: nvptx\nint f() { return 1 }\n"),
        ("backend.cu", "// MATRIX: nvtpx\n"),
    ]);
    for (args, status, message) in [
        ("t.cu --llvm 19 --output ISA", 2, "it has IR, PTX, SASS"),
        ("t.cu::llvm19-new-sm_70-O9", 2, "there is no test"),
        ("t.cu::llvm19-legacy-sm_70-O2", 2, "no legacy pass manager"),
        ("absent.cu", 2, "found no file"),
        ("backend.cu", 2, "nvtpx"),
        ("broken.cu --llvm 19", 1, "expected ';'"),
    ] {
        project.warpcheck(&format!("show {args}")).exits(status).says(message);
    }
}

#[test]
fn a_run_test_shows_what_filecheck_reads() {
    let script = "; RUN: opt -S < %s | FileCheck %s\n; RUN: llc -mtriple=nvptx64 < %s | FileCheck %s --check-prefix=ASM\n\
        ; CHECK: absent\n; ASM: absent\n";
    let project = Project::new(&[("t.ll", &format!("{script}{STORE_IR}"))]);
    assert!(streams(&project, "show t.ll --llvm 19").0.contains("store i32 7"));
    for output in ["2", "ASM"] {
        let (shown, _) = streams(&project, &format!("show t.ll --llvm 19 --output {output}"));
        assert!(shown.contains(".entry k"));
    }
    let ran = project.warpcheck("show t.ll --llvm 19 --output 3");
    ran.exits(2).says("2 is check 1 of line 2, with ASM");
}
