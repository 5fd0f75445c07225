//! Shows how the output of a failing cell differs from that of a cell that passed.

use std::fmt::Write;
use std::time::Duration;

use bstr::ByteSlice;
use similar::{ChangeTag, TextDiff};

use super::Record;
use crate::execute::Code;
use crate::ground::coordinates::axes_apart;

/// Lines on each side of the failing one that are compared, and that are shown.
const COMPARED_LINES: usize = 400;
const SHOWN_LINES: usize = 4;
const SHOWN_COLUMNS: usize = 240;
const DIFF_TIME_LIMIT: Duration = Duration::from_millis(200);

/// How the output differs, around the failing line, from that of the most alike cell that passed.
pub fn difference(failing: &Record, others: &[&Record]) -> Option<String> {
    let calls = &failing.outcome.matched;
    let call = calls
        .iter()
        .find(|call| !call.failures.is_empty() && !call.is_negated)?;
    let mut candidates = Vec::new();
    for other in others.iter().filter(|other| other.code() == Code::Pass) {
        if let Some(same_call) = other.outcome.matched.iter().find(|it| it.label == call.label) {
            candidates.push((other, same_call));
            // No cell can be more alike.
            if axes_apart(&other.coordinates, &failing.coordinates) <= 1 {
                break;
            }
        }
    }
    let (passing, passed) = candidates
        .into_iter()
        .min_by_key(|(other, _)| axes_apart(&other.coordinates, &failing.coordinates))?;

    let input = call.input.load().ok()?;
    let offset = call.failures[0].input.start.min(input.len());
    let line = input[..offset].find_iter("\n").count();
    let first = line.saturating_sub(COMPARED_LINES);
    let old = compared_lines(&passed.input.load().ok()?, first);
    let new = compared_lines(&input, first);
    let changes = changes_near(&old, &new, line - first);
    if changes.iter().all(|(tag, _)| *tag == ChangeTag::Equal) {
        return None;
    }

    let mut text = format!(
        "around line {} of the output, - is {} (passes) and + is {}:\n",
        line + 1,
        passing.name.cell(),
        failing.name.cell()
    );
    for (tag, shown) in changes.into_iter().take(6 * SHOWN_LINES) {
        let _ = writeln!(text, "  {tag} {shown}");
    }
    Some(text)
}

fn compared_lines(output: &[u8], first: usize) -> Vec<String> {
    let lines = output.lines().skip(first).take(2 * COMPARED_LINES);
    lines.map(|line| line.to_str_lossy().into_owned()).collect()
}

/// The lines of the diff that stand near line `centre` of `new`, cut to the width that is shown.
fn changes_near(old: &[String], new: &[String], centre: usize) -> Vec<(ChangeTag, String)> {
    let old: Vec<_> = old.iter().map(String::as_str).collect();
    let new: Vec<_> = new.iter().map(String::as_str).collect();
    let diff = TextDiff::configure().timeout(DIFF_TIME_LIMIT).diff_slices(&old, &new);
    let mut changes = Vec::new();
    for operation in diff.ops() {
        let new_range = operation.new_range();
        for change in diff.iter_changes(operation) {
            let at = match change.new_index() {
                Some(at) => at,
                // A removed line stands at the line that replaces it.
                None => {
                    let offset = change.old_index().unwrap_or(0) - operation.old_range().start;
                    new_range.start + offset.min(new_range.len())
                }
            };
            if at.abs_diff(centre) <= SHOWN_LINES {
                changes.push((change.tag(), change.value().chars().take(SHOWN_COLUMNS).collect()));
            }
        }
    }
    changes
}
