//! Makes a copy of this process that outlives it, and holds none of its streams.

#![allow(unsafe_code, reason = "signals and process creation have no safe interface")]

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `work` in a copy that has a session of its own, only the descriptors `kept`, and none of the variables `unset`.
pub fn start(kept: &[RawFd], unset: &[&str], work: impl FnOnce()) -> io::Result<()> {
    if std::fs::read_dir("/proc/self/task")?.count() != 1 {
        return Err(io::Error::other("a process with threads cannot be copied"));
    }
    // SAFETY: there is no other thread, so the copy lacks nothing and finds no lock taken.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        0 => {
            if leave_parent(kept, unset).is_ok() {
                // The copy must never get back into the code that called this.
                let _ = catch_unwind(AssertUnwindSafe(work));
            }
            signal_hook::low_level::exit(0)
        }
        _ => Ok(()),
    }
}

fn leave_parent(kept: &[RawFd], unset: &[&str]) -> io::Result<()> {
    rustix::process::setsid()?;
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    for stream in 0..3 {
        // SAFETY: the standard streams stay open, and only lead elsewhere.
        unsafe { libc::dup2(nothing.as_raw_fd(), stream) };
    }
    drop(nothing);
    for descriptor in open_descriptors()? {
        if descriptor > 2 && !kept.contains(&descriptor) {
            // SAFETY: its owner is in the caller's code, which the copy never runs again.
            unsafe { libc::close(descriptor) };
        }
    }
    for name in unset {
        // SAFETY: there is no other thread.
        unsafe { std::env::remove_var(name) };
    }
    Ok(())
}

fn open_descriptors() -> io::Result<Vec<RawFd>> {
    let entries = std::fs::read_dir("/proc/self/fd")?.flatten();
    Ok(entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect())
}
