//! A misspelt `expected-error` or its kin, which clang's `-verify` and MLIR's `-verify-diagnostics` pass over.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::Page;
use super::finding::{DeadCheck, DeadReason, Remedy};
use super::parked::has_remark_word;
use crate::ground::spelling::{distance, nearest};
use crate::test_files::parse::lit::LitDirectives;

const SEVERITIES: [&str; 4] = ["error", "warning", "note", "remark"];

/// A word, then any place and count, then the opening of a message. Or a place with no message, or a quote.
static EXPECTATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u) (?<word> [A-Za-z][\w-]* (?: \ (?:error|warning|note|remark) )? )
        (?<rest> [\ \t:]* (?: @\ ?[^\s{]* )? [\ \t0-9+-]* \{\{? | [\ \t]* @[+-][0-9]+ [\ \t\r]* (?m:$) | [\ \t]+ \x22 )";
    Regex::new(pattern).expect("a valid pattern")
});

/// All that MLIR takes between the word and the message.
static MLIR_REST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)^ *(?:@(?:[+-][0-9]+|above|below|unknown))? *\{\{$").expect("a valid pattern"));

/// What the script's verifiers read.
#[derive(Default)]
struct Verifiers<'a> {
    prefixes: BTreeSet<&'a str>,
    /// clang refuses a malformed expectation, whereas MLIR passes over it.
    has_clang: bool,
}

pub fn findings(page: &Page) -> Vec<DeadCheck> {
    let verifiers = Verifiers::of(&page.subject.test.lit);
    if verifiers.prefixes.is_empty() {
        return Vec::new();
    }
    let bytes = page.source.bytes;
    let mut findings = Vec::new();
    for found in EXPECTATION.captures_iter(bytes) {
        let word = found["word"].to_str_lossy();
        let rest = &found["rest"];
        let start = found.get_match().start();
        let span = start..start + word.len();
        let finding = if verifiers.reads(&word) {
            // MLIR reads a message only if it ends its line.
            let is_closed = bytes[page.source.line_at(start)].trim_ascii_end().ends_with(b"}}");
            if verifiers.has_clang || MLIR_REST.is_match(rest) && is_closed {
                continue;
            }
            let remedy = Remedy::Do(format!(
                "write it as `{word} {{{{TEXT}}}}`, or as `{word} @+1 {{{{TEXT}}}}` for the next line"
            ));
            DeadCheck::with_remedy(DeadReason::MalformedExpectation(word.into()), span, remedy)
        } else if rest.ends_with(b"{{")
            && let Some(meant) = verifiers.meant_by(&word)
        {
            DeadCheck::new(DeadReason::Misspelt(word.into()), span, meant)
        } else {
            continue;
        };
        let line_start = page.source.line_at(start).start;
        let is_in_directive = page.table.named_in(line_start..start).is_some();
        let before = bytes[line_start..start].to_str_lossy();
        let comment = before.rsplit("//").next().unwrap_or_default();
        // The message of an earlier expectation may have any word in it.
        let is_parked = has_remark_word(comment.split("expected-").next().unwrap_or_default());
        if !is_in_directive && !is_parked {
            findings.push(finding);
        }
    }
    findings
}

impl<'a> Verifiers<'a> {
    fn of(lit: &'a LitDirectives) -> Self {
        let mut verifiers = Self::default();
        // `opt -verify` is another thing.
        let calls_clang = lit
            .script
            .iter()
            .any(|line| line.text.contains("clang") || line.text.contains("cc1"));
        for word in lit.script.iter().flat_map(|line| line.text.split_whitespace()) {
            let Some(option) = word.strip_prefix('-') else {
                continue;
            };
            let option = option.trim_start_matches('-');
            let (name, value) = option.split_once('=').unwrap_or((option, "expected"));
            if name == "verify-diagnostics" {
                verifiers.prefixes.insert("expected");
            } else if name == "verify" && calls_clang {
                verifiers.has_clang = true;
                verifiers.prefixes.extend(value.trim_matches(['"', '\'']).split(','));
            }
        }
        verifiers
    }

    fn reads(&self, word: &str) -> bool {
        let word = word.strip_suffix("-re").unwrap_or(word);
        let Some((prefix, severity)) = word.rsplit_once('-') else {
            return false;
        };
        self.prefixes.contains(prefix) && SEVERITIES.contains(&severity)
    }

    /// The expectation that `word` is a slip away from.
    fn meant_by(&self, word: &str) -> Option<String> {
        let spelt = word.replace(['_', ' '], "-").to_ascii_lowercase();
        let (plain, regex) = match spelt.strip_suffix("-re") {
            Some(plain) => (plain, "-re"),
            None => (spelt.as_str(), ""),
        };
        // `xpected` has lost a letter, whereas `xexpected` is crossed out.
        let is_crossed_out = plain.starts_with('x') && !plain.starts_with("xp") || plain.ends_with('x');
        if is_crossed_out || has_remark_word(plain.trim_end_matches("note")) {
            return None;
        }
        let spellings = self
            .prefixes
            .iter()
            .flat_map(|prefix| SEVERITIES.map(|severity| format!("{prefix}-{severity}")));
        let near = nearest(plain, spellings)?;
        let (near_prefix, _) = near.rsplit_once('-')?;
        let Some((prefix, severity)) = plain.rsplit_once('-') else {
            return (distance(plain, &near) == 1).then(|| near + regex);
        };
        let is_like =
            |known: &&str| distance(severity, known) <= 2 || severity.len() >= 3 && known.starts_with(severity);
        let severity = nearest(severity, SEVERITIES.into_iter().filter(is_like));
        let is_meant = match severity {
            Some(_) => is_slip(prefix, near_prefix),
            None => distance(plain, &near) == 1,
        };
        let meant = severity.map_or(near.clone(), |severity| format!("{near_prefix}-{severity}"));
        is_meant.then(|| meant + regex)
    }
}

/// `expect` for `expected`. But `cxx11` beside `cxx14` is another prefix, which a RUN line may once have had.
fn is_slip(written: &str, prefix: &str) -> bool {
    let allowed_edits = match prefix.len() {
        0..3 => 0,
        3..7 => 1,
        _ => 2,
    };
    let edits = distance(written, prefix);
    let has_version = prefix.contains(|c: char| c.is_ascii_digit());
    let is_numbered_sibling = has_version && written.len() == prefix.len();
    let is_opposite = ["un", "no"].iter().any(|negation| {
        written.strip_prefix(negation) == Some(prefix) || prefix.strip_prefix(negation) == Some(written)
    });
    let letters = |word: &str| word.replace(|c: char| c.is_ascii_digit(), "").to_ascii_lowercase();
    edits == 0 || edits <= allowed_edits && letters(written) != letters(prefix) && !is_numbered_sibling && !is_opposite
}
