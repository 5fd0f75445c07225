//! Where a `warpcheck.toml` names a `lit_config`, lit finds the tests, and gives each its settings.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Discovery;
use crate::engines::lit::{self, SuiteListing};
use crate::ground::diagnostic::Diagnostic;
use crate::test_files::config::{self, Settings};

#[derive(Default)]
pub(super) struct LitSuites {
    /// By the path of the lit config.
    asked: BTreeMap<PathBuf, AskedSuite>,
    /// Files that are ours to judge only if they turn out to lie outside lit's source tree.
    put_off: Vec<FoundFile>,
}

struct AskedSuite {
    paths: Vec<PathBuf>,
    params: BTreeMap<String, String>,
    root: PathBuf,
}

struct FoundFile {
    path: PathBuf,
    is_plain: bool,
    settings: Arc<Settings>,
}

impl LitSuites {
    /// Does nothing unless `settings` name a lit config.
    pub(super) fn ask_for(&mut self, path: &Path, settings: &Settings) {
        let Some(config) = &settings.lit_config else { return };
        let suite = self.asked.entry(config.clone()).or_insert_with(|| AskedSuite {
            paths: Vec::new(),
            params: settings.params.clone(),
            root: settings.root.clone().unwrap_or_default(),
        });
        suite.paths.push(path.to_owned());
    }

    pub(super) fn put_off(&mut self, path: PathBuf, is_plain: bool, settings: Arc<Settings>) {
        self.put_off.push(FoundFile {
            path,
            is_plain,
            settings,
        });
    }
}

impl Discovery {
    pub(super) fn add_lit_suites(&mut self, params: &BTreeMap<String, String>) -> Result<(), Diagnostic> {
        let LitSuites { asked, mut put_off } = std::mem::take(&mut self.lit_suites);
        for (config, mut suite) in asked {
            suite.params.extend(params.clone());
            let listing = lit::list(&config, &suite.params, &suite.paths)?;
            let source_root = &listing.source_root;
            if !source_root.starts_with(&suite.root) && !suite.root.starts_with(source_root) {
                return Err(elsewhere(&config, source_root, &suite.root));
            }
            let is_lits = |path: &Path, settings: &Settings| {
                settings.lit_config.as_ref() == Some(&config) && path.starts_with(source_root)
            };
            put_off.retain(|file| !is_lits(&file.path, &file.settings));
            self.files.retain(|file| !is_lits(&file.path, &file.settings));
            self.unread_lit_config.take_if(|path| path.starts_with(source_root));
            self.add_listed(&config, listing)?;
        }
        for file in put_off {
            self.visit_file(file.path, file.is_plain, file.settings);
        }
        Ok(())
    }

    fn add_listed(&mut self, config: &Path, listing: SuiteListing) -> Result<(), Diagnostic> {
        let mut written_by_folder = HashMap::new();
        let mut merged = HashMap::new();
        for test in listing.tests {
            let folder = test.path.ancestors().skip(1).find(|folder| folder.is_dir());
            let folder = folder.unwrap_or(&listing.source_root).to_owned();
            let written = match written_by_folder.get(&folder) {
                Some(written) => Arc::clone(written),
                None => Settings::for_folder(&folder)?,
            };
            written_by_folder.insert(folder.clone(), Arc::clone(&written));
            // A `warpcheck.toml` further down has taken this folder out of the suite.
            if written.lit_config.as_deref() != Some(config) && test.path.starts_with(&listing.source_root) {
                continue;
            }
            let merge = || written.with_lit(listing.configs[test.config].clone());
            let settings = merged.entry((folder, test.config)).or_insert_with(merge);
            self.add(test.path, Arc::clone(settings));
        }
        Ok(())
    }
}

fn elsewhere(config: &Path, source_root: &Path, root: &Path) -> Diagnostic {
    let (config, source_root) = (config.display(), source_root.display());
    let file = root.join(config::FILE_NAME);
    Diagnostic::new(format!("the lit config at {config} is for the tests in {source_root}"))
        .note(format!("`lit_config` names it for the folder of {}", file.display()))
        .help(format!(
            "put the {} in or above that folder of tests",
            config::FILE_NAME
        ))
}
