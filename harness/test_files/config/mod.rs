//! Settings for a folder: the embedded defaults under every `warpcheck.toml` above it.
//!
//! May depend on the types that a setting names, and on no stage.

mod backend;
mod matrix_file;
mod pattern;
mod template;
mod toml_file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

pub use backend::{Axis, Backend, Backends, Flags, LLVM_BASE, Probe, Skip, Step};
pub use pattern::Pattern;
pub use template::{pieces, with_variables};

use crate::engines::inspect::{self, KnownBad};
use crate::ground::condition::Condition;
use crate::ground::diagnostic::{Diagnostic, Text};
use matrix_file::BackendFile;

pub const FILE_NAME: &str = "warpcheck.toml";

/// What CUDA and HIP sources get in place of the vendors' headers.
pub const PRELUDE: &str = include_str!("../../../config/prelude.h");

static DEFAULTS: LazyLock<Arc<Settings>> = LazyLock::new(|| {
    let file = Text {
        name: "settings.toml",
        bytes: include_bytes!("../../../config/settings.toml"),
    };
    let settings = Settings::default().overlaid(file, Path::new(""));
    Arc::new(settings.unwrap_or_else(|error| panic!("the embedded settings are invalid: {error}")))
});

#[derive(Clone, Default)]
pub struct Settings {
    /// The folder of the outermost `warpcheck.toml`.
    pub root: Option<PathBuf>,
    /// The toolchains to use when `--llvm` names none.
    pub llvm: Vec<String>,
    pub suffixes: Vec<String>,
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
    pub timeout: u64,
    pub retries: u32,
    pub pipefail: bool,
    pub shell: ShellKind,
    pub any_names: bool,
    pub allow_dead_checks: bool,
    pub ptxas: Option<PathBuf>,
    pub known_bad: Vec<KnownBad>,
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

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SettingsFile {
    inherit: Option<bool>,
    llvm: Option<Vec<String>>,
    suffixes: Option<Vec<String>>,
    script_suffixes: Option<Vec<String>>,
    excludes: Option<Vec<String>>,
    features: Vec<String>,
    known_features: Vec<String>,
    unsupported: Option<Condition>,
    substitutions: Vec<(Pattern, String)>,
    recursion_limit: Option<usize>,
    environment: BTreeMap<String, String>,
    pass_environment: Vec<String>,
    params: BTreeMap<String, String>,
    tools: BTreeMap<String, PathBuf>,
    timeout: Option<u64>,
    retries: Option<u32>,
    pipefail: Option<bool>,
    shell: Option<ShellKind>,
    any_names: Option<bool>,
    allow_dead_checks: Option<bool>,
    ptxas: Option<PathBuf>,
    known_bad: Vec<KnownBad>,
    matrix: Vec<toml::Spanned<PathBuf>>,
    backend: BTreeMap<String, BackendFile>,
}

impl Settings {
    pub fn defaults() -> Arc<Self> {
        Arc::clone(&DEFAULTS)
    }

    pub fn for_folder(folder: &Path) -> Result<Arc<Self>, Diagnostic> {
        let folder = Path::new(".").join(folder);
        let unreadable = |cause| Diagnostic::new(format!("cannot read {}: {cause}", folder.display()));
        let folder = folder.canonicalize().map_err(unreadable)?;
        let configured: Vec<_> = folder
            .ancestors()
            .filter(|above| above.join(FILE_NAME).exists())
            .collect();
        configured
            .into_iter()
            .rev()
            .try_fold(Self::defaults(), |outer, folder| outer.with_config_in(folder))
    }

    /// These settings under the `warpcheck.toml` in `folder`.
    pub fn with_config_in(&self, folder: &Path) -> Result<Arc<Self>, Diagnostic> {
        let path = folder.join(FILE_NAME);
        let file = Text {
            name: &path.to_string_lossy(),
            bytes: &toml_file::read(&path)?,
        };
        let mut settings = self.clone().overlaid(file, folder)?;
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

    fn overlaid(mut self, file: Text, folder: &Path) -> Result<Self, Diagnostic> {
        let new: SettingsFile = toml_file::parse(file)?;
        if new.inherit == Some(false) {
            self = Self {
                root: self.root,
                ..Self::clone(&DEFAULTS)
            };
        }
        let in_folder = |spec: String| match spec.split_once('=').unwrap_or(("", &spec)) {
            (_, path) if !path.contains('/') => spec,
            (label, path) => format!("{label}={}", folder.join(path).display())
                .trim_start_matches('=')
                .to_owned(),
        };
        self.llvm = new
            .llvm
            .map_or(self.llvm, |specs| specs.into_iter().map(in_folder).collect());
        // A bare name is for `PATH` to find.
        let program = |path: PathBuf| {
            if path.components().count() > 1 {
                folder.join(path)
            } else {
                path
            }
        };
        self.script_suffixes = new
            .script_suffixes
            .or(new.suffixes.as_ref().map(|_| Vec::new()))
            .unwrap_or(self.script_suffixes);
        self.suffixes = new.suffixes.unwrap_or(self.suffixes);
        self.excludes = new.excludes.unwrap_or(self.excludes);
        self.features.extend(new.features);
        self.known_features.extend(new.known_features);
        self.unsupported.extend(new.unsupported);
        let substitution = |(pattern, replacement)| Substitution {
            pattern,
            replacement,
            folder: Some(folder.to_owned()),
        };
        self.substitutions
            .splice(..0, new.substitutions.into_iter().map(substitution));
        self.recursion_limit = new.recursion_limit.or(self.recursion_limit);
        let placed = |(name, value): (String, String)| (name, value.replace("${folder}", &folder.to_string_lossy()));
        self.environment.extend(new.environment.into_iter().map(placed));
        self.pass_environment.extend(new.pass_environment);
        self.params.extend(new.params);
        self.tools
            .extend(new.tools.into_iter().map(|(name, path)| (name, program(path))));
        self.timeout = new.timeout.unwrap_or(self.timeout);
        self.retries = new.retries.unwrap_or(self.retries);
        self.pipefail = new.pipefail.unwrap_or(self.pipefail);
        self.shell = new.shell.unwrap_or(self.shell);
        self.any_names = new.any_names.unwrap_or(self.any_names);
        self.allow_dead_checks = new.allow_dead_checks.unwrap_or(self.allow_dead_checks);
        self.ptxas = new.ptxas.map(program).or(self.ptxas);
        self.known_bad.extend(new.known_bad);
        for listed in new.matrix {
            let path = folder.join(listed.get_ref());
            let bytes = toml_file::read(&path).map_err(|error| error.at(file, listed.span(), ""))?;
            let matrix = Text {
                name: &path.to_string_lossy(),
                bytes: &bytes,
            };
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            self.add_backend(
                &name,
                toml_file::parse(matrix)?,
                matrix,
                path.parent().unwrap_or(folder),
            )?;
        }
        for (name, backend) in new.backend {
            self.add_backend(&name, backend, file, folder)?;
        }
        Ok(self)
    }

    fn add_backend(&mut self, name: &str, new: BackendFile, file: Text, folder: &Path) -> Result<(), Diagnostic> {
        let mut backends = self.backends().clone();
        let backend = new.resolve(name, file, &folder.to_string_lossy(), &backends)?;
        backends.insert(name.to_owned(), backend);
        self.backends = Some(Arc::new(backends));
        Ok(())
    }
}
