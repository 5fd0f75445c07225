//! The worker's side: opens the driver, and runs each job that the parent sends.

#![allow(unsafe_code, reason = "the worker takes over its own descriptors")]

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::sync::mpsc;

use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process_group, setrlimit};

use super::{MARKER, WorkerReply, WorkerRequest, encode};
use crate::engines::device::execute::execute;
use crate::engines::device::{Api, driver};
use crate::ground::streams::print_to_stderr;

/// If this process was started as a worker, serves jobs and never returns. Call it first in `main`.
pub fn serve_if_worker() {
    let Some(name) = std::env::var_os(MARKER) else { return };
    let api = [Api::Cuda, Api::OpenCl]
        .into_iter()
        .find(|api| name == api.to_string().as_str());
    let served = match api {
        Some(api) => serve(api),
        None => Err(io::ErrorKind::InvalidInput.into()),
    };
    if let Err(error) = served {
        print_to_stderr(&format!(
            "error: {MARKER} is set, and this process cannot serve as a worker: {error}\n"
        ));
    }
    std::process::exit(2);
}

fn serve(api: Api) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.peer_addr()?;
    // A driver's own children must not inherit the socket.
    let nothing = File::open("/dev/null")?;
    // SAFETY: both descriptors are open, and nothing here reads standard input.
    unsafe { libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO) };
    // On a CPU a bad kernel is a crash, and its core file would hold all of the driver.
    let no_core = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    setrlimit(Resource::Core, no_core)?;

    let requests = listen(socket.try_clone()?)?;
    let send = |reply: WorkerReply| {
        // SAFETY: a null stream means every stream. It brings out what kernels printed.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        (&socket).write_all(&encode(&reply))
    };
    let mut driver = match driver::open(api) {
        Ok(driver) => driver,
        Err(obstacle) => return send(WorkerReply::Opened(Err(obstacle))),
    };
    send(WorkerReply::Opened(Ok(driver.description().clone())))?;
    let report = |progress| {
        // If the parent is gone, `listen` ends this process.
        let _ = send(WorkerReply::Progress(progress));
    };
    for request in requests {
        let verdict = execute(api, driver.as_mut(), &request, &report);
        send(WorkerReply::Finished(verdict))?;
    }
    Ok(())
}

/// Reads on a thread of its own, which sees the parent go even while a kernel holds the main thread.
fn listen(socket: UnixStream) -> io::Result<mpsc::Receiver<WorkerRequest>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let mut socket = BufReader::new(socket);
        while let Ok(request) = rmp_serde::from_read(&mut socket) {
            if sender.send(request).is_err() {
                break;
            }
        }
        // A worker leads its own group. An orderly exit would wait for the kernel.
        let _ = kill_process_group(getpid(), Signal::KILL);
    })?;
    Ok(receiver)
}
