//! What the user asked for, resolved once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::config::Settings;
use crate::device::{Api, Devices};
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

pub struct Toolchains {
    named: Vec<Arc<Toolchain>>,
    installed: OnceLock<Vec<Arc<Toolchain>>>,
    pub on_path: Arc<Toolchain>,
}

impl Toolchains {
    pub fn new(named: Vec<Arc<Toolchain>>) -> Self {
        Self { named, installed: OnceLock::new(), on_path: Arc::new(Toolchain::on_path()) }
    }

    pub fn for_matrix_tests(&self) -> &[Arc<Toolchain>] {
        if self.named.is_empty() { self.installed.get_or_init(toolchain::installed) } else { &self.named }
    }

    pub fn for_run_tests(&self) -> &[Arc<Toolchain>] {
        if self.named.is_empty() { std::slice::from_ref(&self.on_path) } else { &self.named }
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
    /// Why nothing for `api`, or for this architecture of it, can run here.
    pub fn device_obstacle(&self, api: Api, architecture: Option<&str>) -> Option<String> {
        match self.device.demanded() {
            None if self.device == DeviceChoice::None => Some("devices are switched off".into()),
            Some(other) if other != api => Some(format!("only the {other} device was asked for")),
            _ => match toolchain::probe::once_per_run(api.to_string(), || self.devices.probe(api)) {
                Ok(device) => device.cannot_run(architecture?),
                Err(reason) => Some(reason),
            },
        }
    }

    /// `None` for no limit.
    pub fn timeout(&self, settings: &Settings) -> Option<Duration> {
        // A year is as good as no limit, and adding it to an instant cannot overflow.
        Some(self.timeout.unwrap_or(settings.timeout))
            .filter(|seconds| (1..31_536_000).contains(seconds))
            .map(Duration::from_secs)
    }
}
