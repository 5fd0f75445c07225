//! Which functions use which opcodes. Only a function's first use is kept, so a large module stays small.
//!
//! The readers fill it in, so it depends on none of them.

use rustc_hash::FxHashMap;

use super::names::lossy;
use crate::ground::diagnostic::Span;

#[derive(Debug)]
pub struct Opcode {
    pub name: String,
    /// The instructions of PTX or AMDGPU, in a module of LLVM IR.
    pub is_inline_assembly: bool,
    pub uses: Vec<OpcodeUse>,
}

#[derive(Debug)]
pub struct OpcodeUse {
    /// An index into the module's functions, or `None` outside any.
    pub function: Option<u32>,
    start: u32,
    end: u32,
}

#[derive(Default)]
pub struct OpcodeIndex(FxHashMap<Box<[u8]>, Vec<OpcodeUse>>);

impl OpcodeUse {
    pub fn span(&self) -> Span {
        self.start as usize..self.end as usize
    }
}

impl OpcodeIndex {
    pub fn record(&mut self, opcode: &[u8], function: Option<usize>, span: Span) {
        // The limit on a module's size keeps all three within 32 bits.
        let new = OpcodeUse {
            function: function.map(|index| index as u32),
            start: span.start as u32,
            end: span.end as u32,
        };
        match self.0.get_mut(opcode) {
            Some(uses) if uses.last().is_some_and(|last| last.function == new.function) => {}
            Some(uses) => uses.push(new),
            None => {
                self.0.insert(opcode.into(), vec![new]);
            }
        }
    }

    pub fn finish(self, is_inline_assembly: bool) -> impl Iterator<Item = Opcode> {
        self.0.into_iter().map(move |(name, uses)| Opcode {
            name: lossy(&name),
            is_inline_assembly,
            uses,
        })
    }
}
