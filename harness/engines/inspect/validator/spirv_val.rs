//! What to ask spirv-val: first SPIR-V's own rules, and then those of the client API that the memory model implies.

use std::path::Path;

use super::{Acceptance, Validation, ValidatorRefusal};
use crate::engines::inspect::module::Module;
use crate::engines::inspect::spirv;
use crate::engines::inspect::tools::Tools;
use crate::ground::obstacle::Obstacle;
use crate::ground::process::{self, Command};

/// Tried on text that names no version, after the assembler's newest. From 1.4 on, an entry point lists all of its
/// variables, and 1.4 and 1.6 each drop some instructions.
const OLDER_VERSIONS: [&str; 2] = ["1.5", "1.3"];

/// spirv-val's OpenCL environments take no later version.
const NEWEST_FOR_OPENCL: &str = "1.2";

/// What spirv-val forbids for OpenCL, and OpenCL 3.0 or one of its extensions allows.
const OPENCL_EXTENSIONS: [&str; 3] = ["is not allowed by OpenCL", "Optional Image Operands", "MS must be 0"];

/// Capabilities that no extension of OpenCL has.
const GRAPHICS: [&str; 3] = ["Capability Shader ", "Capability Geometry ", "Capability Tessellation "];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SpirvClient {
    OpenCl,
    Vulkan,
}

/// One way to put a module to spirv-val.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SpirvTrial {
    /// The version to assemble it as. `None` leaves a binary as it is, and gives text the assembler's newest.
    version: Option<String>,
    client: Option<SpirvClient>,
}

impl SpirvTrial {
    pub fn first(module: &[u8]) -> Self {
        if !spirv::is_assembly(module) {
            return Self::default();
        }
        Self {
            version: spirv::assembly_version(module),
            client: None,
        }
    }

    /// The commands, each of which reads the output of the one before. `validate` is spirv-val with no arguments.
    pub fn pipeline(
        &self,
        validate: Command,
        module: &[u8],
        file: &Path,
        tools: &Tools,
    ) -> Result<Vec<Command>, String> {
        let validate = validate.args(match self.client {
            None => &[][..],
            Some(SpirvClient::OpenCl) => &["--target-env", "opencl2.2"],
            // A module does not say which optional layouts its device has.
            Some(SpirvClient::Vulkan) => &[
                "--target-env",
                "vulkan1.3",
                "--scalar-block-layout",
                "--workgroup-scalar-block-layout",
            ],
        });
        let mut commands = self.converters(module, file, tools)?;
        let input = if commands.is_empty() { file } else { Path::new("-") };
        commands.push(validate.args([input]));
        Ok(commands)
    }

    /// The commands that make a binary of the trial's version from `file`. Empty if it is one already.
    fn converters(&self, module: &[u8], file: &Path, tools: &Tools) -> Result<Vec<Command>, String> {
        let is_text = spirv::is_assembly(module);
        if !is_text && self.version.is_none() {
            return Ok(Vec::new());
        }
        let tool = |name: &str| match tools.find(name) {
            Some(program) => Ok(Command::new(program)),
            None => Err(format!("{name} is not installed")),
        };
        let mut assemble = tool("spirv-as")?;
        if let Some(version) = &self.version {
            assemble = assemble.args(["--target-env", &format!("spv{version}")]);
        }
        let mut commands = Vec::new();
        if is_text {
            commands.push(assemble.args([file]).args(["-o", "-"]));
        } else {
            commands.push(tool("spirv-dis")?.args(["--raw-id"]).args([file]));
            commands.push(assemble.args(["--preserve-numeric-ids", "-", "-o", "-"]));
        }
        Ok(commands)
    }
}

/// `ask` gives the verdict of one trial.
pub fn validate(
    bytes: &[u8],
    tools: &Tools,
    ask: impl Fn(&SpirvTrial) -> Result<Validation, process::Error>,
) -> Result<Validation, process::Error> {
    let ask = |trial: &SpirvTrial| {
        let mut verdict = ask(trial)?;
        if let Validation::Refused(refusal) = &mut verdict {
            refusal.trial = Some(trial.clone());
        }
        Ok::<_, process::Error>(verdict)
    };
    let mut trial = SpirvTrial::first(bytes);
    let mut verdict = ask(&trial)?;
    if spirv::is_assembly(bytes) && trial.version.is_none() {
        for version in OLDER_VERSIONS {
            if !matches!(&verdict, Validation::Refused(refusal) if is_about_a_later_version(&refusal.said)) {
                break;
            }
            trial.version = Some(version.to_owned());
            verdict = ask(&trial)?;
        }
    }
    let Validation::Accepted(acceptance) = verdict else {
        return Ok(verdict);
    };
    let read = if spirv::is_assembly(bytes) {
        spirv::read_assembly(bytes)
    } else {
        spirv::read_binary(bytes)
    };
    // Whoever inspects the module reports that it cannot be read.
    let Ok(module) = read else {
        return Ok(Validation::Accepted(acceptance));
    };
    trial.client = client(&module);
    match trial.client {
        None => Ok(Validation::Accepted(acceptance)),
        Some(SpirvClient::Vulkan) => ask(&trial),
        Some(SpirvClient::OpenCl) => {
            if module.version.as_deref().is_none_or(|own| own > NEWEST_FOR_OPENCL) {
                trial.version = Some(NEWEST_FOR_OPENCL.to_owned());
            }
            // `for_opencl` forgives what the validator does not know, and must not forgive a trial that was never made.
            if let Err(reason) = trial.converters(bytes, Path::new("-"), tools) {
                return Ok(Validation::Unavailable(Obstacle::Unsupported(reason)));
            }
            Ok(for_opencl(ask(&trial)?, trial, &module, acceptance))
        }
    }
}

fn is_about_a_later_version(said: &str) -> bool {
    said.contains("is not listed as an interface") || said.contains("or earlier")
}

fn client(module: &Module) -> Option<SpirvClient> {
    let (_, memory_model) = module.target.as_ref()?.split_once(' ')?;
    match memory_model {
        "OpenCL" => Some(SpirvClient::OpenCl),
        // A library has no entry point, and must be linked before Vulkan takes it.
        _ if module.kernels.is_empty() => None,
        "Simple" | "GLSL450" | "Vulkan" | "VulkanKHR" => Some(SpirvClient::Vulkan),
        _ => None,
    }
}

/// The module is valid SPIR-V, so a complaint that does not name OpenCL comes only of calling it version 1.2.
fn for_opencl(verdict: Validation, trial: SpirvTrial, module: &Module, acceptance: Acceptance) -> Validation {
    let complaint = match &verdict {
        Validation::Refused(refusal) => refusal.said.lines().next().unwrap_or_default(),
        Validation::Unavailable(Obstacle::Unsupported(reason)) => reason,
        _ => return verdict,
    };
    let is_extension = OPENCL_EXTENSIONS.iter().any(|words| complaint.contains(words));
    let is_for_graphics = GRAPHICS.iter().any(|words| complaint.contains(words));
    if is_for_graphics || complaint.contains("OpenCL environment") && !is_extension {
        return verdict;
    }
    // spirv-val stops at its first complaint, which may come before it looks at the model.
    let model = module.target.as_deref().unwrap_or_default();
    if !model.starts_with("Physical32 ") && !model.starts_with("Physical64 ") {
        return Validation::Refused(ValidatorRefusal {
            said: format!("OpenCL needs the addressing model Physical32 or Physical64, and the module has `{model}`"),
            cited: None,
            trial: Some(trial),
        });
    }
    Validation::Accepted(acceptance)
}
