//! Kills process trees: one on a timeout, and all of them on an interruption.

use std::collections::BTreeSet;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Mutex, RwLock};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::ground::memo::lock;

static GROUPS: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

/// Read while a process starts or is released. An interrupt takes it for good, so that nothing starts behind its back.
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
    let mut members = vec![leader];
    // A descendant may have left the group, and only a running leader still leads to it.
    let mut next = 0;
    while let Some(&parent) = members.get(next).filter(|_| leader_is_running) {
        members.extend(children(parent));
        next += 1;
    }
    for pid in members.into_iter().filter_map(Pid::from_raw) {
        let _ = kill_process_group(pid, Signal::KILL);
        if leader_is_running {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

fn children(parent: i32) -> Vec<i32> {
    let threads = std::fs::read_dir(format!("/proc/{parent}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let lists = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok());
    lists
        .collect::<String>()
        .split_whitespace()
        .filter_map(|pid| pid.parse().ok())
        .collect()
}

/// Kills every child, and blocks whoever tries to start another. The caller must end the process.
pub fn kill_all_for_good() {
    std::mem::forget(GATE.write());
    lock(&GROUPS).iter().for_each(|&leader| kill(leader, true));
}

#[cfg(target_os = "linux")]
pub fn exit_signal(pid: i32) -> Option<OwnedFd> {
    rustix::process::pidfd_open(Pid::from_raw(pid)?, rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
pub fn exit_signal(_pid: i32) -> Option<OwnedFd> {
    None
}
