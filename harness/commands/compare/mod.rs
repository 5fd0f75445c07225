//! Compares the two sides of a run, one file at a time. `contrast` says which side a case is on, and `outputs`
//! gathers the code and the figures of one cell.
//!
//! May depend on every layer, and on no other command.

mod contrast;
mod outputs;

use std::collections::{BTreeMap, BTreeSet};

pub use contrast::Contrast;

use self::contrast::Side;
use self::outputs::{CellOutput, CellOutputs};
use crate::engines::inspect::FunctionFigures;
use crate::engines::respelling;
use crate::execute::Code;
use crate::plan::{Case, PlannedFile, Request, Stage};
use crate::report::Record;
use crate::report::comparison::{
    CodeChange, ComparedCell, Comparison, KernelChange, Sides, TestVerdict, VerdictChange,
};

/// A case that has run.
#[derive(Clone, Copy)]
struct CaseWithRecord<'a> {
    case: &'a Case,
    record: &'a Record,
}

pub struct FileComparer<'a> {
    pub contrast: &'a Contrast,
    pub request: &'a Request,
    /// The one output whose code is compared.
    pub only_output: Option<&'a str>,
}

impl FileComparer<'_> {
    /// `records` are those of the file's cases, in their order.
    pub fn compare(&self, planned: &PlannedFile, records: &[Record]) -> Comparison {
        let all = planned.cases.iter().zip(records);
        let all: Vec<_> = all.map(|(case, record)| CaseWithRecord { case, record }).collect();
        let mut comparison = Comparison::default();
        for pair in self.pairs(&all) {
            add_verdict(&mut comparison, pair);
            let (Some(before), Some(after)) = (pair.before, pair.after) else {
                continue;
            };
            if after.case.stage != Stage::Main || before.case.name == after.case.name {
                continue;
            }
            let pair = Sides { before, after };
            let settings = &planned.file.settings;
            let outputs = pair.map(|ran| CellOutputs::gather(*ran, &all, self.request.deadline(settings)));
            self.add_outputs(&mut comparison, &self.cell_of(pair), outputs);
        }
        comparison
    }

    /// A case that belongs to both sides is its own partner.
    fn pairs<'a>(&self, all: &[CaseWithRecord<'a>]) -> Vec<Sides<Option<CaseWithRecord<'a>>>> {
        let on = |side| {
            all.iter()
                .filter(move |ran| self.contrast.side_of(ran.case) == Some(side))
        };
        let pair = |before: Option<&CaseWithRecord<'a>>, after: Option<&CaseWithRecord<'a>>| Sides {
            before: before.copied(),
            after: after.copied(),
        };
        let later: Vec<_> = on(Side::After).collect();
        let mut paired = BTreeSet::new();
        let mut pairs = Vec::new();
        for before in on(Side::Before) {
            let count = pairs.len();
            for after in &later {
                let is_same_step = before.case.stage == after.case.stage;
                if is_same_step && self.contrast.are_partners(&before.case.cell, &after.case.cell) {
                    paired.insert(&after.case.name);
                    pairs.push(pair(Some(before), Some(after)));
                }
            }
            if pairs.len() == count {
                pairs.push(pair(Some(before), None));
            }
        }
        let unpaired = later.iter().filter(|after| !paired.contains(&after.case.name));
        pairs.extend(unpaired.map(|after| pair(None, Some(after))));
        pairs.extend(on(Side::Both).map(|ran| pair(Some(ran), Some(ran))));
        pairs
    }

    fn cell_of(&self, pair: Sides<CaseWithRecord>) -> ComparedCell {
        let mut coordinates = pair.before.record.coordinates.clone();
        for coordinate in &pair.after.record.coordinates {
            if !coordinates.contains(coordinate) {
                coordinates.push(coordinate.clone());
            }
        }
        coordinates.retain(|(axis, _)| *axis != self.contrast.axis);
        ComparedCell {
            file: pair.after.case.name.file().to_owned(),
            coordinates,
            tests: pair.map(|ran| ran.case.name.to_string()),
        }
    }

    fn add_outputs(&self, comparison: &mut Comparison, cell: &ComparedCell, sides: Sides<CellOutputs>) {
        // An output that one side did not get to has no figures there, which is not to say that its kernels are gone.
        for after in &sides.after.outputs {
            let Some(before) = sides.before.outputs.iter().find(|before| before.name == after.name) else {
                continue;
            };
            let pair = Sides { before, after };
            add_kernels(comparison, cell, pair);
            if self.only_output.is_none_or(|name| name == after.name) {
                add_code(comparison, cell, pair);
            }
        }
        comparison.gaps.extend(sides.before.lacking(&sides.after));
        comparison.gaps.extend(sides.after.lacking(&sides.before));
        comparison.gaps.extend(sides.before.gaps);
        comparison.gaps.extend(sides.after.gaps);
    }
}

fn add_verdict(comparison: &mut Comparison, pair: Sides<Option<CaseWithRecord>>) {
    let codes = pair.map(|ran| ran.map(|ran| ran.record.code()));
    match (codes.before, codes.after) {
        (Some(Code::Unsupported), Some(Code::Unsupported)) => comparison.counts.skipped_on_both_sides += 1,
        (Some(_), Some(_)) => comparison.counts.compared += 1,
        _ => {}
    }
    if codes.before != codes.after || codes.after.is_some_and(Code::is_failure) {
        let verdicts = pair.map(|ran| ran.map(|ran| TestVerdict::of(ran.record)));
        comparison.verdicts.push(VerdictChange(verdicts));
    }
}

fn add_kernels(comparison: &mut Comparison, cell: &ComparedCell, pair: Sides<&CellOutput>) {
    let mut by_name = BTreeMap::<&str, Sides<Option<&FunctionFigures>>>::new();
    for function in &pair.before.figures {
        by_name.entry(&function.function).or_default().before = Some(function);
    }
    for function in &pair.after.figures {
        by_name.entry(&function.function).or_default().after = Some(function);
    }
    for (name, figures) in by_name {
        let change = KernelChange::new(cell, &pair.after.name, name, figures);
        comparison.kernels.push(change);
    }
}

fn add_code(comparison: &mut Comparison, cell: &ComparedCell, pair: Sides<&CellOutput>) {
    let (Some(before), Some(after)) = (&pair.before.text, &pair.after.text) else {
        return;
    };
    let diffs = respelling::diff(before, after);
    comparison.counts.outputs += 1;
    if !diffs.is_empty() {
        let has_same_functions = diffs.iter().all(|diff| diff.function.is_none());
        comparison.counts.changed_outputs += 1;
        comparison.counts.changed_outside_functions += usize::from(has_same_functions);
    }
    for diff in diffs {
        comparison.code.push(CodeChange::new(cell, &pair.after.name, diff));
    }
}
