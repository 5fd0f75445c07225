//! Finds what the plain reader might not read as llvm-mc does. It lists what is known to be safe, and doubts the rest.

use bstr::ByteSlice;

use super::lines::{Statement, block_end, statements};
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::read::Damage;

/// These define no symbol and no instruction, or do so in a way that the plain reader follows.
const PLAIN_DIRECTIVES: &str = ".addrsig .addrsig_sym .amd_amdgpu_isa .amdgcn_target .amdgpu_hsa_kernel .amdgpu_lds \
    .amdhsa_code_object_version .cg_profile .comm .file .hsa_code_object_isa .hsa_code_object_version .ident .lcomm \
    .loc .no_dead_strip .size .type .amd_amdgpu_pal_metadata";

/// Each of these may list several symbols.
const SYMBOL_DIRECTIVES: &str = ".globl .global .hidden .internal .local .protected .weak";

/// In a section of code, each of these makes instructions.
const DATA_DIRECTIVES: &str = ".ascii .asciz .byte .fill .long .quad .short .sleb128 .uleb128 .zero";

/// The encodings of `s_nop 0` and `s_code_end`, with which LLVM pads code.
const PADDING: [&str; 2] = ["3212836864", "3214868480"];

fn is_among(list: &str, word: &[u8]) -> bool {
    list.split(' ').any(|listed| listed.as_bytes() == word)
}

pub fn first(text: &[u8]) -> Option<Damage> {
    let mut is_in_code = true;
    let mut statements = statements(text);
    while let Some(statement) = statements.next() {
        // The operands go on after such a comment.
        let cause = if !statement.is_label && text[statements.offset()..].starts_with(b"/*") {
            "a comment interrupts this statement".to_owned()
        } else if has_lone_carriage_return(statement) {
            "a carriage return ends this statement".to_owned()
        } else if statement.is_label || is_plain_instruction(statement) {
            continue;
        } else if let Some(end) = block_end(statement.word) {
            statements.block(end)?;
            continue;
        } else if let Some(is_code) = opens_code(statement) {
            is_in_code = is_code;
            continue;
        } else if is_plain_directive(statement, is_in_code) {
            continue;
        } else {
            format!("only an assembler can tell what this `{}` makes", lossy(statement.word))
        };
        return Some(Damage::at(statement.start, cause));
    }
    None
}

fn has_lone_carriage_return(statement: Statement) -> bool {
    statement.operands.trim_ascii_end().contains(&b'\r')
}

/// llvm-mc also takes `S_NOP 0`, and `name :` for a label.
fn is_plain_instruction(statement: Statement) -> bool {
    statement.is_instruction()
        && !statement.word.iter().any(u8::is_ascii_uppercase)
        && !statement.operands.trim_ascii_start().starts_with(b":")
}

/// For a directive that changes the section, whether the new one holds code.
fn opens_code(statement: Statement) -> Option<bool> {
    match statement.word {
        b".text" => Some(true),
        b".data" | b".rodata" | b".bss" => Some(false),
        b".section" => {
            let mut operands = statement.operands.split_str(",").map(<[u8]>::trim_ascii);
            let name = operands.next()?;
            let is_text = name.starts_with(b".text") || name.starts_with(b"\".text");
            Some(is_text || operands.next().is_some_and(|flags| flags.contains(&b'x')))
        }
        _ => None,
    }
}

fn is_plain_directive(statement: Statement, is_in_code: bool) -> bool {
    let Statement { word, operands, .. } = statement;
    let last_operand = operands.rsplit_str(",").next().unwrap_or_default().trim_ascii();
    let is_padding = || PADDING.iter().any(|padding| padding.as_bytes() == last_operand);
    if statement.is_assignment() {
        // LLVM states what a function uses in variables such as `f.num_vgpr`.
        let has_inner_dot = |name: &[u8]| name.iter().skip(1).any(|&byte| byte == b'.');
        let is_resource = statement.names().next().is_some_and(|(name, _)| has_inner_dot(name));
        return is_resource || statement.alias().is_some();
    }
    match word {
        b".p2align" => !is_in_code || !operands.contains(&b',') || matches!(last_operand, b"0x0" | b"0"),
        b".p2alignl" | b".fill" if is_padding() => true,
        _ if is_among(DATA_DIRECTIVES, word) => !is_in_code,
        _ if is_among(SYMBOL_DIRECTIVES, word) => statement.names().count() == 1,
        _ => word.starts_with(b".cfi_") || is_among(PLAIN_DIRECTIVES, word),
    }
}

/// The first place whose meaning may differ between two processors that both take it: raw words, or a test of the
/// processor's number.
pub fn dependence_on_target(text: &[u8]) -> Option<usize> {
    const MORE_DATA: &str = ".2byte .4byte .8byte .dc.l .hword .incbin .include .int .octa .word";
    let mut is_in_code = true;
    let mut is_in_macro = false;
    for statement in statements(text) {
        let word = statement.word.to_ascii_lowercase();
        match &word[..] {
            b".macro" => is_in_macro = true,
            b".endm" | b".endmacro" => is_in_macro = false,
            b".previous" | b".popsection" | b".pushsection" => is_in_code = true,
            _ => is_in_code = opens_code(statement).unwrap_or(is_in_code),
        }
        let is_data = is_among(DATA_DIRECTIVES, &word) || is_among(MORE_DATA, &word);
        let names_processor = [".amdgcn.gfx_", ".option.machine_"]
            .iter()
            .any(|name| statement.operands.contains_str(name));
        if names_processor || (is_data && (is_in_code || is_in_macro)) {
            return Some(statement.start);
        }
    }
    None
}
