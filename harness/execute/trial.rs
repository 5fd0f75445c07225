//! Runs one case with its compilers in other hands, as bisecting and reducing do many times over.

use std::path::PathBuf;
use std::sync::Arc;

use super::compile::Compiler;
use super::runner::Shared;
use super::{Contribution, Outcome, Runner};
use crate::ground::process::Interposer;
use crate::plan::{Case, PlannedFile};

pub struct Trial {
    pub interposer: Arc<dyn Interposer>,
    /// Where a RUN test works.
    pub scratch: PathBuf,
    /// A RUN test ends with this line, counted from 1, and the lines before it may fail.
    pub judged_line: Option<usize>,
}

impl Trial {
    /// The outcome keeps its readings.
    pub fn run(self, runner: &Runner, file: &PlannedFile, case: &Case) -> Outcome {
        let own = Shared {
            compiler: Arc::new(Compiler::through(self.interposer)),
            kept_scratch: Some(self.scratch),
            judged_line: self.judged_line,
            ..Shared::default()
        };
        let (mut outcome, leavings) = runner.run(file, case, &own, &[]);
        if let Some((_, Contribution::Result(readings))) = leavings.contribution {
            outcome.readings = Some(readings);
        }
        outcome
    }
}
