//! Reads from a SPIR-V module what it needs of a device.

use spirv::{AddressingModel, Capability, Op, StorageClass};

const HEADER_WORDS: usize = 5;

/// What a module may declare and a device may lack.
const OPTIONAL: [(Capability, &str); 3] = [
    (Capability::Float16, "cl_khr_fp16"),
    (Capability::Float64, "cl_khr_fp64"),
    (Capability::Int64Atomics, "cl_khr_int64_base_atomics"),
];

/// Such as `1.4`. `None` if the module is no SPIR-V.
pub fn version(module: &[u8]) -> Option<String> {
    let [spirv::MAGIC_NUMBER, version, ..] = words(module)[..] else {
        return None;
    };
    let [_, major, minor, _] = version.to_be_bytes();
    Some(format!("{major}.{minor}"))
}

/// Each optional capability that the module declares, with the extension that provides it.
pub fn extensions(module: &[u8]) -> Vec<(Capability, &'static str)> {
    let mut needed = Vec::new();
    for declared in operands(module, Op::Capability, 0) {
        for (capability, extension) in OPTIONAL {
            if capability as u32 == declared {
                needed.push((capability, extension));
            }
        }
    }
    needed
}

/// `None` if the module has no physical addresses.
pub fn address_bits(module: &[u8]) -> Option<u32> {
    let model = *operands(module, Op::MemoryModel, 0).first()?;
    match AddressingModel::from_u32(model)? {
        AddressingModel::Physical32 => Some(32),
        AddressingModel::Physical64 => Some(64),
        _ => None,
    }
}

pub fn uses_local_memory(module: &[u8]) -> bool {
    operands(module, Op::TypePointer, 1).contains(&(StorageClass::Workgroup as u32))
}

fn words(module: &[u8]) -> Vec<u32> {
    let (chunks, _) = module.as_chunks();
    chunks.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The operand at `position` of each `wanted` instruction.
fn operands(module: &[u8], wanted: Op, position: usize) -> Vec<u32> {
    let words = words(module);
    let mut found = Vec::new();
    let mut at = HEADER_WORDS;
    while let Some(head) = words.get(at) {
        let length = (head >> 16) as usize;
        if length == 0 {
            break;
        }
        let opcode = head & 0xffff;
        if opcode == wanted as u32
            && let Some(&operand) = words.get(at + 1 + position)
        {
            found.push(operand);
        }
        at += length;
    }
    found
}
