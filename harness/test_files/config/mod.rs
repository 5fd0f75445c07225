//! Settings for a folder: the embedded defaults under every `warpcheck.toml` above it.
//!
//! `settings_file` and `matrix_file` read the files, the `_checks` modules refuse what can never apply, and `doubts`
//! warns of what only a whole suite shows. May depend on `ground` and on the engines' types that a setting names.

mod backend;
mod doubts;
mod lit_config;
mod matrix_checks;
mod matrix_file;
mod pattern;
mod satisfiable;
mod settings_checks;
mod settings_file;
mod template;
mod toml_file;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

pub use backend::{Advice, Axis, Backend, Backends, Flags, LLVM_BASE, Probe, Skip, Step};
pub use doubts::doubts;
pub use lit_config::LitFolder;
pub use matrix_file::fits_in_prefix;
pub use pattern::Pattern;
pub use template::{pieces, with_variables};

use crate::engines::inspect::{self, KnownBad};
use crate::engines::lit::ParallelismGroup;
use crate::ground::condition::Condition;
use crate::ground::diagnostic::{Diagnostic, Text};
use doubts::{Mention, Unasked};

pub const FILE_NAME: &str = "warpcheck.toml";

/// The first line of a file that was converted from a lit config by an earlier release.
pub const IMPORTED: &str = "# Written by `warpcheck import-lit` from this folder's lit config.\n";

/// What CUDA and HIP sources get in place of the vendors' headers.
pub const PRELUDE: &str = include_str!("../../../config/prelude.h");

static DEFAULTS: LazyLock<Arc<Settings>> = LazyLock::new(|| {
    let file = Text {
        name: "settings.toml",
        bytes: include_bytes!("../../../config/settings.toml"),
    };
    let settings = settings_file::defaults(file);
    Arc::new(settings.unwrap_or_else(|error| panic!("the embedded settings are invalid: {error}")))
});

#[derive(Clone, Default)]
pub struct Settings {
    /// The folder of the outermost `warpcheck.toml`.
    pub root: Option<PathBuf>,
    /// The lit config that decides which files here are tests, and how they run.
    pub lit_config: Option<PathBuf>,
    /// What that config says, once it is loaded. The other settings then include it.
    pub lit: Option<Arc<LitFolder>>,
    /// The toolchains to use when `--llvm` names none.
    pub llvm: Vec<String>,
    pub suffixes: Vec<String>,
    /// A config gave `suffixes`, so it may leave other files out on purpose.
    pub chose_suffixes: bool,
    /// Files with these suffixes are tests only where a line starts with a RUN comment.
    pub script_suffixes: Vec<String>,
    pub excludes: Vec<String>,
    pub features: Vec<String>,
    /// Features that exist somewhere, so that their absence here is no sign of a typo.
    pub known_features: Vec<String>,
    pub unsupported: Vec<Condition>,
    pub substitutions: Vec<Substitution>,
    pub recursion_limit: Option<usize>,
    pub environment: BTreeMap<String, String>,
    pub pass_environment: Vec<String>,
    pub params: BTreeMap<String, String>,
    pub tools: BTreeMap<String, PathBuf>,
    /// File names of programs that are always spawned.
    pub never_fork: Vec<String>,
    pub timeout: u64,
    /// Instructions of warps in one emulated launch, or 0 for no limit.
    pub emulate_limit: u64,
    pub retries: u32,
    /// The limits of the groups that a config here or above declares.
    parallelism_groups: BTreeMap<String, NonZeroUsize>,
    pub parallelism_group: Option<ParallelismGroup>,
    pub pipefail: bool,
    pub shell: ShellKind,
    pub any_names: bool,
    pub allow_dead_checks: bool,
    pub ptxas: Option<PathBuf>,
    pub known_bad: Vec<KnownBad>,
    /// What is likely a mistake in the configs, and may yet be meant.
    pub warnings: Vec<Diagnostic>,
    /// The features that `unsupported` names.
    mentions: Vec<Mention>,
    unasked: Vec<Unasked>,
    /// `None` until a config changes a backend, so that RUN tests never pay to parse the matrix files.
    backends: Option<Arc<Backends>>,
}

#[derive(Clone)]
pub struct Substitution {
    pub pattern: Pattern,
    pub replacement: String,
    /// The folder of the config that defines it, if a config does.
    pub folder: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShellKind {
    #[default]
    Lit,
    Bash,
}

impl Settings {
    pub fn defaults() -> Arc<Self> {
        Arc::clone(&DEFAULTS)
    }

    pub fn for_folder(folder: &Path) -> Result<Arc<Self>, Diagnostic> {
        let folder = Path::new(".").join(folder);
        let unreadable = |cause| Diagnostic::new(format!("cannot read {}: {cause}", folder.display()));
        let folder = folder.canonicalize().map_err(unreadable)?;
        let ancestors: Vec<_> = folder.ancestors().collect();
        let mut settings = Self::defaults();
        for above in ancestors.into_iter().rev() {
            if above.join(FILE_NAME).exists() {
                settings = settings.with_config_in(above)?;
            }
        }
        Ok(settings)
    }

    /// These settings under the `warpcheck.toml` in `folder`.
    pub fn with_config_in(&self, folder: &Path) -> Result<Arc<Self>, Diagnostic> {
        let path = folder.join(FILE_NAME);
        let file = Text {
            name: &path.to_string_lossy(),
            bytes: &toml_file::read(&path)?,
        };
        let mut settings = settings_file::overlay(self, file, folder)?;
        settings.root.get_or_insert_with(|| folder.to_owned());
        Ok(Arc::new(settings))
    }

    pub fn for_inspect(&self) -> inspect::Configured<'_> {
        inspect::Configured {
            known_bad: &self.known_bad,
            ptxas: self.ptxas.as_deref(),
        }
    }

    pub fn backends(&self) -> &Backends {
        self.backends.as_ref().unwrap_or_else(|| &backend::BUILT_IN)
    }
}
