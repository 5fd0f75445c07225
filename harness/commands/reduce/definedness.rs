//! Keeps undefined behaviour out of a reduced kernel, since any pass may rightly do anything to it.

use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::commands::bisect::ir_input::{StandIn, finish};
use crate::commands::bisect::{Bisection, headline};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::process::Command;
use crate::plan::{Build, Case, CaseJob, EmulateWork, Fate, Stage, Work};

/// What llvm-reduce leaves in the place of what it removes. It also shrinks a stack slot to no bytes.
static HOLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)[ (\[<](?:undef|poison|unreachable)\b|= alloca .*, i\d+ 0\b").expect("a valid pattern")
});

/// The limits that are tried for the emulator. The lowest that will do stops an endless loop soonest.
const INSTRUCTION_LIMITS: [u64; 5] = [10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

pub struct Definedness {
    /// A call of opt that runs LLVM's `lint` pass.
    linter: Option<Command>,
    /// For a failure that a launch shows: the same launch in the emulator.
    emulation: Option<Case>,
    /// The signs of undefined behaviour in the smallest IR so far. A candidate may add to neither.
    holes: usize,
    complaints: usize,
}

impl Definedness {
    pub fn new(bisection: &Bisection, unreduced: &Arc<StandIn>) -> Result<Self, Diagnostic> {
        let case = bisection.suspect.case;
        let linter = case.cell.programs.find_on_system("opt").map(|opt| Command {
            may_fork: bisection.suspect.runner.request.may_fork,
            ..Command::new(opt).args(["-passes=lint", "-disable-output"])
        });
        let launched = case.played_build().filter(|build| build.directives.script.launches());
        let emulation = match launched {
            Some(build) => Some(clean_emulation(bisection, build, unreduced)?),
            None => None,
        };
        Ok(Self {
            holes: holes_in(&unreduced.ir),
            complaints: complaints_about(&unreduced.ir, linter.as_ref())?,
            linter,
            emulation,
        })
    }

    pub fn runs_kernels(&self) -> bool {
        self.emulation.is_some()
    }

    /// Whether the candidate has no new holes, and gets through its launches with no optional pass.
    pub fn may_run(&self, bisection: &Bisection, candidate: &Arc<StandIn>) -> Result<bool, Diagnostic> {
        if holes_in(&candidate.ir) > self.holes {
            return Ok(false);
        }
        match &self.emulation {
            Some(case) => Ok(bisection.symptom.ran_through(&bisection.unoptimised(case, candidate)?)),
            None => Ok(true),
        }
    }

    /// Takes `ir` as the smallest so far, unless the linter finds more in it.
    pub fn adopt(&mut self, ir: &[u8]) -> Result<bool, Diagnostic> {
        let complaints = complaints_about(ir, self.linter.as_ref())?;
        if complaints > self.complaints {
            return Ok(false);
        }
        self.complaints = complaints;
        self.holes = holes_in(ir);
        Ok(true)
    }
}

fn holes_in(ir: &[u8]) -> usize {
    let code = ir.lines().filter(|line| !line.trim_ascii_start().starts_with(b";"));
    code.map(|line| HOLE.find_iter(line).count()).sum()
}

fn complaints_about(ir: &[u8], linter: Option<&Command>) -> Result<usize, Diagnostic> {
    let Some(linter) = linter else { return Ok(0) };
    let said = finish(linter, ir)?.stderr;
    let is_complaint = |line: &&[u8]| line.starts_with(b"Undefined ");
    Ok(said.lines().filter(is_complaint).count())
}

/// A case that emulates the launches, which the unreduced kernel gets through with no optional pass.
fn clean_emulation(bisection: &Bisection, build: &Arc<Build>, unreduced: &Arc<StandIn>) -> Result<Case, Diagnostic> {
    let refusal = Diagnostic::new("--reduce cannot keep this kernel free of undefined behaviour");
    if !build.is_emulated {
        return Err(refusal.note("that takes the emulator, which runs only PTX"));
    }
    let mut obstacle = String::new();
    for limit in INSTRUCTION_LIMITS {
        let case = emulation_of(bisection.suspect.case, build, limit);
        let outcome = bisection.unoptimised(&case, unreduced)?;
        if bisection.symptom.ran_through(&outcome) {
            return Ok(case);
        }
        obstacle = headline(&outcome);
        if outcome.skip_reason.is_none() {
            break;
        }
    }
    Err(refusal.note(format!("in the emulator, with no optional pass: {obstacle}")))
}

fn emulation_of(case: &Case, build: &Arc<Build>, instruction_limit: u64) -> Case {
    let work = EmulateWork {
        build: Arc::clone(build),
        whole_matrix: None,
        instruction_limit,
    };
    Case {
        lack: None,
        name: case.name.clone(),
        cell: Arc::clone(&case.cell),
        stage: Stage::Emulate,
        fate: Fate::Run(CaseJob {
            work: Work::Emulate(work),
            expects_failure: false,
            expects_finding: false,
            timeout: case.job().and_then(|job| job.timeout),
            retries: 0,
        }),
        needs: Vec::new(),
    }
}
