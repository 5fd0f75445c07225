//! `warpcheck doctor`: plans a sample test for each backend and language, and reports what would run.
//!
//! May depend on `plan`. It runs no test.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::options::SharedOptions;
use crate::engines::device::Api;
use crate::engines::inspect::Validator;
use crate::engines::toolchain::probe;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::folders;
use crate::ground::lack::Lack;
use crate::ground::process::Command;
use crate::ground::vendor::Vendor;
use crate::ground::workers;
use crate::plan::{Case, DeviceChoice, Fate, Plan, Request, SEE_DOCTOR, Selection, Stage, Work};
use crate::report::terminal;
use crate::test_files::config::{Backend, Settings};
use crate::test_files::discover::TestFile;

const INSTALL_CUDA: &str = "micromamba create -y -p ~/cuda -c conda-forge cuda-version=12.9 cuda-nvcc-tools \
    cuda-nvcc-dev_linux-64 cuda-nvvm-tools cuda-nvvm-impl cuda-crt-tools cuda-cudart-dev cuda-cccl libcurand-dev \
    cuda-cuobjdump cuda-nvdisasm && export CUDA_PATH=~/cuda";
/// Debian's pip installs nothing outside a virtual environment.
const INSTALL_PTXAS: &str = "python3 -m venv ~/ptxas && ~/ptxas/bin/pip install nvidia-cuda-nvcc-cu12 && \
    export PATH=\"$PATH:$(echo ~/ptxas/lib/python3*/site-packages/nvidia/cuda_nvcc/bin)\"";
const INSTALL_LIBDEVICE: &str = "python3 -m venv ~/ptxas && ~/ptxas/bin/pip install nvidia-cuda-nvcc-cu12 && \
    export CUDA_PATH=\"$(echo ~/ptxas/lib/python3*/site-packages/nvidia/cuda_nvcc)\"";

#[derive(clap::Args)]
pub struct DoctorCommand {
    #[command(flatten)]
    options: SharedOptions,
}

/// By backend and by heading, such as `arch`, the values that would run.
type Coverage<'a> = BTreeMap<&'a str, BTreeMap<&'a str, BTreeSet<&'a str>>>;

/// What the plan of the samples shows.
#[derive(Default)]
struct Checkup<'a> {
    /// By toolchain.
    runs: BTreeMap<String, Coverage<'a>>,
    toolkits: Vec<String>,
    later_steps: BTreeSet<String>,
    /// The reasons for skips, each with what would end it.
    obstacles: BTreeMap<&'a str, Option<Lack>>,
    broken: BTreeSet<String>,
    /// All that the cells would call.
    programs: BTreeSet<PathBuf>,
}

impl DoctorCommand {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let request = self.options.resolve()?;
        let settings = Settings::for_folder("".as_ref())?;
        let unwritable = |cause| Diagnostic::new(format!("cannot write a sample test: {cause}"));
        let scratch = folders::scratch().map_err(unwritable)?;
        let samples = write_samples(&settings, scratch.path()).map_err(unwritable)?;
        let plan = Plan::new(&request, samples, &Selection::default(), workers::count(None))?;
        let checkup = Checkup::of(&request, &plan);
        let for_run_tests = request.toolchains.for_run_tests(&settings)?;
        let for_run_tests = for_run_tests.iter().map(|toolchain| toolchain.describe());
        let status = if checkup.broken.is_empty() { 0 } else { 1 };
        terminal::print(&checkup.text(for_run_tests.collect()));
        Ok(status)
    }
}

fn write_samples(settings: &Arc<Settings>, folder: &Path) -> std::io::Result<Vec<TestFile>> {
    let mut samples = Vec::new();
    for (name, backend) in settings.backends() {
        // It would stop the plan, and has its own line in the report.
        if backend.toolkit.is_some_and(|vendor| vendor.toolkit().is_err()) {
            continue;
        }
        let usual = backend
            .outputs
            .iter()
            .rfind(|output| !backend.on_request.contains(output));
        let output = usual.map_or("IR", String::as_str);
        for language in &backend.languages {
            let path = folder.join(format!("{name}.{language}"));
            let mut text = format!("// MATRIX: {name}\n// CHECK-{output}: text\n");
            if language == "ptx" {
                text += "// CHECK-SASS: text\n.target sm_80\n";
            }
            std::fs::write(&path, text)?;
            samples.push(TestFile::new(format!(".{language}"), path, Arc::clone(settings)));
        }
    }
    Ok(samples)
}

impl<'a> Checkup<'a> {
    fn of(request: &Request, plan: &'a Plan) -> Self {
        let mut checkup = Self::default();
        for vendor in Vendor::ALL {
            match vendor.toolkit() {
                Ok(found) => checkup.toolkits.extend(found.map(ToString::to_string)),
                Err(cause) => {
                    checkup.broken.insert(cause);
                }
            }
        }
        for planned in &plan.files {
            for case in &planned.cases {
                checkup.add(request, &planned.file, case);
            }
            for (_, reason) in &planned.impossible {
                checkup.obstacles.insert(reason, None);
            }
        }
        let programs = Vec::from_iter(checkup.programs.iter().map(PathBuf::as_path));
        let troubles = workers::map(programs, workers::count(None), trouble_of);
        checkup.broken.extend(troubles.into_iter().flatten());
        checkup
    }

    fn add(&mut self, request: &Request, file: &'a TestFile, case: &'a Case) {
        let job = match &case.fate {
            Fate::Run(job) => job,
            Fate::Malformed(error) => {
                let lines = [std::slice::from_ref(&error.title), &error.notes].concat();
                self.broken.insert(lines.join("\n    "));
                return;
            }
            Fate::Skip(reason) => {
                if case.cell.backend.is_some() {
                    self.obstacles.insert(reason, lack_of(request, case));
                }
                return;
            }
        };
        let Some(backend) = &case.cell.backend else { return };
        match &job.work {
            Work::Script => self.add_cell(file, backend, case),
            Work::Check(work) => {
                self.add_cell(file, backend, case);
                let actions = work.build.products.iter().flat_map(|product| &product.actions);
                self.programs
                    .extend(actions.map(|action| action.command.program.clone()));
            }
            Work::Validate(work) => {
                let tools = case.cell.programs.tools();
                for &name in work.validator.programs() {
                    self.programs.extend(tools.find(name));
                }
                if work.validator == Validator::AmdgpuAssembler {
                    self.programs.extend(tools.find("llvm-objdump"));
                }
                if let Some(path) = work.validator.locate(&tools) {
                    self.later_steps
                        .insert(format!("{}: {}", work.validator.name(), path.display()));
                }
            }
            Work::Emulate(_) | Work::Agree(_) => {}
            Work::Device(work) => {
                if let Ok(device) = request.devices.probe(work.api) {
                    self.later_steps.insert(format!("{}: {device}", work.api));
                }
            }
        }
    }

    fn add_cell(&mut self, file: &'a TestFile, backend: &'a Backend, case: &'a Case) {
        let toolchain = if backend.uses_llvm() {
            case.cell.toolchain().describe()
        } else {
            "other compilers".into()
        };
        let coverage = self.runs.entry(toolchain).or_default();
        let headings = coverage.entry(&backend.name).or_default();
        headings.entry("from").or_default().insert(&file.name);
        for (axis, value) in &case.cell.values {
            headings.entry(axis).or_default().insert(value);
        }
    }

    fn text(self, for_run_tests: Vec<String>) -> String {
        let mut missing = Vec::new();
        let mut hopeless = Vec::new();
        for (reason, lack) in &self.obstacles {
            let reason = reason.replace(SEE_DOCTOR, "");
            match *lack {
                Some(lack) => missing.push(format!("{reason}\n    to get it: {}", remedy(lack))),
                None => hopeless.push(reason),
            }
        }
        let mut text = self.matrix_text();
        text += &section("RUN tests use", for_run_tests);
        text += &section("Toolkits", self.toolkits);
        text += &section("Validators and devices", Vec::from_iter(self.later_steps));
        text += &section("Broken", Vec::from_iter(self.broken));
        text += &section("Missing", missing);
        text += &section("Skipped in any case", hopeless);
        text
    }

    fn matrix_text(&self) -> String {
        let mut text = String::from("MATRIX tests run by default on:\n");
        if self.runs.is_empty() {
            text += "  nothing\n";
        }
        for (toolchain, coverage) in &self.runs {
            let _ = writeln!(text, "  {toolchain}");
            for (backend, headings) in coverage {
                let mut lists = Vec::new();
                for (heading, values) in headings {
                    let values: Vec<_> = values.iter().copied().collect();
                    lists.push(format!("{heading}={}", values.join(",")));
                }
                let _ = writeln!(text, "    {backend:<8} {}", lists.join(" "));
            }
        }
        text
    }
}

/// Planning asks nothing of some programs, such as nvdisasm. One that only refuses the flag is not broken.
fn trouble_of(program: &Path) -> Option<String> {
    probe::ask(&Command::new(program).args(["--version"])).err()
}

/// What is not installed, if that is why `case` is skipped.
fn lack_of(request: &Request, case: &Case) -> Option<Lack> {
    let backend = case.cell.backend.as_ref()?;
    match case.stage {
        Stage::Validate => {
            let validator = backend.validator?;
            match validator.locate(&case.cell.programs.tools()) {
                Some(_) => None,
                None => Some(Lack::of_program(validator.name())),
            }
        }
        Stage::Device => {
            let api = backend.device?;
            if request.device != DeviceChoice::Auto || request.devices.probe(api).is_ok() {
                return None;
            }
            match api {
                Api::Cuda => Some(Lack::CudaDevice),
                Api::OpenCl => Some(Lack::OpenclDevice),
            }
        }
        Stage::Main | Stage::Emulate | Stage::Agree => case.lack,
    }
}

fn remedy(lack: Lack) -> &'static str {
    match lack {
        Lack::Llvm => "apt-get install clang-19 llvm-19, or name a build with --llvm BINDIR",
        Lack::LlvmTool => "apt-get install clang-N llvm-N, or build it",
        Lack::NewerClang => "use a newer clang, or an older toolkit",
        Lack::Cuda => INSTALL_CUDA,
        Lack::Ptxas => INSTALL_PTXAS,
        Lack::Libdevice => INSTALL_LIBDEVICE,
        Lack::Rocm => "apt-get install libamdhip64-dev rocm-device-libs",
        Lack::MatchingRocm => "use a ROCm and a clang of the same age",
        Lack::Libclc => "apt-get install libclc-N, or put its .bc files in $WARPCHECK_LIBCLC/N",
        Lack::LlvmSpirv => "apt-get install llvm-spirv-N, where it is packaged for this version",
        Lack::SpirvTools => "apt-get install spirv-tools",
        Lack::CudaDevice => {
            "use a machine with an NVIDIA driver, or take the tests to one with `run --bundle` and `replay`"
        }
        Lack::OpenclDevice => "install conda-forge's pocl-cpu, and point OCL_ICD_VENDORS at its etc/OpenCL/vendors",
        Lack::Program => "put it on PATH, or name it under [tools] in warpcheck.toml",
    }
}

fn section(heading: &str, lines: Vec<String>) -> String {
    if lines.is_empty() {
        return String::new();
    }
    format!("\n{heading}:\n  {}\n", lines.join("\n  "))
}
