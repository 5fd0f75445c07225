//! Splits SPIR-V assembly, as LLVM or spirv-dis writes it, into instructions.

use std::iter::Peekable;
use std::str::FromStr;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::reader::SpirvReader;
use super::{Enumerant, Operands};
use crate::engines::inspect::module::{Format, Module};
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::read::{Damage, text_start};

/// Each word or string, and where it starts.
fn tokens(text: &[u8]) -> Peekable<impl Iterator<Item = (&[u8], usize)>> {
    let mut at = text_start(text);
    let next = move || loop {
        let start = at;
        let rest = &text[at..];
        let length = match rest.first()? {
            b';' => rest.find_byte(b'\n').unwrap_or(rest.len()),
            b'"' => string_length(rest),
            byte if byte.is_ascii_whitespace() => 1,
            _ => rest.iter().take_while(|byte| is_word_byte(byte)).count(),
        };
        at += length;
        if is_word_byte(&rest[0]) {
            return Some((&rest[..length], start));
        }
    };
    std::iter::from_fn(next).peekable()
}

fn is_word_byte(byte: &u8) -> bool {
    !byte.is_ascii_whitespace() && *byte != b';'
}

/// The length of the string that `text` opens with. It may span lines, and runs to the end if it is not closed.
fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(byte) = text.get(at) {
        match byte {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    text.len()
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
    let mut reader = SpirvReader::new(Format::SpirvAssembly);
    let mut tokens = tokens(text);
    let mut ids = FxHashMap::default();
    let mut operands = Vec::new();
    // The `%id =` before an opcode is read together with the operands of the previous instruction.
    let mut result = None;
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
        if let Some(result) = result {
            // In the binary form a result comes after its type, and a type has none.
            let place = if opcode.starts_with(b"OpType") { 0 } else { 1 };
            operands.insert(operands.len().min(place), result);
        }
        result = next_result;
        let words = AssemblyOperands {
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

struct AssemblyOperands<'a, 'text> {
    words: &'a [&'text [u8]],
    /// A number for each name.
    ids: &'a mut FxHashMap<&'text [u8], u32>,
}

impl Operands for AssemblyOperands<'_, '_> {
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
        let mut unescaped = Vec::new();
        let mut bytes = inside.iter().copied();
        while let Some(byte) = bytes.next() {
            if byte != b'\\' {
                unescaped.push(byte);
            } else if let Some(escaped) = bytes.next() {
                unescaped.push(escaped);
            }
        }
        Some(lossy(&unescaped))
    }

    fn choice<T: FromStr>(&mut self, _: fn(u32) -> Option<T>) -> Option<Enumerant<T>> {
        let name = lossy(self.words.split_off_first()?);
        let value = name.parse().ok();
        Some(Enumerant { value, name })
    }
}
