//! Gives a fork the command line and the environment of its command, wherever a program can look for them.

use core::ffi::{c_char, c_int, c_ulong};
use core::ptr::null_mut;

use crate::{c, environment};

const PR_SET_MM: c_int = 35;
const PR_SET_MM_MAP: c_ulong = 14;

/// The kernel's record of where things are in a process. `/proc` finds the command line and the environment by it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MemoryMap {
    code: [usize; 2],
    data: [usize; 2],
    heap: [usize; 2],
    stack: usize,
    args: [usize; 2],
    env: [usize; 2],
    auxiliary: usize,
    auxiliary_size: u32,
    program: c_int,
}

impl MemoryMap {
    /// `None` if the kernel does not let it be changed.
    pub unsafe fn own() -> Option<Self> {
        let mut text = [0_u8; 2048];
        // SAFETY: the buffer has the size that is read.
        unsafe {
            let file = c::open(c"/proc/self/stat".as_ptr(), 0);
            c::pread(file, text.as_mut_ptr().cast(), text.len(), 0);
            c::close(file);
        }
        // Fields count from 1, and the second is a name in brackets.
        let after_name = text.rsplit(|&byte| byte == b')').next()?;
        let field = |number: usize| {
            let digits = after_name.split(|&byte| byte == b' ').nth(number - 2)?;
            core::str::from_utf8(digits).ok()?.parse().ok()
        };
        let map = Self {
            code: [field(26)?, field(27)?],
            data: [field(45)?, field(46)?],
            heap: [field(47)?, 0],
            stack: field(28)?,
            args: [field(48)?, field(49)?],
            env: [field(50)?, field(51)?],
            auxiliary: 0,
            auxiliary_size: 0,
            program: -1,
        };
        // SAFETY: the map is this process's own.
        unsafe { map.apply() }.then_some(map)
    }

    unsafe fn apply(mut self) -> bool {
        // SAFETY: the kernel copies the map, and the heap ends where the allocator takes it to.
        unsafe {
            self.heap[1] = c::sbrk(0) as usize;
            c::prctl(PR_SET_MM, PR_SET_MM_MAP, &raw const self, size_of::<Self>(), 0_usize) == 0
        }
    }
}

/// Returns `argv` for the `count` strings at `text`. As after `exec`, the environment and the auxiliary vector follow.
pub unsafe fn adopt(mut map: MemoryMap, mut text: *mut c_char, count: usize) -> Option<*mut *mut c_char> {
    // SAFETY: the block has room for the three lists, and for a copy of each variable.
    unsafe {
        let variables = environment::variables();
        let auxiliary = environment::auxiliary_vector();
        let slots = count + 1 + variables.len() + 1 + auxiliary.len();
        let length: usize = variables.iter().map(|&variable| c::strlen(variable) + 1).sum();
        let args = c::malloc(slots * size_of::<usize>() + length).cast::<*mut c_char>();
        if args.is_null() {
            return None;
        }
        let mut slot = args;
        let mut push = |pointer| {
            *slot = pointer;
            slot = slot.add(1);
        };
        map.args[0] = text as usize;
        for _ in 0..count {
            push(text);
            text = text.add(c::strlen(text) + 1);
        }
        map.args[1] = text as usize;
        push(null_mut());
        let mut copy = args.add(slots).cast::<c_char>();
        map.env = [copy as usize, copy as usize + length];
        for &variable in variables {
            push(copy);
            copy = c::stpcpy(copy, variable).add(1);
        }
        push(null_mut());
        auxiliary.iter().copied().for_each(push);
        map.apply().then_some(args)
    }
}
