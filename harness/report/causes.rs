//! Groups the failures that have one cause, so that it is shown once.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::Record;
use crate::execute::{Failure, FailureKind};

/// A compiler's own line for an error, without the place in its input: `error: expected ';'`, `error   : Unknown`.
static ERROR_LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?mi)\b(?:error|fatal)(?: #[\w-]+)? *: .*$").expect("the pattern is valid"));

/// Each group is of one file and one step, as indices into `records`, in order.
pub fn group_failures(records: &[Record]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut group_of = HashMap::new();
    for (index, record) in records.iter().enumerate() {
        if !record.code().is_failure() {
            continue;
        }
        let failures = record.outcome.failures.iter();
        let causes: Vec<_> = failures.map(|failure| Cause::of(failure, record)).collect();
        let key = (record.name.file(), record.name.step(), record.code(), causes);
        let group = *group_of.entry(key).or_insert(groups.len());
        if group == groups.len() {
            groups.push(Vec::new());
        }
        groups[group].push(index);
    }
    groups
}

/// What two failures must share to count as the same.
#[derive(PartialEq, Eq, Hash)]
struct Cause<'a> {
    title: &'a str,
    source_line: Option<usize>,
    details: Vec<&'a str>,
}

impl<'a> Cause<'a> {
    fn of(failure: &'a Failure, record: &Record) -> Self {
        let diagnostic = &failure.diagnostic;
        let mut excerpts = diagnostic.excerpts.iter();
        let in_source = excerpts.find(|excerpt| record.is_own_file(&excerpt.file));
        Self {
            title: &diagnostic.title,
            source_line: in_source.map(|excerpt| excerpt.line),
            details: details(failure),
        }
    }
}

/// The parts of its notes that do not merely differ from cell to cell.
fn details(failure: &Failure) -> Vec<&str> {
    // These quote the cell's output, or addresses.
    if matches!(failure.kind, FailureKind::Mismatch | FailureKind::Crash) {
        return Vec::new();
    }
    let mut details = Vec::new();
    for note in &failure.diagnostic.notes {
        if failure.messages() == Some(note) {
            details.extend(errors_in(note));
        } else {
            details.push(note.as_str());
        }
    }
    details
}

/// Of a note that quotes a tool, only the errors: each version draws the source in its own way, a validator counts the
/// lines of the cell's own module, and clang ends by naming the target.
fn errors_in(note: &str) -> Vec<&str> {
    let errors: Vec<_> = ERROR_LINE.find_iter(note).map(|found| found.as_str()).collect();
    if errors.is_empty() { vec![note] } else { errors }
}
