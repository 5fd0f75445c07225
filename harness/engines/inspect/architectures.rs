//! The architectures that a file has device code for, and those that `--architectures` asks of it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::module::Format;

static SPELLING: LazyLock<Regex> = LazyLock::new(|| {
    let nvidia = "(sm|compute|lto)_[0-9]+[a-z]?";
    let amd = "gfx[0-9][0-9a-z-]*(:(xnack|sramecc)[+-])*|amdgcnspirv";
    Regex::new(&format!("^({nvidia}|{amd})$")).expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CodeKind {
    MachineCode,
    Ptx,
    /// LLVM's, NVIDIA's for link-time optimisation, or SPIR-V.
    Ir,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeviceArchitecture {
    pub kind: CodeKind,
    /// Sorts sm_90 before sm_100.
    digits: usize,
    /// As the vendors' tools print it: `sm_90a`, or `gfx90a:xnack+`.
    pub name: String,
}

/// One word of `--architectures`.
#[derive(Clone, Debug)]
pub struct WantedArchitecture(String);

impl CodeKind {
    pub const ALL: [Self; 3] = [Self::MachineCode, Self::Ptx, Self::Ir];

    pub fn of(format: Format) -> Option<Self> {
        match format {
            Format::Cubin | Format::AmdgpuCodeObject | Format::AmdgpuAssembly => Some(Self::MachineCode),
            Format::Ptx => Some(Self::Ptx),
            Format::LlvmIr | Format::Bitcode | Format::Spirv | Format::SpirvAssembly => Some(Self::Ir),
            Format::HostElf => None,
        }
    }
}

impl fmt::Display for CodeKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::MachineCode => "machine code",
            Self::Ptx => "PTX",
            Self::Ir => "IR",
        })
    }
}

impl DeviceArchitecture {
    /// `None` for a processor that is no GPU.
    pub fn new(kind: CodeKind, name: &str) -> Option<Self> {
        if !SPELLING.is_match(name) {
            return None;
        }
        let processor = name.split(':').next()?;
        let mut number = processor.trim_start_matches(|letter: char| !letter.is_ascii_digit());
        // The `a` of gfx90a is a digit, and that of sm_90a is not.
        if !processor.starts_with("gfx") {
            number = number.trim_end_matches(char::is_alphabetic);
        }
        Some(Self {
            kind,
            digits: number.len(),
            name: name.replace("compute_", "sm_"),
        })
    }

    /// The name that `--architectures` has for it, which is that of nvcc's `code=`.
    pub fn flag_spelling(&self) -> String {
        match self.kind {
            CodeKind::MachineCode => self.name.clone(),
            CodeKind::Ptx => self.name.replace("sm_", "compute_"),
            CodeKind::Ir => self.name.replace("sm_", "lto_"),
        }
    }
}

impl fmt::Display for DeviceArchitecture {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} for {}", self.kind, self.name)
    }
}

impl WantedArchitecture {
    pub fn parse(text: &str) -> Result<Self, String> {
        if !SPELLING.is_match(text) {
            return Err("expected a name such as sm_80, sm_90a, compute_90, gfx90a or gfx90a:xnack+".to_owned());
        }
        Ok(Self(text.to_owned()))
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    /// `spelling` is a `flag_spelling`.
    pub fn is_met_by(&self, spelling: &str) -> bool {
        let (wanted, wanted_features) = processor_and_features(&self.0);
        let (own, own_features) = processor_and_features(spelling);
        // Machine code for sm_100f runs wherever that for sm_100 does, and `cuobjdump -lelf` calls it sm_100.
        let is_family = own.starts_with("sm_") && own.strip_suffix('f') == Some(wanted);
        // Code that does not name a feature runs with it on or off.
        let agrees = |(feature, sign)| own_features.get(feature).is_none_or(|own| *own == sign);
        (own == wanted || is_family) && wanted_features.into_iter().all(agrees)
    }
}

fn processor_and_features(name: &str) -> (&str, BTreeMap<&str, bool>) {
    let mut parts = name.split(':');
    let processor = parts.next().unwrap_or_default();
    let features = parts.map(|feature| (feature.trim_end_matches(['+', '-']), feature.ends_with('+')));
    (processor, features.collect())
}
