//! What the matcher knows of compiler output: where a name ends, which language it is, and where its functions start.

use std::cell::OnceCell;
use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

pub fn is_name_byte(byte: u8) -> bool {
    is_symbol_byte(byte) || byte == b'-'
}

/// Assembly has no `-` in its names.
pub fn is_symbol_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

/// The plain or quoted name that `text` starts with, quotes included.
pub fn name_at(text: &[u8]) -> Option<&[u8]> {
    let length = match text {
        [b'"', rest @ ..] => memchr::memchr2(b'"', b'\n', rest).filter(|&end| rest[end] == b'"')? + 2,
        _ => text.iter().take_while(|&&byte| is_name_byte(byte)).count(),
    };
    (length > 0).then(|| &text[..length])
}

pub fn unquoted(name: &[u8]) -> &[u8] {
    if let [b'"', inside @ .., b'"'] = name {
        inside
    } else {
        name
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// LLVM IR with the header of a function.
    Ir,
    /// PTX, or a native instruction set.
    Assembly,
    Spirv,
    /// Perhaps a fragment of IR.
    Unknown,
}

/// An output. It is read only when a wildcard or a name asks about it.
pub struct Listing<'a> {
    pub text: &'a [u8],
    language: OnceCell<Language>,
    outline: OnceCell<Outline<'a>>,
}

#[derive(Default)]
struct Outline<'a> {
    /// The first line of each function.
    headers: Vec<Range<usize>>,
    types: FxHashSet<&'a [u8]>,
}

impl<'a> Listing<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            language: OnceCell::new(),
            outline: OnceCell::new(),
        }
    }

    pub fn language(&self) -> Language {
        *self
            .language
            .get_or_init(|| self.text.lines().find_map(language_of).unwrap_or(Language::Unknown))
    }

    /// The function that holds `offset`, counted from 1. Text before the first one is number 0.
    pub fn function_at(&self, offset: usize) -> usize {
        self.outline().headers.partition_point(|header| header.start <= offset)
    }

    pub fn is_in_header(&self, offset: usize) -> bool {
        self.function_at(offset)
            .checked_sub(1)
            .is_some_and(|index| self.outline().headers[index].contains(&offset))
    }

    pub fn function_end(&self, function: usize) -> usize {
        self.outline()
            .headers
            .get(function)
            .map_or(self.text.len(), |header| header.start)
    }

    /// Whether the output defines this name as a type or, in SPIR-V, as a constant named after its value.
    pub fn is_type(&self, name: &[u8]) -> bool {
        self.outline().types.contains(name)
    }

    fn outline(&self) -> &Outline<'a> {
        self.outline.get_or_init(|| {
            let (mut outline, mut offset) = (Outline::default(), 0);
            for whole_line in self.text.lines_with_terminator() {
                let line = whole_line.trim_ascii();
                if starts_function(line) {
                    outline.headers.push(offset..offset + whole_line.len());
                }
                if let Some((name, value)) = assignment(line)
                    && !name[0].is_ascii_digit()
                    && ["type ", "OpType", "OpConstant"]
                        .iter()
                        .any(|word| value.starts_with_str(word))
                {
                    outline.types.insert(name);
                }
                offset += whole_line.len();
            }
            outline
        })
    }
}

/// The two sides of `%name = value`.
fn assignment(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let name = name_at(line.strip_prefix(b"%")?)?;
    Some((
        name,
        line[1 + name.len()..]
            .trim_ascii_start()
            .strip_prefix(b"=")?
            .trim_ascii_start(),
    ))
}

/// The language, if this line alone shows it.
fn language_of(line: &[u8]) -> Option<Language> {
    let line = line.trim_ascii();
    match assignment(line).map_or(line, |(_, value)| value) {
        [b'O', b'p', b'A'..=b'Z', ..] => Some(Language::Spirv),
        [b'.', b'a'..=b'z', ..] if !line.ends_with(b":") && !line.contains_str("; preds") => Some(Language::Assembly),
        [b'a'..=b'z' | b'@', .., b';'] if line.contains(&b'%') => Some(Language::Assembly),
        _ => line.starts_with(b"define ").then_some(Language::Ir),
    }
}

fn starts_function(line: &[u8]) -> bool {
    match line.first() {
        Some(b'.') => line
            .fields()
            .take(2)
            .any(|word| word == b".entry" || word == b".func" || word.starts_with(b".func(")),
        Some(b'%') => assignment(line).is_some_and(|(_, value)| value.starts_with(b"OpFunction ")),
        // Machine IR opens each function with its `name:`.
        _ => line.starts_with(b"define ") || line.starts_with(b"declare ") || line.starts_with(b"name: "),
    }
}
