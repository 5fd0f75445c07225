//! LLVM installations and vendors' toolkits: finding them, and asking them what they support. Uses only `ground`.

mod facts;
mod find;
pub mod probe;
pub mod ptxas;
mod toolkit;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

pub use facts::Facts;
pub use find::{installed, named};
pub use toolkit::Toolkit;

use crate::ground::llvm_names::{COMPILERS, is_project_tool};
use crate::ground::memo::Memo;
use crate::ground::process::{self, Command};

pub struct Toolchain {
    /// As in a cell's name: `llvm19`, or what the user called it.
    label: OnceLock<String>,
    /// `None` for whatever is on `PATH`.
    pub bindir: Option<PathBuf>,
    /// The value of `--llvm` that selects it.
    pub spec: Option<String>,
    /// The user named it by its folder instead of its version. It then has only the tools in that folder.
    pub is_folder: bool,
    facts: OnceLock<Facts>,
    tools: Memo<String, Option<PathBuf>>,
}

impl Toolchain {
    fn new(bindir: Option<PathBuf>) -> Self {
        Self {
            label: OnceLock::new(),
            bindir,
            spec: None,
            is_folder: false,
            facts: OnceLock::new(),
            tools: Memo::default(),
        }
    }

    pub fn on_path() -> Self {
        Self::new(None)
    }

    pub fn label(&self) -> &str {
        self.label.get_or_init(|| match self.facts().major {
            Some(major) => format!("llvm{major}"),
            None => "path".into(),
        })
    }

    pub fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| Facts::probe(self))
    }

    /// One of this LLVM's own programs. Another version's never stands in for it.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        self.tools.get(name.to_owned(), || {
            let own = self.own_tool(name);
            if own.is_some() || self.is_folder {
                return own;
            }
            // A distribution keeps some of a version's tools outside that version's folder.
            process::which(format!("{name}-{}", self.facts().major?), &system_path())
        })
    }

    /// The reason for a skip.
    pub fn lacks(&self, tool: &str) -> String {
        let place = self.bindir.as_deref().unwrap_or(Path::new("PATH"));
        format!("{} has no {tool} in {}", self.label(), place.display())
    }

    /// The names that a script must not be left to look up in the runner's `PATH`.
    pub fn guarded_names(&self) -> Vec<&'static str> {
        static ON_PATH: LazyLock<BTreeSet<String>> = LazyLock::new(project_tools_on_path);
        let Some(bindir) = &self.bindir else { return Vec::new() };
        let mut names = COMPILERS.to_vec();
        if self.is_folder {
            names.extend(ON_PATH.iter().map(String::as_str));
        }
        names.retain(|name| self.tool(name) != Some(bindir.join(name)));
        names
    }

    fn own_tool(&self, name: &str) -> Option<PathBuf> {
        let Some(bindir) = &self.bindir else {
            return process::which(name, &system_path());
        };
        let tool = bindir.join(name);
        let is_present = if self.is_folder {
            // A dangling link, or a file that may not be run, is a broken tool and not a missing one.
            tool.is_symlink() || tool.is_file()
        } else {
            process::is_executable(&tool)
        };
        is_present.then_some(tool)
    }

    /// Whether its major version is one of these. `None` allows any.
    pub fn is_among(&self, versions: Option<&[String]>) -> bool {
        let Some(versions) = versions else { return true };
        let Some(major) = self.facts().major else { return false };
        versions.contains(&major.to_string())
    }

    /// `search_path` with this toolchain in front.
    pub fn before(&self, search_path: OsString) -> OsString {
        let Some(bindir) = &self.bindir else { return search_path };
        [bindir.as_os_str(), &search_path].join(":".as_ref())
    }

    pub fn describe(&self) -> String {
        let facts = self.facts();
        let version = match (facts.major, &facts.broken) {
            (Some(_), _) => format!("LLVM {}", facts.version),
            (None, Some(cause)) => format!("a broken LLVM ({cause})"),
            (None, None) => "no LLVM".into(),
        };
        let asserts = if facts.asserts { " with assertions" } else { "" };
        match &self.bindir {
            Some(bindir) => format!("{}: {version}{asserts} in {}", self.label(), bindir.display()),
            None => format!("PATH: {version}{asserts}"),
        }
    }
}

fn project_tools_on_path() -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for folder in std::env::split_paths(&system_path()) {
        let Ok(entries) = folder.read_dir() else { continue };
        for entry in entries.flatten() {
            if let Ok(name) = entry.file_name().into_string()
                && is_project_tool(&name)
            {
                names.insert(name);
            }
        }
    }
    names
}

/// The folder of this clang's own headers.
pub fn clang_include(clang: &Path) -> Result<PathBuf, String> {
    let answer = probe::demand(&Command::new(clang).args(["-print-file-name=include"]))?;
    match answer.text.lines().next() {
        Some(folder) => Ok(folder.into()),
        None => Err(answer.unrecognised()),
    }
}

pub fn system_path() -> OsString {
    std::env::var_os("PATH").unwrap_or_default()
}

fn has_compiler(bindir: &Path) -> bool {
    ["clang", "llc", "opt"]
        .iter()
        .any(|tool| process::is_executable(&bindir.join(tool)))
}
