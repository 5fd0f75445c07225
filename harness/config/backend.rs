//! A backend, as its matrix file describes it. `docs/matrix.md` explains each key.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use toml::Spanned;

use super::{Pattern, toml_file};
use crate::diagnostic::{Diagnostic, Span, Text};
use crate::parse::condition::Condition;
use crate::{device, inspect};

pub type Backends = BTreeMap<String, Arc<Backend>>;

/// Placeholders that every command may use, beside the backend's axes, flags and probes.
const PLACEHOLDERS: [&str; 10] =
    ["llvm", "version", "source", "source-without-bom", "flags", "prelude", "folder", "input", "output", "file"];

/// What the LLVM backends share, and what sweeps RUN tests over the pass managers.
pub static LLVM_BASE: LazyLock<Arc<Backend>> =
    LazyLock::new(|| embedded("llvm", include_str!("../../config/llvm.toml"), &Backends::new()));

pub static BUILT_IN: LazyLock<Arc<Backends>> = LazyLock::new(|| {
    let files = [
        ("nvptx", include_str!("../../matrix/nvptx.toml")),
        ("amdgpu", include_str!("../../matrix/amdgpu.toml")),
        ("spirv", include_str!("../../matrix/spirv.toml")),
    ];
    Arc::new(files.into_iter().map(|(name, text)| (name.to_owned(), embedded(name, text, &Backends::new()))).collect())
});

fn embedded(name: &str, text: &str, known: &Backends) -> Arc<Backend> {
    let file = Text { name, bytes: text.as_bytes() };
    let backend = toml_file::parse::<BackendFile>(file).and_then(|parsed| parsed.resolve(name, file, "", known));
    backend.unwrap_or_else(|error| panic!("the embedded matrix file is invalid: {error}"))
}

#[derive(Clone, Debug, Default)]
pub struct Backend {
    pub name: String,
    /// The suffixes of the sources that it compiles, without their dots.
    pub languages: Vec<String>,
    /// What CHECK lines can match.
    pub outputs: Vec<String>,
    /// What is inspected, validated and run.
    pub module: Option<String>,
    pub validator: Option<inspect::Validator>,
    pub device: Option<device::Api>,
    pub axes: Vec<Axis>,
    pub probes: Vec<Probe>,
    pub flags: Vec<Flags>,
    pub skips: Vec<Skip>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Axis {
    pub name: String,
    #[serde(default)]
    pub values: Vec<String>,
    #[serde(default)]
    pub default: Vec<String>,
}

/// A feature that holds when all that the probe asks for does.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    pub feature: String,
    pub source: Option<Pattern>,
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    pub run: Vec<String>,
    pub prints: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flags {
    pub name: String,
    #[serde(default)]
    pub when: Condition,
    pub add: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Skip {
    pub when: Condition,
    pub reason: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub makes: String,
    #[serde(default)]
    pub when: Condition,
    pub input: Option<String>,
    pub run: Vec<String>,
}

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
            Some(base) => known.get(base.get_ref()).map(|base| Backend::clone(base)).ok_or_else(|| {
                Diagnostic::new(format!("unknown backend `{}`", base.get_ref()))
                    .at(file, base.span(), "")
                    .suggest(base.get_ref(), known.keys().map(String::as_str).chain(["llvm"]))
            })?,
            None => known.get(name).map(|same| Backend::clone(same)).unwrap_or_default(),
        };
        backend.name = name.to_owned();
        backend.languages.extend(self.languages.iter().map(|suffix| suffix.trim_start_matches('.').to_owned()));
        backend.outputs = self.outputs.as_ref().map_or(backend.outputs, |outputs| outputs.get_ref().clone());
        backend.module = self.module.as_ref().map(|module| module.get_ref().clone()).or(backend.module);
        backend.validator = self.validator.or(backend.validator);
        backend.device = self.device.or(backend.device);
        for axis in &self.axis {
            backend.add_axis(axis.get_ref()).map_err(|error| at_word(error, file, axis.span()))?;
        }
        // Braces in the folder's own name are text, not placeholders.
        let folder = folder.replace('{', "{{");
        let placed = |words: &[String]| words.iter().map(|word| word.replace("{folder}", &folder)).collect();
        let probes = self.probe.iter().map(Spanned::get_ref);
        backend
            .probes
            .splice(..0, probes.map(|it| Probe { files: placed(&it.files), run: placed(&it.run), ..it.clone() }));
        let steps = self.step.iter().map(Spanned::get_ref);
        backend.steps.splice(..0, steps.map(|it| Step { run: placed(&it.run), ..it.clone() }));
        backend
            .flags
            .extend(self.flags.iter().map(Spanned::get_ref).map(|it| Flags { add: placed(&it.add), ..it.clone() }));
        backend.skips.extend(self.skip.iter().map(|skip| skip.get_ref().clone()));
        if name != "llvm" {
            self.check(&backend, file)?;
        }
        Ok(Arc::new(backend))
    }

    /// A feature may come from anywhere, so only one that is a slip away from the backend's own is refused.
    fn check_conditions(&self, backend: &Backend, file: Text) -> Result<(), Diagnostic> {
        let values = backend.axes.iter().flat_map(|axis| &axis.values);
        let known: Vec<_> =
            values.chain(backend.probes.iter().map(|probe| &probe.feature)).chain(&backend.languages).collect();
        let conditions = (self.step.iter().map(|it| (&it.get_ref().when, it.span())))
            .chain(self.flags.iter().map(|it| (&it.get_ref().when, it.span())))
            .chain(self.skip.iter().map(|it| (&it.get_ref().when, it.span())));
        for (condition, span) in conditions {
            let is_slip = |name: &&str| {
                name.len() > 3
                    && !known.iter().any(|it| it == name)
                    && known.iter().any(|it| crate::spelling::distance(it, name) <= 1)
            };
            if let Some(name) = condition.names().into_iter().find(is_slip) {
                return Err(
                    at_word(Diagnostic::new(format!("unknown feature `{name}`")), file, span).suggest(name, known)
                );
            }
        }
        Ok(())
    }

    fn check(&self, backend: &Backend, file: Text) -> Result<(), Diagnostic> {
        let made: Vec<_> = backend.steps.iter().map(|step| step.makes.as_str()).collect();
        if made.is_empty() || backend.outputs.is_empty() || backend.languages.is_empty() {
            let title = format!("the new backend `{}` needs `languages`, `outputs` and a step", backend.name);
            return Err(at_word(Diagnostic::new(title), file, 0..0).suggest(&backend.name, BUILT_IN.keys()));
        }
        let outputs = self.outputs.iter().flat_map(|list| list.get_ref().iter().map(|output| (output, list.span())));
        let inputs = self.step.iter().filter_map(|step| Some((step.get_ref().input.as_ref()?, step.span())));
        let module = self.module.iter().map(|module| (module.get_ref(), module.span()));
        if let Some((name, span)) = outputs.chain(inputs).chain(module).find(|(name, _)| !made.contains(&name.as_str()))
        {
            return Err(at_word(Diagnostic::new(format!("no step makes `{name}`")), file, span).suggest(name, made));
        }
        if let Some(step) = self.step.iter().find(|step| step.get_ref().run.is_empty()) {
            return Err(Diagnostic::new("this step's `run` is empty").at(file, step.span(), ""));
        }
        if let Some(unused) = self.flags.iter().find(|flags| !backend.uses(&flags.get_ref().name)) {
            let name = &unused.get_ref().name;
            let used = backend.flags.iter().map(|flags| &flags.name).filter(|name| backend.uses(name));
            return Err(at_word(Diagnostic::new(format!("no command takes the flags `{name}`")), file, unused.span())
                .suggest(name, used));
        }
        self.check_conditions(backend, file)?;
        let mut valid = PLACEHOLDERS.to_vec();
        valid.extend(backend.axes.iter().map(|axis| axis.name.as_str()));
        valid.extend(backend.flags.iter().map(|flags| flags.name.as_str()));
        valid.extend(backend.probes.iter().map(|probe| probe.feature.as_str()));
        let templates = (self.step.iter().map(|it| (&it.get_ref().run, it.span())))
            .chain(self.flags.iter().map(|it| (&it.get_ref().add, it.span())))
            .chain(self.probe.iter().flat_map(|it| [(&it.get_ref().run, it.span()), (&it.get_ref().files, it.span())]));
        for (words, span) in templates {
            let mut names = words.iter().flat_map(|word| pieces(word)).filter_map(|(_, name)| name);
            if let Some(name) = names.find(|name| !valid.contains(name) && !name.starts_with("env:")) {
                return Err(
                    at_word(Diagnostic::new(format!("unknown placeholder `{name}`")), file, span).suggest(name, valid)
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

impl Backend {
    /// Whether it has the axis `llvm`.
    pub fn uses_llvm(&self) -> bool {
        self.steps.iter().flat_map(|step| &step.run).any(|word| word.contains("{llvm}"))
    }

    /// Whether any of its templates has this placeholder.
    pub fn uses(&self, placeholder: &str) -> bool {
        let commands = self.steps.iter().map(|step| &step.run).chain(self.probes.iter().map(|probe| &probe.run));
        let words = commands.chain(self.flags.iter().map(|flags| &flags.add)).flatten();
        words.flat_map(|word| pieces(word)).any(|(_, name)| name == Some(placeholder))
    }

    fn add_axis(&mut self, new: &Axis) -> Result<(), Diagnostic> {
        let is_word = |word: &String| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if let Some(odd) = new.values.iter().chain([&new.name]).find(|word| !is_word(word)) {
            return Err(Diagnostic::new(format!("`{odd}` may have only letters, digits and `_`, to fit in a prefix")));
        }
        let index = self.axes.iter().position(|axis| axis.name == new.name).unwrap_or_else(|| {
            self.axes.push(Axis { name: new.name.clone(), values: Vec::new(), default: new.values.clone() });
            self.axes.len() - 1
        });
        for value in &new.values {
            match self.axes.iter().position(|axis| axis.values.contains(value)) {
                None => self.axes[index].values.push(value.clone()),
                Some(owner) if owner == index => {}
                Some(_) => return Err(Diagnostic::new(format!("another axis already has the value `{value}`"))),
            }
        }
        let axis = &mut self.axes[index];
        if !new.default.is_empty() || axis.default.is_empty() {
            axis.default.clone_from(if new.default.is_empty() { &new.values } else { &new.default });
        }
        match new.default.iter().find(|value| !axis.values.contains(value)) {
            Some(value) => Err(Diagnostic::new(format!("`{value}` is not a value of the axis `{}`", new.name))
                .suggest(value, &axis.values)),
            None => Ok(()),
        }
    }
}

/// Splits a template into text, each piece with the `{placeholder}` that follows it. `{{` is a brace.
pub fn pieces(mut template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    std::iter::from_fn(move || {
        let whole = Some(std::mem::take(&mut template)).filter(|whole| !whole.is_empty())?;
        let Some((text, rest)) = whole.split_once('{') else { return Some((whole, None)) };
        if let Some(rest) = rest.strip_prefix('{') {
            template = rest;
            return Some((&whole[..=text.len()], None));
        }
        let Some((name, rest)) = rest.split_once('}') else { return Some((whole, None)) };
        template = rest;
        Some((text, Some(name)))
    })
}
