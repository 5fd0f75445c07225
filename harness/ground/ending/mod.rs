//! How a command ends, by itself or on a signal: with its results saved, and no process or scratch folder left.
//!
//! `signals` catches the signals, and `reaper` kills what is left even after SIGKILL.

#[cfg(target_os = "linux")]
mod reaper;
mod signals;

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use crate::ground::files;
use crate::ground::folders;
use crate::ground::memo::lock;
use crate::ground::process::{self, Status};
use crate::ground::streams::print_to_stderr;

/// A report may go to a pipe that nobody reads, which must not keep an interrupted run alive.
const SAVE_LIMIT: Duration = Duration::from_secs(30);
const PRINT_LIMIT: Duration = Duration::from_secs(1);

/// The status of a process that died of SIGPIPE, as a shell shows it.
const CLOSED_PIPE_STATUS: i32 = 141;
const COULD_NOT_RUN: i32 = 2;

/// Takes the cause of the interruption, and returns what to print.
type LastTask = Box<dyn FnOnce(&str) -> String + Send>;

static LAST_TASKS: Mutex<Vec<LastTask>> = Mutex::new(Vec::new());
static IS_ENDING: AtomicBool = AtomicBool::new(false);

/// Runs a command that starts children or makes scratch folders.
pub fn supervise<T>(command: impl FnOnce() -> T) -> io::Result<T> {
    let result = watch().map(|()| command());
    claim_ending();
    lock(&LAST_TASKS).clear();
    leave_nothing();
    IS_ENDING.store(false, Ordering::SeqCst);
    result
}

fn watch() -> io::Result<()> {
    signals::allow_waiting();
    // A command that needs scratch space reports its absence itself.
    #[cfg(target_os = "linux")]
    reaper::start(folders::scratch_root().ok())?;
    signals::on_fatal_signal(|signal| {
        interrupt(&format!("warpcheck was interrupted by {}", Status::Signalled(signal)));
        signals::die_of(signal)
    })
}

/// Has `task` run if the command is interrupted. By then every child is dead, and no other can start.
pub fn when_interrupted(task: impl FnOnce(&str) -> String + Send + 'static) {
    lock(&LAST_TASKS).push(Box::new(task));
}

/// Ends the command because its standard output cannot be written. A closed pipe ends it without a message.
pub fn on_lost_output(error: &io::Error) -> ! {
    let cause = format!("cannot write to standard output: {error}");
    interrupt(&cause);
    if error.kind() == io::ErrorKind::BrokenPipe {
        std::process::exit(CLOSED_PIPE_STATUS);
    }
    print_to_stderr(&format!("error: {cause}\n"));
    std::process::exit(COULD_NOT_RUN)
}

/// Ends the command because the process that it works for has no more use for it.
pub fn on_dismissal() -> ! {
    interrupt("the run was ended");
    std::process::exit(0)
}

/// For a thread whose work an interruption has taken over.
pub fn wait_for_the_end() -> ! {
    loop {
        std::thread::park();
    }
}

/// Returns only to the first caller, so that one thread decides the exit status.
fn claim_ending() {
    if IS_ENDING.swap(true, Ordering::SeqCst) {
        wait_for_the_end();
    }
}

fn interrupt(cause: &str) {
    claim_ending();
    process::kill_all_for_good();
    let tasks = std::mem::take(&mut *lock(&LAST_TASKS));
    let cause = cause.to_owned();
    let said = within(SAVE_LIMIT, move || {
        tasks.into_iter().map(|task| task(&cause)).collect::<String>()
    });
    files::stop_writing();
    leave_nothing();
    within(PRINT_LIMIT, move || {
        io::stdout().write_all(said.unwrap_or_default().as_bytes())
    });
}

fn leave_nothing() {
    #[cfg(target_os = "linux")]
    reaper::finish();
    folders::remove_scratch();
}

/// `None` if `work` is not done in time. Where no thread can be had, it runs on this one with no limit.
fn within<T: Send + 'static, F: FnOnce() -> T + Send + 'static>(limit: Duration, work: F) -> Option<T> {
    let (give_work, take_work) = mpsc::channel::<F>();
    let (give_result, take_result) = mpsc::channel();
    let helper = std::thread::Builder::new().spawn(move || take_work.recv().map(|work| give_result.send(work())));
    if helper.is_err() {
        return Some(work());
    }
    give_work.send(work).ok()?;
    take_result.recv_timeout(limit).ok()
}
