//! What a host file asks of the dynamic loader. It is read from the segments, as the loader reads it, since
//! the sections may be stripped or wrong.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{Endianness, FileKind, ReadRef, elf};

use crate::engines::inspect::read::Damage;

/// The most libraries that one file may name.
const NEEDED_LIMIT: usize = 4096;

#[derive(Clone, Debug, Default)]
pub struct Linkage {
    pub soname: Option<OsString>,
    pub needed: Vec<OsString>,
    pub rpath: Option<OsString>,
    pub runpath: Option<OsString>,
    /// The machine, and whether it has 64 bits. The loader passes over a library for another.
    pub machine: (u16, bool),
}

impl Linkage {
    pub fn read<'a>(data: impl ReadRef<'a>) -> Result<Self, Damage> {
        match FileKind::parse(data)? {
            FileKind::Elf32 => read_class::<elf::FileHeader32<Endianness>>(data),
            _ => read_class::<elf::FileHeader64<Endianness>>(data),
        }
    }
}

fn read_class<'a, Elf: FileHeader>(data: impl ReadRef<'a>) -> Result<Linkage, Damage> {
    let header = Elf::parse(data)?;
    let endian = header.endian()?;
    let segments = header.program_headers(endian, data)?;
    if segments.is_empty() {
        return Err(Damage::new("it has no segments"));
    }
    let mut linkage = Linkage {
        machine: (header.e_machine(endian).0, header.is_class_64()),
        ..Linkage::default()
    };
    let Some(entries) = segments
        .iter()
        .find_map(|segment| segment.dynamic(endian, data).transpose())
        .transpose()?
    else {
        return Ok(linkage);
    };
    let end = entries.iter().position(|entry| entry.tag(endian) == elf::DT_NULL);
    let entries = &entries[..end.ok_or_else(|| Damage::new("its dynamic table has no end"))?];
    let address = entries
        .iter()
        .find(|entry| entry.tag(endian) == elf::DT_STRTAB)
        .map(|entry| entry.val(endian));
    let strings = segments
        .iter()
        .filter(|segment| segment.p_type(endian) == elf::PT_LOAD)
        .find_map(|segment| {
            let (offset, size) = segment.file_range(endian);
            let inside = address?
                .checked_sub(segment.p_vaddr(endian).into())
                .filter(|&inside| inside < size)?;
            Some(offset.checked_add(inside)?..offset.checked_add(size)?)
        });
    let strings = strings.ok_or_else(|| Damage::new("its dynamic table has no strings"))?;
    for entry in entries {
        let string = || {
            let bytes = data.read_bytes_at_until(strings.start.saturating_add(entry.val(endian))..strings.end, 0);
            bytes
                .map(|bytes| OsStr::from_bytes(bytes).to_owned())
                .map_err(|()| Damage::new("a name runs past its table"))
        };
        match entry.tag(endian) {
            elf::DT_NEEDED | elf::DT_FILTER if linkage.needed.len() == NEEDED_LIMIT => {
                return Err(Damage::new(format!(
                    "it needs more than the limit of {NEEDED_LIMIT} libraries"
                )));
            }
            elf::DT_NEEDED | elf::DT_FILTER => linkage.needed.push(string()?),
            elf::DT_SONAME => linkage.soname = Some(string()?),
            elf::DT_RPATH => linkage.rpath = Some(string()?),
            elf::DT_RUNPATH => linkage.runpath = Some(string()?),
            _ => {}
        }
    }
    Ok(linkage)
}
