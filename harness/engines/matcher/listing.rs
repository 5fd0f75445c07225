//! What the matcher knows of compiler output: its language, its types, and the scope of each name.
//!
//! A scope runs from the header of one function to that of the next. May depend on `functions`, which finds them.

use std::cell::OnceCell;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::engines::functions::names::assignment;
pub use crate::engines::functions::names::{is_name_byte, is_symbol_byte, name_at, unquoted};
use crate::engines::functions::{FunctionBounds, find_functions, mlir};
use crate::ground::diagnostic::Span;

/// How the definition of a type starts or, in SPIR-V, that of a constant.
const TYPE_DEFINITIONS: [&str; 3] = ["type ", "OpType", "OpConstant"];

/// A hint to the GPU's operand cache, which comes and goes with the schedule.
pub const REUSE_FLAG: &str = ".reuse";

/// nvdisasm and cuobjdump print one of these within the first lines.
const SASS_SIGNS: [&str; 3] = [".elftype", ".headerflags", "code for sm_"];
const SASS_HEAD: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// LLVM IR with the header of a function.
    Ir,
    /// PTX, or a native instruction set.
    Assembly,
    Spirv,
    Mlir,
    /// Perhaps a fragment of IR.
    Unknown,
}

/// An output. It is read only when a wildcard or a name asks about it.
pub struct Listing<'a> {
    pub text: &'a [u8],
    language: OnceCell<Language>,
    is_sass: OnceCell<bool>,
    scopes: OnceCell<Vec<NameScope>>,
    types: OnceCell<FxHashSet<&'a [u8]>>,
}

struct NameScope {
    function: FunctionBounds,
    first_line: Span,
}

impl<'a> Listing<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            language: OnceCell::new(),
            is_sass: OnceCell::new(),
            scopes: OnceCell::new(),
            types: OnceCell::new(),
        }
    }

    pub fn language(&self) -> Language {
        let find = || self.text.lines().find_map(language_of).unwrap_or(Language::Unknown);
        *self.language.get_or_init(find)
    }

    pub fn is_sass(&self) -> bool {
        let head = &self.text[..self.text.len().min(SASS_HEAD)];
        let has_sign = |line: &[u8]| {
            SASS_SIGNS
                .iter()
                .any(|sign| line.trim_ascii_start().starts_with_str(sign))
        };
        *self.is_sass.get_or_init(|| head.lines().any(has_sign))
    }

    /// The function that holds `offset`, counted from 1. Text before the first one is number 0.
    pub fn function_at(&self, offset: usize) -> usize {
        self.scopes().partition_point(|scope| scope.first_line.start <= offset)
    }

    pub fn is_in_header(&self, offset: usize) -> bool {
        let scope = self.scope(self.function_at(offset));
        scope.is_some_and(|scope| scope.first_line.contains(&offset))
    }

    /// `None` for number 0.
    pub fn bounds(&self, function: usize) -> Option<&FunctionBounds> {
        Some(&self.scope(function)?.function)
    }

    /// The text in which the names of `function` hold.
    pub fn scope_span(&self, function: usize) -> Span {
        let start = self.scope(function).map_or(0, |scope| scope.first_line.start);
        start..self.function_end(function)
    }

    /// Where the scope of `function` ends.
    pub fn function_end(&self, function: usize) -> usize {
        match self.scopes().get(function) {
            Some(next) => next.first_line.start,
            None => self.text.len(),
        }
    }

    /// Whether the output defines this name as a type or, in SPIR-V, as a constant named after its value.
    pub fn is_type(&self, name: &[u8]) -> bool {
        let find = || self.text.lines().filter_map(type_defined_by).collect();
        self.types.get_or_init(find).contains(name)
    }

    fn scope(&self, function: usize) -> Option<&NameScope> {
        self.scopes().get(function.checked_sub(1)?)
    }

    fn scopes(&self) -> &[NameScope] {
        self.scopes.get_or_init(|| {
            let mut scopes = Vec::new();
            for function in find_functions(self.text) {
                let first_line = function.first_line(self.text);
                scopes.push(NameScope { function, first_line });
            }
            scopes
        })
    }
}

/// The register that `rest` starts with, such as `R4`, `UR6`, `P0` or `RZ`, if `before` lets a word start there.
pub fn sass_register<'t>(before: &[u8], rest: &'t [u8]) -> Option<&'t [u8]> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    if before
        .last()
        .is_some_and(|last| is_in_word(last) || b".$".contains(last))
    {
        return None;
    }
    let word = &rest[..rest.iter().take_while(|byte| is_in_word(byte)).count()];
    let is_register = match word.strip_prefix(b"U").unwrap_or(word) {
        b"RZ" | b"PT" => true,
        [b'R' | b'P' | b'B', number @ ..] => !number.is_empty() && number.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    is_register.then_some(word)
}

fn type_defined_by(line: &[u8]) -> Option<&[u8]> {
    let (name, value) = assignment(line.trim_ascii())?;
    let is_type = TYPE_DEFINITIONS.iter().any(|start| value.starts_with_str(start));
    (is_type && !name[0].is_ascii_digit()).then_some(name)
}

/// The language, if this line alone shows it.
fn language_of(line: &[u8]) -> Option<Language> {
    let line = line.trim_ascii();
    let operation = assignment(line).map_or(line, |(_, value)| value);
    let is_label = || line.ends_with(b":") || line.contains_str("; preds");
    match operation {
        [b'O', b'p', b'A'..=b'Z', ..] => Some(Language::Spirv),
        // A directive, such as `.version 8.0`.
        [b'.', b'a'..=b'z', ..] if !is_label() => Some(Language::Assembly),
        // An instruction of PTX, such as `mov.b32 %r1, 0;`.
        [b'a'..=b'z' | b'@', .., b';'] if line.contains(&b'%') => Some(Language::Assembly),
        _ if line.starts_with(b"define ") => Some(Language::Ir),
        _ if mlir::is_telling(line) => Some(Language::Mlir),
        _ => None,
    }
}
