//! Whether this machine has the validator or the device of a step.
//!
//! Finding out may start a program, so it is asked only for the cases that the filters kept.

use std::sync::LazyLock;

use super::{Case, Fate, PlannedFile, Request, ValidateWork, Work};
use crate::engines::inspect::{Tools, Validator};
use crate::ground::memo::Memo;
use crate::ground::obstacle::{self, Obstacle};
use crate::ground::vendor::Vendor;
use crate::test_files::Subject;

/// Turns each case that this machine cannot run into a skip, or into an error if something is broken.
pub fn settle(request: &Request, planned: &mut PlannedFile) {
    let Some(test) = &planned.test else { return };
    let subject = Subject::new(&planned.file, test, &request.overrides);
    settle_cases(request, &subject, &mut planned.cases);
}

fn settle_cases(request: &Request, subject: &Subject, cases: &mut [Case]) {
    for case in cases {
        let Fate::Run(job) = &mut case.fate else { continue };
        match check(request, subject, &mut job.work) {
            Ok(()) => {}
            Err(Obstacle::Unsupported(reason)) => case.fate = Fate::Skip(reason),
            Err(Obstacle::Broken(cause)) => case.fate = Fate::malformed(obstacle::broken(&cause)),
        }
    }
}

fn check(request: &Request, subject: &Subject, work: &mut Work) -> Result<(), Obstacle> {
    match work {
        Work::Script | Work::Check(_) | Work::Emulate(_) => Ok(()),
        Work::Agree(work) => {
            settle_cases(request, subject, &mut work.sources);
            Ok(())
        }
        Work::Validate(work) => check_validator(subject, work),
        Work::Device(work) => match request.check_device(work.api, work.build.architecture.as_deref()) {
            Err(Obstacle::Unsupported(reason)) if request.saves_bundle => {
                work.bundle_only = Some(reason);
                Ok(())
            }
            answer => answer,
        },
    }
}

fn check_validator(subject: &Subject, work: &ValidateWork) -> Result<(), Obstacle> {
    type Answers = Memo<(Validator, Option<String>, Tools), Result<(), Obstacle>>;
    static ANSWERS: LazyLock<Answers> = LazyLock::new(Memo::default);
    let ValidateWork { build, validator } = work;
    let tools = build.programs.tools();
    if let Some(named) = subject.tool(validator.name())
        && validator.locate(&tools).is_none()
    {
        return Err(Obstacle::Broken(format!(
            "{} is not a program that can be run",
            named.display()
        )));
    }
    if *validator == Validator::Ptxas && validator.locate(&tools).is_none() {
        Vendor::Cuda.toolkit().map_err(Obstacle::Broken)?;
    }
    let toolchain = &build.programs.toolchain;
    if toolchain.is_folder && tools.fixed.get(validator.name()) == Some(&None) {
        return Err(Obstacle::Unsupported(toolchain.lacks(validator.name())));
    }
    let question = (*validator, build.architecture.clone(), tools.clone());
    ANSWERS.get(question, || validator.check(build.architecture.as_deref(), &tools))
}
