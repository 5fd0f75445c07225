//! Negative checks that can never fire. A positive check with the same fault would fail, and so be noticed.

use std::collections::HashSet;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::evidence::has_pattern_syntax;
use super::finding::{Fault, Finding};
use super::vocabulary::Vocabulary;
use crate::engines::matcher::{self, Directive, Options};
use crate::ground::diagnostic::Text;
use crate::test_files::Subject;
use crate::test_files::parse::matrix::MatrixTest;
use crate::test_files::parse::prefix::DEFAULT_OUTPUT;

/// Mnemonics that LLVM IR does not have, in a group named after the output that does.
static MNEMONIC: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u) ^(?: (?<PTX> (?:ld|st)\.(?:global|shared|local|param|const) )
        | (?<ISA> (?:v|s|ds)_[a-z]{3}\w* | (?:flat|global|buffer|scratch)_(?:load|store|atomic) )
        | (?<SPV> Op[A-Z]\w+ ) )";
    Regex::new(pattern).expect("a valid pattern")
});

pub fn findings(subject: &Subject, source: Text, marker: &str, vocabulary: &Vocabulary) -> Vec<Finding> {
    let has_never = vocabulary.has_never && source.bytes.contains_str("-NEVER");
    if !has_never && subject.test.matrix.is_none() && !(marker == "//" && source.bytes.contains_str("*/")) {
        return Vec::new();
    }
    let scan = |prefixes: Vec<String>| -> Vec<Directive> {
        let comment_prefixes = vocabulary.comments.iter().cloned().chain(["RUN".into()]).collect();
        let options = Options {
            prefixes,
            comment_prefixes,
            never: has_never,
            ..Options::default()
        };
        matcher::scan(source.bytes, &options).flatten().collect()
    };
    let prefixes = || vocabulary.prefixes.iter().cloned();
    let mut negatives = scan(prefixes().collect());
    negatives.retain(|it| it.kind.is_negative() && vocabulary.prefixes.contains(&*it.prefix));
    let judge = |directive: &Directive| {
        unhonoured(directive, vocabulary)
            .or_else(|| closed_comment(source, marker, directive))
            .or_else(|| {
                let matrix = subject.test.matrix.as_ref()?;
                wrong_output(source, matrix, directive).or_else(|| trailing_remark(source, marker, directive))
            })
    };
    let mut findings: Vec<_> = negatives.iter().filter_map(judge).collect();
    if has_never {
        // As a prefix of its own, `CHECK-NEVER` is found wherever any other directive would be.
        let anywhere = scan(
            prefixes()
                .flat_map(|prefix| [format!("{prefix}-NEVER"), prefix])
                .collect(),
        );
        let read: HashSet<_> = negatives.iter().map(|it| it.span.start).collect();
        let unread = anywhere
            .iter()
            .filter(|it| it.name().ends_with("-NEVER") && !read.contains(&it.span.start));
        findings.extend(unread.map(|directive| misplaced(source, marker, directive)));
    }
    findings
}

fn unhonoured(directive: &Directive, vocabulary: &Vocabulary) -> Option<Finding> {
    (directive.kind == matcher::Kind::Never && !vocabulary.honours_never(&directive.prefix)).then(|| {
        let span = directive.span.start..directive.span.start + directive.name().len();
        Finding::new(
            Fault::ForeignMatcher(directive.name()),
            span,
            format!("{}-NOT", directive.prefix),
        )
        .or("call the built-in matcher, as plain `FileCheck`, or pass the pattern to `--implicit-check-not`")
    })
}

fn misplaced(source: Text, marker: &str, directive: &Directive) -> Finding {
    let (line, end) = (
        source.line_at(directive.span.start),
        directive.span.start + directive.name().len(),
    );
    let start = line.start + source.bytes[line.start..directive.span.start].find(marker).unwrap_or(0);
    let correction = format!("{marker} {}", directive.name());
    Finding::new(
        Fault::Misplaced(directive.name()),
        start..end,
        correction.trim_start().into(),
    )
}

/// The `*/` of a block comment, which the matcher takes for a part of the pattern.
fn closed_comment(source: Text, marker: &str, directive: &Directive) -> Option<Finding> {
    let line = source.line_at(directive.span.start);
    let (before, pattern) = (
        &source.bytes[line.start..directive.span.start],
        &source.bytes[directive.pattern.clone()],
    );
    let close = directive.pattern.start
        + pattern
            .find("*/")
            .filter(|_| marker == "//" && !before.contains_str("//"))?;
    let text = source.bytes[directive.span.start..close]
        .trim_ascii_end()
        .to_str_lossy();
    let fault = Fault::InPattern("the `*/`");
    Some(
        match before.rfind("/*") {
            Some(open) => Finding::new(fault, line.start + open..directive.pattern.end, format!("// {text}")),
            None => Finding::new(fault, directive.span.start..directive.pattern.end, text.into()),
        }
        .or("move the `*/` to the next line"),
    )
}

/// Outputs have comments too, so this one must be plain words, after text that the output has.
fn trailing_remark(source: Text, marker: &str, directive: &Directive) -> Option<Finding> {
    let pattern = &source.bytes[directive.pattern.clone()];
    let openers = [marker, "//", "/*"].into_iter().filter(|opener| !opener.is_empty());
    let found = openers.flat_map(|opener| pattern.find_iter(opener));
    let at = found
        .filter(|&at| at > 0 && pattern[at - 1].is_ascii_whitespace())
        .min()?;
    let (text, remark) = (pattern[..at].trim_ascii_end(), &pattern[at..]);
    let is_words = remark.fields().nth(1).is_some_and(|word| word[0].is_ascii_alphabetic());
    let end = directive.pattern.start + text.len();
    (is_words && !has_pattern_syntax(remark) && !text.ends_with(b"*}}")).then(|| Finding {
        needs_match: Some(directive.pattern.start..end),
        ..Finding::new(
            Fault::InPattern("this comment"),
            end..directive.pattern.end,
            String::new(),
        )
    })
}

/// A check of the IR that forbids an instruction of a later output.
fn wrong_output(source: Text, matrix: &MatrixTest, directive: &Directive) -> Option<Finding> {
    let limits = directive.prefix.strip_prefix("CHECK")?;
    let prefix = matrix.prefixes.iter().find(|prefix| prefix.name == *directive.prefix)?;
    let is_by_default = prefix.output == DEFAULT_OUTPUT && limits.split('-').nth(1) != Some(DEFAULT_OUTPUT);
    let found = is_by_default.then(|| MNEMONIC.captures(&source.bytes[directive.pattern.clone()]))??;
    let mut outputs = matrix.targets.iter().flat_map(|target| &target.backend.outputs);
    let output = outputs.find(|output| found.name(output).is_some())?;
    // Inline assembly, or a name in the source, does reach the IR.
    let is_in_code = |at| !source.bytes[source.line_at(at).start..at].contains_str("CHECK");
    let span = directive.span.start..directive.span.start + directive.prefix.len();
    (!source.bytes.find_iter(&found[0]).any(is_in_code)).then(|| {
        Finding::new(
            Fault::WrongOutput(output.clone()),
            span,
            format!("CHECK-{output}{limits}"),
        )
        .or(format!(
            "start the prefix with `CHECK-{DEFAULT_OUTPUT}`, if the IR is meant"
        ))
    })
}
