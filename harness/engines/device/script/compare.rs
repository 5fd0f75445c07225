//! Decides whether a result is near enough to what was expected, and describes what is not.

use std::fmt::{self, Write};

use super::element::{Element, Number};
use super::{Buffer, Expect};
use crate::ground::diagnostic::Diagnostic;

const SHOWN_DIFFERENCES: usize = 8;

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
            (wanted, found) => match (wanted.real(), found.real()) {
                (wanted, found) if wanted.is_nan() => return found.is_nan() && actual != poison(element),
                (wanted, found) if wanted.is_finite() && found.is_finite() => (wanted - found).abs(),
                _ => return expected == actual,
            },
        };
        match self {
            Self::Exact => expected == actual,
            Self::Ulps(bound) => ulps_apart(element, expected, actual) <= bound,
            Self::Absolute(bound) => distance <= bound,
            Self::Relative(bound) => distance <= bound * element.decode(expected).real().abs(),
        }
    }

    /// Whether no finite result could fail against `expected`.
    pub fn accepts_everything(self, element: Element, expected: u64) -> bool {
        self != Self::Exact
            && extremes(element)
                .iter()
                .all(|&extreme| self.accepts(element, expected, extreme))
    }

    /// What to put in an element that has no initial value, so that it fails against `expected` until it is written.
    pub fn poison_against(self, element: Element, expected: u64) -> u64 {
        let mut candidates = [poison(element), !poison(element) & element.mask()]
            .into_iter()
            .chain(extremes(element));
        candidates
            .find(|&bits| !self.accepts(element, expected, bits))
            .unwrap_or(poison(element))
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

/// Compares the elements that `expect` covers. `before` holds them as they were before any launch.
pub fn differences(buffer: &Buffer, expect: &Expect, [expected, actual, before]: [&[u8]; 3]) -> Option<Diagnostic> {
    let (element, total) = (buffer.element, expect.indices.len());
    let mut wrong = (0..total)
        .map(|at| (at, element.read(expected, at), element.read(actual, at)))
        .filter(|&(_, wanted, found)| wanted != found && !expect.tolerance.accepts(element, wanted, found));
    let (mut table, mut count) = (String::new(), 0);
    for (at, wanted, found) in wrong.by_ref().take(SHOWN_DIFFERENCES) {
        count += 1;
        let remark = match (found == element.read(before, at), &buffer.initial) {
            (true, None) => ", which is poison: never written".to_owned(),
            (true, Some(_)) => ", its initial value".to_owned(),
            _ if matches!(expect.tolerance, Tolerance::Ulps(_))
                && [wanted, found]
                    .iter()
                    .all(|&bits| element.decode(bits).real().is_finite()) =>
            {
                format!(", {} ulp away", ulps_apart(element, wanted, found))
            }
            _ => String::new(),
        };
        let (name, index) = (&buffer.name, expect.indices.start + at);
        let (wanted, found) = (element.show(wanted), element.show(found));
        let _ = writeln!(table, "{name}[{index}]: expected {wanted}, actual {found}{remark}");
    }
    let unshown = wrong.count();
    if unshown > 0 {
        let _ = write!(table, "and {unshown} more");
    }
    let verb = if count == 1 { "differs" } else { "differ" };
    let noun = if total == 1 { "element" } else { "elements" };
    let title = format!(
        "{} of {total} {noun} of `{}` {verb}{}",
        count + unshown,
        buffer.name,
        expect.tolerance
    );
    (count > 0).then(|| Diagnostic::new(title).note(table.trim_end()))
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
            for expected in (0..=255)
                .chain([nan, element.mask()])
                .chain((!element.is_float()).then(|| poison(element)))
            {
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
