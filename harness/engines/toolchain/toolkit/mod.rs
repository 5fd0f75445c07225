//! The vendors' toolkits: where CUDA's or ROCm's headers, device libraries and programs are.
//!
//! `cuda` and `rocm` know the layouts, and `view` gives clang the one layout that it knows. Nothing here starts a
//! process.

mod cuda;
mod rocm;
mod view;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use super::system_path;
use crate::ground::process;
use crate::ground::vendor::Vendor;

/// Any part of it may be missing, as vendors ship the parts one by one.
#[derive(Debug)]
pub struct Toolkit {
    pub vendor: Vendor,
    pub root: PathBuf,
    /// `None` where it has no runtime headers.
    pub headers: Option<RuntimeHeaders>,
    /// Every folder of headers.
    pub includes: Vec<PathBuf>,
    /// The folder of libdevice, or of ROCm's device libraries.
    pub bitcode: Option<PathBuf>,
    bindirs: Vec<PathBuf>,
    view: OnceLock<Result<PathBuf, String>>,
}

#[derive(Debug)]
pub struct RuntimeHeaders {
    pub folder: PathBuf,
    pub major: u32,
    pub minor: u32,
}

type ToolkitSearch = Result<Option<Toolkit>, String>;

impl Vendor {
    /// An error if the user named a folder that holds no part of a toolkit.
    pub fn toolkit(self) -> Result<Option<&'static Toolkit>, String> {
        static CUDA: LazyLock<ToolkitSearch> = LazyLock::new(|| Vendor::Cuda.search());
        static ROCM: LazyLock<ToolkitSearch> = LazyLock::new(|| Vendor::Rocm.search());
        let found = match self {
            Self::Cuda => &*CUDA,
            Self::Rocm => &*ROCM,
        };
        found.as_ref().map(Option::as_ref).map_err(String::clone)
    }

    /// A program of the toolkit, if there is one and it has that program.
    pub fn program(self, name: &str) -> Option<PathBuf> {
        let toolkit = self.toolkit().ok()??;
        let mut paths = toolkit.bindirs.iter().map(|folder| folder.join(name));
        paths.find(|path| process::is_executable(path))
    }

    fn search(self) -> ToolkitSearch {
        let Some(named) = folder_in(self.variable()) else {
            let usual = match self {
                Self::Cuda => cuda::usual_places(),
                Self::Rocm => rocm::usual_places(),
            };
            return self.best_in(&usual);
        };
        match self.best_in(std::slice::from_ref(&named))? {
            Some(toolkit) => Ok(Some(toolkit)),
            None if named.is_dir() => Err(format!(
                "{} is {}, which holds no {self} toolkit",
                self.variable(),
                named.display()
            )),
            None => Err(format!(
                "{} is {}, which is no folder",
                self.variable(),
                named.display()
            )),
        }
    }

    /// The first toolkit that has headers, or else the first that has any part.
    fn best_in(self, places: &[PathBuf]) -> ToolkitSearch {
        let mut partial = None;
        for place in places {
            let found = match self {
                Self::Cuda => cuda::toolkits_in(place)?,
                Self::Rocm => Vec::from_iter(rocm::toolkit_in(place)?),
            };
            for toolkit in found {
                if toolkit.headers.is_some() {
                    return Ok(Some(toolkit));
                }
                partial.get_or_insert(toolkit);
            }
        }
        Ok(partial)
    }
}

impl Toolkit {
    /// A folder with the layout that clang's `--cuda-path` or `--rocm-path` wants.
    pub fn folder_for_clang(&self) -> Result<PathBuf, String> {
        let make = || view::of(self).map_err(|cause| format!("cannot link the parts of {self}: {cause}"));
        self.view.get_or_init(make).clone()
    }

    /// Such as `12.9`.
    pub fn version(&self) -> Option<String> {
        let headers = self.headers.as_ref()?;
        Some(format!("{}.{}", headers.major, headers.minor))
    }
}

impl fmt::Display for Toolkit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.version() {
            Some(version) => write!(formatter, "{} {version} in {}", self.vendor, self.root.display()),
            None => write!(formatter, "{} in {}", self.vendor, self.root.display()),
        }
    }
}

/// An empty variable names nothing.
fn folder_in(variable: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(variable)?).ok()
}

/// The folder above the `bin` that really holds this program of `PATH`.
fn prefix_of(program: &str) -> Option<PathBuf> {
    let path = process::which(program, &system_path())?.canonicalize().ok()?;
    Some(path.parent()?.parent()?.to_owned())
}

/// What exists of `pattern`, a glob below `folder`, in order.
fn below(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let folder = glob::Pattern::escape(&folder.to_string_lossy());
    let found = glob::glob(&format!("{folder}/{pattern}"));
    found.into_iter().flatten().flatten().collect()
}

/// The number that `header` gives the macro `name`.
fn defined_number(header: &Path, name: &str) -> Result<u32, String> {
    let bytes = std::fs::read(header).map_err(|cause| format!("cannot read {}: {cause}", header.display()))?;
    for line in String::from_utf8_lossy(&bytes).lines() {
        let mut words = line.split_whitespace();
        if words.next() == Some("#define")
            && words.next() == Some(name)
            && let Some(Ok(number)) = words.next().map(str::parse)
        {
            return Ok(number);
        }
    }
    Err(format!("{} does not define {name}", header.display()))
}
