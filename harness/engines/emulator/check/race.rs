//! Finds two accesses to the same bytes that nothing orders.
//!
//! Each cell of memory keeps its last write and two other accesses, chosen to be as far apart in the grid as can be.
//! Whoever comes next is then far from at least one of them, so memory does not grow with the number of threads. Every
//! kept access really happened, so keeping few can hide a race and cannot invent one.

use super::order::{BlockOrder, FIRST_COPY_TIME, WarpId, WarpOrder};
use crate::engines::emulator::Stop;
use crate::engines::emulator::lanes::{self, LaneSet};
use crate::engines::emulator::memory::MemoryAllowance;
use crate::engines::emulator::program::{Scope, Site};

/// A [`Stamp`] as plain numbers. The system hands out zeroed pages lazily, so cells that are not used cost nothing.
type PackedStamp = [u32; 4];

/// An access by some lanes of one warp. With no lanes it is none.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub warp: WarpId,
    pub lanes: LaneSet,
    pub time: u32,
    /// The site, then three bits for the kind and two for the scope.
    tag: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    /// A write whose value another thread has since stored again.
    Repeated,
    Write,
    /// An atomic read and write.
    Update,
    /// An access from before the value last changed. Even a repeated store races with it.
    Outdated,
}

pub struct Access<'a> {
    pub stamp: Stamp,
    /// A write stores the value that is there.
    pub is_same_value: bool,
    /// It is atomic and its result may decide a branch, which orders it after the atomic writes that it sees.
    pub observes: bool,
    pub block: &'a BlockOrder,
    pub warp: &'a WarpOrder,
}

#[derive(Default)]
pub struct Shadow {
    /// A cell is as large as the smallest access so far. This is the logarithm of that size.
    shift: u32,
    writes: Vec<PackedStamp>,
    others: [Vec<PackedStamp>; 2],
}

impl Stamp {
    #[inline]
    pub fn new(warp: WarpId, lane: usize, time: u32, site: Site, kind: AccessKind, scope: Scope) -> Self {
        Self {
            warp,
            lanes: 1 << lane,
            time,
            tag: site << 5 | (kind as u32) << 2 | scope as u32,
        }
    }

    #[inline]
    fn unpack([warp, lanes, time, tag]: PackedStamp) -> Self {
        Self {
            warp: WarpId(warp),
            lanes,
            time,
            tag,
        }
    }

    #[inline]
    fn pack(self) -> PackedStamp {
        [self.warp.0, self.lanes, self.time, self.tag]
    }

    pub fn site(self) -> Site {
        self.tag >> 5
    }

    #[inline]
    pub fn kind(self) -> AccessKind {
        match self.tag >> 2 & 7 {
            0 => AccessKind::Read,
            1 => AccessKind::Repeated,
            2 => AccessKind::Write,
            3 => AccessKind::Update,
            _ => AccessKind::Outdated,
        }
    }

    #[inline]
    pub fn is_read(self) -> bool {
        self.kind() == AccessKind::Read
    }

    #[inline]
    pub fn is_atomic(self) -> bool {
        self.tag & 3 != Scope::Weak as u32
    }

    #[inline]
    fn is_write(self) -> bool {
        matches!(self.kind(), AccessKind::Write | AccessKind::Update)
    }

    #[inline]
    pub fn is_copy(self) -> bool {
        self.time >= FIRST_COPY_TIME
    }

    fn as_kind(self, kind: AccessKind) -> Self {
        Self {
            tag: self.tag & !(7 << 2) | (kind as u32) << 2,
            ..self
        }
    }

    /// Whether each is atomic for the other's thread.
    #[inline]
    fn tolerates(self, other: Self) -> bool {
        let needed = if self.warp.block() == other.warp.block() {
            Scope::Block
        } else {
            Scope::Device
        };
        (self.tag & 3).min(other.tag & 3) >= needed as u32
    }

    #[inline]
    fn is_same_step(self, other: Self) -> bool {
        self.lanes != 0 && (self.warp, self.time, self.tag) == (other.warp, other.time, other.tag)
    }

    #[inline]
    fn distance(self, other: Self) -> u8 {
        u8::from(self.warp != other.warp) + u8::from(self.warp.block() != other.warp.block())
    }
}

impl Access<'_> {
    #[inline]
    fn unordered(&self, earlier: Stamp) -> LaneSet {
        self.warp.unordered(self.block, lanes::first(self.stamp.lanes), earlier)
    }

    /// `earlier`, with only the lanes that race with this access.
    #[inline(always)]
    fn race_with(&self, earlier: Stamp) -> Option<Stamp> {
        if earlier.lanes == 0 || self.stamp.tolerates(earlier) {
            return None;
        }
        let lanes = self.unordered(earlier);
        (lanes != 0).then_some(Stamp { lanes, ..earlier })
    }
}

impl Shadow {
    pub fn bytes(&self) -> usize {
        3 * self.writes.len() * size_of::<PackedStamp>()
    }

    pub fn clear(&mut self) {
        self.writes.fill([0; 4]);
        self.others.iter_mut().for_each(|plane| plane.fill([0; 4]));
    }

    /// Makes the cells small enough for an access of `size` bytes, in a storage of `total`.
    #[inline]
    pub fn prepare(&mut self, size: usize, total: usize, allowance: &mut MemoryAllowance) -> Result<(), Stop> {
        if self.writes.is_empty() || size >> self.shift == 0 {
            self.refine(size.ilog2(), total, allowance)?;
        }
        Ok(())
    }

    #[cold]
    fn refine(&mut self, shift: u32, total: usize, allowance: &mut MemoryAllowance) -> Result<(), Stop> {
        let cells = total.div_ceil(1 << shift);
        allowance.take(3 * cells * size_of::<PackedStamp>() - self.bytes())?;
        let split = 1 << self.shift.saturating_sub(shift);
        for plane in [&mut self.writes].into_iter().chain(&mut self.others) {
            let mut finer = vec![[0; 4]; cells];
            for (parts, stamp) in finer.chunks_mut(split).zip(&*plane) {
                if *stamp != [0; 4] {
                    parts.fill(*stamp);
                }
            }
            *plane = finer;
        }
        self.shift = shift;
        Ok(())
    }

    #[inline]
    fn cells(&self, offset: usize, size: usize) -> std::ops::Range<usize> {
        offset >> self.shift..(offset + size) >> self.shift
    }

    /// Returns an earlier access that races with this one.
    #[inline(always)]
    pub fn record(&mut self, offset: usize, size: usize, access: &Access) -> Option<Stamp> {
        let mut found = None;
        for cell in self.cells(offset, size) {
            let race = if access.stamp.is_read() {
                self.read(cell, access)
            } else {
                self.write(cell, access)
            };
            found = found.or(race);
        }
        found
    }

    #[inline(always)]
    fn others(&self, cell: usize) -> [Stamp; 2] {
        [Stamp::unpack(self.others[0][cell]), Stamp::unpack(self.others[1][cell])]
    }

    #[inline(always)]
    fn read(&mut self, cell: usize, access: &Access) -> Option<Stamp> {
        let write = Stamp::unpack(self.writes[cell]);
        let others = self.others(cell);
        // Of several threads that stored the same value, it is enough to come after one.
        let follows_one = |stamp: Stamp| access.unordered(stamp) != stamp.lanes;
        let follows_repeated = |stamp: &Stamp| stamp.kind() == AccessKind::Repeated && follows_one(*stamp);
        let mut race = access.race_with(write);
        if race.is_some() && (follows_one(write) || others.iter().any(follows_repeated)) {
            race = None;
        }
        for other in others {
            if other.is_write() {
                race = race.or(access.race_with(other));
            }
        }
        if access.observes {
            self.forget_atomic_writes(cell, access.stamp);
        }
        self.keep(cell, access.stamp, access);
        race
    }

    #[inline]
    fn write(&mut self, cell: usize, access: &Access) -> Option<Stamp> {
        let new = access.stamp;
        let write = Stamp::unpack(self.writes[cell]);
        if access.is_same_value && write.kind() == AccessKind::Write && access.unordered(write) != 0 {
            return self.repeat(cell, write, access);
        }
        let [first, second] = self.others(cell);
        let race = [write, first, second]
            .into_iter()
            .find_map(|earlier| access.race_with(earlier));
        if access.observes {
            self.forget_atomic_writes(cell, new);
        }
        if new.is_atomic() {
            // Other atomics tolerate this one, and may still race with the write that it replaces.
            self.keep(cell, Stamp::unpack(self.writes[cell]), access);
        } else if !access.is_same_value {
            self.outdate(cell, [first, second, write], access);
        }
        self.writes[cell] = new.pack();
        race
    }

    /// For a plain write, which came after all of `earlier`. It stands for them, except against a store of its own value.
    #[inline]
    fn outdate(&mut self, cell: usize, earlier: [Stamp; 3], access: &Access) {
        let mut matters = earlier.into_iter().filter(|stamp| stamp.lanes != 0 && !stamp.is_copy());
        for (plane, old) in self.others.iter_mut().zip(earlier) {
            match matters.next() {
                // A shuffle may be all that orders a read, and only a stamp that is still a read gets that credit.
                Some(stamp) if !access.warp.has_met_since(stamp) => {
                    plane[cell] = stamp.as_kind(AccessKind::Outdated).pack()
                }
                _ if old.lanes != 0 => plane[cell] = [0; 4],
                _ => {}
            }
        }
    }

    fn repeat(&mut self, cell: usize, write: Stamp, access: &Access) -> Option<Stamp> {
        let mut new = access.stamp;
        let mut outdated = self
            .others(cell)
            .into_iter()
            .filter(|stamp| stamp.kind() == AccessKind::Outdated);
        let race = outdated.find_map(|earlier| access.race_with(earlier));
        if write.is_same_step(new) {
            new.lanes |= write.lanes;
        } else {
            self.keep(cell, write.as_kind(AccessKind::Repeated), access);
        }
        self.writes[cell] = new.pack();
        race
    }

    fn forget_atomic_writes(&mut self, cell: usize, observer: Stamp) {
        for plane in [&mut self.writes].into_iter().chain(&mut self.others) {
            let stamp = Stamp::unpack(plane[cell]);
            if stamp.is_write() && stamp.tolerates(observer) {
                plane[cell] = [0; 4];
            }
        }
    }

    /// Puts `new` among the cell's other accesses, if it says more than they do.
    #[inline(always)]
    fn keep(&mut self, cell: usize, mut new: Stamp, access: &Access) {
        if new.lanes == 0 {
            return;
        }
        let kept = self.others(cell);
        // A plain access races with more than an atomic one does.
        let may_go = |old: Stamp| old.is_atomic() || !new.is_atomic();
        let is_covered = |old: Stamp| {
            let is_own_past = old.warp == new.warp && old.lanes & !new.lanes == 0;
            old.lanes == 0 || may_go(old) && (is_own_past || access.warp.is_behind_barrier(access.block, old))
        };
        let slot = if kept[0].is_same_step(new) {
            new.lanes |= kept[0].lanes;
            0
        } else if kept[1].is_same_step(new) {
            new.lanes |= kept[1].lanes;
            1
        } else if is_covered(kept[0]) {
            0
        } else if is_covered(kept[1]) || may_go(kept[1]) && kept[0].distance(new) >= kept[0].distance(kept[1]) {
            1
        } else if kept[0].is_atomic() && !new.is_atomic() {
            0
        } else {
            return;
        };
        self.others[slot][cell] = new.pack();
    }

    /// A write of this launch to any of these bytes. The cells may be larger than `size`.
    pub fn any_write(&self, offset: usize, size: usize) -> Option<Stamp> {
        let cells = offset >> self.shift..=(offset + size - 1) >> self.shift;
        let writes = self.writes.get(cells)?;
        writes.iter().copied().map(Stamp::unpack).find(|write| write.lanes != 0)
    }

    /// The sites of the plain reads that this lane has made of the first cell.
    pub fn own_reads(&self, offset: usize, warp: WarpId, lane: usize) -> impl Iterator<Item = Site> {
        let is_own = move |stamp: &Stamp| stamp.warp == warp && lanes::has(stamp.lanes, lane);
        let own = self.others(offset >> self.shift).into_iter().filter(is_own);
        own.filter(|stamp| stamp.is_read() && !stamp.is_atomic())
            .map(Stamp::site)
    }
}
