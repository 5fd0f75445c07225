//! Where each function and instruction of a PTX module is, for code that cuts a module down.

use super::event::Event;
use super::parser::{parse, parse_statements};
use crate::engines::inspect::read::Damage;
use crate::ground::diagnostic::Span;

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Span,
    /// From the first directive to the last thing before the opening brace.
    pub header: Span,
    /// With both braces.
    pub body: Span,
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    /// With its guard and its semicolon, and without any label.
    pub span: Span,
    /// With its modifiers, as in `suq.array_size.b32`.
    pub opcode: Span,
}

/// The functions that the module defines, in order.
pub fn outline(text: &[u8]) -> Result<Vec<Function>, Damage> {
    let mut functions: Vec<Function> = Vec::new();
    parse(text, |event| match (event, functions.last_mut()) {
        (
            Event::Function {
                declared,
                header,
                has_body: true,
                ..
            },
            _,
        ) => {
            functions.push(Function {
                name: declared.name,
                header,
                body: 0..0,
                instructions: Vec::new(),
            });
        }
        (Event::Instruction { span, opcode }, Some(last)) => last.instructions.push(Instruction { span, opcode }),
        (Event::Body(body), Some(last)) => last.body = body,
        _ => {}
    })?;
    Ok(functions)
}

/// The opcodes of inline assembly, as far as it can be read.
pub fn inline_opcodes(text: &[u8]) -> Vec<Vec<u8>> {
    // The last statement may leave out its semicolon.
    let text = [text, b"\n;"].concat();
    let mut opcodes = Vec::new();
    let _ = parse_statements(&text, |event| {
        if let Event::Instruction { opcode, .. } = event {
            opcodes.push(text[opcode].to_vec());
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
        assert_eq!(
            &text[kernel.header.clone()],
            ".visible .entry k(.param .u64 p) .maxntid 1, 1, 1"
        );
        assert_eq!(kernel.body, text.find('{').unwrap()..text.len() - 1);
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
