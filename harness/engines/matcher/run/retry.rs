//! Runs a block in any-names mode.
//!
//! With its names free, a pattern may fit a line before the one that it was written for, and bind them wrongly. So a
//! failure goes back to the latest directive that it depends on, which then takes its next match in the same function.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{Miss, Run, Stop};
use crate::engines::matcher::clock::TimedOut;
use crate::engines::matcher::names::Rules;
use crate::engines::matcher::search::Search;
use crate::engines::matcher::{FailureKind, Kind};
use crate::ground::diagnostic::Span;

/// A block is tried again at most this often, and only until about this many bytes have been searched again.
const MAX_ATTEMPTS: usize = 2000;
const MAX_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Retries {
    /// Whether this attempt looks for every name as it is written.
    as_written: bool,
    /// The last directive that bound names with a free choice of line, if only -NEXT and the like have come since.
    choice: Option<usize>,
    /// For each such directive in this attempt, where its other matches may start.
    alternatives: BTreeMap<usize, Span>,
    /// For each directive that was sent on, where it may start now, and the earlier choices that share the blame.
    moved: BTreeMap<usize, (Span, BTreeSet<usize>)>,
    /// The function in which each directive first matched. No retry may find a pass by leaving it.
    homes: BTreeMap<usize, usize>,
}

impl Retries {
    /// Where the match of this directive may start.
    pub fn starts(&self, directive: usize) -> Span {
        self.moved
            .get(&directive)
            .map_or(0..usize::MAX, |(starts, _)| starts.clone())
    }

    /// Prepares another attempt after `failed` could not match under the choices in `blamed`, if any can be changed.
    fn move_on(&mut self, failed: usize, mut blamed: BTreeSet<usize>) -> bool {
        blamed.extend(self.moved.remove(&failed).into_iter().flat_map(|(_, earlier)| earlier));
        blamed.retain(|choice| *choice < failed && self.alternatives.contains_key(choice));
        let Some(culprit) = blamed.pop_last() else { return false };
        self.moved.split_off(&(culprit + 1));
        let (starts, earlier) = self.moved.entry(culprit).or_default();
        *starts = self.alternatives[&culprit].clone();
        earlier.extend(blamed);
        self.alternatives.clear();
        self.choice = None;
        true
    }
}

impl Run<'_> {
    /// Tries the names as written, then with each bound at its first match, then at later matches.
    pub(super) fn with_any_names(
        &mut self,
        directives: &Range<usize>,
        region: &Span,
        is_last: bool,
    ) -> Result<(), Stop> {
        let (values, names, recorded) = (self.values.mark(), self.names.mark(), self.verdict.mark());
        let again = |this: &mut Self| {
            this.values.undo(values);
            this.names.undo(names);
            this.verdict.undo(recorded);
            this.attempt(directives, region, is_last)
        };
        self.retries = Retries {
            as_written: true,
            ..Retries::default()
        };
        let mut outcome = again(self);
        self.retries = Retries::default();
        if !matches!(outcome, Err(Stop::Failed(_))) {
            return outcome;
        }
        outcome = again(self);
        let (mut attempts, most) = (0, (MAX_BYTES / (region.len() + 1)).clamp(2, MAX_ATTEMPTS));
        // Forbidden text is a finding. Other bindings must not be sought in order to hide it.
        while let Err(Stop::Failed(misses)) = &outcome
            && misses[0].failure.kind != FailureKind::Forbidden
        {
            if attempts == most || !self.retries.move_on(misses[0].index, self.blame(&misses[0])) {
                // The first matches are the ones that a reader expects, so theirs is the failure to show.
                self.retries = Retries::default();
                return if attempts == 0 { outcome } else { again(self) };
            }
            (outcome, attempts) = (again(self), attempts + 1);
        }
        outcome
    }

    /// The choices that a failure depends on.
    fn blame(&self, miss: &Miss) -> BTreeSet<usize> {
        let bound = self
            .names
            .bound_in(&self.checks.patterns[miss.index], miss.failure.searched.start);
        let followed = self.retries.choice.filter(|_| self.checks.kind(miss.index).follows());
        bound.filter_map(|(.., choice)| choice).chain(followed).collect()
    }

    /// For a search in `range`, whose texts are filled in.
    pub(super) fn rules(&mut self, index: usize, range: &Span) -> Result<Rules, TimedOut> {
        let (kind, pattern) = (self.checks.kind(index), &self.checks.patterns[index]);
        if kind.is_negative() || kind == Kind::Label {
            return Ok(Rules {
                negative: kind.is_negative(),
                ..Rules::default()
            });
        }
        if self.retries.as_written {
            return Ok(Rules {
                as_written: true,
                ..Rules::default()
            });
        }
        if let Some(&home) = self
            .retries
            .homes
            .get(&index)
            .filter(|_| !matches!(kind, Kind::Count(_)))
        {
            return Ok(Rules {
                confined_to: Some(home),
                ..Rules::default()
            });
        }
        let mut confined_to = self.names.confinement(pattern, range.start);
        // Checks with no label often run on into the next function, and may if this one has no such line at all.
        if let Some(function) = confined_to.filter(|_| !self.has_label) {
            let rules = Rules {
                unbound: true,
                ..Rules::default()
            };
            let search = Search {
                pattern,
                texts: &self.texts,
                names: &self.names,
                rules,
                input: self.input,
            };
            let rest = range.start..range.end.min(self.names.output.function_end(function));
            let lookalike = search.find(
                &rest,
                0..usize::MAX,
                &mut self.programs,
                &mut self.machine,
                &mut self.clock,
            )?;
            confined_to = lookalike.and(confined_to);
        }
        Ok(Rules {
            confined_to,
            may_enter_header: true,
            ..Rules::default()
        })
    }

    /// Binds the names of the match that was just found, and notes where else it might have been.
    pub(super) fn bind_names(&mut self, index: usize, span: &Span, is_choice: bool) {
        let pattern = &self.checks.patterns[index];
        if is_choice && !self.checks.kind(index).follows() {
            self.retries.choice = self.names.would_bind(pattern, span.start).then_some(index);
            if self.retries.choice.is_some() {
                let function = self.names.output.function_at(span.start);
                let others = span.end.max(span.start + 1)..self.names.output.function_end(function);
                self.retries.alternatives.insert(index, others);
                self.retries.homes.entry(index).or_insert(function);
            }
        }
        self.names.bind(pattern, &self.machine.captures, self.retries.choice);
    }
}
