//! Orders the cases of a plan, runs each after those that it needs, and keeps what the cases of one file share for
//! just as long as they need it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::precompile::Precompiler;
use super::runner::{Leavings, Shared};
use super::{Outcome, Runner};
use crate::ground::memo::lock;
use crate::plan::{Case, Plan, PlannedFile, Stage};

/// Starting a compiler costs about as much as compiling this many bytes of test.
const START_COST: usize = 3000;
/// A test that is expected to fail often crashes its compiler, whose backtrace takes as long as twenty starts.
const CRASH_COST: usize = 20 * START_COST;

/// A case, by its place in the plan.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub file: usize,
    pub case: usize,
}

pub struct Schedule {
    pub plan: Plan,
    files: Vec<FileState>,
    precompiler: Arc<Precompiler>,
}

struct FileState {
    /// From the start of its first case to the end of its last.
    in_progress: Mutex<Option<Arc<FileRun>>>,
    cases_left: AtomicUsize,
}

struct FileRun {
    shared: Shared,
    precompiler: Arc<Precompiler>,
    /// For each case, the places of those that it needs and that will run.
    needs: Vec<Vec<usize>>,
    finished: Vec<OnceLock<CaseResult>>,
}

struct CaseResult {
    /// Until the case's own ticket takes it.
    outcome: Mutex<Outcome>,
    leavings: Leavings,
}

impl Schedule {
    pub fn new(plan: Plan) -> Self {
        let state_of = |file: &PlannedFile| FileState {
            in_progress: Mutex::new(None),
            cases_left: AtomicUsize::new(file.cases.len()),
        };
        Self {
            files: plan.files.iter().map(state_of).collect(),
            precompiler: Arc::default(),
            plan,
        }
    }

    /// Vendors' headers that enough cells have in common are precompiled.
    pub fn sharing_headers(plan: Plan) -> Self {
        Self {
            precompiler: Arc::new(Precompiler::new(&plan)),
            ..Self::new(plan)
        }
    }

    pub fn file(&self, ticket: Ticket) -> &PlannedFile {
        &self.plan.files[ticket.file]
    }

    pub fn case(&self, ticket: Ticket) -> &Case {
        &self.file(ticket).cases[ticket.case]
    }

    fn tickets(&self) -> impl Iterator<Item = Ticket> {
        let files = self.plan.files.iter().enumerate();
        files.flat_map(|(file, planned)| (0..planned.cases.len()).map(move |case| Ticket { file, case }))
    }

    pub fn total_cost(&self) -> u64 {
        self.tickets().map(|ticket| self.cost(ticket)).sum()
    }

    /// The longest files first, so that no worker is left with one at the end.
    pub fn order(&self) -> Vec<Ticket> {
        let mut tickets: Vec<_> = self.tickets().collect();
        // Each stage comes after all cells of the stage before, so that no worker waits for another's compile.
        tickets.sort_by_cached_key(|&ticket| {
            (
                Reverse(file_cost(self.file(ticket))),
                ticket.file,
                self.case(ticket).stage,
            )
        });
        tickets
    }

    /// As [`Self::order`], with the later steps of a file put behind the next few cells. Otherwise, where a file has
    /// fewer cells than there are workers, one worker would only wait for another's compile.
    pub fn order_for(&self, workers: usize) -> Vec<Ticket> {
        let delay = 2 * workers.saturating_sub(1);
        let mut cells_so_far = 0;
        let mut placed = Vec::new();
        for ticket in self.order() {
            let is_cell = self.case(ticket).stage == Stage::Main;
            cells_so_far += usize::from(is_cell);
            let place = if is_cell { cells_so_far } else { cells_so_far + delay };
            placed.push((place, !is_cell, ticket));
        }
        placed.sort_by_key(|&(place, is_step, _)| (place, is_step));
        placed.into_iter().map(|(_, _, ticket)| ticket).collect()
    }

    /// A guess at how long the case takes, in no unit. Nothing is measured in advance, as a cold run has no history.
    pub fn cost(&self, ticket: Ticket) -> u64 {
        match self.case(ticket).job() {
            Some(_) => file_cost(self.file(ticket)),
            None => 0,
        }
    }

    /// Tickets may come in any order, each once.
    pub fn run(&self, runner: &Runner, ticket: Ticket) -> Outcome {
        let file = self.file(ticket);
        let state = &self.files[ticket.file];
        let start = || Arc::new(FileRun::new(file, &self.precompiler));
        let file_run = Arc::clone(lock(&state.in_progress).get_or_insert_with(start));
        let finished = file_run.finish(runner, file, ticket.case);
        let outcome = std::mem::take(&mut *lock(&finished.outcome));
        if state.cases_left.fetch_sub(1, Ordering::AcqRel) == 1 {
            lock(&state.in_progress).take();
        }
        outcome
    }
}

impl FileRun {
    fn new(file: &PlannedFile, precompiler: &Arc<Precompiler>) -> Self {
        let needed: HashSet<_> = file.cases.iter().flat_map(|case| &case.needs).collect();
        let mut places = HashMap::new();
        for (place, case) in file.cases.iter().enumerate() {
            if case.job().is_some() && needed.contains(&case.name) {
                places.insert(&case.name, place);
            }
        }
        let places_of = |case: &Case| case.needs.iter().filter_map(|name| places.get(name).copied()).collect();
        Self {
            shared: Shared::with_headers_of(precompiler),
            precompiler: Arc::clone(precompiler),
            needs: file.cases.iter().map(places_of).collect(),
            finished: file.cases.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// Runs the case, unless another worker has or does.
    fn finish(&self, runner: &Runner, file: &PlannedFile, place: usize) -> &CaseResult {
        self.finished[place].get_or_init(|| {
            let case = &file.cases[place];
            let mut needed = Vec::new();
            if case.job().is_some() {
                for &need in &self.needs[place] {
                    needed.push(self.finish(runner, file, need).leavings.clone());
                }
            }
            let run = || runner.run(file, case, &self.shared, &needed);
            let (outcome, leavings) = self.precompiler.around(case, run);
            CaseResult {
                outcome: Mutex::new(outcome),
                leavings,
            }
        })
    }
}

fn file_cost(file: &PlannedFile) -> u64 {
    let Some(test) = &file.test else { return 0 };
    let commands = (test.size + START_COST) * test.lit.script.len().max(1);
    let may_crash = test.matrix.is_none() && !test.lit.xfail.is_empty();
    let backtrace = if may_crash { CRASH_COST } else { 0 };
    (commands + backtrace) as u64
}
