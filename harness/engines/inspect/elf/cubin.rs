//! The parts of ELF that are particular to cubins: the architecture, and the kernels' parameters.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use object::read::elf::{ElfFile, FileHeader, Sym};
use object::{Object, ObjectSection, ObjectSymbol};
use rustc_hash::FxHashMap;

use crate::engines::inspect::module::Module;
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::ptx;
use crate::engines::inspect::read::Damage;
use crate::ground::kernel::{Kernel, Parameter, ParameterKind};

/// Flags in a symbol's `st_other`.
const KERNEL: u8 = 0x10;
const SHARED: u8 = 0x40;
const MEMORY_SPACE: u8 = 0xe0;

/// The one form of attribute that is followed by a payload.
const SIZED_FORM: u8 = 4;
const PARAMETER: u8 = 0x17;
/// Takes the place of `PARAMETER` where the parameters pass 4 KiB.
const LARGE_PARAMETER: u8 = 0x45;

/// The types of the symbols of textures, samplers and surfaces, which the driver binds.
const REFERENCE_TYPES: std::ops::RangeInclusive<u8> = 10..=12;

/// What marks code for one architecture alone, such as sm_90a: a flag, which version 8 of the ABI moved, and from
/// CUDA 13 an attribute of `.nv.compat`.
const SPECIFIC_FLAG: u32 = 0x800;
const SPECIFIC_FLAG_OF_ABI_8: u32 = 0x8;
const SPECIFIC_ATTRIBUTE: u8 = 9;

/// One record of `.nv.info` or `.nv.compat`.
struct CubinAttribute<'a> {
    id: u8,
    /// The length of the payload, in the form that has one.
    value: u16,
    payload: &'a [u8],
}

pub fn is_supplied(name: &str, symbol: &impl Sym, size: u64) -> bool {
    let is_reference = REFERENCE_TYPES.contains(&symbol.st_type().0);
    let is_dynamic_shared = symbol.st_other().0 & MEMORY_SPACE == SHARED && size == 0;
    is_reference || is_dynamic_shared || ptx::is_system_call(name) || name.starts_with(".nv.")
}

/// Whether a device link is still to come. Device code is little-endian.
pub fn is_relocatable(cubin: &[u8]) -> bool {
    cubin.get(16..18) == Some(&object::elf::ET_REL.0.to_le_bytes())
}

pub fn describe<Elf: FileHeader>(file: &ElfFile<Elf>, module: &mut Module) -> Result<(), Damage> {
    let abi = file.elf_header().e_ident().abi_version;
    module.architecture = Some(architecture(file)?);
    module.target = module.architecture.clone();
    module.version = Some(format!("ABI {abi}"));
    let mut sections = FxHashMap::default();
    for section in file.sections() {
        if let Ok(name) = section.name_bytes()
            && let Some(kernel) = name.strip_prefix(b".nv.info.")
        {
            sections.insert(kernel, section);
        }
    }
    for symbol in file.symbols() {
        let is_kernel = symbol.elf_symbol().st_other().0 & KERNEL != 0;
        if !is_kernel || symbol.is_undefined() {
            continue;
        }
        let name = symbol.name_bytes()?;
        let found = match sections.remove(name) {
            Some(section) => parameters(section.data()?),
            None => None,
        };
        let name = lossy(name);
        let parameters =
            found.ok_or_else(|| Damage::new(format!("the attributes of kernel `{name}` cannot be read")))?;
        module.kernels.push(Kernel { name, parameters });
    }
    Ok(())
}

fn architecture<Elf: FileHeader>(file: &ElfFile<Elf>) -> Result<String, Damage> {
    let flags = file.elf_header().e_flags(file.endian()).0;
    let (number, specific_flag) = match file.elf_header().e_ident().abi_version {
        ..8 => (flags & 0xff, SPECIFIC_FLAG),
        _ => ((flags >> 8) & 0xff, SPECIFIC_FLAG_OF_ABI_8),
    };
    let content = |name| file.section_by_name(name).map_or(Ok(&[][..]), |section| section.data());
    let compatibility = attributes(content(".nv.compat")?);
    let compatibility = compatibility.ok_or_else(|| Damage::new("its section .nv.compat cannot be read"))?;
    let marks_specific = |attribute: &CubinAttribute| attribute.id == SPECIFIC_ATTRIBUTE && attribute.value != 0;
    if flags & specific_flag != 0 || compatibility.iter().any(marks_specific) {
        return Ok(format!("sm_{number}a"));
    }
    // Only the command line that ptxas and nvlink record tells code for a family from plain code.
    let family = format!("sm_{number}f");
    if content(".note.nv.tkinfo")?.contains_str(format!("-arch {family}")) {
        return Ok(family);
    }
    Ok(format!("sm_{number}"))
}

fn attributes(mut section: &[u8]) -> Option<Vec<CubinAttribute<'_>>> {
    let mut attributes = Vec::new();
    while let [form, id, low, high, rest @ ..] = section {
        let value = u16::from_le_bytes([*low, *high]);
        let length = if *form == SIZED_FORM { value } else { 0 };
        let (payload, rest) = rest.split_at_checked(length.into())?;
        attributes.push(CubinAttribute {
            id: *id,
            value,
            payload,
        });
        section = rest;
    }
    section.is_empty().then_some(attributes)
}

fn parameters(section: &[u8]) -> Option<Vec<Parameter>> {
    let mut sizes = BTreeMap::new();
    for CubinAttribute { id, payload, .. } in attributes(section)? {
        let half = |index: usize| payload.as_chunks().0.get(index).copied().map(u16::from_le_bytes);
        let size = match id {
            PARAMETER => half(5)? >> 2,
            LARGE_PARAMETER => half(4)?,
            _ => continue,
        };
        let ordinal = half(2)?;
        sizes.insert(ordinal, size);
    }
    Some(sizes.into_values().map(parameter).collect())
}

fn parameter(size: u16) -> Parameter {
    let kind = match size {
        1 | 2 | 4 | 8 => ParameterKind::Untyped,
        _ => ParameterKind::Aggregate,
    };
    Parameter {
        kind,
        size: Some(size.into()),
        spelling: format!("b8[{size}]"),
    }
}
