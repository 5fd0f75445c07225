//! Finds the sections of a host file in which compilers put device code.

use bstr::ByteSlice;
use object::{Object, ObjectKind, ObjectSection};

use super::{
    Container, ExtractedModule, Extraction, LinkState, ModuleOrigin, architecture_in, fat_binary, offload_bundle,
};
use crate::engines::inspect::names::lossy;
use crate::ground::obstacle::Obstacle;

const FINAL_CUDA: &str = ".nv_fatbin";
const RELOCATABLE_CUDA: &str = "__nv_relfatbin";

const SECTIONS: [(&str, Container); 4] = [
    (FINAL_CUDA, Container::FatBinary),
    (RELOCATABLE_CUDA, Container::FatBinary),
    (".hip_fatbin", Container::OffloadBundle),
    (".llvm.offloading", Container::OffloadBinary),
];

/// With `-fgpu-rdc`, each target's module is a section of this name, followed by the target's.
const ONE_MODULE: &str = "__CLANG_OFFLOAD_BUNDLE__";

pub fn extract(extraction: &mut Extraction, bytes: &[u8], origin: &ModuleOrigin) -> Result<(), Obstacle> {
    let file = object::File::parse(bytes).map_err(damaged)?;
    if file.sections().next().is_none() && has_container_magic(bytes) {
        let cause = "its section table was stripped, so its device code cannot be found";
        return Err(Obstacle::Unsupported(cause.to_owned()));
    }
    let is_object = file.kind() == ObjectKind::Relocatable;
    let has_final_cuda = file.section_by_name(FINAL_CUDA).is_some();
    for section in file.sections() {
        let name = lossy(section.name_bytes().map_err(damaged)?);
        if let Some(target) = name.strip_prefix(ONE_MODULE) {
            take_module(extraction, section.data().map_err(damaged)?, target, origin)?;
            continue;
        }
        let Some(&(_, container)) = SECTIONS.iter().find(|(known, _)| *known == name) else {
            continue;
        };
        let mut inner = origin.clone();
        if name == RELOCATABLE_CUDA && has_final_cuda {
            inner.prefix += &format!("{name}/");
        }
        inner.link_state = match name.as_str() {
            RELOCATABLE_CUDA if has_final_cuda && !is_object => LinkState::Superseded,
            RELOCATABLE_CUDA => LinkState::Relocatable,
            _ if container == Container::OffloadBinary && is_object => LinkState::Relocatable,
            _ => LinkState::Final,
        };
        let content = section.data().map_err(damaged)?;
        let result = if section.size() == 0 {
            Ok(())
        } else if content.is_empty() {
            Err(Obstacle::Unsupported("the section's content was stripped".to_owned()))
        } else {
            extraction.open(container, content, &inner)
        };
        extraction.record(&format!("{}{name}", origin.prefix), result);
    }
    Ok(())
}

fn take_module(
    extraction: &mut Extraction,
    content: &[u8],
    target: &str,
    origin: &ModuleOrigin,
) -> Result<(), Obstacle> {
    if offload_bundle::is_host(target) {
        return Ok(());
    }
    let architecture = architecture_in(target);
    let file = extraction.save(content)?;
    extraction.modules.push(ExtractedModule {
        name: origin.module_name(architecture.as_deref().unwrap_or(target)),
        file,
        architecture,
        link_state: LinkState::Relocatable,
    });
    Ok(())
}

fn has_container_magic(bytes: &[u8]) -> bool {
    bytes.contains_str(fat_binary::MAGIC) || offload_bundle::MAGICS.iter().any(|magic| bytes.contains_str(magic))
}

/// Whether host IR, as `-flto` leaves it, holds device code in a constant.
pub fn is_embedded_in_ir(text: &[u8]) -> bool {
    let is_used = |name| text.contains_str(format!("\", section \"{name}\""));
    SECTIONS.iter().any(|(name, _)| is_used(name))
}

fn damaged(error: object::Error) -> Obstacle {
    Obstacle::Broken(format!("truncated or damaged host ELF: {error}"))
}
