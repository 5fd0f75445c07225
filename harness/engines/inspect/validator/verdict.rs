//! What a validator made of a module.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use super::spirv_val::SpirvTrial;
use crate::engines::inspect::budget::Usage;
use crate::engines::inspect::read::text_start;
use crate::engines::inspect::spirv;
use crate::ground::diagnostic::Span;
use crate::ground::obstacle::Obstacle;

/// How ptxas, llvm-mc and spirv-as name the line of an error, and how spirv-val names the instruction.
static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?mx)
        ^ptxas\ <module>,\ line\ ([0-9]+);\ (?:error|fatal)
        | ^<module>:([0-9]+):[0-9]+:\ (?:error|note:\ while\ in\ macro)
        | ^error:\ ([0-9]+):\ [0-9]+:
        | ^error:\ line\ (?<instruction>[0-9]+):";
    Regex::new(pattern).expect("a valid pattern")
});

static SPIRV_INSTRUCTION: LazyLock<regex::bytes::Regex> =
    LazyLock::new(|| regex::bytes::Regex::new(r"(?-u)^\s*(%\S+\s*=\s*)?Op[A-Z]").expect("a valid pattern"));

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Validation {
    Accepted(Acceptance),
    Refused(ValidatorRefusal),
    /// The validator is missing, does not know the module's target or version, or is broken.
    Unavailable(Obstacle),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Acceptance {
    pub usage: Vec<Usage>,
    /// Warnings and advice. Each starts with the validator's name.
    pub advisories: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValidatorRefusal {
    pub said: String,
    /// The line of the first error, where the validator names one and the module is text.
    pub cited: Option<Span>,
    /// How spirv-val was asked.
    pub(super) trial: Option<SpirvTrial>,
}

impl ValidatorRefusal {
    pub(super) fn new(said: String, module: &[u8]) -> Self {
        Self {
            cited: cited_line(&said, module),
            said,
            trial: None,
        }
    }
}

fn cited_line(said: &str, module: &[u8]) -> Option<Span> {
    if spirv::is_binary(module) {
        return None;
    }
    let citation = CITATION.captures(said)?;
    let number = citation.iter().skip(1).flatten().next()?;
    let index = number.as_str().parse::<usize>().ok()?.checked_sub(1)?;
    let counts_instructions = citation.name("instruction").is_some();
    let mut start = text_start(module);
    let mut counted = 0;
    for line in module[start..].lines_with_terminator() {
        if !counts_instructions || SPIRV_INSTRUCTION.is_match(line) {
            if counted == index {
                let first = start + line.len() - line.trim_ascii_start().len();
                let last = start + line.trim_ascii_end().len();
                return Some(first.min(last)..last);
            }
            counted += 1;
        }
        start += line.len();
    }
    None
}
