//! Splits binary SPIR-V, of either byte order, into instructions.

use std::fmt::Debug;

use rustc_hash::FxHashMap;

use super::reader::SpirvReader;
use super::{Enumerant, Operands};
use crate::engines::inspect::module::{Format, Module};
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::read::Damage;

const HEADER_WORDS: usize = 5;

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes())
}

pub fn read_binary(bytes: &[u8]) -> Result<Module<'static>, Damage> {
    let decode = if bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()) {
        u32::from_le_bytes
    } else {
        u32::from_be_bytes
    };
    let (words, []) = bytes.as_chunks::<4>() else {
        return Err(Damage::new("its size is not a whole number of words"));
    };
    let header = words
        .get(..HEADER_WORDS)
        .ok_or_else(|| Damage::new("the file ends inside its header"))?;
    let [_, major, minor, _] = decode(header[1]).to_be_bytes();
    let mut reader = SpirvReader::new(Format::Spirv);
    let mut names = FxHashMap::default();
    let mut at = HEADER_WORDS;
    while let Some(&first) = words.get(at) {
        let length = decode(first) as usize >> 16;
        let opcode = decode(first) & 0xffff;
        let malformed = |what: &str| Damage::new(format!("the instruction at byte {} {what}", at * 4));
        if length == 0 {
            return Err(malformed("has a length of zero"));
        }
        let Some(words) = words.get(at + 1..at + length) else {
            return Err(malformed("runs past the end of the file"));
        };
        let name = names.entry(opcode).or_insert_with(|| opcode_name(opcode));
        if reader
            .take(name.as_bytes(), 0..0, BinaryOperands { words, decode })
            .is_none()
        {
            return Err(malformed("is malformed"));
        }
        at += length;
    }
    Ok(Module {
        version: Some(format!("{major}.{minor}")),
        ..reader.finish()?
    })
}

/// As assembly spells it. The `spirv` crate gives its names only through `Debug`.
fn opcode_name(opcode: u32) -> String {
    match spirv::Op::from_u32(opcode) {
        Some(known) => format!("Op{known:?}"),
        None => format!("Op{opcode}"),
    }
}

struct BinaryOperands<'a> {
    words: &'a [[u8; 4]],
    decode: fn([u8; 4]) -> u32,
}

impl Operands for BinaryOperands<'_> {
    fn id(&mut self) -> Option<u32> {
        self.number()
    }

    fn number(&mut self) -> Option<u32> {
        self.words.split_off_first().copied().map(self.decode)
    }

    fn string(&mut self) -> Option<String> {
        let mut bytes = Vec::new();
        loop {
            let word = self.number()?.to_le_bytes();
            bytes.extend(word.iter().take_while(|&&byte| byte != 0));
            if word.contains(&0) {
                return Some(lossy(&bytes));
            }
        }
    }

    fn choice<T: Debug>(&mut self, decode: fn(u32) -> Option<T>) -> Option<Enumerant<T>> {
        let number = self.number()?;
        let value = decode(number);
        let name = match &value {
            Some(known) => format!("{known:?}"),
            None => number.to_string(),
        };
        Some(Enumerant { value, name })
    }
}
