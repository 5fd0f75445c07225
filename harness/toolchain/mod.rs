//! LLVM installations: finding them, and asking them what they support. Depends on `process`.

mod facts;
mod find;
pub mod probe;
pub mod ptxas;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use facts::{BACKENDS, Facts};
pub use find::{installed, named};

use crate::memo::Memo;
use crate::process::{self, Command};

pub const COMPILERS: [&str; 5] = ["clang", "clang++", "llc", "opt", "lli"];

pub struct Toolchain {
    /// As in a cell's name: `llvm19`, or what the user called it.
    label: OnceLock<String>,
    /// `None` for whatever is on `PATH`.
    pub bindir: Option<PathBuf>,
    /// The value of `--llvm` that selects it.
    pub spec: Option<String>,
    facts: OnceLock<Facts>,
    tools: Memo<String, Option<PathBuf>>,
}

impl Toolchain {
    fn new(bindir: Option<PathBuf>) -> Self {
        Self { label: OnceLock::new(), bindir, spec: None, facts: OnceLock::new(), tools: Memo::default() }
    }

    pub fn on_path() -> Self {
        Self::new(None)
    }

    pub fn label(&self) -> &str {
        self.label.get_or_init(|| self.facts().major.map_or("path".into(), |major| format!("llvm{major}")))
    }

    pub fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| Facts::probe(self))
    }

    /// One of this LLVM's own programs. Another version's never stands in for it.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        self.tools.get(name.to_owned(), || {
            self.own_tool(name).or_else(|| process::which(format!("{name}-{}", self.facts().major?), &system_path()))
        })
    }

    fn own_tool(&self, name: &str) -> Option<PathBuf> {
        match &self.bindir {
            Some(bindir) => Some(bindir.join(name)).filter(|tool| process::is_executable(tool)),
            None => process::which(name, &system_path()),
        }
    }

    /// Whether its major version is one of these. `None` allows any.
    pub fn is_among(&self, versions: Option<&[String]>) -> bool {
        versions.is_none_or(|versions| self.facts().major.is_some_and(|major| versions.contains(&major.to_string())))
    }

    /// `search_path` with this toolchain in front.
    pub fn before(&self, search_path: OsString) -> OsString {
        let Some(bindir) = &self.bindir else { return search_path };
        [bindir.as_os_str(), &search_path].join(":".as_ref())
    }

    /// The folder of clang's own headers.
    pub fn clang_include(&self) -> Option<PathBuf> {
        let answer = probe::ask(&Command::new(self.tool("clang")?).args(["-print-file-name=include"]));
        answer.succeeded.then(|| answer.text.trim().into())
    }

    pub fn describe(&self) -> String {
        let facts = self.facts();
        let version = if facts.major.is_some() { format!("LLVM {}", facts.version) } else { "no LLVM".into() };
        let asserts = if facts.asserts { " with assertions" } else { "" };
        match &self.bindir {
            Some(bindir) => format!("{}: {version}{asserts} in {}", self.label(), bindir.display()),
            None => format!("PATH: {version}{asserts}"),
        }
    }
}

/// Whether a command of this name must come from the toolchain under test.
pub fn is_llvm_tool(name: &str) -> bool {
    COMPILERS.contains(&name) || name.starts_with("llvm-") && name != "llvm-spirv"
}

pub fn system_path() -> OsString {
    std::env::var_os("PATH").unwrap_or_default()
}

fn has_compiler(bindir: &Path) -> bool {
    ["clang", "llc", "opt"].iter().any(|tool| process::is_executable(&bindir.join(tool)))
}
