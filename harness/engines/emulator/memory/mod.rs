//! The memory that outlasts a block: buffers, the module's variables and the heap. It also maps every address that is
//! not local to its buffer or variable.

pub mod addresses;
mod stack;
mod storage;

use std::collections::BTreeMap;

pub use self::addresses::Space;
use self::addresses::Spacer;
pub use self::stack::{LocalStack, MOST_LOCAL_BYTES};
pub use self::storage::{Storage, UndefinedStore};
use super::Stop;
use super::program::ModuleVariable;
use crate::ground::demangle::demangle;

/// What an H100 gives one block.
pub const MOST_SHARED_BYTES: usize = 227 << 10;

/// The register that points at the shared memory which a driver keeps for itself.
pub const RESERVED_SHARED: &str = "%reserved_smem_offset_1";

/// For all that one test's emulation holds, shadows included.
const MOST_BYTES: usize = 4 << 30;

/// CUDA's default.
const HEAP_BYTES: usize = 8 << 20;
const MOST_BUFFERS: usize = 256;
const MOST_ALLOCATIONS: usize = 1 << 24;

#[derive(Clone)]
pub struct MemoryRegion {
    pub name: String,
    pub space: Space,
    pub start: u64,
    pub size: usize,
    /// 1 where the type is not known.
    pub element_bytes: usize,
    /// An index into the storages of the memory or, for shared memory, of a block.
    pub slot: usize,
}

pub struct Memory {
    regions: BTreeMap<u64, MemoryRegion>,
    pub storages: Vec<Storage>,
    free_slots: Vec<usize>,
    pub shared_slots: usize,
    dynamic_shared: Option<u64>,
    buffers: Spacer,
    /// The addresses of the module's variables that the host uses as buffers.
    adopted: Vec<u64>,
    heap: Spacer,
    heap_used: usize,
    pub allowance: MemoryAllowance,
}

/// The bytes that may still be allocated.
pub struct MemoryAllowance(usize);

impl MemoryAllowance {
    pub fn take(&mut self, bytes: usize) -> Result<(), Stop> {
        let reason = || format!("emulating it needs more than {} GiB of memory", MOST_BYTES >> 30);
        self.0 = self.0.checked_sub(bytes).ok_or_else(|| Stop::Unsupported(reason()))?;
        Ok(())
    }

    pub fn give_back(&mut self, bytes: usize) {
        self.0 += bytes;
    }
}

impl Memory {
    pub fn new(variables: &[ModuleVariable]) -> Result<Self, Stop> {
        let mut memory = Self {
            regions: BTreeMap::new(),
            storages: Vec::new(),
            free_slots: Vec::new(),
            shared_slots: 0,
            dynamic_shared: None,
            buffers: Spacer::new(addresses::BUFFERS, MOST_BUFFERS),
            adopted: Vec::new(),
            heap: Spacer::new(addresses::HEAP, MOST_ALLOCATIONS),
            heap_used: 0,
            allowance: MemoryAllowance(MOST_BYTES),
        };
        for variable in variables {
            let size = variable.size.unwrap_or_default();
            if variable.size.is_none() {
                memory.dynamic_shared = Some(variable.address);
            }
            let slot = memory.add(&variable.name, variable.address, size, 1)?;
            if variable.space != Space::Shared {
                memory.storages[slot].fill(&variable.initial);
            }
        }
        Ok(memory)
    }

    /// The new storage is undefined.
    fn add(&mut self, name: &str, start: u64, size: usize, element_bytes: usize) -> Result<usize, Stop> {
        let space = Space::of(start);
        let slot = if space == Space::Shared {
            self.shared_slots += 1;
            self.shared_slots - 1
        } else {
            let slot = self.free_slots.pop().unwrap_or(self.storages.len());
            if slot == self.storages.len() {
                self.storages.push(Storage::default());
            }
            self.storages[slot].grow(size, &mut self.allowance)?;
            slot
        };
        let region = MemoryRegion {
            name: name.to_owned(),
            space,
            start,
            size,
            element_bytes,
            slot,
        };
        self.regions.insert(start, region);
        Ok(slot)
    }

    pub fn add_buffer(
        &mut self,
        name: &str,
        element_bytes: usize,
        contents: &[u8],
        is_written: bool,
    ) -> Result<u64, Stop> {
        let too_many = || Stop::Unsupported(format!("the emulator takes at most {MOST_BUFFERS} buffers"));
        let start = self.buffers.place(contents.len()).ok_or_else(too_many)?;
        let slot = self.add(name, start, contents.len(), element_bytes)?;
        let storage = &mut self.storages[slot];
        storage.data.copy_from_slice(contents);
        if is_written {
            storage.undefined.fill(0);
        }
        Ok(start)
    }

    /// The variable at `start` counts as a buffer from now on.
    pub fn adopt(&mut self, start: u64) {
        self.adopted.push(start);
    }

    /// Null once the heap is full. An address is never handed out twice, so a use after `free` is seen.
    pub fn malloc(&mut self, size: usize) -> Result<u64, Stop> {
        if size > HEAP_BYTES - self.heap_used {
            return Ok(0);
        }
        let too_many = || {
            Stop::Unsupported(format!(
                "the emulator takes at most {MOST_ALLOCATIONS} calls of `malloc`"
            ))
        };
        let start = self.heap.place(size).ok_or_else(too_many)?;
        self.allowance.take(size_of::<(MemoryRegion, Storage)>())?;
        self.add("malloc", start, size, 1)?;
        self.heap_used += size;
        Ok(start)
    }

    /// Returns whether `address` was the start of a live allocation.
    pub fn free(&mut self, address: u64) -> bool {
        if !addresses::HEAP.contains(&address) {
            return false;
        }
        let Some(region) = self.regions.remove(&address) else {
            return false;
        };
        self.allowance.give_back(size_of::<(MemoryRegion, Storage)>());
        self.storages[region.slot].release(&mut self.allowance);
        self.free_slots.push(region.slot);
        self.heap_used -= region.size;
        true
    }

    pub fn size_dynamic_shared(&mut self, size: usize) {
        if let Some(region) = self.dynamic_shared.and_then(|start| self.regions.get_mut(&start)) {
            region.size = size;
        }
    }

    /// The last region that starts at or before `address`.
    #[inline]
    pub fn region_before(&self, address: u64) -> Option<&MemoryRegion> {
        self.regions.range(..=address).next_back().map(|(_, region)| region)
    }

    /// The region that a stray address most likely came from.
    pub fn nearest_region(&self, address: u64) -> Option<&MemoryRegion> {
        let after = self.regions.range(address..).next().map(|(_, region)| region);
        let candidates = self.region_before(address).into_iter().chain(after);
        let in_space = candidates.filter(|region| region.space == Space::of(address));
        in_space.min_by_key(|region| region.start.abs_diff(address))
    }

    pub fn buffers(&self) -> impl Iterator<Item = &MemoryRegion> {
        let allocated = self.regions.range(addresses::BUFFERS).map(|(_, region)| region);
        allocated.chain(self.adopted.iter().map(|start| &self.regions[start]))
    }

    pub fn contents(&self, start: u64) -> &[u8] {
        &self.storages[self.regions[&start].slot].data
    }

    pub fn storage_at(&mut self, start: u64) -> &mut Storage {
        &mut self.storages[self.regions[&start].slot]
    }

    /// All that a launch did comes before the next, so its accesses can be forgotten.
    pub fn end_launch(&mut self) {
        self.allowance = MemoryAllowance(MOST_BYTES);
        for storage in &mut self.storages {
            storage.shadow = Default::default();
            self.allowance.0 = self.allowance.0.saturating_sub(storage.bytes());
        }
    }
}

impl MemoryRegion {
    /// Such as `x[3]`, or "byte 12 of `tile`".
    pub fn describe(&self, offset: i64) -> String {
        if self.element_bytes > 1 {
            return format!("`{}[{}]`", self.name, offset.div_euclid(self.element_bytes as i64));
        }
        format!("byte {offset} of {}", self.title())
    }

    pub fn title(&self) -> String {
        if addresses::HEAP.contains(&self.start) {
            return "a block from `malloc`".to_owned();
        }
        // LLVM adds such a suffix to each part of a variable that it splits.
        let symbol = self.name.split("_$_").next().unwrap_or_default();
        format!("`{}`", demangle(symbol).unwrap_or(self.name.clone()))
    }
}
