//! The lines of a file that name each prefix, so that thousands of FileCheck calls need not each read all of it.

use std::borrow::Cow;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::engines::matcher::{Options, is_word_byte};

/// Up to this many calls each read the whole file, which is quicker than indexing it.
const FEW_CALLS: usize = 32;
/// More than any suffix has, such as `-COUNT-1000`.
const LONGEST_SUFFIX: usize = 64;

pub struct PrefixLines<'a> {
    source: &'a [u8],
    lines: Vec<&'a [u8]>,
    /// Indices of `lines`. Empty for few calls.
    by_prefix: FxHashMap<&'a [u8], Vec<usize>>,
}

impl<'a> PrefixLines<'a> {
    pub fn new(source: &'a [u8], calls: &'a [Options]) -> Self {
        let mut index = Self {
            source,
            lines: Vec::new(),
            by_prefix: FxHashMap::default(),
        };
        if calls.len() > FEW_CALLS {
            let prefixes = calls.iter().flat_map(Options::check_prefixes);
            index.by_prefix = prefixes.map(|prefix| (prefix.as_bytes(), Vec::new())).collect();
            source.lines_with_terminator().for_each(|line| index.add(line));
        }
        index
    }

    fn add(&mut self, line: &'a [u8]) {
        for word in line.split(|&byte| !is_word_byte(byte)) {
            for end in word.len().saturating_sub(LONGEST_SUFFIX)..=word.len() {
                let may_end_a_prefix = word.get(end).is_none_or(|byte| b"-_".contains(byte));
                if may_end_a_prefix && let Some(lines) = self.by_prefix.get_mut(&word[..end]) {
                    lines.push(self.lines.len());
                }
            }
        }
        self.lines.push(line);
    }

    /// A text in which this call finds the same directives as in the file, though at other offsets.
    pub fn read_by(&self, call: &Options) -> Cow<'a, [u8]> {
        if self.by_prefix.is_empty() {
            return Cow::Borrowed(self.source);
        }
        let prefixes = call.check_prefixes().into_iter();
        let lists = prefixes.filter_map(|prefix| self.by_prefix.get(prefix.as_bytes()));
        let mut indices: Vec<_> = lists.flatten().collect();
        indices.sort_unstable();
        indices.dedup();
        Cow::Owned(bstr::concat(indices.into_iter().map(|&index| self.lines[index])))
    }
}
