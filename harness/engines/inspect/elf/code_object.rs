//! What an AMDGPU code object adds to ELF: notes with metadata, kernel descriptors, and visibility.

use object::read::elf::{ElfFile, ElfSymbol, FileHeader, SectionHeader, Sym};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, elf};
use rustc_hash::FxHashSet;

use crate::engines::inspect::amdgpu::{self, Metadata};
use crate::engines::inspect::module::{Module, SymbolBinding, SymbolKind};
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::read::Damage;

const NT_AMDGPU_METADATA: u32 = 32;
/// The notes of version 2.
const NT_AMD_HSA_METADATA: u32 = 10;
const NT_AMD_HSA_ISA_NAME: u32 = 11;
/// How version 2 marks a kernel.
const STT_AMDGPU_HSA_KERNEL: u8 = 10;

/// The module's symbols must be filled in.
pub fn describe<Elf: FileHeader>(file: &ElfFile<Elf>, module: &mut Module) -> Result<(), Damage> {
    let abi_version = file.elf_header().e_ident().abi_version;
    module.version = Some(format!("code object {}", u32::from(abi_version) + 2));
    let mut metadata = read_notes(file, module)?;
    for symbol in file.symbols().chain(file.dynamic_symbols()) {
        if symbol.is_undefined() {
            continue;
        }
        let name = symbol.name_bytes()?;
        if symbol.elf_symbol().st_type().0 == STT_AMDGPU_HSA_KERNEL {
            metadata.add_undescribed(&lossy(name), None);
        } else if let Some(kernel) = name.strip_suffix(b".kd")
            && let Some(descriptor) = contents(file, &symbol)
        {
            metadata.add_undescribed(&lossy(kernel), Some(descriptor));
        }
        if matches!(symbol.elf_symbol().st_visibility(), elf::STV_HIDDEN | elf::STV_INTERNAL) {
            module.hidden.insert(lossy(name));
        }
    }
    metadata.fill(module);
    hide(module);
    if file.kind() == object::ObjectKind::Relocatable {
        excuse_unused(file, module)?;
    }
    // A stripped file does not show its internal functions.
    if file.symbols().next().is_some() && has_only_kernels(module) {
        amdgpu::settle_stacks_without_code(module);
    }
    Ok(())
}

/// A linked file has the notes of each of its parts.
fn read_notes<Elf: FileHeader>(file: &ElfFile<Elf>, module: &mut Module) -> Result<Metadata, Damage> {
    let mut metadata = Metadata::default();
    for section in file.elf_section_table().iter() {
        let Some(mut notes) = section.notes(file.endian(), file.data())? else {
            continue;
        };
        while let Some(note) = notes.next()? {
            let text = note.desc().split(|byte| *byte == 0).next().unwrap_or_default();
            match (note.name(), note.n_type(file.endian()).0) {
                (b"AMDGPU", NT_AMDGPU_METADATA) => metadata.add_message_pack(note.desc())?,
                (b"AMD", NT_AMD_HSA_METADATA) => metadata.add_version_2(text, 0)?,
                (b"AMD", NT_AMD_HSA_ISA_NAME) => module.target = Some(lossy(text)),
                _ => {}
            }
        }
    }
    Ok(metadata)
}

fn contents<'a, Elf: FileHeader>(file: &ElfFile<'a, Elf>, symbol: &ElfSymbol<Elf>) -> Option<&'a [u8]> {
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    section.data_range(symbol.address(), symbol.size()).ok()?
}

/// The loader finds a kernel by its descriptor, so to hide that is to hide the kernel.
fn hide(module: &mut Module) {
    for kernel in &module.kernels {
        if module.hidden.contains(&format!("{}.kd", kernel.name)) {
            module.hidden.insert(kernel.name.clone());
        }
    }
    for symbol in &mut module.symbols {
        if symbol.binding == SymbolBinding::Exported && module.hidden.contains(&symbol.name) {
            symbol.binding = SymbolBinding::Internal;
        }
    }
}

/// A declaration such as `.globl f` leaves an undefined symbol, which the linker needs only if something uses it.
fn excuse_unused<Elf: FileHeader>(file: &ElfFile<Elf>, module: &mut Module) -> Result<(), Damage> {
    let mut indices = FxHashSet::default();
    for section in file.sections() {
        for (_, relocation) in section.relocations() {
            if let RelocationTarget::Symbol(index) = relocation.target() {
                indices.insert(index);
            }
        }
    }
    let mut used = FxHashSet::default();
    for index in indices {
        used.insert(lossy(file.symbol_by_index(index)?.name_bytes()?));
    }
    for symbol in &mut module.symbols {
        if symbol.binding == SymbolBinding::Undefined && !used.contains(&symbol.name) {
            symbol.binding = SymbolBinding::Optional;
        }
    }
    Ok(())
}

/// Whether there is nothing that a kernel could call by name.
fn has_only_kernels(module: &Module) -> bool {
    let kernels: FxHashSet<_> = module.kernels.iter().map(|kernel| &kernel.name).collect();
    module.symbols.iter().all(|symbol| match symbol.binding {
        SymbolBinding::Undefined | SymbolBinding::Optional => false,
        SymbolBinding::Exported if symbol.kind == SymbolKind::Unknown => kernels.contains(&symbol.name),
        _ => symbol.kind != SymbolKind::Function || kernels.contains(&symbol.name),
    })
}
