//! Runs the `warpcheck` binary in a folder of its own, as a user would.

// Each test binary uses its own part of this.
#![allow(dead_code)]

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_warpcheck");

pub struct Project {
    outer: TempDir,
    pub folder: PathBuf,
}

pub struct Ran {
    pub status: i32,
    /// Standard output, then standard error.
    pub text: String,
    /// The code of each test by its name, from `run` or `replay`.
    pub codes: BTreeMap<String, String>,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let outer = TempDir::with_prefix("project-").unwrap();
        let project = Self {
            folder: outer.path().canonicalize().unwrap().join("work"),
            outer,
        };
        std::fs::create_dir(&project.folder).unwrap();
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// A file that starts with `#!` is made executable.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, &bytes).unwrap();
        if bytes.as_ref().starts_with(b"#!") {
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
        }
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// `program` in the project's folder, with none of the variables that would change what warpcheck does.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let steers = |name: &str| {
            ["WARPCHECK_", "NEXTEST", "LIT_", "GITHUB_", "FILECHECK_", "LLVM_PTXAS"]
                .iter()
                .any(|start| name.starts_with(start))
        };
        for (name, _) in std::env::vars().filter(|(name, _)| steers(name) && name != "WARPCHECK_LIBCLC") {
            command.env_remove(name);
        }
        command
            .current_dir(&self.folder)
            .env("XDG_CACHE_HOME", self.outer.path().join("cache"));
        command
    }

    /// Runs `warpcheck` with these arguments, split as a shell would.
    pub fn warpcheck(&self, args: &str) -> Ran {
        self.finish(self.command(BINARY).args(shlex::split(args).unwrap()))
    }

    /// Starts `warpcheck` with every signal at its default, whichever the test runner inherited as ignored.
    pub fn starting(&self, args: &str) -> Command {
        let mut command = self.command("env");
        command
            .args(["--default-signal", BINARY])
            .args(shlex::split(args).unwrap())
            .stdout(Stdio::null());
        command
    }

    #[track_caller]
    pub fn wait_for(&self, name: &str) {
        assert!(eventually(|| self.path(name).exists()), "{name} never appeared");
    }

    pub fn finish(&self, command: &mut Command) -> Ran {
        let results = self.outer.path().join("results.json");
        let _ = std::fs::remove_file(&results);
        let output = command.env("WARPCHECK_OUTPUT", &results).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let text = text
            .replace(self.folder.to_str().unwrap(), "$PROJECT")
            .replace(self.outer.path().to_str().unwrap(), "$OUTER");
        Ran {
            status: output.status.code().unwrap_or(-1),
            text,
            codes: self.codes_in(results),
        }
    }

    /// The code of each test in a JSON report, by its name. Empty if there is no report.
    pub fn codes_in(&self, report: impl AsRef<Path>) -> BTreeMap<String, String> {
        let bytes = std::fs::read(self.folder.join(report)).unwrap_or_default();
        let report: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let text_of = |test: &serde_json::Value, key| test[key].as_str().unwrap().to_owned();
        let tests = report["tests"].as_array().into_iter().flatten();
        tests
            .map(|test| (text_of(test, "name"), text_of(test, "code")))
            .collect()
    }
}

pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    for _ in 0..3000 {
        if holds() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    false
}

pub fn signal(child: &Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, expected: &str) -> Self {
        assert!(self.text.contains(expected), "`{expected}` is not in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn never_says(self, unwanted: &str) -> Self {
        assert!(!self.text.contains(unwanted), "`{unwanted}` is in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn gives(self, name: &str, code: &str) -> Self {
        assert_eq!(
            self.codes.get(name).map(String::as_str),
            Some(code),
            "for {name} in:\n{}",
            self.text
        );
        self
    }

    /// The text without what differs between machines and runs, for a snapshot.
    pub fn steady_text(&self) -> String {
        let rules = [
            (r" in \d+\.\d\d s", " in $$TIME"),
            (r"(?m)^(llvm\d+|PATH): .*$", "$1: $$TOOLCHAIN"),
            (r"\S*/bin/(clang|llc|opt|llvm-[a-z]+|ptxas)\b", "$1"),
            (r"\S*/warpcheck-\w{6}/t\w{6}", "$$SCRATCH"),
            (r"/\S*/sources/\w+\.h", "$$PRELUDE"),
        ];
        rules.iter().fold(self.text.clone(), |text, (pattern, with)| {
            regex::Regex::new(pattern)
                .unwrap()
                .replace_all(&text, *with)
                .into_owned()
        })
    }
}
