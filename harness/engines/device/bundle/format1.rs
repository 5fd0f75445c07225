//! The contents of a bundle of format 1, as MessagePack maps.
//!
//! Every later release must read these, so they use no type or spelling from the rest of the program. Never change
//! them: add a format.

use std::collections::HashMap;
use std::hash::Hash;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Bundle, BundleError, BundleStep, MAX_BYTES, Missing, from_message_pack};
use crate::engines::device::script::{DirectiveLine, ScriptDirective, ScriptSource};
use crate::engines::device::{Api, Job, Script, ScriptKeyword};
use crate::ground::kernel::{Kernel, Parameter, ParameterKind};

/// Of all steps together, each with its own copy of its module.
const MAX_EXPANDED_BYTES: u64 = 4 * MAX_BYTES;

const NOT_COMPILED: &str = "the test was malformed or did not compile";

const APIS: [(&str, Api); 2] = [("cuda", Api::Cuda), ("opencl", Api::OpenCl)];
const KEYWORDS: [(&str, ScriptKeyword); 4] = [
    ("BUFFER", ScriptKeyword::Buffer),
    ("LAUNCH", ScriptKeyword::Launch),
    ("EXPECT", ScriptKeyword::Expect),
    // Only within format 3.
    ("AGREE", ScriptKeyword::Agree),
];
const KINDS: [(&str, ParameterKind); 7] = [
    ("pointer", ParameterKind::Pointer),
    ("shared-pointer", ParameterKind::SharedPointer),
    ("integer", ParameterKind::Integer),
    ("float", ParameterKind::Float),
    ("bfloat", ParameterKind::BFloat),
    ("untyped", ParameterKind::Untyped),
    ("aggregate", ParameterKind::Aggregate),
];

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Format1 {
    modules: Vec<ByteBuf>,
    kernels: Vec<Vec<StoredKernel>>,
    scripts: Vec<StoredScript>,
    steps: Vec<StoredStep>,
    not_compiled: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredKernel {
    name: String,
    /// Each one's kind, size and spelling.
    parameters: Vec<(String, Option<u64>, String)>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredScript {
    file: String,
    /// Each one's keyword, line number, the start of its line, and its text.
    directives: Vec<(String, u32, String, String)>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredStep {
    name: String,
    /// The cell's axes with their values.
    #[serde(default)]
    coordinates: Vec<(String, String)>,
    api: String,
    /// These three index the lists in `Format1`.
    module: usize,
    kernels: usize,
    script: usize,
    expect_failure: bool,
}

/// The steps alone. Format 2 holds them in this form.
pub fn store(bundle: &Bundle) -> Result<Format1, BundleError> {
    let jobs = || bundle.steps.iter().map(|step| &step.job);
    check_expansion(jobs().map(|job| weight(&job.module, &job.kernels)))?;
    let (modules, module_of) = distinct(jobs().map(|job| &job.module));
    let (kernels, kernels_of) = distinct(jobs().map(|job| &job.kernels));
    let (scripts, script_of) = distinct(jobs().map(|job| &job.script));
    let steps = bundle.steps.iter().enumerate().map(|(index, step)| StoredStep {
        name: step.name.clone(),
        coordinates: step.coordinates.clone(),
        api: spelling(&APIS, step.job.api),
        module: module_of[index],
        kernels: kernels_of[index],
        script: script_of[index],
        expect_failure: step.expect_failure,
    });
    let store_kernels = |kernels: &Vec<Kernel>| kernels.iter().map(StoredKernel::new).collect();
    Ok(Format1 {
        modules: modules.into_iter().cloned().map(ByteBuf::from).collect(),
        kernels: kernels.into_iter().map(store_kernels).collect(),
        scripts: scripts
            .into_iter()
            .map(|script| StoredScript::new(&script.source))
            .collect(),
        steps: steps.collect(),
        not_compiled: Vec::new(),
    })
}

pub fn decode(bytes: &[u8]) -> Result<Bundle, BundleError> {
    restore(from_message_pack(bytes)?)
}

pub fn restore(contents: Format1) -> Result<Bundle, BundleError> {
    let mut kernel_lists = Vec::new();
    for stored in contents.kernels {
        let kernels: Result<Vec<_>, _> = stored.into_iter().map(StoredKernel::restore).collect();
        kernel_lists.push(kernels?);
    }
    let mut scripts = Vec::new();
    for stored in contents.scripts {
        scripts.push(stored.restore()?);
    }
    let steps = restore_steps(contents.steps, &contents.modules, &kernel_lists, &scripts)?;
    let mut missing = Vec::new();
    for name in contents.not_compiled {
        missing.push(Missing {
            name,
            reason: NOT_COMPILED.to_owned(),
        });
    }
    Ok(Bundle {
        steps,
        missing,
        ..Bundle::default()
    })
}

fn restore_steps(
    stored: Vec<StoredStep>,
    modules: &[ByteBuf],
    kernel_lists: &[Vec<Kernel>],
    scripts: &[Script],
) -> Result<Vec<BundleStep>, BundleError> {
    for step in &stored {
        if step.module >= modules.len() || step.kernels >= kernel_lists.len() || step.script >= scripts.len() {
            return Err(BundleError::Damaged(format!("a part of {} is missing", step.name)));
        }
    }
    // Checked before anything is copied, because many small steps can name one large module.
    let weights = stored
        .iter()
        .map(|step| weight(&modules[step.module], &kernel_lists[step.kernels]));
    check_expansion(weights)?;

    let mut steps = Vec::new();
    for step in stored {
        let job = Job {
            api: meaning(&APIS, &step.api)?,
            module: modules[step.module].to_vec(),
            kernels: kernel_lists[step.kernels].clone(),
            script: scripts[step.script].clone(),
        };
        steps.push(BundleStep {
            name: step.name,
            coordinates: step.coordinates,
            job,
            expect_failure: step.expect_failure,
        });
    }
    Ok(steps)
}

impl StoredKernel {
    fn new(kernel: &Kernel) -> Self {
        let mut parameters = Vec::new();
        for parameter in &kernel.parameters {
            let kind = spelling(&KINDS, parameter.kind);
            parameters.push((kind, parameter.size, parameter.spelling.clone()));
        }
        Self {
            name: kernel.name.clone(),
            parameters,
        }
    }

    fn restore(self) -> Result<Kernel, BundleError> {
        let mut parameters = Vec::new();
        for (kind, size, spelling) in self.parameters {
            let kind = meaning(&KINDS, &kind)?;
            parameters.push(Parameter { kind, size, spelling });
        }
        Ok(Kernel {
            name: self.name,
            parameters,
        })
    }
}

impl StoredScript {
    fn new(source: &ScriptSource) -> Self {
        let mut directives = Vec::new();
        for (directive, line) in source.directives.iter().zip(&source.lines) {
            let keyword = spelling(&KEYWORDS, directive.keyword);
            directives.push((keyword, line.number as u32, line.lead.clone(), directive.text.clone()));
        }
        Self {
            file: source.file.clone(),
            directives,
        }
    }

    /// The worker parses the directives, so one that it cannot read fails its own step.
    fn restore(self) -> Result<Script, BundleError> {
        let mut source = ScriptSource {
            file: self.file,
            ..ScriptSource::default()
        };
        for (keyword, number, lead, text) in self.directives {
            source.directives.push(ScriptDirective {
                keyword: meaning(&KEYWORDS, &keyword)?,
                text,
                file: None,
            });
            source.lines.push(DirectiveLine {
                number: number as usize,
                lead,
            });
        }
        Ok(source.into())
    }
}

/// The distinct items, and for each item its place among them.
pub fn distinct<T: Copy + Eq + Hash>(items: impl Iterator<Item = T>) -> (Vec<T>, Vec<usize>) {
    let mut kept = Vec::new();
    let mut place_of = HashMap::new();
    let mut places = Vec::new();
    for item in items {
        let place = *place_of.entry(item).or_insert(kept.len());
        if place == kept.len() {
            kept.push(item);
        }
        places.push(place);
    }
    (kept, places)
}

/// Roughly the bytes of memory that a job takes.
fn weight(module: &[u8], kernels: &[Kernel]) -> usize {
    let mut bytes = module.len();
    for kernel in kernels {
        bytes += size_of::<Kernel>() + kernel.name.len();
        for parameter in &kernel.parameters {
            bytes += size_of::<Parameter>() + parameter.spelling.len();
        }
    }
    bytes
}

fn check_expansion(weights: impl Iterator<Item = usize>) -> Result<(), BundleError> {
    let mut total = 0_u64;
    for weight in weights {
        total = total.saturating_add(weight as u64);
        if total > MAX_EXPANDED_BYTES {
            return Err(BundleError::TooLarge(MAX_EXPANDED_BYTES));
        }
    }
    Ok(())
}

fn spelling<T: PartialEq>(table: &[(&str, T)], value: T) -> String {
    let found = table.iter().find(|(_, known)| *known == value);
    let &(word, _) = found.expect("the format spells every value");
    word.to_owned()
}

fn meaning<T: Copy>(table: &[(&str, T)], word: &str) -> Result<T, BundleError> {
    match table.iter().find(|(known, _)| *known == word) {
        Some(&(_, value)) => Ok(value),
        None => Err(BundleError::Damaged(format!("`{word:.40}` means nothing in format 1"))),
    }
}
