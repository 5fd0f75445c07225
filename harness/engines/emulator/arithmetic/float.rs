//! Float arithmetic that the ISA defines exactly.

use super::rounding::{self, Rounding};
use super::{Formula, Operation, Sources, Spread, approximate};
use crate::engines::emulator::modifiers::Modifiers;
use crate::engines::emulator::types::{FloatFormat, Type};

const NEAREST: Rounding = Rounding::NearestTiesToEven;

/// What an instruction's modifiers do to its sources and its result.
#[derive(Clone, Copy, PartialEq)]
pub struct FloatMode {
    pub format: FloatFormat,
    pub rounding: Rounding,
    pub flushes: bool,
    pub saturates: bool,
    pub is_relu: bool,
}

impl FloatMode {
    pub fn plain(format: FloatFormat) -> Self {
        Self {
            format,
            rounding: NEAREST,
            flushes: false,
            saturates: false,
            is_relu: false,
        }
    }

    pub(super) fn take(format: FloatFormat, modifiers: &mut Modifiers) -> Self {
        let rounding = modifiers.take_with(|word| rounding::parse(word, ""));
        Self {
            format,
            rounding: rounding.unwrap_or(NEAREST),
            flushes: modifiers.take("ftz"),
            saturates: modifiers.take("sat"),
            is_relu: modifiers.take("relu"),
        }
    }

    #[inline]
    pub fn flushed(self, bits: u64) -> u64 {
        if self.flushes && self.format.is_subnormal(bits) {
            return bits & self.format.sign_bit();
        }
        bits
    }

    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        self.format.value(self.flushed(bits))
    }

    /// For a result that is already rounded.
    #[inline]
    pub fn finished(self, bits: u64) -> u64 {
        let bits = self.flushed(bits);
        let value = self.format.value(bits);
        if value.is_nan() {
            return if self.saturates { 0 } else { self.format.nan() };
        }
        if (self.saturates || self.is_relu) && value.is_sign_negative() {
            return 0;
        }
        if self.saturates && value > 1.0 {
            return self.format.round(1.0, NEAREST);
        }
        bits
    }

    /// A GPU flushes a result that only the coarse steps of subnormals round up to the smallest normal number. The
    /// same result at twice the size tells those.
    fn unless_tiny(self, bits: u64, twice: impl FnOnce() -> u64) -> u64 {
        let sign = self.format.sign_bit();
        let magnitude = bits & !sign;
        let is_smallest_normal = || magnitude > 0 && self.format.is_subnormal(magnitude - 1);
        if self.flushes && is_smallest_normal() && twice() & !sign < 2 * magnitude {
            return bits & sign;
        }
        bits
    }

    pub fn rounded(self, value: f64) -> u64 {
        let round = |value| self.format.round(value, self.rounding);
        self.finished(self.unless_tiny(round(value), || round(2.0 * value)))
    }

    pub fn add(self, a: u64, b: u64) -> u64 {
        self.finished(self.format.add(self.flushed(a), self.flushed(b), self.rounding))
    }
}

pub fn formula(opcode: &str, modifiers: &mut Modifiers) -> Option<Formula> {
    let ty = modifiers.take_type()?;
    let mode = FloatMode::take(ty.format()?, modifiers);
    if let Some(precision) = modifiers.take_any(&["approx", "full"]) {
        return approximate::formula(opcode, precision, ty, mode);
    }
    let FloatMode { format, rounding, .. } = mode;
    let sign = format.sign_bit();
    let one = format.round(1.0, NEAREST);
    let (count, operation) = match opcode {
        "add" => (2, soft(ty, mode, move |[a, b, ..]| format.add(a, b, rounding))),
        "sub" => (2, soft(ty, mode, move |[a, b, ..]| format.add(a, b ^ sign, rounding))),
        "mul" => (2, scaling(ty, mode, move |[a, b, ..]| format.multiply(a, b, rounding))),
        "div" => (2, scaling(ty, mode, move |[a, b, ..]| format.divide(a, b, rounding))),
        "fma" | "mad" => (
            3,
            scaling(ty, mode, move |[a, b, c, _]| format.fused(a, b, c, rounding)),
        ),
        "rcp" => {
            let divide = move |[a, b, ..]: Sources| format.divide(a, b, rounding);
            (
                1,
                Operation::on_elements(ty, move |[a, ..]| scaled(mode, [one, a, 0, 0], divide)),
            )
        }
        "sqrt" => (1, soft(ty, mode, move |[a, ..]| format.square_root(a, rounding))),
        "abs" => (1, Operation::on_elements(ty, move |[a, ..]| mode.flushed(a) & !sign)),
        "neg" => (1, Operation::on_elements(ty, move |[a, ..]| mode.flushed(a) ^ sign)),
        "copysign" => (
            2,
            Operation::new(Spread::Bitwise(2), move |[a, b, ..]| a & sign | b & !sign),
        ),
        "min" | "max" => (2, extreme(ty, mode, opcode == "max", modifiers)),
        _ => return None,
    };
    Some(Formula::uniform(
        ty,
        count,
        on_host(opcode, ty, mode).unwrap_or(operation),
    ))
}

fn soft(ty: Type, mode: FloatMode, function: impl Fn(Sources) -> u64 + 'static) -> Operation {
    Operation::on_elements(ty, move |sources| {
        mode.finished(function(sources.map(|source| mode.flushed(source))))
    })
}

fn scaling(ty: Type, mode: FloatMode, function: impl Fn(Sources) -> u64 + 'static) -> Operation {
    Operation::on_elements(ty, move |sources| scaled(mode, sources, &function))
}

/// For a function whose result doubles with its first and third sources.
fn scaled(mode: FloatMode, sources: Sources, function: impl Fn(Sources) -> u64) -> u64 {
    let [a, b, c, _] = sources.map(|source| mode.flushed(source));
    let doubled = |bits| mode.format.add(bits, bits, NEAREST);
    let twice = || function([doubled(a), b, doubled(c), 0]);
    mode.finished(mode.unless_tiny(function([a, b, c, 0]), twice))
}

/// The common instructions, which the host computes to the same bits many times faster.
fn on_host(opcode: &str, ty: Type, mode: FloatMode) -> Option<Operation> {
    macro_rules! native {
        ($float:ident) => {{
            fn operation(nan: u64, function: impl Fn([$float; 3]) -> $float + 'static) -> Option<Operation> {
                Some(Operation::new(Spread::Everywhere, move |[a, b, c, _]| {
                    let float = |bits| $float::from_bits(bits as _);
                    let result = function([float(a), float(b), float(c)]);
                    if result.is_nan() { nan } else { result.to_bits().into() }
                }))
            }
            let nan = mode.format.nan();
            match opcode {
                "add" => operation(nan, |[a, b, ..]| a + b),
                "sub" => operation(nan, |[a, b, ..]| a - b),
                "mul" => operation(nan, |[a, b, ..]| a * b),
                "div" => operation(nan, |[a, b, ..]| a / b),
                "fma" | "mad" => operation(nan, |[a, b, c]| a.mul_add(b, c)),
                _ => None,
            }
        }};
    }
    match mode.format {
        _ if ty.count > 1 || mode != FloatMode::plain(mode.format) => None,
        FloatFormat::Single => native!(f32),
        FloatFormat::Double => native!(f64),
        _ => None,
    }
}

fn extreme(ty: Type, mode: FloatMode, is_max: bool, modifiers: &mut Modifiers) -> Operation {
    let keeps_nan = modifiers.take("NaN");
    let xors_signs = modifiers.take("xorsign") && modifiers.take("abs");
    let sign = mode.format.sign_bit();
    Operation::on_elements(ty, move |[a, b, ..]| {
        let (kept_bits, new_sign) = if xors_signs { (!sign, (a ^ b) & sign) } else { (!0, 0) };
        let [a, b] = [a, b].map(|source| mode.flushed(source) & kept_bits);
        let [left, right] = [a, b].map(|source| mode.format.value(source));
        let chosen = match (left.is_nan(), right.is_nan()) {
            (false, false) if left.total_cmp(&right).is_gt() == is_max => a,
            (false, false) => b,
            (false, true) if !keeps_nan => a,
            (true, false) if !keeps_nan => b,
            _ => return mode.format.nan(),
        };
        chosen | new_sign
    })
}
