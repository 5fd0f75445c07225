//! The rules that a kernel can break, and the message for a fault.

use super::program::{Program, Site};
use crate::ground::diagnostic::{Diagnostic, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultRule {
    OutOfBounds,
    Misaligned,
    StateSpace,
    Race,
    Uninitialized,
    DivergentBarrier,
    Mask,
    Deadlock,
}

/// In the order of [`FaultRule`].
pub const RULE_NAMES: [&str; 8] = [
    "out-of-bounds",
    "misaligned",
    "state-space",
    "race",
    "uninitialized",
    "divergent-barrier",
    "mask",
    "deadlock",
];

/// More would only repeat the first few.
const SHOWN_PLACES: usize = 4;

pub struct Fault {
    message: String,
    /// Each instruction that has a part in it, and which threads did what there.
    places: Vec<(Site, String)>,
    notes: Vec<String>,
    help: Option<&'static str>,
}

impl FaultRule {
    pub fn name(self) -> &'static str {
        RULE_NAMES[self as usize]
    }
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            places: Vec::new(),
            notes: Vec::new(),
            help: None,
        }
    }

    pub fn at(mut self, site: Site, label: impl Into<String>) -> Self {
        self.places.push((site, label.into()));
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(self, help: &'static str) -> Self {
        Self {
            help: Some(help),
            ..self
        }
    }

    pub fn diagnostic(self, program: &Program, module_name: &str) -> Diagnostic {
        let text = Text {
            name: module_name,
            bytes: program.text.as_bytes(),
        };
        let mut diagnostic = Diagnostic::new(self.message);
        for (site, mut label) in self.places.into_iter().take(SHOWN_PLACES) {
            let instruction = program.at(site);
            if let Some((file, line)) = instruction.source_line
                && let Some(path) = program.files.get(&file)
            {
                label += &format!(", from {path}:{line}");
            }
            diagnostic = diagnostic.at(text, instruction.span.clone(), label);
        }
        diagnostic.notes = self.notes;
        diagnostic.helps.extend(self.help.map(str::to_owned));
        diagnostic
    }
}
