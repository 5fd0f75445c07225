//! The instructions of each function of a PTX module, for code that cuts a module down.
//!
//! `functions` says where a function starts and ends, and `parser` finds its instructions. May depend on those two.

use super::event::PtxEvent;
use super::parser::{parse, parse_statements};
use crate::engines::functions::ptx::module_functions;
use crate::engines::inspect::read::Damage;
use crate::ground::diagnostic::Span;

#[derive(Clone, Debug)]
pub struct PtxFunction {
    pub name: Span,
    /// From the first directive through the closing brace.
    pub whole: Span,
    pub instructions: Vec<PtxInstruction>,
}

#[derive(Clone, Debug)]
pub struct PtxInstruction {
    /// With its guard and its semicolon, and without any label.
    pub span: Span,
    /// With its modifiers, as in `suq.array_size.b32`.
    pub opcode: Span,
}

/// The functions that the module defines, in order.
pub fn outline(text: &[u8]) -> Result<Vec<PtxFunction>, Damage> {
    let mut functions = Vec::new();
    for bounds in module_functions(text) {
        if bounds.body.is_some() {
            functions.push(PtxFunction {
                name: bounds.name,
                whole: bounds.whole,
                instructions: Vec::new(),
            });
        }
    }
    parse(text, |event| {
        let PtxEvent::Instruction { span, opcode, .. } = event else {
            return;
        };
        let index = functions.partition_point(|function| function.whole.end <= span.start);
        if let Some(function) = functions.get_mut(index)
            && function.whole.contains(&span.start)
        {
            function.instructions.push(PtxInstruction { span, opcode });
        }
    })?;
    Ok(functions)
}

/// The opcodes of inline assembly, as far as it can be read.
pub fn inline_opcodes(text: &[u8]) -> Vec<Vec<u8>> {
    // The last statement may leave out its semicolon.
    let text = [text, b"\n;"].concat();
    let mut opcodes = Vec::new();
    let _ = parse_statements(&text, |event| {
        if let PtxEvent::Instruction { spelling, .. } = event {
            opcodes.push(spelling.into_owned());
        }
    });
    opcodes
}

/// The opcodes of IR's `module asm`, which holds whole functions, each with its offset.
pub fn module_opcodes(text: &[u8]) -> Vec<(Vec<u8>, usize)> {
    let mut opcodes = Vec::new();
    let _ = parse(text, |event| {
        if let PtxEvent::Instruction { spelling, opcode, .. } = event {
            opcodes.push((spelling.into_owned(), opcode.start));
        }
    });
    opcodes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_cover_whole_functions_and_instructions() {
        let text = ".version 7.0\n.target sm_70\n.extern .func g();\n\
                    .visible .entry k(.param .u64 p) .maxntid 1, 1, 1\n\
                    {\n.reg .b32 %r<2>;\nL: @!%p1 mov.b64 {%r0, %r1}, %rd1; // x;\n{ .loc 1 2 3 call g,\n(); }\n}\n";
        let functions = outline(text.as_bytes()).unwrap();
        let [kernel] = &functions[..] else {
            panic!("{functions:?}")
        };
        assert_eq!(&text[kernel.name.clone()], "k");
        assert_eq!(kernel.whole, text.find(".visible").unwrap()..text.len() - 1);
        let found: Vec<_> = kernel
            .instructions
            .iter()
            .map(|each| (&text[each.span.clone()], &text[each.opcode.clone()]))
            .collect();
        assert_eq!(
            found,
            [("@!%p1 mov.b64 {%r0, %r1}, %rd1;", "mov.b64"), ("call g,\n();", "call")]
        );
    }
}
