//! Runs a block in any-names mode.
//!
//! With its names free, a pattern may fit a line before the one that it was written for, and bind them wrongly. So a
//! failure goes back to the latest directive that it depends on, which then takes its next match in the same function.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{BlockStop, MatchRun, Miss};
use crate::engines::matcher::clock::TimedOut;
use crate::engines::matcher::names::NameRules;
use crate::engines::matcher::{CheckFailureKind, Kind};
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
    /// The directives that an earlier attempt sent on to a later match.
    moved: BTreeMap<usize, MovedChoice>,
    /// The function in which each directive first matched. No retry may find a pass by leaving it.
    homes: BTreeMap<usize, usize>,
}

#[derive(Default)]
struct MovedChoice {
    /// Where the directive may start now.
    starts: Span,
    /// The earlier choices that shared the blame. They are moved next if this one runs out of matches.
    also_blamed: BTreeSet<usize>,
}

impl Retries {
    /// Where the match of this directive may start.
    pub fn starts(&self, directive: usize) -> Span {
        match self.moved.get(&directive) {
            Some(moved) => moved.starts.clone(),
            None => 0..usize::MAX,
        }
    }

    /// Prepares another attempt after `failed` could not match under the choices in `blamed`, if any can be changed.
    fn move_on(&mut self, failed: usize, mut blamed: BTreeSet<usize>) -> bool {
        if let Some(moved) = self.moved.remove(&failed) {
            blamed.extend(moved.also_blamed);
        }
        blamed.retain(|choice| *choice < failed && self.alternatives.contains_key(choice));
        let Some(culprit) = blamed.pop_last() else { return false };
        // The choices after the culprit start afresh.
        self.moved.split_off(&(culprit + 1));
        let moved = self.moved.entry(culprit).or_default();
        moved.starts = self.alternatives[&culprit].clone();
        moved.also_blamed.extend(blamed);
        self.alternatives.clear();
        self.choice = None;
        true
    }
}

impl MatchRun<'_> {
    /// Tries the names as written, then with each bound at its first match, then at later matches.
    pub(super) fn with_any_names(
        &mut self,
        directives: &Range<usize>,
        region: &Span,
        is_last: bool,
    ) -> Result<(), BlockStop> {
        let values = self.values.mark();
        let names = self.names.mark();
        let recorded = self.verdict.mark();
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
        if !matches!(outcome, Err(BlockStop::Failed(_))) {
            return outcome;
        }
        outcome = again(self);
        let most = (MAX_BYTES / (region.len() + 1)).clamp(2, MAX_ATTEMPTS);
        let mut attempts = 0;
        // Forbidden text ends the retries, since other bindings could only hide it.
        while let Err(BlockStop::Failed(misses)) = &outcome
            && misses[0].failure.kind != CheckFailureKind::Forbidden
        {
            if attempts == most || !self.retries.move_on(misses[0].index, self.blame(&misses[0])) {
                // The first matches are the ones that a reader expects, so theirs is the failure to show.
                self.retries = Retries::default();
                return if attempts == 0 { outcome } else { again(self) };
            }
            outcome = again(self);
            attempts += 1;
        }
        outcome
    }

    /// The choices that a failure depends on.
    fn blame(&self, miss: &Miss) -> BTreeSet<usize> {
        let pattern = &self.checks.patterns[miss.index];
        let bound = self.names.bound_in(pattern, miss.failure.searched.start);
        let mut blamed: BTreeSet<_> = bound.filter_map(|(.., choice)| choice).collect();
        if self.checks.kind(miss.index).follows()
            && let Some(followed) = self.retries.choice
        {
            blamed.insert(followed);
        }
        blamed
    }

    /// How names may match in a search of `range`. The texts of the pattern must be filled in.
    pub(super) fn rules(&mut self, index: usize, range: &Span) -> Result<NameRules, TimedOut> {
        let kind = self.checks.kind(index);
        let pattern = &self.checks.patterns[index];
        if kind.is_negative() || kind == Kind::Label {
            return Ok(NameRules {
                negative: kind.is_negative(),
                ..NameRules::default()
            });
        }
        if self.retries.as_written {
            return Ok(NameRules {
                as_written: true,
                ..NameRules::default()
            });
        }
        if !matches!(kind, Kind::Count(_))
            && let Some(&home) = self.retries.homes.get(&index)
        {
            return Ok(NameRules {
                confined_to: Some(home),
                ..NameRules::default()
            });
        }
        let mut confined_to = self.names.confinement(pattern, range.start);
        // Checks with no label often run on into the next function. Allow that if no line of this one could match.
        if !self.has_label
            && let Some(function) = confined_to
            && !self.has_lookalike(index, range, function)?
        {
            confined_to = None;
        }
        Ok(NameRules {
            confined_to,
            may_enter_header: true,
            ..NameRules::default()
        })
    }

    /// Whether the rules for the pattern's names are the same wherever in `starts` its search begins.
    pub(super) fn has_steady_rules(&self, index: usize, starts: &Span) -> bool {
        let pattern = &self.checks.patterns[index];
        if self.retries.as_written || pattern.names().next().is_none() {
            return true;
        }
        let is_free_at = |offset| self.names.confinement(pattern, offset).is_none();
        let output = &self.names.output;
        match output.function_at(starts.end) - output.function_at(starts.start) {
            0 if self.has_label => true,
            0 | 1 => is_free_at(starts.start) && is_free_at(starts.end),
            _ => false,
        }
    }

    /// Whether the pattern would match in the part of `range` within `function`, if its names were not bound.
    fn has_lookalike(&mut self, index: usize, range: &Span, function: usize) -> Result<bool, TimedOut> {
        let rules = NameRules {
            unbound: true,
            ..NameRules::default()
        };
        let end = range.end.min(self.names.output.function_end(function));
        let found = self.search(index, rules, &(range.start..end), 0..usize::MAX)?;
        Ok(found.is_some())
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
