//! Finds the words of a line that may change while the code stays the same: values, registers and labels. May depend
//! on `functions`, `lines`, `mlir` and `patterns`.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::functions::{OutputFunction, SplitOutput, assigned};
use super::lines::OutputLine;
use super::mlir::MlirCaptures;
use super::patterns::PatternPart;
use super::sass::RegisterValues;
use crate::engines::functions::FunctionSyntax;

const PTX_REGISTERS: [&str; 9] = ["%p", "%rs", "%r", "%rd", "%rq", "%f", "%fd", "%h", "%hh"];

const NUMBER: &str = ":[0-9]+";
const BLOCK: &str = ":[^ ,]+";

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r#"%?"[^"]*""#,
        "[!#][0-9]+",
        r"[vsa]\[[0-9]+:[0-9]+\]",
        "%?[0-9A-Za-z_.$][-0-9A-Za-z_.$]*",
    ];
    Regex::new(&forms.join("|")).expect("a valid pattern")
});

/// Reads the lines of one function, in order.
pub struct CaptureFinder<'a> {
    output: &'a SplitOutput<'a>,
    has_wildcards: bool,
    blocks: HashSet<&'a str>,
    defined: HashSet<&'a str>,
    /// For each physical register so far. One that is read before it is written is fixed by the ABI, and stays.
    is_captured: HashMap<String, bool>,
    sass_registers: RegisterValues,
    mlir: MlirCaptures<'a>,
}

impl<'a> CaptureFinder<'a> {
    pub fn new(output: &'a SplitOutput<'a>, function: &OutputFunction<'a>, has_wildcards: bool) -> Self {
        let texts = || function.lines.iter().map(|line| line.text);
        Self {
            output,
            has_wildcards,
            blocks: texts().filter_map(|text| text.strip_suffix(':')).collect(),
            defined: texts().filter_map(assigned).collect(),
            is_captured: HashMap::new(),
            sass_registers: RegisterValues::default(),
            mlir: MlirCaptures::new(&output.aliases),
        }
    }

    /// `is_checked` says whether another line of the output has a check.
    pub fn parts(&mut self, line: &OutputLine<'a>, is_checked: &dyn Fn(&OutputLine) -> bool) -> Vec<PatternPart<'a>> {
        let text = line.text;
        if self.output.syntax == FunctionSyntax::Mlir {
            return self.mlir.parts(line, is_checked);
        }
        if self.output.syntax == FunctionSyntax::Sass {
            return self.sass_registers.parts(text, self.has_wildcards);
        }
        if self.output.syntax == FunctionSyntax::Native {
            let sources = text.split_once(',').map_or("", |(_, sources)| sources);
            self.note_registers(sources, false);
            self.note_registers(text, true);
        }
        let mut parts = Vec::new();
        let mut copied = 0;
        for word in NAME.find_iter(text) {
            let is_block = word.start() == 0 && &text[word.end()..] == ":";
            if let Some(replacement) = self.replacement(word.as_str(), is_block) {
                parts.push(PatternPart::Text(&text[copied..word.start()]));
                parts.extend(replacement);
                copied = word.end();
            }
        }
        parts.push(PatternPart::Text(&text[copied..]));
        parts
    }

    fn note_registers(&mut self, words: &str, is_written: bool) {
        for word in NAME.find_iter(words) {
            for (bank, number) in physical(word.as_str()) {
                self.is_captured.entry(format!("{bank}{number}")).or_insert(is_written);
            }
        }
    }

    /// What stands for `word`, if it may change while the code stays the same.
    fn replacement(&self, word: &'a str, is_block: bool) -> Option<Vec<PatternPart<'a>>> {
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
        match self.output.syntax {
            // The number of a metadata node or of an attribute group.
            FunctionSyntax::Ir | FunctionSyntax::MachineIr if stem == "!" || stem == "#" => {
                Some(vec![PatternPart::Text(stem), PatternPart::Regex(&NUMBER[1..])])
            }
            FunctionSyntax::Ir => self.ir_name(word, is_block),
            FunctionSyntax::Spirv if stem == "%" || self.defined.contains(word) => {
                Some(vec![self.value(word, ":%[^ ]+")])
            }
            FunctionSyntax::MachineIr if stem == "%" => Some(vec![variable(word, ":%[0-9]+")]),
            FunctionSyntax::Ptx if stem != word && PTX_REGISTERS.contains(&stem) => {
                Some(vec![variable(word, ":%[a-z]+[0-9]+")])
            }
            FunctionSyntax::Ptx | FunctionSyntax::Native if is_assembly_block(word) => {
                Some(vec![variable(without_local_marks(word), ":[$.A-Z_]+[0-9_]+")])
            }
            FunctionSyntax::Native => self.physical_register(word),
            _ => None,
        }
    }

    fn ir_name(&self, word: &'a str, is_block: bool) -> Option<Vec<PatternPart<'a>>> {
        let has_space = word.contains(' ');
        if is_block && !has_space {
            return Some(vec![variable(&format!("%{word}"), BLOCK)]);
        }
        let bare = word.strip_prefix('%')?;
        if !has_space && self.blocks.contains(bare) {
            return Some(vec![PatternPart::Text("%"), variable(word, BLOCK)]);
        }
        if self.output.fixed_names.contains(word) && !self.defined.contains(word) {
            return None;
        }
        let definition = if has_space { r#":%"[^"]+""# } else { ":%[^ ,]+" };
        Some(vec![self.value(word, definition)])
    }

    fn value(&self, word: &str, definition: &'static str) -> PatternPart<'a> {
        variable(word, if self.has_wildcards { "=%*" } else { definition })
    }

    /// `v1` or `s[4:5]`, with a variable for each number that the ABI does not fix.
    fn physical_register(&self, word: &'a str) -> Option<Vec<PatternPart<'a>>> {
        let part = |(bank, number): (&str, &'a str)| {
            let key = format!("{bank}{number}");
            match self.is_captured.get(&key) {
                Some(true) => variable(&key, NUMBER),
                _ => PatternPart::Text(number),
            }
        };
        match physical(word)[..] {
            [one] => Some(vec![PatternPart::Text(&word[..1]), part(one)]),
            [low, high] => Some(vec![
                PatternPart::Text(&word[..2]),
                part(low),
                PatternPart::Text(":"),
                part(high),
                PatternPart::Text("]"),
            ]),
            _ => None,
        }
    }
}

fn variable<'a>(key: &str, definition: &'static str) -> PatternPart<'a> {
    PatternPart::Variable {
        key: key.to_owned(),
        definition,
    }
}

/// The bank and the number of an AMDGPU register, or of each end of a range.
fn physical(word: &str) -> Vec<(&str, &str)> {
    let Some((bank @ ("v" | "s" | "a"), rest)) = word.split_at_checked(1) else {
        return Vec::new();
    };
    let numbers = rest.trim_matches(['[', ']']).split(':');
    numbers
        .filter(|number| number.parse::<u16>().is_ok())
        .map(|number| (bank, number))
        .collect()
}

/// `BB0_1` for `.LBB0_1` or `$L__BB0_1`.
fn without_local_marks(label: &str) -> &str {
    label.trim_start_matches(['.', '$', 'L', '_'])
}

fn is_assembly_block(word: &str) -> bool {
    let Some(numbers) = without_local_marks(word).strip_prefix("BB") else {
        return false;
    };
    let Some((function, block)) = numbers.split_once('_') else {
        return false;
    };
    function.parse::<u32>().is_ok() && block.parse::<u32>().is_ok()
}
