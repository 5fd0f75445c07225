//! Judges the word that opens each comment: a directive, prose, or a directive gone wrong.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Page;
use super::evidence::{has_pattern_syntax, is_code, is_prose};
use super::finding::{DeadCheck, DeadReason};
use super::keywords;
use super::lines::{Head, heads};
use super::parked::Parked;
use super::rules::{self, Certainty, UnreadLine};
use super::vocabulary::Vocabulary;
use crate::test_files::Subject;
use crate::test_files::parse::prefix::{self, without_suffix};

/// A line that may have been meant as a check.
struct DoubtfulLine<'a> {
    finding: DeadCheck,
    certainty: Certainty,
    /// What would be its pattern.
    text: &'a [u8],
}

pub fn findings(page: &Page, vocabulary: &Vocabulary) -> Vec<DeadCheck> {
    let heads = heads(page.source.bytes, page.marker);
    let mut judge = Judge {
        subject: page.subject,
        vocabulary,
        parked: Parked::new(page, vocabulary, &heads),
        diagnoses: FxHashMap::default(),
    };
    let mut check_rows = Vec::new();
    let mut suspects = Vec::new();
    let mut findings = Vec::new();
    for head in &heads {
        // lit finds its keywords at the end of any word, so the name need not start where the word does.
        let entry = page.table.named_in(head.start..head.end());
        if entry.is_some_and(|entry| entry.check().is_some()) {
            check_rows.push(head.row);
            continue;
        }
        if entry.is_some_and(|entry| entry.keyword().is_some()) || is_well_spelt(page, vocabulary, head) {
            continue;
        }
        let may_be_keyword = head.is_comment || page.marker.is_empty();
        if may_be_keyword && let Some(finding) = keywords::finding(page.subject, head) {
            findings.push(finding);
        } else if !vocabulary.tests_the_matcher
            && let Some(suspect) = judge.line(head)
        {
            suspects.push((head, suspect));
        }
    }
    let is_check = |row: usize| check_rows.binary_search(&row).is_ok();
    // One line that is surely a directive shows that the others with its prefix are too.
    let mut dead_prefixes = FxHashSet::default();
    for (head, suspect) in &suspects {
        if suspect.certainty == Certainty::Certain && matches!(suspect.finding.fault, DeadReason::NotEnabled(_)) {
            dead_prefixes.insert(without_suffix(head.word));
        }
    }
    for (head, mut suspect) in suspects {
        let is_certain = match suspect.certainty {
            _ if head.has_colon() && dead_prefixes.contains(without_suffix(head.word)) => true,
            Certainty::Certain => true,
            Certainty::BesideACheck => is_check(head.row + 1) || is_check(head.row.wrapping_sub(1)),
            Certainty::IfInOutput => false,
        };
        if !is_certain {
            suspect.finding.needs_match = Some(head.span_of(suspect.text));
        }
        findings.push(suspect.finding);
    }
    findings
}

/// Whether a line that is not read has no typo. Its place is at fault, which `stray`, `negatives` and `early_end` judge.
fn is_well_spelt(page: &Page, vocabulary: &Vocabulary, head: &Head) -> bool {
    let word = head.word;
    let is_known = vocabulary.reads(word) || vocabulary.comments.contains(word);
    head.has_colon() && (is_known || keywords::is_keyword_of(page.subject, word))
}

struct Judge<'a> {
    subject: &'a Subject<'a>,
    vocabulary: &'a Vocabulary,
    parked: Parked<'a>,
    diagnoses: FxHashMap<&'a str, (DeadReason, String)>,
}

impl<'a> Judge<'a> {
    fn line(&mut self, head: &Head<'a>) -> Option<DoubtfulLine<'a>> {
        let suspect = if self.vocabulary.reads(head.word) || self.is_matrix_prefix(head) {
            self.split(head, head.word).or_else(|| malformed(head))?
        } else {
            self.unread(head)?
        };
        if suspect.text.is_empty() && !head.word.ends_with("EMPTY") {
            return None;
        }
        // Outside a comment, a bare word is code or data.
        let is_marked = head.word.contains('-') || head.word.starts_with("CH") && head.rest.starts_with(b":");
        if head.is_comment || is_marked && suspect.certainty == Certainty::Certain {
            return Some(suspect);
        }
        None
    }

    /// The parts of a directive, joined by something other than `-`, as in `CHECK NEXT:` and `CHECK(O2):`.
    fn split(&self, head: &Head<'a>, first: &str) -> Option<DoubtfulLine<'a>> {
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
        let mut spellings = vec![joined(between)];
        if matrix.is_some() {
            spellings.push(joined(&between.to_ascii_uppercase()));
        }
        let directive = spellings.into_iter().find(is_valid)?;
        let fault = DeadReason::Misspelt(format!("{}{between}", head.word));
        Some(corrected(head, fault, &directive, text, Certainty::Certain))
    }

    /// With a colon, the parser would have judged it.
    fn is_matrix_prefix(&self, head: &Head) -> bool {
        self.subject.test.matrix.is_some() && head.word.starts_with("CHECK-") && !head.rest.starts_with(b":")
    }

    /// A line that opens with a word which is no directive here.
    fn unread(&mut self, head: &Head<'a>) -> Option<DoubtfulLine<'a>> {
        let word = head.word;
        let stem = without_suffix(word);
        let vocabulary = self.vocabulary;
        let rest = head.rest.strip_prefix(b"{LITERAL}").unwrap_or(head.rest);
        if let Some(prefix) = word.strip_suffix('-')
            && vocabulary.prefixes.contains(prefix)
        {
            if let Some(suspect) = self.split(head, prefix) {
                return Some(suspect);
            }
            let text = rest.strip_prefix(b":")?;
            return Some(corrected(
                head,
                DeadReason::Misspelt(word.into()),
                prefix,
                text,
                Certainty::Certain,
            ));
        }
        let after_colon = rest.trim_ascii_start().strip_prefix(b":");
        let (has_colon, text) = match after_colon {
            Some(text) if !text.starts_with(b":") => (true, text),
            _ if rest.starts_with(b" ") && self.has_suffix(word) => (false, rest),
            _ => return None,
        };
        let is_shouted = word.bytes().filter(u8::is_ascii_lowercase).count() * 3 < word.len();
        let is_plain_word = !is_shouted && stem == word && !self.is_prefix_in_other_case(stem);
        if is_plain_word || self.parked.has(word) {
            return None;
        }
        let diagnosis = self.diagnoses.entry(word);
        let (fault, near) = diagnosis
            .or_insert_with(|| vocabulary.diagnose(self.subject, word))
            .clone();
        let certainty = rules::certainty(&UnreadLine {
            word,
            stem,
            near: &near,
            text: text.trim_ascii_start(),
            has_colon,
            is_shouted,
            is_typo: matches!(
                fault,
                DeadReason::Underscore(_) | DeadReason::Suffix(_) | DeadReason::Misspelt(_)
            ),
            vocabulary,
        })?;
        let advice = match &fault {
            DeadReason::NotEnabled(_) => Some(format!("add `{stem}` to the `--check-prefixes` of a RUN line")),
            DeadReason::NeverMatched(_) if stem == "CHECK" => Some("end a RUN line with `| FileCheck %s`".into()),
            DeadReason::NeverMatched(_) => Some(format!("end a RUN line with `| FileCheck %s --check-prefix={stem}`")),
            _ => None,
        };
        let mut finding = match head.rest.first() {
            Some(b':' | b'{') => DeadCheck::new(fault, head.start..head.end(), near),
            _ => corrected(head, fault, &near, text, certainty).finding,
        };
        finding.advice = advice;
        Some(DoubtfulLine {
            finding,
            certainty,
            text: text.trim_ascii_start(),
        })
    }

    fn has_suffix(&self, word: &str) -> bool {
        let is_underscored = word.contains('_') && self.vocabulary.reads(&word.replace('_', "-"));
        word.starts_with("CHECK-") || without_suffix(word) != word || is_underscored
    }

    fn is_prefix_in_other_case(&self, stem: &str) -> bool {
        let first = stem.split('-').next().unwrap_or(stem);
        self.vocabulary
            .prefixes_like(first)
            .iter()
            .any(|prefix| prefix.eq_ignore_ascii_case(first))
    }
}

/// A line that opens with a valid directive, but with no colon straight after it.
fn malformed<'a>(head: &Head<'a>) -> Option<DoubtfulLine<'a>> {
    let (word, rest) = (head.word, head.rest);
    let is_bare = without_suffix(word) == word && !word.starts_with("CHECK-");
    if let Some(text) = head.after_brackets().filter(|text| !is_prose(text)) {
        return Some(corrected(
            head,
            DeadReason::Qualified(word.into()),
            word,
            text,
            Certainty::Certain,
        ));
    }
    if let Some(text) = rest.trim_ascii_start().strip_prefix(b":") {
        let is_remark = is_bare && word != "CHECK" && is_prose(text);
        let certainty = if is_remark {
            Certainty::IfInOutput
        } else {
            Certainty::Certain
        };
        return Some(corrected(
            head,
            DeadReason::BlankBeforeColon(word.into()),
            word,
            text,
            certainty,
        ));
    }
    let opens_modifier = rest.starts_with(b"{") && !rest.starts_with(b"{{");
    if opens_modifier && let Some((modifier, text)) = rest.split_once_str("}:") {
        let is_valid = modifier[1..].split_str(",").all(|name| name.trim_ascii() == b"LITERAL");
        if is_valid {
            return None;
        }
        let fault = DeadReason::Modifier(format!("{}}}", modifier.to_str_lossy()));
        let meant = format!("{word}{{LITERAL}}");
        return Some(corrected(head, fault, &meant, text, Certainty::Certain));
    }
    let mistyped = rest.strip_prefix(b";").or(rest.strip_prefix("：".as_bytes()));
    let is_apart =
        rest.first().is_none_or(u8::is_ascii_whitespace) || rest.starts_with(b"{{") || rest.starts_with(b"[[");
    if mistyped.is_none() && !is_apart {
        return None;
    }
    let text = mistyped.unwrap_or(rest);
    let certainty = if is_prose(text) {
        Certainty::IfInOutput
    } else if !is_bare || mistyped.is_some() || has_pattern_syntax(text) {
        Certainty::Certain
    } else if is_code(text.trim_ascii_start()) {
        Certainty::BesideACheck
    } else {
        Certainty::IfInOutput
    };
    Some(corrected(head, DeadReason::NoColon(word.into()), word, text, certainty))
}

/// A finding that puts `directive` and a colon in place of all that comes before `text`.
fn corrected<'a>(
    head: &Head,
    fault: DeadReason,
    directive: &str,
    text: &'a [u8],
    certainty: Certainty,
) -> DoubtfulLine<'a> {
    let span = head.start..head.span_of(text).start;
    DoubtfulLine {
        finding: DeadCheck::new(fault, span, format!("{directive}:")),
        certainty,
        text: text.trim_ascii_start(),
    }
}
