//! The 32 threads of a warp: a value for each, and sets of them as bit masks.

pub const WARP_SIZE: usize = 32;

pub type Lanes = [u64; WARP_SIZE];

/// Bit `n` stands for lane `n`.
pub type LaneSet = u32;

pub const ALL_LANES: LaneSet = !0;

#[inline]
pub fn each(mut set: LaneSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if set == 0 {
            return None;
        }
        let lane = first(set);
        set &= set - 1;
        Some(lane)
    })
}

#[inline]
pub fn first(set: LaneSet) -> usize {
    set.trailing_zeros() as usize % WARP_SIZE
}

#[inline]
pub fn has(set: LaneSet, lane: usize) -> bool {
    set >> lane & 1 == 1
}

#[inline]
pub fn those(mut holds: impl FnMut(usize) -> bool) -> LaneSet {
    let mut set = 0;
    for lane in 0..WARP_SIZE {
        set |= u32::from(holds(lane)) << lane;
    }
    set
}
