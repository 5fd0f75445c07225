//! The kind and size of a kernel's parameter, from its declaration in PTX. May depend on `event` and `ground`.

use super::event::{Extent, PtxDeclaration};
use crate::engines::inspect::names::lossy;
use crate::ground::kernel::{Parameter, ParameterKind};

pub fn parameter(declared: &PtxDeclaration, pointer_size: u64) -> Parameter {
    let scalar = declared.directives().find_map(scalar_type);
    let size = match (scalar, declared.extent) {
        (Some((_, size)), Extent::Scalar) => Some(size),
        (Some((_, size)), Extent::Array(length)) => size.checked_mul(length),
        _ => None,
    };
    Parameter {
        kind: kind(declared, scalar, pointer_size),
        size,
        spelling: spelling(declared),
    }
}

/// The class and the size in bytes of a type: `("u", 4)` for `u32`.
fn scalar_type(directive: &[u8]) -> Option<(&str, u64)> {
    let name = str::from_utf8(directive).ok()?;
    let first_digit = name.find(|letter: char| letter.is_ascii_digit())?;
    let (class, bits) = name.split_at(first_digit);
    Some((class, bits.parse::<u64>().ok()? / 8))
}

fn kind(declared: &PtxDeclaration, scalar: Option<(&str, u64)>, pointer_size: u64) -> ParameterKind {
    // A texture, a sampler or a surface.
    if declared.directives().any(|directive| directive.ends_with(b"ref")) {
        return ParameterKind::Aggregate;
    }
    if declared.has(b"ptr") && declared.has(b"shared") {
        return ParameterKind::SharedPointer;
    }
    if declared.has(b"ptr") {
        return ParameterKind::Pointer;
    }
    match (scalar, declared.extent) {
        // LLVM passes half and bfloat as two bytes.
        (Some(("b", 1)), Extent::Array(2)) => ParameterKind::Untyped,
        (None, _) | (_, Extent::Array(_) | Extent::Unsized) => ParameterKind::Aggregate,
        (Some(("f", _)), _) => ParameterKind::Float,
        (Some(("bf", _)), _) => ParameterKind::BFloat,
        (Some(("u", size)), _) if size == pointer_size => ParameterKind::Untyped,
        (Some(("u" | "s", _)), _) => ParameterKind::Integer,
        _ => ParameterKind::Untyped,
    }
}

fn spelling(declared: &PtxDeclaration) -> String {
    let written = lossy(&declared.qualifiers.join(&b' '));
    let mut spelling = written.trim_start_matches(".param").trim_start().to_owned();
    if let Extent::Array(length) = declared.extent {
        spelling += &format!("[{length}]");
    }
    spelling
}
