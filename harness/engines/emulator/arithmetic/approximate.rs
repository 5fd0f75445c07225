//! The instructions that the ISA bounds and does not define. They are computed in `f64` and rounded once.
//!
//! libm is used in place of the host's library, so that results are the same on every machine.

use super::{FloatMode, Formula, Operation};
use crate::engines::emulator::types::{FloatFormat, Type};

pub fn formula(opcode: &str, precision: &str, ty: Type, mode: FloatMode) -> Option<Formula> {
    let function: fn(f64, f64) -> f64 = match opcode {
        "div" if precision == "full" => |a, b| a / b,
        "div" => quick_quotient,
        "rcp" => |a, _| 1.0 / a,
        "sqrt" => |a, _| a.sqrt(),
        "rsqrt" => |a, _| 1.0 / a.sqrt(),
        "sin" => |a, _| libm::sin(a),
        "cos" => |a, _| libm::cos(a),
        "lg2" => |a, _| libm::log2(a),
        "ex2" => |a, _| libm::exp2(a),
        "tanh" => |a, _| libm::tanh(a),
        _ => return None,
    };
    // These forms read and write only the upper word.
    let is_gross = mode.format == FloatFormat::Double && mode.flushes;
    let kept = if is_gross { !0 << 32 } else { !0 };
    let operation = Operation::on_elements(ty, move |[a, b, ..]| {
        mode.rounded(function(mode.value(a & kept), mode.value(b))) & kept
    });
    Some(Formula::uniform(ty, if opcode == "div" { 2 } else { 1 }, operation))
}

/// It multiplies by a reciprocal, which is zero for a divisor above 2^126.
fn quick_quotient(dividend: f64, divisor: f64) -> f64 {
    if divisor.abs() * f64::from(f32::MIN_POSITIVE) > 1.0 {
        return dividend * 0f64.copysign(divisor);
    }
    dividend / divisor
}
