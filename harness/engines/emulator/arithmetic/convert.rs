//! `cvt`, between any two types.

use super::rounding::{self, Rounding};
use super::{FloatMode, Formula, Operation, Spread};
use crate::engines::emulator::modifiers::Modifiers;
use crate::engines::emulator::types::{FloatFormat, Type, low_bits};

pub fn formula(modifiers: &mut Modifiers) -> Option<Formula> {
    let to = modifiers.take_type()?;
    let from = modifiers.take_type()?;
    if modifiers.take("pack") {
        return packed_integers(to, modifiers);
    }
    let operation = match (to.format(), from.format()) {
        (Some(result), Some(source)) => return between_floats([to, from], [result, source], modifiers),
        _ if to.count > 1 || from.count > 1 => return None,
        (Some(result), None) => {
            let mode = FloatMode::take(result, modifiers);
            Operation::new(Spread::Everywhere, move |[a, ..]| {
                mode.finished(result.round_integer(from.number(a), mode.rounding))
            })
        }
        (None, Some(source)) => to_integer(to, source, modifiers)?,
        (None, None) if modifiers.take("sat") => {
            Operation::new(Spread::Everywhere, move |[a, ..]| to.saturate(from.number(a)))
        }
        (None, None) => Operation::new(Spread::Bitwise(1), move |[a, ..]| to.extend(from.extend(a))),
    };
    Some(Formula::new(to, &[from], operation))
}

fn whole_rounding(modifiers: &mut Modifiers) -> Option<Rounding> {
    modifiers.take_with(|word| rounding::parse(word, "i"))
}

/// `.ftz` in a conversion concerns only `f32`.
fn mode_for(format: FloatFormat, flushes: bool) -> FloatMode {
    FloatMode {
        flushes: flushes && format == FloatFormat::Single,
        ..FloatMode::plain(format)
    }
}

fn to_integer(to: Type, format: FloatFormat, modifiers: &mut Modifiers) -> Option<Operation> {
    let rounding = whole_rounding(modifiers)?;
    let source = mode_for(format, modifiers.take("ftz"));
    // It saturates in any case.
    modifiers.take("sat");
    let for_nan = if format == FloatFormat::Double || to.bits == 64 {
        to.extend(1 << (to.bits - 1))
    } else {
        0
    };
    Some(Operation::new(Spread::Everywhere, move |[a, ..]| {
        let value = source.value(a);
        if value.is_nan() {
            return for_nan;
        }
        to.saturate(rounding::to_whole(value, rounding) as i128)
    }))
}

fn between_floats(types: [Type; 2], formats: [FloatFormat; 2], modifiers: &mut Modifiers) -> Option<Formula> {
    let [to, from] = types;
    let to_whole = whole_rounding(modifiers);
    let mut result = FloatMode::take(formats[0], modifiers);
    // A GPU narrows to `f16` without flushing.
    let source = mode_for(formats[1], result.flushes && result.format != FloatFormat::Half);
    result.flushes &= result.format == FloatFormat::Single;
    let limit = if modifiers.take("satfinite") {
        result.format.largest()
    } else {
        f64::INFINITY
    };
    let convert = move |bits: u64| {
        let mut value = source.value(bits);
        if let Some(rounding) = to_whole {
            value = rounding::to_whole(value, rounding);
        }
        result.rounded(value.clamp(-limit, limit))
    };
    Some(match (to.count, from.count) {
        (1, 1) => Formula::new(
            to,
            &[from],
            Operation::new(Spread::Everywhere, move |[a, ..]| convert(a)),
        ),
        (2, 1) => {
            let operation = Operation::new(Spread::Pair(to.bits), move |[a, b, ..]| {
                convert(a) << to.bits | convert(b)
            });
            Formula::new(to, &[from, from], operation)
        }
        (2, 2) => {
            let operation = Operation::new(Spread::Everywhere, move |[a, ..]| {
                convert(a >> from.bits) << to.bits | convert(a & low_bits(from.bits))
            });
            Formula::new(to, &[from], operation)
        }
        _ => return None,
    })
}

/// Two saturated values go in the low bits, and for narrow types a third source fills the rest.
fn packed_integers(to: Type, modifiers: &mut Modifiers) -> Option<Formula> {
    if !modifiers.take("sat") || to.bits > 16 {
        return None;
    }
    let count = 2 + usize::from(modifiers.take_type().is_some());
    let narrow = move |value| to.saturate(Type::S32.number(value)) & low_bits(to.bits);
    let operation = Operation::new(Spread::Everywhere, move |[a, b, c, _]| {
        (c << to.bits | narrow(a)) << to.bits | narrow(b)
    });
    Some(Formula::uniform(Type::U32, count, operation))
}
