//! Spells text, regular expressions and variables as one FileCheck pattern. May depend on `rename`'s namer.

use std::collections::HashMap;

use crate::engines::rename::variables::Namer;

/// FileCheck can refer back to this many of the variables that one line defines.
const BACK_REFERENCES: usize = 9;

pub struct PatternStyle<'a> {
    /// The checks are for warpcheck alone, so they may use its wildcards.
    pub has_wildcards: bool,
    pub keeps_blanks: bool,
    pub full_lines: bool,
    /// Words that make a directive when a colon follows.
    pub reserved: &'a [String],
    /// The test's own axes, whose names no variable may take.
    pub constants: &'a [(String, String)],
}

pub enum PatternPart<'a> {
    Text(&'a str),
    Regex(&'static str),
    /// `key` tells it from the others in its function, and `definition` follows the name where it first appears.
    Variable {
        key: String,
        definition: &'static str,
    },
    /// An alias of MLIR, which holds in the functions below it too. `name` has its `#` or `!`.
    Alias {
        name: &'a str,
        is_definition: bool,
    },
}

/// Writes the patterns of one function, in order.
pub struct PatternWriter<'a> {
    style: &'a PatternStyle<'a>,
    namer: Namer<'a>,
    /// The variable for each key so far.
    names: HashMap<String, String>,
}

impl<'a> PatternWriter<'a> {
    pub fn new(style: &'a PatternStyle<'a>) -> Self {
        let mut namer = Namer::new(style.reserved);
        for (name, _) in style.constants {
            namer.take(name);
        }
        Self {
            style,
            namer,
            names: HashMap::new(),
        }
    }

    pub fn pattern(&mut self, parts: Vec<PatternPart>) -> String {
        let mut pattern = String::new();
        let mut defined = HashMap::new();
        for part in parts {
            match part {
                PatternPart::Text(text) => self.literal(text, &mut pattern),
                PatternPart::Regex(regex) => push_regex(regex, &mut pattern),
                PatternPart::Alias { name, is_definition } => {
                    // `#a` and `!a` are two aliases. The `$` keeps a variable past a label under `--enable-var-scope`.
                    let variable = Namer::new(self.style.reserved).fresh(&name.replace('!', "type_"));
                    let definition = if is_definition { ":[^ ]+" } else { "" };
                    pattern.extend(["[[$", &variable, definition, "]]"]);
                }
                PatternPart::Variable { key, definition } => match self.names.get(&key) {
                    Some(_) if defined.get(&key).is_some_and(|&place| place >= BACK_REFERENCES) => {
                        push_regex(definition.strip_prefix(':').unwrap_or("%[^ ,]+"), &mut pattern);
                    }
                    Some(name) => pattern.extend(["[[", name, "]]"]),
                    None => {
                        let name = self.namer.fresh(&key);
                        pattern.extend(["[[", &name, definition, "]]"]);
                        defined.insert(key.clone(), defined.len());
                        self.names.insert(key, name);
                    }
                },
            }
        }
        pattern.trim().to_owned()
    }

    /// Adds `text`, with a regex for each character that FileCheck would read as its own syntax.
    fn literal(&self, text: &str, pattern: &mut String) {
        for (at, c) in text.char_indices() {
            match c {
                '[' if pattern.ends_with('[') => push_regex(r"\[", pattern),
                '{' if pattern.ends_with('{') => push_regex("[{]", pattern),
                ':' if self.ends_in_reserved_word(&text[..at]) => push_regex(":", pattern),
                ' ' | '\t' if !self.style.keeps_blanks => {
                    if !pattern.ends_with(' ') {
                        pattern.push(' ');
                    }
                }
                _ => pattern.push(c),
            }
        }
    }

    fn ends_in_reserved_word(&self, text: &str) -> bool {
        let is_boundary = |c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c);
        let word = text.rsplit(is_boundary).next().unwrap_or_default();
        let mut reserved = self.style.reserved.iter();
        reserved.any(|it| word.starts_with(it) || word.ends_with(it))
    }
}

fn push_regex(regex: &str, pattern: &mut String) {
    // A brace of the text would be taken for the first of the two that open the expression, so it moves inside.
    if pattern.ends_with('{') {
        pattern.pop();
        pattern.push_str("{{[{]");
    } else {
        pattern.push_str("{{");
    }
    pattern.push_str(regex);
    pattern.push_str("}}");
}
