//! The features that LLVM's NVPTX tests expect once ptxas is switched on.

use std::path::Path;

use super::probe;
use crate::process::Command;

pub fn has_feature(ptxas: &Path, feature: &str) -> bool {
    let ask = |args: &[&str]| probe::ask(&Command::new(ptxas).args(args));
    let lists = |flag, word: &str| {
        let answer = ask(&[flag]);
        answer.succeeded
            && answer.text.split(|c: char| c.is_whitespace() || "',".contains(c)).any(|listed| listed == word)
    };
    let release = || version(ask(&["--version"]).text.split_once("release ")?.1.split(',').next()?);
    match feature.strip_prefix("ptxas-") {
        None => feature == "ptxas",
        Some("ptr32") => release().is_some_and(|release| release < (12, 0)),
        Some(target) if target.starts_with("sm_") => lists("--help", target),
        Some(rest) => match rest.strip_prefix("isa-") {
            Some(isa) => lists("--list-version", isa),
            None => version(rest).zip(release()).is_some_and(|(wanted, release)| wanted <= release),
        },
    }
}

/// The architecture for `%ptxas-verify`: tests that name none were written for sm_60, which CUDA 13 dropped.
pub fn default_architecture(ptxas: &Path) -> &'static str {
    if has_feature(ptxas, "ptxas-sm_60") { "-arch=sm_60" } else { "" }
}

fn version(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}
