//! Runs commands joined by pipes, feeding and draining them all from the calling thread.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{Child, Command, Error, Finished, OUTPUT_LIMIT};
use crate::ground::errand;

/// How often the deadline and the sizes of redirected files are looked at.
const TICK: Duration = Duration::from_millis(50);
/// The tick where the end of a process cannot be polled for.
const BLIND_TICK: Duration = Duration::from_millis(1);

pub enum Input<'a> {
    Bytes(&'a [u8]),
    File(File),
    /// What the stage before sent to [`Output::Next`].
    Previous,
}

pub enum Output {
    Capture,
    File(File),
    /// The next stage's input.
    Next,
    /// Wherever the command's other output goes.
    Other,
}

pub struct PipelineStage<'a> {
    pub command: &'a Command,
    pub stdin: Input<'a>,
    pub stdout: Output,
    pub stderr: Output,
    /// Once the next stage has ended, what this one still sends it is captured. Otherwise that raises SIGPIPE.
    pub outlives_reader: bool,
}

/// Our ends of the children's streams.
#[derive(Default)]
struct Plumbing<'a> {
    feeds: Vec<(PipeWriter, &'a [u8])>,
    /// Each with its index in `captured`.
    drains: Vec<(PipeReader, usize)>,
    /// Standard output and standard error of each stage in turn.
    captured: Vec<Vec<u8>>,
    files: Vec<File>,
    for_next: Option<PipeReader>,
    /// Pipes between stages that become drains when their reader ends. Each has its index in `captured`.
    held_open: Vec<(PipeReader, usize)>,
}

/// Returns one result for each stage. On an error every process is killed.
pub fn run_pipeline(stages: Vec<PipelineStage>, deadline: Option<Instant>) -> Result<Vec<Finished>, Error> {
    errand::drop_if_abandoned();
    let mut plumbing = Plumbing::default();
    let mut children = Vec::new();
    for stage in stages {
        let stdin = plumbing.input(stage.stdin)?;
        let stdout = plumbing.output(stage.stdout, stage.outlives_reader)?;
        let stderr = plumbing.output(stage.stderr, stage.outlives_reader)?;
        let (stdout, stderr) = match (stdout, stderr) {
            (Some(stdout), Some(stderr)) => (stdout, stderr),
            (Some(both), None) | (None, Some(both)) => (both.try_clone()?, both),
            (None, None) => return Err(io::Error::other("each output is sent to the other").into()),
        };
        children.push(Child::start(stage.command, [stdin, stdout, stderr])?);
    }
    let mut running: Vec<usize> = (0..children.len()).collect();
    let mut statuses = vec![None; children.len()];
    while !running.is_empty() || !plumbing.drains.is_empty() {
        errand::drop_if_abandoned();
        plumbing.wait(running.iter().map(|&index| &children[index]))?;
        plumbing.transfer()?;
        for &index in &running {
            statuses[index] = children[index].try_wait()?;
            if statuses[index].is_some() {
                plumbing.take_over_input(index)?;
            }
        }
        running.retain(|&index| statuses[index].is_none());
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Error::TimedOut);
        }
    }
    let mut captured = plumbing.captured.into_iter();
    let mut finished = Vec::new();
    for status in statuses.into_iter().flatten() {
        let stdout = captured.next().unwrap_or_default();
        let stderr = captured.next().unwrap_or_default();
        finished.push(Finished { status, stdout, stderr });
    }
    Ok(finished)
}

impl<'a> Plumbing<'a> {
    fn input(&mut self, input: Input<'a>) -> io::Result<OwnedFd> {
        let bytes = match (input, self.for_next.take()) {
            (Input::File(file), _) => return Ok(file.into()),
            (Input::Previous, Some(previous)) => return Ok(previous.into()),
            (Input::Previous, None) => &[],
            (Input::Bytes(bytes), _) => bytes,
        };
        let (reader, writer) = io::pipe()?;
        if !bytes.is_empty() {
            rustix::io::ioctl_fionbio(&writer, true)?;
            self.feeds.push((writer, bytes));
        }
        Ok(reader.into())
    }

    fn output(&mut self, output: Output, outlives_reader: bool) -> io::Result<Option<OwnedFd>> {
        self.captured.push(Vec::new());
        let theirs = match output {
            Output::Other => return Ok(None),
            Output::File(file) => {
                self.files.push(file.try_clone()?);
                file.into()
            }
            Output::Next => {
                let (reader, writer) = io::pipe()?;
                if outlives_reader {
                    self.held_open.push((reader.try_clone()?, self.captured.len() - 1));
                }
                self.for_next = Some(reader);
                writer.into()
            }
            Output::Capture => {
                let (reader, writer) = io::pipe()?;
                rustix::io::ioctl_fionbio(&reader, true)?;
                self.drains.push((reader, self.captured.len() - 1));
                writer.into()
            }
        };
        Ok(Some(theirs))
    }

    /// Reads on in place of a stage that has ended.
    fn take_over_input(&mut self, ended: usize) -> io::Result<()> {
        for (pipe, index) in self.held_open.extract_if(.., |(_, index)| *index / 2 + 1 == ended) {
            rustix::io::ioctl_fionbio(&pipe, true)?;
            self.drains.push((pipe, index));
        }
        Ok(())
    }

    /// Sleeps until a pipe is ready, a child ends or a tick passes.
    fn wait<'c>(&self, running: impl Iterator<Item = &'c Child>) -> io::Result<()> {
        let mut tick = TICK;
        let mut watched = Vec::new();
        for child in running {
            match child.exit_signal() {
                Some(signal) => watched.push(PollFd::from_borrowed_fd(signal, PollFlags::IN)),
                None => tick = BLIND_TICK,
            }
        }
        for (pipe, _) in &self.feeds {
            watched.push(PollFd::from_borrowed_fd(pipe.as_fd(), PollFlags::OUT));
        }
        for (pipe, _) in &self.drains {
            watched.push(PollFd::from_borrowed_fd(pipe.as_fd(), PollFlags::IN));
        }
        match poll(&mut watched, Timespec::try_from(tick).ok().as_ref()) {
            Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn transfer(&mut self) -> Result<(), Error> {
        self.feeds.retain_mut(|(pipe, rest)| match pipe.write(rest) {
            Ok(written) => {
                *rest = &rest[written..];
                !rest.is_empty()
            }
            Err(error) => matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted),
        });
        for (pipe, index) in std::mem::take(&mut self.drains) {
            let captured = &mut self.captured[index];
            let room = OUTPUT_LIMIT + 1 - captured.len() as u64;
            match (&pipe).take(room).read_to_end(captured) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.drains.push((pipe, index)),
                Err(error) => return Err(error.into()),
                Ok(_) if captured.len() as u64 > OUTPUT_LIMIT => return Err(Error::TooMuchOutput),
                Ok(_) => {}
            }
        }
        for file in &self.files {
            if file.metadata()?.len() > OUTPUT_LIMIT {
                return Err(Error::TooMuchOutput);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::Status;
    use super::*;

    fn into_head(writer: &Command, outlives_reader: bool) -> Result<Vec<Finished>, Error> {
        let stage = |command, stdin, stdout| PipelineStage {
            command,
            stdin,
            stdout,
            stderr: Output::Capture,
            outlives_reader,
        };
        let head = Command::new("head").args(["-1"]);
        let stages = vec![
            stage(writer, Input::Bytes(b""), Output::Next),
            stage(&head, Input::Previous, Output::Capture),
        ];
        run_pipeline(stages, None)
    }

    #[test]
    fn a_writer_can_outlive_its_reader() {
        let long = Command::new("seq").args(["200000"]);
        let killed = into_head(&long, false).unwrap();
        assert_eq!(killed[0].status, Status::Signalled(libc::SIGPIPE));
        let drained = into_head(&long, true).unwrap();
        assert_eq!(drained[0].status, Status::Exited(0));
        assert_eq!(drained[1].stdout, b"1\n");
        assert!(matches!(
            into_head(&Command::new("yes"), true),
            Err(Error::TooMuchOutput)
        ));
    }

    #[test]
    fn a_command_can_be_called_by_another_name() {
        let command = Command {
            called_as: Some("other".into()),
            ..Command::new("/bin/sh").args(["-c", "echo $0"])
        };
        assert_eq!(command.output(b"", None).unwrap().stdout, b"other\n");
    }
}
