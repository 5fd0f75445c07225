//! Reads AMDGPU assembly, and the metadata that it shares with code objects.

mod lines;
pub mod metadata;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use self::lines::{Statement, statements};
use super::module::{Binding, Format, Module, Symbol, SymbolKind};
use super::names::lossy;
use super::opcodes::{Opcode, OpcodeIndex};
use super::read::Damage;
use crate::ground::diagnostic::Span;

const TARGET_DIRECTIVES: [&[u8]; 2] = [b".amdgcn_target", b".amd_amdgpu_isa"];

/// A target id, such as `amdgcn-amd-amdhsa--gfx90a:xnack+`, in the parts that LLVM's tools take.
pub struct TargetId<'a> {
    pub triple: &'a str,
    pub processor: &'a str,
    /// Spelt like `+xnack`.
    pub features: Vec<String>,
}

impl<'a> TargetId<'a> {
    pub fn parse(id: &'a str) -> Self {
        let mut parts = id.split(':');
        let head = parts.next().unwrap_or(id);
        // A triple has four parts here, and a processor such as `gfx9-generic` has dashes of its own.
        let (triple, processor) = match head.match_indices('-').nth(3) {
            Some((dash, _)) => (&head[..dash], &head[dash + 1..]),
            None => (head, ""),
        };
        let feature = |part: &str| match part.strip_suffix('-') {
            Some(name) => format!("-{name}"),
            None => format!("+{}", part.trim_end_matches('+')),
        };
        // Version 3 of the code object writes `gfx900+xnack`.
        let mut old_parts = processor.split('+');
        let processor = old_parts.next().unwrap_or(processor);
        Self {
            triple: triple.trim_end_matches('-'),
            processor,
            features: old_parts.chain(parts).map(feature).collect(),
        }
    }
}

pub fn is_assembly(text: &[u8]) -> bool {
    let marks = |statement: Statement| {
        TARGET_DIRECTIVES.contains(&statement.word)
            || statement.word.starts_with(b".hsa_code_object")
            || (statement.word == b".section" && statement.operands.trim_start().starts_with(b".AMDGPU."))
    };
    statements(text).any(marks)
}

pub fn target(text: &[u8]) -> Option<String> {
    let statement = statements(text).find(|statement| TARGET_DIRECTIVES.contains(&statement.word))?;
    Some(lossy(statement.names().next()?.0))
}

/// Whether the code is for waves of 64 lanes. The target does not say, and a module need have no kernel that does.
pub fn is_wave64(text: &[u8]) -> bool {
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

pub fn inline_opcodes(text: &[u8]) -> Vec<Vec<u8>> {
    statements(text)
        .filter(Statement::is_instruction)
        .map(|statement| statement.word.to_vec())
        .collect()
}

/// The functions and opcodes in the output of `llvm-objdump`, where a function opens with `<name>:`.
pub fn disassembled_opcodes(text: &[u8]) -> (Vec<String>, Vec<Opcode>) {
    let mut functions = Vec::new();
    let mut opcodes = OpcodeIndex::default();
    for statement in statements(text) {
        match statement.word {
            [b'<', name @ .., b'>'] if statement.is_label => functions.push(lossy(name)),
            word if statement.is_instruction() && !functions.is_empty() => {
                opcodes.record(word, Some(functions.len() - 1), statement.span());
            }
            _ => {}
        }
    }
    (functions, opcodes.finish(false).collect())
}

/// What the statements so far say about one name.
#[derive(Default)]
struct SymbolFacts {
    is_defined: bool,
    is_global: bool,
    is_local: bool,
    is_weak: bool,
    /// Shared memory, which the loader lays out.
    is_lds: bool,
    is_used: bool,
    kind: Option<SymbolKind>,
    user: Option<usize>,
    span: Span,
}

pub fn read(text: &[u8]) -> Result<Module<'static>, Damage> {
    let mut module = Module::new(Format::AmdgpuAssembly);
    let mut symbols: FxHashMap<&[u8], SymbolFacts> = FxHashMap::default();
    let mut opcodes = OpcodeIndex::default();
    let mut function = None;
    let mut descriptors = Vec::new();
    let mut metadata = metadata::Metadata::default();
    let mut statements = statements(text);
    while let Some(statement) = statements.next() {
        let ends_inside = || Damage::at(statement.start, "the file ends inside this block");
        if statement.is_label {
            let facts = symbols.entry(statement.word).or_default();
            facts.is_defined = true;
            facts.span = statement.span();
            if facts.kind == Some(SymbolKind::Function) || (facts.is_global && facts.kind.is_none()) {
                function = Some(module.functions.len());
                module.functions.push(lossy(statement.word));
            }
        } else if statement.word == b".amdgpu_metadata" {
            let yaml = statements.block(b".end_amdgpu_metadata").ok_or_else(ends_inside)?;
            metadata = metadata::from_yaml(yaml);
        } else if let Some(end) = block_end(statement.word) {
            if statement.word == b".amdhsa_kernel" {
                descriptors.push(statement);
            }
            statements.block(end).ok_or_else(ends_inside)?;
        } else if statement.is_instruction() {
            opcodes.record(statement.word, function, statement.span());
            note_references(statement, function, &mut symbols);
        } else if matches!(statement.word, b".quad" | b".long") {
            note_references(statement, None, &mut symbols);
        } else {
            note_directive(statement, &mut symbols);
        }
    }
    check_complete(text, &descriptors, &metadata)?;
    module.target = target(text);
    metadata.fill(&mut module);
    module.symbols = symbols
        .into_iter()
        .filter_map(|(name, facts)| symbol(name, facts, &module.functions))
        .collect();
    module
        .symbols
        .sort_by_key(|symbol| symbol.span.as_ref().map(|span| span.start));
    module.opcodes = opcodes.finish(false).collect();
    Ok(module)
}

/// The directive that closes a block that holds no instructions.
fn block_end(directive: &[u8]) -> Option<&'static [u8]> {
    match directive {
        b".amdhsa_kernel" => Some(b".end_amdhsa_kernel"),
        b".amd_kernel_code_t" => Some(b".end_amd_kernel_code_t"),
        b".amdgpu_pal_metadata" => Some(b".end_amdgpu_pal_metadata"),
        b".amd_amdgpu_hsa_metadata" => Some(b".end_amd_amdgpu_hsa_metadata"),
        _ => None,
    }
}

fn note_references<'a>(statement: Statement<'a>, user: Option<usize>, symbols: &mut FxHashMap<&'a [u8], SymbolFacts>) {
    for (name, span) in statement.references() {
        let facts = symbols.entry(name).or_default();
        if !facts.is_used && !facts.is_defined {
            facts.user = user;
            facts.span = span;
        }
        facts.is_used = true;
    }
}

fn note_directive<'a>(statement: Statement<'a>, symbols: &mut FxHashMap<&'a [u8], SymbolFacts>) {
    let note: fn(&mut SymbolFacts, &[u8]) = match statement.word {
        b".globl" | b".global" => |facts, _| facts.is_global = true,
        b".weak" => |facts, _| facts.is_weak = true,
        b".hidden" | b".protected" => |_, _| {},
        b".set" | b".equ" | b".lcomm" | b"=" | b".section" => |facts, _| facts.is_defined = true,
        b".comm" => |facts, _| {
            facts.is_defined = true;
            facts.is_global = !facts.is_local;
        },
        b".local" => |facts, _| facts.is_local = true,
        b".amdgpu_lds" => |facts, _| facts.is_lds = true,
        b".type" => |facts, operands| {
            let is_function = operands.trim_end().ends_with(b"function");
            facts.kind = Some(if is_function {
                SymbolKind::Function
            } else {
                SymbolKind::Variable
            });
        },
        _ => return,
    };
    if let Some((name, span)) = statement.names().next() {
        let facts = symbols.entry(name).or_insert_with(|| SymbolFacts {
            span,
            ..SymbolFacts::default()
        });
        note(facts, statement.operands);
    }
}

fn check_complete(text: &[u8], descriptors: &[Statement], metadata: &metadata::Metadata) -> Result<(), Damage> {
    if let Some(begin) = text.rfind(b"; -- Begin function")
        && text[begin..].find(b"; -- End function").is_none()
    {
        return Err(Damage::at(begin, "the file ends inside this function"));
    }
    match descriptors.first() {
        Some(kernel) if metadata.is_empty() => Err(Damage::at(kernel.start, "no metadata describes this kernel")),
        _ => Ok(()),
    }
}

/// `None` for labels, sections and the assembler's own variables, which are defined but have no type.
fn binding(facts: &SymbolFacts) -> Option<Binding> {
    if facts.is_lds {
        return Some(Binding::Supplied);
    }
    if !facts.is_defined {
        let is_needed = facts.is_used && !facts.is_weak;
        return Some(if is_needed {
            Binding::Undefined
        } else {
            Binding::Optional
        });
    }
    if facts.is_global || facts.is_weak {
        return Some(Binding::Exported);
    }
    facts.kind.is_some().then_some(Binding::Internal)
}

fn symbol(name: &[u8], facts: SymbolFacts, functions: &[String]) -> Option<Symbol> {
    let binding = binding(&facts)?;
    Some(Symbol {
        name: lossy(name),
        kind: facts.kind.unwrap_or(SymbolKind::Unknown),
        binding,
        span: Some(facts.span),
        user: facts.user.map(|function| functions[function].clone()),
    })
}
