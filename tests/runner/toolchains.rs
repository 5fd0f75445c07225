//! The compiler under test is the one that is named, and a cell is compiled as its name says.

use crate::common::{BINARY, Project};
use crate::{SCALE, STORE_IR};

const CELL: &str = "t.cu::llvm19-new-sm_80-O2";

/// Gives the folder `bin` these tools of LLVM 19, and no others.
fn with_build(project: Project, tools: &[&str]) -> Project {
    for tool in tools {
        project.write(&format!("bin/{tool}"), format!("#!/bin/sh\nexec {tool}-19 \"$@\""));
    }
    project
}

#[test]
fn a_folder_without_clang_says_so() {
    let project = with_build(Project::new(&[("t.cu", SCALE)]), &["llc"]);
    let ran = project
        .warpcheck("run --llvm patched=bin")
        .exits(2)
        .says("patched has no clang in $PROJECT/bin");
    ran.gives("t.cu::patched-new-sm_80-O2", "UNSUPPORTED")
        .never_says("pass manager");
}

#[test]
fn a_folder_lends_no_tool_to_a_run_line_or_a_script() {
    let project = Project::new(&[
        (
            "own.test",
            "REQUIRES: nvptx-registered-target, llvm19\nRUN: llc --version\nRUN: sh -c 'llc --version'",
        ),
        ("versioned.test", "RUN: opt-19 --version"),
        ("line.test", "RUN: opt --version"),
        ("excused.test", "XFAIL: *\nRUN: opt --version"),
        ("script.test", "RUN: sh -c 'llvm-nm --version'"),
        ("linker.test", "RUN: not ld.lld"),
        ("system/llvm-nm", "#!/bin/sh"),
        ("system/ld.lld", "#!/bin/sh\nexit 1"),
        (
            "suite/warpcheck.toml",
            "[environment]\nPATH = '${folder}/tools:${env:PATH}'",
        ),
        ("suite/tools/mlir-opt", "#!/bin/sh"),
        ("suite/added.test", "RUN: mlir-opt"),
    ]);
    let project = with_build(project, &["llc"]);
    let path = format!(
        "{}:{}",
        project.path("system").display(),
        std::env::var("PATH").unwrap()
    );
    let ran = project.finish(
        project
            .command(BINARY)
            .args(["run", "--llvm", "./bin"])
            .env("PATH", path),
    );
    let passed: Vec<_> = ran
        .codes
        .iter()
        .filter(|(_, code)| *code != "FAIL")
        .map(|(name, _)| name)
        .collect();
    assert_eq!(passed, ["added.test", "own.test", "versioned.test"], "{}", ran.text);
}

#[test]
fn a_folder_lends_no_validator_and_no_translator() {
    let test = "// MATRIX: amdgpu arch=gfx90a opt=O2 pm=new\n// CHECK: define\n__global__ void k() {}";
    let project = with_build(Project::new(&[("t.hip", test)]), &["clang"]);
    let step = "t.hip::llvm19-new-gfx90a-O2::validate";
    project
        .warpcheck("run --llvm ./bin")
        .gives(step, "UNSUPPORTED")
        .says("has no llvm-mc in");
    project
        .warpcheck("run --llvm ./bin --tool llvm-mc=llvm-mc-19")
        .gives(step, "PASS");
    project.write(
        "t.cl",
        "// MATRIX: spirv opt=O2 pm=new\n// CHECK: define\nkernel void k() {}",
    );
    project.write("old/clang", "#!/bin/sh\nexec clang-14 \"$@\"");
    project
        .warpcheck("run t.cl --llvm ./old")
        .exits(2)
        .says("no SPIR-V backend");
}

#[test]
fn a_module_for_another_target_fails_every_step() {
    let project = Project::new(&[("t.cu", SCALE)]);
    for target in ["sm_08", "sm_70"] {
        let script =
            format!("#!/bin/bash\nset -o pipefail\nclang-19 \"$@\" | sed 's/^.target sm_80/.target {target}/'");
        project.write("clang", script);
        let said = format!("the module's target is {target}, and the cell's is sm_80");
        project
            .warpcheck("run --llvm 19 --tool clang=./clang")
            .exits(1)
            .gives(CELL, "FAIL")
            .says(&said);
        project
            .warpcheck("run --llvm 19 --tool clang=./clang --filter validate")
            .exits(1)
            .says(&said);
    }
    project.write("t.cu", format!("// XFAIL: *\n{SCALE}"));
    project.warpcheck("run --llvm 19 --tool clang=./clang").exits(1);
}

#[test]
fn each_format_is_held_to_its_cell() {
    let project = Project::new(&[
        (
            "t.hip",
            "// MATRIX: amdgpu arch=gfx90a opt=O2 pm=new\n// CHECK: define\n__global__ void k() {}",
        ),
        (
            "t.cl",
            "// MATRIX: spirv opt=O2 pm=new\n// CHECK: define\nkernel void k() {}",
        ),
        ("t.cu", &format!("// FLAGS: -emit-llvm\n{SCALE}")),
        (
            "swap",
            "#!/bin/bash\nset -- \"${@/=gfx90a/=gfx908}\"\nexec \"${0##*/}-22\" \"${@/spirv64/spirv32}\"",
        ),
    ]);
    for tool in ["clang", "llc"] {
        project.write(&format!("bin/{tool}"), project.read("swap"));
    }
    let ran = project
        .warpcheck("run --llvm 22 --tool clang=bin/clang --tool llc=bin/llc")
        .says("0 passed, 3 failed");
    ran.says("is gfx908, and the cell's is gfx90a")
        .says("is spirv32, and the cell's is spirv64")
        .says("the module is LLVM IR, which is not what ptxas validates");
}

#[test]
fn a_tool_that_no_test_could_call_is_an_error() {
    let project = Project::new(&[
        ("t.cu", SCALE),
        ("t.test", "llc is only mentioned here.\nRUN: cat %s | opt --version"),
    ]);
    let ran = project.warpcheck("run --llvm 19 --tool clnag=/bin/false").exits(2);
    ran.says("no test calls the tool `clnag`").says("did you mean `clang`?");
    for args in [
        "run --tool llc=",
        "run t.cu --tool opt=",
        "run t.test --tool clang=",
        "bless t.cu --tool llc=",
    ] {
        project
            .warpcheck(&format!("{args}/bin/false --llvm 19"))
            .exits(2)
            .says("no test calls the tool");
    }
    project
        .warpcheck("run --llvm 19 --tool not=/bin/false")
        .exits(2)
        .says("part of the shell");
    project.write("t.cl", "// MATRIX: spirv\n// CHECK: define\nkernel void k() {}");
    for args in ["--llvm 22 --tool llvm-spirv=", "--llvm 14 --tool llc="] {
        project
            .warpcheck(&format!("run t.cl {args}/bin/false"))
            .exits(2)
            .says("no test calls the tool");
    }
}

#[test]
fn a_tool_is_replaced_wherever_a_test_calls_it() {
    let project = Project::new(&[
        ("warpcheck.toml", "substitutions = [['%hidden', 'first']]"),
        ("a.test", "RUN: %hidden"),
        ("b.test", "RUN: %if true %{ second %}"),
        ("c.test", "RUN: %S/Inputs/script"),
        ("d.test", "RUN: cat %s | grep replaced"),
        ("Inputs/script", "#!/bin/sh\nthird"),
        ("tool", "#!/bin/sh\necho replaced"),
    ]);
    let tools = "--tool first=./tool --tool second=./tool --tool third=./tool --tool cat=./tool";
    project.warpcheck(&format!("run {tools}")).exits(0).says("4 passed");
    project.warpcheck(&format!("run {tools} --filter a.test")).exits(0);
    project.write("tool", "#!/bin/sh\nexit 1");
    project
        .warpcheck(&format!("run {tools}"))
        .says("4 failed")
        .says("repro a.test --tool first=./tool\n");
    project.write("a.test", "RUN: true");
    project.warpcheck("run --failed").exits(1);
    project.warpcheck("run --failed").says("running 3 tests");
}

#[test]
fn a_script_in_a_matrix_file_gets_the_replaced_tool() {
    let matrix = "[backend.mine]\nlanguages = ['ll']\noutputs = ['IR']\n\
        [[backend.mine.step]]\nmakes = 'IR'\nrun = ['sh', '-c', 'opt -S \"$0\"', '{source}']";
    let test = format!("; MATRIX: mine\n; CHECK: store\n{STORE_IR}");
    let project = Project::new(&[("warpcheck.toml", matrix), ("t.ll", &test)]);
    project.warpcheck("run --tool opt=opt-19").exits(0);
    project.warpcheck("run --tool opt=/bin/false").exits(1);
}

#[test]
fn flags_cannot_contradict_the_cell() {
    let project = Project::new(&[("t.cu", include_str!("../cases/flags-override-the-cell.cu"))]);
    let ran = project
        .warpcheck("run --llvm 22")
        .exits(1)
        .gives("t.cu::llvm22-new-sm_80-O0", "UNRESOLVED");
    ran.says("`-O3` contradicts the cell, which has opt=O0").says("t.cu:2");
    project.write("flags.rsp", "-DX -O1");
    let axis = "[[backend.nvptx.axis]]\nname = 'math'\nvalues = ['exact', 'fast']\ndefault = ['exact']\n\
        [[backend.nvptx.flags]]\nname = 'clang'\nwhen = 'fast'\nadd = ['-ffast-math']";
    project.write("warpcheck.toml", axis);
    let run = |flags: &str| {
        project.write("t.cu", format!("// FLAGS: {flags}\n{SCALE}"));
        project.warpcheck("run --llvm 14 --axis pm=new --filter exact$")
    };
    for flags in [
        "-Os",
        "-Xclang -O0",
        "-Xclang=-O0",
        "@%S/flags.rsp",
        "--cuda-gpu-arch=sm_70",
        "--offload-arch=sm_80,sm_70",
        "-Xclang -target-cpu -Xclang sm_70",
        "-flegacy-pass-manager",
        "-ffast-math",
    ] {
        run(flags).exits(1).says("contradicts the cell");
    }
    for flags in [
        "-O2",
        "--cuda-gpu-arch=sm_80",
        "-Xarch_host -O0",
        "-DLEVEL=-O3",
        "-fno-legacy-pass-manager",
    ] {
        run(flags).exits(0);
    }
}

#[test]
fn a_function_cannot_choose_another_processor_than_the_cell() {
    let test = "; MATRIX: amdgpu arch=gfx90a,gfx1030 opt=O2 pm=new\n; CHECK: define\n\
        define amdgpu_kernel void @k() #0 {\n  ret void\n}\nattributes #0 = { \"target-cpu\"=\"gfx90a\" }";
    let ran = Project::new(&[("t.ll", test)])
        .warpcheck("run --llvm 19")
        .gives("t.ll::llvm19-new-gfx90a-O2", "PASS");
    ran.gives("t.ll::llvm19-new-gfx1030-O2", "UNRESOLVED").says("t.ll:6");
}

#[test]
fn the_isa_features_hold_for_the_versions_that_ptxas_reads() {
    let project = Project::new(&[
        ("bogus.ll", include_str!("../cases/ptxas-isa.ll")),
        ("future.test", "REQUIRES: ptxas-isa-99.0\nRUN: true"),
    ]);
    let ran = project.finish(
        project
            .command(BINARY)
            .args(["run", "--llvm", "22"])
            .env("LLVM_PTXAS_EXECUTABLE", "ptxas"),
    );
    ran.gives("bogus.ll", "FAIL").gives("future.test", "UNSUPPORTED");
}
