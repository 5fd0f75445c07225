//! Parses a vendor's headers once for all the cells of a run that start with the same ones.
//!
//! `plan/headers.rs` says which compiles may share, this file which sets pay, and `precompiled` whether a result can be
//! trusted. Whenever anything here gives `None`, the plain command runs.

mod precompiled;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use self::precompiled::Precompiled;
use crate::ground::memo::lock;
use crate::ground::process::{Command, Finished};
use crate::plan::{Case, HeaderSet, Plan, Work};

/// Precompiling and its trial cost over two plain compiles, and other workers compile plainly meanwhile.
const FEWEST_CELLS: usize = 8;

/// With no plan to count in, a set is precompiled once its plain compiles have cost about as much as that does.
const CELLS_WITHOUT_PLAN: usize = 4;

#[derive(Default)]
pub struct Precompiler {
    sets: Mutex<HashMap<HeaderSet, Arc<SharedSet>>>,
    /// Where there is no plan: for each set, how many cells so far could have used it.
    cells_so_far: Option<Mutex<HashMap<HeaderSet, usize>>>,
}

struct SharedSet {
    headers: HeaderSet,
    cells_left: AtomicUsize,
    is_claimed: AtomicBool,
    /// From a trial that passed to the end of the last cell.
    precompiled: Mutex<Option<Arc<Precompiled>>>,
}

impl SharedSet {
    fn new(headers: HeaderSet, cells: usize) -> Arc<Self> {
        Arc::new(Self {
            headers,
            cells_left: cells.into(),
            is_claimed: false.into(),
            precompiled: Mutex::default(),
        })
    }
}

impl Precompiler {
    /// Cells whose includes are too rare share the first of them with others.
    pub fn new(plan: &Plan) -> Self {
        let mut counts: HashMap<HeaderSet, usize> = HashMap::new();
        for set in plan.cases().filter_map(headers_of) {
            *counts.entry(set.clone()).or_default() += 1;
        }
        let longest = counts.keys().map(|set| set.includes.len()).max().unwrap_or_default();
        let mut sets = HashMap::new();
        for length in (0..=longest).rev() {
            let of_length: Vec<_> = counts.extract_if(|set, _| set.includes.len() == length).collect();
            for (set, cells) in of_length {
                if cells >= FEWEST_CELLS {
                    sets.insert(set.clone(), SharedSet::new(set, cells));
                } else if let Some(shorter) = set.without_last_include() {
                    *counts.entry(shorter).or_default() += cells;
                }
            }
        }
        Self {
            sets: Mutex::new(sets),
            cells_so_far: None,
        }
    }

    /// For cells that come one at a time. What it precompiles stays until it is dropped.
    pub fn without_plan() -> Self {
        Self {
            sets: Mutex::default(),
            cells_so_far: Some(Mutex::default()),
        }
    }

    /// Calls `run` for the case. The first cell of a set precompiles it, before the clock of its own timeout starts.
    pub fn around<T>(&self, case: &Case, run: impl FnOnce() -> T) -> T {
        let Some(wanted) = headers_of(case) else { return run() };
        self.count_cell(wanted);
        let Some(shared) = self.find(wanted) else { return run() };
        if !shared.is_claimed.swap(true, Ordering::AcqRel) {
            let precompiled = Precompiled::make(&shared.headers);
            *lock(&shared.precompiled) = precompiled.map(Arc::new);
        }
        let result = run();
        if shared.cells_left.fetch_sub(1, Ordering::AcqRel) == 1 {
            lock(&shared.precompiled).take();
        }
        result
    }

    /// What `command` would give, if its headers are ready and nothing casts doubt on the result.
    pub fn output(&self, wanted: &HeaderSet, command: &Command, deadline: Option<Instant>) -> Option<Finished> {
        let shared = self.find(wanted)?;
        let precompiled = lock(&shared.precompiled).clone()?;
        precompiled.output(command, deadline)
    }

    /// Counts the cell for its own set and each shorter one, down to the first that is shared already.
    fn count_cell(&self, wanted: &HeaderSet) {
        let Some(counts) = &self.cells_so_far else { return };
        let mut counts = lock(counts);
        let mut sets = lock(&self.sets);
        for set in with_shorter_sets(wanted) {
            if sets.contains_key(&set) {
                return;
            }
            let count = counts.entry(set.clone()).or_default();
            *count += 1;
            if *count == CELLS_WITHOUT_PLAN {
                sets.insert(set.clone(), SharedSet::new(set, usize::MAX));
                return;
            }
        }
    }

    fn find(&self, wanted: &HeaderSet) -> Option<Arc<SharedSet>> {
        let sets = lock(&self.sets);
        with_shorter_sets(wanted).find_map(|set| sets.get(&set).cloned())
    }
}

/// The longest first.
fn with_shorter_sets(set: &HeaderSet) -> impl Iterator<Item = HeaderSet> {
    std::iter::successors(Some(set.clone()), |set| set.clone().without_last_include())
}

fn headers_of(case: &Case) -> Option<&HeaderSet> {
    let Work::Check(work) = &case.job()?.work else {
        return None;
    };
    work.build.module().actions.first()?.headers.as_ref()
}
