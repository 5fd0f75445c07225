//! Whether a module is for the target that it was compiled for.

use super::module::{Format, Module};
use super::{Validator, amdgpu, ptx, read};

/// `architecture` is spelt like `sm_80`, `gfx90a` or `spirv64`. Any other spelling is not checked.
pub fn check_target(module: &[u8], validator: Option<Validator>, architecture: Option<&str>) -> Result<(), String> {
    // What cannot be read at all is for inspection to report.
    let Ok(format) = read::detect(module) else {
        return Ok(());
    };
    if let Some(validator) = validator
        && Validator::for_format(format) != Some(validator)
    {
        return Err(format!(
            "the module is {format}, which is not what {} validates",
            validator.name()
        ));
    }
    let Some(wanted) = architecture.filter(|wanted| is_known_spelling(wanted)) else {
        return Ok(());
    };
    let found = match format {
        Format::LlvmIr | Format::Bitcode | Format::HostElf => return Ok(()),
        Format::Ptx => ptx::target(module),
        Format::AmdgpuAssembly => amdgpu::target(module).map(|id| amdgpu::TargetId::parse(&id).processor.to_owned()),
        _ => match Module::parse(format, module) {
            Ok(read) if matches!(format, Format::Spirv | Format::SpirvAssembly) => read.target.map(spirv_architecture),
            Ok(read) => read.architecture,
            Err(_) => return Ok(()),
        },
    };
    match found {
        Some(found) if found == wanted => Ok(()),
        Some(found) => Err(format!("the module's target is {found}, and the cell's is {wanted}")),
        None => Err(format!("the module names no target, and the cell's is {wanted}")),
    }
}

fn is_known_spelling(architecture: &str) -> bool {
    let starts = ["sm_", "gfx", "spirv32", "spirv64"];
    starts.iter().any(|start| architecture.starts_with(start))
}

/// `models` is the addressing model and the memory model.
fn spirv_architecture(models: String) -> String {
    match models.split(' ').next() {
        Some("Physical32") => "spirv32".into(),
        Some("Physical64") => "spirv64".into(),
        _ => models,
    }
}
