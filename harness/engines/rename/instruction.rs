//! Splits one line of IR or PTX into its results, opcode and operands. May depend on `ground` only.

use bstr::ByteSlice;

use crate::ground::diagnostic::Span;

/// In these PTX instructions, a type says only how wide the operands are.
const PTX_COPYING: [&str; 4] = ["ld", "st", "mov", "selp"];
/// In these, signed and unsigned integers give the same bits.
const PTX_SIGNLESS: [&str; 7] = ["add", "sub", "and", "or", "xor", "not", "shl"];
/// The first operand of these PTX instructions is read, not written.
const WITHOUT_RESULT: [&str; 6] = ["bra", "brx", "call", "bar", "barrier", "nanosleep"];

pub struct LineInstruction<'a> {
    /// The columns of the names that it defines.
    pub results: Span,
    /// Without PTX's modifiers.
    pub opcode: &'a str,
    pub modifiers: Vec<&'a str>,
    pub operands: &'a str,
}

impl<'a> LineInstruction<'a> {
    pub fn read(line: &'a [u8]) -> Option<Self> {
        let line = line.to_str().ok()?.split("//").next()?.trim_end();
        if line.trim_start().starts_with([';', '.', '!']) {
            return None;
        }
        let assignment = line.find(" = ");
        let mut rest = line[assignment.map_or(0, |at| at + 3)..].trim_start();
        // A tail call, or PTX's guard.
        if rest.starts_with("tail ") || rest.starts_with('@') {
            rest = rest.split_once(char::is_whitespace)?.1.trim_start();
        }
        let opcode_length = rest.find(char::is_whitespace).unwrap_or(rest.len());
        let (whole_opcode, operands) = rest.split_at(opcode_length);
        let mut parts = whole_opcode.split('.');
        let opcode = parts.next()?;
        if !opcode.starts_with(char::is_alphabetic) {
            return None;
        }
        let mut instruction = Self {
            results: 0..assignment.unwrap_or(0),
            opcode,
            modifiers: parts.map(|modifier| telling_part(opcode, modifier)).collect(),
            operands,
        };

        // PTX puts its result first among the operands, and a vector of results in braces.
        let is_ptx = assignment.is_none() && line.ends_with(';');
        let first = operands.trim_start();
        if is_ptx && !WITHOUT_RESULT.contains(&opcode) && first.starts_with(['%', '{']) {
            let terminator = if first.starts_with('{') { '}' } else { ',' };
            let length = first.find(terminator).unwrap_or(first.len());
            let start = line.len() - first.len();
            instruction.results = start..start + length;
            instruction.operands = &first[length..];
        }
        Some(instruction)
    }
}

/// `32` for the type `u32` in an instruction where `b32` would do the same.
fn telling_part<'a>(opcode: &str, modifier: &'a str) -> &'a str {
    let classes: &[char] = if PTX_COPYING.contains(&opcode) {
        &['b', 'u', 's', 'f']
    } else if PTX_SIGNLESS.contains(&opcode) {
        &['b', 'u', 's']
    } else {
        &[]
    };
    // A narrow load extends by its sign, so the class of a narrow type counts.
    match modifier.strip_prefix(classes) {
        Some(width @ ("32" | "64")) => width,
        _ => modifier,
    }
}
