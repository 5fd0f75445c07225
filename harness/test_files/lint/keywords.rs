//! Keywords that are misspelt, lack their colon, or belong to the other kind of test.

use bstr::ByteSlice;

use super::Page;
use super::evidence::is_prose;
use super::finding::{DeadCheck, DeadReason};
use super::forms::fits;
use super::lines::Head;
use super::parked::{has_remark_word, is_switched_off};
use crate::ground::comment::starts_comment;
use crate::ground::diagnostic::Span;
use crate::ground::spelling::{distance, nearest};
use crate::test_files::Subject;
use crate::test_files::parse::keywords::Keyword;
use crate::test_files::parse::limits;
use crate::test_files::parse::matrix::MatrixTest;

/// One edit from a keyword, and also words that a comment may open with.
const ORDINARY_WORDS: [&str; 7] = ["AXES", "FAIL", "REQUIRED", "SUPPORTED", "DEFINED", "NAME", "EXPECTED"];

/// Whether `word` is spelt as a keyword of this kind of test. lit finds its own at the end of any word.
pub fn is_keyword_of(subject: &Subject, word: &str) -> bool {
    let is_lits = Keyword::OF_LIT.iter().any(|keyword| word.ends_with(keyword.name()));
    is_lits || subject.test.matrix.is_some() && Keyword::named(word).is_some()
}

/// For a line that is not read.
pub fn finding(subject: &Subject, head: &Head) -> Option<DeadCheck> {
    if let Some(finding) = qualified(subject, head) {
        return Some(finding);
    }
    let word = head.word;
    let after_colon = head.rest.trim_start().strip_prefix(b":");
    let has_colon = after_colon.is_some();
    let text = after_colon.or(head.rest.strip_prefix(b";")).unwrap_or(head.rest);
    let span = head.start..head.span_of(text).start;
    let stands_apart = text.first().is_some_and(u8::is_ascii_whitespace);
    if !(has_colon || is_shouted(word) && stands_apart) {
        return None;
    }
    let keyword = nearest_keyword(word, has_colon)?;
    let text = text.trim_ascii().to_str_lossy();
    if text.is_empty() || !is_meant(subject, head, keyword, &text) {
        return None;
    }
    let is_well_formed = word == keyword.name() && head.rest.starts_with(b":");
    if is_inert(subject, keyword) {
        if !is_well_formed {
            return None;
        }
        let finding = DeadCheck::new(DeadReason::MatrixOnly(word.into()), span, format!("COM: {word}:"));
        return Some(finding.or("replace the RUN lines with a MATRIX line"));
    }
    if is_well_formed {
        return names_in_run_test(head, &text);
    }
    let fault = if word != keyword.name() {
        DeadReason::Misspelt(word.into())
    } else if has_colon {
        DeadReason::BlankBeforeColon(word.into())
    } else {
        DeadReason::NoColon(word.into())
    };
    Some(respelt(head, fault, span, keyword))
}

/// A RUN test passes over a NAMES line that does not say `any`.
fn names_in_run_test(head: &Head, text: &str) -> Option<DeadCheck> {
    if text == "any" {
        return None;
    }
    let span = head.span_of(head.rest[1..].trim_ascii_start());
    Some(DeadCheck::new(DeadReason::Misspelt(text.into()), span, "any".into()))
}

fn is_shouted(word: &str) -> bool {
    !word.contains(|c: char| c.is_ascii_lowercase())
}

/// Whether the keyword does nothing in this kind of test.
fn is_inert(subject: &Subject, keyword: Keyword) -> bool {
    subject.test.matrix.is_none() && keyword.is_ours() && keyword != Keyword::Names
}

/// The keyword that `word` is, or is a slip away from.
pub fn nearest_keyword(word: &str, has_colon: bool) -> Option<Keyword> {
    let is_near = |keyword: &Keyword| {
        let name = keyword.name();
        let edits = if !has_colon {
            0
        } else if name.len() >= 6 && is_shouted(word) {
            2
        } else {
            1
        };
        word.len().abs_diff(name.len()) <= edits && distance(word, name) <= edits && !is_switched_off(word, *keyword)
    };
    Keyword::all()
        .filter(is_near)
        .min_by_key(|keyword| distance(word, keyword.name()))
}

/// Whether the line was meant as `keyword`, with `text` after its colon.
fn is_meant(subject: &Subject, head: &Head, keyword: Keyword, text: &str) -> bool {
    let word = head.word;
    let is_matrix = subject.test.matrix.is_some();
    let is_unusual = is_shouted(word) && !ORDINARY_WORDS.contains(&word);
    let is_in_other_case = is_matrix && keyword.is_ours() && keyword.name().eq_ignore_ascii_case(word);
    if fits(subject, keyword, text, is_unusual || is_in_other_case) {
        return true;
    }
    // In a RUN test, any other word in capitals may be a check prefix.
    let has_only_a_blank = word == keyword.name() && !head.rest.starts_with(b":");
    let has_colon = head.rest.trim_start().starts_with(b":");
    is_unusual && has_colon && (is_matrix || has_only_a_blank) && !is_prose(text.as_bytes())
}

/// A keyword with more before its colon, as in `EXPECT-02:`, `EXPECT_EQ:` and `BUDGET(k):`.
fn qualified(subject: &Subject, head: &Head) -> Option<DeadCheck> {
    let matrix = subject.test.matrix.as_ref()?;
    let first = head.word.split(['-', '_']).next()?;
    let opens_word = |keyword: &Keyword| {
        if keyword.is_ours() {
            keyword.name().eq_ignore_ascii_case(first)
        } else {
            keyword.takes_limits() && keyword.name() == first
        }
    };
    let keyword = Keyword::all().find(opens_word)?;
    let (between, text) = head.rest.split_once_str(":")?;
    let is_exact = first == keyword.name();
    let is_joined = first != head.word && between.trim_ascii().is_empty();
    let is_one_word = is_exact && between.fields().count() == 1;
    let is_qualified = is_joined || is_one_word || head.after_brackets().is_some();
    let is_meant = fits(subject, keyword, &text.trim_ascii().to_str_lossy(), false) || is_exact && !is_prose(text);
    if !is_qualified || !is_meant || has_remark_word(head.word) {
        return None;
    }
    let span = head.start..head.span_of(text).start;
    if is_joined
        && keyword.takes_limits()
        && let Some((written, meant)) = meant_limits(matrix, &head.word[first.len() + 1..])
    {
        let correction = format!("{}-{meant}:", keyword.name());
        let fault = match written {
            Some(word) => DeadReason::NotALimit(word),
            None => DeadReason::Misspelt(head.word.into()),
        };
        return Some(DeadCheck::new(fault, span, correction));
    }
    Some(respelt(
        head,
        DeadReason::Qualified(keyword.name().into()),
        span,
        keyword,
    ))
}

/// The limits that `written` is a slip for, with the first of its words that is no limit.
fn meant_limits(matrix: &MatrixTest, written: &str) -> Option<(Option<String>, String)> {
    let backends: Vec<_> = matrix.targets.iter().map(|target| &*target.backend).collect();
    let mut valid = limits::value_words(&backends);
    valid.extend(backends.iter().map(|backend| backend.name.to_uppercase()));
    let mut wrong = None;
    let mut meant = Vec::new();
    for word in written.split('-') {
        let capitals = word.to_uppercase();
        if capitals.contains("LLVM") && word.ends_with(|c: char| c.is_ascii_digit()) {
            meant.push(capitals.replace("LLVM_", "LLVM"));
            continue;
        }
        let near = nearest(&capitals, &valid).filter(|near| distance(&capitals, near) <= 1)?;
        if *near != word {
            wrong.get_or_insert_with(|| word.to_owned());
        }
        meant.push(near.clone());
    }
    Some((wrong, meant.join("-")))
}

/// A finding that puts `keyword` and its colon in the place of `span`.
fn respelt(head: &Head, fault: DeadReason, span: Span, keyword: Keyword) -> DeadCheck {
    let text = &head.rest[span.end - head.end()..];
    if keyword == Keyword::Expect
        && let Some((buffer, _)) = text.split_once_str("==")
    {
        let span = span.start..span.end + buffer.len() + "==".len();
        return DeadCheck::new(fault, span, format!("EXPECT:{}=", buffer.as_bstr()));
    }
    DeadCheck::new(fault, span, format!("{}:", keyword.name()))
}

/// An `END.` that is only the tail of a word or a sentence, and hides a keyword from lit.
pub fn early_end(page: &Page) -> Option<DeadCheck> {
    let end = page.table.end.clone()?;
    if starts_comment(page.source.bytes, end.start) {
        return None;
    }
    let unread = &page.source.bytes[end.end..];
    let mut names = Keyword::OF_LIT.into_iter().map(Keyword::name);
    let hidden = names.find(|name| unread.contains_str(format!("{name}:")))?;
    let finding = DeadCheck::new(DeadReason::EarlyEnd(hidden), end, "END".into());
    Some(finding.or("put `END.` in a comment of its own, if lit is to stop here"))
}
