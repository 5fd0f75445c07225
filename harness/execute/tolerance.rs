//! Sets dead checks aside, so that they are counted and neither fail the test nor stop its script.

use super::{Failure, FailureKind, Outcome, usage};
use crate::ground::diagnostic::Diagnostic;
use crate::test_files::Subject;

impl Outcome {
    /// Moves to `tolerated` those of `dead` that are not to fail the test, and returns the others.
    pub(super) fn set_aside<T>(
        &mut self,
        subject: &Subject,
        dead: Vec<T>,
        describe: impl Fn(&T) -> Diagnostic,
    ) -> Vec<T> {
        if !subject.overrides.counts_dead_checks {
            return dead;
        }
        let failures = dead.iter().map(|check| FailureKind::Dead.with(describe(check)));
        self.tolerated.extend(failures);
        Vec::new()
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
