//! Works out the kind, size and spelling of SPIR-V types, as a kernel's parameters show them.

use rustc_hash::FxHashMap;
use spirv::{FPEncoding, StorageClass};

use super::Operands;
use crate::engines::inspect::names::lossy;
use crate::ground::kernel::{Parameter, ParameterKind};

/// Types are spelt from their parts, and past this length a part is left out.
const LONGEST_SPELLING: usize = 100;

#[derive(Clone)]
struct SpirvType {
    parameter: Parameter,
    alignment: u64,
    pointee: Option<u32>,
}

#[derive(Default)]
pub struct TypeTable {
    /// `None` where pointers are logical, and have no size.
    pub pointer_size: Option<u64>,
    /// The values of constants, by id. An array's length is one.
    pub constants: FxHashMap<u32, u32>,
    pub has_shared_pointer: bool,
    types: FxHashMap<u32, SpirvType>,
}

impl TypeTable {
    /// Defines `id` from an instruction `OpType<kind>`. `None` if it lacks an operand.
    ///
    /// `name` and `is_packed` matter only to a struct.
    pub fn define(
        &mut self,
        id: u32,
        kind: &[u8],
        operands: impl Operands,
        name: Option<&str>,
        is_packed: bool,
    ) -> Option<()> {
        let defined = match kind {
            b"Int" => integer(operands)?,
            b"Float" => float(operands)?,
            b"Pointer" | b"ForwardPointer" | b"UntypedPointerKHR" => self.pointer(operands)?,
            b"Vector" => self.vector(operands)?,
            b"Array" => self.array(operands)?,
            b"Struct" => self.structure(operands, name.unwrap_or("struct"), is_packed),
            _ => opaque(&lossy(kind).to_lowercase()),
        };
        self.has_shared_pointer |= defined.parameter.kind == ParameterKind::SharedPointer;
        self.types.insert(id, defined);
        Some(())
    }

    /// A pointer that is passed by value stands for what it points to.
    pub fn parameter(&self, type_id: u32, is_by_value: bool) -> Parameter {
        let own = self.get(type_id);
        if !is_by_value {
            return own.parameter;
        }
        let pointee = match own.pointee {
            Some(id) => self.get(id),
            None => opaque("struct"),
        };
        Parameter {
            kind: ParameterKind::Aggregate,
            ..pointee.parameter
        }
    }

    fn get(&self, id: u32) -> SpirvType {
        let mut found = self.types.get(&id).cloned().unwrap_or_else(|| opaque("..."));
        if found.parameter.spelling.len() > LONGEST_SPELLING {
            found.parameter.spelling = "...".to_owned();
        }
        found
    }

    fn pointer(&self, mut operands: impl Operands) -> Option<SpirvType> {
        let storage = operands.choice(StorageClass::from_u32)?;
        let pointee = operands.id();
        let kind = if storage.is(StorageClass::Workgroup) {
            ParameterKind::SharedPointer
        } else {
            ParameterKind::Pointer
        };
        let target = match pointee {
            Some(id) => self.get(id).parameter.spelling,
            None => "void".to_owned(),
        };
        let spelling = format!("{} {target}*", storage.name);
        // Under `PhysicalStorageBuffer64`, these are the only pointers that are addresses.
        let size = if storage.is(StorageClass::PhysicalStorageBuffer) {
            Some(8)
        } else {
            self.pointer_size
        };
        Some(SpirvType {
            pointee,
            ..aligned_to_size(kind, size, spelling)
        })
    }

    fn vector(&self, mut operands: impl Operands) -> Option<SpirvType> {
        let element = self.get(operands.id()?).parameter;
        let length = operands.number()?;
        let padded_length = u64::from(length).next_power_of_two();
        let size = element.size.and_then(|size| size.checked_mul(padded_length));
        let spelling = format!("<{length} x {}>", element.spelling);
        Some(aligned_to_size(ParameterKind::Aggregate, size, spelling))
    }

    fn array(&self, mut operands: impl Operands) -> Option<SpirvType> {
        let element = self.get(operands.id()?);
        let length = self.constants.get(&operands.id()?);
        let size = match (element.parameter.size, length) {
            (Some(size), Some(&length)) => size.checked_mul(length.into()),
            _ => None,
        };
        let spelling = format!("{}[]", element.parameter.spelling);
        Some(SpirvType {
            alignment: element.alignment,
            ..aligned_to_size(ParameterKind::Aggregate, size, spelling)
        })
    }

    fn structure(&self, mut operands: impl Operands, name: &str, is_packed: bool) -> SpirvType {
        let mut size = Some(0u64);
        let mut alignment = 1;
        while let Some(id) = operands.id() {
            let field = self.get(id);
            let field_alignment = if is_packed { 1 } else { field.alignment };
            let offset = size.and_then(|size| size.checked_next_multiple_of(field_alignment));
            size = offset.and_then(|offset| offset.checked_add(field.parameter.size?));
            alignment = alignment.max(field_alignment);
        }
        let size = size.and_then(|size| size.checked_next_multiple_of(alignment));
        SpirvType {
            alignment,
            ..aligned_to_size(ParameterKind::Aggregate, size, name.to_owned())
        }
    }
}

fn integer(mut operands: impl Operands) -> Option<SpirvType> {
    Some(scalar(ParameterKind::Integer, "i", operands.number()?))
}

fn float(mut operands: impl Operands) -> Option<SpirvType> {
    let bits = operands.number()?;
    let encoding = operands.choice(FPEncoding::from_u32);
    // Assembly may give the encoding by its number.
    if encoding.is_some_and(|encoding| encoding.is(FPEncoding::BFloat16KHR) || encoding.name == "0") {
        return Some(scalar(ParameterKind::BFloat, "bf", bits));
    }
    Some(scalar(ParameterKind::Float, "f", bits))
}

fn scalar(kind: ParameterKind, prefix: &str, bits: u32) -> SpirvType {
    aligned_to_size(kind, Some(u64::from(bits / 8)), format!("{prefix}{bits}"))
}

fn aligned_to_size(kind: ParameterKind, size: Option<u64>, spelling: String) -> SpirvType {
    SpirvType {
        parameter: Parameter { kind, size, spelling },
        alignment: size.unwrap_or(1).max(1),
        pointee: None,
    }
}

fn opaque(spelling: &str) -> SpirvType {
    aligned_to_size(ParameterKind::Aggregate, None, spelling.to_owned())
}
