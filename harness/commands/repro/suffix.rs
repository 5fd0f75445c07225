//! Names a kept stream for what it holds.

use bstr::ByteSlice;

use crate::engines::inspect::{self, Format};

/// The programs that print SASS, which has no mark of its own.
const DISASSEMBLERS: [&str; 2] = ["nvdisasm", "cuobjdump"];

/// Machine IR is YAML, with or without the module's IR as its first document.
const MACHINE_IR_STARTS: [&[u8]; 2] = [b"--- |", b"---\nname:"];

/// The ending of the file for what `program` printed.
pub fn of_output(program: &str, bytes: &[u8]) -> &'static str {
    if DISASSEMBLERS.contains(&program) && bytes.contains_str("/*0000*/") {
        return "sass";
    }
    of_code(bytes).unwrap_or("stdout")
}

/// The ending of the file for what a program read.
pub fn of_input(bytes: &[u8]) -> String {
    match of_code(bytes) {
        Some(suffix) => format!("stdin.{suffix}"),
        None => "stdin".to_owned(),
    }
}

fn of_code(bytes: &[u8]) -> Option<&'static str> {
    if MACHINE_IR_STARTS.iter().any(|start| bytes.starts_with(start)) {
        return Some("mir");
    }
    let suffix = match inspect::detect(bytes).ok()? {
        Format::LlvmIr => "ll",
        Format::Bitcode => "bc",
        Format::Ptx => "ptx",
        Format::AmdgpuAssembly => "s",
        Format::Spirv => "spv",
        Format::SpirvAssembly => "spvasm",
        Format::Cubin => "cubin",
        Format::AmdgpuCodeObject => "hsaco",
        Format::HostElf => "o",
    };
    Some(suffix)
}
