//! Sets up the allocator for forks, whose time goes mostly into page faults.

use core::ffi::{c_int, c_void};

use crate::c::{self, HUGE};

/// Options of `mallopt`.
const TRIM_THRESHOLD: c_int = -1;
const TOP_PAD: c_int = -2;
const MOST_MAPPINGS: c_int = -4;
const MOST_ARENAS: c_int = -8;

const USUAL_MOST_MAPPINGS: c_int = 65536;
/// What the allocator keeps with each block.
const OVERHEAD: usize = 8;
const SMALLEST_BLOCK: usize = 32;

/// Another allocator would start up, and perhaps start threads, at our own calls, which no trial watches.
pub fn is_glibcs() -> bool {
    let home = |function: *const c_void| {
        let mut place = c::Place::default();
        // SAFETY: the address is only looked up.
        unsafe { c::dladdr(function, &raw mut place) };
        place.base
    };
    home(c::malloc as *const c_void) == home(c::_Fork as *const c_void)
}

pub unsafe fn prepare() {
    // SAFETY: no other thread exists.
    unsafe {
        // A short-lived process gains nothing from growing its heap in small steps, or from giving any back.
        c::mallopt(TOP_PAD, 16 << 20);
        c::mallopt(TRIM_THRESHOLD, 256 << 20);
        // Each thread that took an arena of its own would clear a huge page for it.
        c::mallopt(MOST_ARENAS, 1);
        // The libraries left the heap in small pages. Using those up lets each fork start on a huge page of its own.
        let end = c::sbrk(0) as usize;
        let top = end - c::mallinfo2().top_size;
        let rest = (end.next_multiple_of(HUGE) - top).saturating_sub(SMALLEST_BLOCK + OVERHEAD);
        c::mallopt(MOST_MAPPINGS, 0);
        core::hint::black_box(c::malloc(rest));
        c::mallopt(MOST_MAPPINGS, USUAL_MOST_MAPPINGS);
    }
}
