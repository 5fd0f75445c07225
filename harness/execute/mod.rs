//! Runs planned cases and judges them. May depend on every stage before `report`.

pub mod compile;
mod hosted;
mod later_steps;
mod line_failures;
mod matrix_cell;
pub mod names_hint;
mod outcome;
mod review;
mod run_script;
mod schedule;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub use later_steps::{MODULE_FILE, run_job};
pub use outcome::{Code, Failure, FailureKind, Matched, Outcome, quoting};
pub use run_script::ScriptRun;
pub use schedule::{Schedule, Ticket};

use crate::diagnostic::Diagnostic;
use crate::inspect::Validation;
use crate::memo::{Memo, lock};
use crate::plan::{Case, Fate, PlannedFile, Request, Scope, Stage};
use crate::shell::Executed;
use crate::{device, folders, matcher};
use compile::{Bytes, Compiler};

/// What `XFAIL` excuses unless it names a later step.
const COMPILING_AND_MATCHING: [FailureKind; 3] = [FailureKind::Command, FailureKind::Crash, FailureKind::Mismatch];

pub struct Runner {
    pub request: Request,
    /// The device steps so far, where the run saves a bundle.
    pub bundled: Mutex<Vec<device::Step>>,
}

/// Work that the cases of one file do only once.
#[derive(Default)]
pub struct Shared {
    compiler: Compiler,
    validations: Memo<(Option<PathBuf>, Bytes), Result<Validation, Failure>>,
    /// By cell, in a test that may be retried.
    last_attempts: Memo<String, Arc<LastAttempt>>,
    /// The folder that a RUN test works in, where it is to stay.
    kept_scratch: Option<PathBuf>,
}

/// The attempt at a cell that counts. The cell's later steps take their module from it.
struct LastAttempt {
    work: Shared,
    outcome: Mutex<Outcome>,
}

impl LastAttempt {
    fn of(retries: u32, attempt: impl Fn(&Shared) -> Outcome) -> Arc<Self> {
        let mut work = Shared::default();
        let mut outcome = attempt(&work);
        for _ in 0..retries {
            if !matches!(outcome.code, Code::Fail | Code::XFail) {
                break;
            }
            work = Shared::default();
            outcome = attempt(&work);
            if outcome.code == Code::Pass {
                outcome.code = Code::FlakyPass;
            }
        }
        Arc::new(Self { work, outcome: Mutex::new(outcome) })
    }
}

struct Attempt<'a> {
    runner: &'a Runner,
    scope: Scope<'a>,
    shared: &'a Shared,
    deadline: Option<Instant>,
    main_is_planned: bool,
}

impl Runner {
    pub fn new(request: Request) -> Self {
        Self { request, bundled: Mutex::default() }
    }

    /// Runs a case by itself, with `scratch` for its files, and returns every command with its streams.
    pub fn run_keeping(&self, file: &PlannedFile, case: &Case, scratch: PathBuf) -> (Outcome, Vec<Executed>) {
        let own = Shared { compiler: Compiler::keeping_streams(), kept_scratch: Some(scratch), ..Shared::default() };
        let outcome = self.run(file, case, &own, false);
        (outcome, own.compiler.transcript.map(|steps| std::mem::take(&mut *lock(&steps))).unwrap_or_default())
    }

    fn run(&self, file: &PlannedFile, case: &Case, shared: &Shared, main_is_planned: bool) -> Outcome {
        let malformed = |diagnostic| Outcome::failed([FailureKind::Malformed.with(diagnostic)]).judged(&[]);
        let scope = match (&case.fate, file.scope(&self.request, case)) {
            (Fate::Skip(reason), _) => return Outcome::skipped(reason),
            (Fate::Malformed(error), _) => return malformed(Diagnostic::clone(error)),
            (_, None) => return Outcome::default(),
            (_, Some(scope)) => scope,
        };
        let start = Instant::now();
        let attempt = |shared: &Shared, stage| {
            let deadline = self.request.timeout(scope.settings()).map(|limit| Instant::now() + limit);
            let attempt = Attempt { runner: self, scope, shared, deadline, main_is_planned };
            let outcome = catch_unwind(AssertUnwindSafe(|| attempt.run(case, stage)));
            outcome.unwrap_or_else(|_| {
                malformed(Diagnostic::new("warpcheck itself failed on this test; please report it"))
            })
        };
        // What is kept is of one attempt, so that one must be the one reported.
        let retries = scope.test.lit.retries.unwrap_or(scope.settings().retries);
        let outcome = if retries == 0 || shared.kept_scratch.is_some() {
            attempt(shared, case.stage)
        } else {
            let last = shared
                .last_attempts
                .get(case.cell.name.clone(), || LastAttempt::of(retries, |own| attempt(own, Stage::Main)));
            if case.stage == Stage::Main {
                std::mem::take(&mut *lock(&last.outcome))
            } else {
                attempt(&last.work, case.stage)
            }
        };
        Outcome { elapsed: start.elapsed(), ..outcome }
    }
}

impl Attempt<'_> {
    fn run(&self, case: &Case, stage: Stage) -> Outcome {
        let (scope, backend) = (self.scope, case.cell.backend.as_deref());
        let mut outcome =
            match (&scope.test.matrix, stage, backend.and_then(|it| it.validator), backend.and_then(|it| it.device)) {
                (Some(matrix), Stage::Validate, Some(validator), _) => self.validate(matrix, validator),
                (Some(matrix), Stage::Device, _, Some(api)) => self.run_on_device(matrix, api, case),
                (Some(matrix), ..) => self.check_cell(matrix),
                (None, ..) => self.run_script().unwrap_or_else(|cause| {
                    Outcome::failed([
                        FailureKind::Malformed.with(Diagnostic::new(format!("cannot make a scratch folder: {cause}")))
                    ])
                }),
            };
        let mut excused = Vec::new();
        if stage == Stage::Main {
            review::review(&scope, &mut outcome);
            excused.extend(COMPILING_AND_MATCHING.into_iter().filter(|_| scope.expects_failure()));
        }
        if scope.in_step(stage.name().unwrap_or("inspect")).expects_failure() {
            excused.push(FailureKind::Finding);
        }
        // XFAIL and `%if` ask their probes only now.
        if let Some(error) = scope.cell.broken_probe() {
            outcome.failures.insert(0, FailureKind::Malformed.with(error));
        }
        outcome.judged(&excused)
    }

    fn run_script(&self) -> std::io::Result<Outcome> {
        let run = |scratch: &std::path::Path, transcript: Option<&mut Vec<_>>| {
            ScriptRun { scope: self.scope, scratch, deadline: self.deadline, only_records: false, transcript }.run()
        };
        match self.shared.kept_scratch.as_ref().zip(self.shared.compiler.transcript.as_ref()) {
            Some((scratch, steps)) => std::fs::create_dir_all(scratch).map(|()| run(scratch, Some(&mut lock(steps)))),
            None => folders::scratch().map(|scratch| run(scratch.path(), None)),
        }
    }
}

fn names_used_once(verdict: &matcher::Verdict) -> Option<String> {
    let names: Vec<_> = verdict.lone_names().map(|name| name.written.as_str()).collect();
    (!names.is_empty()).then(|| format!("these names appear once, and so match any value: {}", names.join(", ")))
}
