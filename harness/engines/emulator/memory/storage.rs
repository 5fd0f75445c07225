//! Bytes, with what is known about each: which bits are undefined, and who touched it.

use rustc_hash::FxHashMap;

use super::MemoryAllowance;
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::definedness::UndefinedOrigin;
use crate::engines::emulator::check::order::ThreadId;
use crate::engines::emulator::check::race::Shadow;
use crate::engines::emulator::program::Site;
use crate::ground::words;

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
    pub origin: UndefinedOrigin,
}

impl Storage {
    /// The new bytes are undefined.
    pub fn grow(&mut self, size: usize, allowance: &mut MemoryAllowance) -> Result<(), Stop> {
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

    pub fn release(&mut self, allowance: &mut MemoryAllowance) {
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
        (
            words::read(&self.data, offset, size),
            words::read(&self.undefined, offset, size),
        )
    }

    #[inline]
    pub fn write(&mut self, offset: usize, size: usize, value: u64, undefined: u64) {
        words::write(&mut self.data, offset, size, value);
        words::write(&mut self.undefined, offset, size, undefined);
    }

    /// A narrow store keeps the size of a wider one that it replaces, whose other bytes may still be undefined.
    pub fn note_undefined_store(&mut self, offset: usize, store: UndefinedStore) {
        let noted = self.undefined_stores.entry(offset).or_insert(store);
        let size = noted.size.max(store.size);
        *noted = UndefinedStore { size, ..store };
    }

    /// The undefined values that a kernel stored and that are still there, by offset.
    pub fn remaining_undefined_stores(&self) -> Vec<(usize, UndefinedStore)> {
        let stores = self.undefined_stores.iter().map(|(&offset, &store)| (offset, store));
        let mut remaining: Vec<_> = stores
            .filter(|(offset, store)| self.read(*offset, store.size).1 != 0)
            .collect();
        remaining.sort_by_key(|(offset, _)| *offset);
        remaining
    }
}
