//! What a SPIR-V module needs of an OpenCL device. `inspect` reads the module.

use spirv::Capability;

use crate::engines::inspect::{self, Module};

/// What a module may declare and a device may lack.
const OPTIONAL: [(Capability, &str); 3] = [
    (Capability::Float16, "cl_khr_fp16"),
    (Capability::Float64, "cl_khr_fp64"),
    (Capability::Int64Atomics, "cl_khr_int64_base_atomics"),
];

/// Each optional capability that the module declares, with the extension that provides it.
pub fn extensions(module: &Module) -> impl Iterator<Item = (Capability, &'static str)> {
    let declared = &module.spirv_needs.capabilities;
    OPTIONAL
        .into_iter()
        .filter(|(capability, _)| declared.contains(capability))
}

/// `None` if the module has no physical addresses. One that cannot be read is left for the driver to refuse.
pub fn address_bits(module: &[u8]) -> Option<u64> {
    inspect::read_spirv(module).ok()?.spirv_needs.address_bits
}

/// A module that cannot be read may use it.
pub fn uses_local_memory(module: &[u8]) -> bool {
    match inspect::read_spirv(module) {
        Ok(module) => module.spirv_needs.uses_local_memory,
        Err(_) => true,
    }
}
