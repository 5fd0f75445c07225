//! A warp's registers, and which of their bits are undefined.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::engines::emulator::Stop;
use crate::engines::emulator::check::definedness::{self, UndefinedOrigin};
use crate::engines::emulator::lanes::{self, ALL_LANES, LaneSet, Lanes, WARP_SIZE};
use crate::engines::emulator::memory::MemoryAllowance;
use crate::engines::emulator::program::{Compute, ResultRegister, Source};

pub struct Registers<'a> {
    constants: &'a [Lanes],
    values: Vec<Lanes>,
    doubts: Vec<Doubt>,
    /// The undefined bits of the lanes that have only some.
    partial_bits: FxHashMap<usize, Lanes>,
    /// The first register of the frame in hand.
    pub base: usize,
}

#[derive(Clone, Copy, Default)]
struct Doubt {
    lanes: LaneSet,
    /// Those of `lanes` in which some bits are defined.
    partial: LaneSet,
    /// The register's bits.
    mask: u64,
    origin: UndefinedOrigin,
}

/// One lane's value, wherever it is going.
#[derive(Clone, Copy, Default)]
pub struct Value {
    pub bits: u64,
    pub undefined: u64,
    /// It means something only if a bit is undefined.
    pub origin: UndefinedOrigin,
}

impl Value {
    #[inline]
    pub fn defined(bits: u64) -> Self {
        Self {
            bits,
            ..Self::default()
        }
    }

    /// `bits`, all undefined if any bit of `sources` is.
    pub fn made_from(bits: u64, sources: impl IntoIterator<Item = Self>) -> Self {
        match sources.into_iter().find(|source| source.undefined != 0) {
            Some(source) => Self {
                bits,
                undefined: !0,
                ..source
            },
            None => Self::defined(bits),
        }
    }
}

impl<'a> Registers<'a> {
    pub fn new(constants: &'a [Lanes]) -> Self {
        Self {
            constants,
            values: Vec::new(),
            doubts: Vec::new(),
            partial_bits: FxHashMap::default(),
            base: 0,
        }
    }

    /// Gives these lanes a frame of undefined registers.
    pub fn enter(
        &mut self,
        base: usize,
        count: usize,
        lanes: LaneSet,
        allowance: &mut MemoryAllowance,
    ) -> Result<(), Stop> {
        let end = base + count;
        if end > self.values.len() {
            allowance.take((end - self.values.len()) * size_of::<(Lanes, Doubt)>())?;
            self.values.resize(end, [0; WARP_SIZE]);
            self.doubts.resize(end, Doubt::default());
        }
        for doubt in &mut self.doubts[base..end] {
            *doubt = Doubt {
                lanes: doubt.lanes | lanes,
                partial: doubt.partial & !lanes,
                mask: !0,
                origin: UndefinedOrigin::Register,
            };
        }
        Ok(())
    }

    #[inline]
    pub fn values(&self, source: Source) -> &Lanes {
        match source {
            Source::Register(number) => &self.values[self.base + number as usize],
            Source::Constant(number) => &self.constants[number as usize],
        }
    }

    #[inline]
    pub fn undefined_lanes(&self, source: Source) -> LaneSet {
        match source {
            Source::Register(number) => self.doubts[self.base + number as usize].lanes,
            Source::Constant(_) => 0,
        }
    }

    #[inline]
    pub fn get(&self, source: Source, lane: usize) -> Value {
        let mut value = Value::defined(self.values(source)[lane]);
        if let Source::Register(number) = source
            && lanes::has(self.undefined_lanes(source), lane)
        {
            let index = self.base + number as usize;
            let doubt = &self.doubts[index];
            value.origin = doubt.origin;
            value.undefined = if lanes::has(doubt.partial, lane) {
                self.partial_bits[&index][lane]
            } else {
                doubt.mask
            };
        }
        value
    }

    #[inline(always)]
    pub fn set(&mut self, target: ResultRegister, lane: usize, value: Value) {
        let index = self.base + target.register as usize;
        self.values[index][lane] = value.bits & target.mask;
        let doubt = &mut self.doubts[index];
        doubt.lanes &= !(1 << lane);
        let undefined = value.undefined & target.mask;
        if undefined == 0 {
            return;
        }
        doubt.lanes |= 1 << lane;
        doubt.mask = target.mask;
        doubt.origin = value.origin;
        doubt.partial &= !(1 << lane);
        if undefined != target.mask {
            doubt.partial |= 1 << lane;
            self.partial_bits.entry(index).or_insert([0; WARP_SIZE])[lane] = undefined;
        }
    }

    /// The values are defined.
    #[inline]
    pub fn set_all(&mut self, target: ResultRegister, lanes: LaneSet, values: &Lanes) {
        let index = self.base + target.register as usize;
        let register = &mut self.values[index];
        if lanes == ALL_LANES {
            for (own, value) in register.iter_mut().zip(values) {
                *own = value & target.mask;
            }
        } else {
            lanes::each(lanes).for_each(|lane| register[lane] = values[lane] & target.mask);
        }
        self.doubts[index].lanes &= !lanes;
    }

    /// From the frame at `from.0` to the one at `to.0`.
    pub fn pass(&mut self, from: (usize, Source), to: (usize, ResultRegister), lanes: LaneSet) {
        self.base = from.0;
        let values = *self.values(from.1);
        let doubtful = self.undefined_lanes(from.1) & lanes;
        self.base = to.0;
        self.set_all(to.1, lanes, &values);
        for lane in lanes::each(doubtful) {
            self.base = from.0;
            let value = self.get(from.1, lane);
            self.base = to.0;
            self.set(to.1, lane, value);
        }
    }

    #[inline]
    pub fn compute(&mut self, compute: &Compute, lanes: LaneSet) {
        let [a, b, c, d] = compute.sources;
        let mut results = [0; WARP_SIZE];
        let values = [self.values(a), self.values(b), self.values(c), self.values(d)];
        compute.operation.apply(values, lanes, &mut results);
        let doubtful = compute
            .sources
            .iter()
            .fold(0, |all, &source| all | self.undefined_lanes(source))
            & lanes;
        if doubtful != 0 {
            self.set_doubtful(compute, doubtful, &results);
        }
        self.set_all(compute.target, lanes & !doubtful, &results);
    }

    #[cold]
    fn set_doubtful(&mut self, compute: &Compute, lanes: LaneSet, results: &Lanes) {
        let mut origin = None;
        let undefined = compute.sources.map(|source| {
            let mut bits = [0; WARP_SIZE];
            for lane in lanes::each(lanes & self.undefined_lanes(source)) {
                let value = self.get(source, lane);
                bits[lane] = value.undefined;
                // A register that was never written is the least telling of causes.
                if matches!(origin, None | Some(UndefinedOrigin::Register)) {
                    origin = Some(value.origin);
                }
            }
            bits
        });
        let values = compute.sources.map(|source| self.values(source));
        let undefined = definedness::of_results(&compute.operation, values, &undefined, lanes);
        for lane in lanes::each(lanes) {
            let value = Value {
                bits: results[lane],
                undefined: undefined[lane],
                origin: origin.unwrap_or_default(),
            };
            self.set(compute.target, lane, value);
        }
    }
}

impl Hash for Registers<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.values.as_flattened().hash(hasher);
    }
}
