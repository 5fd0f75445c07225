//! Finds the test files under the given paths, each with its settings and its name. Depends on `config`.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::ground::diagnostic::Diagnostic;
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
}

impl TestFile {
    pub fn new(name: String, path: PathBuf, settings: Arc<Settings>) -> Self {
        Self {
            name,
            path,
            settings,
            original: None,
        }
    }

    /// What `%S` stands for.
    pub fn folder(&self) -> &Path {
        self.original
            .as_ref()
            .unwrap_or(&self.path)
            .parent()
            .unwrap_or(Path::new("/"))
    }
}

#[derive(Default)]
pub struct Discovery {
    pub files: Vec<TestFile>,
    /// A lit config that no `warpcheck.toml` stands in for.
    pub unread_lit_config: Option<PathBuf>,
}

pub fn discover(paths: &[PathBuf]) -> Result<Discovery, Diagnostic> {
    let here = working_folder()?;
    let mut found = Discovery::default();
    let mut settings_by_folder = HashMap::new();
    for given in paths {
        let path =
            absolute(given).map_err(|cause| Diagnostic::new(format!("cannot read {}: {cause}", given.display())))?;
        let is_folder = path.is_dir();
        let folder = if is_folder {
            &path
        } else {
            path.parent().unwrap_or(&path)
        };
        if !settings_by_folder.contains_key(folder) {
            folder.ancestors().for_each(|above| found.note_lit_config_in(above));
            settings_by_folder.insert(folder.to_owned(), Settings::for_folder(folder)?);
        }
        let settings = Arc::clone(&settings_by_folder[folder]);
        if is_folder {
            found.walk(&path, settings, &here)?
        } else {
            found.add(path, settings, &here)
        }
    }
    let mut files = found.files;
    files.sort_unstable_by(|left, right| left.path.as_os_str().cmp(right.path.as_os_str()));
    files.dedup_by(|left, right| left.path.as_os_str() == right.path.as_os_str());
    let mut names = HashSet::new();
    if !files.iter().all(|file| names.insert(&file.name)) {
        // Two suites hold files of one name, and reports must tell them apart.
        files
            .iter_mut()
            .for_each(|file| file.name = relative(&file.path, &here).to_string_lossy().into_owned());
    }
    Ok(Discovery { files, ..found })
}

pub fn working_folder() -> Result<PathBuf, Diagnostic> {
    std::env::current_dir().map_err(|cause| Diagnostic::new(format!("cannot read the working folder: {cause}")))
}

/// Resolves the folders of `path`, but not a link to a test, whose own name and place count.
fn absolute(path: &Path) -> std::io::Result<PathBuf> {
    match (path.metadata()?.is_dir(), path.parent(), path.file_name()) {
        (false, Some(parent), Some(name)) => Ok(Path::new(".").join(parent).canonicalize()?.join(name)),
        _ => path.canonicalize(),
    }
}

impl Discovery {
    fn walk(&mut self, root: &Path, settings: Arc<Settings>, here: &Path) -> Result<(), Diagnostic> {
        let mut settings_by_depth = vec![settings];
        let mut entries = WalkDir::new(root).min_depth(1).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            let (path, depth, is_folder) = match entry {
                Ok(entry) => (entry.path().to_owned(), entry.depth(), entry.file_type().is_dir()),
                Err(error) if error.loop_ancestor().is_some() => continue,
                // A broken link counts as a file, so that it fails if it is named like a test.
                Err(error) => match error.path().filter(|path| !path.exists()) {
                    Some(path) => (path.to_owned(), error.depth().max(1), false),
                    None => return Err(unsearchable(&error)),
                },
            };
            settings_by_depth.truncate(depth);
            let settings = Arc::clone(&settings_by_depth[depth - 1]);
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_excluded = name.starts_with('.') || settings.excludes.iter().any(|excluded| *excluded == name);
            if !is_folder {
                let is_one_of =
                    |suffixes: &[String]| !is_excluded && suffixes.iter().any(|suffix| name.ends_with(suffix));
                if is_one_of(&settings.suffixes) || is_one_of(&settings.script_suffixes) && has_run_comment(&path) {
                    self.add(path, settings, here);
                }
            } else if is_excluded || path.join("CACHEDIR.TAG").exists() {
                entries.skip_current_dir();
            } else {
                self.note_lit_config_in(&path);
                let has_config = path.join(config::FILE_NAME).exists();
                settings_by_depth.push(if has_config {
                    settings.with_config_in(&path)?
                } else {
                    settings
                });
            }
        }
        Ok(())
    }

    fn add(&mut self, path: PathBuf, settings: Arc<Settings>, here: &Path) {
        let name = relative(&path, settings.root.as_deref().unwrap_or(here))
            .to_string_lossy()
            .into_owned();
        self.files.push(TestFile::new(name, path, settings));
    }

    fn note_lit_config_in(&mut self, folder: &Path) {
        if self.unread_lit_config.is_none() {
            let config = LIT_CONFIGS
                .iter()
                .map(|name| folder.join(name))
                .find(|path| path.exists());
            self.unread_lit_config = config.filter(|_| !folder.join(config::FILE_NAME).exists());
        }
    }
}

fn unsearchable(error: &walkdir::Error) -> Diagnostic {
    let path = error.path().unwrap_or(Path::new("")).display();
    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
    Diagnostic::new(format!("cannot search for tests in {path}: {cause}"))
}

/// A file that cannot be read counts as a test, which then fails with the cause.
fn has_run_comment(path: &Path) -> bool {
    let Ok(text) = std::fs::read(path) else {
        return path.exists();
    };
    text.split(|&byte| byte == b'\n')
        .any(|line| line.starts_with(b"# RUN:") || line.starts_with(b"// RUN:"))
}

/// The way from the folder `base` to `path`. Both are absolute.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path
        .components()
        .zip(base.components())
        .take_while(|(left, right)| left == right)
        .count();
    base.components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(path.components().skip(shared))
        .collect()
}
