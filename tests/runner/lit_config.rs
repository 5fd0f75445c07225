//! `lit_config` and parallelism groups in a `warpcheck.toml`.

use crate::common::{BINARY, Project};

const SITE_CONFIG: &str = r#"
import os
build = os.path.dirname(os.path.dirname(__file__))
config.tools = build + "/bin"
config.test_exec_root = build + "/test"
lit_config.load_config(config, build + "/../test/lit.cfg.py")
"#;

const CONFIG: &str = r#"
import lit.formats, os
from lit.llvm.subst import ToolSubst
from lit.TestingConfig import SubstituteCaptures
config.name = "suite"
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.suffixes = [".t"]
config.excludes = ["old.t"]
config.available_features.add("gpu")
config.environment["GREETING"] = lit_config.params.get("greeting", "hello")
config.environment["DEVICES"] = os.environ.get("DEVICES", "")
config.substitutions += [(ToolSubst("say").regex, config.tools + "/say"), ("%tools", config.tools)]
config.substitutions += [(r"%twice\((\w+)\)", SubstituteCaptures(r"\1\1"))]
"#;

/// A source tree and a build tree, with these files besides.
pub fn built_project(files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[
        ("build/test/lit.site.cfg.py", SITE_CONFIG),
        ("build/bin/say", "#!/bin/sh\necho \"$GREETING\""),
        ("test/lit.cfg.py", CONFIG),
    ]);
    files.iter().for_each(|(name, text)| project.write(name, text));
    project
}

fn live_project(files: &[(&str, &str)]) -> Project {
    let project = built_project(files);
    project.write("test/warpcheck.toml", "lit_config = '../build/test'");
    project
}

#[test]
fn the_config_decides_tests_features_and_environment() {
    let project = live_project(&[
        (
            "test/a.t",
            "REQUIRES: gpu\nRUN: say | grep hello\nRUN: test %twice(a) = aa -a say-so = say-so",
        ),
        ("test/.hidden/b.t", "RUN: printenv DEVICES | grep 3"),
        ("test/old.t", "RUN: false"),
        (
            "test/probed.t",
            "REQUIRES: system-linux || shell || {{.*-registered-target}}\nRUN: false",
        ),
        ("test/off/lit.local.cfg", "config.unsupported = True"),
        ("test/off/c.t", "RUN: false"),
        (
            "test/cpu/lit.local.cfg",
            "config.available_features.remove('gpu')\nconfig.suffixes = ['.u']",
        ),
        ("test/cpu/d.u", "UNSUPPORTED: gpu\nRUN: true"),
        ("test/limited/lit.local.cfg", "config.limit_to_features = ['gpu']"),
        ("test/limited/in.t", "REQUIRES: gpu\nRUN: true"),
        ("test/limited/out.t", "RUN: false"),
        (
            "test/first/lit.local.cfg",
            "import lit.formats\nconfig.test_format = lit.formats.ShTest(preamble_commands=['touch %t'])",
        ),
        ("test/first/e.t", "RUN: test -f %t"),
        ("test/own/warpcheck.toml", "inherit = false"),
        ("test/own/f.test", "REQUIRES: system-linux\nRUN: true"),
    ]);
    let ran = project.finish(project.command(BINARY).args(["run", "test"]).env("DEVICES", "3"));
    let ran = ran
        .exits(0)
        .says("6 passed, 0 failed, 3 skipped")
        .never_says("are not read");
    ran.gives("probed.t", "UNSUPPORTED")
        .gives("limited/out.t", "UNSUPPORTED");
    project
        .warpcheck("run test/a.t -D greeting=bye")
        .gives("a.t", "FAIL")
        .says("-D greeting=bye");
    project
        .warpcheck("repro a.t --in test -D greeting=bye --keep test/kept")
        .exits(1);
    project.warpcheck("run test --list").exits(0).never_says("kept");
}

#[test]
fn an_edit_takes_effect_in_the_next_run() {
    let project = live_project(&[("test/a.t", "REQUIRES: new\nRUN: false"), ("test/b.t", "RUN: true")]);
    project.warpcheck("run test").exits(0);
    project.write(
        "test/lit.cfg.py",
        format!("{CONFIG}config.available_features.add('new')"),
    );
    project.warpcheck("run test").gives("a.t", "FAIL");
}

#[test]
fn a_named_tool_wins_over_the_path_in_a_substitution() {
    let project = live_project(&[
        ("test/a.t", "RUN: say | grep new"),
        ("test/b.t", "RUN: %tools/say | grep new"),
        (
            "test/llc/lit.local.cfg",
            "config.substitutions.append(('%llc', '/usr/bin/llc-19'))",
        ),
        ("test/llc/c.t", "RUN: %llc --version | grep 'version 22'"),
        ("new", "#!/bin/sh\necho new"),
    ]);
    project.warpcheck("run test").says("0 passed, 3 failed");
    project
        .warpcheck("run test --tool say=./new --llvm 22")
        .exits(0)
        .says("3 passed");
}

#[test]
fn our_defaults_hold() {
    let project = live_project(&[
        (
            "test/lit.local.cfg",
            "config.substitutions.append(('FileCheck', '/usr/lib/llvm-19/bin/FileCheck'))",
        ),
        ("test/dead.t", "RUN: say | FileCheck %s\nCHECK: hello\nCHECK-NXT: more"),
        (
            "test/never.t",
            "RUN: say | FileCheck %s\nCHECK: hello\nCHECK-NEVER: bye",
        ),
    ]);
    project
        .warpcheck("run test")
        .gives("dead.t", "FAIL")
        .gives("never.t", "PASS");
    project.warpcheck("lint test").exits(1).says("CHECK-NEXT");
}

#[test]
fn another_format_is_a_visible_skip() {
    let project = live_project(&[
        ("test/a.t", "RUN: true"),
        (
            "test/unit/lit.local.cfg",
            "import lit.formats\nconfig.test_format = lit.formats.ExecutableTest()",
        ),
        ("test/unit/b.t", "#!/bin/sh\nfalse"),
    ]);
    let ran = project.warpcheck("run test").gives("unit/b.t", "UNSUPPORTED");
    ran.says("its format is ExecutableTest");
}

#[test]
fn a_config_that_cannot_apply_stops_the_run() {
    let project = live_project(&[("test/a.t", "RUN: true")]);
    project.write("test/lit.local.cfg", "lit_config.params['missing']");
    project.warpcheck("run test").exits(2).says("KeyError: 'missing'");
    project.write("test/lit.local.cfg", "");
    project.write("test/warpcheck.toml", "lit_config = '../built'");
    project.warpcheck("run test").exits(2).says("../built");
    project.write("test/warpcheck.toml", "lit_config = '../build/test'\nsuffixes = ['.t']");
    project
        .warpcheck("run test")
        .exits(2)
        .says("warpcheck.toml:2")
        .says("`suffixes` does nothing");
    project.write("other/warpcheck.toml", "lit_config = '../build/test'");
    project
        .warpcheck("run other")
        .exits(2)
        .says("is for the tests in $PROJECT/test");
}

/// Fails if two of them run at once.
pub const ALONE: &str = "RUN: mkdir -p %S/../held\nRUN: sh -c 'cd %S/../held && mkdir lock && sleep 0.2 && rmdir lock'";

#[test]
fn a_group_limits_how_many_tests_run_at_once() {
    let project = Project::new(&["gpu/a.test", "gpu/b.test", "gpu/c.test"].map(|name| (name, ALONE)));
    project.write("gpu/warpcheck.toml", "parallelism_group = 'gpu'");
    project.warpcheck("run -j3").exits(2).says("`gpu` has no limit");
    project.write("warpcheck.toml", "parallelism_groups.gpu = 1");
    project.warpcheck("run -j3").exits(0).says("3 passed");
    // As under nextest, where each test has a process.
    let mut other = project.starting("run gpu/a.test").spawn().unwrap();
    project.warpcheck("run gpu/b.test").exits(0);
    assert!(other.wait().unwrap().success());
}

#[test]
fn the_recursion_limit_counts_as_in_lit() {
    let project = live_project(&[("test/a.t", "RUN: %outer")]);
    for (limit, code) in [(1, "UNRESOLVED"), (2, "PASS")] {
        let substitutions = "config.substitutions += [('%inner', 'true'), ('%outer', '%inner')]";
        project.write(
            "test/lit.local.cfg",
            format!("{substitutions}\nconfig.recursiveExpansionLimit = {limit}"),
        );
        project.warpcheck("run test").gives("a.t", code);
    }
}
