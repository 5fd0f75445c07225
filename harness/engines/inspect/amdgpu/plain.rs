//! Reads assembly as a compiler writes it, one statement at a time and with no tool.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::code::CodeReader;
use super::flow::{CodeAddress, MachineInstruction};
use super::lines::{Statement, block_end, statements};
use super::metadata::Metadata;
use super::{is_from_compiler, target};
use crate::engines::inspect::module::{Format, Module, Symbol, SymbolBinding, SymbolKind};
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::read::Damage;
use crate::ground::diagnostic::Span;

/// What the statements so far say about one name.
#[derive(Default)]
struct SymbolFacts {
    is_defined: bool,
    is_global: bool,
    is_local: bool,
    is_weak: bool,
    is_hidden: bool,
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
    let mut code = CodeReader::default();
    let mut descriptors = Vec::new();
    let mut metadata = Metadata::default();
    let mut statements = statements(text);
    while let Some(statement) = statements.next() {
        if statement.is_label {
            let facts = symbols.entry(statement.word).or_default();
            facts.is_defined = true;
            facts.span = statement.span();
            let is_untyped_entry = facts.is_global && facts.kind.is_none() && code.is_between_functions();
            if facts.kind == Some(SymbolKind::Function) || is_untyped_entry {
                code.run_on_into(statement.word);
                code.begin_function(statement.word);
            } else {
                code.label(statement.word);
            }
        } else if let Some(end) = block_end(statement.word) {
            let start = statements.offset();
            let Some(block) = statements.block(end) else {
                return Err(Damage::at(statement.start, "the file ends inside this block"));
            };
            match statement.word {
                b".amdgpu_metadata" => metadata.add_yaml(block, start)?,
                b".amd_amdgpu_hsa_metadata" => metadata.add_version_2(block, start)?,
                b".amdhsa_kernel" => descriptors.push(statement),
                _ => {}
            }
        } else if statement.is_instruction() {
            code.instruction(instruction(statement), statement.span());
            note_references(statement, code.function(), &mut symbols);
        } else if matches!(statement.word, b".quad" | b".long") {
            note_references(statement, None, &mut symbols);
        } else {
            let mut names = statement.names().map(|(name, _)| name);
            match (statement.word, names.next()) {
                (b".size", Some(name)) => code.end_function_named(name),
                (b".amdgpu_hsa_kernel", Some(name)) => metadata.add_undescribed(&lossy(name), None),
                _ => {}
            }
            if let Some((alias, original)) = statement.alias() {
                code.alias(alias, original);
            }
            note_directive(statement, &mut symbols);
        }
    }
    if is_from_compiler(text) {
        check_complete(text, &descriptors, &metadata)?;
    }
    for (name, _) in descriptors.iter().filter_map(|descriptor| descriptor.names().next()) {
        metadata.add_undescribed(&lossy(name), None);
    }
    module.target = target(text);
    metadata.fill(&mut module);
    code.finish(&mut module);
    for (name, facts) in symbols {
        if facts.is_hidden && facts.is_defined && (facts.is_global || facts.is_weak) {
            module.hidden.insert(lossy(name));
        }
        module.symbols.extend(symbol(name, facts, &module.functions));
    }
    let symbols = &mut module.symbols;
    symbols.sort_by_key(|symbol| symbol.span.as_ref().map(|span| span.start));
    Ok(module)
}

fn instruction(statement: Statement<'_>) -> MachineInstruction<'_> {
    let mut instruction = MachineInstruction {
        mnemonic: statement.word,
        operands: statement.operands,
        address: None,
        target: None,
    };
    if instruction.is_relative_jump() {
        instruction.target = statement.names().last().map(|(name, _)| CodeAddress::Named(name));
    } else if instruction.is_scalar_addition() {
        instruction.target = added_address(statement);
    }
    instruction
}

/// Reads `f@rel32@lo+4`, `f@gotpcrel32@lo+4`, or the `(.LBB0_3-.Lpost_getpc0)` of a long branch.
fn added_address(statement: Statement<'_>) -> Option<CodeAddress<'_>> {
    let operands = statement.operands;
    let is_long_branch = operands.contains_str("-.Lpost_getpc");
    if !is_long_branch && !operands.contains(&b'@') {
        return None;
    }
    let names: Vec<_> = statement.names().map(|(name, _)| name).collect();
    match names[..] {
        [.., label, _] if is_long_branch => Some(CodeAddress::Named(label)),
        [.., name, b"rel32", b"lo"] | [.., name, b"rel64"] => Some(CodeAddress::Named(name)),
        [.., name, b"gotpcrel32", b"lo"] | [.., name, b"gotpcrel"] => Some(CodeAddress::InOffsetTable(name)),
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
        b".hidden" | b".internal" => |facts, _| facts.is_hidden = true,
        b".protected" => |facts, _| facts.is_hidden = false,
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

fn check_complete(text: &[u8], descriptors: &[Statement], metadata: &Metadata) -> Result<(), Damage> {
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
fn binding(facts: &SymbolFacts) -> Option<SymbolBinding> {
    if facts.is_lds {
        return Some(SymbolBinding::Supplied);
    }
    if !facts.is_defined {
        let is_needed = facts.is_used && !facts.is_weak;
        return Some(if is_needed {
            SymbolBinding::Undefined
        } else {
            SymbolBinding::Optional
        });
    }
    if facts.is_global || facts.is_weak {
        // The linker keeps a hidden symbol out of the table that the loader reads.
        return Some(if facts.is_hidden {
            SymbolBinding::Internal
        } else {
            SymbolBinding::Exported
        });
    }
    facts.kind.is_some().then_some(SymbolBinding::Internal)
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
