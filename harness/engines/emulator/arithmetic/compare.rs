//! Comparisons and selections.

use std::cmp::Ordering;

use super::{FloatMode, Formula, Operation, Rounding, Sources, Spread};
use crate::engines::emulator::modifiers::Modifiers;
use crate::engines::emulator::types::{FloatFormat, Type, TypeKind, low_bits};

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

/// A comparison, and how its answer is joined with a predicate.
#[derive(Clone, Copy)]
struct TypedComparison {
    ty: Type,
    float: Option<FloatMode>,
    /// The outcomes for which it holds.
    accepted: u8,
    join: Option<fn(bool, bool) -> bool>,
}

pub fn formula(opcode: &str, modifiers: &mut Modifiers) -> Option<Formula> {
    let ty = modifiers.take_type()?;
    match opcode {
        "setp" => Some(to_predicates(TypedComparison::take(ty, modifiers)?)),
        "set" => Some(to_value(ty, TypedComparison::take(modifiers.take_type()?, modifiers)?)),
        "selp" => {
            let select = Operation::new(Spread::Bitwise(3), |[a, b, c, _]| if c == 0 { b } else { a });
            Some(Formula::new(ty, &[ty, ty, Type::PREDICATE], select))
        }
        "slct" => {
            let at_least_zero = TypedComparison::new(modifiers.take_type()?, EQUAL | GREATER, modifiers.take("ftz"));
            let select = move |[a, b, c, _]: Sources| if at_least_zero.holds(c, 0) { a } else { b };
            let sources = [ty, ty, at_least_zero.ty];
            Some(Formula::new(ty, &sources, Operation::new(Spread::Bitwise(2), select)))
        }
        "testp" => {
            let test = class_test(ty.format()?, modifiers)?;
            Some(Formula::new(Type::PREDICATE, &[ty], test))
        }
        _ => None,
    }
}

fn outcomes(word: &str) -> Option<u8> {
    Some(match word {
        "eq" => EQUAL,
        "ne" => LESS | GREATER,
        "lt" | "lo" => LESS,
        "le" | "ls" => LESS | EQUAL,
        "gt" | "hi" => GREATER,
        "ge" | "hs" => GREATER | EQUAL,
        "num" => LESS | EQUAL | GREATER,
        "nan" => UNORDERED,
        "equ" | "neu" | "ltu" | "leu" | "gtu" | "geu" => outcomes(&word[..2])? | UNORDERED,
        _ => return None,
    })
}

impl TypedComparison {
    fn new(ty: Type, accepted: u8, flushes: bool) -> Self {
        let float = ty.format().map(|format| FloatMode {
            flushes: flushes && format != FloatFormat::Double,
            ..FloatMode::plain(format)
        });
        Self {
            ty,
            float,
            accepted,
            join: None,
        }
    }

    fn take(ty: Type, modifiers: &mut Modifiers) -> Option<Self> {
        let mut comparison = Self::new(ty, modifiers.take_with(outcomes)?, modifiers.take("ftz"));
        comparison.join = match modifiers.take_any(&["and", "or", "xor"]) {
            None => None,
            Some("and") => Some(|a, b| a & b),
            Some("or") => Some(|a, b| a | b),
            Some(_) => Some(|a, b| a ^ b),
        };
        Some(comparison)
    }

    #[inline]
    fn holds(self, a: u64, b: u64) -> bool {
        let order = match self.float {
            Some(mode) => mode.value(a).partial_cmp(&mode.value(b)),
            None => Some(self.ty.number(a).cmp(&self.ty.number(b))),
        };
        let outcome = match order {
            Some(Ordering::Less) => LESS,
            Some(Ordering::Equal) => EQUAL,
            Some(Ordering::Greater) => GREATER,
            None => UNORDERED,
        };
        self.accepted & outcome != 0
    }

    #[inline]
    fn of_element(self, [a, b, c, _]: Sources, element: u32, is_negated: bool) -> bool {
        let [a, b] = [a, b].map(|source| source >> (element * self.ty.bits) & low_bits(self.ty.bits));
        let answer = self.holds(a, b) != is_negated;
        self.join.map_or(answer, |join| join(answer, c != 0))
    }

    fn sources(self) -> Vec<Type> {
        match self.join {
            Some(_) => vec![self.ty, self.ty, Type::PREDICATE],
            None => vec![self.ty, self.ty],
        }
    }

    fn to_predicate(self, element: u32, is_negated: bool) -> Operation {
        let is_equality = self.accepted == EQUAL || self.accepted == LESS | GREATER;
        let spread = match self.join {
            None if self.ty.count > 1 => Spread::FromHalf(element),
            None if is_equality && self.float.is_none() => Spread::Equality,
            _ => Spread::Everywhere,
        };
        Operation::new(spread, move |sources| {
            self.of_element(sources, element, is_negated).into()
        })
    }
}

fn to_predicates(comparison: TypedComparison) -> Formula {
    let mut formula = Formula::new(
        Type::PREDICATE,
        &comparison.sources(),
        comparison.to_predicate(0, false),
    );
    formula.complement = Some(if comparison.ty.count > 1 {
        comparison.to_predicate(1, false)
    } else {
        comparison.to_predicate(0, true)
    });
    formula
}

fn to_value(result: Type, comparison: TypedComparison) -> Formula {
    let count = comparison.ty.count;
    let field = result.width() / count;
    let truth = match result.kind {
        TypeKind::Float(format) => format.round(1.0, Rounding::NearestTiesToEven),
        _ => low_bits(field),
    };
    let spread = if count > 1 && comparison.join.is_none() {
        Spread::Halves(field)
    } else {
        Spread::Everywhere
    };
    let operation = Operation::new(spread, move |sources| {
        let holding = (0..count).filter(|&element| comparison.of_element(sources, element, false));
        holding.map(|element| truth << (element * field)).sum()
    });
    Formula::new(result, &comparison.sources(), operation)
}

fn class_test(format: FloatFormat, modifiers: &mut Modifiers) -> Option<Operation> {
    const CLASSES: [&str; 6] = ["finite", "infinite", "number", "notanumber", "normal", "subnormal"];
    let test: fn(f64, bool) -> bool = match modifiers.take_any(&CLASSES)? {
        "finite" => |value, _| value.is_finite(),
        "infinite" => |value, _| value.is_infinite(),
        "number" => |value, _| !value.is_nan(),
        "notanumber" => |value, _| value.is_nan(),
        // PTX counts zero as normal.
        "normal" => |value, is_subnormal| value.is_finite() && !is_subnormal,
        _ => |_, is_subnormal| is_subnormal,
    };
    Some(Operation::new(Spread::Everywhere, move |[a, ..]| {
        test(format.value(a), format.is_subnormal(a)).into()
    }))
}
