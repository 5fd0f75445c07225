//! Names the variables of generated checks. May depend on `ground` only.

use std::collections::{HashMap, HashSet};

use crate::ground::diagnostic::Span;

/// Hands out each name once.
pub struct Namer<'a> {
    reserved: &'a [String],
    taken: HashSet<String>,
    /// How many names were tried for each stem.
    tried: HashMap<String, usize>,
}

impl<'a> Namer<'a> {
    pub fn new(reserved: &'a [String]) -> Self {
        Self {
            reserved,
            taken: HashSet::new(),
            tried: HashMap::new(),
        }
    }

    /// Marks the variables of `text` as taken.
    pub fn avoid(&mut self, text: &str) {
        self.taken.extend(names_in(text).map(|span| text[span].to_owned()));
    }

    /// Whether `name` was still free.
    pub fn take(&mut self, name: &str) -> bool {
        self.taken.insert(name.to_owned())
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// An unused name made from that of a value: `ADD_PTR` for `add.ptr`.
    pub fn fresh(&mut self, written: &str) -> String {
        let parts = written
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|part| !part.is_empty());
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
            let name = if *tried == 1 {
                stem.clone()
            } else {
                format!("{stem}_{tried}")
            };
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

/// Where the name of each variable is.
pub fn names_in(text: &str) -> impl Iterator<Item = Span> {
    text.match_indices("[[").filter_map(|(at, _)| {
        let name = text[at..].trim_start_matches('[');
        let start = text.len() - name.len();
        let length = name.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?;
        (length > 0).then_some(start..start + length)
    })
}
