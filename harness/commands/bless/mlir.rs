//! Splits MLIR into its functions and the stretches between them, and finds what to capture in their lines.
//!
//! May depend on `functions`, `lines` and `patterns`, and on `engines::functions`, which reads MLIR.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::functions::{FunctionLabel, GLOBALS, OutputFunction, RepeatedNames};
use super::lines::{NumberedLine, OutputLine, OutputLines, code_lines};
use super::patterns::PatternPart;
use crate::engines::functions::mlir_values::RegionNames;
use crate::engines::functions::{FunctionBounds, FunctionSyntax, find_functions};

/// How the name of a stretch starts, when a function follows it in its module and when none does.
pub const BEFORE: &str = "(before ";
pub const AFTER: &str = "(after ";

static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [r#""[^"]*"(?::[0-9]+:[0-9]+)?"#, "[%^#!][-0-9A-Za-z_.$]+"];
    Regex::new(&forms.join("|")).expect("a valid pattern")
});

/// For each alias, such as `#map` or `!type`, the lines that define it. Each module of an output has its own.
pub type Aliases<'a> = HashMap<&'a str, Vec<OutputLine<'a>>>;

pub fn split<'a>(output: &'a str, lines: &OutputLines<'a>, chunk_starts: &[usize]) -> Vec<OutputFunction<'a>> {
    let mut all = find_functions(output.as_bytes());
    all.retain(|bounds| bounds.syntax == FunctionSyntax::Mlir);
    // A declaration needs a label only where it would be taken for the definition in another module.
    let definitions = all.iter().filter(|bounds| bounds.body.is_some());
    let defined: HashSet<_> = definitions.map(|bounds| &output[bounds.name.clone()]).collect();
    all.retain(|bounds| defined.contains(&output[bounds.name.clone()]));

    let mut functions = Vec::new();
    let mut names = RepeatedNames::default();
    let mut all = all.into_iter().peekable();
    for (index, &start) in chunk_starts.iter().enumerate() {
        let end = chunk_starts.get(index + 1).copied().unwrap_or(output.len());
        let mut done = start;
        let mut last_name = None;
        while let Some(bounds) = all.next_if(|bounds| bounds.whole.start < end) {
            let mut function = function(output, lines, &bounds, end);
            function.name = names.numbered(&function.name);
            let above = lines.starting_in(done..lines.holding(bounds.whole.start).start);
            functions.extend(stretch(format!("{BEFORE}{})", function.name), above));
            last_name = Some(format!("{AFTER}{})", function.name));
            done = bounds.whole.end.min(end);
            functions.push(function);
        }
        let last_name = last_name.unwrap_or_else(|| names.numbered(GLOBALS));
        functions.extend(stretch(last_name, lines.starting_in(done..end)));
    }
    functions
}

fn function<'a>(output: &'a str, lines: &OutputLines<'a>, bounds: &FunctionBounds, end: usize) -> OutputFunction<'a> {
    let first = lines.holding(bounds.whole.start);
    let header = &first.text[bounds.whole.start - first.start..];
    let name_end = bounds.name.end - bounds.whole.start;
    let label_length = match header.get(name_end..) {
        Some(rest) if !bounds.name.is_empty() => name_end + usize::from(rest.starts_with('(')),
        // The generic form, with its name after the body.
        _ => header.find(' ').unwrap_or(header.len()),
    };
    let (label, rest) = header.split_at(label_length);
    let mut code = vec![OutputLine {
        text: rest.trim_end(),
        is_header: true,
        ..OutputLine::whole(first.number, first.text)
    }];
    let body = lines.starting_in(first.start + 1..bounds.whole.end.min(end));
    code.extend(code_lines(body, "//"));
    let name = output[bounds.name.clone()].trim_matches('"').trim();
    OutputFunction {
        name: if name.is_empty() { "(unnamed)" } else { name }.to_owned(),
        label: Some(FunctionLabel {
            before: label,
            regex: "",
            after: "",
        }),
        lines: code,
    }
}

/// Aliases, modules' headers, globals and declarations. `None` if the lines say nothing.
fn stretch<'a>(name: String, lines: &[NumberedLine<'a>]) -> Option<OutputFunction<'a>> {
    let mut lines = code_lines(lines, "//");
    lines.retain(|line| !alias_defined_by(line).is_some_and(is_location));
    let is_frame = |line: &OutputLine| ["}", "module {"].contains(&line.text);
    let first = lines.iter().position(|line| !is_frame(line))?;
    lines.drain(..first);
    Some(OutputFunction {
        name,
        label: None,
        lines,
    })
}

pub fn aliases<'a>(functions: &[OutputFunction<'a>]) -> Aliases<'a> {
    let mut aliases = Aliases::new();
    for line in functions.iter().flat_map(|function| &function.lines) {
        if let Some(alias) = alias_defined_by(line) {
            aliases.entry(alias).or_default().push(line.clone());
        }
    }
    aliases
}

fn alias_defined_by<'a>(line: &OutputLine<'a>) -> Option<&'a str> {
    let (name, _) = line.text.split_once(" = ")?;
    (name.starts_with(['#', '!']) && !line.is_header).then_some(name)
}

fn is_location(alias: &str) -> bool {
    alias.trim_end_matches(|c: char| c.is_ascii_digit()) == "#loc"
}

/// Reads the lines of one function or stretch, in order.
pub struct MlirCaptures<'a> {
    aliases: &'a Aliases<'a>,
    /// The key of each name's variable.
    keys: RegionNames<'a, String>,
    names: RepeatedNames,
}

impl<'a> MlirCaptures<'a> {
    pub fn new(aliases: &'a Aliases<'a>) -> Self {
        Self {
            aliases,
            keys: RegionNames::new(),
            names: RepeatedNames::default(),
        }
    }

    /// `is_checked` says whether another line of the output has a check.
    pub fn parts(&mut self, line: &OutputLine<'a>, is_checked: &dyn Fn(&OutputLine) -> bool) -> Vec<PatternPart<'a>> {
        self.keys.enter(line.whole.as_bytes());
        let text_column = line.whole.find(line.text).unwrap_or(0);
        let mut parts = Vec::new();
        let mut copied = 0;
        for found in WORD.find_iter(line.text) {
            let word = found.as_str();
            let column = text_column + found.start();
            let replacement = match &word[..1] {
                "%" => vec![self.variable(word, column, ":%[^ ,:]+")],
                "^" => vec![PatternPart::Text("^"), self.variable(word, column, ":bb[0-9]+")],
                "\"" if word.ends_with('"') => continue,
                // A place in a file, which moves with the test and with its checks.
                "\"" => vec![PatternPart::Regex(r#""[^"]*":[0-9]+:[0-9]+"#)],
                _ if is_location(word) => vec![PatternPart::Text("#loc"), PatternPart::Regex("[0-9]*")],
                _ => self.alias(word, line, is_checked),
            };
            parts.push(PatternPart::Text(&line.text[copied..found.start()]));
            parts.extend(replacement);
            copied = found.end();
        }
        parts.push(PatternPart::Text(&line.text[copied..]));
        parts
    }

    fn variable(&mut self, name: &'a str, column: usize, definition: &'static str) -> PatternPart<'a> {
        if let Some(key) = self.keys.get(name.as_bytes()) {
            let key = key.clone();
            return PatternPart::Variable { key, definition };
        }
        let key = self.names.numbered(name);
        self.keys.insert(name.as_bytes(), column, key.clone());
        PatternPart::Variable { key, definition }
    }

    /// As written, unless it is an alias whose definition has a check.
    fn alias(
        &self,
        word: &'a str,
        line: &OutputLine,
        is_checked: &dyn Fn(&OutputLine) -> bool,
    ) -> Vec<PatternPart<'a>> {
        let definitions = self.aliases.get(word).map_or(&[][..], Vec::as_slice);
        let above = definitions.partition_point(|definition| definition.number <= line.number);
        match definitions[..above].last() {
            Some(definition) if is_checked(definition) => {
                let alias = PatternPart::Alias {
                    name: word,
                    is_definition: definition.number == line.number,
                };
                vec![PatternPart::Text(&word[..1]), alias]
            }
            _ => vec![PatternPart::Text(word)],
        }
    }
}
