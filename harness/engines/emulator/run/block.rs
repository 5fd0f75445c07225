//! A block and its warps.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::barrier::{BARRIERS, Gathering};
use super::collective::Meeting;
use super::copy::CopyClocks;
use super::mbarrier::MbarrierState;
use super::paths::Paths;
use super::registers::Registers;
use super::{LaunchState, Turn};
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::order::{BlockOrder, WarpId, WarpOrder};
use crate::engines::emulator::lanes::{LaneSet, WARP_SIZE};
use crate::engines::emulator::memory::{LocalStack, Storage};
use crate::engines::emulator::types::low_bits;

/// A turn advances a block's clock by far less than what is left above this.
const LATEST_TIME: u32 = 3 << 30;

pub struct Block<'a> {
    pub state: BlockState,
    pub warps: Vec<Warp<'a>>,
}

#[derive(Default)]
pub struct BlockState {
    pub number: u32,
    pub order: BlockOrder,
    /// One for each shared variable of the module. It is empty until the block uses it.
    pub shared: Vec<Storage>,
    pub barriers: [Gathering; BARRIERS],
    /// By address.
    pub mbarriers: FxHashMap<u64, MbarrierState>,
}

pub struct Warp<'a> {
    /// The lanes that the block has, and those of them that have not ended.
    pub existing: LaneSet,
    pub alive: LaneSet,
    pub paths: Paths,
    pub registers: Registers<'a>,
    pub stacks: [LocalStack; WARP_SIZE],
    pub order: WarpOrder,
    pub meeting: Meeting,
    pub copies: CopyClocks,
}

impl<'a> Block<'a> {
    pub fn new(launch: &LaunchState<'a>) -> Self {
        let new_warp = |_| Warp {
            existing: 0,
            alive: 0,
            paths: Paths::default(),
            registers: Registers::new(&launch.program.constants),
            stacks: Default::default(),
            order: WarpOrder::default(),
            meeting: Meeting::default(),
            copies: CopyClocks::default(),
        };
        let mut state = BlockState::default();
        state.shared.resize_with(launch.memory.shared_slots, Storage::default);
        Self {
            state,
            warps: (0..launch.block_threads().div_ceil(WARP_SIZE)).map(new_warp).collect(),
        }
    }

    pub fn start(&mut self, number: u32, launch: &mut LaunchState) -> Result<(), Stop> {
        let mut shared = std::mem::take(&mut self.state.shared);
        for storage in &mut shared {
            storage.shrink(0);
            storage.shadow.clear();
        }
        self.state = BlockState {
            number,
            shared,
            ..BlockState::default()
        };
        let kernel = &launch.program.functions[launch.kernel];
        for (index, warp) in self.warps.iter_mut().enumerate() {
            let threads = (launch.block_threads() - index * WARP_SIZE).min(WARP_SIZE);
            warp.existing = low_bits(threads as u32) as LaneSet;
            warp.alive = warp.existing;
            warp.paths
                .start(warp.alive, launch.kernel, kernel.entry.unwrap_or_default());
            warp.registers
                .enter(0, kernel.registers, warp.alive, &mut launch.memory.allowance)?;
            warp.stacks.iter_mut().for_each(|stack| stack.lower_to(0));
            warp.order = WarpOrder::new(WarpId::new(number, index));
            warp.copies = CopyClocks::default();
        }
        Ok(())
    }

    pub fn has_ended(&self) -> bool {
        self.warps.iter().all(|warp| warp.alive == 0)
    }

    pub fn round(&mut self, launch: &mut LaunchState<'a>) -> Result<(), Stop> {
        if self.state.order.time > LATEST_TIME {
            return Err(Stop::Unsupported(
                "a block synchronises more often than the emulator can count".into(),
            ));
        }
        let mut has_run = false;
        for index in 0..self.warps.len() {
            let warp = &mut self.warps[index];
            if !warp.paths.wake() {
                continue;
            }
            has_run = true;
            let mut turn = Turn {
                launch,
                block: &mut self.state,
                warp,
                site: 0,
                known_region: None,
            };
            turn.run()?;
            self.open_barriers(launch.program);
        }
        if !has_run {
            launch.report_deadlock(self)?;
            return Err(launch.never_ends());
        }
        Ok(())
    }

    /// All that decides what its threads do next, apart from memory that others can see.
    pub fn hash_state(&self, hasher: &mut impl Hasher) {
        for warp in &self.warps {
            warp.paths.hash(hasher);
            warp.registers.hash(hasher);
            warp.stacks.iter().for_each(|stack| stack.storage.data.hash(hasher));
        }
    }
}
