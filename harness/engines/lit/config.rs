//! A config as lit has loaded it, with the local configs above a test applied. `configs.py` writes it.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde::Deserialize;

#[derive(Clone, Deserialize)]
pub struct LoadedConfig {
    pub group: Option<ParallelismGroup>,
    /// Why only lit can run its tests. There is either this or `shell_tests`.
    pub only_for_lit: Option<String>,
    pub shell_tests: Option<ShellTests>,
}

/// At most `limit` tests of the group run at once.
#[derive(Clone, Deserialize)]
pub struct ParallelismGroup {
    pub name: String,
    pub limit: NonZeroUsize,
}

/// What decides how tests of lit's `ShTest` format run.
#[derive(Clone, Deserialize)]
pub struct ShellTests {
    /// In this version of lit, a command that crashes fails a plain `not`.
    pub not_minds_crash: bool,
    /// This version of lit sets `LIT_CURRENT_TESTCASE`.
    pub names_the_test: bool,
    pub is_unsupported: bool,
    pub features: Vec<String>,
    /// If there are any, a test runs only if it requires one of them.
    pub limit_to_features: Vec<String>,
    pub substitutions: Vec<(String, String)>,
    pub recursion_limit: Option<usize>,
    /// Commands that come before every test's own.
    pub preamble: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub uses_bash: bool,
    pub pipefail: bool,
    pub retries: u32,
    /// In seconds, or 0 for none.
    pub timeout: u64,
    pub never_fork: Vec<String>,
}
