//! A forked command must be no different from a spawned one.

use crate::common::{BINARY, Project};
use crate::{CRASHING_IR, STORE_IR};

/// Enough commands of a tool for it to be loaded, and for its hot code to be pinned.
fn warm_up(command: &str) -> String {
    (0..30).map(|index| format!("; RUN: {command} -o %t.{index}\n")).collect()
}

#[test]
fn outputs_and_statuses_are_the_same() {
    let commands = [
        "llc -mtriple=nvptx64 < %s",
        "llc -mtriple=x86_64 -filetype=obj %s -o -",
        "llc -mtriple=nvptx64 relative.ll -o -",
        "llc --version",
        "not llc --no-such-flag",
        "not llc %t.absent.ll",
        "opt -O2 %s | llc -mtriple=nvptx64 | sort",
        "opt -passes=dce -print-debug-counter -disable-output %s",
        "opt --print-passes",
        "%clang -O2 -S -emit-llvm -x c %S/source.h -o -",
        "%clang_cc1 -E -dM %S/source.h",
        "not %clang_cc1 -DBROKEN %S/source.h",
    ];
    let lines =
        commands.iter().enumerate().map(|(index, command)| format!("; RUN: {command} >> %S/${{OUT}}.{index} 2>&1\n"));
    let warm = [warm_up("llc %s -mtriple=nvptx64"), warm_up("opt %s"), warm_up("%clang_cc1 -E %S/source.h")].concat();
    let script =
        format!("{warm}; RUN: cp %s relative.ll\n{}{}", lines.collect::<String>(), STORE_IR.replace("ptx_kernel", ""));
    let project = Project::new(&[("source.h", "int f(int x) { return x * 3; }\n#ifdef BROKEN\n#error no\n#endif\n")]);
    let scratch = regex::bytes::Regex::new(r"warpcheck-\w{6}/t\w{6}").unwrap();
    for version in [14, 19, 22] {
        for (name, flag) in [("forked", ""), ("spawned", "--no-fork")] {
            project.write("t.ll", script.replace("${OUT}", &format!("{name}{version}")));
            project.warpcheck(&format!("run t.ll --llvm {version} {flag}")).exits(0);
        }
        for (index, command) in commands.iter().enumerate() {
            let read = |name| {
                scratch
                    .replace_all(&std::fs::read(project.path(&format!("{name}{version}.{index}"))).unwrap(), b"")
                    .into_owned()
            };
            assert!(read("forked") == read("spawned"), "LLVM {version}: {command}");
        }
    }
}

/// Clang calls this as its assembler, and it notes what can be seen of clang's process.
const SPY: &str = "#!/bin/sh\ncd \"$(dirname \"$0\")\"\ncat /proc/$PPID/cmdline > command-line\n\
    { env | grep -v ^OLDPWD= | sort; ls /proc/$PPID/fd; grep -E '^(Sig(Blk|Ign)|Umask)' /proc/$PPID/status; } > state";
const SPIED_ON: &str = "; RUN: %clang -c -x assembler /dev/null -fno-integrated-as -B %S\n";

fn spy_on(project: &Project, script: &str, flags: &str, variable: Option<(&str, &str)>) {
    project.write("as", SPY);
    project.write("t.test", format!("{}{script}", warm_up("%clang -E -x c /dev/null")));
    project
        .finish(project.command(BINARY).args(["run", "--llvm", "19"]).args(flags.split_whitespace()).envs(variable))
        .exits(0);
}

/// A fork keeps the command line that its server was started with, which only /proc shows.
fn is_forked(script: &str, flags: &str, variable: Option<(&str, &str)>) -> bool {
    let project = Project::new(&[]);
    spy_on(&project, script, flags, variable);
    project.read("command-line").ends_with("clang\0--version\0")
}

#[test]
fn a_fork_has_the_same_environment_descriptors_and_signals() {
    let project = Project::new(&[]);
    let state = |flags| {
        spy_on(&project, SPIED_ON, flags, None);
        project.read("state")
    };
    assert_eq!(state(""), state("--no-fork"));
}

#[test]
fn a_command_is_forked_only_where_that_cannot_show() {
    let probe = SPIED_ON.to_owned();
    assert!(is_forked(&probe, "", None));
    assert!(!is_forked(&probe, "--no-fork", None));
    assert!(!is_forked(&probe, "", Some(("LD_LIBRARY_PATH", "relative"))));
    assert!(!is_forked(&probe.replace("%clang", "env A=1 %clang"), "", None));
    assert!(!is_forked(&format!("; RUN: export A=1\n{probe}"), "", None));
    assert!(!is_forked(&format!("{probe}; RUN: diff %t.0 %t.1"), "", None));
    assert!(!is_forked(&probe.repeat(2), "", None));
}

#[test]
fn a_script_named_like_a_tool_is_run_every_time() {
    let project =
        Project::new(&[("t.test", &warm_up("llc")), ("bin/llc", "#!/bin/sh\necho ran >> \"$(dirname \"$0\")/log\"")]);
    project.warpcheck("run --tool llc=bin/llc").exits(0);
    assert_eq!(project.read("bin/log").lines().count(), 30);
}

#[test]
fn a_fork_that_crashes_or_hangs_fails_alone() {
    let warm = warm_up("llc -mtriple=nvptx64 /dev/null");
    let project = Project::new(&[
        ("crash.ll", &format!("{warm}; RUN: llc -mtriple=amdgcn-amd-amdhsa < %s\n{CRASHING_IR}")),
        ("hang.ll", &format!("{warm}; RUN: mkfifo never.ll\n; RUN: llc never.ll")),
        ("after.ll", &warm),
    ]);
    let ran = project.warpcheck("run --llvm 19 -j1 --timeout 10").says("`llc` crashed with SIGABRT");
    ran.gives("crash.ll", "FAIL").gives("hang.ll", "TIMEOUT").gives("after.ll", "PASS");
}
