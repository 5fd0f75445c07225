//! The value that an atomic instruction leaves in memory.

use super::FloatMode;
use crate::engines::emulator::program::Update;
use crate::engines::emulator::types::{FloatFormat, Type, low_bits};

pub fn update(name: &str, ty: Type) -> Option<Update> {
    if let Some(format) = ty.format() {
        return match name {
            "add" => Some(float_sum(ty, format)),
            _ => None,
        };
    }
    let function: fn(i128, i128, i128) -> i128 = match name {
        "add" => |old, a, _| old + a,
        "min" => |old, a, _| old.min(a),
        "max" => |old, a, _| old.max(a),
        "inc" => |old, a, _| if old >= a { 0 } else { old + 1 },
        "dec" => |old, a, _| if old == 0 || old > a { a } else { old - 1 },
        "and" => |old, a, _| old & a,
        "or" => |old, a, _| old | a,
        "xor" => |old, a, _| old ^ a,
        "exch" => |_, a, _| a,
        "cas" => |old, a, b| if old == a { b } else { old },
        _ => return None,
    };
    Some(Box::new(move |old, [a, b], _| {
        function(ty.number(old), ty.number(a), ty.number(b)) as u64
    }))
}

/// `f32` is flushed to zero in global memory, and not in shared memory.
fn float_sum(ty: Type, format: FloatFormat) -> Update {
    Box::new(move |old, [addend, _], is_shared| {
        let mode = FloatMode {
            flushes: format == FloatFormat::Single && !is_shared,
            ..FloatMode::plain(format)
        };
        let mut sum = 0;
        for shift in (0..ty.count).map(|element| element * ty.bits) {
            let [a, b] = [old, addend].map(|both| both >> shift & low_bits(ty.bits));
            sum |= mode.add(a, b) << shift;
        }
        sum
    })
}
