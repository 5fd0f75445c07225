//! A `warpcheck.toml` as it is written, and how it is laid over the settings of the folder above.
//!
//! May depend on the rest of `config`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use super::matrix_checks::{MatrixChecker, SpareStep};
use super::matrix_file::BackendFile;
use super::{DEFAULTS, Pattern, Settings, ShellKind, Substitution, settings_checks, toml_file};
use crate::engines::inspect::KnownBad;
use crate::engines::lit::ParallelismGroup;
use crate::ground::condition::Condition;
use crate::ground::diagnostic::{Diagnostic, Text};

type SpannedWords = Vec<Spanned<String>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SettingsFile {
    inherit: Option<bool>,
    lit_config: Option<PathBuf>,
    llvm: Option<Vec<String>>,
    pub suffixes: Option<SpannedWords>,
    pub script_suffixes: Option<SpannedWords>,
    pub excludes: Option<SpannedWords>,
    pub features: SpannedWords,
    pub known_features: SpannedWords,
    pub unsupported: Option<Spanned<Condition>>,
    pub substitutions: Vec<(Spanned<Pattern>, String)>,
    recursion_limit: Option<usize>,
    pub environment: BTreeMap<Spanned<String>, String>,
    pub pass_environment: SpannedWords,
    pub params: BTreeMap<Spanned<String>, String>,
    pub tools: BTreeMap<Spanned<String>, PathBuf>,
    pub never_fork: SpannedWords,
    timeout: Option<u64>,
    emulate_limit: Option<u64>,
    retries: Option<u32>,
    parallelism_groups: BTreeMap<String, NonZeroUsize>,
    parallelism_group: Option<Spanned<String>>,
    pipefail: Option<bool>,
    shell: Option<ShellKind>,
    any_names: Option<bool>,
    allow_dead_checks: Option<bool>,
    ptxas: Option<PathBuf>,
    pub known_bad: Vec<Spanned<KnownBad>>,
    matrix: Vec<Spanned<PathBuf>>,
    backend: BTreeMap<String, BackendFile>,
}

/// The embedded file is spared the checks, which every start would pay for.
pub fn defaults(file: Text) -> Result<Settings, Diagnostic> {
    let new: SettingsFile = toml_file::parse(file)?;
    let mut settings = Settings::default();
    new.apply(&mut settings, Path::new(""));
    settings.chose_suffixes = false;
    Ok(settings)
}

/// `outer` under the config `file`, which is in `folder`.
pub fn overlay(outer: &Settings, file: Text, folder: &Path) -> Result<Settings, Diagnostic> {
    let new: SettingsFile = toml_file::parse(file)?;
    let mut settings = match new.inherit {
        Some(false) => Settings::clone(&DEFAULTS),
        _ => outer.clone(),
    };
    settings.root.clone_from(&outer.root);
    new.apply(&mut settings, folder);
    new.name_lit_config(&mut settings, file, folder)?;
    new.join_group(&mut settings, file)?;
    new.add_backends(&mut settings, file, folder)?;
    settings_checks::check(&new, file, &mut settings)?;
    Ok(settings)
}

impl SettingsFile {
    fn apply(&self, settings: &mut Settings, folder: &Path) {
        self.apply_to_discovery(settings);
        self.apply_to_programs(settings, folder);
        self.apply_to_scripts(settings, folder);
        self.apply_to_verdicts(settings);
    }

    fn apply_to_discovery(&self, settings: &mut Settings) {
        if let Some(suffixes) = &self.suffixes {
            settings.suffixes = plain(suffixes);
            settings.chose_suffixes = true;
            settings.script_suffixes.clear();
        }
        if let Some(suffixes) = &self.script_suffixes {
            settings.script_suffixes = plain(suffixes);
        }
        if let Some(excludes) = &self.excludes {
            settings.excludes = plain(excludes);
        }
    }

    fn apply_to_programs(&self, settings: &mut Settings, folder: &Path) {
        if let Some(specs) = &self.llvm {
            settings.llvm = specs.iter().map(|spec| toolchain_in(folder, spec)).collect();
        }
        for (name, path) in &self.tools {
            settings.tools.insert(name.get_ref().clone(), program_in(folder, path));
        }
        if let Some(path) = &self.ptxas {
            settings.ptxas = Some(program_in(folder, path));
        }
        for (name, value) in &self.environment {
            let value = value.replace("${folder}", &folder.to_string_lossy());
            settings.environment.insert(name.get_ref().clone(), value);
        }
        settings.pass_environment.extend(plain(&self.pass_environment));
        settings.never_fork.extend(plain(&self.never_fork));
    }

    fn apply_to_scripts(&self, settings: &mut Settings, folder: &Path) {
        let substitutions = self.substitutions.iter().map(|(pattern, replacement)| Substitution {
            pattern: pattern.get_ref().clone(),
            replacement: replacement.clone(),
            folder: Some(folder.to_owned()),
        });
        settings.substitutions.splice(..0, substitutions);
        for (name, value) in &self.params {
            settings.params.insert(name.get_ref().clone(), value.clone());
        }
        settings.recursion_limit = self.recursion_limit.or(settings.recursion_limit);
        settings.pipefail = self.pipefail.unwrap_or(settings.pipefail);
        settings.shell = self.shell.unwrap_or(settings.shell);
    }

    fn apply_to_verdicts(&self, settings: &mut Settings) {
        settings.features.extend(plain(&self.features));
        settings.known_features.extend(plain(&self.known_features));
        if let Some(condition) = &self.unsupported {
            settings.unsupported.push(condition.get_ref().clone());
        }
        settings.known_bad.extend(plain(&self.known_bad));
        settings.timeout = self.timeout.unwrap_or(settings.timeout);
        settings.emulate_limit = self.emulate_limit.unwrap_or(settings.emulate_limit);
        settings.retries = self.retries.unwrap_or(settings.retries);
        settings.any_names = self.any_names.unwrap_or(settings.any_names);
        settings.allow_dead_checks = self.allow_dead_checks.unwrap_or(settings.allow_dead_checks);
    }

    fn name_lit_config(&self, settings: &mut Settings, file: Text, folder: &Path) -> Result<(), Diagnostic> {
        if let Some(path) = &self.lit_config {
            settings.lit_config = Some(folder.join(path));
        }
        let decided_by_lit = [
            ("suffixes", self.suffixes.is_some()),
            ("script_suffixes", self.script_suffixes.is_some()),
            ("excludes", self.excludes.is_some()),
            ("recursion_limit", self.recursion_limit.is_some()),
            ("pipefail", self.pipefail.is_some()),
            ("shell", self.shell.is_some()),
        ];
        match decided_by_lit.into_iter().find(|(_, is_set)| *is_set) {
            Some((key, _)) if settings.lit_config.is_some() => Err(Diagnostic::new(format!(
                "`{key}` does nothing where `lit_config` is set"
            ))
            .at(file, toml_file::word_in(file, 0..0, key), "")
            .help("set it in the lit config, or leave that config with `inherit = false`")),
            _ => Ok(()),
        }
    }

    fn join_group(&self, settings: &mut Settings, file: Text) -> Result<(), Diagnostic> {
        settings.parallelism_groups.extend(self.parallelism_groups.clone());
        let Some(named) = &self.parallelism_group else {
            return Ok(());
        };
        let name = named.get_ref().clone();
        let Some(&limit) = settings.parallelism_groups.get(&name) else {
            return Err(Diagnostic::new(format!("the parallelism group `{name}` has no limit"))
                .at(file, named.span(), "")
                .suggest(&name, settings.parallelism_groups.keys())
                .help(format!("add `parallelism_groups.{name} = 1`")));
        };
        settings.parallelism_group = Some(ParallelismGroup { name, limit });
        Ok(())
    }

    fn add_backends(&self, settings: &mut Settings, file: Text, folder: &Path) -> Result<(), Diagnostic> {
        let mut spare_steps = Vec::new();
        for listed in &self.matrix {
            let path = folder.join(listed.get_ref());
            let bytes = toml_file::read(&path).map_err(|error| error.at(file, listed.span(), ""))?;
            let matrix = Text {
                name: &path.to_string_lossy(),
                bytes: &bytes,
            };
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let written = toml_file::parse(matrix)?;
            let its_folder = path.parent().unwrap_or(folder);
            spare_steps.extend(add_backend(settings, &name, &written, matrix, its_folder)?);
        }
        for (name, written) in &self.backend {
            spare_steps.extend(add_backend(settings, name, written, file, folder)?);
        }
        // A step may be there for a backend that extends its own, so it is judged last.
        for step in spare_steps {
            step.check(settings.backends())?;
        }
        Ok(())
    }
}

fn add_backend(
    settings: &mut Settings,
    name: &str,
    written: &BackendFile,
    file: Text,
    folder: &Path,
) -> Result<Vec<SpareStep>, Diagnostic> {
    let mut backends = settings.backends().clone();
    let mut backend = written.resolve(name, file, folder, &backends)?;
    let checker = MatrixChecker {
        written,
        file,
        backend: &backend,
    };
    checker.check(settings)?;
    let spare_steps = checker.spare_steps();
    let mentions = checker.mentions();
    settings.unasked.extend(checker.probes());
    backend.mentions.extend(mentions);
    backends.insert(name.to_owned(), Arc::new(backend));
    settings.backends = Some(Arc::new(backends));
    Ok(spare_steps)
}

fn plain<T: Clone>(list: &[Spanned<T>]) -> Vec<T> {
    list.iter().map(Spanned::get_ref).cloned().collect()
}

/// `spec` is a version, a folder or `LABEL=FOLDER`.
fn toolchain_in(folder: &Path, spec: &str) -> String {
    let (label, path) = spec.split_once('=').unwrap_or(("", spec));
    if !path.contains('/') {
        return spec.to_owned();
    }
    let path = folder.join(path).display().to_string();
    if label.is_empty() {
        path
    } else {
        format!("{label}={path}")
    }
}

/// A bare name is for `PATH` to find.
fn program_in(folder: &Path, path: &Path) -> PathBuf {
    if path.components().count() > 1 {
        folder.join(path)
    } else {
        path.to_owned()
    }
}
