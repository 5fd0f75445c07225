//! Catches the signals that would end the process.

#![allow(unsafe_code, reason = "signals and process creation have no safe interface")]

use std::io;

use libc::c_int;
use signal_hook::iterator::Signals;

/// Those that end a process by default, less the faults of our own code and those that cannot be caught.
const FATAL: [c_int; 14] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTRAP,
    libc::SIGABRT,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGALRM,
    libc::SIGTERM,
    libc::SIGXCPU,
    libc::SIGXFSZ,
    libc::SIGVTALRM,
    libc::SIGPROF,
    libc::SIGSYS,
];

/// Calls `handle` on a thread of its own. A signal that is ignored, as under `nohup`, or has a handler is left alone.
pub fn on_fatal_signal(handle: fn(c_int)) -> io::Result<()> {
    let mut fatal = FATAL.to_vec();
    #[cfg(target_os = "linux")]
    {
        fatal.extend([libc::SIGIO, libc::SIGPWR, libc::SIGSTKFLT]);
        fatal.extend(libc::SIGRTMIN()..=libc::SIGRTMAX());
    }
    fatal.retain(|&signal| action_of(signal) == Some(libc::SIG_DFL));
    let mut signals = Signals::new(fatal)?;
    std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            handle(signal);
        }
    })?;
    Ok(())
}

/// Stops ignoring SIGCHLD, because while it is ignored the system throws away the status of every child.
pub fn allow_waiting() {
    if action_of(libc::SIGCHLD) == Some(libc::SIG_IGN) {
        restore_default(libc::SIGCHLD);
    }
}

/// Ends the process so that its parent sees which signal did it.
pub fn die_of(signal: c_int) -> ! {
    restore_default(signal);
    let _ = signal_hook::low_level::raise(signal);
    // The first process of a container survives its own signals.
    signal_hook::low_level::exit(128 + signal)
}

fn action_of(signal: c_int) -> Option<libc::sighandler_t> {
    // SAFETY: zero is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        let status = libc::sigaction(signal, std::ptr::null(), &mut action);
        (status == 0).then_some(action.sa_sigaction)
    }
}

fn restore_default(signal: c_int) {
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}
