//! `warpcheck doctor`: plans a sample test for each backend and language, and reports what would run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::Arc;

use super::options::Options;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::folders;
use crate::ground::workers;
use crate::plan::{Fate, Plan, Selection, Work};
use crate::report::terminal;
use crate::test_files::config::Settings;
use crate::test_files::discover::TestFile;

/// How to get what a skip's reason speaks of. The first that fits is used.
const REMEDIES: [(&str, &str); 11] = [
    (
        "no LLVM",
        "apt-get install clang-19 llvm-19, or name a build with --llvm BINDIR",
    ),
    (" has no clang in", "apt-get install clang-N, or build it"),
    (" for llvm", "apt-get install clang-N llvm-N"),
    (
        "ptxas is not",
        "pip install nvidia-cuda-nvcc-cu12, and put its nvidia/cuda_nvcc/bin on PATH",
    ),
    (
        "libdevice",
        "pip install nvidia-cuda-nvcc-cu12, and set CUDA_PATH to its nvidia/cuda_nvcc",
    ),
    (
        "llvm-spirv",
        "apt-get install llvm-spirv-N, where it is packaged for this version",
    ),
    ("spirv-", "apt-get install spirv-tools"),
    (
        "libclc",
        "apt-get install libclc-N, or put its .bc files in $WARPCHECK_LIBCLC/N",
    ),
    (
        "CUDA",
        "use a machine with an NVIDIA driver, or take the tests to one with `run --bundle` and `replay`",
    ),
    (
        "OpenCL",
        "install conda-forge's pocl-cpu, and point OCL_ICD_VENDORS at its etc/OpenCL/vendors",
    ),
    (
        "is not installed",
        "put it on PATH, or name it under [tools] in warpcheck.toml",
    ),
];

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    options: Options,
}

impl Doctor {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let request = self.options.resolve()?;
        let unwritable = |cause| Diagnostic::new(format!("cannot write a sample test: {cause}"));
        let (settings, scratch) = (
            Settings::for_folder("".as_ref())?,
            folders::scratch().map_err(unwritable)?,
        );
        let mut samples = Vec::new();
        for (name, backend) in settings.backends() {
            for language in &backend.languages {
                let path = scratch.path().join(format!("{name}.{language}"));
                let sample = format!(
                    "// MATRIX: {name}\n// CHECK-{}: text\n",
                    backend.outputs.last().map_or("IR", String::as_str)
                );
                std::fs::write(&path, sample).map_err(unwritable)?;
                samples.push(TestFile::new(format!(".{language}"), path, Arc::clone(&settings)));
            }
        }
        let plan = Plan::new(&request, samples, &Selection::default(), workers::count(None))?;
        // By toolchain, backend and heading, what would run.
        let mut runs = BTreeMap::<String, BTreeMap<&str, BTreeMap<&str, BTreeSet<&str>>>>::new();
        let (mut steps, mut obstacles, mut broken) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for (file, case) in plan
            .files
            .iter()
            .flat_map(|file| file.cases.iter().map(move |case| (file, case)))
        {
            if let Fate::Malformed(error) = &case.fate {
                broken.insert(
                    [std::slice::from_ref(&error.title), &error.notes]
                        .concat()
                        .join("\n    "),
                );
            }
            let Some(backend) = &case.cell.backend else { continue };
            let job = match &case.fate {
                Fate::Run(job) => job,
                Fate::Skip(reason) => {
                    obstacles.insert(reason.clone());
                    continue;
                }
                Fate::Malformed(_) => continue,
            };
            match &job.work {
                Work::Validate(work) => {
                    if let Some(path) = work.validator.locate(&case.cell.programs.tools()) {
                        steps.insert(format!("{}: {}", work.validator.name(), path.display()));
                    }
                }
                Work::Device(work) => {
                    if let Ok(device) = request.devices.probe(work.api) {
                        steps.insert(format!("{}: {device}", work.api));
                    }
                }
                Work::Script | Work::Check(_) => {
                    let toolchain = if backend.uses_llvm() {
                        case.cell.toolchain().describe()
                    } else {
                        "other compilers".into()
                    };
                    let headings = runs.entry(toolchain).or_default().entry(&backend.name).or_default();
                    headings.entry("from").or_default().insert(&file.file.name);
                    for (axis, value) in &case.cell.values {
                        headings.entry(axis).or_default().insert(value);
                    }
                }
            }
        }
        obstacles.extend(
            plan.files
                .iter()
                .flat_map(|file| &file.impossible)
                .map(|(_, reason)| reason.clone()),
        );
        let mut text = String::from("MATRIX tests run by default on:\n");
        text += if runs.is_empty() { "  nothing\n" } else { "" };
        for (toolchain, backends) in runs {
            let _ = writeln!(text, "  {toolchain}");
            for (backend, headings) in backends {
                let lists = headings
                    .into_iter()
                    .map(|(heading, values)| format!("{heading}={}", Vec::from_iter(values).join(",")));
                let _ = writeln!(text, "    {backend:<8} {}", lists.collect::<Vec<_>>().join(" "));
            }
        }
        let mut section = |heading: &str, lines: Vec<String>| {
            text += &if lines.is_empty() {
                String::new()
            } else {
                format!("\n{heading}:\n  {}\n", lines.join("\n  "))
            };
        };
        section(
            "RUN tests use",
            request
                .toolchains
                .for_run_tests(&settings)?
                .iter()
                .map(|toolchain| toolchain.describe())
                .collect(),
        );
        section("Validators and devices", steps.into_iter().collect());
        section("Broken", broken.into_iter().collect());
        let remedy = |reason: &String| {
            REMEDIES
                .iter()
                .find(|(sign, _)| reason.contains(sign))
                .map(|(_, remedy)| remedy)
        };
        section(
            "Missing",
            obstacles
                .iter()
                .filter_map(|reason| Some(format!("{reason}\n    to get it: {}", remedy(reason)?)))
                .collect(),
        );
        section(
            "Skipped in any case",
            obstacles
                .iter()
                .filter(|reason| remedy(reason).is_none())
                .cloned()
                .collect(),
        );
        terminal::print(&text);
        Ok(0)
    }
}
