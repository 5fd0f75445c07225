//! Binds, once and for all forks, the functions that commands call in other libraries.
//!
//! The loader looks each one up at its first call, which a fork would do again. `LD_BIND_NOW` would spare that, but
//! would also make `dlopen` refuse a plugin that names a function it never calls.

use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::c;

const MOST_SLOTS: usize = 1 << 16;
const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_JMPREL: usize = 23;
const JUMP_SLOT: u32 = if cfg!(target_arch = "x86_64") { 7 } else { 1026 };

/// An entry of a table of functions' addresses. This record of it is in memory that all forks share.
struct Slot {
    place: *mut usize,
    name: *const c_char,
    at_start: usize,
    /// What a command's loader put there, or zero.
    bound: AtomicUsize,
}

static mut SLOTS: *mut Slot = core::ptr::dangling_mut();
static mut SLOT_COUNT: usize = 0;

pub unsafe fn prepare() {
    let Some(table) = c::map(MOST_SLOTS * size_of::<Slot>(), c::MAP_SHARED) else {
        return;
    };
    // SAFETY: there is one thread.
    unsafe {
        SLOTS = table.cast();
        c::dl_iterate_phdr(list_slots, null_mut());
    }
}

unsafe extern "C" fn list_slots(object: &c::LoadedObject, _: usize, _: *mut c_void) -> c_int {
    // SAFETY: the loader has used the same tables, and has made their addresses absolute.
    unsafe {
        let tables = [DT_JMPREL, DT_PLTRELSZ, DT_SYMTAB, DT_STRTAB].map(|tag| dynamic_value(object, tag));
        let [Some(relocations), Some(size), Some(symbols), Some(names)] = tables else {
            return 0;
        };
        let count = size / size_of::<c::Relocation>();
        for relocation in core::slice::from_raw_parts(relocations as *const c::Relocation, count) {
            if relocation.kind != JUMP_SLOT || SLOT_COUNT == MOST_SLOTS {
                continue;
            }
            let symbol = &*(symbols as *const c::Symbol).add(relocation.symbol as usize);
            let place = (object.base + relocation.offset) as *mut usize;
            SLOTS.add(SLOT_COUNT).write(Slot {
                place,
                name: (names + symbol.name as usize) as *const c_char,
                at_start: *place,
                bound: AtomicUsize::new(0),
            });
            SLOT_COUNT += 1;
        }
    }
    0
}

/// `None` too where the table is read-only, as the loader then leaves its addresses relative.
unsafe fn dynamic_value(object: &c::LoadedObject, tag: usize) -> Option<usize> {
    let is_table = |segment: &&c::Segment| segment.kind == c::PT_DYNAMIC && segment.flags & c::PF_W != 0;
    let segment = object.segments().iter().find(is_table)?;
    let start = (object.base + segment.address) as *const [usize; 2];
    // SAFETY: the segment is loaded, and holds pairs of a tag and a value.
    let entries = unsafe { core::slice::from_raw_parts(start, segment.file_size / size_of::<[usize; 2]>()) };
    let [_, value] = entries.iter().find(|[other, _]| *other == tag)?;
    Some(*value)
}

/// Notes what the loader has bound for this command.
pub unsafe fn record() {
    for slot in slots() {
        // SAFETY: a library that was loaded at the start is never unloaded.
        let now = unsafe { slot.place.read_volatile() };
        if now != slot.at_start {
            slot.bound.store(now, Relaxed);
        }
    }
}

pub unsafe fn bind() {
    // SAFETY: a command has written the same place, so it is writable.
    unsafe {
        for slot in slots() {
            let bound = slot.bound.swap(0, Relaxed);
            // The function must be here too, and not in a plugin that the command loaded.
            if bound != 0 && bound == c::dlsym(c::RTLD_DEFAULT, slot.name) as usize {
                *slot.place = bound;
            }
        }
        // No command may find the message of a search that failed here.
        while !c::dlerror().is_null() {}
    }
}

fn slots() -> &'static [Slot] {
    // SAFETY: only `prepare` writes these, before anything reads them.
    unsafe { core::slice::from_raw_parts(SLOTS, SLOT_COUNT) }
}
