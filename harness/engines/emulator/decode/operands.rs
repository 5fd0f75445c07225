//! Resolves operands to registers, constants and addresses.

use super::function::FunctionDecoder;
use super::scopes::ScopeSymbol;
use super::{DecodeRefusal, Decoded, known};
use crate::engines::emulator::arithmetic::{MOST_SOURCES, Operation, Rounding, Spread};
use crate::engines::emulator::memory::addresses::{GENERIC_BASE, to_generic};
use crate::engines::emulator::memory::{RESERVED_SHARED, Space};
use crate::engines::emulator::program::{Address, Compute, Op, ResultRegister, Source, Special};
use crate::engines::emulator::run::MULTIPROCESSORS;
use crate::engines::emulator::types::{FloatFormat, Type, low_bits};
use crate::engines::inspect::ptx::PtxOperand;

/// The starts of the special registers that the emulator lacks.
const OTHER_SPECIALS: [&str; 10] = [
    "%pm",
    "%envreg",
    "%cluster",
    "%ncluster",
    "%is_explicit",
    "%reserved",
    "%total_smem",
    "%aggr",
    "%current",
    "%tid",
];

impl<'a> FunctionDecoder<'_, 'a> {
    pub fn compute(&mut self, operation: Operation, sources: &[Source], target: ResultRegister) {
        let mut padded = [Source::ZERO; MOST_SOURCES];
        padded[..sources.len()].copy_from_slice(sources);
        self.ops.push(Op::Compute(Compute {
            operation,
            sources: padded,
            target,
        }));
    }

    pub fn copy(&mut self, source: Source, target: ResultRegister) {
        self.compute(Operation::copy(), &[source], target);
    }

    /// Computes into a temporary register.
    pub fn derived(&mut self, operation: Operation, sources: &[Source], ty: Type) -> Source {
        let target = self.temporary_target(ty);
        self.compute(operation, sources, target);
        Source::Register(target.register)
    }

    fn temporary_target(&mut self, ty: Type) -> ResultRegister {
        ResultRegister {
            register: self.temporary(),
            mask: low_bits(ty.width()),
        }
    }

    pub fn symbol(&mut self, name: &'a str) -> Decoded<ScopeSymbol> {
        match self.scopes.find(name) {
            Some(ScopeSymbol::Opaque) => Err(DecodeRefusal::Needs(format!("the variable `{name}`"))),
            Some(symbol) => Ok(symbol),
            None if name.contains('.') || OTHER_SPECIALS.iter().any(|start| name.starts_with(start)) => {
                Err(DecodeRefusal::Needs(format!("the register `{name}`")))
            }
            None => self.module.globals.address(name).map(ScopeSymbol::Fixed),
        }
    }

    pub fn source(&mut self, operand: &PtxOperand<'a>, ty: Type) -> Decoded<Source> {
        match *operand {
            PtxOperand::Name(name, offset) => self.named_source(name, offset, ty),
            PtxOperand::Not(name) => {
                let predicate = self.named_source(name, 0, ty)?;
                Ok(self.derived(Operation::new(Spread::Bitwise(1), |[a, ..]| !a), &[predicate], ty))
            }
            _ => Ok(self.module.constant(known(literal(operand, ty))?)),
        }
    }

    fn named_source(&mut self, name: &'a str, offset: i64, ty: Type) -> Decoded<Source> {
        if let Some(value) = fixed_special(name) {
            return Ok(self.module.constant(value));
        }
        if name == RESERVED_SHARED {
            let address = self.module.globals.reserved_shared(&mut self.module.program)?;
            return Ok(self.module.constant(address));
        }
        if let Some(special) = special(name) {
            let target = self.temporary_target(ty);
            self.ops.push(Op::Special(special, target));
            return Ok(Source::Register(target.register));
        }
        let register = match self.symbol(name)? {
            ScopeSymbol::Register { number, .. } | ScopeSymbol::Local(number) => number,
            ScopeSymbol::Fixed(address) => {
                let value = address.wrapping_add_signed(offset) & low_bits(ty.width());
                return Ok(self.module.constant(value));
            }
            _ => return Err(DecodeRefusal::NotImplemented),
        };
        let source = Source::Register(register);
        if offset == 0 {
            return Ok(source);
        }
        let add = Operation::new(Spread::Upwards, move |[a, ..]| a.wrapping_add_signed(offset));
        Ok(self.derived(add, &[source], ty))
    }

    pub fn target(&mut self, operand: &PtxOperand<'a>, ty: Type) -> Decoded<ResultRegister> {
        let &PtxOperand::Name(name, 0) = operand else {
            return Err(DecodeRefusal::WrongOperands);
        };
        if special(name).is_some() {
            return Err(DecodeRefusal::WrongOperands);
        }
        if name == "_" {
            return Ok(self.temporary_target(ty));
        }
        let ScopeSymbol::Register { number, width } = self.symbol(name)? else {
            return Err(DecodeRefusal::Malformed(format!("`{name}` is not a register")));
        };
        Ok(ResultRegister {
            register: number,
            mask: low_bits(width),
        })
    }

    /// `d` or `d|p`.
    pub fn target_pair(
        &mut self,
        operand: &PtxOperand<'a>,
        ty: Type,
    ) -> Decoded<(ResultRegister, Option<ResultRegister>)> {
        match operand {
            PtxOperand::Pair(first, second) => {
                Ok((self.target(first, ty)?, Some(self.target(second, Type::PREDICATE)?)))
            }
            _ => Ok((self.target(operand, ty)?, None)),
        }
    }

    /// `{a, b}`, or a lone operand.
    pub fn sources(&mut self, operand: &PtxOperand<'a>, ty: Type, count: usize) -> Decoded<Vec<Source>> {
        elements(operand, count)?
            .iter()
            .map(|item| self.source(item, ty))
            .collect()
    }

    pub fn targets(&mut self, operand: &PtxOperand<'a>, ty: Type, count: usize) -> Decoded<Vec<ResultRegister>> {
        elements(operand, count)?
            .iter()
            .map(|item| self.target(item, ty))
            .collect()
    }

    pub fn address(&mut self, operand: &PtxOperand<'a>, space: Space) -> Decoded<Address> {
        let PtxOperand::Address(inside) = operand else {
            return Err(DecodeRefusal::NotImplemented);
        };
        let mut address = Address {
            space,
            base: Source::ZERO,
            offset: 0,
            mask: !0,
        };
        let PtxOperand::Name(name, offset) = **inside else {
            address.offset = known(inside.constant())?;
            return Ok(address);
        };
        // A function's parameter is in local memory once its address is taken.
        if space == Space::Parameter && !self.definition.is_kernel {
            address.space = Space::Local;
        }
        let start = match self.symbol(name)? {
            ScopeSymbol::Register { number, width } => {
                address.base = Source::Register(number);
                address.mask = low_bits(width);
                0
            }
            ScopeSymbol::Local(number) => {
                address.base = Source::Register(number);
                if space == Space::Generic { GENERIC_BASE } else { 0 }
            }
            ScopeSymbol::Fixed(start) if space == Space::Generic => to_generic(start),
            ScopeSymbol::Fixed(start) => start,
            _ => return Err(DecodeRefusal::NotImplemented),
        };
        address.offset = offset.wrapping_add_unsigned(start);
        Ok(address)
    }
}

fn elements<'t, 'a>(operand: &'t PtxOperand<'a>, count: usize) -> Decoded<&'t [PtxOperand<'a>]> {
    let items = match operand {
        PtxOperand::Vector(items) => items,
        lone => std::slice::from_ref(lone),
    };
    if items.len() != count {
        return Err(DecodeRefusal::WrongOperands);
    }
    Ok(items)
}

pub fn literal(operand: &PtxOperand, ty: Type) -> Option<u64> {
    let format = match ty.format() {
        Some(format) => format,
        None if ty.bits == 64 => FloatFormat::Double,
        None => FloatFormat::Single,
    };
    let nearest = |value| format.round(value, Rounding::NearestTiesToEven);
    Some(match *operand {
        // These keep the payload of a NaN.
        PtxOperand::Single(bits) if format.bits() == 32 => bits.into(),
        PtxOperand::Double(value) if format.bits() == 64 => value.to_bits(),
        PtxOperand::Single(bits) => nearest(f32::from_bits(bits).into()),
        PtxOperand::Double(value) => nearest(value),
        _ if ty == Type::PREDICATE => (operand.constant()? != 0).into(),
        _ => operand.constant()?.cast_unsigned() & low_bits(ty.width()),
    })
}

fn fixed_special(name: &str) -> Option<u64> {
    match name {
        "%nwarpid" => Some(64),
        "%nsmid" => Some(MULTIPROCESSORS),
        "%gridid" => Some(1),
        _ => None,
    }
}

fn special(name: &str) -> Option<Special> {
    if let Some((vector, component)) = name.split_once('.') {
        let axis = ["x", "y", "z"].iter().position(|axis| *axis == component)?;
        return match vector {
            "%tid" => Some(Special::Thread(axis)),
            "%ntid" => Some(Special::BlockSize(axis)),
            "%ctaid" => Some(Special::Block(axis)),
            "%nctaid" => Some(Special::GridSize(axis)),
            _ => None,
        };
    }
    Some(match name {
        "%laneid" => Special::OfLane(|lane| lane),
        "%lanemask_eq" => Special::OfLane(|lane| 1 << lane),
        "%lanemask_lt" => Special::OfLane(|lane| (1 << lane) - 1),
        "%lanemask_le" => Special::OfLane(|lane| (2 << lane) - 1),
        "%lanemask_gt" => Special::OfLane(|lane| !0 << (lane + 1)),
        "%lanemask_ge" => Special::OfLane(|lane| !0 << lane),
        "%warpid" => Special::Warp,
        "%smid" => Special::Multiprocessor,
        "%dynamic_smem_size" => Special::DynamicShared,
        "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => Special::Clock(0),
        "%clock_hi" | "%globaltimer_hi" => Special::Clock(32),
        _ => return None,
    })
}
