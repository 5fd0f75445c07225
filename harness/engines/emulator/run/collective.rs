//! Shuffles, votes, matches, reductions and warp barriers.
//!
//! Lanes wait until all the living lanes of their mask have come with the same mask, at the same or at another
//! instruction of the same kind. What each lane brings is kept in the warp's [`Meeting`].

use super::Turn;
use super::paths::{Path, PathState};
use super::registers::Value;
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::definedness::UndefinedOrigin;
use crate::engines::emulator::fault::FaultRule;
use crate::engines::emulator::lanes::{self, LaneSet, WARP_SIZE};
use crate::engines::emulator::program::{Collective, CollectiveKind, Op};

#[derive(Default)]
pub struct Meeting {
    pub masks: [LaneSet; WARP_SIZE],
    values: [Value; WARP_SIZE],
}

impl<'a> Turn<'_, 'a> {
    pub fn join_meeting(&mut self, collective: &Collective, path: Path) -> Result<(), Stop> {
        let mut masks = [path.lanes.into(); WARP_SIZE];
        if let Some(members) = collective.members {
            self.require_defined(members, path.lanes, "a mask of lanes")?;
            masks = *self.warp.registers.values(members);
        }
        for lane in lanes::each(path.lanes) {
            let mut mask = masks[lane] as LaneSet;
            if !lanes::has(mask, lane) {
                let fault = self.fault_here(format!("lane {lane} is missing from its own mask, {mask:#010x}"), lane);
                self.launch.report(FaultRule::Mask, self.kernel_name(), fault)?;
                // It is waived, and no other lane will wait for this one.
                mask = 1 << lane;
            }
            self.warp.meeting.masks[lane] = mask;
            self.warp.meeting.values[lane] = self.warp.registers.get(collective.sources[0], lane);
        }
        self.wait(path, PathState::Meeting);
        Ok(())
    }

    fn collective_at(&self, path: &Path) -> &'a Collective {
        match &self.launch.program.at(path.site).op {
            Op::Collective(collective) => collective,
            _ => unreachable!("a path waits for a meeting only at one"),
        }
    }

    pub fn hold_meetings(&mut self) {
        let mut unseen = self.warp.paths.lanes_in(PathState::Meeting);
        while unseen != 0 {
            let first = lanes::first(unseen);
            let masks = &self.warp.meeting.masks;
            let waiting = || self.warp.paths.in_state(PathState::Meeting);
            let own = waiting().find(|path| lanes::has(path.lanes, first));
            let kind = own.map(|path| self.collective_at(path).kind);
            let alike = waiting().filter(|path| Some(self.collective_at(path).kind) == kind);
            let present =
                alike.fold(0, |all, path| all | path.lanes) & lanes::those(|lane| masks[lane] == masks[first]);
            unseen &= !present;
            if present == masks[first] & self.warp.alive {
                self.hold(present, kind == Some(CollectiveKind::Barrier));
            }
        }
    }

    fn hold(&mut self, members: LaneSet, is_barrier: bool) {
        let is_whole_warp = self.warp.existing & !self.warp.meeting.masks[lanes::first(members)] == 0;
        if is_barrier {
            self.warp
                .order
                .pass_barrier(&mut self.block.order, members, is_whole_warp);
        } else {
            self.warp.order.meet(&mut self.block.order, members, is_whole_warp);
        }
        let is_concerned = |path: &Path| path.state == PathState::Meeting && path.lanes & members != 0;
        while let Some(mut rest) = self.warp.paths.take(is_concerned) {
            let path = rest.split_off(rest.lanes & members);
            self.warp.paths.add(rest);
            self.focus_on(&path);
            self.deliver(self.collective_at(&path), path.lanes, members);
            self.warp.paths.add(path.resumed());
        }
    }

    fn deliver(&mut self, collective: &Collective, lanes: LaneSet, members: LaneSet) {
        let Some(target) = collective.target else { return };
        let common = self.warp.meeting.common_result(collective.kind, members);
        for lane in lanes::each(lanes) {
            let (value, predicate) = match (common, collective.kind) {
                (Some(value), _) => (
                    value,
                    Value {
                        bits: (value.bits != 0).into(),
                        ..value
                    },
                ),
                (None, CollectiveKind::MatchAny) => (self.warp.meeting.matching(lane, members), Value::default()),
                (None, _) => self.shuffle(collective, lane, members),
            };
            self.warp.registers.set(target, lane, value);
            if let Some(target) = collective.predicate {
                self.warp.registers.set(target, lane, predicate);
            }
        }
    }

    /// The value, and whether its lane was in range.
    fn shuffle(&self, collective: &Collective, lane: usize, members: LaneSet) -> (Value, Value) {
        let [choice, limits] = [1, 2].map(|index| self.warp.registers.get(collective.sources[index], lane));
        let own = lane as i64;
        let amount = (choice.bits & 31) as i64;
        let segment = (limits.bits >> 8 & 31) as i64;
        let bound = own & segment | (limits.bits & 31) as i64 & !segment;
        let (wanted, is_in_range) = match collective.kind {
            CollectiveKind::ShuffleUp => (own - amount, own - amount >= bound),
            CollectiveKind::ShuffleDown => (own + amount, own + amount <= bound),
            CollectiveKind::ShuffleButterfly => (own ^ amount, own ^ amount <= bound),
            _ => {
                let wanted = own & segment | amount & !segment;
                (wanted, wanted <= bound)
            }
        };
        let from = if is_in_range { wanted as usize } else { lane };
        let predicate = Value::made_from(is_in_range.into(), [choice, limits]);
        let value = match predicate.undefined {
            0 if lanes::has(members, from) => self.warp.meeting.values[from],
            0 => Value {
                bits: 0,
                undefined: !0,
                origin: UndefinedOrigin::Shuffle { site: self.site },
            },
            _ => predicate,
        };
        (value, predicate)
    }
}

impl Meeting {
    fn brought(&self, members: LaneSet) -> impl Iterator<Item = Value> {
        lanes::each(members).map(|lane| self.values[lane])
    }

    fn matching(&self, lane: usize, members: LaneSet) -> Value {
        let alike = members & lanes::those(|other| self.values[other].bits == self.values[lane].bits);
        Value::made_from(alike.into(), self.brought(members))
    }

    /// `None` for the kinds that give each lane a result of its own.
    fn common_result(&self, kind: CollectiveKind, members: LaneSet) -> Option<Value> {
        let bits = || self.brought(members).map(|value| value.bits);
        let ayes = || members & lanes::those(|lane| self.values[lane].bits != 0);
        let doubtful = || members & lanes::those(|lane| self.values[lane].undefined != 0);
        let result = match kind {
            // One defined vote may settle these, and each bit of a ballot stands alone.
            CollectiveKind::All if members & !ayes() & !doubtful() != 0 => return Some(Value::defined(0)),
            CollectiveKind::Any if ayes() & !doubtful() != 0 => return Some(Value::defined(1)),
            CollectiveKind::Ballot => {
                let ballot = Value::made_from(ayes().into(), self.brought(members));
                return Some(Value {
                    undefined: doubtful().into(),
                    ..ballot
                });
            }
            CollectiveKind::All => (ayes() == members).into(),
            CollectiveKind::Any => (ayes() != 0).into(),
            CollectiveKind::Uniform => (ayes() == 0 || ayes() == members).into(),
            CollectiveKind::MatchAll if bits().min() == bits().max() => members.into(),
            CollectiveKind::MatchAll => 0,
            CollectiveKind::Sum => bits().fold(0, u64::wrapping_add),
            CollectiveKind::Least(ty) => bits().min_by_key(|&bits| ty.number(bits))?,
            CollectiveKind::Greatest(ty) => bits().max_by_key(|&bits| ty.number(bits))?,
            CollectiveKind::And => bits().fold(!0, |all, bits| all & bits),
            CollectiveKind::Or => bits().fold(0, |all, bits| all | bits),
            CollectiveKind::Xor => bits().fold(0, |all, bits| all ^ bits),
            _ => return None,
        };
        Some(Value::made_from(result, self.brought(members)))
    }
}
