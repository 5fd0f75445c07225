//! Notices a deadline without reading the time at every step. Depends only on `ground`.

use std::time::Instant;

use crate::ground::errand;

/// Work between two readings of the time, in bytes looked at or steps taken.
const INTERVAL: usize = 1 << 16;

#[derive(Debug)]
pub struct TimedOut;

pub struct Clock {
    deadline: Option<Instant>,
    work: usize,
}

impl Clock {
    pub fn new(deadline: Option<Instant>) -> Self {
        Self { deadline, work: 0 }
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), TimedOut> {
        self.work += work;
        if self.work < INTERVAL {
            return Ok(());
        }
        self.work = 0;
        errand::drop_if_abandoned();
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(TimedOut)
        } else {
            Ok(())
        }
    }
}
