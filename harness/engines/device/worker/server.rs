//! The worker's side.

#![allow(unsafe_code, reason = "the worker takes over its own descriptors")]

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::sync::mpsc;

use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process_group, setrlimit};

use super::{MARKER, Reply, Request, encode};
use crate::engines::device::execute::execute;
use crate::engines::device::{Api, driver};

/// If this process was started as a worker, serves jobs and never returns. Call it first in `main`.
pub fn serve_if_worker() {
    let Some(name) = std::env::var_os(MARKER) else { return };
    let api = [Api::Cuda, Api::OpenCl]
        .into_iter()
        .find(|api| name == api.to_string().as_str());
    if let Err(error) = api.ok_or(io::ErrorKind::InvalidInput.into()).and_then(serve) {
        eprintln!("error: {MARKER} is set, and this process cannot serve as a worker: {error}");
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
    setrlimit(
        Resource::Core,
        Rlimit {
            current: Some(0),
            maximum: Some(0),
        },
    )?;

    let requests = listen(socket.try_clone()?)?;
    let send = |reply: Reply| {
        // SAFETY: a null stream means every stream. It brings out what kernels printed.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        (&socket).write_all(&encode(&reply))
    };
    let opened = driver::open(api);
    send(Reply::Opened(
        opened
            .as_ref()
            .map(|driver| driver.description().clone())
            .map_err(Clone::clone),
    ))?;
    let Ok(mut driver) = opened else { return Ok(()) };
    for request in requests {
        let verdict = execute(api, driver.as_mut(), &request, &|progress| {
            drop(send(Reply::Progress(progress)))
        });
        send(Reply::Finished(verdict))?;
    }
    Ok(())
}

/// Reads on a thread of its own, which sees the parent go even while a kernel holds the main thread.
fn listen(socket: UnixStream) -> io::Result<mpsc::Receiver<Request>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let mut socket = BufReader::new(socket);
        while rmp_serde::from_read(&mut socket).is_ok_and(|request| sender.send(request).is_ok()) {}
        // A worker leads its own group. An orderly exit would wait for the kernel.
        let _ = kill_process_group(getpid(), Signal::KILL);
    })?;
    Ok(receiver)
}
