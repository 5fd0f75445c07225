//! Kills process trees: one on a timeout, and all of them on an interruption.

use std::collections::BTreeSet;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Mutex, RwLock};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::ground::memo::lock;

static GROUPS: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

/// Held for reading while a process starts or is released. An interruption takes it for good, so that no process can
/// start after the others were killed.
static GATE: RwLock<()> = RwLock::new(());

/// Calls `start`, which makes a process that leads its own group, and remembers that group.
pub fn register<T>(start: impl FnOnce() -> io::Result<(i32, T)>) -> io::Result<(i32, T)> {
    let _open = GATE.read();
    let (pid, started) = start()?;
    lock(&GROUPS).insert(pid);
    Ok((pid, started))
}

/// Kills what is left of a group, and forgets it.
pub fn release(leader: i32, leader_is_running: bool) {
    let _open = GATE.read();
    lock(&GROUPS).remove(&leader);
    kill(leader, leader_is_running);
}

fn kill(leader: i32, leader_is_running: bool) {
    // A descendant may have left the group. It can be found only through a leader that is still running.
    let members = if leader_is_running {
        with_descendants(leader)
    } else {
        vec![leader]
    };
    for pid in members.into_iter().filter_map(Pid::from_raw) {
        let _ = kill_process_group(pid, Signal::KILL);
        if leader_is_running {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

fn with_descendants(leader: i32) -> Vec<i32> {
    let mut members = vec![leader];
    let mut next = 0;
    while let Some(&parent) = members.get(next) {
        members.extend(children(parent));
        next += 1;
    }
    members
}

fn children(parent: i32) -> Vec<i32> {
    let Ok(threads) = std::fs::read_dir(format!("/proc/{parent}/task")) else {
        return Vec::new();
    };
    let lists: String = threads
        .flatten()
        .filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    lists.split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

/// Kills every child, and blocks whoever tries to start another. The caller must end the process.
pub fn kill_all_for_good() {
    std::mem::forget(GATE.write());
    for &leader in lock(&GROUPS).iter() {
        kill(leader, true);
    }
}

#[cfg(target_os = "linux")]
pub fn exit_signal(pid: i32) -> Option<OwnedFd> {
    rustix::process::pidfd_open(Pid::from_raw(pid)?, rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
pub fn exit_signal(_pid: i32) -> Option<OwnedFd> {
    None
}
