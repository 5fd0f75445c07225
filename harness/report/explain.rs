//! Compares the cells of one file: which axis sets those that failed alike apart.

use std::collections::{BTreeSet, HashSet};

use super::Record;
use super::causes::group_failures;
use super::difference::difference;
use crate::execute::{Code, names_hint};
use crate::ground::coordinates::value_of;

/// Every subset of the axes is tried, so their number is bounded.
const MOST_AXES: usize = 12;
/// Each failing cell has the line that lists these.
const SHOWN_VALUES: usize = 32;

/// Groups the failures that are the same, as indices into `records`, and writes each one's explanation.
pub fn explain(records: &mut [Record]) -> Vec<Vec<usize>> {
    reconsider_hints(records);
    let groups = group_failures(records);
    for group in &groups {
        let explanations = explain_group(records, group);
        for (&index, explanation) in group.iter().zip(explanations) {
            records[index].explanation = explanation;
        }
    }
    groups
}

/// An explanation for each member of `group`, from the other cells that ran the same step.
fn explain_group(records: &[Record], group: &[usize]) -> Vec<String> {
    let failing: Vec<_> = group.iter().map(|&index| &records[index]).collect();
    let step = failing[0].name.step();
    let mut others = Vec::new();
    for (index, record) in records.iter().enumerate() {
        let ran_step = record.name.step() == step && !matches!(record.code(), Code::Unsupported | Code::NotRun);
        if ran_step && group.binary_search(&index).is_err() {
            others.push(record);
        }
    }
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
    let mut explanations = Vec::new();
    for record in failing {
        let difference = difference(record, &others).unwrap_or_default();
        explanations.push(format!("{separation}{difference}"));
    }
    explanations
}

/// Improves the hints about renamed values: a cell that passes shows which value a name stands for.
fn reconsider_hints(records: &mut [Record]) {
    if records.len() < 2 || records.iter().all(|record| record.outcome.hint_candidates.is_empty()) {
        return;
    }
    let mut seen = HashSet::new();
    let mut passing = Vec::new();
    for call in records.iter().flat_map(|record| &record.outcome.matched) {
        let has_passed = call.failures.is_empty() && !call.is_negated;
        if has_passed && seen.insert((&call.label, &call.input)) {
            passing.push(call.clone());
        }
    }
    if passing.is_empty() {
        return;
    }
    for record in records {
        names_hint::update(&mut record.outcome, &passing);
    }
}

/// An axis, with the values that it has in the failing cells.
struct FailingValues<'a> {
    axis: &'a str,
    values: BTreeSet<&'a str>,
}

impl FailingValues<'_> {
    fn covers(&self, record: &Record) -> bool {
        value_of(&record.coordinates, self.axis).is_some_and(|value| self.values.contains(value))
    }

    fn spell(&self) -> String {
        let values: Vec<_> = self.values.iter().copied().take(SHOWN_VALUES).collect();
        let mut text = format!("{}={}", self.axis, values.join(","));
        if self.values.len() > SHOWN_VALUES {
            text += &format!(" or one of {} more", self.values.len() - SHOWN_VALUES);
        }
        text
    }
}

/// A line such as `fails only where opt=O2,O3`. Empty if no axes set the failing cells apart.
fn separation(failing: &[&Record], others: &[&Record]) -> String {
    if others.is_empty() {
        let line = if failing.len() > 1 {
            "fails in every cell that ran\n"
        } else {
            ""
        };
        return line.to_owned();
    }
    // Where nothing passes, an axis only changes how the test fails, and is not why it does.
    if others.iter().all(|other| other.code().is_failure()) {
        return "fails in every cell that ran, though not always in this way\n".to_owned();
    }
    let mut axes = Vec::new();
    for (axis, _) in failing[0].coordinates.iter().take(MOST_AXES) {
        let values = failing
            .iter()
            .filter_map(|record| value_of(&record.coordinates, axis))
            .collect();
        axes.push(FailingValues { axis, values });
    }
    let Some(fewest) = fewest_separating(&axes, failing, others) else {
        return String::new();
    };
    let verb = if others.iter().any(|other| other.code().is_failure()) {
        "fails this way"
    } else {
        "fails"
    };
    let conditions: Vec<_> = fewest.into_iter().map(FailingValues::spell).collect();
    format!("{verb} only where {}\n", conditions.join(" and "))
}

/// The fewest axes that together cover every failing cell and no other. The fewest values break a tie.
fn fewest_separating<'a>(
    axes: &'a [FailingValues<'a>],
    failing: &[&Record],
    others: &[&Record],
) -> Option<Vec<&'a FailingValues<'a>>> {
    let mut separating = Vec::new();
    for mask in 1..1u32 << axes.len() {
        let mut subset = Vec::new();
        for (bit, axis) in axes.iter().enumerate() {
            if mask & (1 << bit) != 0 {
                subset.push(axis);
            }
        }
        let is_covered = |record: &&Record| subset.iter().all(|axis| axis.covers(record));
        if failing.iter().all(is_covered) && !others.iter().any(is_covered) {
            separating.push(subset);
        }
    }
    separating.into_iter().min_by_key(|subset| {
        let values: usize = subset.iter().map(|axis| axis.values.len()).sum();
        (subset.len(), values)
    })
}
