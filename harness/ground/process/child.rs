//! One running process: spawned, or forked from a loaded copy of its program.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::ExitStatus;

#[cfg(target_os = "linux")]
use super::fork;
use super::{Command, Error, Status, tree};

/// A process in a group of its own. Dropping it kills whatever is left of its tree.
pub struct Child {
    pid: i32,
    origin: ChildOrigin,
    status: Option<Status>,
}

enum ChildOrigin {
    Spawned {
        handle: Box<duct::Handle>,
        exit_signal: Option<OwnedFd>,
    },
    #[cfg(target_os = "linux")]
    Forked(fork::Fork),
}

impl Child {
    /// Starts `command` with these as its standard input, output and error.
    pub fn start(command: &Command, streams: [OwnedFd; 3]) -> Result<Self, Error> {
        #[cfg(target_os = "linux")]
        if let Some(mut fork) = fork::reserve(command, streams[2].as_fd())
            && let Ok((pid, ())) = tree::register(|| Ok((fork.start(command, &streams)?, ())))
        {
            return Ok(Self {
                pid,
                origin: ChildOrigin::Forked(fork),
                status: None,
            });
        }
        Self::spawn(command, streams).map_err(|source| Error::Start {
            program: command.program.clone(),
            source,
        })
    }

    fn spawn(command: &Command, [stdin, stdout, stderr]: [OwnedFd; 3]) -> io::Result<Self> {
        let own_name = command.own_name().to_owned();
        let mut expression = duct::cmd(command.program.as_os_str(), &command.args)
            .stdin_file(stdin)
            .stdout_file(stdout)
            .stderr_file(stderr)
            .unchecked()
            .before_spawn(move |command| {
                command.arg0(&own_name).process_group(0);
                Ok(())
            });
        if let Some(folder) = &command.folder {
            expression = expression.dir(folder);
        }
        if let Some(env) = &command.env {
            expression = expression.full_env(env.iter());
        }
        let (pid, handle) = tree::register(|| {
            let handle = Box::new(expression.start()?);
            Ok((handle.pids()[0].cast_signed(), handle))
        })?;
        let exit_signal = tree::exit_signal(pid);
        Ok(Self {
            pid,
            origin: ChildOrigin::Spawned { handle, exit_signal },
            status: None,
        })
    }

    /// How the process ended, once it has.
    pub fn try_wait(&mut self) -> io::Result<Option<Status>> {
        if self.status.is_some() {
            return Ok(self.status);
        }
        self.status = match &mut self.origin {
            ChildOrigin::Spawned { handle, .. } => handle.try_wait()?.map(|output| output.status.into()),
            #[cfg(target_os = "linux")]
            ChildOrigin::Forked(fork) => fork.try_wait()?,
        };
        Ok(self.status)
    }

    /// Becomes readable when the process ends. `None` where the system has no such thing.
    pub(super) fn exit_signal(&self) -> Option<BorrowedFd<'_>> {
        match &self.origin {
            ChildOrigin::Spawned { exit_signal, .. } => exit_signal.as_ref().map(AsFd::as_fd),
            #[cfg(target_os = "linux")]
            ChildOrigin::Forked(fork) => fork.exit_signal(),
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        tree::release(self.pid, self.status.is_none());
        let _ = match &mut self.origin {
            ChildOrigin::Spawned { handle, .. } => handle.wait().map(drop),
            #[cfg(target_os = "linux")]
            ChildOrigin::Forked(fork) => fork.wait().map(drop),
        };
    }
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        match status.signal() {
            Some(signal) => Self::Signalled(signal),
            None => Self::Exited(status.code().unwrap_or(1)),
        }
    }
}
