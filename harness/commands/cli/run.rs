//! `warpcheck run`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use regex::Regex;

use super::batch::Batch;
use super::bundle_file::BundleFile;
use super::last_failures::LastFailures;
use super::options::Options;
use crate::commands::repro::{self, KeptFolder, TestFolder};
use crate::execute::{Outcome, Ticket};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::ending;
use crate::ground::llvm_names;
use crate::ground::memo::lock;
use crate::ground::workers;
use crate::plan::{Plan, Selection, Shard};
use crate::report::{self, Outputs, Record, ReportFiles, Reporter, Roster, terminal};
use crate::test_files::config;
use crate::test_files::discover::{self, Discovery, TestFile};

#[derive(clap::Args)]
pub struct Run {
    /// Test files and folders [default: the working folder]
    paths: Vec<PathBuf>,
    /// How many tests run at once [default: one for each core]
    #[arg(short, long, visible_aliases = ["workers", "threads"], value_name = "N", env = "WARPCHECK_JOBS")]
    jobs: Option<NonZeroUsize>,
    /// Run only the tests whose names match
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER")]
    filter: Option<Regex>,
    /// Leave out the tests whose names match
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER_OUT")]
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
    options: Options,
    #[command(flatten)]
    outputs: Outputs,
}

impl Run {
    pub fn main(mut self) -> Result<u8, Diagnostic> {
        let bundle = match &self.bundle {
            Some(path) if !self.list => Some(BundleFile::supersede(path)?),
            _ => None,
        };
        let selection = self.selection()?;
        let reports = (!self.list)
            .then(|| self.outputs.files(bundle.as_ref().map(|bundle| &bundle.file)))
            .transpose()?;
        let discovery = discover::discover(&self.paths)?;
        self.warn_of_unread_settings(&discovery);
        let reports = reports.map(|reports| self.cover_planning(reports, &discovery.files));
        let mut request = self.options.resolve()?;
        request.saves_bundle = self.bundle.is_some();
        let threads = workers::count(self.jobs.map(usize::from));
        let has_files = !discovery.files.is_empty();
        let plan = Plan::new(&request, discovery.files, &selection, threads)?;
        let checked_tools = if self.failed {
            LastFailures::load().options.tool
        } else {
            Vec::new()
        };
        self.options.check_tools(&checked_tools, &request, &plan)?;
        let Some(reports) = reports else {
            terminal::print(
                &plan
                    .cases()
                    .flat_map(|case| [case.name.as_str(), "\n"])
                    .collect::<String>(),
            );
            // Freeing a large plan takes as long as a good part of making it.
            std::mem::forget(plan);
            return Ok(0);
        };
        if plan.matched == 0 {
            let paths = crate::ground::process::quote_all(&self.paths);
            let cause = if has_files {
                "the filters, axes and toolchains leave none of the files' cells"
            } else {
                "no file there has a test's suffix"
            };
            return Err(Diagnostic::new(format!("found no tests in {paths}")).note(cause));
        }
        let tests = plan.files.iter().map(|planned| planned.file.path.as_path());
        let kept = self
            .keep
            .as_deref()
            .map(|folder| KeptFolder::open(folder, tests))
            .transpose()?;
        if let Some(bundle) = &bundle {
            bundle.file.prepare()?;
        }
        let started = Arc::new(Started {
            batch: Batch::new(self.options, request, plan),
            bundle,
            is_rerun: self.failed,
        });
        let batch = &started.batch;
        let opening = batch.opening(selection.keeps_all());
        let Some(reports) = lock(&reports).take() else {
            ending::wait_for_the_end()
        };
        let reporter = Reporter::start(started.clone(), self.outputs.display, reports, opening)?;
        let failures = AtomicUsize::new(0);
        workers::map(batch.schedule.order(), threads, |ticket| {
            let record = match (self.max_failures, &kept) {
                (Some(most), _) if failures.load(Ordering::Relaxed) >= most.get() => {
                    let outcome = Outcome::cut_off(format!("the run stopped at --max-failures {most}"));
                    batch.record(
                        ticket,
                        Outcome {
                            is_cut_off: !batch.schedule.case(ticket).is_skipped(),
                            ..outcome
                        },
                    )
                }
                (_, Some(kept)) => {
                    let folder = TestFolder::new(
                        kept,
                        kept.root.join(repro::folder_name(&batch.schedule.case(ticket).name)),
                    );
                    batch.run_keeping(ticket, &folder).0
                }
                (_, None) => batch.run(ticket),
            };
            failures.fetch_add(record.code().is_failure().into(), Ordering::Relaxed);
            reporter.add(ticket.file, ticket.case, record, batch.schedule.cost(ticket));
        });
        reporter.finish()?.exit_status()
    }

    /// Probing the toolchains takes time. If the run is interrupted before it takes the reports back, they name its files.
    fn cover_planning(&self, reports: ReportFiles, files: &[TestFile]) -> Arc<Mutex<Option<ReportFiles>>> {
        let reports = Arc::new(Mutex::new(Some(reports)));
        let (waiting, files, options, is_rerun) =
            (Arc::clone(&reports), files.to_vec(), self.options.clone(), self.failed);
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
        let lit_shard = self
            .run_shard
            .zip(self.num_shards)
            .map(|(index, count)| format!("{index}/{count}").parse());
        let shard = self
            .shard
            .or(lit_shard.transpose().map_err(|cause: String| Diagnostic::new(cause))?);
        let mut selection = Selection {
            filter: self.filter.take(),
            filter_out: self.filter_out.take(),
            names: None,
            shard,
        };
        if self.failed {
            let last = LastFailures::load();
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
            let has_same_cells = (&self.options.llvm, &self.options.axis) == (&last.options.llvm, &last.options.axis);
            selection.names = has_same_cells.then(|| last.tests.into_keys().collect());
        } else if self.paths.is_empty() {
            self.paths.push(".".into());
        }
        Ok(selection)
    }

    fn warn_of_unread_settings(&self, discovery: &Discovery) {
        if let Some(path) = &discovery.unread_lit_config {
            let path = discover::working_folder().map_or_else(|_| path.clone(), |here| discover::relative(path, &here));
            let folder = path
                .parent()
                .filter(|folder| !folder.as_os_str().is_empty())
                .unwrap_or(".".as_ref());
            let import = format!("warpcheck import-lit {}", crate::ground::process::quote(folder));
            eprintln!(
                "note: lit configs such as {} are not read; `{import}` turns them into {}",
                path.display(),
                config::FILE_NAME
            );
        }
        for name in self.options.param.iter().filter_map(|param| param.split('=').next()) {
            if !llvm_names::is_llvm_tool(name)
                && !discovery
                    .files
                    .iter()
                    .any(|file| file.settings.params.contains_key(name))
            {
                eprintln!(
                    "note: no {} lists `{name}` under [params], so `-D {name}` may change nothing",
                    config::FILE_NAME
                );
            }
        }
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
        self.batch
            .schedule
            .plan
            .files
            .iter()
            .map(|file| file.cases.len())
            .collect()
    }

    fn cost(&self) -> u64 {
        self.batch.schedule.total_cost()
    }

    fn record(&self, file: usize, case: usize, outcome: Outcome) -> Record {
        self.batch.record(Ticket { file, case }, outcome)
    }

    fn begin(&self) {
        if !self.is_rerun {
            let files = self
                .batch
                .schedule
                .plan
                .files
                .iter()
                .filter(|planned| !planned.cases.is_empty());
            LastFailures::begin(&self.batch.options, files.map(|planned| &planned.file));
        }
    }

    fn save(&self, run: &report::Run) -> Result<String, Diagnostic> {
        LastFailures::save(&self.batch.options, &run.records, self.is_rerun);
        match &self.bundle {
            Some(bundle) => bundle.save(&self.batch, run, self.is_rerun),
            None => Ok(String::new()),
        }
    }
}
