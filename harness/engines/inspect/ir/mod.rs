//! Reads LLVM IR as text, with typed or opaque pointers. It follows the top level closely, and in a body looks
//! only for opcodes, intrinsics and inline assembly.

mod finish;
mod lexer;
mod metadata;
mod types;

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use self::lexer::{IrLexer, IrToken};
use self::metadata::IrMetadata;
use self::types::Types;
use super::module::{Format, Module, Symbol, SymbolBinding, SymbolKind};
use super::names::lossy;
use super::opcodes::OpcodeIndex;
use super::read::{Damage, text_start};

const KERNEL_CONVENTIONS: [&[u8]; 3] = [b"ptx_kernel", b"amdgpu_kernel", b"spir_kernel"];

/// The same conventions by their numbers, as in `cc 71`.
const KERNEL_NUMBERS: [&[u8]; 3] = [b"71", AMDGPU_KERNEL_NUMBER, b"76"];
const AMDGPU_KERNEL_NUMBER: &[u8] = b"91";

pub fn is_ir(text: &[u8]) -> bool {
    if text[text_start(text)..].starts_with(b"; ModuleID = ") {
        return true;
    }
    let Ok(opening) = first_tokens(text) else { return false };
    matches!(
        opening,
        [b"define" | b"declare", ..]
            | [b"source_filename" | [b'@' | b'!' | b'$', ..], b"=", _]
            | [b"target", b"triple" | b"datalayout", _]
            | [b"module", b"asm", _]
            | [[b'%', ..], b"=", b"type"]
    )
}

fn first_tokens(text: &[u8]) -> Result<[&[u8]; 3], Damage> {
    let mut lexer = IrLexer::new(text, text_start(text))?;
    let first = lexer.advance()?;
    let second = lexer.advance()?;
    Ok([first.text, second.text, lexer.next.text])
}

pub fn read(text: &[u8]) -> Result<Module<'static>, Damage> {
    let mut reader = IrReader {
        lexer: IrLexer::new(text, text_start(text))?,
        module: Module::new(Format::LlvmIr),
        types: Types::new(text),
        statement: 0,
        definitions: Vec::new(),
        has_amdgpu_kernel: false,
        opcodes: OpcodeIndex::default(),
        assembly: Vec::new(),
        module_assembly: Vec::new(),
        defined: FxHashSet::default(),
        used: FxHashMap::default(),
        metadata: IrMetadata {
            text,
            starts: FxHashMap::default(),
        },
    };
    while !reader.lexer.next.text.is_empty() {
        reader.top_level()?;
    }
    reader.finish()
}

/// A global's or a metadata node's sigil and name.
type Name<'a> = (u8, Cow<'a, [u8]>);

struct FunctionDefinition<'a> {
    name: IrToken<'a>,
    parameters_start: usize,
    has_kernel_convention: bool,
}

struct IrReader<'a> {
    lexer: IrLexer<'a>,
    module: Module<'static>,
    types: Types<'a>,
    /// Where the top-level statement in hand starts.
    statement: usize,
    definitions: Vec<FunctionDefinition<'a>>,
    has_amdgpu_kernel: bool,
    opcodes: OpcodeIndex,
    /// Each string of inline assembly, with its function.
    assembly: Vec<(IrToken<'a>, usize)>,
    /// The string of each `module asm`, which is one line.
    module_assembly: Vec<IrToken<'a>>,
    defined: FxHashSet<Name<'a>>,
    /// The first use of each name, and the function that it is in.
    used: FxHashMap<Name<'a>, (usize, Option<usize>)>,
    metadata: IrMetadata<'a>,
}

impl<'a> IrReader<'a> {
    /// The next token of a statement that cannot end here.
    fn take(&mut self, function: Option<usize>) -> Result<IrToken<'a>, Damage> {
        let token = self.lexer.advance()?;
        match token.text {
            [] => return Err(Damage::at(self.statement, "the file ends inside this definition")),
            [sigil @ b'@', ..] | [sigil @ b'!', b'0'..=b'9', ..] => {
                self.used
                    .entry((*sigil, token.value()))
                    .or_insert((token.start, function));
            }
            b"\"target-cpu\"" if self.module.architecture.is_none() && self.lexer.eat(b"=")? => {
                self.module.architecture = Some(lossy(&self.lexer.next.value()));
            }
            _ => {}
        }
        Ok(token)
    }

    /// Takes one token, and if it opens a bracket, all up to the closing one.
    fn group(&mut self) -> Result<IrToken<'a>, Damage> {
        let first = self.take(None)?;
        let mut depth = first.nesting();
        while depth > 0 {
            depth += self.take(None)?.nesting();
        }
        if depth < 0 {
            Err(Damage::at(first.start, "this bracket closes nothing"))
        } else {
            Ok(first)
        }
    }

    fn top_level(&mut self) -> Result<(), Damage> {
        self.statement = self.lexer.next.start;
        let first = self.lexer.advance()?;
        match first.text {
            b"define" | b"declare" => self.function(first.text == b"define")?,
            b"target" => self.target()?,
            [b'%', ..] if self.lexer.eat(b"=")? && self.lexer.eat(b"type")? => {
                self.types.definitions.insert(first.value(), self.lexer.next.start);
                self.group()?;
            }
            [b'@', ..] if self.lexer.eat(b"=")? => self.global(first)?,
            [b'!', ..] if self.lexer.eat(b"=")? => {
                self.defined.insert((b'!', first.value()));
                if self.lexer.next.text == b"!{" {
                    self.metadata.starts.insert(first.text, self.lexer.next.span().end);
                }
                self.group()?;
            }
            b"module" if self.lexer.eat(b"asm")? => {
                let string = self.group()?;
                self.module_assembly.push(string);
            }
            [b'$' | b'^', ..]
            | b"source_filename"
            | b"module"
            | b"attributes"
            | b"uselistorder"
            | b"uselistorder_bb" => {
                self.group()?;
            }
            _ => return Err(Damage::at(first.start, "no definition or declaration starts like this")),
        }
        while !self.is_at_statement()? {
            self.group()?;
        }
        Ok(())
    }

    /// Reads the rest of `target triple = "..."` or `target datalayout = "..."`.
    fn target(&mut self) -> Result<(), Damage> {
        let key = self.take(None)?;
        let _equals = self.take(None)?;
        let value = lossy(&self.take(None)?.value());
        if key.text == b"triple" {
            self.types.triple = value;
        } else {
            self.types.data_layout = value;
        }
        Ok(())
    }

    /// Line breaks mean nothing to LLVM, but a line that is not indented is taken to start a statement.
    fn is_at_statement(&self) -> Result<bool, Damage> {
        let next = self.lexer.next;
        Ok(match next.text {
            b"" | b"define" | b"declare" | b"attributes" | b"source_filename" | b"module" => true,
            b"target" => next.opens_line,
            [b'@' | b'%' | b'!' | b'$' | b'^', ..] => IrLexer::new(self.types.text, next.span().end)?.next.text == b"=",
            [b'a'..=b'z' | b'A'..=b'Z', ..] => self.types.text[..next.start].ends_with(b"\n"),
            _ => false,
        })
    }

    fn global(&mut self, name: IrToken<'a>) -> Result<(), Damage> {
        let mut binding = SymbolBinding::Exported;
        let mut is_shared = false;
        let mut is_hidden = false;
        let kind = loop {
            let word = self.take(None)?;
            match word.text {
                b"global" | b"constant" => break SymbolKind::Variable,
                b"alias" | b"ifunc" => break SymbolKind::Unknown,
                b"hidden" => is_hidden = true,
                b"external" => binding = SymbolBinding::Undefined,
                // Shared memory is `addrspace(3)`.
                b"(" => is_shared |= self.lexer.next.text == b"3",
                _ => binding = linkage(word).unwrap_or(binding),
            }
        };
        self.group()?;
        // The size of external shared memory is given at launch.
        if is_shared && binding == SymbolBinding::Undefined {
            binding = SymbolBinding::Supplied;
        }
        self.declare(name, kind, binding, is_hidden);
        Ok(())
    }

    fn declare(&mut self, token: IrToken<'a>, kind: SymbolKind, binding: SymbolBinding, is_hidden: bool) {
        let name = token.value();
        if !name.starts_with(b"llvm.") {
            // A leading 1 tells the backend to add no prefix.
            let symbol = lossy(name.strip_prefix(b"\x01").unwrap_or(&name));
            if is_hidden && binding == SymbolBinding::Exported {
                self.module.hidden.insert(symbol.clone());
            }
            self.module
                .symbols
                .push(Symbol::new(symbol, kind, binding, Some(token.span())));
        }
        self.defined.insert((b'@', name));
    }

    fn function(&mut self, has_body: bool) -> Result<(), Damage> {
        let mut binding = if has_body {
            SymbolBinding::Exported
        } else {
            SymbolBinding::Undefined
        };
        let mut has_kernel_convention = false;
        let mut is_amdgpu_kernel = false;
        let mut is_hidden = false;
        while !self.lexer.next.text.starts_with(b"@") {
            let word = self.group()?;
            binding = linkage(word).unwrap_or(binding);
            has_kernel_convention |= is_kernel_convention(word, self.lexer.next);
            is_amdgpu_kernel |= word.text == b"amdgpu_kernel" || word.text == AMDGPU_KERNEL_NUMBER;
            is_hidden |= word.text == b"hidden";
        }
        self.has_amdgpu_kernel |= is_amdgpu_kernel;
        let name = self.lexer.advance()?;
        self.declare(name, SymbolKind::Function, binding, is_hidden);
        let parameters = self.group()?;
        if parameters.text != b"(" {
            return Err(Damage::at(parameters.start, "expected the function's parameters"));
        }
        if !has_body {
            return Ok(());
        }
        while self.lexer.next.text != b"{" {
            if matches!(self.group()?.text, b"prefix" | b"prologue") && self.group()?.nesting() > 0 {
                self.group()?;
            }
        }
        self.definitions.push(FunctionDefinition {
            name,
            parameters_start: parameters.span().end,
            has_kernel_convention,
        });
        self.module.functions.push(lossy(&name.value()));
        self.body(self.definitions.len() - 1)
    }

    fn body(&mut self, function: usize) -> Result<(), Damage> {
        let mut depth = 0;
        let mut previous = IrToken::default();
        let mut awaits_assembly = false;
        loop {
            let token = self.take(Some(function))?;
            let leads = token.opens_line || matches!(previous.text, b"=" | b":" | b"tail" | b"musttail" | b"notail");
            match token.text {
                b"asm" => awaits_assembly = true,
                [b'"', ..] if awaits_assembly => {
                    awaits_assembly = false;
                    self.assembly.push((token, function));
                }
                [b'@', name @ ..] if name.starts_with(b"llvm.") => {
                    self.opcodes.record(name, Some(function), token.span())
                }
                [b'a'..=b'z', ..] if leads && depth == 1 && self.lexer.next.text != b":" => {
                    self.opcodes.record(token.text, Some(function), token.span());
                }
                _ => {}
            }
            depth += token.nesting();
            if depth == 0 {
                return Ok(());
            }
            previous = token;
        }
    }
}

fn is_kernel_convention(word: IrToken, next: IrToken) -> bool {
    KERNEL_CONVENTIONS.contains(&word.text) || (word.text == b"cc" && KERNEL_NUMBERS.contains(&next.text))
}

fn linkage(word: IrToken) -> Option<SymbolBinding> {
    match word.text {
        b"private" | b"internal" => Some(SymbolBinding::Internal),
        b"available_externally" => Some(SymbolBinding::Undefined),
        b"extern_weak" => Some(SymbolBinding::Optional),
        _ => None,
    }
}
