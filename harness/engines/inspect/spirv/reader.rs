//! Gathers a SPIR-V module's entry points, linkage and types from its instructions.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{
    AddressingModel, Capability, Decoration, FunctionParameterAttribute, LinkageType, MemoryModel, StorageClass,
};

use super::Operands;
use crate::engines::inspect::module::{Binding, Format, Module, Symbol, SymbolKind};
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::opcodes::OpcodeIndex;
use crate::engines::inspect::read::Damage;
use crate::ground::diagnostic::Span;
use crate::ground::kernel::{Kernel, Parameter, ParameterKind};

/// Types are spelt from their parts, and past this length a part is left out.
const LONGEST_SPELLING: usize = 100;

#[derive(Clone)]
struct Type {
    parameter: Parameter,
    alignment: u64,
    pointee: Option<u32>,
}

/// A function, or a variable outside any.
struct Global {
    id: u32,
    kind: SymbolKind,
    span: Span,
    is_shared: bool,
}

#[derive(Default)]
struct Decorations {
    /// The linkage name, and whether it is imported.
    linkage: Option<(String, bool)>,
    is_built_in: bool,
    is_by_value: bool,
    is_packed: bool,
}

pub struct Reader {
    module: Module<'static>,
    opcodes: OpcodeIndex,
    pointer_size: Option<u64>,
    may_link: bool,
    entry_points: Vec<(u32, String)>,
    names: FxHashMap<u32, String>,
    decorations: FxHashMap<u32, Decorations>,
    types: FxHashMap<u32, Type>,
    constants: FxHashMap<u32, u32>,
    globals: Vec<Global>,
    /// The id and parameters of each function, in order.
    functions: Vec<(u32, Vec<Parameter>)>,
    /// The function that has begun and not ended.
    open: Option<usize>,
    /// The first caller of each function.
    callers: FxHashMap<u32, Option<usize>>,
}

impl Reader {
    pub fn new(format: Format) -> Self {
        Self {
            module: Module::new(format),
            opcodes: OpcodeIndex::default(),
            pointer_size: None,
            may_link: false,
            entry_points: Vec::new(),
            names: FxHashMap::default(),
            decorations: FxHashMap::default(),
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            globals: Vec::new(),
            functions: Vec::new(),
            open: None,
            callers: FxHashMap::default(),
        }
    }

    /// `None` if the instruction lacks an operand or is out of place.
    pub fn take(&mut self, opcode: &[u8], span: Span, mut operands: impl Operands) -> Option<()> {
        self.opcodes.record(opcode, self.open, span.clone());
        match opcode {
            b"OpCapability" => self.may_link |= operands.choice(Capability::from_u32)? == "Linkage",
            b"OpMemoryModel" => {
                let addressing = operands.choice(AddressingModel::from_u32)?;
                self.pointer_size = [("32", 4), ("64", 8)]
                    .iter()
                    .find(|(bits, _)| addressing.ends_with(bits))
                    .map(|pair| pair.1);
                self.module.target = Some(format!("{addressing} {}", operands.choice(MemoryModel::from_u32)?));
            }
            b"OpEntryPoint" => {
                operands.choice(spirv::ExecutionModel::from_u32)?;
                self.entry_points.push((operands.id()?, operands.string()?));
            }
            b"OpName" => drop(self.names.insert(operands.id()?, operands.string()?)),
            b"OpDecorate" => self.decorate(operands)?,
            b"OpGroupDecorate" => {
                let group = operands.id().and_then(|id| self.decorations.get(&id));
                let (is_by_value, is_packed) =
                    group.map_or((false, false), |group| (group.is_by_value, group.is_packed));
                while let Some(id) = operands.id() {
                    let target = self.decorations.entry(id).or_default();
                    target.is_by_value |= is_by_value;
                    target.is_packed |= is_packed;
                }
            }
            b"OpConstant" => {
                let (_, id) = (operands.id()?, operands.id()?);
                self.constants.extend(operands.number().map(|value| (id, value)));
            }
            b"OpVariable" | b"OpUntypedVariableKHR" if self.open.is_none() => {
                let (_, id, storage) = (operands.id()?, operands.id()?, operands.choice(StorageClass::from_u32)?);
                self.globals.push(Global {
                    id,
                    kind: SymbolKind::Variable,
                    span,
                    is_shared: storage == "Workgroup",
                });
            }
            b"OpFunction" if self.open.is_some() => return None,
            b"OpFunction" => {
                let (_, id) = (operands.id()?, operands.id()?);
                self.open = Some(self.functions.len());
                self.functions.push((id, Vec::new()));
                self.globals.push(Global {
                    id,
                    kind: SymbolKind::Function,
                    span,
                    is_shared: false,
                });
            }
            b"OpFunctionParameter" => {
                let parameter = self.parameter(operands.id()?, operands.id()?);
                self.functions[self.open?].1.push(parameter);
            }
            b"OpFunctionEnd" => drop(self.open.take()?),
            b"OpFunctionCall" | b"OpConstantFunctionPointerINTEL" => {
                let (_, _, callee) = (operands.id()?, operands.id()?, operands.id()?);
                self.callers.entry(callee).or_insert(self.open);
            }
            _ => {
                if let Some(kind) = opcode.strip_prefix(b"OpType") {
                    let id = operands.id()?;
                    let defined = self.define_type(kind, id, operands)?;
                    self.types.insert(id, defined);
                }
            }
        }
        Some(())
    }

    fn decorate(&mut self, mut operands: impl Operands) -> Option<()> {
        let target = self.decorations.entry(operands.id()?).or_default();
        match operands.choice(Decoration::from_u32)?.as_str() {
            "LinkageAttributes" => {
                target.linkage = Some((operands.string()?, operands.choice(LinkageType::from_u32)? == "Import"));
            }
            "BuiltIn" => target.is_built_in = true,
            "CPacked" => target.is_packed = true,
            "FuncParamAttr" => target.is_by_value |= operands.choice(FunctionParameterAttribute::from_u32)? == "ByVal",
            _ => {}
        }
        Some(())
    }

    fn parameter(&self, type_id: u32, id: u32) -> Parameter {
        let own = self.type_of(type_id);
        if !self
            .decorations
            .get(&id)
            .is_some_and(|decorations| decorations.is_by_value)
        {
            return own.parameter;
        }
        let pointee = own
            .pointee
            .map_or_else(|| opaque("struct"), |pointee| self.type_of(pointee));
        Parameter {
            kind: ParameterKind::Aggregate,
            ..pointee.parameter
        }
    }

    fn type_of(&self, id: u32) -> Type {
        let mut found = self.types.get(&id).cloned().unwrap_or_else(|| opaque("..."));
        if found.parameter.spelling.len() > LONGEST_SPELLING {
            found.parameter.spelling = "...".to_owned();
        }
        found
    }

    fn define_type(&self, kind: &[u8], id: u32, mut operands: impl Operands) -> Option<Type> {
        Some(match kind {
            b"Int" | b"Float" => {
                let bits = operands.number()?;
                let (kind, prefix) = match (kind, operands.choice(spirv::FPEncoding::from_u32).as_deref()) {
                    (b"Int", _) => (ParameterKind::Integer, "i"),
                    (_, Some("BFloat16KHR" | "0")) => (ParameterKind::BFloat, "bf"),
                    _ => (ParameterKind::Float, "f"),
                };
                aligned_to_size(kind, Some(u64::from(bits / 8)), format!("{prefix}{bits}"))
            }
            b"Pointer" | b"ForwardPointer" | b"UntypedPointerKHR" => {
                let (storage, pointee) = (operands.choice(StorageClass::from_u32)?, operands.id());
                let kind = if storage == "Workgroup" {
                    ParameterKind::SharedPointer
                } else {
                    ParameterKind::Pointer
                };
                let target = pointee.map_or_else(|| "void".to_owned(), |id| self.type_of(id).parameter.spelling);
                Type {
                    pointee,
                    ..aligned_to_size(kind, self.pointer_size, format!("{storage} {target}*"))
                }
            }
            b"Vector" => {
                let (Parameter { size, spelling, .. }, length) =
                    (self.type_of(operands.id()?).parameter, operands.number()?);
                let size = size.and_then(|size| size.checked_mul(u64::from(length).next_power_of_two()));
                aligned_to_size(ParameterKind::Aggregate, size, format!("<{length} x {spelling}>"))
            }
            b"Array" => {
                let (element, length) = (self.type_of(operands.id()?), self.constants.get(&operands.id()?));
                let size = element
                    .parameter
                    .size
                    .zip(length)
                    .and_then(|(size, &length)| size.checked_mul(length.into()));
                let array = aligned_to_size(
                    ParameterKind::Aggregate,
                    size,
                    format!("{}[]", element.parameter.spelling),
                );
                Type {
                    alignment: element.alignment,
                    ..array
                }
            }
            b"Struct" => {
                let is_packed = self
                    .decorations
                    .get(&id)
                    .is_some_and(|decorations| decorations.is_packed);
                let (mut size, mut alignment) = (Some(0u64), 1);
                while let Some(field) = operands.id().map(|id| self.type_of(id)) {
                    let own = if is_packed { 1 } else { field.alignment };
                    size = size.and_then(|size| size.checked_next_multiple_of(own)?.checked_add(field.parameter.size?));
                    alignment = alignment.max(own);
                }
                let size = size.and_then(|size| size.checked_next_multiple_of(alignment));
                let name = self.names.get(&id).map_or("struct", String::as_str);
                Type {
                    alignment,
                    ..aligned_to_size(ParameterKind::Aggregate, size, name.to_owned())
                }
            }
            _ => opaque(&lossy(kind).to_lowercase()),
        })
    }

    pub fn finish(mut self) -> Result<Module<'static>, Damage> {
        self.check_complete()?;
        let entry_names: FxHashMap<u32, &String> = self.entry_points.iter().map(|(id, name)| (*id, name)).collect();
        let linkage = |id: u32| self.decorations.get(&id)?.linkage.as_ref();
        let name_of = |id: u32| {
            entry_names
                .get(&id)
                .copied()
                .or(linkage(id).map(|(name, _)| name))
                .or(self.names.get(&id))
        };
        let function_name = |(id, _): &(u32, _)| name_of(*id).cloned().unwrap_or_else(|| "(unnamed)".to_owned());
        self.module.functions = self.functions.iter().map(function_name).collect();
        let mut exported = FxHashSet::default();
        for Global {
            id,
            kind,
            span,
            is_shared,
        } in &self.globals
        {
            let Some(name) = name_of(*id) else { continue };
            let is_built_in = name.contains("__spirv_") || self.decorations.get(id).is_some_and(|own| own.is_built_in);
            let binding = match linkage(*id) {
                Some((_, true)) if is_built_in || *is_shared => Binding::Supplied,
                Some((_, true)) if *kind == SymbolKind::Function && !self.callers.contains_key(id) => Binding::Optional,
                Some((_, true)) => Binding::Undefined,
                None if !entry_names.contains_key(id) => Binding::Internal,
                // llvm-spirv exports a kernel's body, and wraps it in an entry point of the same name.
                _ if !exported.insert(name) => continue,
                _ => Binding::Exported,
            };
            let user = self
                .callers
                .get(id)
                .copied()
                .flatten()
                .map(|caller| self.module.functions[caller].clone());
            self.module.symbols.push(Symbol {
                user,
                ..Symbol::new(name, *kind, binding, Some(span.clone()))
            });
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
        let cause = if self.open.is_some() {
            "the file ends inside a function"
        } else if self.module.target.is_none() {
            "there is no OpMemoryModel"
        } else if self.entry_points.is_empty() && !self.may_link {
            "there is no entry point"
        } else if !linked.chain(self.callers.keys()).all(|id| defined.contains(id)) {
            "a function or variable is called or linked, but never declared"
        } else {
            return Ok(());
        };
        Err(Damage::new(cause))
    }
}

fn aligned_to_size(kind: ParameterKind, size: Option<u64>, spelling: String) -> Type {
    Type {
        parameter: Parameter { kind, size, spelling },
        alignment: size.unwrap_or(1).max(1),
        pointee: None,
    }
}

fn opaque(spelling: &str) -> Type {
    aligned_to_size(ParameterKind::Aggregate, None, spelling.to_owned())
}
