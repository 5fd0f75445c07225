//! The loop that runs a warp's instructions, and those of them that need no file of their own.

use super::paths::{Path, PathState};
use super::registers::Value;
use super::{MULTIPROCESSORS, Turn, coordinates};
use crate::engines::emulator::Stop;
use crate::engines::emulator::fault::{Fault, FaultRule};
use crate::engines::emulator::lanes::{self, LaneSet, Lanes, WARP_SIZE};
use crate::engines::emulator::program::{Guard, Instruction, Op, Site, Source, Special};

impl Turn<'_, '_> {
    pub fn run(&mut self) -> Result<(), Stop> {
        while let Some((path, rank_limit)) = self.warp.paths.take_next(self.launch.program) {
            self.run_path(path, rank_limit)?;
            self.hold_meetings();
            self.run_converged()?;
        }
        self.arrive_at_barrier()
    }

    /// Runs until another path may be further behind. What is left of the path goes back among the warp's.
    fn run_path(&mut self, mut path: Path, mut rank_limit: u32) -> Result<(), Stop> {
        let program = self.launch.program;
        self.warp.registers.base = path.frame.base;
        loop {
            self.site = path.site;
            let instruction = program.at(path.site);
            let lanes = match instruction.guard {
                Some(guard) => self.guarded_lanes(instruction, guard, path.lanes)?,
                None => path.lanes,
            };
            if lanes == 0 || self.step(&instruction.op, lanes, &mut path)? {
                path.site += 1;
                // A rotated loop is entered at its end, and goes round by falling through.
                if program.at(path.site).rank < instruction.rank {
                    self.go_round(&mut path, rank_limit != u32::MAX);
                }
            } else {
                if lanes != path.lanes {
                    self.warp.paths.add(path.split_off(path.lanes & !lanes).resumed());
                    rank_limit = 0;
                }
                let Op::Branch(target) = instruction.op else {
                    return self.leave_straight_line(&instruction.op, path);
                };
                self.jump(&mut path, target, rank_limit != u32::MAX);
            }
            let counted = self.launch.count(1);
            if counted.is_err() || path.state != PathState::Ready || program.at(path.site).rank >= rank_limit {
                self.warp.paths.add(path);
                return counted;
            }
        }
    }

    #[inline]
    fn guarded_lanes(&mut self, instruction: &Instruction, guard: Guard, lanes: LaneSet) -> Result<LaneSet, Stop> {
        let registers = &mut self.warp.registers;
        let values = registers.values(guard.predicate);
        let holding = lanes & lanes::those(|lane| (values[lane] & 1 == 0) == guard.is_negated);
        let doubtful = lanes & registers.undefined_lanes(guard.predicate);
        if doubtful == 0 {
            return Ok(holding);
        }
        // Such an instruction only selects a value, which may yet be discarded.
        if let Op::Compute(compute) = &instruction.op {
            for lane in lanes::each(doubtful) {
                let predicate = registers.get(guard.predicate, lane);
                registers.set(compute.target, lane, Value::made_from(0, [predicate]));
            }
            return Ok(holding & !doubtful);
        }
        self.require_defined(guard.predicate, lanes, "a branch")?;
        Ok(holding)
    }

    /// Returns `false`, having done nothing, for an op after which the lanes may not simply go on.
    #[inline]
    fn step(&mut self, op: &Op, lanes: LaneSet, path: &mut Path) -> Result<bool, Stop> {
        match op {
            Op::Compute(compute) => self.warp.registers.compute(compute, lanes),
            &Op::Special(special, target) => {
                let values = self.special(special, lanes);
                self.warp.registers.set_all(target, lanes, &values);
            }
            Op::Load(load) => self.load(load, lanes, &mut path.watch)?,
            Op::RequireUnwritten(address, size) => self.require_unwritten(address, *size, lanes)?,
            Op::Store(store) => self.store(store, lanes)?,
            Op::Atomic(atomic) => self.atomic(atomic, lanes, &mut path.watch)?,
            Op::Fence(semantics) => {
                lanes::each(lanes).for_each(|lane| self.warp.order.fence(&mut self.block.order, lane, *semantics));
            }
            Op::Copy(copy) => self.start_copies(copy, lanes)?,
            Op::CommitCopies => self.warp.copies.commit(lanes),
            &Op::AwaitCopies(pending) => self.await_copies(pending, lanes),
            Op::Mbarrier(mbarrier) => self.mbarrier(mbarrier, lanes, &mut path.watch)?,
            &Op::Allocate { size, target, .. } => self.allocate(size, target, lanes)?,
            &Op::SaveStack(target) => {
                let heights = std::array::from_fn(|lane| self.warp.stacks[lane].height() as u64);
                self.warp.registers.set_all(target, lanes, &heights);
            }
            &Op::RestoreStack(mark) => self.lower_stacks(mark, lanes),
            Op::Nothing => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn leave_straight_line(&mut self, op: &Op, path: Path) -> Result<(), Stop> {
        let lane = lanes::first(path.lanes);
        match op {
            Op::IndexedBranch(index, targets) => self.branch_by_index(*index, targets, path)?,
            Op::Call(call) => self.call(call, path)?,
            Op::Return => self.return_from(path),
            Op::Exit => self.warp.alive &= !path.lanes,
            Op::Collective(collective) => self.join_meeting(collective, path)?,
            Op::Matrix(_) => self.wait(path, PathState::Converging),
            Op::Barrier(_) => self.wait(path, PathState::Arriving),
            Op::Unsupported(reason) => return Err(Stop::Unsupported(reason.clone())),
            Op::Malformed(cause) => {
                return Err(self
                    .launch
                    .failure(self.fault_here(format!("the PTX is not valid: {cause}"), lane)));
            }
            Op::Trap => return Err(self.launch.failure(self.fault_here("the kernel traps", lane))),
            _ => unreachable!("`step` and `run_path` run every other op"),
        }
        self.launch.count(1)
    }

    pub fn wait(&mut self, path: Path, state: PathState) {
        self.warp.paths.add(Path { state, ..path });
    }

    #[inline]
    fn jump(&mut self, path: &mut Path, target: Site, is_parted: bool) {
        let program = self.launch.program;
        let is_backward = program.at(target).rank <= program.at(path.site).rank;
        path.site = target;
        if is_backward {
            self.go_round(path, is_parted);
        }
    }

    #[inline]
    fn go_round(&mut self, path: &mut Path, is_parted: bool) {
        if path.watch.must_yield(&mut self.launch.progress, is_parted) {
            path.state = PathState::Yielded;
        }
    }

    fn branch_by_index(&mut self, index: Source, targets: &[Site], path: Path) -> Result<(), Stop> {
        for (choice, mut part) in self.parted_by(index, path, "a branch")? {
            let Some(&target) = targets.get(choice as usize) else {
                let message = format!("an indirect branch takes target {choice} of {}", targets.len());
                return Err(self.fatal(
                    FaultRule::OutOfBounds,
                    self.fault_here(message, lanes::first(part.lanes)),
                ));
            };
            self.jump(&mut part, target, true);
            self.warp.paths.add(part);
        }
        Ok(())
    }

    /// Splits a path by the value of `source`.
    pub fn parted_by(&mut self, source: Source, mut path: Path, decides: &str) -> Result<Vec<(u64, Path)>, Stop> {
        self.require_defined(source, path.lanes, decides)?;
        let values = self.warp.registers.values(source);
        let mut parts = Vec::new();
        while path.lanes != 0 {
            let value = values[lanes::first(path.lanes)];
            let alike = path.lanes & lanes::those(|lane| values[lane] == value);
            parts.push((value, path.split_off(alike)));
        }
        Ok(parts)
    }

    fn special(&self, special: Special, lanes: LaneSet) -> Lanes {
        let request = self.launch.request;
        let warp = self.warp.order.id.in_block();
        let uniform = match special {
            Special::Thread(axis) => return thread_indices(warp, request.block, axis),
            Special::OfLane(of_lane) => return std::array::from_fn(|lane| of_lane(lane as u64)),
            Special::BlockSize(axis) => request.block[axis].into(),
            Special::Block(axis) => coordinates(self.block.number.into(), request.grid)[axis],
            Special::GridSize(axis) => request.grid[axis].into(),
            Special::Warp => warp as u64,
            Special::Multiprocessor => u64::from(self.block.number) % MULTIPROCESSORS,
            Special::ActiveLanes => lanes.into(),
            Special::DynamicShared => request.dynamic_shared as u64,
            Special::Clock(shift) => self.launch.instructions >> shift,
        };
        [uniform; WARP_SIZE]
    }

    pub fn fault_here(&self, message: impl Into<String>, lane: usize) -> Fault {
        Fault::new(message).at(
            self.site,
            format!("in {}", self.launch.name_threads(self.warp.order.id, 1 << lane)),
        )
    }
}

/// Counts from the warp's first thread, which spares a division for each lane.
fn thread_indices(warp: usize, block: [u32; 3], axis: usize) -> Lanes {
    let mut next = coordinates((warp * WARP_SIZE) as u64, block);
    std::array::from_fn(|_| {
        let own = next[axis];
        for (index, size) in next.iter_mut().zip(block) {
            *index += 1;
            if *index < size.into() {
                break;
            }
            *index = 0;
        }
        own
    })
}
