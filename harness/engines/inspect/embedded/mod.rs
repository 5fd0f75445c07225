//! Takes the modules out of a host file, a fat binary, an offload bundle or an archive, with the vendors' tools.
//!
//! Each module is left in a scratch file, so that a large library's modules are never in memory together.
//! Depends on no rule.

mod archive;
mod fat_binary;
mod offload_binary;
mod offload_bundle;
mod sections;

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::TempDir;

use super::module::Format;
use super::names::lossy;
use super::read;
use super::tools::Tools;
use crate::ground::folders;
use crate::ground::obstacle::Obstacle;
use crate::ground::process::Command;

pub use self::sections::is_embedded_in_ir;

/// A file that is nothing but its modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Container {
    FatBinary,
    OffloadBundle,
    OffloadBinary,
    Archive,
}

/// How far an embedded module is from being loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LinkState {
    Final,
    /// A device link is still to come.
    Relocatable,
    /// The input of a device link, left beside its result. No driver loads it.
    Superseded,
}

pub struct ExtractedModule {
    /// Its path inside the file, such as `k.o/k.1.sm_80.cubin`.
    pub name: String,
    pub file: PathBuf,
    /// What the container says that it is for.
    pub architecture: Option<String>,
    pub link_state: LinkState,
}

/// A part of the file that may hold device code and was not read.
pub struct UnreadPart {
    /// Empty for the whole file.
    pub name: String,
    pub obstacle: Obstacle,
    /// The architecture, if the part is NVIDIA's IR for link-time optimisation.
    pub lto_architecture: Option<String>,
}

pub struct Extraction<'a> {
    pub modules: Vec<ExtractedModule>,
    pub unread: Vec<UnreadPart>,
    tools: &'a Tools,
    /// Made on first use, since most files hold no other.
    scratch: Option<TempDir>,
    scratch_names: usize,
}

/// Where some bytes were found, which decides the names of the modules in them.
#[derive(Clone)]
struct ModuleOrigin {
    /// Empty, or a path inside the file that ends in `/`.
    prefix: String,
    /// The name of the file or member, without its extension.
    stem: String,
    link_state: LinkState,
}

impl Container {
    pub fn detect(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(fat_binary::MAGIC) {
            Some(Self::FatBinary)
        } else if offload_bundle::MAGICS.iter().any(|magic| bytes.starts_with(magic)) {
            Some(Self::OffloadBundle)
        } else if bytes.starts_with(offload_binary::MAGIC) {
            Some(Self::OffloadBinary)
        } else if bytes.starts_with(&object::archive::MAGIC) || bytes.starts_with(&object::archive::THIN_MAGIC) {
            Some(Self::Archive)
        } else {
            None
        }
    }

    /// What it is, and how to take a module out by hand.
    pub fn with_advice(self) -> &'static str {
        match self {
            Self::FatBinary => "a CUDA fat binary; extract its modules with `cuobjdump -xptx all` or `-xelf all`",
            Self::OffloadBundle => "an offload bundle; extract its modules with `clang-offload-bundler --unbundle`",
            Self::OffloadBinary => "an LLVM offload binary; extract its modules with `llvm-offload-binary`",
            Self::Archive => "an archive; extract its members with `ar x`",
        }
    }
}

impl fmt::Display for Container {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::FatBinary => "CUDA fat binary",
            Self::OffloadBundle => "offload bundle",
            Self::OffloadBinary => "LLVM offload binary",
            Self::Archive => "archive",
        })
    }
}

impl ModuleOrigin {
    fn new(prefix: String, file_name: &Path) -> Self {
        let stem = file_name.file_stem().unwrap_or_default();
        Self {
            prefix,
            stem: stem.to_string_lossy().into_owned(),
            link_state: LinkState::Final,
        }
    }

    fn module_name(&self, ending: &str) -> String {
        format!("{}{}.{ending}", self.prefix, self.stem)
    }
}

impl<'a> Extraction<'a> {
    /// `path` is `None` for standard input. With `is_host_only`, only an archive's members are taken out.
    pub fn of(bytes: &[u8], path: Option<&Path>, is_host_only: bool, tools: &'a Tools) -> Self {
        let mut extraction = Self {
            modules: Vec::new(),
            unread: Vec::new(),
            tools,
            scratch: None,
            scratch_names: 0,
        };
        if Container::detect(bytes) == Some(Container::Archive) {
            let result = archive::extract(&mut extraction, bytes, path, is_host_only);
            extraction.record("", result);
        } else if !is_host_only {
            let origin = ModuleOrigin::new(String::new(), path.unwrap_or(Path::new("stdin")));
            extraction.take_device_code(bytes, &origin);
        }
        extraction
    }

    fn take_device_code(&mut self, bytes: &[u8], origin: &ModuleOrigin) {
        let result = match Container::detect(bytes) {
            Some(container) => self.open(container, bytes, origin),
            None if matches!(read::detect(bytes), Ok(Format::HostElf)) => sections::extract(self, bytes, origin),
            None => Ok(()),
        };
        self.record(origin.prefix.trim_end_matches('/'), result);
    }

    fn open(&mut self, container: Container, bytes: &[u8], origin: &ModuleOrigin) -> Result<(), Obstacle> {
        match container {
            Container::FatBinary => fat_binary::extract(self, bytes, origin),
            Container::OffloadBundle => offload_bundle::extract(self, bytes, origin),
            Container::OffloadBinary => offload_binary::extract(self, bytes, origin),
            Container::Archive => Err(Obstacle::Unsupported(
                "an archive inside an archive is not opened; extract it with `ar x`".to_owned(),
            )),
        }
    }

    fn record(&mut self, name: &str, result: Result<(), Obstacle>) {
        if let Err(obstacle) = result {
            self.unread.push(UnreadPart {
                name: name.to_owned(),
                obstacle,
                lto_architecture: None,
            });
        }
    }

    /// A path that nothing has yet. No name from the inspected file ever becomes part of a path.
    fn scratch_path(&mut self) -> Result<PathBuf, Obstacle> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => folders::scratch().map_err(scratch_failure)?,
        };
        self.scratch_names += 1;
        let path = scratch.path().join(self.scratch_names.to_string());
        self.scratch = Some(scratch);
        Ok(path)
    }

    fn save(&mut self, bytes: &[u8]) -> Result<PathBuf, Obstacle> {
        let path = self.scratch_path()?;
        std::fs::write(&path, bytes).map_err(scratch_failure)?;
        Ok(path)
    }

    /// For the tools that write into their working folder.
    fn empty_folder(&mut self) -> Result<PathBuf, Obstacle> {
        let path = self.scratch_path()?;
        std::fs::create_dir(&path).map_err(scratch_failure)?;
        Ok(path)
    }
}

fn scratch_failure(error: std::io::Error) -> Obstacle {
    Obstacle::Broken(format!("cannot use the scratch folder: {error}"))
}

fn file_names(folder: &Path) -> Result<Vec<String>, Obstacle> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(scratch_failure)? {
        let name = entry.map_err(scratch_failure)?.file_name();
        names.push(name.to_string_lossy().into_owned());
    }
    Ok(names)
}

fn missing_tool(container: Container, tool: &str) -> Obstacle {
    Obstacle::Unsupported(format!("opening the {container} needs {tool}, which is not on PATH"))
}

/// The output of a tool that is run in `folder` on the file `input`.
fn run_on(input: &Path, command: Command, folder: &Path, tools: &Tools) -> Result<String, Obstacle> {
    let program = command.program.display().to_string();
    let command = Command {
        // A relative folder of the search path would mean another once the working folder changes.
        program: std::path::absolute(&command.program).map_err(scratch_failure)?,
        folder: Some(folder.to_owned()),
        ..command
    };
    let finished = command
        .output(b"", tools.deadline)
        .map_err(|error| Obstacle::Broken(format!("{program} gave no answer: {error}")))?;
    if finished.status.success() {
        return Ok(lossy(&finished.stdout));
    }
    let said = lossy(&finished.stderr).replace(&*input.to_string_lossy(), "<input>");
    let last_line = said.trim().lines().last().unwrap_or("it printed nothing");
    Err(Obstacle::Broken(format!(
        "truncated or damaged, or too new for {program}, which ended with {}: {last_line}",
        finished.status
    )))
}

/// The answer of the first of `programs` that has one: an old copy may come first in the search path.
fn first_answer<T>(
    programs: impl Iterator<Item = PathBuf>,
    missing: Obstacle,
    mut ask: impl FnMut(PathBuf) -> Result<T, Obstacle>,
) -> Result<T, Obstacle> {
    let mut first_obstacle = None;
    for program in programs {
        match ask(program) {
            Ok(answer) => return Ok(answer),
            Err(obstacle) => first_obstacle.get_or_insert(obstacle),
        };
    }
    Err(first_obstacle.unwrap_or(missing))
}

/// `gfx90a:xnack+` for `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`.
fn architecture_in(target: &str) -> Option<String> {
    let starts = ["-gfx", "-sm_", "-amdgcnspirv"];
    let dash = starts.iter().find_map(|start| target.find(start))?;
    Some(target[dash + 1..].to_owned())
}
