//! Decides whether the size of stack that the metadata states is a bound.
//!
//! No version of LLVM reliably says when it is not: with recursion, it may state the size of a single frame.

use rustc_hash::FxHashSet;

use crate::engines::inspect::module::Module;
use crate::engines::inspect::tally::{CallGraph, PointerCalls};

/// What LLVM adds for an `alloca` outside the entry block, where the metadata has no flag for a dynamic stack.
const ASSUMED_FOR_ALLOCATION: u64 = 4096;
/// What it then takes for a callee that it has not proved free of recursion.
const ASSUMED_FOR_CALL: u64 = 16384;

#[derive(Debug)]
pub struct StatedStack {
    /// An index into the module's usage.
    pub usage: usize,
    pub bytes: u64,
    /// Before version 5 of the code object, LLVM puts a guess where it does not know.
    pub may_be_assumed: bool,
}

/// Gives the figure `stack` to the kernels whose stack is bounded, and takes it from the others.
///
/// `allocators` are the functions that may allocate outside their prologue.
pub fn settle_stacks(module: &mut Module, allocators: &[String]) {
    let graph = CallGraph::new(module, PointerCalls::Unknown);
    let allocators: FxHashSet<_> = allocators.iter().filter_map(|name| module.tally.find(name)).collect();
    let is_recursive = graph.recursion();
    let calls_unseen = graph.reaching(|function| graph.unseen_callee(&[function]).is_some());
    let may_allocate = graph.reaching(|function| allocators.contains(&function));
    let is_bound = |stated: &StatedStack| {
        let Some(kernel) = module.tally.find(&module.usage[stated.usage].function) else {
            return false;
        };
        let fits_a_guess = (may_allocate[kernel] && stated.bytes >= ASSUMED_FOR_ALLOCATION)
            || (graph.has_calls(kernel) && stated.bytes >= ASSUMED_FOR_CALL);
        let is_assumed = stated.may_be_assumed && fits_a_guess;
        !is_recursive[kernel] && !calls_unseen[kernel] && !is_assumed
    };
    let verdicts: Vec<_> = module.stated_stacks.iter().map(is_bound).collect();
    for (stated, is_bound) in module.stated_stacks.iter().zip(verdicts) {
        let figures = &mut module.usage[stated.usage].figures;
        if is_bound {
            figures.insert("stack", stated.bytes);
        } else {
            figures.remove("stack");
        }
    }
}

/// For a module that has no function to call by name. A call through a pointer shows as a flag or as a guess.
pub fn settle_stacks_without_code(module: &mut Module) {
    for stated in &module.stated_stacks {
        if !stated.may_be_assumed || stated.bytes < ASSUMED_FOR_ALLOCATION {
            module.usage[stated.usage].figures.insert("stack", stated.bytes);
        }
    }
}
