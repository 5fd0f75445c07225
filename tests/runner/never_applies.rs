//! Settings, steps and conditions that can never apply, and tests that discovery passes over.

use crate::common::{BINARY, Project, Ran};

const PASSES: &str = "# RUN: true";
const FAILS: &str = "// RUN: false";

fn list_with(config: &str) -> Ran {
    Project::new(&[("warpcheck.toml", config), ("t.test", PASSES)]).warpcheck("run --list")
}

fn nvptx(table: &str, keys: &str) -> String {
    format!("[[backend.nvptx.{table}]]\n{}\n", keys.replace("; ", "\n"))
}

#[test]
fn a_setting_that_can_never_apply_is_an_error() {
    for (line, message) in [
        ("suffixes = ['.test', '*.cu']", "did you mean `.cu`?"),
        ("suffixes = ['.test,.cu']", "no file's name ends in `.test,.cu`"),
        ("script_suffixes = ['\\.py$']", "did you mean `.py`?"),
        ("excludes = ['old/']", "did you mean `old`?"),
        ("excludes = ['*.old.ll']", "no file or folder is named"),
        ("features = ['a, b']", "no condition can name"),
        ("pass_environment = ['CUDA_*']", "no variable is named"),
        ("unsupported = 'asserts && !asserts'", "can never hold"),
        ("unsupported = 'llvm19+ && !llvm15+'", "can never hold"),
        (
            "substitutions = [['%gpu', 'a'], ['%gpu-flags', 'b']]",
            "`%gpu-flags` never applies",
        ),
    ] {
        let ran = list_with(&format!("timeout = 9\n{line}"));
        ran.exits(2).says("warpcheck.toml:2:").says(message);
    }
}

#[test]
fn a_part_of_a_backend_that_can_never_apply_is_an_error() {
    let step = |keys: &str| nvptx("step", &format!("run = ['cc']; {keys}"));
    let skip = |when: &str| nvptx("skip", &format!("reason = 'r'; when = '{when}'"));
    for (config, line, message) in [
        (step("makes = 'ptx'"), 3, "nothing uses `ptx`"),
        (
            step("makes = 'a'") + &step("makes = 'b'; input = 'a'"),
            3,
            "nothing uses `a`",
        ),
        (
            step("makes = 'PTX'") + &step("makes = 'PTX'; when = 'O2'"),
            6,
            "an earlier step always makes",
        ),
        (step("makes = 'PTX'; when = 'O0 && O2'"), 4, "can never hold"),
        (skip("cu && ll"), 3, "can never hold"),
        (skip("arch=sm_08"), 3, "did you mean `arch=sm_80`?"),
        (
            nvptx("flags", "name = 'flags'; add = ['-g']"),
            2,
            "no command takes the flags",
        ),
        (
            nvptx("flags", "name = 'clang'; add = ['{file}']"),
            3,
            "unknown placeholder `file`",
        ),
        (nvptx("axis", "name = 'llvm'; values = ['19']"), 2, "warpcheck's own"),
        (
            nvptx("axis", "name = 'otp'; set_by = [['-x', 'O1']]"),
            2,
            "did you mean `opt`?",
        ),
        (
            nvptx("probe", "feature = 'f'; prints = 'x'"),
            3,
            "which this probe lacks",
        ),
        (nvptx("probe", "feature = 'f'").repeat(2), 4, "an earlier probe"),
        (
            "[backend.nvptx]\nlanguages = ['*.cuh']".into(),
            2,
            "did you mean `.cuh`?",
        ),
        (
            "[backend.nvptx]\noutputs = ['A-B']\n".to_owned() + &step("makes = 'A-B'"),
            2,
            "no prefix can name",
        ),
    ] {
        list_with(&config)
            .exits(2)
            .says(&format!("warpcheck.toml:{line}:"))
            .says(message);
    }
}

#[test]
fn what_a_config_alone_cannot_settle_is_a_warning() {
    for (config, message) in [
        (
            "unsupported = 'system-windwos'".to_owned(),
            "did you mean `system-windows`?",
        ),
        (
            nvptx("skip", "when = 'gfx90a'; reason = 'r'"),
            "nothing defines the feature `gfx90a`",
        ),
        (
            nvptx("probe", "feature = 'libdevise'"),
            "nothing asks the probe `libdevise`",
        ),
        ("[tools]\nclnag = 'true'".into(), "did you mean `clang`?"),
        ("[params]\nunsupported = 'true'".into(), "is inside a table"),
    ] {
        list_with(&config)
            .exits(0)
            .says("warning: warpcheck.toml:")
            .says(message);
    }
}

#[test]
fn what_can_apply_is_let_be() {
    let step = |keys: &str| nvptx("step", &format!("run = ['cc']; {keys}"));
    for config in [
        "suffixes = ['test', '.tar.gz', '.c++']\nunsupported = 'false || target={{x.*}} || mode=slow'".to_owned(),
        "substitutions = [['%gpu-flags', 'b'], ['%gpu', 'a'], ['%a', '%ab'], ['%ab', 'c']]".into(),
        "known_features = ['quick']\nunsupported = 'quick && validate && llvm15+ && !llvm19+'".into(),
        step("makes = 'PTX'; when = 'O2 && cu'") + &step("makes = 'PTX'; when = 'opt=O2'"),
        step("makes = 'SASS'") + "[backend.other]\nextends = 'nvptx'\noutputs = ['SASS']",
        nvptx("probe", "feature = 'mine'") + &nvptx("skip", "when = '!mine'; reason = 'r'"),
    ] {
        list_with(&config).exits(0).never_says("warning");
    }
    let project = Project::new(&[
        (
            "warpcheck.toml",
            &format!("unsupported = 'inner'\n{}", nvptx("probe", "feature = 'mine'")),
        ),
        ("a.test", PASSES),
        ("sub/warpcheck.toml", "features = ['inner']"),
        ("sub/b.test", "# REQUIRES: mine\n# RUN: true"),
    ]);
    project.warpcheck("run --list").exits(0).never_says("warning");
}

#[test]
fn the_built_in_matrix_files_meet_the_same_checks() {
    let project = Project::new(&[
        ("warpcheck.toml", "matrix = ['a.toml', 'b.toml', 'c.toml']"),
        ("a.toml", include_str!("../../matrix/nvptx.toml")),
        ("b.toml", include_str!("../../matrix/amdgpu.toml")),
        ("c.toml", include_str!("../../matrix/spirv.toml")),
        ("t.test", PASSES),
    ]);
    project.warpcheck("run --list").exits(0).never_says("warning");
}

#[test]
fn an_imported_config_runs_with_what_lit_ignores() {
    let config = "# Written by `warpcheck import-lit` from this folder's lit config.\n\n\
        excludes = ['a/b']\nsubstitutions = [['%a', '1'], ['%a', '2']]";
    list_with(config)
        .exits(0)
        .says("warning: warpcheck.toml:3:")
        .never_says("%a");
}

#[test]
fn tests_with_no_listed_suffix_are_named() {
    let project = Project::new(&[
        ("a.ll", "; RUN: true"),
        ("b.pdll", FAILS),
        ("sub/c.cuh", "/* A licence. */\n// MATRIX: nvptx"),
        ("README.md", FAILS),
        ("Inputs/d.pdll", FAILS),
        (".e.pdll", FAILS),
        ("a.ll.orig", FAILS),
        ("kept/CACHEDIR.TAG", ""),
        ("kept/f.pdll", FAILS),
        ("writes.py", "TEXT = '''\n; RUN: false\n'''"),
    ]);
    for command in ["run", "lint"] {
        let ran = project.warpcheck(command).exits(0);
        ran.says("passed over 2 files").says(": b.pdll, sub/c.cuh\n");
    }
    project.warpcheck("run a.ll").exits(0).never_says("passed over");
    project.warpcheck("run . b.pdll").exits(1).says("passed over 1 file");
}

#[test]
fn a_suite_that_chose_its_suffixes_hears_only_of_likely_mistakes() {
    let project = Project::new(&[
        ("warpcheck.toml", "suffixes = ['.test']"),
        ("a.test", PASSES),
        ("b.pdll", FAILS),
    ]);
    project.warpcheck("run").exits(0).never_says("passed over");
    project.warpcheck("lint").exits(0).says("b.pdll");
    project.write("c.cu", "// MATRIX: nvptx");
    project.warpcheck("run").exits(0).says(": c.cu\n");
    project.write("warpcheck.toml", "suffixes = ['.test', '.pdl']\nexcludes = ['c.cu']");
    project.warpcheck("run").exits(0).says(": b.pdll\n");
}

#[test]
fn saved_output_is_no_test() {
    for config in ["", "suffixes = ['.test', '.txt']"] {
        let broken = "# RUN: cat %s\n# RUN: echo a | FileCheck %s\n# CHECK: b";
        let project = Project::new(&[("warpcheck.toml", config), ("t.test", broken)]);
        let shell = |line: &str| project.finish(project.command("sh").args(["-c", line, BINARY]));
        shell("\"$0\" run -v -o json.txt --junit xml.txt --html html.txt > all.txt 2>&1").exits(1);
        shell("\"$0\" run -q > quiet.txt").exits(1);
        project.write("t.test", "# RUN: echo a | FileCheck %s\n# CHECK: a\n# CHEKC: b");
        shell("\"$0\" lint t.test > lint.txt").exits(1);
        project.write("t.test", PASSES);
        let ran = shell("\"$0\" run > out.txt").exits(0).never_says("passed over");
        assert_eq!(Vec::from_iter(ran.codes.keys()), ["t.test"]);
    }
}

#[test]
fn a_text_file_with_a_directive_is_a_test() {
    let project = Project::new(&[
        ("notes.txt", "Run the tests, and check: all pass."),
        ("runs.txt", "# RUN: true\nPASS: of another log"),
        ("late.txt", &("0x00\n".repeat(20_000) + "-- RUN: false")),
        ("no-run.txt", "# CHECK: s_nop\n0x00"),
        ("slip.txt", "# RUN llvm-mc %s"),
    ]);
    let ran = project.warpcheck("run").exits(1).never_says("UNRESOLVED: notes.txt");
    ran.gives("runs.txt", "PASS")
        .gives("late.txt", "FAIL")
        .gives("no-run.txt", "UNRESOLVED")
        .gives("slip.txt", "UNRESOLVED");
    project.warpcheck("run notes.txt").exits(1);
    for command in ["run", "lint"] {
        project.warpcheck(command).says("text with no directive: notes.txt");
    }
}

#[test]
fn an_output_may_be_in_a_format_that_cannot_be_read() {
    let config = "suffixes = ['.wgsl']\n[backend.wgsl]\nlanguages = ['wgsl']\noutputs = ['MSL']\n\
        [[backend.wgsl.step]]\nmakes = 'MSL'\nrun = ['echo', 'kernel void k();']";
    let project = Project::new(&[
        ("warpcheck.toml", config),
        ("t.wgsl", "// MATRIX: wgsl\n// CHECK-MSL: kernel void"),
    ]);
    project.warpcheck("run").exits(0);
    project.write("t.wgsl", "// MATRIX: wgsl\n// CHECK-MSL: fragment");
    project.warpcheck("run").exits(1);
    project.write("t.wgsl", "// MATRIX: wgsl\n// CHECK-MSL: kernel void\n// EXPORTS: k");
    project.warpcheck("run").exits(1);
}

#[test]
fn an_unknown_substitution_is_named_when_its_test_fails() {
    let project = Project::new(&[("t.test", "# RUN: test -f %triple")]);
    project.warpcheck("run").exits(1).says("`%triple`");
}
