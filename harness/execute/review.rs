//! Looks over a case that has run, for dead checks and for failures that are only about names.

use super::Outcome;
use crate::plan::Scope;

pub(super) fn review(_scope: &Scope, _outcome: &mut Outcome) {}
