//! What happens before what, by PTX's memory model.
//!
//! Each block has a clock that every synchronisation advances. A barrier of the whole block or warp is then one number,
//! which is all that most kernels need. Anything finer goes through [`Knowledge`].

use rustc_hash::FxHashMap;

use super::knowledge::Knowledge;
use super::race::Stamp;
use crate::engines::emulator::lanes::{self, LaneSet, WARP_SIZE};
use crate::engines::emulator::program::{Scope, Semantics};

/// Asynchronous copies are timed from here by a clock of each thread, so no barrier is ever later than one. Only
/// waiting for it orders a copy.
pub const FIRST_COPY_TIME: u32 = 0xd000_0000;

/// What is released through an address names the threads of only this many earlier blocks, so that it does not grow with
/// the grid. Older blocks count as released whole.
const REMEMBERED_BLOCKS: u32 = 32;

/// A block has at most 32 warps.
const WARP_BITS: u32 = 5;
pub const MOST_BLOCKS: u64 = 1 << (u32::BITS - WARP_BITS);

/// A warp of the grid.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct WarpId(pub u32);

#[derive(Clone, Copy)]
pub struct ThreadId {
    pub warp: WarpId,
    pub lane: usize,
}

/// By address, what has been released through it.
pub type Releases = FxHashMap<u64, Knowledge>;

#[derive(Default)]
pub struct BlockOrder {
    pub time: u32,
    last_barrier: u32,
    releases: Releases,
}

#[derive(Default)]
pub struct WarpOrder {
    pub id: WarpId,
    last_barrier: u32,
    /// The last shuffle, vote or the like of the whole warp, and for each lane the last of fewer lanes.
    last_meeting: u32,
    meetings: [(LaneSet, u32); WARP_SIZE],
    threads: Option<Box<[ThreadOrder; WARP_SIZE]>>,
}

/// The pairs are for the scopes of the block and of the device.
#[derive(Clone, Default)]
pub struct ThreadOrder {
    pub known: Knowledge,
    /// What a fence has made ready for the next atomic write to release.
    fenced: [Knowledge; 2],
    /// What atomic reads have seen, for the next fence to acquire.
    observed: [Knowledge; 2],
}

impl WarpId {
    pub fn new(block: u32, warp: usize) -> Self {
        Self(block << WARP_BITS | warp as u32)
    }

    pub fn block(self) -> u32 {
        self.0 >> WARP_BITS
    }

    pub fn in_block(self) -> usize {
        self.0 as usize % (1 << WARP_BITS)
    }

    /// A vector clock has a key for the accesses of each warp, one for its copies, and one for its block's barriers.
    fn own_key(self) -> u64 {
        u64::from(self.0) << 2
    }

    fn copy_key(self) -> u64 {
        self.own_key() | 2
    }

    fn block_key(self) -> u64 {
        Self::new(self.block(), 0).own_key() | 1
    }
}

/// How many of the pair of block and device a scope covers: none, the first, or both.
fn reach(scope: Scope) -> usize {
    scope as usize
}

impl BlockOrder {
    fn tick(&mut self) -> u32 {
        self.time += 1;
        self.time
    }

    pub fn pass_barrier(&mut self) {
        self.last_barrier = self.tick();
    }
}

impl ThreadOrder {
    /// A barrier also passes on the work of fences, as one thread often signals for its whole block.
    pub fn join(&mut self, other: &Self) {
        self.known.join(&other.known);
        for scope in 0..2 {
            self.fenced[scope].join(&other.fenced[scope]);
            self.observed[scope].join(&other.observed[scope]);
        }
    }

    fn clocks(&self) -> impl Iterator<Item = &Knowledge> {
        self.fenced.iter().chain(&self.observed).chain([&self.known])
    }

    fn is_empty(&self) -> bool {
        self.clocks().all(Knowledge::is_empty)
    }

    fn is_same(&self, other: &Self) -> bool {
        self.clocks().zip(other.clocks()).all(|(own, other)| own.is_same(other))
    }
}

impl WarpOrder {
    pub fn new(id: WarpId) -> Self {
        Self { id, ..Self::default() }
    }

    /// The lanes of `stamp` whose access is not known to have happened before what `lane` does now.
    #[inline]
    pub fn unordered(&self, block: &BlockOrder, lane: usize, stamp: Stamp) -> LaneSet {
        if self.is_behind_barrier(block, stamp) {
            return 0;
        }
        let mut rest = stamp.lanes;
        if stamp.warp == self.id && !stamp.is_copy() {
            rest &= !(1 << lane);
            // A shuffle is no fence, but a value that was read before it cannot be changed by a write after it.
            if stamp.is_read() {
                let (met, time) = self.meetings[lane];
                rest &= if stamp.time < self.last_meeting { 0 } else { !0 };
                rest &= if stamp.time < time { !met } else { !0 };
            }
        }
        match &self.threads {
            Some(threads) if rest != 0 => unknown(&threads[lane].known, stamp, rest),
            _ => rest,
        }
    }

    #[inline]
    pub fn is_behind_barrier(&self, block: &BlockOrder, stamp: Stamp) -> bool {
        stamp.warp.block() == self.id.block() && stamp.time < block.last_barrier
            || stamp.warp == self.id && stamp.time < self.last_barrier
    }

    pub fn has_met_since(&self, stamp: Stamp) -> bool {
        let last = self.last_meeting.max(self.meetings[lanes::first(stamp.lanes)].1);
        stamp.is_read() && stamp.warp == self.id && stamp.time < last
    }

    fn thread(&mut self, lane: usize) -> &mut ThreadOrder {
        &mut self.threads.get_or_insert_default()[lane]
    }

    /// All that these lanes have learnt from others.
    pub fn learnt(&self, lanes: LaneSet) -> ThreadOrder {
        let mut all = ThreadOrder::default();
        if let Some(threads) = &self.threads {
            let mut last = &ThreadOrder::default();
            for thread in lanes::each(lanes).map(|lane| &threads[lane]) {
                if !thread.is_same(last) {
                    all.join(thread);
                }
                last = thread;
            }
        }
        all
    }

    /// All that these lanes have learnt from others or have done themselves.
    pub fn history(&self, block: &mut BlockOrder, lanes: LaneSet) -> ThreadOrder {
        let now = block.tick();
        let own = std::array::from_fn(|lane| {
            if lanes::has(lanes, lane) {
                now
            } else {
                self.last_barrier
            }
        });
        let mut all = self.learnt(lanes);
        all.known.join(&Knowledge::of(self.id.own_key(), own));
        if block.last_barrier > 0 {
            all.known
                .join(&Knowledge::of(self.id.block_key(), [block.last_barrier; WARP_SIZE]));
        }
        all
    }

    pub fn learn(&mut self, lanes: LaneSet, news: &ThreadOrder) {
        if news.is_empty() {
            return;
        }
        // Neighbours mostly know the same, and sharing the result keeps later joins quick.
        let mut last = (ThreadOrder::default(), news.clone());
        for lane in lanes::each(lanes) {
            let thread = self.thread(lane);
            if !thread.is_same(&last.0) {
                last.0 = thread.clone();
                last.1 = thread.clone();
                last.1.join(news);
            }
            thread.clone_from(&last.1);
        }
    }

    /// That the copies which a lane started before `time` have completed.
    pub fn copies_before(&self, lane: usize, time: u32) -> ThreadOrder {
        let mut times = [0; WARP_SIZE];
        times[lane] = time;
        ThreadOrder {
            known: Knowledge::of(self.id.copy_key(), times),
            ..ThreadOrder::default()
        }
    }

    pub fn pass_barrier(&mut self, block: &mut BlockOrder, lanes: LaneSet, is_whole_warp: bool) {
        let shared = if is_whole_warp {
            self.last_barrier = block.tick();
            self.learnt(lanes)
        } else {
            self.history(block, lanes)
        };
        self.learn(lanes, &shared);
    }

    pub fn meet(&mut self, block: &mut BlockOrder, lanes: LaneSet, is_whole_warp: bool) {
        let now = block.tick();
        if is_whole_warp {
            self.last_meeting = now;
        } else {
            lanes::each(lanes).for_each(|lane| self.meetings[lane] = (lanes, now));
        }
    }

    pub fn fence(&mut self, block: &mut BlockOrder, lane: usize, semantics: Semantics) {
        if semantics.acquires {
            let ThreadOrder { known, observed, .. } = self.thread(lane);
            observed[..reach(semantics.scope)]
                .iter()
                .for_each(|seen| known.join(seen));
        }
        if semantics.releases {
            let history = self.history(block, 1 << lane).known;
            self.thread(lane).fenced[..reach(semantics.scope)].fill(history);
        }
    }

    /// What a relaxed arrival at an mbarrier releases, which is only what came before a fence.
    pub fn fenced_in_block(&mut self, lane: usize) -> ThreadOrder {
        let [in_block, _] = &self.thread(lane).fenced;
        ThreadOrder {
            known: in_block.clone(),
            ..ThreadOrder::default()
        }
    }

    /// For a relaxed wait at an mbarrier, which leaves it to a later fence to acquire what was `released`.
    pub fn observe_in_block(&mut self, lane: usize, released: &ThreadOrder) {
        let [in_block, _] = &mut self.thread(lane).observed;
        in_block.join(&released.known);
    }

    /// For an atomic read of `address`.
    pub fn observe(&mut self, block: &BlockOrder, device: &Releases, lane: usize, address: u64, semantics: Semantics) {
        for (scope, releases) in [&block.releases, device]
            .into_iter()
            .enumerate()
            .take(reach(semantics.scope))
        {
            let Some(released) = releases.get(&address) else {
                continue;
            };
            let thread = self.thread(lane);
            if semantics.acquires {
                thread.known.join(released);
            } else {
                thread.observed[scope].join(released);
            }
        }
    }

    /// For an atomic write to `address`.
    pub fn publish(
        &mut self,
        block: &mut BlockOrder,
        device: &mut Releases,
        lane: usize,
        address: u64,
        semantics: Semantics,
    ) {
        let ready = if semantics.releases {
            let history = self.history(block, 1 << lane).known;
            [history.clone(), history]
        } else if let Some(threads) = &self.threads {
            threads[lane].fenced.clone()
        } else {
            return;
        };
        for (releases, ready) in [&mut block.releases, device]
            .into_iter()
            .zip(ready)
            .take(reach(semantics.scope))
        {
            if !ready.is_empty() {
                let released = releases.entry(address).or_default();
                released.join(&ready);
                released.assume_below(WarpId::new(self.id.block().saturating_sub(REMEMBERED_BLOCKS), 0).own_key());
            }
        }
    }
}

fn unknown(known: &Knowledge, stamp: Stamp, lanes: LaneSet) -> LaneSet {
    let key = if stamp.is_copy() {
        stamp.warp.copy_key()
    } else {
        stamp.warp.own_key()
    };
    let is_behind_barrier = || {
        known
            .times(stamp.warp.block_key())
            .is_some_and(|times| stamp.time < times[0])
    };
    if known.assumes(key) || is_behind_barrier() {
        return 0;
    }
    match known.times(key) {
        Some(times) => lanes::each(lanes).fold(0, |set, lane| set | u32::from(stamp.time >= times[lane]) << lane),
        None => lanes,
    }
}
