//! Looks over a case that has run, for dead checks and for failures that are only about names.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use super::{FailureKind, Outcome};
use crate::diagnostic::Text;
use crate::lint::Survey;
use crate::memo::Memo;
use crate::parse;
use crate::plan::Scope;

pub(super) fn review(scope: &Scope, outcome: &mut Outcome) {
    if !scope.allows_dead_checks() {
        find_dead_checks(scope, outcome);
    }
}

fn source<'a>(scope: &Scope<'a>) -> Cow<'a, [u8]> {
    match &scope.test.matrix {
        Some(matrix) => Cow::Borrowed(&matrix.source),
        None => Cow::Owned(parse::read(scope.file).unwrap_or_default()),
    }
}

fn find_dead_checks(scope: &Scope, outcome: &mut Outcome) {
    /// A MATRIX test has many cells, and its text is the same in all.
    static SURVEYS: LazyLock<Memo<PathBuf, Arc<Survey>>> = LazyLock::new(Memo::default);
    let bytes = source(scope);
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
