//! Turns the environment that a tool was loaded in into that of a command.

use core::ffi::{CStr, c_char};
use core::ptr::null_mut;

use crate::c;
use crate::protocol::{COMMAND_VARIABLES, LOADER_VARIABLES, LONGEST_COMMAND};

/// Where the value of each of [`COMMAND_VARIABLES`] is, at the start of a page. Null if the variable is not set.
static mut VALUES: [*mut c_char; COMMAND_VARIABLES.len()] = [null_mut(); COMMAND_VARIABLES.len()];

/// The two lists that the kernel put after the arguments.
static mut VARIABLES: *mut *mut c_char = null_mut();
static mut AUXILIARY: *mut *mut c_char = null_mut();

/// glibc has yet to set up `environ`, so the list is edited in place.
pub unsafe fn prepare(env: *mut *mut c_char) {
    // SAFETY: the list holds C strings, and ends in a null pointer.
    unsafe {
        let mut from = env;
        let mut to = env;
        while !(*from).is_null() {
            let name = CStr::from_ptr(*from).to_bytes().split(|&byte| byte == b'=').next();
            if let Some(index) = COMMAND_VARIABLES.iter().position(|own| name == Some(own.as_bytes())) {
                *from = make_room_for_value(index, *from);
            }
            if !LOADER_VARIABLES
                .iter()
                .any(|(hidden, _)| name == Some(hidden.as_bytes()))
            {
                *to = *from;
                to = to.add(1);
            }
            from = from.add(1);
        }
        *to = null_mut();
        VARIABLES = env;
        AUXILIARY = from.add(1);
    }
}

pub unsafe fn variables() -> &'static [*mut c_char] {
    // SAFETY: the list ends in a null pointer.
    unsafe { core::slice::from_raw_parts(VARIABLES, length_before_null(VARIABLES, 1)) }
}

/// With the entry that ends it.
pub unsafe fn auxiliary_vector() -> &'static [*mut c_char] {
    // SAFETY: the list is of pairs, and the last starts with zero.
    unsafe { core::slice::from_raw_parts(AUXILIARY, length_before_null(AUXILIARY, 2) + 2) }
}

unsafe fn length_before_null(list: *const *mut c_char, step: usize) -> usize {
    let mut length = 0;
    // SAFETY: the caller's list has such an end.
    while !unsafe { *list.add(length) }.is_null() {
        length += step;
    }
    length
}

/// Copies `NAME=` to the end of a page, so that the value has pages of its own.
unsafe fn make_room_for_value(index: usize, entry: *const c_char) -> *mut c_char {
    let page = c::getpagesize() as usize;
    let length = COMMAND_VARIABLES[index].len() + 1;
    let Some(room) = c::map(page + LONGEST_COMMAND, c::MAP_PRIVATE) else {
        c::_exit(crate::CANNOT_START)
    };
    // SAFETY: the entry starts with that many bytes, and a page is longer.
    unsafe {
        VALUES[index] = room.byte_add(page).cast();
        let copy = VALUES[index].sub(length);
        copy.copy_from_nonoverlapping(entry, length);
        copy
    }
}

/// From here on, reading a command's own variable crashes.
pub unsafe fn forbid_values() -> bool {
    // SAFETY: the pages hold nothing else.
    unsafe {
        let forbid =
            |value: *mut c_char| value.is_null() || c::mprotect(value.cast(), LONGEST_COMMAND, c::PROT_NONE) == 0;
        VALUES.into_iter().all(forbid)
    }
}

/// Reads a C string for each of [`COMMAND_VARIABLES`], and returns what follows them.
pub unsafe fn set_values(mut text: *mut c_char) -> *mut c_char {
    // SAFETY: the runner sends that many, and none that is longer than the room.
    unsafe {
        for value in VALUES {
            let length = c::strlen(text);
            if !value.is_null() {
                value.copy_from_nonoverlapping(text, length);
            }
            text = text.add(length + 1);
        }
    }
    text
}
