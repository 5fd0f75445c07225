//! The operators and functions of expressions. They follow C, but integers never wrap unasked.

use std::cmp::Ordering;

use super::element::Number::{self, Integer, Real};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Undefined {
    #[error("this divides by zero")]
    DivisionByZero,
    #[error("this does not fit in 128 bits")]
    Overflow,
    #[error("this needs integers")]
    NotInteger,
    #[error("a shift must be by 0 to 127 bits")]
    Shift,
    #[error("this needs a value that is not negative")]
    Negative,
}

type Computed = Result<Number, Undefined>;
pub type UnaryOperator = fn(Number) -> Computed;
pub type BinaryOperator = fn(Number, Number) -> Computed;

/// Each with its precedence. `&&`, `||` and `?:` bind more loosely, and are not here because they skip operands.
pub const INFIX: [(&str, u8, BinaryOperator); 16] = [
    ("|", 3, |a, b| Ok(Integer(integer(a)? | integer(b)?))),
    ("^", 4, |a, b| Ok(Integer(integer(a)? ^ integer(b)?))),
    ("&", 5, |a, b| Ok(Integer(integer(a)? & integer(b)?))),
    ("==", 6, |a, b| truth(order(a, b).is_some_and(Ordering::is_eq))),
    ("!=", 6, |a, b| truth(order(a, b).is_none_or(Ordering::is_ne))),
    ("<", 7, |a, b| truth(order(a, b).is_some_and(Ordering::is_lt))),
    ("<=", 7, |a, b| truth(order(a, b).is_some_and(Ordering::is_le))),
    (">", 7, |a, b| truth(order(a, b).is_some_and(Ordering::is_gt))),
    (">=", 7, |a, b| truth(order(a, b).is_some_and(Ordering::is_ge))),
    ("<<", 8, shift_left),
    (">>", 8, |a, b| Ok(Integer(integer(a)? >> shift(b)?))),
    ("+", 9, add),
    ("-", 9, |a, b| arithmetic(a, b, i128::checked_sub, |a, b| a - b)),
    ("*", 10, |a, b| arithmetic(a, b, i128::checked_mul, |a, b| a * b)),
    ("/", 10, |a, b| {
        arithmetic(a, divisor(a, b)?, i128::checked_div, |a, b| a / b)
    }),
    ("%", 10, |a, b| {
        arithmetic(a, divisor(a, b)?, i128::checked_rem, |a, b| a % b)
    }),
];

pub const PREFIX: [(&str, UnaryOperator); 4] = [
    ("-", |a| arithmetic(a, a, |a, _| a.checked_neg(), |a, _| -a)),
    ("+", Ok),
    ("~", |a| Ok(Integer(!integer(a)?))),
    ("!", |a| truth(!a.is_true())),
];

pub const UNARY_FUNCTIONS: [(&str, UnaryOperator); 15] = [
    ("abs", |a| arithmetic(a, a, |a, _| a.checked_abs(), |a, _| a.abs())),
    ("sqrt", |a| Ok(Real(a.real().sqrt()))),
    ("exp", |a| Ok(Real(libm::exp(a.real())))),
    ("exp2", |a| Ok(Real(libm::exp2(a.real())))),
    ("log", |a| Ok(Real(libm::log(a.real())))),
    ("log2", |a| Ok(Real(libm::log2(a.real())))),
    ("sin", |a| Ok(Real(libm::sin(a.real())))),
    ("cos", |a| Ok(Real(libm::cos(a.real())))),
    ("tanh", |a| Ok(Real(libm::tanh(a.real())))),
    ("floor", |a| Ok(Real(a.real().floor()))),
    ("ceil", |a| Ok(Real(a.real().ceil()))),
    ("trunc", |a| Ok(Real(a.real().trunc()))),
    ("round", |a| Ok(Real(a.real().round()))),
    ("rint", |a| Ok(Real(a.real().round_ties_even()))),
    ("popcount", popcount),
];

pub const BINARY_FUNCTIONS: [(&str, BinaryOperator); 3] = [
    ("min", |a, b| {
        arithmetic(a, b, |a, b| Some(a.min(b)), |a, b| first_of(a, b, Ordering::Less))
    }),
    ("max", |a, b| {
        arithmetic(a, b, |a, b| Some(a.max(b)), |a, b| first_of(a, b, Ordering::Greater))
    }),
    ("pow", |a, b| Ok(Real(libm::pow(a.real(), b.real())))),
];

pub fn add(left: Number, right: Number) -> Computed {
    arithmetic(left, right, i128::checked_add, |a, b| a + b)
}

pub fn integer(number: Number) -> Result<i128, Undefined> {
    match number {
        Integer(value) => Ok(value),
        Real(_) => Err(Undefined::NotInteger),
    }
}

fn arithmetic(
    left: Number,
    right: Number,
    exact: fn(i128, i128) -> Option<i128>,
    real: fn(f64, f64) -> f64,
) -> Computed {
    match (left, right) {
        (Integer(left), Integer(right)) => checked(exact(left, right)),
        _ => Ok(Real(real(left.real(), right.real()))),
    }
}

fn checked(value: Option<i128>) -> Computed {
    value.map(Integer).ok_or(Undefined::Overflow)
}

fn divisor(left: Number, right: Number) -> Computed {
    if let (Integer(_), Integer(0)) = (left, right) {
        Err(Undefined::DivisionByZero)
    } else {
        Ok(right)
    }
}

fn shift(bits: Number) -> Result<u32, Undefined> {
    match u32::try_from(integer(bits)?) {
        Ok(bits) if bits < i128::BITS => Ok(bits),
        _ => Err(Undefined::Shift),
    }
}

/// A multiplication, because `checked_shl` does not notice the bits that it loses.
fn shift_left(value: Number, bits: Number) -> Computed {
    let bits = shift(bits)?;
    let value = integer(value)?;
    let factor = 2_i128.checked_pow(bits).ok_or(Undefined::Overflow)?;
    checked(factor.checked_mul(value))
}

fn popcount(value: Number) -> Computed {
    let value = integer(value)?;
    if value < 0 {
        return Err(Undefined::Negative);
    }
    Ok(Integer(value.count_ones().into()))
}

fn order(left: Number, right: Number) -> Option<Ordering> {
    match (left, right) {
        (Integer(left), Integer(right)) => Some(left.cmp(&right)),
        _ => left.real().partial_cmp(&right.real()),
    }
}

/// Ignores a NaN and puts -0 below +0. `f64::min` may return either zero, so a result would depend on the host.
fn first_of(left: f64, right: f64, wanted: Ordering) -> f64 {
    if right.is_nan() || (!left.is_nan() && left.total_cmp(&right) == wanted) {
        left
    } else {
        right
    }
}

fn truth(holds: bool) -> Computed {
    Ok(Integer(holds.into()))
}
