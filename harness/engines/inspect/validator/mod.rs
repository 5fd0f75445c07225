//! Runs the vendors' own validators, and tells a refusal from a validator that cannot judge or is broken.

pub mod figures;
mod options;
mod ptxas;
mod spirv_val;
mod verdict;

use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use self::options::AssemblyOptions;
use self::spirv_val::SpirvTrial;
pub use self::verdict::{Acceptance, Validation, ValidatorRefusal};
use super::budget::Usage;
use super::module::Format;
use super::names::lossy;
use super::tools::Tools;
use super::{amdgpu, ptx, spirv};
use crate::engines::toolchain::probe;
use crate::ground::folders;
use crate::ground::obstacle::Obstacle;
use crate::ground::process::{self, Command, Finished, trouble};

/// No validator accepts this. It is a whole number of SPIR-V words, so that spirv-val reads it.
const JUNK: &str = "this is not any module!\n";

/// How many of a validator's warnings are kept.
const ADVISORY_LIMIT: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Validator {
    #[serde(rename = "ptxas")]
    Ptxas,
    #[serde(rename = "spirv-val")]
    SpirvVal,
    #[serde(rename = "llvm-mc")]
    AmdgpuAssembler,
}

/// A module that is saved for its validator.
#[derive(Clone, Copy)]
struct SavedModule<'a> {
    bytes: &'a [u8],
    file: &'a Path,
    /// Where ptxas leaves its cubin.
    output: &'a Path,
    options: &'a AssemblyOptions,
}

impl Validator {
    pub fn for_format(format: Format) -> Option<Self> {
        match format {
            Format::Ptx => Some(Self::Ptxas),
            Format::Spirv | Format::SpirvAssembly => Some(Self::SpirvVal),
            Format::AmdgpuAssembly => Some(Self::AmdgpuAssembler),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ptxas => "ptxas",
            Self::SpirvVal => "spirv-val",
            Self::AmdgpuAssembler => "llvm-mc",
        }
    }

    /// Every program that validating its modules may start.
    pub fn programs(self) -> &'static [&'static str] {
        match self {
            Self::Ptxas => &["ptxas"],
            Self::SpirvVal => &["spirv-val", "spirv-as", "spirv-dis"],
            Self::AmdgpuAssembler => &["llvm-mc"],
        }
    }

    pub fn locate(self, tools: &Tools) -> Option<PathBuf> {
        match (self, &tools.ptxas) {
            (Self::Ptxas, Some(name)) if name.components().count() == 1 => process::which(name, &tools.search_path),
            (Self::Ptxas, Some(path)) => process::is_executable(path).then(|| path.clone()),
            (Self::AmdgpuAssembler, _) => tools.find_llvm(self.name()).next(),
            _ => tools.find(self.name()),
        }
    }

    /// Whether the validator is installed, works, and takes code for `architecture`.
    ///
    /// It is given junk, and must refuse it.
    pub fn check(self, architecture: Option<&str>, tools: &Tools) -> Result<(), Obstacle> {
        let name = self.name();
        let program = self
            .locate(tools)
            .ok_or_else(|| Obstacle::Unsupported(format!("{name} is not installed")))?;
        let args = match (self, architecture) {
            (Self::Ptxas, _) => {
                let mut args = ptxas::arguments(architecture, &AssemblyOptions::default());
                args.extend(["-o", "/dev/null"].map(str::to_owned));
                args
            }
            (Self::AmdgpuAssembler, Some(processor)) => {
                assembler_arguments(&format!("amdgcn-amd-amdhsa--{processor}"), b"")
            }
            (Self::AmdgpuAssembler, None) | (Self::SpirvVal, _) => Vec::new(),
        };
        let command = Command::new(program).args(args).args(["-"]);
        let answer = probe::ask_about(&command, JUNK).map_err(Obstacle::Broken)?;
        if let Some(architecture) = architecture
            && self.ignorance(&answer.text).is_some()
        {
            return Err(Obstacle::Unsupported(format!("{name} does not know {architecture}")));
        }
        if answer.succeeded() {
            return Err(Obstacle::Broken(format!(
                "{name} accepts text that is no module: {}",
                answer.unrecognised()
            )));
        }
        let complaint = match self {
            Self::Ptxas => ".version",
            Self::SpirvVal => "SPIR-V",
            Self::AmdgpuAssembler => "<stdin>:1:",
        };
        if !answer.text.contains(complaint) {
            return Err(Obstacle::Broken(answer.unrecognised()));
        }
        Ok(())
    }

    /// The command that validates `module` once it is saved as `file`, or why there is none. Given a refusal, it is
    /// the command that refused.
    pub fn command(
        self,
        module: &[u8],
        file: &Path,
        options: &AssemblyOptions,
        refusal: Option<&ValidatorRefusal>,
        tools: &Tools,
    ) -> Result<Command, String> {
        let saved = SavedModule {
            bytes: module,
            file,
            output: "/dev/null".as_ref(),
            options,
        };
        let trial = refusal.and_then(|refusal| refusal.trial.clone());
        let trial = trial.unwrap_or_else(|| SpirvTrial::first(module));
        let mut pipeline = self.pipeline(saved, &trial, tools)?;
        if pipeline.len() == 1 {
            return Ok(pipeline.remove(0));
        }
        let words: Vec<_> = pipeline.iter().map(Command::to_string).collect();
        Ok(Command::new("sh").args(["-c", &words.join(" | ")]))
    }

    pub fn run(self, module: &[u8], options: &AssemblyOptions, tools: &Tools) -> Result<Validation, process::Error> {
        let scratch = folders::scratch()?;
        let saved = SavedModule {
            bytes: module,
            file: &scratch.path().join("module"),
            output: &scratch.path().join("cubin"),
            options,
        };
        std::fs::write(saved.file, &module[super::read::text_start(module)..])?;
        match self {
            Self::SpirvVal => spirv_val::validate(module, tools, |trial| self.ask(saved, trial, tools)),
            _ => self.ask(saved, &SpirvTrial::default(), tools),
        }
    }

    fn ask(self, saved: SavedModule, trial: &SpirvTrial, tools: &Tools) -> Result<Validation, process::Error> {
        let pipeline = match self.pipeline(saved, trial, tools) {
            Ok(pipeline) => pipeline,
            Err(reason) => return Ok(Validation::Unavailable(Obstacle::Unsupported(reason))),
        };
        let mut finished = tools.output(&pipeline[0], b"")?;
        for command in &pipeline[1..] {
            if finished.status.success() {
                finished = tools.output(command, &finished.stdout)?;
            }
        }
        Ok(self.judge(saved, finished, tools))
    }

    fn judge(self, saved: SavedModule, finished: Finished, tools: &Tools) -> Validation {
        let module = saved.bytes;
        let output = [finished.stderr, finished.stdout].concat();
        let said = lossy(&output).replace(&*saved.file.to_string_lossy(), "<module>");
        let is_understood = if !finished.status.success() {
            is_refusal(&said)
        } else if self == Self::Ptxas {
            said.contains("ptxas info")
        } else if let Err(broken @ Obstacle::Broken(_)) = self.check(None, tools) {
            // The others accept in silence, as a program that does nothing would, so they must also refuse junk.
            return Validation::Unavailable(broken);
        } else {
            true
        };
        if !is_understood || trouble::prevented_an_answer(finished.status, said.as_bytes()) {
            let said = if said.trim().is_empty() {
                "it printed nothing"
            } else {
                said.trim()
            };
            let cause = format!(
                "{} gave no verdict, and ended with {}: {said}",
                self.name(),
                finished.status
            );
            return Validation::Unavailable(Obstacle::Broken(cause));
        }
        if let Some(reason) = self.ignorance(&said) {
            return Validation::Unavailable(Obstacle::Unsupported(reason));
        }
        if !finished.status.success() || (self == Self::Ptxas && said.contains("Unresolved extern")) {
            return Validation::Refused(ValidatorRefusal::new(complaints(&said).join("\n"), module));
        }
        let usage = match self {
            Self::Ptxas => ptxas_usage(&said, saved),
            Self::SpirvVal => Vec::new(),
            Self::AmdgpuAssembler => amdgpu::read_assembly(module, tools)
                .map(|module| module.usage)
                .unwrap_or_default(),
        };
        let advisories = self.advisories(&said);
        Validation::Accepted(Acceptance { usage, advisories })
    }

    /// What the validator said of a module that it accepts.
    fn advisories(self, said: &str) -> Vec<String> {
        let mut advisories = Vec::new();
        for line in complaints(said) {
            match self {
                Self::Ptxas => advisories.push(line.split_whitespace().collect::<Vec<_>>().join(" ")),
                // Their other lines quote the module.
                _ if line.contains("warning: ") => advisories.push(format!("{}: {line}", self.name())),
                _ => {}
            }
        }
        if advisories.len() > ADVISORY_LIMIT {
            let more = advisories.len() - ADVISORY_LIMIT;
            advisories.truncate(ADVISORY_LIMIT);
            advisories.push(format!("{}: and {more} more", self.name()));
        }
        advisories
    }

    /// One command or more, each of which reads the output of the one before. Only spirv-val heeds `trial`.
    fn pipeline(self, saved: SavedModule, trial: &SpirvTrial, tools: &Tools) -> Result<Vec<Command>, String> {
        let SavedModule {
            bytes: module, file, ..
        } = saved;
        let missing = |name: &str| format!("{name} is not installed");
        let program = self.locate(tools).ok_or_else(|| missing(self.name()))?;
        let mut command = Command::new(program);
        let args = match self {
            Self::Ptxas => {
                command = command.args(ptxas::arguments(ptx::target(module).as_deref(), saved.options));
                return Ok(vec![command.args(["-o"]).args([saved.output, file])]);
            }
            Self::AmdgpuAssembler => {
                command.folder = tools.working_folder.clone();
                let target = amdgpu::target(module).ok_or(
                    "the module names no target; add a line such as `.amdgcn_target \"amdgcn-amd-amdhsa--gfx90a\"`",
                )?;
                assembler_arguments(&target, module)
            }
            Self::SpirvVal => return trial.pipeline(command, module, file, tools),
        };
        Ok(vec![command.args(args).args([file])])
    }

    /// Why the validator cannot judge, if that is what it said. Only its first line counts, since later ones may
    /// quote the module.
    fn ignorance(self, said: &str) -> Option<String> {
        let first = said.lines().next()?;
        let unknown = match self {
            Self::Ptxas => ptxas::unknown(first)?,
            Self::SpirvVal => spirv::newer_than_validator(first)?,
            Self::AmdgpuAssembler => amdgpu::unknown_to_assembler(said)?,
        };
        Some(format!("this {} does not know {unknown}", self.name()))
    }
}

/// Whether a validator's words are a complaint about its input.
fn is_refusal(said: &str) -> bool {
    said.contains("error") || said.contains("fatal")
}

/// What a validator said, without ptxas's report of usage.
fn complaints(said: &str) -> Vec<&str> {
    let lines = said.trim().lines();
    lines.filter(|line| !ptxas::is_report_line(line)).collect()
}

/// A module that cannot be read has no figures, as its calls are not known.
fn ptxas_usage(said: &str, saved: SavedModule) -> Vec<Usage> {
    let Ok(module) = ptx::read(saved.bytes) else {
        return Vec::new();
    };
    let cubin = std::fs::read(saved.output).unwrap_or_default();
    let is_relocatable = saved.options.is_relocatable || saved.options.has_compile_only_flag();
    figures::usage(said, &module, &cubin, is_relocatable)
}

/// `target` is spelt like `amdgcn-amd-amdhsa--gfx90a:xnack+`.
fn assembler_arguments(target: &str, module: &[u8]) -> Vec<String> {
    let mut args = amdgpu::assembler_flags(target, module);
    args.extend(["-o", "/dev/null"].map(str::to_owned));
    args
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tools() -> Tools {
        Tools {
            search_path: std::env::var_os("PATH").unwrap(),
            ..Tools::default()
        }
    }

    #[test]
    fn a_validator_knows_only_its_own_architectures() {
        for (validator, known, unknown) in [
            (Validator::Ptxas, "sm_90a", "sm_990"),
            (Validator::AmdgpuAssembler, "gfx90a", "gfx9999"),
        ] {
            assert_eq!(validator.check(Some(known), &tools()), Ok(()));
            assert!(matches!(
                validator.check(Some(unknown), &tools()),
                Err(Obstacle::Unsupported(_))
            ));
            assert!(matches!(
                validator.check(Some(known), &Tools::default()),
                Err(Obstacle::Unsupported(_))
            ));
        }
        let absent = Tools {
            ptxas: Some("absent/ptxas".into()),
            ..tools()
        };
        assert!(Validator::Ptxas.check(Some("sm_90"), &absent).is_err());
    }

    #[test]
    fn the_printed_command_gives_the_verdict_of_a_run() {
        let spirv =
            "OpCapability Kernel\nOpCapability Addresses\nOpCapability Linkage\nOpMemoryModel Physical64 OpenCL\n";
        let ptx = ".version 7.0\n.target sm_70\n.address_size 64\n";
        for (validator, module, is_valid) in [
            (Validator::SpirvVal, spirv.to_owned(), true),
            (Validator::SpirvVal, format!("{spirv}OpReturn"), false),
            (Validator::SpirvVal, spirv.replace("Physical64", "Logical"), false),
            (Validator::Ptxas, ptx.to_owned(), true),
            (Validator::Ptxas, format!("{ptx}.func f();"), false),
        ] {
            let file = tempfile::Builder::new().prefix("it's a ").tempfile().unwrap();
            std::fs::write(&file, &module).unwrap();
            let options = AssemblyOptions::default();
            let verdict = validator.run(module.as_bytes(), &options, &tools()).unwrap();
            let refusal = match &verdict {
                Validation::Refused(refusal) => Some(refusal),
                _ => None,
            };
            assert_eq!(refusal.is_none(), is_valid, "{verdict:?}");
            let command = validator
                .command(module.as_bytes(), file.path(), &options, refusal, &tools())
                .unwrap();
            assert_eq!(
                command.output(b"", None).unwrap().status.success(),
                is_valid,
                "{command}"
            );
        }
    }
}
