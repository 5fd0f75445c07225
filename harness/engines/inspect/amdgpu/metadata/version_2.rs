//! The metadata of version 2 of the code object, which is YAML with other keys.

use serde::Deserialize;

use super::{ArgumentDescription, KernelDescription, MetadataDocument};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct OldDocument {
    version: Vec<u64>,
    #[serde(default)]
    kernels: Vec<OldKernel>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct OldKernel {
    name: String,
    #[serde(default)]
    args: Vec<OldArgument>,
    code_props: Option<OldCodeProperties>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct OldArgument {
    value_kind: String,
    size: Option<u64>,
    type_name: Option<String>,
}

/// LLVM leaves out a count that is zero.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct OldCodeProperties {
    group_segment_fixed_size: Option<u64>,
    private_segment_fixed_size: Option<u64>,
    #[serde(rename = "NumVGPRs")]
    vgprs: Option<u64>,
    #[serde(rename = "NumSGPRs")]
    sgprs: Option<u64>,
    #[serde(rename = "NumSpilledVGPRs", default)]
    vgpr_spills: u64,
    #[serde(rename = "NumSpilledSGPRs", default)]
    sgpr_spills: u64,
    is_dynamic_call_stack: Option<bool>,
}

impl From<OldDocument> for MetadataDocument {
    fn from(old: OldDocument) -> Self {
        Self {
            target: None,
            version: old.version,
            kernels: old.kernels.into_iter().map(kernel).collect(),
        }
    }
}

fn kernel(old: OldKernel) -> KernelDescription {
    let named = KernelDescription {
        name: old.name,
        arguments: old.args.into_iter().map(argument).collect(),
        ..KernelDescription::default()
    };
    let Some(code) = old.code_props else {
        return named;
    };
    KernelDescription {
        vgprs: code.vgprs,
        sgprs: code.sgprs,
        vgpr_spills: Some(code.vgpr_spills),
        sgpr_spills: Some(code.sgpr_spills),
        shared: code.group_segment_fixed_size,
        stack: code.private_segment_fixed_size,
        uses_dynamic_stack: code.is_dynamic_call_stack,
        ..named
    }
}

/// Later versions spell `GlobalBuffer` as `global_buffer`.
fn argument(old: OldArgument) -> ArgumentDescription {
    let mut value_kind = String::new();
    for letter in old.value_kind.chars() {
        if letter.is_ascii_uppercase() && !value_kind.is_empty() {
            value_kind.push('_');
        }
        value_kind.push(letter.to_ascii_lowercase());
    }
    ArgumentDescription {
        value_kind,
        size: old.size,
        type_name: old.type_name,
    }
}
