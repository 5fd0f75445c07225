//! Reads MLIR as its printer lays it out: one operation to a line, and regions shown by their indent. It knows no
//! dialect. May depend on the rest of `functions`.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::names::{is_symbol_byte, name_at};
use super::{FunctionBounds, FunctionSyntax, line_from};
use crate::ground::diagnostic::Span;

/// What `-split-input-file` cuts its input at, and prints between the outputs.
pub const SPLIT_MARK: &str = "// -----";

/// How much deeper the operations of a region are than the one that holds it.
pub const REGION_INDENT: usize = 2;

/// One line that starts an operation.
pub struct MlirOperation<'a> {
    /// The length of the indent and the results, through the ` = `.
    pub results_end: usize,
    /// Without the quotes of the generic form.
    pub name: &'a [u8],
    pub is_generic: bool,
    pub rest: &'a [u8],
}

impl<'a> MlirOperation<'a> {
    pub fn read(line: &'a [u8]) -> Option<Self> {
        let mut text = line.trim_ascii_start();
        if text.starts_with(b"%") {
            text = text.split_once_str(" = ")?.1;
        }
        let results_end = line.len() - text.len();
        let is_generic = text.starts_with(b"\"");
        let text = &text[usize::from(is_generic)..];
        if !text.first()?.is_ascii_alphabetic() {
            return None;
        }
        let length = text.iter().take_while(|&&byte| is_symbol_byte(byte)).count();
        let (name, mut rest) = text.split_at(length);
        if is_generic {
            rest = rest.strip_prefix(b"\"")?;
        }
        Some(Self {
            results_end,
            name,
            is_generic,
            rest,
        })
    }

    pub fn has_dialect(&self) -> bool {
        self.name.contains(&b'.')
    }

    /// `func.func`, `tt.func` or `func`.
    fn is_called(&self, word: &str) -> bool {
        self.name.rsplit_str(".").next() == Some(word.as_bytes())
    }
}

/// `module {`, `spirv.module Logical GLSL450 {` or `"builtin.module"() ({`.
pub fn opens_module(line: &[u8]) -> bool {
    opens_region(line) && MlirOperation::read(line).is_some_and(|operation| operation.is_called("module"))
}

/// Whether this line alone shows that the text is MLIR.
pub fn is_telling(line: &[u8]) -> bool {
    opens_module(line) || header(line.trim_ascii_start(), 0..line.trim_ascii_start().len()).is_some()
}

pub fn opens_region(line: &[u8]) -> bool {
    line.trim_ascii_end().ends_with(b"{")
}

/// The indent of the operations in the region that `line` belongs to. A block's label stands further left.
pub fn depth(line: &[u8]) -> usize {
    let words = line.trim_ascii_start();
    let indent = line.len() - words.len();
    if words.starts_with(b"^") {
        return indent + REGION_INDENT;
    }
    indent
}

/// The function that `line` opens, with a body that is still empty. `line` starts after any indent.
pub(super) fn header(text: &[u8], line: Span) -> Option<FunctionBounds> {
    let words = &text[line.clone()];
    if words.starts_with(b"%") {
        return None;
    }
    let operation = MlirOperation::read(words)?;
    let rest = line.end - operation.rest.len()..line.end;
    let name = if operation.is_generic && operation.is_called("func") {
        generic_name(text, rest.clone()).unwrap_or(rest.start..rest.start)
    } else if operation.is_called("func") || operation.has_dialect() && opens_region(words) {
        // A call has a symbol and parentheses too, but no region.
        custom_name(text, rest)?
    } else {
        return None;
    };
    Some(FunctionBounds {
        syntax: FunctionSyntax::Mlir,
        body: opens_region(words).then_some(line.end..line.end),
        whole: line,
        name,
    })
}

/// The `f` of ` private @f(`.
fn custom_name(text: &[u8], rest: Span) -> Option<Span> {
    let (keywords, after_sigil) = text[rest.clone()].split_once_str("@")?;
    if !keywords.iter().all(|&byte| is_symbol_byte(byte) || byte == b' ') {
        return None;
    }
    let length = name_at(after_sigil)?.len();
    let start = rest.end - after_sigil.len();
    let has_parameters = after_sigil[length..].trim_ascii_start().starts_with(b"(");
    has_parameters.then_some(start..start + length)
}

/// The `"f"` of `sym_name = "f"`.
fn generic_name(text: &[u8], line: Span) -> Option<Span> {
    let (_, value) = text[line.clone()].split_once_str("sym_name = ")?;
    let start = line.end - value.len();
    Some(start..start + name_at(value)?.len())
}

/// Takes in the body of `function` and its closing line. Another `func` cuts it short.
pub(super) fn read_body(text: &[u8], function: &mut FunctionBounds) {
    let own_depth = depth(&text[function.first_line(text)]);
    let Some(body) = &mut function.body else { return };
    while body.end < text.len() {
        let span = line_from(text, body.end);
        let line = &text[span.clone()];
        let words = line.trim_ascii();
        if MlirOperation::read(line).is_some_and(|operation| operation.is_called("func")) {
            return;
        }
        function.whole.end = span.end;
        if words.starts_with(b"}") && depth(line) <= own_depth && !opens_region(line) {
            // In the generic form, a name that is no property comes after the body.
            if function.name.is_empty()
                && let Some(name) = generic_name(text, span)
            {
                function.name = name;
            }
            return;
        }
        body.end = span.end;
    }
}

/// What a constant's name says of its value: `c4` for `c4_i32_0`, and `true` for `true_1`.
pub fn value_in_name(name: &[u8]) -> Option<&[u8]> {
    static NAMED_BY_VALUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^((?:c|cst|idx)-?[0-9]+|true|false)(?:_|$)").expect("a fixed pattern"));
    Some(NAMED_BY_VALUE.captures(name)?.get(1)?.as_bytes())
}
