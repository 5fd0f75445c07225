//! Narrows thousands of prefixes to the few that a word may be a slip for, so that not every pair is compared.

use std::collections::BTreeSet;

/// How many prefixes are taken on each side of a word's place, in each order.
const REACH: usize = 4;

/// A slip leaves the start or the end of a word as it was, so what was meant sorts near it in one of two orders.
pub struct Neighbours {
    /// Each prefix after its key.
    by_start: Vec<(String, String)>,
    by_end: Vec<(String, String)>,
}

impl Neighbours {
    pub fn new(prefixes: &BTreeSet<String>) -> Self {
        let sorted_by = |key: fn(&str) -> String| {
            let mut keyed: Vec<_> = prefixes.iter().map(|prefix| (key(prefix), prefix.clone())).collect();
            keyed.sort();
            keyed
        };
        Self {
            by_start: sorted_by(forwards),
            by_end: sorted_by(backwards),
        }
    }

    pub fn of(&self, word: &str) -> BTreeSet<&String> {
        let same_start = around(&self.by_start, &forwards(word));
        let same_end = around(&self.by_end, &backwards(word));
        same_start.iter().chain(same_end).map(|(_, prefix)| prefix).collect()
    }
}

fn forwards(word: &str) -> String {
    word.to_ascii_uppercase().replace('_', "-")
}

fn backwards(word: &str) -> String {
    forwards(word).chars().rev().collect()
}

fn around<'a>(sorted: &'a [(String, String)], key: &str) -> &'a [(String, String)] {
    let place = sorted.partition_point(|(other, _)| other.as_str() < key);
    &sorted[place.saturating_sub(REACH)..sorted.len().min(place + REACH)]
}
