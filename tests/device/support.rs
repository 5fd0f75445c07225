//! A project with an environment and device locks of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::common::{BINARY, Project, Ran};

/// Narrows a run to the device step of one cell.
pub const NVPTX: &str = "--llvm 19 --axis pm=new --axis opt=O2 --axis arch=sm_70 --filter ::device";
pub const SPIRV: &str = "--llvm 22 --axis pm=new --axis opt=O2 --filter ::device";

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Machine {
    pub project: Project,
    env: Vec<(&'static str, OsString)>,
}

impl Machine {
    /// Its project has a copy of each of these files of the repository, and of the files in these folders.
    pub fn with(paths: &[&str]) -> Self {
        let project = Project::new(&[]);
        let found = paths
            .iter()
            .flat_map(|path| walkdir::WalkDir::new(in_repository(path)))
            .map(Result::unwrap);
        for file in found.filter(|file| file.file_type().is_file()) {
            std::fs::copy(file.path(), project.folder.join(file.file_name())).unwrap();
        }
        let env = vec![("TMPDIR", project.folder.parent().unwrap().into())];
        Self { project, env }
    }

    pub fn writing(files: &[(&str, &str)]) -> Self {
        let machine = Self::with(&[]);
        for (name, text) in files {
            machine.project.write(name, text);
        }
        machine
    }

    pub fn env(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.env.push((name, value.into()));
        self
    }

    /// `args` is split as a shell would.
    pub fn command(&self, args: &str) -> Command {
        let mut command = self.project.command(BINARY);
        command.args(shlex::split(args).unwrap()).envs(self.env.iter().cloned());
        command
    }

    pub fn run(&self, args: &str) -> Ran {
        self.project.finish(&mut self.command(args))
    }

    /// Each test of the last run, with its code and its message.
    pub fn transcript(&self) -> String {
        let results: Value = serde_json::from_str(&self.project.read("../results.json")).unwrap();
        let entry = |test: &Value| {
            let [name, code, output] = ["name", "code", "output"].map(|key| test[key].as_str().unwrap());
            format!("{name}: {code}\n{}", output.split("to run it again").next().unwrap())
                .trim_end()
                .to_owned()
        };
        let mut entries: Vec<_> = results["tests"].as_array().unwrap().iter().map(entry).collect();
        entries.sort();
        entries.join("\n\n")
    }
}

/// In the order of the tests' names.
pub fn codes(ran: &Ran) -> Vec<&str> {
    ran.codes.values().map(String::as_str).collect()
}
