//! Which program a name stands for in a cell. The compiler under test is the one that the user named, and no other.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use super::request::named_ptxas;
use crate::engines::inspect::Tools;
use crate::engines::shell::stand_ins::utility_folder;
use crate::engines::toolchain::{self, Toolchain};
use crate::ground::errand;
use crate::ground::llvm_names;
use crate::ground::memo::Memo;
use crate::ground::process::{self, Environment};
use crate::ground::vendor::Vendor;
use crate::test_files::{Subject, config};

/// The cells of one file and one toolchain share it.
pub struct Programs {
    pub toolchain: Arc<Toolchain>,
    pub ptxas: Option<PathBuf>,
    /// What `--tool` and the config put in the place of a name.
    replaced: BTreeMap<String, PathBuf>,
    /// A RUN test may put a program of its own on its `PATH` at any time, so no search of its is remembered.
    remembers_searches: bool,
    /// The cell is compiled on this toolkit's headers, so its programs come before those of `PATH`.
    toolkit: Option<Vendor>,
    environment: OnceLock<Result<Arc<Environment>, String>>,
}

impl Programs {
    pub(super) fn for_script(subject: &Subject, toolchain: &Arc<Toolchain>) -> Self {
        let mut replaced = subject.settings().tools.clone();
        replaced.extend(subject.overrides.tools.clone());
        Self {
            toolchain: Arc::clone(toolchain),
            ptxas: named_ptxas(subject.overrides, subject.settings()),
            replaced,
            remembers_searches: false,
            toolkit: None,
            environment: OnceLock::new(),
        }
    }

    pub(super) fn for_matrix(subject: &Subject, toolchain: &Arc<Toolchain>) -> Self {
        Self {
            remembers_searches: true,
            ..Self::for_script(subject, toolchain)
        }
    }

    pub(super) fn with_toolkit(self, toolkit: Option<Vendor>) -> Self {
        Self { toolkit, ..self }
    }

    pub fn is_replaced(&self, name: &str) -> bool {
        self.replaced.contains_key(name)
    }

    /// Whether the user has said which program `name` stands for, by itself or with its toolchain.
    pub(super) fn decides(&self, name: &str) -> bool {
        let is_of_family = llvm_names::is_project_tool(name) && self.toolchain.tool(name).is_some();
        let is_the_toolchains = self.toolchain.bindir.is_some() && (llvm_names::is_llvm_tool(name) || is_of_family);
        self.is_replaced(name) || is_the_toolchains
    }

    /// Where the command `name` is.
    pub fn find(&self, name: &OsStr, search_path: &OsStr) -> Option<PathBuf> {
        let text = name.to_str().unwrap_or_default();
        if let Some(replacement) = self.replaced.get(text) {
            return self.search(replacement, search_path);
        }
        if self.toolchain.bindir.is_some() && llvm_names::is_llvm_tool(text) {
            return self.toolchain.tool(text);
        }
        if self.toolchain.is_folder && llvm_names::is_project_tool(text) {
            return self.toolchain.tool(text).or_else(|| in_added_folder(text, search_path));
        }
        self.search(Path::new(name), search_path)
    }

    /// As [`Self::find`], for a step or a validator, which may also use the programs of the CUDA toolkit.
    pub(super) fn find_for_cell(&self, name: &OsStr, search_path: &OsStr) -> Option<PathBuf> {
        let text = name.to_str().unwrap_or_default();
        if !Vendor::CUDA_PROGRAMS.contains(&text) || self.is_replaced(text) {
            return self.find(name, search_path);
        }
        if text == "ptxas" && self.ptxas.is_some() {
            return self.ptxas.clone();
        }
        let on_path = || self.find(name, search_path);
        match self.toolkit {
            // Another nvcc would bring other headers than those that the run names.
            Some(Vendor::Cuda) if text == "nvcc" => Vendor::Cuda.program(text),
            Some(Vendor::Cuda) => Vendor::Cuda.program(text).or_else(on_path),
            _ => on_path().or_else(|| Vendor::Cuda.program(text)),
        }
    }

    /// As [`Self::find`], with the runner's own `PATH`.
    pub fn find_on_system(&self, name: &str) -> Option<PathBuf> {
        self.find(name.as_ref(), &toolchain::system_path())
    }

    fn search(&self, name: &Path, search_path: &OsStr) -> Option<PathBuf> {
        static FOUND: LazyLock<Memo<(PathBuf, OsString), Option<PathBuf>>> = LazyLock::new(Memo::default);
        if !self.remembers_searches {
            return process::which(name, search_path);
        }
        let key = (name.to_owned(), search_path.to_owned());
        FOUND.get(key, || process::which(name, search_path))
    }

    /// `search_path` behind a folder that makes a script find the same programs as a RUN line does.
    pub(super) fn with_stand_ins(&self, search_path: &OsStr) -> Result<OsString, String> {
        let mut names: Vec<&str> = self.replaced.keys().map(String::as_str).collect();
        names.extend(self.toolchain.guarded_names());
        let mut stand_ins = BTreeMap::new();
        for name in names {
            stand_ins.insert(name.to_owned(), self.find(name.as_ref(), search_path));
        }
        let folder = utility_folder(stand_ins)?;
        Ok([folder.as_os_str(), search_path].join(":".as_ref()))
    }

    /// Whether `PATH` alone could lead a script to another program than the one under test.
    pub(super) fn has_stand_ins(&self) -> bool {
        self.toolchain.is_folder || !self.replaced.is_empty()
    }

    /// The programs that read and validate the cell's module.
    pub fn tools(&self) -> Tools {
        let search_path = self.toolchain.before(toolchain::system_path());
        let mut fixed = BTreeMap::new();
        for name in Tools::NAMES {
            let is_the_toolchains = self.toolchain.bindir.is_some() && llvm_names::is_llvm_tool(name);
            let is_the_toolkits = self.toolkit.is_some() && Vendor::CUDA_PROGRAMS.contains(&name);
            if is_the_toolchains || is_the_toolkits || self.is_replaced(name) {
                fixed.insert(name, self.find_for_cell(name.as_ref(), &search_path));
            }
        }
        Tools {
            search_path,
            fixed,
            ptxas: self.ptxas.clone(),
            searches_toolkit: true,
            ..Tools::default()
        }
    }

    /// One copy of [`environment`] for all the commands of a matrix file.
    pub(super) fn shared_environment(&self, subject: &Subject) -> Result<Arc<Environment>, String> {
        self.environment
            .get_or_init(|| environment(subject, &self.toolchain).map(Arc::new))
            .clone()
    }
}

/// The variables that a test's commands see.
pub fn environment(subject: &Subject, toolchain: &Toolchain) -> Result<Environment, String> {
    let settings = subject.settings();
    let mut env = match subject.lit_folder() {
        Some(folder) => folder.environment.clone(),
        None => Environment::from([("PATH".into(), toolchain::system_path())]),
    };
    for name in &settings.pass_environment {
        if let Some(value) = errand::variable(name) {
            env.insert(name.into(), value);
        }
    }
    for (name, value) in &settings.environment {
        let value = config::with_variables(value, |variable| match variable.strip_prefix("env:") {
            Some(outer) => Ok(errand::variable(outer)
                .unwrap_or_default()
                .into_string()
                .unwrap_or_default()),
            None => param(subject, variable),
        })?;
        env.insert(name.into(), value.into());
    }
    let search_path = env.remove(OsStr::new("PATH")).unwrap_or_default();
    env.insert("PATH".into(), toolchain.before(search_path));
    Ok(env)
}

pub(super) fn param(subject: &Subject, name: &str) -> Result<String, String> {
    match subject.param(name) {
        Some(value) => Ok(value.clone()),
        None => Err(format!(
            "`${{{name}}}` has no value; give one with `-D {name}=VALUE` or under [params]"
        )),
    }
}

/// Looks only in the folders that the suite has put on `PATH`. A project built against LLVM names its own tools so.
fn in_added_folder(name: &str, search_path: &OsStr) -> Option<PathBuf> {
    let inherited: Vec<_> = std::env::split_paths(&toolchain::system_path()).collect();
    let added = std::env::split_paths(search_path).filter(|folder| !inherited.contains(folder));
    added
        .map(|folder| folder.join(name))
        .find(|path| process::is_executable(path))
}
