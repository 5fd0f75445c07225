//! Runs one case: its attempts, and the judgement of each.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::compile::Compiler;
use super::group::wait_for_turn;
use super::precompile::Precompiler;
use super::steps::agree::Contribution;
use super::{Code, Failure, FailureKind, Outcome, Retained, review, steps, usage};
use crate::engines::device;
use crate::engines::inspect::{AssemblyOptions, Validation};
use crate::engines::shell::Executed;
use crate::ground::errand;
use crate::ground::memo::Memo;
use crate::ground::test_name::TestName;
use crate::plan::{Case, CaseJob, Fate, PlannedFile, Request, Stage};
use crate::test_files::Subject;
use crate::test_files::lint::Survey;

/// What `XFAIL` excuses unless it names a later step.
const COMPILING_AND_MATCHING: [FailureKind; 3] = [FailureKind::Command, FailureKind::Crash, FailureKind::Mismatch];

pub struct Runner {
    pub request: Request,
    /// The device steps so far, where the run saves a bundle.
    pub bundled: Mutex<device::Bundle>,
}

/// Work that the cases of one file do only once.
#[derive(Default)]
pub(super) struct Shared {
    pub compiler: Arc<Compiler>,
    pub validations: Memo<(Option<PathBuf>, AssemblyOptions, Retained), Result<Validation, Failure>>,
    /// The text of a test is the same in all its cells.
    pub survey: std::sync::OnceLock<Survey>,
    /// One copy of that text for the hints of all failing cells.
    pub hinted_source: std::sync::OnceLock<Arc<[u8]>>,
    /// By the waiver's offset in the test.
    pub is_waiver_stale: Memo<usize, bool>,
    /// The folder that a RUN test works in, where it is to stay.
    pub kept_scratch: Option<PathBuf>,
    /// Every buffer is read back after the launches, to be kept as a file.
    pub keeps_buffers: bool,

    /// A RUN test ends with this line, counted from 1, and only that line is judged.
    pub judged_line: Option<usize>,
}

impl Shared {
    pub fn with_headers_of(precompiler: &Arc<Precompiler>) -> Self {
        Self {
            compiler: Arc::new(Compiler::sharing_headers(Arc::clone(precompiler))),
            ..Self::default()
        }
    }

    /// What is kept is of one attempt, so that one must be the one reported.
    pub fn retries(&self, job: &CaseJob) -> u32 {
        if self.kept_scratch.is_some() { 0 } else { job.retries }
    }
}

/// What a case leaves for those that need it.
#[derive(Clone, Default)]
pub(super) struct Leavings {
    /// It holds the products of the attempt that counted.
    pub compiler: Arc<Compiler>,
    /// Its own test reports a failure, expected or not.
    pub has_failed: bool,
    /// The case's name, and what it gives an AGREE.
    pub contribution: Option<(TestName, Contribution)>,
}

/// All that a step is given besides its work.
pub(super) struct Attempt<'a> {
    pub runner: &'a Runner,
    pub subject: Subject<'a>,
    pub case: &'a Case,
    pub job: &'a CaseJob,
    pub shared: &'a Shared,
    pub compiler: &'a Arc<Compiler>,
    /// Of the cases that this one needs, those that are in the run. They have finished.
    pub needed: &'a [Leavings],
    pub deadline: Option<Instant>,
}

impl Runner {
    pub fn new(request: Request) -> Self {
        Self {
            request,
            bundled: Mutex::default(),
        }
    }

    /// Runs a case by itself, with `scratch` for its files, and returns every command with its streams.
    pub fn run_keeping(&self, file: &PlannedFile, case: &Case, scratch: PathBuf) -> (Outcome, Vec<Executed>) {
        let compiler = Arc::new(Compiler::keeping_streams());
        let own = Shared {
            compiler,
            kept_scratch: Some(scratch),
            keeps_buffers: true,

            ..Shared::default()
        };
        let (outcome, _) = self.run(file, case, &own, &[]);
        (outcome, own.compiler.take_transcript())
    }

    pub(super) fn run(
        &self,
        file: &PlannedFile,
        case: &Case,
        shared: &Shared,
        needed: &[Leavings],
    ) -> (Outcome, Leavings) {
        let job = match &case.fate {
            Fate::Run(job) => job,
            Fate::Skip(reason) => return (Outcome::skipped(reason), Leavings::default()),
            Fate::Malformed(error) => {
                return unattempted(FailureKind::Malformed.with((**error).clone()));
            }
        };
        let Some(subject) = file.subject(&self.request) else {
            return Default::default();
        };
        let _turn = match wait_for_turn(subject.settings()) {
            Ok(turn) => turn,
            Err(failure) => return unattempted(*failure),
        };
        let attempt_with = |compiler: &Arc<Compiler>| {
            let deadline = job.timeout.map(|limit| Instant::now() + limit);
            Attempt {
                runner: self,
                subject,
                case,
                job,
                shared,
                compiler,
                needed,
                deadline,
            }
            .run()
        };

        let start = Instant::now();
        let mut compiler = Arc::clone(&shared.compiler);
        let mut outcome = attempt_with(&compiler);
        let mut retries = if case.stage == Stage::Main {
            shared.retries(job)
        } else {
            0
        };
        while retries > 0 && matches!(outcome.code, Code::Fail | Code::XFail) {
            retries -= 1;
            let used = outcome.retries_used + 1;
            compiler = Arc::default();
            outcome = attempt_with(&compiler);
            outcome.retries_used = used;
            if outcome.code == Code::Pass {
                outcome.code = Code::FlakyPass;
            }
        }
        outcome.elapsed = start.elapsed();
        let contribution = Some((case.name.clone(), Contribution::take_from(&mut outcome)));
        let leavings = Leavings {
            compiler,
            has_failed: !outcome.failures.is_empty(),
            contribution,
        };
        (outcome, leavings)
    }
}

fn unattempted(failure: Failure) -> (Outcome, Leavings) {
    (Outcome::failed([failure]).judged(&[]), Leavings::default())
}

impl Attempt<'_> {
    pub fn run(&self) -> Outcome {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.run_and_judge()));
        outcome.unwrap_or_else(|cause| {
            errand::pass_on_if_dropped(cause);
            let failure = FailureKind::Malformed.saying("warpcheck itself failed on this test; please report it");
            Outcome::failed([failure]).judged(&[])
        })
    }

    fn run_and_judge(&self) -> Outcome {
        let mut outcome = steps::run(self);
        if self.case.stage == Stage::Main {
            review::review(self, &mut outcome);
        }
        // `%if` asks its probes only now.
        if let Some(error) = self.case.cell.broken_probe() {
            outcome.failures.insert(0, FailureKind::Malformed.with(error));
        }
        let mut excused = Vec::new();
        if self.job.expects_failure {
            outcome.excuse_tolerated_mistakes(&self.subject);
            excused.extend(COMPILING_AND_MATCHING);
            if !usage::counts_under_xfail(&self.subject) {
                excused.push(FailureKind::Usage);
            }
        }
        if self.job.expects_finding {
            excused.push(FailureKind::Finding);
        }
        outcome.judged(&excused)
    }
}
