//! Drives every reader with arbitrary bytes, for `cargo fuzz` and for a quick seeded test.

use clap::Parser;

use super::arguments::InspectArguments;
use super::survey::Surveyor;
use super::{Budget, Format, Module, Rules, Tools, amdgpu, names, ptx, read, report, validator};
use crate::ground::diagnostic::Text;

/// Reads and reports on `data`, whose first byte picks the reader. Starts no process.
pub fn fuzz(data: &[u8]) {
    const READERS: [Format; 6] = [
        Format::Ptx,
        Format::LlvmIr,
        Format::AmdgpuAssembly,
        Format::Spirv,
        Format::SpirvAssembly,
        Format::HostElf,
    ];
    let Some((&choice, bytes)) = data.split_first() else {
        return;
    };
    let text = Text { name: "input", bytes };
    let Some(&format) = READERS.get(usize::from(choice % 8)) else {
        let words = names::lossy(bytes);
        let _ = read::detect(bytes);
        let _ = ptx::outline(bytes);
        amdgpu::read_disassembly(bytes, bytes, &mut Module::new(Format::AmdgpuCodeObject));
        let _ = Module::read(bytes, &Tools::default());
        if let Ok(budget) = Budget::parse(&words) {
            let mut module = Module::new(Format::Ptx);
            module.usage = validator::figures::usage(&words, &module, bytes, false);
            super::check_budgets(&[&budget], &module, true);
        }
        return;
    };
    match Module::parse(format, bytes) {
        Ok(module) => examine_and_report(module, text),
        Err(error) => drop(error.diagnostic(text).to_string()),
    }
}

fn examine_and_report(module: Module, text: Text) {
    let surveyor = Surveyor {
        file_name: text.name,
        arguments: &InspectArguments::parse_from(["inspect", "--final", "--exports=k"]),
        rules: &Rules {
            is_final: true,
            ..Rules::default()
        },
        tools: &Tools::default(),
    };
    let Ok(survey) = surveyor.survey_module(module, text) else {
        return;
    };
    let out = &mut std::io::sink();
    report::write_listing(&survey, out).expect("a sink takes all");
    report::write_findings(&survey, out).expect("a sink takes all");
    report::write_json(&survey, out).expect("a sink takes all");
}

#[test]
fn scrambled_compiler_output_never_panics() {
    let compile = |line: &str, source: &[u8]| {
        let words: Vec<_> = line.split(' ').collect();
        let finished = crate::ground::process::Command::new(words[0])
            .args(&words[1..])
            .output(source, None)
            .unwrap();
        assert!(finished.status.success(), "{line}");
        finished.stdout
    };
    let amdgpu = include_bytes!("../../../tests/inspect/inputs/amdgpu.ll");
    let opencl = include_bytes!("../../../tests/inspect/inputs/signature.cl");
    let seeds = [
        compile("clang-22 -x cl --target=nvptx64 -O2 -S - -o -", opencl),
        compile("clang-14 -x cl --target=spir64 -O2 -S -emit-llvm - -o -", opencl),
        compile("llc-19 -mcpu=gfx90a", amdgpu),
        compile("clang-22 -x cl --target=spirv64 -O2 -c - -o -", opencl),
        compile("clang-22 -x cl --target=spirv64 -O2 -S - -o -", opencl),
        compile("llc-19 -mcpu=gfx90a -filetype=obj", amdgpu),
    ];
    let mut random = fastrand::Rng::with_seed(4);
    for (reader, seed) in (0..).zip(seeds) {
        for _ in 0..300 {
            let mut data = [&[reader][..], &seed].concat();
            for _ in 0..random.usize(1..6) {
                let from = random.usize(1..data.len() - 8);
                let to = random.usize(1..data.len() - 8);
                data.copy_within(from..from + random.usize(1..8), to);
            }
            fuzz(&data);
        }
    }
}
