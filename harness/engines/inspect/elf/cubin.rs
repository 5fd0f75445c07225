//! The parts of ELF that are particular to cubins: the architecture, and the kernels' parameters.

use std::collections::BTreeMap;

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

pub fn is_supplied(name: &str, symbol: &impl Sym, size: u64) -> bool {
    let is_dynamic_shared = symbol.st_other().0 & MEMORY_SPACE == SHARED && size == 0;
    is_dynamic_shared || ptx::is_system_call(name) || name.starts_with(".nv.")
}

pub fn describe<Elf: FileHeader>(file: &ElfFile<Elf>, module: &mut Module) -> Result<(), Damage> {
    let abi = file.elf_header().e_ident().abi_version;
    let flags = file.elf_header().e_flags(file.endian()).0;
    // Version 8 of the ABI moved the architecture to the second byte of the flags.
    let number = if abi >= 8 { (flags >> 8) & 0xff } else { flags & 0xff };
    module.architecture = Some(format!("sm_{number}"));
    module.target = module.architecture.clone();
    module.version = Some(format!("ABI {abi}"));
    let mut attributes = FxHashMap::default();
    for section in file.sections() {
        if let Ok(name) = section.name_bytes()
            && let Some(kernel) = name.strip_prefix(b".nv.info.")
        {
            attributes.insert(kernel, section);
        }
    }
    for symbol in file.symbols() {
        let is_kernel = symbol.elf_symbol().st_other().0 & KERNEL != 0;
        if !is_kernel || symbol.is_undefined() {
            continue;
        }
        let name = symbol.name_bytes()?;
        let found = match attributes.remove(name) {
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

fn parameters(mut attributes: &[u8]) -> Option<Vec<Parameter>> {
    let mut sizes = BTreeMap::new();
    while let [form, attribute, low, high, rest @ ..] = attributes {
        let length = if *form == SIZED_FORM {
            u16::from_le_bytes([*low, *high])
        } else {
            0
        };
        let (payload, rest) = rest.split_at_checked(length.into())?;
        attributes = rest;
        let half = |index: usize| payload.as_chunks().0.get(index).copied().map(u16::from_le_bytes);
        let size = match *attribute {
            PARAMETER => half(5)? >> 2,
            LARGE_PARAMETER => half(4)?,
            _ => continue,
        };
        let ordinal = half(2)?;
        sizes.insert(ordinal, size);
    }
    if !attributes.is_empty() {
        return None;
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
