//! `warpcheck run`: discovers, plans, runs and reports.
//!
//! May depend on every layer, and on no other subcommand.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use regex::Regex;

use super::batch::Batch;
use super::bundle_file::BundleFile;
use super::last_failures::LastFailures;
use super::options::{SharedOptions, ignoring_case};
use super::targets::{Targets, no_tests_in};
use super::warnings;
use crate::commands::repro::{self, KeptFolder, TestFolder};
use crate::execute::{Outcome, Ticket};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::ending;
use crate::ground::memo::lock;
use crate::ground::workers;
use crate::plan::{Plan, Request, Selection, Shard};
use crate::report::{self, Outputs, Record, ReportFiles, Reporter, Roster, terminal};
use crate::test_files::discover::TestFile;

#[derive(clap::Args)]
pub struct RunCommand {
    /// Test files, folders and names of tests [default: the working folder]
    paths: Vec<PathBuf>,
    /// How many tests run at once [default: one for each core]
    #[arg(short, long, visible_aliases = ["workers", "threads"], value_name = "N", env = "WARPCHECK_JOBS")]
    jobs: Option<NonZeroUsize>,
    /// Run only the tests whose names match, in upper or lower case
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER", value_parser = ignoring_case)]
    filter: Option<Regex>,
    /// Leave out the tests whose names match, in upper or lower case
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER_OUT", value_parser = ignoring_case)]
    filter_out: Option<Regex>,
    /// Run one of N parts, which together hold every test once
    #[arg(long, value_name = "K/N", conflicts_with = "run_shard")]
    shard: Option<Shard>,
    /// With --run-shard, lit's spelling of --shard
    #[arg(long, value_name = "N", env = "LIT_NUM_SHARDS", requires = "run_shard")]
    num_shards: Option<NonZeroU32>,
    /// With --num-shards, lit's spelling of --shard
    #[arg(long, value_name = "K", env = "LIT_RUN_SHARD", requires = "num_shards")]
    run_shard: Option<NonZeroU32>,
    /// Run the tests that failed or were cut off in the last run from this folder
    #[arg(long, conflicts_with = "paths")]
    failed: bool,
    /// Skip the remaining tests after this many failures
    #[arg(long, value_name = "N")]
    max_failures: Option<NonZeroUsize>,
    /// Print the names of the tests, and run none
    #[arg(long, visible_alias = "show-tests")]
    list: bool,
    /// Also save the device steps, for `warpcheck replay` on another machine
    #[arg(long, value_name = "FILE")]
    bundle: Option<PathBuf>,
    /// Keep each test's files in this folder, as `repro` does
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    options: SharedOptions,
    #[command(flatten)]
    outputs: Outputs,
    /// Empty without `--failed`.
    #[arg(skip)]
    last: LastFailures,
    #[arg(skip)]
    targets: Targets,
}

impl RunCommand {
    pub fn main(mut self) -> Result<u8, Diagnostic> {
        if self.list {
            return self.list_names();
        }
        let bundle = self.bundle.as_deref().map(BundleFile::supersede).transpose()?;
        let mut selection = self.selection()?;
        let reports = self.outputs.files(bundle.as_ref().map(|bundle| &bundle.file))?;
        let files = self.files()?;
        let reports = self.cover_planning(reports, &files);
        let (request, plan) = self.plan(files, &mut selection)?;
        if plan.matched == 0 {
            return Err(self.no_tests(&plan));
        }
        if self.failed && !selection.has_filters() {
            warnings::of_failures_with_no_cell(&self.last, &plan);
        }
        let kept = self.open_kept_folder(&plan)?;
        if let Some(bundle) = &bundle {
            bundle.file.prepare()?;
        }
        let started = Arc::new(Started {
            batch: Batch::new(self.options.clone(), request, plan),
            bundle,
            is_rerun: self.failed,
        });
        let opening = started.batch.opening(selection.keeps_all());
        let Some(reports) = lock(&reports).take() else {
            ending::wait_for_the_end()
        };
        let reporter = Reporter::start(started.clone(), self.outputs.display, reports, opening)?;
        self.run_cases(&started.batch, kept.as_ref(), &reporter);
        reporter.finish()?.exit_status()
    }

    fn list_names(mut self) -> Result<u8, Diagnostic> {
        let mut selection = self.selection()?;
        let (_, plan) = self.plan(self.files()?, &mut selection)?;
        let names: String = plan.cases().flat_map(|case| [case.name.as_str(), "\n"]).collect();
        terminal::print(&names);
        // Freeing a large plan takes as long as a good part of making it.
        std::mem::forget(plan);
        Ok(0)
    }

    fn files(&self) -> Result<Vec<TestFile>, Diagnostic> {
        let mut files = self.targets.files_to_run(&self.options)?;
        self.last.restore_names(&mut files);
        Ok(files)
    }

    fn threads(&self) -> usize {
        workers::count(self.jobs.map(usize::from))
    }

    fn plan(&self, files: Vec<TestFile>, selection: &mut Selection) -> Result<(Request, Plan), Diagnostic> {
        let mut request = self.options.resolve()?;
        request.saves_bundle = self.bundle.is_some();
        if self.targets.has_names() {
            selection.names = self.targets.names(&request, &files)?;
        }
        let plan = Plan::new(&request, files, selection, self.threads())?;
        self.options.check_tools(&self.last.options.tool, &request, &plan)?;
        Ok((request, plan))
    }

    fn no_tests(&self, plan: &Plan) -> Diagnostic {
        let cause = if plan.files.is_empty() {
            "no file there has a test's suffix"
        } else {
            "the filters, axes and toolchains leave none of the files' cells"
        };
        no_tests_in(&self.paths).note(cause)
    }

    fn open_kept_folder(&self, plan: &Plan) -> Result<Option<Arc<KeptFolder>>, Diagnostic> {
        let Some(folder) = &self.keep else {
            return Ok(None);
        };
        let tests = plan.files.iter().flat_map(|planned| planned.inputs());
        KeptFolder::open(folder, tests).map(Some)
    }

    fn run_cases(&self, batch: &Batch, kept: Option<&Arc<KeptFolder>>, reporter: &Reporter) {
        let failures = AtomicUsize::new(0);
        workers::map(batch.schedule.order_for(self.threads()), self.threads(), |ticket| {
            let record = self.run_case(batch, ticket, kept, failures.load(Ordering::Relaxed));
            if record.code().is_failure() {
                failures.fetch_add(1, Ordering::Relaxed);
            }
            reporter.add(ticket.file, ticket.case, record, batch.schedule.cost(ticket));
        });
    }

    /// `failures` is how many the run has had so far.
    fn run_case(&self, batch: &Batch, ticket: Ticket, kept: Option<&Arc<KeptFolder>>, failures: usize) -> Record {
        let case = batch.schedule.case(ticket);
        if let Some(most) = self.max_failures
            && failures >= most.get()
            && !case.is_skipped()
        {
            return batch.record(
                ticket,
                Outcome::not_run(&format!("the run stopped at --max-failures {most}")),
            );
        }
        let Some(kept) = kept else {
            return batch.run(ticket);
        };
        let folder = TestFolder::new(kept, kept.root.join(repro::folder_name(&case.name)));
        let (record, _) = batch.run_keeping(ticket, &folder);
        record
    }

    /// Probing the toolchains takes time. If the run is interrupted before it takes the reports back, they name its files.
    fn cover_planning(&self, reports: ReportFiles, files: &[TestFile]) -> Arc<Mutex<Option<ReportFiles>>> {
        let reports = Arc::new(Mutex::new(Some(reports)));
        let waiting = Arc::clone(&reports);
        let files = files.to_vec();
        let options = self.options.clone();
        let is_rerun = self.failed;
        ending::when_interrupted(move |cause| {
            let Some(reports) = lock(&waiting).take() else {
                return String::new();
            };
            if !is_rerun {
                LastFailures::begin(&options, files.iter());
            }
            let written = reports.write_unplanned(files.into_iter().map(|file| file.name), cause);
            written.err().map(|error| format!("{error}\n")).unwrap_or_default()
        });
        reports
    }

    /// Also settles the paths and options that `--failed` stands for.
    fn selection(&mut self) -> Result<Selection, Diagnostic> {
        let mut selection = Selection {
            shard: self.chosen_shard()?,
            filter: self.filter.take(),
            filter_out: self.filter_out.take(),
            names: None,
        };
        if self.failed {
            self.select_last_failures(&mut selection)?;
        } else if self.paths.is_empty() {
            self.paths.push(".".into());
        }
        self.targets = Targets::new(&self.paths)?;
        Ok(selection)
    }

    fn chosen_shard(&self) -> Result<Option<Shard>, Diagnostic> {
        let (Some(index), Some(count)) = (self.run_shard, self.num_shards) else {
            return Ok(self.shard);
        };
        let lit_shard = format!("{index}/{count}").parse::<Shard>().map_err(Diagnostic::new)?;
        Ok(Some(self.shard.unwrap_or(lit_shard)))
    }

    fn select_last_failures(&mut self, selection: &mut Selection) -> Result<(), Diagnostic> {
        self.last = LastFailures::load();
        let last = &self.last;
        self.paths = last.tests.values().filter(|path| path.exists()).cloned().collect();
        if self.paths.is_empty() {
            let cause = if last.tests.is_empty() {
                "no test failed"
            } else {
                "none of the files exists that failed"
            };
            return Err(Diagnostic::new(format!("{cause} in the last run from this folder")));
        }
        self.options = self.options.clone().or(&last.options);
        // Other toolchains or axes have other cells, and then the whole files run.
        if self.options.llvm == last.options.llvm && self.options.axis == last.options.axis {
            selection.names = Some(last.tests.keys().cloned().collect());
        }
        Ok(())
    }
}

/// A run whose arguments are checked, with all that it leaves besides its reports.
struct Started {
    batch: Batch,
    bundle: Option<BundleFile>,
    is_rerun: bool,
}

impl Roster for Started {
    fn sizes(&self) -> Vec<usize> {
        let files = &self.batch.schedule.plan.files;
        files.iter().map(|file| file.cases.len()).collect()
    }

    fn cost(&self) -> u64 {
        self.batch.schedule.total_cost()
    }

    fn record(&self, file: usize, case: usize, outcome: Outcome) -> Record {
        self.batch.record(Ticket { file, case }, outcome)
    }

    fn begin(&self) {
        if self.is_rerun {
            return;
        }
        let planned = &self.batch.schedule.plan.files;
        let selected = planned.iter().filter(|planned| !planned.cases.is_empty());
        LastFailures::begin(&self.batch.options, selected.map(|planned| &planned.file));
    }

    fn save(&self, run: &report::Run) -> Result<String, Diagnostic> {
        LastFailures::save(&self.batch.options, &run.records, self.is_rerun);
        match &self.bundle {
            Some(bundle) => bundle.save(&self.batch, run, self.is_rerun),
            None => Ok(String::new()),
        }
    }
}
