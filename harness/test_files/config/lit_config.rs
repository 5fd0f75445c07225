//! Puts a config that lit has loaded in the place of our defaults, under what the `warpcheck.toml` files add.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use super::{DEFAULTS, Pattern, Settings, ShellKind, Substitution};
use crate::engines::lit::{LoadedConfig, ShellTests};
use crate::ground::memo::Memo;
use crate::ground::process::Environment;

/// The part of a lit config that no other setting holds.
#[derive(Default)]
pub struct LitFolder {
    /// Why warpcheck cannot run the tests as lit would.
    pub only_for_lit: Option<String>,
    pub is_unsupported: bool,
    pub not_minds_crash: bool,
    pub names_the_test: bool,
    pub limit_to_features: Vec<String>,
    pub preamble: Vec<String>,
    pub environment: Environment,
    /// The absolute paths in the substitutions, most of which are programs.
    pub paths: BTreeSet<PathBuf>,
}

impl Settings {
    pub fn with_lit(&self, config: LoadedConfig) -> Arc<Self> {
        let mut settings = self.without_defaults();
        settings.parallelism_group = settings.parallelism_group.or(config.group);
        let applied = match config.shell_tests {
            Some(tests) => settings.apply(tests),
            None => Err(config.only_for_lit.unwrap_or_default()),
        };
        let folder = applied.unwrap_or_else(|reason| LitFolder {
            only_for_lit: Some(reason),
            ..LitFolder::default()
        });
        settings.lit = Some(Arc::new(folder));
        Arc::new(settings)
    }

    /// Without the features, substitutions and variables that stand in for a lit config where there is none.
    fn without_defaults(&self) -> Self {
        let mut settings = self.clone();
        settings.features.drain(..DEFAULTS.features.len());
        settings.pass_environment.drain(..DEFAULTS.pass_environment.len());
        let own_substitutions = settings.substitutions.len() - DEFAULTS.substitutions.len();
        settings.substitutions.truncate(own_substitutions);
        let is_default = |name: &String, value: &String| DEFAULTS.environment.get(name) == Some(value);
        settings.environment.retain(|name, value| !is_default(name, value));
        settings
    }

    fn apply(&mut self, tests: ShellTests) -> Result<LitFolder, String> {
        let mut paths = BTreeSet::new();
        for (pattern, replacement) in tests.substitutions {
            let words = replacement.split([' ', '"', '\'']);
            paths.extend(words.filter(|word| word.starts_with('/')).map(PathBuf::from));
            self.substitutions.push(Substitution {
                pattern: shared_pattern(pattern)?,
                replacement,
                folder: None,
            });
        }
        self.features.extend(tests.features);
        self.never_fork.extend(tests.never_fork);
        // lit counts the first pass too.
        self.recursion_limit = match tests.recursion_limit {
            Some(0) => return Err("its config allows no substitution".into()),
            limit => limit.map(|passes| passes - 1),
        };
        self.pipefail = tests.pipefail;
        self.shell = if tests.uses_bash {
            ShellKind::Bash
        } else {
            ShellKind::Lit
        };
        self.retries = self.retries.max(tests.retries);
        if tests.timeout > 0 && (self.timeout == DEFAULTS.timeout || self.timeout == 0) {
            self.timeout = tests.timeout;
        }
        let variables = tests.environment.into_iter();
        Ok(LitFolder {
            only_for_lit: None,
            is_unsupported: tests.is_unsupported,
            not_minds_crash: tests.not_minds_crash,
            names_the_test: tests.names_the_test,
            limit_to_features: tests.limit_to_features,
            preamble: tests.preamble,
            environment: variables.map(|(name, value)| (name.into(), value.into())).collect(),
            paths,
        })
    }
}

/// Each local config repeats the suite's patterns, which are to be compiled once.
fn shared_pattern(text: String) -> Result<Pattern, String> {
    static PATTERNS: LazyLock<Memo<String, Result<Pattern, String>>> = LazyLock::new(Memo::default);
    let pattern = PATTERNS.get(text.clone(), || Pattern::compiled_on_use(text.clone()));
    pattern.map_err(|cause| format!("only Python reads the substitution `{text}`: {cause}"))
}
