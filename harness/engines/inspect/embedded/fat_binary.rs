//! CUDA fat binaries, which only cuobjdump reads. It takes any number of them, one after another.

use super::{
    Container, ExtractedModule, Extraction, LinkState, ModuleOrigin, UnreadPart, file_names, missing_tool, run_on,
};
use crate::ground::obstacle::Obstacle;
use crate::ground::process::Command;

pub const MAGIC: &[u8] = b"\x50\xed\x55\xba";

/// One paragraph of what cuobjdump prints when it is given no option.
struct FatBinaryEntry<'a> {
    /// `elf`, `ptx` or `nvvm`.
    kind: &'a str,
    architecture: Option<&'a str>,
    is_compile_only: bool,
}

pub fn extract(extraction: &mut Extraction, bytes: &[u8], origin: &ModuleOrigin) -> Result<(), Obstacle> {
    let tools = extraction.tools;
    let Some(program) = tools.find("cuobjdump") else {
        return Err(missing_tool(Container::FatBinary, "cuobjdump"));
    };
    let input = extraction.save(bytes)?;
    let folder = extraction.empty_folder()?;
    let cuobjdump = |args: &[&str]| {
        let command = Command::new(&program).args(["-all"]).args(args).args([&input]);
        run_on(&input, command, &folder, tools)
    };
    let listing = cuobjdump(&[])?;
    let entries = entries(&listing);
    if entries.is_empty() {
        return Err(Obstacle::Broken(format!("{} lists no module in it", program.display())));
    }
    cuobjdump(&["-xelf", "all", "-xptx", "all"])?;
    let _ = std::fs::remove_file(&input);

    let names = file_names(&folder)?;
    for (kind, extension) in [("elf", ".cubin"), ("ptx", ".ptx")] {
        let listed: Vec<_> = entries.iter().filter(|entry| entry.kind == kind).collect();
        let extracted = in_order(&names, extension);
        if extracted.len() != listed.len() {
            return Err(Obstacle::Broken(format!(
                "{} lists {} modules of {kind} code, and extracts {}",
                program.display(),
                listed.len(),
                extracted.len()
            )));
        }
        for (entry, name) in listed.into_iter().zip(extracted) {
            let (_, ending) = name.split_once('.').unwrap_or_default();
            let link_state = match origin.link_state {
                LinkState::Final if entry.is_compile_only => LinkState::Relocatable,
                state => state,
            };
            extraction.modules.push(ExtractedModule {
                name: origin.module_name(ending),
                file: folder.join(name),
                architecture: entry.architecture.map(str::to_owned),
                link_state,
            });
        }
    }
    let others = entries.iter().filter(|entry| !matches!(entry.kind, "elf" | "ptx"));
    for (number, entry) in (1..).zip(others) {
        extraction.unread.push(unextractable(entry, number, origin));
    }
    Ok(())
}

fn entries(listing: &str) -> Vec<FatBinaryEntry<'_>> {
    let mut entries = Vec::new();
    for line in listing.lines() {
        if let Some(heading) = line.strip_prefix("Fatbin ") {
            entries.push(FatBinaryEntry {
                kind: heading.trim_end().trim_end_matches(" code:"),
                architecture: None,
                is_compile_only: false,
            });
        }
        let Some(entry) = entries.last_mut() else { continue };
        match line.split_once(" = ") {
            Some(("arch", architecture)) => entry.architecture = Some(architecture.trim()),
            Some(("ptxasOptions", options)) => {
                let mut options = options.split_whitespace();
                entry.is_compile_only = options.any(|option| matches!(option, "--compile-only" | "-c"));
            }
            _ => {}
        }
    }
    entries
}

/// cuobjdump names a file like `INPUT.12.sm_80.cubin`, and numbers each kind in the order of its listing.
fn in_order<'a>(names: &'a [String], extension: &str) -> Vec<&'a String> {
    let mut names: Vec<_> = names.iter().filter(|name| name.ends_with(extension)).collect();
    names.sort_by_cached_key(|name| name.split('.').nth(1)?.parse::<u64>().ok());
    names
}

fn unextractable(entry: &FatBinaryEntry, number: usize, origin: &ModuleOrigin) -> UnreadPart {
    let kind = entry.kind;
    let architecture = entry.architecture.unwrap_or("unknown");
    let is_lto_input = kind == "nvvm" && origin.link_state != LinkState::Superseded;
    UnreadPart {
        name: origin.module_name(&format!("{number}.{architecture}.{kind}")),
        obstacle: Obstacle::Unsupported(format!("cuobjdump does not extract {kind} code")),
        lto_architecture: is_lto_input.then(|| architecture.to_owned()),
    }
}
