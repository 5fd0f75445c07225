//! Kills every descendant when warpcheck ends, even if that is by SIGKILL.
//!
//! Descendants are known by a mark: a random value of `RLIMIT_LOCKS`, a limit that Linux passes on and no longer
//! enforces. A process has the mark from its first instruction, and keeps it when it leaves its parent, its session
//! and its environment. The reaper is a process that waits for warpcheck to go, and then kills all that bear the mark.

#![allow(unsafe_code, reason = "signals and process creation have no safe interface")]

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::Mutex;

use rustix::process::{Pid, Resource, Rlimit, Signal, WaitOptions, getpid, getrlimit, kill_process, setrlimit};

use crate::ground::memo::lock;

/// Marks lie far above any limit that a person would set.
const LOWEST_MARK: u64 = 1 << 40;
const HIGHEST_MARK: u64 = 1 << 62;

struct Reaper {
    pid: Pid,
    mark: u64,
    /// The reaper wakes when this closes.
    _lifeline: PipeWriter,
}

static REAPER: Mutex<Option<Reaper>> = Mutex::new(None);

/// Marks this process and starts its reaper, which also removes `scratch`. Call it before any thread starts.
pub fn start(scratch: Option<PathBuf>) -> io::Result<()> {
    let Some(mark) = mark_self() else { return Ok(()) };
    let (waiting_end, lifeline) = io::pipe()?;
    // SAFETY: the child takes no lock but the allocator's, which `fork` leaves usable, and never returns.
    let forked = unsafe { libc::fork() };
    if forked < 0 {
        return Err(io::Error::last_os_error());
    }
    let Some(pid) = Pid::from_raw(forked) else {
        drop(lifeline);
        reap(waiting_end, mark, scratch)
    };
    *lock(&REAPER) = Some(Reaper {
        pid,
        mark,
        _lifeline: lifeline,
    });
    Ok(())
}

/// Does the reaper's work now, and ends the reaper.
pub fn finish() {
    let Some(reaper) = lock(&REAPER).take() else { return };
    kill_marked(reaper.mark, &[getpid(), reaper.pid]);
    let _ = kill_process(reaper.pid, Signal::KILL);
    let _ = rustix::process::waitpid(Some(reaper.pid), WaitOptions::empty());
}

/// `None` where the limit is in real use, or cannot be set.
fn mark_self() -> Option<u64> {
    let outer_mark = getrlimit(Resource::Locks).maximum;
    let room = outer_mark.unwrap_or(HIGHEST_MARK).checked_sub(LOWEST_MARK)?;
    let mark = LOWEST_MARK + RandomState::new().hash_one(getpid()).checked_rem(room)?;
    // A run inside a test keeps the outer run's mark as its hard limit, and so is known to both.
    let limit = Rlimit {
        current: Some(mark),
        maximum: outer_mark.or(Some(mark)),
    };
    setrlimit(Resource::Locks, limit).ok()?;
    Some(mark)
}

fn reap(mut lifeline: PipeReader, mark: u64, scratch: Option<PathBuf>) -> ! {
    // Neither a signal to warpcheck's group nor `pkill warpcheck` may reach the reaper.
    let _ = rustix::process::setsid();
    // SAFETY: the name ends in NUL, and nothing here uses the standard streams, whose readers must not wait for us.
    unsafe {
        libc::prctl(libc::PR_SET_NAME, c"reaper".as_ptr());
        for stream in (0..3).filter(|&stream| stream != lifeline.as_raw_fd()) {
            libc::close(stream);
        }
    }
    let _ = lifeline.read_to_end(&mut Vec::new());
    kill_marked(mark, &[getpid()]);
    if let Some(scratch) = scratch {
        let _ = std::fs::remove_dir_all(scratch);
    }
    signal_hook::low_level::exit(0)
}

fn kill_marked(mark: u64, spared: &[Pid]) {
    let mut seen: HashSet<Pid> = spared.iter().copied().collect();
    // A process may start another just before it dies, so look until nothing is new.
    loop {
        let known = seen.len();
        for pid in all_processes().filter(|&pid| has_mark(pid, mark)) {
            if seen.insert(pid) {
                let _ = kill_process(pid, Signal::KILL);
            }
        }
        if seen.len() == known {
            return;
        }
    }
}

fn all_processes() -> impl Iterator<Item = Pid> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

fn has_mark(pid: Pid, mark: u64) -> bool {
    let mut limit = libc::rlimit64 {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: with no new limit the call only fills in `limit`.
    let status = unsafe { libc::prlimit64(pid.as_raw_pid(), libc::RLIMIT_LOCKS, std::ptr::null(), &mut limit) };
    status == 0 && (limit.rlim_cur == mark || limit.rlim_max == mark)
}
