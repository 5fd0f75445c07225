//! One thread's local memory. Each live variable has a slot of the local window to itself.

use super::addresses::LOCALS;
use super::{MemoryAllowance, Storage};
use crate::engines::emulator::Stop;
use crate::engines::emulator::program::Site;

/// CUDA's limit for one thread.
pub const MOST_LOCAL_BYTES: usize = 512 << 10;

/// Room before a variable, so that an access just before it is still in its slot.
const LEAD: u64 = 1024;
const SLOT_BYTES: u64 = MOST_LOCAL_BYTES as u64 + 3 * LEAD;
const SLOTS: usize = ((LOCALS.end - LOCALS.start) / SLOT_BYTES) as usize;

#[derive(Default)]
pub struct LocalStack {
    pub storage: Storage,
    variables: Vec<LocalVariable>,
}

#[derive(Clone, Copy)]
pub struct LocalVariable {
    /// In the stack's storage.
    pub start: usize,
    pub size: usize,
    /// The instruction that made it, which has its name.
    pub site: Site,
}

impl LocalStack {
    pub fn height(&self) -> usize {
        self.variables.len()
    }

    /// Returns the variable's address, or `None` if the stack is full.
    pub fn push(&mut self, size: usize, site: Site, allowance: &mut MemoryAllowance) -> Result<Option<u64>, Stop> {
        let start = self.storage.data.len();
        if self.height() == SLOTS || size > MOST_LOCAL_BYTES - start {
            return Ok(None);
        }
        self.storage.grow(start + size, allowance)?;
        let address = LOCALS.start + self.height() as u64 * SLOT_BYTES + LEAD;
        self.variables.push(LocalVariable { start, size, site });
        Ok(Some(address))
    }

    #[inline]
    pub fn lower_to(&mut self, height: usize) {
        if let Some(first) = self.variables.get(height) {
            self.storage.shrink(first.start);
            self.variables.truncate(height);
        }
    }

    /// The variable in whose slot a local address is, and the offset from its start.
    #[inline]
    pub fn find(&self, address: u64) -> Option<(LocalVariable, i64)> {
        let inside = address - LOCALS.start;
        let variable = self.variables.get((inside / SLOT_BYTES) as usize)?;
        Some((*variable, (inside % SLOT_BYTES) as i64 - LEAD as i64))
    }
}
