//! MATRIX tests: cells, prefixes, names, inspection and expected failures.

use crate::common::{BINARY, Project};
use crate::{CRASHING_IR, PASS_MANAGER_NAMES, STORE_IR, path_without};

const ALL: &str = "--llvm 14 --llvm 19 --llvm 22 --device none";

fn ir_test(directives: &str) -> Project {
    Project::new(&[(
        "t.ll",
        &format!("; MATRIX: nvptx arch=sm_70 opt=O2\n{directives}\n{STORE_IR}"),
    )])
}

#[test]
fn a_literal_name_holds_under_one_pass_manager_only() {
    let ran = Project::new(&[("t.cu", PASS_MANAGER_NAMES)])
        .warpcheck("run --llvm 14 --device none -j1 -s")
        .exits(1);
    let ran = ran
        .gives("t.cu::llvm14-legacy-sm_70-O2", "PASS")
        .gives("t.cu::llvm14-new-sm_70-O2", "FAIL");
    insta::assert_snapshot!(ran.steady_text());
}

#[test]
fn a_wildcard_or_any_names_holds_everywhere_and_a_wrong_glob_nowhere() {
    let with = |name: &str| {
        Project::new(&[(
            "t.cu",
            &PASS_MANAGER_NAMES.replace("}} %add.ptr.i.i15,", &format!("}}}} {name},")),
        )])
    };
    let cells =
        ["llvm14-legacy", "llvm14-new", "llvm19-new", "llvm22-new"].map(|cell| format!("t.cu::{cell}-sm_70-O2"));
    for (name, flags, code) in [
        ("[[%add.ptr*]]", "", "PASS"),
        ("%add.ptr.i.i15", "--any-names", "PASS"),
        ("[[%sub.ptr*]]", "", "FAIL"),
    ] {
        let ran = with(name)
            .warpcheck(&format!("run {ALL} {flags} --filter O2$"))
            .never_says("llvm19-legacy");
        cells.iter().fold(ran, |ran, cell| ran.gives(cell, code));
    }
}

#[test]
fn any_names_still_sees_swapped_operands() {
    let test = |operands: &str| {
        let checks = format!("// CHECK: %x = load\n// CHECK: %y = load\n// CHECK: %lone = sub nsw i32 {operands}\n");
        let kernel = "__global__ void k(int *p) { p[2] = p[0] - p[1]; }";
        Project::new(&[(
            "t.cu",
            &format!("// MATRIX: nvptx arch=sm_70 opt=O2\n// NAMES: any\n{checks}{kernel}"),
        )])
    };
    test("%x, %y")
        .warpcheck(&format!("run {ALL} -v"))
        .exits(0)
        .says("appear once, and so match any value: %lone");
    test("%y, %x")
        .warpcheck(&format!("run {ALL}"))
        .exits(1)
        .says("fails in every cell that ran");
}

#[test]
fn the_two_values_of_pm_run_different_pass_managers() {
    let clang = "// MATRIX: nvptx arch=sm_70 opt=O2\n// FLAGS: -Xclang -fdebug-pass-manager -mllvm -debug-pass=Structure\n\
        // CHECK: define\n__global__ void k() {}";
    let opt = format!("; MATRIX: nvptx arch=sm_70 opt=O2\n; FLAGS: -time-passes\n; CHECK: define\n{STORE_IR}");
    let project = Project::new(&[("t.cu", clang), ("t.ll", &opt)]);
    let messages = |file: &str, manager: &str, tool: &str| {
        project
            .warpcheck(&format!("repro {file}::llvm14-{manager}-sm_70-O2 --keep kept"))
            .exits(0);
        std::fs::read_to_string(project.path(&format!("kept/01-{tool}.stderr"))).unwrap_or_default()
    };
    // Each manager has its own words for the same pass.
    let (of_new, of_legacy) = ("Running pass: InstCombinePass", "Combine redundant instructions");
    let (new, legacy) = (messages("t.cu", "new", "clang"), messages("t.cu", "legacy", "clang"));
    assert!(new.contains(of_new) && !new.contains(of_legacy), "{new}");
    assert!(legacy.contains(of_legacy) && !legacy.contains(of_new), "{legacy}");
    let (new, legacy) = (messages("t.ll", "new", "opt"), messages("t.ll", "legacy", "opt"));
    assert!(new.contains("InstCombinePass") && !new.contains(of_legacy), "{new}");
    assert!(
        legacy.contains(of_legacy) && !legacy.contains("InstCombinePass"),
        "{legacy}"
    );
}

#[test]
fn a_prefix_is_on_only_in_its_own_cells() {
    let directives = "; MATRIX: nvptx arch=sm_70,sm_75,sm_80 opt=O2\n; CHECK: define\n\
        ; CHECK-PTX-SM_70-SM_75-LEGACY: absent\n; CHECK-PTX-FROM_LLVM22-SM_80-NEVER: .target\n";
    let ran =
        Project::new(&[("t.ll", &format!("{directives}{STORE_IR}"))]).warpcheck(&format!("run {ALL} --filter O2$"));
    let failed: Vec<_> = ran
        .codes
        .iter()
        .filter(|(_, code)| *code == "FAIL")
        .map(|(name, _)| name)
        .collect();
    assert_eq!(
        failed,
        [
            "t.ll::llvm14-legacy-sm_70-O2",
            "t.ll::llvm14-legacy-sm_75-O2",
            "t.ll::llvm22-new-sm_80-O2"
        ]
    );
    ran.says("fails this way only where pm=legacy and arch=sm_70,sm_75");
}

#[test]
fn never_covers_the_matched_text_and_not_does_not() {
    ir_test("; CHECK: store i32\n; CHECK-NOT: store")
        .warpcheck("run --llvm 19")
        .exits(0);
    ir_test("; CHECK: store i32\n; CHECK-NEVER: store")
        .warpcheck("run --llvm 19")
        .exits(1);
}

#[test]
fn inspection_runs_unasked_and_can_be_waived() {
    let run = |source: &str, directives: &str| {
        let test = format!("; MATRIX: nvptx arch=sm_70 opt=O2\n; CHECK: define\n{directives}\n{source}");
        Project::new(&[("t.ll", &test)]).warpcheck("run --llvm 19 --device none --axis pm=new")
    };
    let (refused, unresolved) = (
        include_str!("../cases/driver-refuses.ll"),
        include_str!("../cases/unresolved-extern.ll"),
    );
    run(refused, "").exits(1).says("`suq.array_size` in `count_layers`");
    run(refused, "; WAIVE: known-bad because this test is about the driver").exits(0);
    run(refused, "; WAIVE: known-bad suq.depth because it is another one").exits(1);
    run(refused, "; XFAIL: *").gives("t.ll::llvm19-new-sm_70-O2", "FAIL");
    run(refused, "; XFAIL: inspect")
        .exits(0)
        .gives("t.ll::llvm19-new-sm_70-O2", "XFAIL");
    run(unresolved, "")
        .says("undefined function `runtime_set_profiler`")
        .gives("t.ll::llvm19-new-sm_70-O2::validate", "FAIL");
    run(unresolved, "; XFAIL: inspect || validate")
        .exits(0)
        .gives("t.ll::llvm19-new-sm_70-O2::validate", "XFAIL");
    let mangled = Project::new(&[("t.cu", include_str!("../cases/mangled-export.cu"))]);
    mangled
        .warpcheck("run --llvm 22 --axis arch=sm_70 --axis opt=O2")
        .exits(1)
        .says("_Z20runtime_set_profilerPPvS_");
}

#[test]
fn an_opencl_kernel_is_exported_on_every_backend() {
    let test = |name: &str| {
        format!(
            "// MATRIX: nvptx arch=sm_70\n// MATRIX: amdgpu arch=gfx90a\n// MATRIX: spirv\n// EXPORTS: {name}\nkernel void k() {{}}"
        )
    };
    let args = "run --llvm 22 --axis opt=O2 --device none";
    Project::new(&[("t.cl", &test("k"))])
        .warpcheck(args)
        .exits(0)
        .says("6 passed");
    Project::new(&[("t.cl", &test("other"))])
        .warpcheck(args)
        .exits(1)
        .says("3 passed, 3 failed");
}

#[test]
fn xfail_excuses_the_compiler_and_not_the_test() {
    let cell = "t.ll::llvm19-new-sm_70-O2";
    let run = |directives| ir_test(directives).warpcheck("run --llvm 19");
    run("; XFAIL: new && O2\n; CHECK: absent")
        .exits(0)
        .gives(cell, "XFAIL")
        .gives(&format!("{cell}::validate"), "UNSUPPORTED");
    run("; XFAIL: legacy\n; CHECK: absent").gives(cell, "FAIL");
    run("; XFAIL: *\n; CHECK: define").exits(1).gives(cell, "XPASS");
    run("; XFAIL: *\n; FLAGS: --no-such-flag\n; CHECK-PTX: {{(}}")
        .exits(1)
        .gives(cell, "UNRESOLVED");
}

#[test]
fn a_budget_is_checked_with_the_validator() {
    let step = "t.ll::llvm19-new-sm_70-O2::validate";
    ir_test("; CHECK: define\n; BUDGET: registers <= 32, spills = 0")
        .warpcheck("run --llvm 19")
        .gives(step, "PASS");
    ir_test("; CHECK: define\n; BUDGET: registers <= 1")
        .warpcheck("run --llvm 19")
        .gives(step, "FAIL")
        .says("t.ll:3");
}

#[test]
fn a_missing_validator_is_a_skip() {
    let project = ir_test("; CHECK: define");
    let without_ptxas = project.finish(
        project
            .command(BINARY)
            .args(["run", "--llvm", "19"])
            .env_remove("CUDA_PATH")
            .env("PATH", path_without("ptxas")),
    );
    without_ptxas
        .exits(0)
        .gives("t.ll::llvm19-new-sm_70-O2::validate", "UNSUPPORTED");
    project.write("warpcheck.toml", "ptxas = './absent'");
    project.warpcheck("run --llvm 19").exits(2).says("there is no ptxas at");
}

#[test]
fn a_replaced_tool_is_the_one_that_runs() {
    let project = ir_test("; CHECK: define");
    project.write(
        "broken",
        "#!/bin/sh\ncase $* in *help*|*version*) exec llc-19 \"$@\" ;; esac\nexit 1",
    );
    project
        .warpcheck("run --llvm 19 --tool llc=./broken")
        .exits(1)
        .says("`broken` failed");
    project
        .warpcheck("run --llvm 19 -a -D 'llc=llc -verify-machineinstrs'")
        .exits(0)
        .says("llc -verify-machineinstrs -mtriple");
}

#[test]
fn later_steps_take_the_module_of_the_attempt_that_passed() {
    let project = ir_test("; ALLOW_RETRIES: 1\n; CHECK-PTX: .entry");
    project.write(
        "flaky",
        "#!/bin/sh\ncase $* in *help*) ;; *) mkdir \"$0.tried\" 2> /dev/null && exit 1 ;; esac\nexec llc-19 \"$@\"",
    );
    let ran = project
        .warpcheck("run --llvm 19 --tool llc=./flaky")
        .exits(0)
        .gives("t.ll::llvm19-new-sm_70-O2", "FLAKYPASS");
    ran.gives("t.ll::llvm19-new-sm_70-O2::validate", "PASS");
}

#[test]
fn a_malformed_file_hides_from_no_filter_and_no_bundle() {
    let project = ir_test("; CHECK: define");
    project.write("bad.ll", "; MATRIX: nvtpx");
    project
        .warpcheck("run --llvm 19 --filter sm_70 --bundle out/b")
        .exits(1)
        .gives("bad.ll", "UNRESOLVED");
    project
        .warpcheck("replay out/b")
        .exits(1)
        .gives("bad.ll", "UNRESOLVED")
        .says("\nnvptx ");
    project.warpcheck("run --llvm 19 --filter-out ^bad").exits(0);
}

#[test]
fn a_crash_is_called_a_crash_and_its_later_steps_are_no_pass() {
    let project = Project::new(&[(
        "t.ll",
        &format!("; MATRIX: amdgpu arch=gfx90a opt=O0 pm=new\n; CHECK: define\n{CRASHING_IR}"),
    )]);
    let step = "t.ll::llvm19-new-gfx90a-O0::validate";
    project
        .warpcheck("run --llvm 19")
        .exits(1)
        .says("`llc` crashed with SIGABRT")
        .gives(step, "UNSUPPORTED");
    project
        .warpcheck("run --llvm 19 --filter validate")
        .exits(1)
        .gives(step, "FAIL");
}

#[test]
fn files_as_people_save_them_give_the_same_results() {
    let clean = format!(
        "; MATRIX: nvptx arch=sm_70 opt=O0,O2\n; EXPORTS: k\n; CHECK-O0: absent\n{STORE_IR}; CHECK-PTX: .entry k(\n"
    );
    let codes = |name: &str, text: &str, config: &str| {
        let ran = Project::new(&[(name, text), ("warpcheck.toml", config)]).warpcheck("run --llvm 19");
        ran.codes.into_values().collect::<Vec<_>>()
    };
    let expected = codes("t.ll", &clean, "timeout = 60\n");
    assert!(expected.contains(&"PASS".into()) && expected.contains(&"FAIL".into()));
    assert_eq!(
        codes("t.ll", &clean.replace('\n', "\r\n"), "timeout = 60\r\n"),
        expected
    );
    assert_eq!(
        codes("t.ll", &format!("\u{feff}{clean}"), "\u{feff}timeout = 60\n"),
        expected
    );
    assert_eq!(
        codes("t.ll", clean.replace(' ', "\t").trim_end(), "timeout\t=\t60"),
        expected
    );
    assert_eq!(codes("größe 試験 'x'.ll", &clean, ""), expected);
}

#[test]
fn ir_is_compiled_only_for_a_check_or_a_launch() {
    let logging = "#!/bin/sh\necho \"$@\" >> \"$0.log\"\nexec clang-19 \"$@\"\n";
    for (directive, compiles_ir) in [
        ("", false),
        ("// CHECK: define", true),
        ("// LAUNCH: k<<<1, 1>>>()", true),
    ] {
        let source = format!(
            "// MATRIX: nvptx arch=sm_80 opt=O2\n// CHECK-PTX: ret;\n{directive}\nextern \"C\" __global__ void k() {{}}\n"
        );
        let project = Project::new(&[("t.cu", &source), ("logging", logging)]);
        project
            .warpcheck("run --llvm 19 --tool clang=./logging --allow-dead-checks --filter O2$")
            .exits(0);
        let log = project.read("logging.log");
        assert_eq!(log.contains("-emit-llvm"), compiles_ir, "{log}");
    }
}
