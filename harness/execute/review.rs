//! Looks over a case that has run, for dead checks and for failures that are only about names.

use std::borrow::Cow;
use std::sync::Arc;

use super::names_hint::{self, Candidate};
use super::runner::Attempt;
use super::{Failure, FailureKind, Matched, Outcome, evidence};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::test_files::lint::{self, Sightings, Survey};
use crate::test_files::{Subject, parse};

pub(super) fn review(attempt: &Attempt, outcome: &mut Outcome) {
    let subject = &attempt.subject;
    let has_mismatch = outcome.matched.iter().any(|call| !call.failures.is_empty());
    if !subject.looks_for_dead_checks() && !has_mismatch {
        return;
    }
    let bytes = match source_of(subject) {
        Ok(bytes) => bytes,
        Err(error) => return outcome.failures.push(FailureKind::Malformed.with(error)),
    };
    let source = Text {
        name: &subject.file.name,
        bytes: &bytes,
    };
    if subject.looks_for_dead_checks() {
        let survey = attempt.shared.survey.get_or_init(|| Survey::new(subject, &bytes));
        match examine_inputs(subject, survey, source, outcome) {
            Ok(sightings) => find_dead_checks(subject, survey, source, &sightings, outcome),
            Err(failure) => outcome.failures.push(failure),
        }
    }
    if !attempt.job.expects_failure {
        hint_at_names(attempt, source, outcome);
    }
}

/// For a test that another runner runs: the dead checks that its text shows.
pub fn review_unrun(subject: &Subject) -> Outcome {
    let mut outcome = Outcome::default();
    let bytes = source_of(subject).unwrap_or_default();
    let source = Text {
        name: &subject.file.name,
        bytes: &bytes,
    };
    let survey = Survey::new(subject, &bytes);
    find_dead_checks(subject, &survey, source, &Sightings::default(), &mut outcome);
    outcome
}

/// The plan holds no text of a RUN test, so that a suite of any size fits in memory.
pub(super) fn source_of<'a>(subject: &Subject<'a>) -> Result<Cow<'a, [u8]>, Diagnostic> {
    match &subject.test.matrix {
        Some(matrix) => Ok(Cow::Borrowed(&matrix.source)),
        None => parse::read(subject.file).map(Cow::Owned),
    }
}

fn checks_of<'a>(call: &Matched, subject: &Subject, source: Text<'a>) -> Option<Cow<'a, [u8]>> {
    if call.check_file == subject.file.path {
        return Some(Cow::Borrowed(source.bytes));
    }
    std::fs::read(&call.check_file).ok().map(Cow::Owned)
}

/// Finds the passes that prove nothing, and the doubtful lines that would have matched. Loads one input at a time.
fn examine_inputs(
    subject: &Subject,
    survey: &Survey,
    source: Text,
    outcome: &mut Outcome,
) -> Result<Sightings, Failure> {
    let mut sightings = Sightings::default();
    let mut errors = Vec::new();
    for call in &outcome.matched {
        let input = call.input.load()?;
        survey.look_in(source, &input, &mut sightings);
        if !call.passed || call.is_negated {
            continue;
        }
        let Some(bytes) = checks_of(call, subject, source) else {
            continue;
        };
        let other_name = call.check_file.to_string_lossy();
        let name = if call.check_file == subject.file.path {
            source.name
        } else {
            &other_name
        };
        for error in evidence::flaws_of(call, &input, Text { name, bytes: &bytes }, subject) {
            // Many calls may share one line.
            let is_known =
                |known: &Diagnostic| known.title == error.title && known.excerpts.first() == error.excerpts.first();
            if !errors.iter().any(is_known) {
                errors.push(error);
            }
        }
    }
    outcome.add_dead(subject, errors);
    Ok(sightings)
}

fn find_dead_checks(subject: &Subject, survey: &Survey, source: Text, sightings: &Sightings, outcome: &mut Outcome) {
    if survey.is_clean() {
        return;
    }
    let reported = outcome
        .failures
        .iter()
        .chain(&outcome.tolerated)
        .filter(|failure| matches!(failure.kind, FailureKind::Dead | FailureKind::Unreadable));
    let reported: Vec<_> = reported.map(|failure| &failure.diagnostic).collect();
    let dead = survey.dead_checks(source, sightings, &reported);
    let failing = outcome.set_aside(subject, dead, |check| check.diagnostic(source));
    let dead = lint::grouped(source, &failing);
    outcome
        .failures
        .extend(dead.into_iter().map(|error| FailureKind::Dead.with(error)));
}

fn hint_at_names(attempt: &Attempt, source: Text, outcome: &mut Outcome) {
    let subject = &attempt.subject;
    for (index, call) in outcome.matched.iter().enumerate() {
        if call.failures.is_empty() || call.is_negated || call.options.any_names {
            continue;
        }
        if let Some(checks) = checks_of(call, subject, source) {
            let is_own_file = call.check_file == subject.file.path;
            let checks = if is_own_file {
                Arc::clone(attempt.shared.hinted_source.get_or_init(|| checks.into()))
            } else {
                checks.into()
            };
            outcome.hint_candidates.push(Candidate {
                call: index,
                checks,
                is_own_file,
            });
        }
    }
    if !outcome.hint_candidates.is_empty() {
        let calls = outcome.matched.clone();
        names_hint::update(outcome, &calls);
    }
}
