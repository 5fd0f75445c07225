//! Runs the constructors of the tool's libraries once in a throwaway process, to see whether every fork may inherit
//! what they did.
//!
//! They may compute and allocate. A constructor that makes any other system call, or that looks at the arguments, the
//! test's name or the clock, could act otherwise for a real command, and then the tool is never forked.

use core::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::c;

/// glibc keeps the pointer for itself. LLVM's libraries never read it, but copy it from the stack as padding.
const NOT_SEARCHED: [&[u8]; 5] = [b"libc.so", b"ld-linux", b"libLLVM", b"libclang", b"libMLIR"];

const PR_SET_DUMPABLE: c_int = 4;
const PR_SET_SECCOMP: c_int = 22;
const PR_SET_NO_NEW_PRIVS: c_int = 38;
const SECCOMP_MODE_FILTER: c_ulong = 2;

#[cfg(target_arch = "x86_64")]
mod call {
    /// `brk`, `munmap`, `mremap`, `mprotect`, `madvise`, `futex`, `sched_getaffinity` and `exit_group`.
    pub const HARMLESS: [u32; 8] = [12, 11, 25, 10, 28, 202, 204, 231];
    /// `lseek`, `fstat` and `newfstatat`.
    pub const ABOUT_A_DESCRIPTOR: [u32; 3] = [8, 5, 262];
    pub const MMAP: u32 = 9;
}

#[cfg(target_arch = "aarch64")]
mod call {
    pub const HARMLESS: [u32; 8] = [214, 215, 216, 226, 233, 98, 123, 94];
    pub const ABOUT_A_DESCRIPTOR: [u32; 3] = [62, 80, 79];
    pub const MMAP: u32 = 222;
}

/// Offsets into the kernel's description of a system call.
const NUMBER: u32 = 0;
const FIRST_ARGUMENT: u32 = 16;
const FOURTH_ARGUMENT: u32 = 40;

const STDERR: u32 = 2;
const ALLOW: u32 = 0x7fff_0000;
const KILL: u32 = 0x8000_0000;

/// In the trial's own process, where to note that it got through. An exit status could be the tool's own.
static mut VERDICT: Option<&AtomicBool> = None;

/// An instruction of classic BPF.
#[repr(C)]
#[derive(Clone, Copy)]
struct BpfInstruction {
    code: u16,
    skip_if_true: u8,
    skip_if_false: u8,
    value: u32,
}

#[repr(C)]
struct BpfProgram {
    length: u16,
    instructions: *const BpfInstruction,
}

struct CallFilter {
    instructions: [BpfInstruction; 64],
    length: u16,
}

impl CallFilter {
    const LOAD: u16 = 0x20;
    const AND: u16 = 0x54;
    const IS_EQUAL: u16 = 0x15;
    const RETURN: u16 = 0x06;

    fn new() -> Self {
        let kill = BpfInstruction {
            code: Self::RETURN,
            skip_if_true: 0,
            skip_if_false: 0,
            value: KILL,
        };
        Self {
            instructions: [kill; 64],
            length: 0,
        }
    }

    fn push(&mut self, code: u16, value: u32, skip_if_false: u8) {
        if let Some(slot) = self.instructions.get_mut(usize::from(self.length)) {
            *slot = BpfInstruction {
                code,
                skip_if_true: 0,
                skip_if_false,
                value,
            };
            self.length += 1;
        }
    }

    fn allow(&mut self, call: u32) {
        self.push(Self::LOAD, NUMBER, 0);
        self.push(Self::IS_EQUAL, call, 1);
        self.push(Self::RETURN, ALLOW, 0);
    }

    /// Allows `call` where the bits of `argument` that `mask` keeps are `wanted`.
    fn allow_with(&mut self, call: u32, argument: u32, mask: u32, wanted: u32) {
        self.push(Self::LOAD, NUMBER, 0);
        self.push(Self::IS_EQUAL, call, 4);
        self.push(Self::LOAD, argument, 0);
        self.push(Self::AND, mask, 0);
        self.push(Self::IS_EQUAL, wanted, 1);
        self.push(Self::RETURN, ALLOW, 0);
    }
}

/// In the trial's own process this returns true, so that it goes on into the constructors.
pub unsafe fn passes(args: *mut *mut c_char) -> bool {
    // SAFETY: there is one thread, and a server is started with one argument.
    unsafe {
        // glibc's own constructor sets the name. Where it has run, so may others have, unwatched.
        if *c::program_invocation_name != 0 {
            return false;
        }
        // The allocator asks for random bytes once, and that is none of the tool's doing.
        c::free(core::hint::black_box(c::malloc(1)));
        let Some(shared) = c::map(1, c::MAP_SHARED) else {
            return false;
        };
        let has_passed = &*shared.cast::<AtomicBool>();
        let pid = c::_Fork();
        if pid == 0 {
            VERDICT = Some(has_passed);
            forbid_clock();
            // Reading the argument now crashes.
            *args.add(1) = core::ptr::dangling_mut();
            return crate::environment::forbid_values() && confine();
        }
        let mut status = 0;
        pid > 0 && c::waitpid(pid, &raw mut status, 0) == pid && has_passed.load(Relaxed)
    }
}

/// The clock is read with no system call, by code that the kernel maps into each process. Calling that now crashes.
unsafe fn forbid_clock() {
    const AT_SYSINFO_EHDR: usize = 33;
    let code = c::getauxval(AT_SYSINFO_EHDR) as *mut c_void;
    // It can be changed only as a whole, so each likely length is tried.
    for pages in 1..16 {
        // SAFETY: the code stays readable, and a shorter length comes before one that reaches past it.
        if unsafe { c::mprotect(code, pages * c::getpagesize() as usize, c::PROT_READ) } == 0 {
            return;
        }
    }
}

/// From here on, a system call that is not allowed kills the process.
unsafe fn confine() -> bool {
    let mut filter = CallFilter::new();
    for call in call::HARMLESS {
        filter.allow(call);
    }
    // LLVM asks what its standard error is. That is a pipe here, and for every command that is forked.
    for call in call::ABOUT_A_DESCRIPTOR {
        filter.allow_with(call, FIRST_ARGUMENT, u32::MAX, STDERR);
    }
    let sharing = (c::MAP_SHARED | c::MAP_PRIVATE | c::MAP_ANONYMOUS) as u32;
    filter.allow_with(
        call::MMAP,
        FOURTH_ARGUMENT,
        sharing,
        (c::MAP_PRIVATE | c::MAP_ANONYMOUS) as u32,
    );
    filter.push(CallFilter::RETURN, KILL, 0);
    let program = BpfProgram {
        length: filter.length,
        instructions: filter.instructions.as_ptr(),
    };
    let off: c_ulong = 0;
    let on: c_ulong = 1;
    // SAFETY: each option gets the arguments that it takes, and the kernel copies the program.
    unsafe {
        c::prctl(PR_SET_DUMPABLE, off, off, off, off) == 0
            && c::prctl(PR_SET_NO_NEW_PRIVS, on, off, off, off) == 0
            && c::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &raw const program, off, off) == 0
    }
}

/// Called when the libraries are set up, with the process's arguments.
pub unsafe fn end_if_running(args: *mut *mut c_char) {
    // SAFETY: there is one thread, and `keeps_arguments` only compares the pointer.
    unsafe {
        if let Some(has_passed) = VERDICT {
            let is_kept = c::dl_iterate_phdr(keeps_arguments, args.cast()) != 0;
            has_passed.store(!is_kept, Relaxed);
            c::_exit(0);
        }
    }
}

/// Whether a library has saved where the arguments are, to read them later. Rust's standard library does that.
unsafe extern "C" fn keeps_arguments(object: &c::LoadedObject, _: usize, args: *mut c_void) -> c_int {
    // SAFETY: the loader gives a name, and all of a loaded segment can be read.
    unsafe {
        let name = CStr::from_ptr(object.name)
            .to_bytes()
            .rsplit(|&byte| byte == b'/')
            .next()
            .unwrap_or_default();
        if NOT_SEARCHED.iter().any(|start| name.starts_with(start)) {
            return 0;
        }
        for segment in object.segments() {
            if segment.kind != c::PT_LOAD || segment.flags & c::PF_W == 0 {
                continue;
            }
            let bytes = core::slice::from_raw_parts((object.base + segment.address) as *const u8, segment.memory_size);
            if bytes.align_to::<usize>().1.contains(&(args as usize)) {
                return 1;
            }
        }
    }
    0
}
