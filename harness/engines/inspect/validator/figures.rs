//! What each kernel uses, from ptxas's report, its cubin and the module's calls. A figure that they do not settle is
//! left out.
//!
//! The report alone misleads. It is silent on `alloca` and recursion, omits constant memory from sm_90 on, and with
//! `-g` or `-c` lists functions in any order.

use std::collections::BTreeMap;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ptxas::{ReportedFunction, read_report, unbounded_stacks};
use crate::engines::inspect::budget::Usage;
use crate::engines::inspect::module::Module;
use crate::engines::inspect::tally::{CallGraph, PointerCalls};

/// Bytes in the constant banks of each function. Those of the whole module are under the empty name.
type ConstantBanks = FxHashMap<String, u64>;

struct FigureSources<'a> {
    module: &'a Module<'a>,
    is_relocatable: bool,
    report: &'a [ReportedFunction<'a>],
    /// The places in `report` of each function of the module. ptxas may compile one anew for each kernel.
    copies: FxHashMap<usize, Vec<usize>>,
    /// The report has functions of ptxas's own, which any kernel may call.
    has_helpers: bool,
    unbounded: FxHashSet<&'a str>,
    constants: Option<ConstantBanks>,
    graph: CallGraph<'a>,
    recurses: Vec<bool>,
    allocas: Vec<u64>,
}

/// The figures of each kernel, and of each other function that no kernel calls.
pub fn usage(said: &str, module: &Module, cubin: &[u8], is_relocatable: bool) -> Vec<Usage> {
    let report = read_report(said);
    let pointer_calls = if is_relocatable {
        PointerCalls::Unknown
    } else {
        PointerCalls::AddressTaken
    };
    let graph = CallGraph::new(module, pointer_calls);
    let mut sources = FigureSources {
        module,
        is_relocatable,
        report: &report,
        copies: FxHashMap::default(),
        has_helpers: false,
        unbounded: unbounded_stacks(said),
        constants: constant_banks(cubin),
        recurses: graph.recursion(),
        graph,
        allocas: module.tally.counts(|opcode| opcode.split('.').next() == Some("alloca")),
    };
    for (place, entry) in report.iter().enumerate() {
        if let Some(function) = sources.function_of(entry) {
            sources.copies.entry(function).or_default().push(place);
        } else {
            sources.has_helpers = true;
        }
    }
    let mut usage = Vec::new();
    let mut is_counted = vec![false; report.len()];
    for wants_kernels in [true, false] {
        for (place, entry) in report.iter().enumerate() {
            if entry.is_kernel != wants_kernels || is_counted[place] {
                continue;
            }
            let (figures, callees) = sources.figures(place);
            usage.push(Usage {
                function: entry.name.to_owned(),
                is_kernel: entry.is_kernel,
                figures,
            });
            if entry.is_kernel {
                for callee in callees {
                    is_counted[callee] = true;
                }
            }
        }
    }
    usage
}

impl FigureSources<'_> {
    /// ptxas names its own copies of `f` as `f$1` and so on. Its helpers, such as for division, are not in the module.
    fn function_of(&self, entry: &ReportedFunction) -> Option<usize> {
        let tally = &self.module.tally;
        tally
            .find(entry.name)
            .or_else(|| tally.find(entry.name.rsplit_once('$')?.0))
    }

    /// The figures of the function at `place` in the report, and the places of its callees.
    fn figures(&self, place: usize) -> (BTreeMap<&'static str, u64>, Vec<usize>) {
        let entry = &self.report[place];
        let Some(function) = self.function_of(entry) else {
            return (spill_figures(&[entry], entry.frame), Vec::new());
        };
        let reached = self.graph.reach(function);
        let places = self.callee_places(place, &reached[1..]);
        let mut entries = vec![entry];
        entries.extend(places.iter().map(|&place| &self.report[place]));
        let is_code_whole = self.graph.unseen_callee(&reached).is_none();
        let mut figures = BTreeMap::new();
        if is_code_whole {
            figures = spill_figures(&entries, self.stack(&entries, &reached));
        }
        // The linker adds what the callees of relocatable code use.
        let is_settled = !self.is_relocatable || is_code_whole && reached.len() == 1 && !self.has_helpers;
        if let Some(totals) = &entry.totals
            && is_settled
        {
            figures.extend(totals.registers.map(|value| ("registers", value)));
            figures.extend(totals.barriers.map(|value| ("barriers", value)));
            if !self.is_relocatable || !self.module.tally.uses_module_shared(function) {
                figures.extend(totals.shared.map(|value| ("shared", value)));
            }
            figures.extend(self.constant(&entries).map(|value| ("constant", value)));
        }
        (figures, places)
    }

    /// For each callee, the copies that are listed under the kernel at `place`, or else the first copy.
    fn callee_places(&self, place: usize, callees: &[usize]) -> Vec<usize> {
        let mut own = place + 1..place + 1;
        if self.report[place].is_kernel {
            own.end += self.report[own.start..]
                .iter()
                .take_while(|entry| !entry.is_kernel)
                .count();
        }
        let helpers = own
            .clone()
            .filter(|&place| self.function_of(&self.report[place]).is_none());
        let mut places: Vec<_> = helpers.collect();
        for copies in callees.iter().filter_map(|callee| self.copies.get(callee)) {
            let first = copies.partition_point(|&place| place < own.start);
            let end = copies.partition_point(|&place| place < own.end);
            if self.is_relocatable {
                places.extend(copies);
            } else if first < end {
                places.extend(&copies[first..end]);
            } else {
                places.push(copies[0]);
            }
        }
        places
    }

    /// `entries` and `reached` each start with the function itself.
    fn stack(&self, entries: &[&ReportedFunction], reached: &[usize]) -> Option<u64> {
        let (entry, callees) = entries.split_first()?;
        if self.unbounded.contains(entry.name) || reached.iter().any(|&function| self.allocas[function] > 0) {
            return None;
        }
        let recurses = self.recurses[reached[0]];
        let total = entry.totals.as_ref().and_then(|totals| totals.stack);
        if callees.iter().all(|callee| callee.frame == Some(0)) {
            let may_repeat_its_frame = recurses && !entry.is_kernel && entry.frame != Some(0);
            return if may_repeat_its_frame {
                None
            } else {
                total.or(entry.frame)
            };
        }
        if recurses || self.is_relocatable { None } else { total }
    }

    /// Every kernel is given the module's banks, and the linker makes those of relocatable code.
    fn constant(&self, entries: &[&ReportedFunction]) -> Option<u64> {
        if self.is_relocatable {
            return None;
        }
        let banks = self.constants.as_ref()?;
        let owners = entries.iter().map(|entry| entry.name).chain([""]);
        Some(
            owners
                .filter_map(|owner| banks.get(owner))
                .fold(0, |sum, size| size.saturating_add(sum)),
        )
    }
}

fn spill_figures(entries: &[&ReportedFunction], stack: Option<u64>) -> BTreeMap<&'static str, u64> {
    let sum = |figure: fn(&ReportedFunction) -> Option<u64>| {
        entries
            .iter()
            .try_fold(0u64, |sum, entry| sum.checked_add(figure(entry)?))
    };
    let stores = sum(|entry| entry.spill_stores);
    let loads = sum(|entry| entry.spill_loads);
    let both = stores.zip(loads).and_then(|(stores, loads)| stores.checked_add(loads));
    let figures = [
        ("spill-stores", stores),
        ("spill-loads", loads),
        ("spills", both),
        ("stack", stack),
    ];
    figures
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect()
}

/// A bank is a section named as `.nv.constant3`, or as `.nv.constant0.FUNCTION`.
fn constant_banks(cubin: &[u8]) -> Option<ConstantBanks> {
    let file = ElfFile64::<Endianness>::parse(cubin).ok()?;
    let mut banks = ConstantBanks::default();
    for section in file.sections() {
        if let Some(bank) = section.name().ok()?.strip_prefix(".nv.constant") {
            let owner = bank.split_once('.').map_or("", |(_, owner)| owner);
            let size = banks.entry(owner.to_owned()).or_default();
            *size = size.saturating_add(section.size());
        }
    }
    Some(banks)
}
