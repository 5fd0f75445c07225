//! Compares the cells of one file: which failed alike, which axis sets them apart, and how the outputs differ.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;
use std::hash::Hash;
use std::time::Duration;

use bstr::ByteSlice;
use similar::{ChangeTag, TextDiff};

use super::Record;
use crate::execute::{Code, FailureKind, names_hint};

/// Lines on each side of the failing one that are compared, and that are shown.
const COMPARED_LINES: usize = 400;
const SHOWN_LINES: usize = 4;
const SHOWN_COLUMNS: usize = 240;

/// Groups the failures that are the same, as indices into `records`, and writes each one's explanation.
pub fn explain(records: &mut [Record]) -> Vec<Vec<usize>> {
    reconsider_hints(records);
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut group_of = HashMap::new();
    for (index, record) in records
        .iter()
        .enumerate()
        .filter(|(_, record)| record.code().is_failure())
    {
        let group = *group_of.entry(signature(record)).or_insert(groups.len());
        groups.resize(groups.len().max(group + 1), Vec::new());
        groups[group].push(index);
    }
    drop(group_of);
    for group in &groups {
        let step = records[group[0]].name.step();
        let ran = |(index, record): &(usize, &Record)| {
            record.name.step() == step && record.code() != Code::Unsupported && group.binary_search(index).is_err()
        };
        let others: Vec<_> = records
            .iter()
            .enumerate()
            .filter(ran)
            .map(|(_, record)| record)
            .collect();
        let failing: Vec<_> = group.iter().map(|&index| &records[index]).collect();
        // Where results vary, chance decides which cells fail, and no axis does.
        let varies = failing
            .iter()
            .chain(&others)
            .any(|record| record.outcome.unsteadiness.is_some());
        let separation = if varies {
            String::new()
        } else {
            separation(&failing, &others)
        };
        let explanations: Vec<_> = failing
            .iter()
            .map(|it| separation.clone() + &difference(it, &others).unwrap_or_default())
            .collect();
        group
            .iter()
            .zip(explanations)
            .for_each(|(&index, explanation)| records[index].explanation = explanation);
    }
    groups
}

/// A cell that passes shows which value a name stands for.
fn reconsider_hints(records: &mut [Record]) {
    if records.len() < 2 || records.iter().all(|record| record.outcome.hint_candidates.is_empty()) {
        return;
    }
    let mut seen = HashSet::new();
    let calls = records.iter().flat_map(|record| &record.outcome.matched);
    let passing = calls.filter(|call| call.failures.is_empty() && !call.is_negated);
    let passing: Vec<_> = passing
        .filter(|call| seen.insert((&call.label, &call.input)))
        .cloned()
        .collect();
    if passing.is_empty() {
        return;
    }
    for record in records {
        names_hint::update(&mut record.outcome, &passing);
    }
}

/// A mismatch is the same where the directive is, whatever the outputs are. Other failures must say the same.
fn signature(record: &Record) -> impl Hash + Eq {
    let failures = record.outcome.failures.iter().map(|failure| {
        let diagnostic = &failure.diagnostic;
        let in_source = diagnostic
            .excerpts
            .iter()
            .find(|excerpt| !excerpt.file.starts_with('<'));
        let is_told_by_title = matches!(failure.kind, FailureKind::Mismatch | FailureKind::Crash);
        (
            diagnostic.title.as_str(),
            in_source.map(|excerpt| excerpt.line),
            if is_told_by_title { &[][..] } else { &diagnostic.notes },
        )
    });
    (record.name.step(), record.code(), failures.collect::<Vec<_>>())
}

fn value_in<'a>(record: &'a Record, axis: &str) -> Option<&'a str> {
    record
        .coordinates
        .iter()
        .find(|(name, _)| name == axis)
        .map(|(_, value)| value.as_str())
}

/// Names the fewest axes whose values no other cell shares with the failing ones.
fn separation(failing: &[&Record], others: &[&Record]) -> String {
    if others.is_empty() {
        return if failing.len() > 1 {
            "fails in every cell that ran\n".into()
        } else {
            String::new()
        };
    }
    let values_of = |axis| {
        (
            axis,
            failing
                .iter()
                .filter_map(|record| value_in(record, axis))
                .collect::<BTreeSet<_>>(),
        )
    };
    let axes: Vec<_> = failing[0]
        .coordinates
        .iter()
        .take(12)
        .map(|(axis, _)| values_of(axis.as_str()))
        .collect();
    let subsets = (1..1u32 << axes.len()).map(|mask| {
        axes.iter()
            .enumerate()
            .filter(|(bit, _)| mask >> bit & 1 == 1)
            .map(|(_, axis)| axis)
            .collect::<Vec<_>>()
    });
    let separates = |subset: &Vec<&(&str, BTreeSet<&str>)>| {
        let fits = |record: &&Record| {
            subset
                .iter()
                .all(|(axis, values)| value_in(record, axis).is_some_and(|it| values.contains(it)))
        };
        failing.iter().all(fits) && !others.iter().any(fits)
    };
    let best = subsets
        .filter(separates)
        .min_by_key(|subset| (subset.len(), subset.iter().map(|(_, it)| it.len()).sum::<usize>()));
    let spell = |(axis, values): &&(&str, BTreeSet<&str>)| {
        format!("{axis}={}", values.iter().copied().collect::<Vec<_>>().join(","))
    };
    let verb = if others.iter().any(|other| other.code().is_failure()) {
        "fails this way"
    } else {
        "fails"
    };
    best.map_or_else(String::new, |best| {
        format!(
            "{verb} only where {}\n",
            best.iter().map(spell).collect::<Vec<_>>().join(" and ")
        )
    })
}

/// How the output differs, around the failing line, from that of the most alike cell that passed.
fn difference(failing: &Record, others: &[&Record]) -> Option<String> {
    let call = failing
        .outcome
        .matched
        .iter()
        .find(|call| !call.failures.is_empty() && !call.is_negated)?;
    let passing = others.iter().filter(|other| other.code() == Code::Pass);
    let with_output =
        passing.filter_map(|other| Some((other, other.outcome.matched.iter().find(|it| it.label == call.label)?)));
    let (passing, passed) = with_output.min_by_key(|(other, _)| {
        other
            .coordinates
            .iter()
            .filter(|it| !failing.coordinates.contains(it))
            .count()
    })?;
    let line = call.input[..call.failures[0].input.start.min(call.input.len())]
        .find_iter("\n")
        .count();
    let first = line.saturating_sub(COMPARED_LINES);
    let window = |output: &[u8]| -> Vec<String> {
        output
            .lines()
            .skip(first)
            .take(2 * COMPARED_LINES)
            .map(|line| line.to_str_lossy().into_owned())
            .collect()
    };
    let (old, new) = (window(&passed.input), window(&call.input));
    let (old, new): (Vec<_>, Vec<_>) = (
        old.iter().map(String::as_str).collect(),
        new.iter().map(String::as_str).collect(),
    );
    let diff = TextDiff::configure()
        .timeout(Duration::from_millis(200))
        .diff_slices(&old, &new);
    // Each change, with the line of the failing output that it stands at. The lines of a replacement pair up.
    let mut changes = Vec::new();
    for operation in diff.ops() {
        let (old_range, new_range) = (operation.old_range(), operation.new_range());
        for change in diff.iter_changes(operation) {
            let paired = || new_range.start + (change.old_index().unwrap_or(0) - old_range.start).min(new_range.len());
            changes.push((change.new_index().unwrap_or_else(paired), change.tag(), change.value()));
        }
    }
    changes.retain(|(at, ..)| at.abs_diff(line - first) <= SHOWN_LINES);
    if changes.iter().all(|(_, tag, _)| *tag == ChangeTag::Equal) {
        return None;
    }
    let mut text = format!(
        "around line {} of the output, - is {} (passes) and + is {}:\n",
        line + 1,
        passing.name.cell(),
        failing.name.cell()
    );
    for (_, tag, line) in changes.into_iter().take(6 * SHOWN_LINES) {
        let _ = writeln!(text, "  {tag} {}", line.chars().take(SHOWN_COLUMNS).collect::<String>());
    }
    Some(text)
}
