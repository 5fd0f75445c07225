//! What came of a case.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::names_hint::{Candidate, NamesHint};
use crate::diagnostic::Diagnostic;
use crate::matcher;
use crate::obstacle::{self, Obstacle};
use crate::process::{self, Status, trouble};

/// How much of a command's output a message quotes.
const QUOTED_LINES: usize = 40;
const QUOTED_COLUMNS: usize = 400;

/// lit's result codes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Code {
    Pass,
    FlakyPass,
    XFail,
    Unsupported,
    /// The run ended before the test did.
    NotRun,
    /// The default, so that an outcome which nothing decided is never a pass.
    #[default]
    Unresolved,
    Timeout,
    Fail,
    XPass,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "PASS",
            Self::FlakyPass => "FLAKYPASS",
            Self::XFail => "XFAIL",
            Self::Unsupported => "UNSUPPORTED",
            Self::NotRun => "SKIPPED",
            Self::Unresolved => "UNRESOLVED",
            Self::Timeout => "TIMEOUT",
            Self::Fail => "FAIL",
            Self::XPass => "XPASS",
        }
    }

    pub fn is_failure(self) -> bool {
        self >= Self::Unresolved
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FailureKind {
    /// The test, its config or this machine is at fault, and nothing is known about the compiler.
    Malformed,
    /// A check that checks nothing or cannot be read. XFAIL never excuses it.
    Dead,
    /// A tool did not start, or made garbage. XFAIL never excuses it.
    Broken,
    Command,
    Crash,
    Mismatch,
    Finding,
    Timeout,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub diagnostic: Diagnostic,
    /// Kept apart, since the other cells of the file may yet prove it wrong.
    pub hint: Option<Box<NamesHint>>,
}

/// One call of the matcher.
#[derive(Clone)]
pub struct Matched {
    /// The same in every cell: the output's name, or the place of the call in the script.
    pub label: String,
    pub check_file: PathBuf,
    pub options: matcher::Options,
    pub input: Arc<Vec<u8>>,
    pub failures: Vec<matcher::Failure>,
    /// The script expects this call to fail.
    pub is_negated: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub code: Code,
    pub failures: Vec<Failure>,
    pub skip_reason: Option<String>,
    /// It could have run, and another test's failure or an interruption kept it from that.
    pub is_cut_off: bool,
    /// What ran, as lines to paste.
    pub commands: Vec<String>,
    /// What `-v` shows of a test that passed.
    pub notes: Vec<String>,
    /// It gave different results in different runs, for this reason. Every report shows it.
    pub unsteadiness: Option<String>,
    pub matched: Vec<Matched>,
    pub hint_candidates: Vec<Candidate>,
    pub elapsed: Duration,
}

impl FailureKind {
    pub fn with(self, diagnostic: Diagnostic) -> Failure {
        Failure { kind: self, diagnostic, hint: None }
    }
}

impl Failure {
    pub fn render(&self, coloured: bool) -> String {
        let mut message = self.diagnostic.clone();
        if let Some(hint) = &self.hint {
            message.notes.push(hint.note.clone());
            message.helps.extend_from_slice(&hint.helps);
        }
        message.render(coloured)
    }

    /// A command that could not be run to its end.
    pub fn interrupted(command: &str, error: &process::Error) -> Self {
        match error {
            process::Error::TimedOut => FailureKind::Timeout.with(
                Diagnostic::new(format!("the time limit passed while `{command}` ran"))
                    .help("--timeout sets the limit"),
            ),
            process::Error::Io(_) => FailureKind::Malformed.with(Diagnostic::new(error.to_string())),
            process::Error::Start { .. } => FailureKind::Broken.with(Diagnostic::new(error.to_string())),
            process::Error::TooMuchOutput => {
                FailureKind::Command.with(Diagnostic::new(format!("`{command}` was stopped: {error}")))
            }
        }
    }

    pub fn not_started(command: &str, status: Status, messages: &[u8]) -> Self {
        let title = format!("`{command}` failed with {status}, as a program could not start");
        FailureKind::Broken.with(quoting(Diagnostic::new(title), "it said", messages))
    }

    /// A command that ended badly.
    pub fn of_command(command: &str, status: Status, messages: &[u8]) -> Self {
        // The clang driver catches a crash of its own compiler, and exits.
        let says_so = ["PLEASE submit a bug report", "Stack dump:", "failed due to signal"]
            .iter()
            .any(|sign| memchr::memmem::find(messages, sign.as_bytes()).is_some());
        let (kind, title) = match status {
            _ if !status.success() && trouble::reports_shortage(messages) => {
                (FailureKind::Malformed, format!("`{command}` ran out of a resource of this machine, with {status}"))
            }
            _ if trouble::failed_to_start(status, messages) => return Self::not_started(command, status, messages),
            Status::Signalled(signal) if signal != libc::SIGPIPE => {
                (FailureKind::Crash, format!("`{command}` crashed with {status}"))
            }
            _ if says_so => (FailureKind::Crash, format!("`{command}` crashed, with {status}")),
            _ => (FailureKind::Command, format!("`{command}` failed with {status}")),
        };
        kind.with(quoting(Diagnostic::new(title), "it said", messages))
    }
}

/// Adds the start of `text`, if there is any, as a note.
pub fn quoting(diagnostic: Diagnostic, heading: &str, text: &[u8]) -> Diagnostic {
    use bstr::ByteSlice;
    let text = text.trim_ascii_end();
    if text.is_empty() {
        return diagnostic;
    }
    let lines = text.lines().take(QUOTED_LINES).map(|line| line[..line.len().min(QUOTED_COLUMNS)].to_str_lossy());
    let more = text.lines().count().saturating_sub(QUOTED_LINES);
    let more = (more > 0).then(|| format!("... and {more} more lines").into());
    diagnostic.note(format!("{heading}:\n{}", lines.chain(more).collect::<Vec<_>>().join("\n")))
}

impl Outcome {
    pub fn skipped(reason: impl Into<String>) -> Self {
        Self { code: Code::Unsupported, skip_reason: Some(reason.into()), ..Self::default() }
    }

    /// An outcome that is yet to be judged, for a step that could not be taken.
    pub fn blocked(obstacle: Obstacle) -> Self {
        match obstacle {
            Obstacle::Unsupported(reason) => Self::skipped(reason),
            Obstacle::Broken(cause) => Self::failed([FailureKind::Malformed.with(obstacle::broken(&cause))]),
        }
    }

    pub fn not_run(cause: &str) -> Self {
        Self { code: Code::NotRun, ..Self::cut_off(format!("not run: {cause}")) }
    }

    pub fn cut_off(reason: impl Into<String>) -> Self {
        Self { is_cut_off: true, ..Self::skipped(reason) }
    }

    /// Whether `--failed` runs the test again.
    pub fn is_unsettled(&self) -> bool {
        self.code.is_failure() || self.is_cut_off
    }

    pub fn failed(failures: impl IntoIterator<Item = Failure>) -> Self {
        Self { failures: failures.into_iter().collect(), ..Self::default() }
    }

    /// Sets the code from the failures. `excused` are the kinds that the test expects, one of which must occur.
    pub fn judged(mut self, excused: &[FailureKind]) -> Self {
        let has = |kind| self.failures.iter().any(|failure| failure.kind == kind);
        self.code = if has(FailureKind::Malformed) {
            Code::Unresolved
        } else if has(FailureKind::Timeout) {
            Code::Timeout
        } else if self.failures.iter().any(|failure| !excused.contains(&failure.kind)) {
            Code::Fail
        } else if self.skip_reason.is_some() {
            Code::Unsupported
        } else if !self.failures.is_empty() {
            Code::XFail
        } else if excused.is_empty() {
            Code::Pass
        } else {
            Code::XPass
        };
        self
    }
}
