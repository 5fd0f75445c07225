//! The parent's side of a worker: starts it, sends it jobs, and explains why it gave no reply.

use std::io::{self, BufReader, PipeReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{MARKER, WorkerProgress, WorkerReply, WorkerRequest, WorkerVerdict, encode};
use crate::engines::device::script::ScriptFailure;
use crate::engines::device::{Api, Description};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::errand;
use crate::ground::obstacle::Obstacle;
use crate::ground::process::{Child, Command, Environment};

/// For loading a driver, and again for making its context. Neither counts against a job's time.
const START_LIMIT: Duration = Duration::from_secs(60);
/// Between a worker's closing its socket and its exit.
const EXIT_LIMIT: Duration = Duration::from_secs(5);
/// How often the deadline is looked at.
const TICK: Duration = Duration::from_millis(50);
/// How much of the end of a job's output a failure shows.
const PRINTED_BYTES: usize = 2048;

/// Dropping it kills the process.
pub struct Worker {
    child: Child,
    link: BufReader<Link>,
    /// It has been given a job.
    pub is_used: bool,
}

impl Worker {
    /// Starts a worker and waits for it to find its device.
    pub fn start(api: Api) -> Result<(Self, Description), Obstacle> {
        match Self::open(api, &[]) {
            // PoCL gives its reason only when asked, and then also reports much that is harmless.
            Err(Obstacle::Broken(_)) if api == Api::OpenCl => Self::open(api, &[("POCL_DEBUG", "err")]),
            opened => opened,
        }
    }

    fn open(api: Api, variables: &[(&str, &str)]) -> Result<(Self, Description), Obstacle> {
        let spawned = Self::spawn(api, variables);
        let mut worker =
            spawned.map_err(|error| Obstacle::Broken(format!("cannot start a worker for {api}: {error}")))?;
        let cause = match worker.receive() {
            Some(WorkerReply::Opened(Ok(description))) => return Ok((worker, description)),
            Some(WorkerReply::Opened(Err(Obstacle::Broken(cause)))) => cause,
            Some(WorkerReply::Opened(Err(unsupported))) => return Err(unsupported),
            _ => format!("the worker {} while it opened the {api} driver", worker.ending()),
        };
        Err(worker.broken(cause))
    }

    fn broken(&self, cause: String) -> Obstacle {
        match self.printed() {
            Some(printed) => Obstacle::Broken(format!("{cause}\nthe driver printed:\n{printed}")),
            None => Obstacle::Broken(cause),
        }
    }

    fn spawn(api: Api, variables: &[(&str, &str)]) -> io::Result<Self> {
        let mut env: Environment = std::env::vars_os().collect();
        env.extend(variables.iter().map(|(name, value)| (name.into(), value.into())));
        if env.insert(MARKER.into(), api.to_string().into()).is_some() {
            return Err(io::Error::other(
                "this program was started as a worker, and did not act as one",
            ));
        }
        // Loaded lazily, a kernel that is never launched would never be refused.
        env.insert("CUDA_MODULE_LOADING".into(), "EAGER".into());
        let command = Command {
            env: Some(Arc::new(env)),
            ..Command::new(std::env::current_exe()?)
        };
        let (socket, their_socket) = UnixStream::pair()?;
        let (output, their_output) = io::pipe()?;
        socket.set_write_timeout(Some(START_LIMIT))?;
        let streams = [
            their_socket.into(),
            their_output.try_clone()?.into(),
            their_output.into(),
        ];
        let child = Child::start(&command, streams).map_err(io::Error::other)?;
        let link = Link {
            socket,
            output: Some(output),
            printed: Vec::new(),
            deadline: after(START_LIMIT),
        };
        Ok(Self {
            child,
            link: BufReader::new(link),
            is_used: false,
        })
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// After any failure but `Differs`, the worker must be dropped.
    pub fn run(&mut self, request: &WorkerRequest, timeout: Duration) -> WorkerVerdict {
        self.is_used = true;
        let link = self.link.get_mut();
        link.printed.clear();
        link.deadline = after(START_LIMIT);
        // If the worker is gone, the wait for its reply tells how it went.
        let _ = link.socket.write_all(&encode(request));
        let mut last = None;
        let mut verdict = loop {
            match self.receive() {
                Some(WorkerReply::Progress(progress)) => {
                    if matches!(progress, WorkerProgress::Loading) {
                        self.link.get_mut().deadline = after(timeout);
                    }
                    last = Some(progress);
                }
                Some(WorkerReply::Finished(verdict)) => break verdict,
                Some(WorkerReply::Opened(_)) | None => break self.unfinished(last),
            }
        };
        if let WorkerVerdict::Differs(findings, _) | WorkerVerdict::Fault(findings) = &mut verdict
            && let Some(finding) = findings.first_mut()
            && let Some(printed) = self.printed()
        {
            let note = format!("the kernels and the driver printed:\n{printed}");
            finding.diagnostic.notes.push(note);
        }
        verdict
    }

    fn receive(&mut self) -> Option<WorkerReply> {
        rmp_serde::from_read(&mut self.link).ok()
    }

    /// The verdict of a job whose worker stopped replying. `last` is the last progress that it reported.
    fn unfinished(&mut self, last: Option<WorkerProgress>) -> WorkerVerdict {
        let timed_out = self.link.get_ref().is_late();
        let mut during = |what: &str| format!("the worker {} while {what}", self.ending());
        let finding = match last {
            Some(WorkerProgress::Narrowing(mut refusal)) => {
                refusal.diagnostic.notes.push(during("it narrowed the module down"));
                refusal
            }
            Some(_) if timed_out => return WorkerVerdict::TimedOut,
            Some(WorkerProgress::Loading) => Diagnostic::new(during("it loaded the module")).into(),
            Some(WorkerProgress::Launching {
                directive,
                span,
                kernel,
            }) => {
                let title = during(&format!("it ran `{kernel}`"));
                ScriptFailure::at(directive, &span, Diagnostic::new(title))
            }
            None => {
                let cause = during("it made a context");
                return WorkerVerdict::Blocked(self.broken(cause));
            }
        };
        WorkerVerdict::Fault(vec![finding])
    }

    /// What became of a worker that did not reply.
    fn ending(&mut self) -> String {
        if self.link.get_ref().is_late() {
            return "ran out of time".to_owned();
        }
        let closed = Instant::now();
        while self.is_alive() && closed.elapsed() < EXIT_LIMIT {
            std::thread::sleep(Duration::from_millis(1));
        }
        match self.child.try_wait() {
            Ok(Some(status)) => format!("ended with {status}"),
            _ => "stopped answering".to_owned(),
        }
    }

    fn printed(&self) -> Option<String> {
        let printed = self.link.get_ref().printed.trim_ascii();
        if printed.is_empty() {
            return None;
        }
        Some(String::from_utf8_lossy(printed).into_owned())
    }
}

/// The deadline that is `wait` from now. `None`, for no deadline, if an `Instant` cannot hold it.
fn after(wait: Duration) -> Option<Instant> {
    Instant::now().checked_add(wait)
}

/// Reads the socket until a deadline, and meanwhile drains the worker's output so that it never blocks on that.
struct Link {
    socket: UnixStream,
    output: Option<PipeReader>,
    printed: Vec<u8>,
    deadline: Option<Instant>,
}

impl Link {
    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Reads one chunk of the worker's output, and keeps only the end of all that it has printed.
    fn read_output(&mut self) -> io::Result<()> {
        let Some(output) = &mut self.output else { return Ok(()) };
        let mut chunk = [0; 16 << 10];
        match output.read(&mut chunk)? {
            0 => self.output = None,
            length => self.printed.extend_from_slice(&chunk[..length]),
        }
        let excess = self.printed.len().saturating_sub(PRINTED_BYTES);
        self.printed.drain(..excess);
        Ok(())
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.is_late() {
            errand::drop_if_abandoned();
            let mut sources = vec![PollFd::new(&self.socket, PollFlags::IN)];
            if let Some(output) = &self.output {
                sources.push(PollFd::new(output, PollFlags::IN));
            }
            match poll(&mut sources, Timespec::try_from(TICK).ok().as_ref()) {
                Err(rustix::io::Errno::INTR) => continue,
                polled => polled?,
            };
            let is_ready = |source: &PollFd| !source.revents().is_empty();
            let replied = is_ready(&sources[0]);
            let printed = sources.get(1).is_some_and(is_ready);
            // Output goes first, so that all that was printed before a reply is here when the reply is.
            if printed {
                self.read_output()?;
            } else if replied {
                return self.socket.read(buffer);
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }
}
