//! A backend, as its matrix file describes it. `docs/matrix.md` explains each key.
//!
//! May depend on the rest of `config`, and on the validators and devices that a backend names.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::doubts::Mention;
use super::matrix_file::BackendFile;
use super::template::pieces;
use super::{Pattern, toml_file};
use crate::engines::device;
use crate::engines::inspect;
use crate::ground::condition::Condition;
use crate::ground::diagnostic::Text;
use crate::ground::lack::Lack;
use crate::ground::vendor::Vendor;

pub type Backends = BTreeMap<String, Arc<Backend>>;

/// What several backends have in common. `extends` may name any number of these.
pub(super) const SHARED_PARTS: [(&str, &str); 3] = [
    ("llvm", include_str!("../../../config/llvm.toml")),
    ("ptx", include_str!("../../../config/ptx.toml")),
    ("gcn", include_str!("../../../config/gcn.toml")),
];

/// What the LLVM backends share, and what sweeps RUN tests over the pass managers.
pub static LLVM_BASE: LazyLock<Arc<Backend>> = LazyLock::new(|| embedded("llvm", SHARED_PARTS[0].1));

pub static BUILT_IN: LazyLock<Arc<Backends>> = LazyLock::new(|| {
    let files = [
        ("nvptx", include_str!("../../../matrix/nvptx.toml")),
        ("amdgpu", include_str!("../../../matrix/amdgpu.toml")),
        ("spirv", include_str!("../../../matrix/spirv.toml")),
        ("cuda", include_str!("../../../matrix/cuda.toml")),
        ("nvcc", include_str!("../../../matrix/nvcc.toml")),
        ("hip", include_str!("../../../matrix/hip.toml")),
    ];
    let mut backends = Backends::new();
    for (name, text) in files {
        backends.insert(name.to_owned(), embedded(name, text));
    }
    Arc::new(backends)
});

fn embedded(name: &str, text: &str) -> Arc<Backend> {
    let file = Text {
        name,
        bytes: text.as_bytes(),
    };
    let parsed = toml_file::parse::<BackendFile>(file);
    match parsed.and_then(|parsed| parsed.resolve(name, file, Path::new(""), &Backends::new())) {
        Ok(backend) => Arc::new(backend),
        Err(error) => panic!("the embedded matrix file is invalid: {error}"),
    }
}

#[derive(Clone, Debug, Default)]
pub struct Backend {
    pub name: String,
    /// The suffixes of the sources that it compiles, without their dots.
    pub languages: Vec<String>,
    /// What CHECK lines can match.
    pub outputs: Vec<String>,
    /// The outputs that bless leaves alone until a test asks for them.
    pub on_request: Vec<String>,
    /// What is inspected, validated and run.
    pub module: Option<String>,
    pub validator: Option<inspect::Validator>,
    pub device: Option<device::Api>,
    /// Whose headers its sources are compiled with.
    pub toolkit: Option<Vendor>,
    /// Its name is a part of each cell's, even where no other backend has such a cell.
    pub names_cells: bool,
    /// The test is the module itself, so no step makes that.
    pub is_module_given: bool,
    pub axes: Vec<Axis>,
    pub probes: Vec<Probe>,
    pub flags: Vec<Flags>,
    pub skips: Vec<Skip>,
    pub steps: Vec<Step>,
    pub advice: Vec<Advice>,
    /// The features that the conditions in users' files name.
    pub(super) mentions: Vec<Mention>,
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
    /// An AXIS line declares it, so the backend's own templates know nothing of it.
    #[serde(skip)]
    pub is_of_test: bool,
}

/// A feature that holds when all that the probe asks for does.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    pub feature: String,
    pub source: Option<Pattern>,
    /// One of the cell's FLAGS must match.
    pub flag: Option<Pattern>,
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    pub run: Vec<String>,
    pub prints: Option<String>,
    /// The outputs of `run` that mean no. Any other answer but yes means that the tool is broken.
    pub says_no: Option<Vec<Pattern>>,
    /// For a `run` that compiles the test: it holds if the output matches. A test that does not compile is a no.
    pub emits: Option<Pattern>,
    /// Spares that compile where neither the test's text nor the command matches.
    pub if_mentioned: Option<Pattern>,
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
    /// It holds only for a cell that makes this output.
    pub making: Option<String>,
    pub lacks: Option<Lack>,
}

/// Help for a step that fails with a message that matches `says`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Advice {
    #[serde(default)]
    pub when: Condition,
    pub says: Pattern,
    pub help: String,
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

    /// The product that is inspected, validated and run.
    pub fn module_name(&self) -> &str {
        let name = self.module.as_ref().or(self.outputs.last());
        name.map_or("IR", String::as_str)
    }

    pub fn has_ptx_module(&self) -> bool {
        self.module_name() == "PTX" || self.device == Some(device::Api::Cuda)
    }

    /// What is left of it for a test that is itself the module, made for `architecture` by any compiler.
    pub fn for_given_module(&self, architecture: String) -> Self {
        let mut products = vec![self.module_name()];
        let mut steps = Vec::new();
        let mut next = 0;
        while let Some(&product) = products.get(next) {
            for step in self.steps.iter().filter(|step| step.input.as_deref() == Some(product)) {
                steps.push(step.clone());
                if !products.contains(&step.makes.as_str()) {
                    products.push(&step.makes);
                }
            }
            next += 1;
        }
        let mut given = self.clone();
        given.module = Some(self.module_name().to_owned());
        given.outputs.retain(|output| products.contains(&output.as_str()));
        given.skips.retain(|skip| skip.making.is_some());
        given.axes = vec![Axis {
            name: "arch".into(),
            values: vec![architecture.clone()],
            default: vec![architecture],
            ..Axis::default()
        }];
        given.steps = steps;
        given.toolkit = None;
        given.is_module_given = true;
        given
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

    /// The products that a cell may ask for: the outputs, the module, and all that they are made from.
    pub(super) fn needed_products(&self) -> Vec<&str> {
        let mut needed: Vec<&str> = self.outputs.iter().chain(&self.module).map(String::as_str).collect();
        let mut next = 0;
        while let Some(&product) = needed.get(next) {
            for step in self.steps.iter().filter(|step| step.makes == product) {
                if let Some(input) = step.input.as_deref()
                    && !needed.contains(&input)
                {
                    needed.push(input);
                }
            }
            next += 1;
        }
        needed
    }

    /// The features that its cells have by their coordinates, and those of its probes.
    pub(super) fn own_features(&self) -> Vec<String> {
        let mut features = Vec::new();
        for axis in &self.axes {
            features.extend_from_slice(&axis.values);
            features.extend(axis.values.iter().map(|value| format!("{}={value}", axis.name)));
        }
        features.extend(self.probes.iter().map(|probe| probe.feature.clone()));
        features.extend_from_slice(&self.languages);
        features.push(self.name.clone());
        features.push(format!("backend={}", self.name));
        features
    }
}
