//! A kernel's figures on both sides, and which kernel is worse off than another.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::Serialize;

use super::{ComparedCell, Comparison, Sides};
use crate::engines::inspect::FunctionFigures;
use crate::ground::demangle::readable_name;

pub const COMPARED_FIGURES: [&str; 5] = ["registers", "spills", "stack", "shared", "instructions"];

/// `None` where it is unknown.
pub type FigurePair = Sides<Option<u64>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trend {
    Grew,
    Shrank,
    Same,
    KnownOnOneSide,
    Unknown,
}

pub const TRENDS: [(Trend, &str); 5] = [
    (Trend::Grew, "grew"),
    (Trend::Shrank, "shrank"),
    (Trend::Same, "same"),
    (Trend::KnownOnOneSide, "unknown on one side"),
    (Trend::Unknown, "unknown on both"),
];

impl FigurePair {
    pub(super) fn trend(self) -> Trend {
        match (self.before, self.after) {
            (Some(before), Some(after)) if after > before => Trend::Grew,
            (Some(before), Some(after)) if after < before => Trend::Shrank,
            (Some(_), Some(_)) => Trend::Same,
            (None, None) => Trend::Unknown,
            _ => Trend::KnownOnOneSide,
        }
    }

    /// As a share of the earlier figure. Growth from nothing counts as from 1, so a first spill comes high.
    fn growth(self) -> Option<f64> {
        let before = self.before? as f64;
        Some((self.after? as f64 - before) / before.max(1.0))
    }

    pub(super) fn spelt(self) -> String {
        let words = self.map(|value| value.map_or("?".to_owned(), |value| value.to_string()));
        if self.before == self.after {
            return words.after;
        }
        format!("{} -> {}", words.before, words.after)
    }
}

#[derive(Serialize)]
pub struct KernelChange {
    #[serde(flatten)]
    pub cell: ComparedCell,
    pub output: String,
    pub kernel: String,
    /// Whether the side has the kernel at all.
    pub exists: Sides<bool>,
    pub figures: BTreeMap<&'static str, FigurePair>,
}

impl KernelChange {
    pub fn new(cell: &ComparedCell, output: &str, kernel: &str, sides: Sides<Option<&FunctionFigures>>) -> Self {
        let pair_of = |name| sides.map(|side| side.and_then(|function| function.figures.get(name).copied()));
        Self {
            cell: cell.clone(),
            output: output.to_owned(),
            kernel: kernel.to_owned(),
            exists: sides.map(Option::is_some),
            figures: COMPARED_FIGURES.into_iter().map(|name| (name, pair_of(name))).collect(),
        }
    }

    pub(super) fn columns(&self) -> [FigurePair; 5] {
        COMPARED_FIGURES.map(|name| self.figures[name])
    }

    pub(super) fn has_changed(&self) -> bool {
        self.exists.before != self.exists.after || self.figures.values().any(|pair| pair.before != pair.after)
    }

    pub(super) fn has_only_gained(&self) -> bool {
        let mut trends = self.figures.values().map(|pair| pair.trend());
        !trends.any(|trend| matches!(trend, Trend::Grew | Trend::KnownOnOneSide))
    }

    pub(super) fn label(&self) -> String {
        let name = readable_name(&self.kernel);
        match (self.exists.before, self.exists.after) {
            (true, false) => format!("(gone) {name}"),
            (false, true) => format!("(new) {name}"),
            _ => name,
        }
    }

    /// By the figure that grew most. Then come kernels with a figure that one side lacks, then those that only
    /// gained, and last those that did not change.
    pub(super) fn worse_first(&self, other: &Self) -> Ordering {
        other.badness().partial_cmp(&self.badness()).unwrap_or(Ordering::Equal)
    }

    fn badness(&self) -> (f64, bool, bool, f64) {
        let growths = self.figures.values().filter_map(|pair| pair.growth());
        let is_in_doubt = self.figures.values().any(|pair| pair.trend() == Trend::KnownOnOneSide);
        let most = growths.clone().fold(0.0, f64::max);
        (most, is_in_doubt, self.has_changed(), growths.sum())
    }
}

impl Comparison {
    pub(super) fn changed_kernels(&self) -> Vec<&KernelChange> {
        self.kernels.iter().filter(|kernel| kernel.has_changed()).collect()
    }

    pub(super) fn kernel_summary(&self) -> String {
        if self.kernels.is_empty() {
            return "no output has device code to measure".to_owned();
        }
        let changed = self.changed_kernels().len();
        format!("{changed} of {} have a figure that changed", self.kernels.len())
    }

    /// For each trend that occurs, how many kernels have it in each figure.
    pub(super) fn trend_totals(&self) -> Vec<(&'static str, [usize; 5])> {
        let mut totals = Vec::new();
        for (trend, meaning) in TRENDS {
            let counts = COMPARED_FIGURES.map(|name| {
                let pairs = self.kernels.iter().map(|kernel| kernel.figures[name]);
                pairs.filter(|pair| pair.trend() == trend).count()
            });
            if counts != [0; 5] {
                totals.push((meaning, counts));
            }
        }
        totals
    }
}
