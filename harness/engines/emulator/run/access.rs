//! One lane's access to memory: finding the bytes, with the checks of bounds, alignment and state space, and then
//! reading or writing them, with the check for races.

use super::Turn;
use super::registers::Value;
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::definedness::UndefinedOrigin;
use crate::engines::emulator::check::order::ThreadId;
use crate::engines::emulator::check::race::{Access, AccessKind, Stamp};
use crate::engines::emulator::lanes::{LaneSet, Lanes};
use crate::engines::emulator::memory::addresses::{self, from_generic, to_generic};
use crate::engines::emulator::memory::{MOST_SHARED_BYTES, Space, Storage, UndefinedStore};
use crate::engines::emulator::program::{Address, Scope};
use crate::engines::emulator::types::low_bits;

/// Whose storage has the bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Global(usize),
    ReadOnly(usize),
    Shared(usize),
    Local,
}

#[derive(Clone, Copy)]
pub struct MemoryPlace {
    pub home: Home,
    pub offset: usize,
    /// Not generic.
    pub address: u64,
}

#[derive(Clone, Copy)]
pub struct KnownRegion {
    /// The state space of the instruction that found it, and its start as that instruction spells it.
    space: Space,
    spelt_start: u64,
    size: u64,
    first_byte: MemoryPlace,
}

/// What an instruction wants of memory.
#[derive(Clone, Copy)]
pub struct WantedAccess {
    pub space: Space,
    pub size: usize,
    pub alignment: usize,
    pub kind: AccessKind,
}

/// How an access stands towards those of other threads.
#[derive(Clone, Copy)]
pub struct Manner {
    pub kind: AccessKind,
    pub scope: Scope,
    pub observes: bool,
    pub is_copy: bool,
}

impl MemoryPlace {
    #[inline]
    pub fn plus(self, bytes: usize) -> Self {
        Self {
            offset: self.offset + bytes,
            address: self.address + bytes as u64,
            ..self
        }
    }
}

impl WantedAccess {
    pub fn aligned(space: Space, size: usize, kind: AccessKind) -> Self {
        Self {
            space,
            size,
            alignment: size,
            kind,
        }
    }
}

impl Manner {
    pub fn new(kind: AccessKind, scope: Scope) -> Self {
        Self {
            kind,
            scope,
            observes: kind == AccessKind::Read && scope != Scope::Weak,
            is_copy: false,
        }
    }
}

impl Turn<'_, '_> {
    #[inline]
    pub fn addresses(&mut self, address: &Address, lanes: LaneSet) -> Result<Lanes, Stop> {
        self.require_defined(address.base, lanes, "an address")?;
        let mut addresses = *self.warp.registers.values(address.base);
        for base in &mut addresses {
            *base = base.wrapping_add_signed(address.offset) & address.mask;
        }
        Ok(addresses)
    }

    /// `None` if the access is faulty and the fault is waived. Such a read gives zero, and such a write is dropped.
    #[inline(always)]
    pub fn locate(&mut self, lane: usize, address: u64, wanted: WantedAccess) -> Result<Option<MemoryPlace>, Stop> {
        if let Some(known) = &self.known_region {
            let offset = address.wrapping_sub(known.spelt_start);
            let is_inside = offset < known.size && offset + wanted.size as u64 <= known.size;
            if is_inside && known.space == wanted.space && address & (wanted.alignment as u64 - 1) == 0 {
                return Ok(Some(known.first_byte.plus(offset as usize)));
            }
        }
        self.search(lane, address, wanted)
    }

    #[inline(never)]
    fn search(&mut self, lane: usize, spelt: u64, wanted: WantedAccess) -> Result<Option<MemoryPlace>, Stop> {
        let address = from_generic(spelt);
        let Some((place, size)) = self.find(lane, address, wanted.size)? else {
            return self.report_stray(lane, spelt, wanted).map(|()| None);
        };
        let space = Space::of(address);
        let is_spelt_right = match wanted.space {
            Space::Generic => spelt == to_generic(address),
            declared => spelt == address && declared == space,
        };
        let is_allowed = match place.home {
            Home::ReadOnly(_) => wanted.kind == AccessKind::Read,
            Home::Local => wanted.kind != AccessKind::Update,
            Home::Global(_) | Home::Shared(_) => true,
        };
        if !is_spelt_right || !is_allowed {
            return self
                .report_wrong_space(lane, spelt, wanted, is_spelt_right)
                .map(|()| None);
        }
        if address & (wanted.alignment as u64 - 1) != 0 {
            self.report_misaligned(lane, address, wanted)?;
        } else if matches!(place.home, Home::Global(_) | Home::Shared(_)) {
            let before = place.offset as u64;
            self.known_region = Some(KnownRegion {
                space: wanted.space,
                spelt_start: spelt - before,
                size: size as u64,
                first_byte: MemoryPlace {
                    home: place.home,
                    offset: 0,
                    address: address - before,
                },
            });
        }
        Ok(Some(place))
    }

    /// The place of these bytes if one buffer or variable has them all, and its size.
    #[inline]
    fn find(&mut self, lane: usize, address: u64, size: usize) -> Result<Option<(MemoryPlace, usize)>, Stop> {
        if addresses::LOCALS.contains(&address) {
            let found = self.warp.stacks[lane].find(address);
            let inside = found.filter(|(variable, offset)| *offset >= 0 && *offset as usize + size <= variable.size);
            return Ok(inside.map(|(variable, offset)| {
                let offset = variable.start + offset as usize;
                (
                    MemoryPlace {
                        home: Home::Local,
                        offset,
                        address,
                    },
                    variable.size,
                )
            }));
        }
        let memory = &mut *self.launch.memory;
        let Some(region) = memory.region_before(address) else {
            return Ok(None);
        };
        let (offset, total, slot) = ((address - region.start) as usize, region.size, region.slot);
        if offset.saturating_add(size) > total {
            return Ok(None);
        }
        let home = match region.space {
            Space::Global => Home::Global(slot),
            Space::Shared => Home::Shared(slot),
            _ => Home::ReadOnly(slot),
        };
        if home == Home::Shared(slot) && self.block.shared[slot].data.is_empty() {
            let used: usize = self.block.shared.iter().map(|storage| storage.data.len()).sum();
            if used.saturating_add(total) > MOST_SHARED_BYTES {
                return Err(Stop::failure(format!(
                    "no GPU takes this launch: a block uses more than {MOST_SHARED_BYTES} bytes of shared memory"
                )));
            }
            self.block.shared[slot].grow(total, &mut memory.allowance)?;
        }
        Ok(Some((MemoryPlace { home, offset, address }, total)))
    }

    #[inline(always)]
    pub fn storage(&mut self, lane: usize, home: Home) -> &mut Storage {
        match home {
            Home::Global(slot) | Home::ReadOnly(slot) => &mut self.launch.memory.storages[slot],
            Home::Shared(slot) => &mut self.block.shared[slot],
            Home::Local => &mut self.warp.stacks[lane].storage,
        }
    }

    /// Reads with no check for races.
    #[inline(always)]
    pub fn peek(&mut self, lane: usize, place: MemoryPlace, size: usize) -> Value {
        let site = self.site;
        let storage = self.storage(lane, place.home);
        let (bits, undefined) = storage.read(place.offset, size);
        if undefined == 0 {
            return Value::defined(bits);
        }
        let unwritten = UndefinedOrigin::Memory {
            site,
            address: place.address,
        };
        let stored = storage.undefined_stores.get(&place.offset);
        Value {
            bits,
            undefined,
            origin: stored.map_or(unwritten, |store| store.origin),
        }
    }

    #[inline(always)]
    pub fn read(&mut self, lane: usize, place: MemoryPlace, size: usize, scope: Scope) -> Result<Value, Stop> {
        self.check_race(lane, place, size, Manner::new(AccessKind::Read, scope), false)?;
        Ok(self.peek(lane, place, size))
    }

    #[inline(always)]
    pub fn write(
        &mut self,
        lane: usize,
        place: MemoryPlace,
        size: usize,
        value: Value,
        manner: Manner,
    ) -> Result<(), Stop> {
        let mask = low_bits(8 * size as u32);
        let new = (value.bits & mask, value.undefined & mask);
        let store = UndefinedStore {
            site: self.site,
            thread: ThreadId {
                warp: self.warp.order.id,
                lane,
            },
            size,
            origin: value.origin,
        };
        let storage = self.storage(lane, place.home);
        let is_same_value = storage.read(place.offset, size) == new;
        storage.write(place.offset, size, new.0, new.1);
        if new.1 != 0 {
            storage.note_undefined_store(place.offset, store);
        }
        if place.home != Home::Local && !is_same_value {
            self.launch.progress.changes += 1;
        }
        self.check_race(
            lane,
            place,
            size,
            manner,
            is_same_value && manner.kind == AccessKind::Write,
        )
    }

    #[inline(always)]
    pub fn check_race(
        &mut self,
        lane: usize,
        place: MemoryPlace,
        size: usize,
        manner: Manner,
        is_same_value: bool,
    ) -> Result<(), Stop> {
        let memory = &mut *self.launch.memory;
        let storage = match place.home {
            Home::Global(slot) => &mut memory.storages[slot],
            Home::Shared(slot) => &mut self.block.shared[slot],
            Home::ReadOnly(_) | Home::Local => return Ok(()),
        };
        // A misaligned access that was waived needs cells as small as its alignment.
        let cell_bytes = 1 << (size | place.offset).trailing_zeros();
        storage
            .shadow
            .prepare(cell_bytes, storage.data.len(), &mut memory.allowance)?;
        let time = if manner.is_copy {
            self.warp.copies.time(lane)
        } else {
            self.block.order.time
        };
        let stamp = Stamp::new(self.warp.order.id, lane, time, self.site, manner.kind, manner.scope);
        let access = Access {
            stamp,
            is_same_value,
            observes: manner.observes,
            block: &self.block.order,
            warp: &self.warp.order,
        };
        match storage.shadow.record(place.offset, size, &access) {
            Some(earlier) => self.launch.report_race(earlier, stamp, place.address),
            None => Ok(()),
        }
    }
}
