//! The video instructions, whose operands select bytes and halves of their registers.

use super::{Formula, Operation, Spread};
use crate::engines::emulator::modifiers::Modifiers;
use crate::engines::emulator::types::{Type, low_bits};

/// What is written around a register, as in `-%r1.b2`.
#[derive(Clone, Copy, Default)]
pub struct VideoOperand<'a> {
    pub selector: Option<&'a str>,
    pub is_negated: bool,
}

/// Some bits of a register, read as a number.
#[derive(Clone, Copy)]
struct VideoField {
    ty: Type,
    shift: u32,
}

type VideoFunction = Box<dyn Fn(i128, i128) -> i128>;

/// `operands` starts with the destination.
pub fn formula(opcode: &str, modifiers: &mut Modifiers, operands: &[VideoOperand]) -> Option<Formula> {
    let name = opcode.trim_end_matches(['2', '4']);
    let result = if name == "vset" {
        Type::U32
    } else {
        modifiers.take_type()?
    };
    let types = [result, modifiers.take_type()?, modifiers.take_type()?];
    let operation = match &opcode[name.len()..] {
        _ if !(3..=4).contains(&operands.len()) => return None,
        "2" => in_parallel(16, step(name, modifiers)?, types, modifiers, operands)?,
        "4" => in_parallel(8, step(name, modifiers)?, types, modifiers, operands)?,
        _ if name == "vmad" => multiply_add(types, modifiers, operands)?,
        _ => scalar(step(name, modifiers)?, types, modifiers, operands)?,
    };
    Some(Formula::uniform(Type::U32, operands.len() - 1, operation))
}

fn step(name: &str, modifiers: &mut Modifiers) -> Option<VideoFunction> {
    Some(match name {
        "vadd" => Box::new(|a, b| a + b),
        "vsub" => Box::new(|a, b| a - b),
        "vabsdiff" => Box::new(|a, b| (a - b).abs()),
        "vmin" => Box::new(i128::min),
        "vmax" => Box::new(i128::max),
        "vavrg" => Box::new(|a, b| (a + b + i128::from(a + b >= 0)) >> 1),
        "vshl" | "vshr" => {
            let is_left = name == "vshl";
            let clamps = modifiers.take_any(&["clamp", "wrap"])? == "clamp";
            Box::new(move |a, b| {
                let amount = if clamps { b.clamp(0, 32) } else { b & 31 };
                if is_left { a << amount } else { a >> amount }
            })
        }
        "vset" => {
            let holds: fn(&i128, &i128) -> bool = match modifiers.take_any(&["eq", "ne", "lt", "le", "gt", "ge"])? {
                "eq" => i128::eq,
                "ne" => i128::ne,
                "lt" => i128::lt,
                "le" => i128::le,
                "gt" => i128::gt,
                _ => i128::ge,
            };
            Box::new(move |a, b| holds(&a, &b).into())
        }
        _ => return None,
    })
}

impl VideoField {
    fn selected(ty: Type, operand: VideoOperand) -> Option<Self> {
        let (bits, index) = match operand.selector.map(str::as_bytes) {
            None => (32, 0),
            Some([b'b', index @ b'0'..=b'3']) => (8, index - b'0'),
            Some([b'h', index @ b'0'..=b'1']) => (16, index - b'0'),
            Some(_) => return None,
        };
        Some(Self::nth(ty, bits, index.into()))
    }

    fn nth(ty: Type, bits: u32, index: u32) -> Self {
        Self {
            ty: Type::new(ty.kind, bits),
            shift: bits * index,
        }
    }

    fn read(self, register: u64) -> i128 {
        self.ty.number(register >> self.shift)
    }

    fn merged(self, value: i128, register: u64) -> u64 {
        let mask = low_bits(self.ty.bits) << self.shift;
        register & !mask | (value as u64) << self.shift & mask
    }

    fn saturated(self, value: i128) -> i128 {
        self.ty.number(self.ty.saturate(value))
    }
}

/// `.sat`, `.min`, `.max` and a merge into the upper half are left out: an H100 gives other results than the ISA does.
fn scalar(
    step: VideoFunction,
    types: [Type; 3],
    modifiers: &mut Modifiers,
    operands: &[VideoOperand],
) -> Option<Operation> {
    if operands[0].selector == Some("h1") {
        return None;
    }
    let [result, left, right] = [0, 1, 2].map(|index| VideoField::selected(types[index], operands[index]));
    let (result, left, right) = (result?, left?, right?);
    let accumulates = modifiers.take("add");
    Some(Operation::new(Spread::Everywhere, move |[a, b, c, _]| {
        let addend = if accumulates { c.into() } else { 0 };
        result.merged(step(left.read(a), right.read(b)) + addend, c)
    }))
}

/// `.sat`, `.shr7` and `.shr15` are left out for the same reason.
fn multiply_add(types: [Type; 3], modifiers: &mut Modifiers, operands: &[VideoOperand]) -> Option<Operation> {
    let left = VideoField::selected(types[1], operands[1])?;
    let right = VideoField::selected(types[2], operands[2])?;
    let sign = |is_negated| if is_negated { -1 } else { 1 };
    let product_sign = sign(operands[1].is_negated != operands[2].is_negated);
    let addend_sign = sign(operands.get(3)?.is_negated);
    let extra = i128::from(modifiers.take("po"));
    Some(Operation::new(Spread::Everywhere, move |[a, b, c, _]| {
        let product = left.read(a) * right.read(b);
        (product_sign * product + addend_sign * i128::from(c) + extra) as u64
    }))
}

/// The digits of a selector, lowest element first.
fn elements(operand: VideoOperand, default: std::ops::Range<u32>) -> Option<Vec<u32>> {
    let Some(selector) = operand.selector else {
        return Some(default.collect());
    };
    let digits = selector.chars().skip(1).map(|digit| digit.to_digit(8));
    let mut elements: Vec<_> = digits.collect::<Option<_>>()?;
    elements.reverse();
    Some(elements)
}

fn in_parallel(
    bits: u32,
    step: VideoFunction,
    types: [Type; 3],
    modifiers: &mut Modifiers,
    operands: &[VideoOperand],
) -> Option<Operation> {
    let count = 32 / bits;
    let lefts = elements(operands[1], 0..count)?;
    let rights = elements(operands[2], count..2 * count)?;
    let mut fields = Vec::new();
    for element in elements(operands[0], 0..count)? {
        let indices = [element, *lefts.get(element as usize)?, *rights.get(element as usize)?];
        fields.push([0, 1, 2].map(|index| VideoField::nth(types[index], bits, indices[index] % (2 * count))));
    }
    let saturates = modifiers.take("sat");
    let accumulates = modifiers.take("add");
    Some(Operation::new(Spread::Everywhere, move |[a, b, c, _]| {
        let both = b << 32 | a;
        let mut total = c;
        for [result, left, right] in &fields {
            let mut value = step(left.read(both), right.read(both));
            if saturates {
                value = result.saturated(value);
            }
            total = if accumulates {
                total.wrapping_add(value as u64)
            } else {
                result.merged(value, total)
            };
        }
        total
    }))
}
