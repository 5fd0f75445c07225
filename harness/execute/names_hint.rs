//! Tells the user when a check fails on value names alone, and offers the lines that bless would write.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::{Failure, FailureKind, Matched, Outcome};
use crate::engines::matcher::Options;
use crate::engines::rename;
use crate::ground::diagnostic::Text;

/// An explanation is not worth a longer wait.
const TIME_LIMIT: Duration = Duration::from_secs(1);
/// The most wildcard lines that one message offers.
const SHOWN_LINES: usize = 4;
/// The most outputs that are asked what a name stands for.
const WITNESSES: usize = 8;

#[derive(Clone, Debug)]
pub struct NamesHint {
    pub note: String,
    pub helps: Vec<String>,
}

/// A call of the matcher that failed, and might pass with other names.
pub struct Candidate {
    /// Its place in [`Outcome::matched`].
    pub call: usize,
    pub checks: Arc<[u8]>,
    /// The checks are in the test's own file, where bless can repair them.
    pub is_own_file: bool,
}

/// Gives each candidate of `outcome` its hint, or takes that back. `calls` that pass show which value a name stands
/// for, so this is done again when the other cells of the file are known.
pub fn update(outcome: &mut Outcome, calls: &[Matched]) {
    for candidate in &outcome.hint_candidates {
        let call = &outcome.matched[candidate.call];
        let checks = Text {
            name: "",
            bytes: &candidate.checks,
        };
        let line = checks.line_number(call.failures[0].pattern.start);
        if let Some(failure) = outcome
            .failures
            .iter_mut()
            .find(|failure| is_mismatch_at(failure, line))
        {
            let witnesses = calls.iter().filter(|other| is_witness(other, call)).take(WITNESSES);
            let calls: Vec<_> = [call].into_iter().chain(witnesses).collect();
            failure.hint = hint(candidate, &calls).map(Box::new);
        }
    }
}

fn is_mismatch_at(failure: &Failure, line: usize) -> bool {
    let first = failure.diagnostic.excerpts.first();
    failure.kind == FailureKind::Mismatch && first.is_some_and(|excerpt| excerpt.line == line)
}

fn is_witness(other: &Matched, failed: &Matched) -> bool {
    let prefixes = failed.options.check_prefixes();
    let shares_a_prefix = other
        .options
        .check_prefixes()
        .iter()
        .any(|prefix| prefixes.contains(prefix));
    other.failures.is_empty() && !other.is_negated && other.check_file == failed.check_file && shares_a_prefix
}

fn hint(candidate: &Candidate, calls: &[&Matched]) -> Option<NamesHint> {
    let deadline = Some(Instant::now() + TIME_LIMIT);
    let with_deadline = |call: &&Matched| Options {
        deadline,
        ..call.options.clone()
    };
    let options: Vec<_> = calls.iter().map(with_deadline).collect();
    let inputs: Vec<_> = calls.iter().map(|call| call.input.load().ok()).collect::<Option<_>>()?;
    let inputs = inputs.iter().map(|input| input.as_slice());
    let trials: Vec<_> = options.iter().zip(inputs).collect();
    let repair = rename::repair(&candidate.checks, &trials, &[])?;
    let renamed = rename::listed(repair.renamed.iter().map(|(old, new)| format!("`{old}` is `{new}`")));
    let old: HashSet<_> = candidate.checks.lines().collect();
    let changed: Vec<_> = repair.source.lines().filter(|line| !old.contains(line)).collect();
    let mut helps = Vec::new();
    for line in changed.iter().take(SHOWN_LINES) {
        helps.push(format!("write `{}`", line.trim_ascii().as_bstr()));
    }
    if candidate.is_own_file {
        let what = if changed.len() > SHOWN_LINES {
            "these lines and the rest"
        } else {
            "it"
        };
        helps.push(format!(
            "`warpcheck bless` writes {what}, with wildcards that hold in every cell"
        ));
    }
    Some(NamesHint {
        note: format!("only value names differ: {renamed}"),
        helps,
    })
}
