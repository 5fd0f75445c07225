//! Decides what to try next when a block fails in any-names mode.
//!
//! With its names free, a pattern may fit a line before the one that it was written for, and bind them wrongly. So a
//! failure goes back to the latest directive that it depends on, which then takes its next match in the same function.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::Span;

/// A block is tried again at most this often, and only until about this many bytes have been searched again.
const MAX_ATTEMPTS: usize = 2000;
const MAX_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Retries {
    /// For each directive that bound names in this attempt, where its other matches may start.
    alternatives: BTreeMap<usize, Span>,
    /// For each directive that was sent on, where it may start now, and the earlier choices that share the blame.
    moved: BTreeMap<usize, (Span, BTreeSet<usize>)>,
    attempts_left: usize,
}

impl Retries {
    pub fn new(block_bytes: usize) -> Self {
        Self { attempts_left: (MAX_BYTES / (block_bytes + 1)).clamp(2, MAX_ATTEMPTS), ..Self::default() }
    }

    /// Where the match of this directive may start.
    pub fn starts(&self, directive: usize) -> Span {
        self.moved.get(&directive).map_or(0..usize::MAX, |(starts, _)| starts.clone())
    }

    pub fn offer(&mut self, directive: usize, alternatives: Span) {
        self.alternatives.insert(directive, alternatives);
    }

    /// Prepares another attempt after `failed` could not match under the choices in `blamed`, if one is worth making.
    pub fn prepare(&mut self, failed: usize, mut blamed: BTreeSet<usize>) -> bool {
        blamed.extend(self.moved.remove(&failed).into_iter().flat_map(|(_, earlier)| earlier));
        blamed.retain(|choice| *choice < failed && self.alternatives.contains_key(choice));
        let Some(culprit) = blamed.pop_last().filter(|_| self.attempts_left > 0) else { return false };
        self.attempts_left -= 1;
        self.moved.split_off(&(culprit + 1));
        let (starts, earlier) = self.moved.entry(culprit).or_default();
        *starts = self.alternatives[&culprit].clone();
        earlier.extend(blamed);
        self.alternatives.clear();
        true
    }
}
