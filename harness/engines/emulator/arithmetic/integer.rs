//! Integer arithmetic, with its carries and its packed forms.

use super::{Formula, Operation, Sources, Spread};
use crate::engines::emulator::modifiers::Modifiers;
use crate::engines::emulator::types::{Type, low_bits};

pub fn formula(opcode: &str, modifiers: &mut Modifiers) -> Option<Formula> {
    let ty = modifiers.take_type()?;
    let writes_carry = modifiers.take("cc");
    if writes_carry || matches!(opcode, "addc" | "subc" | "madc") {
        return with_carry(opcode, modifiers, ty, writes_carry);
    }
    let (count, operation) = match opcode {
        "add" | "sub" => (2, sum(ty, opcode == "sub", modifiers.take("sat"))),
        "min" | "max" => (2, extreme(ty, opcode == "max", modifiers.take("relu"))),
        _ if ty.count > 1 => return None,
        "mul" | "mad" => return product(ty, opcode == "mad", modifiers),
        "mul24" | "mad24" => return product_24(ty, opcode == "mad24", modifiers),
        "dp4a" | "dp2a" => return dot_product(ty, opcode == "dp4a", modifiers),
        "neg" => (1, Operation::new(Spread::Upwards, |[a, ..]| a.wrapping_neg())),
        "abs" => (1, on_numbers(ty, |a, _, _| a.abs())),
        "sad" => (3, on_numbers(ty, |a, b, c| (a - b).abs() + c)),
        // Dividing by zero is left to the machine, and NVIDIA's give all ones.
        "div" => (2, on_numbers(ty, |a, b, _| a.checked_div(b).unwrap_or(-1))),
        "rem" => (2, on_numbers(ty, |a, b, _| a.checked_rem(b).unwrap_or(-1))),
        _ => return None,
    };
    Some(Formula::uniform(ty, count, operation))
}

fn on_numbers(ty: Type, function: impl Fn(i128, i128, i128) -> i128 + 'static) -> Operation {
    Operation::on_elements(ty, move |[a, b, c, _]| {
        function(ty.number(a), ty.number(b), ty.number(c)) as u64
    })
}

fn sum(ty: Type, subtracts: bool, saturates: bool) -> Operation {
    if saturates || ty.count > 1 {
        return on_numbers(ty, move |a, b, _| {
            let exact = if subtracts { a - b } else { a + b };
            if saturates { ty.saturate(exact).into() } else { exact }
        });
    }
    if subtracts {
        Operation::new(Spread::Upwards, |[a, b, ..]| a.wrapping_sub(b))
    } else {
        Operation::new(Spread::Upwards, |[a, b, ..]| a.wrapping_add(b))
    }
}

fn extreme(ty: Type, is_max: bool, is_relu: bool) -> Operation {
    on_numbers(ty, move |a, b, _| {
        let chosen = if is_max { a.max(b) } else { a.min(b) };
        if is_relu { chosen.max(0) } else { chosen }
    })
}

fn high_product(ty: Type, a: u64, b: u64) -> u64 {
    (ty.number(a).wrapping_mul(ty.number(b)) >> ty.bits) as u64
}

/// A missing addend is zero, so `mul` and `mad` share their functions.
fn product(ty: Type, adds: bool, modifiers: &mut Modifiers) -> Option<Formula> {
    let mut result = ty;
    let operation = match modifiers.take_any(&["lo", "hi", "wide"])? {
        "lo" => Operation::new(Spread::Product, |[a, b, c, _]| a.wrapping_mul(b).wrapping_add(c)),
        "hi" if modifiers.take("sat") => Operation::new(Spread::Everywhere, move |[a, b, c, _]| {
            ty.saturate(ty.number(high_product(ty, a, b)) + ty.number(c))
        }),
        "hi" => Operation::new(Spread::Everywhere, move |[a, b, c, _]| {
            high_product(ty, a, b).wrapping_add(c)
        }),
        _ if ty.bits == 64 => return None,
        _ => {
            result.bits *= 2;
            Operation::new(Spread::Product, move |[a, b, c, _]| {
                ty.extend(a).wrapping_mul(ty.extend(b)).wrapping_add(c)
            })
        }
    };
    let sources = [ty, ty, result];
    Some(Formula::new(result, &sources[..2 + usize::from(adds)], operation))
}

fn product_24(ty: Type, adds: bool, modifiers: &mut Modifiers) -> Option<Formula> {
    let shift = if modifiers.take_any(&["lo", "hi"])? == "hi" {
        16
    } else {
        0
    };
    let saturates = modifiers.take("sat");
    let factor = Type::new(ty.kind, 24);
    let operation = Operation::new(Spread::Everywhere, move |[a, b, c, _]| {
        let part = ((factor.number(a) * factor.number(b)) >> shift) as u64;
        let sum = ty.number(part) + ty.number(c);
        if saturates { ty.saturate(sum) } else { sum as u64 }
    });
    Some(Formula::uniform(ty, 2 + usize::from(adds), operation))
}

fn dot_product(first: Type, has_four: bool, modifiers: &mut Modifiers) -> Option<Formula> {
    let byte = Type::new(modifiers.take_type()?.kind, 8);
    let element = Type::new(first.kind, if has_four { 8 } else { 16 });
    let first_byte = if !has_four && modifiers.take_any(&["lo", "hi"])? == "hi" {
        2
    } else {
        0
    };
    let operation = Operation::new(Spread::Everywhere, move |[a, b, c, _]| {
        let mut sum = c;
        for index in 0..32 / element.bits {
            let left = element.extend(a >> (index * element.bits));
            let right = byte.extend(b >> ((first_byte + index) * 8));
            sum = sum.wrapping_add(left.wrapping_mul(right));
        }
        sum
    });
    Some(Formula::uniform(Type::U32, 3, operation))
}

/// The flag holds the carry of an addition. A subtraction adds the complement, so it sets the flag when it does not
/// borrow. That shows only where one chain mixes the two, as it does on a GPU.
fn with_carry(opcode: &str, modifiers: &mut Modifiers, ty: Type, writes_carry: bool) -> Option<Formula> {
    let reads_carry = opcode.ends_with('c');
    let name = opcode.trim_end_matches('c');
    let multiplies = name == "mad";
    let subtracts = name == "sub";
    if !multiplies && !subtracts && name != "add" {
        return None;
    }
    let is_high = multiplies && modifiers.take_any(&["lo", "hi"])? == "hi";
    let count = 2 + usize::from(multiplies);
    let wide_sum = move |sources: Sources| {
        let [a, b, c, _] = sources;
        let (left, right) = match (multiplies, is_high) {
            (true, true) => (high_product(ty, a, b), c),
            (true, false) => (a.wrapping_mul(b), c),
            _ if subtracts => (a, !b),
            _ => (a, b),
        };
        let carry = if reads_carry { sources[count] } else { subtracts.into() };
        let mask = low_bits(ty.bits);
        u128::from(left & mask) + u128::from(right & mask) + u128::from(carry)
    };
    let sum = Operation::new(Spread::Everywhere, move |sources| wide_sum(sources) as u64);
    let mut formula = Formula::uniform(ty, count, sum);
    formula.reads_carry = reads_carry;
    if writes_carry {
        let carry = move |sources| (wide_sum(sources) >> ty.bits) as u64;
        formula.carry_out = Some(Operation::new(Spread::Everywhere, carry));
    }
    Some(formula)
}
