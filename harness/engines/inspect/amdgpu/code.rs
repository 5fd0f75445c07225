//! Gathers instructions into functions, for assembly and for a disassembly alike.

use super::flow::{FunctionBody, MachineInstruction};
use super::stack::settle_stacks;
use crate::engines::inspect::module::Module;
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::opcodes::OpcodeIndex;
use crate::engines::inspect::tally::CodeTally;
use crate::ground::diagnostic::Span;

#[derive(Default)]
pub struct CodeReader<'a> {
    functions: Vec<String>,
    opcodes: OpcodeIndex,
    tally: CodeTally,
    /// The functions that may allocate outside their prologue.
    allocators: Vec<String>,
    /// The name of the function that has begun and not ended.
    open: Option<&'a [u8]>,
    body: FunctionBody<'a>,
    /// Whether that function has words that are no known instruction.
    has_undecoded: bool,
    /// The function that it runs on into, for want of a last jump.
    successor: Option<&'a [u8]>,
}

fn is_padding(instruction: &MachineInstruction) -> bool {
    matches!(instruction.mnemonic, b"s_nop" | b"s_code_end")
}

impl<'a> CodeReader<'a> {
    /// The index of the function in hand.
    pub fn function(&self) -> Option<usize> {
        self.open?;
        Some(self.functions.len() - 1)
    }

    /// Whether no instruction runs on into this place.
    pub fn is_between_functions(&self) -> bool {
        self.open.is_none() || self.body.has_ended
    }

    pub fn open_function(&self) -> Option<&'a [u8]> {
        self.open
    }

    /// The function `name` starts here, and counts as a callee if the code before it does not stop.
    pub fn run_on_into(&mut self, name: &'a [u8]) {
        if self.open.is_some() && self.body.can_run_off_its_end() {
            self.successor = Some(name);
        }
    }

    pub fn begin_function(&mut self, name: &'a [u8]) {
        // LLVM may give a function a second label, such as `f$local`.
        if let Some(first) = self.open
            && self.body.instructions.is_empty()
        {
            return self.alias(name, first);
        }
        self.end_function();
        self.open = Some(name);
        self.functions.push(lossy(name));
    }

    pub fn alias(&mut self, alias: &'a [u8], original: &'a [u8]) {
        self.tally.alias(&lossy(alias), &lossy(original));
    }

    pub fn label(&mut self, name: &'a [u8]) {
        self.body.labels.insert(name, self.body.instructions.len());
    }

    pub fn instruction(&mut self, instruction: MachineInstruction<'a>, span: Span) {
        self.spelling(instruction.mnemonic, span);
        if !is_padding(&instruction) {
            self.body.has_ended = instruction.ends_path();
        }
        self.body.instructions.push(instruction);
    }

    /// Notes a name by which a ban finds an instruction of the function in hand.
    pub fn spelling(&mut self, mnemonic: &[u8], span: Span) {
        self.opcodes.record(mnemonic, self.function(), span);
    }

    pub fn undecoded(&mut self) {
        self.has_undecoded |= !self.body.has_ended;
    }

    pub fn end_function_named(&mut self, name: &[u8]) {
        if self.open == Some(name) {
            self.end_function();
        }
    }

    pub fn end_function(&mut self) {
        let mut body = std::mem::take(&mut self.body);
        let has_undecoded = std::mem::take(&mut self.has_undecoded);
        let Some(name) = self.open.take() else {
            return;
        };
        let mut calls = body.calls();
        calls.has_unknown |= has_undecoded;
        calls.callees.extend(self.successor.take());
        while body.instructions.last().is_some_and(is_padding) {
            body.instructions.pop();
        }
        self.tally.begin_function(&lossy(name));
        for instruction in &body.instructions {
            self.tally.count(instruction.mnemonic);
        }
        for callee in &calls.callees {
            self.tally.call(callee);
        }
        if calls.has_unknown {
            self.tally.call_unknown();
        }
        self.tally.end_function();
        if body.instructions.iter().any(MachineInstruction::may_allocate) {
            self.allocators.push(lossy(name));
        }
    }

    /// The module's kernels must be filled in.
    pub fn finish(mut self, module: &mut Module) {
        self.end_function();
        module.functions = self.functions;
        module.opcodes = self.opcodes.finish(false).collect();
        module.tally = self.tally;
        settle_stacks(module, &self.allocators);
    }
}
