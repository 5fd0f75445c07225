//! What a command is asked to work on: files, folders, and single tests by their names.
//!
//! May depend on `locate`, `named_test`, `warnings`, `plan` and the layers below it.

use std::collections::{BTreeSet, HashSet};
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
    named: Vec<NamedTest>,
}

struct NamedTest {
    /// Absolute.
    file: PathBuf,
    /// What follows the file's name, such as `::llvm19-O2::emulate`.
    ending: String,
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
                targets.named.push(NamedTest { file, ending });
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
        let mut tests = Vec::new();
        for named in &self.named {
            let Some(file) = files.iter().find(|file| file.path == named.file) else {
                return Err(Diagnostic::new(format!("{} is not a test", named.file.display())));
            };
            let plan = plan_named(request, file, &format!("{}{}", file.name, named.ending))?;
            tests.extend(plan.cases().map(|case| (file, part(&case.name).to_owned())));
        }
        let mut names: BTreeSet<_> = tests.iter().map(|(_, name)| name.clone()).collect();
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
        for (file, name) in tests {
            check_planned(request, file, &name, &selection)?;
        }
        Ok(selection.names)
    }
}

/// A cell outside a file's usual ones is not planned when all of those are wanted too, and must not go missing unseen.
fn check_planned(request: &Request, file: &TestFile, name: &str, selection: &Selection) -> Result<(), Diagnostic> {
    if name == file.name {
        return Ok(());
    }
    let plan = Plan::new(request, vec![file.clone()], selection, 1)?;
    if plan.cases().any(|case| case.name.as_str() == name) {
        return Ok(());
    }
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
    for (at, _) in text.match_indices(SEPARATOR) {
        let (file, ending) = text.split_at(at);
        if Path::new(file).is_file() {
            return Ok((file.into(), ending.to_owned()));
        }
    }
    let ending = &text[TestName::parse(text).file().len()..];
    match locate::file_of(text, &LastFailures::load())? {
        Some(file) => Ok((file, ending.to_owned())),
        None if ending.is_empty() => Ok(as_path),
        None => Err(Diagnostic::new(format!("found no file for the test {text}"))),
    }
}

pub fn no_tests_in(paths: &[PathBuf]) -> Diagnostic {
    Diagnostic::new(format!("found no tests in {}", quote_all(paths)))
}
