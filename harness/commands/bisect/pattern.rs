//! Follows one failing pattern through other outputs, in which the patterns around it may fail first.

use std::mem::discriminant;

use super::search::Sighting;
use crate::engines::matcher::{self, CheckFailureKind, Checks};
use crate::execute::{Matched, Outcome};
use crate::ground::diagnostic::{Span, Text};

/// Each round costs a run of the matcher.
const MOST_ROUNDS: usize = 200;

pub struct FailingPattern {
    /// The call in which it failed, with every pass.
    call: Matched,
    failure: matcher::CheckFailure,
}

/// A check file from which failing directives are being left out. The others keep their offsets.
struct Relaxed {
    text: Vec<u8>,
    options: matcher::Options,
}

impl FailingPattern {
    pub fn first_in(outcome: &Outcome) -> Option<Self> {
        let mut calls = outcome.matched.iter();
        let call = calls.find(|call| !call.is_negated && !call.failures.is_empty())?;
        Some(Self {
            call: call.clone(),
            failure: call.failures[0].clone(),
        })
    }

    pub fn forbids(&self) -> bool {
        self.failure.kind == CheckFailureKind::Forbidden
    }

    pub fn sighting(&self, outcome: &Outcome) -> Sighting {
        let Some(call) = outcome.matched.iter().find(|call| call.label == self.call.label) else {
            return Sighting::Hidden;
        };
        if call.passed {
            return Sighting::Absent;
        }
        if let Some(sighting) = self.among(&call.failures) {
            return sighting;
        }
        if call.failures.is_empty() {
            return Sighting::Hidden;
        }
        self.without_the_others(call).unwrap_or(Sighting::Hidden)
    }

    /// `None` if the directive is not among the failures.
    fn among(&self, failures: &[matcher::CheckFailure]) -> Option<Sighting> {
        let own = &self.failure;
        let mut failures = failures.iter();
        let found = failures.find(|it| it.pattern == own.pattern && it.implicit == own.implicit)?;
        if discriminant(&found.kind) == discriminant(&own.kind) {
            return Some(Sighting::Present);
        }
        Some(Sighting::Hidden)
    }

    /// Leaves out the directives that fail in `call`, until the matcher gets to this one.
    fn without_the_others(&self, call: &Matched) -> Option<Sighting> {
        let mut relaxed = Relaxed {
            text: std::fs::read(&call.check_file).ok()?,
            options: matcher::Options {
                allow_unused_prefixes: true,
                deadline: None,
                ..call.options.clone()
            },
        };
        for _ in 0..MOST_ROUNDS {
            let checks = match Checks::parse(&relaxed.text, &relaxed.options) {
                Ok(checks) => checks,
                // As a -NEXT that has lost the line before it.
                Err(error) => {
                    relaxed.blank_line(&error.span?);
                    continue;
                }
            };
            let failures = checks.run(&call.input.load().ok()?).failures;
            match self.among(&failures) {
                Some(_) if self.leans_on_a_neighbour() => return None,
                Some(sighting) => return Some(sighting),
                None if failures.is_empty() => {
                    // What is left must still catch the failure, or its passing here shows nothing.
                    let still_fails =
                        self.among(&checks.run(&self.call.input.load().ok()?).failures) == Some(Sighting::Present);
                    return still_fails.then_some(Sighting::Absent);
                }
                None => failures.iter().for_each(|failure| relaxed.leave_out(failure)),
            }
        }
        None
    }

    /// Such a directive fails for the mere lack of the one before it.
    fn leans_on_a_neighbour(&self) -> bool {
        matches!(
            self.failure.kind,
            CheckFailureKind::OnSameLine | CheckFailureKind::NotOnNextLine | CheckFailureKind::NotOnSameLine
        )
    }
}

impl Relaxed {
    fn leave_out(&mut self, failure: &matcher::CheckFailure) {
        match &failure.implicit {
            Some(pattern) => self.options.implicit_check_not.retain(|other| other != pattern),
            None => self.blank_line(&failure.pattern),
        }
    }

    fn blank_line(&mut self, span: &Span) {
        let text = Text {
            name: "",
            bytes: &self.text,
        };
        let line = text.line_at(span.start);
        self.text[line].fill(b' ');
    }
}
