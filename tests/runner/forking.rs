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
const SPY: &str = "#!/bin/sh\ncd \"$(dirname \"$0\")\"\ncat /proc/$PPID/maps > maps\n\
    { env | grep -v ^OLDPWD= | sort; ls /proc/$PPID/fd; cat /proc/$PPID/cmdline /proc/$PPID/environ; grep -E '^(Sig(Blk|Ign)|Umask)' /proc/$PPID/status; } > state";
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

/// A fork has the preloaded library, which only /proc shows.
fn is_forked(script: &str, flags: &str, variable: Option<(&str, &str)>) -> bool {
    let project = Project::new(&[]);
    spy_on(&project, script, flags, variable);
    project.read("maps").contains("memfd:warpcheck")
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

/// Enough data for a program to be worth loading.
const BALLAST: &str = "\n#ifndef SMALL\nchar ballast[3 << 20] = {1};\n#endif\n";

/// Builds `source` in the project. The suffix of `name` says which language it is.
fn build(project: &Project, name: &str, source: &str, flags: &str) {
    let ballast = if name.starts_with("tool.") { BALLAST } else { "" };
    project.write(name, format!("{source}{ballast}"));
    let compiler = if name.ends_with(".cc") { "clang++-19" } else { "cc" };
    let line = format!("{compiler} {name} {flags}");
    project.finish(project.command("sh").args(["-c", &line])).exits(0);
}

/// Calls `polyc` often enough for it to be loaded, and then runs `script`.
fn assert_forking_gives(project: &Project, first_flags: &str, script: &str, code: &str) {
    let warm: String = (1..=3)
        .map(|number| format!("RUN: %S/polyc {first_flags} {number}\n"))
        .collect();
    project.write("t.test", format!("{warm}{script}"));
    for flag in ["", "--no-fork"] {
        project.warpcheck(&format!("run t.test {flag}")).gives("t.test", code);
    }
}

/// Given `forked`, it succeeds only as a fork.
const FAILS_IF_SPAWNED: &str = r#"
    #include <stdio.h>
    #include <string.h>
    int value(void);
    int main(int count, char **args) {
      static char maps[1 << 16];
      fread(maps, 1, sizeof maps - 1, fopen("/proc/self/maps", "r"));
      if (!strcmp(args[1], "forked")) return !strstr(maps, "memfd:warpcheck");
      return printf("value %d\n", value()) < 0;
    }"#;

fn tool_with_library(library: &str) -> Project {
    let project = Project::new(&[("first/.keep", ""), ("lib/.keep", "")]);
    build(&project, "library.c", library, "-shared -fPIC -o lib/libvalue.so");
    build(
        &project,
        "tool.c",
        FAILS_IF_SPAWNED,
        "-Llib -lvalue -Wl,-rpath,$PWD/first:$PWD/lib -o polyc",
    );
    project
}

#[test]
fn exit_handlers_from_before_main_run() {
    let project = Project::new(&[]);
    let aborts = "#include <cstdlib>\nstruct S { bool dirty; ~S() { if (dirty) abort(); } } s;\n\
        int main(int, char **args) { s.dirty = args[1][0] == 'x'; }";
    build(&project, "tool.cc", aborts, "-o polyc");
    assert_forking_gives(&project, "", "RUN: %S/polyc x", "FAIL");
    let flushes = "#include <iostream>\nint main() { std::ios::sync_with_stdio(false); std::cout << \"ld.local\\n\"; }";
    build(&project, "tool.cc", flushes, "-o polyc");
    assert_forking_gives(&project, "", "RUN: %S/polyc x | not grep ld.local", "FAIL");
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
        "$(ldd \"$(realpath \"$(command -v llc-19)\")\" | grep -o '/[^ ]*libLLVM[^ ]*') -o polyc",
    );
    assert_forking_gives(&project, "--all", "RUN: %S/polyc --all x", "PASS");
    assert_forking_gives(&project, "--all", "RUN: %S/polyc x", "FAIL");
}

#[test]
fn the_programs_constructors_see_each_command() {
    let source = "#include <stdio.h>\n#include <unistd.h>\n\
        __attribute__((constructor)) void start(int count, char **args) { printf(\"%s in %s\\n\", args[1], getcwd(0, 0)); }\n\
        int main() {}";
    let project = Project::new(&[]);
    build(&project, "tool.c", source, "-o polyc");
    assert_forking_gives(
        &project,
        "",
        "RUN: cd %S\nRUN: %S/polyc x | grep 'x in .*/work$'",
        "PASS",
    );
}

#[test]
fn a_library_whose_constructor_looks_outside_is_not_forked() {
    let with_constructor = |body: &str| {
        tool_with_library(&format!(
            "#include <pthread.h>\n#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <time.h>\n\
            #include <unistd.h>\nlong kept;\nint value(void) {{ return 1; }}\nvoid *idle(void *_) {{ pause(); }}\n\
            __attribute__((constructor)) void start(int count, char **args) {{ {body}; }}"
        ))
    };
    let script = "RUN: %S/polyc 1\nRUN: %S/polyc 2\nRUN: %S/polyc forked";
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
        "kept = time(0)",
        "kept = getpid()",
        "signal(SIGINT, SIG_IGN)",
        "pthread_t thread; pthread_create(&thread, 0, idle, 0)",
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
        let before = "RUN: %S/polyc 1\nRUN: %S/polyc 2\nRUN: %S/polyc forked";
        let after: String = (3..7)
            .map(|number| format!("RUN: %S/polyc {number} | grep 'value 2'\n"))
            .collect();
        project.write(
            "t.test",
            format!("{before}\nRUN: {change}\n{after}RUN: %S/polyc forked again"),
        );
        project.warpcheck("run t.test").exits(0);
    }
}

#[test]
fn a_test_can_write_over_a_tool_that_it_has_run() {
    for tool in ["%T/polyc", "%S/polyc"] {
        let calls: String = (0..4).map(|number| format!("RUN: {tool} {number}\n")).collect();
        let project = Project::new(&[("t.test", &format!("RUN: cp /bin/true {tool}\n{calls}").repeat(2))]);
        project.warpcheck("run").exits(0);
    }
}

/// Runs three tests with different names for lit, and counts those whose second command was spawned.
fn spawns_among_named_tests(project: &Project) -> usize {
    for name in ["a", "bbb", "cc"] {
        let first = format!("RUN: polyc 1 | grep -x 'value {}'", format!("{name}/t.test").len());
        let second = "RUN: polyc forked || echo spawned >> %S/../log";
        project.write(&format!("{name}/t.test"), format!("{first}\n{second}"));
    }
    project.warpcheck("run a bbb cc -j1 --tool polyc=./polyc").exits(0);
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

/// Adds a line to `log` each time it runs: its argument, and how it was started.
const LOGS_ITSELF: &str = r#"
    #include <stdio.h>
    #include <string.h>
    int main(int count, char **args) {
      static char maps[1 << 16];
      fread(maps, 1, sizeof maps - 1, fopen("/proc/self/maps", "r"));
      fprintf(fopen(LOG, "a"), "%s %s\n", args[1], strstr(maps, "memfd:warpcheck") ? "forked" : "spawned");
    }"#;

fn logging_tool(flags: &str) -> Project {
    let project = Project::new(&[("t.test", "RUN: %S/polyc 1\nRUN: %S/polyc 2\nRUN: %S/polyc 3\n")]);
    build(&project, "library.c", "", "-shared -Wl,-z,initfirst -o libfirst.so");
    let allocator = "void *__libc_malloc(unsigned long);\nvoid *malloc(unsigned long n) { return __libc_malloc(n); }";
    project.write("allocator.c", allocator);
    let flags = format!(r#"-DLOG="\"$PWD/log\"" -o polyc {flags}"#);
    build(&project, "tool.c", LOGS_ITSELF, &flags);
    project
}

fn log_of(project: &Project) -> String {
    project.warpcheck("run t.test").exits(0);
    project.read("log")
}

const ALL_SPAWNED: &str = "1 spawned\n2 spawned\n3 spawned\n";

#[test]
fn a_tool_is_judged_without_being_run() {
    for flags in ["", "-no-pie"] {
        assert_eq!(log_of(&logging_tool(flags)), "1 spawned\n2 spawned\n3 forked\n");
    }
    let own_loader = "$(readelf -p .interp /bin/sh | grep -o '/.*')";
    for flags in [
        "-DSMALL",
        "-static",
        "allocator.c",
        "-static-pie",
        "&& chmod u+s polyc",
        "&& chmod g+s polyc",
        "&& objcopy --add-section .go.buildinfo=t.test polyc",
        "-Wl,--no-as-needed $PWD/libfirst.so",
        "-Wl,--audit,$PWD/libfirst.so",
        &format!("-Wl,--dynamic-linker,$PWD/loader && cp {own_loader} loader"),
    ] {
        assert_eq!(log_of(&logging_tool(flags)), ALL_SPAWNED, "{flags}");
    }
}

#[test]
fn a_setting_exempts_a_tool() {
    let project = logging_tool("");
    project.write("warpcheck.toml", "never_fork = [\"polyc\"]");
    assert_eq!(log_of(&project), ALL_SPAWNED);
    project.write("warpcheck.toml", "never_fork = [\"bin/polyc\"]");
    let refused = project.warpcheck("run t.test").exits(2);
    refused
        .says("no program's file is named `bin/polyc`")
        .says("warpcheck.toml:1");
}

#[test]
fn only_the_last_tools_stay_loaded() {
    let project = logging_tool("&& for n in $(seq 13); do ln polyc polyc$n; done");
    let calls = |tool| (1..=3).map(move |number| format!("RUN: %S/polyc{tool} {number}\n"));
    let script: String = (1..=13).flat_map(calls).collect();
    project.write("t.test", format!("{script}RUN: %S/polyc1 old\nRUN: %S/polyc2 new"));
    assert!(log_of(&project).ends_with("3 forked\nold spawned\nnew forked\n"));
}

#[test]
fn a_fork_sees_of_itself_what_a_spawn_would() {
    let source = r#"
        #include <elf.h>
        #include <errno.h>
        #include <fstream>
        #include <iostream>
        #include <pthread.h>
        #include <sys/auxv.h>
        #include <thread>
        #include <unistd.h>
        thread_local int local = 7;
        int main(int count, char **args) {
          char program[4096] = "";
          readlink("/proc/self/exe", program, sizeof program - 1);
          std::cout << args[0] << program << program_invocation_name << (char *)getauxval(AT_EXECFN) << errno;
          for (auto file : {"/proc/self/cmdline", "/proc/self/environ", "/proc/self/comm"})
            std::cout << std::ifstream(file).rdbuf();
          char **next = args + count + 1;
          while (*next) std::cout << *next++;
          for (auto *entry = (Elf64_auxv_t *)(next + 1); entry->a_type; entry++) std::cout << entry->a_type;
          local++;
          std::thread([] { std::cout << local; }).join();
          pthread_atfork([] { std::cout << "handler"; }, 0, 0);
          if (!fork()) _exit(0);
        }"#;
    let script: String = (0..4)
        .map(|number| format!("RUN: %S/link {number} >> %S/log\n"))
        .collect();
    let project = Project::new(&[("t.test", &script)]);
    build(&project, "tool.cc", source, "-o polyc && ln -s polyc link");
    let seen = |flag| {
        project.write("log", "");
        project.warpcheck(&format!("run t.test {flag}")).exits(0);
        project.read("log")
    };
    assert_eq!(seen(""), seen("--no-fork"));
}

#[test]
fn a_tool_in_rust_is_forked_and_gets_its_arguments() {
    let source = r#"
        #[used] static mut BALLAST: [u8; 3 << 20] = [1; 3 << 20];
        fn main() {
            std::hint::black_box(&raw mut BALLAST);
            let is_forked = std::fs::read_to_string("/proc/self/maps").unwrap().contains("memfd:warpcheck");
            println!("{} {is_forked}", std::env::args().nth(1).unwrap());
        }"#;
    let script = "RUN: %S/polyc 1\nRUN: %S/polyc 2\nRUN: %S/polyc 3 | grep -x '3 true'";
    let project = Project::new(&[("polyc.rs", source), ("t.test", script)]);
    let mut rustc = std::process::Command::new("rustc");
    rustc.arg(project.path("polyc.rs")).arg("-o").arg(project.path("polyc"));
    assert!(rustc.status().unwrap().success());
    project.warpcheck("run t.test").exits(0);
}

#[test]
fn a_function_from_one_commands_plugin_is_not_bound_for_the_next() {
    let source = r#"
        #include <dlfcn.h>
        int value(void);
        int main(int count, char **args) { return dlerror() || !dlopen(args[1], RTLD_LAZY | RTLD_GLOBAL) || value() != *args[2] - '0'; }"#;
    let project = Project::new(&[]);
    let relay = "int from_plugin(void);\nint value(void) { return from_plugin(); }";
    build(&project, "relay.c", relay, "-shared -fPIC -Wl,-z,lazy -o relay.so");
    for (number, unused) in [(1, ""), (2, "void absent(void);\nvoid unused(void) { absent(); }")] {
        let plugin = format!("{unused}\nint from_plugin(void) {{ return {number}; }}");
        build(
            &project,
            "plugin.c",
            &plugin,
            &format!("-shared -fPIC -Wl,-z,lazy -o {number}.so"),
        );
    }
    build(
        &project,
        "tool.c",
        source,
        "$PWD/relay.so -Wl,--allow-shlib-undefined -o polyc",
    );
    let script = format!("{}; RUN: %S/polyc %S/2.so 2", warm_up("%S/polyc %S/1.so 1"));
    project.write("t.test", script);
    project.warpcheck("run t.test").exits(0);
}
