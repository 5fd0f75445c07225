//! Runs the blocks of a launch. One runs at a time, and more are started only when threads wait for another block.

use std::hash::{DefaultHasher, Hasher};

use super::block::Block;
use super::{LaunchState, MULTIPROCESSORS};
use crate::engines::emulator::check::order::MOST_BLOCKS;
use crate::engines::emulator::check::progress::RoundVerdict;
use crate::engines::emulator::memory::{MOST_SHARED_BYTES, Memory};
use crate::engines::emulator::program::{KernelTerms, Program};
use crate::engines::emulator::{KernelLaunch, Stop, Terms};

const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];
const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const MOST_THREADS: u64 = 1024;

/// What one multiprocessor of an H100 holds.
const RESIDENT_THREADS: usize = 2048;
const RESIDENT_BLOCKS: usize = 32;

struct Grid<'a> {
    resident: Vec<Block<'a>>,
    /// Ended blocks, kept for their memory.
    spare: Vec<Block<'a>>,
    unstarted: std::ops::Range<u32>,
    most_resident: usize,
}

pub fn launch<'a>(
    program: &'a Program,
    memory: &'a mut Memory,
    terms: Terms<'a>,
    request: &'a KernelLaunch<'a>,
    printed: &'a mut String,
) -> Result<(), Stop> {
    let (kernel, kernel_terms) = find_kernel(program, request.kernel)?;
    let blocks = check_shape(request, kernel_terms)?;
    memory.size_dynamic_shared(request.dynamic_shared);
    for (&address, argument) in kernel_terms.parameter_addresses.iter().zip(request.arguments) {
        memory.storage_at(address).fill(argument);
    }
    let mut state = LaunchState {
        program,
        memory,
        terms,
        request,
        kernel,
        printed,
        instructions: 0,
        next_check: 0,
        releases: Default::default(),
        progress: Default::default(),
        waived: Vec::new(),
        guesses: Default::default(),
        suspected: Vec::new(),
    };
    let per_multiprocessor = RESIDENT_BLOCKS.min(RESIDENT_THREADS / state.block_threads());
    let mut grid = Grid {
        resident: Vec::new(),
        spare: Vec::new(),
        unstarted: 0..blocks,
        most_resident: MULTIPROCESSORS as usize * per_multiprocessor,
    };
    let ended = grid.run(&mut state);
    if state.instructions > terms.instruction_limit && state.progress.is_stuck(state.instructions) {
        state.report_endless_wait(&grid.resident)?;
    }
    // A race may be the cause of whatever else went wrong.
    state.report_suspected_race()?;
    ended?;
    state.report_undefined_results()?;
    state.memory.end_launch();
    Ok(())
}

/// The kernel's index among the functions, and its terms.
fn find_kernel<'a>(program: &'a Program, name: &str) -> Result<(usize, &'a KernelTerms), Stop> {
    for (index, function) in program.functions.iter().enumerate() {
        if function.name == name
            && let Some(terms) = &function.kernel
        {
            return Ok((index, terms));
        }
    }
    Err(Stop::failure("the module has no such kernel"))
}

/// Refuses what a driver would. Returns the number of blocks.
fn check_shape(request: &KernelLaunch, kernel: &KernelTerms) -> Result<u32, Stop> {
    let KernelLaunch { grid, block, .. } = *request;
    let fits = |sizes: [u32; 3], largest: [u32; 3]| (0..3).all(|axis| (1..=largest[axis]).contains(&sizes[axis]));
    let count = |sizes: [u32; 3]| sizes.map(u64::from).iter().product::<u64>();
    let refuse = |cause: String| Err(Stop::failure(format!("no GPU takes this launch: {cause}")));
    if !fits(block, LARGEST_BLOCK) || count(block) > MOST_THREADS {
        return refuse(format!(
            "a block has at most {MOST_THREADS} threads, and sides of {LARGEST_BLOCK:?}"
        ));
    }
    if !fits(grid, LARGEST_GRID) {
        return refuse(format!("a grid has sides of at most {LARGEST_GRID:?}"));
    }
    if let Some(most) = kernel.most_threads
        && count(block) > most
    {
        return refuse(format!("the kernel is compiled for blocks of at most {most} threads"));
    }
    if let Some(required) = kernel.required_block
        && block.map(u64::from) != required
    {
        return refuse(format!("the kernel is compiled for blocks of {required:?}"));
    }
    if request.dynamic_shared > MOST_SHARED_BYTES {
        return refuse(format!(
            "a block has at most {MOST_SHARED_BYTES} bytes of shared memory"
        ));
    }
    if kernel.has_clusters {
        return Err(Stop::Unsupported(
            "the emulator does not implement clusters (`.reqnctapercluster`)".into(),
        ));
    }
    if count(grid) >= MOST_BLOCKS {
        return Err(Stop::Unsupported(format!(
            "the emulator runs fewer than {MOST_BLOCKS} blocks"
        )));
    }
    Ok(count(grid) as u32)
}

impl<'a> Grid<'a> {
    fn run(&mut self, state: &mut LaunchState<'a>) -> Result<(), Stop> {
        while !self.resident.is_empty() || self.start_blocks(1, state)? {
            for block in &mut self.resident {
                block.round(state)?;
            }
            let before = self.resident.len();
            self.spare
                .extend(self.resident.extract_if(.., |block| block.has_ended()));
            let has_block_ended = self.resident.len() < before;
            let verdict = state.progress.end_round(has_block_ended, state.instructions, || {
                let mut hasher = DefaultHasher::new();
                self.resident.iter().for_each(|block| block.hash_state(&mut hasher));
                hasher.finish()
            });
            if verdict == RoundVerdict::Working || self.start_blocks(self.resident.len(), state)? {
                continue;
            }
            if verdict == RoundVerdict::Repeating {
                state.report_endless_wait(&self.resident)?;
                return Err(state.never_ends());
            }
        }
        Ok(())
    }

    /// Returns whether any could be started.
    fn start_blocks(&mut self, wanted: usize, state: &mut LaunchState<'a>) -> Result<bool, Stop> {
        let before = self.resident.len();
        for number in self.unstarted.by_ref().take(wanted.min(self.most_resident - before)) {
            let mut block = self.spare.pop().unwrap_or_else(|| Block::new(state));
            block.start(number, state)?;
            self.resident.push(block);
            state.progress.note_new_blocks();
        }
        Ok(self.resident.len() > before)
    }
}
