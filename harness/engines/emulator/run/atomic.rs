//! `atom` and `red`. Lanes take their turns in order.

use super::Turn;
use super::access::{Home, Manner, MemoryPlace, WantedAccess};
use super::registers::Value;
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::progress::LoopWatch;
use crate::engines::emulator::check::race::AccessKind;
use crate::engines::emulator::lanes::{self, LaneSet};
use crate::engines::emulator::program::{Atomic, AtomicKind};
use crate::engines::emulator::types::low_bits;

impl Turn<'_, '_> {
    pub fn atomic(&mut self, atomic: &Atomic, lanes: LaneSet, watch: &mut LoopWatch) -> Result<(), Stop> {
        let addresses = self.addresses(&atomic.address, lanes)?;
        let wanted = WantedAccess::aligned(atomic.address.space, atomic.ty.bytes(), AccessKind::Update);
        if self.launch.program.at(self.site).is_deciding {
            watch.poll(addresses[lanes::first(lanes)]);
        }
        for lane in lanes::each(lanes) {
            let old = match self.locate(lane, addresses[lane], wanted)? {
                Some(place) => self.update(atomic, lane, place)?,
                None => Value::default(),
            };
            if let Some(target) = atomic.target {
                self.warp.registers.set(target, lane, old);
            }
        }
        Ok(())
    }

    /// Returns the old value.
    fn update(&mut self, atomic: &Atomic, lane: usize, place: MemoryPlace) -> Result<Value, Stop> {
        let size = atomic.ty.bytes();
        let old = self.peek(lane, place, size);
        let [a, b] = atomic.operands.map(|operand| self.warp.registers.get(operand, lane));
        let bits = (atomic.update)(old.bits, [a.bits, b.bits], matches!(place.home, Home::Shared(_)));
        let new = match atomic.kind {
            AtomicKind::Exchange => a,
            AtomicKind::CompareAndSwap if old.undefined | a.undefined == low_bits(atomic.ty.width()) => {
                Value::made_from(bits, [old, a])
            }
            // A loop that swaps one byte of a word carries the others along, defined or not.
            AtomicKind::CompareAndSwap if old.bits == a.bits => b,
            AtomicKind::CompareAndSwap => old,
            AtomicKind::Arithmetic => Value::made_from(bits, [old, a]),
        };
        let manner = Manner {
            observes: self.launch.program.at(self.site).is_deciding,
            ..Manner::new(AccessKind::Update, atomic.semantics.scope)
        };
        self.observe(lane, place, atomic.semantics);
        self.write(lane, place, size, new, manner)?;
        self.publish(lane, place, atomic.semantics)?;
        if atomic.kind == AtomicKind::CompareAndSwap {
            let warp = self.warp.order.id;
            let loads: Vec<_> = self
                .storage(lane, place.home)
                .shadow
                .own_reads(place.offset, warp, lane)
                .collect();
            self.launch.guesses.extend(loads);
        }
        Ok(old)
    }
}
