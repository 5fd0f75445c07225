//! The folder of `--keep`. A ledger there lists what warpcheck wrote, and nothing else is ever removed or replaced.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::ground::destination;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::ending;
use crate::ground::files;
use crate::ground::memo::lock;

const LEDGER: &str = ".warpcheck-repro";
/// The ledger's first line. Each further one is a [`LedgerEntry`] in JSON.
const HEADING: &str = "The files that warpcheck wrote in this folder:\n";

pub struct KeptFolder {
    /// Absolute.
    pub root: PathBuf,
    ledger: Mutex<Ledger>,
}

struct Ledger {
    file: File,
    /// The scratch folders of the tests that are running, whose files are not listed yet.
    in_use: BTreeSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct LedgerEntry {
    /// From the root.
    path: String,
    contents: KeptContents,
    /// A test's commands made it. If it has changed it is left alone, and the next run uses another scratch folder.
    is_scratch: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum KeptContents {
    Folder,
    File { size: u64, checksum: u32 },
    Link(String),
    Special,
}

impl KeptFolder {
    /// Makes `folder`, or removes from it what an earlier run wrote. `tests` are about to run or to be read by one,
    /// and must stay.
    pub fn open<'a>(folder: &Path, tests: impl Iterator<Item = &'a Path>) -> Result<Arc<Self>, Diagnostic> {
        let opened = Self::open_and_clear(folder, tests);
        let kept = Arc::new(opened.map_err(|cause| unwritable(folder, &cause))?);
        let interrupted = Arc::clone(&kept);
        ending::when_interrupted(move |_| {
            interrupted.close();
            String::new()
        });
        Ok(kept)
    }

    fn open_and_clear<'a>(folder: &Path, tests: impl Iterator<Item = &'a Path>) -> io::Result<Self> {
        if !is_kept_folder(folder) && holds_other_files(folder) {
            return Err(io::Error::other("it already holds other files"));
        }
        fs::create_dir_all(folder)?;
        let root = folder.canonicalize()?;
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(root.join(LEDGER))?;
        if matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(io::Error::other("another run is using it"));
        }
        let unchanged = unchanged_entries(&root, &file)?;
        let tests: HashSet<_> = tests.filter_map(|test| test.canonicalize().ok()).collect();
        if let Some(test) = unchanged.iter().find(|path| tests.contains(*path)) {
            let is_values = test.extension().is_some_and(|extension| extension == "npy");
            let noun = if is_values { "test's input" } else { "test" };
            return Err(io::Error::other(format!(
                "that would replace the {noun} {}",
                test.display()
            )));
        }
        for path in unchanged.iter().rev() {
            remove(&root, path);
        }
        file.set_len(0)?;
        file.write_all(HEADING.as_bytes())?;
        Ok(Self {
            root,
            ledger: Mutex::new(Ledger {
                file,
                in_use: BTreeSet::new(),
            }),
        })
    }

    /// Writes a new file at `path`, which is under the root.
    pub fn write(&self, path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
        let named = |cause| io::Error::other(format!("{}: {cause}", path.display()));
        let mut ledger = lock(&self.ledger);
        fs::create_dir_all(files::folder_of(path)).map_err(named)?;
        files::create(path, bytes, mode).map_err(named)?;
        let contents = KeptContents::File {
            size: bytes.len() as u64,
            checksum: crc32fast::hash(bytes),
        };
        ledger.add(&self.root, path, contents, false)
    }

    /// A path in `folder` that nothing has yet. Whatever a test puts there counts as warpcheck's.
    pub fn reserve_scratch(&self, folder: &Path) -> PathBuf {
        let mut scratch = folder.join("scratch");
        let mut number = 1;
        while scratch.symlink_metadata().is_ok() {
            number += 1;
            scratch = folder.join(format!("scratch-{number}"));
        }
        lock(&self.ledger).in_use.insert(scratch.clone());
        scratch
    }

    /// Lists what the test left in its scratch folder.
    pub fn release_scratch(&self, scratch: &Path) -> io::Result<()> {
        let mut ledger = lock(&self.ledger);
        ledger.in_use.remove(scratch);
        ledger.add_scratch(&self.root, scratch)
    }

    /// Lists the files of the tests that were running, and blocks all later writes.
    fn close(&self) {
        let mut ledger = lock(&self.ledger);
        for scratch in std::mem::take(&mut ledger.in_use) {
            let _ = ledger.add_scratch(&self.root, &scratch);
        }
        std::mem::forget(ledger);
    }
}

impl Ledger {
    fn add(&mut self, root: &Path, path: &Path, contents: KeptContents, is_scratch: bool) -> io::Result<()> {
        let relative = path.strip_prefix(root).map_err(io::Error::other)?;
        let entry = LedgerEntry {
            path: relative.to_string_lossy().into_owned(),
            contents,
            is_scratch,
        };
        let line = serde_json::to_string(&entry)? + "\n";
        self.file.write_all(line.as_bytes())
    }

    fn add_scratch(&mut self, root: &Path, scratch: &Path) -> io::Result<()> {
        for entry in WalkDir::new(scratch).follow_root_links(false).into_iter().flatten() {
            // What cannot be read is left unlisted, and so is never removed.
            if let Ok(contents) = KeptContents::of(entry.path()) {
                self.add(root, entry.path(), contents, true)?;
            }
        }
        Ok(())
    }
}

impl KeptContents {
    fn of(path: &Path) -> io::Result<Self> {
        let metadata = path.symlink_metadata()?;
        if metadata.is_dir() {
            return Ok(Self::Folder);
        }
        if metadata.is_symlink() {
            return Ok(Self::Link(path.read_link()?.to_string_lossy().into_owned()));
        }
        if !metadata.is_file() {
            return Ok(Self::Special);
        }
        let mut reader = flate2::CrcReader::new(File::open(path)?);
        let size = io::copy(&mut reader, &mut io::sink())?;
        Ok(Self::File {
            size,
            checksum: reader.crc().sum(),
        })
    }
}

pub fn unwritable(folder: &Path, cause: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot keep the files in {}: {cause}", folder.display()))
}

fn is_kept_folder(folder: &Path) -> bool {
    let Ok(mut ledger) = File::open(folder.join(LEDGER)) else {
        return false;
    };
    destination::starts_with(&mut ledger, HEADING.as_bytes()).unwrap_or(false)
}

/// Kept folders inside it do not count, because the default folder of a cell also holds those of its later steps.
fn holds_other_files(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| !is_kept_folder(&entry.path()))
}

/// The paths in the ledger that are still as warpcheck left them, each folder before what it holds.
fn unchanged_entries(root: &Path, ledger: &File) -> io::Result<Vec<PathBuf>> {
    let mut unchanged = Vec::new();
    for line in BufReader::new(ledger).lines() {
        let Ok(entry) = serde_json::from_str::<LedgerEntry>(&line?) else {
            continue;
        };
        let path = root.join(&entry.path);
        // A `..`, or a link in the place of a folder, would lead out of the root.
        let folder = files::folder_of(&path);
        let is_inside = path.file_name().is_some() && folder.starts_with(root);
        if !is_inside || !folder.canonicalize().is_ok_and(|real| real == folder) {
            continue;
        }
        let Ok(contents) = KeptContents::of(&path) else {
            continue;
        };
        if contents == entry.contents {
            unchanged.push(path);
        } else if !entry.is_scratch {
            let cause = format!(
                "{} has changed since warpcheck wrote it; move it, or name another folder",
                entry.path
            );
            return Err(io::Error::other(cause));
        }
    }
    Ok(unchanged)
}

/// Removes a file or an empty folder, and then each folder that this leaves empty.
fn remove(root: &Path, path: &Path) {
    let _ = fs::remove_file(path);
    for folder in path.ancestors().take_while(|folder| *folder != root) {
        if fs::remove_dir(folder).is_err() && folder != path {
            return;
        }
    }
}
