//! The prefixes that something reads in a file, and what a word that is not among them may stand for.

use std::collections::BTreeSet;

use super::calls::Calls;
use super::finding::Fault;
use crate::engines::matcher::SUFFIXES;
use crate::ground::spelling::{distance, nearest};
use crate::test_files::Subject;
use crate::test_files::parse::matrix::MatrixTest;
use crate::test_files::parse::prefix::without_suffix;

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

    pub fn of_script(subject: &Subject, calls: &Calls) -> Self {
        let options = || calls.calls.iter().map(|call| &call.options);
        let unseen = calls
            .is_open
            .then(|| subject.test.lit.words().chain(["CHECK"]))
            .into_iter()
            .flatten();
        let unseen = unseen.filter(|word| word.starts_with(|c: char| c.is_ascii_uppercase()));
        let prefixes_where = |never: bool| -> BTreeSet<_> {
            options()
                .filter(|it| it.never == never)
                .flat_map(|it| it.check_prefixes())
                .map(str::to_owned)
                .collect()
        };
        Self {
            with_never: Some(&prefixes_where(true) - &prefixes_where(false)),
            prefixes: options()
                .flat_map(|it| it.check_prefixes())
                .chain(unseen)
                .map(str::to_owned)
                .collect(),
            comments: options()
                .flat_map(|it| it.comment_prefixes.iter().cloned())
                .chain(["COM".into()])
                .collect(),
            has_never: subject.test.has_never_suffix(),
            is_open: calls.is_open,
            tests_the_matcher: calls.calls.iter().any(|call| call.is_under_test),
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
            .prefixes
            .iter()
            .flat_map(|prefix| suffixes.iter().map(move |it| format!("{prefix}{it}")));
        nearest(word, spellings)
            .map(|found| (distance(word, &found), found))
            .map(|(edits, found)| (found, edits))
    }

    /// What is wrong with `word`, which nothing reads, and the directive that it may stand for.
    pub fn diagnose(&self, subject: &Subject, word: &str) -> (Fault, String) {
        let stem = without_suffix(word);
        let Some((near, edits)) = self.nearest(word) else {
            return (Fault::NeverMatched(stem.into()), format!("COM: {word}"));
        };
        let letters = |word: &str| word.replace(|c: char| c.is_ascii_digit(), "");
        let allowed = [5, 9]
            .iter()
            .filter(|&&length| without_suffix(&near).len().max(stem.len()) >= length)
            .count();
        let extended = self
            .prefixes
            .iter()
            .filter(|it| word.strip_prefix(*it).is_some_and(|it| it.starts_with('-')));
        let split = extended
            .max_by_key(|prefix| prefix.len())
            .map(|prefix| word.split_at(prefix.len()));
        if word.replace('_', "-") == near.replace('_', "-") {
            (Fault::Underscore(word.into()), near)
        } else if let Some((prefix, suffix)) = split
            && let Some(valid) = suffix_meant(suffix)
        {
            (
                Fault::Suffix(suffix.into()),
                if edits <= 2 { near } else { format!("{prefix}{valid}") },
            )
        } else if edits <= allowed && letters(word) != letters(&near) {
            (Fault::Misspelt(stem.into()), near)
        } else {
            let shortened = self.prefixes.get(&format!("CHECK-{stem}"));
            let prefix = split
                .map(|(prefix, _)| prefix)
                .or(shortened.or(nearest(stem, &self.prefixes)).map(String::as_str));
            let near = format!("{}{}", prefix.unwrap_or_default(), &word[stem.len()..]);
            let fault = if subject.test.matrix.is_some() {
                Fault::NotAMatrixPrefix
            } else {
                Fault::NotEnabled
            };
            (fault(stem.into()), near)
        }
    }

    /// Whether `stem` looks like one of a family with the prefixes that are on.
    pub fn resembles(&self, stem: &str) -> bool {
        let family = |word: &'_ str| word.split(|c: char| !c.is_ascii_alphabetic()).next().map(str::to_owned);
        let is_kin = |known: &String| {
            family(known) == family(stem) || known.len() > 1 && stem.contains(known) || known.contains(stem)
        };
        self.prefixes.iter().any(is_kin)
    }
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
