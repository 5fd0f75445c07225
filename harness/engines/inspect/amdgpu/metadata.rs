//! AMDGPU's description of its kernels: YAML in assembly, MessagePack in a code object.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use rmpv::Value;

use super::Target;
use crate::engines::inspect::budget::Usage;
use crate::engines::inspect::module::Module;
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::read::Damage;
use crate::ground::kernel::{Kernel, Parameter, ParameterKind};

/// Real metadata nests five deep.
const NESTING_LIMIT: usize = 64;

/// The scalars of one map, as text.
type Fields = BTreeMap<String, String>;

#[derive(Default)]
pub struct Metadata {
    target: Option<String>,
    version: Vec<String>,
    kernels: Vec<Description>,
}

#[derive(Default)]
struct Description {
    fields: Fields,
    arguments: Vec<Fields>,
}

/// Reads the block style that LLVM writes.
pub fn from_yaml(text: &[u8]) -> Metadata {
    let mut metadata = Metadata::default();
    let (mut section, mut list, mut kernel_column) = (String::new(), String::new(), None);
    for line in text.lines().map(lossy) {
        let content = line.trim_start_matches([' ', '\t', '-']);
        let column = line.len() - content.len();
        let opens_item = line[..column].contains('-');
        let (key, value) = content.split_once(':').unwrap_or(("", content));
        let value = value
            .trim()
            .trim_start_matches("!str ")
            .trim_matches(['\'', '"'])
            .to_owned();
        if key.starts_with("amdhsa.") {
            section = key.to_owned();
            metadata.target = metadata.target.or((key == "amdhsa.target").then_some(value));
        } else if section == "amdhsa.version" && opens_item {
            metadata.version.push(value);
        } else if section == "amdhsa.kernels" && key.starts_with('.') {
            let is_kernel_key = column <= *kernel_column.get_or_insert(column);
            if is_kernel_key && opens_item {
                metadata.kernels.push(Description::default());
            }
            let Some(kernel) = metadata.kernels.last_mut() else {
                continue;
            };
            if is_kernel_key {
                list = key.to_owned();
                kernel.fields.insert(key.to_owned(), value);
            } else if list == ".args" {
                kernel.arguments.extend(opens_item.then(Fields::new));
                kernel
                    .arguments
                    .last_mut()
                    .map(|argument| argument.insert(key.to_owned(), value));
            }
        }
    }
    metadata
}

pub fn from_message_pack(mut bytes: &[u8]) -> Result<Metadata, Damage> {
    let root = rmpv::decode::read_value_with_max_depth(&mut bytes, NESTING_LIMIT)
        .map_err(|error| Damage::new(format!("its metadata cannot be read: {error}")))?;
    let scalar = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let fields = |map: &Value| -> Fields {
        let entries = map
            .as_map()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_array());
        entries.map(|(key, value)| (scalar(key), scalar(value))).collect()
    };
    let describe = |kernel: &Value| Description {
        fields: fields(kernel),
        arguments: items(&kernel[".args"]).map(fields).collect(),
    };
    Ok(Metadata {
        target: root["amdhsa.target"].as_str().map(str::to_owned),
        version: items(&root["amdhsa.version"]).map(scalar).collect(),
        kernels: items(&root["amdhsa.kernels"]).map(describe).collect(),
    })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Metadata {
    pub fn is_empty(&self) -> bool {
        self.kernels.is_empty()
    }

    pub fn fill(self, module: &mut Module) {
        module.target = self.target.or(module.target.take());
        module.architecture = module
            .target
            .as_deref()
            .map(|id| Target::parse(id).processor.to_owned());
        module.version = module
            .version
            .take()
            .or((!self.version.is_empty()).then(|| format!("metadata {}", self.version.join("."))));
        for Description { fields, arguments } in self.kernels {
            let name = fields.get(".name").cloned().unwrap_or_default();
            module.usage.push(Usage {
                function: name.clone(),
                is_kernel: true,
                figures: figures(&fields),
            });
            module.kernels.push(Kernel {
                name,
                parameters: arguments.iter().filter_map(parameter).collect(),
            });
        }
    }
}

fn figures(fields: &Fields) -> BTreeMap<&'static str, u64> {
    let number = |key: &str| fields.get(key)?.parse::<u64>().ok();
    let is_stack_known = fields.get(".uses_dynamic_stack").is_none_or(|value| value != "true");
    let figures = [
        ("registers", number(".vgpr_count")),
        ("vgprs", number(".vgpr_count")),
        ("sgprs", number(".sgpr_count")),
        ("agprs", number(".agpr_count")),
        (
            "spills",
            number(".vgpr_spill_count")
                .zip(number(".sgpr_spill_count"))
                .map(|(v, s)| v.saturating_add(s)),
        ),
        (
            "stack",
            number(".private_segment_fixed_size").filter(|_| is_stack_known),
        ),
        ("shared", number(".group_segment_fixed_size")),
    ];
    figures
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect()
}

/// `None` for the arguments that the runtime adds.
fn parameter(fields: &Fields) -> Option<Parameter> {
    let value_kind = fields.get(".value_kind").filter(|kind| !kind.starts_with("hidden_"))?;
    let size = fields.get(".size").and_then(|size| size.parse().ok());
    let kind = match value_kind.as_str() {
        "global_buffer" => ParameterKind::Pointer,
        "dynamic_shared_pointer" => ParameterKind::SharedPointer,
        "by_value" if matches!(size, Some(1 | 2 | 4 | 8)) => ParameterKind::Untyped,
        _ => ParameterKind::Aggregate,
    };
    Some(Parameter {
        kind,
        size,
        spelling: fields.get(".type_name").unwrap_or(value_kind).clone(),
    })
}
