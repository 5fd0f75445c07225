//! Bytes, with what is known about each: which bits are undefined, and who touched it.

use rustc_hash::FxHashMap;

use super::Allowance;
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::definedness::Origin;
use crate::engines::emulator::check::order::ThreadId;
use crate::engines::emulator::check::race::Shadow;
use crate::engines::emulator::program::Site;

#[derive(Default)]
pub struct Storage {
    pub data: Vec<u8>,
    /// A bit for each bit of the data.
    pub undefined: Vec<u8>,
    /// By offset. An entry is out of date where the bytes have since become defined.
    pub undefined_stores: FxHashMap<usize, UndefinedStore>,
    pub shadow: Shadow,
}

#[derive(Clone, Copy)]
pub struct UndefinedStore {
    pub site: Site,
    pub thread: ThreadId,
    pub size: usize,
    pub origin: Origin,
}

impl Storage {
    /// The new bytes are undefined.
    pub fn grow(&mut self, size: usize, allowance: &mut Allowance) -> Result<(), Stop> {
        if size > self.data.capacity() {
            allowance.take((size - self.data.capacity()).saturating_mul(2))?;
        }
        self.data.resize(size, 0);
        self.undefined.resize(size, !0);
        Ok(())
    }

    pub fn shrink(&mut self, size: usize) {
        self.data.truncate(size);
        self.undefined.truncate(size);
        if !self.undefined_stores.is_empty() {
            self.undefined_stores.retain(|&offset, _| offset < size);
        }
    }

    pub fn bytes(&self) -> usize {
        2 * self.data.len() + self.shadow.bytes()
    }

    pub fn release(&mut self, allowance: &mut Allowance) {
        allowance.give_back(self.bytes());
        *self = Self::default();
    }

    /// Defines every byte: as `start` has them, and then as zero.
    pub fn fill(&mut self, start: &[u8]) {
        let length = start.len().min(self.data.len());
        self.data.fill(0);
        self.data[..length].copy_from_slice(&start[..length]);
        self.undefined.fill(0);
    }

    /// The value and its undefined bits. `size` is 1, 2, 4 or 8.
    #[inline]
    pub fn read(&self, offset: usize, size: usize) -> (u64, u64) {
        (get(&self.data, offset, size), get(&self.undefined, offset, size))
    }

    #[inline]
    pub fn write(&mut self, offset: usize, size: usize, value: u64, undefined: u64) {
        put(&mut self.data, offset, size, value);
        put(&mut self.undefined, offset, size, undefined);
    }

    /// The first undefined value that a kernel stored and that is still there.
    pub fn first_undefined_store(&self) -> Option<(usize, UndefinedStore)> {
        let stores = self.undefined_stores.iter().map(|(&offset, &store)| (offset, store));
        let remaining = stores.filter(|(offset, store)| self.read(*offset, store.size).1 != 0);
        remaining.min_by_key(|(offset, _)| *offset)
    }
}

/// Each size has its own arm, so that the copy is one instruction and not a call.
#[inline]
fn get(bytes: &[u8], offset: usize, size: usize) -> u64 {
    let mut word = [0; 8];
    match size {
        1 => word[0] = bytes[offset],
        2 => word[..2].copy_from_slice(&bytes[offset..offset + 2]),
        4 => word[..4].copy_from_slice(&bytes[offset..offset + 4]),
        _ => word.copy_from_slice(&bytes[offset..offset + 8]),
    }
    u64::from_le_bytes(word)
}

#[inline]
fn put(bytes: &mut [u8], offset: usize, size: usize, value: u64) {
    let word = value.to_le_bytes();
    match size {
        1 => bytes[offset] = word[0],
        2 => bytes[offset..offset + 2].copy_from_slice(&word[..2]),
        4 => bytes[offset..offset + 4].copy_from_slice(&word[..4]),
        _ => bytes[offset..offset + 8].copy_from_slice(&word),
    }
}
