//! Decides whether a result is near enough to what was expected, and describes what is not.

use std::fmt::{self, Write};

use super::element::{Element, Number};
use super::{Buffer, Expect};
use crate::ground::diagnostic::Diagnostic;

pub const SHOWN_DIFFERENCES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    Exact,
    Ulps(u64),
    Absolute(f64),
    Relative(f64),
}

impl Tolerance {
    pub fn accepts(self, element: Element, expected: u64, actual: u64) -> bool {
        let distance = match (element.decode(expected), element.decode(actual)) {
            (Number::Integer(wanted), Number::Integer(found)) => wanted.abs_diff(found) as f64,
            (wanted, found) => {
                let wanted = wanted.real();
                let found = found.real();
                if wanted.is_nan() {
                    // A float's poison is a NaN too, and must not pass for one that the kernel wrote.
                    return found.is_nan() && actual != poison(element);
                }
                if !wanted.is_finite() || !found.is_finite() {
                    return expected == actual;
                }
                (wanted - found).abs()
            }
        };
        match self {
            Self::Exact => expected == actual,
            Self::Ulps(bound) => ulps_apart(element, expected, actual) <= bound,
            Self::Absolute(bound) => distance <= bound,
            Self::Relative(bound) => distance <= bound * element.decode(expected).real().abs(),
        }
    }

    /// For two results, of which neither is the right one.
    pub fn accepts_pair(self, element: Element, one: u64, other: u64) -> bool {
        if one == other || is_float_poison(element, one) || is_float_poison(element, other) {
            return one == other;
        }
        self.accepts(element, one, other) || self.accepts(element, other, one)
    }

    pub fn accepts_any_pair(self, element: Element) -> bool {
        let [least, greatest] = extremes(element);
        self.accepts_pair(element, least, greatest)
    }

    /// Whether no finite result could fail against `expected`.
    pub fn accepts_everything(self, element: Element, expected: u64) -> bool {
        if self == Self::Exact {
            return false;
        }
        let [least, greatest] = extremes(element);
        self.accepts(element, expected, least) && self.accepts(element, expected, greatest)
    }

    /// What to put in an element that has no initial value, so that it fails against `expected` until it is written.
    pub fn poison_against(self, element: Element, expected: u64) -> u64 {
        let usual = poison(element);
        let inverted = !usual & element.mask();
        let [least, greatest] = extremes(element);
        for bits in [usual, inverted, least, greatest] {
            if !self.accepts(element, expected, bits) {
                return bits;
            }
        }
        usual
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exact => Ok(()),
            Self::Ulps(bound) => write!(formatter, " by more than {bound} ulp"),
            Self::Absolute(bound) => write!(formatter, " by more than {bound:?}"),
            Self::Relative(bound) => write!(formatter, " by more than {bound:?} of the expected value"),
        }
    }
}

/// Bytes of `0xa5`. For a float they are the payload of a NaN, since as a number they would be near zero.
pub fn poison(element: Element) -> u64 {
    (0xa5a5_a5a5_a5a5_a5a5 & element.mask()) | element.infinity().unwrap_or(0)
}

/// An integer's poison may be a true result too, so only a float's shows that no kernel wrote it.
pub fn is_float_poison(element: Element, bits: u64) -> bool {
    element.is_float() && bits == poison(element)
}

/// The least and the greatest finite value.
fn extremes(element: Element) -> [u64; 2] {
    let sign = element.mask() / 2 + 1;
    match (element, element.infinity()) {
        (_, Some(infinity)) => [sign | (infinity - 1), infinity - 1],
        (Element::Signed(_), _) => [sign, sign - 1],
        _ => [0, element.mask()],
    }
}

/// The steps between two finite floats, with both zeros as one value.
fn ulps_apart(element: Element, left: u64, right: u64) -> u64 {
    let magnitude = element.mask() / 2;
    let rank = |bits: u64| (bits & magnitude).cast_signed() * if bits > magnitude { -1 } else { 1 };
    rank(left).abs_diff(rank(right))
}

/// Compares the elements that `expect` covers. `before` holds them as they were before any launch, if known.
pub fn differences(buffer: &Buffer, expect: &Expect, [expected, actual, before]: [&[u8]; 3]) -> Option<Diagnostic> {
    if expected == actual {
        return None;
    }
    let element = buffer.element;
    let name = &buffer.name;
    let total = expect.indices.len();
    let mut table = String::new();
    let mut count = 0;
    for at in 0..total {
        let wanted = element.read(expected, at);
        let found = element.read(actual, at);
        if wanted == found || expect.tolerance.accepts(element, wanted, found) {
            continue;
        }
        count += 1;
        if count <= SHOWN_DIFFERENCES {
            let index = expect.indices.start + at;
            let is_unchanged = !before.is_empty() && found == element.read(before, at);
            let remark = remark(buffer, expect.tolerance, wanted, found, is_unchanged);
            let wanted = element.show(wanted);
            let found = element.show(found);
            let _ = writeln!(table, "{name}[{index}]: expected {wanted}, actual {found}{remark}");
        }
    }
    if count == 0 {
        return None;
    }
    if count > SHOWN_DIFFERENCES {
        let _ = write!(table, "and {} more", count - SHOWN_DIFFERENCES);
    }
    let verb = if count == 1 { "differs" } else { "differ" };
    let noun = if total == 1 { "element" } else { "elements" };
    let title = format!("{count} of {total} {noun} of `{name}` {verb}{}", expect.tolerance);
    Some(Diagnostic::new(title).note(table.trim_end()))
}

/// What to add to the line of a wrong element: that it never changed, or how far off it is.
fn remark(buffer: &Buffer, tolerance: Tolerance, wanted: u64, found: u64, is_unchanged: bool) -> String {
    if is_unchanged {
        return match buffer.initial {
            None => ", which is poison: never written".to_owned(),
            Some(_) => ", its initial value".to_owned(),
        };
    }
    let element = buffer.element;
    let is_finite = |bits| element.decode(bits).real().is_finite();
    if matches!(tolerance, Tolerance::Ulps(_)) && is_finite(wanted) && is_finite(found) {
        return format!(", {} ulp away", ulps_apart(element, wanted, found));
    }
    String::new()
}

#[cfg(test)]
mod tests {
    use super::Tolerance::{Absolute, Exact, Relative, Ulps};
    use super::*;

    const FLOATS: [Element; 4] = [Element::F16, Element::BF16, Element::F32, Element::F64];

    fn accepts(tolerance: Tolerance, element: Element, expected: f64, actual: f64) -> bool {
        tolerance.accepts(
            element,
            element.wrap(Number::Real(expected)),
            element.wrap(Number::Real(actual)),
        )
    }

    #[test]
    fn nan_and_infinity_match_only_their_own_kind() {
        for element in FLOATS {
            let greatest = element.decode(extremes(element)[1]).real();
            for tolerance in [Exact, Ulps(4), Absolute(1e300), Relative(0.5)] {
                assert!(accepts(tolerance, element, f64::NAN, -f64::NAN));
                assert!(accepts(tolerance, element, f64::INFINITY, f64::INFINITY));
                for (one, other) in [
                    (f64::NAN, 1.0),
                    (f64::INFINITY, greatest),
                    (f64::INFINITY, f64::NEG_INFINITY),
                ] {
                    assert!(!accepts(tolerance, element, one, other) && !accepts(tolerance, element, other, one));
                }
            }
        }
    }

    #[test]
    fn only_an_exact_comparison_tells_the_zeros_apart() {
        for element in FLOATS {
            assert!(!accepts(Exact, element, 0.0, -0.0));
            assert!(
                [Ulps(0), Absolute(0.0), Relative(0.0)]
                    .iter()
                    .all(|&bound| accepts(bound, element, 0.0, -0.0))
            );
        }
    }

    #[test]
    fn bounds_are_inclusive_and_no_wider() {
        assert!(Ulps(2).accepts(Element::F32, 1, 0x8000_0001));
        assert!(!Ulps(1).accepts(Element::F32, 1, 0x8000_0001));
        assert!(accepts(Ulps(1), Element::F64, 1.0, 1_f64.next_down()));
        assert!(!accepts(Ulps(1), Element::F64, 1.0, 1_f64.next_up().next_up()));
        assert!(accepts(Absolute(0.5), Element::F16, 8.0, 8.5) && !accepts(Absolute(0.5), Element::F16, 8.0, 7.25));
        assert!(accepts(Relative(0.25), Element::F32, -8.0, -10.0) && !accepts(Relative(0.2), Element::F32, 8.0, 10.0));
        assert!(!Absolute(1.0).accepts(Element::Unsigned(8), u64::MAX, u64::MAX - 2));
        assert!(Absolute(1.0).accepts(Element::Signed(1), 0, 0xff));
    }

    #[test]
    fn poison_never_passes() {
        for (_, element) in Element::NAMED {
            let nan = element.wrap(Number::Real(f64::NAN));
            let mut values: Vec<_> = (0..=255).chain([nan, element.mask()]).collect();
            if !element.is_float() {
                values.push(poison(element));
            }
            for expected in values {
                for tolerance in [Exact, Absolute(100.0), Relative(0.9)] {
                    if !tolerance.accepts_everything(element, expected) {
                        let bits = tolerance.poison_against(element, expected);
                        assert!(
                            !tolerance.accepts(element, expected, bits),
                            "{element} {expected} {tolerance:?}"
                        );
                    }
                }
            }
        }
    }
}
