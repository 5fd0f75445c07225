//! Timeouts, endless output, interrupts and scratch folders: one test's trouble stays its own.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::common::{BINARY, Project};

/// Starts a grandchild outside the process group, and writes its pid beside the test.
const LINGERS: &str = "RUN: sh -c 'setsid sleep 600 & echo $! > %S/pid.new; mv %S/pid.new %S/pid; wait'";

fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    (0..3000).any(|_| holds() || (std::thread::sleep(Duration::from_millis(20)), false).1)
}

fn assert_gone(project: &Project) {
    let status = Path::new("/proc").join(project.read("pid").trim()).join("stat");
    assert!(eventually(|| std::fs::read_to_string(&status).ok().is_none_or(|status| status.contains(") Z "))));
}

#[test]
fn a_timeout_kills_the_whole_tree_and_xfail_does_not_excuse_it() {
    let project = Project::new(&[("slow.test", &format!("XFAIL: *\n{LINGERS}")), ("quick.test", "RUN: true")]);
    let ran =
        project.warpcheck("run --timeout 3 -q").exits(1).gives("slow.test", "TIMEOUT").gives("quick.test", "PASS");
    assert_gone(&project);
    insta::assert_snapshot!(ran.steady_text());
}

#[test]
fn ctrl_c_leaves_no_process_and_no_scratch_folder() {
    let project = Project::new(&[("slow.test", LINGERS), ("tmp/.keep", "")]);
    let mut runner =
        project.command(BINARY).arg("run").env("TMPDIR", project.path("tmp")).stdout(Stdio::null()).spawn().unwrap();
    assert!(eventually(|| project.path("pid").exists()));
    rustix::process::kill_process(rustix::process::Pid::from_child(&runner), rustix::process::Signal::INT).unwrap();
    assert!(!runner.wait().unwrap().success());
    assert_gone(&project);
    assert_eq!(project.path("tmp").read_dir().unwrap().count(), 1);
}

#[test]
fn endless_output_fails_its_own_test() {
    let project = Project::new(&[
        ("piped.test", "RUN: yes | count 1"),
        ("file.test", "RUN: yes > %t"),
        ("quick.test", "RUN: true"),
    ]);
    let ran =
        project.warpcheck("run -j1").gives("piped.test", "FAIL").gives("file.test", "FAIL").gives("quick.test", "PASS");
    ran.says("the output passed the limit of 512 MiB");
}

#[test]
fn runaway_substitutions_are_refused() {
    let doubling: String =
        (0..40).map(|level| format!("DEFINE: %{{a{}}} = %{{a{level}}} %{{a{level}}}\n", level + 1)).collect();
    let nested = format!("RUN: {}", "%if true %{ ".repeat(10_000));
    let project =
        Project::new(&[("doubling.test", &format!("{doubling}RUN: echo %{{a40}}")), ("nested.test", &nested)]);
    project.warpcheck("run").exits(1).says("the line grows past 4 MiB").says("nested more than 100 deep");
}

#[test]
fn each_test_starts_in_an_empty_folder_outside_the_suite() {
    let script = "RUN: ls -A | count 0\nRUN: touch litter %t";
    let project = Project::new(&[("a.test", script), ("b.test", script)]);
    project.warpcheck("run -j1").exits(0);
    assert_eq!(project.folder.read_dir().unwrap().count(), 2);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let project = Project::new(&[("t.test", "RUN: true")]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = project.command(BINARY).arg("run").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(141), Vec::new()));
}
