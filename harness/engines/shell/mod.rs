//! lit's shell: parses and runs the commands of RUN lines. Uses only `ground`.

pub mod bash;
mod call;
mod expand;
mod limits;
pub mod needs_bash;
mod negation;
pub mod not;
mod pipeline;
pub mod protect;
mod redirect;
pub mod stand_ins;
pub mod syntax;
pub mod utilities;

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

pub use call::Call;

use crate::ground::process::{self, Command, Environment, Interposer, Status};
use crate::ground::streams::Streams;
use expand::{expand_word, with_files_read};
use limits::Limits;
use syntax::{Connector, Line, Simple, Word};

pub const STATE_CHANGERS: [&str; 6] = ["cd", "pushd", "popd", "export", "umask", "ulimit"];

/// What the shell leaves to the test that it serves.
pub trait Host {
    fn find(&self, program: &OsStr, search_path: &OsStr) -> Option<PathBuf>;
    /// Whether the user has named a program for this command, which then wins over a utility.
    fn replaces(&self, name: &str) -> bool;
    /// Whether this command is for [`Host::run`].
    fn runs(&self, name: &str, args: &[OsString]) -> bool;
    fn run(&mut self, name: &str, args: &[OsString], streams: &mut Streams, is_negated: bool) -> u8;
}

/// Whose verdicts the shell gives, on the lines that all of them read alike.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Lit,
    /// Until LLVM 22, lit's plain `not` took a crash for a failure like any other.
    OldLit,
    Bash,
}

pub struct Shell<H> {
    pub host: H,
    pub dialect: Dialect,
    /// A program's `argv[0]` is the word that called it, and not its full path.
    pub keeps_names: bool,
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
    limits: Limits,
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
    #[error("cannot open {}: {}", .0.display(), .1)]
    Redirect(PathBuf, std::io::Error),
    #[error("{0}")]
    Usage(&'static str),
    #[error(transparent)]
    Process(#[from] process::Error),
}

impl<H: Host> Shell<H> {
    pub fn new(host: H, folder: PathBuf, env: Arc<Environment>) -> Self {
        Self {
            host,
            dialect: Dialect::default(),
            keeps_names: false,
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
            limits: Limits::default(),
            seen: HashSet::new(),
        }
    }

    /// Whether the line succeeded.
    pub fn run(&mut self, line: &Line) -> Result<bool, ShellError> {
        let mut succeeded = true;
        for (connector, pipeline) in line {
            let is_passed_over = match connector {
                Connector::Always => false,
                Connector::And => !succeeded,
                Connector::Or => succeeded,
            };
            if is_passed_over {
                continue;
            }
            self.export_folder();
            succeeded = match &*with_files_read(pipeline, &self.folder)? {
                [only] if changes_state(only) => {
                    self.change_state(&only.words)?;
                    true
                }
                commands => self.run_pipeline(commands)?,
            };
        }
        Ok(succeeded)
    }

    /// bash tells its commands where they are.
    fn export_folder(&mut self) {
        let folder = self.folder.as_os_str();
        if self.dialect == Dialect::Bash
            && self
                .env
                .get(OsStr::new("PWD"))
                .is_none_or(|exported| exported != folder)
        {
            Arc::make_mut(&mut self.env).insert("PWD".into(), folder.into());
        }
    }

    fn change_state(&mut self, words: &[Word]) -> Result<(), ShellError> {
        match (words[0].text.to_str().unwrap_or_default(), &words[1..]) {
            (name @ ("cd" | "pushd"), [folder]) => {
                let folder = self.folder.join(&expand_word(folder, &self.folder)[0]);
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
            ("umask" | "ulimit", [_, ..]) => self.limits.add(words),
            _ => return Err(ShellError::Usage("wrong number of arguments")),
        }
        Ok(())
    }
}

fn changes_state(command: &Simple) -> bool {
    STATE_CHANGERS.iter().any(|name| command.words[0].text == *name)
}
