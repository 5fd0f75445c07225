//! What a command sees of its process, so that one piece of code serves as a subcommand and inside a RUN line.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Instant;

use crate::ground::process::Environment;

pub struct Streams<'a> {
    /// Relative paths start here. Empty for this process's own working folder.
    pub folder: &'a Path,
    /// `None` for this process's own environment.
    pub env: Option<&'a Environment>,
    pub stdin: &'a mut dyn Read,
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
    /// A command inside a RUN line cannot be killed, so it must give up by itself at this time.
    pub deadline: Option<Instant>,
}

impl Streams<'_> {
    /// Calls `command` with this process's own streams.
    pub fn with_own<T>(command: impl FnOnce(&mut Streams) -> T) -> T {
        command(&mut Streams {
            folder: Path::new(""),
            env: None,
            stdin: &mut io::stdin().lock(),
            stdout: &mut io::BufWriter::new(io::stdout()),
            stderr: &mut io::BufWriter::new(io::stderr()),
            deadline: None,
        })
    }

    pub fn variable(&self, name: &str) -> Option<OsString> {
        match self.env {
            Some(env) => env.get(std::ffi::OsStr::new(name)).cloned(),
            None => std::env::var_os(name),
        }
    }
}

/// Drops the text if standard error is full or closed. There is nowhere left to say so, and the exit status must stand.
pub fn print_to_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Whether `path` names standard input, which inside a RUN line is not this process's own.
pub fn is_stdin(path: &Path) -> bool {
    ["-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"]
        .iter()
        .any(|name| path.as_os_str() == *name)
}
