//! Runs the vendors' own validators, and tells a refusal from a validator that cannot judge.

pub mod ptxas;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::budget::Usage;
use super::module::Format;
use super::names::lossy;
use super::tools::Tools;
use super::{amdgpu, ptx, spirv};
use crate::process::{self, Command};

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
    /// The validator is missing, or does not know the module's target or version.
    Unavailable(String),
}

/// The commands that validate one file.
enum Plan {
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

    pub fn locate(self, tools: &Tools) -> Option<PathBuf> {
        match (self, &tools.ptxas) {
            (Self::Ptxas, Some(name)) if name.components().count() == 1 => process::which(name, &tools.search_path),
            (Self::Ptxas, Some(path)) => process::is_executable(path).then(|| path.clone()),
            (Self::AmdgpuAssembler, _) => tools.find_llvm(self.name()).next(),
            _ => tools.find(self.name()),
        }
    }

    /// Whether the validator is installed and takes code for `architecture`. Starts one short process.
    pub fn knows(self, architecture: &str, tools: &Tools) -> bool {
        let Some(program) = self.locate(tools) else { return false };
        let args = match self {
            Self::Ptxas => ptxas::arguments(Some(architecture)),
            Self::SpirvVal => return true,
            Self::AmdgpuAssembler => assembler_arguments(&format!("amdgcn-amd-amdhsa--{architecture}"), false),
        };
        // Any other complaint is about the empty input, or is for a real run to show.
        let finished = Command::new(program).args(args).args(["/dev/null"]).output(b"", tools.deadline);
        !finished.is_ok_and(|finished| self.ignorance(&lossy(&finished.stderr)).is_some())
    }

    /// The command that validates `module` once it is saved as `file`, or why there is none.
    pub fn command(self, module: &[u8], file: &Path, tools: &Tools) -> Result<Command, String> {
        Ok(match self.plan(module, file, tools)? {
            Plan::Direct(command) => command,
            Plan::Assembled { assemble, validate } => {
                Command::new("sh").args(["-c", &format!("{assemble} | {validate}")])
            }
        })
    }

    pub fn run(self, module: &[u8], tools: &Tools) -> Result<Validation, process::Error> {
        let mut file = tempfile::Builder::new().prefix("warpcheck-").tempfile()?;
        file.write_all(&module[super::read::text_start(module)..])?;
        let finished = match self.plan(module, file.path(), tools) {
            Err(reason) => return Ok(Validation::Unavailable(reason)),
            Ok(Plan::Direct(command)) => command.output(b"", tools.deadline)?,
            Ok(Plan::Assembled { assemble, validate }) => match assemble.output(b"", tools.deadline)? {
                binary if binary.status.success() => validate.output(&binary.stdout, tools.deadline)?,
                failed => failed,
            },
        };
        let said =
            lossy(&[finished.stderr, finished.stdout].concat()).replace(&*file.path().to_string_lossy(), "<module>");
        if let Some(reason) = self.ignorance(&said) {
            return Ok(Validation::Unavailable(reason));
        }
        if !finished.status.success() || (self == Self::Ptxas && said.contains("Unresolved extern")) {
            let complaints: Vec<_> = said
                .trim()
                .lines()
                .filter(|line| !line.starts_with("ptxas info") && !line.ends_with("bytes spill loads"))
                .collect();
            let silent = || format!("{} ended with {}", self.name(), finished.status);
            return Ok(Validation::Refused(if complaints.is_empty() { silent() } else { complaints.join("\n") }));
        }
        Ok(Validation::Accepted(match self {
            Self::Ptxas => ptxas::usage(&said),
            Self::SpirvVal => Vec::new(),
            Self::AmdgpuAssembler => amdgpu::read(module).map(|module| module.usage).unwrap_or_default(),
        }))
    }

    fn plan(self, module: &[u8], file: &Path, tools: &Tools) -> Result<Plan, String> {
        let missing = |name: &str| format!("{name} is not installed");
        let command = Command::new(self.locate(tools).ok_or_else(|| missing(self.name()))?);
        let args = match self {
            Self::Ptxas => ptxas::arguments(ptx::target(module).as_deref()),
            Self::AmdgpuAssembler => assembler_arguments(
                &amdgpu::target(module).ok_or("the module names no target")?,
                amdgpu::is_wave64(module),
            ),
            Self::SpirvVal if spirv::is_assembly(module) => {
                let assembler = Command::new(tools.find("spirv-as").ok_or_else(|| missing("spirv-as"))?);
                let version =
                    spirv::assembly_version(module).map(|version| ["--target-env".to_owned(), format!("spv{version}")]);
                let assemble = assembler.args(version.into_iter().flatten()).args([
                    file.as_os_str(),
                    OsStr::new("-o"),
                    OsStr::new("-"),
                ]);
                return Ok(Plan::Assembled { assemble, validate: command.args(["-"]) });
            }
            Self::SpirvVal => Vec::new(),
        };
        Ok(Plan::Direct(command.args(args).args([file])))
    }

    /// Why the validator cannot judge, if that is what it said. Only its first line counts, since later ones may
    /// quote the module.
    fn ignorance(self, said: &str) -> Option<String> {
        let first = said.lines().next()?;
        let unknown = match self {
            Self::Ptxas => ptxas::unknown(first)?,
            Self::SpirvVal => spirv::newer_than_validator(first)?,
            Self::AmdgpuAssembler => {
                let (processor, _) = first.strip_prefix("'gfx")?.split_once("' is not a recognized processor")?;
                format!("gfx{processor}")
            }
        };
        Some(format!("this {} does not know {unknown}", self.name()))
    }
}

/// `target` is spelt like `amdgcn-amd-amdhsa--gfx90a:xnack+`.
fn assembler_arguments(target: &str, is_wave64: bool) -> Vec<String> {
    let amdgpu::Target { triple, processor, mut features } = amdgpu::Target::parse(target);
    features.extend(is_wave64.then(|| "+wavefrontsize64".to_owned()));
    let mut args = vec![format!("-triple={triple}"), format!("-mcpu={processor}")];
    args.extend(features.iter().map(|feature| format!("-mattr={feature}")));
    args.extend(["-filetype=obj", "-o", "/dev/null"].map(str::to_owned));
    args
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tools() -> Tools {
        Tools { search_path: std::env::var_os("PATH").unwrap(), ..Tools::default() }
    }

    #[test]
    fn a_validator_knows_only_its_own_architectures() {
        for (validator, known, unknown) in
            [(Validator::Ptxas, "sm_90a", "sm_990"), (Validator::AmdgpuAssembler, "gfx90a", "gfx9999")]
        {
            assert!(validator.knows(known, &tools()));
            assert!(!validator.knows(unknown, &tools()));
            assert!(!validator.knows(known, &Tools::default()));
        }
        assert!(!Validator::Ptxas.knows("sm_90", &Tools { ptxas: Some("absent/ptxas".into()), ..tools() }));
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
            assert_eq!(command.output(b"", None).unwrap().status.success(), is_valid, "{command}");
            let verdict = validator.run(module.as_bytes(), &tools()).unwrap();
            assert_eq!(matches!(verdict, Validation::Refused(_)), !is_valid, "{verdict:?}");
        }
    }
}
