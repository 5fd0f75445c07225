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

    /// Asks the first tool that the toolchain has. If that one misbehaves, no other speaks in its place.
    fn ask(toolchain: &Toolchain) -> Result<Self, String> {
        // llvm-config answers without loading LLVM, but a build tree or a compiler package may lack it.
        let (answer, facts) = if let Some(config) = toolchain.own_tool("llvm-config") {
            let questions = ["--version", "--assertion-mode", "--host-target", "--targets-built"];
            let answer = probe::demand(&Command::new(config).args(questions))?;
            let facts = Self::from_llvm_config(&answer.text);
            (answer, facts.unwrap_or_default())
        } else {
            let mut tools = ["llc", "clang", "opt"].into_iter();
            let Some((name, tool)) = tools.find_map(|name| Some((name, toolchain.own_tool(name)?))) else {
                return Ok(Self::default());
            };
            let answer = probe::demand(&Command::new(&tool).args(["--version"]))?;
            let targets = if name == "clang" {
                targets_of_clang(&tool)?
            } else {
                String::new()
            };
            let facts = Self::from_banner(&format!("{}{targets}", answer.text));
            (answer, facts)
        };
        if major_of(&facts.version).is_none() {
            return Err(answer.unrecognised());
        }
        Ok(facts)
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
        let word_after = |start: &str| Some(text.split_once(start)?.1.split_whitespace().next()?.to_owned());
        let listed = text.split_once("Registered Targets:").map_or("", |(_, list)| list);
        let backend = |target: &str| {
            let renamed = BACKEND_OF_TARGET
                .iter()
                .find(|(start, _)| target.starts_with(start))
                .map(|(_, name)| name);
            let family = BACKENDS.iter().find(|name| target.starts_with(*name));
            renamed.or(family).map_or(target, |name| name).to_owned()
        };
        Self {
            version: word_after(" version ").unwrap_or_default(),
            asserts: text.contains("with assertions") || text.contains("+assertions"),
            triple: word_after("Default target:")
                .or_else(|| word_after("Target:"))
                .unwrap_or_default(),
            targets: listed
                .lines()
                .filter_map(|line| line.split_whitespace().next())
                .map(backend)
                .collect(),
            ..Self::default()
        }
    }

    /// Whether a feature of this name may come from a toolchain's answers.
    pub fn could_give(name: &str) -> bool {
        ["asserts", "native", "default_triple"].contains(&name)
            || ["llvm", "target=", "target-", "host="]
                .iter()
                .any(|start| name.starts_with(start))
            || ["-registered-target", "-linux", "-darwin"]
                .iter()
                .any(|end| name.ends_with(end))
    }

    fn implied_features(&self) -> BTreeSet<String> {
        let machine = self.triple.split('-').next().unwrap_or_default();
        let system = if cfg!(target_os = "macos") {
            "darwin"
        } else {
            std::env::consts::OS
        };
        let mut features: BTreeSet<_> = self
            .targets
            .iter()
            .map(|target| format!("{target}-registered-target"))
            .collect();
        features.insert(format!("system-{system}"));
        features.insert(format!(
            "host-byteorder-{}-endian",
            if cfg!(target_endian = "big") { "big" } else { "little" }
        ));
        if !self.triple.is_empty() {
            features.extend(["target", "host"].map(|role| format!("{role}={}", self.triple)));
            features.extend([format!("target-{machine}"), format!("{machine}-{system}")]);
            features.extend(["native", "default_triple"].map(String::from));
        }
        if let Some(major) = self.major {
            features.extend([format!("llvm{major}"), format!("llvm={major}")]);
            features.extend((1..=major).map(|older| format!("llvm{older}+")));
        }
        let switches = [
            ("asserts", self.asserts),
            ("llvm-64-bits", cfg!(target_pointer_width = "64")),
            ("non-root-user", !rustix::process::getuid().is_root()),
        ];
        features.extend(
            switches
                .into_iter()
                .filter(|(_, on)| *on)
                .map(|(name, _)| name.to_owned()),
        );
        features
    }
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
