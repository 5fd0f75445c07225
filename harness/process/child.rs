//! One running process.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::ExitStatus;

use super::{Command, Error, Status, tree};

/// A process in a group of its own. Dropping it kills whatever is left of its tree.
pub struct Child {
    pid: i32,
    handle: duct::Handle,
    exit_signal: Option<OwnedFd>,
    status: Option<Status>,
}

impl Child {
    /// Starts `command` with these as its standard input, output and error.
    pub fn start(command: &Command, [stdin, stdout, stderr]: [OwnedFd; 3]) -> Result<Self, Error> {
        let mut expression = duct::cmd(command.program.as_os_str(), &command.args)
            .stdin_file(stdin)
            .stdout_file(stdout)
            .stderr_file(stderr)
            .unchecked()
            .before_spawn(|command| {
                command.process_group(0);
                Ok(())
            });
        if let Some(folder) = &command.folder {
            expression = expression.dir(folder);
        }
        if let Some(env) = &command.env {
            expression = expression.full_env(env.iter());
        }
        let (pid, handle) = tree::register(|| {
            let handle = expression.start()?;
            Ok((handle.pids()[0].cast_signed(), handle))
        })
        .map_err(|source| Error::Start { program: command.program.clone(), source })?;
        Ok(Self { pid, handle, exit_signal: tree::exit_signal(pid), status: None })
    }

    /// How the process ended, once it has.
    pub fn try_wait(&mut self) -> io::Result<Option<Status>> {
        if self.status.is_none() {
            self.status = self.handle.try_wait()?.map(|output| output.status.into());
        }
        Ok(self.status)
    }

    /// Becomes readable when the process ends. `None` where the system has no such thing.
    pub(super) fn exit_signal(&self) -> Option<BorrowedFd<'_>> {
        self.exit_signal.as_ref().map(AsFd::as_fd)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        tree::release(self.pid, self.status.is_none());
        let _ = self.handle.wait();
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
