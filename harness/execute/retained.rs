//! An output that a later step, or the message of a later failure, may need.
//!
//! Which passing output a hint will quote is known only after the failure, so none can be dropped. Past a budget they
//! wait in the scratch folder, and memory does not grow with them.

use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use tempfile::{NamedTempFile, TempPath};

use super::compile::Bytes;
use super::{Failure, FailureKind};
use crate::ground::folders;
use crate::ground::memo::lock;

/// Once this much is in memory, further outputs go to files.
const BUDGET: usize = 32 << 20;
/// Below this, an output takes less room than the record of its test.
const SMALL: usize = 4 << 10;
/// From this size on, an output is compared with the one before it.
const LARGE: usize = 1 << 20;

static IN_MEMORY: AtomicUsize = AtomicUsize::new(0);

/// Two are equal if their bytes are.
#[derive(Clone)]
pub struct Retained {
    length: usize,
    checksum: u32,
    storage: Arc<OutputStorage>,
}

enum OutputStorage {
    Budgeted(Bytes),
    /// Something else keeps these bytes in memory.
    Shared(Bytes),
    File(TempPath),
}

impl Retained {
    pub fn new(bytes: Bytes) -> Self {
        // RUN lines and cells that follow each other often print the same.
        static LATEST: Mutex<Weak<OutputStorage>> = Mutex::new(Weak::new());
        let is_large = bytes.len() >= LARGE;
        let latest = if is_large { lock(&LATEST).upgrade() } else { None };
        let storage = match latest {
            Some(storage) if matches!(&*storage, OutputStorage::Budgeted(kept) if *kept == bytes) => storage,
            _ => Arc::new(OutputStorage::new(&bytes)),
        };
        if is_large {
            *lock(&LATEST) = Arc::downgrade(&storage);
        }
        Self::stored(&bytes, storage)
    }

    /// For bytes that stay in memory in any case.
    pub fn shared(bytes: &Bytes) -> Self {
        Self::stored(bytes, Arc::new(OutputStorage::Shared(Arc::clone(bytes))))
    }

    fn stored(bytes: &[u8], storage: Arc<OutputStorage>) -> Self {
        Self {
            length: bytes.len(),
            checksum: crc32fast::hash(bytes),
            storage,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn load(&self) -> Result<Bytes, Failure> {
        let path = match &*self.storage {
            OutputStorage::Budgeted(bytes) | OutputStorage::Shared(bytes) => return Ok(Arc::clone(bytes)),
            OutputStorage::File(path) => path,
        };
        let cause = match std::fs::read(path) {
            Ok(bytes) if bytes.len() == self.length && crc32fast::hash(&bytes) == self.checksum => {
                return Ok(Arc::new(bytes));
            }
            Ok(_) => "it has changed".to_owned(),
            Err(cause) => cause.to_string(),
        };
        Err(FailureKind::Malformed.saying(format!("cannot read an output back from {}: {cause}", path.display())))
    }
}

impl OutputStorage {
    /// Stays in memory if no file can be written.
    fn new(bytes: &Bytes) -> Self {
        if bytes.len() >= SMALL
            && IN_MEMORY.load(Ordering::Relaxed) >= BUDGET
            && let Ok(path) = write_to_scratch(bytes)
        {
            return Self::File(path);
        }
        IN_MEMORY.fetch_add(bytes.len(), Ordering::Relaxed);
        Self::Budgeted(Arc::clone(bytes))
    }
}

fn write_to_scratch(bytes: &[u8]) -> io::Result<TempPath> {
    let mut file = NamedTempFile::with_prefix_in("output", folders::scratch_root()?)?;
    file.write_all(bytes)?;
    Ok(file.into_temp_path())
}

impl Drop for OutputStorage {
    fn drop(&mut self) {
        if let Self::Budgeted(bytes) = self {
            IN_MEMORY.fetch_sub(bytes.len(), Ordering::Relaxed);
        }
    }
}

impl PartialEq for Retained {
    fn eq(&self, other: &Self) -> bool {
        if Arc::ptr_eq(&self.storage, &other.storage) {
            return true;
        }
        self.checksum == other.checksum
            && matches!((self.load(), other.load()), (Ok(ours), Ok(theirs)) if ours == theirs)
    }
}

impl Eq for Retained {}

impl Hash for Retained {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.checksum.hash(state);
    }
}
