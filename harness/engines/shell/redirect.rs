//! Opens a command's redirections.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;

use super::syntax::{Redirect, Stream, Word};
use super::{ShellError, expand_word};
use crate::ground::process::{Finished, Output, Status};
use crate::ground::streams::is_stdin;

/// Not 1, which FileCheck gives for a mismatch, whose message is never searched for signs of a full disk.
const WRITE_FAILED: i32 = 2;

#[derive(Clone)]
pub enum Sink {
    /// The next command, or the log after the last one.
    Pipe,
    Log,
    File(Rc<File>),
}

pub struct Redirections {
    pub stdin: Option<File>,
    pub stdout: Sink,
    pub stderr: Sink,
}

impl Redirections {
    pub fn open(redirects: &[(Redirect, Word)], folder: &Path) -> Result<Self, ShellError> {
        let mut opened = Self {
            stdin: None,
            stdout: Sink::Pipe,
            stderr: Sink::Log,
        };
        for (redirect, target) in redirects {
            match *redirect {
                Redirect::Read if is_stdin(target.text.as_ref()) && target.text != "-" => {}
                Redirect::Read => opened.stdin = Some(open_file(target, folder, File::options().read(true))?),
                Redirect::Write { stream, append } => {
                    let file = opened.sink(target, folder, append)?;
                    match stream {
                        Stream::Stdout => opened.stdout = file,
                        Stream::Stderr => opened.stderr = file,
                    }
                }
                Redirect::WriteBoth => {
                    opened.stdout = opened.sink(target, folder, false)?;
                    opened.stderr = opened.stdout.clone();
                }
                Redirect::Join(Stream::Stdout) => opened.stdout = opened.stderr.clone(),
                Redirect::Join(Stream::Stderr) => opened.stderr = opened.stdout.clone(),
            }
        }
        Ok(opened)
    }

    /// The names of the standard streams mean the command's, and not those of this process.
    fn sink(&self, target: &Word, folder: &Path, append: bool) -> Result<Sink, ShellError> {
        match target.text.to_str() {
            Some("/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1") => Ok(self.stdout.clone()),
            Some("/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2") => Ok(self.stderr.clone()),
            _ => create_file(target, folder, append),
        }
    }

    /// The outputs for a child process. `pipe` makes the output for a stream that goes down the pipe.
    pub fn outputs(&self, pipe: fn() -> Output) -> io::Result<(Output, Output)> {
        let output = |destination: &Sink| match destination {
            Sink::Pipe => Ok(pipe()),
            Sink::Log => Ok(Output::Capture),
            Sink::File(file) => file.try_clone().map(Output::File),
        };
        let is_joined = matches!(
            (&self.stdout, &self.stderr),
            (Sink::Pipe, Sink::Pipe) | (Sink::Log, Sink::Log)
        );
        let stdout = output(&self.stdout)?;
        let stderr = if is_joined {
            Output::Other
        } else {
            output(&self.stderr)?
        };
        Ok((stdout, stderr))
    }

    /// Sends captured outputs where they belong. In the result, `stdout` goes down the pipe and `stderr` to the log.
    /// A file that cannot be written fails the command, as it would have failed a program.
    pub fn deliver(&self, finished: Finished) -> Finished {
        let mut delivered = Finished {
            status: finished.status,
            stdout: Vec::new(),
            stderr: Vec::new(),
        };
        for (destination, mut bytes) in [(&self.stdout, finished.stdout), (&self.stderr, finished.stderr)] {
            match destination {
                Sink::Pipe if delivered.stdout.is_empty() => delivered.stdout = bytes,
                Sink::Pipe => delivered.stdout.append(&mut bytes),
                Sink::Log => delivered.stderr.append(&mut bytes),
                Sink::File(file) => {
                    if let Err(cause) = file.as_ref().write_all(&bytes) {
                        delivered.status = Status::Exited(WRITE_FAILED);
                        delivered.stderr.extend(format!("cannot write: {cause}\n").bytes());
                    }
                }
            }
        }
        delivered
    }
}

fn open_file(target: &Word, folder: &Path, options: &OpenOptions) -> Result<File, ShellError> {
    let paths = expand_word(target, folder);
    let [path] = paths.as_slice() else {
        return Err(ShellError::Usage("a glob in a redirection matches several files"));
    };
    options
        .open(folder.join(path))
        .map_err(|cause| ShellError::Redirect(path.into(), cause))
}

fn create_file(target: &Word, folder: &Path, append: bool) -> Result<Sink, ShellError> {
    let mut options = File::options();
    options.create(true).write(true).append(append).truncate(!append);
    let file = open_file(target, folder, &options)?;
    Ok(Sink::File(Rc::new(file)))
}
