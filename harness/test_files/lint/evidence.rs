//! Tells the text of a pattern from prose.

use bstr::ByteSlice;

use crate::engines::matcher::first_match;
use crate::ground::diagnostic::Text;

/// Common in sentences about tests, and in no instruction.
const ENGLISH: &str = "the an is are was were be been this that these those it its we you they has have had does \
    doesn't don't isn't can can't cannot will won't would should must may might need needs needed because since but \
    which when where whether why how than then there here above below only also just lines line directive directives \
    checks prefix prefixes tests of for with without as uses used ensures means";

/// Plain words that only code has.
const TYPES: [&str; 8] = ["void", "ptr", "float", "double", "half", "undef", "poison", "nounwind"];

pub fn has_pattern_syntax(text: &[u8]) -> bool {
    let encloses = |open, close| {
        text.split_once_str(open)
            .is_some_and(|(_, rest)| rest.contains_str(close))
    };
    encloses("{{", "}}") || encloses("[[", "]]")
}

fn is_english(word: &[u8]) -> bool {
    ENGLISH
        .split(' ')
        .any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

pub fn has_english(text: &str) -> bool {
    let mut words = text.split_whitespace();
    words.any(|word| is_english(word.trim_end_matches(['.', ',', ':', ';', '?', '!']).as_bytes()))
}

pub fn is_prose(text: &[u8]) -> bool {
    let words: Vec<_> = text
        .fields()
        .take(40)
        .map(|word| word.trim_end_with(|c| ".,:;?!".contains(c)))
        .collect();
    let is_plain = |word: &[u8]| {
        word.iter()
            .all(|byte| byte.is_ascii_alphabetic() || b"'-".contains(byte))
    };
    let has_type = words
        .iter()
        .any(|word| TYPES.iter().any(|name| name.as_bytes() == *word));
    let english = words.iter().filter(|word| is_english(word)).count();
    let is_sentence = words.len() >= 3 && !has_type && words.iter().all(|word| is_plain(word));
    if has_pattern_syntax(text) {
        english >= 2
    } else {
        english >= 1 || is_sentence
    }
}

/// Whether it names a value or a symbol, or opens with an opcode such as `ld.global` or `v_mov_b32`.
pub fn is_code(text: &[u8]) -> bool {
    let is_joined = |word: &[u8]| {
        word.windows(2)
            .any(|pair| b"._".contains(&pair[0]) && pair[1].is_ascii_lowercase())
    };
    let has_sigil = text
        .windows(2)
        .any(|pair| b"%@".contains(&pair[0]) && !pair[1].is_ascii_whitespace());
    !is_prose(text) && (has_sigil || text.starts_with(b"ret ") || text.fields().next().is_some_and(is_joined))
}

/// Whether `pattern` would have matched, other than in an echo of its own comment, which opens with `word`.
pub fn is_in_output(word: &[u8], pattern: &[u8], output: &[u8]) -> bool {
    // A word or two turn up anywhere by chance, so they must open an instruction.
    let is_slight = pattern.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b' ') || pattern.len() < 4;
    let (before, after) = if is_slight {
        ("{{(^ ?|= )}}", "{{([ .;]|$)}}")
    } else {
        ("", "")
    };
    let placed = [before.as_bytes(), pattern, after.as_bytes()].concat();
    let is_echo = |bytes: &[u8], at| bytes[Text { name: "", bytes }.line_at(at)].contains_str(word);
    pattern.iter().any(u8::is_ascii_alphabetic)
        && first_match(&placed, output).is_some_and(|found| !is_echo(output, found.start))
}
