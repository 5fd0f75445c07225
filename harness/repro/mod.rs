//! Leaves behind all that one test did: each command's streams, and a script that runs without warpcheck.
//!
//! May depend on `plan`, `execute` and `shell`.

pub mod reduce;

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::execute::Outcome;
use crate::plan::Scope;
use crate::process::quote;
use crate::shell::{Executed, bash};

pub const SCRIPT: &str = "repro.sh";

/// Stands in for a FileCheck that is not installed, so that the script still reaches every command.
const WITHOUT_FILECHECK: &str = r#"unchecked=0
command -v FileCheck > /dev/null || {
    unchecked=2
    FileCheck() { echo "FileCheck is not installed, so this output is not checked" >&2; cat > /dev/null; }
}
"#;

/// Makes `folder`, or empties it if warpcheck made it. Returns its absolute path.
pub fn empty_folder(folder: &Path) -> Result<PathBuf, Diagnostic> {
    const MARK: &str = ".warpcheck-repro";
    let empty = || {
        if folder.join(MARK).exists() {
            std::fs::remove_dir_all(folder)?;
        } else if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(io::Error::other("it already holds other files"));
        }
        std::fs::create_dir_all(folder)?;
        std::fs::write(folder.join(MARK), "")?;
        // Keeps the copies of tests from being found as tests.
        std::fs::write(folder.join("CACHEDIR.TAG"), "")?;
        folder.canonicalize()
    };
    empty().map_err(|cause| unwritable(folder, &cause))
}

pub fn unwritable(folder: &Path, cause: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot keep the files in {}: {cause}", folder.display()))
}

/// Where a test's files go, under the folder for all of them.
pub fn folder_name(test: &str) -> PathBuf {
    let parts = test.split("::").flat_map(|part| part.split('/'));
    parts.map(|part| if part == ".." { "_" } else { part }).filter(|part| !part.is_empty()).collect()
}

pub fn keep(folder: &Path, name: &str, scope: &Scope, outcome: &Outcome, steps: &[Executed]) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    std::fs::copy(&scope.file.path, folder.join(Path::new("source").with_extension(scope.language)))?;
    for (index, step) in steps.iter().enumerate() {
        let streams = [("stdin", &step.stdin), ("stdout", &step.stdout), ("stderr", &step.stderr)];
        for (stream, bytes) in streams.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
            std::fs::write(folder.join(format!("{:02}-{}.{stream}", index + 1, step.program())), bytes)?;
        }
    }
    let status = |(index, step): (usize, &Executed)| format!("{:02}-{}: {}\n", index + 1, step.program(), step.status);
    std::fs::write(folder.join("statuses"), steps.iter().enumerate().map(status).collect::<String>())?;
    let mut script = format!("#!/bin/bash\n# {}\ncd \"$(dirname \"$0\")\" || exit\n", name.replace('\n', " "));
    let env = scope.environment().map_err(io::Error::other)?;
    for (variable, value) in env.iter().filter(|(variable, value)| std::env::var_os(variable).as_ref() != Some(value)) {
        let _ = writeln!(script, "export {}={}", quote(variable), quote(value));
    }
    script += if scope.settings().pipefail || scope.test.matrix.is_some() { "set -o pipefail\n" } else { "" };
    let mut commands = outcome
        .commands
        .iter()
        .filter(|line| !line.is_empty())
        .fold(String::new(), |all, line| all + "{ " + line + "\n} || exit\n");
    if scope.test.matrix.is_none() {
        std::fs::create_dir_all(folder.join("bin"))?;
        bash::SCRIPTS.iter().try_for_each(|(name, text)| bash::write_script(&folder.join("bin").join(name), text))?;
        script +=
            &format!("PATH=$PATH:$PWD/bin\n{WITHOUT_FILECHECK}rm -rf scratch && mkdir scratch && cd scratch || exit\n");
        commands += "exit $unchecked\n";
    } else if let Ok(prelude) = crate::plan::prelude()
        && commands.contains(&quote(prelude))
    {
        std::fs::copy(prelude, folder.join("prelude.h"))?;
        commands = commands.replace(&quote(prelude), "prelude.h");
    }
    bash::write_script(&folder.join(SCRIPT), &(script + &commands))
}
