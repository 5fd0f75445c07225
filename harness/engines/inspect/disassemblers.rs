//! Runs the tools that turn a binary module into text.

use std::path::PathBuf;

use super::module::Format;
use super::names::lossy;
use super::read::ReadError;
use super::tools::Tools;
use crate::ground::process::Command;

pub fn bitcode(bytes: &[u8], tools: &Tools) -> Result<Vec<u8>, ReadError> {
    let programs = tools.find_llvm("llvm-dis");
    first_output(Format::Bitcode, "llvm-dis", programs, &["-o", "-"], bytes, tools)
}

pub fn spirv(bytes: &[u8], tools: &Tools) -> Result<Vec<u8>, ReadError> {
    first_output(Format::Spirv, "spirv-dis", tools.find("spirv-dis"), &[], bytes, tools)
}

/// `format` is what messages call the module that `object` is or came from.
pub fn amdgpu(format: Format, object: &[u8], more_args: &[&str], tools: &Tools) -> Result<Vec<u8>, ReadError> {
    let mut args = vec![
        "--disassemble",
        "--reloc",
        "--syms",
        "--no-leading-addr",
        "--no-show-raw-insn",
    ];
    args.extend(more_args);
    let programs = tools.find_llvm("llvm-objdump");
    first_output(format, "llvm-objdump", programs, &args, object, tools)
}

/// The output of the first of `programs` that can read `bytes`: an old one may come first in the search path.
fn first_output(
    format: Format,
    name: &'static str,
    programs: impl IntoIterator<Item = PathBuf>,
    args: &[&str],
    bytes: &[u8],
    tools: &Tools,
) -> Result<Vec<u8>, ReadError> {
    let mut first_refusal = None;
    for tool in programs {
        let finished = Command::new(&tool)
            .args(args)
            .args(["-"])
            .output(bytes, tools.deadline)?;
        // llvm-dis takes the magic number alone for a file of no modules.
        if finished.status.success() && !finished.stdout.is_empty() {
            return Ok(finished.stdout);
        }
        let said = lossy(&finished.stderr);
        let message = said.lines().next().unwrap_or("it found no module").to_owned();
        first_refusal.get_or_insert(ReadError::Undecodable { format, tool, message });
    }
    Err(first_refusal.unwrap_or(ReadError::NoDisassembler { format, tool: name }))
}
