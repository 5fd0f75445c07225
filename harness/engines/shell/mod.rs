//! lit's shell: parses and runs the commands of RUN lines. Uses only `ground`.

pub mod bash;
mod call;
mod pipeline;
pub mod protect;
mod redirect;
pub mod syntax;
pub mod utilities;

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use bstr::ByteSlice;

pub use call::Call;

use crate::ground::process::{self, Command, Environment, Interposer, Status};
use crate::ground::streams::Streams;
use syntax::{Connector, Line, Word};

const STATE_CHANGERS: [&str; 6] = ["cd", "pushd", "popd", "export", "umask", "ulimit"];

/// What the shell leaves to the test that it serves.
pub trait Host {
    fn find(&self, program: &OsStr, search_path: &OsStr) -> Option<PathBuf>;
    /// Whether the user has named a program for this command, which then wins over a utility.
    fn replaces(&self, name: &str) -> bool;
    /// Whether this command is for [`Host::run`].
    fn runs(&self, name: &str, args: &[OsString]) -> bool;
    fn run(&mut self, name: &str, args: &[OsString], streams: &mut Streams, is_negated: bool) -> u8;
}

pub struct Shell<H> {
    pub host: H,
    folder: PathBuf,
    env: Arc<Environment>,
    pub pipefail: bool,
    pub deadline: Option<Instant>,
    pub may_fork: bool,
    /// File names of programs that are spawned even so.
    pub never_fork: Vec<String>,
    /// Runs each command by itself, so that the log holds what went into and came out of every one.
    pub keeps_streams: bool,
    /// Is asked only where streams are kept.
    pub interposer: Option<Arc<dyn Interposer>>,
    pub log: Vec<Executed>,
    /// The command that was started last.
    pub running: Vec<OsString>,
    pushed_folders: Vec<PathBuf>,
    /// The `ulimit` and `umask` commands so far.
    limits: Vec<String>,
    seen: HashSet<Command>,
}

#[derive(Clone)]
pub struct Executed {
    pub words: Vec<OsString>,
    /// `None` for what ran in process.
    pub process: Option<Command>,
    pub is_negated: bool,
    /// Its messages went down the pipe.
    pub joins_streams: bool,
    pub status: Status,
    pub accepted: bool,
    pub stdin: Vec<u8>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Executed {
    pub fn program(&self) -> String {
        program_of(&self.words)
    }
}

/// The name of the program that these words call, without its folder.
pub fn program_of(words: &[OsString]) -> String {
    let Some(first) = words.first() else {
        return String::new();
    };
    let name = Path::new(first).file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

#[derive(Debug, thiserror::Error)]
pub enum ShellError {
    #[error("`{}` was not found", .0.display())]
    NotFound(OsString),
    #[error("cannot open {}: {}", .0.display(), .1)]
    Open(PathBuf, std::io::Error),
    #[error("{0}")]
    Usage(&'static str),
    #[error(transparent)]
    Process(#[from] process::Error),
}

impl<H: Host> Shell<H> {
    pub fn new(host: H, folder: PathBuf, env: Arc<Environment>) -> Self {
        Self {
            host,
            folder,
            env,
            pipefail: true,
            deadline: None,
            may_fork: false,
            never_fork: Vec::new(),
            keeps_streams: false,
            interposer: None,
            log: Vec::new(),
            running: Vec::new(),
            pushed_folders: Vec::new(),
            limits: Vec::new(),
            seen: HashSet::new(),
        }
    }

    /// Whether the line succeeded.
    pub fn run(&mut self, line: &Line) -> Result<bool, ShellError> {
        let mut succeeded = true;
        for (connector, pipeline) in line {
            succeeded = match (connector, pipeline.as_slice()) {
                (Connector::And, _) if !succeeded => false,
                (Connector::Or, _) if succeeded => true,
                (_, [only]) if STATE_CHANGERS.iter().any(|name| only.words[0].text == *name) => {
                    self.change_state(&only.words)?;
                    true
                }
                _ => self.run_pipeline(pipeline)?,
            };
        }
        Ok(succeeded)
    }

    fn change_state(&mut self, words: &[Word]) -> Result<(), ShellError> {
        match (words[0].text.to_str().unwrap_or_default(), &words[1..]) {
            (name @ ("cd" | "pushd"), [folder]) => {
                let folder = self.folder.join(&expand_word(folder, &self.folder)?[0]);
                let folder = folder.canonicalize().map_err(|cause| ShellError::Open(folder, cause))?;
                let left = std::mem::replace(&mut self.folder, folder);
                if name == "pushd" {
                    self.pushed_folders.push(left);
                }
            }
            ("popd", []) => {
                let Some(folder) = self.pushed_folders.pop() else {
                    return Err(ShellError::Usage("popd without a pushd"));
                };
                self.folder = folder;
            }
            ("export", assignments) => {
                self.env = Call::assignments(assignments).environment(&self.env);
                // A tool may read the variable as it loads.
                self.may_fork = false;
            }
            ("umask" | "ulimit", [_, ..]) => {
                let command = process::quote_all(words.iter().map(|word| &word.text));
                self.limits.push(command);
            }
            _ => return Err(ShellError::Usage("wrong number of arguments")),
        }
        Ok(())
    }
}

/// The arguments that `word` stands for: one, or the sorted matches of its glob.
fn expand_word(word: &Word, folder: &Path) -> Result<Vec<OsString>, ShellError> {
    if let Some(pattern) = &word.glob {
        let matches = glob_matches(pattern, folder);
        if !matches.is_empty() {
            return Ok(matches);
        }
    }
    Ok(vec![expand_readfile(&word.text, folder)?])
}

fn glob_matches(pattern: &str, folder: &Path) -> Vec<OsString> {
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let Ok(paths) = glob::glob(&pattern.to_string_lossy().replace("**", "*")) else {
        return Vec::new();
    };
    // The glob crate's own way to leave out hidden files also leaves out those that the pattern asks for.
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"."));
    let wanted = paths.flatten().filter(|path| !is_hidden(path) || is_hidden(&pattern));
    wanted.map(PathBuf::into_os_string).collect()
}

/// Replaces each `%{readfile:NAME}` by the contents of that file.
fn expand_readfile(word: &OsStr, folder: &Path) -> Result<OsString, ShellError> {
    let mut text = Vec::new();
    let mut rest = word.as_bytes();
    while let Some((before, opened)) = rest.split_once_str("%{readfile:") {
        let Some((name, after)) = opened.split_once_str("}") else {
            break;
        };
        let path = folder.join(OsStr::from_bytes(name));
        text.extend(before);
        text.extend(std::fs::read(&path).map_err(|cause| ShellError::Open(path, cause))?);
        rest = after;
    }
    text.extend(rest);
    Ok(OsString::from_vec(text))
}
