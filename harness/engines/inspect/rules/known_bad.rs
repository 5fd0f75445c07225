//! Instructions that tools accept and drivers refuse, listed in `config/known-bad.toml` and by users.
//!
//! May depend on the model of a module, and on no reader.

mod counted;
mod slips;

use std::sync::LazyLock;

use glob::Pattern;
use rustc_hash::FxHashSet;
use serde::Deserialize;

pub use self::counted::CountedOpcode;
use super::{Finding, KNOWN_BAD};
use crate::engines::inspect::module::{Format, Module};
use crate::engines::inspect::opcodes::Opcode;

static BUILT_IN: LazyLock<Vec<KnownBad>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        known_bad: Vec<KnownBad>,
    }
    toml::from_str::<File>(include_str!("../../../../config/known-bad.toml"))
        .expect("the embedded list is valid")
        .known_bad
});

/// What AMDGPU appends to a mnemonic to name its encoding.
const ENCODINGS: [&str; 5] = ["_e32", "_e64", "_e64_dpp", "_dpp", "_sdwa"];

/// An access in PTX that names none of these is generic.
const STATE_SPACES: [&str; 5] = ["global", "shared", "local", "const", "param"];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownBad {
    instruction: DottedName,
    reason: String,
    /// `None` for every format.
    format: Option<InstructionSet>,
    /// Empty for every architecture.
    #[serde(default)]
    architectures: Vec<DottedName>,
    /// The LLVM intrinsic that becomes the instruction, so that it is found in IR and bitcode too.
    intrinsic: Option<DottedName>,
    /// Its names are newer than our tables, so none is taken for a slip.
    #[serde(default)]
    spelt_right: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum InstructionSet {
    Ptx,
    Amdgpu,
    Spirv,
    LlvmIr,
}

/// Words between dots, each of which may be a glob.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct DottedName {
    text: String,
    words: Vec<Pattern>,
}

impl TryFrom<String> for DottedName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_name = |letter: char| letter.is_ascii_alphanumeric() || "_:-*?".contains(letter);
        let mut words = Vec::new();
        for word in text.split('.') {
            match Pattern::new(word) {
                Ok(pattern) if !word.is_empty() && word.chars().all(is_name) => words.push(pattern),
                _ => {
                    let advice = "give a name alone, such as `suq.depth`, with no operands";
                    return Err(format!("`{text}` could never match: {advice}"));
                }
            }
        }
        Ok(Self { text, words })
    }
}

impl DottedName {
    fn names(&self, opcode: &str, set: InstructionSet) -> bool {
        match set {
            InstructionSet::Ptx => self.is_in(opcode),
            InstructionSet::Amdgpu => {
                let bare = ENCODINGS.iter().filter_map(|encoding| opcode.strip_suffix(encoding));
                bare.chain([opcode]).any(|name| self.starts(name))
            }
            InstructionSet::Spirv | InstructionSet::LlvmIr => self.starts(opcode),
        }
    }

    /// The first word must be the opcode's first, and the rest must be among its modifiers, in any order:
    /// `ld.local` is in `ld.volatile.local.u32`. `generic` stands for the lack of a state space.
    fn is_in(&self, opcode: &str) -> bool {
        let mut own = opcode.split('.');
        // `shared::cta` is a form of `shared`.
        let fits = |word: &Pattern, own: &str| {
            word.matches(own) || own.split_once("::").is_some_and(|(head, _)| word.matches(head))
        };
        let is_generic = || !opcode.split(['.', ':']).any(|own| STATE_SPACES.contains(&own));
        own.next().is_some_and(|first| self.words[0].matches(first))
            && self.words[1..]
                .iter()
                .all(|word| own.clone().any(|own| fits(word, own)) || word.as_str() == "generic" && is_generic())
    }

    /// An overloaded intrinsic has its types appended.
    fn starts(&self, name: &str) -> bool {
        let mut own = name.split('.');
        self.words
            .iter()
            .all(|word| own.next().is_some_and(|own| word.matches(own)))
    }
}

impl KnownBad {
    /// A module that names no architecture could end up on any.
    fn applies(&self, module: &Module, set: InstructionSet) -> bool {
        self.format.is_none_or(|format| format == set) && self.is_for_architecture(module)
    }

    fn is_for_architecture(&self, module: &Module) -> bool {
        let is_listed = |architecture: &String| self.architectures.iter().any(|name| name.starts(architecture));
        self.architectures.is_empty() || module.architecture.as_ref().is_none_or(is_listed)
    }

    fn matches(&self, module: &Module, opcode: &Opcode) -> bool {
        let name = opcode.name.as_str();
        let Some(set) = instruction_set(module, opcode.is_inline_assembly) else {
            return false;
        };
        if set == InstructionSet::LlvmIr && self.intrinsic.as_ref().is_some_and(|intrinsic| intrinsic.starts(name)) {
            return self.is_for_architecture(module);
        }
        self.applies(module, set) && self.instruction.names(name, set)
    }
}

fn instruction_set(module: &Module, is_inline_assembly: bool) -> Option<InstructionSet> {
    let is_for = |prefix: &str| module.target.as_ref().is_none_or(|triple| triple.starts_with(prefix));
    match module.format {
        Format::LlvmIr | Format::Bitcode if !is_inline_assembly => Some(InstructionSet::LlvmIr),
        Format::LlvmIr | Format::Bitcode if is_for("nvptx") => Some(InstructionSet::Ptx),
        Format::LlvmIr | Format::Bitcode if is_for("amdgcn") => Some(InstructionSet::Amdgpu),
        Format::Ptx => Some(InstructionSet::Ptx),
        Format::AmdgpuAssembly | Format::AmdgpuCodeObject => Some(InstructionSet::Amdgpu),
        Format::Spirv | Format::SpirvAssembly => Some(InstructionSet::Spirv),
        _ => None,
    }
}

pub fn any_apply(module: &Module, extra: &[KnownBad]) -> bool {
    instruction_set(module, false)
        .is_some_and(|set| BUILT_IN.iter().chain(extra).any(|entry| entry.applies(module, set)))
}

/// One finding for each listed instruction in each function, in the order of the module.
pub fn find(module: &Module, extra: &[KnownBad]) -> Vec<Finding> {
    let mut uses = Vec::new();
    for entry in BUILT_IN.iter().chain(extra) {
        for opcode in module.opcodes.iter().filter(|opcode| entry.matches(module, opcode)) {
            uses.extend(opcode.uses.iter().map(|place| (place, opcode, entry)));
        }
    }
    uses.sort_by_key(|(place, opcode, _)| (place.function, place.span().start, &opcode.name));
    let mut seen = FxHashSet::default();
    uses.retain(|(place, _, entry)| seen.insert((place.function, &entry.instruction.text)));
    let findings = uses.into_iter().map(|(place, opcode, entry)| {
        let instruction = &entry.instruction.text;
        let written = if opcode.name.starts_with(instruction) {
            String::new()
        } else {
            format!(" (as `{}`)", opcode.name)
        };
        Finding::new(
            KNOWN_BAD,
            instruction,
            format!("known-bad instruction `{instruction}`{written}"),
        )
        .within(place.function.map(|index| module.functions[index as usize].as_str()))
        .at(Some(place.span()).filter(|span| !span.is_empty()))
        .note(&entry.reason)
    });
    findings.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engines::inspect::detect;

    fn count(keys: &str, module: &str) -> usize {
        let entry = toml::from_str(&format!("reason = 'r'\n{}", keys.replace("; ", "\n"))).unwrap();
        let format = detect(module.as_bytes()).unwrap();
        find(&Module::parse(format, module.as_bytes()).unwrap(), &[entry]).len()
    }

    #[test]
    fn an_entry_applies_only_where_it_says() {
        let ptx = ".version 7.0 .target sm_70 .entry k() { ld.volatile.shared::cta.u32 %r, [a]; }";
        for (keys, expected) in [
            ("instruction = 'ld.shared'", 1),
            (
                "instruction = 'ld.u*.volatile'; format = 'ptx'; architectures = ['sm_90', 'sm_7?']",
                1,
            ),
            ("instruction = 'ld.global'", 0),
            ("instruction = 'volatile'", 0),
            ("instruction = 'ld'; format = 'amdgpu'", 0),
            ("instruction = 'ld'; architectures = ['sm_7']", 0),
        ] {
            assert_eq!(count(keys, ptx), expected, "{keys}");
        }
    }

    #[test]
    fn each_format_has_its_own_spelling() {
        let amdgpu = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"\nv_mov_b32_e32 v0, 1 ; s_nop\n\
                      v_dual_mov_b32 v0, 0 :: v_dual_add_f32 v1, v2, v3";
        let spirv = "OpCapability Linkage\nOpMemoryModel Physical64 OpenCL\nOpSourceExtension \"a\n OpNop\"";
        let ir = "define void @f() {\nfence: %a = tail call i8 @llvm.abs.i8(i8 0, i1 0)\n  unreachable\n}";
        for (module, present, absent) in [
            (amdgpu, "v_mov_b32", "v_mov"),
            (amdgpu, "v_dual_add_*", "s_nop"),
            (spirv, "OpSourceExtension", "OpNop"),
            (ir, "llvm.abs", "llvm.ab"),
            (ir, "unreachable", "fence"),
        ] {
            let counts = [present, absent].map(|name| count(&format!("instruction = '{name}'"), module));
            assert_eq!(counts, [1, 0], "{present} {absent}");
        }
    }

    #[test]
    fn an_entry_that_could_never_match_is_refused() {
        for keys in [
            "instruction = ''",
            "instruction = 'ld %r1'",
            "instruction = '.ld'",
            "instruction = 'ld'\nformat = 'PTX'",
        ] {
            assert!(
                toml::from_str::<KnownBad>(&format!("reason = 'r'\n{keys}")).is_err(),
                "{keys}"
            );
        }
    }
}
