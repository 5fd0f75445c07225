//! What the user asked for, resolved once.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::engines::device::{Api, Devices};
use crate::engines::toolchain::{self, Toolchain};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::memo::Memo;
use crate::ground::obstacle::Obstacle;
use crate::ground::process;
use crate::test_files::Overrides;
use crate::test_files::config::Settings;

/// A year, in seconds. Adding less to an instant cannot overflow.
const AS_GOOD_AS_NO_LIMIT: u64 = 31_536_000;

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
    pub overrides: Overrides,
    pub device: DeviceChoice,
    pub devices: Devices,
    pub emulates: bool,
    pub emulate_limit: Option<u64>,
    pub timeout: Option<u64>,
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
        let installed = || {
            self.installed
                .get_or_init(|| toolchain::installed().map(List::from))
                .clone()
        };
        self.chosen(settings).unwrap_or_else(installed)
    }

    pub fn for_run_tests(&self, settings: &Settings) -> Result<List, Diagnostic> {
        self.chosen(settings)
            .unwrap_or_else(|| Ok([Arc::clone(&self.on_path)].into()))
    }

    /// Those that the command line names, or else the config.
    pub(super) fn chosen(&self, settings: &Settings) -> Option<Result<List, Diagnostic>> {
        if !self.named.is_empty() {
            return Some(Ok(Arc::clone(&self.named)));
        }
        if settings.llvm.is_empty() {
            return None;
        }
        Some(
            self.configured
                .get(settings.llvm.clone(), || match toolchain::named(&settings.llvm) {
                    Ok(toolchains) => Ok(toolchains.into()),
                    Err(error) => Err(error.note("`llvm` in warpcheck.toml asks for it")),
                }),
        )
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
        if let Some(other) = self.device.demanded()
            && other != api
        {
            return Err(Obstacle::Unsupported(format!("only the {other} device was asked for")));
        }
        let device = self.devices.probe(api)?;
        match architecture.and_then(|architecture| device.cannot_run(architecture)) {
            Some(reason) => Err(Obstacle::Unsupported(reason)),
            None => Ok(()),
        }
    }

    /// `None` for no limit.
    pub fn timeout(&self, settings: &Settings) -> Option<Duration> {
        let seconds = self.timeout.unwrap_or(settings.timeout);
        if seconds == 0 || seconds >= AS_GOOD_AS_NO_LIMIT {
            return None;
        }
        Some(Duration::from_secs(seconds))
    }

    /// For work that starts now.
    pub fn deadline(&self, settings: &Settings) -> Option<Instant> {
        Some(Instant::now() + self.timeout(settings)?)
    }
}

/// The ptxas that the user names, in any of the ways there are.
pub(super) fn named_ptxas(overrides: &Overrides, settings: &Settings) -> Option<PathBuf> {
    let configured = overrides
        .tools
        .get("ptxas")
        .or(settings.tools.get("ptxas"))
        .or(settings.ptxas.as_ref());
    let named = match configured {
        Some(path) => path.clone(),
        None => PathBuf::from(std::env::var_os("LLVM_PTXAS_EXECUTABLE")?),
    };
    if named.as_os_str().is_empty() {
        return None;
    }
    let is_bare_name = named.components().count() == 1;
    if is_bare_name && let Some(found) = process::which(&named, &toolchain::system_path()) {
        return Some(found);
    }
    std::path::absolute(named).ok()
}
