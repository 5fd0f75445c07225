//! Signals: the results so far are saved, and no process or scratch folder is left.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::common::{BINARY, Project, eventually, signal};

/// Starts a grandchild outside the process group, and writes its pid beside the test.
pub const LINGERS: &str = "RUN: sh -c 'setsid sleep 600 & echo $! > %S/pid.new; mv %S/pid.new %S/pid; wait'";

/// Leaves a process with no parent, group, output or environment in common with the test.
const LEAVES_A_DAEMON: &str = "RUN: sh -c 'setsid env -i sleep 600 > /dev/null 2>&1 & echo $! > %S/daemon; sleep 0.2'";

/// Says that it has started, and ends when the file `go` exists.
const WAITS: &str = "RUN: sh -c 'touch %S/started; until [ -e %S/go ]; do sleep 0.05; done'";

#[track_caller]
pub fn assert_gone(project: &Project, pid_file: &str) {
    let status = Path::new("/proc").join(project.read(pid_file).trim()).join("stat");
    assert!(eventually(|| std::fs::read_to_string(&status)
        .ok()
        .is_none_or(|status| status.contains(") Z "))));
}

/// One worker takes the longest file first, so these run in the order of their names.
fn four_tests() -> Project {
    let padded = |script: &str, size: usize| format!("{script}\n{}", "-".repeat(size));
    Project::new(&[
        ("a.test", &padded("RUN: true", 3000)),
        ("b.test", &padded("RUN: test -e %S/go", 2000)),
        ("c.test", &padded(WAITS, 1000)),
        ("d.test", "RUN: true"),
    ])
}

fn codes(project: &Project) -> Vec<String> {
    let report: serde_json::Value = serde_json::from_str(&project.read("r.json")).unwrap();
    report["tests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|test| test["code"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_signal_saves_the_results_so_far_and_failed_runs_the_rest() {
    for sent in [
        Signal::INT,
        Signal::TERM,
        Signal::HUP,
        Signal::QUIT,
        Signal::USR1,
        Signal::ALARM,
        Signal::XCPU,
    ] {
        let project = four_tests();
        let mut command = project.starting("run -j1 -o r.json --junit r.xml --html r.html");
        let runner = command.stdout(Stdio::piped()).spawn().unwrap();
        project.wait_for("started");
        signal(&runner, sent);
        let output = runner.wait_with_output().unwrap();
        assert_eq!(output.status.signal(), Some(sent.as_raw()));
        assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed, 1 failed, 0 skipped, 2 not run"));
        assert_eq!(codes(&project), ["PASS", "FAIL", "SKIPPED", "SKIPPED"]);
        assert_eq!(
            project
                .read("r.xml")
                .matches("<skipped message=\"not run: warpcheck was interrupted")
                .count(),
            2
        );
        assert!(project.read("r.html").contains("2 not run"));
        project.write("go", "");
        let again = project.warpcheck("run --failed").exits(0);
        assert_eq!(Vec::from_iter(again.codes.keys()), ["b.test", "c.test", "d.test"]);
    }
}

#[test]
fn an_old_report_does_not_outlive_a_run_that_is_killed() {
    let project = four_tests();
    project.warpcheck("run a.test -o r.json").exits(0);
    let mut runner = project.starting("run -j1 -o r.json").spawn().unwrap();
    project.wait_for("started");
    runner.kill().unwrap();
    runner.wait().unwrap();
    assert_eq!(codes(&project), ["SKIPPED"; 4]);
    project.write("go", "");
    project.warpcheck("run --failed").exits(0).says("4 passed");
}

#[test]
fn a_closed_pipe_saves_the_results_too() {
    let project = four_tests();
    let mut runner = project
        .starting("run -j1 -o r.json")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    project.wait_for("started");
    drop(runner.stdout.take());
    project.write("go", "");
    assert_eq!(runner.wait().unwrap().code(), Some(141));
    assert_eq!(codes(&project), ["PASS", "FAIL", "PASS", "SKIPPED"]);
}

#[test]
fn a_signal_that_the_parent_ignores_stays_ignored() {
    let project = Project::new(&[("t.test", WAITS)]);
    let mut command = project.command("env");
    command
        .args(["--ignore-signal=HUP,INT,CHLD", BINARY, "run", "-o", "r.json"])
        .stdout(Stdio::null());
    let mut runner = command.spawn().unwrap();
    project.wait_for("started");
    signal(&runner, Signal::HUP);
    signal(&runner, Signal::INT);
    project.write("go", "");
    assert!(runner.wait().unwrap().success());
    assert_eq!(codes(&project), ["PASS"]);
}

#[test]
fn no_process_and_no_scratch_folder_outlives_a_signal_to_the_whole_group() {
    for sent in [Signal::INT, Signal::KILL] {
        let project = Project::new(&[
            ("slow.test", &format!("{LEAVES_A_DAEMON}\n{LINGERS}")),
            ("tmp/.keep", ""),
        ]);
        let mut runner = project
            .starting("run")
            .env("TMPDIR", project.path("tmp"))
            .process_group(0)
            .spawn()
            .unwrap();
        project.wait_for("pid");
        kill_process_group(Pid::from_child(&runner), sent).unwrap();
        assert!(!runner.wait().unwrap().success());
        assert_gone(&project, "pid");
        assert_gone(&project, "daemon");
        assert!(eventually(|| project.path("tmp").read_dir().unwrap().count() == 1));
    }
}

#[test]
fn a_run_inside_a_test_ends_with_the_outer_run_and_harms_nothing_of_it() {
    let inner = "RUN: warpcheck run %S/Inputs/quick.test\nRUN: sh -c 'kill -0 $(cat %S/daemon)'\n\
        RUN: warpcheck run %S/Inputs/slow.test";
    let project = Project::new(&[
        ("outer.test", &format!("{LEAVES_A_DAEMON}\n{inner}")),
        ("Inputs/quick.test", "RUN: true"),
        ("Inputs/slow.test", LINGERS),
    ]);
    let mut runner = project.starting("run").spawn().unwrap();
    project.wait_for("Inputs/pid");
    runner.kill().unwrap();
    runner.wait().unwrap();
    assert_gone(&project, "Inputs/pid");
}

#[test]
fn a_daemon_ends_with_a_run_that_ends_well_and_other_runs_go_on() {
    let other = Project::new(&[("t.test", WAITS)]);
    let mut other_runner = other.starting("run").spawn().unwrap();
    other.wait_for("started");
    let project = Project::new(&[("t.test", LEAVES_A_DAEMON)]);
    project.warpcheck("run").exits(0);
    assert_gone(&project, "daemon");
    other.write("go", "");
    assert!(other_runner.wait().unwrap().success());
}

#[test]
fn the_kept_files_of_an_interrupted_test_are_cleared_by_the_next_run() {
    let project = Project::new(&[("t.test", &format!("RUN: touch %t\n{WAITS}"))]);
    let mut runner = project.starting("repro t.test --keep kept").spawn().unwrap();
    project.wait_for("started");
    signal(&runner, Signal::INT);
    runner.wait().unwrap();
    project.write("go", "");
    project.warpcheck("repro t.test --keep kept").exits(0);
    assert!(project.path("kept/scratch/t.test.tmp").exists() && !project.path("kept/scratch-2").exists());
}

#[test]
fn a_signal_during_planning_leaves_no_old_report() {
    let project = Project::new(&[
        ("t.cu", crate::SCALE),
        ("slow", "#!/bin/sh\ntouch \"$0.started\"\nsleep 600"),
    ]);
    project.warpcheck("run --llvm 19 -o r.json").exits(0);
    let mut runner = project
        .starting("run --llvm 19 -o r.json --tool clang=./slow")
        .spawn()
        .unwrap();
    project.wait_for("slow.started");
    signal(&runner, Signal::TERM);
    runner.wait().unwrap();
    assert_eq!(codes(&project), ["SKIPPED"]);
    project
        .warpcheck("run --failed --tool clang=clang-19")
        .exits(0)
        .says("PASS: t.cu");
}

#[test]
fn failed_runs_what_another_failure_kept_from_running() {
    let project = four_tests();
    project.warpcheck("run -j1 --max-failures 1").exits(1);
    project.write("go", "");
    project.warpcheck("run --failed").exits(0).says("3 passed");
    project.write("t.cu", format!("{}not CUDA", crate::SCALE));
    project.warpcheck("run t.cu --llvm 19").exits(1);
    project.write("t.cu", crate::SCALE.replace("<= 32", "<= 1"));
    project
        .warpcheck("run --failed")
        .exits(1)
        .gives("t.cu::llvm19-new-sm_80-O2::validate", "FAIL");
}
