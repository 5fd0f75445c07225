//! The names of a module: where its variables lie, what they start as, and its functions' addresses.

use rustc_hash::FxHashMap;

use super::operands::literal;
use super::{DecodeRefusal, Decoded, known};
use crate::engines::emulator::memory::addresses::{self, Spacer};
use crate::engines::emulator::memory::{MOST_SHARED_BYTES, RESERVED_SHARED, Space};
use crate::engines::emulator::program::{Function, ModuleVariable, Program};
use crate::engines::emulator::types::Type;
use crate::engines::inspect::ptx::{Extent, PtxOperand, PtxStatement, PtxTree, PtxVariable};

pub struct Globals<'a> {
    /// `None` for a texture, or a variable that another module defines.
    addresses: FxHashMap<&'a str, Option<u64>>,
    spacers: [(Space, Spacer); 4],
    dynamic_shared: Option<u64>,
}

impl<'a> Globals<'a> {
    pub fn declare(tree: &PtxTree<'a>, program: &mut Program) -> Decoded<Self> {
        let spacer = |space, window| (space, Spacer::new(window, count_in(tree, space) + 1));
        let mut globals = Self {
            addresses: FxHashMap::default(),
            spacers: [
                spacer(Space::Global, addresses::GLOBALS),
                spacer(Space::Shared, addresses::SHARED),
                spacer(Space::Constant, addresses::CONSTANTS),
                spacer(Space::Parameter, addresses::PARAMETERS),
            ],
            dynamic_shared: None,
        };
        globals.declare_functions(tree, program);
        let mut placed = Vec::new();
        for variable in &tree.variables {
            let address = globals.place(variable, program).ok();
            if address.is_some() && variable.initialiser.is_some() {
                placed.push((program.variables.len() - 1, variable));
            }
            let known = globals.addresses.entry(variable.name).or_default();
            *known = address.or(*known);
        }
        // An initialiser may name a later variable.
        for (index, variable) in placed {
            program.variables[index].initial = globals.initial_bytes(variable)?;
        }
        Ok(globals)
    }

    /// The definitions come first, in their order.
    fn declare_functions(&mut self, tree: &PtxTree<'a>, program: &mut Program) {
        let defined = tree.definitions.iter().map(|definition| definition.name);
        for (index, name) in defined.chain(tree.prototypes.iter().copied()).enumerate() {
            self.addresses
                .entry(name)
                .or_insert(Some(addresses::of_function(index)));
            program.functions.push(Function {
                name: name.to_owned(),
                ..Function::default()
            });
        }
        for (alias, function) in &tree.aliases {
            let address = self.addresses.get(function).copied().flatten();
            self.addresses.insert(alias, address);
        }
    }

    /// Cooperative groups take this address in every kernel, and seldom use it.
    pub fn reserved_shared(&mut self, program: &mut Program) -> Decoded<u64> {
        if let Ok(address) = self.address(RESERVED_SHARED) {
            return Ok(address);
        }
        let address = self.next_address(Space::Shared, 0)?;
        self.addresses.insert(RESERVED_SHARED, Some(address));
        program.variables.push(ModuleVariable {
            name: RESERVED_SHARED.to_owned(),
            space: Space::Shared,
            address,
            size: Some(0),
            initial: Vec::new(),
        });
        Ok(address)
    }

    fn next_address(&mut self, space: Space, size: usize) -> Decoded<u64> {
        let (_, spacer) = known(self.spacers.iter_mut().find(|(own, _)| *own == space))?;
        known(spacer.place(size))
    }

    pub fn address(&self, name: &str) -> Decoded<u64> {
        match self.addresses.get(name) {
            Some(Some(address)) => Ok(*address),
            Some(None) => Err(DecodeRefusal::Needs(format!("the variable `{name}`"))),
            None => Err(DecodeRefusal::Malformed(format!("`{name}` is not declared"))),
        }
    }

    /// Adds a variable to the program, still without its initial value.
    pub fn place(&mut self, variable: &PtxVariable, program: &mut Program) -> Decoded<u64> {
        let space = known(space_of(variable))?;
        let is_dynamic = space == Space::Shared && variable.extent == Extent::Unsized;
        if is_dynamic && let Some(address) = self.dynamic_shared {
            return Ok(address);
        }
        if variable.has("extern") && !is_dynamic {
            return Err(DecodeRefusal::NotImplemented);
        }
        let size = if is_dynamic { None } else { Some(size_of(variable)?) };
        let address = self.next_address(space, size.unwrap_or(MOST_SHARED_BYTES))?;
        if is_dynamic {
            self.dynamic_shared = Some(address);
        }
        program.variables.push(ModuleVariable {
            name: variable.name.to_owned(),
            space,
            address,
            size,
            initial: Vec::new(),
        });
        Ok(address)
    }

    pub fn initial_bytes(&self, variable: &PtxVariable) -> Decoded<Vec<u8>> {
        let ty = known(type_of(variable))?;
        let mut bytes = Vec::new();
        let mut is_nested = false;
        for item in variable
            .initialiser
            .iter()
            .flat_map(|list| flattened(list, &mut is_nested))
        {
            bytes.extend(&self.value(item, ty)?.to_le_bytes()[..ty.bytes()]);
        }
        let size = size_of(variable)?;
        if bytes.len() > size {
            let cause = format!("`{}` has more initial values than elements", variable.name);
            return Err(DecodeRefusal::Malformed(cause));
        }
        // Short rows would need padding, and the reader does not keep their length.
        if is_nested && bytes.len() < size {
            return Err(DecodeRefusal::NotImplemented);
        }
        Ok(bytes)
    }

    fn value(&self, item: &PtxOperand, ty: Type) -> Decoded<u64> {
        Ok(match item {
            PtxOperand::Name(name, offset) => self.address(name)?.wrapping_add_signed(*offset),
            PtxOperand::Generic(name, offset) => {
                addresses::to_generic(self.address(name)?).wrapping_add_signed(*offset)
            }
            PtxOperand::Masked(mask, whole) => {
                (self.value(whole, Type::U64)? & mask).unbounded_shr(mask.trailing_zeros())
            }
            _ => known(literal(item, ty))?,
        })
    }
}

fn flattened<'t, 'a>(item: &'t PtxOperand<'a>, is_nested: &mut bool) -> Vec<&'t PtxOperand<'a>> {
    let PtxOperand::Vector(items) = item else {
        return vec![item];
    };
    *is_nested |= matches!(items.first(), Some(PtxOperand::Vector(_)));
    items.iter().flat_map(|item| flattened(item, is_nested)).collect()
}

fn count_in(tree: &PtxTree, space: Space) -> usize {
    let mut variables: Vec<_> = tree.variables.iter().collect();
    for definition in &tree.definitions {
        if definition.is_kernel {
            variables.extend(&definition.parameters);
        }
        for statement in &definition.body {
            if let PtxStatement::Variable(variable) = statement
                && !variable.has("param")
            {
                variables.push(variable);
            }
        }
    }
    variables.retain(|variable| space_of(variable) == Some(space));
    variables.len()
}

pub fn space_of(variable: &PtxVariable) -> Option<Space> {
    variable.directives.iter().find_map(|word| Space::parse(word))
}

pub fn type_of(variable: &PtxVariable) -> Option<Type> {
    variable.directives.iter().find_map(|word| Type::parse(word))
}

pub fn size_of(variable: &PtxVariable) -> Decoded<usize> {
    let mut element = known(type_of(variable))?.bytes();
    for (vector, length) in [("v2", 2), ("v4", 4)] {
        if variable.has(vector) {
            element *= length;
        }
    }
    let length = match (variable.extent, &variable.initialiser) {
        (Extent::Scalar, _) => 1,
        (Extent::Array(length), _) => length as usize,
        (Extent::Unsized, Some(list)) => flattened(list, &mut false).len(),
        (Extent::Unsized, None) => return Err(DecodeRefusal::NotImplemented),
    };
    known(element.checked_mul(length))
}
