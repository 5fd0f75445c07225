//! A kernel's signature: what `inspect` reads from a module, and what `device` checks a launch against.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Kernel {
    /// The symbol, as mangled.
    pub name: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parameter {
    pub kind: ParameterKind,
    /// The size in bytes, where the format tells it.
    pub size: Option<u64>,
    /// The type as the module spells it.
    pub spelling: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ParameterKind {
    /// A pointer to global, constant or generic memory.
    Pointer,
    /// A pointer to shared (OpenCL: local) memory, which the launch sizes.
    SharedPointer,
    Integer,
    Float,
    BFloat,
    /// Bits whose meaning the format leaves open, such as PTX's `.b32`, or a `.u64` that may be a pointer.
    Untyped,
    /// A struct, array or vector passed by value, or a handle.
    Aggregate,
}
