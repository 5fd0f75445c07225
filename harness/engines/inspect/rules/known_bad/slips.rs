//! Finds the names in a known-bad entry that no module will have, so that the entry would never fire.
//!
//! The tables in `config/spellings.toml` age, so only a name that no release could have is certain to be wrong.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use glob::Pattern;

use super::{DottedName, InstructionSet, KnownBad};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::spelling::{distance, nearest};

static TABLES: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../../config/spellings.toml")).expect("the embedded tables are valid")
});

static SPIRV_OPCODES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let opcodes = (0..=u32::from(u16::MAX)).filter_map(spirv::Op::from_u32);
    opcodes.map(|opcode| format!("Op{opcode:?}")).collect()
});

pub(super) const SETS: [(InstructionSet, &str); 4] = [
    (InstructionSet::Ptx, "ptx"),
    (InstructionSet::Amdgpu, "amdgpu"),
    (InstructionSet::Spirv, "spirv"),
    (InstructionSet::LlvmIr, "llvm-ir"),
];

/// What an AMDGPU mnemonic starts with.
const AMDGPU_UNITS: [&str; 14] = [
    "s", "v", "ds", "buffer", "tbuffer", "global", "flat", "scratch", "image", "lds", "tensor", "cluster", "exp",
    "export",
];

pub struct Slip {
    /// As the entry has it.
    pub name: String,
    pub message: Diagnostic,
    pub is_certain: bool,
}

/// What an instruction set makes of a name.
pub(super) enum SpellingLikeness {
    Fits,
    /// With the name that was likely meant.
    Near(String),
    Foreign,
}

impl KnownBad {
    pub fn slips(&self) -> Vec<Slip> {
        if self.spelt_right {
            return Vec::new();
        }
        let mut slips = Vec::new();
        slips.extend(
            self.architectures
                .iter()
                .filter_map(|name| self.architecture_slip(name)),
        );
        slips.extend(self.instruction_slip());
        slips.extend(self.intrinsic.as_ref().and_then(intrinsic_slip));
        slips
    }

    fn architecture_slip(&self, name: &DottedName) -> Option<Slip> {
        let family = match self.format {
            Some(InstructionSet::Ptx) => "sm_",
            Some(InstructionSet::Amdgpu) => "gfx",
            _ => "",
        };
        let mut known = table("architectures");
        known.retain(|architecture| architecture.starts_with(family));
        if known.iter().any(|architecture| name.starts(architecture)) {
            return None;
        }
        let text = &name.text;
        let meant = nearest(&text.replace("compute", "sm"), &known)?;
        let is_glob = text.contains(['*', '?']);
        let lower = text.to_lowercase();
        let is_of_a_gpu = ["sm", "gfx", "compute"].iter().any(|start| lower.starts_with(start));
        // LLVM IR may name any processor, and inline assembly is judged by that name.
        if family.is_empty() && !is_of_a_gpu && distance(text, meant) > 1 {
            return None;
        }
        let fits = |architecture: &String| architecture.starts_with(family) && name.starts(architecture);
        if future_architectures().any(|architecture| fits(&architecture)) {
            return None;
        }
        let number = text
            .strip_prefix("sm_")
            .or(text.strip_prefix("gfx"))
            .unwrap_or_default();
        let is_well_formed = text.starts_with(family) && number.starts_with(|c: char| c.is_ascii_digit());
        // A well-formed name may be one that a later release has. `sm70` and `sn_70` never will be.
        let is_one_edit_away = !is_glob && distance(text, meant) <= 1;
        let is_certain = !is_well_formed && (is_of_a_gpu || is_one_edit_away);
        Some(slip(text, "architecture", meant, is_certain))
    }

    fn instruction_slip(&self) -> Option<Slip> {
        let text = &self.instruction.text;
        let mut near = Vec::new();
        let mut home = None;
        for (set, label) in SETS {
            let is_wanted = self.format.is_none_or(|format| format == set);
            match read(text, set) {
                SpellingLikeness::Fits if is_wanted => return None,
                SpellingLikeness::Fits => home = Some(label),
                SpellingLikeness::Near(meant) if is_wanted => near.push(meant),
                _ => {}
            }
        }
        if let Some(meant) = nearest(text, near) {
            return Some(slip(text, "instruction", &meant, false));
        }
        // The intrinsic may be all that an entry for LLVM IR relies on.
        if self.intrinsic.is_some() && self.format == Some(InstructionSet::LlvmIr) {
            return None;
        }
        Some(slip(text, "instruction", &format!("format = \"{}\"", home?), false))
    }
}

fn intrinsic_slip(name: &DottedName) -> Option<Slip> {
    let text = &name.text;
    let meant = match read(text, InstructionSet::LlvmIr) {
        SpellingLikeness::Fits => return None,
        SpellingLikeness::Near(meant) => meant,
        SpellingLikeness::Foreign if text.starts_with("llvm.") => return None,
        SpellingLikeness::Foreign => format!("llvm.{}", text.trim_start_matches('_').replace('_', ".")),
    };
    Some(slip(text, "intrinsic", &meant, false))
}

fn slip(name: &str, kind: &str, meant: &str, is_certain: bool) -> Slip {
    let message = Diagnostic::new(format!(
        "unknown {kind} `{name}`, which this known-bad entry would never find"
    ))
    .help(format!("did you mean `{meant}`?"))
    .help("if it is newer than warpcheck, add `spelt_right = true` to the entry");
    Slip {
        name: name.to_owned(),
        message,
        is_certain,
    }
}

pub(super) fn table(name: &str) -> Vec<&'static str> {
    TABLES[name].split_whitespace().collect()
}

/// The names that the vendors' numbering has still to give out.
fn future_architectures() -> impl Iterator<Item = String> {
    let nvidia = (122..300).flat_map(|number| ["", "a", "f"].map(|kind| format!("sm_{number}{kind}")));
    let amd = (951..1000).chain(1154..1200).chain(1252..2000);
    let generic = (13..20).map(|major| format!("gfx{major}-generic"));
    nvidia.chain(amd.map(|number| format!("gfx{number}"))).chain(generic)
}

pub(super) fn read(text: &str, set: InstructionSet) -> SpellingLikeness {
    match set {
        InstructionSet::Ptx => read_words(text, '.', &[table("ptx_opcodes"), table("ptx_modifiers")]),
        InstructionSet::Amdgpu if text.contains('.') => SpellingLikeness::Foreign,
        // A wildcard at the end stands for any number of words.
        InstructionSet::Amdgpu if !text.contains(['_', '*']) && !text.starts_with("exp") => SpellingLikeness::Foreign,
        InstructionSet::Amdgpu => read_words(text, '_', &[AMDGPU_UNITS.to_vec(), table("amdgpu_words")]),
        InstructionSet::Spirv => read_spirv(text),
        InstructionSet::LlvmIr if text.starts_with("llvm.nvvm.") || text.starts_with("llvm.amdgcn.") => read_words(
            text,
            '.',
            &[vec!["llvm"], table("intrinsic_families"), table("intrinsic_words")],
        ),
        InstructionSet::LlvmIr if text.contains('.') => {
            read_words(text, '.', &[vec!["llvm"], table("intrinsic_families"), Vec::new()])
        }
        InstructionSet::LlvmIr => read_words(text, '.', &[table("ir_opcodes")]),
    }
}

fn read_spirv(text: &str) -> SpellingLikeness {
    let opcodes: Vec<_> = SPIRV_OPCODES.iter().map(String::as_str).collect();
    let prefixed = format!("Op{text}");
    if opcodes.contains(&prefixed.as_str()) {
        return SpellingLikeness::Near(prefixed);
    }
    read_words(text, '.', &[opcodes])
}

/// `tables` has the words for each place in the name, and its last is for all further places.
fn read_words(text: &str, separator: char, tables: &[Vec<&str>]) -> SpellingLikeness {
    let mut words = Vec::new();
    for (place, word) in text.split(separator).enumerate() {
        let known = &tables[place.min(tables.len() - 1)];
        let head = word.split("::").next().unwrap_or(word);
        let is_known = Pattern::new(head).is_ok_and(|pattern| known.iter().any(|known| pattern.matches(known)));
        match (is_known, near_word(word, known, place == 0)) {
            (false, Some(meant)) => words.push(meant),
            (false, None) if place == 0 => return SpellingLikeness::Foreign,
            _ => words.push(word),
        }
    }
    let meant = words.join(&separator.to_string());
    if meant == text {
        SpellingLikeness::Fits
    } else {
        SpellingLikeness::Near(meant)
    }
}

/// Types, shapes and short modifiers differ from each other by one letter, so they are near nothing.
fn near_word<'a>(word: &str, known: &[&'a str], is_first: bool) -> Option<&'a str> {
    if word.contains(['*', '?', ':']) || !is_first && word.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let allowed = match word.len() {
        0..=1 => 0,
        2 => usize::from(is_first),
        3..=7 => 1,
        _ => 2,
    };
    let meant = nearest(word, known.iter().copied())?;
    (distance(word, meant) <= allowed).then_some(meant)
}
