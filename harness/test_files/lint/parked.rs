//! Remarks, and lines that are switched off on purpose. Each spelling here is one that no slip of a finger gives.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::Page;
use super::lines::Head;
use super::vocabulary::Vocabulary;
use crate::test_files::parse::keywords::Keyword;
use crate::test_files::parse::lit::possible_prefixes;
use crate::test_files::parse::prefix::without_suffix;

/// Words that open a remark. As a part of a prefix, as in `FIXME-GFX9`, they switch a check off.
const REMARKS: &str = "FIXME TODO XXX NOTE NOTES NB HACK BUG DISABLED DISABLE SKIP SKIPPED BROKEN COM COMMENT";
/// These open a remark too, but only when they stand alone.
const HEADINGS: &str = "WARNING IMPORTANT CAUTION ATTENTION INFO SEE REF URL AUTHOR LICENSE COPYRIGHT EXAMPLE USAGE \
    PURPOSE SUMMARY DESCRIPTION REASON TEST CASE UTC_ARGS SAFETY PS TBD WIP";
/// Before `CHECK`, these switch it off. Before another prefix they make a new one, as in `NO-FMA`.
const NEGATIONS: [&str; 5] = ["NO", "NOT", "DONT", "OFF", "IGNORE"];

pub struct Parked<'a> {
    vocabulary: &'a Vocabulary,
    /// The prefixes of RUN lines that are switched off.
    prefixes: BTreeSet<String>,
}

impl<'a> Parked<'a> {
    pub fn new(page: &Page, vocabulary: &'a Vocabulary, heads: &[Head]) -> Self {
        let mut commands = Vec::<String>::new();
        for head in heads.iter().filter(|head| head.has_colon()) {
            let is_parked = is_switched_off(head.word, Keyword::Run) || has_remark_word(head.word);
            if !is_parked || page.table.named_in(head.start..head.end() + head.rest.len()).is_some() {
                continue;
            }
            match commands.last_mut() {
                Some(open) if open.ends_with('\\') => *open += &head.rest.to_str_lossy(),
                _ => commands.push(head.rest.to_str_lossy().into_owned()),
            }
        }
        let prefixes = commands.iter().flat_map(|command| prefixes_of(command)).collect();
        Self { vocabulary, prefixes }
    }

    /// Whether a line that opens with `word` is a remark, or is off on purpose.
    pub fn has(&self, word: &str) -> bool {
        let stem = without_suffix(word);
        let is_parked_keyword = stem == word && Keyword::all().any(|keyword| is_parked_keyword(word, keyword));
        has_remark_word(stem)
            || is_listed(HEADINGS, word)
            || is_parked_keyword
            || self.prefixes.contains(stem)
            || self.is_crossed_out(word)
            || is_negated_check(stem)
            || is_broken_check(stem)
    }

    /// `XCHECK`, `CHECKx`, `CHECKx-NEXT`, `CHECK-NEXTx` and `XXXXX`.
    fn is_crossed_out(&self, word: &str) -> bool {
        const CROSSES: [char; 2] = ['X', 'x'];
        let stem = without_suffix(word);
        let is_on = |prefix: &str| self.vocabulary.prefixes.contains(prefix);
        let is_overwritten = stem.len() >= 3 && stem.trim_matches(CROSSES).is_empty();
        let is_crossed_before = stem.starts_with(CROSSES) && is_on(stem[1..].trim_start_matches(['X', 'x', '-']));
        let is_crossed_after = |word: &str| word.ends_with(CROSSES) && self.vocabulary.reads(&word[..word.len() - 1]);
        is_overwritten || is_crossed_before || is_crossed_after(stem) || is_crossed_after(word)
    }
}

/// The prefixes that a command would give to FileCheck.
fn prefixes_of(command: &str) -> Vec<String> {
    let mut prefixes = Vec::new();
    for option in command.split("-check-prefix").skip(1) {
        let value = option.trim_start_matches("es").trim_start_matches(['=', ' ']);
        let list = value.split_whitespace().next().unwrap_or_default();
        prefixes.extend(possible_prefixes(list).map(str::to_owned));
    }
    if prefixes.is_empty() && command.contains("FileCheck") && command.contains("%s") {
        prefixes.push("CHECK".into());
    }
    prefixes
}

/// `NO_CHECK` and `DONT-CHECK`.
fn is_negated_check(stem: &str) -> bool {
    let mut rests = NEGATIONS.iter().filter_map(|negation| stem.strip_prefix(negation));
    rests.any(|rest| rest.trim_start_matches(['_', '-']).starts_with("CHECK"))
}

/// `C_HECK` and `CH-ECK`.
fn is_broken_check(stem: &str) -> bool {
    !stem.starts_with("CHECK") && stem.replacen(['_', '-'], "", 1).starts_with("CHECK")
}

/// `XUN:`, `RUNX:`, `R_UN:` and `RUN-DISABLED:`.
pub fn is_switched_off(word: &str, keyword: Keyword) -> bool {
    let name = keyword.name();
    let word = word.to_ascii_uppercase();
    if word == name {
        return false;
    }
    let is_overwritten = word.strip_prefix('X') == Some(&name[1..]);
    let is_extended = word.strip_prefix(name).is_some_and(|rest| rest.starts_with(['X', '-']));
    let is_broken = !word.ends_with('_') && word.replacen('_', "", 1) == name;
    is_overwritten || is_extended || is_broken
}

/// `EXPECT-O2:` is a mistake, so one of our keywords is off only behind a cross or a negation, as in `NO_EXPECT:`.
fn is_parked_keyword(word: &str, keyword: Keyword) -> bool {
    if !keyword.is_ours() {
        return is_switched_off(word, keyword);
    }
    let Some(before) = word.strip_suffix(keyword.name()) else {
        return false;
    };
    NEGATIONS.contains(&before.trim_end_matches(['_', '-']))
}

/// Whether a word of `text` marks a remark, as in `FIXME-GFX9` or `TODO: later`.
pub fn has_remark_word(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(|word| is_listed(REMARKS, word))
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}
