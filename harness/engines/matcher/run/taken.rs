//! The matches of a group of -DAG so far, which a later one must not overlap.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::ground::diagnostic::Span;

#[derive(Default)]
pub struct Taken {
    /// The end and the start of each match.
    spans: BTreeSet<(usize, usize)>,
    /// For a fixed text, the offset before which all its matches are taken. Keeps many equal patterns linear.
    pub exhausted: FxHashMap<Vec<u8>, usize>,
}

impl Taken {
    pub fn insert(&mut self, span: &Span) {
        self.spans.insert((span.end, span.start));
    }

    /// The first match that overlaps `span`. An empty span overlaps a match that it is strictly inside.
    pub fn overlapping(&self, span: &Span) -> Option<Span> {
        let &(end, start) = self.spans.range((span.start + 1, 0)..).next()?;
        (start < span.end).then_some(start..end)
    }

    /// The text from the first match to the last.
    pub fn covered(&self) -> Option<Span> {
        let start = self.spans.iter().map(|&(_, start)| start).min()?;
        let &(end, _) = self.spans.last()?;
        Some(start..end)
    }
}
