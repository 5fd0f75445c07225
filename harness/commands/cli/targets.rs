//! What a command is asked to work on: files, folders, and single tests by their names.
//!
//! May depend on `locate`, `named_test`, `warnings`, `plan` and the layers below it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::last_failures::LastFailures;
use super::named_test::plan_named;
use super::options::SharedOptions;
use super::{locate, warnings};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::process::quote_all;
use crate::ground::test_name::{SEPARATOR, TestName};
use crate::plan::{Plan, Request, Selection};
use crate::test_files::discover::{self, Scrutiny, TestFile};

#[derive(Default)]
pub struct Targets {
    /// What to search for tests: the files and folders that were given, and the file of each name.
    pub paths: Vec<PathBuf>,
    /// Those that were given without a cell or a step.
    whole: Vec<PathBuf>,
    /// By the absolute path of a file, the endings of the names in it, such as `::llvm19-O2::emulate`.
    named: BTreeMap<PathBuf, Vec<String>>,
}

impl Targets {
    /// A path that exists is never read as a name.
    pub fn new(given: &[PathBuf]) -> Result<Self, Diagnostic> {
        let mut targets = Self::default();
        for word in given {
            let (path, ending) = split(word)?;
            if ending.is_empty() {
                targets.whole.push(path.clone());
            } else {
                let file = discover::absolute(&path).unwrap_or_else(|_| path.clone());
                targets.named.entry(file).or_default().push(ending);
            }
            targets.paths.push(path);
        }
        Ok(targets)
    }

    /// The files for a command that runs them, after every warning about them. There may be none.
    pub fn files_to_run(&self, options: &SharedOptions) -> Result<Vec<TestFile>, Diagnostic> {
        let discovery = discover::discover(&self.paths, &options.params())?;
        warnings::of_unread_lit_config(&discovery);
        warnings::of_unlisted_params(&discovery, options);
        warnings::of_discovery(&discovery, options, Scrutiny::Usual);
        Ok(discovery.files)
    }

    /// The files for a command that works on their text. There must be one.
    pub fn files_to_read(&self, options: &SharedOptions, scrutiny: Scrutiny) -> Result<Vec<TestFile>, Diagnostic> {
        let discovery = discover::discover(&self.paths, &options.params())?;
        warnings::of_discovery(&discovery, options, scrutiny);
        if discovery.files.is_empty() {
            return Err(no_tests_in(&self.paths));
        }
        Ok(discovery.files)
    }

    pub fn has_names(&self) -> bool {
        !self.named.is_empty()
    }

    /// For [`Selection::names`]. `files` are those found at `paths`. A name that is no test of theirs is an error.
    pub fn names(&self, request: &Request, files: &[TestFile]) -> Result<Option<BTreeSet<String>>, Diagnostic> {
        self.names_by(request, files, |name| name.as_str())
    }

    /// As [`Self::names`], with its cell for each step, and its file for a step across cells.
    pub fn cells(&self, request: &Request, files: &[TestFile]) -> Result<Option<BTreeSet<String>>, Diagnostic> {
        self.names_by(request, files, TestName::without_step)
    }

    fn names_by(
        &self,
        request: &Request,
        files: &[TestFile],
        part: fn(&TestName) -> &str,
    ) -> Result<Option<BTreeSet<String>>, Diagnostic> {
        if self.named.is_empty() {
            return Ok(None);
        }
        let files_by_path: HashMap<_, _> = files.iter().map(|file| (&file.path, file)).collect();
        let mut names = BTreeSet::new();
        let mut names_by_file = Vec::new();
        for (path, endings) in &self.named {
            let Some(&file) = files_by_path.get(path) else {
                return Err(Diagnostic::new(format!("{} is not a test", path.display())));
            };
            let tests = tests_named(request, file, endings)?;
            let parts: Vec<_> = tests.iter().map(|name| part(name).to_owned()).collect();
            names.extend(parts.iter().cloned());
            names_by_file.push((file, parts));
        }
        if !self.whole.is_empty() {
            let found = discover::discover(&self.whole, &request.overrides.params)?.files;
            let whole: HashSet<_> = found.into_iter().map(|file| file.path).collect();
            let whole_files = files.iter().filter(|file| whole.contains(&file.path));
            names.extend(whole_files.map(|file| file.name.clone()));
        }
        let selection = Selection {
            names: Some(names),
            ..Selection::default()
        };
        for (file, parts) in names_by_file {
            check_planned(request, file, &parts, &selection)?;
        }
        Ok(selection.names)
    }
}

/// The tests that the endings stand for in `file`. Each must stand for one.
fn tests_named(request: &Request, file: &TestFile, endings: &[String]) -> Result<Vec<TestName>, Diagnostic> {
    let wanted: BTreeSet<_> = endings.iter().map(|ending| format!("{}{ending}", file.name)).collect();
    let selection = Selection {
        names: Some(wanted.clone()),
        ..Selection::default()
    };
    let plan = Plan::new(request, vec![file.clone()], &selection, 1)?;
    let planned: HashMap<_, _> = plan.cases().map(|case| (case.name.as_str(), &case.name)).collect();
    let mut tests = Vec::new();
    for name in &wanted {
        if let Some(&test) = planned.get(name.as_str()) {
            tests.push(test.clone());
            continue;
        }
        // Planned alone, it is an unusual cell, a malformed file or an error.
        let alone = plan_named(request, file, name)?;
        tests.extend(alone.cases().map(|case| case.name.clone()));
    }
    Ok(tests)
}

/// A cell outside a file's usual ones is not planned when all of those are wanted too, and must not go missing unseen.
fn check_planned(
    request: &Request,
    file: &TestFile,
    names: &[String],
    selection: &Selection,
) -> Result<(), Diagnostic> {
    let plan = Plan::new(request, vec![file.clone()], selection, 1)?;
    let planned: HashSet<_> = plan.cases().map(|case| case.name.as_str()).collect();
    let is_missing = |name: &&String| **name != file.name && !planned.contains(name.as_str());
    let Some(name) = names.iter().find(is_missing) else {
        return Ok(());
    };
    let error = Diagnostic::new(format!(
        "{name} is not among the usual cells of its file, which are also asked for"
    ));
    Err(error.help("name it in a command of its own, or widen the cells with `--axis`"))
}

/// The file or folder, and the rest of the name. A path that leads nowhere is left for discovery to report.
fn split(word: &Path) -> Result<(PathBuf, String), Diagnostic> {
    let as_path = (word.to_owned(), String::new());
    let Some(text) = word.to_str() else { return Ok(as_path) };
    if word.exists() {
        return Ok(as_path);
    }
    if let Some(name) = locate::starting_with_file(text, Path::new(".")) {
        return Ok((name.file().into(), name.ending().to_owned()));
    }
    match locate::exactly(text, &LastFailures::load())? {
        Some(test) => Ok((test.path, test.name.ending().to_owned())),
        None if !text.contains(SEPARATOR) => Ok(as_path),
        None => Err(Diagnostic::new(format!("found no file for the test {text}"))),
    }
}

pub fn no_tests_in(paths: &[PathBuf]) -> Diagnostic {
    Diagnostic::new(format!("found no tests in {}", quote_all(paths)))
}
