//! The instructions that only compute: each is a pure function of up to four values.
//!
//! Knows nothing of registers, memory or threads. A source comes with no bits set above its type's width, and a result
//! is cut to its register's width by the caller.

mod approximate;
mod atomic;
mod bits;
mod compare;
mod convert;
mod float;
mod integer;
mod rounding;
mod video;

pub use self::atomic::update as atomic_update;
use self::float::FloatMode;
pub use self::rounding::{Rounding, parse as parse_rounding};
pub use self::video::{VideoOperand, formula as video_formula};
use super::lanes::{self, ALL_LANES, LaneSet, Lanes, WARP_SIZE};
use super::modifiers::Modifiers;
use super::types::{Type, low_bits};

pub const MOST_SOURCES: usize = 4;

type Sources = [u64; MOST_SOURCES];
type WarpFunction = Box<dyn Fn([&Lanes; MOST_SOURCES], LaneSet, &mut Lanes)>;

pub struct Operation {
    function: WarpFunction,
    pub spread: Spread,
}

/// Which bits of a result depend on a bit of a source. It tells how far an undefined bit reaches.
#[derive(Clone, Copy)]
pub enum Spread {
    Everywhere,
    /// Within its own half, which has this width.
    Halves(u32),
    /// The first source makes the upper field of this width, and the second the lower.
    Pair(u32),
    /// Only these 16 bits of each source count.
    FromHalf(u32),
    /// To the same bit and those above it, as a carry does.
    Upwards,
    /// As `Upwards`, but each of the first two sources moves up by the low zeros of the other.
    Product,
    /// A bit of the result depends on one bit of each source at most, but on all of those from this index on.
    Bitwise(usize),
    /// As `Bitwise`, but only the bits of this mask count in the later sources.
    Steered(usize, u64),
    /// The first two sources are compared for equality.
    Equality,
}

pub struct Formula {
    pub result: Type,
    pub sources: Vec<Type>,
    pub operation: Operation,
    /// For the `q` of `setp p|q`.
    pub complement: Option<Operation>,
    /// The carry flag comes after the written sources.
    pub reads_carry: bool,
    pub carry_out: Option<Operation>,
}

impl Operation {
    pub fn new(spread: Spread, function: impl Fn(Sources) -> u64 + 'static) -> Self {
        let for_warp = move |[a, b, c, d]: [&Lanes; MOST_SOURCES], active: LaneSet, results: &mut Lanes| {
            // The compiler vectorises the first loop.
            if active == ALL_LANES {
                for lane in 0..WARP_SIZE {
                    results[lane] = function([a[lane], b[lane], c[lane], d[lane]]);
                }
            } else {
                for lane in lanes::each(active) {
                    results[lane] = function([a[lane], b[lane], c[lane], d[lane]]);
                }
            }
        };
        Self {
            function: Box::new(for_warp),
            spread,
        }
    }

    pub fn copy() -> Self {
        Self::new(Spread::Bitwise(1), |[a, ..]| a)
    }

    /// `function` is applied to each element, if the type is packed.
    fn on_elements(ty: Type, function: impl Fn(Sources) -> u64 + 'static) -> Self {
        if ty.count == 1 {
            return Self::new(Spread::Everywhere, function);
        }
        Self::new(Spread::Halves(ty.bits), move |sources| {
            let low = function(sources.map(|source| source & low_bits(ty.bits)));
            let high = function(sources.map(|source| source >> ty.bits));
            high << ty.bits | low & low_bits(ty.bits)
        })
    }

    #[inline]
    pub fn apply(&self, sources: [&Lanes; MOST_SOURCES], active: LaneSet, results: &mut Lanes) {
        (self.function)(sources, active, results);
    }
}

impl Formula {
    fn new(result: Type, sources: &[Type], operation: Operation) -> Self {
        Self {
            result,
            sources: sources.to_vec(),
            operation,
            complement: None,
            reads_carry: false,
            carry_out: None,
        }
    }

    /// The result and `count` sources have one type.
    fn uniform(ty: Type, count: usize, operation: Operation) -> Self {
        Self::new(ty, &vec![ty; count], operation)
    }

    /// `None` for an instruction that is not implemented. `table` is the last operand, if that is a constant.
    pub fn of(opcode: &str, modifiers: &mut Modifiers, table: Option<i64>) -> Option<Self> {
        let is_float = modifiers.first_type()?.format().is_some();
        match opcode {
            "cvt" => convert::formula(modifiers),
            "set" | "setp" | "selp" | "slct" | "testp" => compare::formula(opcode, modifiers),
            "lop3" => bits::by_table(modifiers.take_type()?, table? as u8),
            _ if is_float => float::formula(opcode, modifiers),
            "and" | "or" | "xor" | "not" | "cnot" | "shl" | "shr" | "shf" | "prmt" | "popc" | "clz" | "bfind"
            | "brev" | "bfe" | "bfi" | "szext" | "bmsk" | "fns" => bits::formula(opcode, modifiers),
            _ => integer::formula(opcode, modifiers),
        }
    }
}
