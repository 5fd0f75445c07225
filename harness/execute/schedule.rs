//! Orders the cases of a plan, and keeps what the cases of one file share for just as long as they need it.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::{Outcome, Runner, Shared};
use crate::memo::lock;
use crate::plan::{Fate, Plan, PlannedFile, Stage};

/// Starting a compiler costs about as much as compiling this many bytes of test.
const START_COST: usize = 3000;

/// A case, by its place in the plan.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub file: usize,
    pub case: usize,
}

pub struct Schedule {
    pub plan: Plan,
    files: Vec<FileState>,
}

struct FileState {
    shared: Mutex<Option<Arc<Shared>>>,
    left: AtomicUsize,
}

impl Schedule {
    pub fn new(plan: Plan) -> Self {
        let state =
            |file: &PlannedFile| FileState { shared: Mutex::new(None), left: AtomicUsize::new(file.cases.len()) };
        Self { files: plan.files.iter().map(state).collect(), plan }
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
        // Later steps come after all cells of their file, so that no worker waits for another's compile.
        tickets.sort_by_cached_key(|ticket| {
            let file = &self.plan.files[ticket.file];
            (Reverse(file_cost(file)), ticket.file, file.cases[ticket.case].stage)
        });
        tickets
    }

    /// A guess at how long the case takes, in no unit. Nothing is measured in advance, as a cold run has no history.
    pub fn cost(&self, ticket: Ticket) -> u64 {
        let file = &self.plan.files[ticket.file];
        match file.cases[ticket.case].fate {
            Fate::Skip(_) | Fate::Malformed(_) => 0,
            _ => file_cost(file),
        }
    }

    pub fn run(&self, runner: &Runner, ticket: Ticket) -> Outcome {
        let (file, state) = (&self.plan.files[ticket.file], &self.files[ticket.file]);
        let shared = Arc::clone(lock(&state.shared).get_or_insert_default());
        let case = &file.cases[ticket.case];
        let main_is_planned = file.cases[..ticket.case]
            .iter()
            .rev()
            .take(2)
            .any(|it| it.stage == Stage::Main && matches!(it.fate, Fate::Run) && Arc::ptr_eq(&it.cell, &case.cell));
        let outcome = runner.run(file, case, &shared, main_is_planned);
        if state.left.fetch_sub(1, Ordering::AcqRel) == 1 {
            lock(&state.shared).take();
        }
        outcome
    }
}

fn file_cost(file: &PlannedFile) -> u64 {
    file.test.as_ref().map_or(0, |test| ((test.size + START_COST) * test.lit.script.len().max(1)) as u64)
}
