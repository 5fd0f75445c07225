//! What `cargo test` and nextest are told of a case.
//!
//! May depend on `execute` and `report`, and on no subcommand.

use libtest_mimic::{Completion, Failed};
use serde::{Deserialize, Serialize};

use crate::execute::Code;
use crate::ground::streams::print_to_stderr;
use crate::report::Record;

#[derive(Serialize, Deserialize)]
pub enum TrialResult {
    Passed { note: Option<String> },
    Skipped(String),
    Failed(String),
}

pub fn is_under_nextest() -> bool {
    std::env::var_os("NEXTEST").is_some()
}

impl TrialResult {
    pub fn of(record: &Record) -> Self {
        match record.code() {
            Code::Unsupported => Self::Skipped(record.headline().to_string()),
            code if code.is_failure() => {
                Self::Failed(format!("{}: {}\n{}", code.name(), record.name, record.text(false)))
            }
            _ => {
                let unsteadiness = record.outcome.unsteadiness.as_ref();
                Self::Passed {
                    note: unsteadiness.map(|note| format!("note: {}: {note}\n", record.name)),
                }
            }
        }
    }

    pub fn tell(self) -> Result<Completion, Failed> {
        match self {
            Self::Skipped(reason) if is_under_nextest() => {
                Err(format!("skipped, which nextest would show as a pass: {reason}").into())
            }
            Self::Skipped(reason) => Ok(Completion::ignored_with(reason)),
            Self::Failed(text) => Err(text.into()),
            Self::Passed { note } => {
                if let Some(note) = note {
                    print_to_stderr(&note);
                }
                Ok(Completion::Completed)
            }
        }
    }
}
