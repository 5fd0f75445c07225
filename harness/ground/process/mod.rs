//! Starts every child process, and sees to it that none outlives its test or the run.
//!
//! `pipeline` runs commands to their end, `child` is one process, and `fork` is the fast way to start a large tool.

mod child;
#[cfg(target_os = "linux")]
pub mod detached;
#[cfg(target_os = "linux")]
mod fork;
mod pipeline;
mod tree;
pub mod trouble;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

pub use child::Child;
pub use pipeline::{Input, Output, PipelineStage, run_pipeline};
pub use tree::kill_all_for_good;

/// The most that one command may write to one stream or redirected file.
pub const OUTPUT_LIMIT: u64 = 512 << 20;

pub type Environment = BTreeMap<OsString, OsString>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Command {
    pub program: PathBuf,
    /// The child's `argv[0]`, when that is not `program`.
    pub called_as: Option<OsString>,
    pub args: Vec<OsString>,
    /// `None` for this process's own working folder.
    pub folder: Option<PathBuf>,
    /// The whole environment, or `None` for this process's own.
    pub env: Option<Arc<Environment>>,
    /// Whether a fork of an already loaded copy of the program may stand in for a fresh process.
    pub may_fork: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Exited(i32),
    Signalled(i32),
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub status: Status,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run {}: {source}", program.display())]
    Start { program: PathBuf, source: std::io::Error },
    #[error("the time limit passed")]
    TimedOut,
    #[error("the output passed the limit of {} MiB", OUTPUT_LIMIT >> 20)]
    TooMuchOutput,
    #[error("input or output failed: {0}")]
    Io(#[from] std::io::Error),
}

/// Runs some commands in place of [`Command::output`], and may change them on the way.
pub trait Interposer: Send + Sync {
    /// `None` for a command that it leaves alone.
    fn output(&self, command: &Command, stdin: &[u8], deadline: Option<Instant>) -> Option<Result<Finished, Error>>;
}

impl Command {
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            called_as: None,
            args: Vec::new(),
            folder: None,
            env: None,
            may_fork: false,
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Whether one of `names` is the name of the program's file, or that by which it is called.
    pub fn is_one_of(&self, names: &[String]) -> bool {
        let paths = [self.program.as_path(), Path::new(self.own_name())];
        names.iter().any(|name| paths.iter().any(|path| path.ends_with(name)))
    }

    /// The child's `argv[0]`.
    fn own_name(&self) -> &OsStr {
        self.called_as.as_deref().unwrap_or(self.program.as_os_str())
    }

    /// Runs the command on `stdin` and captures both of its outputs.
    pub fn output(&self, stdin: &[u8], deadline: Option<Instant>) -> Result<Finished, Error> {
        let stage = PipelineStage {
            command: self,
            stdin: Input::Bytes(stdin),
            stdout: Output::Capture,
            stderr: Output::Capture,
            outlives_reader: false,
        };
        Ok(run_pipeline(vec![stage], deadline)?.swap_remove(0))
    }
}

/// The command as a line to paste into a shell.
impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&quote(&self.program))?;
        for arg in &self.args {
            write!(formatter, " {}", quote(arg))?;
        }
        Ok(())
    }
}

impl Status {
    pub fn success(self) -> bool {
        self == Self::Exited(0)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Exited(code) => write!(formatter, "exit status {code}"),
            Self::Signalled(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => formatter.write_str(name),
                None => write!(formatter, "signal {signal}"),
            },
        }
    }
}

/// Says how large the run is, which decides how soon a tool is loaded for forking.
pub fn expect_tests(count: usize) {
    #[cfg(target_os = "linux")]
    fork::expect_tests(count);
}

/// `word` as one shell word. Flags such as `-O=2,3` stay bare, which general quoting does not allow.
pub fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_./=:,+@%".contains(byte);
    if !word.is_empty() && word.as_bytes().iter().all(is_plain) {
        return word.to_string_lossy().into_owned();
    }
    format!("'{}'", word.to_string_lossy().replace('\'', r"'\''"))
}

pub fn quote_all(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// A program's name without its version: `clang` for `clang++-19`.
pub fn base_name(program: &str) -> &str {
    program.trim_end_matches(|c: char| c.is_ascii_digit() || "-+.".contains(c))
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// The first program called `name` in `search_path`, which is spelt like `PATH`.
pub fn which(name: impl AsRef<Path>, search_path: &OsStr) -> Option<PathBuf> {
    std::env::split_paths(search_path)
        .map(|folder| folder.join(&name))
        .find(|path| is_executable(path))
}
