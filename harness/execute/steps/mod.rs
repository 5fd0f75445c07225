//! One file for each kind of work. A step returns an outcome that is yet to be judged.

pub mod agree;
mod check;
pub mod device;
mod emulate;
mod module;
pub mod script;
pub mod validate;
mod waivers;

use super::Outcome;
use super::runner::Attempt;
use crate::plan::Work;

pub(super) fn run(attempt: &Attempt) -> Outcome {
    match &attempt.job.work {
        Work::Script => script::run(attempt),
        Work::Check(work) => check::run(attempt, work),
        Work::Validate(work) => validate::run(attempt, work),
        Work::Emulate(work) => emulate::run(attempt, work),
        Work::Device(work) => device::run(attempt, work),
        Work::Agree(work) => agree::run(attempt, work),
    }
}
