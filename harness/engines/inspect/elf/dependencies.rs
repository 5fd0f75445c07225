//! Finds every library that a host file needs, in the order and places that glibc's loader would, by reading files.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::Linkage;

const LOADER_CONFIGURATION: &str = "/etc/ld.so.conf";
const DEFAULT_FOLDERS: [&str; 4] = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"];

/// Where the search starts.
#[derive(Clone, Debug, Default)]
pub struct LibrarySearch {
    /// The file itself, for `$ORIGIN`. `None` when it came through a pipe.
    pub file: Option<PathBuf>,
    /// What `LD_LIBRARY_PATH` would hold.
    pub library_path: Vec<PathBuf>,
    /// Relative paths start here.
    pub folder: PathBuf,
}

pub struct Dependency {
    /// As the library that needs it spells it.
    pub name: OsString,
    /// The index of the first dependency that needs it, or `None` for the file itself.
    pub needed_by: Option<usize>,
    /// The file and what it needs in turn, or why that is not known.
    pub found: Result<(PathBuf, Linkage), String>,
}

struct LibraryResolver<'a> {
    root: &'a Linkage,
    search: &'a LibrarySearch,
    /// The folders that the loader tries last.
    system: Vec<PathBuf>,
    dependencies: Vec<Dependency>,
}

/// Breadth first, so that each dependency is reached by a shortest chain.
pub fn resolve(root: &Linkage, search: &LibrarySearch) -> Vec<Dependency> {
    let mut system = Vec::new();
    configured_folders(Path::new(LOADER_CONFIGURATION), &mut FxHashSet::default(), &mut system);
    system.extend(DEFAULT_FOLDERS.map(PathBuf::from));
    let mut resolver = LibraryResolver {
        root,
        search,
        system,
        dependencies: Vec::new(),
    };
    let mut seen: FxHashSet<OsString> = root.soname.iter().cloned().collect();
    resolver.dependencies = resolver.needed_by(None, &mut seen);
    let mut next = 0;
    while next < resolver.dependencies.len() {
        let new = resolver.needed_by(Some(next), &mut seen);
        resolver.dependencies.extend(new);
        next += 1;
    }
    resolver.dependencies
}

/// A `node` is the index of a dependency, or `None` for the file itself.
impl LibraryResolver<'_> {
    /// `None` for a library that could not be found or read.
    fn file_of(&self, node: Option<usize>) -> Option<(Option<&Path>, &Linkage)> {
        let Some(index) = node else {
            return Some((self.search.file.as_deref(), self.root));
        };
        let (path, linkage) = self.dependencies[index].found.as_ref().ok()?;
        Some((Some(path), linkage))
    }

    /// The libraries that `node` needs and that are not in `seen` yet.
    fn needed_by(&self, node: Option<usize>, seen: &mut FxHashSet<OsString>) -> Vec<Dependency> {
        let Some((file, linkage)) = self.file_of(node) else {
            return Vec::new();
        };
        let mut folders = Vec::new();
        // RUNPATH turns RPATH off, and unlike RPATH it is not inherited.
        if linkage.runpath.is_none() {
            folders = self.inherited_rpath(node);
        }
        folders.extend_from_slice(&self.search.library_path);
        folders.extend(listed(&linkage.runpath, file));
        folders.extend_from_slice(&self.system);

        let mut new = Vec::new();
        for name in &linkage.needed {
            if !seen.insert(name.clone()) {
                continue;
            }
            let candidates = if name.as_bytes().contains(&b'/') {
                expand(name.as_bytes(), file).into_iter().collect()
            } else {
                folders.iter().map(|folder| folder.join(name)).collect()
            };
            new.push(Dependency {
                name: name.clone(),
                needed_by: node,
                found: first_fitting(candidates, self.root, self.search),
            });
        }
        new
    }

    /// The RPATH folders of `node`, and then those of each file above it.
    fn inherited_rpath(&self, mut node: Option<usize>) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        loop {
            if let Some((file, linkage)) = self.file_of(node)
                && linkage.runpath.is_none()
            {
                folders.extend(listed(&linkage.rpath, file));
            }
            let Some(index) = node else { return folders };
            node = self.dependencies[index].needed_by;
        }
    }
}

fn first_fitting(
    candidates: Vec<PathBuf>,
    root: &Linkage,
    search: &LibrarySearch,
) -> Result<(PathBuf, Linkage), String> {
    for candidate in candidates {
        let path = search.folder.join(candidate);
        if !path.is_file() {
            continue;
        }
        let unreadable = |cause: &dyn std::fmt::Display| format!("cannot be read from {}: {cause}", path.display());
        let file = File::open(&path).map_err(|error| unreadable(&error))?;
        let linkage = Linkage::read(&object::ReadCache::new(file)).map_err(|damage| unreadable(&damage))?;
        if linkage.machine == root.machine {
            return Ok((path, linkage));
        }
    }
    Err("cannot be found".to_owned())
}

fn listed(list: &Option<OsString>, file: Option<&Path>) -> Vec<PathBuf> {
    let Some(list) = list else { return Vec::new() };
    let entries = list.as_bytes().split_str(":");
    entries.filter_map(|entry| expand(entry, file)).collect()
}

/// `None` where `$ORIGIN` is not known.
fn expand(entry: &[u8], file: Option<&Path>) -> Option<PathBuf> {
    let entry = entry.replace("${ORIGIN}", "$ORIGIN");
    if !entry.contains_str("$ORIGIN") {
        return Some(OsString::from_vec(entry).into());
    }
    let origin = std::path::absolute(file?).ok()?.parent()?.to_owned();
    Some(OsString::from_vec(entry.replace("$ORIGIN", origin.as_os_str().as_bytes())).into())
}

fn configured_folders(file: &Path, seen: &mut FxHashSet<PathBuf>, folders: &mut Vec<PathBuf>) {
    let Ok(real) = file.canonicalize() else { return };
    if !seen.insert(real) {
        return;
    }
    let text = fs::read(file).unwrap_or_default();
    for line in text.lines() {
        let comment = line.find_byte(b'#').unwrap_or(line.len());
        let line = line[..comment].trim_ascii();
        if let Some(pattern) = line.strip_prefix(b"include ") {
            let pattern = file.with_file_name(OsStr::from_bytes(pattern.trim_ascii()));
            for included in glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten() {
                configured_folders(&included, seen, folders);
            }
        } else if line.starts_with(b"/") {
            folders.push(OsStr::from_bytes(line).into());
        }
    }
}
