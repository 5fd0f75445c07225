//! Symbol names: C++ and Rust mangling, and the plain name behind a mangled one.

use aho_corasick::AhoCorasick;

use crate::ground::demangle::{Detail, demangle_as};
pub use crate::ground::demangle::{SourceLanguage, demangle};

/// With fewer names, it is quicker to compare each.
const MIN_INDEXED: usize = 16;

pub fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The symbol in backquotes, followed by what it demangles to.
pub fn describe(symbol: &str) -> String {
    match demangle(symbol) {
        Some(name) => format!("`{symbol}` ({name})"),
        None => format!("`{symbol}`"),
    }
}

/// The language in which `symbol` is a mangled form of `name`, which may leave out scopes, templates and parameters.
pub fn mangles(symbol: &str, name: &str) -> Option<SourceLanguage> {
    // Demangling every symbol of a large library is slow, and a mangled name holds its words as they are.
    if !symbol.contains(first_word(name)) {
        return None;
    }
    let (language, path) = demangle_as(symbol, Detail::Path)?;
    let ends_in_name = |path: &str| {
        path.strip_suffix(name)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
    };
    let is_match = ends_in_name(&path)
        || ends_in_name(without_templates(&path).trim_end_matches("::"))
        || demangle(symbol).is_some_and(|whole| whole == name);
    is_match.then_some(language)
}

fn first_word(name: &str) -> &str {
    let mut words = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.next().unwrap_or_default()
}

/// Names that a user wrote, so that a symbol need not be compared with each of them.
pub struct NameIndex {
    /// A word that the symbol must hold, for each place in `indexed`.
    words: Option<AhoCorasick>,
    indexed: Vec<usize>,
    /// The places of the names that may mean any symbol.
    unindexed: Vec<usize>,
}

impl NameIndex {
    /// `None` stands for every symbol.
    pub fn new<'a>(names: impl Iterator<Item = Option<&'a str>>) -> Self {
        let mut words = Vec::new();
        let mut indexed = Vec::new();
        let mut unindexed = Vec::new();
        for (place, name) in names.enumerate() {
            let name = name.unwrap_or_default();
            if first_word(name).is_empty() || name.contains(['*', '?']) {
                unindexed.push(place);
            } else {
                words.push(first_word(name));
                indexed.push(place);
            }
        }
        let mut automaton = None;
        if words.len() >= MIN_INDEXED {
            automaton = AhoCorasick::new(words).ok();
        }
        Self {
            words: automaton,
            indexed,
            unindexed,
        }
    }

    /// In order, the places of the names that `symbol` fits, and perhaps of others.
    pub fn candidates(&self, symbol: &str) -> Vec<usize> {
        let mut places = self.unindexed.clone();
        match &self.words {
            Some(words) => {
                let found = words.find_overlapping_iter(symbol);
                places.extend(found.map(|found| self.indexed[found.pattern().as_usize()]));
            }
            None => places.extend(&self.indexed),
        }
        places.sort_unstable();
        places.dedup();
        places
    }
}

/// Whether a user who writes `name` means `symbol`.
pub fn answers_to(symbol: &str, name: &str) -> bool {
    symbol == name || mangles(symbol, name).is_some()
}

/// Whether `pattern` is a name for `symbol`, or a glob that it fits, mangled or not.
pub fn fits(symbol: &str, pattern: &str) -> bool {
    if answers_to(symbol, pattern) {
        return true;
    }
    // The `*` in `scale(float*)` is no wildcard.
    if !pattern.contains(['*', '?']) || pattern.contains('(') {
        return false;
    }
    let Ok(glob) = glob::Pattern::new(pattern) else {
        return false;
    };
    glob.matches(symbol) || demangle(symbol).is_some_and(|name| glob.matches(&name))
}

fn without_templates(path: &str) -> String {
    let mut depth = 0usize;
    let mut outside = String::new();
    for letter in path.chars() {
        match letter {
            '<' => depth += 1,
            '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => outside.push(letter),
            _ => {}
        }
    }
    outside
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_plain_name_in_a_mangled_one() {
        for name in ["scale", "ns::scale", "ns::scale<float>"] {
            assert!(
                mangles("_ZN2ns5scaleIfEEvPT_", name) == Some(SourceLanguage::Cpp),
                "{name}"
            );
        }
        assert_eq!(mangles("_Z5scalePf", "scale(float*)"), Some(SourceLanguage::Cpp));
        assert_eq!(
            mangles("_ZN4demo5scale17h0123456789abcdefE", "scale"),
            Some(SourceLanguage::Rust)
        );
        assert_eq!(mangles("_RNvCs1234_4demo5scale", "scale"), Some(SourceLanguage::Rust));
    }

    #[test]
    fn a_part_of_a_name_is_not_the_name() {
        assert_eq!(mangles("_Z7rescalePf", "scale"), None);
        assert_eq!(mangles("_ZN5scale3runEv", "scale"), None);
        assert_eq!(mangles("_Z3run5scale", "scale"), None);
    }
}
