//! Runs llvm-mc on assembly that a compiler did not write, and reads the code object that it makes.

use std::path::Path;

use bstr::ByteSlice;

use super::lines::{Statement, statements};
use super::target_id::TargetId;
use super::{disassembly, doubts, target};
use crate::engines::inspect::module::{Format, Module, SymbolBinding, SymbolKind};
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::read::{Damage, ReadError, text_start};
use crate::engines::inspect::tools::Tools;
use crate::engines::inspect::{disassemblers, elf};
use crate::ground::lines::line_spans;
use crate::ground::process::{Command, trouble};

/// Assembly that names no target is read for the first of these that takes it.
const LIKELY_PROCESSORS: [&str; 9] = [
    "gfx90a", "gfx900", "gfx908", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx803",
];

/// llvm-mc only warns of this, and then assembles for another processor.
const UNKNOWN_PROCESSOR: &str = "is not a recognized processor";

/// The flags that make llvm-mc assemble `text` for the target `id`, such as `amdgcn-amd-amdhsa--gfx90a:xnack+`.
pub fn assembler_flags(id: &str, text: &[u8]) -> Vec<String> {
    flags_for_wave(id, text, is_wave64(text))
}

fn flags_for_wave(id: &str, text: &[u8], is_wave64: bool) -> Vec<String> {
    let id = TargetId::parse(id);
    let mut flags = vec![format!("-triple={}", id.triple), format!("-mcpu={}", id.processor)];
    flags.extend(id.features.iter().map(|feature| format!("-mattr={feature}")));
    if is_wave64 {
        flags.push("-mattr=+wavefrontsize64".to_owned());
    }
    // Before version 4 of the code object, no directive states the version.
    if statements(text).any(|statement| statement.word == b".hsa_code_object_version") {
        flags.push("--amdhsa-code-object-version=2".to_owned());
    } else if id.is_version_3 {
        flags.push("--amdhsa-code-object-version=3".to_owned());
    }
    flags.push("-filetype=obj".to_owned());
    flags
}

/// Whether the code is for waves of 64 lanes. The target does not say, and a module need have no kernel that does.
fn is_wave64(text: &[u8]) -> bool {
    if let Some(stated) = statements(text).find(|statement| statement.word == b".amdhsa_wavefront_size32") {
        return stated.operands.trim() == b"0";
    }
    // A mask of 64 lanes takes a pair of registers.
    if let Some(mask) = statements(text).find_map(written_mask) {
        return mask == b"vcc" || mask.starts_with(b"s[");
    }
    let names_pair = |statement: Statement| statement.names().any(|(name, _)| matches!(name, b"vcc" | b"exec"));
    statements(text).filter(Statement::is_instruction).any(names_pair)
}

/// The operand to which a comparison or a carry writes its mask of lanes.
fn written_mask(statement: Statement<'_>) -> Option<&[u8]> {
    let index = if statement.word.starts_with(b"v_cmp_") {
        0
    } else if statement.word.starts_with(b"v_") && statement.word.contains_str("_co_") {
        1
    } else {
        return None;
    };
    Some(statement.operands.split_str(",").nth(index)?.trim())
}

/// The processor or the version of the code object that llvm-mc does not know, if that is why it said this.
pub fn unknown_to_assembler(said: &str) -> Option<String> {
    let Some(rest) = said.lines().next()?.strip_prefix("'gfx") else {
        return dropped_version(said);
    };
    let (number, complaint) = rest.split_once("' ")?;
    if !complaint.starts_with(UNKNOWN_PROCESSOR) {
        return None;
    }
    Some(format!("gfx{number}"))
}

fn dropped_version(said: &str) -> Option<String> {
    let mut lines = said.lines().skip_while(|line| !line.contains("error: "));
    let complaint = lines.next()?;
    let quoted = lines.next()?.trim();
    let (directive, operand) = quoted.split_once(' ')?;
    let version = match directive {
        ".hsa_code_object_version" if complaint.ends_with("unknown directive") => 2,
        ".amdgcn_target" if TargetId::parse(operand).is_version_3 && complaint.contains("does not match") => 3,
        _ => return None,
    };
    Some(format!("version {version} of the code object"))
}

/// `reason` says why llvm-mc is needed.
pub fn read(text: &[u8], reason: &Damage, tools: &Tools) -> Result<Module<'static>, ReadError> {
    let named = target(text);
    let object = assemble(text, named.as_deref(), reason, tools)?;
    let format = Format::AmdgpuAssembly;
    let mut module = elf::read(&object).map_err(|damage| damage.of(format))?;
    let listing = disassemblers::amdgpu(format, &object, &["--line-numbers", "--disassemble-zeroes"], tools)?;

    // llvm-mc numbers the lines of an included file as if they were the main file's.
    let has_own_lines = !statements(text).any(|statement| statement.word.eq_ignore_ascii_case(b".include"));
    let source = if has_own_lines { text } else { b"" };
    // Labels and the assembler's variables are no symbols to a user.
    let symbols = &mut module.symbols;
    symbols.retain(|symbol| symbol.binding != SymbolBinding::Internal || symbol.kind != SymbolKind::Unknown);
    disassembly::read(&listing, source, &mut module);
    module.expansion = Some(disassembly::expansion(&listing, source));
    module.format = format;
    // The version of the code object is llvm-mc's choice.
    module.version = None;
    if let Some(id) = named {
        module.architecture = Some(TargetId::parse(&id).processor.to_owned());
        module.target = Some(id);
    }
    Ok(module)
}

fn assemble(text: &[u8], named: Option<&str>, reason: &Damage, tools: &Tools) -> Result<Vec<u8>, ReadError> {
    let targets = match named {
        Some(id) => vec![id.to_owned()],
        None => likely_targets(text)?,
    };
    let guess = is_wave64(text);
    let mut first_refusal = None;
    // An old llvm-mc may come first in the search path, and a macro may hide the size of a wave.
    for program in tools.find_llvm("llvm-mc") {
        for is_wave64 in [guess, !guess] {
            for id in &targets {
                match run(&program, flags_for_wave(id, text, is_wave64), text, tools) {
                    Err(refusal @ ReadError::Unassembled(_)) => first_refusal.get_or_insert(refusal),
                    answer => return answer,
                };
            }
        }
    }
    let missing = || ReadError::NoAssembler(reason.clone());
    Err(first_refusal.unwrap_or_else(missing))
}

fn likely_targets(text: &[u8]) -> Result<Vec<String>, ReadError> {
    if let Some(offset) = doubts::dependence_on_target(text) {
        let cause = "what this means depends on the processor, and no `.amdgcn_target` names one";
        return Err(ReadError::Unassembled(Damage::at(offset, cause)));
    }
    let ids = LIKELY_PROCESSORS.map(|processor| format!("amdgcn-amd-amdhsa--{processor}"));
    Ok(ids.into())
}

fn run(program: &Path, flags: Vec<String>, text: &[u8], tools: &Tools) -> Result<Vec<u8>, ReadError> {
    // With `-g` each instruction has its line.
    let mut command = Command::new(program).args(flags).args(["-g", "-o", "-", "-"]);
    command.folder = tools.working_folder.clone();
    let finished = tools.output(&command, &text[text_start(text)..])?;
    let said = lossy(&finished.stderr);
    let is_ignorant = said.contains(UNKNOWN_PROCESSOR);
    if finished.status.success() && !is_ignorant && elf::format(&finished.stdout) == Format::AmdgpuCodeObject {
        return Ok(finished.stdout);
    }
    let is_complaint = |line: &&str| line.contains("error:") || line.contains(UNKNOWN_PROCESSOR);
    let complaint = said.lines().find(is_complaint);
    match complaint {
        Some(line) if is_ignorant || !trouble::prevented_an_answer(finished.status, &finished.stderr) => {
            Err(ReadError::Unassembled(refusal(line, &said, text)))
        }
        _ => Err(ReadError::BrokenAssembler(format!(
            "{} made no code object, and ended with {}: {}",
            program.display(),
            finished.status,
            said.lines().next().unwrap_or("it printed nothing")
        ))),
    }
}

/// An error inside a macro has no line of the file, and a later note gives that of the macro's use.
fn refusal(complaint: &str, said: &str, text: &[u8]) -> Damage {
    let cause = complaint.split_once("error: ").map_or(complaint, |(_, cause)| cause);
    let mut from_complaint = said.lines().skip_while(|line| *line != complaint);
    let number = from_complaint.find_map(|line| {
        let (number, _) = line.strip_prefix("<stdin>:")?.split_once(':')?;
        number.parse::<usize>().ok()
    });
    let line = number.and_then(|number| line_spans(text).nth(number.checked_sub(1)?));
    Damage {
        cause: format!("llvm-mc says: {cause}"),
        offset: line.map(|line| line.end - text[line].trim_ascii_start().len()),
    }
}
