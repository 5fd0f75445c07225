//! The parts of glibc that the server calls, as x86-64 and AArch64 Linux lay them out.

use core::ffi::{c_char, c_int, c_void};

pub const PAGE: usize = 4096;
pub const HUGE: usize = 2 << 20;

pub const RTLD_DEFAULT: *mut c_void = core::ptr::null_mut();
pub const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;
pub const MSG_WAITALL: c_int = 0x100;
pub const MSG_NOSIGNAL: c_int = 0x4000;
pub const PT_LOAD: u32 = 1;
pub const PT_DYNAMIC: u32 = 2;
pub const PT_GNU_RELRO: u32 = 0x6474_e552;
pub const PF_X: u32 = 1;
pub const PF_W: u32 = 2;
pub const PROT_NONE: c_int = 0;
pub const PROT_READ: c_int = 1;
pub const PROT_WRITE: c_int = 2;
pub const PROT_EXEC: c_int = 4;
pub const MAP_SHARED: c_int = 1;
pub const MAP_PRIVATE: c_int = 2;
pub const MAP_ANONYMOUS: c_int = 0x20;
pub const MREMAP_MAYMOVE_FIXED: c_int = 3;
pub const MADV_HUGEPAGE: c_int = 14;
pub const MADV_COLLAPSE: c_int = 25;

#[repr(C)]
pub struct IoVector {
    pub base: *mut c_void,
    pub length: usize,
}

#[repr(C)]
pub struct Message {
    pub name: *mut c_void,
    pub name_length: u32,
    pub vectors: *mut IoVector,
    pub vector_count: usize,
    pub control: *mut Rights,
    pub control_length: usize,
    pub flags: c_int,
}

/// A control message that carries three descriptors.
#[repr(C)]
#[derive(Default)]
pub struct Rights {
    pub length: usize,
    pub level: c_int,
    pub kind: c_int,
    pub descriptors: [c_int; 3],
}

#[repr(C)]
pub struct LoadedObject {
    pub base: usize,
    pub name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

impl LoadedObject {
    pub fn segments(&self) -> &[Segment] {
        // SAFETY: only the loader makes one of these, and it gives this many segments.
        unsafe { core::slice::from_raw_parts(self.segments, self.segment_count.into()) }
    }
}

#[repr(C)]
pub struct Relocation {
    pub offset: usize,
    pub kind: u32,
    pub symbol: u32,
    addend: isize,
}

#[repr(C)]
pub struct Symbol {
    pub name: u32,
    others: [u32; 5],
}

#[repr(C)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    pub offset: u64,
    pub address: usize,
    pub physical_address: u64,
    pub file_size: usize,
    pub memory_size: usize,
    pub alignment: u64,
}

#[repr(C)]
pub struct HeapFigures {
    others: [usize; 9],
    /// Of the free space at the heap's end.
    pub top_size: usize,
}

/// Where an address lies.
#[repr(C)]
#[derive(Default)]
pub struct Place {
    file: usize,
    pub base: usize,
    symbol: [usize; 2],
}

#[link(name = "c")]
unsafe extern "C" {
    pub static mut program_invocation_name: *const c_char;
    pub safe fn _exit(status: c_int) -> !;
    pub safe fn setpgid(pid: c_int, group: c_int) -> c_int;
    pub safe fn getpid() -> c_int;
    /// Unlike `fork`, it calls none of the handlers that the tool has registered.
    pub fn _Fork() -> c_int;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn waitpid(pid: c_int, status: *mut c_int, options: c_int) -> c_int;
    pub fn close(descriptor: c_int) -> c_int;
    pub fn dup2(from: c_int, to: c_int) -> c_int;
    pub fn chdir(path: *const c_char) -> c_int;
    pub fn recv(socket: c_int, buffer: *mut c_void, length: usize, flags: c_int) -> isize;
    pub fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    pub fn send(socket: c_int, buffer: *const c_void, length: usize, flags: c_int) -> isize;
    pub fn strlen(text: *const c_char) -> usize;
    pub fn stpcpy(to: *mut c_char, from: *const c_char) -> *mut c_char;
    pub fn sbrk(increment: isize) -> *mut c_void;
    pub safe fn getauxval(kind: usize) -> usize;
    pub fn malloc(size: usize) -> *mut c_void;
    pub fn free(memory: *mut c_void);
    pub fn mallinfo2() -> HeapFigures;
    pub fn mallopt(option: c_int, value: c_int) -> c_int;
    pub safe fn getpagesize() -> c_int;
    pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn pread(descriptor: c_int, buffer: *mut c_void, length: usize, offset: i64) -> isize;
    pub fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    pub fn dladdr(address: *const c_void, place: *mut Place) -> c_int;
    pub fn dlerror() -> *const c_char;
    pub fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn dl_iterate_phdr(
        visit: unsafe extern "C" fn(&LoadedObject, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    pub fn mmap(
        at: *mut c_void,
        length: usize,
        protection: c_int,
        flags: c_int,
        file: c_int,
        offset: i64,
    ) -> *mut c_void;
    pub fn munmap(at: *mut c_void, length: usize) -> c_int;
    pub fn mremap(from: *mut c_void, length: usize, new_length: usize, flags: c_int, ...) -> *mut c_void;
    pub fn mprotect(at: *mut c_void, length: usize, protection: c_int) -> c_int;
    pub fn madvise(at: *mut c_void, length: usize, advice: c_int) -> c_int;
}

/// Fresh memory, which is zero.
pub fn map(length: usize, sharing: c_int) -> Option<*mut c_void> {
    // SAFETY: a new anonymous mapping touches no existing memory.
    let memory = unsafe {
        mmap(
            core::ptr::null_mut(),
            length,
            PROT_READ | PROT_WRITE,
            sharing | MAP_ANONYMOUS,
            -1,
            0,
        )
    };
    (memory as isize != -1).then_some(memory)
}
