//! The types that a buffer can hold, and how a number becomes the bits of one.

use std::fmt;

use half::{bf16, f16};

use crate::ground::words;

/// What an expression yields. `i128` holds every value of every integer element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Real(f64),
}

#[cold]
fn wide_to_real(value: i128) -> f64 {
    value as f64
}

impl Number {
    pub fn real(self) -> f64 {
        match self {
            // The processor converts 64 bits, and a slow routine 128.
            Self::Integer(value) => i64::try_from(value).map_or_else(|_| wide_to_real(value), |small| small as f64),
            Self::Real(value) => value,
        }
    }

    pub fn is_true(self) -> bool {
        self.real() != 0.0
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(formatter, "{value}"),
            Self::Real(value) if value.is_nan() => formatter.write_str("nan"),
            Self::Real(value) => write!(formatter, "{value:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// Both integer kinds carry their size in bytes.
    Signed(u8),
    Unsigned(u8),
    F16,
    BF16,
    F32,
    F64,
}

impl Element {
    pub const NAMED: [(&str, Self); 12] = [
        ("i8", Self::Signed(1)),
        ("i16", Self::Signed(2)),
        ("i32", Self::Signed(4)),
        ("i64", Self::Signed(8)),
        ("u8", Self::Unsigned(1)),
        ("u16", Self::Unsigned(2)),
        ("u32", Self::Unsigned(4)),
        ("u64", Self::Unsigned(8)),
        ("f16", Self::F16),
        ("bf16", Self::BF16),
        ("f32", Self::F32),
        ("f64", Self::F64),
    ];

    /// So that one axis can name a type in the source and in a BUFFER.
    const IN_SOURCE: [(&str, Self); 13] = [
        ("short", Self::Signed(2)),
        ("int", Self::Signed(4)),
        ("long", Self::Signed(8)),
        ("uchar", Self::Unsigned(1)),
        ("ushort", Self::Unsigned(2)),
        ("uint", Self::Unsigned(4)),
        ("unsigned", Self::Unsigned(4)),
        ("ulong", Self::Unsigned(8)),
        ("half", Self::F16),
        ("_Float16", Self::F16),
        ("nv_bfloat16", Self::BF16),
        ("float", Self::F32),
        ("double", Self::F64),
    ];

    /// Also takes `float`, `__half`, `uint8_t` and their kin.
    pub fn named(name: &str) -> Option<Self> {
        let name = match name.strip_suffix("_t") {
            Some(sized) => sized.replacen("uint", "u", 1).replacen("int", "i", 1),
            None => name.trim_start_matches("__").to_owned(),
        };
        let mut all = Self::NAMED.into_iter().chain(Self::IN_SOURCE);
        let (_, element) = all.find(|(known, _)| *known == name)?;
        Some(element)
    }

    pub fn size(self) -> usize {
        match self {
            Self::Signed(size) | Self::Unsigned(size) => size.into(),
            Self::F16 | Self::BF16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// Every bit of an element.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.size())
    }

    /// The bits of positive infinity. `None` for an integer.
    pub fn infinity(self) -> Option<u64> {
        self.is_float().then(|| self.wrap(Number::Real(f64::INFINITY)))
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::Signed(_) | Self::Unsigned(_))
    }

    /// The bits of `number` as a cast gives them: integers wrap, fractions are cut off, floats round to nearest even.
    pub fn wrap(self, number: Number) -> u64 {
        match (self, number) {
            (Self::F16, _) => f16::from_f32(round_to_odd(number.real())).to_bits().into(),
            (Self::BF16, _) => bf16::from_f32(round_to_odd(number.real())).to_bits().into(),
            (Self::F32, Number::Integer(value)) if i32::try_from(value).is_err() => (value as f32).to_bits().into(),
            (Self::F32, _) => (number.real() as f32).to_bits().into(),
            (Self::F64, _) => number.real().to_bits(),
            (_, Number::Integer(value)) => value as u64 & self.mask(),
            (_, Number::Real(value)) => value as i128 as u64 & self.mask(),
        }
    }

    /// The bits of `number`, unless more than a float's rounding would be lost.
    pub fn encode(self, number: Number) -> Option<u64> {
        let bits = self.wrap(number);
        let fits = match (self.decode(bits), number) {
            (Number::Real(stored), _) => stored.is_finite() == number.real().is_finite(),
            (Number::Integer(stored), Number::Integer(value)) => stored == value,
            (Number::Integer(stored), Number::Real(value)) => value.fract() == 0.0 && stored == value as i128,
        };
        fits.then_some(bits)
    }

    pub fn decode(self, bits: u64) -> Number {
        match self {
            Self::Signed(size) => {
                let unused = 64 - 8 * size;
                Number::Integer(((bits << unused).cast_signed() >> unused).into())
            }
            Self::Unsigned(_) => Number::Integer(bits.into()),
            Self::F16 => Number::Real(f16::from_bits(bits as u16).to_f64()),
            Self::BF16 => Number::Real(bf16::from_bits(bits as u16).to_f64()),
            Self::F32 => Number::Real(f32::from_bits(bits as u32).into()),
            Self::F64 => Number::Real(f64::from_bits(bits)),
        }
    }

    pub fn read(self, bytes: &[u8], index: usize) -> u64 {
        words::read(bytes, index * self.size(), self.size())
    }

    pub fn append(self, bytes: &mut Vec<u8>, bits: u64) {
        let end = bytes.len() + self.size();
        // A copy of a fixed size needs no call.
        bytes.extend_from_slice(&bits.to_le_bytes());
        bytes.truncate(end);
    }

    /// The value and its bits, such as `1.5 (0x3fc00000)`.
    pub fn show(self, bits: u64) -> String {
        let value = match self.decode(bits) {
            // Printed as an f64, 0.1f would read 0.10000000149011612.
            Number::Real(value) if self != Self::F64 && !value.is_nan() => format!("{:?}", value as f32),
            number => number.to_string(),
        };
        format!("{value} (0x{bits:0digits$x})", digits = 2 * self.size())
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self {
            Self::Signed(_) => "i",
            Self::Unsigned(_) => "u",
            Self::BF16 => "bf",
            Self::F16 | Self::F32 | Self::F64 => "f",
        };
        write!(formatter, "{kind}{}", 8 * self.size())
    }
}

/// Narrows so that a second rounding gives what one rounding would. `half`'s own `from_f64` can round twice.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || !nearest.is_finite() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_narrow_value_survives_a_round_trip() {
        for (name, element) in Element::NAMED.into_iter().filter(|(_, element)| element.size() <= 2) {
            assert_eq!(element.to_string(), name);
            for bits in (0..=element.mask()).filter(|&bits| !element.decode(bits).real().is_nan()) {
                assert_eq!(element.encode(element.decode(bits)), Some(bits), "{name}");
            }
        }
    }

    #[test]
    fn halves_round_once() {
        for element in [Element::F16, Element::BF16] {
            for below in 0..element.infinity().unwrap() - 1 {
                let tie = f64::midpoint(element.decode(below).real(), element.decode(below + 1).real());
                let rounded = [tie.next_down(), tie, tie.next_up()].map(|value| element.wrap(Number::Real(value)));
                assert_eq!(rounded, [below, below + below % 2, below + 1], "{element} {tie}");
            }
        }
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        assert_eq!(
            Element::Unsigned(8).encode(Number::Integer(u64::MAX.into())),
            Some(u64::MAX)
        );
        assert_eq!(
            Element::Signed(8).encode(Number::Integer(i64::MIN.into())),
            Some(1 << 63)
        );
        assert_eq!(Element::Signed(4).encode(Number::Real(-1e3)), Some(0xffff_fc18));
        assert_eq!(Element::Signed(1).encode(Number::Integer(128)), None);
        assert_eq!(Element::Unsigned(4).encode(Number::Integer(-1)), None);
        assert_eq!(Element::Signed(4).encode(Number::Real(0.5)), None);
        assert_eq!(Element::Signed(4).encode(Number::Real(f64::NAN)), None);
        assert_eq!(Element::F16.encode(Number::Integer(70_000)), None);
    }
}
