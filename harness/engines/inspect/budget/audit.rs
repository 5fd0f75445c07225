//! Holds many budgets against one module, and does once what they have in common.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::{Breach, Budget, FigureLimit, Usage};
use crate::engines::inspect::module::Module;
use crate::engines::inspect::names::NameIndex;
use crate::engines::inspect::tally::{CallGraph, PointerCalls};

type OwnCounts = Result<Option<Vec<u64>>, String>;

pub(super) struct Audit<'a> {
    pub module: &'a Module<'a>,
    /// In the order of the tally's indices.
    pub functions: Vec<&'a str>,
    graph: OnceCell<CallGraph<'a>>,
    /// By the figure as it is written.
    counts: FxHashMap<&'a str, OwnCounts>,
}

/// What one budget names.
#[derive(Clone, Default)]
pub(super) struct Covered<'a> {
    pub kernels: Vec<&'a str>,
    pub functions: Vec<&'a str>,
    pub usage: Vec<&'a Usage>,
}

/// The breaches of each budget. Without a validator's report, only the counts of instructions are checked.
/// With one, a kernel or figure that it lacks is a breach too.
pub fn check_budgets(budgets: &[&Budget], module: &Module, has_report: bool) -> Vec<Vec<Breach>> {
    let audit = Audit::new(budgets, module);
    let mut all = Vec::new();
    for (budget, covered) in budgets.iter().zip(covered_by_each(budgets, module)) {
        let mut breaches = Vec::new();
        if has_report {
            breaches.extend(budget.check_report(module, &covered));
        }
        breaches.extend(budget.check_counts(&audit, &covered));
        all.push(breaches);
    }
    all
}

fn covered_by_each<'a>(budgets: &[&Budget], module: &'a Module) -> Vec<Covered<'a>> {
    let index = NameIndex::new(budgets.iter().map(|budget| budget.kernel.as_deref().map(str::trim)));
    let covering = |function: &str| {
        let mut places = index.candidates(function);
        places.retain(|&place| budgets[place].covers(function));
        places
    };
    let mut covered = vec![Covered::default(); budgets.len()];
    for kernel in &module.kernels {
        for place in covering(&kernel.name) {
            covered[place].kernels.push(&kernel.name);
        }
    }
    for function in module.tally.function_names() {
        for place in covering(function) {
            covered[place].functions.push(function);
        }
    }
    for usage in &module.usage {
        for place in covering(&usage.function) {
            covered[place].usage.push(usage);
        }
    }
    covered
}

impl<'a> Audit<'a> {
    fn new(budgets: &[&'a Budget], module: &'a Module<'a>) -> Self {
        let mut counts = FxHashMap::default();
        for limit in budgets.iter().flat_map(|budget| &budget.limits) {
            counts
                .entry(limit.name.as_str())
                .or_insert_with(|| limit.own_counts(module));
        }
        Self {
            module,
            functions: module.tally.function_names().collect(),
            graph: OnceCell::new(),
            counts,
        }
    }

    pub fn own_counts(&self, limit: &FigureLimit) -> &OwnCounts {
        &self.counts[limit.name.as_str()]
    }

    pub fn graph(&self) -> &CallGraph<'a> {
        self.graph
            .get_or_init(|| CallGraph::new(self.module, PointerCalls::Unknown))
    }
}
