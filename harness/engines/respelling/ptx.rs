//! PTX, with one statement to a line. May depend on `line` and `functions`.

use std::collections::{HashMap, HashSet};

use super::line::{FreeName, PlainLine, is_number};
use crate::engines::functions::FunctionBounds;
use crate::engines::functions::ptx_tokens::good_token_from;

/// In these, a type says only how wide the operands are.
const COPYING: [&str; 5] = ["ld", "ldu", "st", "mov", "selp"];

struct StatementWords<'a> {
    offset: usize,
    /// With a blank wherever the text had blanks or a comment.
    written: String,
    words: Vec<&'a str>,
}

/// The registers and labels of one function.
#[derive(Default)]
struct FunctionLocals<'a> {
    /// The type of each register. `%r<8>` is under `%r`.
    registers: HashMap<&'a str, String>,
    ranges: HashMap<&'a str, String>,
    labels: HashSet<&'a str>,
}

pub fn plain_lines(text: &str, functions: &[FunctionBounds]) -> Vec<PlainLine> {
    let statements = statements(text);
    let part_of = |statement: &StatementWords| {
        let started = functions.partition_point(|function| function.whole.start <= statement.offset);
        let ended = functions.partition_point(|function| function.whole.end <= statement.offset);
        (started, ended)
    };
    let mut lines = Vec::new();
    for part in statements.chunk_by(|one, next| part_of(one) == part_of(next)) {
        let mut declared = FunctionLocals::default();
        let mut code = Vec::new();
        for statement in part {
            if let [label, ":"] = statement.words[..] {
                declared.labels.insert(label);
            }
            if !declared.take_registers(&statement.words) {
                code.push(statement);
            }
        }
        lines.extend(code.into_iter().map(|statement| declared.plain_line(statement)));
    }
    lines
}

/// One spelling for the opcodes that do the same, such as `ld.global.b32` for `ld.global.u32` and `ld.global.f32`.
///
/// A signed load of less than 64 bits keeps its type, as it extends by the sign into a wider register.
pub fn plain_opcode(opcode: &str) -> String {
    respelt_opcode(opcode, None)
}

/// `result` is the type of the first register, where it is known.
fn respelt_opcode(opcode: &str, result: Option<&str>) -> String {
    let parts: Vec<_> = opcode.split('.').collect();
    let [name, modifiers @ .., last] = parts.as_slice() else {
        return opcode.to_owned();
    };
    let Some((class, width)) = class_and_width(last) else {
        return opcode.to_owned();
    };
    let may_extend = name.starts_with("ld") && width != "64" && result != Some(&format!(".b{width}"));
    let is_signless = matches!(
        (*name, modifiers),
        ("add" | "sub", []) | ("mul" | "mad", ["lo"]) | ("setp", ["eq" | "ne", ..])
    );
    let is_free = match class {
        's' if may_extend => false,
        'f' => COPYING.contains(name),
        _ => COPYING.contains(name) || is_signless,
    };
    if !is_free {
        return opcode.to_owned();
    }
    format!("{}b{width}", &opcode[..opcode.len() - last.len()])
}

/// `('u', "32")` for `u32`.
fn class_and_width(name: &str) -> Option<(char, &str)> {
    let width = name.strip_prefix(['b', 'u', 's', 'f'])?;
    is_number(width).then(|| (char::from(name.as_bytes()[0]), width))
}

/// `.b32` for `.u32`. A register or a parameter holds bits, and the instruction says what they mean.
fn as_bits(directive: &str) -> String {
    match directive.strip_prefix('.').and_then(class_and_width) {
        Some((_, width)) => format!(".b{width}"),
        None => directive.to_owned(),
    }
}

/// Whether `word` is a number that a floating-point `opcode` converts, where one on bits would not.
fn is_converted(word: &str, opcode: &str) -> bool {
    let is_decimal = word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
    is_decimal
        || (word.starts_with("0d") && !opcode.ends_with("64"))
        || (word.starts_with("0f") && !opcode.ends_with("32"))
}

impl<'a> FunctionLocals<'a> {
    /// Whether `words` declare registers.
    fn take_registers(&mut self, words: &[&'a str]) -> bool {
        let [".reg", rest @ .., ";"] = words else {
            return false;
        };
        let directives = rest.iter().take_while(|word| word.starts_with('.'));
        let class: String = directives.clone().map(|word| as_bits(word)).collect();
        for item in rest[directives.count()..].split(|word| *word == ",") {
            match item {
                [name] => self.registers.insert(name, class.clone()),
                [name, "<", _, ">"] => self.ranges.insert(name, class.clone()),
                _ => return false,
            };
        }
        true
    }

    fn register_type(&self, name: &str) -> Option<&str> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let class = self.registers.get(name).or_else(|| self.ranges.get(stem))?;
        Some(class)
    }

    fn plain_line(&self, statement: &StatementWords) -> PlainLine {
        let mut line = PlainLine::new(statement.offset, &statement.written);
        let words = statement.words.as_slice();
        let opcode_at = opcode_index(words);
        let is_parameter = words[0] == ".param";
        let mut index = 0;
        while let Some(&word) = words.get(index) {
            let mut length = 1;
            match words[index..] {
                _ if opcode_at == Some(index) => line.push_word(&self.opcode(word, &words[index + 1..])),
                ["+", "0", "]", ..] => length = 2,
                // It says that a pointer may point anywhere and have any alignment.
                [".ptr", ".align", "1", ..] => length = 3,
                _ if is_parameter && word.starts_with('.') => line.push_word(&as_bits(word)),
                _ => self.push_operand(&mut line, word),
            }
            index += length;
        }
        line
    }

    fn opcode(&self, opcode: &str, operands: &[&str]) -> String {
        if operands.iter().any(|word| is_converted(word, opcode)) {
            return opcode.to_owned();
        }
        let result = operands.iter().find_map(|word| self.register_type(word));
        respelt_opcode(opcode, result)
    }

    fn push_operand(&self, line: &mut PlainLine, word: &str) {
        // A vector's element, as in `%v.x`.
        let (name, element) = word.split_once('.').unwrap_or((word, ""));
        if let Some(class) = self.register_type(name) {
            line.push_name(&format!("{class}{element}"), FreeName::OfFunction(name.into()));
        } else if self.labels.contains(word) {
            line.push_name("label", FreeName::OfFunction(word.into()));
        } else if word.strip_prefix("__local_depot").is_some_and(is_number) {
            line.push_name("depot", FreeName::OfFunction(word.into()));
        } else {
            line.push_word(word);
        }
    }
}

/// Where the opcode is, if `words` start an instruction.
fn opcode_index(words: &[&str]) -> Option<usize> {
    match words {
        [_, ":"] => None,
        ["@", "!", ..] => Some(3),
        ["@", ..] => Some(2),
        [first, ..] if first.starts_with(|c: char| c.is_ascii_alphabetic()) => Some(0),
        _ => None,
    }
}

/// An instruction goes on to its semicolon. Some directives have none, so all else also ends with its line.
fn statements(text: &str) -> Vec<StatementWords<'_>> {
    let mut statements: Vec<StatementWords> = Vec::new();
    let mut end = 0;
    loop {
        let token = good_token_from(text.as_bytes(), end);
        let word = text.get(token.span()).unwrap_or_default();
        if word.is_empty() {
            return statements;
        }
        let gap = &text.as_bytes()[end..token.start];
        end = token.span().end;
        match statements.last_mut() {
            Some(open) if !is_complete(&open.words, gap) => {
                if !gap.is_empty() {
                    open.written.push(' ');
                }
                open.written.push_str(word);
                open.words.push(word);
            }
            _ => statements.push(StatementWords {
                offset: token.start,
                written: word.to_owned(),
                words: vec![word],
            }),
        }
    }
}

/// `gap` is what lies before the next word.
fn is_complete(words: &[&str], gap: &[u8]) -> bool {
    match words {
        [.., ";"] | [_, ":"] | ["{" | "}"] => true,
        _ => opcode_index(words).is_none() && gap.contains(&b'\n'),
    }
}
