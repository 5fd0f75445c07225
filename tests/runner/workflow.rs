//! The warpcheck commands of `docs/github-workflow.yml`, on the suite that `init` writes.

use std::path::Path;

use crate::common::{BINARY, Project, Ran};

const WORKFLOW: &str = include_str!("../../docs/github-workflow.yml");

/// What follows each `key`, to the end of its line.
fn values(key: &str) -> Vec<&'static str> {
    let lines = WORKFLOW.lines();
    lines.filter_map(|line| line.trim().strip_prefix(key)).collect()
}

/// Runs the script of the step with this name, as a job of `llvm` would.
fn run_step(project: &Project, name: &str, llvm: &str) -> Ran {
    let (_, step) = WORKFLOW.split_once(&format!("name: {name}\n        run: |\n")).unwrap();
    let lines: Vec<_> = step.lines().take_while(|line| line.starts_with("          ")).collect();
    let script = lines.join("\n").replace("${{ matrix.llvm }}", llvm);
    let folder = Path::new(BINARY).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut bash = project.command("bash");
    bash.args(["-ec", &script]).env("PATH", path);
    project.finish(bash.env("SUITE", values("SUITE: ")[0]))
}

#[test]
fn every_job_works_on_a_new_suite() {
    let matrices = values("llvm: ");
    assert!(matrices.iter().all(|matrix| *matrix == matrices[0]));
    let manifest = ("Cargo.toml", "[package]\nname = \"mine\"\nversion = \"0.1.0\"\n");
    for files in [&[][..], &[manifest, ("src/native.c", "int x;\n")]] {
        let project = Project::new(files);
        project.warpcheck("init").exits(0);
        for llvm in matrices[0].trim_matches(['[', ']']).split(", ") {
            let ran = run_step(&project, "Test", llvm).exits(0).says("saved");
            assert!(ran.codes.values().any(|code| code == "PASS"));
            assert!(project.path("out/device.bundle").exists());

            project.write("bin/warpcheck", format!("#!/bin/sh\nexec '{BINARY}' \"$@\"\n"));
            let replayed = run_step(&project, "Replay", llvm);
            if replayed.status != 0 {
                replayed.says("device was asked for, and there is none");
            }
        }
    }
}
