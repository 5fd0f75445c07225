//! The words after an opcode. Each must be taken by someone, so that one that is not understood is never ignored.

use super::types::Type;

#[derive(Clone)]
pub struct Modifiers<'a> {
    words: Vec<&'a str>,
}

impl<'a> Modifiers<'a> {
    /// The opcode of `spelling`, and its modifiers.
    pub fn of(spelling: &'a str) -> (&'a str, Self) {
        let mut words = spelling.split('.');
        let opcode = words.next().unwrap_or_default();
        (opcode, Self { words: words.collect() })
    }

    pub fn take(&mut self, word: &str) -> bool {
        self.take_any(&[word]).is_some()
    }

    pub fn take_any(&mut self, choices: &[&str]) -> Option<&'a str> {
        self.take_with(|word| choices.contains(&word).then_some(word))
    }

    /// Takes the first word of which `read` makes something.
    pub fn take_with<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let mut words = self.words.iter().enumerate();
        let (index, found) = words.find_map(|(index, word)| Some((index, read(word)?)))?;
        self.words.remove(index);
        Some(found)
    }

    pub fn take_all(&mut self) {
        self.words.clear();
    }

    pub fn take_type(&mut self) -> Option<Type> {
        self.take_with(Type::parse)
    }

    pub fn first_type(&self) -> Option<Type> {
        self.words.iter().find_map(|word| Type::parse(word))
    }

    /// Drops the hints to caches, which change no result. Returns whether one of them has an operand.
    pub fn drop_cache_hints(&mut self) -> bool {
        const POLICIES: [&str; 7] = ["ca", "cg", "cs", "cv", "lu", "wb", "wt"];
        let has_operand = self.words.contains(&"L2::cache_hint");
        let is_hint = |word: &&str| POLICIES.contains(word) || word.starts_with("L1::") || word.starts_with("L2::");
        self.words.retain(|word| !is_hint(word));
        has_operand
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }
}
