//! The lines of SASS that are worth a check, and a variable for each value that a register holds. May depend on
//! `lines` and `patterns`.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::lines::{NumberedLine, OutputLine};
use super::patterns::PatternPart;

/// These only read their first operand.
const WRITES_NOTHING: [&str; 9] = [
    "BAR",
    "BRA",
    "BRX",
    "BREAK",
    "BSYNC",
    "CALL",
    "NANOSLEEP",
    "RET",
    "WARPSYNC",
];

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?<label>\.L_x_[0-9]+)|(?:^|[^\w.$])(?<register>(?:U?[RP]|B)[0-9]+)\b(?<reuse>\.reuse)?";
    Regex::new(pattern).expect("a valid pattern")
});

/// Without addresses, and without the padding after the last instruction.
pub fn code<'a>(body: &[NumberedLine<'a>]) -> Vec<OutputLine<'a>> {
    let mut lines = Vec::new();
    for line in body {
        let text = line.text.trim();
        let instruction = text.strip_prefix("/*").and_then(|rest| rest.split_once("*/"));
        if let Some((_, instruction)) = instruction {
            lines.push(OutputLine {
                follows_address: true,
                ..OutputLine::whole(line.number, instruction)
            });
        } else if text.starts_with(".L_") {
            lines.push(OutputLine::whole(line.number, line.text));
        }
    }
    while lines
        .last()
        .is_some_and(|last| last.text.starts_with("NOP") || last.text.ends_with(':'))
    {
        lines.pop();
    }
    lines
}

/// Each write gives a register a new variable, so that the checks hold however ptxas assigns the registers.
#[derive(Default)]
pub struct RegisterValues {
    writes: HashMap<String, usize>,
}

impl RegisterValues {
    pub fn parts<'a>(&mut self, text: &'a str, has_wildcards: bool) -> Vec<PatternPart<'a>> {
        let destination = destination(text);
        let mut written = None;
        let mut parts = Vec::new();
        let mut copied = 0;
        for found in NAME.captures_iter(text) {
            let Some(name) = found.name("label").or(found.name("register")) else {
                continue;
            };
            parts.push(PatternPart::Text(&text[copied..name.start()]));
            copied = name.end();
            let mut writes = self.writes.get(name.as_str()).copied().unwrap_or_default();
            if Some(name.start()) == destination {
                writes += 1;
                written = Some((name.as_str().to_owned(), writes));
            }
            let definition = match found.name("register") {
                None => ":[.]L_x_[0-9]+",
                Some(_) if has_wildcards => "=%*",
                Some(_) => ":U?[RPB][0-9]+",
            };
            let key = format!("{}{}", name.as_str(), "'".repeat(writes));
            parts.push(PatternPart::Variable { key, definition });
            // A wildcard passes over the flag by itself.
            if has_wildcards && let Some(flag) = found.name("reuse") {
                copied = flag.end();
            }
        }
        parts.push(PatternPart::Text(&text[copied..]));
        self.writes.extend(written);
        parts
    }
}

/// Where the operand starts that the instruction overwrites. One with a guard may leave the old value there.
fn destination(instruction: &str) -> Option<usize> {
    let (opcode, operands) = instruction.split_once(' ')?;
    let name = opcode.split('.').next()?;
    if opcode.starts_with('@') || WRITES_NOTHING.contains(&name) {
        return None;
    }
    Some(instruction.len() - operands.trim_start().len())
}
