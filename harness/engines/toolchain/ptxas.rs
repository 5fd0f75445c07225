//! The features that LLVM's NVPTX tests expect once ptxas is switched on.

use std::path::Path;

use super::probe;
use crate::ground::process::Command;

/// An error if this ptxas is broken.
pub fn has_feature(ptxas: &Path, feature: &str) -> Result<bool, String> {
    let release = release(ptxas)?;
    let Some(rest) = feature.strip_prefix("ptxas-") else {
        return Ok(feature == "ptxas");
    };
    if let Some(isa) = rest.strip_prefix("isa-") {
        return reads_isa(ptxas, isa);
    }
    if rest.starts_with("sm_") {
        return knows_target(ptxas, rest);
    }
    if rest == "ptr32" {
        return Ok(release < (12, 0));
    }
    Ok(version(rest).is_some_and(|wanted| wanted <= release))
}

/// The architecture for `%ptxas-verify`: tests that name none were written for sm_60, which CUDA 13 dropped.
pub fn default_architecture(ptxas: &Path) -> Result<&'static str, String> {
    if knows_target(ptxas, "sm_60")? {
        Ok("-arch=sm_60")
    } else {
        Ok("")
    }
}

fn release(ptxas: &Path) -> Result<(u32, u32), String> {
    let answer = probe::demand(&Command::new(ptxas).args(["--version"]))?;
    release_in(&answer.text).ok_or_else(|| answer.unrecognised())
}

/// `(12, 4)` for `Cuda compilation tools, release 12.4, V12.4.131`.
fn release_in(banner: &str) -> Option<(u32, u32)> {
    let (_, rest) = banner.split_once("release ")?;
    version(rest.split(',').next()?)
}

fn knows_target(ptxas: &Path, target: &str) -> Result<bool, String> {
    let answer = probe::demand(&Command::new(ptxas).args(["--help"]))?;
    if !answer.text.contains("sm_") {
        return Err(answer.unrecognised());
    }
    let mut words = answer.text.split(|c: char| c.is_whitespace() || "',".contains(c));
    Ok(words.any(|word| word == target))
}

/// Only ptxas 13 can list its versions, so it is given the first line of a module and its complaint is read.
fn reads_isa(ptxas: &Path, isa: &str) -> Result<bool, String> {
    if version(isa).is_none() {
        return Ok(false);
    }
    let command = Command::new(ptxas).args(["-o", "/dev/null", "-"]);
    let answer = probe::ask_about(&command, &format!(".version {isa}\n"))?;
    if answer.text.contains("Unsupported .version") {
        return Ok(false);
    }
    if answer.text.contains("Missing .target") {
        return Ok(true);
    }
    Err(answer.unrecognised())
}

fn version(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}
