//! How often each function uses each opcode, and what it calls. Budgets count instructions from it.
//!
//! A reader calls `begin_function`, then `count` for each instruction and `call` or `call_unknown` for each call,
//! then `end_function`. A callee may be defined later. One that never is counts as unknown, unless the module's
//! symbol of that name is `SymbolBinding::Supplied`. Depends on no reader.

mod graph;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

pub use self::graph::{CallGraph, PointerCalls, UnseenCallee};
use super::names::lossy;

/// Longer chains of aliases than this are taken to be circles.
const ALIAS_LIMIT: usize = 16;

#[derive(Debug, Default)]
pub struct CodeTally {
    functions: Vec<TalliedFunction>,
    /// Indices into `functions`.
    by_name: FxHashMap<String, usize>,
    /// The second name of a function, with its first.
    aliases: FxHashMap<String, String>,
    /// For each opcode, the index of each function that uses it, with how often.
    uses: FxHashMap<Box<[u8]>, Vec<(u32, u32)>>,
    address_taken: BTreeSet<String>,
    current: Option<usize>,
    /// For assembled code, the tally of its text, where an instruction may have another name.
    as_written: Option<Box<CodeTally>>,
}

#[derive(Debug, Default)]
struct TalliedFunction {
    name: String,
    callees: Vec<String>,
    calls_unknown: bool,
    uses_module_shared: bool,
}

impl CodeTally {
    /// A kernel's `name` must be that of its `Kernel`, or be given an alias that is.
    pub fn begin_function(&mut self, name: &str) {
        let index = *self.by_name.entry(name.to_owned()).or_insert(self.functions.len());
        if index == self.functions.len() {
            self.functions.push(TalliedFunction {
                name: name.to_owned(),
                ..TalliedFunction::default()
            });
        }
        self.current = Some(index);
    }

    pub fn end_function(&mut self) {
        self.current = None;
    }

    /// One instruction, spelt as for `OpcodeIndex`. Outside a function it is not counted.
    pub fn count(&mut self, opcode: &[u8]) {
        // The limit on a module's size keeps indices and counts within 32 bits.
        let Some(function) = self.current.map(|index| index as u32) else {
            return;
        };
        let Some(uses) = self.uses.get_mut(opcode) else {
            self.uses.insert(opcode.into(), vec![(function, 1)]);
            return;
        };
        match uses.last_mut() {
            Some((last, count)) if *last == function => *count += 1,
            _ => uses.push((function, 1)),
        }
    }

    pub fn call(&mut self, callee: &[u8]) {
        let Some(index) = self.current else { return };
        let callees = &mut self.functions[index].callees;
        if callees.last().is_none_or(|last| last.as_bytes() != callee) {
            callees.push(lossy(callee));
        }
    }

    /// A call whose target cannot be told, such as one through a pointer.
    pub fn call_unknown(&mut self) {
        if let Some(index) = self.current {
            self.functions[index].calls_unknown = true;
        }
    }

    /// Makes `alias` another name for `function`, as `.alias`, `.set` and `OpEntryPoint` do.
    pub fn alias(&mut self, alias: &str, function: &str) {
        self.aliases.insert(alias.to_owned(), function.to_owned());
    }

    /// The function may be called through a pointer.
    pub fn take_address(&mut self, function: &str) {
        if !self.address_taken.contains(function) {
            self.address_taken.insert(function.to_owned());
        }
    }

    /// The function refers to static shared memory that is declared outside it.
    pub fn use_module_shared(&mut self) {
        if let Some(index) = self.current {
            self.functions[index].uses_module_shared = true;
        }
    }

    pub fn set_as_written(&mut self, written: Self) {
        // Where the text's reader missed the start of a function, it gave those instructions to another.
        if self.function_names().all(|name| written.find(name).is_some()) {
            self.as_written = Some(Box::new(written));
        }
    }

    pub fn uses_module_shared(&self, function: usize) -> bool {
        self.functions[function].uses_module_shared
    }

    /// The index of the function that has this name or alias.
    pub fn find<'a>(&'a self, mut name: &'a str) -> Option<usize> {
        for _ in 0..ALIAS_LIMIT {
            if let Some(&index) = self.by_name.get(name) {
                return Some(index);
            }
            name = self.aliases.get(name)?;
        }
        None
    }

    /// In the order of their indices.
    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().map(|function| function.name.as_str())
    }

    pub fn opcodes(&self) -> impl Iterator<Item = String> {
        self.uses.keys().map(|opcode| lossy(opcode))
    }

    /// For each function, how many of its own instructions have an opcode that `is_counted`: as they are encoded, or as
    /// they are written if that gives more.
    pub fn counts(&self, is_counted: impl Fn(&str) -> bool) -> Vec<u64> {
        let mut counts = self.counts_by_own_names(&is_counted);
        let Some(written) = &self.as_written else {
            return counts;
        };
        for (name, count) in written.function_names().zip(written.counts_by_own_names(&is_counted)) {
            if let Some(function) = self.find(name) {
                counts[function] = counts[function].max(count);
            }
        }
        counts
    }

    fn counts_by_own_names(&self, is_counted: impl Fn(&str) -> bool) -> Vec<u64> {
        let mut counts = vec![0; self.functions.len()];
        for (opcode, uses) in &self.uses {
            if is_counted(&lossy(opcode)) {
                for &(function, count) in uses {
                    counts[function as usize] += u64::from(count);
                }
            }
        }
        counts
    }
}
