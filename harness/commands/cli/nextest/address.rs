//! Names a server after all that it passes on to a test, so that only processes which are alike share one.

use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::SocketAddr;
use std::{env, fs};

use rustix::process::{Pid, getegid, geteuid, getpriority_process};

use super::OWN_VARIABLES;
use crate::commands::cli::Suite;
use crate::ground::folders;

/// The socket is abstract: binding it elects one server, and it goes with that process however that ends.
pub fn of(suite: &Suite, nextest: Pid) -> io::Result<SocketAddr> {
    let mut variables: Vec<_> = env::vars_os().collect();
    variables.retain(|(name, _)| !OWN_VARIABLES.iter().any(|own| name == own));
    variables.sort();
    let binary = fs::metadata("/proc/self/exe")?;
    let run = (nextest, binary.dev(), binary.ino(), env::current_dir()?, variables);
    // A wrapper script may have set any of these for just some tests.
    let confinement = (
        geteuid(),
        getegid(),
        getpriority_process(None)?,
        rustix::thread::sched_getaffinity(None)?,
        fs::read("/proc/self/limits")?,
        fs::read("/proc/self/cgroup").ok(),
        file_mode_mask()?,
        fs::read_link("/proc/self/ns/mnt")?,
    );
    let name = folders::name_for((&suite.paths, &suite.tools, run, confinement));
    SocketAddr::from_abstract_name(format!("warpcheck-{name}"))
}

fn file_mode_mask() -> io::Result<Option<String>> {
    let status = fs::read_to_string("/proc/self/status")?;
    Ok(status
        .lines()
        .find(|line| line.starts_with("Umask:"))
        .map(str::to_owned))
}
