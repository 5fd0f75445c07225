//! Reads PTX. What counts as undefined follows a full run of ptxas.

mod event;
mod lexer;
mod outline;
mod parser;

use rustc_hash::FxHashMap;

use self::event::{Declared, Event, Extent};
pub(super) use self::lexer::string_length;
pub(super) use self::outline::inline_opcodes;
pub use self::outline::{Function, Instruction, outline};
use super::module::{Binding, Format, Module, Symbol, SymbolKind};
use super::names::lossy;
use super::opcodes::OpcodeIndex;
use super::read::Damage;
use crate::ground::diagnostic::Span;
use crate::ground::kernel::{Kernel, Parameter, ParameterKind};

/// Whether the CUDA driver defines a function of this name for every module.
pub(super) fn is_system_call(name: &str) -> bool {
    let is_device_runtime = name
        .strip_prefix("cnp")
        .is_some_and(|rest| rest.starts_with(char::is_uppercase));
    is_device_runtime
        || name.starts_with("__cuda_syscall")
        || matches!(
            name,
            "vprintf" | "vfprintf" | "malloc" | "free" | "__assertfail" | "__profile" | "cudaGraphLaunch"
        )
}

pub(super) fn is_ptx(text: &[u8]) -> bool {
    lexer::Lexer::new(text).is_ok_and(|lexer| lexer.next.text == b".version")
}

/// The first value of `.target`, found without reading the rest of the module.
pub(super) fn target(text: &[u8]) -> Option<String> {
    let mut lexer = lexer::Lexer::new(text).ok()?;
    while !lexer.is_done() {
        if lexer.advance().ok()?.text == b".target" {
            return Some(lossy(lexer.next.text));
        }
    }
    None
}

pub(super) fn read(text: &[u8]) -> Result<Module<'static>, Damage> {
    let mut reader = Reader {
        text,
        module: Module::new(Format::Ptx),
        by_name: FxHashMap::default(),
        promised: FxHashMap::default(),
        opcodes: OpcodeIndex::default(),
        function: None,
        is_opencl: false,
        pointer_size: 4,
    };
    parser::parse(text, |event| reader.take(event))?;
    let mut module = reader.module;
    let architecture = module
        .target
        .as_deref()
        .and_then(|name| name.strip_prefix("sm_").or(name.strip_prefix("compute_")));
    if architecture.is_none_or(|number| number.len() < 2) {
        return Err(Damage::new("there is no `.target` that names an architecture"));
    }
    module.architecture = module.target.clone();
    module.opcodes = reader.opcodes.finish(false).collect();
    Ok(module)
}

struct Reader<'a> {
    text: &'a [u8],
    module: Module<'static>,
    /// Indices into the module's symbols.
    by_name: FxHashMap<&'a [u8], usize>,
    /// The binding that a declared function has once `.alias` defines it.
    promised: FxHashMap<&'a [u8], Binding>,
    opcodes: OpcodeIndex,
    function: Option<usize>,
    is_opencl: bool,
    pointer_size: u64,
}

impl Reader<'_> {
    #[inline]
    fn take(&mut self, event: Event) {
        match event {
            Event::Instruction { opcode, .. } => self.opcodes.record(&self.text[opcode.clone()], self.function, opcode),
            Event::Reference(name) => self.refer(name),
            Event::LocalName(name) => self.check_identifier(name),
            Event::Setting {
                directive: b".version",
                value,
            } => self.module.version = Some(lossy(value)),
            Event::Setting {
                value: b"texmode_independent",
                ..
            } => self.is_opencl = true,
            Event::Setting {
                directive: b".target",
                value,
            } => drop(self.module.target.get_or_insert(lossy(value))),
            Event::Setting { value, .. } => self.pointer_size = if value == b"64" { 8 } else { 4 },
            Event::Function {
                declared,
                parameters,
                has_body,
                ..
            } => self.function(&declared, &parameters, has_body),
            Event::Body(_) => self.function = None,
            Event::Variable(declared) => {
                let binding = match declared.has(b"extern") {
                    true if declared.has(b"shared") && declared.extent == Extent::Unsized => Binding::Supplied,
                    true => Binding::Undefined,
                    false => defined(&declared),
                };
                self.declare(declared.name, SymbolKind::Variable, binding);
            }
            Event::Alias(name) => {
                let binding = self
                    .promised
                    .get(&self.text[name.clone()])
                    .copied()
                    .unwrap_or(Binding::Internal);
                self.declare(name, SymbolKind::Function, binding);
            }
            Event::Callee(name) => {
                // LLVM calls some library functions without declaring them.
                if !self.by_name.contains_key(&self.text[name.clone()]) {
                    self.declare(name.clone(), SymbolKind::Function, Binding::Undefined);
                }
                self.refer(name);
            }
        }
    }

    fn function(&mut self, declared: &Declared, parameters: &[Declared], has_body: bool) {
        let name = lossy(&self.text[declared.name.clone()]);
        let binding = match (has_body, declared.has(b"extern")) {
            // For OpenCL, LLVM writes no linkage at all, and the driver finds every kernel.
            (true, _) if self.is_opencl && declared.has(b"entry") => Binding::Exported,
            (true, _) => defined(declared),
            (false, true) if is_system_call(&name) => Binding::Supplied,
            (false, true) => Binding::Optional,
            (false, false) => Binding::Undefined,
        };
        self.declare(declared.name.clone(), SymbolKind::Function, binding);
        if !has_body {
            self.promised
                .insert(&self.text[declared.name.clone()], defined(declared));
            return;
        }
        // Parameters are named after their function, and one finding says it all.
        if is_identifier(name.as_bytes()) {
            parameters
                .iter()
                .for_each(|parameter| self.check_identifier(parameter.name.clone()));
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
        self.module.functions.push(name);
    }

    fn declare(&mut self, span: Span, kind: SymbolKind, binding: Binding) {
        let name = &self.text[span.clone()];
        let index = *self.by_name.entry(name).or_insert(self.module.symbols.len());
        match self.module.symbols.get_mut(index) {
            Some(symbol) if matches!(binding, Binding::Exported | Binding::Internal) => {
                (symbol.binding, symbol.span) = (binding, Some(span));
            }
            Some(_) => {}
            None => {
                self.module
                    .symbols
                    .push(Symbol::new(lossy(name), kind, binding, Some(span.clone())));
                self.check_identifier(span);
            }
        }
    }

    fn refer(&mut self, name: Span) {
        let Some(&index) = self.by_name.get(&self.text[name]) else {
            return;
        };
        let symbol = &mut self.module.symbols[index];
        if matches!(symbol.binding, Binding::Optional | Binding::Undefined) && symbol.user.is_none() {
            symbol.binding = Binding::Undefined;
            symbol.user = self.function.map(|function| self.module.functions[function].clone());
        }
    }

    fn check_identifier(&mut self, name: Span) {
        if !is_identifier(&self.text[name.clone()]) {
            self.module.invalid_identifiers.push(name);
        }
    }
}

fn defined(declared: &Declared) -> Binding {
    let is_visible = declared
        .directives()
        .any(|directive| matches!(directive, b"visible" | b"weak" | b"common"));
    if is_visible {
        Binding::Exported
    } else {
        Binding::Internal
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

fn parameter(declared: &Declared, pointer_size: u64) -> Parameter {
    let scalar = declared.directives().find_map(|directive| {
        let name = str::from_utf8(directive).ok()?;
        let (class, bits) = name.split_at(name.find(|letter: char| letter.is_ascii_digit())?);
        Some((class, bits.parse::<u64>().ok()? / 8))
    });
    let size = match (scalar, declared.extent) {
        (Some((_, size)), Extent::Scalar) => Some(size),
        (Some((_, size)), Extent::Array(length)) => size.checked_mul(length),
        _ => None,
    };
    let is_handle = declared.directives().any(|directive| directive.ends_with(b"ref"));
    let kind = match (scalar, declared.extent) {
        _ if is_handle => ParameterKind::Aggregate,
        _ if declared.has(b"ptr") && declared.has(b"shared") => ParameterKind::SharedPointer,
        _ if declared.has(b"ptr") => ParameterKind::Pointer,
        // LLVM passes half and bfloat as two bytes.
        (Some(("b", 1)), Extent::Array(2)) => ParameterKind::Untyped,
        (None, _) | (_, Extent::Array(_) | Extent::Unsized) => ParameterKind::Aggregate,
        (Some(("f", _)), _) => ParameterKind::Float,
        (Some(("bf", _)), _) => ParameterKind::BFloat,
        (Some(("u", size)), _) if size == pointer_size => ParameterKind::Untyped,
        (Some(("u" | "s", _)), _) => ParameterKind::Integer,
        _ => ParameterKind::Untyped,
    };
    let written = lossy(&declared.qualifiers.join(&b' '));
    let mut spelling = written.trim_start_matches(".param").trim_start().to_owned();
    if let Extent::Array(length) = declared.extent {
        spelling += &format!("[{length}]");
    }
    Parameter { kind, size, spelling }
}
