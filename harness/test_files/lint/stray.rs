//! Directives that are spelt well enough, and stand where they do not count: behind punctuation, code or a directive.

use bstr::ByteSlice;

use super::Page;
use super::evidence::{has_english, is_prose};
use super::finding::{DeadCheck, DeadReason, Remedy};
use super::forms::fits;
use super::keywords::nearest_keyword;
use super::parked::has_remark_word;
use super::vocabulary::Vocabulary;
use crate::engines::matcher::is_word_byte;
use crate::ground::comment;
use crate::ground::diagnostic::Span;
use crate::test_files::parse::keywords::Keyword;
use crate::test_files::parse::table::TableEntry;

/// Words before a keyword that make a quotation of it.
const QUOTING_WORDS: [&str; 12] = [
    "as", "had", "see", "e.g", "like", "was", "old", "no", "not", "use", "try", "example",
];

/// The longest word that is looked at, and the furthest that it may be into its line.
const LONGEST_WORD: usize = 64;
const FURTHEST_COLUMN: usize = 4096;

pub fn findings(page: &Page, vocabulary: &Vocabulary) -> Vec<DeadCheck> {
    let bytes = page.source.bytes;
    let mut findings = Vec::new();
    for colon in memchr::memchr_iter(b':', bytes) {
        let before = bytes[..colon].iter().rev().take(LONGEST_WORD);
        let length = before.take_while(|&&byte| is_word_byte(byte)).count();
        let written = bytes[colon - length..colon].to_str_lossy();
        let word = written.trim_start_matches('-');
        let span = colon - word.len()..colon;
        if !word.starts_with(|c: char| c.is_ascii_uppercase()) || page.table.named_in(span.clone()).is_some() {
            continue;
        }
        if word.len() < length && vocabulary.reads(word) && !vocabulary.tests_the_matcher {
            findings.extend(dashed_check(page, word, colon - length..colon));
        } else if page.subject.test.matrix.is_some() {
            findings.extend(stray_keyword(page, word, span));
        }
    }
    findings
}

/// `//-CHECK: ret`, where the matcher takes the dash for a part of the word.
fn dashed_check(page: &Page, word: &str, span: Span) -> Option<DeadCheck> {
    let line = page.source.line_at(span.start);
    let start = comment::text_start(&page.source.bytes[line.clone()], page.marker)?;
    if line.start + start != span.start {
        return None;
    }
    Some(DeadCheck::new(DeadReason::Dashed(word.into()), span, word.into()))
}

fn stray_keyword(page: &Page, word: &str, span: Span) -> Option<DeadCheck> {
    let bytes = page.source.bytes;
    let keyword = nearest_keyword(word, true).filter(|keyword| keyword.is_ours())?;
    let is_exact = word == keyword.name();
    let line = page.source.line_at(span.start);
    if span.start - line.start > FURTHEST_COLUMN || word.contains(char::is_lowercase) || word.starts_with('X') {
        return None;
    }
    let before = &bytes[line.start..span.start];
    let text = bytes[span.end + 1..line.end].to_str_lossy();
    let text = text.trim().trim_end_matches("*/").trim_end();
    let comment = comment::text_start(&bytes[line.clone()], page.marker).filter(|&start| start <= before.len());
    // `keywords` has the message for a typo in the first word of a comment.
    if text.is_empty() || comment == Some(before.len()) && !is_exact {
        return None;
    }
    let earlier = page.table.named_in(line.start..span.start);
    let lead = match (earlier, comment) {
        (Some(entry), _) if is_in_pattern(page, entry, span.start) => return None,
        (Some(entry), _) => &bytes[entry.name.end..span.start],
        (None, _) if is_in_code(before, text, comment.is_some()) => return None,
        (None, Some(start)) => &before[start..],
        (None, None) => before,
    };
    if !is_meant(page, keyword, &lead.to_str_lossy(), text, earlier.is_some()) {
        return None;
    }
    let marker = if page.marker.is_empty() { "//" } else { page.marker };
    let step = format!("put `{marker} {}: {text}` on a line of its own", keyword.name());
    let finding = DeadCheck::with_remedy(DeadReason::Stray(word.into()), span, Remedy::Do(step));
    Some(finding.or("put `COM:` before it, if it is off on purpose"))
}

/// A positive check fails by itself if the output lacks such text. A negative one needs a comment to show a mistake.
fn is_in_pattern(page: &Page, entry: &TableEntry, offset: usize) -> bool {
    let Some(check) = entry.check() else {
        return false;
    };
    let before = page.source.bytes.get(check.pattern.start..offset).unwrap_or_default();
    let has_comment = [" //", " ;", " /*"].iter().any(|marker| before.contains_str(marker));
    !check.kind.is_negative() || !has_comment
}

/// A string or a label. A line that opens with `#` may be code, though it reads as a comment.
fn is_in_code(before: &[u8], text: &str, has_comment: bool) -> bool {
    let may_be_code = !has_comment || before.trim_ascii_start().starts_with(b"#") && !before.contains_str("//");
    may_be_code && (comment::ends_in_string(before) || before.contains_str("case ") || text.ends_with([';', '{']))
}

/// Whether the keyword is a directive, and not the subject of a sentence. `lead` is what its comment has before it.
fn is_meant(page: &Page, keyword: Keyword, lead: &str, text: &str, follows_directive: bool) -> bool {
    let own_lead = lead.rsplit("//").next().unwrap_or_default();
    let is_commented_out = !follows_directive && lead.contains("COM:");
    if is_commented_out || has_remark_word(own_lead) || lead.ends_with('`') {
        return false;
    }
    let used = text.split("//").next().unwrap_or_default().trim();
    let has_its_form = fits(page.subject, keyword, used, true);
    let mut words: Vec<_> = own_lead.split_whitespace().collect();
    words.retain(|word| word.contains(char::is_alphabetic));
    if words.is_empty() {
        return has_its_form || !is_prose(used.as_bytes());
    }
    let is_quoting = |word: &&str| {
        let word = word.trim_matches(|c: char| !c.is_alphabetic());
        QUOTING_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
    };
    if !follows_directive && words.iter().any(is_quoting) {
        return false;
    }
    // Nearly any word fits these keywords, so at the end of a sentence their form shows nothing.
    let has_loose_form = matches!(
        keyword,
        Keyword::Matrix | Keyword::Flags | Keyword::Names | Keyword::Exports
    );
    if has_loose_form && words.len() > 2 && !follows_directive {
        return false;
    }
    has_its_form && (keyword == Keyword::Waive || !has_english(used))
}
