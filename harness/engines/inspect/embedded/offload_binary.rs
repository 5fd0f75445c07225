//! The images that clang's new offload driver embeds, for CUDA, HIP and OpenMP.

use super::{
    Container, ExtractedModule, Extraction, ModuleOrigin, architecture_in, file_names, first_answer, missing_tool,
    run_on,
};
use crate::ground::obstacle::Obstacle;
use crate::ground::process::Command;

pub const MAGIC: &[u8] = b"\x10\xff\x10\xad";

/// LLVM 22 renamed the tool.
const TOOL: &str = "llvm-offload-binary";
const OLDER_TOOL: &str = "clang-offload-packager";

pub fn extract(extraction: &mut Extraction, bytes: &[u8], origin: &ModuleOrigin) -> Result<(), Obstacle> {
    let tools = extraction.tools;
    let input = extraction.save(bytes)?;
    let programs = tools.find_llvm(TOOL).chain(tools.find_llvm(OLDER_TOOL));
    let missing = missing_tool(Container::OffloadBinary, &format!("{TOOL} or {OLDER_TOOL}"));
    let (folder, mut names) = first_answer(programs, missing, |program| {
        let folder = extraction.empty_folder()?;
        // An image that is described by nothing stands for every image.
        let command = Command::new(&program).args([&input]).args(["--image="]);
        run_on(&input, command, &folder, tools)?;
        let names = file_names(&folder)?;
        if names.is_empty() {
            return Err(Obstacle::Broken(format!("{} finds no module in it", program.display())));
        }
        Ok((folder, names))
    })?;
    names.sort_unstable();
    for (number, name) in (1..).zip(names) {
        // It is named like `INPUT-amdgcn-amd-amdhsa-gfx90a.0.bc`.
        let (target, _) = name.split_once('.').unwrap_or_default();
        let architecture = architecture_in(target);
        let ending = format!("{number}.{}", architecture.as_deref().unwrap_or("image"));
        extraction.modules.push(ExtractedModule {
            name: origin.module_name(&ending),
            file: folder.join(&name),
            architecture,
            link_state: origin.link_state,
        });
    }
    Ok(())
}
