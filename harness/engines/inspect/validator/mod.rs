//! Runs the vendors' own validators, and tells a refusal from a validator that cannot judge or is broken.

pub mod ptxas;

use std::path::{Path, PathBuf};

use serde::Deserialize;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Validator {
    #[serde(rename = "ptxas")]
    Ptxas,
    #[serde(rename = "spirv-val")]
    SpirvVal,
    #[serde(rename = "llvm-mc")]
    AmdgpuAssembler,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Validation {
    Accepted(Vec<Usage>),
    /// With what the validator said.
    Refused(String),
    /// The validator is missing, does not know the module's target or version, or is broken.
    Unavailable(Obstacle),
}

/// The commands that validate one file.
enum ValidationPlan {
    Direct(Command),
    /// SPIR-V assembly goes through spirv-as first.
    Assembled {
        assemble: Command,
        validate: Command,
    },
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
            (Self::Ptxas, _) => ptxas::arguments(architecture),
            (Self::AmdgpuAssembler, Some(processor)) => {
                assembler_arguments(&format!("amdgcn-amd-amdhsa--{processor}"), false)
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

    /// The command that validates `module` once it is saved as `file`, or why there is none.
    pub fn command(self, module: &[u8], file: &Path, tools: &Tools) -> Result<Command, String> {
        Ok(match self.plan(module, file, tools)? {
            ValidationPlan::Direct(command) => command,
            ValidationPlan::Assembled { assemble, validate } => {
                Command::new("sh").args(["-c", &format!("{assemble} | {validate}")])
            }
        })
    }

    pub fn run(self, module: &[u8], tools: &Tools) -> Result<Validation, process::Error> {
        let scratch = folders::scratch()?;
        let file = scratch.path().join("module");
        std::fs::write(&file, &module[super::read::text_start(module)..])?;
        let finished = match self.plan(module, &file, tools) {
            Err(reason) => return Ok(Validation::Unavailable(Obstacle::Unsupported(reason))),
            Ok(ValidationPlan::Direct(command)) => command.output(b"", tools.deadline)?,
            Ok(ValidationPlan::Assembled { assemble, validate }) => {
                let assembled = assemble.output(b"", tools.deadline)?;
                if assembled.status.success() {
                    validate.output(&assembled.stdout, tools.deadline)?
                } else {
                    assembled
                }
            }
        };
        Ok(self.judge(module, &file, finished, tools))
    }

    fn judge(self, module: &[u8], file: &Path, finished: Finished, tools: &Tools) -> Validation {
        let output = [finished.stderr, finished.stdout].concat();
        let said = lossy(&output).replace(&*file.to_string_lossy(), "<module>");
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
            return Validation::Refused(complaints(&said));
        }
        Validation::Accepted(match self {
            Self::Ptxas => ptxas::usage(&said),
            Self::SpirvVal => Vec::new(),
            Self::AmdgpuAssembler => amdgpu::read(module).map(|module| module.usage).unwrap_or_default(),
        })
    }

    fn plan(self, module: &[u8], file: &Path, tools: &Tools) -> Result<ValidationPlan, String> {
        let missing = |name: &str| format!("{name} is not installed");
        let program = self.locate(tools).ok_or_else(|| missing(self.name()))?;
        let command = Command::new(program);
        let args = match self {
            Self::Ptxas => ptxas::arguments(ptx::target(module).as_deref()),
            Self::AmdgpuAssembler => {
                let target = amdgpu::target(module).ok_or("the module names no target")?;
                assembler_arguments(&target, amdgpu::is_wave64(module))
            }
            Self::SpirvVal if spirv::is_assembly(module) => {
                let assembler = tools.find("spirv-as").ok_or_else(|| missing("spirv-as"))?;
                let mut assemble = Command::new(assembler);
                if let Some(version) = spirv::assembly_version(module) {
                    assemble = assemble.args(["--target-env", &format!("spv{version}")]);
                }
                assemble = assemble.args([file]).args(["-o", "-"]);
                return Ok(ValidationPlan::Assembled {
                    assemble,
                    validate: command.args(["-"]),
                });
            }
            Self::SpirvVal => Vec::new(),
        };
        Ok(ValidationPlan::Direct(command.args(args).args([file])))
    }

    /// Why the validator cannot judge, if that is what it said. Only its first line counts, since later ones may
    /// quote the module.
    fn ignorance(self, said: &str) -> Option<String> {
        let first = said.lines().next()?;
        let unknown = match self {
            Self::Ptxas => ptxas::unknown(first)?,
            Self::SpirvVal => spirv::newer_than_validator(first)?,
            Self::AmdgpuAssembler => {
                let (processor, _) = first
                    .strip_prefix("'gfx")?
                    .split_once("' is not a recognized processor")?;
                format!("gfx{processor}")
            }
        };
        Some(format!("this {} does not know {unknown}", self.name()))
    }
}

/// Whether a validator's words are a complaint about its input.
fn is_refusal(said: &str) -> bool {
    said.contains("error") || said.contains("fatal")
}

/// What a validator said, without ptxas's report of usage.
fn complaints(said: &str) -> String {
    let is_usage = |line: &str| line.starts_with("ptxas info") || line.ends_with("bytes spill loads");
    let lines: Vec<_> = said.trim().lines().filter(|line| !is_usage(line)).collect();
    lines.join("\n")
}

/// `target` is spelt like `amdgcn-amd-amdhsa--gfx90a:xnack+`.
fn assembler_arguments(target: &str, is_wave64: bool) -> Vec<String> {
    let amdgpu::TargetId {
        triple,
        processor,
        mut features,
    } = amdgpu::TargetId::parse(target);
    if is_wave64 {
        features.push("+wavefrontsize64".to_owned());
    }
    let mut args = vec![format!("-triple={triple}"), format!("-mcpu={processor}")];
    args.extend(features.iter().map(|feature| format!("-mattr={feature}")));
    args.extend(["-filetype=obj", "-o", "/dev/null"].map(str::to_owned));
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
            (Validator::Ptxas, ptx.to_owned(), true),
            (Validator::Ptxas, format!("{ptx}.func f();"), false),
        ] {
            let file = tempfile::Builder::new().prefix("it's a ").tempfile().unwrap();
            std::fs::write(&file, &module).unwrap();
            let command = validator.command(module.as_bytes(), file.path(), &tools()).unwrap();
            assert_eq!(
                command.output(b"", None).unwrap().status.success(),
                is_valid,
                "{command}"
            );
            let verdict = validator.run(module.as_bytes(), &tools()).unwrap();
            assert_eq!(matches!(verdict, Validation::Refused(_)), !is_valid, "{verdict:?}");
        }
    }
}
