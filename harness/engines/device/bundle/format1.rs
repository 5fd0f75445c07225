//! The contents of a bundle of format 1, as MessagePack maps.
//!
//! Every later release must read these, so they use no type or spelling from the rest of the program. Never change
//! them: add a format.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Bundle, BundleError, MAX_BYTES, Missing, Step};
use crate::engines::device::script::{Directive, Line, Source};
use crate::engines::device::{Api, Job, Keyword, Script};
use crate::ground::kernel::{Kernel, Parameter, ParameterKind};

/// Of all steps together, each with its own copy of its module.
const MAX_EXPANDED_BYTES: u64 = 4 * MAX_BYTES;

const NOT_COMPILED: &str = "the test was malformed or did not compile";

const APIS: [(&str, Api); 2] = [("cuda", Api::Cuda), ("opencl", Api::OpenCl)];
const KEYWORDS: [(&str, Keyword); 3] = [
    ("BUFFER", Keyword::Buffer),
    ("LAUNCH", Keyword::Launch),
    ("EXPECT", Keyword::Expect),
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
pub struct Contents {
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
    /// These three index the lists in `Contents`.
    module: usize,
    kernels: usize,
    script: usize,
    expect_failure: bool,
}

/// The steps alone. Format 2 holds them in this form.
pub fn store(bundle: &Bundle) -> Result<Contents, BundleError> {
    check_expansion(
        bundle
            .steps
            .iter()
            .map(|step| weight(&step.job.module, &step.job.kernels)),
    )?;
    let jobs = || bundle.steps.iter().map(|step| &step.job);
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
    Ok(Contents {
        modules: modules.into_iter().cloned().map(ByteBuf::from).collect(),
        kernels: kernels
            .into_iter()
            .map(|kernels| kernels.iter().map(StoredKernel::new).collect())
            .collect(),
        scripts: scripts
            .into_iter()
            .map(|script| StoredScript::new(&script.source))
            .collect(),
        steps: steps.collect(),
        not_compiled: Vec::new(),
    })
}

pub fn decode(bytes: &[u8]) -> Result<Bundle, BundleError> {
    restore(rmp_serde::from_slice(bytes).map_err(|error| BundleError::Damaged(error.to_string()))?)
}

pub fn restore(contents: Contents) -> Result<Bundle, BundleError> {
    let Contents {
        modules,
        kernels,
        scripts,
        steps,
        not_compiled,
    } = contents;
    let restore = |kernels: Vec<StoredKernel>| kernels.into_iter().map(StoredKernel::restore).collect();
    let kernels: Vec<Vec<Kernel>> = kernels.into_iter().map(restore).collect::<Result<_, _>>()?;
    let scripts: Vec<Script> = scripts
        .into_iter()
        .map(StoredScript::restore)
        .collect::<Result<_, _>>()?;
    let parts = steps.iter().map(|step| {
        let parts = modules
            .get(step.module)
            .zip(kernels.get(step.kernels))
            .zip(scripts.get(step.script));
        parts.ok_or_else(|| BundleError::Damaged(format!("a part of {} is missing", step.name)))
    });
    let parts: Vec<_> = parts.collect::<Result<_, _>>()?;
    check_expansion(parts.iter().map(|((module, kernels), _)| weight(module, kernels)))?;
    let steps = steps.into_iter().zip(parts).map(|(step, ((module, kernels), script))| {
        let api = meaning(&APIS, &step.api)?;
        let job = Job {
            api,
            module: module.to_vec(),
            kernels: kernels.clone(),
            script: script.clone(),
        };
        Ok(Step {
            name: step.name,
            coordinates: step.coordinates,
            job,
            expect_failure: step.expect_failure,
        })
    });
    let steps = steps.collect::<Result<_, BundleError>>()?;
    let missing = not_compiled
        .into_iter()
        .map(|name| Missing {
            name,
            reason: NOT_COMPILED.to_owned(),
        })
        .collect();
    Ok(Bundle {
        steps,
        missing,
        is_stale: false,
    })
}

impl StoredKernel {
    fn new(kernel: &Kernel) -> Self {
        let store = |parameter: &Parameter| {
            (
                spelling(&KINDS, parameter.kind),
                parameter.size,
                parameter.spelling.clone(),
            )
        };
        Self {
            name: kernel.name.clone(),
            parameters: kernel.parameters.iter().map(store).collect(),
        }
    }

    fn restore(self) -> Result<Kernel, BundleError> {
        let parameters = self
            .parameters
            .into_iter()
            .map(|(kind, size, spelling)| meaning(&KINDS, &kind).map(|kind| Parameter { kind, size, spelling }));
        Ok(Kernel {
            name: self.name,
            parameters: parameters.collect::<Result<_, _>>()?,
        })
    }
}

impl StoredScript {
    fn new(source: &Source) -> Self {
        let directives = source.directives.iter().zip(&source.lines).map(|(directive, line)| {
            (
                spelling(&KEYWORDS, directive.keyword),
                line.number as u32,
                line.lead.clone(),
                directive.text.clone(),
            )
        });
        Self {
            file: source.file.clone(),
            directives: directives.collect(),
        }
    }

    /// The worker parses the directives, so one that it cannot read fails its own step.
    fn restore(self) -> Result<Script, BundleError> {
        let mut source = Source {
            file: self.file,
            ..Source::default()
        };
        for (keyword, number, lead, text) in self.directives {
            source.directives.push(Directive {
                keyword: meaning(&KEYWORDS, &keyword)?,
                text,
            });
            source.lines.push(Line {
                number: number as usize,
                lead,
            });
        }
        Ok(Script {
            source: Arc::new(source),
        })
    }
}

/// The distinct items, and for each item its place among them.
fn distinct<T: Copy + Eq + Hash>(items: impl Iterator<Item = T>) -> (Vec<T>, Vec<usize>) {
    let (mut kept, mut places) = (Vec::new(), HashMap::new());
    let place = |item| {
        *places.entry(item).or_insert_with(|| {
            kept.push(item);
            kept.len() - 1
        })
    };
    let indices = items.map(place).collect();
    (kept, indices)
}

/// About the memory that a job takes.
fn weight(module: &[u8], kernels: &[Kernel]) -> usize {
    let parameters = kernels.iter().flat_map(|kernel| &kernel.parameters);
    module.len()
        + kernels
            .iter()
            .map(|kernel| size_of::<Kernel>() + kernel.name.len())
            .sum::<usize>()
        + parameters
            .map(|parameter| size_of::<Parameter>() + parameter.spelling.len())
            .sum::<usize>()
}

fn check_expansion(mut weights: impl Iterator<Item = usize>) -> Result<(), BundleError> {
    let left = weights.try_fold(MAX_EXPANDED_BYTES, |left, weight| left.checked_sub(weight as u64));
    left.map(drop).ok_or(BundleError::TooLarge(MAX_EXPANDED_BYTES))
}

fn spelling<T: PartialEq>(table: &[(&str, T)], value: T) -> String {
    table
        .iter()
        .find(|(_, known)| *known == value)
        .expect("the format spells every value")
        .0
        .to_owned()
}

fn meaning<T: Copy>(table: &[(&str, T)], word: &str) -> Result<T, BundleError> {
    let found = table.iter().find(|(known, _)| *known == word);
    found
        .map(|&(_, value)| value)
        .ok_or_else(|| BundleError::Damaged(format!("`{word:.40}` means nothing in format 1")))
}
