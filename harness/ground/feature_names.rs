//! The names of the features that need no config: steps, versions of LLVM, and what a machine or a toolchain gives.

use super::llvm_names;

/// The steps after matching. Each name is a feature in its own step, and nowhere else.
pub const STEPS: [&str; 5] = ["inspect", "validate", "emulate", "device", "agree"];

pub const OF_MACHINE: [&str; 7] = [
    "false",
    "native",
    "default_triple",
    "llvm-64-bits",
    "system-linux",
    "system-darwin",
    "system-windows",
];
const MACHINE_STARTS: [&str; 5] = ["ptxas", "target=", "target-", "host=", "host-byteorder-"];
const MACHINE_ENDS: [&str; 2] = ["-linux", "-darwin"];

/// Whether some machine or toolchain has this feature.
pub fn is_of_machine(name: &str) -> bool {
    if let Some(target) = name.strip_suffix("-registered-target") {
        return llvm_names::BACKENDS.contains(&target);
    }
    OF_MACHINE.contains(&name)
        || version_in(name).is_some()
        || toolkit_version_in(name).is_some()
        || MACHINE_STARTS.iter().any(|start| name.starts_with(start))
        || MACHINE_ENDS.iter().any(|end| name.ends_with(end))
}

/// The 19 of `llvm19`, `llvm=19` and `llvm19+`.
pub fn version_in(name: &str) -> Option<u32> {
    let number = name.strip_prefix("llvm")?.trim_start_matches('=');
    number.trim_end_matches('+').parse().ok()
}

/// The toolkit and the major version of `cuda12`, `cuda12+` and `rocm6+`.
pub fn toolkit_version_in(name: &str) -> Option<(&str, u32)> {
    let toolkit = ["cuda", "rocm"].into_iter().find(|toolkit| name.starts_with(toolkit))?;
    let number = &name[toolkit.len()..];
    Some((toolkit, number.strip_suffix('+').unwrap_or(number).parse().ok()?))
}

/// Whether this version of LLVM has the feature. `None` if it names no version.
pub fn holds_in_version(name: &str, llvm: u32) -> Option<bool> {
    let version = version_in(name)?;
    Some(llvm == version || name.ends_with('+') && llvm > version)
}

/// Whether `name` is `O2` or `opt=O2`, for that axis and value.
pub fn spells(name: &str, axis: &str, value: &str) -> bool {
    name == value || name.split_once('=') == Some((axis, value))
}
