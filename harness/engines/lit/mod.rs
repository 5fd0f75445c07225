//! Has lit's own Python package load a suite's configs. `python` holds the code that asks it.
//!
//! Uses only `ground`.

mod config;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Deserialize;

pub use config::{LoadedConfig, ParallelismGroup, ShellTests};

use crate::ground::diagnostic::Diagnostic;
use crate::ground::folders;
use crate::ground::process::Command;

/// The folder `python`, as `build.rs` packs it.
const ARCHIVE: &[u8] = include_bytes!(env!("PYTHON_ARCHIVE"));

/// The kernel reads no more of a script's first line.
const FIRST_LINE_LIMIT: u64 = 256;

/// The tests that lit finds in a part of a suite.
#[derive(Deserialize)]
pub struct SuiteListing {
    pub source_root: PathBuf,
    pub configs: Vec<LoadedConfig>,
    pub tests: Vec<ListedTest>,
}

#[derive(Deserialize)]
pub struct ListedTest {
    pub path: PathBuf,
    /// A place in `configs`.
    pub config: usize,
}

/// Replaces this process by lit's own `main`, which starts this binary again to run the tests.
pub fn stand_in(args: &[OsString]) -> Diagnostic {
    let python = python();
    let start = || {
        let mut command = std::process::Command::new(&python);
        command.arg(folders::kept_copy("zip", ARCHIVE)?);
        command.arg("lit").arg(std::env::current_exe()?).args(args);
        Ok(command.exec())
    };
    let (Ok(cause) | Err(cause)) = start();
    no_python(&python, &cause)
}

/// `config` is a site config, a `lit.cfg.py`, or the folder of one. `paths` are absolute, and in the source tree.
pub fn list(config: &Path, params: &BTreeMap<String, String>, paths: &[PathBuf]) -> Result<SuiteListing, Diagnostic> {
    let failed = |cause: &dyn std::fmt::Display| {
        Diagnostic::new(format!("cannot load the lit config at {}: {cause}", config.display()))
    };
    let folder = config_folder(config).map_err(|cause| failed(&cause))?;
    let question = Question {
        config: &folder,
        params,
        paths,
    };
    let question = serde_json::to_vec(&question).map_err(|cause| failed(&cause))?;
    let archive = folders::kept_copy("zip", ARCHIVE).map_err(|cause| failed(&cause))?;
    // A config may print, so the answer goes to a file.
    let scratch = folders::scratch().map_err(|cause| failed(&cause))?;
    let answer = scratch.path().join("answer.json");
    let python = python();
    let command = Command::new(&python).args([archive.as_path(), "list".as_ref(), &answer]);
    let finished = command
        .output(&question, None)
        .map_err(|cause| no_python(&python, &cause))?;
    if !finished.status.success() || !answer.exists() {
        return Err(failed(&"lit stopped")
            .note(format!("it said:\n{}", finished.stderr.trim_ascii_end().as_bstr()))
            .help("give the parameters that it reads with -D, or under [params]"));
    }
    let answer = std::fs::read(answer).map_err(|cause| failed(&cause))?;
    serde_json::from_slice(&answer).map_err(|cause| failed(&cause))
}

#[derive(serde::Serialize)]
struct Question<'a> {
    config: &'a Path,
    params: &'a BTreeMap<String, String>,
    paths: &'a [PathBuf],
}

fn config_folder(config: &Path) -> std::io::Result<PathBuf> {
    match config.parent() {
        Some(folder) if config.metadata()?.is_file() => folder.canonicalize(),
        _ => config.canonicalize(),
    }
}

fn no_python(python: &Path, cause: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("cannot start {}: {cause}", python.display())).note("lit's configs are Python programs")
}

/// The Python that the `lit` on `PATH` was installed for, since the configs may import what is installed beside it.
fn python() -> PathBuf {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let interpreter = std::env::split_paths(&search_path).find_map(|folder| interpreter_of(&folder.join("lit")));
    match interpreter {
        Some(path) if path.to_string_lossy().contains("python") && path.exists() => path,
        _ => "python3".into(),
    }
}

/// `None` for what is no script, such as this binary under lit's name.
fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    let file = std::fs::File::open(script).ok()?;
    file.take(FIRST_LINE_LIMIT).read_to_end(&mut start).ok()?;
    let named = start.lines().next()?.strip_prefix(b"#!")?;
    Some(named.trim_ascii().to_path().ok()?.to_owned())
}
