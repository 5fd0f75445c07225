//! Correctly rounded arithmetic on the bits of any float format. The host rounds to nearest, and APFloat does the rest.

use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::engines::emulator::types::{FloatFormat, low_bits};

pub type Rounding = Round;

const TF32_DROPPED: u64 = 0x1fff;

/// Evaluates `$body` with `$soft` as APFloat's type for the format.
macro_rules! with_soft_type {
    ($format:expr, $soft:ident => $body:expr) => {
        with_soft_type!($format, $soft => $body;
            E4M3 Float8E4M3FN, E5M2 Float8E5M2, Half Half, BFloat BFloat, Tf32 Single, Single Single, Double Double)
    };
    ($format:expr, $soft:ident => $body:expr; $($variant:ident $ty:ident),*) => {
        match $format {
            $(FloatFormat::$variant => {
                type $soft = $ty;
                $body
            })*
        }
    };
}

/// `rn`, or with `suffix` "i" the `rni` that rounds to a whole number.
pub fn parse(word: &str, suffix: &str) -> Option<Rounding> {
    match word.strip_suffix(suffix)? {
        "rn" => Some(Round::NearestTiesToEven),
        "rna" => Some(Round::NearestTiesToAway),
        "rz" => Some(Round::TowardZero),
        "rm" => Some(Round::TowardNegative),
        "rp" => Some(Round::TowardPositive),
        _ => None,
    }
}

pub fn to_whole(value: f64, rounding: Rounding) -> f64 {
    match rounding {
        Round::NearestTiesToEven => value.round_ties_even(),
        Round::NearestTiesToAway => value.round(),
        Round::TowardZero => value.trunc(),
        Round::TowardNegative => value.floor(),
        Round::TowardPositive => value.ceil(),
    }
}

impl FloatFormat {
    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The one NaN that results have, so that they are the same on every host.
    pub fn nan(self) -> u64 {
        low_bits(self.bits() - 1)
    }

    pub fn largest(self) -> f64 {
        let bits = with_soft_type!(self, Soft => Soft::largest().to_bits());
        self.value(bits as u64)
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        let smallest_normal = with_soft_type!(self, Soft => 1 << (Soft::PRECISION - 1));
        (1..smallest_normal).contains(&(bits & !self.sign_bit()))
    }

    /// Exact, since every format fits in an `f64`.
    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Double => f64::from_bits(bits),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Tf32 => f32::from_bits((bits & !TF32_DROPPED) as u32).into(),
            Self::Half => half::f16::from_bits(bits as u16).to_f64(),
            Self::BFloat => half::bf16::from_bits(bits as u16).to_f64(),
            Self::E5M2 => half::f16::from_bits((bits << 8) as u16).to_f64(),
            Self::E4M3 => {
                let narrow = Float8E4M3FN::from_bits((bits & 0xff).into());
                let wide: Double = narrow.convert(&mut false).value;
                f64::from_bits(wide.to_bits() as u64)
            }
        }
    }

    #[inline]
    pub fn round(self, value: f64, rounding: Rounding) -> u64 {
        let is_plain_single = rounding == Round::NearestTiesToEven && f64::from(value as f32) == value;
        match self {
            _ if value.is_nan() => self.nan(),
            Self::Double => value.to_bits(),
            Self::Single if rounding == Round::NearestTiesToEven => (value as f32).to_bits().into(),
            Self::Half if is_plain_single => half::f16::from_f32(value as f32).to_bits().into(),
            Self::BFloat if is_plain_single => half::bf16::from_f32(value as f32).to_bits().into(),
            Self::Tf32 => to_tf32((value as f32).to_bits().into(), rounding),
            _ => self.round_softly(value, rounding),
        }
    }

    fn round_softly(self, value: f64, rounding: Rounding) -> u64 {
        let wide = Double::from_bits(value.to_bits().into());
        with_soft_type!(self, Soft => {
            let narrow: Soft = wide.convert_r(rounding, &mut false).value;
            narrow.to_bits() as u64
        })
    }

    pub fn round_integer(self, number: i128, rounding: Rounding) -> u64 {
        if let Ok(small) = i32::try_from(number) {
            return self.round(small.into(), rounding);
        }
        with_soft_type!(self, Soft => Soft::from_i128_r(number, rounding).value.to_bits() as u64)
    }

    /// For formats whose products fit in an `f64`. `None` if the sum does not, or is a zero, whose sign needs the mode.
    fn round_exact_sum(self, a: f64, b: f64, rounding: Rounding) -> Option<u64> {
        let sum = a + b;
        let is_exact = self != Self::Double && sum != 0.0 && sum - a == b && sum - b == a;
        is_exact.then(|| self.round(sum, rounding))
    }

    pub fn add(self, a: u64, b: u64, rounding: Rounding) -> u64 {
        if let Some(sum) = self.round_exact_sum(self.value(a), self.value(b), rounding) {
            return sum;
        }
        with_soft_type!(self, Soft => {
            let [a, b] = [a, b].map(|bits| Soft::from_bits(bits.into()));
            a.add_r(b, rounding).value.to_bits() as u64
        })
    }

    pub fn multiply(self, a: u64, b: u64, rounding: Rounding) -> u64 {
        if self != Self::Double {
            return self.round(self.value(a) * self.value(b), rounding);
        }
        with_soft_type!(self, Soft => {
            let [a, b] = [a, b].map(|bits| Soft::from_bits(bits.into()));
            a.mul_r(b, rounding).value.to_bits() as u64
        })
    }

    pub fn divide(self, a: u64, b: u64, rounding: Rounding) -> u64 {
        with_soft_type!(self, Soft => {
            let [a, b] = [a, b].map(|bits| Soft::from_bits(bits.into()));
            a.div_r(b, rounding).value.to_bits() as u64
        })
    }

    pub fn fused(self, a: u64, b: u64, c: u64, rounding: Rounding) -> u64 {
        if let Some(sum) = self.round_exact_sum(self.value(a) * self.value(b), self.value(c), rounding) {
            return sum;
        }
        if self == Self::Single && rounding == Round::NearestTiesToEven {
            let [a, b, c] = [a, b, c].map(|bits| f32::from_bits(bits as u32));
            return a.mul_add(b, c).to_bits().into();
        }
        with_soft_type!(self, Soft => {
            let [a, b, c] = [a, b, c].map(|bits| Soft::from_bits(bits.into()));
            a.mul_add_r(b, c, rounding).value.to_bits() as u64
        })
    }

    /// APFloat has no square root. The host's is rounded to nearest, and its square tells on which side it lies.
    pub fn square_root(self, bits: u64, rounding: Rounding) -> u64 {
        let value = self.value(bits);
        let nearest = self.round(value.sqrt(), Round::NearestTiesToEven);
        if rounding == Round::NearestTiesToEven || value <= 0.0 || !value.is_finite() {
            return nearest;
        }
        // Scaled, so that the error of a tiny root does not underflow.
        let scale = if value < 1.0 { libm::exp2(200.0) } else { 1.0 };
        let root = self.value(nearest) * scale;
        let excess = root.mul_add(root, -value * scale * scale);
        match rounding {
            Round::TowardPositive if excess < 0.0 => nearest + 1,
            Round::TowardZero | Round::TowardNegative if excess > 0.0 => nearest - 1,
            _ => nearest,
        }
    }
}

/// PTX has only the modes that need no sign.
fn to_tf32(bits: u64, rounding: Rounding) -> u64 {
    let half = TF32_DROPPED.div_ceil(2);
    let is_odd = bits >> TF32_DROPPED.count_ones() & 1;
    let increment = match rounding {
        Round::NearestTiesToAway => half,
        Round::NearestTiesToEven => half - 1 + is_odd,
        _ => 0,
    };
    (bits + increment) & !TF32_DROPPED
}
