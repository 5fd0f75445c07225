//! What each feature means, as far as a test and its cell's coordinates decide it.
//!
//! Planning adds what only the machine knows: the toolchain's facts, the probes and ptxas.

use super::Subject;
use super::config::Backend;
use crate::ground::feature_names::{STEPS, holds_in_version, is_of_machine, spells};

/// Probes whose answer history has settled, each with the first LLVM in which it fails.
pub const REMOVED_IN: [(&str, u32); 2] = [("clang-has-legacy", 15), ("opt-has-legacy", 17)];

/// The features that a cell has by its coordinates. A RUN test has no backend.
pub fn of_cell(subject: &Subject, backend: Option<&Backend>, values: &[(String, String)]) -> Vec<String> {
    let mut features = Vec::new();
    for (axis, value) in values {
        let [bare, qualified] = spellings(axis, value);
        if is_bare_feature(subject, axis, value) {
            features.push(bare);
        }
        features.push(qualified);
    }
    if let Some(backend) = backend {
        features.extend(spellings("backend", &backend.name));
        features.push(subject.language.to_owned());
    }
    features
}

/// The value of a test's own axis is no feature by itself if that word means something else, as `false` and `new` do.
pub fn is_bare_feature(subject: &Subject, axis: &str, value: &str) -> bool {
    let mut own_axes = subject.test.matrix.iter().flat_map(|matrix| &matrix.axes);
    !own_axes.any(|own| own.axis.name == axis) || !is_defined_outside_the_test(subject, value)
}

/// `O2` and `opt=O2`.
fn spellings(axis: &str, value: &str) -> [String; 2] {
    [value.to_owned(), format!("{axis}={value}")]
}

/// Whether some cell of `backend` has the feature by its coordinates.
fn is_of_backend(backend: &Backend, name: &str) -> bool {
    if spells(name, "backend", &backend.name) || backend.languages.iter().any(|language| language == name) {
        return true;
    }
    backend
        .axes
        .iter()
        .any(|axis| axis.values.iter().any(|value| spells(name, &axis.name, value)))
}

/// Whether a config's `features` lists it, so that every cell has it.
pub fn is_configured(subject: &Subject, name: &str) -> bool {
    subject.settings().features.iter().any(|feature| feature == name)
}

/// Whether any cell, toolchain or machine could have this feature, so that it is no typo.
pub fn is_defined(subject: &Subject, name: &str) -> bool {
    is_of_own_target(subject, name) || is_defined_outside_the_test(subject, name)
}

/// A MATRIX line's backend has the test's own axes too.
fn is_of_own_target(subject: &Subject, name: &str) -> bool {
    let mut targets = subject.test.matrix.iter().flat_map(|matrix| &matrix.targets);
    targets.any(|target| is_of_backend(&target.backend, name))
}

fn is_defined_outside_the_test(subject: &Subject, name: &str) -> bool {
    let settings = subject.settings();
    if is_configured(subject, name) || settings.known_features.iter().any(|known| known == name) {
        return true;
    }
    if STEPS.contains(&name) || is_of_machine(name) || name.starts_with("system-") {
        return true;
    }
    settings
        .backends()
        .values()
        .any(|backend| is_of_backend(backend, name) || backend.probes.iter().any(|probe| probe.feature == name))
}

/// Whether a cell has the feature on every machine with this LLVM, or on none. `None` if the machine decides.
pub fn on_every_machine(
    subject: &Subject,
    backend: &Backend,
    values: &[(String, String)],
    llvm: u32,
    name: &str,
) -> Option<bool> {
    if is_configured(subject, name) {
        return None;
    }
    if of_cell(subject, Some(backend), values)
        .iter()
        .any(|feature| feature == name)
    {
        return Some(true);
    }
    if let Some(holds) = holds_in_version(name, llvm) {
        return Some(holds && backend.uses_llvm());
    }
    let is_removed = REMOVED_IN
        .iter()
        .any(|&(probe, removed)| probe == name && llvm >= removed);
    let is_of_another_cell = subject
        .settings()
        .backends()
        .values()
        .any(|backend| is_of_backend(backend, name));
    if is_removed || is_of_another_cell || is_of_own_target(subject, name) || STEPS.contains(&name) {
        return Some(false);
    }
    None
}
