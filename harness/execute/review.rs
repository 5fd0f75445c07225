//! Looks over a case that has run, for dead checks and for failures that are only about names.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use super::names_hint::{self, Candidate};
use super::{FailureKind, Outcome};
use crate::diagnostic::{Diagnostic, Text};
use crate::lint::Survey;
use crate::memo::Memo;
use crate::parse;
use crate::plan::Scope;

pub(super) fn review(scope: &Scope, outcome: &mut Outcome) {
    if !scope.allows_dead_checks() {
        find_dead_checks(scope, outcome);
    }
    if !scope.expects_failure() {
        hint_at_names(scope, outcome);
    }
}

fn hint_at_names(scope: &Scope, outcome: &mut Outcome) {
    for (index, call) in outcome.matched.iter().enumerate() {
        if call.failures.is_empty() || call.is_negated || call.options.any_names {
            continue;
        }
        let is_own_file = call.check_file == scope.file.path;
        let checks =
            if is_own_file { source(scope).ok() } else { std::fs::read(&call.check_file).ok().map(Cow::Owned) };
        if let Some(checks) = checks {
            outcome.hint_candidates.push(Candidate { call: index, checks: checks.into(), is_own_file });
        }
    }
    if !outcome.hint_candidates.is_empty() {
        let calls = outcome.matched.clone();
        names_hint::update(outcome, &calls);
    }
}

fn source<'a>(scope: &Scope<'a>) -> Result<Cow<'a, [u8]>, Diagnostic> {
    match &scope.test.matrix {
        Some(matrix) => Ok(Cow::Borrowed(&matrix.source)),
        None => parse::read(scope.file).map(Cow::Owned),
    }
}

fn find_dead_checks(scope: &Scope, outcome: &mut Outcome) {
    /// A MATRIX test has many cells, and its text is the same in all.
    static SURVEYS: LazyLock<Memo<PathBuf, Arc<Survey>>> = LazyLock::new(Memo::default);
    let bytes = match source(scope) {
        Ok(bytes) => bytes,
        Err(error) => return outcome.failures.push(FailureKind::Malformed.with(error)),
    };
    let survey = || Arc::new(Survey::new(scope, &bytes));
    let survey = if scope.test.matrix.is_some() { SURVEYS.get(scope.file.path.clone(), survey) } else { survey() };
    if survey.is_clean() {
        return;
    }
    let outputs: Vec<_> = outcome.matched.iter().map(|call| call.input.as_slice()).collect();
    let reported = outcome.failures.iter().filter(|failure| failure.kind == FailureKind::Dead);
    let reported: Vec<_> = reported.map(|failure| &failure.diagnostic).collect();
    let dead = survey.diagnostics(Text { name: &scope.file.name, bytes: &bytes }, &outputs, &reported);
    outcome.failures.extend(dead.into_iter().map(|diagnostic| FailureKind::Dead.with(diagnostic)));
}
