//! Remembers what failed in the last run from each working folder, for `run --failed` and `repro`.
//!
//! May depend on `options` and the records of a run.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::options::SharedOptions;
use crate::execute::Code;
use crate::ground::files;
use crate::ground::folders;
use crate::ground::test_name::TestName;
use crate::report::Record;
use crate::test_files::discover;
use crate::test_files::discover::TestFile;

/// Fields may be added, with defaults, so that every later release reads what this one wrote.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LastFailures {
    version: u32,
    pub options: SharedOptions,
    /// The file of each test that failed or was cut off, by the test's name.
    pub tests: BTreeMap<String, PathBuf>,
}

fn path() -> Option<PathBuf> {
    // The name must not change between releases, as the standard library's hash may.
    let folder = crc32fast::hash(discover::working_folder().ok()?.as_os_str().as_encoded_bytes());
    Some(folders::kept("failures").ok()?.join(format!("{folder:08x}.json")))
}

/// Reads a saved name, whose first part ends as `file` does.
pub fn name_in(saved: &str, file: &Path) -> Option<TestName> {
    let last_part = file.file_name()?.to_string_lossy();
    TestName::readings(saved).find(|name| name.file().ends_with(&*last_part))
}

impl LastFailures {
    /// Gives files the names that they failed under. A name depends on which other suites were in the run.
    pub fn restore_names(&self, files: &mut [TestFile]) {
        let saved_names: HashMap<_, _> = self.tests.iter().map(|(name, path)| (path, name)).collect();
        for file in files {
            if let Some(saved) = saved_names.get(&file.path)
                && let Some(name) = name_in(saved, &file.path)
            {
                file.name = name.file().to_owned();
            }
        }
    }

    /// A test that failed keeps the options of that run, for whatever `given` leaves open.
    pub fn options_for(&self, test: &str, given: SharedOptions) -> SharedOptions {
        if self.tests.contains_key(test) {
            given.or(&self.options)
        } else {
            given
        }
    }

    pub fn load() -> Self {
        path()
            .and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok())
            .unwrap_or_default()
    }

    /// After a rerun, a failure that did not run again is still one. A run never fails for want of a place for this.
    pub fn save(options: &SharedOptions, records: &[Record], is_rerun: bool) {
        let failed = records.iter().filter(|record| record.outcome.is_unsettled());
        let mut tests = if is_rerun { Self::load().tests } else { BTreeMap::new() };
        for record in records.iter().filter(|record| record.code() != Code::Unsupported) {
            tests.remove(record.name.as_str());
            tests.remove(record.name.file());
        }
        tests.extend(failed.filter_map(|record| Some((record.name.to_string(), record.path.clone()?))));
        Self::store(options, tests);
    }

    /// Until a run has results, all of its files are unsettled. That is what stays if it is killed.
    pub fn begin<'a>(options: &SharedOptions, files: impl Iterator<Item = &'a TestFile>) {
        Self::store(
            options,
            files.map(|file| (file.name.clone(), file.path.clone())).collect(),
        );
    }

    fn store(options: &SharedOptions, tests: BTreeMap<String, PathBuf>) {
        let Some(path) = path() else { return };
        if tests.is_empty() {
            let _ = std::fs::remove_file(path);
            return;
        }
        let saved = Self {
            version: 1,
            options: options.clone(),
            tests,
        };
        if let Ok(bytes) = serde_json::to_vec(&saved) {
            let _ = files::write_own(&path, &bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_version_1() {
        let saved = r#"{"version":1,"options":{"llvm":["19"],"axis":["pm=new"],"device":"none","device_jobs":null,
            "timeout":9,"any_names":true,"allow_dead_checks":false,"param":[],"tool":[],"no_fork":false},
            "tests":{"a.ll":"/suite/a.ll"}}"#;
        let last: LastFailures = serde_json::from_str(saved).unwrap();
        assert_eq!(
            (last.options.llvm, last.options.timeout, last.options.any_names),
            (vec!["19".into()], Some(9), true)
        );
        assert_eq!(last.tests["a.ll"], PathBuf::from("/suite/a.ll"));
    }
}
