//! lit's test language and shell. Each script runs under warpcheck and under the real lit.

use crate::STORE_IR;
use crate::common::{BINARY, Project};

const LIT_CONFIG: &str = r#"
import lit.formats, os, subprocess
config.name = "suite"
config.test_format = lit.formats.ShTest()
config.suffixes = [".test"]
config.test_exec_root = os.path.join(os.path.dirname(__file__), "out")
tools = subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()
config.environment["PATH"] = tools + os.pathsep + config.environment["PATH"]
config.available_features.update(["have-a", "target=gpu-x"])
"#;

const SCRIPTS: &[(&str, &str)] = &[
    ("PASS", "RUN: echo a \\\nRUN: b | grep -x 'a b'"),
    ("PASS", "RUN: true\nEND.\nRUN: false"),
    ("FAIL", "RUN: true\nEND. not yet\nRUN: false"),
    ("PASS", "RUN:"),
    (
        "FAIL",
        "RUN: echo bad | FileCheck %s --allow-empty --input-file=/dev/stdin\nCHECK-NOT: bad",
    ),
    ("PASS", "RUN: echo a | cat /dev/stdin | grep a"),
    ("UNRESOLVED", "no script"),
    ("UNRESOLVED", "RUN: true \\"),
    ("UNRESOLVED", "RUN: true ;"),
    ("FAIL", "RUN: false | true"),
    ("PASS", "RUN: false ; true"),
    ("FAIL", "RUN: true ; false"),
    ("PASS", "RUN: false && false || true"),
    ("FAIL", "RUN: true || true && false"),
    ("FAIL", "RUN: no-such-program || true"),
    ("FAIL", "RUN: not no-such-program"),
    ("PASS", "RUN: not false\nRUN: not not true\nRUN: ! false"),
    ("FAIL", "RUN: not sh -c 'kill -ABRT $$'"),
    ("PASS", "RUN: ! sh -c 'kill -ABRT $$'"),
    ("PASS", "RUN: not --crash sh -c 'kill -ABRT $$'"),
    ("FAIL", "RUN: not --crash false"),
    ("PASS", "RUN: sh -c 'echo out; echo err >&2' 2>&1 | count 2"),
    (
        "PASS",
        "RUN: sh -c 'echo out; echo err >&2' 2>&1 > %t | grep -x err\nRUN: grep -x out %t",
    ),
    (
        "PASS",
        "RUN: sh -c 'echo out; echo err >&2' > %t 2>&1 | count 0\nRUN: count 2 < %t",
    ),
    (
        "PASS",
        "RUN: sh -c 'echo out; echo err >&2' &> %t\nRUN: echo more >> %t\nRUN: cat %t %t | count 6",
    ),
    ("FAIL", "RUN: echo a | count 2"),
    (
        "PASS",
        "RUN: echo -e 'a\\tb\\n\\x41' > %t\nRUN: echo -n c >> %t\nRUN: printf 'a\\tb\\nA\\nc' | diff - %t",
    ),
    ("FAIL", "RUN: echo a > %t.1\nRUN: echo b > %t.2\nRUN: diff %t.1 %t.2"),
    (
        "PASS",
        "RUN: echo 'a  b' > %t.1\nRUN: echo 'a b' > %t.2\nRUN: diff -b %t.1 %t.2",
    ),
    (
        "PASS",
        "RUN: rm -rf %t && mkdir -p %t/a/b && cd %t/a\nRUN: touch x.1 x.2 .x.3\nRUN: ls *.? | count 2\nRUN: rm x.*\nRUN: not ls x.1",
    ),
    ("FAIL", "RUN: rm %t.absent"),
    (
        "PASS",
        "RUN: mkdir -p %t && pushd %t && touch here && popd\nRUN: test -f %t/here -a ! -f here",
    ),
    (
        "PASS",
        "RUN: export A=1\nRUN: env B=2 sh -c 'test $A$B = 12'\nRUN: env -u A not printenv A\nRUN: not printenv B",
    ),
    ("PASS", "RUN: not printenv CARGO_PKG_NAME"),
    (
        "PASS",
        "RUN: umask 077\nRUN: ulimit -n 50\nRUN: sh -c 'test $(umask)$(ulimit -n) = 007750'",
    ),
    (
        "PASS",
        "RUN: echo '$HOME' \"a\\\"b\" c\\ d %%s | grep -xF '$HOME a\"b c d %%s'",
    ),
    (
        "PASS",
        "RUN: test -f %s -a %S = %p -a %/s = %s -a /%:s = %s -a %S/%{s:basename} = %s",
    ),
    ("PASS", "\nRUN: test %(line) = 2 -a %(line+1) = 3 -a '%(line - 1)' = 1"),
    ("PASS", "RUN: echo -n 5 > %t\nRUN: test %{readfile:%t} = 5"),
    (
        "PASS",
        "DEFINE: %{a} = 1\nDEFINE: %{b} = test %{a} \\\nDEFINE: =\nRUN: %{b} 1\nREDEFINE: %{a} = 2\nRUN: %{b} 2",
    ),
    ("UNRESOLVED", "DEFINE: %{a} = 1\nDEFINE: %{a} = 2\nRUN: true"),
    (
        "PASS",
        "RUN: %if have-a %{ %if !have-b %{ true %} %else %{ false %} %} %else %{ false %}",
    ),
    ("FAIL", "RUN: %if have-b %{ true %} %else %{ false %}"),
    (
        "PASS",
        "REQUIRES: have-a, target={{gpu-.*}}\nUNSUPPORTED: have-b\nXFAIL: have-b\nRUN: true",
    ),
    ("UNSUPPORTED", "REQUIRES: have-a, have-b\nRUN: false"),
    ("UNSUPPORTED", "UNSUPPORTED: have-b, !have-b\nRUN: false"),
    ("UNRESOLVED", "REQUIRES: *\nRUN: true"),
    ("XFAIL", "XFAIL: *\nRUN: false"),
    ("XPASS", "XFAIL: have-a\nRUN: true"),
    ("FAIL", "ALLOW_RETRIES: 2\nRUN: false"),
    (
        "FLAKYPASS",
        "ALLOW_RETRIES: 1\nRUN: sh -c 'test -e %s.tried || ! touch %s.tried'",
    ),
    (
        "PASS",
        "RUN: split-file %s %t\nRUN: FileCheck %t/dir/checks < %t/input\nRUN: count 1 < %t/input\n//--- input\na\n;--- dir/checks\nCHECK: a",
    ),
    ("FAIL", "RUN: split-file %s %t\n;--- a\n;--- a"),
    (
        "PASS",
        "RUN: echo x | FileCheck %s --check-prefixes=NAMES,FLAGS,MATRIX,CHECK-NEVER\nNAMES-NOT: y\nFLAGS-NOT: y\nMATRIX-NOT: y\nCHECK-NEVER: x",
    ),
    ("PASS", "RUN: sh -c 'echo a | FileCheck %s'\nCHECK: a"),
    (
        "PASS",
        "RUN: echo -n 5 > %t\nRUN: export A=%{readfile:%t}\nRUN: env B=%{readfile:%t} sh -c 'test $A$B = 55'",
    ),
    ("FAIL", "RUN: true %{readfile:%t.absent}"),
    ("PASS", "REDEFINE: %{fs-sep} = x\nRUN: test %{fs-sep} = x"),
    ("UNRESOLVED", "DEFINE: %{pathsep} = x\nRUN: true"),
    (
        "PASS",
        "RUN: mkdir -p %t/.a\nRUN: touch %t/.a/x\nRUN: not ls %t/*/x\nRUN: ls %t/.a*/x",
    ),
    ("FAIL", "RUN: ulimit -f 100\nRUN: dd if=/dev/zero of=%t bs=101 count=1"),
    (
        "PASS",
        "RUN: ulimit -n 50\nRUN: ulimit -n 100\nRUN: sh -c 'test $(ulimit -n) = 100'",
    ),
    ("UNRESOLVED", "XFAIL: *\nRUN: grep a < %t.absent"),
    ("PASS", "RUN: seq 200000 | head -1"),
    ("UNRESOLVED", "RUN: echo bad \"x | FileCheck %s\nCHECK: good"),
    ("UNRESOLVED", "DEFINE: %{a} = \\\nDEFINE:\nRUN: true"),
    ("PASS", "RUN: printenv LIT_CURRENT_TESTCASE | grep -F %{s:basename}"),
];

/// Scripts that warpcheck reads in its own way, except where it stands in for lit.
const OTHERWISE: &[&str] = &[
    "RUN: echo a 1> %t",
    "RUN: mkdir -p %t && cd %t && sh -c 'echo a' >&2 && test -f 2",
    "RUN: true | rm -f %t",
    "RUN: env A=1 mkdir -p %t",
    "RUN: echo a 2> %t",
    "RUN: export A=1 B=2",
    "RUN: echo a > %t.1\nRUN: echo b > %t.2\nRUN: not diff %t.1 %t.2 | grep '^! a'",
    "RUN: sleep 0 &",
    "RUN: env echo a",
    "RUN: : > %t\nRUN: test -e %t",
    "RUN: ls / > /dev/stdout",
    "RUN: test -d %T",
    "RUN: echo '%%a' | FileCheck %s\nCHECK: [[%*]]",
    "RUN: echo '%%a' | FileCheck %s\nNAMES: any\nCHECK: %b",
    "RUN: echo a | FileCheck %s\nCHECK: a\nCHECK-NEVER: a",
    "RUN: echo a | not FileCheck %s 2>&1 | grep 'expected string not found in input'\nCHECK: b",
    "RUN: %if have-b %{ false %}",
    "RUN: not ls --no-such-flag 2>&1 | grep '^ls:'",
    "RUN: test -d Output",
    "MATRIX: nvptx",
    "REQUIRES: shell || system-linux || nvptx-registered-target\nRUN: false",
];

/// Scripts on which bash and lit's own shell differ.
const IN_BASH: &[&str] = &[
    "RUN: ! echo a | grep b",
    "RUN: not sh -c no-such-program",
    "RUN: echo a | grep a < /dev/stdin",
    "RUN: cd /usr\nRUN: printenv PWD | grep -x /usr",
    "RUN: rm -f",
    "RUN: echo {1..3} | not grep 2",
    "RUN: command -v ls",
    "RUN: cd / | true",
    "RUN: cd %t.absent || true\nRUN: ls",
    "RUN: echo a #b | grep c",
    "RUN: true ;",
    "RUN: set -e; false; true",
    "RUN: set -e\nRUN: false; true",
    "RUN: set -e; false; true\nRUN: true",
    "RUN: touch %t.a\nRUN: not ls %t.[ab]",
    "RUN: echo -n 5 > %t\nRUN: test %{readfile:%t} = 5",
    "RUN: true %{readfile:%t.absent}",
    "RUN: not --crash sh -c 'exit 134' $UNSET",
    "RUN: not sh -c 'exit 134' $UNSET",
    "RUN: not --crash sh -c 'kill -ABRT $$' $UNSET",
    "RUN: not not sh -c 'kill -ABRT $$'",
    "RUN: seq 200000 | head -1",
    "RUN: mkdir -p %t\nRUN: mkdir %t",
    "RUN: mkdir -p %t && cd %t && touch a && ls * | grep -x a",
    "RUN: echo -ne 'a\\n' | count 1",
    "RUN: ulimit -f 100\nRUN: dd if=/dev/zero of=%t bs=101 count=1",
    "XFAIL: *\nRUN: grep a < %t.absent",
];

/// Each run gets a suite of its own, as some scripts leave files behind.
fn suite(config: &str, scripts: &[&str]) -> Project {
    let project = Project::new(&[("lit.cfg.py", config)]);
    for (index, script) in scripts.iter().enumerate() {
        project.write(&format!("{index}.test"), script);
    }
    project
}

/// `lit` is the command, and `package` a folder for `PYTHONPATH`.
fn codes_under(lit: &[&str], package: &str, config: &str, scripts: &[&str]) -> Vec<String> {
    let project = suite(config, scripts);
    let mut command = project.command(lit[0]);
    command.args(&lit[1..]).args(["-j2", ".", "-o", "lit.json"]);
    command.env("PYTHONPATH", package).env("PYTHONDONTWRITEBYTECODE", "1");
    let ran = project.finish(&mut command);
    assert!(project.path("lit.json").exists(), "{}", ran.text);
    let codes = project.codes_in("lit.json");
    let code_of = |index| codes[&format!("suite :: {index}.test")].clone();
    (0..scripts.len()).map(code_of).collect()
}

fn codes_under_run(settings: &str, config: &str, scripts: &[&str]) -> Vec<String> {
    let project = suite(config, scripts);
    project.write("warpcheck.toml", settings);
    let ran = project.warpcheck("run --allow-dead-checks");
    assert_eq!(ran.codes.len(), scripts.len(), "{}", ran.text);
    let code_of = |index| ran.codes[&format!("{index}.test")].clone();
    (0..scripts.len()).map(code_of).collect()
}

#[track_caller]
fn assert_same(scripts: &[&str], expected: &[impl AsRef<str>], found: &[String]) {
    let mut differences = String::new();
    for ((script, expected), found) in scripts.iter().zip(expected).zip(found) {
        if expected.as_ref() != found {
            differences += &format!("{found}, and not {}:\n{script}\n\n", expected.as_ref());
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn verdicts_are_those_of_lit() {
    let (codes, scripts): (Vec<_>, Vec<_>) = SCRIPTS.iter().copied().unzip();
    assert_same(&scripts, &codes, &codes_under(&["lit"], "", LIT_CONFIG, &scripts));
    for settings in ["features = ['have-a', 'target=gpu-x']", "lit_config = '.'"] {
        assert_same(&scripts, &codes, &codes_under_run(settings, LIT_CONFIG, &scripts));
    }
}

#[test]
fn a_config_that_asks_for_bash_gets_the_verdicts_of_bash() {
    let config = LIT_CONFIG.replace("ShTest()", "ShTest(True, force_execute_external=True)");
    let of_lit = codes_under(&["lit"], "", &config, IN_BASH);
    for settings in ["shell = 'bash'", "lit_config = '.'"] {
        assert_same(IN_BASH, &of_lit, &codes_under_run(settings, &config, IN_BASH));
    }
}

#[test]
fn standing_in_gives_the_verdicts_of_the_lit_that_is_found() {
    let mut scripts: Vec<_> = SCRIPTS.iter().map(|(_, script)| *script).collect();
    scripts.extend(OTHERWISE.iter().chain(IN_BASH));
    let of_llvm_19 = "/usr/lib/llvm-19/build/utils/lit";
    let in_bash = LIT_CONFIG.replace("ShTest()", "ShTest(True)");
    for (package, config) in [("", LIT_CONFIG), (of_llvm_19, LIT_CONFIG), (of_llvm_19, &in_bash)] {
        println!("with the lit in `{package}`, and the config {config}");
        let of_lit = codes_under(&["lit"], package, config, &scripts);
        assert_same(
            &scripts,
            &of_lit,
            &codes_under(&[BINARY, "lit"], package, config, &scripts),
        );
    }
}

/// lit's own shell hangs on this script.
#[test]
fn a_standard_stream_by_its_name_is_the_commands() {
    let project = Project::new(&[("t.test", "RUN: sh -c 'echo said >&2' 2> /dev/stdout | grep said")]);
    project.warpcheck("run").exits(0);
}

#[test]
fn a_path_with_shell_characters_stays_one_argument() {
    let script = "RUN: test -f %s -a -f \"%s\" -a -f '%s' -a -d %S\nRUN: cp %s %t.1\nRUN: cmp %s %t.?\n";
    let in_bash = format!("REQUIRES: shell\n{script}RUN: test $(echo 1) = 1");
    let folder = "a b;'c\"$(touch owned)`d`*[e]%t\\é&";
    let project = Project::new(&[
        (&format!("{folder}/it's $x.test"), script),
        (&format!("{folder}/in bash.test"), &in_bash),
    ]);
    project.warpcheck("run").exits(0).says("2 passed");
}

#[test]
fn a_test_that_requires_a_shell_gets_bash() {
    let script =
        "REQUIRES: shell\nRUN: for n in 1 2; do echo $n; done | FileCheck %s\nRUN: x=$(echo a); not test $x = b\nRUN: ";
    let run = |last: &str| Project::new(&[("t.test", &format!("{script}{last}\nCHECK: 2"))]).warpcheck("run");
    run("echo $x | count 1").exits(0);
    run("false | cat").exits(1).says("t.test:4");
    let commented = run("echo a # | FileCheck %s").exits(1);
    commented.says("t.test:4").says("cannot end in a `#` comment");
}

#[test]
fn a_script_finds_the_same_programs_as_a_run_line() {
    let script = |line: &str| format!("REQUIRES: shell\nRUN: test -n \"$PWD\" && {line}");
    let project = Project::new(&[
        ("replaced.test", &script("mine | grep -x ran")),
        ("wildcard.test", &script("echo %%a | FileCheck %s\nCHECK: [[%*]]")),
        ("missing.test", &script("opt --version")),
        ("bin/llc", "#!/bin/sh\necho LLVM version 99.0"),
        ("bin/tool", "#!/bin/sh\necho ran"),
    ]);
    let ran = project
        .warpcheck("run --llvm ./bin --tool mine=bin/tool")
        .gives("replaced.test", "PASS")
        .gives("wildcard.test", "PASS");
    ran.gives("missing.test", "FAIL")
        .says("opt is not part of the toolchain under test");
}

#[test]
fn a_test_that_runs_nothing_is_a_skip() {
    let project = Project::new(&[
        ("off.test", "RUN: %if nvptx-registerd-target %{ false %}"),
        ("on.test", "RUN: true"),
    ]);
    project
        .warpcheck("run")
        .exits(0)
        .gives("off.test", "UNSUPPORTED")
        .says("nvptx-registerd-target (in off.test)");
}

#[test]
fn our_keywords_work_in_run_tests() {
    let run = |checks: &str| {
        Project::new(&[("t.test", &format!("; RUN: echo '%%a = add' | FileCheck %s\n{checks}"))]).warpcheck("run")
    };
    run("; CHECK: %b = add").exits(1);
    run("; NAMES: any\n; CHECK: %b = add").exits(0);
    run("; CHECK: add\n; CHECK-NEVER: add").exits(1);
    run("; XFAIL: *\n; CHECK: {{(}}").gives("t.test", "FAIL");
    let inspected =
        format!("; RUN: warpcheck inspect %s --exports k\n; RUN: not warpcheck inspect %s --exports other\n{STORE_IR}");
    Project::new(&[("t.ll", &inspected)]).warpcheck("run").exits(0);
}

#[test]
fn features_and_clang_substitutions_come_from_the_toolchain() {
    let project = Project::new(&[
        (
            "clang.c",
            "// RUN: %clang_cc1 -triple %itanium_abi_triple -fsyntax-only %s\n// RUN: %clangxx --version\n#include <stddef.h>",
        ),
        (
            "spirv.test",
            "REQUIRES: spirv-registered-target, nvptx-registered-target\nRUN: llc --version | grep 'version 22'",
        ),
        (
            "ptxas.ll",
            &format!(
                "; REQUIRES: ptxas-12.0\n; RUN: llc -mtriple=nvptx64 -mcpu=sm_60 < %s | %ptxas-verify\n{STORE_IR}"
            ),
        ),
    ]);
    let ran = project
        .warpcheck("run --llvm 19 --llvm 22")
        .exits(0)
        .gives("clang.c::llvm19", "PASS");
    ran.gives("spirv.test::llvm19", "UNSUPPORTED")
        .gives("spirv.test::llvm22", "PASS")
        .gives("ptxas.ll::llvm22", "UNSUPPORTED");
    let with_ptxas = project.finish(
        project
            .command(BINARY)
            .args(["run", "--llvm", "22"])
            .env("LLVM_PTXAS_EXECUTABLE", "ptxas"),
    );
    with_ptxas.gives("ptxas.ll", "PASS");
}

#[test]
fn pm_sweeps_run_tests_only_where_it_takes_effect() {
    let project = Project::new(&[
        (
            "clang.c",
            "// RUN: %clang_cc1 -O1 -emit-llvm -fdebug-pass-manager %s -o - 2>&1 | grep 'Running pass'\nvoid f(void) {}",
        ),
        (
            "opt.ll",
            &format!("; RUN: opt -O1 -debug-pass-manager -disable-output %s 2>&1 | grep 'Running pass'\n{STORE_IR}"),
        ),
        ("passes.ll", "; RUN: opt -passes=verify -disable-output %s"),
        ("llc.ll", "; RUN: llc < %s"),
        ("pinned.ll", "; RUN: opt -mtriple=nvptx64 -nvptx-lower-args -S %s -o %t"),
        ("syntax.c", "// RUN: %clang_cc1 -fsyntax-only %s"),
    ]);
    let mut ran = project.warpcheck("run --llvm 14 --llvm 19 --axis pm=legacy,new");
    for file in ["clang.c", "opt.ll"] {
        let cells = [
            ("llvm14-legacy", "FAIL"),
            ("llvm14-new", "PASS"),
            ("llvm19-new", "PASS"),
        ];
        ran = cells
            .into_iter()
            .fold(ran, |ran, (cell, code)| ran.gives(&format!("{file}::{cell}"), code));
    }
    let skipped = [
        "pinned.ll::llvm14-new",
        "passes.ll::llvm14-legacy",
        "llc.ll::llvm14-legacy",
        "llc.ll::llvm14-new",
        "syntax.c::llvm14-legacy",
    ];
    skipped
        .into_iter()
        .fold(ran, |ran, name| ran.gives(name, "UNSUPPORTED"))
        .says("Ran in no cell:\n  llc.ll\n  syntax.c\n");
}
