//! Decodes the instructions that touch only registers.

use super::function::FunctionDecoder;
use super::{DecodeRefusal, Decoded, known};
use crate::engines::emulator::arithmetic::{Formula, MOST_SOURCES, Operation, Spread, VideoOperand, video_formula};
use crate::engines::emulator::memory::Space;
use crate::engines::emulator::memory::addresses::{convert, from_generic};
use crate::engines::emulator::modifiers::Modifiers;
use crate::engines::emulator::program::{ResultRegister, Source};
use crate::engines::emulator::types::{Type, TypeKind, low_bits};
use crate::engines::inspect::ptx::PtxOperand;

impl<'a> FunctionDecoder<'_, 'a> {
    pub fn computation(&mut self, opcode: &str, modifiers: &mut Modifiers, operands: &[PtxOperand<'a>]) -> Decoded {
        match (opcode, operands) {
            ("mov", [to, from]) => self.move_bits(known(modifiers.take_type())?, to, from),
            ("cvta", [to, from]) => self.convert_address(modifiers, to, from),
            ("isspacep", [to, from]) => {
                let space = known(modifiers.take_with(Space::parse))?;
                let test = move |[address, ..]: [u64; 4]| (Space::of(from_generic(address)) == space).into();
                let operation = Operation::new(Spread::Everywhere, test);
                self.unary(operation, [Type::PREDICATE, Type::U64], to, from)
            }
            ("lop3", [to, rest @ .., predicate]) if rest.len() == 4 => {
                self.table_and_test(modifiers, to, rest, predicate)
            }
            ("min" | "max", [to, a, b, c]) => self.extreme_of_three(opcode, modifiers, to, [a, b, c]),
            _ if opcode.starts_with('v') => self.video(opcode, modifiers, operands),
            _ => {
                let table = operands.last().and_then(PtxOperand::constant);
                self.apply(known(Formula::of(opcode, modifiers, table))?, operands)
            }
        }
    }

    fn apply(&mut self, formula: Formula, operands: &[PtxOperand<'a>]) -> Decoded {
        let (result, written) = known(operands.split_first())?;
        if written.len() != formula.sources.len() {
            return Err(DecodeRefusal::WrongOperands);
        }
        let mut sources = Vec::new();
        for (operand, &ty) in written.iter().zip(&formula.sources) {
            sources.push(self.source(operand, ty)?);
        }
        if formula.reads_carry {
            sources.push(Source::Register(self.carry));
        }
        let (target, paired) = self.target_pair(result, formula.result)?;
        let second = match paired {
            Some(paired) => Some((known(formula.complement)?, paired)),
            None => formula
                .carry_out
                .map(|carry| (carry, ResultRegister::whole(self.carry))),
        };
        // Either result may overwrite a source of the other.
        let second = second.map(|(operation, target)| (self.derived(operation, &sources, Type::PREDICATE), target));
        self.compute(formula.operation, &sources, target);
        if let Some((value, target)) = second {
            self.copy(value, target);
        }
        Ok(())
    }

    /// `types` are those of the result and of the source.
    fn unary(&mut self, operation: Operation, types: [Type; 2], to: &PtxOperand<'a>, from: &PtxOperand<'a>) -> Decoded {
        let source = self.source(from, types[1])?;
        let target = self.target(to, types[0])?;
        self.compute(operation, &[source], target);
        Ok(())
    }

    fn move_bits(&mut self, ty: Type, to: &PtxOperand<'a>, from: &PtxOperand<'a>) -> Decoded {
        match (to, from) {
            (PtxOperand::Vector(parts), _) => self.unpack(ty, to, from, parts.len()),
            (_, PtxOperand::Vector(parts)) => self.pack(ty, to, from, parts.len()),
            _ => self.unary(Operation::copy(), [ty, ty], to, from),
        }
    }

    fn unpack(&mut self, ty: Type, to: &PtxOperand<'a>, from: &PtxOperand<'a>, count: usize) -> Decoded {
        let part = part_of(ty, count)?;
        let whole = self.source(from, ty)?;
        for (index, target) in (0..).zip(self.targets(to, part, count)?) {
            let extract = move |[a, ..]: [u64; 4]| a >> (index * part.bits) & low_bits(part.bits);
            self.compute(Operation::new(Spread::Bitwise(1), extract), &[whole], target);
        }
        Ok(())
    }

    fn pack(&mut self, ty: Type, to: &PtxOperand<'a>, from: &PtxOperand<'a>, count: usize) -> Decoded {
        let part = part_of(ty, count)?;
        let sources = self.sources(from, part, count)?;
        let join = move |parts: [u64; 4]| {
            let shifted = |all: u64, next: &u64| all.unbounded_shl(part.bits) | next & low_bits(part.bits);
            parts.iter().rev().fold(0, shifted)
        };
        let target = self.target(to, ty)?;
        self.compute(Operation::new(Spread::Bitwise(MOST_SOURCES), join), &sources, target);
        Ok(())
    }

    fn convert_address(&mut self, modifiers: &mut Modifiers, to: &PtxOperand<'a>, from: &PtxOperand<'a>) -> Decoded {
        let is_from_generic = modifiers.take("to");
        let operation = match known(modifiers.take_with(Space::parse))? {
            Space::Global => Operation::copy(),
            space => Operation::new(Spread::Everywhere, move |[a, ..]| convert(a, space, is_from_generic)),
        };
        let ty = known(modifiers.take_type().filter(|ty| ty.bits == 64))?;
        self.unary(operation, [ty, ty], to, from)
    }

    /// `lop3.or d|p, a, b, c, table, q` also joins `d != 0` with a predicate.
    fn table_and_test(
        &mut self,
        modifiers: &mut Modifiers,
        to: &PtxOperand<'a>,
        sources: &[PtxOperand<'a>],
        predicate: &PtxOperand<'a>,
    ) -> Decoded {
        let is_or = known(modifiers.take_any(&["or", "and"]))? == "or";
        let formula = known(Formula::of("lop3", modifiers, sources[3].constant()))?;
        let sources = self.sources(&PtxOperand::Vector(sources.to_vec()), Type::U32, 4)?;
        let bits = self.derived(formula.operation, &sources, Type::U32);
        let predicate = self.source(predicate, Type::PREDICATE)?;
        let (target, tested) = self.target_pair(to, Type::U32)?;
        let test = move |[bits, other, ..]: [u64; 4]| {
            let is_set = u64::from(bits != 0);
            if is_or { is_set | other } else { is_set & other }
        };
        self.compute(
            Operation::new(Spread::Everywhere, test),
            &[bits, predicate],
            known(tested)?,
        );
        self.copy(bits, target);
        Ok(())
    }

    fn extreme_of_three(
        &mut self,
        opcode: &str,
        modifiers: &mut Modifiers,
        to: &PtxOperand<'a>,
        from: [&PtxOperand<'a>; 3],
    ) -> Decoded {
        let first = known(Formula::of(opcode, &mut modifiers.clone(), None))?;
        let second = known(Formula::of(opcode, modifiers, None))?;
        let ty = first.result;
        let pair = [self.source(from[0], ty)?, self.source(from[1], ty)?];
        let sources = [self.derived(first.operation, &pair, ty), self.source(from[2], ty)?];
        let target = self.target(to, ty)?;
        self.compute(second.operation, &sources, target);
        Ok(())
    }

    fn video(&mut self, opcode: &str, modifiers: &mut Modifiers, operands: &[PtxOperand<'a>]) -> Decoded {
        let (bare, decorations): (Vec<_>, Vec<_>) = operands.iter().map(undecorated).unzip();
        self.apply(known(video_formula(opcode, modifiers, &decorations))?, &bare)
    }
}

fn part_of(ty: Type, count: usize) -> Decoded<Type> {
    if ![1, 2, 4].contains(&count) || ty.width() < 16 {
        return Err(DecodeRefusal::NotImplemented);
    }
    Ok(Type::new(TypeKind::Bits, ty.width() / count as u32))
}

fn undecorated<'a>(operand: &PtxOperand<'a>) -> (PtxOperand<'a>, VideoOperand<'a>) {
    let (&PtxOperand::Name(word, 0) | &PtxOperand::Negated(word)) = operand else {
        return (operand.clone(), VideoOperand::default());
    };
    let (name, selector) = match word.split_once('.') {
        Some((name, selector)) => (name, Some(selector)),
        None => (word, None),
    };
    let is_negated = matches!(operand, PtxOperand::Negated(_));
    (PtxOperand::Name(name, 0), VideoOperand { selector, is_negated })
}
