//! AMDGPU's description of its kernels: YAML in assembly, MessagePack in a code object.

mod version_2;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{StatedStack, TargetId};
use crate::engines::inspect::budget::Usage;
use crate::engines::inspect::module::Module;
use crate::engines::inspect::read::Damage;
use crate::ground::kernel::{Kernel, Parameter, ParameterKind};
use crate::ground::lines::line_spans;

/// Real metadata nests five deep.
const NESTING_LIMIT: usize = 64;

/// The size of a kernel descriptor, and the bit of its byte 57 that marks a dynamic stack.
const DESCRIPTOR_SIZE: usize = 64;
const USES_DYNAMIC_STACK: u8 = 1 << 3;

#[derive(Default)]
pub struct Metadata {
    pub target: Option<String>,
    version: Vec<u64>,
    kernels: Vec<KernelDescription>,
    /// Kernels that are known from their code, whether the metadata lists them or not.
    undescribed: Vec<KernelDescription>,
}

#[derive(Deserialize)]
struct MetadataDocument {
    #[serde(rename = "amdhsa.target")]
    target: Option<String>,
    #[serde(rename = "amdhsa.version", default)]
    version: Vec<u64>,
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<KernelDescription>,
}

#[derive(Default, Deserialize)]
struct KernelDescription {
    #[serde(rename = ".name")]
    name: String,
    /// The descriptor's name.
    #[serde(rename = ".symbol")]
    symbol: Option<String>,
    #[serde(rename = ".args", default)]
    arguments: Vec<ArgumentDescription>,
    #[serde(rename = ".vgpr_count")]
    vgprs: Option<u64>,
    #[serde(rename = ".sgpr_count")]
    sgprs: Option<u64>,
    #[serde(rename = ".agpr_count")]
    agprs: Option<u64>,
    #[serde(rename = ".vgpr_spill_count")]
    vgpr_spills: Option<u64>,
    #[serde(rename = ".sgpr_spill_count")]
    sgpr_spills: Option<u64>,
    #[serde(rename = ".group_segment_fixed_size")]
    shared: Option<u64>,
    #[serde(rename = ".private_segment_fixed_size")]
    stack: Option<u64>,
    #[serde(rename = ".uses_dynamic_stack")]
    uses_dynamic_stack: Option<bool>,
}

#[derive(Deserialize)]
struct ArgumentDescription {
    #[serde(rename = ".value_kind")]
    value_kind: String,
    #[serde(rename = ".size")]
    size: Option<u64>,
    #[serde(rename = ".type_name")]
    type_name: Option<String>,
}

fn unreadable(error: impl std::fmt::Display) -> Damage {
    Damage::new(format!("its metadata cannot be read: {error}"))
}

/// `start` is the offset of `yaml` in its file.
fn parse_yaml<T: DeserializeOwned>(yaml: &[u8], start: usize) -> Result<T, Damage> {
    // The limit on a module's size bounds the text. The library's limits on aliases stay.
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: NESTING_LIMIT,
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_total_scalar_bytes: usize::MAX,
        },
        null_as_string: true,
        with_snippet: false,
    };
    let text = String::from_utf8_lossy(yaml.trim_ascii_end());
    serde_saphyr::from_str_with_options(&text, options).map_err(|error| {
        let number = error.location().map_or(1, |location| location.line());
        let line = line_spans(yaml).nth(number.saturating_sub(1) as usize);
        Damage {
            offset: Some(start + line.map_or(0, |line| line.start)),
            ..unreadable(error)
        }
    })
}

impl Metadata {
    pub fn add_yaml(&mut self, yaml: &[u8], start: usize) -> Result<(), Damage> {
        self.add(parse_yaml(yaml, start)?);
        Ok(())
    }

    pub fn add_version_2(&mut self, yaml: &[u8], start: usize) -> Result<(), Damage> {
        let document: version_2::OldDocument = parse_yaml(yaml, start)?;
        self.add(document.into());
        Ok(())
    }

    pub fn add_message_pack(&mut self, bytes: &[u8]) -> Result<(), Damage> {
        let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
        reader.set_max_depth(NESTING_LIMIT);
        self.add(MetadataDocument::deserialize(&mut reader).map_err(unreadable)?);
        Ok(())
    }

    fn add(&mut self, document: MetadataDocument) {
        self.target = document.target.or(self.target.take());
        self.version = document.version;
        self.kernels.extend(document.kernels);
    }

    /// A descriptor gives the sizes of memory. It counts registers only in blocks, so those stay unknown.
    pub fn add_undescribed(&mut self, name: &str, descriptor: Option<&[u8]>) {
        let mut kernel = KernelDescription {
            name: name.to_owned(),
            ..KernelDescription::default()
        };
        if let Some(descriptor) = descriptor {
            if descriptor.len() != DESCRIPTOR_SIZE {
                return;
            }
            let (words, _) = descriptor.as_chunks::<4>();
            kernel.shared = Some(u32::from_le_bytes(words[0]).into());
            kernel.stack = Some(u32::from_le_bytes(words[1]).into());
            // Old code objects never set the bit, so a clear one tells nothing.
            if descriptor[57] & USES_DYNAMIC_STACK != 0 {
                kernel.uses_dynamic_stack = Some(true);
            }
        }
        self.undescribed.push(kernel);
    }

    pub fn is_empty(&self) -> bool {
        self.kernels.is_empty()
    }

    pub fn fill(mut self, module: &mut Module) {
        module.target = self.target.take().or(module.target.take());
        if let Some(id) = &module.target {
            module.architecture = Some(TargetId::parse(id).processor.to_owned());
        }
        if module.version.is_none() && !self.version.is_empty() {
            let numbers: Vec<_> = self.version.iter().map(u64::to_string).collect();
            module.version = Some(format!("metadata {}", numbers.join(".")));
        }
        for kernel in self.all_kernels() {
            if let Some(bytes) = kernel.stack
                && kernel.uses_dynamic_stack != Some(true)
            {
                module.stated_stacks.push(StatedStack {
                    usage: module.usage.len(),
                    bytes,
                    may_be_assumed: kernel.uses_dynamic_stack.is_none(),
                });
            }
            module.usage.push(Usage {
                function: kernel.name.clone(),
                is_kernel: true,
                figures: kernel.figures(),
            });
            module.kernels.push(Kernel {
                name: kernel.name,
                parameters: kernel.arguments.into_iter().filter_map(parameter).collect(),
            });
        }
    }

    fn all_kernels(self) -> Vec<KernelDescription> {
        let mut kernels = self.kernels;
        let mut positions = FxHashMap::default();
        for (position, kernel) in kernels.iter().enumerate() {
            let descriptor = kernel.symbol.as_deref().and_then(|symbol| symbol.strip_suffix(".kd"));
            positions.insert(descriptor.unwrap_or(&kernel.name).to_owned(), position);
        }
        for found in self.undescribed {
            let Some(&position) = positions.get(&found.name) else {
                positions.insert(found.name.clone(), kernels.len());
                kernels.push(found);
                continue;
            };
            // Metadata that was written by hand may state less than the descriptor asks for.
            let kernel = &mut kernels[position];
            kernel.shared = kernel.shared.max(found.shared);
            kernel.stack = kernel.stack.max(found.stack);
            kernel.uses_dynamic_stack = kernel.uses_dynamic_stack.max(found.uses_dynamic_stack);
        }
        kernels
    }
}

impl KernelDescription {
    /// All but `stack`, which depends on the kernel's calls.
    fn figures(&self) -> BTreeMap<&'static str, u64> {
        let spills = self.vgpr_spills.zip(self.sgpr_spills);
        let figures = [
            ("registers", self.vgprs),
            ("vgprs", self.vgprs),
            ("sgprs", self.sgprs),
            ("agprs", self.agprs),
            ("shared", self.shared),
            ("spills", spills.map(|(vector, scalar)| vector.saturating_add(scalar))),
        ];
        let known = figures.into_iter().filter_map(|(figure, value)| Some((figure, value?)));
        known.collect()
    }
}

/// `None` for the arguments that the runtime adds.
fn parameter(argument: ArgumentDescription) -> Option<Parameter> {
    let ArgumentDescription {
        value_kind,
        size,
        type_name,
    } = argument;
    let kind = match value_kind.as_str() {
        hidden if hidden.starts_with("hidden_") => return None,
        "global_buffer" => ParameterKind::Pointer,
        "dynamic_shared_pointer" => ParameterKind::SharedPointer,
        "by_value" if matches!(size, Some(1 | 2 | 4 | 8)) => ParameterKind::Untyped,
        _ => ParameterKind::Aggregate,
    };
    Some(Parameter {
        kind,
        size,
        spelling: type_name.unwrap_or(value_kind),
    })
}
