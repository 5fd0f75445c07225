//! Executes a launch.
//!
//! `grid` starts blocks and gives each a round, and `block` gives each warp a turn. A [`Turn`] runs the warp's `paths`:
//! groups of lanes that are at the same instruction. `step` has the loop, and each family of instructions has a file.

mod access;
mod atomic;
mod bad_access;
mod barrier;
mod block;
mod call;
mod collective;
mod copy;
mod grid;
mod matrix;
mod mbarrier;
mod paths;
mod registers;
mod report;
mod step;
mod system;
mod transfer;

use std::time::Instant;

use rustc_hash::FxHashSet;

use self::access::KnownRegion;
use self::block::{BlockState, Warp};
pub use self::grid::launch;
use self::report::SuspectedRace;
use super::check::order::Releases;
use super::check::progress::LaunchProgress;
use super::fault::FaultRule;
use super::memory::Memory;
use super::program::{Program, Site};
use super::{KernelLaunch, Stop, Terms};
use crate::ground::errand;

/// As on an H100.
pub const MULTIPROCESSORS: u64 = 132;

/// Reading the clock costs about as much as an instruction.
const INSTRUCTIONS_PER_LOOK_AT_CLOCK: u64 = 16_384;

/// What all the blocks of a launch share.
struct LaunchState<'a> {
    program: &'a Program,
    memory: &'a mut Memory,
    terms: Terms<'a>,
    request: &'a KernelLaunch<'a>,
    /// The index of the kernel among the functions.
    kernel: usize,
    printed: &'a mut String,
    instructions: u64,
    /// The count at which the limits are next checked.
    next_check: u64,
    releases: Releases,
    progress: LaunchProgress,
    waived: Vec<(FaultRule, String)>,
    /// The loads whose value has been seen to go into a compare-and-swap of the same address.
    guesses: FxHashSet<Site>,
    suspected: Vec<SuspectedRace>,
}

/// One warp, running until all its lanes wait, give way or end.
struct Turn<'t, 'a> {
    launch: &'t mut LaunchState<'a>,
    block: &'t mut BlockState,
    warp: &'t mut Warp<'a>,
    /// The instruction in hand.
    site: Site,
    /// The region of the last access, which the next lane most likely shares.
    known_region: Option<KnownRegion>,
}

impl LaunchState<'_> {
    #[inline]
    fn count(&mut self, instructions: u64) -> Result<(), Stop> {
        self.instructions += instructions;
        if self.instructions > self.next_check {
            self.check_limits()?;
        }
        Ok(())
    }

    #[cold]
    fn check_limits(&mut self) -> Result<(), Stop> {
        errand::drop_if_abandoned();
        let limit = self.terms.instruction_limit;
        if self.terms.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Stop::TimedOut);
        }
        if self.instructions > limit {
            let reason = format!("the launch runs more than {limit} instructions; `--emulate-limit` sets that limit");
            return Err(Stop::Unsupported(reason));
        }
        self.next_check = limit.min(self.instructions + INSTRUCTIONS_PER_LOOK_AT_CLOCK);
        Ok(())
    }

    fn block_threads(&self) -> usize {
        self.request.block.iter().map(|&size| size as usize).product()
    }
}

/// The x, y and z of the nth thread or block.
fn coordinates(index: u64, sizes: [u32; 3]) -> [u64; 3] {
    let [x, y, _] = sizes.map(u64::from);
    [index % x, index / x % y, index / x / y]
}
