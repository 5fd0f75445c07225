//! Looks over a case that has run, for dead checks and for failures that are only about names.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::{Failure, FailureKind, Matched, Outcome};
use crate::bless::rename;
use crate::diagnostic::{Diagnostic, Text};
use crate::lint::Survey;
use crate::memo::Memo;
use crate::plan::Scope;
use crate::{matcher, parse};

/// An explanation is not worth a longer wait.
const NAMES_TIME: Duration = Duration::from_secs(1);
/// The most wildcard lines that one message offers.
const SHOWN_LINES: usize = 4;

pub(super) fn review(scope: &Scope, outcome: &mut Outcome) {
    if !scope.allows_dead_checks() {
        find_dead_checks(scope, outcome);
    }
    if !scope.expects_failure() {
        let Outcome { matched, failures, .. } = outcome;
        for call in
            matched.iter().filter(|call| !call.failures.is_empty() && !call.is_negated && !call.options.any_names)
        {
            explain_names(scope, call, failures);
        }
    }
}

/// Adds to the message of a call that would pass with other value names.
fn explain_names(scope: &Scope, call: &Matched, failures: &mut [Failure]) -> Option<()> {
    let bytes = if call.check_file == scope.file.path {
        source(scope).ok()?
    } else {
        std::fs::read(&call.check_file).ok()?.into()
    };
    let line = Text { name: "", bytes: &bytes }.line_number(call.failures[0].pattern.start);
    let is_own = |failure: &&mut Failure| {
        failure.kind == FailureKind::Mismatch && failure.diagnostic.excerpts.first().is_some_and(|it| it.line == line)
    };
    let message = &mut failures.iter_mut().find(is_own)?.diagnostic;
    let options = matcher::Options { deadline: Some(Instant::now() + NAMES_TIME), ..call.options.clone() };
    let repair = rename::repair(&bytes, &[(&options, &call.input)], &[])?;
    let renamed = rename::listed(repair.renamed.iter().map(|(old, new)| format!("`{old}` is `{new}`")));
    message.notes.push(format!("only value names differ: {renamed}"));
    let old: HashSet<_> = bytes.lines().collect();
    let mut changed = repair.source.lines().filter(|line| !old.contains(line));
    let shown = changed.by_ref().take(SHOWN_LINES).map(|line| format!("write `{}`", line.trim_ascii().as_bstr()));
    message.helps.extend(shown);
    let rest = if changed.next().is_some() { "these lines and the rest" } else { "it" };
    let bless = format!("`warpcheck bless` writes {rest}, with wildcards that hold in every cell");
    message.helps.extend((call.check_file == scope.file.path).then_some(bless));
    Some(())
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
