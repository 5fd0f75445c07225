//! A matrix file as it is written, and how it is laid over the backend that it extends.
//!
//! May depend on `backend` and `toml_file`. `matrix_checks` judges the result.

use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use super::backend::{Advice, Axis, Backend, Backends, Flags, Probe, SHARED_PARTS, Skip, Step};
use super::toml_file::{self, word_in};
use crate::engines::device;
use crate::engines::inspect;
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::vendor::Vendor;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BackendFile {
    pub extends: Option<Spanned<Bases>>,
    #[serde(default)]
    pub languages: Vec<Spanned<String>>,
    pub outputs: Option<Spanned<Vec<String>>>,
    #[serde(default)]
    pub on_request: Vec<Spanned<String>>,
    pub module: Option<Spanned<String>>,
    pub validator: Option<inspect::Validator>,
    pub device: Option<device::Api>,
    pub toolkit: Option<Vendor>,
    pub names_cells: Option<bool>,
    #[serde(default)]
    pub axis: Vec<Spanned<Axis>>,
    #[serde(default)]
    pub probe: Vec<Spanned<Probe>>,
    #[serde(default)]
    pub flags: Vec<Spanned<Flags>>,
    #[serde(default)]
    pub skip: Vec<Spanned<Skip>>,
    #[serde(default)]
    pub step: Vec<Spanned<Step>>,
    #[serde(default)]
    pub advice: Vec<Spanned<Advice>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a backend's name, or a list of names")]
pub enum Bases {
    One(String),
    Several(Vec<String>),
}

impl BackendFile {
    /// Lays this file over the backend that it extends, or over the one of the same name.
    pub fn resolve(&self, name: &str, file: Text, folder: &Path, known: &Backends) -> Result<Backend, Diagnostic> {
        let mut backend = self.base(name, file, known)?;
        backend.name = name.to_owned();
        self.lay_over(&mut backend, file, folder)?;
        Ok(backend)
    }

    fn lay_over(&self, backend: &mut Backend, file: Text, folder: &Path) -> Result<(), Diagnostic> {
        for suffix in &self.languages {
            let language = suffix.get_ref().trim_start_matches('.');
            backend.languages.push(language.to_owned());
        }
        if let Some(outputs) = &self.outputs {
            backend.outputs.clone_from(outputs.get_ref());
        }
        backend
            .on_request
            .extend(self.on_request.iter().map(Spanned::get_ref).cloned());
        if let Some(module) = &self.module {
            backend.module = Some(module.get_ref().clone());
        }
        backend.validator = self.validator.or(backend.validator);
        backend.device = self.device.or(backend.device);
        backend.toolkit = self.toolkit.or(backend.toolkit);
        backend.names_cells = self.names_cells.unwrap_or(backend.names_cells);
        for axis in &self.axis {
            add_axis(&mut backend.axes, axis, file)?;
        }
        self.add_commands(backend, folder);
        backend.skips.extend(self.skip.iter().map(Spanned::get_ref).cloned());
        backend.advice.extend(self.advice.iter().map(Spanned::get_ref).cloned());
        Ok(())
    }

    fn base(&self, name: &str, file: Text, known: &Backends) -> Result<Backend, Diagnostic> {
        let Some(extends) = &self.extends else {
            return Ok(known.get(name).map(|same| Backend::clone(same)).unwrap_or_default());
        };
        let names = match extends.get_ref() {
            Bases::One(name) => std::slice::from_ref(name),
            Bases::Several(names) => names,
        };
        let error = |title: String| Diagnostic::new(title).at(file, extends.span(), "");
        let mut backend = Backend::default();
        for (index, base) in names.iter().enumerate() {
            let part = SHARED_PARTS.iter().find(|(name, _)| name == base);
            match (known.get(base), part) {
                (Some(whole), _) if index == 0 && base != "llvm" => backend = Backend::clone(whole),
                (_, Some((name, text))) => {
                    let bytes = text.as_bytes();
                    let part = Text { name, bytes };
                    toml_file::parse::<Self>(part)?.lay_over(&mut backend, part, Path::new(""))?;
                }
                (Some(_), None) => return Err(error(format!("`{base}` is a whole backend, so it must come first"))),
                (None, None) => {
                    let valid = known.keys().map(String::as_str);
                    let valid = valid.chain(SHARED_PARTS.map(|(name, _)| name));
                    return Err(error(format!("unknown backend `{base}`")).suggest(base, valid));
                }
            }
        }
        Ok(backend)
    }

    /// Probes and steps go first, because the first that fits is taken.
    fn add_commands(&self, backend: &mut Backend, folder: &Path) {
        // Braces and wildcards in the folder's own name are text.
        let folder = folder.to_string_lossy().replace('{', "{{");
        let folder_in_glob = glob::Pattern::escape(&folder);
        let place = |words: &mut [String], folder: &str| {
            for word in words {
                *word = word.replace("{folder}", folder);
            }
        };
        for (index, probe) in self.probe.iter().enumerate() {
            let mut probe = probe.get_ref().clone();
            place(&mut probe.files, &folder_in_glob);
            place(&mut probe.run, &folder);
            backend.probes.insert(index, probe);
        }
        for (index, step) in self.step.iter().enumerate() {
            let mut step = step.get_ref().clone();
            place(&mut step.run, &folder);
            backend.steps.insert(index, step);
        }
        for flags in &self.flags {
            let mut flags = flags.get_ref().clone();
            place(&mut flags.add, &folder);
            backend.flags.push(flags);
        }
    }
}

fn add_axis(axes: &mut Vec<Axis>, written: &Spanned<Axis>, file: Text) -> Result<(), Diagnostic> {
    let new = written.get_ref();
    let error = |word: &str, title: String| Diagnostic::new(title).at(file, word_in(file, written.span(), word), "");
    if let Some(odd) = new.values.iter().chain([&new.name]).find(|word| !fits_in_prefix(word)) {
        let title = format!("`{odd}` may have only letters, digits and `_`, to fit in a prefix");
        return Err(error(odd, title));
    }
    let index = axes.iter().position(|axis| axis.name == new.name).unwrap_or(axes.len());
    if index == axes.len() {
        axes.push(Axis {
            name: new.name.clone(),
            ..Axis::default()
        });
    }
    for value in &new.values {
        match axes.iter().position(|axis| axis.values.contains(value)) {
            None => axes[index].values.push(value.clone()),
            Some(owner) if owner == index => {}
            Some(_) => return Err(error(value, format!("another axis already has the value `{value}`"))),
        }
    }
    let axis = &mut axes[index];
    axis.set_by.extend_from_slice(&new.set_by);
    axis.set_in_source.extend_from_slice(&new.set_in_source);
    if !new.default.is_empty() {
        axis.default.clone_from(&new.default);
    } else if axis.default.is_empty() {
        axis.default.clone_from(&new.values);
    }
    if let Some(value) = new.default.iter().find(|value| !axis.values.contains(value)) {
        let title = format!("`{value}` is not a value of the axis `{}`", new.name);
        return Err(error(value, title).suggest(value, &axis.values));
    }
    Ok(())
}

pub fn fits_in_prefix(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
