//! The barriers of a block. A warp arrives as a whole, once all its living lanes are at one.

use super::Turn;
use super::block::{Block, Warp};
use super::paths::{Path, PathState};
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::order::ThreadOrder;
use crate::engines::emulator::fault::{Fault, FaultRule};
use crate::engines::emulator::lanes::{self, WARP_SIZE};
use crate::engines::emulator::program::{Barrier, Op, Program};

pub const BARRIERS: usize = 16;

/// The warps that have come to one barrier.
#[derive(Default)]
pub struct Gathering {
    pub arrivals: usize,
    /// In warps. `None` for the whole block, of which the warps that have ended are not waited for.
    pub expected: Option<usize>,
    /// A bit for each warp.
    waiting: u32,
    ayes: u32,
    votes: u32,
    /// Of the warps that arrived and went on.
    history: ThreadOrder,
}

fn barrier_at<'p>(program: &'p Program, path: &Path) -> &'p Barrier {
    match &program.at(path.site).op {
        Op::Barrier(barrier) => barrier,
        _ => unreachable!("a path waits for a barrier only at one"),
    }
}

impl Turn<'_, '_> {
    pub fn arrive_at_barrier(&mut self) -> Result<(), Stop> {
        let program = self.launch.program;
        let alive = self.warp.alive;
        if alive == 0 || self.warp.paths.lanes_in(PathState::Arriving) != alive {
            return Ok(());
        }
        self.check_alignment()?;
        let Some((name, expected)) = self.common_barrier()? else {
            return Ok(());
        };
        if self.block.barriers[name].arrivals > 0 && self.block.barriers[name].expected != expected {
            let fault = self.fault_here(
                format!("warps give barrier {name} different counts"),
                lanes::first(alive),
            );
            self.launch
                .report(FaultRule::DivergentBarrier, self.kernel_name(), fault)?;
        }
        let gathering = &mut self.block.barriers[name];
        gathering.arrivals += 1;
        gathering.expected = expected;
        while let Some(path) = self.warp.paths.take(|path| path.state == PathState::Arriving) {
            let barrier = barrier_at(program, &path);
            if let Some(reduction) = barrier.reduction {
                self.focus_on(&path);
                self.require_defined(reduction.vote, path.lanes, "a vote at a barrier")?;
                let votes = self.warp.registers.values(reduction.vote);
                let gathering = &mut self.block.barriers[name];
                gathering.ayes += (path.lanes & lanes::those(|lane| votes[lane] != 0)).count_ones();
                gathering.votes += path.lanes.count_ones();
            }
            if barrier.waits {
                self.block.barriers[name].waiting |= 1 << self.warp.order.id.in_block();
                self.wait(path, PathState::Arrived);
            } else {
                let history = self.warp.order.history(&mut self.block.order, path.lanes);
                self.block.barriers[name].history.join(&history);
                self.warp.paths.add(path.resumed());
            }
        }
        Ok(())
    }

    pub fn focus_on(&mut self, path: &Path) {
        self.site = path.site;
        self.warp.registers.base = path.frame.base;
    }

    fn check_alignment(&mut self) -> Result<(), Stop> {
        let paths = &self.warp.paths;
        let is_aligned = |path| barrier_at(self.launch.program, path).is_aligned;
        if paths.iter().nth(1).is_none() || !paths.iter().any(is_aligned) {
            return Ok(());
        }
        let fault = Fault::new("the threads of a warp reach an aligned barrier at different places");
        let fault = self.launch.with_waiting_threads(fault, self.warp);
        let help = "all threads of a warp must come to the same `bar.sync`, through the same calls";
        self.launch
            .report(FaultRule::DivergentBarrier, self.kernel_name(), fault.help(help))
    }

    /// The barrier's name and expected count. `None` if the lanes name different barriers, so that none is reached.
    fn common_barrier(&mut self) -> Result<Option<(usize, Option<usize>)>, Stop> {
        let mut common = None;
        for path in self.warp.paths.iter().cloned().collect::<Vec<_>>() {
            let barrier = barrier_at(self.launch.program, &path);
            let lane = lanes::first(path.lanes);
            self.focus_on(&path);
            for operand in barrier.threads.into_iter().chain([barrier.name]) {
                self.require_defined(operand, path.lanes, "a barrier's name or count")?;
            }
            let names = self.warp.registers.values(barrier.name);
            let name = names[lane] as usize;
            let threads = barrier
                .threads
                .map(|threads| self.warp.registers.values(threads)[lane] as usize);
            if name >= BARRIERS || threads.is_some_and(|threads| threads % WARP_SIZE != 0) {
                let message =
                    format!("a barrier needs a name below {BARRIERS}, and a count that is a multiple of {WARP_SIZE}");
                return Err(self.launch.failure(self.fault_here(message, lane)));
            }
            let whole_block = self.launch.block_threads().div_ceil(WARP_SIZE);
            let expected = threads
                .map(|threads| threads / WARP_SIZE)
                .filter(|&warps| warps != whole_block && warps != 0);
            let is_uniform = lanes::each(path.lanes).all(|other| names[other] == names[lane]);
            if !is_uniform || *common.get_or_insert((name, expected)) != (name, expected) {
                return Ok(None);
            }
        }
        Ok(common)
    }
}

impl Block<'_> {
    /// Lets the warps go on from each barrier that is complete.
    pub fn open_barriers(&mut self, program: &Program) {
        for name in 0..BARRIERS {
            let gathering = &self.state.barriers[name];
            if gathering.arrivals == 0 {
                continue;
            }
            let living = self.warps.iter().filter(|warp| warp.alive != 0).count();
            if gathering.arrivals >= gathering.expected.unwrap_or(living) {
                let gathering = std::mem::take(&mut self.state.barriers[name]);
                self.open(gathering, living, program);
            }
        }
    }

    fn open(&mut self, gathering: Gathering, living: usize, program: &Program) {
        let is_whole_block = gathering.expected.is_none() && gathering.waiting.count_ones() as usize == living;
        let mut shared = gathering.history;
        for index in lanes::each(gathering.waiting) {
            let Warp { order, alive, .. } = &self.warps[index];
            shared.join(&if is_whole_block {
                order.learnt(*alive)
            } else {
                order.history(&mut self.state.order, *alive)
            });
        }
        if is_whole_block {
            self.state.order.pass_barrier();
        }
        for index in lanes::each(gathering.waiting) {
            let warp = &mut self.warps[index];
            warp.order.learn(warp.alive, &shared);
            while let Some(path) = warp.paths.take(|path| path.state == PathState::Arrived) {
                if let Some(reduction) = barrier_at(program, &path).reduction {
                    let result = (reduction.result)(gathering.ayes, gathering.votes);
                    warp.registers.base = path.frame.base;
                    warp.registers
                        .set_all(reduction.target, path.lanes, &[result; WARP_SIZE]);
                }
                warp.paths.add(path.resumed());
            }
        }
    }
}
