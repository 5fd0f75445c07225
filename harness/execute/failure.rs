//! One thing that went wrong in a case.

use bstr::ByteSlice;

use super::names_hint::NamesHint;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::process::{self, Status, trouble};

/// How much of a command's output a message quotes.
const QUOTED_LINES: usize = 40;
const QUOTED_COLUMNS: usize = 400;

/// The clang driver catches a crash of its own compiler, and exits with one of these.
const CRASH_SIGNS: [&str; 3] = ["PLEASE submit a bug report", "Stack dump:", "failed due to signal"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FailureKind {
    /// The test, its config or this machine is at fault, and nothing is known about the compiler.
    Malformed,
    /// A check that checks nothing. XFAIL never excuses it.
    Dead,
    /// A pattern that FileCheck refuses, where dead checks are looked for. XFAIL excuses it only once it is set aside.
    Unreadable,
    /// A tool did not start, or made garbage. XFAIL never excuses it.
    Broken,
    /// A cell's compiler refused its command line.
    Usage,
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
    /// It is a dead check that `lint --accept` recorded.
    pub is_accepted: bool,
    /// Which of the notes quotes a tool's own messages.
    messages_note: Option<u32>,
}

impl FailureKind {
    pub fn with(self, diagnostic: Diagnostic) -> Failure {
        Failure {
            kind: self,
            diagnostic,
            hint: None,
            is_accepted: false,
            messages_note: None,
        }
    }

    pub fn saying(self, title: impl Into<String>) -> Failure {
        self.with(Diagnostic::new(title))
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

    /// Adds a note with the start of a tool's own messages, if it had any.
    pub fn with_messages(mut self, messages: &[u8]) -> Self {
        let index = self.diagnostic.notes.len();
        self.diagnostic = quoting(self.diagnostic, "it said", messages);
        if self.diagnostic.notes.len() > index {
            self.messages_note = Some(index as u32);
        }
        self
    }

    /// The note that [`Self::with_messages`] added.
    pub fn messages(&self) -> Option<&str> {
        let note = self.diagnostic.notes.get(self.messages_note? as usize)?;
        Some(note)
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
        FailureKind::Broken.saying(title).with_messages(messages)
    }

    /// A command that ended badly.
    pub fn of_command(command: &str, status: Status, messages: &[u8]) -> Self {
        let says_so = CRASH_SIGNS.iter().any(|sign| messages.contains_str(sign));
        let (kind, title) = match status {
            _ if !status.success() && trouble::reports_shortage(messages) => (
                FailureKind::Malformed,
                format!("`{command}` ran out of a resource of this machine, with {status}"),
            ),
            _ if trouble::failed_to_start(status, messages) => return Self::not_started(command, status, messages),
            Status::Signalled(signal) if signal != libc::SIGPIPE => {
                (FailureKind::Crash, format!("`{command}` crashed with {status}"))
            }
            _ if says_so => (FailureKind::Crash, format!("`{command}` crashed, with {status}")),
            _ => (FailureKind::Command, format!("`{command}` failed with {status}")),
        };
        kind.saying(title).with_messages(messages)
    }
}

/// Adds the start of `text`, if there is any, as a note.
pub fn quoting(diagnostic: Diagnostic, heading: &str, text: &[u8]) -> Diagnostic {
    let text = text.trim_ascii_end();
    if text.is_empty() {
        return diagnostic;
    }
    let mut note = format!("{heading}:");
    for line in text.lines().take(QUOTED_LINES) {
        note.push('\n');
        note += &line[..line.len().min(QUOTED_COLUMNS)].to_str_lossy();
    }
    let more = text.lines().count().saturating_sub(QUOTED_LINES);
    if more > 0 {
        note += &format!("\n... and {more} more lines");
    }
    diagnostic.note(note)
}
