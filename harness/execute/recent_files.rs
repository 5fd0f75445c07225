//! Runs cases that come one at a time with no plan of the whole, and lets those of one file share their compiles.
//! All of them share precompiled headers.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::precompile::Precompiler;
use super::runner::Shared;
use super::{Outcome, Runner};
use crate::ground::memo::lock;
use crate::plan::{Case, PlannedFile};

/// Cases come in the order of their names, so a file that has been idle for this many others is done.
const MOST_IDLE: usize = 4;

pub struct RecentFiles {
    /// The file that was used last comes last.
    files: Mutex<VecDeque<(PathBuf, Arc<Shared>)>>,
    precompiler: Arc<Precompiler>,
}

impl Default for RecentFiles {
    fn default() -> Self {
        Self {
            files: Mutex::default(),
            precompiler: Arc::new(Precompiler::without_plan()),
        }
    }
}

impl RecentFiles {
    /// The outcome is that of a run with this case alone.
    pub fn run(&self, runner: &Runner, file: &PlannedFile, case: &Case) -> Outcome {
        // A failed attempt that its cell has made up for must not be what a later step starts from.
        let may_be_retried = case.job().is_some_and(|job| job.retries > 0);
        let shared = if may_be_retried {
            self.fresh()
        } else {
            self.shared_by(&file.file.path)
        };
        let (outcome, _) = self.precompiler.around(case, || runner.run(file, case, &shared, &[]));
        drop(shared);
        if self.forget_oldest() || may_be_retried {
            runner.request.devices.forget_verdicts();
        }
        outcome
    }

    fn fresh(&self) -> Arc<Shared> {
        Arc::new(Shared::with_headers_of(&self.precompiler))
    }

    fn shared_by(&self, path: &Path) -> Arc<Shared> {
        let mut files = lock(&self.files);
        let place = files.iter().position(|(known, _)| known == path);
        let known = place.and_then(|place| files.remove(place));
        let (path, shared) = known.unwrap_or_else(|| (path.to_owned(), self.fresh()));
        files.push_back((path, Arc::clone(&shared)));
        shared
    }

    /// Returns whether there was a file too many.
    fn forget_oldest(&self) -> bool {
        let mut files = lock(&self.files);
        let is_idle = |place: &usize| Arc::strong_count(&files[*place].1) == 1;
        let idle: Vec<_> = (0..files.len()).filter(is_idle).collect();
        if idle.len() <= MOST_IDLE {
            return false;
        }
        files.remove(idle[0]);
        true
    }
}
