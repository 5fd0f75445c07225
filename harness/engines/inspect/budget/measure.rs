//! Every figure that a budget could limit, for reports.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Budget;
use crate::engines::inspect::module::Module;
use crate::engines::inspect::tally::{CallGraph, PointerCalls};

/// What one function uses, with its callees. A figure that is unknown is left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FunctionFigures {
    pub function: String,
    pub is_kernel: bool,
    pub figures: BTreeMap<String, u64>,
}

/// The module's usage, with `instructions` and each `count(...)` that one of `budgets` has.
///
/// It covers the kernels and the functions that the usage names or, if there is no kernel, every function.
pub fn measure<'b>(module: &Module, budgets: impl IntoIterator<Item = &'b Budget>) -> Vec<FunctionFigures> {
    let mut counted = BTreeMap::from([("instructions", module.tally.counts(|_| true))]);
    for limit in budgets.into_iter().flat_map(|budget| &budget.limits) {
        if !counted.contains_key(limit.name.as_str())
            && let Ok(Some(counts)) = limit.own_counts(module)
        {
            counted.insert(&limit.name, counts);
        }
    }
    let graph = CallGraph::new(module, PointerCalls::Unknown);
    let mut functions = reported(module);
    for function in &mut functions {
        let Some(index) = module.tally.find(&function.function) else {
            continue;
        };
        let reached = graph.reach(index);
        if graph.unseen_callee(&reached).is_some() {
            continue;
        }
        for (name, counts) in &counted {
            let value = reached.iter().map(|&callee| counts[callee]).sum();
            function.figures.insert((*name).to_owned(), value);
        }
    }
    functions
}

/// In the order of their names.
fn reported(module: &Module) -> Vec<FunctionFigures> {
    let without_figures = |name: &str, is_kernel| FunctionFigures {
        function: name.to_owned(),
        is_kernel,
        figures: BTreeMap::new(),
    };
    let mut functions = BTreeMap::new();
    for kernel in &module.kernels {
        functions.insert(kernel.name.as_str(), without_figures(&kernel.name, true));
    }
    if module.kernels.is_empty() {
        for name in module.tally.function_names() {
            functions.insert(name, without_figures(name, false));
        }
    }
    for usage in &module.usage {
        let function = functions.entry(&usage.function);
        let function = function.or_insert_with(|| without_figures(&usage.function, usage.is_kernel));
        for (&name, &value) in &usage.figures {
            function.figures.insert(name.to_owned(), value);
        }
    }
    functions.into_values().collect()
}
