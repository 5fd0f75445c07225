//! Spreads work over threads.

use std::sync::Mutex;

use crate::memo::lock;

/// As on the main thread, so that deep input behaves the same on either.
const STACK_SIZE: usize = 8 << 20;

pub fn available() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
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
        // Where the system refuses more threads, those that there are do all the work.
        let start = |_| std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, drain).map(drop);
        let _ = (0..helpers).try_for_each(start);
        drain();
    });
    std::mem::take(&mut *lock(&results)).into_iter().flatten().collect()
}
