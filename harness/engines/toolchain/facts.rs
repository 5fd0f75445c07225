//! What a toolchain says about itself, and the lit features that follow from it.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Toolchain, probe};
use crate::ground::llvm_names::BACKENDS;
use crate::ground::process::Command;

/// Registered targets whose names do not start with the name of their backend.
const BACKEND_OF_TARGET: [(&str, &str); 6] = [
    ("amdgcn", "amdgpu"),
    ("r600", "amdgpu"),
    ("arm64", "aarch64"),
    ("thumb", "arm"),
    ("ppc", "powerpc"),
    ("wasm", "webassembly"),
];

#[derive(Default)]
pub struct Facts {
    pub version: String,
    pub major: Option<u32>,
    pub asserts: bool,
    pub triple: String,
    /// In lower case: `nvptx`, `x86`.
    pub targets: BTreeSet<String>,
    pub features: BTreeSet<String>,
    /// Why nothing is known of a toolchain that is there.
    pub broken: Option<String>,
}

impl Facts {
    pub(super) fn probe(toolchain: &Toolchain) -> Self {
        let mut facts = Self::ask(toolchain).unwrap_or_else(|cause| Self {
            broken: Some(cause),
            ..Self::default()
        });
        facts.major = major_of(&facts.version);
        facts.features = facts.implied_features();
        facts
    }

    /// Asks the first tool that the toolchain has. If that one misbehaves, no other is asked instead.
    fn ask(toolchain: &Toolchain) -> Result<Self, String> {
        // llvm-config answers without loading LLVM, but a build tree or a compiler package may lack it.
        if let Some(config) = toolchain.own_tool("llvm-config") {
            let questions = ["--version", "--assertion-mode", "--host-target", "--targets-built"];
            let answer = probe::demand(&Command::new(config).args(questions))?;
            let facts = Self::from_llvm_config(&answer.text).unwrap_or_default();
            return facts.require_version(&answer);
        }
        for name in ["llc", "clang", "opt"] {
            let Some(tool) = toolchain.own_tool(name) else { continue };
            let answer = probe::demand(&Command::new(&tool).args(["--version"]))?;
            let mut banner = answer.text.clone();
            if name == "clang" {
                banner += &targets_of_clang(&tool)?;
            }
            return Self::from_banner(&banner).require_version(&answer);
        }
        Ok(Self::default())
    }

    fn require_version(self, answer: &probe::Answer) -> Result<Self, String> {
        if major_of(&self.version).is_none() {
            return Err(answer.unrecognised());
        }
        Ok(self)
    }

    fn from_llvm_config(text: &str) -> Option<Self> {
        let [version, asserts, triple, targets] = text.lines().collect::<Vec<_>>().try_into().ok()?;
        let targets = targets.split_whitespace().map(str::to_lowercase).collect();
        Some(Self {
            version: version.into(),
            asserts: asserts == "ON",
            triple: triple.into(),
            targets,
            ..Self::default()
        })
    }

    fn from_banner(text: &str) -> Self {
        let triple = word_after(text, "Default target:").or_else(|| word_after(text, "Target:"));
        let listed = text.split_once("Registered Targets:").map_or("", |(_, list)| list);
        let targets = listed.lines().filter_map(|line| line.split_whitespace().next());
        Self {
            version: word_after(text, " version ").unwrap_or_default(),
            asserts: text.contains("with assertions") || text.contains("+assertions"),
            triple: triple.unwrap_or_default(),
            targets: targets.map(backend_of).collect(),
            ..Self::default()
        }
    }

    /// Whether a feature of this name may come from a toolchain's answers.
    pub fn could_give(name: &str) -> bool {
        let whole = ["asserts", "native", "default_triple"];
        let starts = ["llvm", "target=", "target-", "host="];
        let ends = ["-registered-target", "-linux", "-darwin"];
        whole.contains(&name)
            || starts.iter().any(|start| name.starts_with(start))
            || ends.iter().any(|end| name.ends_with(end))
    }

    fn implied_features(&self) -> BTreeSet<String> {
        let machine = self.triple.split('-').next().unwrap_or_default();
        let system = if cfg!(target_os = "macos") {
            "darwin"
        } else {
            std::env::consts::OS
        };
        let byte_order = if cfg!(target_endian = "big") { "big" } else { "little" };
        let mut features = BTreeSet::new();
        for target in &self.targets {
            features.insert(format!("{target}-registered-target"));
        }
        features.insert(format!("system-{system}"));
        features.insert(format!("host-byteorder-{byte_order}-endian"));
        if !self.triple.is_empty() {
            features.extend(["target", "host"].map(|role| format!("{role}={}", self.triple)));
            features.extend([format!("target-{machine}"), format!("{machine}-{system}")]);
            features.extend(["native", "default_triple"].map(String::from));
        }
        if let Some(major) = self.major {
            features.extend([format!("llvm{major}"), format!("llvm={major}")]);
            features.extend((1..=major).map(|older| format!("llvm{older}+")));
        }
        if self.asserts {
            features.insert("asserts".to_owned());
        }
        if cfg!(target_pointer_width = "64") {
            features.insert("llvm-64-bits".to_owned());
        }
        if !rustix::process::getuid().is_root() {
            features.insert("non-root-user".to_owned());
        }
        features
    }
}

fn word_after(text: &str, start: &str) -> Option<String> {
    let (_, rest) = text.split_once(start)?;
    rest.split_whitespace().next().map(str::to_owned)
}

/// `nvptx` for the registered target `nvptx64`. A target that we do not know stands for itself.
fn backend_of(target: &str) -> String {
    for (start, backend) in BACKEND_OF_TARGET {
        if target.starts_with(start) {
            return backend.to_owned();
        }
    }
    let family = BACKENDS.into_iter().find(|name| target.starts_with(name));
    family.unwrap_or(target).to_owned()
}

fn major_of(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok().filter(|&major| major < 1000)
}

/// Empty for a clang that is too old to list them.
fn targets_of_clang(clang: &Path) -> Result<String, String> {
    let answer = probe::ask(&Command::new(clang).args(["-print-targets"]))?;
    if answer.text.contains("Registered Targets:") {
        return Ok(answer.text.clone());
    }
    if answer.text.contains("unknown argument") {
        return Ok(String::new());
    }
    Err(answer.unrecognised())
}
