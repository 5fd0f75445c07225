//! Watches what a tool's first commands need of the loader and the kernel, and does that once for the rest.

use core::ffi::{c_int, c_void};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::{bindings, c, hot_pages};

/// How many commands note what they needed.
const SAMPLES: u32 = 12;

pub unsafe fn watch() {
    let Some(samples) = c::map(size_of::<AtomicU32>(), c::MAP_SHARED) else {
        return;
    };
    // SAFETY: no other thread exists, and the handler gets the argument that it expects.
    unsafe {
        bindings::prepare();
        hot_pages::prepare();
        c::on_exit(record, samples);
    }
}

extern "C" fn record(_: c_int, samples: *mut c_void) {
    // SAFETY: `watch` has run, and fresh memory is a count of zero.
    unsafe {
        if (*samples.cast::<AtomicU32>()).fetch_add(1, Relaxed) < SAMPLES {
            bindings::record();
            hot_pages::record();
        }
    }
}

pub unsafe fn serve(hot_pages: u32) {
    // SAFETY: no other thread exists.
    unsafe {
        bindings::bind();
        hot_pages::pin(hot_pages);
    }
}
