//! Reads ELF files: cubins, AMDGPU code objects, and host libraries and programs.

mod code_object;
pub mod cubin;
pub mod dependencies;
mod linkage;

use object::read::elf::{ElfFile, ElfSymbol, FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{Endianness, FileKind, Object, ObjectSymbol, elf};
use rustc_hash::FxHashSet;

pub use self::linkage::Linkage;
use super::module::{Format, Module, Symbol, SymbolBinding, SymbolKind};
use super::names::lossy;
use super::read::Damage;

/// Symbols may share the bytes of their names, but not to more than this many times the size of the file.
const NAME_SHARING_LIMIT: usize = 16;

impl From<object::Error> for Damage {
    fn from(error: object::Error) -> Self {
        Self::new(error.to_string())
    }
}

/// Both kinds of device code are little-endian.
pub fn format(bytes: &[u8]) -> Format {
    let Some(&[low, high]) = bytes.get(18..20) else {
        return Format::HostElf;
    };
    match elf::Machine(u16::from_le_bytes([low, high])) {
        elf::EM_CUDA => Format::Cubin,
        elf::EM_AMDGPU => Format::AmdgpuCodeObject,
        _ => Format::HostElf,
    }
}

pub fn read(bytes: &[u8]) -> Result<Module<'static>, Damage> {
    match FileKind::parse(bytes)? {
        FileKind::Elf32 => read_class::<elf::FileHeader32<Endianness>>(bytes),
        _ => read_class::<elf::FileHeader64<Endianness>>(bytes),
    }
}

fn read_class<Elf: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> Result<Module<'static>, Damage> {
    let file = ElfFile::<Elf>::parse(bytes)?;
    let header = file.elf_header();
    let mut module = Module::new(format(bytes));
    if is_truncated(&file) {
        return Err(Damage::new("a section or segment runs past the end of the file"));
    }
    if file.elf_section_table().is_empty() && module.format != Format::HostElf {
        return Err(Damage::new("it has no section table"));
    }
    module.symbols = symbols(&file, module.format)?;
    match module.format {
        Format::Cubin => cubin::describe(&file, &mut module)?,
        Format::AmdgpuCodeObject => code_object::describe(&file, &mut module)?,
        _ => {
            module.target = Some(format!("{:?}", file.architecture()).to_lowercase());
            if header.e_type(file.endian()) != elf::ET_REL {
                module.linkage = Some(Linkage::read(bytes)?);
            }
        }
    }
    Ok(module)
}

fn is_truncated<Elf: FileHeader>(file: &ElfFile<Elf>) -> bool {
    let endian = file.endian();
    for section in file.elf_section_table().iter() {
        // A cubin gives shared memory sections of its own types, which take no room in the file.
        let has_standard_type = section.sh_type(endian).0 < elf::SHT_LOPROC;
        if has_standard_type && section.data(endian, file.data()).is_err() {
            return true;
        }
    }
    let segments = file.elf_program_headers();
    segments
        .iter()
        .any(|segment| segment.data(endian, file.data()).is_err())
}

fn symbols<Elf: FileHeader>(file: &ElfFile<Elf>, format: Format) -> Result<Vec<Symbol>, Damage> {
    // Once a file is linked dynamically, only its dynamic symbols can be looked up.
    let is_dynamic = file.dynamic_symbols().next().is_some();
    let dynamic = file.dynamic_symbols().map(|symbol| (symbol, true));
    let ordinary = file.symbols().map(|symbol| (symbol, !is_dynamic));
    let mut symbols = Vec::new();
    let mut seen = FxHashSet::default();
    let mut room = file.data().len().saturating_mul(NAME_SHARING_LIMIT);
    for (symbol, is_visible) in dynamic.chain(ordinary) {
        let kind = match symbol.kind() {
            object::SymbolKind::Section | object::SymbolKind::File => continue,
            object::SymbolKind::Text => SymbolKind::Function,
            object::SymbolKind::Data | object::SymbolKind::Tls => SymbolKind::Variable,
            _ => SymbolKind::Unknown,
        };
        let name = symbol.name_bytes()?;
        room = room
            .checked_sub(name.len())
            .ok_or_else(|| Damage::new("the names of its symbols overlap"))?;
        if name.is_empty() || (symbol.is_undefined() && !is_visible) {
            continue;
        }
        // Before linking, a local and a global symbol of one name are two symbols.
        let is_own_local = symbol.is_local() && !is_dynamic;
        if !seen.insert((name, is_own_local)) {
            continue;
        }
        let name = lossy(name);
        let is_hidden =
            is_dynamic && matches!(symbol.elf_symbol().st_visibility(), elf::STV_HIDDEN | elf::STV_INTERNAL);
        let binding = if symbol.is_undefined() {
            undefined_binding(&symbol, &name, format)
        } else if symbol.is_global() && is_visible && !is_hidden {
            SymbolBinding::Exported
        } else {
            SymbolBinding::Internal
        };
        symbols.push(Symbol::new(name, kind, binding, None));
    }
    Ok(symbols)
}

fn undefined_binding<Elf: FileHeader>(symbol: &ElfSymbol<Elf>, name: &str, format: Format) -> SymbolBinding {
    let is_supplied = match format {
        Format::Cubin => cubin::is_supplied(name, symbol.elf_symbol(), symbol.size()),
        Format::AmdgpuCodeObject => name.starts_with("SCRATCH_RSRC_DWORD"),
        _ => false,
    };
    if is_supplied {
        SymbolBinding::Supplied
    } else if symbol.is_weak() {
        SymbolBinding::Optional
    } else {
        SymbolBinding::Undefined
    }
}
