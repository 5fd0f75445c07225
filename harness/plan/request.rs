//! What the user asked for, resolved once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::config::Settings;
use crate::device::{Api, Devices};
use crate::diagnostic::Diagnostic;
use crate::memo::Memo;
use crate::obstacle::Obstacle;
use crate::toolchain::{self, Toolchain};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    #[default]
    Auto,
    None,
    Cuda,
    Opencl,
}

pub struct Request {
    pub toolchains: Toolchains,
    pub axes: BTreeMap<String, Vec<String>>,
    pub device: DeviceChoice,
    pub devices: Devices,
    pub timeout: Option<u64>,
    pub any_names: bool,
    pub allow_dead_checks: bool,
    pub params: BTreeMap<String, String>,
    pub tools: BTreeMap<String, PathBuf>,
    pub may_fork: bool,
    /// Device steps are compiled even where no device can run them.
    pub saves_bundle: bool,
}

type List = Arc<[Arc<Toolchain>]>;

pub struct Toolchains {
    named: List,
    configured: Memo<Vec<String>, Result<List, Diagnostic>>,
    installed: OnceLock<Result<List, Diagnostic>>,
    pub on_path: Arc<Toolchain>,
}

impl Toolchains {
    pub fn new(named: Vec<Arc<Toolchain>>) -> Self {
        Self {
            named: named.into(),
            configured: Memo::default(),
            installed: OnceLock::new(),
            on_path: Arc::new(Toolchain::on_path()),
        }
    }

    pub fn for_matrix_tests(&self, settings: &Settings) -> Result<List, Diagnostic> {
        let installed = || self.installed.get_or_init(|| toolchain::installed().map(List::from)).clone();
        self.chosen(settings).unwrap_or_else(installed)
    }

    pub fn for_run_tests(&self, settings: &Settings) -> Result<List, Diagnostic> {
        self.chosen(settings).unwrap_or_else(|| Ok([Arc::clone(&self.on_path)].into()))
    }

    /// Those that the command line names, or else the config.
    pub(super) fn chosen(&self, settings: &Settings) -> Option<Result<List, Diagnostic>> {
        let configured = || {
            toolchain::named(&settings.llvm)
                .map(List::from)
                .map_err(|error| error.note("`llvm` in warpcheck.toml asks for it"))
        };
        match (self.named.is_empty(), settings.llvm.is_empty()) {
            (false, _) => Some(Ok(Arc::clone(&self.named))),
            (_, false) => Some(self.configured.get(settings.llvm.clone(), configured)),
            _ => None,
        }
    }
}

impl DeviceChoice {
    /// The kind of device that must exist.
    pub fn demanded(self) -> Option<Api> {
        match self {
            Self::Auto | Self::None => None,
            Self::Cuda => Some(Api::Cuda),
            Self::Opencl => Some(Api::OpenCl),
        }
    }
}

impl Request {
    /// Whether code for `api`, and for this architecture of it, can run here.
    pub fn check_device(&self, api: Api, architecture: Option<&str>) -> Result<(), Obstacle> {
        if self.device == DeviceChoice::None {
            return Err(Obstacle::Unsupported("devices are switched off".into()));
        }
        if let Some(other) = self.device.demanded().filter(|&other| other != api) {
            return Err(Obstacle::Unsupported(format!("only the {other} device was asked for")));
        }
        let device = toolchain::probe::once_per_run(api.to_string(), || self.devices.probe(api))?;
        match architecture.and_then(|architecture| device.cannot_run(architecture)) {
            Some(reason) => Err(Obstacle::Unsupported(reason)),
            None => Ok(()),
        }
    }

    /// The program that `--tool` or the config puts in the place of `name`.
    pub fn tool<'a>(&'a self, settings: &'a Settings, name: &str) -> Option<&'a PathBuf> {
        self.tools.get(name).or_else(|| settings.tools.get(name))
    }

    /// The ptxas that the user names, in any of the ways there are.
    pub fn ptxas(&self, settings: &Settings) -> Option<PathBuf> {
        let from_environment = || std::env::var_os("LLVM_PTXAS_EXECUTABLE").filter(|path| !path.is_empty());
        let named = self
            .tool(settings, "ptxas")
            .or(settings.ptxas.as_ref())
            .cloned()
            .or_else(|| from_environment().map(PathBuf::from))?;
        let on_path =
            (named.components().count() == 1).then(|| crate::process::which(&named, &toolchain::system_path()));
        on_path.flatten().or_else(|| std::path::absolute(named).ok())
    }

    /// `None` for no limit.
    pub fn timeout(&self, settings: &Settings) -> Option<Duration> {
        // A year is as good as no limit, and adding it to an instant cannot overflow.
        Some(self.timeout.unwrap_or(settings.timeout))
            .filter(|seconds| (1..31_536_000).contains(seconds))
            .map(Duration::from_secs)
    }
}
