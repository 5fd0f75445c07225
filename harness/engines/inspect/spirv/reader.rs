//! Gathers a SPIR-V module's entry points, linkage and types from its instructions.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{
    AddressingModel, Capability, Decoration, FunctionParameterAttribute, LinkageType, MemoryModel, StorageClass,
};

use super::Operands;
use super::types::TypeTable;
use crate::engines::inspect::module::{Format, Module, Symbol, SymbolBinding, SymbolKind};
use crate::engines::inspect::opcodes::OpcodeIndex;
use crate::engines::inspect::read::Damage;
use crate::ground::diagnostic::Span;
use crate::ground::kernel::{Kernel, Parameter};

/// What a function's body holds besides instructions that do something.
const UNCOUNTED: [&[u8]; 4] = [b"OpLabel", b"OpLine", b"OpNoLine", b"OpFunctionEnd"];

/// The name of each entry point, by the id of its function.
type EntryNames<'a> = FxHashMap<u32, &'a String>;

/// A function, or a variable outside any.
struct Global {
    id: u32,
    kind: SymbolKind,
    span: Span,
    is_shared: bool,
}

/// The name by which a global is imported or exported.
struct LinkageName {
    name: String,
    is_import: bool,
}

#[derive(Default)]
struct Decorations {
    linkage: Option<LinkageName>,
    is_built_in: bool,
    is_by_value: bool,
    is_packed: bool,
}

pub struct SpirvReader {
    module: Module<'static>,
    opcodes: OpcodeIndex,
    entry_points: Vec<(u32, String)>,
    names: FxHashMap<u32, String>,
    decorations: FxHashMap<u32, Decorations>,
    types: TypeTable,
    globals: Vec<Global>,
    /// The id and parameters of each function, in order.
    functions: Vec<(u32, Vec<Parameter>)>,
    /// The function that has begun and not ended.
    open: Option<usize>,
    /// The first caller of each function.
    callers: FxHashMap<u32, Option<usize>>,
}

impl SpirvReader {
    pub fn new(format: Format) -> Self {
        Self {
            module: Module::new(format),
            opcodes: OpcodeIndex::default(),
            entry_points: Vec::new(),
            names: FxHashMap::default(),
            decorations: FxHashMap::default(),
            types: TypeTable::default(),
            globals: Vec::new(),
            functions: Vec::new(),
            open: None,
            callers: FxHashMap::default(),
        }
    }

    /// `None` if the instruction lacks an operand or is out of place.
    pub fn take(&mut self, opcode: &[u8], span: Span, mut operands: impl Operands) -> Option<()> {
        self.opcodes.record(opcode, self.open, span.clone());
        if !UNCOUNTED.contains(&opcode) {
            self.module.tally.count(opcode);
        }
        match opcode {
            b"OpLabel" => self.begin_block(),
            b"OpFunctionPointerCallINTEL" => self.module.tally.call_unknown(),
            b"OpCapability" => {
                let capability = operands.choice(Capability::from_u32)?;
                self.module.spirv_needs.capabilities.extend(capability.value);
            }
            b"OpMemoryModel" => self.memory_model(operands)?,
            b"OpEntryPoint" => {
                operands.choice(spirv::ExecutionModel::from_u32)?;
                self.entry_points.push((operands.id()?, operands.string()?));
            }
            b"OpName" => {
                self.names.insert(operands.id()?, operands.string()?);
            }
            b"OpDecorate" => self.decorate(operands)?,
            b"OpGroupDecorate" => self.decorate_as_group(operands),
            b"OpConstant" => {
                let id = result_id(&mut operands)?;
                if let Some(value) = operands.number() {
                    self.types.constants.insert(id, value);
                }
            }
            b"OpVariable" | b"OpUntypedVariableKHR" if self.open.is_none() => self.variable(span, operands)?,
            b"OpFunction" => self.begin_function(span, operands)?,
            b"OpFunctionParameter" => self.parameter(operands)?,
            b"OpFunctionEnd" => {
                self.open.take()?;
                self.module.tally.end_function();
            }
            b"OpFunctionCall" | b"OpConstantFunctionPointerINTEL" => {
                result_id(&mut operands)?;
                let callee = operands.id()?;
                self.callers.entry(callee).or_insert(self.open);
                let callee = self.tallied_name(callee);
                self.module.tally.call(callee.as_bytes());
            }
            _ => {
                if let Some(kind) = opcode.strip_prefix(b"OpType") {
                    self.define_type(kind, operands)?;
                }
            }
        }
        Some(())
    }

    fn memory_model(&mut self, mut operands: impl Operands) -> Option<()> {
        let addressing = operands.choice(AddressingModel::from_u32)?;
        let memory = operands.choice(MemoryModel::from_u32)?.name;
        self.types.pointer_size = match addressing.value {
            Some(AddressingModel::Physical32) => Some(4),
            Some(AddressingModel::Physical64) => Some(8),
            _ => None,
        };
        self.module.target = Some(format!("{} {memory}", addressing.name));
        Some(())
    }

    fn decorate(&mut self, mut operands: impl Operands) -> Option<()> {
        let target = self.decorations.entry(operands.id()?).or_default();
        match operands.choice(Decoration::from_u32)?.value {
            Some(Decoration::LinkageAttributes) => {
                let name = operands.string()?;
                let is_import = operands.choice(LinkageType::from_u32)?.is(LinkageType::Import);
                target.linkage = Some(LinkageName { name, is_import });
            }
            Some(Decoration::BuiltIn) => target.is_built_in = true,
            Some(Decoration::CPacked) => target.is_packed = true,
            Some(Decoration::FuncParamAttr) => {
                let attribute = operands.choice(FunctionParameterAttribute::from_u32)?;
                target.is_by_value |= attribute.is(FunctionParameterAttribute::ByVal);
            }
            _ => {}
        }
        Some(())
    }

    fn decorate_as_group(&mut self, mut operands: impl Operands) {
        let group = operands.id().and_then(|id| self.decorations.get(&id));
        let is_by_value = group.is_some_and(|group| group.is_by_value);
        let is_packed = group.is_some_and(|group| group.is_packed);
        let is_built_in = group.is_some_and(|group| group.is_built_in);
        while let Some(id) = operands.id() {
            let target = self.decorations.entry(id).or_default();
            target.is_by_value |= is_by_value;
            target.is_packed |= is_packed;
            target.is_built_in |= is_built_in;
        }
    }

    fn variable(&mut self, span: Span, mut operands: impl Operands) -> Option<()> {
        let id = result_id(&mut operands)?;
        let storage = operands.choice(StorageClass::from_u32)?;
        self.globals.push(Global {
            id,
            kind: SymbolKind::Variable,
            span,
            is_shared: storage.is(StorageClass::Workgroup),
        });
        Some(())
    }

    fn begin_function(&mut self, span: Span, mut operands: impl Operands) -> Option<()> {
        if self.open.is_some() {
            return None;
        }
        let id = result_id(&mut operands)?;
        self.open = Some(self.functions.len());
        self.functions.push((id, Vec::new()));
        self.globals.push(Global {
            id,
            kind: SymbolKind::Function,
            span,
            is_shared: false,
        });
        Some(())
    }

    /// An imported function has no blocks, and so no tally.
    fn begin_block(&mut self) {
        if let Some(open) = self.open {
            let name = self.tallied_name(self.functions[open].0);
            self.module.tally.begin_function(&name);
        }
    }

    /// Two functions may share a name, as a kernel's body and its entry point do, so only an import goes by its own.
    fn tallied_name(&self, id: u32) -> String {
        match self.linkage(id) {
            Some(linkage) if linkage.is_import => linkage.name.clone(),
            _ => format!("%{id}"),
        }
    }

    fn parameter(&mut self, mut operands: impl Operands) -> Option<()> {
        let type_id = operands.id()?;
        let id = operands.id()?;
        let is_by_value = self.decorations.get(&id).is_some_and(|own| own.is_by_value);
        let (_, parameters) = &mut self.functions[self.open?];
        parameters.push(self.types.parameter(type_id, is_by_value));
        Some(())
    }

    fn define_type(&mut self, kind: &[u8], mut operands: impl Operands) -> Option<()> {
        let id = operands.id()?;
        let name = self.names.get(&id).map(String::as_str);
        let is_packed = self.decorations.get(&id).is_some_and(|own| own.is_packed);
        self.types.define(id, kind, operands, name, is_packed)
    }

    fn linkage(&self, id: u32) -> Option<&LinkageName> {
        self.decorations.get(&id)?.linkage.as_ref()
    }

    /// The name of its entry point, or else its linkage name, or else its debug name.
    fn name_of<'a>(&'a self, id: u32, entry_names: &EntryNames<'a>) -> Option<&'a String> {
        if let Some(name) = entry_names.get(&id) {
            return Some(name);
        }
        match self.linkage(id) {
            Some(linkage) => Some(&linkage.name),
            None => self.names.get(&id),
        }
    }

    fn binding(&self, global: &Global, is_entry_point: bool) -> SymbolBinding {
        let Some(linkage) = self.linkage(global.id) else {
            return if is_entry_point {
                SymbolBinding::Exported
            } else {
                SymbolBinding::Internal
            };
        };
        if !linkage.is_import {
            return SymbolBinding::Exported;
        }
        // A name proves nothing: a built-in function that was lowered is an instruction, and no import.
        if self.decorations[&global.id].is_built_in || global.is_shared {
            SymbolBinding::Supplied
        } else if global.kind == SymbolKind::Function && !self.callers.contains_key(&global.id) {
            SymbolBinding::Optional
        } else {
            SymbolBinding::Undefined
        }
    }

    /// The names of the module's functions must be filled in.
    fn symbols(&self, entry_names: &EntryNames) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        let mut exported = FxHashSet::default();
        for global in &self.globals {
            let Some(name) = self.name_of(global.id, entry_names) else {
                continue;
            };
            let binding = self.binding(global, entry_names.contains_key(&global.id));
            // llvm-spirv exports a kernel's body, and wraps it in an entry point of the same name.
            if binding == SymbolBinding::Exported && !exported.insert(name) {
                continue;
            }
            let mut symbol = Symbol::new(name, global.kind, binding, Some(global.span.clone()));
            if let Some(&Some(caller)) = self.callers.get(&global.id) {
                symbol.user = Some(self.module.functions[caller].clone());
            }
            symbols.push(symbol);
        }
        symbols
    }

    pub fn finish(mut self) -> Result<Module<'static>, Damage> {
        self.check_complete()?;
        let entry_names: EntryNames = self.entry_points.iter().map(|(id, name)| (*id, name)).collect();
        for (id, _) in &self.functions {
            let name = self.name_of(*id, &entry_names).cloned();
            self.module
                .functions
                .push(name.unwrap_or_else(|| "(unnamed)".to_owned()));
        }
        self.module.symbols = self.symbols(&entry_names);
        for (id, name) in &self.entry_points {
            let function = self.tallied_name(*id);
            self.module.tally.alias(name, &function);
        }
        let parameters: FxHashMap<_, _> = self.functions.into_iter().collect();
        for (id, name) in self.entry_points {
            let parameters = parameters
                .get(&id)
                .ok_or_else(|| Damage::new(format!("the entry point `{name}` has no function")))?;
            self.module.kernels.push(Kernel {
                name,
                parameters: parameters.clone(),
            });
        }
        self.module.spirv_needs.address_bits = self.types.pointer_size.map(|bytes| bytes * 8);
        self.module.spirv_needs.uses_local_memory = self.types.has_shared_pointer;
        self.module.opcodes = self.opcodes.finish(false).collect();
        Ok(self.module)
    }

    /// SPIR-V states no length, so a cut between two instructions shows only in what is left dangling.
    fn check_complete(&self) -> Result<(), Damage> {
        let defined: FxHashSet<_> = self.globals.iter().map(|global| global.id).collect();
        let linked = self
            .decorations
            .iter()
            .filter(|(_, decorations)| decorations.linkage.is_some())
            .map(|(id, _)| id);
        let may_link = self.module.spirv_needs.capabilities.contains(&Capability::Linkage);
        let cause = if self.open.is_some() {
            "the file ends inside a function"
        } else if self.module.target.is_none() {
            "there is no OpMemoryModel"
        } else if self.entry_points.is_empty() && !may_link {
            "there is no entry point"
        } else if !linked.chain(self.callers.keys()).all(|id| defined.contains(id)) {
            "a function or variable is called or linked, but never declared"
        } else {
            return Ok(());
        };
        Err(Damage::new(cause))
    }
}

/// Passes over the type of an instruction's result, and reads the result's id.
fn result_id(operands: &mut impl Operands) -> Option<u32> {
    operands.id()?;
    operands.id()
}
