//! Holds `instructions` and `count(...)` against the code of each kernel and its callees.

use super::audit::{Audit, Covered};
use super::{Breach, Budget, Figure, FigureLimit};
use crate::engines::inspect::module::Module;
use crate::engines::inspect::names;
use crate::engines::inspect::tally::UnseenCallee;

impl Budget {
    /// The breaches of the limits that need no validator's report.
    pub(super) fn check_counts(&self, audit: &Audit, covered: &Covered) -> Vec<Breach> {
        let module = audit.module;
        let mut breaches = Vec::new();
        let mut counted = Vec::new();
        for limit in &self.limits {
            match audit.own_counts(limit) {
                Ok(Some(counts)) => counted.push((limit, counts)),
                Ok(None) => {}
                Err(misfit) => breaches.push(Breach::mistake(misfit.clone())),
            }
        }
        if counted.is_empty() {
            return breaches;
        }
        let roots = if covered.kernels.is_empty() {
            &covered.functions
        } else {
            &covered.kernels
        };
        if roots.is_empty() {
            let kernels = module.kernels.iter().map(|kernel| kernel.name.as_str());
            breaches.push(self.nothing_covered("module", kernels));
        }
        let graph = audit.graph();
        for root in roots {
            let Some(index) = module.tally.find(root) else {
                let root = names::describe(root);
                breaches.push(Breach::new(format!("the instructions of {root} cannot be counted")));
                continue;
            };
            let reached = graph.reach(index);
            let unseen = graph.unseen_callee(&reached);
            for (limit, counts) in &counted {
                let value = reached.iter().map(|&function| counts[function]).sum();
                breaches.extend(match unseen {
                    None => limit.breach(root, value),
                    Some((caller, callee)) => limit.open_breach(root, value, audit.functions[caller], callee),
                });
            }
        }
        breaches
    }
}

impl FigureLimit {
    /// For each function, the figure without its callees. `None` for a figure that comes from a report.
    pub(super) fn own_counts(&self, module: &Module) -> Result<Option<Vec<u64>>, String> {
        let opcodes = match &self.figure {
            Figure::Reported => return Ok(None),
            Figure::Instructions => return Ok(Some(module.tally.counts(|_| true))),
            Figure::Count(opcodes) => opcodes,
        };
        if let Some(misfit) = opcodes.iter().find_map(|opcode| opcode.misfit(module)) {
            return Err(misfit);
        }
        let is_counted = |name: &str| opcodes.iter().any(|opcode| opcode.matches(module, name));
        Ok(Some(module.tally.counts(is_counted)))
    }

    /// For a figure that is `least` or more, which can only meet a lower bound.
    fn open_breach(&self, root: &str, least: u64, caller: &str, callee: UnseenCallee) -> Option<Breach> {
        let (sign, holds) = self.comparison;
        if sign.starts_with('>') && holds(&least, &self.bound) {
            return None;
        }
        let call = match callee {
            UnseenCallee::Pointer => "through a pointer".to_owned(),
            UnseenCallee::Missing(name) => format!("{}, whose code is not in the module", names::describe(name)),
        };
        let Self { name, bound, .. } = self;
        Some(Breach::new(format!(
            "{} has {name} = {least} or more, against a budget of {name} {sign} {bound}: {} calls {call}",
            names::describe(root),
            names::describe(caller)
        )))
    }
}
