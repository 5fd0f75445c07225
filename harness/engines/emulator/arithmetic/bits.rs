//! Logic, shifts, bit fields and permutations.

use super::{Formula, Operation, Sources, Spread};
use crate::engines::emulator::modifiers::Modifiers;
use crate::engines::emulator::types::{Type, low_bits};

const NOT_FOUND: u64 = 0xffff_ffff;

pub fn formula(opcode: &str, modifiers: &mut Modifiers) -> Option<Formula> {
    const U32: Type = Type::U32;
    let ty = modifiers.take_type()?;
    let bits = ty.bits;
    Some(match opcode {
        "and" => Formula::uniform(ty, 2, bitwise(2, |[a, b, ..]| a & b)),
        "or" => Formula::uniform(ty, 2, bitwise(2, |[a, b, ..]| a | b)),
        "xor" => Formula::uniform(ty, 2, bitwise(2, |[a, b, ..]| a ^ b)),
        "not" => Formula::uniform(ty, 1, bitwise(1, |[a, ..]| !a)),
        "cnot" => Formula::uniform(ty, 1, Operation::new(Spread::Equality, |[a, ..]| (a == 0).into())),
        "brev" => Formula::uniform(ty, 1, bitwise(1, move |[a, ..]| a.reverse_bits() >> (64 - bits))),
        "shl" => Formula::new(ty, &[ty, U32], bitwise(1, |[a, b, ..]| a.unbounded_shl(b as u32))),
        "shr" => Formula::new(ty, &[ty, U32], bitwise(1, move |[a, b, ..]| shift_right(ty, a, b))),
        "shf" => Formula::uniform(ty, 3, funnel_shift(modifiers)?),
        "prmt" => Formula::uniform(ty, 3, permutation(modifiers)),
        "bfe" => Formula::new(
            ty,
            &[ty, U32, U32],
            Operation::new(Spread::Steered(1, 0xff), move |sources| extract(ty, sources)),
        ),
        "bfi" => Formula::new(
            ty,
            &[ty, ty, U32, U32],
            Operation::new(Spread::Steered(2, 0xff), insert),
        ),
        "popc" => Formula::new(U32, &[ty], whole(|[a, ..]| a.count_ones().into())),
        "clz" => Formula::new(
            U32,
            &[ty],
            whole(move |[a, ..]| (a << (64 - bits)).leading_zeros().min(bits).into()),
        ),
        "bfind" => {
            let gives_shift = modifiers.take("shiftamt");
            Formula::new(U32, &[ty], whole(move |[a, ..]| highest_bit(ty, a, gives_shift)))
        }
        "fns" => Formula::uniform(ty, 3, whole(nth_set_bit)),
        "szext" => {
            let limit = amount_limit(modifiers)?;
            let extend = move |[a, b, ..]: Sources| match limit(b) {
                0 => 0,
                width => Type::new(ty.kind, width).extend(a),
            };
            Formula::uniform(ty, 2, bitwise(1, extend))
        }
        "bmsk" => {
            let limit = amount_limit(modifiers)?;
            Formula::uniform(ty, 2, whole(move |[a, b, ..]| low_bits(limit(b)) << limit(a)))
        }
        _ => return None,
    })
}

/// The first `data` sources give bits, and the rest say which.
fn bitwise(data: usize, function: impl Fn(Sources) -> u64 + 'static) -> Operation {
    Operation::new(Spread::Bitwise(data), function)
}

fn whole(function: impl Fn(Sources) -> u64 + 'static) -> Operation {
    Operation::new(Spread::Everywhere, function)
}

/// `lop3`. Bit `n` of `table` is the result for the inputs that spell `n` in binary.
pub fn by_table(ty: Type, table: u8) -> Option<Formula> {
    if ty.bits != 32 {
        return None;
    }
    let look_up = move |[a, b, c, _]: Sources| {
        let mut result = 0;
        for row in (0..8).filter(|row| table >> row & 1 == 1) {
            let term = |value: u64, bit: u8| if row & bit == 0 { !value } else { value };
            result |= term(a, 4) & term(b, 2) & term(c, 1);
        }
        result
    };
    Some(Formula::uniform(ty, 4, bitwise(3, look_up)))
}

fn shift_right(ty: Type, value: u64, amount: u64) -> u64 {
    if ty.is_signed() {
        (ty.extend(value).cast_signed() >> amount.min(63)).cast_unsigned()
    } else {
        value.unbounded_shr(amount as u32)
    }
}

fn amount_limit(modifiers: &mut Modifiers) -> Option<fn(u64) -> u32> {
    match modifiers.take_any(&["clamp", "wrap"])? {
        "clamp" => Some(|amount| amount.min(32) as u32),
        _ => Some(|amount| amount as u32 % 32),
    }
}

/// A register that was never written is tried with all 64 bits set.
fn joined(high: u64, low: u64) -> u64 {
    high << 32 | low & low_bits(32)
}

fn funnel_shift(modifiers: &mut Modifiers) -> Option<Operation> {
    let is_left = modifiers.take_any(&["l", "r"])? == "l";
    let limit = amount_limit(modifiers)?;
    let wraps = limit(32) == 0;
    let spread = Spread::Steered(2, if wraps { 31 } else { !0 });
    Some(Operation::new(spread, move |[low, high, amount, _]| {
        let both = joined(high, low);
        if is_left {
            both << limit(amount) >> 32
        } else {
            both >> limit(amount)
        }
    }))
}

fn permutation(modifiers: &mut Modifiers) -> Operation {
    // Each mode is four fixed selectors, of which the operand picks one.
    let presets: Option<[u64; 4]> = modifiers.take_with(|mode| match mode {
        "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
        "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
        "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
        "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
        "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
        "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
        _ => None,
    });
    Operation::new(Spread::Steered(2, 0xffff), move |[a, b, c, _]| {
        let selector = presets.map_or(c, |presets| presets[c as usize % 4]);
        let bytes = joined(b, a).to_le_bytes();
        let mut result = 0;
        for place in 0..4 {
            let choice = selector >> (4 * place);
            let mut byte = bytes[choice as usize % 8];
            if choice & 8 != 0 {
                byte = (byte.cast_signed() >> 7).cast_unsigned();
            }
            result |= u64::from(byte) << (8 * place);
        }
        result
    })
}

fn extract(ty: Type, [value, position, length, _]: Sources) -> u64 {
    let length = (length & 0xff) as u32;
    if length == 0 {
        return 0;
    }
    let field = shift_right(ty, value, position & 0xff);
    Type::new(ty.kind, length.min(64)).extend(field)
}

fn insert([field, base, position, length]: Sources) -> u64 {
    let position = (position & 0xff) as u32;
    let mask = low_bits((length & 0xff).min(64) as u32).unbounded_shl(position);
    base & !mask | field.unbounded_shl(position) & mask
}

/// The highest bit that differs from the sign.
fn highest_bit(ty: Type, value: u64, gives_shift: bool) -> u64 {
    let magnitude = if ty.number(value) < 0 {
        !ty.extend(value)
    } else {
        ty.extend(value)
    };
    match magnitude.checked_ilog2() {
        None => NOT_FOUND,
        Some(position) if gives_shift => (ty.bits - 1 - position).into(),
        Some(position) => position.into(),
    }
}

fn nth_set_bit([mask, base, offset, _]: Sources) -> u64 {
    let is_set = |position: &u64| mask >> position & 1 == 1;
    let offset = Type::S32.number(offset);
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    let found = match offset {
        _ if base > 31 => None,
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base).rev().filter(is_set).nth(skipped),
    };
    found.unwrap_or(NOT_FOUND)
}
