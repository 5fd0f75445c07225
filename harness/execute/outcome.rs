//! What came of a case.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::names_hint::Candidate;
use super::{Failure, FailureKind, Retained};
use crate::engines::device::Readings;
use crate::engines::inspect::FunctionFigures;
use crate::engines::matcher;
use crate::ground::obstacle::{self, Obstacle};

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

/// One call of the matcher: the evidence that the directives of its prefixes were evaluated, and on what.
#[derive(Clone)]
pub struct Matched {
    /// The same in every cell: the output's name, or the place of the call in the script.
    pub label: String,
    pub check_file: PathBuf,
    pub options: matcher::Options,
    pub input: Retained,
    pub failures: Vec<matcher::CheckFailure>,
    /// The patterns were well-formed, and all of them held.
    pub passed: bool,
    /// The script expects this call to fail.
    pub is_negated: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub code: Code,
    pub failures: Vec<Failure>,
    /// Dead checks that do not fail the test: the accepted ones, and under `counts_dead_checks` all.
    pub tolerated: Vec<Failure>,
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
    /// What a cell compiled to, by the names of its outputs.
    pub products: Vec<(String, Retained)>,
    /// What each kernel of a validated module uses.
    pub figures: Vec<FunctionFigures>,
    pub hint_candidates: Vec<Candidate>,
    /// What the launches left, until the cases that need it take it.
    pub readings: Option<Arc<Readings>>,
    /// The name and the bytes of a `.npy` file for each buffer, where the test's files are kept.
    pub buffer_files: Vec<(String, Vec<u8>)>,
    pub retries_used: u32,
    pub elapsed: Duration,
}

impl Outcome {
    pub fn skipped(reason: impl Into<String>) -> Self {
        Self {
            code: Code::Unsupported,
            skip_reason: Some(reason.into()),
            ..Self::default()
        }
    }

    /// An outcome that is yet to be judged, for a step that could not be taken.
    pub fn blocked(obstacle: Obstacle) -> Self {
        match obstacle {
            Obstacle::Unsupported(reason) => Self::skipped(reason),
            Obstacle::Broken(cause) => Self::failed([FailureKind::Malformed.with(obstacle::broken(&cause))]),
        }
    }

    pub fn not_run(cause: &str) -> Self {
        Self {
            code: Code::NotRun,
            ..Self::cut_off(format!("not run: {cause}"))
        }
    }

    pub fn cut_off(reason: impl Into<String>) -> Self {
        Self {
            is_cut_off: true,
            ..Self::skipped(reason)
        }
    }

    /// Whether `--failed` runs the test again.
    pub fn is_unsettled(&self) -> bool {
        self.code.is_failure() || self.is_cut_off
    }

    pub fn failed(failures: impl IntoIterator<Item = Failure>) -> Self {
        Self {
            failures: failures.into_iter().collect(),
            ..Self::default()
        }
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
