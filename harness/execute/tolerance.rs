//! Sets dead checks aside, so that they are counted and neither fail the test nor stop its script.

use std::borrow::Cow;

use super::review::source_of;
use super::{Failure, FailureKind, Outcome, usage};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::test_files::Subject;
use crate::test_files::lint::{Allowance, TestLines};

impl Outcome {
    /// Moves to `tolerated` those of `dead` that are not to fail the test, and returns the others.
    pub(super) fn set_aside<T>(
        &mut self,
        subject: &Subject,
        dead: Vec<T>,
        describe: impl Fn(&T) -> Diagnostic,
    ) -> Vec<T> {
        if dead.is_empty() {
            return dead;
        }
        let tolerates_all = subject.overrides.counts_dead_checks;
        let mut allowance = Allowance::of(subject.file);
        let bytes = match allowance {
            Some(_) => source_of(subject).unwrap_or_default(),
            None if tolerates_all => Cow::default(),
            None => return dead,
        };
        let lines = TestLines::new(Text {
            name: &subject.file.name,
            bytes: &bytes,
        });
        let mut is_accepted = |message: &Diagnostic| allowance.as_mut().is_some_and(|it| it.covers(lines.of(message)));
        // The lines that were set aside before have used up their entries.
        for earlier in &self.tolerated {
            is_accepted(&earlier.diagnostic);
        }
        let mut failing = Vec::new();
        for check in dead {
            let mut failure = FailureKind::Dead.with(describe(&check));
            failure.is_accepted = is_accepted(&failure.diagnostic);
            if failure.is_accepted || tolerates_all {
                self.tolerated.push(failure);
            } else {
                failing.push(check);
            }
        }
        failing
    }

    /// Each fails the test, unless it is set aside.
    pub(super) fn add_dead(&mut self, subject: &Subject, dead: Vec<Diagnostic>) {
        let failing = self.set_aside(subject, dead, Diagnostic::clone);
        self.failures
            .extend(failing.into_iter().map(|error| FailureKind::Dead.with(error)));
    }

    /// For a failure of any kind.
    pub(super) fn add(&mut self, subject: &Subject, failure: Failure) {
        match failure.kind {
            FailureKind::Dead => self.add_dead(subject, vec![failure.diagnostic]),
            _ => self.failures.push(failure),
        }
    }

    /// For a test under XFAIL. A mistake that is set aside is still a failure, but one that XFAIL excuses, as in lit.
    pub(super) fn excuse_tolerated_mistakes(&mut self, subject: &Subject) {
        for mut failure in std::mem::take(&mut self.failures) {
            let is_mistake = match failure.kind {
                FailureKind::Unreadable => true,
                FailureKind::Usage => usage::counts_under_xfail(subject),
                _ => false,
            };
            if is_mistake {
                let failing = self.set_aside(subject, vec![&failure], |it| it.diagnostic.clone());
                if failing.is_empty() {
                    failure.kind = FailureKind::Command;
                }
            }
            self.failures.push(failure);
        }
    }
}
