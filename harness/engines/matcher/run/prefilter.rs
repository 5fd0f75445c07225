//! Each pattern of a run of -DAG or -NOT searches from the same place, so a long run would read the input again and
//! again. This reads it once for all of them, and tells each where its longest fixed text first occurs.

use aho_corasick::automaton::OverlappingState;
use aho_corasick::{AhoCorasick, Input};
use rustc_hash::FxHashMap;

use crate::engines::matcher::clock::{Clock, TimedOut};
use crate::engines::matcher::pattern::Pattern;
use crate::engines::matcher::search::Texts;
use crate::ground::diagnostic::Span;

/// Below these sizes, separate searches are quicker.
const MIN_PATTERNS: usize = 256;
const MIN_BYTES: usize = 16 << 10;
/// How far back from its fixed text to look for the start of a match's line.
const LONGEST_LINE: usize = 4096;

pub struct Prefilter {
    automaton: AhoCorasick,
    /// How far the input has been read.
    state: OverlappingState,
    range: Span,
    /// For the index of a pattern, the number of its text.
    texts: FxHashMap<usize, usize>,
    first_seen: Vec<Option<usize>>,
}

impl Prefilter {
    pub fn new(patterns: &[Pattern], indexes: &[usize], range: Span) -> Option<Self> {
        if indexes.len() < MIN_PATTERNS || range.len() < MIN_BYTES {
            return None;
        }
        let mut numbers = FxHashMap::default();
        let mut distinct = Vec::new();
        let mut texts = FxHashMap::default();
        for &index in indexes {
            let Some(text) = patterns[index].longest_text() else {
                continue;
            };
            let number = numbers.entry(text).or_insert_with(|| {
                distinct.push(text);
                distinct.len() - 1
            });
            texts.insert(index, *number);
        }
        let first_seen = vec![None; distinct.len()];
        Some(Self {
            automaton: AhoCorasick::new(distinct).ok()?,
            state: OverlappingState::start(),
            range,
            texts,
            first_seen,
        })
    }

    /// An offset before which no match of the pattern starts, or `None` if it has no match.
    pub fn earliest_start(
        &mut self,
        index: usize,
        pattern: &Pattern,
        texts: &Texts,
        input: &[u8],
        clock: &mut Clock,
    ) -> Result<Option<usize>, TimedOut> {
        let Some(&number) = self.texts.get(&index) else {
            return Ok(Some(0));
        };
        let Some(seen) = self.first_occurrence(number, input, clock)? else {
            return Ok(None);
        };
        if pattern.is_text() {
            return Ok(Some(seen.saturating_sub(texts.joined.len())));
        }
        if texts.crosses_lines(pattern) {
            return Ok(Some(0));
        }
        let near = seen.saturating_sub(LONGEST_LINE);
        match memchr::memrchr(b'\n', &input[near..seen]) {
            Some(newline) => Ok(Some(near + newline + 1)),
            None => Ok(Some(0)),
        }
    }

    /// Reads on through the input until the text with this number has been seen.
    fn first_occurrence(&mut self, number: usize, input: &[u8], clock: &mut Clock) -> Result<Option<usize>, TimedOut> {
        while self.first_seen[number].is_none() {
            clock.spend(1)?;
            let haystack = Input::new(input).range(self.range.clone());
            self.automaton.find_overlapping(haystack, &mut self.state);
            let Some(found) = self.state.get_match() else {
                break;
            };
            self.first_seen[found.pattern().as_usize()].get_or_insert(found.start());
        }
        Ok(self.first_seen[number])
    }
}
