//! Keywords that are misspelt, lack their colon, or belong to the other kind of test.

use bstr::ByteSlice;

use super::directives::REMARKS;
use super::evidence::is_prose;
use super::finding::{Fault, Finding};
use super::lines::Head;
use crate::engines::inspect::RULE_NAMES;
use crate::ground::condition::Condition;
use crate::ground::diagnostic::{Span, Text};
use crate::ground::spelling::distance;
use crate::test_files::parse::{keywords, lit};
use crate::test_files::{Subject, features};

/// One edit from a keyword, and also words that a comment may open with.
const ORDINARY_WORDS: [&str; 6] = ["FAIL", "REQUIRED", "SUPPORTED", "DEFINED", "NAME", "EXPECTED"];

/// Whether lit or warpcheck reads this line, whose word has a colon.
pub fn is_live(subject: &Subject, head: &Head) -> bool {
    let word = head.word;
    // lit finds its keywords at the end of any word.
    lit_keywords().any(|keyword| word.ends_with(keyword))
        || word == "NAMES" && head.rest[1..].trim_ascii() == b"any"
        || subject.test.matrix.is_some() && our_keywords().any(|keyword| keyword == word)
}

fn lit_keywords() -> impl Iterator<Item = &'static str> {
    lit::KEYWORDS.iter().filter_map(|keyword| keyword.strip_suffix(':'))
}

fn our_keywords() -> impl Iterator<Item = &'static str> {
    keywords::KEYWORDS.iter().map(|(name, _)| *name)
}

/// LLVM's tests switch a line off with an X, as in `XUN:` and `RUNX:`, or with a word, as in `RUN-DISABLED:`.
fn is_switched_off(word: &str, keyword: &str) -> bool {
    let word = word.to_ascii_uppercase();
    word != keyword && word.strip_prefix('X') == Some(&keyword[1..])
        || word
            .strip_prefix(keyword)
            .is_some_and(|rest| rest.starts_with(['X', '-']))
}

pub fn is_switched_off_keyword(word: &str) -> bool {
    lit_keywords().any(|keyword| is_switched_off(word, keyword))
}

pub fn finding(subject: &Subject, head: &Head) -> Option<Finding> {
    let word = head.word;
    if let Some(finding) = qualified(subject, head) {
        return Some(finding);
    }
    let after_colon = head.rest.trim_start().strip_prefix(b":");
    let text = after_colon.or(head.rest.strip_prefix(b";")).unwrap_or(head.rest);
    let span = head.start..head.span_of(text).start;
    let is_shouted = !word.contains(|c: char| c.is_ascii_lowercase());

    if after_colon.is_none() && !(is_shouted && text.first().is_some_and(u8::is_ascii_whitespace)) {
        return None;
    }
    let is_near = |keyword: &&str| {
        let edits = if after_colon.is_none() {
            0
        } else {
            1 + usize::from(keyword.len() >= 6 && is_shouted)
        };
        !is_switched_off(word, keyword)
            && word.len().abs_diff(keyword.len()) <= edits
            && distance(word, keyword) <= edits
    };
    let keyword = lit_keywords()
        .chain(our_keywords())
        .filter(is_near)
        .min_by_key(|it| distance(word, it))?;
    let text = text.trim_ascii().to_str_lossy();
    let is_plain_typo = is_shouted && after_colon.is_some() && !ORDINARY_WORDS.contains(&word);
    let is_inert = subject.test.matrix.is_none() && keyword != "NAMES" && our_keywords().any(|ours| ours == keyword);
    let is_in_other_case = !is_inert && our_keywords().any(|ours| ours.eq_ignore_ascii_case(word));
    let is_likely = is_shouted && !ORDINARY_WORDS.contains(&word) || is_in_other_case && subject.test.matrix.is_some();
    let is_well_formed = word == keyword && head.rest.starts_with(b":");
    let has_only_a_blank = word == keyword && !is_well_formed;
    let is_meant = fits(subject, keyword, &text, is_likely)
        || is_plain_typo && (subject.test.matrix.is_some() || has_only_a_blank) && !is_prose(text.as_bytes());
    if !is_meant || text.is_empty() || is_inert && !is_well_formed {
        return None;
    }
    Some(if is_inert {
        let advice = Some("replace the RUN lines with a MATRIX line".into());
        Finding {
            advice,
            ..Finding::new(Fault::MatrixOnly(word.into()), span, format!("COM: {word}:"))
        }
    } else if is_well_formed {
        let span = head.span_of(head.rest[1..].trim_ascii_start());
        Finding::new(Fault::Misspelt(text.to_string()), span, "any".into())
    } else {
        let fault = match after_colon {
            _ if word != keyword => Fault::Misspelt,
            Some(_) => Fault::BlankBeforeColon,
            None => Fault::NoColon,
        };
        respelt(head, fault(word.into()), span, keyword)
    })
}

/// A keyword with more before its colon, as in `EXPECT-O2:`, `EXPECT_EQ:` and `BUDGET(k):`.
fn qualified(subject: &Subject, head: &Head) -> Option<Finding> {
    subject.test.matrix.as_ref()?;
    let mut parts = head.word.split(['-', '_']);
    let first = parts.next()?;
    let keyword = our_keywords().find(|keyword| keyword.eq_ignore_ascii_case(first))?;
    let (between, text) = head.rest.split_once_str(":")?;
    let is_joined = first != head.word && between.trim_ascii().is_empty();
    let is_one_word = first == keyword && between.fields().count() == 1;
    let is_remark = parts.any(|part| REMARKS.split(' ').any(|remark| remark == part));
    let written = text.trim_ascii().to_str_lossy();
    let is_meant = fits(subject, keyword, &written, false) || first == keyword && !is_prose(text);
    ((is_joined || is_one_word || head.after_brackets().is_some()) && is_meant && !is_remark).then(|| {
        respelt(
            head,
            Fault::Qualified(keyword.into()),
            head.start..head.span_of(text).start,
            keyword,
        )
    })
}

/// A finding that puts `keyword` and its colon in the place of `span`.
fn respelt(head: &Head, fault: Fault, span: Span, keyword: &str) -> Finding {
    match head.rest[span.end - head.end()..]
        .split_once_str("==")
        .filter(|_| keyword == "EXPECT")
    {
        Some((name, _)) => Finding::new(
            fault,
            span.start..span.end + name.len() + 2,
            format!("{keyword}:{}=", name.as_bstr()),
        ),
        None => Finding::new(fault, span, format!("{keyword}:")),
    }
}

/// An `END.` that is only the tail of a word or a sentence, and hides a keyword from lit.
pub fn early_end(source: Text) -> Option<Finding> {
    let bytes = source.bytes;
    let keyword_in = |text: &[u8]| lit_keywords().find(|keyword| text.contains_str(format!("{keyword}:")));
    let stops_lit = |&at: &usize| {
        let is_last = bytes[at + 4..]
            .iter()
            .find(|byte| !b" \t\r".contains(byte))
            .is_none_or(|&byte| byte == b'\n');
        is_last && keyword_in(&bytes[source.line_at(at).start..at]).is_none()
    };
    let at = bytes
        .find_iter("END.")
        .find(stops_lit)
        .filter(|&at| !crate::ground::comment::starts_comment(bytes, at))?;
    let finding = Finding::new(Fault::EarlyEnd(keyword_in(&bytes[at..])?), at..at + 4, "END".into());
    Some(finding.or("put `END.` in a comment of its own, if lit is to stop here"))
}

/// Whether `text` is what would follow `keyword`. A word that `is_likely` the keyword needs less to show for it.
fn fits(subject: &Subject, keyword: &str, text: &str, is_likely: bool) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_condition = |part: &str| {
        let is_known = |name: &&str| features::is_defined(subject, name);
        part.trim() == "*" || Condition::parse(part).is_ok_and(|it| is_likely || it.names().iter().all(is_known))
    };
    match keyword {
        "RUN" => {
            let has_command = ["%s", "%t", "%clang", "| FileCheck"]
                .iter()
                .any(|sign| text.contains(sign));
            let is_continued = is_likely && (first.starts_with('-') || first == "FileCheck");
            (has_command || is_continued) && (!is_prose(text.as_bytes()) || is_likely && text.contains("| FileCheck"))
        }
        "DEFINE" | "REDEFINE" => text.starts_with("%{"),
        "REQUIRES" | "UNSUPPORTED" | "XFAIL" => text.split(',').all(is_condition),
        "ALLOW_RETRIES" => text.parse::<u32>().is_ok(),
        "MATRIX" => subject.settings().backends().contains_key(first),
        "FLAGS" => text.starts_with('-') && is_likely,
        "NAMES" => distance(text, "any") <= 1 || is_likely && text == "all",
        "WAIVE" => RULE_NAMES.contains(&first),
        "BUDGET" => crate::engines::inspect::Budget::parse(text).is_ok(),
        "LAUNCH" => text.contains("<<<") && (is_likely || !is_prose(text.as_bytes())),
        "BUFFER" => text
            .split_whitespace()
            .nth(1)
            .is_some_and(|second| second.contains('[')),
        "EXPECT" => {
            let assigns = text
                .split_once('=')
                .is_some_and(|(name, _)| name.split_whitespace().count() == 1);
            assigns && (is_likely || subject.test.matrix.is_some())
        }
        _ => is_likely && !is_prose(text.as_bytes()),
    }
}
