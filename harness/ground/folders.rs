//! Where warpcheck writes: scratch folders that go with the run, and a per-user folder that stays.

use std::hash::{Hash, Hasher};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

use tempfile::TempDir;

use crate::ground::diagnostic::Diagnostic;
use crate::ground::files;
use crate::ground::memo::lock;

static SCRATCH_ROOT: Mutex<Option<TempDir>> = Mutex::new(None);

/// A fresh, empty folder, removed when dropped.
pub fn scratch() -> io::Result<TempDir> {
    TempDir::with_prefix_in("t", scratch_root()?)
}

/// [`scratch`], for a command that ends without one.
pub fn scratch_or_error() -> Result<TempDir, Diagnostic> {
    scratch().map_err(|cause| Diagnostic::new(format!("cannot make a scratch folder: {cause}")))
}

/// The folder that holds all of this run's scratch folders.
pub fn scratch_root() -> io::Result<PathBuf> {
    let mut root = lock(&SCRATCH_ROOT);
    if let Some(root) = &*root {
        return Ok(root.path().to_owned());
    }
    let parent = env::temp_dir();
    let named = |cause| io::Error::other(format!("{}: {cause}", parent.display()));
    let made = TempDir::with_prefix_in("warpcheck-", parent.canonicalize().map_err(named)?)?;
    Ok(root.insert(made).path().to_owned())
}

/// Removes every scratch folder, in use or not.
pub fn remove_scratch() {
    lock(&SCRATCH_ROOT).take();
}

/// The folder `name` in the user's cache, or among the temporary files where the user has no home to write to.
pub fn kept(name: &str) -> io::Result<PathBuf> {
    if let Some(folder) = in_cache(name)
        && create(&folder).is_ok()
        && rustix::fs::access(&folder, rustix::fs::Access::WRITE_OK).is_ok()
    {
        return Ok(folder);
    }
    let root = env::temp_dir().join(format!("warpcheck-user-{}", rustix::process::geteuid().as_raw()));
    make_private(&root).map_err(|cause| io::Error::other(format!("{}: {cause}", root.display())))?;
    let folder = root.join(name);
    create(&folder)?;
    Ok(folder)
}

fn in_cache(name: &str) -> Option<PathBuf> {
    let cache = match env::var_os("XDG_CACHE_HOME") {
        Some(cache) => PathBuf::from(cache),
        None => env::home_dir()?.join(".cache"),
    };
    if !cache.is_absolute() {
        return None;
    }
    Some(cache.join("warpcheck").join(name))
}

fn create(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Makes a folder in a place that all users can write to, and refuses one that another put there.
pub fn make_private(folder: &Path) -> io::Result<()> {
    create(folder)?;
    let found = folder.symlink_metadata()?;
    if !found.is_dir() || found.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("it is a link, or belongs to another user"));
    }
    Ok(())
}

/// A file that holds `bytes` and outlives the run, so that a printed command which names it can be pasted.
pub fn kept_copy(suffix: &str, bytes: &[u8]) -> io::Result<PathBuf> {
    let path = kept("sources")?.join(name_for(bytes)).with_extension(suffix);
    if !fs::read(&path).is_ok_and(|kept| kept == bytes) {
        files::write_own(&path, bytes)?;
    }
    Ok(path)
}

/// A file name that stands for `key`.
pub fn name_for(key: impl Hash) -> String {
    let mut hasher = std::hash::DefaultHasher::new();
    key.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
