//! The entry for a `harness = false` test, which gives the same tests to `cargo test` and `cargo nextest`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, FromArgMatches};
use libtest_mimic::{Arguments, Completion, Failed, Trial};

use super::batch::Batch;
use super::options::Options;
use crate::execute::{Code, Ticket};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::test_name::TestName;
use crate::ground::workers;
use crate::plan::{self, Case, Fate, Plan, PlannedFile, Request, Selection};
use crate::report;
use crate::test_files::config::Settings;
use crate::test_files::discover;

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
#[derive(Debug)]
#[must_use = "a suite does nothing until `run` is called"]
pub struct Suite {
    paths: Vec<PathBuf>,
    tools: Vec<(String, PathBuf)>,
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
        super::as_another_program().unwrap_or_else(|| super::conclude(|| self.run_trials(Arguments::from_args())))
    }

    fn run_trials(self, mut arguments: Arguments) -> Result<u8, Diagnostic> {
        // libtest-mimic waits for ever on no threads.
        arguments.test_threads = Some(workers::count(arguments.test_threads.filter(|&threads| threads > 0)));
        let options = self.options()?;
        let request = options.resolve()?;
        let mut plan = self.plan(&request, &arguments)?;
        if !arguments.list && !arguments.ignored {
            apply_filters(&mut plan, &arguments)?;
        }
        let batch = Arc::new(Batch::new(options, request, plan));
        let under_nextest = std::env::var_os("NEXTEST").is_some();
        let mut tickets = batch.schedule.order();
        if arguments.list {
            tickets.sort_by_key(|ticket| (ticket.file, ticket.case));
        } else if !under_nextest
            && !arguments.quiet
            && tickets
                .iter()
                .any(|&it| !arguments.is_filtered_out(&trial(&batch, it, false, false)))
        {
            batch.setup().iter().for_each(|line| eprintln!("{line}"));
        }
        // The flag hides a skip's reason, so it is set only where the runner asks by it.
        let flags_skips = arguments.list || arguments.ignored;
        let trials = tickets
            .into_iter()
            .map(|ticket| trial(&batch, ticket, flags_skips, under_nextest))
            .collect();
        let conclusion = libtest_mimic::run(&arguments, trials);
        if conclusion.num_ignored > 0
            && conclusion.num_passed + conclusion.num_failed == 0
            && !arguments.ignored
            && !arguments.bench
        {
            let reason = batch.schedule.plan.cases().find_map(|case| {
                if let Fate::Skip(reason) = &case.fate {
                    Some(reason).filter(|it| *it != FILTERED_OUT)
                } else {
                    None
                }
            });
            return Err(report::nothing_ran(reason.map_or("see above", String::as_str)));
        }
        Ok(if conclusion.has_failed() { 101 } else { 0 })
    }

    fn options(&self) -> Result<Options, Diagnostic> {
        let matches = Options::augment_args(clap::Command::new("warpcheck")).try_get_matches_from(["warpcheck"]);
        let mut options = matches
            .and_then(|matches| Options::from_arg_matches(&matches))
            .map_err(|error| {
                let message = error.to_string();
                Diagnostic::new(message.lines().next().unwrap_or_default().trim_start_matches("error: "))
                    .note("in a WARPCHECK_ variable")
            })?;
        for (name, program) in &self.tools {
            let binary = program
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .replace('-', "_");
            let moved = std::env::var_os(format!("NEXTEST_BIN_EXE_{binary}")).map(PathBuf::from);
            options
                .tool
                .push(format!("{name}={}", moved.as_ref().unwrap_or(program).display()));
        }
        Ok(options)
    }

    fn plan(&self, request: &Request, arguments: &Arguments) -> Result<Plan, Diagnostic> {
        // nextest starts a process for each test, which must not search and plan the whole suite.
        if let Some(name) = arguments.filter.as_ref().filter(|_| arguments.exact)
            && let Some(file) = self.paths.iter().find_map(|suite| file_of(name, suite))
        {
            let plan = Plan::new(
                request,
                discover::discover(&[file])?.files,
                &Selection::exactly(name),
                1,
            )?;
            if plan.cases().any(|case| case.name.as_str() == name) {
                return Ok(plan);
            }
        }
        let plan = Plan::new(
            request,
            discover::discover(&self.paths)?.files,
            &Selection::default(),
            workers::count(None),
        )?;
        if plan.matched == 0 {
            return Err(Diagnostic::new(format!(
                "found no tests in {}",
                crate::ground::process::quote_all(&self.paths)
            )));
        }
        plan::check_tools(request, &plan, self.tools.iter().map(|(name, _)| name.as_str()))?;
        // nextest takes a test that is not found for one that passed.
        let listed = arguments
            .filter
            .as_ref()
            .filter(|_| arguments.exact && !arguments.list && std::env::var_os("NEXTEST").is_some());
        match listed.filter(|name| !plan.cases().any(|case| case.name.as_str() == *name)) {
            Some(name) => Err(Diagnostic::new(format!("{name} was listed, and does not exist now"))),
            None => Ok(plan),
        }
    }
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
    let file = settings
        .root
        .clone()
        .unwrap_or_default()
        .join(TestName::parse(name).file());
    (file.is_file() && file.canonicalize().ok()?.starts_with(suite)).then_some(file)
}

fn trial(batch: &Arc<Batch>, ticket: Ticket, flags_skips: bool, under_nextest: bool) -> Trial {
    let case = batch.schedule.case(ticket);
    let running = Arc::clone(batch);
    let run = move || {
        let record = running.run(ticket);
        match record.code() {
            Code::Unsupported if under_nextest => Err(Failed::from(format!(
                "skipped, which nextest would show as a pass: {}",
                record.headline()
            ))),
            Code::Unsupported => Ok(Completion::ignored_with(record.headline())),
            code if code.is_failure() => {
                Err(format!("{}: {}\n{}", code.name(), record.name, record.text(false)).into())
            }
            _ => {
                if let Some(note) = &record.outcome.unsteadiness {
                    eprintln!("note: {}: {note}", record.name);
                }
                Ok(Completion::Completed)
            }
        }
    };
    Trial::ignorable_test(case.name.as_str(), run).with_ignored_flag(flags_skips && case.is_skipped())
}
