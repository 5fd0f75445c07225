//! A backend, as its matrix file describes it. `docs/matrix.md` explains each key.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::matrix_file::BackendFile;
use super::template::pieces;
use super::{Pattern, toml_file};
use crate::engines::device;
use crate::engines::inspect;
use crate::ground::condition::Condition;
use crate::ground::diagnostic::{Diagnostic, Text};

pub type Backends = BTreeMap<String, Arc<Backend>>;

/// What the LLVM backends share, and what sweeps RUN tests over the pass managers.
pub static LLVM_BASE: LazyLock<Arc<Backend>> =
    LazyLock::new(|| embedded("llvm", include_str!("../../../config/llvm.toml"), &Backends::new()));

pub static BUILT_IN: LazyLock<Arc<Backends>> = LazyLock::new(|| {
    let files = [
        ("nvptx", include_str!("../../../matrix/nvptx.toml")),
        ("amdgpu", include_str!("../../../matrix/amdgpu.toml")),
        ("spirv", include_str!("../../../matrix/spirv.toml")),
    ];
    Arc::new(
        files
            .into_iter()
            .map(|(name, text)| (name.to_owned(), embedded(name, text, &Backends::new())))
            .collect(),
    )
});

fn embedded(name: &str, text: &str, known: &Backends) -> Arc<Backend> {
    let file = Text {
        name,
        bytes: text.as_bytes(),
    };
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

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Axis {
    pub name: String,
    #[serde(default)]
    pub values: Vec<String>,
    #[serde(default)]
    pub default: Vec<String>,
    /// Flags that choose a value, each with that value. A test's FLAGS may not choose another than its cell's.
    #[serde(default)]
    pub set_by: Vec<(Pattern, String)>,
    /// The same for text in the test's source.
    #[serde(default)]
    pub set_in_source: Vec<(Pattern, String)>,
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
    /// The outputs of `run` that mean no. Any other answer but yes means that the tool is broken.
    pub says_no: Option<Vec<Pattern>>,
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
    /// No machine could run such a cell, so it is no test at all.
    #[serde(default)]
    pub impossible: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub makes: String,
    #[serde(default)]
    pub when: Condition,
    pub input: Option<String>,
    pub run: Vec<String>,
    /// What the product must be, so that no negative check passes on garbage.
    pub format: Option<inspect::Format>,
}

impl Backend {
    /// Whether it has the axis `llvm`.
    pub fn uses_llvm(&self) -> bool {
        self.steps
            .iter()
            .flat_map(|step| &step.run)
            .any(|word| word.contains("{llvm}"))
    }

    /// Whether any of its templates has this placeholder.
    pub fn uses(&self, placeholder: &str) -> bool {
        let commands = self
            .steps
            .iter()
            .map(|step| &step.run)
            .chain(self.probes.iter().map(|probe| &probe.run));
        let words = commands.chain(self.flags.iter().map(|flags| &flags.add)).flatten();
        words
            .flat_map(|word| pieces(word))
            .any(|(_, name)| name == Some(placeholder))
    }

    pub(super) fn add_axis(&mut self, new: &Axis) -> Result<(), Diagnostic> {
        let is_word = |word: &String| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if let Some(odd) = new.values.iter().chain([&new.name]).find(|word| !is_word(word)) {
            return Err(Diagnostic::new(format!(
                "`{odd}` may have only letters, digits and `_`, to fit in a prefix"
            )));
        }
        let index = self
            .axes
            .iter()
            .position(|axis| axis.name == new.name)
            .unwrap_or_else(|| {
                self.axes.push(Axis {
                    name: new.name.clone(),
                    default: new.values.clone(),
                    ..Axis::default()
                });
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
        axis.set_by.extend_from_slice(&new.set_by);
        axis.set_in_source.extend_from_slice(&new.set_in_source);
        if !new.default.is_empty() || axis.default.is_empty() {
            axis.default.clone_from(if new.default.is_empty() {
                &new.values
            } else {
                &new.default
            });
        }
        match new.default.iter().find(|value| !axis.values.contains(value)) {
            Some(value) => Err(
                Diagnostic::new(format!("`{value}` is not a value of the axis `{}`", new.name))
                    .suggest(value, &axis.values),
            ),
            None => Ok(()),
        }
    }
}
