//! Timeouts, endless output and scratch folders: one test's trouble stays its own.

use crate::common::{BINARY, Project};
use crate::interruption::{LINGERS, assert_gone};

#[test]
fn a_timeout_kills_the_whole_tree_and_xfail_does_not_excuse_it() {
    let project = Project::new(&[
        ("slow.test", &format!("XFAIL: *\n{LINGERS}")),
        ("quick.test", "RUN: true"),
    ]);
    let ran = project
        .warpcheck("run --timeout 3 -q")
        .exits(1)
        .gives("slow.test", "TIMEOUT")
        .gives("quick.test", "PASS");
    assert_gone(&project, "pid");
    insta::assert_snapshot!(ran.steady_text());
}

#[test]
fn endless_output_fails_its_own_test() {
    let project = Project::new(&[
        ("piped.test", "RUN: yes | count 1"),
        ("file.test", "RUN: yes > %t"),
        ("quick.test", "RUN: true"),
    ]);
    let ran = project
        .warpcheck("run -j1")
        .gives("piped.test", "FAIL")
        .gives("file.test", "FAIL")
        .gives("quick.test", "PASS");
    ran.says("the output passed the limit of 512 MiB");
}

#[test]
fn runaway_substitutions_are_refused() {
    let doubling: String = (0..40)
        .map(|level| format!("DEFINE: %{{a{}}} = %{{a{level}}} %{{a{level}}}\n", level + 1))
        .collect();
    let nested = format!("RUN: {}", "%if true %{ ".repeat(10_000));
    let project = Project::new(&[
        ("doubling.test", &format!("{doubling}RUN: echo %{{a40}}")),
        ("nested.test", &nested),
    ]);
    project
        .warpcheck("run")
        .exits(1)
        .says("the line grows past 4 MiB")
        .says("nested more than 100 deep");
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
