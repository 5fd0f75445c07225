//! Clang's offload bundles, which hold HIP's code objects.
//!
//! A linked file has a bundle for each translation unit, and clang-offload-bundler sees only the first. So the sizes
//! in the headers, which clang's manual gives, are read to cut them apart. The tool does the rest.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{
    Container, ExtractedModule, Extraction, ModuleOrigin, architecture_in, first_answer, missing_tool, run_on,
};
use crate::engines::inspect::tools::Tools;
use crate::ground::obstacle::Obstacle;
use crate::ground::process::Command;

const PLAIN: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";
pub const MAGICS: [&[u8]; 2] = [PLAIN, COMPRESSED];

const BUNDLER: &str = "clang-offload-bundler";

pub fn extract(extraction: &mut Extraction, bytes: &[u8], origin: &ModuleOrigin) -> Result<(), Obstacle> {
    let tools = extraction.tools;
    for (number, bundle) in (1..).zip(split(bytes)?) {
        let input = extraction.save(bundle)?;
        let missing = missing_tool(Container::OffloadBundle, BUNDLER);
        let outputs = first_answer(tools.find_llvm(BUNDLER), missing, |program| {
            unbundle(&program, &input, &extraction.empty_folder()?, tools)
        })?;
        let _ = std::fs::remove_file(&input);
        for (target, file) in outputs {
            let architecture = architecture_in(&target);
            let ending = format!("{number}.{}", architecture.as_deref().unwrap_or(&target));
            extraction.modules.push(ExtractedModule {
                name: origin.module_name(&ending),
                file,
                architecture,
                link_state: origin.link_state,
            });
        }
    }
    Ok(())
}

pub fn is_host(target: &str) -> bool {
    target.starts_with("host-")
}

/// Each device target of one bundle, with the file that now holds its module.
fn unbundle(program: &Path, input: &Path, folder: &Path, tools: &Tools) -> Result<Vec<(String, PathBuf)>, Obstacle> {
    let bundler = Command::new(beside_its_tools(program)).args(["--type=o", &format!("--input={}", input.display())]);
    let listing = run_on(input, bundler.clone().args(["--list"]), folder, tools)?;
    if listing.trim().is_empty() {
        return Err(Obstacle::Broken(format!("{} lists no module in it", program.display())));
    }
    let mut targets: Vec<_> = listing.split_whitespace().filter(|target| !is_host(target)).collect();
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    // The tool lists them in the order of a hash table.
    targets.sort_unstable();
    let mut command = bundler.args(["--unbundle", &format!("--targets={}", targets.join(","))]);
    let mut outputs = Vec::new();
    for (index, target) in targets.into_iter().enumerate() {
        command = command.args([format!("--output={index}")]);
        outputs.push((target.to_owned(), folder.join(index.to_string())));
    }
    run_on(input, command, folder, tools)?;
    Ok(outputs)
}

/// The tool looks for llvm-objcopy beside the path that it is called by. Beside Debian's link, that has a version too.
fn beside_its_tools(program: &Path) -> PathBuf {
    match program.canonicalize() {
        Ok(real) if real.ends_with(BUNDLER) => real,
        _ => program.to_owned(),
    }
}

/// The linker pads between bundles with zeros.
fn split(mut bytes: &[u8]) -> Result<Vec<&[u8]>, Obstacle> {
    let mut bundles = Vec::new();
    while !bytes.is_empty() {
        let Some((bundle, rest)) = first_size(bytes).and_then(|size| bytes.split_at_checked(size)) else {
            let number = bundles.len() + 1;
            return Err(Obstacle::Broken(format!(
                "truncated or damaged offload bundle, or one of an unknown version: bundle {number} has no valid size"
            )));
        };
        bundles.push(bundle);
        bytes = &rest[rest.find_not_byteset([0]).unwrap_or(rest.len())..];
    }
    Ok(bundles)
}

fn first_size(bytes: &[u8]) -> Option<usize> {
    if bytes.starts_with(PLAIN) {
        return plain_size(bytes);
    }
    // The version is followed by the method of compression.
    let (version, rest) = bytes.strip_prefix(COMPRESSED)?.split_at_checked(4)?;
    let size = match version {
        [1, 0, ..] => unstated_size(bytes)?,
        [2, 0, ..] => u32::from_le_bytes(*rest.first_chunk()?) as usize,
        [3, 0, ..] => number_at(rest, 0)?,
        _ => return None,
    };
    (size > 0).then_some(size)
}

/// The header has a count, and then each entry's offset, size, length of name and name.
fn plain_size(bytes: &[u8]) -> Option<usize> {
    let count = number_at(bytes, PLAIN.len())?;
    let mut header_end = PLAIN.len() + 8;
    let mut end = 0;
    for _ in 0..count {
        let offset = number_at(bytes, header_end)?;
        let size = number_at(bytes, header_end + 8)?;
        let name_length = number_at(bytes, header_end + 16)?;
        header_end = name_length.checked_add(header_end + 24)?;
        end = end.max(offset.checked_add(size)?);
    }
    Some(end.max(header_end))
}

/// LLVM 18 wrote no size, so its bundle runs up to the padding before the next. The tool refuses a wrong cut.
fn unstated_size(bytes: &[u8]) -> Option<usize> {
    let next = bytes[1..].find(b"CCOB\x01\x00").map_or(bytes.len(), |at| at + 1);
    Some(bytes[..next].rfind_not_byteset([0])? + 1)
}

fn number_at(bytes: &[u8], offset: usize) -> Option<usize> {
    let number = u64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?);
    number.try_into().ok()
}
