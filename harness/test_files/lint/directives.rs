//! Judges the word that opens each comment: a directive, prose, or a directive gone wrong.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::evidence::{has_pattern_syntax, is_code, is_prose};
use super::finding::{Fault, Finding};
use super::keywords;
use super::lines::{Head, comment_marker, heads};
use super::vocabulary::Vocabulary;
use crate::test_files::Subject;
use crate::test_files::parse::prefix::{self, without_suffix};

/// Words that open a remark. As a part of a prefix, as in `FIXME-GFX9`, they switch a check off on purpose.
pub const REMARKS: &str = "FIXME TODO XXX NOTE NOTES NB HACK BUG DISABLED DISABLE SKIP SKIPPED BROKEN COM COMMENT";
/// These open a remark too, but only when they stand alone.
const HEADINGS: &str = "WARNING IMPORTANT CAUTION ATTENTION INFO SEE REF URL AUTHOR LICENSE COPYRIGHT EXAMPLE USAGE \
    PURPOSE SUMMARY DESCRIPTION REASON TEST CASE UTC_ARGS SAFETY PS TBD WIP";

/// How sure it is that a line was meant as a directive.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    Certain,
    /// Certain next to a directive, and otherwise if its text matches the output.
    Neighbour,
    Output,
}

pub fn findings(subject: &Subject, source: &[u8], vocabulary: &Vocabulary) -> Vec<Finding> {
    let marker = comment_marker(subject, source);
    let (mut live_rows, mut suspects, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    let mut judge = Judge {
        subject,
        vocabulary,
        diagnoses: FxHashMap::default(),
    };
    for head in heads(source, marker) {
        let has_colon = head.rest.starts_with(b":") || head.rest.starts_with(b"{LITERAL}:");
        if has_colon && vocabulary.reads(head.word) {
            live_rows.push(head.row);
        } else if has_colon && (vocabulary.comments.contains(head.word) || keywords::is_live(subject, &head)) {
        } else if let Some(finding) = (head.is_comment || marker.is_empty())
            .then(|| keywords::finding(subject, &head))
            .flatten()
        {
            findings.push(finding);
        } else if !vocabulary.tests_the_matcher {
            suspects.extend(
                judge
                    .line(&head)
                    .map(|(finding, evidence)| (finding, evidence, head.row)),
            );
        }
    }
    let is_live = |row: usize| live_rows.binary_search(&row).is_ok();
    for (finding, evidence, row) in &mut suspects {
        if *evidence == Evidence::Certain
            || *evidence == Evidence::Neighbour && (is_live(*row + 1) || is_live(row.wrapping_sub(1)))
        {
            finding.needs_match = None;
        }
    }
    findings.extend(suspects.into_iter().map(|(finding, ..)| finding));
    findings
}

struct Judge<'a> {
    subject: &'a Subject<'a>,
    vocabulary: &'a Vocabulary,
    diagnoses: FxHashMap<&'a str, (Fault, String)>,
}

impl<'a> Judge<'a> {
    fn line(&mut self, head: &Head<'a>) -> Option<(Finding, Evidence)> {
        let (mut finding, evidence, text) = if self.vocabulary.reads(head.word) || self.is_matrix_prefix(head) {
            self.split(head, head.word).or_else(|| malformed(head))?
        } else {
            self.unread(head)?
        };
        // Outside a comment, a bare word is code or data.
        let is_marked = head.word.contains('-') || head.word.starts_with("CH") && head.rest.starts_with(b":");
        let has_text = !text.is_empty() || head.word.ends_with("EMPTY");
        finding.needs_match = Some(head.span_of(text));
        (has_text && (head.is_comment || is_marked && evidence == Evidence::Certain)).then_some((finding, evidence))
    }

    /// The parts of a directive, joined by something other than `-`, as in `CHECK NEXT:` and `CHECK(O2):`.
    fn split(&self, head: &Head<'a>, first: &str) -> Option<(Finding, Evidence, &'a [u8])> {
        let (between, text) = head.rest.split_once_str(":")?;
        let between = between
            .to_str()
            .ok()
            .filter(|it| it.len() <= 64 && !it.trim_ascii().is_empty())?;
        let matrix = self.subject.test.matrix.as_ref();
        let is_joint = |c: char| !c.is_ascii() || " \t-.,/()[]<>".contains(c);
        let joined = |parts: &str| {
            let parts = parts.split(is_joint).filter(|part| !part.is_empty());
            let stem = without_suffix(first);
            parts.fold(stem.to_owned(), |all, part| all + "-" + part) + &first[stem.len()..]
        };
        let is_valid = |directive: &String| {
            self.vocabulary.reads(directive)
                || matrix.is_some_and(|it| prefix::is_valid(directive, &it.targets, self.subject.settings()))
        };
        // Axis values are in lower case everywhere else.
        let capitals = matrix.map(|_| joined(&between.to_ascii_uppercase()));
        let directive = [joined(between)].into_iter().chain(capitals).find(is_valid)?;
        let fault = Fault::Misspelt(format!("{}{between}", head.word));
        Some(corrected(head, fault, &directive, text, Evidence::Certain))
    }

    /// With a colon, the parser would have judged it.
    fn is_matrix_prefix(&self, head: &Head) -> bool {
        self.subject.test.matrix.is_some() && head.word.starts_with("CHECK-") && !head.rest.starts_with(b":")
    }

    /// A line that opens with a word which is no directive here.
    fn unread(&mut self, head: &Head<'a>) -> Option<(Finding, Evidence, &'a [u8])> {
        let (word, stem, vocabulary) = (head.word, without_suffix(head.word), self.vocabulary);
        let rest = head.rest.strip_prefix(b"{LITERAL}").unwrap_or(head.rest);
        if let Some(prefix) = word
            .strip_suffix('-')
            .filter(|prefix| vocabulary.prefixes.contains(*prefix))
        {
            return self.split(head, prefix).or_else(|| {
                Some(corrected(
                    head,
                    Fault::Misspelt(word.into()),
                    prefix,
                    rest.strip_prefix(b":")?,
                    Evidence::Certain,
                ))
            });
        }
        let after_colon = rest
            .trim_ascii_start()
            .strip_prefix(b":")
            .filter(|text| !text.starts_with(b":"));
        let has_suffix = || {
            word.starts_with("CHECK-")
                || stem != word
                || word.contains('_') && vocabulary.reads(&word.replace('_', "-"))
        };
        let text = after_colon
            .or(Some(rest).filter(|rest| rest.starts_with(b" ") && has_suffix()))?
            .trim_ascii_start();
        let is_shouted = word.bytes().filter(u8::is_ascii_lowercase).count() * 3 < word.len();
        let is_listed = |list: &str, word: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(word));
        let is_crossed_out = stem
            .strip_prefix(['X', 'x'])
            .is_some_and(|rest| vocabulary.prefixes.contains(rest.trim_start_matches(['X', '-'])));
        let is_remark = stem.split(['-', '_']).any(|part| is_listed(REMARKS, part)) || is_listed(HEADINGS, word);
        let has_case_twin = || {
            vocabulary.prefixes.iter().any(|prefix| {
                stem.split('-')
                    .next()
                    .is_some_and(|first| prefix.eq_ignore_ascii_case(first))
            })
        };
        if is_crossed_out
            || is_remark
            || !is_shouted && stem == word && !has_case_twin()
            || stem == word && keywords::is_switched_off_keyword(word)
        {
            return None;
        }
        let (fault, near) = self
            .diagnoses
            .entry(word)
            .or_insert_with(|| vocabulary.diagnose(self.subject, word))
            .clone();
        let is_off = !matches!(fault, Fault::Underscore(_) | Fault::Suffix(_) | Fault::Misspelt(_));
        let is_like_check = word.starts_with("CHECK") && word != "CHECKS" || near.starts_with("CHECK") && !is_off;
        let evidence = match is_prose(text) {
            _ if is_off && (vocabulary.is_open || !is_shouted && stem == word) => return None,
            true if after_colon.is_none() => return None,
            _ if stem != word || is_shouted && is_like_check || !is_off && word.contains(['-', '_']) && is_shouted => {
                Evidence::Certain
            }
            true => Evidence::Output,
            false if has_pattern_syntax(text) && !vocabulary.prefixes.is_empty() => Evidence::Certain,
            false if is_shouted && (!is_off || is_code(text) && vocabulary.resembles(stem)) => Evidence::Certain,
            false if !is_off && word.contains('-') => Evidence::Certain,
            false => Evidence::Neighbour,
        };
        let advice = match &fault {
            Fault::NotEnabled(_) => Some(format!("add `{stem}` to the `--check-prefixes` of a RUN line")),
            Fault::NeverMatched(_) if stem == "CHECK" => Some("end a RUN line with `| FileCheck %s`".into()),
            Fault::NeverMatched(_) => Some(format!("end a RUN line with `| FileCheck %s --check-prefix={stem}`")),
            _ => None,
        };
        let (finding, ..) = match head.rest.first() {
            Some(b':' | b'{') => (Finding::new(fault, head.start..head.end(), near), evidence, text),
            _ => corrected(head, fault, &near, after_colon.unwrap_or(rest), evidence),
        };
        Some((Finding { advice, ..finding }, evidence, text))
    }
}

/// A line that opens with a valid directive, but with no colon straight after it.
fn malformed<'a>(head: &Head<'a>) -> Option<(Finding, Evidence, &'a [u8])> {
    let (word, rest) = (head.word, head.rest);
    let is_bare = without_suffix(word) == word && !word.starts_with("CHECK-");
    if let Some(text) = head.after_brackets().filter(|text| !is_prose(text)) {
        return Some(corrected(
            head,
            Fault::Qualified(word.into()),
            word,
            text,
            Evidence::Certain,
        ));
    }
    if let Some(text) = rest.trim_ascii_start().strip_prefix(b":") {
        let is_remark = is_bare && word != "CHECK" && is_prose(text);
        let evidence = if is_remark { Evidence::Output } else { Evidence::Certain };
        return Some(corrected(
            head,
            Fault::BlankBeforeColon(word.into()),
            word,
            text,
            evidence,
        ));
    }
    if let Some((modifier, text)) = rest
        .split_once_str("}:")
        .filter(|_| rest.starts_with(b"{") && !rest.starts_with(b"{{"))
    {
        let is_valid = modifier[1..].split_str(",").all(|name| name.trim_ascii() == b"LITERAL");
        let fault = Fault::Modifier(format!("{}}}", modifier.to_str_lossy()));
        return (!is_valid).then(|| corrected(head, fault, &format!("{word}{{LITERAL}}"), text, Evidence::Certain));
    }
    let mistyped = rest.strip_prefix(b";").or(rest.strip_prefix("：".as_bytes()));
    let is_apart =
        rest.first().is_none_or(u8::is_ascii_whitespace) || rest.starts_with(b"{{") || rest.starts_with(b"[[");
    let text = mistyped.or(is_apart.then_some(rest))?;
    let evidence = match is_prose(text) {
        true => Evidence::Output,
        false if !is_bare || mistyped.is_some() || has_pattern_syntax(text) => Evidence::Certain,
        false if is_code(text.trim_ascii_start()) => Evidence::Neighbour,
        false => Evidence::Output,
    };
    Some(corrected(head, Fault::NoColon(word.into()), word, text, evidence))
}

/// A finding that puts `directive` and a colon in place of all that comes before `text`.
fn corrected<'a>(
    head: &Head,
    fault: Fault,
    directive: &str,
    text: &'a [u8],
    evidence: Evidence,
) -> (Finding, Evidence, &'a [u8]) {
    let span = head.start..head.span_of(text).start;
    (
        Finding::new(fault, span, format!("{directive}:")),
        evidence,
        text.trim_ascii_start(),
    )
}
