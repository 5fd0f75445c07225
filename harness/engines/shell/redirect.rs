//! Opens a command's redirections.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;

use super::syntax::{Redirect, Stream, Word};
use super::{ShellError, expand_word};
use crate::ground::process::Output;

#[derive(Clone)]
pub enum Destination {
    /// The next command, or the log after the last one.
    Pipe,
    Log,
    File(Rc<File>),
}

pub struct Redirections {
    pub stdin: Option<File>,
    pub stdout: Destination,
    pub stderr: Destination,
}

impl Redirections {
    pub fn open(redirects: &[(Redirect, Word)], folder: &Path) -> Result<Self, ShellError> {
        let mut opened = Self {
            stdin: None,
            stdout: Destination::Pipe,
            stderr: Destination::Log,
        };
        for (redirect, target) in redirects {
            let open = |options: &mut OpenOptions| match expand_word(target, folder)?.as_slice() {
                [path] => options
                    .open(folder.join(path))
                    .map_err(|cause| ShellError::Open(path.into(), cause)),
                _ => Err(ShellError::Usage("a glob in a redirection matches several files")),
            };
            let create = |append: bool| {
                let file = open(
                    File::options()
                        .create(true)
                        .write(true)
                        .append(append)
                        .truncate(!append),
                );
                file.map(|file| Destination::File(Rc::new(file)))
            };
            match *redirect {
                Redirect::Read => opened.stdin = Some(open(File::options().read(true))?),
                Redirect::Write {
                    stream: Stream::Stdout,
                    append,
                } => opened.stdout = create(append)?,
                Redirect::Write {
                    stream: Stream::Stderr,
                    append,
                } => opened.stderr = create(append)?,
                Redirect::WriteBoth => {
                    opened.stdout = create(false)?;
                    opened.stderr = opened.stdout.clone();
                }
                Redirect::Join(Stream::Stdout) => opened.stdout = opened.stderr.clone(),
                Redirect::Join(Stream::Stderr) => opened.stderr = opened.stdout.clone(),
            }
        }
        Ok(opened)
    }

    /// The outputs for a child process. `pipe` is what the pipe is for it.
    pub fn outputs(&self, pipe: fn() -> Output) -> io::Result<(Output, Output)> {
        let output = |destination: &Destination| match destination {
            Destination::Pipe => Ok(pipe()),
            Destination::Log => Ok(Output::Capture),
            Destination::File(file) => file.try_clone().map(Output::File),
        };
        let is_joined = matches!(
            (&self.stdout, &self.stderr),
            (Destination::Pipe, Destination::Pipe) | (Destination::Log, Destination::Log)
        );
        Ok((
            output(&self.stdout)?,
            if is_joined {
                Output::Other
            } else {
                output(&self.stderr)?
            },
        ))
    }

    /// Sends captured outputs where they belong. Returns what goes down the pipe, and what goes to the log.
    pub fn deliver(&self, stdout: Vec<u8>, stderr: Vec<u8>) -> io::Result<(Vec<u8>, Vec<u8>)> {
        let (mut piped, mut logged) = (Vec::new(), Vec::new());
        for (destination, mut bytes) in [(&self.stdout, stdout), (&self.stderr, stderr)] {
            match destination {
                Destination::Pipe if piped.is_empty() => piped = bytes,
                Destination::Pipe => piped.append(&mut bytes),
                Destination::Log => logged.append(&mut bytes),
                Destination::File(file) => file.as_ref().write_all(&bytes)?,
            }
        }
        Ok((piped, logged))
    }
}
