//! A test that has been read, with the settings that hold for it in every cell.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::config::{LitFolder, Settings};
use super::discover::TestFile;
use super::parse::Test;
use super::parse::lit::ScriptLine;
use super::substitute::{ExpandError, Expander};
use crate::engines::filecheck;
use crate::ground::condition::Features;
use crate::ground::llvm_names::without_version;

/// What the command line sets over every `warpcheck.toml`.
#[derive(Clone, Default)]
pub struct Overrides {
    pub axes: BTreeMap<String, Vec<String>>,
    pub params: BTreeMap<String, String>,
    pub tools: BTreeMap<String, PathBuf>,
    pub any_names: bool,
    pub allow_dead_checks: bool,
    /// Every dead check is looked for and set aside. The verdicts are those of `allow_dead_checks`.
    pub counts_dead_checks: bool,
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub file: &'a TestFile,
    pub test: &'a Test,
    pub overrides: &'a Overrides,
    /// The suffix that decides how the source is compiled.
    pub language: &'a str,
}

impl<'a> Subject<'a> {
    pub fn new(file: &'a TestFile, test: &'a Test, overrides: &'a Overrides) -> Self {
        let language = file.path.extension().and_then(OsStr::to_str).unwrap_or_default();
        Self {
            file,
            test,
            overrides,
            language,
        }
    }

    pub fn settings(&self) -> &'a Settings {
        &self.file.settings
    }

    /// The lit config that decides how the test runs, if one does.
    pub fn lit_folder(&self) -> Option<&'a LitFolder> {
        self.settings().lit.as_deref()
    }

    /// Whether warpcheck stands in for lit, and so has nothing of its own in the test's language or environment.
    pub fn is_as_in_lit(&self) -> bool {
        self.file.exec_folder.is_some()
    }

    pub fn has_never_suffix(&self) -> bool {
        self.test.has_never_suffix() && !self.is_as_in_lit()
    }

    /// The paths by which a config's substitutions may call LLVM's FileCheck, or a program that the user has chosen.
    /// Each comes with the name to find it by. `bindir` is the folder that `${llvm-bin}` stands for.
    pub fn found_by_name(&self, bindir: Option<&Path>, is_chosen: impl Fn(&str) -> bool) -> Vec<(PathBuf, String)> {
        if self.is_as_in_lit() {
            return Vec::new();
        }
        let named = self.lit_folder().into_iter().flat_map(|folder| &folder.paths);
        let replaced = self.overrides.tools.keys().chain(self.settings().tools.keys());
        let mut programs = Vec::new();
        for path in named.map(PathBuf::as_path).chain(bindir) {
            let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
            if filecheck::is_llvms(path) {
                programs.push((path.to_owned(), "FileCheck".to_owned()));
            } else if let Some(name) = [name, without_version(name)].into_iter().find(|name| is_chosen(name)) {
                programs.push((path.to_owned(), name.to_owned()));
            }
            programs.extend(replaced.clone().map(|tool| (path.join(tool), tool.clone())));
        }
        programs
    }

    pub fn any_names(&self) -> bool {
        if self.is_as_in_lit() {
            return false;
        }
        self.overrides.any_names || self.settings().any_names || self.test.any_names
    }

    pub fn allows_dead_checks(&self) -> bool {
        self.overrides.allow_dead_checks || self.overrides.counts_dead_checks || self.settings().allow_dead_checks
    }

    pub fn looks_for_dead_checks(&self) -> bool {
        self.overrides.counts_dead_checks || !self.allows_dead_checks()
    }

    pub fn param(&self, name: &str) -> Option<&'a String> {
        self.overrides
            .params
            .get(name)
            .or_else(|| self.settings().params.get(name))
    }

    /// The program that `--tool` or the config puts in the place of `name`.
    pub fn tool(&self, name: &str) -> Option<&'a PathBuf> {
        self.overrides
            .tools
            .get(name)
            .or_else(|| self.settings().tools.get(name))
    }

    /// For reading a script without running it. No toolchain is asked for a path, so a missing one hides no command.
    pub fn expand_without_probing(
        &self,
        features: &dyn Features,
    ) -> Result<Vec<(&'a ScriptLine, String)>, ExpandError<'a>> {
        let variable = |name: &str| match self.param(name) {
            Some(value) => Ok(value.clone()),
            None if name == "clang" => Ok(name.to_owned()),
            None => Ok(format!("${name}")),
        };
        let expander = Expander {
            source: &self.file.path,
            folder: self.file.folder(),
            scratch: Path::new("/scratch"),
            settings: self.settings(),
            features,
            variable: &variable,
            overrides: &[],
            found_by_name: &self.found_by_name(None, |name| self.tool(name).is_some()),
        };
        expander.expand(&self.test.lit.script)
    }
}
