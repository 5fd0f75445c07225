//! Negative checks that can never fire. A positive check with the same fault would fail, and so be noticed.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::Page;
use super::evidence::has_pattern_syntax;
use super::finding::{DeadCheck, DeadReason};
use super::vocabulary::Vocabulary;
use crate::engines::matcher::{self, Directive};
use crate::ground::diagnostic::Text;
use crate::test_files::parse::matrix::MatrixTest;
use crate::test_files::parse::prefix::DEFAULT_OUTPUT;

/// Mnemonics that LLVM IR does not have, in a group named after the output that does.
static MNEMONIC: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u) ^(?: (?<PTX> (?:ld|st)\.(?:global|shared|local|param|const) )
        | (?<ISA> (?:v|s|ds)_[a-z]{3}\w* | (?:flat|global|buffer|scratch)_(?:load|store|atomic) )
        | (?<SASS> (?:FFMA|FMUL|FADD|DFMA|HFMA2|IMAD|HMMA|IMMA|MUFU|LDG|STG|LDS|STS|LDL|STL)\b )
        | (?<SPV> Op[A-Z]\w+ ) )";
    Regex::new(pattern).expect("a valid pattern")
});

pub fn findings(page: &Page, vocabulary: &Vocabulary) -> Vec<DeadCheck> {
    let Page { source, marker, .. } = *page;
    let mut findings = Vec::new();
    for directive in page.table.checks().filter(|directive| directive.kind.is_negative()) {
        let mut found = unhonoured(directive, vocabulary).or_else(|| closed_comment(source, marker, directive));
        if found.is_none()
            && let Some(matrix) = &page.subject.test.matrix
        {
            found = wrong_output(source, matrix, directive).or_else(|| trailing_remark(source, marker, directive));
        }
        findings.extend(found);
    }
    if vocabulary.has_never && !vocabulary.prefixes.is_empty() && source.bytes.contains_str("-NEVER") {
        // As a prefix of its own, `CHECK-NEVER` is found wherever any other directive would be.
        let mut options = vocabulary.options();
        options
            .prefixes
            .extend(vocabulary.prefixes.iter().map(|prefix| format!("{prefix}-NEVER")));
        for directive in matcher::scan(source.bytes, &options).flatten() {
            if directive.name().ends_with("-NEVER") && page.table.named_in(directive.span.clone()).is_none() {
                findings.push(misplaced(source, marker, &directive));
            }
        }
    }
    findings
}

fn unhonoured(directive: &Directive, vocabulary: &Vocabulary) -> Option<DeadCheck> {
    if directive.kind != matcher::Kind::Never || vocabulary.honours_never(&directive.prefix) {
        return None;
    }
    let span = directive.span.start..directive.span.start + directive.name().len();
    let finding = DeadCheck::new(
        DeadReason::ForeignMatcher(directive.name()),
        span,
        format!("{}-NOT", directive.prefix),
    );
    Some(finding.or("call the built-in matcher, as plain `FileCheck`, or pass the pattern to `--implicit-check-not`"))
}

fn misplaced(source: Text, marker: &str, directive: &Directive) -> DeadCheck {
    let (line, end) = (
        source.line_at(directive.span.start),
        directive.span.start + directive.name().len(),
    );
    let start = line.start + source.bytes[line.start..directive.span.start].find(marker).unwrap_or(0);
    let correction = format!("{marker} {}", directive.name());
    DeadCheck::new(
        DeadReason::Misplaced(directive.name()),
        start..end,
        correction.trim_start().into(),
    )
}

/// The `*/` of a block comment, which the matcher takes for a part of the pattern.
fn closed_comment(source: Text, marker: &str, directive: &Directive) -> Option<DeadCheck> {
    let line = source.line_at(directive.span.start);
    let before = &source.bytes[line.start..directive.span.start];
    if marker != "//" || before.contains_str("//") {
        return None;
    }
    let close = directive.pattern.start + source.bytes[directive.pattern.clone()].find("*/")?;
    let text = source.bytes[directive.span.start..close]
        .trim_ascii_end()
        .to_str_lossy();
    let (start, correction) = match before.rfind("/*") {
        Some(open) => (line.start + open, format!("// {text}")),
        None => (directive.span.start, text.into()),
    };
    let finding = DeadCheck::new(
        DeadReason::InPattern("the `*/`"),
        start..directive.pattern.end,
        correction,
    );
    Some(finding.or("move the `*/` to the next line"))
}

/// Outputs have comments too, so this one must be plain words, after text that the output has.
fn trailing_remark(source: Text, marker: &str, directive: &Directive) -> Option<DeadCheck> {
    let pattern = &source.bytes[directive.pattern.clone()];
    let openers = [marker, "//", "/*"].into_iter().filter(|opener| !opener.is_empty());
    let found = openers.flat_map(|opener| pattern.find_iter(opener));
    let at = found
        .filter(|&at| at > 0 && pattern[at - 1].is_ascii_whitespace())
        .min()?;
    let (text, remark) = (pattern[..at].trim_ascii_end(), &pattern[at..]);
    let is_words = remark.fields().nth(1).is_some_and(|word| word[0].is_ascii_alphabetic());
    let end = directive.pattern.start + text.len();
    if !is_words || has_pattern_syntax(remark) || text.ends_with(b"*}}") {
        return None;
    }
    let mut finding = DeadCheck::new(
        DeadReason::InPattern("this comment"),
        end..directive.pattern.end,
        String::new(),
    );
    finding.needs_match = Some(directive.pattern.start..end);
    Some(finding)
}

/// A check of one output that forbids an instruction of another.
fn wrong_output(source: Text, matrix: &MatrixTest, directive: &Directive) -> Option<DeadCheck> {
    let words = directive.prefix.strip_prefix("CHECK")?;
    let prefix = matrix.prefixes.iter().find(|prefix| prefix.name == *directive.prefix)?;
    let names_output = words.split('-').nth(1) == Some(&prefix.output);
    // Whoever writes `CHECK-IR` has chosen, and an output of a user's own backend may be in any language.
    let is_known_output = MNEMONIC.capture_names().any(|name| name == Some(&prefix.output));
    if names_output && !is_known_output {
        return None;
    }
    let found = MNEMONIC.captures(&source.bytes[directive.pattern.clone()])?;
    if found.name(&prefix.output).is_some() {
        return None;
    }
    let mut outputs = matrix.targets.iter().flat_map(|target| &target.backend.outputs);
    let output = outputs.find(|output| found.name(output).is_some())?;
    let span = directive.span.start..directive.span.start + directive.prefix.len();
    let fault = DeadReason::WrongOutput {
        read: prefix.output.clone(),
        meant: output.clone(),
    };
    if names_output {
        let limits = &words["-".len() + prefix.output.len()..];
        return Some(DeadCheck::new(fault, span, format!("CHECK-{output}{limits}")));
    }
    // Inline assembly, or a name in the source, does reach the IR.
    let is_in_code = |at| !source.bytes[source.line_at(at).start..at].contains_str("CHECK");
    if source.bytes.find_iter(&found[0]).any(is_in_code) {
        return None;
    }
    let finding = DeadCheck::new(fault, span, format!("CHECK-{output}{words}"));
    Some(finding.or(format!(
        "start the prefix with `CHECK-{DEFAULT_OUTPUT}`, if the IR is meant"
    )))
}
