//! A cell's PTX in the emulator, launched as the test says.

use std::cell::RefCell;
use std::time::Instant;

use super::{module, waivers};
use crate::engines::device::{self, Api, Job};
use crate::engines::emulator::{self, Terms};
use crate::engines::inspect::Waiver;
use crate::execute::compile::{Compiler, command_line};
use crate::execute::runner::Attempt;
use crate::execute::{Failure, Outcome};
use crate::ground::diagnostic::Text;
use crate::plan::{Build, EmulateWork};

struct Emulation<'b> {
    ran: device::Ran,
    used_waivers: Vec<&'b Waiver>,
}

pub(super) fn run(attempt: &Attempt, work: &EmulateWork) -> Outcome {
    let build = &work.build;
    let emulated = module::for_later_step(attempt, build)
        .and_then(|(compiler, _)| emulate(attempt, &compiler, build, work.instruction_limit, attempt.deadline));
    let Emulation { ran, used_waivers } = match emulated {
        Ok(emulation) => emulation,
        Err(failure) => return module::outcome_without(attempt, build, failure),
    };
    let has_passed = ran.outcome == device::JobOutcome::Passed;
    let timeout = attempt.job.timeout.unwrap_or_default();
    let mut outcome = super::device::outcome_of(ran, &build.directives.script, "emulator", timeout);
    if has_passed && attempt.subject.looks_for_dead_checks() {
        let is_needed = |waiver: &Waiver| !is_for_emulator(waiver) || used_waivers.contains(&waiver);
        let is_needed_in = |other: &Build, waiver: &Waiver, compiler: &Compiler, deadline| {
            let needs = |there: Emulation| {
                there.ran.outcome != device::JobOutcome::Passed || there.used_waivers.contains(&waiver)
            };
            other.is_emulated && emulate(attempt, compiler, other, work.instruction_limit, deadline).map_or(true, needs)
        };
        let source = Text {
            name: &attempt.subject.file.name,
            bytes: &build.matrix.source,
        };
        let stale = waivers::stale(attempt, build, &work.whole_matrix, source, &is_needed, &is_needed_in);
        outcome.add_dead(&attempt.subject, stale);
    }
    Outcome {
        commands: vec![command_line(build.module())],
        ..outcome
    }
}

pub(super) fn is_for_emulator(waiver: &Waiver) -> bool {
    emulator::RULE_NAMES.contains(&waiver.rule.as_str())
}

fn emulate<'b>(
    attempt: &Attempt,
    compiler: &Compiler,
    build: &'b Build,
    limit: u64,
    deadline: Option<Instant>,
) -> Result<Emulation<'b>, Failure> {
    let mut module_name = "the module's PTX";
    let mut ptx = compiler.make(build, build.module(), deadline)?.to_vec();
    // It differs from what was matched only in its comments, and its lines are the ones that the user sees.
    if build.is_module_given {
        module_name = &attempt.subject.file.name;
        ptx = build.matrix.source.to_vec();
    }
    let job = Job {
        api: Api::Cuda,
        module: ptx,
        kernels: module::kernels(compiler, build, deadline)?,
        script: super::device::script_of(attempt, build),
    };
    let used_waivers = RefCell::new(Vec::new());
    let is_waived = |rule: &str, subject: &str| {
        let waivers = build.directives.waivers.iter().map(|(waiver, _)| waiver);
        let covering: Vec<_> = waivers.filter(|waiver| waiver.covers_subject(rule, subject)).collect();
        used_waivers.borrow_mut().extend(&covering);
        !covering.is_empty()
    };
    let terms = Terms {
        module_name,
        instruction_limit: if limit == 0 { u64::MAX } else { limit },
        deadline,
        is_waived: &is_waived,
    };
    Ok(Emulation {
        ran: device::emulate(&job, terms),
        used_waivers: used_waivers.into_inner(),
    })
}
