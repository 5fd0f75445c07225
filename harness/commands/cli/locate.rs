//! Finds the file of a test from its name, as a report printed it. May depend on `test_files` and `last_failures`.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::last_failures::{LastFailures, name_in};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::test_name::TestName;
use crate::plan::Request;
use crate::test_files::config;
use crate::test_files::discover::{self, TestFile};

/// How far below the working folder to look for the suite that a name belongs to.
const SUITE_DEPTH: usize = 4;

pub struct LocatedTest {
    pub name: TestName,
    pub path: PathBuf,
}

impl LocatedTest {
    /// Under the name that the user gave it.
    pub fn file(&self, request: &Request) -> Result<TestFile, Diagnostic> {
        let files = discover::discover(std::slice::from_ref(&self.path), &request.overrides.params)?.files;
        let Some(mut file) = files.into_iter().next() else {
            return Err(Diagnostic::new(format!("{} is not a test", self.path.display())));
        };
        self.name.file().clone_into(&mut file.name);
        Ok(file)
    }
}

/// `root` is the folder that the name starts from, if the user gave one.
pub fn locate(given: &str, root: Option<&Path>, last: &LastFailures) -> Result<LocatedTest, Diagnostic> {
    // Reports put a code or a test binary's name first, so leading words may be dropped.
    let mut names = vec![given];
    names.extend(given.match_indices(' ').map(|(at, _)| &given[at + 1..]));
    let found = match root {
        Some(root) => in_folder(&names, root),
        None => search(&names, last)?,
    };
    found.ok_or_else(|| {
        Diagnostic::new(format!("found no file for the test {given}"))
            .suggest(given, last.tests.keys())
            .help("give the folder that the name starts from with `--in FOLDER`")
    })
}

/// The reading of `text` that starts with the path from `root` to a file.
pub fn starting_with_file(text: &str, root: &Path) -> Option<TestName> {
    TestName::readings(text).find(|name| root.join(name.file()).is_file())
}

/// The test that has exactly this name.
pub fn exactly(name: &str, last: &LastFailures) -> Result<Option<LocatedTest>, Diagnostic> {
    search(&[name], last)
}

/// Among the last failures, then in the working folder, then in the suites above it, then in those below.
fn search(names: &[&str], last: &LastFailures) -> Result<Option<LocatedTest>, Diagnostic> {
    let here = discover::working_folder()?;
    let mut above = here.ancestors().filter(|folder| *folder == here || is_suite(folder));
    let found = among_failures(names, last).or_else(|| above.find_map(|folder| in_folder(names, folder)));
    match found {
        Some(test) => Ok(Some(test)),
        None => below(names, &here),
    }
}

fn is_suite(folder: &Path) -> bool {
    folder.join(config::FILE_NAME).exists()
}

fn among_failures(names: &[&str], last: &LastFailures) -> Option<LocatedTest> {
    for &name in names {
        if let Some(path) = last.tests.get(name)
            && path.exists()
            && let Some(name) = name_in(name, path)
        {
            return Some(LocatedTest {
                name,
                path: path.clone(),
            });
        }
    }
    None
}

/// Several suites may have a file of the name, and running the wrong one could show a pass.
fn below(names: &[&str], here: &Path) -> Result<Option<LocatedTest>, Diagnostic> {
    let is_searched = |entry: &DirEntry| entry.file_type().is_dir() && !entry.path().join("CACHEDIR.TAG").exists();
    let walk = WalkDir::new(here).max_depth(SUITE_DEPTH).sort_by_file_name();
    let mut found = Vec::new();
    let mut folders = walk.into_iter().filter_entry(is_searched);
    while let Some(entry) = folders.next() {
        let Ok(folder) = entry else { continue };
        if is_suite(folder.path())
            && let Some(test) = in_folder(names, folder.path())
        {
            found.push(test);
            folders.skip_current_dir();
        }
    }
    if let [first, second, ..] = &found[..] {
        let [one, other] = [first, second].map(|test| discover::relative(&test.path, here));
        let title = format!("{} could be in {} or in {}", first.name, one.display(), other.display());
        return Err(Diagnostic::new(title).help("start the name with the path of the file that you mean"));
    }
    Ok(found.pop())
}

fn in_folder(names: &[&str], root: &Path) -> Option<LocatedTest> {
    for name in names.iter().flat_map(|name| TestName::readings(name)) {
        let path = root.join(name.file());
        if path.exists() && !path.is_dir() {
            return Some(LocatedTest { name, path });
        }
    }
    None
}
