//! Finds dead checks: lines that are meant as directives, and that nothing reads.
//!
//! The table of directives says which lines are read. `calls` and `cells` say which prefixes are on.
//!
//! | file | finds |
//! | --- | --- |
//! | `directives`, `keywords` | a comment whose first word is a prefix or a keyword gone wrong |
//! | `stray` | a directive that is not where it would count |
//! | `dropped` | text of a directive that is after its `//`, or on a second line |
//! | `expectations` | a misspelt `expected-error` |
//! | `axes`, `negatives`, `conditions`, `versions`, `variables` | a line that is read, and still checks nothing |
//!
//! `evidence`, `forms`, `rules` and `parked` tell those from prose and from lines that are off on purpose.
//! `allowance` knows those that were accepted. Starts no process.
//!
//! May depend on `parse`, `shell`, `filecheck` and `matcher`.

mod allowance;
mod axes;
mod calls;
mod cells;
mod conditions;
mod directives;
mod dropped;
mod evidence;
mod expectations;
mod finding;
mod forms;
mod grouping;
mod keywords;
mod lines;
mod negatives;
mod neighbours;
mod parked;
mod prefix_lines;
mod rules;
mod stray;
mod variables;
mod versions;
mod vocabulary;

pub use allowance::{Allowance, DeadLine, TestLines};
pub use finding::DeadCheck;
pub use grouping::grouped;
pub use lines::comment_marker;

use std::collections::HashSet;

use crate::engines::matcher::{self, Checks};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::test_files::Subject;
use crate::test_files::discover::TestFile;
use crate::test_files::parse::table::DirectiveTable;
use calls::ScriptCalls;
use prefix_lines::PrefixLines;
use vocabulary::Vocabulary;

/// The most doubtful lines that are looked up in a test's outputs, each of which takes a search.
const SEARCHED_LINES: usize = 200;
/// The most prefixes without a directive for which the whole file is searched for a misspelling.
const SEARCHED_PREFIXES: usize = 10;

/// A test's text, and what of it is read.
#[derive(Clone, Copy)]
struct Page<'a> {
    subject: &'a Subject<'a>,
    source: Text<'a>,
    /// What opens a comment in it.
    marker: &'static str,
    table: &'a DirectiveTable,
}

/// What a test's text alone shows. It is the same in every cell.
pub struct Survey(Vec<DeadCheck>);

/// The places in a [`Survey`] of the doubtful lines whose pattern is in one of the test's outputs.
#[derive(Default)]
pub struct Sightings(HashSet<usize>);

impl Survey {
    pub fn new(subject: &Subject, source: &[u8]) -> Self {
        let text = Text {
            name: "",
            bytes: source,
        };
        let lines = subject.test.matrix.iter().flat_map(|matrix| &matrix.lines);
        let read: HashSet<_> = lines.map(|line| &line.name).collect();
        let page = Page {
            subject,
            source: text,
            marker: comment_marker(subject, source),
            table: &DirectiveTable::scan(text).without_unread(|name| read.contains(name)),
        };
        let mut findings;
        if let Some(matrix) = &subject.test.matrix {
            findings = in_lines(&page, &Vocabulary::of_matrix(matrix));
            findings.extend(cells::findings(subject, matrix));
            findings.extend(axes::findings(&page, matrix));
        } else {
            // Nearly every file is clean, and is spared the search for rarer ways to enable a prefix.
            findings = in_run_test(&page, &ScriptCalls::likely(subject));
            if !findings.is_empty() {
                findings = in_run_test(&page, &ScriptCalls::all(subject));
            }
        }
        findings.extend(keywords::early_end(&page));
        if !subject.test.lit.xfail.is_empty() {
            findings.extend(variables::findings(source, &matcher_options(subject)));
        }
        findings.sort_by_key(|finding| finding.span.start);
        Self(findings)
    }

    pub fn is_clean(&self) -> bool {
        self.0.is_empty()
    }

    /// The messages for the dead checks that are not accepted for `test`.
    pub fn unaccepted(&self, test: &TestFile, source: Text, outputs: &[&[u8]]) -> Vec<Diagnostic> {
        let mut sightings = Sightings::default();
        for output in outputs {
            self.look_in(source, output, &mut sightings);
        }
        let mut dead = self.dead_checks(source, &sightings, &[]);
        if let Some(mut allowance) = Allowance::of(test) {
            let lines = TestLines::new(source);
            dead.retain(|check| !allowance.covers(lines.at(check.span.start)));
        }
        grouped(source, &dead)
    }

    /// Adds the doubtful lines that would have matched in `output`.
    pub fn look_in(&self, source: Text, output: &[u8], sightings: &mut Sightings) {
        let findings = self.0.iter().enumerate();
        let doubtful =
            findings.filter_map(|(place, finding)| Some((place, &finding.span, finding.needs_match.as_ref()?)));
        for (place, word, pattern) in doubtful.take(SEARCHED_LINES) {
            let word = &source.bytes[word.clone()];
            let pattern = &source.bytes[pattern.clone()];
            if !sightings.0.contains(&place) && evidence::is_in_output(word, pattern, output) {
                sightings.0.insert(place);
            }
        }
    }

    /// The dead checks, given what the test's commands printed. `reported` has errors that need no second message.
    pub fn dead_checks(&self, source: Text, sightings: &Sightings, reported: &[&Diagnostic]) -> Vec<&DeadCheck> {
        let mut dead = Vec::new();
        for (place, finding) in self.0.iter().enumerate() {
            if finding.needs_match.is_none() || sightings.0.contains(&place) {
                dead.push(finding);
            }
        }
        let places = reported.iter().filter_map(|error| error.excerpts.first());
        let reported_lines: HashSet<_> = places.map(|excerpt| excerpt.line).collect();
        if !reported_lines.is_empty() {
            dead.retain(|finding| !reported_lines.contains(&source.line_number(finding.span.start)));
        }
        dead
    }
}

fn in_run_test(page: &Page, calls: &ScriptCalls) -> Vec<DeadCheck> {
    let vocabulary = Vocabulary::of_script(page.subject, calls);
    let table = &page.table.with_checks(page.source, &vocabulary.options());
    let page = Page { table, ..*page };
    let mut findings = in_lines(&page, &vocabulary);
    findings.extend(expectations::findings(&page));
    findings
}

fn in_lines(page: &Page, vocabulary: &Vocabulary) -> Vec<DeadCheck> {
    let mut findings = stray::findings(page, vocabulary);
    findings.extend(dropped::findings(page));
    findings.extend(directives::findings(page, vocabulary));
    if !vocabulary.tests_the_matcher {
        findings.extend(negatives::findings(page, vocabulary));
    }
    // The strings of a Python script hold the checks of the test that it writes.
    if page.subject.language == "py" {
        let source = page.source;
        let is_comment = |at: usize| source.bytes[source.line_at(at).start..=at].contains(&b'#');
        findings.retain(|finding| is_comment(finding.span.start));
    }
    findings
}

/// The options of each call that matches this file's checks and must succeed, on any machine.
pub fn matcher_options(subject: &Subject) -> Vec<matcher::Options> {
    match &subject.test.matrix {
        Some(matrix) => cells::matcher_options(subject, matrix),
        None => {
            let calls = ScriptCalls::all(subject).calls.into_iter();
            calls
                .filter(|call| call.check_file == subject.file.path && !call.may_fail)
                .map(|call| call.options)
                .collect()
        }
    }
}

/// The errors that a run would stop at before it read any output.
pub fn malformed_checks(subject: &Subject, source: Text) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    if let Some(matrix) = &subject.test.matrix {
        for cell in cells::declared(subject, matrix) {
            if let Err(error) = matrix.directives(cell.backend, &cell.values, Some(cell.llvm))
                && !errors.contains(&error)
            {
                errors.push(error);
            }
        }
        for target in cells::unchecked_targets(subject, matrix) {
            let error = Diagnostic::new("the cells of this line check nothing").at(source, target.span.clone(), "");
            errors.push(error.help("add a check, or run `warpcheck bless`"));
        }
    }
    let calls = matcher_options(subject);
    let lines = PrefixLines::new(source.bytes, &calls);
    let mut seen = HashSet::new();
    for options in &calls {
        let Err(mut error) = Checks::parse(&lines.read_by(options), options) else {
            continue;
        };
        // As in a run, XFAIL excuses a prefix that has no directive.
        if error.span.is_none() && !subject.test.lit.xfail.is_empty() {
            continue;
        }
        // Only the whole file gives the error's true place, and the words that look like a prefix.
        if error.span.is_some() || seen.len() < SEARCHED_PREFIXES {
            error = Checks::parse(source.bytes, options).err().unwrap_or(error);
        }
        let error = error.diagnostic(source);
        if seen.insert((error.title.clone(), error.excerpts.clone())) {
            errors.push(error);
        }
    }
    errors
}
