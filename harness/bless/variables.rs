//! Names the variables of generated checks, after those of other checks where the lines are alike.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::align;
use crate::diagnostic::Span;

/// Hands out each name once.
pub struct Namer<'a> {
    reserved: &'a [String],
    taken: HashSet<String>,
    /// How many names were tried for each stem.
    tried: HashMap<String, usize>,
}

impl<'a> Namer<'a> {
    pub fn new(reserved: &'a [String]) -> Self {
        Self { reserved, taken: HashSet::new(), tried: HashMap::new() }
    }

    /// Keeps clear of the variables that `text` has.
    pub fn avoid(&mut self, text: &str) {
        self.taken.extend(names_in(text).map(|span| text[span].to_owned()));
    }

    /// A name that recalls the value `written`.
    pub fn fresh(&mut self, written: &str) -> String {
        let parts = written.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
        let mut stem = parts.collect::<Vec<_>>().join("_").to_ascii_uppercase();
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert_str(0, "TMP");
        }
        // `[[RUN:...]]` would be a RUN line.
        if self.reserved.iter().any(|word| stem.ends_with(word)) {
            stem.push('_');
        }
        let tried = self.tried.entry(stem.clone()).or_default();
        loop {
            *tried += 1;
            let name = if *tried == 1 { stem.clone() } else { format!("{stem}_{tried}") };
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

/// Where the name of each variable is.
fn names_in(text: &str) -> impl Iterator<Item = Span> {
    text.match_indices("[[").filter_map(|(at, _)| {
        let name = text[at..].trim_start_matches('[');
        let start = text.len() - name.len();
        let length = name.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?;
        (length > 0).then_some(start..start + length)
    })
}

fn renamed<'n>(pattern: &str, new_name: impl Fn(&str) -> &'n str) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for span in names_in(pattern) {
        if span.start >= copied {
            result.extend([&pattern[copied..span.start], new_name(&pattern[span.clone()])]);
            copied = span.end;
        }
    }
    result + &pattern[copied..]
}

/// Renames the variables of `patterns` so that they read like `models`, of which the first counts most.
pub fn adopt(patterns: &[&str], models: &[Vec<&str>], reserved: &[String]) -> Vec<String> {
    let shapes = |patterns: &[&str]| patterns.iter().map(|pattern| renamed(pattern, |_| "")).collect::<Vec<_>>();
    let (own_shapes, mut names, mut namer) = (shapes(patterns), HashMap::new(), Namer::new(reserved));
    for model in models {
        // Every place where two lines of one shape have a variable is a vote that they are the same.
        let mut votes = BTreeMap::<_, usize>::new();
        for (own, other) in align::common(&own_shapes, &shapes(model)) {
            for (old, new) in names_in(patterns[own]).zip(names_in(model[other])) {
                *votes.entry((&patterns[own][old], &model[other][new])).or_default() += 1;
            }
        }
        let mut votes: Vec<_> = votes.into_iter().collect();
        votes.sort_by_key(|&((old, new), count)| (Reverse(count), old != new));
        for ((old, new), _) in votes {
            if !names.contains_key(old) && namer.taken.insert(new.to_owned()) {
                names.insert(old, new.to_owned());
            }
        }
    }
    let all = || patterns.iter().flat_map(|pattern| names_in(pattern).map(|span| &pattern[span]));
    // A name that is still free stays, which keeps it on a line that changed.
    for old in all() {
        if !names.contains_key(old) && namer.taken.insert(old.to_owned()) {
            names.insert(old, old.to_owned());
        }
    }
    for old in all() {
        names.entry(old).or_insert_with(|| namer.fresh(old));
    }
    patterns.iter().map(|pattern| renamed(pattern, |old| &names[old])).collect()
}
