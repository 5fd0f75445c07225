//! Runs PTX on the CPU, and finds the faults that a GPU hides.
//!
//! `decode` turns a module into a `program`, with `arithmetic` for what only computes. `run` executes it a warp at a
//! time on `memory`, and asks the checkers in `check` as it goes.
//!
//! May depend on `ground`, and on `inspect` for its reader of PTX. Knows nothing of tests or of their directives.

mod arithmetic;
mod check;
mod decode;
mod fault;
mod fragment;
mod lanes;
mod memory;
mod modifiers;
mod program;
#[cfg(test)]
mod recorded;
mod run;
mod types;

use std::time::Instant;

pub use self::fault::RULE_NAMES;
use self::memory::{Memory, Space};
use self::program::Program;
use crate::ground::diagnostic::Diagnostic;

/// A loaded module with its memory, which lasts from one launch to the next.
pub struct Emulator<'a> {
    program: Program,
    memory: Memory,
    terms: Terms<'a>,
    printed: String,
}

#[derive(Clone, Copy)]
pub struct Terms<'a> {
    /// What messages call the PTX.
    pub module_name: &'a str,
    /// For one launch. An instruction counts once for each warp that runs it.
    pub instruction_limit: u64,
    pub deadline: Option<Instant>,
    /// Takes a rule's name and the subject of a fault.
    pub is_waived: &'a dyn Fn(&str, &str) -> bool,
}

pub struct KernelLaunch<'a> {
    pub kernel: &'a str,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: usize,
    pub arguments: &'a [Vec<u8>],
}

/// Why a launch did not end well.
#[derive(Debug)]
pub enum Stop {
    Failed(Box<Diagnostic>),
    /// It needs what the emulator lacks, or is past a limit.
    Unsupported(String),
    TimedOut,
}

impl Stop {
    fn failure(title: impl Into<String>) -> Self {
        Self::Failed(Box::new(Diagnostic::new(title)))
    }
}

impl<'a> Emulator<'a> {
    pub fn load(ptx: &[u8], terms: Terms<'a>) -> Result<Self, Stop> {
        let program = decode::decode(&String::from_utf8_lossy(ptx))?;
        Ok(Self {
            memory: Memory::new(&program.variables)?,
            program,
            terms,
            printed: String::new(),
        })
    }

    /// Returns the buffer's address. Unless it `is_written`, a kernel that reads it gets undefined values.
    pub fn allocate(
        &mut self,
        name: &str,
        element_bytes: usize,
        contents: &[u8],
        is_written: bool,
    ) -> Result<u64, Stop> {
        self.memory.add_buffer(name, element_bytes, contents, is_written)
    }

    /// Takes a variable in global or constant memory as a buffer. Returns its address and its size.
    pub fn adopt_variable(&mut self, name: &str) -> Option<(u64, usize)> {
        let mut variables = self.program.variables.iter();
        let found = variables.find(|it| it.name == name && matches!(it.space, Space::Global | Space::Constant))?;
        self.memory.adopt(found.address);
        Some((found.address, found.size?))
    }

    /// Fills the buffer or variable that starts at `address`.
    pub fn write(&mut self, address: u64, contents: &[u8]) {
        self.memory.storage_at(address).fill(contents);
    }

    pub fn launch(&mut self, launch: &KernelLaunch) -> Result<(), Stop> {
        run::launch(&self.program, &mut self.memory, self.terms, launch, &mut self.printed)
    }

    /// The contents of the buffer that starts at `address`.
    pub fn read(&self, address: u64) -> &[u8] {
        self.memory.contents(address)
    }

    /// The end of what the kernels have printed.
    pub fn printed(&self) -> &str {
        &self.printed
    }
}
