//! Decodes branches, calls, and the instructions that size the stack.

use super::function::FunctionDecoder;
use super::scopes::ScopeSymbol;
use super::{DecodeRefusal, Decoded, known};
use crate::engines::emulator::modifiers::Modifiers;
use crate::engines::emulator::program::{FunctionCall, Op, ResultRegister, Site, Source};
use crate::engines::emulator::types::Type;
use crate::engines::inspect::ptx::{PtxOperand, PtxStatement};

impl<'a> FunctionDecoder<'_, 'a> {
    pub fn control(&mut self, opcode: &str, modifiers: &mut Modifiers, operands: &[PtxOperand<'a>]) -> Decoded {
        modifiers.take("uni");
        let ty = modifiers.take_type().unwrap_or(Type::U32);
        let op = match (opcode, operands) {
            ("bra", [label]) => Op::Branch(self.label(label)?),
            ("brx", [index, table]) if modifiers.take("idx") => {
                Op::IndexedBranch(self.source(index, ty)?, self.table(table)?)
            }
            ("call", _) => Op::Call(self.call(operands)?),
            ("ret", []) => Op::Return,
            ("exit", []) => Op::Exit,
            ("trap", []) => Op::Trap,
            ("nanosleep" | "pmevent", [_]) => Op::Nothing,
            ("alloca", [address, size, ..]) => Op::Allocate {
                name: "alloca".to_owned(),
                size: self.source(size, ty)?,
                target: self.target(address, ty)?,
            },
            ("stacksave", [mark]) => Op::SaveStack(self.target(mark, ty)?),
            ("stackrestore", [mark]) => Op::RestoreStack(self.source(mark, ty)?),
            _ => return Err(DecodeRefusal::NotImplemented),
        };
        self.ops.push(op);
        Ok(())
    }

    /// The index of the label's statement.
    fn label(&mut self, operand: &PtxOperand<'a>) -> Decoded<Site> {
        let &PtxOperand::Name(name, 0) = operand else {
            return Err(DecodeRefusal::NotImplemented);
        };
        match self.symbol(name)? {
            ScopeSymbol::Label(statement) => Ok(statement as Site),
            _ => Err(DecodeRefusal::Malformed(format!("`{name}` is not a label"))),
        }
    }

    fn table(&mut self, operand: &PtxOperand<'a>) -> Decoded<Vec<Site>> {
        let statement = self.label(operand)? as usize;
        let Some(PtxStatement::BranchTargets(labels)) = self.definition.body.get(statement + 1) else {
            return Err(DecodeRefusal::NotImplemented);
        };
        labels.iter().map(|label| self.label(label)).collect()
    }

    /// `call (results), callee, (arguments), prototype`, where only the callee must be there.
    fn call(&mut self, operands: &[PtxOperand<'a>]) -> Decoded<FunctionCall> {
        let (results, rest) = match operands {
            [PtxOperand::List(results), rest @ ..] => (&results[..], rest),
            _ => (&[][..], operands),
        };
        let mut call = FunctionCall {
            callee: self.source(known(rest.first())?, Type::U64)?,
            arguments: Vec::new(),
            results: Vec::new(),
        };
        if let Some(PtxOperand::List(arguments)) = rest.get(1) {
            for argument in arguments {
                match self.passed_registers(argument)? {
                    Some(registers) => call.arguments.extend(registers.map(Source::Register)),
                    None => call.arguments.push(self.source(argument, width_of_literal(argument))?),
                }
            }
        }
        for result in results {
            match self.passed_registers(result)? {
                Some(registers) => call.results.extend(registers.map(ResultRegister::whole)),
                None => call.results.push(self.target(result, Type::U64)?),
            }
        }
        Ok(call)
    }

    fn passed_registers(&mut self, operand: &PtxOperand<'a>) -> Decoded<Option<std::ops::Range<u32>>> {
        if let &PtxOperand::Name(name, 0) = operand
            && name != "_"
            && let ScopeSymbol::Passed { first, size } = self.symbol(name)?
        {
            return Ok(Some(first..first + size.div_ceil(8) as u32));
        }
        Ok(None)
    }
}

fn width_of_literal(operand: &PtxOperand) -> Type {
    match operand {
        PtxOperand::Single(_) => Type::U32,
        _ => Type::U64,
    }
}
