//! Limits how many jobs use a device, or run in a parallelism group, at once, across every process of this user.
//!
//! A slot is a lock on a file, which the system releases however its holder ends.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::ground::errand;

/// No call waits for any one of several locks, so the head of the queue polls.
const POLL: Duration = Duration::from_millis(1);

pub struct Slot(File);

impl Drop for Slot {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread is starting still shares the file.
        let _ = self.0.unlock();
    }
}

pub fn folder() -> PathBuf {
    std::env::temp_dir().join(format!("warpcheck-devices-{}", rustix::process::geteuid().as_raw()))
}

/// Waits for one of the `count` slots of `resource`, which must be fit for a file's name.
pub fn acquire(folder: &Path, resource: &str, count: usize) -> io::Result<Slot> {
    crate::ground::folders::make_private(folder)?;
    let open = |name: &str| {
        File::options()
            .create(true)
            .append(true)
            .open(folder.join(format!("{resource}-{name}")))
    };
    let head_of_queue = Slot(open("queue")?);
    head_of_queue.0.lock()?;
    loop {
        for number in 0..count {
            let file = open(&number.to_string())?;
            match file.try_lock() {
                Ok(()) => return Ok(Slot(file)),
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        errand::drop_if_abandoned();
        std::thread::sleep(POLL);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn no_more_holders_than_slots() {
        let folder = tempfile::tempdir().unwrap();
        let _other_holders = ["cuda", "opencl"].map(|api| acquire(folder.path(), api, 1).unwrap());
        let inside = AtomicUsize::new(0);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let _slot = acquire(folder.path(), "cuda", 3).unwrap();
                    assert!(inside.fetch_add(1, SeqCst) < 2);
                    std::thread::sleep(Duration::from_millis(10));
                    inside.fetch_sub(1, SeqCst);
                });
            }
        });
    }

    #[test]
    fn a_link_in_place_of_the_folder_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(folder.path(), folder.path().join("link")).unwrap();
        assert!(acquire(&folder.path().join("link"), "cuda", 1).is_err());
    }
}
