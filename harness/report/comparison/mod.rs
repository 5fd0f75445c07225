//! What differs between two sides of a run. It is the JSON form as it stands, and `text` and `page` write the others.
//!
//! May depend on `execute`, `engines` and the rest of `report`.

mod code;
mod kernels;
pub mod page;
pub mod text;
mod verdicts;

use std::collections::BTreeSet;

use serde::Serialize;

pub use code::CodeChange;
pub use kernels::KernelChange;
pub use verdicts::{TestVerdict, VerdictChange};

use self::verdicts::VerdictKind;
use crate::ground::coordinates::Values;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Sides<T> {
    pub before: T,
    pub after: T,
}

impl<T> Sides<T> {
    pub fn map<'a, U>(&'a self, mut convert: impl FnMut(&'a T) -> U) -> Sides<U> {
        Sides {
            before: convert(&self.before),
            after: convert(&self.after),
        }
    }

    pub fn both(&self) -> [&T; 2] {
        [&self.before, &self.after]
    }
}

/// A cell of a file, without the axis that is compared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ComparedCell {
    pub file: String,
    #[serde(rename = "cell", serialize_with = "as_object")]
    pub coordinates: Values,
    /// The names that `run` and `show` take.
    pub tests: Sides<String>,
}

fn as_object<S: serde::Serializer>(values: &Values, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(values.iter().map(|(axis, value)| (axis, value)))
}

/// Why a side has no figures from a validator, or why its code could not be compared.
#[derive(Serialize)]
pub struct ComparisonGap {
    pub test: String,
    pub reason: String,
    /// A tool is there and misbehaves.
    pub is_broken: bool,
}

#[derive(Default, Serialize)]
pub struct Comparison {
    pub axis: String,
    pub sides: Sides<String>,
    pub setup: Vec<String>,
    pub counts: ComparedCounts,
    /// Those that changed, and those that fail on both sides. The worst come first.
    pub verdicts: Vec<VerdictChange>,
    /// All of them, changed or not. The worst come first.
    pub kernels: Vec<KernelChange>,
    pub code: Vec<CodeChange>,
    pub gaps: Vec<ComparisonGap>,
}

#[derive(Default, Serialize)]
pub struct ComparedCounts {
    /// Tests that both sides have and that at least one ran.
    pub compared: usize,
    pub skipped_on_both_sides: usize,
    /// Tests that do not have the axis, and were not run.
    pub left_out: usize,
    pub outputs: usize,
    pub changed_outputs: usize,
    /// Those of the changed outputs in which every function is the same.
    pub changed_outside_functions: usize,
}

impl Comparison {
    /// Takes in what one file gave.
    pub fn absorb(&mut self, part: Self) {
        self.counts.compared += part.counts.compared;
        self.counts.skipped_on_both_sides += part.counts.skipped_on_both_sides;
        self.counts.outputs += part.counts.outputs;
        self.counts.changed_outputs += part.counts.changed_outputs;
        self.counts.changed_outside_functions += part.counts.changed_outside_functions;
        self.verdicts.extend(part.verdicts);
        self.kernels.extend(part.kernels);
        self.code.extend(part.code);
        self.gaps.extend(part.gaps);
    }

    pub fn put_worst_first(&mut self) {
        self.verdicts.sort_by_key(VerdictChange::kind);
        self.kernels.sort_by(KernelChange::worse_first);
    }

    /// Whether a verdict got worse, or something is broken. Figures are for budgets to judge.
    pub fn has_failed(&self) -> bool {
        let has_bad_verdict = self.verdicts.iter().any(VerdictChange::fails_the_comparison);
        let has_broken_tool = self.gaps.iter().any(|gap| gap.is_broken);
        // Then nothing could have got worse, and success would say nothing.
        let fails_throughout = self.count_of(VerdictKind::StillFailing) == self.counts.compared;
        has_bad_verdict || has_broken_tool || fails_throughout
    }

    fn title(&self) -> String {
        format!("{} -> {}", self.sides.before, self.sides.after)
    }

    fn cell_labels(&self) -> CellLabels<'_> {
        let of_kernels = self.kernels.iter().map(|kernel| &kernel.cell);
        let cells = of_kernels.chain(self.code.iter().map(|code| &code.cell));
        let values: BTreeSet<_> = cells.clone().flat_map(|cell| &cell.coordinates).collect();
        let mut seen = BTreeSet::new();
        let mut varying = BTreeSet::new();
        for (axis, _) in values {
            if !seen.insert(axis) {
                varying.insert(axis.as_str());
            }
        }
        let folder = shared_folder(cells.map(|cell| cell.file.as_str()));
        CellLabels { folder, varying }
    }

    /// Each reason once, with the first test that has it and the number of others.
    fn gap_lines(&self) -> Vec<String> {
        let mut reasons: Vec<(&ComparisonGap, usize)> = Vec::new();
        for gap in &self.gaps {
            match reasons.iter_mut().find(|(first, _)| first.reason == gap.reason) {
                Some((_, others)) => *others += 1,
                None => reasons.push((gap, 0)),
            }
        }
        reasons.sort_by_key(|(gap, _)| !gap.is_broken);
        let spell = |(gap, others): (&ComparisonGap, usize)| match others {
            0 => format!("{} ({})", gap.reason, gap.test),
            _ => format!("{} ({} and {others} more)", gap.reason, gap.test),
        };
        reasons.into_iter().map(spell).collect()
    }

    fn code_summary(&self) -> String {
        let ComparedCounts {
            outputs,
            changed_outputs,
            changed_outside_functions,
            ..
        } = self.counts;
        if outputs == 0 {
            return "no test has an output on both sides".to_owned();
        }
        let mut text = format!("{changed_outputs} of {outputs} outputs differ by more than names and spelling");
        if changed_outside_functions > 0 {
            text += &format!(", {changed_outside_functions} only outside functions");
        }
        text
    }
}

/// Names a cell by only those folders and axes that tell it from others.
struct CellLabels<'a> {
    folder: &'a str,
    varying: BTreeSet<&'a str>,
}

impl CellLabels<'_> {
    fn of(&self, cell: &ComparedCell) -> String {
        let mut words = vec![cell.file.strip_prefix(self.folder).unwrap_or(&cell.file).to_owned()];
        for (axis, value) in &cell.coordinates {
            if !self.varying.contains(axis.as_str()) {
                continue;
            }
            let is_number = value.parse::<u32>().is_ok();
            words.push(if is_number {
                format!("{axis}={value}")
            } else {
                value.clone()
            });
        }
        words.join(" ")
    }
}

/// With its last slash. Empty if the files share none.
fn shared_folder<'a>(mut files: impl Iterator<Item = &'a str>) -> &'a str {
    let above = |path: &'a str| path.trim_end_matches('/').trim_end_matches(|c| c != '/');
    let mut folder = files.next().map_or("", above);
    for file in files {
        while !file.starts_with(folder) {
            folder = above(folder);
        }
    }
    folder
}
