//! Reads device code and host libraries, and finds what passes every CHECK line and still breaks.
//!
//! A folder per format fills in a [`Module`], [`examine`] applies the rules to it, and [`Validator`] asks the
//! vendors' tools. Nothing is ever loaded. May depend on the matcher, `process`, `config` and the shared types.

mod amdgpu;
mod budget;
mod command;
mod elf;
mod ir;
mod module;
mod names;
mod opcodes;
pub mod ptx;
mod read;
mod report;
mod rules;
mod spirv;
mod tools;
mod validator;

pub use budget::{Budget, BudgetError, Usage};
pub use command::main;
pub use module::{Format, Module};
pub use read::ReadError;
pub use rules::{Ban, Finding, KnownBad, RULE_NAMES, Rules, Waiver, examine};
pub use tools::Tools;
pub use validator::{Validation, Validator};

/// Reads and reports on `data`, whose first byte picks the reader. Starts no process.
#[cfg(any(test, fuzzing))]
pub fn fuzz(data: &[u8]) {
    const READERS: [Format; 6] =
        [Format::Ptx, Format::LlvmIr, Format::AmdgpuAssembly, Format::Spirv, Format::SpirvAssembly, Format::HostElf];
    let Some((&choice, bytes)) = data.split_first() else { return };
    let text = crate::diagnostic::Text { name: "input", bytes };
    let Some(&format) = READERS.get(usize::from(choice % 8)) else {
        let words = names::lossy(bytes);
        let _ = (read::detect(bytes), ptx::outline(bytes), amdgpu::disassembled_opcodes(bytes));
        let _ = Budget::parse(&words).map(|budget| budget.check(&validator::ptxas::usage(&words)));
        return;
    };
    match Module::parse(format, bytes) {
        Ok(module) => {
            let findings =
                examine(&module, &Rules { exports: vec!["k".to_owned()], is_final: true, ..Rules::default() });
            let (report, out) =
                (report::Report { text, module: &module, findings, waived: Vec::new() }, &mut std::io::sink());
            report
                .write_listing(out)
                .and(report.write_findings(out))
                .and(report.write_json(out))
                .expect("a sink takes all");
        }
        Err(error) => drop(error.diagnostic(text).to_string()),
    }
}
