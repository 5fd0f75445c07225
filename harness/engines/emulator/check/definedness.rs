//! Follows undefined bits through arithmetic.
//!
//! It is exact for the instructions that move and mask bits, since those are how code discards padding and unused lanes.

use crate::engines::emulator::arithmetic::{MOST_SOURCES, Operation, Spread};
use crate::engines::emulator::lanes::{self, LaneSet, Lanes, WARP_SIZE};
use crate::engines::emulator::program::Site;
use crate::engines::emulator::types::low_bits;

/// Where an undefined value came from.
#[derive(Clone, Copy, Default)]
pub enum UndefinedOrigin {
    #[default]
    Register,
    Memory {
        site: Site,
        address: u64,
    },
    Shuffle {
        site: Site,
    },
}

/// The undefined bits of each lane's result.
pub fn of_results(
    operation: &Operation,
    values: [&Lanes; MOST_SOURCES],
    undefined: &[Lanes; MOST_SOURCES],
    lanes: LaneSet,
) -> Lanes {
    let mut results = match operation.spread {
        Spread::Bitwise(data) | Spread::Steered(data, _) => by_trial(operation, values, &undefined[..data], lanes),
        _ => [0; WARP_SIZE],
    };
    for lane in lanes::each(lanes) {
        let values = values.map(|source| source[lane]);
        let undefined = undefined.each_ref().map(|source| source[lane]);
        results[lane] |= by_rule(operation.spread, values, undefined);
    }
    results
}

fn by_rule(spread: Spread, values: [u64; MOST_SOURCES], undefined: [u64; MOST_SOURCES]) -> u64 {
    let union = |from: usize| undefined[from..].iter().fold(0, |all, bits| all | bits);
    let all_if = |bits: u64| if bits == 0 { 0 } else { !0 };
    let upwards = |bits: u64| bits | bits.wrapping_neg();
    let half = |index: u32, width: u32| all_if(union(0) >> (width * index) & low_bits(width));
    let low_zeros = |factor: usize| (values[factor] | undefined[factor]).trailing_zeros();
    let scaled = |factor: usize, by: usize| undefined[factor].unbounded_shl(low_zeros(by));
    match spread {
        Spread::Everywhere => all_if(union(0)),
        Spread::Halves(width) => half(1, width) << width | half(0, width) & low_bits(width),
        Spread::FromHalf(index) => half(index, 16),
        Spread::Pair(width) => all_if(undefined[0]) << width | all_if(undefined[1]) & low_bits(width),
        Spread::Product => upwards(scaled(0, 1) | scaled(1, 0) | union(2)),
        Spread::Upwards => upwards(union(0)),
        Spread::Bitwise(data) => all_if(union(data)),
        Spread::Steered(data, mask) => all_if(union(data) & mask),
        Spread::Equality if (values[0] ^ values[1]) & !union(0) != 0 => 0,
        Spread::Equality => all_if(union(0)),
    }
}

/// Sets each source's undefined bits to all zeros or all ones, in every combination, and sees which result bits move.
fn by_trial(operation: &Operation, values: [&Lanes; MOST_SOURCES], undefined: &[Lanes], lanes: LaneSet) -> Lanes {
    let doubtful = (0..undefined.len()).filter(|&source| lanes::each(lanes).any(|lane| undefined[source][lane] != 0));
    let doubtful: Vec<_> = doubtful.collect();
    let mut ever_one = [0; WARP_SIZE];
    let mut ever_zero = [0; WARP_SIZE];
    let mut trial = values.map(|source| *source);
    let mut results = [0; WARP_SIZE];
    for combination in 0..1 << doubtful.len() {
        for (position, &source) in doubtful.iter().enumerate() {
            let fill = if combination >> position & 1 == 1 { !0 } else { 0 };
            for (value, bits) in trial[source].iter_mut().zip(undefined[source]) {
                *value = *value & !bits | fill & bits;
            }
        }
        operation.apply(trial.each_ref(), lanes, &mut results);
        for lane in 0..WARP_SIZE {
            ever_one[lane] |= results[lane];
            ever_zero[lane] |= !results[lane];
        }
    }
    std::array::from_fn(|lane| ever_one[lane] & ever_zero[lane])
}
