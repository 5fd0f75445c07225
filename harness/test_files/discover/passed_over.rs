//! The files that have RUN or MATRIX lines and no test's suffix. May depend on `sniff` and `config`.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::sniff::{self, Opening};
use super::{TestFile, relative};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::spelling::distance;
use crate::test_files::config::{FILE_NAME, Settings};

/// Manuals, logs, copies and build products, which may quote a test and are none.
const NEVER_TESTS: [&str; 32] = [
    "md", "markdown", "rst", "adoc", "tex", "html", "xml", "json", "toml", "log", "out", "err", "stdout", "stderr",
    "expected", "golden", "snap", "patch", "diff", "orig", "rej", "bak", "tmp", "script", "o", "a", "so", "d", "bc",
    "pyc", "png", "npy",
];
const DOCUMENTS: [&str; 5] = ["README", "LICENSE", "CHANGELOG", "CONTRIBUTING", "NOTES"];

/// How many files of one suffix are opened in vain before the rest are taken for data.
const MISS_LIMIT: usize = 1000;
const LISTED: usize = 10;

#[derive(Default)]
pub struct PassedOver {
    files: Vec<Stray>,
    /// The `.txt` files with no directive.
    prose: Vec<PathBuf>,
    /// The files of `script_suffixes` with checks and no RUN line.
    check_files: Vec<PathBuf>,
    misses: HashMap<String, usize>,
}

struct Stray {
    path: PathBuf,
    suffix: String,
    opening: Opening,
    settings: Arc<Settings>,
}

/// Whether to tell of what may be left out on purpose: RUN tests outside a config's own `suffixes`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scrutiny {
    /// Only of RUN tests whose suffix looks listed with a slip.
    Usual,
    Thorough,
}

impl PassedOver {
    /// `path` is a plain file that is no test and is not excluded.
    pub(super) fn consider(&mut self, path: PathBuf, settings: &Arc<Settings>) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let suffix = path.extension().unwrap_or_default().to_string_lossy().into_owned();
        let is_document = DOCUMENTS.iter().any(|start| name.starts_with(start));
        let is_backup = name.ends_with(['~', '#']);
        // `suffixes = []` is lit's way to say that a folder has no tests.
        if settings.suffixes.is_empty() || is_document || is_backup || NEVER_TESTS.contains(&suffix.as_str()) {
            return;
        }
        let misses = self.misses.entry(suffix.clone()).or_default();
        if *misses >= MISS_LIMIT {
            return;
        }
        match sniff::opening(&path) {
            None => *misses += 1,
            Some(opening) => self.files.push(Stray {
                path,
                suffix,
                opening,
                settings: Arc::clone(settings),
            }),
        }
    }

    pub(super) fn add_prose(&mut self, path: PathBuf) {
        self.prose.push(path);
    }

    pub(super) fn add_check_file(&mut self, path: PathBuf) {
        self.check_files.push(path);
    }

    pub(super) fn prose_warning(&self, here: &Path) -> Option<Diagnostic> {
        without_run_line("text with no directive", &self.prose, here)
    }

    pub(super) fn check_files_warning(&self, here: &Path) -> Option<Diagnostic> {
        without_run_line("checks with no RUN line", &self.check_files, here)
    }

    /// One warning for them all. `tests` are sorted by path, and `here` is the working folder.
    pub(super) fn warning(&self, tests: &[TestFile], here: &Path, scrutiny: Scrutiny) -> Option<Diagnostic> {
        let mut names = BTreeSet::new();
        let mut suffixes = BTreeSet::new();
        let mut slips = HashMap::new();
        for stray in &self.files {
            let is_named = tests.binary_search_by(|test| test.path.as_os_str().cmp(stray.path.as_os_str()));
            let may_be_meant = stray.settings.chose_suffixes && stray.opening == Opening::Run;
            if is_named.is_ok() {
                continue;
            }
            if may_be_meant && scrutiny == Scrutiny::Usual {
                let key = (Arc::as_ptr(&stray.settings), &stray.suffix);
                if !*slips.entry(key).or_insert_with(|| stray.is_listed_with_a_slip(tests)) {
                    continue;
                }
            }
            names.insert(relative(&stray.path, here).display().to_string());
            if !stray.suffix.is_empty() {
                suffixes.insert(format!("\".{}\"", stray.suffix));
            }
        }
        let what = match names.len() {
            0 => return None,
            1 => "1 file that has RUN or MATRIX lines".to_owned(),
            count => format!("{count} files that have RUN or MATRIX lines"),
        };
        let mut warning = Diagnostic::new(format!("passed over {what} but no test's suffix: {}", listing(&names)));
        if !suffixes.is_empty() {
            let suffixes = Vec::from_iter(suffixes).join(", ");
            warning = warning.help(format!(
                "to run such files, have {suffixes} among the `suffixes` in {FILE_NAME}"
            ));
        }
        Some(warning.help("to leave one out, list it under `excludes`, or move it to a folder named Inputs"))
    }
}

fn without_run_line(what: &str, paths: &[PathBuf], here: &Path) -> Option<Diagnostic> {
    if paths.is_empty() {
        return None;
    }
    let names = paths.iter().map(|path| relative(path, here).display().to_string());
    let title = format!("passed over {what}: {}", listing(&names.collect()));
    Some(Diagnostic::new(title).help("give a test a RUN line, and list any other file under `excludes`"))
}

fn listing(names: &BTreeSet<String>) -> String {
    let mut listed: Vec<_> = names.iter().take(LISTED).cloned().collect();
    if names.len() > LISTED {
        listed.push(format!("and {} more", names.len() - LISTED));
    }
    listed.join(", ")
}

impl Stray {
    /// `".mlri"` is listed, no test ends in it, and this file ends in `.mlir`.
    fn is_listed_with_a_slip(&self, tests: &[TestFile]) -> bool {
        self.settings.suffixes.iter().any(|listed| {
            distance(listed.trim_start_matches('.'), &self.suffix) <= 1
                && !tests.iter().any(|test| test.name.ends_with(listed))
        })
    }
}
