//! How sure it is that a comment which opens with an unknown word was meant as a check.

use super::evidence::{has_pattern_syntax, is_code, is_prose};
use super::vocabulary::Vocabulary;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Certain,
    /// Certain next to a check, and otherwise if its text matches the output.
    BesideACheck,
    IfInOutput,
}

/// A comment whose first word nothing reads.
pub struct UnreadLine<'a> {
    pub word: &'a str,
    /// The word without its suffix.
    pub stem: &'a str,
    /// The directive that it may stand for.
    pub near: &'a str,
    pub text: &'a [u8],
    pub has_colon: bool,
    /// The word is in capitals, or nearly.
    pub is_shouted: bool,
    /// The word is a slip away from a directive. Otherwise it could be a prefix that is not on.
    pub is_typo: bool,
    pub vocabulary: &'a Vocabulary,
}

/// `None` for a line that is no check. The first rule that applies decides.
pub fn certainty(line: &UnreadLine) -> Option<Certainty> {
    type Rule = (fn(&UnreadLine) -> bool, Option<Certainty>);
    const RULES: [Rule; 11] = [
        (may_be_enabled_out_of_sight, None),
        (is_a_heading, None),
        (is_a_sentence_about_a_directive, None),
        (has_a_suffix, Some(Certainty::Certain)),
        (is_spelt_like_check, Some(Certainty::Certain)),
        (is_a_typo_of_a_compound, Some(Certainty::Certain)),
        (is_a_labelled_remark, Some(Certainty::IfInOutput)),
        (has_a_pattern, Some(Certainty::Certain)),
        (is_a_typo_in_capitals, Some(Certainty::Certain)),
        (is_a_typo_with_a_hyphen, Some(Certainty::Certain)),
        (is_code_under_a_kindred_prefix, Some(Certainty::Certain)),
    ];
    match RULES.iter().find(|(applies, _)| applies(line)) {
        Some(&(_, certainty)) => certainty,
        // `SM90: wgmma`
        None => Some(Certainty::BesideACheck),
    }
}

/// `GFX9: v_add`, where a script that may call FileCheck is given the test.
fn may_be_enabled_out_of_sight(line: &UnreadLine) -> bool {
    !line.is_typo && line.vocabulary.is_open
}

/// `Check-list: one, two`
fn is_a_heading(line: &UnreadLine) -> bool {
    !line.is_typo && !line.is_shouted && line.stem == line.word
}

/// `GFX9-NEXT would be too strict here`
fn is_a_sentence_about_a_directive(line: &UnreadLine) -> bool {
    !line.has_colon && is_prose(line.text)
}

/// `GFX9-NEXT: anything`
fn has_a_suffix(line: &UnreadLine) -> bool {
    line.stem != line.word
}

/// `CHECK-GFX9: anything` and `CHEKC: anything`, but not `CHECKS: none`.
fn is_spelt_like_check(line: &UnreadLine) -> bool {
    let starts_like_it = line.word.starts_with("CHECK") && line.word != "CHECKS";
    line.is_shouted && (starts_like_it || line.is_typo && line.near.starts_with("CHECK"))
}

/// `GCN-NETX: anything`
fn is_a_typo_of_a_compound(line: &UnreadLine) -> bool {
    line.is_typo && line.is_shouted && line.word.contains(['-', '_'])
}

/// `ABI: the result is in r0`
fn is_a_labelled_remark(line: &UnreadLine) -> bool {
    is_prose(line.text)
}

/// `SM90: add {{.*}}`
fn has_a_pattern(line: &UnreadLine) -> bool {
    has_pattern_syntax(line.text) && !line.vocabulary.prefixes.is_empty()
}

/// `COOMON: ret`
fn is_a_typo_in_capitals(line: &UnreadLine) -> bool {
    line.is_typo && line.is_shouted
}

/// `check-next: ret`
fn is_a_typo_with_a_hyphen(line: &UnreadLine) -> bool {
    line.is_typo && line.word.contains('-')
}

/// `GFX8: v_add_f32`, where `GFX9` is on.
fn is_code_under_a_kindred_prefix(line: &UnreadLine) -> bool {
    line.is_shouted && is_code(line.text) && line.vocabulary.resembles(line.stem)
}
