//! What `run`, `repro` and the library entry share: running the cases of a plan, and describing them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::options::Options;
use crate::execute::{FailureKind, Outcome, Runner, Schedule, Ticket};
use crate::parse::condition::Features;
use crate::plan::{Fate, Plan, PlannedFile, Request, Stage};
use crate::report::{Record, Run};
use crate::repro::{self, TestFolder};
use crate::shell::Executed;

pub struct Batch {
    pub options: Options,
    pub runner: Runner,
    pub schedule: Schedule,
}

impl Batch {
    pub fn new(options: Options, request: Request, plan: Plan) -> Self {
        Self { options, runner: Runner::new(request), schedule: Schedule::new(plan) }
    }

    pub fn run(&self, ticket: Ticket) -> Record {
        self.record(ticket, self.schedule.run(&self.runner, ticket))
    }

    /// Leaves the case's files and script in `folder`, if it ran anything. Also returns its commands.
    pub fn run_keeping(&self, ticket: Ticket, folder: &TestFolder) -> (Record, Vec<Executed>) {
        let planned = &self.schedule.plan.files[ticket.file];
        let case = &planned.cases[ticket.case];
        let (mut outcome, steps) = self.runner.run_keeping(planned, case, folder.scratch.clone());
        if let Some(scope) = planned.scope(&self.runner.request, case)
            && let Err(cause) = folder.keep(&case.name, &scope, &outcome, &steps)
        {
            outcome.failures.push(FailureKind::Malformed.with(repro::unwritable(&folder.path, &cause)));
            outcome = outcome.judged(&[]);
        }
        (self.record(ticket, outcome), steps)
    }

    pub fn is_planned_skip(&self, ticket: Ticket) -> bool {
        matches!(self.schedule.plan.files[ticket.file].cases[ticket.case].fate, Fate::Skip(_))
    }

    pub fn name(&self, ticket: Ticket) -> &str {
        &self.schedule.plan.files[ticket.file].cases[ticket.case].name
    }

    pub fn record(&self, ticket: Ticket, outcome: Outcome) -> Record {
        let planned = &self.schedule.plan.files[ticket.file];
        let case = &planned.cases[ticket.case];
        let is_reproducible = outcome.code.is_failure() && !matches!(case.fate, Fate::Malformed(_));
        Record {
            name: case.name.clone(),
            path: outcome.is_unsettled().then(|| planned.file.path.clone()),
            coordinates: case.cell.coordinates(),
            outcome,
            explanation: String::new(),
            repro: is_reproducible.then(|| self.options.repro_command(&self.runner.request, planned, case)),
        }
    }

    /// The toolchains and devices that the plan uses, a line each.
    pub fn setup(&self) -> Vec<String> {
        let (mut toolchains, mut apis) = (Vec::new(), Vec::new());
        for case in self.schedule.plan.cases().filter(|case| !matches!(case.fate, Fate::Malformed(_))) {
            let backend = case.cell.backend.as_ref();
            if !toolchains.iter().any(|seen| Arc::ptr_eq(seen, &case.cell.toolchain))
                && backend.is_none_or(|it| it.uses_llvm())
            {
                toolchains.push(Arc::clone(&case.cell.toolchain));
            }
            let api = backend.and_then(|backend| backend.device).filter(|api| !apis.contains(api));
            apis.extend(api.filter(|_| case.stage == Stage::Device && matches!(case.fate, Fate::Run)));
        }
        toolchains.sort_by_key(|toolchain| toolchain.facts().major);
        let devices =
            apis.into_iter().filter_map(|api| Some(format!("{api}: {}", self.runner.request.devices.probe(api).ok()?)));
        toolchains.iter().map(|toolchain| toolchain.describe()).chain(devices).collect()
    }

    /// A run with no records yet. A part of a file's cells, as in a shard, says nothing of the rest.
    pub fn opening(&self, has_whole_files: bool) -> Run {
        let files = &self.schedule.plan.files;
        let runs = |file: &PlannedFile| file.cases.iter().any(|case| !matches!(case.fate, Fate::Skip(_)));
        // Asking for one backend leaves out the others on purpose.
        let is_left_out = |file: &PlannedFile| file.has_no_cell && self.runner.request.axes.contains_key("backend");
        let nowhere = files.iter().filter(|file| has_whole_files && !runs(file) && !is_left_out(file));
        let ran_nowhere = nowhere.map(|file| file.file.name.clone()).collect();
        Run { setup: self.setup(), ran_nowhere, undefined_features: self.undefined_features(), ..Run::default() }
    }

    fn undefined_features(&self) -> BTreeMap<String, String> {
        let mut undefined = BTreeMap::new();
        for file in &self.schedule.plan.files {
            for scope in file.cases.iter().take(1).filter_map(|case| file.scope(&self.runner.request, case)) {
                let lit = &scope.test.lit;
                let branches: Vec<_> = lit.branch_conditions().collect();
                let conditions = lit.requires.iter().map(|clause| &clause.condition).chain(&branches);
                let names: BTreeSet<_> = conditions.flat_map(|condition| condition.names()).collect();
                for name in names.into_iter().filter(|name| !scope.has(name) && !scope.could_have(name)) {
                    undefined.entry(name.to_owned()).or_insert_with(|| file.file.name.clone());
                }
            }
        }
        undefined
    }
}
