//! What every report knows of a finished test.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use crate::execute::{Code, Outcome};
use crate::ground::coordinates::Values;
use crate::ground::test_name::TestName;

/// A failure shows the command that failed, and these few before it.
const SHOWN_COMMANDS: usize = 6;

pub struct Record {
    pub name: TestName,
    /// Where the test's file is, if it is on this machine.
    pub path: Option<PathBuf>,
    /// The cell's axes with their values.
    pub coordinates: Values,
    pub outcome: Outcome,
    /// What comparing the cells of the file showed.
    pub explanation: String,
    /// A command to paste that runs the test again.
    pub repro: Option<String>,
}

impl Record {
    pub fn code(&self) -> Code {
        self.outcome.code
    }

    pub fn elapsed(&self) -> Duration {
        self.outcome.elapsed
    }

    pub fn backend(&self) -> Option<&str> {
        match self.coordinates.first() {
            Some((axis, backend)) if axis == "backend" => Some(backend),
            _ => None,
        }
    }

    /// Whether a message that says `file` means the test's own file, by its name or by the way to it.
    pub fn is_own_file(&self, file: &str) -> bool {
        let without_climbs = file.trim_start_matches("../");
        file == self.name.file() || self.path.as_ref().is_some_and(|path| path.ends_with(without_climbs))
    }

    pub fn cell(&self) -> String {
        let pairs: Vec<_> = self
            .coordinates
            .iter()
            .map(|(axis, value)| format!("{axis}={value}"))
            .collect();
        pairs.join(" ")
    }

    /// One line on why it failed or was skipped.
    pub fn headline(&self) -> &str {
        if self.code() == Code::XPass {
            return "the test passed, and XFAIL expects it to fail";
        }
        match self.outcome.failures.first() {
            Some(failure) => &failure.diagnostic.title,
            None => self.outcome.skip_reason.as_deref().unwrap_or_default(),
        }
    }

    /// Everything about it, for a report that shows each test by itself.
    pub fn text(&self, coloured: bool) -> String {
        let mut text = String::new();
        if self.outcome.failures.is_empty() && !self.headline().is_empty() {
            let _ = writeln!(text, "{}", self.headline());
        }
        if !self.coordinates.is_empty() && self.code().is_failure() {
            let _ = writeln!(text, "cell: {}", self.cell());
        }
        for failure in &self.outcome.failures {
            let _ = writeln!(text, "{}", failure.render(coloured));
        }
        text += &self.explanation;
        for note in self.outcome.unsteadiness.iter().chain(&self.outcome.notes) {
            let _ = writeln!(text, "note: {note}");
        }
        text += &self.commands_text();
        if let Some(repro) = &self.repro {
            let _ = writeln!(text, "to run it again:\n    {repro}");
        }
        text
    }

    fn commands_text(&self) -> String {
        let mut commands: Vec<_> = self.outcome.commands.iter().map(String::as_str).collect();
        commands.retain(|command| !command.trim().is_empty());
        if commands.is_empty() {
            return String::new();
        }
        if self.code().is_failure() && commands.len() > SHOWN_COMMANDS {
            let left_out = commands.len() - SHOWN_COMMANDS;
            let shown = commands[left_out..].join("\n    ");
            return format!("commands, after {left_out} others:\n    {shown}\n");
        }
        format!("commands:\n    {}\n", commands.join("\n    "))
    }
}
