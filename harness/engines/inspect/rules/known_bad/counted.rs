//! An opcode in a budget's `count(...)`. It is spelt and matched as a known-bad instruction is.
//!
//! A name that matches nothing makes `count(...) = 0` hold, so one that no module has must be in our tables.

use glob::Pattern;

use super::slips::{SETS, SpellingLikeness, read, table};
use super::{DottedName, InstructionSet, instruction_set};
use crate::engines::inspect::module::Module;

#[derive(Clone, Debug)]
pub struct CountedOpcode {
    name: DottedName,
    /// It is in quotes, because it is newer than our tables.
    is_spelt_right: bool,
}

impl CountedOpcode {
    /// Refuses a name that is no format's, and is close to one that is.
    pub fn parse(text: &str) -> Result<Self, String> {
        let quoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        if is_sass(quoted.unwrap_or(text)) {
            return Err(format!(
                "`{text}` is spelt as in SASS, and a budget counts PTX; use `CHECK-SASS-COUNT-n:`"
            ));
        }
        let opcode = Self {
            name: DottedName::try_from(quoted.unwrap_or(text).to_owned())?,
            is_spelt_right: quoted.is_some(),
        };
        let sets = [InstructionSet::Ptx, InstructionSet::Amdgpu, InstructionSet::Spirv];
        if opcode.is_spelt_right || sets.iter().any(|&set| is_known(text, set)) {
            return Ok(opcode);
        }
        for set in sets {
            if let SpellingLikeness::Near(meant) = read(text, set) {
                return Err(opcode.unknown(&format!("did you mean `{meant}`?")));
            }
        }
        Ok(opcode)
    }

    pub fn matches(&self, module: &Module, opcode: &str) -> bool {
        instruction_set(module, false).is_some_and(|set| self.name.names(opcode, set))
    }

    /// Why no module of this format would have the opcode, if that is so.
    pub fn misfit(&self, module: &Module) -> Option<String> {
        let text = &self.name.text;
        let set = instruction_set(module, false)?;
        if self.is_spelt_right || module.tally.opcodes().any(|opcode| self.name.names(&opcode, set)) {
            return None;
        }
        if is_known(text, set) {
            let family = format!("{text}_");
            let is_stem = set == InstructionSet::Amdgpu && !is_type(text.rsplit('_').next()?);
            let has_longer = is_stem && module.tally.opcodes().any(|opcode| opcode.starts_with(&family));
            return has_longer.then(|| self.unknown(&format!("did you mean `{text}_*`?")));
        }
        let format = module.format;
        if SETS.iter().any(|&(other, _)| is_known(text, other)) {
            return Some(format!(
                "`{text}` is an opcode of another format, so {format} never has it; \
                 in a test, limit the budget to its backend, as in `BUDGET-NVPTX:` or `BUDGET-AMDGPU:`"
            ));
        }
        Some(self.unknown(&format!("{format} has no such instruction.")))
    }

    fn unknown(&self, advice: &str) -> String {
        let text = &self.name.text;
        format!("unknown opcode `{text}`; {advice} If it is spelt right, write `count(\"{text}\")`")
    }
}

/// Of all formats, only SASS has opcodes in capitals.
fn is_sass(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_uppercase()) && !text.contains(|c: char| c.is_ascii_lowercase())
}

/// Whether every word of the name is one that the set has in that place.
fn is_known(text: &str, set: InstructionSet) -> bool {
    let fits = || matches!(read(text, set), SpellingLikeness::Fits);
    match set {
        InstructionSet::Ptx => {
            let mut words = text.split('.');
            words.next().is_some_and(|first| is_in_table(first, "ptx_opcodes")) && words.all(is_ptx_modifier)
        }
        InstructionSet::Amdgpu => fits() && text.split('_').skip(1).all(is_amdgpu_word),
        InstructionSet::Spirv => fits() && !text.contains('.'),
        InstructionSet::LlvmIr => fits(),
    }
}

/// The table leaves out single letters, types and shapes.
fn is_amdgpu_word(word: &str) -> bool {
    word.len() == 1 || word.contains(|c: char| c.is_ascii_digit()) || is_in_table(word, "amdgpu_words")
}

fn is_ptx_modifier(word: &str) -> bool {
    let head = word.split("::").next().unwrap_or(word);
    let is_shape = head.contains(|c: char| c.is_ascii_digit()) && !is_type(head);
    is_shape || is_in_table(head, "ptx_modifiers") || is_in_table(head, "ptx_types_and_modes")
}

/// As `u32` and `f16` are.
fn is_type(word: &str) -> bool {
    let width = word.strip_prefix(['b', 'f', 'i', 's', 'u']).unwrap_or_default();
    width.parse::<u32>().is_ok()
}

fn is_in_table(word: &str, name: &str) -> bool {
    Pattern::new(word).is_ok_and(|pattern| table(name).iter().any(|known| pattern.matches(known)))
}
