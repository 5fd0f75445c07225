//! Preloaded into a tool, this stops it where its own code begins, and forks it there for each command.
//!
//! `build.rs` compiles it apart from the rest, with no standard library. It is all calls into glibc, in a process
//! that has one thread.
//!
//! A fork runs the program's constructors, `main` and every exit handler itself. Only loading and the libraries'
//! constructors are shared, and `trial` makes sure that those would have done the same for any command.
//!
//! Standard input is a socket. A request is a [`protocol::Header`] with three descriptors attached, then a folder,
//! the values of the command's own variables and the arguments, each ending in a zero byte. The answers are the pid, negated, and later its wait
//! status.

#![no_std]

mod bindings;
mod c;
mod command_line;
mod environment;
mod habits;
mod heap;
mod hot_pages;
mod protocol;
mod trial;

use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;

use command_line::MemoryMap;
use protocol::Header;

type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;
type Start =
    unsafe extern "C" fn(Main, c_int, *mut *mut c_char, *mut c_void, *mut c_void, *mut c_void, *mut c_void) -> c_int;

const SOCKET: c_int = 0;
/// What a fork exits with when it cannot become the command, as a shell does.
const CANNOT_START: c_int = 127;

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) = before_constructors;

#[panic_handler]
fn on_panic(_: &core::panic::PanicInfo) -> ! {
    c::_exit(CANNOT_START)
}

unsafe extern "C" fn before_constructors(_: c_int, args: *mut *mut c_char, env: *mut *mut c_char) {
    // SAFETY: the loader passes the process's own arguments and environment, and no other code has run.
    unsafe {
        environment::prepare(env);
        if !heap::is_glibcs() || !trial::passes(args) {
            c::_exit(CANNOT_START);
        }
    }
}

/// Takes the place of glibc's entry point, and calls the real one in each fork, with that command's arguments.
#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    _count: c_int,
    own_args: *mut *mut c_char,
    init: *mut c_void,
    fini: *mut c_void,
    loader_fini: *mut c_void,
    stack_end: *mut c_void,
) -> c_int {
    // SAFETY: the next definition of this symbol is glibc's, which has this signature.
    unsafe {
        trial::end_if_running(own_args);
        let start = core::mem::transmute::<*mut c_void, Start>(c::dlsym(c::RTLD_NEXT, c"__libc_start_main".as_ptr()));
        let (count, args) = wait_for_command();
        start(main, count, args, init, fini, loader_fini, stack_end)
    }
}

/// Returns only in a fork that has become a command. Not inlined, so that no frame of ours is left under `main`.
#[inline(never)]
unsafe fn wait_for_command() -> (c_int, *mut *mut c_char) {
    // SAFETY: each call gets pointers that are valid for it, and no other thread exists.
    unsafe {
        let Some(map) = MemoryMap::own() else {
            c::_exit(CANNOT_START)
        };
        heap::prepare();
        habits::watch();
        answer(protocol::READY);
        // The first process only makes servers, so that it is never busy when another is wanted.
        loop {
            let (header, descriptors) = receive();
            if header.count != protocol::NEW_SERVER {
                habits::serve(header.count);
            } else if c::_Fork() == 0 {
                take_streams(descriptors);
                break;
            }
            for descriptor in descriptors {
                c::close(descriptor);
            }
        }
        // A server forks ahead of the next request, while the runner is still busy with the last output.
        loop {
            let mut status = 0;
            match c::_Fork() {
                0 => return become_command(map),
                pid if pid < 0 || c::waitpid(pid, &raw mut status, 0) != pid => c::_exit(1),
                _ => answer(status),
            }
        }
    }
}

unsafe fn become_command(map: MemoryMap) -> (c_int, *mut *mut c_char) {
    // SAFETY: the block has room for the text, which holds the strings of one request.
    unsafe {
        c::setpgid(0, 0);
        let (Header { count, length }, descriptors) = receive();
        let length = length as usize;
        let folder = c::malloc(length).cast::<c_char>();
        if folder.is_null() || c::recv(SOCKET, folder.cast(), length, c::MSG_WAITALL) != length.cast_signed() {
            c::_exit(CANNOT_START);
        }
        let words = environment::set_values(folder.add(c::strlen(folder) + 1));
        let args = command_line::adopt(map, words, count as usize);
        let (Some(args), 0) = (args, c::chdir(folder)) else {
            answer(-1);
            c::_exit(CANNOT_START)
        };
        answer(-c::getpid());
        take_streams(descriptors);
        (count as c_int, args)
    }
}

/// Exits when the runner has gone.
unsafe fn receive() -> (Header, [c_int; 3]) {
    let mut header = Header { count: 0, length: 0 };
    let mut rights = c::Rights::default();
    let mut vector = c::IoVector {
        base: (&raw mut header).cast(),
        length: size_of::<Header>(),
    };
    let mut message = c::Message {
        name: null_mut(),
        name_length: 0,
        vectors: &raw mut vector,
        vector_count: 1,
        control: &raw mut rights,
        control_length: size_of::<c::Rights>(),
        flags: 0,
    };
    // SAFETY: the message points at locals of the sizes that it states.
    let received = unsafe { c::recvmsg(SOCKET, &raw mut message, c::MSG_WAITALL) };
    if received != size_of::<Header>().cast_signed() || rights.descriptors[2] == 0 {
        c::_exit(CANNOT_START);
    }
    (header, rights.descriptors)
}

unsafe fn take_streams(descriptors: [c_int; 3]) {
    for (stream, descriptor) in (0..).zip(descriptors) {
        // SAFETY: the descriptor has just been received, and nothing else holds it.
        unsafe {
            c::dup2(descriptor, stream);
            c::close(descriptor);
        }
    }
}

/// Exits when the runner has gone.
fn answer(value: c_int) {
    // SAFETY: the pointer is to four bytes.
    if unsafe { c::send(SOCKET, (&raw const value).cast(), size_of::<c_int>(), c::MSG_NOSIGNAL) } < 0 {
        c::_exit(0);
    }
}
