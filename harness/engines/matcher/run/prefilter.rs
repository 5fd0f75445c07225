//! Each pattern of a run of -DAG or -NOT searches from the same place, so a long run would read the input again and
//! again. This reads it once for all of them, and tells each the first line that can have all its fixed texts.

use aho_corasick::automaton::OverlappingState;
use aho_corasick::{AhoCorasick, Input};
use memchr::memmem;
use rustc_hash::FxHashMap;

use super::taken::Taken;
use crate::engines::matcher::clock::{Clock, TimedOut};
use crate::engines::matcher::pattern::CheckPattern;
use crate::engines::matcher::search::Texts;
use crate::ground::diagnostic::Span;

/// Below these sizes, separate searches are quicker.
const MIN_PATTERNS: usize = 256;
const MIN_BYTES: usize = 16 << 10;
/// A shorter text occurs nearly everywhere.
const MIN_TEXT: usize = 2;
/// How far back from its fixed text to look for the start of a match's line.
const LONGEST_LINE: usize = 4096;

pub struct Prefilter<'a> {
    automaton: AhoCorasick,
    /// How far the input has been read.
    state: OverlappingState,
    input: &'a [u8],
    range: Span,
    patterns: &'a [CheckPattern],
    /// The place of each text in `occurrences`, and in the automaton.
    numbers: FxHashMap<&'a [u8], usize>,
    occurrences: Vec<Occurrences>,
}

#[derive(Clone, Default)]
struct Occurrences {
    first: Option<usize>,
    /// Each one before this offset overlaps a match that is taken.
    taken_until: usize,
}

impl<'a> Prefilter<'a> {
    pub fn new(patterns: &'a [CheckPattern], indexes: &[usize], input: &'a [u8], range: Span) -> Option<Self> {
        if indexes.len() < MIN_PATTERNS || range.len() < MIN_BYTES {
            return None;
        }
        let mut numbers = FxHashMap::default();
        let mut distinct = Vec::new();
        for text in indexes.iter().flat_map(|&index| useful_texts(&patterns[index])) {
            numbers.entry(text).or_insert_with(|| {
                distinct.push(text);
                distinct.len() - 1
            });
        }
        Some(Self {
            occurrences: vec![Occurrences::default(); distinct.len()],
            automaton: AhoCorasick::new(distinct).ok()?,
            state: OverlappingState::start(),
            input,
            range,
            patterns,
            numbers,
        })
    }

    /// An offset before which no match of the pattern starts, or `None` if it has no match.
    pub fn earliest_start(
        &mut self,
        index: usize,
        texts: &Texts,
        clock: &mut Clock,
    ) -> Result<Option<usize>, TimedOut> {
        let pattern = &self.patterns[index];
        let mut latest = 0;
        for text in useful_texts(pattern) {
            let Some(first) = self.first_occurrence(text, clock)? else {
                return Ok(None);
            };
            latest = latest.max(first);
        }
        if pattern.is_text() {
            return Ok(Some(latest.saturating_sub(texts.joined.len())));
        }
        if texts.crosses_lines(pattern) {
            return Ok(Some(0));
        }
        Ok(Some(self.line_start(latest)))
    }

    /// The start of a line before which each match of the pattern overlaps one that is taken, or crosses lines.
    pub fn first_free_line(&mut self, index: usize, taken: &Taken, clock: &mut Clock) -> Result<usize, TimedOut> {
        let mut latest = 0;
        for text in useful_texts(&self.patterns[index]) {
            let free = self.first_free_occurrence(text, taken, clock)?;
            latest = latest.max(free.unwrap_or(0));
        }
        Ok(self.line_start(latest))
    }

    /// 0 for a line that is too long.
    fn line_start(&self, offset: usize) -> usize {
        let near = offset.saturating_sub(LONGEST_LINE);
        memchr::memrchr(b'\n', &self.input[near..offset]).map_or(0, |newline| near + newline + 1)
    }

    /// Reads on through the input until the text has been seen.
    fn first_occurrence(&mut self, text: &[u8], clock: &mut Clock) -> Result<Option<usize>, TimedOut> {
        let number = self.numbers[text];
        while self.occurrences[number].first.is_none() {
            clock.spend(1)?;
            let haystack = Input::new(self.input).range(self.range.clone());
            self.automaton.find_overlapping(haystack, &mut self.state);
            let Some(found) = self.state.get_match() else {
                break;
            };
            let seen = &mut self.occurrences[found.pattern().as_usize()];
            seen.first.get_or_insert(found.start());
        }
        Ok(self.occurrences[number].first)
    }

    fn first_free_occurrence(
        &mut self,
        text: &[u8],
        taken: &Taken,
        clock: &mut Clock,
    ) -> Result<Option<usize>, TimedOut> {
        let Some(first) = self.first_occurrence(text, clock)? else {
            return Ok(None);
        };
        let taken_until = &mut self.occurrences[self.numbers[text]].taken_until;
        let mut at = first.max(*taken_until);
        while let Some(other) = taken.overlapping(&(at..at + text.len())) {
            let rest = &self.input[other.end..self.range.end];
            let offset = memmem::find(rest, text);
            clock.spend(1 + offset.unwrap_or(rest.len()) / 16)?;
            let Some(offset) = offset else {
                return Ok(None);
            };
            at = other.end + offset;
            *taken_until = at;
        }
        Ok(Some(at))
    }
}

fn useful_texts(pattern: &CheckPattern) -> impl Iterator<Item = &[u8]> {
    pattern.literal_texts().filter(|text| text.len() >= MIN_TEXT)
}
