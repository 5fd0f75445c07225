//! What a host file asks of the dynamic loader. It is read from the segments, as the loader reads it, since
//! the sections may be stripped or wrong.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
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

/// The part of the file from `address` to the end of `segment`, if that segment loads the address.
fn loaded_from<Segment: ProgramHeader>(segment: &Segment, endian: Segment::Endian, address: u64) -> Option<Range<u64>> {
    if segment.p_type(endian) != elf::PT_LOAD {
        return None;
    }
    let (offset, size) = segment.file_range(endian);
    let inside = address.checked_sub(segment.p_vaddr(endian).into())?;
    if inside >= size {
        return None;
    }
    Some(offset.checked_add(inside)?..offset.checked_add(size)?)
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
    let dynamic = segments
        .iter()
        .find_map(|segment| segment.dynamic(endian, data).transpose());
    let Some(entries) = dynamic.transpose()? else {
        return Ok(linkage);
    };
    let end = entries.iter().position(|entry| entry.tag(endian) == elf::DT_NULL);
    let end = end.ok_or_else(|| Damage::new("its dynamic table has no end"))?;
    let entries = &entries[..end];
    let table = entries.iter().find(|entry| entry.tag(endian) == elf::DT_STRTAB);
    let strings = table.and_then(|table| {
        let address = table.val(endian);
        segments
            .iter()
            .find_map(|segment| loaded_from(segment, endian, address))
    });
    let strings = strings.ok_or_else(|| Damage::new("its dynamic table has no strings"))?;
    for entry in entries {
        let string = || {
            let start = strings.start.saturating_add(entry.val(endian));
            match data.read_bytes_at_until(start..strings.end, 0) {
                Ok(bytes) => Ok(OsStr::from_bytes(bytes).to_owned()),
                Err(()) => Err(Damage::new("a name runs past its table")),
            }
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
