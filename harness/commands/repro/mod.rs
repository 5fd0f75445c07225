//! Leaves behind all that one test did: each command's streams, and a script that runs without warpcheck.
//!
//! `kept` guards the folder that these go to.

mod kept;
mod suffix;

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

pub use kept::{KeptFolder, unwritable};

use crate::engines::shell::{Executed, stand_ins};
use crate::execute::Outcome;
use crate::ground::files::{EXECUTABLE, PLAIN};
use crate::ground::process::quote;
use crate::ground::test_name::TestName;
use crate::plan::{self, Case};
use crate::test_files::Subject;

pub const SCRIPT: &str = "repro.sh";

/// Stands in for a FileCheck that is not installed, so that the script still reaches every command.
const WITHOUT_FILECHECK: &str = r#"unchecked=0
command -v FileCheck > /dev/null || {
    unchecked=2
    FileCheck() { echo "FileCheck is not installed, so this output is not checked" >&2; cat > /dev/null; }
}
"#;

/// The steps of a MATRIX test write files with fixed names, so they get a folder of their own.
const IN_A_NEW_FOLDER: &str = r#"kept=$PWD
work=$(mktemp -d) && cd "$work" || exit
trap 'rm -rf "$work"' EXIT
"#;

/// Where a test's files go, under the folder for all of them.
pub fn folder_name(test: &TestName) -> PathBuf {
    let parts = test.file().split('/').chain([test.cell(), test.step()]);
    parts
        .map(|part| if part == ".." { "_" } else { part })
        .filter(|part| !part.is_empty())
        .collect()
}

/// The place of one test's files.
pub struct TestFolder<'a> {
    kept: &'a KeptFolder,
    pub path: PathBuf,
    /// Where a RUN test works.
    pub scratch: PathBuf,
}

impl<'a> TestFolder<'a> {
    pub fn new(kept: &'a KeptFolder, path: PathBuf) -> Self {
        Self {
            kept,
            scratch: kept.reserve_scratch(&path),
            path,
        }
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>, mode: u32) -> io::Result<()> {
        self.kept.write(&self.path.join(name), bytes.as_ref(), mode)
    }

    /// Writes nothing for a test that ran no command.
    pub fn keep(&self, subject: &Subject, case: &Case, outcome: &Outcome, steps: &[Executed]) -> io::Result<()> {
        self.kept.release_scratch(&self.scratch)?;
        if outcome.commands.is_empty() {
            return Ok(());
        }
        // Keeps the copy of the test from being found as a test.
        self.write("CACHEDIR.TAG", "", PLAIN)?;
        if subject.lit_folder().is_some() {
            self.write("lit.local.cfg", "config.test_format = None\n", PLAIN)?;
        }
        let source = std::fs::read(&subject.file.path)?;
        self.write(Path::new("source").with_extension(subject.language), source, PLAIN)?;
        for (name, bytes) in &outcome.buffer_files {
            self.write(name, bytes, PLAIN)?;
        }
        self.keep_streams(steps)?;
        self.keep_script(subject, case, &outcome.commands)
    }

    fn keep_streams(&self, steps: &[Executed]) -> io::Result<()> {
        let mut statuses = String::new();
        for (index, step) in steps.iter().enumerate() {
            let name = format!("{:02}-{}", index + 1, step.program());
            let streams = [
                (suffix::of_input(&step.stdin), &step.stdin),
                (
                    suffix::of_output(&step.program(), &step.stdout).to_owned(),
                    &step.stdout,
                ),
                ("stderr".to_owned(), &step.stderr),
            ];
            for (ending, bytes) in streams {
                if !bytes.is_empty() {
                    self.write(format!("{name}.{ending}"), bytes, PLAIN)?;
                }
            }
            let _ = writeln!(statuses, "{name}: {}", step.status);
        }
        self.write("statuses", statuses, PLAIN)
    }

    fn keep_script(&self, subject: &Subject, case: &Case, lines: &[String]) -> io::Result<()> {
        let mut script = format!(
            "#!/bin/bash\n# {}\ncd \"$(dirname \"$0\")\" || exit\n",
            case.name.as_str().replace('\n', " ")
        );
        for (variable, value) in plan::environment(subject, case.cell.toolchain()).map_err(io::Error::other)? {
            if std::env::var_os(&variable).as_ref() != Some(&value) {
                let _ = writeln!(script, "export {}={}", quote(variable), quote(value));
            }
        }
        if subject.settings().pipefail || subject.test.matrix.is_some() {
            script += "set -o pipefail\n";
        }
        let mut commands = String::new();
        for line in lines.iter().filter(|line| !line.is_empty()) {
            let _ = writeln!(commands, "{{ {line}\n}} || exit");
        }
        if subject.test.matrix.is_some() {
            script += IN_A_NEW_FOLDER;
            script += &self.with_kept_prelude(commands)?;
        } else {
            for (utility, text) in stand_ins::SCRIPTS {
                self.write(Path::new("bin").join(utility), text, EXECUTABLE)?;
            }
            script += "PATH=$PATH:$PWD/bin\n";
            script += WITHOUT_FILECHECK;
            script += &self.entering_scratch();
            script += &commands;
            script += "exit $unchecked\n";
        }
        self.write(SCRIPT, script, EXECUTABLE)
    }

    fn with_kept_prelude(&self, commands: String) -> io::Result<String> {
        let Ok(prelude) = plan::prelude() else {
            return Ok(commands);
        };
        if !commands.contains(&quote(prelude)) {
            return Ok(commands);
        }
        self.write("prelude.h", std::fs::read(prelude)?, PLAIN)?;
        Ok(commands.replace(&quote(prelude), "\"$kept/prelude.h\""))
    }

    /// The commands expect an empty folder. Only what they made is removed, since the user may have added files.
    fn entering_scratch(&self) -> String {
        let name = quote(self.scratch.file_name().unwrap_or_default());
        let mut text = format!("mkdir -p {name} && cd {name} || exit\n");
        let made = WalkDir::new(&self.scratch)
            .min_depth(1)
            .contents_first(true)
            .sort_by_file_name();
        for entry in made.into_iter().flatten() {
            let Ok(path) = entry.path().strip_prefix(&self.scratch) else {
                continue;
            };
            let _ = writeln!(text, "rm -df -- {}", quote(path));
        }
        text
    }
}
