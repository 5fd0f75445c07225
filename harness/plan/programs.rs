//! Which program a name stands for in a cell. The compiler under test is the one that the user named, and no other.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::Scope;
use crate::inspect::Tools;
use crate::memo::Memo;
use crate::shell::bash;
use crate::{process, toolchain};

impl Scope<'_> {
    /// Where the command `name` is.
    pub fn program(&self, name: &OsStr, search_path: &OsStr) -> Option<PathBuf> {
        let text = name.to_str().unwrap_or_default();
        let toolchain = &self.cell.toolchain;
        if let Some(named) = self.request.tool(self.settings(), text) {
            return self.search(named, search_path);
        }
        if toolchain.bindir.is_some() && toolchain::is_llvm_tool(text) {
            return toolchain.tool(text);
        }
        if toolchain.is_folder && toolchain::is_project_tool(text) {
            return toolchain.tool(text).or_else(|| in_added_folder(text, search_path));
        }
        self.search(Path::new(name), search_path)
    }

    fn search(&self, name: &Path, search_path: &OsStr) -> Option<PathBuf> {
        static FOUND: LazyLock<Memo<(PathBuf, OsString), Option<PathBuf>>> = LazyLock::new(Memo::default);
        // A RUN test may put a program of its own on its PATH at any time.
        if self.cell.backend.is_none() {
            return process::which(name, search_path);
        }
        FOUND.get((name.to_owned(), search_path.to_owned()), || process::which(name, search_path))
    }

    /// `search_path` behind a folder that makes a script find the same programs as a RUN line does.
    pub fn with_stand_ins(&self, search_path: &OsStr) -> Result<OsString, String> {
        let mut stand_ins = BTreeMap::new();
        let guarded = self.cell.toolchain.guarded_names();
        for name in self.replaced_names().chain(guarded.iter().copied()) {
            stand_ins.insert(name.to_owned(), self.program(name.as_ref(), search_path));
        }
        let folder = bash::utility_folder(stand_ins)?;
        Ok([folder.as_os_str(), search_path].join(":".as_ref()))
    }

    /// Whether `PATH` alone could lead a script to another program than the one under test.
    pub(super) fn has_stand_ins(&self) -> bool {
        self.cell.toolchain.is_folder || self.replaced_names().next().is_some()
    }

    /// The programs that read and validate the cell's module.
    pub fn tools(&self) -> Tools {
        let search_path = self.cell.toolchain.before(toolchain::system_path());
        let mut fixed = BTreeMap::new();
        for name in Tools::NAMES {
            let is_the_toolchains = self.cell.toolchain.bindir.is_some() && toolchain::is_llvm_tool(name);
            if is_the_toolchains || self.request.tool(self.settings(), name).is_some() {
                fixed.insert(name, self.program(name.as_ref(), &search_path));
            }
        }
        Tools { search_path, fixed, ptxas: self.ptxas(), deadline: None }
    }

    fn replaced_names(&self) -> impl Iterator<Item = &str> {
        self.request.tools.keys().chain(self.settings().tools.keys()).map(String::as_str)
    }
}

/// Looks only in the folders that the suite has put on `PATH`. A project built against LLVM names its own tools so.
fn in_added_folder(name: &str, search_path: &OsStr) -> Option<PathBuf> {
    let inherited: Vec<_> = std::env::split_paths(&toolchain::system_path()).collect();
    let added = std::env::split_paths(search_path).filter(|folder| !inherited.contains(folder));
    added.map(|folder| folder.join(name)).find(|path| process::is_executable(path))
}
