//! Moves the parts of the tool's code that commands really use to huge pages.
//!
//! A fork inherits no mappings of a file, so each command faults its code in again, a few pages at a time, and that
//! is most of its system time. An anonymous huge page is inherited, as a single entry.

use core::ffi::{c_int, c_void};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::c::{self, HUGE, PAGE};

const MOST_CHUNKS: usize = 512;

/// Lives in memory that all forks share.
struct PageUsage {
    samples: AtomicU32,
    pages: [AtomicU32; MOST_CHUNKS],
}

struct Chunk {
    start: usize,
    protection: c_int,
}

static mut USAGE: Option<&PageUsage> = None;
static mut CHUNKS: [Chunk; MOST_CHUNKS] = [const {
    Chunk {
        start: 0,
        protection: 0,
    }
}; MOST_CHUNKS];
static mut CHUNK_COUNT: usize = 0;

/// Lists the aligned chunks of every segment that is never written again.
pub unsafe fn prepare() {
    unsafe extern "C" fn visit(object: &c::LoadedObject, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: there is one thread.
        unsafe {
            for segment in object.segments() {
                let is_read_only = segment.kind == c::PT_LOAD && segment.flags & c::PF_W == 0;
                if !is_read_only && segment.kind != c::PT_GNU_RELRO {
                    continue;
                }
                let protection = c::PROT_READ | if segment.flags & c::PF_X == 0 { 0 } else { c::PROT_EXEC };
                let start = object.base + segment.address;
                let whole_chunks = start.div_ceil(HUGE)..(start + segment.file_size) / HUGE;
                for index in whole_chunks.take(MOST_CHUNKS - CHUNK_COUNT) {
                    CHUNKS[CHUNK_COUNT] = Chunk {
                        start: index * HUGE,
                        protection,
                    };
                    CHUNK_COUNT += 1;
                }
            }
        }
        0
    }
    // SAFETY: fresh memory is zero, which is a valid `PageUsage`.
    unsafe {
        if c::getpagesize() as usize == PAGE {
            c::dl_iterate_phdr(visit, null_mut());
            USAGE = c::map(size_of::<PageUsage>(), c::MAP_SHARED).map(|memory| &*memory.cast());
        }
    }
}

/// Notes which pages this command has mapped.
pub unsafe fn record() {
    // SAFETY: the statics are not written after `prepare`, and the buffer has the size that is read.
    unsafe {
        let Some(usage) = USAGE else { return };
        usage.samples.fetch_add(1, Relaxed);
        let page_map = c::open(c"/proc/self/pagemap".as_ptr(), 0);
        for (chunk, pages) in chunks().iter().zip(&usage.pages) {
            let mut entries = [0_u64; HUGE / PAGE];
            c::pread(
                page_map,
                entries.as_mut_ptr().cast(),
                size_of_val(&entries),
                (chunk.start / PAGE * 8) as i64,
            );
            // The top bit says that the page is present.
            pages.fetch_add(entries.iter().map(|entry| (entry >> 63) as u32).sum(), Relaxed);
        }
        c::close(page_map);
    }
}

/// Replaces a chunk by a copy of itself if the average command maps `hot_pages` of its pages.
/// Where the system gives no huge pages, nothing changes.
pub unsafe fn pin(hot_pages: u32) {
    // SAFETY: a copy has the same bytes and protection as the chunk, and takes its place in one step.
    unsafe {
        let Some(usage) = USAGE else { return };
        let least = hot_pages * usage.samples.load(Relaxed).max(1);
        for (&Chunk { start, protection }, pages) in chunks().iter().zip(&usage.pages) {
            if pages.load(Relaxed) < least {
                continue;
            }
            // A later round is to leave it alone.
            pages.store(0, Relaxed);
            let Some(room) = c::map(2 * HUGE, c::MAP_PRIVATE) else {
                return;
            };
            let copy = room.byte_add(room.cast::<u8>().align_offset(HUGE));
            c::madvise(copy, HUGE, c::MADV_HUGEPAGE);
            core::ptr::copy_nonoverlapping(start as *const u8, copy.cast(), HUGE);
            // In small pages the copy would make every fork slower.
            let is_pinned = c::madvise(copy, HUGE, c::MADV_COLLAPSE) == 0
                && c::mprotect(copy, HUGE, protection) == 0
                && c::mremap(copy, HUGE, HUGE, c::MREMAP_MAYMOVE_FIXED, start) as usize == start;
            c::munmap(room, 2 * HUGE);
            if !is_pinned {
                return;
            }
        }
    }
}

fn chunks() -> &'static [Chunk] {
    // SAFETY: only `prepare` writes these, before anything reads them.
    unsafe { core::slice::from_raw_parts((&raw const CHUNKS).cast(), CHUNK_COUNT) }
}
