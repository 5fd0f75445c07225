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
mod written;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

pub use self::assembler::{assembler_flags, unknown_to_assembler};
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

/// How LLVM opens inline assembly in a function, and outside any.
const INLINE_MARKS: [&str; 2] = ["#ASMSTART", "Start of file scope inline assembly"];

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
        match assemble_if_valid(text, tools)? {
            Some(mut assembled) => {
                if let Ok(mut written) = read_as_plain() {
                    add_written_names(&mut assembled, &mut written);
                }
                assembled
            }
            None => return read_as_plain(),
        }
    };
    point_at_symbols(text, &mut module);
    Ok(module)
}

/// Whether the module holds instructions that a person spelt, and that llvm-mc has not read.
pub fn has_unassembled_code(module: &Module) -> bool {
    if module.format != Format::AmdgpuAssembly || module.expansion.is_some() {
        return false;
    }
    let text = module.text.as_deref().unwrap_or_default();
    !is_from_compiler(text) || INLINE_MARKS.iter().any(|mark| text.contains_str(mark))
}

/// Lets bans and counts see such instructions under the names that llvm-mc gives them. The text alone would not do,
/// since an instruction may be written under another name.
pub fn assemble_for_names(text: &[u8], module: &mut Module, tools: &Tools) -> Result<(), ReadError> {
    let reason = Damage::new("a ban or a count applies to its inline assembly");
    let mut assembled = assembler::read(text, &reason, tools).map_err(|error| match error {
        ReadError::Unassembled(_) | ReadError::Undecodable { .. } => ReadError::UnknownNames(Box::new(error)),
        other => other,
    })?;
    add_written_names(&mut assembled, module);
    module.opcodes = assembled.opcodes;
    module.functions = assembled.functions;
    module.tally = assembled.tally;
    module.expansion = assembled.expansion;
    Ok(())
}

/// llvm-mc respells some instructions, as `s_load_dword` to `s_load_b32`. A ban or a count may use either name.
fn add_written_names(assembled: &mut Module, written: &mut Module) {
    assembled.tally.set_as_written(std::mem::take(&mut written.tally));
    let indices: FxHashMap<&String, u32> = assembled.functions.iter().zip(0..).collect();
    for mut opcode in std::mem::take(&mut written.opcodes) {
        if assembled.opcodes.iter().any(|known| known.name == opcode.name) {
            continue;
        }
        for place in &mut opcode.uses {
            let name = place.function.map(|index| &written.functions[index as usize]);
            place.function = name.and_then(|name| indices.get(name).copied());
        }
        assembled.opcodes.push(opcode);
    }
}

/// For a text that hides nothing from the plain reader. Whether it is valid is for the validator to say.
fn assemble_if_valid(text: &[u8], tools: &Tools) -> Result<Option<Module<'static>>, ReadError> {
    match assembler::read(text, &Damage::new("it is not a compiler's output"), tools) {
        Err(ReadError::Unassembled(_)) => Ok(None),
        Err(ReadError::Undecodable { .. }) if has_no_disassembler(text) => Ok(None),
        answer => answer.map(Some),
    }
}

fn has_no_disassembler(text: &[u8]) -> bool {
    let id = target(text).unwrap_or_default();
    let processor = TargetId::parse(&id).processor;
    processor.starts_with("gfx6") || processor.starts_with("gfx7")
}

/// Gives each symbol the span of its label, or else of the first mention of its name.
fn point_at_symbols(text: &[u8], module: &mut Module) {
    let mut spans = FxHashMap::default();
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

/// The mnemonics of inline assembly in IR, each with its offset.
pub fn inline_opcodes(text: &[u8]) -> Vec<(Vec<u8>, usize)> {
    statements(text)
        .filter(Statement::is_instruction)
        .map(|statement| (statement.word.to_ascii_lowercase(), statement.start))
        .collect()
}
