//! Reads the lines that LLVM prints under `-opt-bisect-limit`.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use crate::ground::demangle::demangle;

pub const LIMIT_OPTION: &str = "-opt-bisect-limit";

static PASS_LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^BISECT: (NOT )?running pass \((\d+)\) (.*?) on (.*)").expect("a valid pattern"));

/// One optional pass, on one part of the module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassRun {
    /// From 1, in each compiler.
    pub number: usize,
    pub name: String,
    pub unit: PassUnit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PassUnit {
    Module,
    Function(String),
    /// A loop or a region of this function.
    PartOf(String),
    /// Functions that call each other.
    Cycle(String),
}

pub struct PassLine {
    pub number: usize,
    pub is_skipped: bool,
    name: String,
    unit: String,
}

impl PassLine {
    pub fn parse(line: &[u8]) -> Option<Self> {
        if !line.starts_with(b"BISECT: ") {
            return None;
        }
        let line = line.trim_ascii_end().to_str_lossy();
        let found = PASS_LINE.captures(&line)?;
        Some(Self {
            number: found[2].parse().ok()?,
            is_skipped: found.get(1).is_some(),
            name: found[3].to_owned(),
            unit: found[4].to_owned(),
        })
    }
}

/// The passes that ran, and the messages without LLVM's lines on them.
pub fn split_messages(messages: &[u8]) -> (Vec<PassRun>, Vec<u8>) {
    let mut passes = Vec::new();
    let mut rest = Vec::new();
    let mut last_function = String::new();
    for line in messages.lines_with_terminator() {
        let Some(line) = PassLine::parse(line) else {
            rest.extend_from_slice(line);
            continue;
        };
        let unit = PassUnit::parse(&line.unit, &last_function);
        if let PassUnit::Function(name) = &unit {
            last_function.clone_from(name);
        }
        if !line.is_skipped {
            passes.push(PassRun {
                number: line.number,
                name: line.name,
                unit,
            });
        }
    }
    (passes, rest)
}

impl PassUnit {
    /// Each pass manager has its own words. Most name no function for a loop, which is then in the one named last.
    fn parse(text: &str, last_function: &str) -> Self {
        let between = |start: &str| text.strip_prefix(start)?.strip_suffix(')');
        if text == "[module]" || between("module (").is_some() {
            return Self::Module;
        }
        if let Some(name) = between("function (") {
            return Self::Function(name.to_owned());
        }
        if let Some(names) = between("SCC (").or_else(|| between("(")) {
            if names.contains(", ") {
                return Self::Cycle(names.to_owned());
            }
            return Self::Function(names.to_owned());
        }
        if let Some((_, name)) = text.rsplit_once(" in function ") {
            return Self::PartOf(name.trim_matches(['(', ')']).to_owned());
        }
        if text == "loop" || text == "region" || text.starts_with("loop ") || text.contains("Loop at depth ") {
            return Self::PartOf(last_function.to_owned());
        }
        Self::Function(text.to_owned())
    }

    pub fn describe(&self) -> String {
        let function = |symbol: &str| match demangle(symbol) {
            Some(name) => format!("function `{name}` ({symbol})"),
            None => format!("function `{symbol}`"),
        };
        match self {
            Self::Module => "the whole module".to_owned(),
            Self::Function(symbol) => function(symbol),
            Self::PartOf(symbol) => format!("a loop of {}", function(symbol)),
            Self::Cycle(symbols) => format!("the functions {symbols}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pass_managers_words_lead_to_the_function() {
        let messages = "BISECT: running pass (1) GlobalOptPass on [module]\n\
            warning: kept\n\
            BISECT: running pass (2) InlinerPass on (a, b)\n\
            BISECT: running pass (3) Early CSE on function (k)\n\
            BISECT: running pass (4) Loop Strength Reduction on loop\n\
            BISECT: running pass (5) LICMPass on Loop at depth 1 containing: %3<header>\n\
            BISECT: running pass (6) licm on loop %for.body in function f\n\
            BISECT: running pass (7) sroa on g\n\
            BISECT: NOT running pass (8) sroa on h\n";
        let (passes, rest) = split_messages(messages.as_bytes());
        let units: Vec<_> = passes.iter().map(|pass| pass.unit.describe()).collect();
        let expected = [
            "the whole module",
            "the functions a, b",
            "function `k`",
            "a loop of function `k`",
            "a loop of function `k`",
            "a loop of function `f`",
            "function `g`",
        ];
        assert_eq!(units, expected);
        assert_eq!(rest, b"warning: kept\n");
    }
}
