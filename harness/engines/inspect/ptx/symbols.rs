//! Collects the symbols, kernels and opcodes of a PTX module from the parser's events. May depend on the rest of
//! `inspect`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::event::{Extent, PtxDeclaration, PtxEvent};
use super::parameters::parameter;
use super::{is_system_call, parser};
use crate::engines::inspect::module::{Format, Module, Symbol, SymbolBinding, SymbolKind};
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::opcodes::OpcodeIndex;
use crate::engines::inspect::read::Damage;
use crate::ground::diagnostic::Span;
use crate::ground::kernel::Kernel;

pub fn read(text: &[u8]) -> Result<Module<'static>, Damage> {
    let mut reader = SymbolReader {
        text,
        module: Module::new(Format::Ptx),
        by_name: FxHashMap::default(),
        promised: FxHashMap::default(),
        static_shared: FxHashSet::default(),
        opcodes: OpcodeIndex::default(),
        function: None,
        is_opencl: false,
        pointer_size: 4,
    };
    parser::parse(text, |event| reader.take(event))?;
    let mut module = reader.module;
    let target = module.target.as_deref().unwrap_or_default();
    let architecture = target.strip_prefix("sm_").or(target.strip_prefix("compute_"));
    if architecture.is_none_or(|number| number.len() < 2) {
        return Err(Damage::new("there is no `.target` that names an architecture"));
    }
    module.architecture = module.target.clone();
    module.opcodes = reader.opcodes.finish(false).collect();
    Ok(module)
}

struct SymbolReader<'a> {
    text: &'a [u8],
    module: Module<'static>,
    /// Indices into the module's symbols.
    by_name: FxHashMap<&'a [u8], usize>,
    /// The binding that a declared function has once `.alias` defines it.
    promised: FxHashMap<&'a [u8], SymbolBinding>,
    /// The symbols that are shared variables of a fixed size.
    static_shared: FxHashSet<usize>,
    opcodes: OpcodeIndex,
    function: Option<usize>,
    is_opencl: bool,
    pointer_size: u64,
}

impl SymbolReader<'_> {
    #[inline]
    fn take(&mut self, event: PtxEvent) {
        match event {
            PtxEvent::Instruction { opcode, spelling, .. } => {
                self.opcodes.record(&spelling, self.function, opcode);
                self.module.tally.count(&spelling);
            }
            PtxEvent::Reference(name) => self.operand(name),
            PtxEvent::Label(name) | PtxEvent::DebugName(name) => self.check_identifier(name),
            PtxEvent::LocalVariable(declared) => self.check_identifier(declared.name),
            PtxEvent::ScopeStart | PtxEvent::ScopeEnd | PtxEvent::Annotation(_) => {}
            PtxEvent::Setting { directive, value } => self.setting(directive, value),
            PtxEvent::Function {
                declared,
                parameters,
                has_body,
                ..
            } => self.function(&declared, &parameters, has_body),
            PtxEvent::FunctionEnd => {
                self.function = None;
                self.module.tally.end_function();
            }
            PtxEvent::Variable(declared) => {
                let binding = variable_binding(&declared);
                if declared.has(b"shared") && binding != SymbolBinding::Supplied {
                    let known = self.by_name.get(&self.text[declared.name.clone()]);
                    self.static_shared
                        .insert(known.copied().unwrap_or(self.module.symbols.len()));
                }
                self.declare(declared.name, SymbolKind::Variable, binding);
            }
            PtxEvent::Alias { alias, function } => {
                let name = &self.text[alias.clone()];
                let binding = self.promised.get(name).copied().unwrap_or(SymbolBinding::Internal);
                self.module
                    .tally
                    .alias(&lossy(name), &lossy(&self.text[function.clone()]));
                self.declare(alias, SymbolKind::Function, binding);
                self.refer(function);
            }
            PtxEvent::IndirectCall => self.module.tally.call_unknown(),
            PtxEvent::Callee(name) => {
                // LLVM calls some library functions without declaring them.
                if !self.by_name.contains_key(&self.text[name.clone()]) {
                    self.declare(name.clone(), SymbolKind::Function, SymbolBinding::Undefined);
                }
                self.module.tally.call(&self.text[name.clone()]);
                self.refer(name);
            }
        }
    }

    fn setting(&mut self, directive: &[u8], value: &[u8]) {
        if directive == b".version" {
            self.module.version = Some(lossy(value));
        } else if value == b"texmode_independent" {
            self.is_opencl = true;
        } else if directive == b".target" {
            self.module.target.get_or_insert(lossy(value));
        } else {
            self.pointer_size = if value == b"64" { 8 } else { 4 };
        }
    }

    fn function(&mut self, declared: &PtxDeclaration, parameters: &[PtxDeclaration], has_body: bool) {
        let name = lossy(&self.text[declared.name.clone()]);
        let binding = match (has_body, declared.has(b"extern")) {
            // For OpenCL, LLVM writes no linkage at all, and the driver finds every kernel.
            (true, _) if self.is_opencl && declared.has(b"entry") => SymbolBinding::Exported,
            (true, _) => defined(declared),
            (false, true) if is_system_call(&name) => SymbolBinding::Supplied,
            (false, true) => SymbolBinding::Optional,
            (false, false) => SymbolBinding::Undefined,
        };
        self.declare(declared.name.clone(), SymbolKind::Function, binding);
        if !has_body {
            self.promised
                .insert(&self.text[declared.name.clone()], defined(declared));
            return;
        }
        // Parameters are named after their function, so a bad name is reported for the function only.
        if is_identifier(name.as_bytes()) {
            for parameter in parameters {
                self.check_identifier(parameter.name.clone());
            }
        }
        if declared.has(b"entry") {
            let parameters = parameters
                .iter()
                .map(|declared| parameter(declared, self.pointer_size))
                .collect();
            self.module.kernels.push(Kernel {
                name: name.clone(),
                parameters,
            });
        }
        self.function = Some(self.module.functions.len());
        self.module.tally.begin_function(&name);
        self.module.functions.push(name);
    }

    fn declare(&mut self, span: Span, kind: SymbolKind, binding: SymbolBinding) {
        let name = &self.text[span.clone()];
        let index = *self.by_name.entry(name).or_insert(self.module.symbols.len());
        match self.module.symbols.get_mut(index) {
            Some(symbol) if matches!(binding, SymbolBinding::Exported | SymbolBinding::Internal) => {
                symbol.binding = binding;
                symbol.span = Some(span);
            }
            Some(_) => {}
            None => {
                let symbol = Symbol::new(lossy(name), kind, binding, Some(span.clone()));
                self.module.symbols.push(symbol);
                self.check_identifier(span);
            }
        }
    }

    fn operand(&mut self, name: Span) {
        let Some(index) = self.refer(name) else { return };
        let symbol = &self.module.symbols[index];
        if symbol.kind == SymbolKind::Function {
            self.module.tally.take_address(&symbol.name);
        } else if self.static_shared.contains(&index) {
            self.module.tally.use_module_shared();
        }
    }

    /// Returns the index of the symbol, if the name is one of the module's.
    fn refer(&mut self, name: Span) -> Option<usize> {
        let index = *self.by_name.get(&self.text[name])?;
        let symbol = &mut self.module.symbols[index];
        if matches!(symbol.binding, SymbolBinding::Optional | SymbolBinding::Undefined) && symbol.user.is_none() {
            symbol.binding = SymbolBinding::Undefined;
            symbol.user = self.function.map(|function| self.module.functions[function].clone());
        }
        Some(index)
    }

    fn check_identifier(&mut self, name: Span) {
        if !is_identifier(&self.text[name.clone()]) {
            self.module.invalid_identifiers.push(name);
        }
    }
}

fn variable_binding(declared: &PtxDeclaration) -> SymbolBinding {
    if !declared.has(b"extern") {
        return defined(declared);
    }
    let is_dynamic_shared = declared.has(b"shared") && declared.extent == Extent::Unsized;
    if is_dynamic_shared {
        SymbolBinding::Supplied
    } else {
        SymbolBinding::Undefined
    }
}

fn defined(declared: &PtxDeclaration) -> SymbolBinding {
    let is_visible = declared
        .directives()
        .any(|directive| matches!(directive, b"visible" | b"weak" | b"common"));
    if is_visible {
        SymbolBinding::Exported
    } else {
        SymbolBinding::Internal
    }
}

fn is_identifier(name: &[u8]) -> bool {
    let follows = |rest: &[u8]| {
        rest.iter()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$'))
    };
    match name {
        [b'a'..=b'z' | b'A'..=b'Z', rest @ ..] => follows(rest),
        [b'_' | b'$' | b'%', rest @ ..] => !rest.is_empty() && follows(rest),
        _ => false,
    }
}
