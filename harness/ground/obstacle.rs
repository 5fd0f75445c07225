//! The outside world has three answers. `Ok` is yes, and an [`Obstacle`] is one of the other two.

use serde::{Deserialize, Serialize};

use crate::ground::diagnostic::Diagnostic;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Obstacle {
    /// A "no" that we recognise. Nothing else may become a skip.
    Unsupported(String),
    /// The tool or device is there and misbehaves. The text holds its own words.
    Broken(String),
}

impl Obstacle {
    pub fn reason(&self) -> &str {
        match self {
            Self::Unsupported(reason) | Self::Broken(reason) => reason,
        }
    }
}

/// The message for a broken tool or device. A title has one line, so the rest of what it said becomes a note.
pub fn broken(cause: &str) -> Diagnostic {
    match cause.split_once('\n') {
        Some((first, rest)) => Diagnostic::new(first).note(rest),
        None => Diagnostic::new(cause),
    }
}
