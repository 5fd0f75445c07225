//! What the user names must exist, or the run stops: axes and their values, toolchains, and ptxas.

use std::collections::HashSet;
use std::sync::Arc;

use super::request::named_ptxas;
use super::{Managers, PlannedFile, Request};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::process;
use crate::test_files::config::{Backend, Settings};
use crate::test_files::discover::TestFile;
use crate::test_files::parse::target::check_axis;

pub fn check(request: &Request, files: &[TestFile]) -> Result<(), Diagnostic> {
    let mut seen = HashSet::new();
    let mut all_settings: Vec<&Settings> = Vec::new();
    for file in files {
        if seen.insert(Arc::as_ptr(&file.settings)) {
            all_settings.push(&file.settings);
        }
    }
    if all_settings.is_empty() {
        return Ok(());
    }
    for settings in &all_settings {
        request.toolchains.chosen(settings).transpose()?;
        check_ptxas(request, settings)?;
    }
    for (axis, values) in &request.overrides.axes {
        check_asked_axis(request, &all_settings, axis, values).map_err(|error| in_option(error, axis, values))?;
    }
    Ok(())
}

fn check_ptxas(request: &Request, settings: &Settings) -> Result<(), Diagnostic> {
    match named_ptxas(&request.overrides, settings) {
        Some(ptxas) if !process::is_executable(&ptxas) => {
            let error = Diagnostic::new(format!("there is no ptxas at {}", ptxas.display()));
            Err(error.note("`ptxas` in warpcheck.toml, or LLVM_PTXAS_EXECUTABLE, names it"))
        }
        _ => Ok(()),
    }
}

fn check_asked_axis(request: &Request, all: &[&Settings], axis: &str, values: &[String]) -> Result<(), Diagnostic> {
    let backends = all.iter().flat_map(|settings| settings.backends().values());
    let backends: Vec<&Backend> = backends.map(Arc::as_ref).collect();
    if axis == "backend" {
        return check_backends(&backends, values);
    }
    if axis != "llvm" && !has_axis(&backends, axis) {
        return Ok(());
    }
    check_axis(&backends, axis, values)?;
    if axis == "llvm" {
        check_versions(request, all, values)?;
    }
    Ok(())
}

fn has_axis(backends: &[&Backend], name: &str) -> bool {
    let mut axes = backends.iter().flat_map(|backend| &backend.axes);
    axes.any(|axis| axis.name == name)
}

/// An axis that no config has must be a test's own, which shows only once the tests are read.
pub fn check_own_axes(request: &Request, files: &[PlannedFile]) -> Result<(), Diagnostic> {
    let mut asked = request.overrides.axes.iter().peekable();
    if asked.peek().is_none() || files.is_empty() {
        return Ok(());
    }
    let mut backends: Vec<&Backend> = Vec::new();
    let mut seen = HashSet::new();
    for planned in files {
        let configured = planned.file.settings.backends().values();
        let matrix = planned.test.iter().flat_map(|test| &test.matrix);
        let own = matrix.flat_map(|matrix| &matrix.targets).map(|target| &target.backend);
        for backend in configured.chain(own) {
            if seen.insert(Arc::as_ptr(backend)) {
                backends.push(backend);
            }
        }
    }
    for (axis, values) in asked.filter(|(axis, _)| *axis != "backend") {
        check_axis(&backends, axis, values).map_err(|error| in_option(error, axis, values))?;
    }
    Ok(())
}

fn in_option(error: Diagnostic, axis: &str, values: &[String]) -> Diagnostic {
    error.note(format!("in `--axis {axis}={}`", values.join(",")))
}

fn check_backends(backends: &[&Backend], asked: &[String]) -> Result<(), Diagnostic> {
    let names: Vec<_> = backends.iter().map(|backend| &backend.name).collect();
    match asked.iter().find(|value| !names.contains(value)) {
        Some(unknown) => Err(Diagnostic::new(format!("unknown backend `{unknown}`")).suggest(unknown, names)),
        None => Ok(()),
    }
}

fn check_versions(request: &Request, all: &[&Settings], asked: &[String]) -> Result<(), Diagnostic> {
    let mut versions = HashSet::new();
    for settings in all {
        for toolchain in request.toolchains.for_matrix_tests(settings)?.iter() {
            versions.extend(toolchain.facts().major.map(|major| major.to_string()));
        }
    }
    match asked.iter().find(|version| !versions.contains(*version)) {
        Some(version) => Err(Diagnostic::new(format!("no toolchain of this run is LLVM {version}"))),
        None => Ok(()),
    }
}

/// Cells with the legacy pass manager are no tests where it is gone, so a run that asks for it would lack them unseen.
pub fn check_legacy_manager(request: &Request, files: &[PlannedFile]) -> Result<(), Diagnostic> {
    let axes = &request.overrides.axes;
    let Some(asked) = axes.get("pm") else { return Ok(()) };
    let Some(first_loser) = files.iter().find(|planned| !planned.impossible.is_empty()) else {
        return Ok(());
    };
    if !asked.iter().any(|manager| manager == "legacy") {
        return Ok(());
    }
    let mut seen = HashSet::new();
    for planned in files {
        let Some(subject) = planned.subject(request) else {
            continue;
        };
        let toolchains = match subject.test.matrix {
            Some(_) => request.toolchains.for_matrix_tests(subject.settings())?,
            None => request.toolchains.for_run_tests(subject.settings())?,
        };
        for toolchain in toolchains.iter() {
            if !toolchain.is_among(axes.get("llvm").map(Vec::as_slice)) || !seen.insert(Arc::as_ptr(toolchain)) {
                continue;
            }
            if Managers::of(subject, toolchain).is_some_and(|managers| managers.has_legacy()) {
                return Ok(());
            }
        }
    }
    let (_, reason) = &first_loser.impossible[0];
    Err(Diagnostic::new("no toolchain of this run has the legacy pass manager")
        .note(reason)
        .note(format!("in `--axis pm={}`", asked.join(",")))
        .help("add `--llvm 14`, or ask for `pm=new`"))
}
