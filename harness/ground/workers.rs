//! Spreads work over threads.

use std::sync::Mutex;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::ground::memo::lock;

/// As on the main thread, so that deep input behaves the same on either.
const STACK_SIZE: usize = 8 << 20;

/// Enough for a pipeline of eight commands, and a fork server of each tool.
const DESCRIPTORS_PER_WORKER: u64 = 32;
const OTHER_DESCRIPTORS: u64 = 32;

/// How many workers to use where the user `asked` for this many. Holds back where descriptors would run out.
pub fn count(asked: Option<usize>) -> usize {
    let wanted = asked.unwrap_or_else(available);
    let needed = DESCRIPTORS_PER_WORKER
        .saturating_mul(wanted as u64)
        .saturating_add(OTHER_DESCRIPTORS);
    let room = raise_descriptor_limit(needed).saturating_sub(OTHER_DESCRIPTORS) / DESCRIPTORS_PER_WORKER;
    wanted.min(room as usize).max(1)
}

/// Returns the limit. Tests inherit it, so it is raised no further than `needed`.
fn raise_descriptor_limit(needed: u64) -> u64 {
    let limit = getrlimit(Resource::Nofile);
    let current = limit.current.unwrap_or(u64::MAX);
    let raised = needed.min(limit.maximum.unwrap_or(u64::MAX));
    if raised <= current {
        return current;
    }
    let wanted = Rlimit {
        current: Some(raised),
        ..limit
    };
    match setrlimit(Resource::Nofile, wanted) {
        Ok(()) => raised,
        Err(_) => current,
    }
}

fn available() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A thread that is fit to run tests.
pub fn thread() -> std::thread::Builder {
    std::thread::Builder::new().stack_size(STACK_SIZE)
}

/// Starts `work` on the items in order, on at most `threads` threads, and returns the results in that order.
pub fn map<T: Send, R: Send>(items: Vec<T>, threads: usize, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let helpers = threads.min(items.len()).saturating_sub(1);
    let results = Mutex::new(std::iter::repeat_with(|| None).take(items.len()).collect::<Vec<_>>());
    let queue = Mutex::new(items.into_iter().enumerate());
    let next = || lock(&queue).next();
    let drain = || {
        while let Some((index, item)) = next() {
            let result = work(item);
            lock(&results)[index] = Some(result);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..helpers {
            // If the system refuses another thread, those that have started do all the work.
            if thread().spawn_scoped(scope, drain).is_err() {
                break;
            }
        }
        drain();
    });
    let results = std::mem::take(&mut *lock(&results));
    results.into_iter().flatten().collect()
}
