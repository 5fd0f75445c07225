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
pub struct Search {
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

/// Breadth first, so that each dependency is reached by a shortest chain.
pub fn resolve(root: &Linkage, search: &Search) -> Vec<Dependency> {
    let mut system = Vec::new();
    configured_folders(Path::new(LOADER_CONFIGURATION), &mut FxHashSet::default(), &mut system);
    system.extend(DEFAULT_FOLDERS.map(PathBuf::from));
    let mut dependencies: Vec<Dependency> = Vec::new();
    let mut seen: FxHashSet<OsString> = root.soname.iter().cloned().collect();
    let mut parent = None;
    loop {
        let ancestors = std::iter::successors(Some(parent), |node: &Option<usize>| {
            Some(dependencies[(*node)?].needed_by)
        });
        let file_of = |node: Option<usize>| match node {
            None => Some((search.file.as_deref(), root)),
            Some(index) => dependencies[index]
                .found
                .as_ref()
                .ok()
                .map(|(path, linkage)| (Some(path.as_path()), linkage)),
        };
        if let Some((file, linkage)) = file_of(parent) {
            // RPATH is inherited from the files above, and RUNPATH, which turns it off, is not.
            let inherited = ancestors
                .filter_map(file_of)
                .filter(|(_, above)| linkage.runpath.is_none() && above.runpath.is_none());
            let mut folders: Vec<_> = inherited.flat_map(|(file, above)| listed(&above.rpath, file)).collect();
            folders.extend(
                search
                    .library_path
                    .iter()
                    .cloned()
                    .chain(listed(&linkage.runpath, file))
                    .chain(system.iter().cloned()),
            );
            let dependency = |name: &OsString| {
                let candidates = match name.as_bytes().contains(&b'/') {
                    true => expand(name.as_bytes(), file).into_iter().collect(),
                    false => folders.iter().map(|folder| folder.join(name)).collect(),
                };
                Dependency {
                    name: name.clone(),
                    needed_by: parent,
                    found: first_fitting(candidates, root, search),
                }
            };
            let new: Vec<_> = linkage
                .needed
                .iter()
                .filter(|name| seen.insert((*name).clone()))
                .map(dependency)
                .collect();
            dependencies.extend(new);
        }
        let next = parent.map_or(0, |index| index + 1);
        if next == dependencies.len() {
            return dependencies;
        }
        parent = Some(next);
    }
}

fn first_fitting(candidates: Vec<PathBuf>, root: &Linkage, search: &Search) -> Result<(PathBuf, Linkage), String> {
    for path in candidates
        .into_iter()
        .map(|path| search.folder.join(path))
        .filter(|path| path.is_file())
    {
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
    list.iter()
        .flat_map(|list| list.as_bytes().split_str(":"))
        .filter_map(|entry| expand(entry, file))
        .collect()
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
    let text = if seen.insert(real) {
        fs::read(file).unwrap_or_default()
    } else {
        return;
    };
    for line in text
        .lines()
        .filter_map(|line| line.split_str("#").next())
        .map(<[u8]>::trim_ascii)
    {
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
