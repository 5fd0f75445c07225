//! Barriers in shared memory. Their bits are opaque, so their state is kept beside the memory.

use super::Turn;
use super::access::{Home, Manner, MemoryPlace, WantedAccess};
use super::registers::Value;
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::order::ThreadOrder;
use crate::engines::emulator::check::progress::LoopWatch;
use crate::engines::emulator::check::race::AccessKind;
use crate::engines::emulator::fault::FaultRule;
use crate::engines::emulator::lanes::{self, LaneSet};
use crate::engines::emulator::program::{Mbarrier, MbarrierAction, Scope};

const BYTES: usize = 8;

#[derive(Default)]
pub struct MbarrierState {
    expected: i64,
    pending: i64,
    phase: u64,
    /// What the arrivals of this phase, and of the ended ones, have released.
    gathering: ThreadOrder,
    completed: ThreadOrder,
}

impl MbarrierState {
    /// Returns the token, which has the phase and the pending count.
    fn arrive(&mut self, count: i64, history: &ThreadOrder) -> u64 {
        let token = self.phase << 32 | u64::from(self.pending as u32);
        self.gathering.join(history);
        self.pending -= count;
        if self.pending <= 0 {
            self.pending += self.expected;
            self.phase += 1;
            self.completed.join(&self.gathering);
        }
        token
    }
}

impl Turn<'_, '_> {
    pub fn mbarrier(&mut self, mbarrier: &Mbarrier, lanes: LaneSet, watch: &mut LoopWatch) -> Result<(), Stop> {
        let addresses = self.addresses(&mbarrier.address, lanes)?;
        self.require_defined(mbarrier.operand, lanes, "an mbarrier's count or phase")?;
        if matches!(mbarrier.action, MbarrierAction::Test { .. }) {
            watch.poll(addresses[lanes::first(lanes)]);
        } else {
            self.launch.progress.changes += 1;
        }
        let wanted = WantedAccess::aligned(mbarrier.address.space, BYTES, AccessKind::Update);
        for lane in lanes::each(lanes) {
            let operand = self.warp.registers.values(mbarrier.operand)[lane];
            let Some(place) = self.locate(lane, addresses[lane], wanted)? else {
                return Err(self.launch.never_ends());
            };
            if !matches!(place.home, Home::Shared(_)) {
                return Err(self.fatal(
                    FaultRule::StateSpace,
                    self.fault_here("an mbarrier is not in shared memory", lane),
                ));
            }
            let result = self.on_mbarrier(mbarrier, lane, place, operand)?;
            if let Some(target) = mbarrier.target {
                self.warp.registers.set(target, lane, Value::defined(result));
            }
        }
        Ok(())
    }

    fn on_mbarrier(&mut self, mbarrier: &Mbarrier, lane: usize, place: MemoryPlace, operand: u64) -> Result<u64, Stop> {
        let count = i64::from(operand as u32);
        if let MbarrierAction::Init = mbarrier.action {
            self.write(
                lane,
                place,
                BYTES,
                Value::defined(operand),
                Manner::new(AccessKind::Write, Scope::Weak),
            )?;
            let state = MbarrierState {
                expected: count,
                pending: count,
                ..MbarrierState::default()
            };
            self.block.mbarriers.insert(place.address, state);
            return Ok(0);
        }
        // Every other use must come after the initialisation.
        self.check_race(lane, place, BYTES, Manner::new(AccessKind::Read, Scope::Block), false)?;
        let Some(mut state) = self.block.mbarriers.remove(&place.address) else {
            let (_, what) = self.describe(lane, place.address);
            let fault = self.fault_here(format!("the mbarrier at {what} is not initialised"), lane);
            return Err(self.fatal(FaultRule::Uninitialized, fault));
        };
        let result = match mbarrier.action {
            MbarrierAction::Init | MbarrierAction::Invalidate => return Ok(0),
            MbarrierAction::Arrive { drops } => {
                state.expected -= if drops { count } else { 0 };
                let released = if mbarrier.semantics.releases {
                    self.warp.order.history(&mut self.block.order, 1 << lane)
                } else {
                    self.warp.order.fenced_in_block(lane)
                };
                state.arrive(count, &released)
            }
            MbarrierAction::ArriveAfterCopies { counts } => {
                let time = self.warp.copies.tick(lane);
                state.arrive(counts.into(), &self.warp.order.copies_before(lane, time))
            }
            MbarrierAction::Test { by_parity } => {
                let has_ended = if by_parity {
                    operand & 1 != state.phase & 1
                } else {
                    operand >> 32 != state.phase
                };
                if has_ended && mbarrier.semantics.acquires {
                    self.warp.order.learn(1 << lane, &state.completed);
                } else if has_ended {
                    self.warp.order.observe_in_block(lane, &state.completed);
                }
                has_ended.into()
            }
        };
        self.block.mbarriers.insert(place.address, state);
        Ok(result)
    }
}
