//! Reads SPIR-V. The binary and the assembly form each yield instructions, which one reader takes.

mod assembly;
mod binary;
mod reader;
mod types;

use std::fmt::Debug;
use std::str::FromStr;

pub use self::assembly::{assembly_version, is_assembly, read_assembly};
pub use self::binary::{is_binary, read_binary};

/// What a module asks of the device that is to run it.
#[derive(Debug, Default)]
pub struct SpirvNeeds {
    pub capabilities: Vec<::spirv::Capability>,
    /// `None` if the module has no physical addresses.
    pub address_bits: Option<u64>,
    pub uses_local_memory: bool,
}

/// An instruction's operands in the order of the binary form, where a result comes after its type.
trait Operands {
    fn id(&mut self) -> Option<u32>;
    fn number(&mut self) -> Option<u32>;
    fn string(&mut self) -> Option<String>;
    /// `decode` finds the enumerant from its number.
    fn choice<T: Debug + FromStr>(&mut self, decode: fn(u32) -> Option<T>) -> Option<Enumerant<T>>;
}

struct Enumerant<T> {
    /// `None` for one that is newer than the `spirv` crate.
    value: Option<T>,
    /// As assembly spells it.
    name: String,
}

impl<T: PartialEq> Enumerant<T> {
    fn is(&self, value: T) -> bool {
        self.value == Some(value)
    }
}

/// The capability that this complaint of spirv-val's or spirv-as's is about, if a newer SPIR-V does define it.
pub fn newer_than_validator(complaint: &str) -> Option<String> {
    let (_, rest) = complaint.split_once("Invalid capability ")?;
    let capability: ::spirv::Capability = if rest.starts_with('\'') {
        let name = rest.split('\'').nth(1)?;
        name.parse().ok()?
    } else {
        let number = rest.strip_prefix("operand: ")?.trim().parse().ok()?;
        ::spirv::Capability::from_u32(number)?
    };
    Some(format!("the capability {capability:?}"))
}
