//! The prefixes that something reads in a file, and what a word that is not among them may stand for.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::calls::ScriptCalls;
use super::finding::DeadReason;
use super::neighbours::Neighbours;
use crate::engines::matcher::{Options, SUFFIXES};
use crate::ground::spelling::{distance, nearest};
use crate::test_files::Subject;
use crate::test_files::parse::matrix::MatrixTest;
use crate::test_files::parse::prefix::{rearranged, without_suffix};

/// Up to this many prefixes are all compared with a word that nothing reads.
const FEW_PREFIXES: usize = 48;

#[derive(Default)]
pub struct Vocabulary {
    pub prefixes: BTreeSet<String>,
    pub comments: BTreeSet<String>,
    pub has_never: bool,
    /// The prefixes whose -NEVER lines are matched. `None` for all.
    with_never: Option<BTreeSet<String>>,
    /// Prefixes that are not listed may be read too.
    pub is_open: bool,
    /// The file holds malformed directives on purpose.
    pub tests_the_matcher: bool,
    neighbours: OnceCell<Neighbours>,
}

impl Vocabulary {
    pub fn of_matrix(matrix: &MatrixTest) -> Self {
        let outputs = matrix.targets.iter().flat_map(|target| &target.backend.outputs);
        let plain = outputs.map(|output| format!("CHECK-{output}")).chain(["CHECK".into()]);
        let prefixes = plain
            .chain(matrix.prefixes.iter().map(|prefix| prefix.name.clone()))
            .collect();
        Self {
            prefixes,
            comments: ["COM".into()].into(),
            has_never: true,
            ..Self::default()
        }
    }

    pub fn of_script(subject: &Subject, calls: &ScriptCalls) -> Self {
        let options = || calls.calls.iter().map(|call| &call.options);
        let mut with_never = BTreeSet::new();
        let mut without_never = BTreeSet::new();
        for options in options() {
            let set = if options.never {
                &mut with_never
            } else {
                &mut without_never
            };
            set.extend(options.check_prefixes().into_iter().map(str::to_owned));
        }
        let mut prefixes = &with_never | &without_never;
        if calls.is_open {
            let words = subject.test.lit.words().chain(["CHECK"]);
            let unseen = words.filter(|word| word.starts_with(|c: char| c.is_ascii_uppercase()));
            prefixes.extend(unseen.map(str::to_owned));
        }
        let comments = options().flat_map(|options| options.comment_prefixes.iter().cloned());
        Self {
            prefixes,
            comments: comments.chain(["COM".into()]).collect(),
            has_never: subject.has_never_suffix(),
            with_never: Some(&with_never - &without_never),
            is_open: calls.is_open,
            tests_the_matcher: calls.calls.iter().any(|call| call.is_under_test),
            neighbours: OnceCell::new(),
        }
    }

    /// Options with which the matcher finds the directives of every prefix.
    pub fn options(&self) -> Options {
        Options {
            prefixes: self.prefixes.iter().cloned().collect(),
            comment_prefixes: self.comments.iter().cloned().chain(["RUN".into()]).collect(),
            never: self.has_never,
            ..Options::default()
        }
    }

    pub fn reads(&self, word: &str) -> bool {
        self.prefixes.contains(word)
            || self.prefixes.contains(without_suffix(word)) && (self.has_never || !word.ends_with("-NEVER"))
    }

    pub fn honours_never(&self, prefix: &str) -> bool {
        self.with_never
            .as_ref()
            .is_none_or(|prefixes| prefixes.contains(prefix))
    }

    /// The prefixes that `word` is worth comparing with.
    pub fn prefixes_like(&self, word: &str) -> BTreeSet<&String> {
        if self.prefixes.len() <= FEW_PREFIXES {
            return self.prefixes.iter().collect();
        }
        let neighbours = self.neighbours.get_or_init(|| Neighbours::new(&self.prefixes));
        let mut similar = neighbours.of(without_suffix(word));
        similar.extend(self.longest_prefix_of(word));
        similar.extend(self.prefixes.get("CHECK"));
        similar
    }

    /// The directive nearest to `word`, and the number of edits to it.
    fn nearest(&self, word: &str) -> Option<(String, usize)> {
        let stem = without_suffix(word);
        let digits = &word[word.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
        let count = format!("-COUNT-{}", if digits.is_empty() { "2" } else { digits });
        let any = SUFFIXES
            .iter()
            .map(|&suffix| if suffix == "-COUNT-" { &count } else { suffix });
        let suffixes: Vec<&str> = if stem == word {
            [""].into_iter().chain(any).collect()
        } else {
            vec![&word[stem.len()..]]
        };
        let spellings = self
            .prefixes_like(word)
            .into_iter()
            .flat_map(|prefix| suffixes.iter().map(move |it| format!("{prefix}{it}")));
        let found = nearest(word, spellings)?;
        let edits = distance(word, &found);
        Some((found, edits))
    }

    /// What is wrong with `word`, which nothing reads, and the directive that it may stand for.
    pub fn diagnose(&self, subject: &Subject, word: &str) -> (DeadReason, String) {
        let (fault, near) = self.diagnose_spelling(subject, word);
        let is_read = |meant: &String| self.reads(meant.trim_end_matches("{LITERAL}"));
        // Beside `CHECK-1`, `CHECK-2` is a prefix and not a count.
        let is_sibling = self
            .prefixes_like(word)
            .iter()
            .any(|prefix| without_digits(prefix) == without_digits(word));
        match rearranged(word).filter(is_read) {
            Some(meant) if !is_sibling => (fault, meant),
            _ => (fault, near),
        }
    }

    fn diagnose_spelling(&self, subject: &Subject, word: &str) -> (DeadReason, String) {
        let stem = without_suffix(word);
        let Some((near, edits)) = self.nearest(word) else {
            return (DeadReason::NeverMatched(stem.into()), format!("COM: {word}"));
        };
        if word.replace('_', "-") == near.replace('_', "-") {
            return (DeadReason::Underscore(word.into()), near);
        }
        let extended = self.longest_prefix_of(word);
        if let Some(prefix) = extended
            && let Some(valid) = suffix_meant(&word[prefix.len()..])
        {
            let meant = if edits <= 2 { near } else { format!("{prefix}{valid}") };
            return (DeadReason::Suffix(word[prefix.len()..].into()), meant);
        }
        let allowed_edits = match without_suffix(&near).len().max(stem.len()) {
            0..5 => 0,
            5..9 => 1,
            _ => 2,
        };
        // `GFX8` beside `GFX9` is another prefix, and no typo.
        if edits <= allowed_edits && without_digits(word) != without_digits(&near) {
            return (DeadReason::Misspelt(stem.into()), near);
        }
        let lengthened = self.prefixes.get(&format!("CHECK-{stem}"));
        let prefix = extended
            .or(lengthened)
            .or_else(|| nearest(stem, self.prefixes_like(stem)));
        let near = format!("{}{}", prefix.map_or("", String::as_str), &word[stem.len()..]);
        match subject.test.matrix {
            Some(_) => (DeadReason::NotAMatrixPrefix(stem.into()), near),
            None => (DeadReason::NotEnabled(stem.into()), near),
        }
    }

    /// The longest prefix that `word` extends with a `-`.
    fn longest_prefix_of(&self, word: &str) -> Option<&String> {
        let mut dashes = word.rmatch_indices('-');
        dashes.find_map(|(end, _)| self.prefixes.get(&word[..end]))
    }

    /// Whether `stem` looks like one of a family with the prefixes that are on.
    pub fn resembles(&self, stem: &str) -> bool {
        let family = |word: &'_ str| word.split(|c: char| !c.is_ascii_alphabetic()).next().map(str::to_owned);
        let is_kin = |known: &String| {
            family(known) == family(stem) || known.len() > 1 && stem.contains(known) || known.contains(stem)
        };
        self.prefixes_like(stem).into_iter().any(is_kin)
    }
}

fn without_digits(word: &str) -> String {
    word.replace(|c: char| c.is_ascii_digit(), "")
}

/// The suffix that this is a misspelling or a compound of.
fn suffix_meant(written: &str) -> Option<&'static str> {
    let is_near = |known: &&str| {
        let known = known.trim_end_matches('-');
        distance(written, known) <= 1 + usize::from(known.len() > 5)
            || known.len() > 4 && written.starts_with(known)
            || written.strip_prefix(known).is_some_and(|rest| rest.starts_with('-'))
    };
    SUFFIXES
        .into_iter()
        .filter(is_near)
        .min_by_key(|known| distance(written, known))
        .map(|known| known.trim_end_matches("-COUNT-"))
}
