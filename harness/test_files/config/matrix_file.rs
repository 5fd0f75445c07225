//! A matrix file as it is written: laid over the backend that it extends, and checked for mistakes.

use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use super::backend::{Axis, BUILT_IN, Backend, Backends, Flags, LLVM_BASE, Probe, Skip, Step};
use super::template::pieces;
use crate::engines::device;
use crate::engines::inspect;
use crate::ground::diagnostic::{Diagnostic, Span, Text};

/// Placeholders that every command may use, beside the backend's axes, flags and probes.
const PLACEHOLDERS: [&str; 10] = [
    "llvm",
    "version",
    "source",
    "source-without-bom",
    "flags",
    "prelude",
    "folder",
    "input",
    "output",
    "file",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BackendFile {
    extends: Option<Spanned<String>>,
    #[serde(default)]
    languages: Vec<String>,
    outputs: Option<Spanned<Vec<String>>>,
    module: Option<Spanned<String>>,
    validator: Option<inspect::Validator>,
    device: Option<device::Api>,
    #[serde(default)]
    axis: Vec<Spanned<Axis>>,
    #[serde(default)]
    probe: Vec<Spanned<Probe>>,
    #[serde(default)]
    flags: Vec<Spanned<Flags>>,
    #[serde(default)]
    skip: Vec<Spanned<Skip>>,
    #[serde(default)]
    step: Vec<Spanned<Step>>,
}

impl BackendFile {
    /// Lays this file over the backend that it extends, or over the one of the same name.
    pub fn resolve(self, name: &str, file: Text, folder: &str, known: &Backends) -> Result<Arc<Backend>, Diagnostic> {
        let mut backend = match &self.extends {
            Some(base) if base.get_ref() == "llvm" => Backend::clone(&LLVM_BASE),
            Some(base) => known
                .get(base.get_ref())
                .map(|base| Backend::clone(base))
                .ok_or_else(|| {
                    Diagnostic::new(format!("unknown backend `{}`", base.get_ref()))
                        .at(file, base.span(), "")
                        .suggest(base.get_ref(), known.keys().map(String::as_str).chain(["llvm"]))
                })?,
            None => known.get(name).map(|same| Backend::clone(same)).unwrap_or_default(),
        };
        backend.name = name.to_owned();
        backend.languages.extend(
            self.languages
                .iter()
                .map(|suffix| suffix.trim_start_matches('.').to_owned()),
        );
        backend.outputs = self
            .outputs
            .as_ref()
            .map_or(backend.outputs, |outputs| outputs.get_ref().clone());
        backend.module = self
            .module
            .as_ref()
            .map(|module| module.get_ref().clone())
            .or(backend.module);
        backend.validator = self.validator.or(backend.validator);
        backend.device = self.device.or(backend.device);
        for axis in &self.axis {
            backend
                .add_axis(axis.get_ref())
                .map_err(|error| at_word(error, file, axis.span()))?;
        }
        // Braces in the folder's own name are text, not placeholders.
        let folder = folder.replace('{', "{{");
        let placed = |words: &[String]| words.iter().map(|word| word.replace("{folder}", &folder)).collect();
        let probes = self.probe.iter().map(Spanned::get_ref);
        backend.probes.splice(
            ..0,
            probes.map(|it| Probe {
                files: placed(&it.files),
                run: placed(&it.run),
                ..it.clone()
            }),
        );
        let steps = self.step.iter().map(Spanned::get_ref);
        backend.steps.splice(
            ..0,
            steps.map(|it| Step {
                run: placed(&it.run),
                ..it.clone()
            }),
        );
        backend
            .flags
            .extend(self.flags.iter().map(Spanned::get_ref).map(|it| Flags {
                add: placed(&it.add),
                ..it.clone()
            }));
        backend
            .skips
            .extend(self.skip.iter().map(|skip| skip.get_ref().clone()));
        if name != "llvm" {
            self.check(&backend, file)?;
        }
        Ok(Arc::new(backend))
    }

    /// A feature may come from anywhere, so only one that is a slip away from the backend's own is refused.
    fn check_conditions(&self, backend: &Backend, file: Text) -> Result<(), Diagnostic> {
        let values = backend.axes.iter().flat_map(|axis| &axis.values);
        let known: Vec<_> = values
            .chain(backend.probes.iter().map(|probe| &probe.feature))
            .chain(&backend.languages)
            .collect();
        let conditions = (self.step.iter().map(|it| (&it.get_ref().when, it.span())))
            .chain(self.flags.iter().map(|it| (&it.get_ref().when, it.span())))
            .chain(self.skip.iter().map(|it| (&it.get_ref().when, it.span())));
        for (condition, span) in conditions {
            let is_slip = |name: &&str| {
                name.len() > 3
                    && !known.iter().any(|it| it == name)
                    && known.iter().any(|it| crate::ground::spelling::distance(it, name) <= 1)
            };
            if let Some(name) = condition.names().into_iter().find(is_slip) {
                return Err(
                    at_word(Diagnostic::new(format!("unknown feature `{name}`")), file, span).suggest(name, known),
                );
            }
        }
        Ok(())
    }

    fn check(&self, backend: &Backend, file: Text) -> Result<(), Diagnostic> {
        let made: Vec<_> = backend.steps.iter().map(|step| step.makes.as_str()).collect();
        if made.is_empty() || backend.outputs.is_empty() || backend.languages.is_empty() {
            let title = format!(
                "the new backend `{}` needs `languages`, `outputs` and a step",
                backend.name
            );
            return Err(at_word(Diagnostic::new(title), file, 0..0).suggest(&backend.name, BUILT_IN.keys()));
        }
        let outputs = self
            .outputs
            .iter()
            .flat_map(|list| list.get_ref().iter().map(|output| (output, list.span())));
        let inputs = self
            .step
            .iter()
            .filter_map(|step| Some((step.get_ref().input.as_ref()?, step.span())));
        let module = self.module.iter().map(|module| (module.get_ref(), module.span()));
        if let Some((name, span)) = outputs
            .chain(inputs)
            .chain(module)
            .find(|(name, _)| !made.contains(&name.as_str()))
        {
            return Err(at_word(Diagnostic::new(format!("no step makes `{name}`")), file, span).suggest(name, made));
        }
        if let Some(step) = self.step.iter().find(|step| step.get_ref().run.is_empty()) {
            return Err(Diagnostic::new("this step's `run` is empty").at(file, step.span(), ""));
        }
        if let Some(unused) = self.flags.iter().find(|flags| !backend.uses(&flags.get_ref().name)) {
            let name = &unused.get_ref().name;
            let used = backend
                .flags
                .iter()
                .map(|flags| &flags.name)
                .filter(|name| backend.uses(name));
            return Err(at_word(
                Diagnostic::new(format!("no command takes the flags `{name}`")),
                file,
                unused.span(),
            )
            .suggest(name, used));
        }
        self.check_conditions(backend, file)?;
        let mut valid = PLACEHOLDERS.to_vec();
        valid.extend(backend.axes.iter().map(|axis| axis.name.as_str()));
        valid.extend(backend.flags.iter().map(|flags| flags.name.as_str()));
        valid.extend(backend.probes.iter().map(|probe| probe.feature.as_str()));
        let templates = (self.step.iter().map(|it| (&it.get_ref().run, it.span())))
            .chain(self.flags.iter().map(|it| (&it.get_ref().add, it.span())))
            .chain(
                self.probe
                    .iter()
                    .flat_map(|it| [(&it.get_ref().run, it.span()), (&it.get_ref().files, it.span())]),
            );
        for (words, span) in templates {
            let mut names = words.iter().flat_map(|word| pieces(word)).filter_map(|(_, name)| name);
            if let Some(name) = names.find(|name| !valid.contains(name) && !name.starts_with("env:")) {
                return Err(
                    at_word(Diagnostic::new(format!("unknown placeholder `{name}`")), file, span).suggest(name, valid),
                );
            }
        }
        Ok(())
    }
}

/// Points at the word that the error's title quotes. TOML gives only the place of the table that it is in.
fn at_word(error: Diagnostic, file: Text, table: Span) -> Diagnostic {
    let word = error.title.split('`').nth(1).unwrap_or_default();
    let found = memchr::memmem::find(&file.bytes[table.start..], word.as_bytes()).map(|at| table.start + at);
    let span = found.map_or(table, |start| start..start + word.len());
    error.at(file, span, "")
}
