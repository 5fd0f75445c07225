//! A tool, probe or validator that misbehaves, or a machine that runs out of something, is no skip and no pass.

use crate::common::{BINARY, Project, Ran};
use crate::{SCALE, STORE_IR};

const CELL: &str = "t.cu::llvm19-new-sm_80-O2";
const LOADER: &str = "echo 'llc: error while loading shared libraries: libLLVM.so' >&2; exit 127";

/// Ways to misbehave, each with what the message must then quote.
const FAULTS: [(&str, &str); 6] = [
    (
        "echo 'tool fatal : Memory allocation failure' >&2; exit 255",
        "Memory allocation failure",
    ),
    (LOADER, "libLLVM.so"),
    ("echo 'the licence has expired' >&2; exit 1", "the licence has expired"),
    ("echo gibberish", "gibberish"),
    ("kill -SEGV $$", "SIGSEGV"),
    ("exit 0", "printed nothing"),
];

fn with_path(project: &Project, args: &str) -> Ran {
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    project.finish(project.command(BINARY).args(args.split(' ')).env("PATH", path))
}

#[test]
fn a_named_toolchain_that_is_broken_stops_the_run() {
    for (fault, quoted) in FAULTS {
        let project = Project::new(&[("t.cu", SCALE), ("bin/clang", &format!("#!/bin/sh\n{fault}"))]);
        project
            .warpcheck("run --llvm 22 --llvm patched=bin")
            .exits(2)
            .says(quoted)
            .never_says("{version}");
    }
}

#[test]
fn a_broken_toolchain_on_path_is_not_passed_over() {
    let project = Project::new(&[
        ("t.cu", SCALE),
        ("asks.test", "REQUIRES: nvptx-registered-target\nRUN: true"),
        ("excused.test", "XFAIL: !asserts\nRUN: false"),
        ("plain.test", "UNSUPPORTED: my-feature\nRUN: true"),
        ("bin/clang", &format!("#!/bin/sh\n{LOADER}")),
        ("bin/llvm-config", &format!("#!/bin/sh\n{LOADER}")),
    ]);
    let ran = with_path(&project, "run")
        .says("libLLVM.so")
        .gives("t.cu", "UNRESOLVED");
    ran.gives("asks.test", "UNRESOLVED")
        .gives("excused.test", "UNRESOLVED")
        .gives("plain.test", "PASS");
    with_path(&project, "run t.cu --llvm 19").exits(2).says("libLLVM.so");
}

#[test]
fn a_probe_that_fails_for_an_unknown_reason_fails_its_cells() {
    for (fault, quoted) in FAULTS {
        let project = Project::new(&[("t.cu", SCALE), ("clang", &format!("#!/bin/sh\n{fault}"))]);
        let ran = project
            .warpcheck("run --llvm 19 --tool clang=./clang")
            .exits(1)
            .says(quoted);
        ran.gives(CELL, "UNRESOLVED").never_says("UNSUPPORTED");
        project
            .warpcheck("bless t.cu --llvm 19 --tool clang=./clang")
            .exits(1)
            .says(quoted);
    }
}

#[test]
fn a_users_probe_says_no_in_the_usual_ways_or_in_its_own() {
    let code = |script: &str, more: &str| {
        let config = format!("[[backend.nvptx.probe]]\nfeature = 'mine'\nrun = ['sh', '-c', '{script}']\n{more}");
        let project = Project::new(&[
            ("warpcheck.toml", &config),
            ("t.cu", &format!("// REQUIRES: mine\n{SCALE}")),
        ]);
        project.warpcheck("run --llvm 19 --filter O2$").codes[CELL].clone()
    };
    assert_eq!(code("true", ""), "PASS");
    assert_eq!(code("false", ""), "UNSUPPORTED");
    assert_eq!(code("clang-19 -fno-such-flag", ""), "UNSUPPORTED");
    assert_eq!(code("echo nope; exit 3", ""), "UNRESOLVED");
    assert_eq!(code("echo nope; exit 3", "says_no = ['nope']"), "UNSUPPORTED");
    assert_eq!(code("no-such-program", "says_no = ['']"), "UNRESOLVED");
}

/// The code of a test in `folder` that requires `condition`, where the probe `mine` looks for `files`.
fn code_where_probed(folder: &str, files: &str, condition: &str) -> String {
    let config = format!("[[backend.nvptx.probe]]\nfeature = 'mine'\nfiles = ['{files}']");
    let project = Project::new(&[
        (&format!("{folder}/warpcheck.toml"), &config),
        (&format!("{folder}/library.bc"), ""),
        (&format!("{folder}/t.cu"), &format!("// REQUIRES: {condition}\n{SCALE}")),
    ]);
    let mut command = project.command(BINARY);
    command.args(["run", "--llvm", "19", "--filter", "O2$"]);
    let ran = project.finish(command.env("LIBRARIES", project.path(folder)));
    ran.codes[CELL].clone()
}

#[test]
fn a_probe_finds_files_in_a_folder_of_any_name_and_refuses_a_malformed_glob() {
    assert_eq!(code_where_probed("build[1]", "{folder}/*.bc", "mine"), "PASS");
    assert_eq!(code_where_probed("build[1", "{env:LIBRARIES}/*.bc", "mine"), "PASS");
    assert_eq!(code_where_probed("build", "{env:UNSET}/*.bc", "mine"), "UNSUPPORTED");
    assert_eq!(code_where_probed("build", "{folder}/[a-z.bc", "mine"), "UNRESOLVED");
}

#[test]
fn a_regex_in_a_condition_sees_probes_and_toolkits() {
    let code = |files, condition| code_where_probed("suite", files, condition);
    assert_eq!(code("{folder}/*.bc", "{{mine|theirs}}"), "PASS");
    assert_eq!(code("{folder}/*.so", "{{mine|theirs}}"), "UNSUPPORTED");
    assert_eq!(code("{folder}/*.bc", "cuda{{1[0-9]}}"), "PASS");
    assert_eq!(code("{folder}/*.bc", "cuda{{[0-9]}}"), "UNSUPPORTED");
}

#[test]
fn a_step_that_cannot_read_the_module_of_a_passing_cell_fails() {
    let config = "[backend.odd]\nlanguages = ['ll']\noutputs = ['ODD']\ndevice = 'opencl'\n\
        [[backend.odd.step]]\nmakes = 'ODD'\nrun = ['echo', 'no known format']";
    let project = Project::new(&[
        ("warpcheck.toml", config),
        ("t.ll", "; MATRIX: odd\n; CHECK-ODD: known\n"),
    ]);
    let ran = project.warpcheck("run").exits(1).says("cannot be inspected");
    ran.gives("t.ll::odd", "PASS").gives("t.ll::odd::device", "FAIL");
}

#[test]
fn a_validator_that_misbehaves_fails_even_where_a_refusal_is_expected() {
    let tests = [
        ("ptxas", "t.cu", SCALE),
        (
            "spirv-val",
            "t.cl",
            "// MATRIX: spirv opt=O2\n// CHECK: define\nkernel void k() {}",
        ),
        (
            "llvm-mc",
            "t.hip",
            "// MATRIX: amdgpu arch=gfx90a opt=O2\n// CHECK: define\n__global__ void k() {}",
        ),
    ];
    for (validator, file, test) in tests {
        for (fault, quoted) in FAULTS {
            let test = format!("// XFAIL: validate\n{test}");
            let project = Project::new(&[(file, &test), ("fake", &format!("#!/bin/sh\n{fault}"))]);
            let args = format!("run --llvm 22 --axis pm=new --filter validate --tool {validator}=./fake");
            project.warpcheck(&args).exits(1).says(quoted).says("UNRESOLVED");
        }
    }
}

#[test]
fn a_validator_that_misbehaves_only_on_the_module_fails() {
    for (fault, quoted) in FAULTS {
        let script = format!("#!/bin/sh\ncase $* in *module) {fault}; exit ;; esac\nexec ptxas \"$@\"");
        let project = Project::new(&[("t.cu", &format!("// XFAIL: validate\n{SCALE}")), ("fake", &script)]);
        let ran = project.warpcheck("run --llvm 19 --tool ptxas=./fake").says(quoted);
        ran.gives(&format!("{CELL}::validate"), "UNRESOLVED");
    }
}

#[test]
fn doctor_finds_a_broken_tool_that_planning_never_asks() {
    let project = Project::new(&[("fake", "#!/bin/sh\nkill -SEGV $$")]);
    for tool in ["nvdisasm", "spirv-as", "llvm-objdump"] {
        let ran = project.warpcheck(&format!("doctor --llvm 22 --device none --tool {tool}=./fake"));
        ran.exits(1).says("Broken:").says("fake --version` failed");
    }
}

#[test]
fn a_broken_ptxas_switches_no_run_line_off() {
    for (fault, quoted) in FAULTS {
        let test = "RUN: true\nRUN: %if ptxas-sm_90 %{ false %}";
        let project = Project::new(&[("t.test", test), ("fake", &format!("#!/bin/sh\n{fault}"))]);
        project
            .warpcheck("run --tool ptxas=./fake")
            .gives("t.test", "UNRESOLVED")
            .says(quoted);
    }
}

#[test]
fn neither_not_nor_xfail_excuses_a_tool_that_cannot_start() {
    let project = Project::new(&[
        ("not.test", "RUN: not llc"),
        ("piped.test", "RUN: not llc 2>&1 | FileCheck %s\nCHECK: error"),
        ("xfail.test", "XFAIL: *\nRUN: llc"),
        ("shell.test", "RUN: not sh -c 'llc 2>&1'"),
        ("absent.test", "XFAIL: *\nRUN: no-such-program"),
        ("program.test", "RUN: not %S/mine 2>&1 | grep shared"),
        ("mine", &format!("#!/bin/sh\n{}", LOADER.replace("llc", "mine"))),
        ("llc.sh", &format!("#!/bin/sh\n{LOADER}")),
    ]);
    let ran = project
        .warpcheck("run --tool llc=./llc.sh")
        .says("1 passed, 5 failed")
        .says("libLLVM.so");
    ran.gives("program.test", "PASS");
}

#[test]
fn xfail_does_not_excuse_garbage() {
    let test = format!("; MATRIX: nvptx arch=sm_70 opt=O2 pm=new\n; XFAIL: inspect\n; CHECK: define\n{STORE_IR}");
    let llc = "#!/bin/sh\ncase $* in *help*) exec llc-19 \"$@\" ;; esac\necho gibberish";
    let project = Project::new(&[("t.ll", &test), ("llc", llc)]);
    project
        .warpcheck("run --llvm 19 --tool llc=./llc")
        .gives("t.ll::llvm19-new-sm_70-O2", "FAIL");
}

#[test]
fn running_out_of_space_is_no_expected_failure() {
    let project = Project::new(&[
        ("not.test", "RUN: not cp %s %S/full"),
        ("xfail.test", "XFAIL: *\nRUN: cp %s %S/full"),
        ("piped.test", "RUN: not cp %s %S/full 2>&1 | FileCheck %s\nCHECK: error"),
        (
            "quoted.c",
            "// RUN: not clang-19 -fsyntax-only %s\n#error: Too many open files",
        ),
        ("meant.test", "RUN: not cp %s /dev/full"),
    ]);
    std::os::unix::fs::symlink("/dev/full", project.path("full")).unwrap();
    let ran = project
        .warpcheck("run")
        .says("No space left on device")
        .gives("meant.test", "PASS");
    let ran = ran.gives("not.test", "UNRESOLVED").gives("xfail.test", "UNRESOLVED");
    ran.gives("piped.test", "UNRESOLVED").gives("quoted.c", "PASS");
    project.write("t.cu", SCALE);
    let mut without_scratch = project.command(BINARY);
    without_scratch
        .args(["run", "t.cu", "meant.test", "--llvm", "19"])
        .env("TMPDIR", "/dev/full/tmp");
    project
        .finish(&mut without_scratch)
        .exits(1)
        .says("0 passed")
        .says("Not a directory");
    let script = "\"$0\" run meant.test > /dev/full";
    project
        .finish(project.command("sh").args(["-c", script, BINARY]))
        .exits(2)
        .says("No space left on device");
}

fn with_descriptors(project: &Project, limit: &str, args: &str) -> Ran {
    project.finish(
        project
            .command("sh")
            .args(["-c", &format!("ulimit {limit} && exec \"$0\" {args}"), BINARY]),
    )
}

#[test]
fn many_workers_raise_the_descriptor_limit_or_hold_back() {
    let project = Project::new(&[]);
    for index in 0..60 {
        project.write(&format!("{index}.test"), "RUN: sleep 0.05 | sort | uniq");
    }
    for limit in ["-Sn 40", "-n 100"] {
        with_descriptors(&project, limit, "run -j 60")
            .exits(0)
            .says("60 passed");
    }
}

#[test]
fn too_few_descriptors_never_make_a_skip() {
    let project = Project::new(&[
        ("t.cu", SCALE),
        ("t.test", "REQUIRES: nvptx-registered-target\nRUN: not llc -x"),
    ]);
    let codes = with_descriptors(&project, "-n 256", "run --llvm 19 --device none")
        .exits(0)
        .codes;
    for limit in 5..24 {
        let ran = with_descriptors(&project, &format!("-n {limit}"), "run --llvm 19 --device none");
        assert!(
            ran.status != 0 && ran.text.contains("Too many open files") || ran.codes == codes,
            "{}",
            ran.text
        );
    }
}

#[test]
fn a_tool_that_is_in_the_folder_and_cannot_be_run_is_broken() {
    let project = Project::new(&[
        ("t.cu", SCALE),
        ("bin/llc", "#!/bin/sh\nexec llc-19 \"$@\""),
        ("bin/clang", "data"),
    ]);
    project.warpcheck("run --llvm ./bin").exits(1).says("Permission denied");
    std::fs::remove_file(project.path("bin/clang")).unwrap();
    std::os::unix::fs::symlink("gone", project.path("bin/clang")).unwrap();
    project.warpcheck("run --llvm ./bin").exits(1).says("No such file");
}

#[test]
fn a_list_that_breaks_off_is_no_answer() {
    let clang =
        "#!/bin/sh\ncase $* in *cpus*) echo 'Available CPUs for this target:'; exit 1 ;; esac\nexec clang-19 \"$@\"";
    let project = Project::new(&[("t.cu", SCALE), ("clang", clang)]);
    project
        .warpcheck("run --llvm 19 --tool clang=./clang")
        .gives(CELL, "UNRESOLVED");
}

#[test]
fn no_negative_check_passes_on_garbage() {
    let test = "// MATRIX: spirv opt=O2 pm=new\n// CHECK-SPV-NEVER: OpFMul\nkernel void k() {}";
    let project = Project::new(&[("t.cl", test), ("fake", "#!/bin/sh\necho gibberish")]);
    project
        .warpcheck("run --llvm 22 --tool spirv-dis=./fake")
        .exits(1)
        .says("its SPV is not SPIR-V assembly");
}

#[test]
fn a_builtin_may_be_made_to_write_to_a_full_device() {
    let project = Project::new(&[
        ("excused.test", "RUN: echo x | not FileCheck %s 2> /dev/full\nCHECK: y"),
        ("fails.test", "RUN: echo x > /dev/full"),
    ]);
    let ran = project.warpcheck("run").exits(1).says("No space left");
    ran.gives("excused.test", "PASS");
}
