//! Work that a thread does for another process, and drops when that process has gone or must do it itself.
//!
//! Dropping unwinds the thread. That kills its children and removes its scratch folders, and leaves any shared value
//! that it was computing unset, so that no other thread takes a half-done result. Outside an errand nothing here acts.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::OsString;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};

thread_local! {
    static CURRENT: RefCell<Option<Errand>> = const { RefCell::new(None) };
}

pub struct Errand {
    /// The client sends nothing more, and closes this when it goes.
    pub client: Arc<UnixStream>,
    /// The variables whose values only the client has.
    pub own_variables: &'static [&'static str],
}

struct ErrandDropped;

impl Errand {
    /// `None` if the work was dropped.
    pub fn run<T>(self, work: impl FnOnce() -> T) -> Option<T> {
        CURRENT.set(Some(self));
        let result = catch_unwind(AssertUnwindSafe(work));
        CURRENT.set(None);
        match result {
            Ok(done) => Some(done),
            Err(cause) if cause.is::<ErrandDropped>() => None,
            Err(panic) => resume_unwind(panic),
        }
    }

    fn is_abandoned(&self) -> bool {
        let peeked = recv(&self.client, &mut [0], RecvFlags::DONTWAIT | RecvFlags::PEEK);
        !matches!(peeked, Err(Errno::AGAIN | Errno::INTR))
    }
}

/// Call it wherever work may wait or loop for long.
pub fn drop_if_abandoned() {
    if CURRENT.with_borrow(|errand| errand.as_ref().is_some_and(Errand::is_abandoned)) {
        resume_unwind(Box::new(ErrandDropped));
    }
}

/// The value of a variable that a config names.
pub fn variable(name: &str) -> Option<OsString> {
    let is_clients = |errand: &Errand| errand.own_variables.contains(&name);
    if CURRENT.with_borrow(|errand| errand.as_ref().is_some_and(is_clients)) {
        resume_unwind(Box::new(ErrandDropped));
    }
    std::env::var_os(name)
}

/// For work that is the whole run's, whichever thread comes to do it.
pub fn outside<T>(work: impl FnOnce() -> T) -> T {
    let errand = CURRENT.take();
    let done = work();
    CURRENT.set(errand);
    done
}

/// For whoever catches a panic: a dropped errand is none, and must go on unwinding.
pub fn pass_on_if_dropped(cause: Box<dyn Any + Send>) {
    if cause.is::<ErrandDropped>() {
        resume_unwind(cause);
    }
}
