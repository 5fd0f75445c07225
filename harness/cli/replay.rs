//! `warpcheck replay`: runs the device steps of a bundle, with no compiler.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use regex::Regex;

use super::options::Options;
use crate::config::Settings;
use crate::device::{Bundle, Step};
use crate::diagnostic::Diagnostic;
use crate::execute::{self, FailureKind, Outcome};
use crate::plan::{DeviceChoice, Request};
use crate::report::{Outputs, Record, Reporter, Run, terminal};
use crate::{process, workers};

#[derive(clap::Args)]
pub struct Replay {
    /// A file from `warpcheck run --bundle`
    bundle: PathBuf,
    /// Where kernels run
    #[arg(long, value_enum, default_value_t, env = "WARPCHECK_DEVICE")]
    device: DeviceChoice,
    /// How many steps may run at once on this machine
    #[arg(short = 'j', long, visible_alias = "jobs", value_name = "N", env = "WARPCHECK_DEVICE_JOBS")]
    device_jobs: Option<NonZeroUsize>,
    /// The time limit of each step; 0 for none [default: 300]
    #[arg(long, value_name = "SECONDS", env = "WARPCHECK_TIMEOUT")]
    timeout: Option<u64>,
    /// Run only the steps whose names match
    #[arg(long, value_name = "REGEX")]
    filter: Option<Regex>,
    /// Print the names of the steps, and run none
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    outputs: Outputs,
}

impl Replay {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let reports = (!self.list).then(|| self.outputs.open()).transpose()?;
        let bundle = Bundle::read(&self.bundle)
            .map_err(|cause| Diagnostic::new(format!("{}: {cause}", self.bundle.display())))?;
        let steps = bundle.steps.iter().map(|step| (step.name.as_str(), Some(step)));
        let steps = steps.chain(bundle.not_compiled.iter().map(|name| (name.as_str(), None)));
        let mut files = BTreeMap::<&str, Vec<(&str, Option<&Step>)>>::new();
        for step in steps.filter(|(name, _)| self.filter.as_ref().is_none_or(|filter| filter.is_match(name))) {
            files.entry(step.0.split("::").next().unwrap_or_default()).or_default().push(step);
        }
        let Some(reports) = reports else {
            terminal::print(&files.values().flatten().flat_map(|(name, _)| [name, "\n"]).collect::<String>());
            return Ok(0);
        };
        if files.is_empty() {
            return Err(Diagnostic::new(format!("found no device steps to run in {}", self.bundle.display())));
        }
        let options =
            Options { device: self.device, device_jobs: self.device_jobs, timeout: self.timeout, ..Options::default() };
        let request = options.resolve()?;
        let apis: BTreeMap<_, _> = files
            .values()
            .flatten()
            .filter_map(|(_, step)| step.map(|it| (it.job.api.to_string(), it.job.api)))
            .collect();
        let usable = apis.into_values().filter(|&api| request.device_obstacle(api, None).is_none());
        let setup = usable.filter_map(|api| Some(format!("{api}: {}", request.devices.probe(api).ok()?))).collect();
        let sizes: Vec<_> = files.values().map(Vec::len).collect();
        let cost = sizes.iter().sum::<usize>() as u64;
        let reporter = Reporter::new(self.outputs.display, reports, Run { setup, ..Run::default() }, &sizes, cost);
        let tickets = files
            .values()
            .enumerate()
            .flat_map(|(file, steps)| steps.iter().enumerate().map(move |(place, step)| (file, place, step)));
        workers::map(tickets.collect(), self.device_jobs.map_or(1, usize::from), |(file, place, &(name, step))| {
            reporter.add(file, place, self.replay(&request, name, step), 1);
        });
        reporter.finish()?.exit_status()
    }

    fn replay(&self, request: &Request, name: &str, step: Option<&Step>) -> Record {
        let start = Instant::now();
        let outcome = match step.map(|step| (step, request.device_obstacle(step.job.api, None))) {
            None => {
                let error = Diagnostic::new("this test was malformed or did not compile when the bundle was made");
                Outcome::failed([FailureKind::Malformed.with(error)]).judged(&[])
            }
            Some((_, Some(reason))) => Outcome::skipped(reason),
            Some((step, None)) => execute::run_job(&request.devices, &step.job, request.timeout(&Settings::defaults()))
                .judged(if step.expect_failure { &[FailureKind::Finding] } else { &[] }),
        };
        let filter = format!("^{}$", regex::escape(name));
        let again =
            ["warpcheck".as_ref(), "replay".as_ref(), self.bundle.as_os_str(), "--filter".as_ref(), filter.as_ref()];
        Record {
            name: name.to_owned(),
            path: None,
            coordinates: step.map(|step| step.coordinates.clone()).unwrap_or_default(),
            repro: outcome.code.is_failure().then(|| process::quote_all(again)),
            outcome: Outcome { elapsed: start.elapsed(), ..outcome },
            explanation: String::new(),
        }
    }
}
