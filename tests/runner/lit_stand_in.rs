//! `warpcheck lit`: lit's command line, and its place in a CMake build. `lit_language` compares the verdicts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustix::process::Signal;

use crate::common::{BINARY, Project, eventually, signal};
use crate::lit_config::{ALONE, built_project};

fn files_under(folder: &Path) -> BTreeSet<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).into_iter();
    entries.map(|entry| entry.unwrap().into_path()).collect()
}

fn mixed_suite() -> Project {
    built_project(&[
        ("test/fails.t", "RUN: false"),
        ("test/passes.t", "RUN: say > %t"),
        ("test/Sub/known.t", "XFAIL: gpu\nRUN: false"),
        ("test/Sub/skipped.t", "REQUIRES: cpu\nRUN: false"),
    ])
}

#[test]
fn lines_and_statuses_are_those_of_lit() {
    let project = mixed_suite();
    let runs = [
        ("", ""),
        ("--filter sub --show-unsupported --show-xfail", ""),
        ("--xfail fails.t", ""),
        ("--xfail-not Sub/known.t --unsupported fails.t", ""),
        ("--exclude-xfail", ""),
        ("--num-shards 2 --run-shard 2", ""),
        ("--max-failures 1", ""),
        ("--no-execute", ""),
        ("--filter nothing", ""),
        ("--show-tests", ""),
        ("--no-such-flag", ""),
        ("-q", "--ignore-fail"),
        ("", "--filter-out FAILS"),
    ];
    let varying = regex::Regex::new(r"Testing Time: .*|(?m)^(lit|warpcheck): .*\n|\n+$").unwrap();
    for (flags, variable) in runs {
        let run = |lit: &[&str]| {
            let mut command = project.command(lit[0]);
            command.args(&lit[1..]).args(["-j1", "--order=lexical", "build/test"]);
            let ran = project.finish(command.args(flags.split_whitespace()).env("LIT_OPTS", variable));
            let text = varying.replace_all(&ran.text, "");
            (ran.status, text.split_whitespace().collect::<Vec<_>>().join(" "))
        };
        assert_eq!(run(&[BINARY, "lit"]), run(&["lit"]), "with `{flags}` and `{variable}`");
    }
}

#[test]
fn it_writes_only_to_the_build_tree_and_sees_each_edit() {
    let project = mixed_suite();
    let before = files_under(&project.path("test"));
    project.warpcheck("lit build/test").exits(1);
    assert_eq!(project.read("build/test/Output/passes.t.tmp"), "hello\n");
    assert_eq!(files_under(&project.path("test")), before);
    let config = project.read("test/lit.cfg.py");
    project.write("test/lit.cfg.py", config.replace("old.t", "fails.t"));
    project.warpcheck("lit build/test").exits(0);
}

#[test]
fn a_flag_that_cannot_be_honoured_is_an_error() {
    let project = mixed_suite();
    for flag in ["--vg", "--update-tests"] {
        let ran = project.warpcheck(&format!("lit {flag} build/test")).exits(2);
        ran.says(&format!("cannot honour {flag}"));
    }
}

#[test]
fn dead_checks_are_counted_and_change_no_verdict() {
    let project = built_project(&[
        (
            "test/lit.local.cfg",
            "config.environment['PATH'] += ':/usr/lib/llvm-19/bin'",
        ),
        ("test/dead.t", "RUN: say | FileCheck %s\nCHECK: hello\nCHECK-NXT: more"),
    ]);
    let ran = project.warpcheck("lit -a build/test").exits(0);
    ran.says("1 dead check in 1 test")
        .says("CHECK-NEXT")
        .never_says("lit itself ran");
}

#[test]
fn a_filecheck_that_is_not_llvms_is_run() {
    let project = built_project(&[
        ("test/lit.local.cfg", "config.environment['PATH'] = config.tools"),
        ("build/bin/FileCheck", "#!/bin/sh\nexit 1"),
        ("test/a.t", "RUN: say | FileCheck %s\nCHECK: hello"),
    ]);
    project.warpcheck("lit build/test").exits(1).says("FAIL: suite :: a.t");
}

#[test]
fn other_formats_are_handed_to_lit_and_keep_their_group() {
    let group = "lit_config.parallelism_groups['gpu'] = 1\nconfig.parallelism_group = 'gpu'\n";
    let executable = "import lit.formats\nconfig.test_format = lit.formats.ExecutableTest()";
    let alone = "#!/bin/sh\ncd \"${0%/*}/..\" && mkdir -p held && mkdir held/lock && sleep 0.2 && rmdir held/lock";
    let project = built_project(&[
        ("test/lit.local.cfg", group),
        ("test/ours/a.t", ALONE),
        ("test/ours/b.t", ALONE),
        ("test/unit/lit.local.cfg", executable),
        ("test/unit/c.t", alone),
        ("test/unit/d.t", "#!/bin/sh\nexit 1"),
    ]);
    let ran = project.warpcheck("lit -j4 -v build/test").exits(1);
    let ran = ran.says("Passed: 3").says("FAIL: suite :: unit/d.t");
    ran.says("its format is ExecutableTest").says("lit itself ran 2");
}

#[test]
fn a_test_for_lit_does_not_run_outside_its_group() {
    let config = "import lit.formats\nconfig.test_format = lit.formats.ExecutableTest()\n\
        lit_config.parallelism_groups['gpu'] = 1\nconfig.parallelism_group = 'gpu'\n";
    let project = built_project(&[("test/lit.local.cfg", config), ("test/a.t", "#!/bin/sh\ntrue")]);
    let user = rustix::process::geteuid().as_raw();
    project.write(&format!("own-tmp/warpcheck-devices-{user}"), "in the way of the locks");
    let mut command = project.command(BINARY);
    command
        .args(["lit", "-v", "build/test"])
        .env("TMPDIR", project.path("own-tmp"));
    command.env("LIT_PRESERVES_TMP", "1");
    let ran = project.finish(&mut command).exits(1).says("UNRESOLVED: suite :: a.t");
    ran.says("cannot take a turn in the group `gpu`");
}

#[test]
fn a_time_limit_holds() {
    let project = built_project(&[("test/a.t", "RUN: sleep 600")]);
    project
        .warpcheck("lit --timeout 1 build/test")
        .exits(1)
        .says("TIMEOUT: suite :: a.t");
}

#[test]
fn a_killed_run_leaves_no_process() {
    let project = built_project(&[(
        "test/a.t",
        "RUN: sh -c 'echo $$ > %t.new && mv %t.new %t && exec sleep 600'",
    )]);
    let mut run = project.starting("lit build/test").spawn().unwrap();
    project.wait_for("build/test/Output/a.t.tmp");
    signal(&run, Signal::KILL);
    run.wait().unwrap();
    let command = format!("/proc/{}/cmdline", project.read("build/test/Output/a.t.tmp").trim());
    assert!(eventually(|| std::fs::read(&command).unwrap_or_default().is_empty()));
}

#[test]
fn the_lit_of_the_source_tree_comes_first() {
    let project = mixed_suite();
    let site = project.read("build/test/lit.site.cfg.py");
    project.write(
        "build/test/lit.site.cfg.py",
        format!("config.llvm_src_root = r\"/usr/lib/llvm-19/build\"{site}"),
    );
    project.warpcheck("lit --version build/test").says("lit 19");
    project.warpcheck("lit --version").says("lit 23");
}

#[test]
fn one_cmake_flag_puts_it_in_the_place_of_lit() {
    let project = Project::new(&[]);
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/cmake");
    for file in files_under(&example).iter().filter(|path| path.is_file()) {
        let name = file.strip_prefix(&example).unwrap().to_str().unwrap();
        project.write(&format!("source/{name}"), std::fs::read(file).unwrap());
    }
    std::os::unix::fs::symlink(BINARY, project.path("llvm-lit")).unwrap();
    let cmake = |args: &[&str]| project.finish(project.command("cmake").args(args));
    let flag = format!("-DLLVM_EXTERNAL_LIT={}", project.path("llvm-lit").display());
    cmake(&[
        "-Ssource",
        "-Bbuild",
        "-DLLVM_DIR=/usr/lib/llvm-19/lib/cmake/llvm",
        &flag,
    ])
    .exits(0);
    let check = ["--build", "build", "--target", "check-kernels"];
    cmake(&check).exits(0).says("Passed: 1");
    let test = project.read("source/test/add.ll");
    project.write("source/test/add.ll", test.replace("add.s32", "sub.s32"));
    // lit would show FileCheck's message.
    let failed = cmake(&check)
        .says("FAIL: kernels :: add.ll")
        .says("--> ../source/test/add.ll");
    assert_ne!(failed.status, 0);
}

#[test]
fn a_pipe_with_a_tests_suffix_is_unresolved() {
    let project = built_project(&[("test/passes.t", "RUN: true")]);
    project.finish(project.command("mkfifo").arg("test/pipe.t")).exits(0);
    let ran = project.warpcheck("lit -v build/test").exits(1);
    ran.says("UNRESOLVED: suite :: pipe.t").says("it is a named pipe");
}
