//! `cp.async`. The bytes are copied at once, and the accesses are ordered with nothing until they are waited for.

use std::collections::VecDeque;

use super::Turn;
use super::access::{Manner, WantedAccess};
use super::registers::Value;
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::order::FIRST_COPY_TIME;
use crate::engines::emulator::check::race::AccessKind;
use crate::engines::emulator::fault::FaultRule;
use crate::engines::emulator::lanes::{self, LaneSet, WARP_SIZE};
use crate::engines::emulator::program::{AsyncCopy, Scope};

const WORD: usize = 4;

/// No pipeline leaves more groups than this in flight.
const KEPT_GROUPS: usize = 256;

/// For each lane of a warp, the clock of its copies.
#[derive(Default)]
pub struct CopyClocks {
    ticks: [u32; WARP_SIZE],
    /// The time after each group that has not been waited for.
    groups: [VecDeque<u32>; WARP_SIZE],
}

impl CopyClocks {
    pub fn time(&self, lane: usize) -> u32 {
        FIRST_COPY_TIME.saturating_add(self.ticks[lane])
    }

    /// Returns a time after all the lane's copies so far.
    pub fn tick(&mut self, lane: usize) -> u32 {
        self.ticks[lane] = self.ticks[lane].saturating_add(1);
        self.time(lane)
    }

    pub fn commit(&mut self, lanes: LaneSet) {
        for lane in lanes::each(lanes) {
            let time = self.tick(lane);
            if self.groups[lane].len() == KEPT_GROUPS {
                self.groups[lane].pop_front();
            }
            self.groups[lane].push_back(time);
        }
    }
}

fn copying(kind: AccessKind) -> Manner {
    Manner {
        is_copy: true,
        ..Manner::new(kind, Scope::Weak)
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
            let wanted = WantedAccess::aligned(copy.to.space, copy.size, AccessKind::Write);
            let Some(to) = self.locate(lane, targets[lane], wanted)? else {
                continue;
            };
            for (index, &word) in words[..copy.size / WORD].iter().enumerate() {
                self.write(lane, to.plus(index * WORD), WORD, word, copying(AccessKind::Write))?;
            }
        }
        Ok(())
    }

    /// What is not read is zero.
    fn read_words(&mut self, copy: &AsyncCopy, lane: usize, address: u64, size: usize) -> Result<[Value; 4], Stop> {
        let mut words = [Value::default(); 4];
        if size > copy.size {
            let fault = self.fault_here(format!("a copy of {} bytes reads {size}", copy.size), lane);
            return Err(self.fatal(FaultRule::OutOfBounds, fault));
        }
        if size == 0 {
            return Ok(words);
        }
        let wanted = WantedAccess {
            size,
            ..WantedAccess::aligned(copy.from.space, copy.size, AccessKind::Read)
        };
        let Some(from) = self.locate(lane, address, wanted)? else {
            return Ok(words);
        };
        let step = if size.is_multiple_of(WORD) { WORD } else { 1 };
        for offset in (0..size).step_by(step) {
            self.check_race(lane, from.plus(offset), step, copying(AccessKind::Read), false)?;
            let part = self.peek(lane, from.plus(offset), step);
            let word = &mut words[offset / WORD];
            word.bits |= part.bits << (offset % WORD * 8);
            word.undefined |= part.undefined << (offset % WORD * 8);
            if part.undefined != 0 {
                word.origin = part.origin;
            }
        }
        Ok(words)
    }

    /// A lane learns only of its own copies.
    pub fn await_copies(&mut self, pending: u32, lanes: LaneSet) {
        for lane in lanes::each(lanes) {
            let groups = &mut self.warp.copies.groups[lane];
            if let Some(time) = groups
                .drain(..groups.len().saturating_sub(pending as usize))
                .next_back()
            {
                let completed = self.warp.order.copies_before(lane, time);
                self.warp.order.learn(1 << lane, &completed);
            }
        }
    }
}
