//! Finds dead checks: lines that are meant as directives, and that nothing reads.
//!
//! `lines` finds the first word of each comment, `calls` and `cells` say which prefixes are on, `directives` and
//! `keywords` judge the words, and `evidence` tells a pattern from prose. `negatives`, `conditions` and `variables`
//! find lines that are read and still check nothing. Starts no process. May depend on `parse`,
//! `shell`, `filecheck` and `matcher`.

mod calls;
mod cells;
mod conditions;
mod directives;
mod evidence;
mod finding;
mod keywords;
mod lines;
mod negatives;
mod variables;
mod vocabulary;

pub use lines::comment_marker;

use std::collections::HashMap;

use crate::engines::matcher::{self, Checks};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::test_files::Subject;
use calls::Calls;
use finding::Finding;
use vocabulary::Vocabulary;

/// The most findings that are spelt out for one file.
const SHOWN_FINDINGS: usize = 50;
/// The most doubtful lines that are looked up in a test's outputs, each of which takes a search.
const SEARCHED_LINES: usize = 200;

/// What a test's text alone shows. It is the same in every cell.
pub struct Survey(Vec<Finding>);

impl Survey {
    pub fn new(subject: &Subject, source: &[u8]) -> Self {
        let (text, marker) = (
            Text {
                name: "",
                bytes: source,
            },
            comment_marker(subject, source),
        );
        let survey = |vocabulary: &Vocabulary| {
            let mut findings = directives::findings(subject, source, vocabulary);
            if !vocabulary.tests_the_matcher {
                findings.extend(negatives::findings(subject, text, marker, vocabulary));
            }
            // The strings of a Python script hold the checks of the test that it writes.
            let is_comment = |at: usize| source[text.line_at(at).start..=at].contains(&b'#');
            findings.retain(|finding| subject.language != "py" || is_comment(finding.span.start));
            findings
        };
        let mut findings = match &subject.test.matrix {
            Some(matrix) => {
                let mut findings = survey(&Vocabulary::of_matrix(matrix));
                findings.extend(cells::findings(subject, matrix));
                findings
            }
            None => {
                // Nearly every file is clean, and is spared the search for rarer ways to enable a prefix.
                let likely = survey(&Vocabulary::of_script(subject, &Calls::likely(subject)));
                if likely.is_empty() {
                    likely
                } else {
                    survey(&Vocabulary::of_script(subject, &Calls::all(subject)))
                }
            }
        };
        findings.extend(keywords::early_end(text));
        if !subject.test.lit.xfail.is_empty() {
            findings.extend(variables::findings(source, &matcher_options(subject)));
        }
        findings.sort_by_key(|finding| finding.span.start);
        Self(findings)
    }

    pub fn is_clean(&self) -> bool {
        self.0.is_empty()
    }

    /// The dead checks, given what the test's commands printed. `reported` has errors that need no second message.
    pub fn diagnostics<'s>(&'s self, source: Text, outputs: &[&[u8]], reported: &[&Diagnostic]) -> Vec<Diagnostic> {
        let mut searches = 0..SEARCHED_LINES;
        let is_dead = |finding: &&Finding| match &finding.needs_match {
            Some(pattern) => {
                let (word, pattern) = (&source.bytes[finding.span.clone()], &source.bytes[pattern.clone()]);
                searches.next().is_some() && evidence::is_in_outputs(word, pattern, outputs)
            }
            None => true,
        };
        let mut lines = HashMap::<_, usize>::new();
        self.0
            .iter()
            .filter(|it| it.fault.is_shared())
            .for_each(|it| *lines.entry(&it.fault).or_default() += 1);
        // One line shows a prefix to be dead, and stands for the others.
        let with_repeats = |finding: &'s Finding| match finding.fault.is_shared() {
            true => Some((finding, lines.remove(&finding.fault)? - 1)),
            false => Some((finding, 0)),
        };
        let dead: Vec<_> = self.0.iter().filter(is_dead).filter_map(with_repeats).collect();
        let mut shown: Vec<_> = dead
            .iter()
            .take(SHOWN_FINDINGS)
            .map(|(it, repeats)| it.diagnostic(source, *repeats))
            .collect();
        if let (more @ 1.., Some(last)) = (dead.len() - shown.len(), shown.last_mut()) {
            last.notes.push(format!("and {more} more dead checks after this one"));
        }
        let line = |diagnostic: &Diagnostic| diagnostic.excerpts.first().map(|excerpt| excerpt.line);
        shown.retain(|new| !reported.iter().any(|old| line(old) == line(new)));
        shown
    }
}

/// The options of each call that matches this file's checks and must succeed, on any machine.
pub fn matcher_options(subject: &Subject) -> Vec<matcher::Options> {
    match &subject.test.matrix {
        Some(matrix) => cells::matcher_options(subject, matrix),
        None => {
            let calls = Calls::all(subject).calls.into_iter();
            calls
                .filter(|call| call.check_file == subject.file.path && !call.may_fail)
                .map(|call| call.options)
                .collect()
        }
    }
}

/// The errors that a run would stop at before it read any output.
pub fn malformed_checks(subject: &Subject, source: Text) -> Vec<Diagnostic> {
    let unchecked = subject
        .test
        .matrix
        .iter()
        .flat_map(|matrix| cells::unchecked_targets(subject, matrix));
    let error = Diagnostic::new("the cells of this line check nothing").help("add a check, or run `warpcheck bless`");
    let mut errors: Vec<_> = unchecked
        .map(|target| error.clone().at(source, target.span.clone(), ""))
        .collect();
    for error in matcher_options(subject)
        .iter()
        .filter_map(|options| Checks::parse(source.bytes, options).err())
    {
        // As in a run, XFAIL excuses a prefix that has no directive.
        if error.span.is_none() && !subject.test.lit.xfail.is_empty() {
            continue;
        }
        let error = error.diagnostic(source);
        if !errors.contains(&error) {
            errors.push(error);
        }
    }
    errors
}
