//! What the user names must exist, or the run stops: axes and their values, toolchains, and ptxas.

use std::collections::HashSet;
use std::sync::Arc;

use super::Request;
use crate::config::{Backend, Settings};
use crate::diagnostic::Diagnostic;
use crate::discover::TestFile;
use crate::parse::matrix::check_axis;
use crate::process;

pub fn check(request: &Request, files: &[TestFile]) -> Result<(), Diagnostic> {
    let mut seen = HashSet::new();
    let all: Vec<&Settings> =
        files.iter().filter(|file| seen.insert(Arc::as_ptr(&file.settings))).map(|file| &*file.settings).collect();
    for settings in &all {
        request.toolchains.chosen(settings).transpose()?;
        if let Some(missing) = request.ptxas(settings).filter(|ptxas| !process::is_executable(ptxas)) {
            let error = Diagnostic::new(format!("there is no ptxas at {}", missing.display()));
            return Err(error.note("`ptxas` in warpcheck.toml, or LLVM_PTXAS_EXECUTABLE, names it"));
        }
    }
    for (axis, values) in request.axes.iter().filter(|_| !all.is_empty()) {
        let backends: Vec<&Backend> =
            all.iter().flat_map(|settings| settings.backends().values()).map(|it| &**it).collect();
        let checked = match axis.as_str() {
            "backend" => check_backends(&backends, values),
            "llvm" => check_axis(&backends, axis, values).and_then(|()| check_versions(request, &all, values)),
            _ => check_axis(&backends, axis, values),
        };
        checked.map_err(|error| error.note(format!("in `--axis {axis}={}`", values.join(","))))?;
    }
    Ok(())
}

fn check_backends(backends: &[&Backend], asked: &[String]) -> Result<(), Diagnostic> {
    let names = || backends.iter().map(|backend| &backend.name);
    match asked.iter().find(|value| !names().any(|name| name == *value)) {
        Some(unknown) => Err(Diagnostic::new(format!("unknown backend `{unknown}`")).suggest(unknown, names())),
        None => Ok(()),
    }
}

fn check_versions(request: &Request, all: &[&Settings], asked: &[String]) -> Result<(), Diagnostic> {
    let lists =
        all.iter().map(|settings| request.toolchains.for_matrix_tests(settings)).collect::<Result<Vec<_>, _>>()?;
    let exists =
        |version| lists.iter().any(|list| list.iter().any(|it| it.is_among(Some(std::slice::from_ref(version)))));
    match asked.iter().find(|version| !exists(version)) {
        Some(version) => Err(Diagnostic::new(format!("no toolchain of this run is LLVM {version}"))),
        None => Ok(()),
    }
}
