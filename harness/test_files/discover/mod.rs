//! Finds the test files under the given paths, each with its settings and its name.
//!
//! It also tells of what it passed over that looks meant to run. May depend on `config` and `ground`.

mod passed_over;
mod sniff;
mod through_lit;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

pub use passed_over::Scrutiny;

use self::passed_over::PassedOver;
use self::sniff::{ScriptKind, TextKind};
use self::through_lit::LitSuites;
use crate::ground::diagnostic::Diagnostic;
use crate::test_files::accepted::{self, AcceptedFile};
use crate::test_files::config::{self, Settings};

const LIT_CONFIGS: [&str; 6] = [
    "lit.cfg",
    "lit.cfg.py",
    "lit.site.cfg",
    "lit.site.cfg.py",
    "lit.local.cfg",
    "lit.local.cfg.py",
];

#[derive(Clone)]
pub struct TestFile {
    pub name: String,
    /// Absolute.
    pub path: PathBuf,
    pub settings: Arc<Settings>,
    /// Where the test really is, if `path` is a copy on which bless tries new checks.
    pub original: Option<PathBuf>,
    /// Where warpcheck stands in for lit: the test's working folder in the build tree.
    pub exec_folder: Option<PathBuf>,
}

impl TestFile {
    pub fn new(name: String, path: PathBuf, settings: Arc<Settings>) -> Self {
        Self {
            name,
            path,
            settings,
            original: None,
            exec_folder: None,
        }
    }

    /// The test itself, and never bless's copy of it.
    pub fn real_path(&self) -> &Path {
        self.original.as_ref().unwrap_or(&self.path)
    }

    /// The way to the file from the working folder. Its name starts from its suite, and so may not open.
    pub fn openable_path(&self) -> String {
        let path = self.real_path();
        match working_folder() {
            Ok(here) => relative(path, &here).to_string_lossy().into_owned(),
            Err(_) => path.to_string_lossy().into_owned(),
        }
    }

    /// `message`, with [`Self::openable_path`] wherever it points into this file.
    pub fn with_openable_paths(&self, mut message: Diagnostic) -> Diagnostic {
        for excerpt in &mut message.excerpts {
            if excerpt.file == self.name {
                excerpt.file = self.openable_path();
            }
        }
        message
    }

    /// What `%S` stands for.
    pub fn folder(&self) -> &Path {
        let path = self.real_path();
        path.parent().unwrap_or(Path::new("/"))
    }
}

#[derive(Default)]
pub struct Discovery {
    pub files: Vec<TestFile>,
    /// A lit config that no `warpcheck.toml` stands in for.
    pub unread_lit_config: Option<PathBuf>,
    passed_over: PassedOver,
    lit_suites: LitSuites,
    /// The folders that were searched with all that is under them.
    searched: Vec<PathBuf>,
    /// The working folder.
    here: PathBuf,
}

/// `params` are those of `-D`, for the lit configs that a `warpcheck.toml` names.
pub fn discover(paths: &[PathBuf], params: &BTreeMap<String, String>) -> Result<Discovery, Diagnostic> {
    let mut found = Discovery {
        here: working_folder()?,
        ..Discovery::default()
    };
    let mut settings_by_folder = HashMap::new();
    for given in paths {
        let unreadable = |cause| Diagnostic::new(format!("cannot read {}: {cause}", given.display()));
        let path = absolute(given).map_err(unreadable)?;
        let is_folder = path.is_dir();
        let folder = if is_folder {
            &path
        } else {
            path.parent().unwrap_or(&path)
        };
        if !settings_by_folder.contains_key(folder) {
            for above in folder.ancestors() {
                found.note_lit_config_in(above);
            }
            settings_by_folder.insert(folder.to_owned(), Settings::for_folder(folder)?);
        }
        let settings = Arc::clone(&settings_by_folder[folder]);
        found.lit_suites.ask_for(&path, &settings);
        if is_folder {
            found.walk(&path, settings)?;
            found.searched.push(path);
        } else if !path.ends_with(accepted::FILE_NAME) {
            found.add(path, settings);
        }
    }
    found.add_lit_suites(params)?;
    found.sort_and_name();
    for file in &found.files {
        AcceptedFile::above(&file.path)?;
    }
    Ok(found)
}

pub fn working_folder() -> Result<PathBuf, Diagnostic> {
    std::env::current_dir().map_err(|cause| Diagnostic::new(format!("cannot read the working folder: {cause}")))
}

/// Resolves the folders of `path`, but not a link to a test, whose own name and place count.
pub fn absolute(path: &Path) -> std::io::Result<PathBuf> {
    match (path.metadata()?.is_dir(), path.parent(), path.file_name()) {
        (false, Some(parent), Some(name)) => Ok(Path::new(".").join(parent).canonicalize()?.join(name)),
        _ => path.canonicalize(),
    }
}

impl Discovery {
    /// Tests that were passed over, and settings that seem never to apply. `labels` are those of the run's toolchains.
    pub fn warnings(&self, scrutiny: Scrutiny, labels: &[&str]) -> Vec<Diagnostic> {
        let tests: Vec<_> = self
            .files
            .iter()
            .map(|file| (file.path.as_path(), &*file.settings))
            .collect();
        let mut warnings = config::doubts(&tests, &self.searched, labels);
        warnings.extend(self.passed_over.warning(&self.files, &self.here, scrutiny));
        warnings.extend(self.passed_over.prose_warning(&self.here));
        warnings.extend(self.passed_over.check_files_warning(&self.here));
        warnings
    }

    fn walk(&mut self, root: &Path, settings: Arc<Settings>) -> Result<(), Diagnostic> {
        let mut settings_by_depth = vec![settings];
        let mut entries = WalkDir::new(root).min_depth(1).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            let (path, depth, kind) = match entry {
                Ok(entry) => (entry.path().to_owned(), entry.depth(), Some(entry.file_type())),
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => match error.path() {
                    // A broken link counts as a file, so that it fails if it is named like a test.
                    Some(path) if !path.exists() => (path.to_owned(), error.depth().max(1), None),
                    _ => return Err(unsearchable(&error)),
                },
            };
            settings_by_depth.truncate(depth);
            let settings = Arc::clone(&settings_by_depth[depth - 1]);
            let is_excluded = is_excluded(&path, &settings);
            if !kind.is_some_and(|kind| kind.is_dir()) {
                let is_plain = kind.is_some_and(|kind| kind.is_file());
                if is_excluded {
                    continue;
                } else if settings.lit_config.is_some() {
                    self.lit_suites.put_off(path, is_plain, settings);
                } else {
                    self.visit_file(path, is_plain, settings);
                }
            } else if is_excluded || path.join("CACHEDIR.TAG").exists() {
                entries.skip_current_dir();
            } else {
                settings_by_depth.push(self.enter(&path, settings)?);
            }
        }
        Ok(())
    }

    /// The settings inside `folder`.
    fn enter(&mut self, folder: &Path, outer: Arc<Settings>) -> Result<Arc<Settings>, Diagnostic> {
        self.note_lit_config_in(folder);
        if folder.join(config::FILE_NAME).exists() {
            let settings = outer.with_config_in(folder)?;
            if settings.lit_config != outer.lit_config {
                self.lit_suites.ask_for(folder, &settings);
            }
            return Ok(settings);
        }
        Ok(outer)
    }

    /// A pipe or a device with a test's suffix counts as a test, which then fails with the cause.
    fn visit_file(&mut self, path: PathBuf, is_plain: bool, settings: Arc<Settings>) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let ends_in = |suffixes: &[String]| suffixes.iter().any(|suffix| name.ends_with(suffix));
        if ends_in(&settings.suffixes) {
            if is_plain && name.ends_with(".txt") {
                self.visit_text(path, settings);
            } else {
                self.add(path, settings);
            }
        } else if ends_in(&settings.script_suffixes) {
            match sniff::script_kind(&path) {
                ScriptKind::Test => self.add(path, settings),
                ScriptKind::OnlyChecks => self.passed_over.add_check_file(path),
                ScriptKind::Input if is_plain => self.passed_over.consider(path, &settings),
                ScriptKind::Input => {}
            }
        } else if is_plain {
            self.passed_over.consider(path, &settings);
        }
    }

    /// LLVM has tests that end in `.txt`, and so does most saved output.
    fn visit_text(&mut self, path: PathBuf, settings: Arc<Settings>) {
        match sniff::text_kind(&path) {
            TextKind::Log => {}
            TextKind::Prose if !settings.chose_suffixes => self.passed_over.add_prose(path),
            TextKind::Prose | TextKind::Test => self.add(path, settings),
        }
    }

    fn add(&mut self, path: PathBuf, settings: Arc<Settings>) {
        let root = settings.root.as_deref().unwrap_or(&self.here);
        let name = relative(&path, root).to_string_lossy().into_owned();
        self.files.push(TestFile::new(name, path, settings));
    }

    fn sort_and_name(&mut self) {
        let files = &mut self.files;
        files.sort_unstable_by(|left, right| left.path.as_os_str().cmp(right.path.as_os_str()));
        files.dedup_by(|left, right| left.path.as_os_str() == right.path.as_os_str());
        let mut names = HashSet::new();
        if files.iter().all(|file| names.insert(&file.name)) {
            return;
        }
        // Two suites hold files of one name, and reports must tell them apart.
        for file in files {
            file.name = relative(&file.path, &self.here).to_string_lossy().into_owned();
        }
    }

    fn note_lit_config_in(&mut self, folder: &Path) {
        if self.unread_lit_config.is_some() || folder.join(config::FILE_NAME).exists() {
            return;
        }
        let mut paths = LIT_CONFIGS.iter().map(|name| folder.join(name));
        self.unread_lit_config = paths.find(|path| path.exists());
    }
}

fn is_excluded(path: &Path, settings: &Settings) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || name == accepted::FILE_NAME || settings.excludes.iter().any(|excluded| *excluded == name)
}

fn unsearchable(error: &walkdir::Error) -> Diagnostic {
    let path = error.path().unwrap_or(Path::new("")).display();
    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
    Diagnostic::new(format!("cannot search for tests in {path}: {cause}"))
}

/// The way from the folder `base` to `path`. Both are absolute.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path
        .components()
        .zip(base.components())
        .take_while(|(left, right)| left == right)
        .count();
    let climbs = base.components().count() - shared;
    let up = std::iter::repeat_n(Component::ParentDir, climbs);
    up.chain(path.components().skip(shared)).collect()
}
