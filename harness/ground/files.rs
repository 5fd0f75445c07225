//! Writes files so that no reader sees half of one, and nothing is replaced unasked. Opens only plain files to read.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::RwLock;

use tempfile::NamedTempFile;

use crate::ground::diagnostic::Diagnostic;

/// The modes of new files, before the umask.
pub const PLAIN: u32 = 0o666;
pub const EXECUTABLE: u32 = 0o777;

/// As many links in a row as Linux follows.
const LINK_LIMIT: usize = 40;

/// Held for reading while a temporary file lies beside its target, so that `stop_writing` can wait for it to go.
static WRITING: RwLock<()> = RwLock::new(());

/// Opening a pipe would wait for ever, and a device may have no end.
pub fn open_plain(path: &Path) -> io::Result<File> {
    match special_kind(path) {
        Some(kind) => Err(io::Error::other(format!("it is {kind}, not a plain file"))),
        None => File::open(path),
    }
}

pub fn read_plain(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_plain(path)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What is at `path`, if that is neither a plain file nor a folder.
pub fn special_kind(path: &Path) -> Option<&'static str> {
    let kind = path.metadata().ok()?.file_type();
    if kind.is_file() || kind.is_dir() {
        None
    } else if kind.is_fifo() {
        Some("a named pipe")
    } else if kind.is_socket() {
        Some("a socket")
    } else {
        Some("a device")
    }
}

/// Fails if anything is at `path` already.
pub fn create(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let mut file = File::options().write(true).create_new(true).mode(mode).open(path)?;
    let written = file.write_all(bytes);
    if written.is_err() {
        let _ = fs::remove_file(path);
    }
    written
}

/// Writes a file in one of warpcheck's own folders.
pub fn write_own(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let _writing = WRITING.read();
    draft_for(path, bytes)?.persist(path)?;
    Ok(())
}

/// Replaces a file among the user's, or the one that a link there leads to.
///
/// `may_replace` is asked last, so that the file has no time to change between the question and the replacement.
pub fn replace(path: &Path, bytes: &[u8], may_replace: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let _writing = WRITING.read();
    let path = follow_links(path);
    let draft = draft_for(&path, bytes)?;
    draft.as_file().sync_all()?;
    may_replace(&path)?;
    draft.persist(&path)?;
    Ok(())
}

/// Replaces a file that still holds `old`.
pub fn edit(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    replace(path, new, |path| {
        if fs::read(path)? != old {
            return Err(io::Error::other("it changed while warpcheck ran"));
        }
        Ok(())
    })
}

/// Waits for the writes that are under way, and blocks all later ones. The caller must end the process.
pub fn stop_writing() {
    std::mem::forget(WRITING.write());
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
pub fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..LINK_LIMIT {
        let Ok(target) = path.read_link() else { break };
        path = folder_of(&path).join(target);
    }
    path
}

pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

pub fn unwritable(path: &Path, cause: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("cannot write {}: {cause}", path.display()))
}

/// A temporary file beside `path`, with the permissions that the file there has.
fn draft_for(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(PLAIN))
        .tempfile_in(folder_of(path))?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(bytes)?;
    Ok(draft)
}
