//! A copy of the tree around the tests, made of links, in which new checks are tried before any test is changed.
//!
//! A test there has its own name, and finds its headers by every relative path. Only `%s` leads into the mirror: a
//! command that copied a link from here could write through it. May depend on `ground` only.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tempfile::TempDir;

use crate::ground::files;
use crate::ground::folders;

pub struct Mirror {
    /// The folders that are real in the mirror: those of the tests, and all above them.
    folders: BTreeSet<PathBuf>,
    root: OnceLock<Result<TempDir, String>>,
}

impl Mirror {
    /// `tests` are absolute. Nothing is made until it is needed.
    pub fn around<'a>(tests: impl Iterator<Item = &'a Path>) -> Self {
        let above = tests.flat_map(|test| test.ancestors().skip(1));
        let folders = above.map(Path::to_owned).collect();
        Self {
            folders,
            root: OnceLock::new(),
        }
    }

    /// Puts `text` in the place of the test at `path`, and returns where that is.
    pub fn place(&self, path: &Path, text: &[u8]) -> io::Result<PathBuf> {
        let make = || self.make().map_err(|cause| format!("cannot copy the test: {cause}"));
        let root = self.root.get_or_init(make);
        let root = root.as_ref().map_err(|cause| io::Error::other(cause.clone()))?;
        let copy = inside(root.path(), path);
        // This replaces the link, and not the file that it leads to.
        files::write_own(&copy, text)?;
        Ok(copy)
    }

    fn make(&self) -> io::Result<TempDir> {
        let root = folders::scratch()?;
        for folder in &self.folders {
            std::fs::create_dir_all(inside(root.path(), folder))?;
            let entries = match folder.read_dir() {
                // A folder above the test may allow access to its entries, and still refuse to list them.
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => continue,
                entries => entries?,
            };
            for entry in entries {
                let path = entry?.path();
                if !self.folders.contains(&path) {
                    symlink(&path, inside(root.path(), &path))?;
                }
            }
        }
        Ok(root)
    }
}

fn inside(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}
