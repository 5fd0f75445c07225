//! One MATRIX line: a backend, and the values that the line keeps of its axes.

use std::sync::Arc;

use super::words;
use crate::engines::inspect;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::ground::spelling::distance;
use crate::test_files::config::{Axis, Backend, Settings};

/// The suffix of a test that is itself the module.
const GIVEN_SUFFIX: &str = ".ptx";

pub struct Target {
    /// As this test sees it, with the test's own axes.
    pub backend: Arc<Backend>,
    /// The axes that the line narrows, `llvm` among them, with the values that it keeps.
    pub narrowed: Vec<(String, Vec<String>)>,
    pub span: Span,
}

impl Target {
    /// `own_axes` gives those of the test's AXIS lines that hold for a backend.
    pub(super) fn parse(
        file: Text,
        span: Span,
        settings: &Settings,
        own_axes: impl Fn(&Backend) -> Vec<Axis>,
    ) -> Result<Self, Diagnostic> {
        let error = |title: String, span: Span| Diagnostic::new(title).at(file, span, "");
        let mut words = words(file.bytes, span.clone());
        let (name, name_span) = words.next().unwrap_or_default();
        let backends = settings.backends();
        let Some(mut backend) = backends.get(&*name).cloned() else {
            return Err(error(format!("unknown backend `{name}`"), name_span).suggest(&name, backends.keys()));
        };
        let located = |error: Diagnostic| error.at(file, span.clone(), "");
        let takes_ptx = backend.module_name() == "PTX" && backend.languages.iter().any(|known| known == "ptx");
        if takes_ptx && file.name.ends_with(GIVEN_SUFFIX) {
            backend = Arc::new(for_given_ptx(file, &backend).map_err(located)?);
        }
        let own = own_axes(&backend);
        if !own.is_empty() {
            backend = Arc::new(with_axes(&backend, own).map_err(located)?);
        }
        let mut narrowed: Vec<(String, Vec<String>)> = Vec::new();
        for (word, at) in words {
            let Some((axis, values)) = word.split_once('=') else {
                let title = format!("expected AXIS=VALUE,VALUE with no blanks, found `{word}`");
                return Err(error(title, at).suggest(&word, nearest_narrowing(&backend, &word)));
            };
            if values.is_empty() || values.ends_with(',') {
                return Err(
                    error(format!("a value is missing after `{word}`"), at).help("leave no blank in a list of values")
                );
            }
            if narrowed.iter().any(|(earlier, _)| earlier == axis) {
                return Err(error(format!("the axis `{axis}` is given twice"), at));
            }
            if axis == "llvm" && !backend.uses_llvm() {
                return Err(error("no LLVM compiles the cells of this line".into(), at));
            }
            let values: Vec<_> = values.split(',').map(str::to_owned).collect();
            check_axis(&[&backend], axis, &values).map_err(|error| error.at(file, at, ""))?;
            narrowed.push((axis.to_owned(), values));
        }
        Ok(Self {
            backend,
            narrowed,
            span,
        })
    }

    pub fn narrowing(&self, axis: &str) -> Option<&[String]> {
        self.narrowed
            .iter()
            .find(|(name, _)| name == axis)
            .map(|(_, values)| values.as_slice())
    }
}

/// `opt=O2` for `O2`.
fn nearest_narrowing(backend: &Backend, word: &str) -> Option<String> {
    let mut pairs = Vec::new();
    for axis in &backend.axes {
        pairs.extend(axis.values.iter().map(|value| (&axis.name, value)));
    }
    let (axis, value) = pairs.into_iter().min_by_key(|(_, value)| distance(word, value))?;
    Some(format!("{axis}={value}"))
}

/// Checks that one of `backends` has this axis, and each of these values on it.
pub fn check_axis(backends: &[&Backend], axis: &str, values: &[String]) -> Result<(), Diagnostic> {
    let axes = || backends.iter().flat_map(|backend| &backend.axes);
    let valid: Vec<_> = axes()
        .filter(|known| known.name == axis)
        .flat_map(|known| &known.values)
        .collect();
    if axis == "llvm" {
        return match values.iter().find(|value| value.parse::<u32>().is_err()) {
            Some(value) => Err(Diagnostic::new(format!("`{value}` is not an LLVM version")).help("write `llvm=19`")),
            None => Ok(()),
        };
    }
    if valid.is_empty() {
        let names = axes().map(|known| known.name.as_str()).chain(["llvm"]);
        return Err(Diagnostic::new(format!("unknown axis `{axis}`")).suggest(axis, names));
    }
    match values.iter().find(|value| !valid.contains(value)) {
        Some(value) => {
            Err(Diagnostic::new(format!("`{value}` is not a value of the axis `{axis}`")).suggest(value, valid))
        }
        None => Ok(()),
    }
}

fn for_given_ptx(file: Text, backend: &Backend) -> Result<Backend, Diagnostic> {
    match inspect::ptx::target(file.bytes) {
        Some(target) => Ok(backend.for_given_module(target.replace("compute_", "sm_"))),
        None => Err(Diagnostic::new("this PTX has no `.target`")),
    }
}

fn with_axes(backend: &Backend, own: Vec<Axis>) -> Result<Backend, Diagnostic> {
    let mut backend = backend.clone();
    for axis in own {
        let name = &axis.name;
        if name == "llvm" || name == "backend" || backend.axes.iter().any(|known| known.name == *name) {
            let error = Diagnostic::new(format!("{} already has an axis `{name}`", backend.name));
            return Err(error.help("give the AXIS line another name, or choose the values on the MATRIX line"));
        }
        backend.axes.push(axis);
    }
    Ok(backend)
}
