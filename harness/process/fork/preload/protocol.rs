//! What the runner and the preloaded library agree on. Both compile this file.

use core::ffi::CStr;

/// The variable that lists the initialisers to call before any fork, each followed by a blank.
pub const INITIALISERS: &CStr = c"WARPCHECK_INITIALISERS";

/// As the `count` of a request for a server: first move the code that commands have used to huge pages.
pub const PIN_HOT_PAGES: u32 = 1;

#[repr(C)]
pub struct Header {
    /// Of the arguments, the program among them.
    pub count: u32,
    /// Of the text that follows, in bytes.
    pub length: u32,
}
