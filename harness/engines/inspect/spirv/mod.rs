//! Reads SPIR-V. The binary and the assembly form each yield instructions, which one reader takes.

mod assembly;
mod binary;
mod reader;

pub use self::assembly::{assembly_version, is_assembly, read_assembly};
pub use self::binary::{is_binary, read_binary};

/// An instruction's operands in the order of the binary form, where a result comes after its type.
trait Operands {
    fn id(&mut self) -> Option<u32>;
    fn number(&mut self) -> Option<u32>;
    fn string(&mut self) -> Option<String>;
    /// The name of an enumerant; `decode` finds it from its number.
    fn choice<T: std::fmt::Debug>(&mut self, decode: fn(u32) -> Option<T>) -> Option<String>;
}

/// The capability that this complaint of spirv-val's or spirv-as's is about, if a newer SPIR-V does define it.
pub fn newer_than_validator(complaint: &str) -> Option<String> {
    let capability: ::spirv::Capability = match complaint.split_once("Invalid capability ")?.1 {
        named if named.starts_with('\'') => named.split('\'').nth(1)?.parse().ok()?,
        numbered => ::spirv::Capability::from_u32(numbered.strip_prefix("operand: ")?.trim().parse().ok()?)?,
    };
    Some(format!("the capability {capability:?}"))
}
