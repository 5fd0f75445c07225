//! A finding with its module and line, so that the module's text need not be kept.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::engines::inspect::Finding;
use crate::ground::diagnostic::{Diagnostic, Text};

/// How many findings of each rule are shown as text.
pub const SHOWN_FINDINGS: usize = 20;

#[derive(Serialize)]
pub struct PlacedFinding {
    /// It has no span.
    #[serde(flatten)]
    pub finding: Finding,
    /// `None` for the file itself.
    pub module: Option<String>,
    pub line: Option<usize>,
    /// The message, for one that points into text and is early enough to be shown.
    #[serde(skip)]
    pub with_excerpt: Option<Diagnostic>,
}

/// `is_shown` is false for a finding that is waived.
pub fn place_all(
    findings: Vec<Finding>,
    text: Text,
    module: Option<&str>,
    is_shown: impl Fn(&Finding) -> bool,
) -> Vec<PlacedFinding> {
    let lines = line_numbers(&findings, text.bytes);
    let mut excerpts = BTreeMap::<_, usize>::new();
    let mut placed = Vec::new();
    for mut finding in findings {
        let count = excerpts.entry(finding.rule).or_default();
        let mut with_excerpt = None;
        if finding.span.is_some() && *count < SHOWN_FINDINGS && is_shown(&finding) {
            *count += 1;
            with_excerpt = Some(finding.diagnostic(text));
        }
        placed.push(PlacedFinding {
            line: finding.span.take().map(|span| lines[&span.start]),
            finding,
            module: module.map(str::to_owned),
            with_excerpt,
        });
    }
    placed
}

/// The line of each offset at which a finding starts. Counts the lines once, however many findings there are.
fn line_numbers(findings: &[Finding], bytes: &[u8]) -> BTreeMap<usize, usize> {
    let spans = findings.iter().filter_map(|finding| finding.span.as_ref());
    let mut lines: BTreeMap<_, _> = spans.map(|span| (span.start, 0)).collect();
    let mut counted = 0;
    let mut number = 1;
    for (&offset, line) in &mut lines {
        number += memchr::memchr_iter(b'\n', &bytes[counted..offset]).count();
        counted = offset;
        *line = number;
    }
    lines
}
