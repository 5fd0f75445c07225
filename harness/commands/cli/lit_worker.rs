//! Runs the tests for `warpcheck lit`. lit's `main` starts it through `run.py`, which reports its results.
//!
//! Each message is a line of JSON. The first that comes in is the [`Order`], and each later one the index of a test that
//! lit has finished. May depend on every layer, and on no other subcommand.

use std::collections::HashSet;
use std::io::BufRead;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex};

use serde::{Deserialize, Serialize};

use super::options::SharedOptions;
use crate::engines::lit::LoadedConfig;
use crate::execute::{Code, Failure, Outcome, Runner, Schedule, Ticket, review_unrun, wait_for_turn};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::memo::lock;
use crate::ground::test_name::TestName;
use crate::ground::{ending, process, workers};
use crate::plan::{self, Case, Plan, PlannedFile, Request, Selection};
use crate::report::{Record, terminal};
use crate::test_files::config::Settings;
use crate::test_files::discover::TestFile;
use crate::test_files::parse::lit::Clause;

#[derive(Deserialize)]
struct Order {
    workers: usize,
    configs: Vec<LoadedConfig>,
    /// A test with one of these is for lit to run.
    words_for_lit: Vec<String>,
    /// In the order in which to start them.
    tests: Vec<OrderedTest>,
}

/// It has either `only_for_lit`, or its name and paths.
#[derive(Default, Deserialize)]
#[serde(default)]
struct OrderedTest {
    index: usize,
    config: usize,
    only_for_lit: Option<String>,
    name: String,
    path: PathBuf,
    exec_path: PathBuf,
}

#[derive(Serialize)]
struct HandOver<'a> {
    index: usize,
    for_lit: &'a str,
    dead: DeadChecks,
}

#[derive(Default, Serialize)]
struct LitResult<'a> {
    index: usize,
    /// Before XFAIL, which lit applies.
    code: &'static str,
    output: String,
    elapsed: f64,
    thread: i32,
    attempts: u32,
    allowed_attempts: u32,
    xfails: Vec<&'a str>,
    requires: Vec<&'a str>,
    dead: DeadChecks,
}

#[derive(Default, Serialize)]
struct DeadChecks {
    new: usize,
    accepted: usize,
    /// Of the new ones.
    messages: String,
}

/// The indices of the tests that lit has finished.
#[derive(Default)]
struct FinishedByLit {
    indices: Mutex<HashSet<usize>>,
    changed: Condvar,
}

struct LitWorker {
    runner: Runner,
    settings: Vec<Arc<Settings>>,
    words_for_lit: Vec<String>,
    finished: Arc<FinishedByLit>,
}

pub fn main() -> Result<u8, Diagnostic> {
    let unreadable = |cause: &dyn std::fmt::Display| Diagnostic::new(format!("cannot read lit's tests: {cause}"));
    let mut line = String::new();
    std::io::stdin()
        .read_line(&mut line)
        .map_err(|cause| unreadable(&cause))?;
    let order: Order = serde_json::from_str(&line).map_err(|cause| unreadable(&cause))?;
    process::expect_tests(order.tests.len());
    let mut defaults = Settings::clone(&Settings::defaults());
    defaults.timeout = 0;
    let worker = LitWorker {
        runner: Runner::new(request()?),
        settings: order
            .configs
            .into_iter()
            .map(|config| defaults.with_lit(config))
            .collect(),
        words_for_lit: order.words_for_lit,
        finished: Arc::default(),
    };
    let finished = Arc::clone(&worker.finished);
    std::thread::Builder::new()
        .spawn(move || finished.listen())
        .map_err(|cause| unreadable(&cause))?;
    workers::map(order.tests, workers::count(Some(order.workers)), |test| {
        worker.run(test)
    });
    Ok(0)
}

/// Of our own options, only the variable that turns forking off counts.
fn request() -> Result<Request, Diagnostic> {
    let options = SharedOptions {
        no_fork: SharedOptions::from_variables().is_ok_and(|options| options.no_fork),
        ..SharedOptions::default()
    };
    let mut request = options.resolve()?;
    request.overrides.counts_dead_checks = true;
    Ok(request)
}

impl LitWorker {
    fn run(&self, test: OrderedTest) {
        let index = test.index;
        let settings = &self.settings[test.config];
        if let Some(reason) = &test.only_for_lit {
            return self.hand_over(index, settings, reason, DeadChecks::default());
        }
        let file = TestFile {
            exec_folder: test.exec_path.parent().map(PathBuf::from),
            ..TestFile::new(test.name, test.path, Arc::clone(settings))
        };
        let request = &self.runner.request;
        let plan = match Plan::new(request, vec![file], &Selection::default(), 1) {
            Ok(plan) => plan,
            Err(error) => return self.hand_over(index, settings, &error.title, DeadChecks::default()),
        };
        let planned = &plan.files[0];
        if let Some(reason) = plan::reason_to_hand_over(request, planned, &self.words_for_lit) {
            let dead = match planned.subject(request) {
                Some(subject) if !planned.cases.iter().any(Case::is_skipped) => review_unrun(&subject).tolerated,
                _ => Vec::new(),
            };
            return self.hand_over(index, settings, &reason, DeadChecks::new(&planned.file, dead));
        }
        let schedule = Schedule::new(plan);
        let outcome = schedule.run(&self.runner, Ticket { file: 0, case: 0 });
        send(&LitResult::new(index, &schedule.plan.files[0], outcome));
    }

    /// The test keeps this thread, and its turn in its group, while lit runs it.
    fn hand_over(&self, index: usize, settings: &Settings, reason: &str, dead: DeadChecks) {
        let _turn = match wait_for_turn(settings) {
            Ok(turn) => turn,
            Err(failure) => return send(&LitResult::unresolved(index, &failure)),
        };
        send(&HandOver {
            index,
            for_lit: reason,
            dead,
        });
        let indices = lock(&self.finished.indices);
        drop(
            self.finished
                .changed
                .wait_while(indices, |indices| !indices.contains(&index)),
        );
    }
}

impl FinishedByLit {
    fn listen(&self) {
        for line in std::io::stdin().lock().lines().map_while(Result::ok) {
            lock(&self.indices).extend(line.parse::<usize>());
            self.changed.notify_all();
        }
        ending::on_dismissal()
    }
}

impl<'a> LitResult<'a> {
    fn unresolved(index: usize, failure: &Failure) -> Self {
        Self {
            index,
            code: Code::Unresolved.name(),
            output: failure.render(false),
            attempts: 1,
            allowed_attempts: 1,
            ..Self::default()
        }
    }

    fn new(index: usize, planned: &'a PlannedFile, mut outcome: Outcome) -> Self {
        let code = match outcome.code {
            Code::XPass if outcome.retries_used > 0 => Code::FlakyPass,
            Code::XPass => Code::Pass,
            Code::XFail => Code::Fail,
            code => code,
        };
        outcome.code = code;
        let directives = planned.test.as_ref().map(|test| &test.lit);
        let texts = |clauses: &'a [Clause]| clauses.iter().map(|clause| clause.text.as_str()).collect();
        Self {
            index,
            code: code.name(),
            elapsed: outcome.elapsed.as_secs_f64(),
            thread: rustix::thread::gettid().as_raw_nonzero().get(),
            attempts: outcome.retries_used + 1,
            allowed_attempts: planned.cases[0].job().map_or(0, |job| job.retries).saturating_add(1),
            xfails: directives.map(|lit| texts(&lit.xfail)).unwrap_or_default(),
            requires: directives.map(|lit| texts(&lit.requires)).unwrap_or_default(),
            dead: DeadChecks::new(&planned.file, std::mem::take(&mut outcome.tolerated)),
            output: output_of(&planned.file, outcome),
        }
    }
}

impl DeadChecks {
    fn new(file: &TestFile, tolerated: Vec<Failure>) -> Self {
        let mut dead = Self::default();
        for failure in tolerated {
            if failure.is_accepted {
                dead.accepted += 1;
                continue;
            }
            dead.new += 1;
            let message = file.with_openable_paths(failure.diagnostic).render(false);
            dead.messages += &format!("a dead check, which does not change the verdict:\n{message}\n");
        }
        dead
    }
}

fn output_of(file: &TestFile, mut outcome: Outcome) -> String {
    for failure in &mut outcome.failures {
        failure.diagnostic = file.with_openable_paths(failure.diagnostic.clone());
    }
    let record = Record {
        name: TestName::of_file(&file.name),
        path: None,
        coordinates: Vec::new(),
        outcome,
        explanation: String::new(),
        repro: None,
    };
    record.text(false)
}

fn send(message: &impl Serialize) {
    let line = serde_json::to_string(message).expect("a message has only text and numbers");
    terminal::print(&(line + "\n"));
}
