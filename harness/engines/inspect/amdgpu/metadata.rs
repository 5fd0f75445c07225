//! AMDGPU's description of its kernels: YAML in assembly, MessagePack in a code object.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use rmpv::Value;

use super::TargetId;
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
    kernels: Vec<KernelDescription>,
}

#[derive(Default)]
struct KernelDescription {
    fields: Fields,
    arguments: Vec<Fields>,
}

/// A line such as `  - .name: scale`. The key is empty if there is no colon.
struct YamlLine<'a> {
    key: &'a str,
    value: &'a str,
    /// Where the key starts.
    column: usize,
    opens_item: bool,
}

impl<'a> YamlLine<'a> {
    fn parse(line: &'a str) -> Self {
        let content = line.trim_start_matches([' ', '\t', '-']);
        let column = line.len() - content.len();
        let (key, value) = content.split_once(':').unwrap_or(("", content));
        Self {
            key,
            value: value.trim().trim_start_matches("!str ").trim_matches(['\'', '"']),
            column,
            opens_item: line[..column].contains('-'),
        }
    }
}

#[derive(Default)]
struct YamlReader {
    metadata: Metadata,
    /// The latest top-level key, such as `amdhsa.kernels`.
    section: String,
    /// Whether the latest key of a kernel was `.args`.
    in_arguments: bool,
    /// The column of a kernel's own keys. Those of its arguments are further in.
    kernel_column: Option<usize>,
}

impl YamlReader {
    fn take(&mut self, line: &YamlLine) {
        if line.key.starts_with("amdhsa.") {
            self.section = line.key.to_owned();
            if line.key == "amdhsa.target" && self.metadata.target.is_none() {
                self.metadata.target = Some(line.value.to_owned());
            }
        } else if self.section == "amdhsa.version" && line.opens_item {
            self.metadata.version.push(line.value.to_owned());
        } else if self.section == "amdhsa.kernels" && line.key.starts_with('.') {
            self.take_kernel_field(line);
        }
    }

    fn take_kernel_field(&mut self, line: &YamlLine) {
        let kernel_column = *self.kernel_column.get_or_insert(line.column);
        let is_kernel_key = line.column <= kernel_column;
        if is_kernel_key && line.opens_item {
            self.metadata.kernels.push(KernelDescription::default());
        }
        let Some(kernel) = self.metadata.kernels.last_mut() else {
            return;
        };
        if is_kernel_key {
            self.in_arguments = line.key == ".args";
            kernel.fields.insert(line.key.to_owned(), line.value.to_owned());
        } else if self.in_arguments {
            if line.opens_item {
                kernel.arguments.push(Fields::new());
            }
            if let Some(argument) = kernel.arguments.last_mut() {
                argument.insert(line.key.to_owned(), line.value.to_owned());
            }
        }
    }
}

/// Reads the block style that LLVM writes.
pub fn from_yaml(text: &[u8]) -> Metadata {
    let mut reader = YamlReader::default();
    for line in text.lines() {
        reader.take(&YamlLine::parse(&lossy(line)));
    }
    reader.metadata
}

pub fn from_message_pack(mut bytes: &[u8]) -> Result<Metadata, Damage> {
    let root = rmpv::decode::read_value_with_max_depth(&mut bytes, NESTING_LIMIT)
        .map_err(|error| Damage::new(format!("its metadata cannot be read: {error}")))?;
    let describe = |kernel: &Value| KernelDescription {
        fields: fields(kernel),
        arguments: items(&kernel[".args"]).map(fields).collect(),
    };
    Ok(Metadata {
        target: root["amdhsa.target"].as_str().map(str::to_owned),
        version: items(&root["amdhsa.version"]).map(scalar).collect(),
        kernels: items(&root["amdhsa.kernels"]).map(describe).collect(),
    })
}

fn scalar(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.to_owned(),
        None => value.to_string(),
    }
}

fn fields(map: &Value) -> Fields {
    let mut fields = Fields::new();
    for (key, value) in map.as_map().into_iter().flatten() {
        if !value.is_array() {
            fields.insert(scalar(key), scalar(value));
        }
    }
    fields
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
            .map(|id| TargetId::parse(id).processor.to_owned());
        if module.version.is_none() && !self.version.is_empty() {
            module.version = Some(format!("metadata {}", self.version.join(".")));
        }
        for KernelDescription { fields, arguments } in self.kernels {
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
    let mut figures = BTreeMap::new();
    for (figure, key) in [
        ("registers", ".vgpr_count"),
        ("vgprs", ".vgpr_count"),
        ("sgprs", ".sgpr_count"),
        ("agprs", ".agpr_count"),
        ("shared", ".group_segment_fixed_size"),
    ] {
        if let Some(value) = number(key) {
            figures.insert(figure, value);
        }
    }
    if let Some(vector) = number(".vgpr_spill_count")
        && let Some(scalar) = number(".sgpr_spill_count")
    {
        figures.insert("spills", vector.saturating_add(scalar));
    }
    let is_stack_known = fields.get(".uses_dynamic_stack").is_none_or(|value| value != "true");
    if is_stack_known && let Some(size) = number(".private_segment_fixed_size") {
        figures.insert("stack", size);
    }
    figures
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
