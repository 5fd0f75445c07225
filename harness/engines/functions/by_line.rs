//! The lines that open and close a function in LLVM IR, Machine IR, native assembly and SPIR-V text. May depend on the
//! rest of `functions`.

use bstr::ByteSlice;

use super::names::{assignment, name_at};
use super::{FunctionBounds, FunctionSyntax, line_from};
use crate::ground::diagnostic::Span;

/// A native function's label is at most this many lines below its `.type`.
const LINES_TO_LABEL: usize = 8;

/// The function that `line` opens, with a body that is still empty. `line` starts after any indent.
pub fn header(text: &[u8], line: Span) -> Option<FunctionBounds> {
    match text[line.clone()].first()? {
        b'd' => ir(text, line),
        b'n' => machine_ir(text, line),
        b'.' => native(text, line),
        b'%' => spirv(text, line),
        _ => None,
    }
}

pub fn closes(syntax: FunctionSyntax, line: &[u8]) -> bool {
    let line = line.trim_ascii();
    match syntax {
        FunctionSyntax::Ir => line == b"}",
        FunctionSyntax::MachineIr => line == b"...",
        FunctionSyntax::Native => line.starts_with(b".Lfunc_end") || line.starts_with(b".size"),
        FunctionSyntax::Sass => line.starts_with(b"//-----") || line.starts_with(b".section"),
        FunctionSyntax::Spirv => line == b"OpFunctionEnd",
        FunctionSyntax::Ptx | FunctionSyntax::Mlir => unreachable!("it comes with its whole body"),
    }
}

fn definition(syntax: FunctionSyntax, header: Span, name: Span) -> FunctionBounds {
    FunctionBounds {
        syntax,
        body: Some(header.end..header.end),
        whole: header,
        name,
    }
}

/// `define void @f() {` or `declare void @f()`.
fn ir(text: &[u8], line: Span) -> Option<FunctionBounds> {
    let words = text[line.clone()].trim_ascii_end();
    let is_declaration = words.starts_with(b"declare ");
    if !is_declaration && !words.starts_with(b"define ") {
        return None;
    }
    let column = words.find_byte(b'@').map_or(words.len(), |at| at + 1);
    let length = name_at(&words[column..]).map_or(0, <[u8]>::len);
    let start = line.start + column;
    let mut function = definition(FunctionSyntax::Ir, line, start..start + length);
    if is_declaration {
        function.body = None;
    }
    Some(function)
}

/// `name: f`. A block of IR that is called `name` has a comment or nothing after its colon.
fn machine_ir(text: &[u8], line: Span) -> Option<FunctionBounds> {
    let words = text[line.clone()].trim_ascii_end();
    let after_key = words.strip_prefix(b"name:")?;
    let name = after_key.trim_ascii_start();
    let is_spaced = name.len() < after_key.len();
    let is_one_name = name.starts_with(b"'") || !name.iter().any(u8::is_ascii_whitespace);
    if !is_spaced || !is_one_name {
        return None;
    }
    let end = line.start + words.len();
    Some(definition(FunctionSyntax::MachineIr, line, end - name.len()..end))
}

/// `.type f,@function`, through the label `f:` below it. An alias has a type and no label.
fn native(text: &[u8], line: Span) -> Option<FunctionBounds> {
    let after_directive = text[line.clone()].strip_prefix(b".type")?;
    let operands = after_directive.trim_ascii_start();
    let length = operands.find(",@function").or_else(|| operands.find(",%function"))?;
    if length == 0 || operands.len() == after_directive.len() {
        return None;
    }
    let name = &operands[..length];
    let mut below = line.clone();
    let mut syntax = FunctionSyntax::Native;
    for _ in 0..LINES_TO_LABEL {
        below = line_from(text, below.end);
        // Only nvdisasm gives the size before the code, as the distance to a label.
        let words = text[below.clone()].trim_ascii();
        if words.starts_with(b".size ") && words.contains_str(" - ") && words.ends_with(b")") {
            syntax = FunctionSyntax::Sass;
        }
        let after_name = text[below.clone()].strip_prefix(name);
        if after_name.is_some_and(|rest| rest.starts_with(b":")) {
            let label = below.start..below.start + length;
            return Some(definition(syntax, line.start..below.end, label));
        }
    }
    None
}

/// `%f = OpFunction %void None %type`.
fn spirv(text: &[u8], line: Span) -> Option<FunctionBounds> {
    let (id, value) = assignment(text[line.clone()].trim_ascii_end())?;
    if !value.starts_with(b"OpFunction ") {
        return None;
    }
    let start = line.start + 1;
    Some(definition(FunctionSyntax::Spirv, line, start..start + id.len()))
}
