//! Reads AMDGPU assembly, and the metadata and machine code that it shares with code objects.
//!
//! A compiler's output is read by `plain`, with no tool. Anything else goes through llvm-mc, in `assembler`.

mod assembler;
mod code;
mod disassembly;
mod doubts;
mod flow;
mod lines;
mod metadata;
mod plain;
mod stack;
mod target_id;

use bstr::ByteSlice;

pub use self::assembler::{assembler_flags, older_than_assembler};
pub use self::disassembly::{read as read_disassembly, without_symbol_table};
use self::lines::{Statement, statements};
pub use self::metadata::Metadata;
pub use self::plain::read as read_plain;
pub use self::stack::{StatedStack, settle_stacks_without_code};
pub use self::target_id::TargetId;
use super::module::{Format, Module};
use super::names::lossy;
use super::read::{Damage, ReadError};
use super::tools::Tools;

const TARGET_DIRECTIVES: [&[u8]; 2] = [b".amdgcn_target", b".amd_amdgpu_isa"];

/// How words start that no other assembly language has.
const OWN_WORDS: [&[u8]; 7] = [
    b".amdgcn_target",
    b".amd_",
    b".amdgpu_",
    b".amdhsa_",
    b".hsa_code_object",
    b"s_endpgm",
    b"s_setpc_b64",
];

pub fn is_assembly(text: &[u8]) -> bool {
    let marks = |statement: Statement| {
        OWN_WORDS.iter().any(|word| statement.word.starts_with(word))
            || (statement.word == b".section" && statement.operands.trim_start().starts_with(b".AMDGPU."))
    };
    // The strings of a binary file may hold these words too.
    !text.contains(&0) && statements(text).any(marks)
}

/// The target id that a directive names, or else the metadata.
pub fn target(text: &[u8]) -> Option<String> {
    let mut statements = statements(text);
    while let Some(statement) = statements.next() {
        if TARGET_DIRECTIVES.contains(&statement.word) {
            return Some(lossy(statement.names().next()?.0));
        }
        if statement.word == b".amdgpu_metadata" {
            let mut metadata = Metadata::default();
            let is_read = metadata.add_yaml(statements.block(b".end_amdgpu_metadata")?, 0).is_ok();
            if is_read && metadata.target.is_some() {
                return metadata.target;
            }
        }
    }
    None
}

/// LLVM opens each function with such a comment, and ends each module with such a section.
fn is_from_compiler(text: &[u8]) -> bool {
    let marks = ["; -- Begin function", "\t.section\t\".note.GNU-stack\""];
    marks.iter().any(|mark| text.contains_str(mark))
}

pub fn read_assembly(text: &[u8], tools: &Tools) -> Result<Module<'static>, ReadError> {
    let read_as_plain = || read_plain(text).map_err(|damage| damage.of(Format::AmdgpuAssembly));
    let mut module = if let Some(doubt) = doubts::first(text) {
        assembler::read(text, &doubt, tools)?
    } else if is_from_compiler(text) {
        return read_as_plain();
    } else {
        // Only llvm-mc knows the other names of an instruction, and which operands are symbols.
        match assembler::read(text, &Damage::new("it is not a compiler's output"), tools) {
            // The text hides nothing, and whether it is valid is for the validator to say.
            Err(ReadError::Unassembled(_) | ReadError::Undecodable { .. }) => return read_as_plain(),
            answer => answer?,
        }
    };
    point_at_symbols(text, &mut module);
    Ok(module)
}

/// Gives each symbol the span of its label, or else of the first mention of its name.
fn point_at_symbols(text: &[u8], module: &mut Module) {
    let mut spans = rustc_hash::FxHashMap::default();
    for statement in statements(text) {
        if statement.is_label {
            spans.insert(statement.word, statement.span());
        }
        for (name, span) in statement.names() {
            spans.entry(name).or_insert(span);
        }
    }
    for symbol in &mut module.symbols {
        symbol.span = spans.get(symbol.name.as_bytes()).cloned();
    }
}

pub fn inline_opcodes(text: &[u8]) -> Vec<Vec<u8>> {
    statements(text)
        .filter(Statement::is_instruction)
        .map(|statement| statement.word.to_ascii_lowercase())
        .collect()
}
