//! A test's own process: finds or starts the run's server, and waits for its verdict.

use std::io::{self, BufReader, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::Duration;

use rustix::process::{Pid, PidfdFlags, getppid, pidfd_open};

use super::{OWN_VARIABLES, ServerReply, address, is_own_user, send, server};
use crate::commands::cli::Suite;
use crate::commands::cli::trial_result::TrialResult;
use crate::ground::process::detached;

const RUN_VARIABLE: &str = "NEXTEST_RUN_ID";
/// Another test may have bound the socket, and not listen on it yet.
const TRIES_TO_CONNECT: usize = 20;
const PAUSE: Duration = Duration::from_millis(1);

/// `None` if the test has not run, and is for this process to run.
pub fn ask_server(suite: &Suite, name: &str) -> Option<TrialResult> {
    std::env::var_os(RUN_VARIABLE)?;
    let socket = connect(suite).ok()?;
    if !is_own_user(&socket) {
        return None;
    }
    send(&socket, &name).ok()?;
    let mut replies = BufReader::new(socket);
    let Ok(ServerReply::Started) = rmp_serde::from_read(&mut replies) else {
        return None;
    };
    match rmp_serde::from_read(&mut replies) {
        Ok(ServerReply::Finished(verdict)) => Some(verdict),
        Ok(ServerReply::Declined) => None,
        // Running it again could hide that the test itself did this.
        Ok(ServerReply::Started) | Err(_) => Some(TrialResult::Failed(format!(
            "{name} has no result: the process that runs warpcheck's tests for nextest ended during it"
        ))),
    }
}

fn connect(suite: &Suite) -> io::Result<UnixStream> {
    let parent = getppid().ok_or(ErrorKind::NotFound)?;
    let address = address::of(suite, parent)?;
    for _ in 0..TRIES_TO_CONNECT {
        if let Ok(socket) = UnixStream::connect_addr(&address) {
            return Ok(socket);
        }
        match start_server(suite, &address, parent) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => std::thread::sleep(PAUSE),
            started => started?,
        }
    }
    Err(ErrorKind::TimedOut.into())
}

fn start_server(suite: &Suite, address: &SocketAddr, parent: Pid) -> io::Result<()> {
    let nextest = watch_nextest(parent)?;
    let listener = UnixListener::bind_addr(address)?;
    let kept = [listener.as_raw_fd(), nextest.as_raw_fd()];
    detached::start(&kept, OWN_VARIABLES, || server::serve(suite, &listener, &nextest))
}

/// Becomes readable when nextest ends. An error if `parent` is a wrapper, which ends with this one test.
fn watch_nextest(parent: Pid) -> io::Result<OwnedFd> {
    let ending = pidfd_open(parent, PidfdFlags::empty())?;
    let run = std::env::var(RUN_VARIABLE).map_err(io::Error::other)?;
    let setting = format!("{RUN_VARIABLE}={run}");
    let variables = std::fs::read(format!("/proc/{}/environ", parent.as_raw_pid()))?;
    let is_wrapper = variables.split(|&byte| byte == 0).any(|set| set == setting.as_bytes());
    if is_wrapper || getppid() != Some(parent) {
        return Err(io::Error::other("the parent is not nextest"));
    }
    Ok(ending)
}
