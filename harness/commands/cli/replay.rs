//! `warpcheck replay`: runs the device steps of a bundle, with no compiler.
//!
//! May depend on `execute`, `report` and the device engine, and reads no test file.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use regex::Regex;

use super::options::SharedOptions;
use crate::engines::device::{Agreement, Bundle, BundleStep, Missing};
use crate::execute::{self, Contribution, FailureKind, Outcome, Party};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::obstacle::Obstacle;
use crate::ground::process;
use crate::ground::test_name::TestName;
use crate::ground::workers;
use crate::plan::{DeviceChoice, Request};
use crate::report::{Outputs, Record, Reporter, Roster, Run, terminal};
use crate::test_files::config::Settings;

#[derive(clap::Args)]
pub struct ReplayCommand {
    /// A file from `warpcheck run --bundle`
    bundle: PathBuf,
    /// Where kernels run
    #[arg(long, value_enum, default_value_t, env = "WARPCHECK_DEVICE")]
    device: DeviceChoice,
    /// How many steps may run at once on this machine
    #[arg(
        short = 'j',
        long,
        visible_alias = "jobs",
        value_name = "N",
        env = "WARPCHECK_DEVICE_JOBS"
    )]
    device_jobs: Option<NonZeroUsize>,
    /// The time limit of each step; 0 for none [default: 300]
    #[arg(long, value_name = "SECONDS", env = "WARPCHECK_TIMEOUT")]
    timeout: Option<u64>,
    /// Run only the steps whose names match
    #[arg(long, value_name = "REGEX", value_parser = super::options::ignoring_case)]
    filter: Option<Regex>,
    /// Print the names of the steps, and run none
    #[arg(long)]
    list: bool,
    /// Replay a bundle that a later run set out to replace, and did not
    #[arg(long)]
    allow_stale: bool,
    #[command(flatten)]
    outputs: Outputs,
}

/// The steps to replay, by the file of their test.
struct Selected {
    bundle: PathBuf,
    files: Vec<Vec<BundleEntry>>,
}

enum BundleEntry {
    Present(Arc<BundleStep>),
    /// With each of its steps that the bundle holds, whether or not that is selected.
    Agreement(Agreement, Vec<Option<Arc<BundleStep>>>),
    Missing(Missing),
}

impl ReplayCommand {
    pub fn main(self) -> Result<u8, Diagnostic> {
        if self.list {
            let selected = self.select()?;
            let names: String = selected.entries().flat_map(|entry| [entry.name(), "\n"]).collect();
            terminal::print(&names);
            return Ok(0);
        }
        let reports = self.outputs.files(None)?;
        let selected = Arc::new(self.select()?);
        if selected.files.is_empty() {
            return Err(Diagnostic::new(format!(
                "found no device steps to run in {}",
                self.bundle.display()
            )));
        }
        let options = SharedOptions {
            device: self.device,
            device_jobs: self.device_jobs,
            timeout: self.timeout,
            ..SharedOptions::default()
        };
        let request = options.resolve()?;
        let threads = workers::count(Some(self.device_jobs.map_or(1, usize::from)));
        let opening = Run {
            setup: selected.devices(&request),
            ..Run::default()
        };
        let reporter = Reporter::start(selected.clone(), self.outputs.display, reports, opening)?;
        workers::map(selected.places(), threads, |(file, place)| {
            let start = Instant::now();
            let mut outcome = selected.files[file][place].replay(&request);
            outcome.elapsed = start.elapsed();
            reporter.add(file, place, selected.record(file, place, outcome), 1);
        });
        reporter.finish()?.exit_status()
    }

    fn select(&self) -> Result<Selected, Diagnostic> {
        let error = |cause: &dyn std::fmt::Display| Diagnostic::new(format!("{}: {cause}", self.bundle.display()));
        let bundle = Bundle::read(&self.bundle).map_err(|cause| error(&cause))?;
        if bundle.is_stale && !self.allow_stale && !self.list {
            let stale = error(&"the bundle is stale: a later `run --bundle` set out to replace it, and did not");
            return Err(stale.help("make it again, or replay the earlier steps with --allow-stale"));
        }
        let steps: Vec<_> = bundle.steps.into_iter().map(Arc::new).collect();
        let by_name: HashMap<_, _> = steps.iter().map(|step| (&step.name, step)).collect();
        let agreements = bundle.agreements.into_iter().map(|agreement| {
            let own = agreement
                .steps
                .iter()
                .map(|(name, _)| by_name.get(name).copied().cloned());
            let own = own.collect();
            BundleEntry::Agreement(agreement, own)
        });
        let present = steps.iter().cloned().map(BundleEntry::Present).chain(agreements);
        let missing = bundle.missing.into_iter().map(BundleEntry::Missing);
        let mut files = BTreeMap::<String, Vec<BundleEntry>>::new();
        for entry in present.chain(missing) {
            if self.filter.as_ref().is_none_or(|filter| filter.is_match(entry.name())) {
                let file = TestName::parse(entry.name()).file().to_owned();
                files.entry(file).or_default().push(entry);
            }
        }
        Ok(Selected {
            bundle: self.bundle.clone(),
            files: files.into_values().collect(),
        })
    }
}

impl Selected {
    fn entries(&self) -> impl Iterator<Item = &BundleEntry> {
        self.files.iter().flatten()
    }

    /// Each step's file, and its place among that file's steps.
    fn places(&self) -> Vec<(usize, usize)> {
        let mut places = Vec::new();
        for (file, entries) in self.files.iter().enumerate() {
            places.extend((0..entries.len()).map(|place| (file, place)));
        }
        places
    }

    /// The devices that the steps will run on, a line each.
    fn devices(&self, request: &Request) -> Vec<String> {
        let steps = self.entries().filter_map(BundleEntry::step);
        let apis: BTreeSet<_> = steps.map(|step| step.job.api).collect();
        let mut lines = Vec::new();
        for api in apis {
            if request.check_device(api, None).is_ok()
                && let Ok(device) = request.devices.probe(api)
            {
                lines.push(format!("{api}: {device}"));
            }
        }
        lines
    }
}

impl BundleEntry {
    fn name(&self) -> &str {
        match self {
            Self::Present(step) => &step.name,
            Self::Agreement(agreement, _) => &agreement.name,
            Self::Missing(step) => &step.name,
        }
    }

    fn step(&self) -> Option<&BundleStep> {
        match self {
            Self::Present(step) => Some(step),
            Self::Agreement(..) | Self::Missing(_) => None,
        }
    }

    fn replay(&self, request: &Request) -> Outcome {
        match self {
            Self::Present(step) => Outcome {
                readings: None,
                ..replay_step(step, request)
            },
            Self::Agreement(agreement, steps) => replay_agreement(agreement, steps, request),
            Self::Missing(Missing { reason, .. }) => {
                let error = Diagnostic::new(format!("the bundle lacks this step: {reason}"));
                Outcome::failed([FailureKind::Malformed.with(error)]).judged(&[])
            }
        }
    }
}

fn replay_step(step: &BundleStep, request: &Request) -> Outcome {
    let outcome = match request.check_device(step.job.api, None) {
        Ok(()) => execute::run_job(&request.devices, &step.job, request.timeout(&Settings::defaults())),
        Err(obstacle) => Outcome::blocked(obstacle),
    };
    judged(outcome, step.expect_failure)
}

/// Equal jobs run once, so a step that is selected too costs nothing more.
fn replay_agreement(agreement: &Agreement, steps: &[Option<Arc<BundleStep>>], request: &Request) -> Outcome {
    let mut parties = Vec::new();
    let mut skip_reasons = Vec::new();
    for ((name, emulated), step) in agreement.steps.iter().zip(steps) {
        let is_doubted = agreement.expect_failure && !agreement.unexcused.contains(name);
        let unfinished = agreement.unfinished.get(name);
        let name = TestName::parse(name);
        let party = |name, contribution| Party {
            name,
            coordinates: step.as_ref().map(|step| step.coordinates.clone()).unwrap_or_default(),
            script: step.as_ref().map(|step| step.job.script.clone()).unwrap_or_default(),
            contribution,
            is_doubted,
        };
        let Some(step) = step else {
            parties.push(party(
                name,
                Contribution::Failed("the bundle lacks this step".to_owned()),
            ));
            continue;
        };
        let emulation = TestName::new(name.file(), name.cell(), "emulate");
        if let Some(cause) = unfinished {
            parties.push(party(
                emulation,
                Contribution::Unfinished(cause.clone(), emulated.clone()),
            ));
        } else if let Some(readings) = emulated {
            parties.push(party(emulation, Contribution::Result(Arc::clone(readings))));
        }
        let contribution = match request.check_device(step.job.api, None) {
            Err(Obstacle::Unsupported(reason)) => Contribution::Skipped(reason),
            _ => Contribution::take_from(&mut replay_step(step, request)),
        };
        if let Contribution::Skipped(reason) | Contribution::Unfinished(reason, _) = &contribution {
            skip_reasons.push(reason.clone());
        }
        parties.push(party(name, contribution));
    }
    let (outcome, _) = execute::compare_results(&parties);
    // The emulator's results alone say nothing of a device.
    if outcome.failures.is_empty() && skip_reasons.len() == steps.len() {
        return Outcome::skipped(skip_reasons.pop().unwrap_or_default());
    }
    judged(outcome, agreement.expect_failure)
}

fn judged(outcome: Outcome, expects_failure: bool) -> Outcome {
    outcome.judged(if expects_failure { &[FailureKind::Finding] } else { &[] })
}

impl Roster for Selected {
    fn sizes(&self) -> Vec<usize> {
        self.files.iter().map(Vec::len).collect()
    }

    fn cost(&self) -> u64 {
        self.entries().count() as u64
    }

    fn record(&self, file: usize, place: usize, outcome: Outcome) -> Record {
        let entry = &self.files[file][place];
        let filter = format!("^{}$", regex::escape(entry.name()));
        let again = [
            "warpcheck".as_ref(),
            "replay".as_ref(),
            self.bundle.as_os_str(),
            "--filter".as_ref(),
            filter.as_ref(),
        ];
        Record {
            name: TestName::parse(entry.name()),
            path: None,
            coordinates: entry.step().map(|step| step.coordinates.clone()).unwrap_or_default(),
            repro: outcome.code.is_failure().then(|| process::quote_all(again)),
            outcome,
            explanation: String::new(),
        }
    }
}
