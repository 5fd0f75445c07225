//! The lines of a `Cargo.toml` with which `cargo test` runs warpcheck as fast as its command line.
//!
//! Depends on nothing of ours.

use std::path::{Path, PathBuf};

const HEADER: &str = "\n# Optimises warpcheck and its hot dependencies under `cargo test`.\n[profile.dev.package]\n";
const OWN_SETTINGS: &str = "{ opt-level = 2, debug = false, debug-assertions = false, overflow-checks = false }";
const HOT_DEPENDENCIES: [&str; 6] = [
    "aho-corasick",
    "libm",
    "memchr",
    "regex-automata",
    "regex-syntax",
    "rustc_apfloat",
];

/// What `manifest` lacks. `None` if it has made its own choice for warpcheck.
pub fn missing_from(manifest: &toml::Table) -> Option<String> {
    let overrides = manifest
        .get("profile")
        .and_then(|profiles| profiles.get("dev")?.get("package"));
    let settings_of = |package: &str| overrides?.get(package);
    let optimises_all = settings_of("*").is_some_and(|settings| settings.get("opt-level").is_some());
    if optimises_all || settings_of("warpcheck").is_some() {
        return None;
    }
    let mut lines = format!("{HEADER}warpcheck = {OWN_SETTINGS}\n");
    for package in HOT_DEPENDENCIES {
        if settings_of(package).is_none() {
            lines += &format!("{package}.opt-level = 2\n");
        }
    }
    Some(lines)
}

/// The manifest of the workspace that the package in `folder` seems to be a member of. Cargo reads profiles only there.
pub fn workspace_above(folder: &Path, manifest: &toml::Table) -> Option<(PathBuf, toml::Table)> {
    if manifest.contains_key("workspace") {
        return None;
    }
    let read = |folder: &Path| {
        let path = folder.join("Cargo.toml");
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        (path, text.parse::<toml::Table>().unwrap_or_default())
    };
    if let Some(root) = manifest.get("package")?.get("workspace") {
        return Some(read(&folder.join(root.as_str()?)));
    }
    let folder = folder.canonicalize().ok()?;
    let mut above = folder.ancestors().skip(1).map(read);
    above.find(|(_, manifest)| manifest.contains_key("workspace"))
}
