//! Finds the outside programs that reading and validating need.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use crate::ground::process::{self, Command, Environment, Finished};
use crate::ground::vendor::Vendor;

/// The version suffixes that are tried on an LLVM tool's name.
const LLVM_VERSIONS: std::ops::RangeInclusive<u32> = 13..=40;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tools {
    /// Spelt like `PATH`.
    pub search_path: OsString,
    /// The names that are not looked for, each with its program if there is one.
    pub fixed: BTreeMap<&'static str, Option<PathBuf>>,
    /// A path to use for ptxas, or another name to look for.
    pub ptxas: Option<PathBuf>,
    /// One of NVIDIA's programs that the search path lacks is taken from the CUDA toolkit.
    pub searches_toolkit: bool,
    /// Where llvm-mc runs, and so finds what `.include` names. `None` for this process's own.
    pub working_folder: Option<PathBuf>,
    pub deadline: Option<Instant>,
    /// A validator may be forked, unless `never_fork` names it.
    pub may_fork: bool,
    pub never_fork: Vec<String>,
}

impl Tools {
    pub const NAMES: [&str; 10] = [
        "ptxas",
        "nvdisasm",
        "cuobjdump",
        "clang-offload-bundler",
        "spirv-val",
        "spirv-as",
        "spirv-dis",
        "llvm-mc",
        "llvm-dis",
        "llvm-objdump",
    ];

    /// Runs a command of the kind that a run has one of for each module.
    pub(super) fn output(&self, command: &Command, stdin: &[u8]) -> Result<Finished, process::Error> {
        // Only a command that spells out its environment is forked.
        static OWN: LazyLock<Arc<Environment>> = LazyLock::new(|| Arc::new(std::env::vars_os().collect()));
        let command = Command {
            env: Some(Arc::clone(&OWN)),
            may_fork: self.may_fork && !command.is_one_of(&self.never_fork),
            ..command.clone()
        };
        command.output(stdin, self.deadline)
    }

    pub fn find(&self, name: &str) -> Option<PathBuf> {
        if let Some(program) = self.fixed.get(name) {
            return program.clone();
        }
        let on_path = process::which(name, &self.search_path);
        if on_path.is_none() && self.searches_toolkit && Vendor::CUDA_PROGRAMS.contains(&name) {
            return Vendor::Cuda.program(name);
        }
        on_path
    }

    /// The newest copy of an LLVM tool in each folder of the search path that has one.
    pub(super) fn find_llvm(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let fixed = self.fixed.get(name);
        let folders: Vec<_> = match fixed {
            Some(_) => Vec::new(),
            None => std::env::split_paths(&self.search_path).collect(),
        };
        // Lazy, since most callers stop at the first copy.
        let searched = folders.into_iter().filter_map(move |folder| newest_in(&folder, name));
        let fixed_program = fixed.cloned().flatten();
        fixed_program.into_iter().chain(searched)
    }
}

fn newest_in(folder: &Path, name: &str) -> Option<PathBuf> {
    for version in LLVM_VERSIONS.rev() {
        let path = folder.join(format!("{name}-{version}"));
        if process::is_executable(&path) {
            return Some(path);
        }
    }
    let path = folder.join(name);
    process::is_executable(&path).then_some(path)
}
