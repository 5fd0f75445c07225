//! Which functions a function can reach, and where that cannot be told.

use rustc_hash::FxHashSet;

use super::CodeTally;
use crate::engines::inspect::module::{Module, SymbolBinding};

/// What a call through a pointer is taken to reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PointerCalls {
    Unknown,
    /// Any function whose address the module takes. That holds only for a whole program.
    AddressTaken,
}

/// A call to code that is not in the graph.
#[derive(Clone, Copy)]
pub enum UnseenCallee<'a> {
    Pointer,
    Missing(&'a str),
}

/// Its nodes are the tally's functions, and one more that every call through a pointer goes by.
pub struct CallGraph<'a> {
    callees: Vec<Vec<usize>>,
    unseen: Vec<Option<UnseenCallee<'a>>>,
}

impl<'a> CallGraph<'a> {
    pub fn new(module: &'a Module, pointer_calls: PointerCalls) -> Self {
        let tally = &module.tally;
        let supplied = module.symbols_bound(SymbolBinding::Supplied);
        let supplied: FxHashSet<_> = supplied.map(|symbol| symbol.name.as_str()).collect();
        let pointer_targets = match pointer_calls {
            PointerCalls::Unknown => Vec::new(),
            PointerCalls::AddressTaken => address_taken(module, tally),
        };
        let mut graph = Self {
            callees: Vec::new(),
            unseen: Vec::new(),
        };
        for function in &tally.functions {
            let mut callees = Vec::new();
            let mut unseen = None;
            for name in &function.callees {
                match tally.find(name) {
                    Some(callee) => callees.push(callee),
                    None if supplied.contains(name.as_str()) => {}
                    None => unseen = Some(UnseenCallee::Missing(name)),
                }
            }
            if function.calls_unknown && pointer_targets.is_empty() {
                unseen = Some(UnseenCallee::Pointer);
            } else if function.calls_unknown {
                callees.push(tally.functions.len());
            }
            graph.callees.push(callees);
            graph.unseen.push(unseen);
        }
        graph.callees.push(pointer_targets);
        graph
    }

    /// `root`, and then each function that it can reach, once.
    pub fn reach(&self, root: usize) -> Vec<usize> {
        let mut reached = vec![root];
        let mut seen = FxHashSet::from_iter([root]);
        let mut next = 0;
        while let Some(&function) = reached.get(next) {
            reached.extend(self.callees[function].iter().filter(|&&callee| seen.insert(callee)));
            next += 1;
        }
        reached.retain(|&node| node < self.unseen.len());
        reached
    }

    /// The first of `functions` that calls code which is not in the graph, with that code.
    pub fn unseen_callee(&self, functions: &[usize]) -> Option<(usize, UnseenCallee<'a>)> {
        functions
            .iter()
            .find_map(|&function| Some((function, self.unseen[function]?)))
    }

    pub fn has_calls(&self, function: usize) -> bool {
        !self.callees[function].is_empty()
    }

    /// For each function, whether it is marked or can reach one that is.
    pub fn reaching(&self, is_marked: impl Fn(usize) -> bool) -> Vec<bool> {
        let callers = self.callers();
        let mut reaches = vec![false; callers.len()];
        let mut pending: Vec<_> = (0..self.unseen.len()).filter(|&function| is_marked(function)).collect();
        while let Some(function) = pending.pop() {
            if !reaches[function] {
                reaches[function] = true;
                pending.extend(&callers[function]);
            }
        }
        reaches
    }

    fn callers(&self) -> Vec<Vec<usize>> {
        let mut callers = vec![Vec::new(); self.callees.len()];
        for (caller, callees) in self.callees.iter().enumerate() {
            for &callee in callees {
                callers[callee].push(caller);
            }
        }
        callers
    }

    /// For each function, whether it can reach a cycle of calls.
    pub fn recursion(&self) -> Vec<bool> {
        let callers = self.callers();
        // Take away the functions that call nothing which is left. Those that stay reach a cycle.
        let mut calls_left: Vec<_> = self.callees.iter().map(Vec::len).collect();
        let mut leaves: Vec<_> = (0..calls_left.len()).filter(|&node| calls_left[node] == 0).collect();
        while let Some(leaf) = leaves.pop() {
            for &caller in &callers[leaf] {
                calls_left[caller] -= 1;
                if calls_left[caller] == 0 {
                    leaves.push(caller);
                }
            }
        }
        calls_left.into_iter().map(|calls| calls > 0).collect()
    }
}

/// A kernel's address is taken to launch it, and not to call it.
fn address_taken(module: &Module, tally: &CodeTally) -> Vec<usize> {
    let kernels: FxHashSet<_> = module.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    let names = tally.address_taken.iter();
    let callable = names.filter(|name| !kernels.contains(name.as_str()));
    callable.filter_map(|name| tally.find(name)).collect()
}
