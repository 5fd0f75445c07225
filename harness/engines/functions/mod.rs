//! Says where the functions of a compiler's output start and end. The matcher's name scopes, renaming, blessing and
//! narrowing all ask here, so that they agree.
//!
//! It takes any bytes, in linear time. One text may mix languages, and a function that is cut short ends where the
//! next one of its language starts, at the latest. `by_line` has the languages that are laid out in lines, `mlir`
//! the one that nests, and `ptx` the one that is free of lines. May depend on `ground` only.

mod by_line;
pub mod mlir;
pub mod mlir_values;
pub mod names;
pub mod ptx;
pub mod ptx_tokens;
#[cfg(test)]
mod tests;

use crate::ground::diagnostic::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionSyntax {
    Ir,
    MachineIr,
    Mlir,
    Ptx,
    /// AMDGPU's assembly, or a host's.
    Native,
    /// As nvdisasm prints it.
    Sass,
    Spirv,
}

/// Where one definition or declaration lies in a text.
#[derive(Clone, Debug)]
pub struct FunctionBounds {
    pub syntax: FunctionSyntax,
    /// From its first word to the end of its last line or, in PTX, to its closing brace or semicolon.
    pub whole: Span,
    /// Without `@` or `%`, and with any quotes. Empty if the header has no name.
    pub name: Span,
    /// What lies between the header and the closing line or, in PTX, between the braces. `None` for a declaration.
    pub body: Option<Span>,
}

impl FunctionBounds {
    /// The line that it starts in, with the indent and the line end.
    pub fn first_line(&self, text: &[u8]) -> Span {
        let start = self.whole.start;
        let previous_end = memchr::memrchr(b'\n', &text[..start]);
        previous_end.map_or(0, |at| at + 1)..line_from(text, start).end
    }

    pub fn is_indented(&self, text: &[u8]) -> bool {
        self.first_line(text).start < self.whole.start
    }
}

/// The functions of `text`, in order. Each starts a line of its own, perhaps after an indent.
pub fn find_functions(text: &[u8]) -> Vec<FunctionBounds> {
    let mut functions: Vec<FunctionBounds> = Vec::new();
    let mut is_in_body = false;
    let mut next_line = 0;
    while next_line < text.len() {
        let line = line_from(text, next_line);
        next_line = line.end;
        if let Some(function) = opened_by(text, line.clone()) {
            let is_whole = matches!(function.syntax, FunctionSyntax::Ptx | FunctionSyntax::Mlir);
            is_in_body = function.body.is_some() && !is_whole;
            next_line = line_after(text, &function);
            functions.push(function);
        } else if is_in_body && let Some(function) = functions.last_mut() {
            function.whole.end = line.end;
            if by_line::closes(function.syntax, &text[line.clone()]) {
                is_in_body = false;
            } else if let Some(body) = &mut function.body {
                body.end = line.end;
            }
        }
    }
    functions
}

/// The function that starts in `line`. Only one in PTX or MLIR comes with its whole body.
fn opened_by(text: &[u8], line: Span) -> Option<FunctionBounds> {
    let words = text[line.clone()].trim_ascii_start();
    let start = line.end - words.len();
    if ptx::starts_with_header(words) {
        return Some(ptx::function_at(text, start));
    }
    if let Some(mut function) = mlir::header(text, start..line.end) {
        mlir::read_body(text, &mut function);
        return Some(function);
    }
    by_line::header(text, start..line.end)
}

/// The start of the line below `function`. Any more functions of PTX in its last line are passed over whole.
fn line_after(text: &[u8], function: &FunctionBounds) -> usize {
    let mut end = function.whole.end;
    let mut line_end = line_from(text, end - 1).end;
    loop {
        let rest = text[end..line_end].trim_ascii_start();
        if !ptx::starts_with_header(rest) {
            return line_end;
        }
        end = ptx::function_at(text, line_end - rest.len()).whole.end;
        if end > line_end {
            line_end = line_from(text, end - 1).end;
        }
    }
}

/// From `start` through the next line end.
fn line_from(text: &[u8], start: usize) -> Span {
    match memchr::memchr(b'\n', &text[start..]) {
        Some(length) => start..start + length + 1,
        None => start..text.len(),
    }
}
