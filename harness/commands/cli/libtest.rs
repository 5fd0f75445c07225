//! The entry for a `harness = false` test, which gives the same tests to `cargo test` and `cargo nextest`.
//!
//! May depend on every layer, and on no subcommand.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Conclusion, Trial};

use super::batch::Batch;
use super::locate::starting_with_file;
use super::options::SharedOptions;
use super::trial_result::{TrialResult, is_under_nextest};
use super::warnings;
use crate::execute::Ticket;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::process::quote_all;
use crate::ground::streams::print_to_stderr;
use crate::ground::workers;
use crate::plan::{self, Case, Fate, Plan, PlannedFile, Request, Selection};
use crate::report;
use crate::test_files::config::Settings;
use crate::test_files::discover::{self, Scrutiny};

/// Test files and folders to run under `cargo test` or `cargo nextest`, one named test for each file and cell.
///
/// Declare a test with `harness = false` in `Cargo.toml`, and make this its `main`:
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     warpcheck::Suite::new("tests/gpu").run()
/// }
/// ```
///
/// libtest has no room for warpcheck's flags, so `WARPCHECK_LLVM`, `WARPCHECK_AXIS` and `WARPCHECK_DEVICE` stand in
/// for `--llvm`, `--axis` and `--device`.
#[derive(Clone, Debug)]
#[must_use = "a suite does nothing until `run` is called"]
pub struct Suite {
    pub(super) paths: Vec<PathBuf>,
    pub(super) tools: Vec<(String, PathBuf)>,
}

impl Suite {
    /// The tests in a file or folder. Cargo runs a test in its package's folder, so `path` is relative to that.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            paths: vec![path.into()],
            tools: Vec::new(),
        }
    }

    /// Adds the tests in another file or folder.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// Lets RUN lines and matrix files call `program` as `name`.
    ///
    /// For a binary of your own package, give its name and `env!("CARGO_BIN_EXE_<name>")`. When nextest runs the
    /// tests from an archive, the archive's copy of that binary is used.
    pub fn tool(mut self, name: impl Into<String>, program: impl Into<PathBuf>) -> Self {
        self.tools.push((name.into(), program.into()));
        self
    }

    /// Runs or lists the tests, as the test runner's arguments ask. Return the result from `main`.
    ///
    /// Call it before anything else in `main`: warpcheck starts this same binary again as its device worker.
    #[must_use = "return it from `main`, or failures will not fail the run"]
    pub fn run(self) -> ExitCode {
        if let Some(status) = super::as_another_program() {
            return status;
        }
        let arguments = Arguments::from_args();
        #[cfg(target_os = "linux")]
        if let Some(conclusion) = self.run_in_server(&arguments) {
            return status_of(&conclusion).into();
        }
        super::conclude(|| self.run_trials(arguments))
    }

    /// `None` unless this is nextest's call for one test, and the run's server takes that test.
    #[cfg(target_os = "linux")]
    fn run_in_server(&self, arguments: &Arguments) -> Option<Conclusion> {
        let name = arguments.filter.as_deref()?;
        let may_leave_it_out = arguments.list || arguments.ignored || arguments.bench || !arguments.skip.is_empty();
        if !is_under_nextest() || !arguments.exact || may_leave_it_out {
            return None;
        }
        let verdict = super::nextest::ask_server(self, name)?;
        let arguments = Arguments {
            test_threads: Some(1),
            ..arguments.clone()
        };
        let trial = Trial::ignorable_test(name, || verdict.tell());
        Some(libtest_mimic::run(&arguments, vec![trial]))
    }

    fn run_trials(self, mut arguments: Arguments) -> Result<u8, Diagnostic> {
        // libtest-mimic waits for ever on no threads.
        arguments.test_threads = Some(workers::count(arguments.test_threads.filter(|&threads| threads > 0)));
        let options = self.options()?;
        let request = options.resolve()?;
        let mut plan = self.plan(&options, &request, &arguments)?;
        if !arguments.list && !arguments.ignored {
            apply_filters(&mut plan, &arguments)?;
        }
        let batch = Arc::new(Batch::new(options, request, plan));
        let trials = trials(&batch, &arguments);
        print_setup(&batch, &arguments, &trials);
        let conclusion = libtest_mimic::run(&arguments, trials);
        if skipped_all(&conclusion, &arguments) {
            return Err(report::nothing_ran(first_skip(&batch.schedule.plan)));
        }
        Ok(status_of(&conclusion))
    }

    pub(super) fn options(&self) -> Result<SharedOptions, Diagnostic> {
        let mut options = SharedOptions::from_variables()?;
        for (name, program) in &self.tools {
            let program = archived_copy(program).unwrap_or_else(|| program.clone());
            options.tool.push(format!("{name}={}", program.display()));
        }
        Ok(options)
    }

    fn plan(&self, options: &SharedOptions, request: &Request, arguments: &Arguments) -> Result<Plan, Diagnostic> {
        let exact_name = if arguments.exact {
            arguments.filter.as_deref()
        } else {
            None
        };
        if let Some(name) = exact_name
            && let Some(plan) = self.plan_one(request, name)?
        {
            return Ok(plan);
        }
        let discovery = discover::discover(&self.paths, &request.overrides.params)?;
        warnings::of_discovery(&discovery, options, Scrutiny::Usual);
        let plan = Plan::new(request, discovery.files, &Selection::default(), workers::count(None))?;
        if plan.matched == 0 {
            return Err(Diagnostic::new(format!("found no tests in {}", quote_all(&self.paths))));
        }
        plan::check_tools(request, &plan, self.tools.iter().map(|(name, _)| name.as_str()))?;
        // nextest takes a test that is not found for one that passed.
        if let Some(name) = exact_name
            && !arguments.list
            && is_under_nextest()
            && !has_case(&plan, name)
        {
            return Err(Diagnostic::new(format!("{name} was listed, and does not exist now")));
        }
        Ok(plan)
    }

    /// A process that runs one test must not search and plan the whole suite.
    fn plan_one(&self, request: &Request, name: &str) -> Result<Option<Plan>, Diagnostic> {
        let Some(file) = self.paths.iter().find_map(|suite| file_of(name, suite)) else {
            return Ok(None);
        };
        let files = discover::discover(&[file], &request.overrides.params)?.files;
        let plan = Plan::new(request, files, &Selection::exactly(name), 1)?;
        Ok(has_case(&plan, name).then_some(plan))
    }
}

fn status_of(conclusion: &Conclusion) -> u8 {
    if conclusion.has_failed() { 101 } else { 0 }
}

fn has_case(plan: &Plan, name: &str) -> bool {
    plan.cases().any(|case| case.name.as_str() == name)
}

/// Where nextest has put a binary of the package, when it runs from an archive.
fn archived_copy(program: &Path) -> Option<PathBuf> {
    let binary = program.file_name()?.to_string_lossy().replace('-', "_");
    std::env::var_os(format!("NEXTEST_BIN_EXE_{binary}")).map(PathBuf::from)
}

fn trials(batch: &Arc<Batch>, arguments: &Arguments) -> Vec<Trial> {
    let mut tickets = batch.schedule.order_for(arguments.test_threads.unwrap_or(1));
    if arguments.list {
        tickets.sort_by_key(|ticket| (ticket.file, ticket.case));
    }
    // The flag hides a skip's reason, so it is set only where the runner asks by it.
    let flags_skips = arguments.list || arguments.ignored;
    tickets
        .into_iter()
        .map(|ticket| trial(batch, ticket, flags_skips))
        .collect()
}

fn print_setup(batch: &Batch, arguments: &Arguments, trials: &[Trial]) {
    let runs_nothing =
        arguments.list || arguments.ignored || trials.iter().all(|trial| arguments.is_filtered_out(trial));
    if runs_nothing || arguments.quiet || is_under_nextest() {
        return;
    }
    for line in batch.setup() {
        print_to_stderr(&format!("{line}\n"));
    }
}

fn skipped_all(conclusion: &Conclusion, arguments: &Arguments) -> bool {
    let ran = conclusion.num_passed + conclusion.num_failed;
    conclusion.num_ignored > 0 && ran == 0 && !arguments.ignored && !arguments.bench
}

fn first_skip(plan: &Plan) -> &str {
    for case in plan.cases() {
        if let Fate::Skip(reason) = &case.fate
            && reason != FILTERED_OUT
        {
            return reason;
        }
    }
    "see above"
}

const FILTERED_OUT: &str = "filtered out";

/// libtest filters by itself, but a later step must know that its cell will not run, and so will report nothing.
fn apply_filters(plan: &mut Plan, arguments: &Arguments) -> Result<(), Diagnostic> {
    let is_filtered_out = |case: &Case| arguments.is_filtered_out(&Trial::test(case.name.as_str(), || Ok(())));
    let filter = arguments.filter.as_deref().unwrap_or_default();
    let picks_by_cell =
        |file: &PlannedFile| !file.file.name.contains(filter) && !file.cases.iter().all(is_filtered_out);
    let picks_cells = !arguments.exact && plan.files.iter().any(picks_by_cell);
    for file in &mut plan.files {
        let may_be_meant =
            file.hides_cells && !file.file.name.contains(filter) && (picks_cells || filter.contains(&file.file.name));
        for case in file.cases.iter_mut().filter(|case| is_filtered_out(case)) {
            match std::mem::replace(&mut case.fate, Fate::Skip(FILTERED_OUT.into())) {
                Fate::Malformed(error) if may_be_meant => return Err(*error),
                _ => {}
            }
        }
    }
    Ok(())
}

/// The file inside `suite` that a test of this name is in.
fn file_of(name: &str, suite: &Path) -> Option<PathBuf> {
    let suite = suite.canonicalize().ok()?;
    let settings = Settings::for_folder(if suite.is_dir() { &suite } else { suite.parent()? }).ok()?;
    let root = settings.root.clone().unwrap_or_default();
    let file = root.join(starting_with_file(name, &root)?.file());
    file.canonicalize().ok()?.starts_with(suite).then_some(file)
}

fn trial(batch: &Arc<Batch>, ticket: Ticket, flags_skips: bool) -> Trial {
    let case = batch.schedule.case(ticket);
    let running = Arc::clone(batch);
    let run = move || TrialResult::of(&running.run(ticket)).tell();
    Trial::ignorable_test(case.name.as_str(), run).with_ignored_flag(flags_skips && case.is_skipped())
}
