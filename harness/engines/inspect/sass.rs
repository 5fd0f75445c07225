//! Asks NVIDIA's tools about a cubin's machine code, whose encoding is private.

use std::collections::BTreeMap;

use super::budget::Usage;
use super::module::Module;
use super::names::lossy;
use super::tools::Tools;
use crate::ground::folders;
use crate::ground::process::Command;

/// From sm_90, cuobjdump counts the driver's part of shared memory, and ptxas does not.
const RESERVED_SHARED: u64 = 1024;

/// The SASS of every function.
pub fn disassemble(cubin: &[u8], tools: &Tools) -> Result<Vec<u8>, String> {
    let text = ask("nvdisasm", "--print-code", "searching a cubin", cubin, tools)?;
    if memchr::memmem::find(&text, b".text.").is_none() {
        return Err("nvdisasm printed no code for a cubin that has some".to_owned());
    }
    Ok(text)
}

/// Each kernel's registers and shared memory. cuobjdump's figure for the stack is 0 where the stack has no bound, so
/// it is left unknown.
pub fn usage(module: &Module, cubin: &[u8], tools: &Tools) -> Result<Vec<Usage>, String> {
    let report = lossy(&ask("cuobjdump", "-res-usage", "a budget on a cubin", cubin, tools)?);
    let mut lines_by_function = rustc_hash::FxHashMap::default();
    for paragraph in report.split(" Function ").skip(1) {
        if let Some((function, rest)) = paragraph.split_once(":\n") {
            lines_by_function.insert(function, rest.lines().next().unwrap_or_default());
        }
    }
    let has_reserved_shared = memchr::memmem::find(cubin, b".nv.shared.reserved.").is_some();
    let mut usage = Vec::new();
    for kernel in &module.kernels {
        let line = lines_by_function.get(kernel.name.as_str()).unwrap_or(&"");
        let mut figures: BTreeMap<_, _> = line.split_whitespace().filter_map(figure).collect();
        if has_reserved_shared && let Some(shared) = figures.get_mut("shared") {
            *shared = shared.saturating_sub(RESERVED_SHARED);
        }
        usage.push(Usage {
            function: kernel.name.clone(),
            is_kernel: true,
            figures,
        });
    }
    Ok(usage)
}

fn figure(word: &str) -> Option<(&'static str, u64)> {
    let (label, value) = word.split_once(':')?;
    let figure = match label {
        "REG" => "registers",
        "SHARED" => "shared",
        _ => return None,
    };
    Some((figure, value.parse().ok()?))
}

fn ask(tool: &str, flag: &str, purpose: &str, cubin: &[u8], tools: &Tools) -> Result<Vec<u8>, String> {
    let Some(program) = tools.find(tool) else {
        return Err(format!("{purpose} needs {tool}, which is not on PATH"));
    };
    let no_answer = |error: &dyn std::fmt::Display| format!("{tool} gave no answer: {error}");
    let scratch = folders::scratch().map_err(|error| no_answer(&error))?;
    let file = scratch.path().join("module.cubin");
    std::fs::write(&file, cubin).map_err(|error| no_answer(&error))?;
    let command = Command::new(&program).args([flag]).args([&file]);
    let finished = command.output(b"", tools.deadline).map_err(|error| no_answer(&error))?;
    if finished.status.success() {
        return Ok(finished.stdout);
    }
    let said = lossy(&finished.stderr).replace(&*file.to_string_lossy(), "<module>");
    Err(format!(
        "truncated or damaged cubin, or too new for {}, which ended with {}: {}",
        program.display(),
        finished.status,
        said.trim().lines().last().unwrap_or("it printed nothing")
    ))
}
