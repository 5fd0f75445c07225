//! An axis that nothing uses, so that its cells test one thing many times, and an axis that is spelt for the wrong place.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::Page;
use super::finding::{DeadCheck, DeadReason, Remedy};
use crate::ground::diagnostic::Span;
use crate::ground::spelling::distance;
use crate::test_files::parse::axes::TestAxis;
use crate::test_files::parse::limits::Limit;
use crate::test_files::parse::matrix::MatrixTest;

pub fn findings(page: &Page, matrix: &MatrixTest) -> Vec<DeadCheck> {
    let mut findings = Vec::new();
    for own in &matrix.axes {
        let misspelt = in_wrong_spelling(page, matrix, own);
        if misspelt.is_empty() && !is_used(page, matrix, own) {
            let name = &own.axis.name;
            let remedy = Remedy::Do(format!(
                "pass it to the compiler, as in `FLAGS: -DMY_{name}={{{name}}}`"
            ));
            let finding = DeadCheck::with_remedy(DeadReason::UnusedAxis(name.clone()), own.span.clone(), remedy);
            findings.push(finding.or("remove the axis"));
        }
        findings.extend(misspelt);
    }
    findings
}

/// A limit on a prefix is no use: the cells would still be compiled alike.
fn is_used(page: &Page, matrix: &MatrixTest, own: &TestAxis) -> bool {
    let bytes = page.source.bytes;
    let (placeholder, variable) = (own.placeholder(), own.variable());
    let is_on_it = |limit: &Limit| matches!(limit, Limit::Value { axis, .. } if *axis == own.axis.name);
    let mut lines = matrix.lines.iter();
    let mut checks = page.table.checks();
    own.is_numeric
        || lines.any(|line| bytes[line.text.clone()].contains_str(&placeholder) || line.limits.iter().any(is_on_it))
        || checks.any(|check| bytes[check.pattern.clone()].contains_str(&variable))
}

/// `{T}` in a pattern is text, and so is `[[T]]` in any other directive.
fn in_wrong_spelling(page: &Page, matrix: &MatrixTest, own: &TestAxis) -> Vec<DeadCheck> {
    let bytes = page.source.bytes;
    let (placeholder, variable) = (own.placeholder(), own.variable());
    let mut findings = Vec::new();
    let mut places = Vec::new();
    for check in page.table.checks().filter(|check| !check.literal) {
        places.push((check.pattern.clone(), &placeholder, &variable));
        if check.kind.is_negative() {
            findings.extend(near_placeholders(bytes, &check.pattern, own));
        }
    }
    for line in &matrix.lines {
        places.push((line.text.clone(), &variable, &placeholder));
    }
    for (span, wrong, right) in places {
        for offset in bytes[span.clone()].find_iter(wrong) {
            let start = span.start + offset;
            let is_regex = bytes[..start].ends_with(b"{");
            if !is_regex {
                let fault = DeadReason::AxisAsText(wrong.clone());
                findings.push(DeadCheck::new(fault, start..start + wrong.len(), right.clone()));
            }
        }
    }
    findings
}

/// `{op}` or `{OPP}` for the axis `OP`. In a negative pattern such text would forbid nothing.
fn near_placeholders(bytes: &[u8], pattern: &Span, own: &TestAxis) -> Vec<DeadCheck> {
    static BRACED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\{+([A-Za-z_]\w*)\}").expect("a valid pattern"));
    let name = &own.axis.name;
    let mut findings = Vec::new();
    for found in BRACED.captures_iter(&bytes[pattern.clone()]) {
        let word = found[1].to_str_lossy();
        let is_near = word != *name && distance(&word.to_uppercase(), &name.to_uppercase()) <= 1;
        if is_near && !found[0].starts_with(b"{{") {
            let start = pattern.start + found.get_match().start();
            let fault = DeadReason::AxisAsText(format!("{{{word}}}"));
            findings.push(DeadCheck::new(fault, start..start + found[0].len(), own.variable()));
        }
    }
    findings
}
