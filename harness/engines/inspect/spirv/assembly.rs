//! Splits SPIR-V assembly, as LLVM or spirv-dis writes it, into instructions.

use std::iter::Peekable;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::Operands;
use super::reader::Reader;
use crate::engines::inspect::module::{Format, Module};
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::read::{Damage, text_start};

/// Each word or string, and where it starts.
fn tokens(text: &[u8]) -> Peekable<impl Iterator<Item = (&[u8], usize)>> {
    let mut at = text_start(text);
    let next = move || loop {
        let (start, rest) = (at, &text[at..]);
        let length = match rest.first()? {
            b';' => rest.find_byte(b'\n').unwrap_or(rest.len()),
            // A string may span lines.
            b'"' => {
                let mut is_escaped = true;
                let closes = |&byte: &u8| {
                    !std::mem::replace(&mut is_escaped, false) && {
                        is_escaped = byte == b'\\';
                        byte == b'"'
                    }
                };
                rest.iter().position(closes).map_or(rest.len(), |last| last + 1)
            }
            _ => rest
                .iter()
                .take_while(|byte| !byte.is_ascii_whitespace() && **byte != b';')
                .count()
                .max(1),
        };
        at += length;
        if rest[0] != b';' && !rest[0].is_ascii_whitespace() {
            return Some((&rest[..length], start));
        }
    };
    std::iter::from_fn(next).peekable()
}

fn is_opcode(word: &[u8]) -> bool {
    // `OpenCL` is an operand.
    matches!(word, [b'O', b'p', b'A'..=b'Z', ..])
}

pub fn is_assembly(text: &[u8]) -> bool {
    tokens(text).next().is_some_and(|(word, _)| word == b"OpCapability")
}

/// The version that spirv-dis notes in its header.
pub fn assembly_version(text: &[u8]) -> Option<String> {
    let version = text
        .lines()
        .take(4)
        .find_map(|line| line.strip_prefix(b"; Version: "))?
        .trim_ascii();
    matches!(version, [b'1', b'.', b'0'..=b'9']).then(|| lossy(version))
}

pub fn read_assembly(text: &[u8]) -> Result<Module<'static>, Damage> {
    let mut reader = Reader::new(Format::SpirvAssembly);
    let mut tokens = tokens(text);
    let (mut ids, mut operands, mut result) = (FxHashMap::default(), Vec::new(), None);
    while let Some((opcode, start)) = tokens.next() {
        if !is_opcode(opcode) {
            return Err(Damage::at(start, "expected an instruction"));
        }
        operands.clear();
        let mut next_result = None;
        while let Some((word, _)) = tokens.next_if(|(word, _)| !is_opcode(word)) {
            if word == b"=" {
                next_result = operands.pop();
                break;
            }
            operands.push(word);
        }
        if let Some(result) = std::mem::replace(&mut result, next_result) {
            operands.insert(usize::from(!opcode.starts_with(b"OpType")).min(operands.len()), result);
        }
        let words = Words {
            words: &operands,
            ids: &mut ids,
        };
        reader
            .take(opcode, start..start + opcode.len(), words)
            .ok_or_else(|| Damage::at(start, "this instruction is malformed"))?;
    }
    Ok(Module {
        version: assembly_version(text),
        ..reader.finish()?
    })
}

struct Words<'a, 'text> {
    words: &'a [&'text [u8]],
    /// A number for each name.
    ids: &'a mut FxHashMap<&'text [u8], u32>,
}

impl Operands for Words<'_, '_> {
    fn id(&mut self) -> Option<u32> {
        let unused = self.ids.len() as u32;
        let name = self.words.split_off_first().filter(|word| word.starts_with(b"%"))?;
        Some(*self.ids.entry(name).or_insert(unused))
    }

    fn number(&mut self) -> Option<u32> {
        self.words.split_off_first()?.to_str().ok()?.parse().ok()
    }

    fn string(&mut self) -> Option<String> {
        let [b'"', inside @ .., b'"'] = self.words.split_off_first()? else {
            return None;
        };
        let mut bytes = inside.iter();
        let unescaped = std::iter::from_fn(|| {
            bytes
                .next()
                .and_then(|byte| if *byte == b'\\' { bytes.next() } else { Some(byte) })
        });
        Some(lossy(&unescaped.copied().collect::<Vec<_>>()))
    }

    fn choice<T>(&mut self, _: fn(u32) -> Option<T>) -> Option<String> {
        self.words.split_off_first().map(|word| lossy(word))
    }
}
