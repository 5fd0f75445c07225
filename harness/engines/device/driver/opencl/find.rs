//! Finds the OpenCL device to use, and tells a machine that has none from one whose driver is broken.
//!
//! OpenCL reports both in the same way, as an empty list.

#![allow(unsafe_code, reason = "a driver has only a C interface")]

use std::path::PathBuf;

use super::api::{self, Functions, query_handles, query_text};
use crate::engines::device::driver::DriverError;
use crate::engines::device::driver::library::{self, Handle};
use crate::ground::obstacle::Obstacle;

const DEFAULT_VENDORS: &str = "/etc/OpenCL/vendors";

/// PoCL runs on the CPU, and so has a device on every machine.
const POCL: &str = "Portable Computing Language";

/// The loaders of OpenCL 1.2 lack these, and cannot pass SPIR-V on.
const NEWER_FUNCTIONS: [&str; 2] = ["clCreateCommandQueueWithProperties", "clCreateProgramWithIL"];

pub fn load() -> Result<Functions, Obstacle> {
    match Functions::load() {
        Err(Obstacle::Broken(cause)) if NEWER_FUNCTIONS.iter().any(|name| cause.ends_with(name)) => Err(
            Obstacle::Unsupported(format!("the loader is too old for SPIR-V: {cause}")),
        ),
        loaded => loaded,
    }
}

/// The first GPU that takes SPIR-V, or else the first device of any kind that does.
pub fn device(api: &Functions) -> Result<Handle, Obstacle> {
    // SAFETY: `query_handles` gives a list of the length that it states.
    let list = |length, list, count| unsafe { (api.clGetPlatformIDs)(length, list, count) };
    let platforms = query_handles("clGetPlatformIDs", list)?;
    let mut others = Vec::new();
    for kind in [api::DEVICE_TYPE_GPU, api::DEVICE_TYPE_ALL] {
        for &platform in &platforms {
            for device in devices_of(api, platform, kind)? {
                if device_text(api, device, api::DEVICE_IL_VERSION)?.contains("SPIR-V") {
                    return Ok(device);
                }
                others.push(device);
            }
        }
    }
    check_platforms(api, &platforms)?;
    check_installed_drivers()?;
    let reason = match others.first() {
        Some(&other) => {
            let name = device_text(api, other, api::DEVICE_NAME)?;
            format!("{name} takes no SPIR-V, and no other device does")
        }
        None => "the loader finds no driver with a device (it looks where OCL_ICD_VENDORS points)".to_owned(),
    };
    Err(Obstacle::Unsupported(reason))
}

pub fn device_text(api: &Functions, device: Handle, name: u32) -> Result<String, DriverError> {
    // SAFETY: the device is one that the loader listed, and `query_text` gives a buffer of the size that it states.
    query_text("clGetDeviceInfo", |size, text, needed| unsafe {
        (api.clGetDeviceInfo)(device, name, size, text, needed)
    })
}

fn devices_of(api: &Functions, platform: Handle, kind: u64) -> Result<Vec<Handle>, DriverError> {
    // SAFETY: the loader listed the platform, and `query_handles` gives a list of the length that it states.
    let list = |length, list, count| unsafe { (api.clGetDeviceIDs)(platform, kind, length, list, count) };
    query_handles("clGetDeviceIDs", list)
}

/// A GPU vendor's platform has no device where that GPU is absent. PoCL has none only if it could not start.
fn check_platforms(api: &Functions, platforms: &[Handle]) -> Result<(), Obstacle> {
    let is_switched_off = std::env::var_os("POCL_DEVICES").is_some_and(|devices| devices == "none");
    for &platform in platforms {
        // SAFETY: the loader listed the platform, and `query_text` gives a buffer of the size that it states.
        let ask =
            |size, text, needed| unsafe { (api.clGetPlatformInfo)(platform, api::PLATFORM_NAME, size, text, needed) };
        let is_pocl = query_text("clGetPlatformInfo", ask)? == POCL;
        if is_pocl && !is_switched_off && devices_of(api, platform, api::DEVICE_TYPE_ALL)?.is_empty() {
            return Err(Obstacle::Broken(
                "PoCL is installed, and could not set up its device".into(),
            ));
        }
    }
    Ok(())
}

/// The files in which the installed drivers name their libraries.
fn icd_files() -> Vec<PathBuf> {
    let named = std::env::var_os("OCL_ICD_VENDORS").filter(|vendors| !vendors.is_empty());
    let vendors = PathBuf::from(named.unwrap_or_else(|| DEFAULT_VENDORS.into()));
    let mut files = Vec::new();
    if let Ok(entries) = vendors.read_dir() {
        files.extend(entries.flatten().map(|entry| entry.path()));
    }
    // The variable may also name one file.
    files.push(vendors);
    files.retain(|file| file.is_file() && file.extension().is_some_and(|suffix| suffix == "icd"));
    files
}

/// The loader silently skips a driver that does not load, so each one is loaded here to see why.
fn check_installed_drivers() -> Result<(), Obstacle> {
    for file in icd_files() {
        let broken = |cause: &dyn std::fmt::Display| Obstacle::Broken(format!("{}: {cause}", file.display()));
        let driver = std::fs::read_to_string(&file).map_err(|cause| broken(&cause))?;
        // Container images list drivers that only some of their hosts supply, so one that is absent is no fault.
        if let Err(Obstacle::Broken(cause)) = library::open(driver.trim()) {
            return Err(broken(&cause));
        }
    }
    Ok(())
}
