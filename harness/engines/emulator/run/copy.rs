//! `cp.async`. The bytes are copied at once, and count as in flight until they are waited for.

use super::Turn;
use super::access::{Manner, Place, Wanted};
use super::registers::Value;
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::order::WarpId;
use crate::engines::emulator::check::race::AccessKind;
use crate::engines::emulator::fault::Rule;
use crate::engines::emulator::lanes::{self, LaneSet, WARP_SIZE};
use crate::engines::emulator::program::{AsyncCopy, Scope};

const WORD: usize = 4;

/// The copies of one warp that have not been waited for.
#[derive(Default)]
pub struct CopyQueue {
    copies: Vec<CopyInFlight>,
    /// How many groups each lane has committed.
    committed: [u32; WARP_SIZE],
}

#[derive(Clone, Copy)]
pub struct CopyInFlight {
    warp: WarpId,
    lane: usize,
    group: u32,
    to: Place,
    size: usize,
    /// An mbarrier tracks it too.
    is_tracked: bool,
}

impl CopyQueue {
    pub fn commit(&mut self, lanes: LaneSet) {
        lanes::each(lanes).for_each(|lane| self.committed[lane] += 1);
    }

    /// The lane's copies, for an mbarrier to land.
    pub fn track(&mut self, lane: usize) -> Vec<CopyInFlight> {
        // One that an earlier mbarrier has is dropped here, so that the queue of a long pipeline stays short.
        let own: Vec<_> = self.copies.extract_if(.., |copy| copy.lane == lane).collect();
        let new = own.iter().filter(|copy| !copy.is_tracked);
        self.copies.extend(new.map(|copy| CopyInFlight {
            is_tracked: true,
            ..*copy
        }));
        own
    }
}

impl Turn<'_, '_> {
    pub fn start_copies(&mut self, copy: &AsyncCopy, lanes: LaneSet) -> Result<(), Stop> {
        self.require_defined(copy.read_size, lanes, "the size of a copy")?;
        let sizes = *self.warp.registers.values(copy.read_size);
        let sources = self.addresses(&copy.from, lanes & lanes::those(|lane| sizes[lane] > 0))?;
        let targets = self.addresses(&copy.to, lanes)?;
        for lane in lanes::each(lanes) {
            let words = self.read_words(copy, lane, sources[lane], sizes[lane] as usize)?;
            let wanted = Wanted::aligned(copy.to.space, copy.size, AccessKind::Write);
            let Some(to) = self.locate(lane, targets[lane], wanted)? else {
                continue;
            };
            let manner = Manner {
                is_in_flight: true,
                ..Manner::new(AccessKind::Write, Scope::Weak)
            };
            for (index, &word) in words[..copy.size / WORD].iter().enumerate() {
                self.write(lane, to.plus(index * WORD), WORD, word, manner)?;
            }
            self.warp.copies.copies.push(CopyInFlight {
                warp: self.warp.order.id,
                lane,
                group: self.warp.copies.committed[lane],
                to,
                size: copy.size,
                is_tracked: false,
            });
        }
        Ok(())
    }

    /// What is not read is zero.
    fn read_words(&mut self, copy: &AsyncCopy, lane: usize, address: u64, size: usize) -> Result<[Value; 4], Stop> {
        let mut words = [Value::default(); 4];
        if size > copy.size {
            let fault = self.fault_here(format!("a copy of {} bytes reads {size}", copy.size), lane);
            return Err(self.fatal(Rule::OutOfBounds, fault));
        }
        if size == 0 {
            return Ok(words);
        }
        let wanted = Wanted {
            size,
            ..Wanted::aligned(copy.from.space, copy.size, AccessKind::Read)
        };
        let Some(from) = self.locate(lane, address, wanted)? else {
            return Ok(words);
        };
        let step = if size.is_multiple_of(WORD) { WORD } else { 1 };
        for offset in (0..size).step_by(step) {
            let part = self.read(lane, from.plus(offset), step, Scope::Weak)?;
            let word = &mut words[offset / WORD];
            word.bits |= part.bits << (offset % WORD * 8);
            word.undefined |= part.undefined << (offset % WORD * 8);
            if part.undefined != 0 {
                word.origin = part.origin;
            }
        }
        Ok(words)
    }

    pub fn await_copies(&mut self, pending: u32, lanes: LaneSet) {
        let CopyQueue { copies, committed } = &mut self.warp.copies;
        let is_due =
            |copy: &mut CopyInFlight| lanes::has(lanes, copy.lane) && committed[copy.lane] - copy.group > pending;
        for copy in copies.extract_if(.., is_due).collect::<Vec<_>>() {
            self.land(copy, self.block.order.time);
        }
    }

    pub fn land(&mut self, copy: CopyInFlight, time: u32) {
        let shadow = &mut self.storage(copy.lane, copy.to.home).shadow;
        shadow.land(copy.to.offset, copy.size, copy.warp, time);
    }
}
