//! What `not`, `not --crash` and `!` make of a program's status.

use super::Dialect;
use crate::ground::process::{Status, trouble};

/// `not --crash` sets this variable, as LLVM's does. A backtrace of a crash that was asked for only costs time.
pub const NO_BACKTRACE: &str = "LLVM_DISABLE_SYMBOLIZATION";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Negation {
    Not,
    NotCrash,
    Bang,
}

/// Whether a program that ends with `status` counts as a success behind `negations`, the outermost of which is first.
pub fn accepts(negations: &[Negation], status: Status, dialect: Dialect) -> bool {
    // As in lit, a crash fails a lone `not`. To `!`, or to a chain of negations, it is a failure like any other.
    let is_lone_not = negations == [Negation::Not] && dialect != Dialect::OldLit;
    let minds_crash = is_lone_not || negations.contains(&Negation::NotCrash);
    let mut succeeded = status.success();
    let mut crashed = matches!(status, Status::Signalled(_));
    // In bash, `not` is LLVM's program, to which these statuses mean that the command never started.
    let has_not_started = dialect == Dialect::Bash && trouble::is_start_failure_status(status);
    if has_not_started && negations.contains(&Negation::Not) {
        return false;
    }
    for negation in negations.iter().rev() {
        succeeded = match negation {
            Negation::NotCrash => crashed,
            Negation::Not | Negation::Bang if crashed && minds_crash => false,
            Negation::Not | Negation::Bang => !succeeded,
        };
        // A negation itself exits normally, so only the innermost one can see a crash.
        crashed = false;
    }
    succeeded
}
