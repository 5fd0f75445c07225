//! A forked command must be no different from a spawned one.

use crate::common::{BINARY, Project};
use crate::{CRASHING_IR, STORE_IR};

/// Enough commands of a tool for it to be loaded, and for its hot code to be pinned.
fn warm_up(command: &str) -> String {
    (0..30)
        .map(|index| format!("; RUN: {command} -o %t.{index}\n"))
        .collect()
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
    let lines = commands
        .iter()
        .enumerate()
        .map(|(index, command)| format!("; RUN: {command} 2>&1 | cat >> %S/${{OUT}}.{index}\n"));
    let warm = [
        warm_up("llc %s -mtriple=nvptx64"),
        warm_up("opt %s"),
        warm_up("%clang_cc1 -E %S/source.h"),
    ]
    .concat();
    let script = format!(
        "{warm}; RUN: cp %s relative.ll\n{}{}",
        lines.collect::<String>(),
        STORE_IR.replace("ptx_kernel", "")
    );
    let project = Project::new(&[(
        "source.h",
        "int f(int x) { return x * 3; }\n#ifdef BROKEN\n#error no\n#endif\n",
    )]);
    let scratch = regex::bytes::Regex::new(r"warpcheck-\w{6}/t\w{6}").unwrap();
    for version in [14, 19, 22] {
        for (name, flag) in [("forked", ""), ("spawned", "--no-fork")] {
            project.write("t.ll", script.replace("${OUT}", &format!("{name}{version}")));
            project.warpcheck(&format!("run t.ll --llvm {version} {flag}")).exits(0);
        }
        for (index, command) in commands.iter().enumerate() {
            let read = |name| {
                scratch
                    .replace_all(
                        &std::fs::read(project.path(&format!("{name}{version}.{index}"))).unwrap(),
                        b"",
                    )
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
        .finish(
            project
                .command(BINARY)
                .args(["run", "--llvm", "19"])
                .args(flags.split_whitespace())
                .envs(variable),
        )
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
    assert!(!is_forked(&probe.replace('\n', " 2> %t"), "", None));
}

#[test]
fn a_script_named_like_a_tool_is_run_every_time() {
    let project = Project::new(&[
        ("t.test", &warm_up("llc")),
        ("bin/llc", "#!/bin/sh\necho ran >> \"$(dirname \"$0\")/log\""),
    ]);
    project.warpcheck("run --tool llc=bin/llc").exits(0);
    assert_eq!(project.read("bin/log").lines().count(), 30);
}

#[test]
fn a_fork_that_crashes_or_hangs_fails_alone() {
    let warm = warm_up("llc -mtriple=nvptx64 /dev/null");
    let project = Project::new(&[
        (
            "crash.ll",
            &format!("{warm}; RUN: llc -mtriple=amdgcn-amd-amdhsa < %s\n{CRASHING_IR}"),
        ),
        ("hang.ll", &format!("{warm}; RUN: mkfifo never.ll\n; RUN: llc never.ll")),
        ("after.ll", &warm),
    ]);
    let ran = project
        .warpcheck("run --llvm 19 -j1 --timeout 10")
        .says("`llc` crashed with SIGABRT");
    ran.gives("crash.ll", "FAIL")
        .gives("hang.ll", "TIMEOUT")
        .gives("after.ll", "PASS");
}

/// Builds `source` in the project. The suffix of `name` says which language it is.
fn build(project: &Project, name: &str, source: &str, flags: &str) {
    project.write(name, source);
    let compiler = if name.ends_with(".cc") { "clang++-19" } else { "cc" };
    let line = format!("{compiler} {name} {flags}");
    project.finish(project.command("sh").args(["-c", &line])).exits(0);
}

/// Calls `llvm-tool` often enough for it to be loaded, and then runs `script`.
fn assert_forking_gives(project: &Project, first_flags: &str, script: &str, code: &str) {
    let warm: String = (1..=3)
        .map(|number| format!("RUN: %S/llvm-tool {first_flags} {number}\n"))
        .collect();
    project.write("t.test", format!("{warm}{script}"));
    for flag in ["", "--no-fork"] {
        project.warpcheck(&format!("run t.test {flag}")).gives("t.test", code);
    }
}

/// Only a fork has its server's command line in /proc.
const FAILS_IF_SPAWNED: &str = r#"
    #include <stdio.h>
    #include <string.h>
    int value(void);
    int main(int count, char **args) {
      char line[4096] = "";
      fread(line, 1, sizeof line - 1, fopen("/proc/self/cmdline", "r"));
      if (!strcmp(args[1], "forked")) return strcmp(line + strlen(line) + 1, "--version") != 0;
      return printf("value %d\n", value()) < 0;
    }"#;

fn tool_with_library(library: &str) -> Project {
    let project = Project::new(&[("first/.keep", ""), ("lib/.keep", "")]);
    build(&project, "library.c", library, "-shared -fPIC -o lib/libvalue.so");
    build(
        &project,
        "tool.c",
        FAILS_IF_SPAWNED,
        "-Llib -lvalue -Wl,-rpath,$PWD/first:$PWD/lib -o llvm-tool",
    );
    project
}

#[test]
fn exit_handlers_from_before_main_run() {
    let project = Project::new(&[]);
    let aborts = "#include <cstdlib>\nstruct S { bool dirty; ~S() { if (dirty) abort(); } } s;\n\
        int main(int, char **args) { s.dirty = args[1][0] == 'x'; }";
    build(&project, "tool.cc", aborts, "-o llvm-tool");
    assert_forking_gives(&project, "", "RUN: %S/llvm-tool x", "FAIL");
    let flushes = "#include <iostream>\nint main() { std::ios::sync_with_stdio(false); std::cout << \"ld.local\\n\"; }";
    build(&project, "tool.cc", flushes, "-o llvm-tool");
    assert_forking_gives(&project, "", "RUN: %S/llvm-tool x | not grep ld.local", "FAIL");
}

#[test]
fn a_fork_has_no_target_that_its_command_did_not_initialise() {
    let source = "#include <string.h>\nvoid LLVMInitializeNVPTXTargetInfo(void);\nvoid *LLVMGetTargetFromName(const char *);\n\
        int main(int count, char **args) {\n\
          if (!strcmp(args[1], \"--all\")) LLVMInitializeNVPTXTargetInfo();\n\
          return !LLVMGetTargetFromName(\"nvptx64\");\n}";
    let project = Project::new(&[]);
    build(
        &project,
        "tool.c",
        source,
        "$(ldd \"$(realpath \"$(command -v llc-19)\")\" | grep -o '/[^ ]*libLLVM[^ ]*') -o llvm-tool",
    );
    assert_forking_gives(&project, "--all", "RUN: %S/llvm-tool --all x", "PASS");
    assert_forking_gives(&project, "--all", "RUN: %S/llvm-tool x", "FAIL");
}

#[test]
fn the_programs_constructors_see_each_command() {
    let source = "#include <stdio.h>\n#include <unistd.h>\n\
        __attribute__((constructor)) void start(int count, char **args) { printf(\"%s in %s\\n\", args[1], getcwd(0, 0)); }\n\
        int main() {}";
    let project = Project::new(&[]);
    build(&project, "tool.c", source, "-o llvm-tool");
    assert_forking_gives(
        &project,
        "",
        "RUN: cd %S\nRUN: %S/llvm-tool x | grep 'x in .*/work$'",
        "PASS",
    );
}

#[test]
fn a_library_whose_constructor_looks_outside_is_not_forked() {
    let with_constructor = |body: &str| {
        tool_with_library(&format!(
            "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nlong kept;\nint value(void) {{ return 1; }}\n\
            __attribute__((constructor)) void start(int count, char **args) {{ {body}; }}"
        ))
    };
    let script = "RUN: %S/llvm-tool 1\nRUN: %S/llvm-tool 2\nRUN: %S/llvm-tool forked";
    let is_forked = |body| {
        let project = with_constructor(body);
        project.write("t.test", script);
        project.warpcheck("run t.test").status == 0
    };
    assert!(is_forked("kept = (long)malloc(1 << 24)"));
    for body in [
        "kept = access(\"file\", 0)",
        "fputs(\"hello\", stderr)",
        "kept = args[1][0]",
        "kept = (long)args",
    ] {
        assert!(!is_forked(body), "{body}");
    }
}

#[test]
fn a_library_that_is_replaced_or_shadowed_is_noticed() {
    let changes = [
        "mv %S/new.so %S/lib/libvalue.so",
        "cp %S/new.so %S/lib/libvalue.so",
        "cp %S/new.so %S/first/libvalue.so",
    ];
    for change in changes {
        let project = tool_with_library("int value(void) { return 1; }");
        build(
            &project,
            "new.c",
            "int value(void) { return 2; }",
            "-shared -fPIC -o new.so",
        );
        let before = "RUN: %S/llvm-tool 1\nRUN: %S/llvm-tool 2\nRUN: %S/llvm-tool forked";
        let after: String = (3..7)
            .map(|number| format!("RUN: %S/llvm-tool {number} | grep 'value 2'\n"))
            .collect();
        project.write(
            "t.test",
            format!("{before}\nRUN: {change}\n{after}RUN: %S/llvm-tool forked again"),
        );
        project.warpcheck("run t.test").exits(0);
    }
}

#[test]
fn a_test_can_write_over_a_tool_that_it_has_run() {
    for tool in ["%T/llvm-tool", "%S/llvm-tool"] {
        let calls: String = (0..4).map(|number| format!("RUN: {tool} {number}\n")).collect();
        let project = Project::new(&[("t.test", &format!("RUN: cp /bin/true {tool}\n{calls}").repeat(2))]);
        project.warpcheck("run").exits(0);
    }
}

/// Runs three tests with different names for lit, and counts those whose second command was spawned.
fn spawns_among_named_tests(project: &Project) -> usize {
    for name in ["a", "bbb", "cc"] {
        let config = format!("[environment]\nLIT_CURRENT_TESTCASE = \"{name}\"");
        project.write(&format!("{name}/warpcheck.toml"), config);
        let first = format!("RUN: llvm-tool 1 | grep -x 'value {}'", name.len());
        let second = "RUN: llvm-tool forked || echo spawned >> %S/../log";
        project.write(&format!("{name}/t.test"), format!("{first}\n{second}"));
    }
    project
        .warpcheck("run a bbb cc -j1 --tool llvm-tool=./llvm-tool")
        .exits(0);
    project.read("log").lines().count()
}

#[test]
fn tests_share_a_tool_and_each_sees_its_own_name() {
    let headers = "#include <stdlib.h>\n#include <string.h>\n";
    let length = "strlen(getenv(\"LIT_CURRENT_TESTCASE\"))";
    let reads_late = tool_with_library(&format!("{headers}int value(void) {{ return {length}; }}"));
    assert_eq!(spawns_among_named_tests(&reads_late), 1);
    let reads_early = tool_with_library(&format!(
        "{headers}int kept;\nint value(void) {{ return kept; }}\n\
        __attribute__((constructor)) void start(void) {{ kept = {length}; }}"
    ));
    assert_eq!(spawns_among_named_tests(&reads_early), 3);
}
