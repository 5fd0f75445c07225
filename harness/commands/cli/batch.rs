//! What `run`, `repro` and the library entry share: running the cases of a plan, and describing them.
//!
//! May depend on `plan`, `execute` and `report`, and on no subcommand.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::options::SharedOptions;
use super::warnings;
use crate::commands::repro::{self, TestFolder};
use crate::engines::shell::Executed;
use crate::engines::toolchain::Toolchain;
use crate::execute::{FailureKind, Outcome, Runner, Schedule, Ticket};
use crate::ground::condition::Features;
use crate::ground::process::{self, quote};
use crate::plan::{Case, CaseJob, Cell, CellFeatures, Managers, Plan, PlannedFile, Request, Work, vendors_of};
use crate::report::{Record, Run};
use crate::test_files::features;

pub struct Batch {
    pub options: SharedOptions,
    pub runner: Arc<Runner>,
    pub schedule: Schedule,
}

/// A toolchain of the run.
struct UsedToolchain<'a> {
    toolchain: &'a Arc<Toolchain>,
    /// A file that has the axis `pm` under it.
    chooses_managers: Option<&'a PlannedFile>,
}

impl Batch {
    pub fn new(options: SharedOptions, request: Request, plan: Plan) -> Self {
        process::expect_tests(plan.cases().filter_map(Case::job).count());
        Self {
            options,
            runner: Arc::new(Runner::new(request)),
            schedule: Schedule::sharing_headers(plan),
        }
    }

    pub fn run(&self, ticket: Ticket) -> Record {
        self.record(ticket, self.schedule.run(&self.runner, ticket))
    }

    /// Leaves the case's files and script in `folder`, if it ran anything. Also returns its commands.
    pub fn run_keeping(&self, ticket: Ticket, folder: &TestFolder) -> (Record, Vec<Executed>) {
        let planned = self.schedule.file(ticket);
        let case = self.schedule.case(ticket);
        let (mut outcome, steps) = self.runner.run_keeping(planned, case, folder.scratch.clone());
        if let Some(subject) = planned.subject(&self.runner.request)
            && let Err(cause) = folder.keep(&subject, case, &outcome, &steps)
        {
            outcome
                .failures
                .push(FailureKind::Malformed.with(repro::unwritable(&folder.path, &cause)));
            outcome = outcome.judged(&[]);
        }
        (self.record(ticket, outcome), steps)
    }

    pub fn record(&self, ticket: Ticket, mut outcome: Outcome) -> Record {
        let planned = self.schedule.file(ticket);
        let case = self.schedule.case(ticket);
        for failure in &mut outcome.failures {
            failure.diagnostic = planned.file.with_openable_paths(failure.diagnostic.clone());
        }
        if outcome.code.is_failure() {
            self.offer_show(planned, case, &mut outcome);
        }
        let mut record = Record {
            name: case.name.clone(),
            path: None,
            coordinates: case.cell.coordinates(),
            outcome,
            explanation: String::new(),
            repro: None,
        };
        if record.outcome.is_unsettled() {
            record.path = Some(planned.file.path.clone());
        }
        if record.code().is_failure() && !case.is_malformed() {
            record.repro = Some(self.options.command_for("repro", &self.runner.request, planned, case));
        }
        record
    }

    /// Ends the last mismatch with the command that prints each output that did not match.
    fn offer_show(&self, planned: &PlannedFile, case: &Case, outcome: &mut Outcome) {
        let mut failures = outcome.failures.iter_mut();
        let Some(last) = failures.rfind(|failure| failure.kind == FailureKind::Mismatch) else {
            return;
        };
        let command = self.options.command_for("show", &self.runner.request, planned, case);
        for (index, call) in outcome.matched.iter().enumerate() {
            if call.failures.is_empty() || call.is_negated || call.input.is_empty() {
                continue;
            }
            let output = match case.cell.backend {
                Some(_) => quote(&call.label),
                None => (index + 1).to_string(),
            };
            let help = format!("to see the whole output: {command} --output {output}");
            last.diagnostic.helps.push(help);
        }
    }

    /// The toolchains, toolkits and devices that the plan uses, a line each.
    pub fn setup(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for UsedToolchain {
            toolchain,
            chooses_managers,
        } in self.toolchains()
        {
            let subject = chooses_managers.and_then(|planned| planned.subject(&self.runner.request));
            match subject.and_then(|subject| Managers::of(subject, toolchain)) {
                Some(managers) => lines.push(format!("{}; {managers}", toolchain.describe())),
                None => lines.push(toolchain.describe()),
            }
        }
        let files = self.schedule.plan.files.iter();
        let lit_configs: BTreeSet<_> = files
            .filter_map(|planned| planned.file.settings.lit_config.as_ref())
            .collect();
        for config in lit_configs {
            lines.push(format!("lit config: {}", warnings::from_here(config).display()));
        }
        for vendor in vendors_of(&self.schedule.plan.files) {
            if let Ok(Some(toolkit)) = vendor.toolkit() {
                lines.push(format!("toolkit: {toolkit}"));
            }
        }
        let mut apis = Vec::new();
        for job in self.schedule.plan.cases().filter_map(Case::job) {
            if let CaseJob {
                work: Work::Device(work),
                ..
            } = job
                && work.bundle_only.is_none()
                && !apis.contains(&work.api)
            {
                apis.push(work.api);
            }
        }
        for api in apis {
            if let Ok(device) = self.runner.request.devices.probe(api) {
                lines.push(format!("{api}: {device}"));
            }
        }
        lines
    }

    /// In the order of their versions.
    fn toolchains(&self) -> Vec<UsedToolchain<'_>> {
        let mut used: Vec<UsedToolchain> = Vec::new();
        for planned in &self.schedule.plan.files {
            if planned.cases.is_empty() {
                continue;
            }
            let of_cases = planned
                .cases
                .iter()
                .filter(|case| !case.is_malformed())
                .map(|case| &case.cell);
            let impossible = planned.impossible.iter().map(|(cell, _)| cell);
            for cell in of_cases
                .chain(impossible)
                .filter(|cell| uses_its_toolchain(planned, cell))
            {
                let toolchain = cell.toolchain();
                let place = used.iter().position(|seen| Arc::ptr_eq(seen.toolchain, toolchain));
                let place = place.unwrap_or_else(|| {
                    used.push(UsedToolchain {
                        toolchain,
                        chooses_managers: None,
                    });
                    used.len() - 1
                });
                if cell.value("pm").is_some() {
                    used[place].chooses_managers.get_or_insert(planned);
                }
            }
        }
        used.sort_by_key(|used| used.toolchain.facts().major);
        used
    }

    /// A run with no records yet. A part of a file's cells, as in a shard, says nothing of the rest.
    pub fn opening(&self, has_whole_files: bool) -> Run {
        let ran_nowhere = if has_whole_files {
            self.files_that_run_nowhere()
        } else {
            Vec::new()
        };
        Run {
            setup: self.setup(),
            ran_nowhere,
            undefined_features: self.undefined_features(),
            ..Run::default()
        }
    }

    fn files_that_run_nowhere(&self) -> Vec<String> {
        // Asking for one backend leaves out the others on purpose.
        let picks_backends = self.runner.request.overrides.axes.contains_key("backend");
        let mut names = Vec::new();
        for planned in &self.schedule.plan.files {
            let is_left_out = planned.has_no_cell && picks_backends;
            if !is_left_out && planned.cases.iter().all(Case::is_skipped) {
                names.push(planned.file.name.clone());
            }
        }
        names
    }

    /// Each with the first file that asks for it.
    fn undefined_features(&self) -> BTreeMap<String, String> {
        let mut undefined = BTreeMap::new();
        for planned in &self.schedule.plan.files {
            let Some(subject) = planned.subject(&self.runner.request) else {
                continue;
            };
            let Some(case) = planned.cases.first() else { continue };
            if subject.lit_folder().is_some() {
                continue;
            }
            let lit = &subject.test.lit;
            let branches: Vec<_> = lit.branch_conditions().collect();
            let conditions = lit.requires.iter().map(|clause| &clause.condition).chain(&branches);
            for name in conditions.flat_map(|condition| condition.names()) {
                if !features::is_defined(&subject, name) && !CellFeatures::new(subject, &case.cell).has(name) {
                    undefined
                        .entry(name.to_owned())
                        .or_insert_with(|| planned.file.name.clone());
                }
            }
        }
        undefined
    }
}

fn uses_its_toolchain(planned: &PlannedFile, cell: &Cell) -> bool {
    match &cell.backend {
        Some(backend) => backend.uses_llvm(),
        // A lit config has a `PATH` of its own.
        None => planned.file.settings.lit.is_none() || cell.toolchain().bindir.is_some(),
    }
}
