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

#[derive(Default)]
pub struct Precompiler {
    sets: HashMap<HeaderSet, SharedSet>,
}

#[derive(Default)]
struct SharedSet {
    cells_left: AtomicUsize,
    is_claimed: AtomicBool,
    /// From a trial that passed to the end of the last cell.
    precompiled: Mutex<Option<Arc<Precompiled>>>,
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
                    let shared = SharedSet {
                        cells_left: cells.into(),
                        ..SharedSet::default()
                    };
                    sets.insert(set, shared);
                } else if let Some(shorter) = set.without_last_include() {
                    *counts.entry(shorter).or_default() += cells;
                }
            }
        }
        Self { sets }
    }

    /// Calls `run` for the case. The first cell of a set precompiles it, before the clock of its own timeout starts.
    pub fn around<T>(&self, case: &Case, run: impl FnOnce() -> T) -> T {
        let Some((set, shared)) = headers_of(case).and_then(|wanted| self.find(wanted)) else {
            return run();
        };
        if !shared.is_claimed.swap(true, Ordering::AcqRel) {
            let precompiled = Precompiled::make(set);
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
        let (_, shared) = self.find(wanted)?;
        let precompiled = lock(&shared.precompiled).clone()?;
        precompiled.output(command, deadline)
    }

    fn find(&self, wanted: &HeaderSet) -> Option<(&HeaderSet, &SharedSet)> {
        let mut wanted = wanted.clone();
        while !self.sets.contains_key(&wanted) {
            wanted = wanted.without_last_include()?;
        }
        self.sets.get_key_value(&wanted)
    }
}

fn headers_of(case: &Case) -> Option<&HeaderSet> {
    let Work::Check(work) = &case.job()?.work else {
        return None;
    };
    work.build.module().actions.first()?.headers.as_ref()
}
