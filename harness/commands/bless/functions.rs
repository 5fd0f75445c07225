//! The functions of a compiler's output, each with its label and the lines that are worth a check.
//!
//! May depend on `lines`, and on `engines::functions`, which says where a function starts and ends.

use std::collections::{HashMap, HashSet};

use super::chunks::{self, OutputChunk};
use super::lines::{NumberedLine, OutputLine, OutputLines, code_lines, native_code, ptx_code};
use super::mlir::{self, Aliases};
use super::sass;
use crate::engines::functions::{FunctionBounds, FunctionSyntax, find_functions, ptx};
use crate::engines::matcher::{Language, Listing};

/// The name of what stands in for a function where an output has only data.
pub const GLOBALS: &str = "(globals)";

pub struct SplitOutput<'a> {
    pub syntax: FunctionSyntax,
    pub functions: Vec<OutputFunction<'a>>,
    /// Written like values, and the same in every function: types, and SPIR-V's constants and globals.
    pub fixed_names: HashSet<&'a str>,
    pub aliases: Aliases<'a>,
    /// The number of the first line of each chunk.
    chunk_rows: Vec<usize>,
}

pub struct OutputFunction<'a> {
    pub name: String,
    pub label: Option<FunctionLabel<'a>>,
    pub lines: Vec<OutputLine<'a>>,
}

/// Text, then a regular expression, then more text.
pub struct FunctionLabel<'a> {
    pub before: &'a str,
    pub regex: &'static str,
    pub after: &'a str,
}

impl<'a> SplitOutput<'a> {
    pub fn new(output: &'a str) -> Self {
        let lines = OutputLines::new(output);
        let chunk_starts = chunks::output_starts(lines.all());
        let row_of = |&start: &usize| lines.starting_in(0..start).len();
        let mut split = Self {
            syntax: FunctionSyntax::Ir,
            functions: Vec::new(),
            fixed_names: HashSet::new(),
            aliases: Aliases::new(),
            chunk_rows: chunk_starts.iter().map(row_of).collect(),
        };
        if Listing::new(output.as_bytes()).language() == Language::Mlir {
            split.syntax = FunctionSyntax::Mlir;
            split.functions = mlir::split(output, &lines, &chunk_starts);
            split.aliases = mlir::aliases(&split.functions);
        } else {
            split.read_functions(output, lines);
        }
        split
    }

    pub fn chunk_of(&self, function: &OutputFunction) -> OutputChunk {
        let row = function.lines.first().map_or(0, |line| line.number);
        OutputChunk {
            index: self.chunk_rows.partition_point(|&first| first <= row) - 1,
            count: self.chunk_rows.len(),
        }
    }

    fn read_functions(&mut self, output: &'a str, lines: OutputLines<'a>) {
        let mut names = RepeatedNames::default();
        let mut splitter = OutputSplitter {
            output,
            lines,
            fixed_names: HashSet::new(),
            spirv_symbols: HashMap::new(),
            globals: Vec::new(),
            done: 0,
        };
        for bounds in find_functions(output.as_bytes()) {
            splitter.read_outside(bounds.whole.start);
            if let Some(mut function) = splitter.function(&bounds) {
                function.name = names.numbered(&function.name);
                splitter.done = bounds.whole.end;
                self.syntax = bounds.syntax;
                self.functions.push(function);
            }
        }
        splitter.read_outside(output.len());
        if self.functions.is_empty() && !splitter.globals.is_empty() {
            self.functions.push(OutputFunction {
                name: GLOBALS.into(),
                label: None,
                lines: splitter.globals,
            });
        }
        self.fixed_names = splitter.fixed_names;
    }
}

/// Several modules in one output may repeat a name.
#[derive(Default)]
pub struct RepeatedNames(HashMap<String, usize>);

impl RepeatedNames {
    /// `f`, and the next time `f (2)`.
    pub fn numbered(&mut self, name: &str) -> String {
        let count = self.0.entry(name.to_owned()).or_default();
        *count += 1;
        match count {
            1 => name.to_owned(),
            _ => format!("{name} ({count})"),
        }
    }
}

/// `f` for `f (2)`.
pub fn without_number(name: &str) -> Option<&str> {
    let (name, number) = name.strip_suffix(')')?.rsplit_once(" (")?;
    number.parse::<usize>().is_ok().then_some(name)
}

struct OutputSplitter<'a> {
    output: &'a str,
    lines: OutputLines<'a>,
    fixed_names: HashSet<&'a str>,
    /// For each id, the name that it has in the source.
    spirv_symbols: HashMap<&'a str, &'a str>,
    globals: Vec<OutputLine<'a>>,
    /// The lines that start before this offset have been read.
    done: usize,
}

impl<'a> OutputSplitter<'a> {
    /// Reads the lines that start before `end` and are in no function.
    fn read_outside(&mut self, end: usize) {
        for line in self.lines.starting_in(self.done..end) {
            self.fixed_names.extend(fixed_name(line.text));
            self.spirv_symbols.extend(spirv_symbol(line.text));
            let is_of_ir = line.text.starts_with('@') || line.text.starts_with("declare ");
            if is_of_ir || line.text.contains(".global ") || line.text.contains(".const ") {
                self.globals.push(OutputLine::whole(line.number, line.text));
            }
        }
        self.done = end;
    }

    /// `None` for a declaration, and for a header that gives no label.
    fn function(&mut self, bounds: &FunctionBounds) -> Option<OutputFunction<'a>> {
        let first = self.lines.holding(bounds.whole.start);
        let body = self.lines.starting_in(bounds.body.clone()?);
        match bounds.syntax {
            FunctionSyntax::Native => Some(self.native(bounds, native_code(body))),
            FunctionSyntax::Sass => Some(self.native(bounds, sass::code(body))),
            FunctionSyntax::Spirv => {
                self.fixed_names.extend(fixed_name(first.text));
                self.spirv(bounds, first, body)
            }
            // Another language's output only quotes it.
            FunctionSyntax::Mlir => None,
            // Machine IR quotes the IR that it came from, with an indent.
            _ if bounds.is_indented(self.output.as_bytes()) => None,
            FunctionSyntax::Ir => self.ir(bounds, first, body),
            FunctionSyntax::MachineIr => Some(self.machine_ir(bounds, first, body)),
            FunctionSyntax::Ptx => self.ptx(bounds, first),
        }
    }

    /// The name through the `(` after it. Without that, a label would also match a longer name.
    fn name_and_parenthesis(&self, bounds: &FunctionBounds, sigil_length: usize) -> Option<&'a str> {
        if bounds.name.is_empty() || !self.output[bounds.name.end..].starts_with('(') {
            return None;
        }
        Some(&self.output[bounds.name.start - sigil_length..=bounds.name.end])
    }

    fn ir(
        &self,
        bounds: &FunctionBounds,
        first: NumberedLine<'a>,
        body: &[NumberedLine<'a>],
    ) -> Option<OutputFunction<'a>> {
        let after = self.name_and_parenthesis(bounds, "@".len())?;
        let after_name = &first.text[bounds.name.end + 1 - first.start..];
        let mut lines = vec![OutputLine {
            text: parameters(after_name),
            is_cut: true,
            is_header: true,
            ..OutputLine::whole(first.number, first.text)
        }];
        lines.extend(code_lines(body, ";"));
        let label = FunctionLabel {
            before: "define ",
            regex: ".*",
            after,
        };
        Some(labelled(after.trim_matches(['@', '(', '"']), label, lines))
    }

    fn machine_ir(
        &self,
        bounds: &FunctionBounds,
        first: NumberedLine<'a>,
        body: &[NumberedLine<'a>],
    ) -> OutputFunction<'a> {
        let properties = body.iter().position(|line| line.text.starts_with("body:"));
        let code = properties.map_or(&[][..], |last| &body[last + 1..]);
        let label = FunctionLabel {
            before: first.text,
            regex: "$",
            after: "",
        };
        labelled(&self.output[bounds.name.clone()], label, code_lines(code, ";"))
    }

    fn ptx(&self, bounds: &FunctionBounds, first: NumberedLine<'a>) -> Option<OutputFunction<'a>> {
        let after = self.name_and_parenthesis(bounds, 0)?;
        // A label matches within one line.
        if bounds.name.end > first.start + first.text.len() {
            return None;
        }
        let before = &self.output[ptx::keyword(self.output.as_bytes(), bounds)?];
        // The results of a `.func` come before its name.
        let regex = if before == ".func" { ".* " } else { " " };
        let rest = self.lines.starting_in(bounds.name.end..bounds.whole.end);
        let lines = ptx_code(rest, bounds.body.as_ref()?);
        Some(labelled(
            &self.output[bounds.name.clone()],
            FunctionLabel { before, regex, after },
            lines,
        ))
    }

    fn native(&self, bounds: &FunctionBounds, lines: Vec<OutputLine<'a>>) -> OutputFunction<'a> {
        let name_and_colon = &self.output[bounds.name.start..=bounds.name.end];
        let label = FunctionLabel {
            before: "",
            regex: "^",
            after: name_and_colon,
        };
        labelled(&self.output[bounds.name.clone()], label, lines)
    }

    fn spirv(
        &self,
        bounds: &FunctionBounds,
        first: NumberedLine<'a>,
        body: &[NumberedLine<'a>],
    ) -> Option<OutputFunction<'a>> {
        const OPCODE: &str = "OpFunction";
        let id = &self.output[bounds.name.clone()];
        let id_end = bounds.name.end - first.start;
        let opcode_end = id_end + first.text[id_end..].find(OPCODE)? + OPCODE.len();
        // A numbered id changes with the code around it, so the label leaves it out.
        let is_numbered = id.parse::<u32>().is_ok();
        let label_start = if is_numbered {
            id_end
        } else {
            bounds.whole.start - first.start
        };
        let label = FunctionLabel {
            before: &first.text[label_start..opcode_end],
            regex: "[ ]",
            after: "",
        };
        let name = match self.spirv_symbols.get(id) {
            Some(symbol) => symbol,
            None if is_numbered => "(unnamed)",
            None => id,
        };
        let mut lines = vec![OutputLine {
            is_header: true,
            ..OutputLine::whole(first.number, &first.text[opcode_end + 1..])
        }];
        lines.extend(code_lines(body, ";"));
        Some(labelled(name, label, lines))
    }
}

fn labelled<'a>(name: &str, label: FunctionLabel<'a>, lines: Vec<OutputLine<'a>>) -> OutputFunction<'a> {
    OutputFunction {
        name: name.to_owned(),
        label: Some(label),
        lines,
    }
}

/// The `%name` that a line opens by defining.
pub fn assigned(line: &str) -> Option<&str> {
    let (left, _) = line.split_once(" = ")?;
    let name = left.trim();
    name.starts_with('%').then_some(name)
}

/// The `%name` that a line defines, unless it is a number.
fn fixed_name(line: &str) -> Option<&str> {
    assigned(line).filter(|name| name[1..].parse::<u32>().is_err())
}

/// An id with the name that it has in the source.
fn spirv_symbol(line: &str) -> Option<(&str, &str)> {
    if !line.trim_start().starts_with("OpEntryPoint ") && !line.contains(" LinkageAttributes ") {
        return None;
    }
    let (_, from_id) = line.split_once('%')?;
    let id = from_id.split(' ').next()?;
    let name = line.split('"').nth(1)?;
    Some((id, name))
}

/// Through the parenthesis that closes the list.
fn parameters(text: &str) -> &str {
    let mut depth = 1;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' if depth == 1 => return &text[..=at],
            b')' => depth -= 1,
            _ => {}
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ptx_function_is_not_lost_to_the_one_before_it() {
        let output = SplitOutput::new(".func d()\n.noreturn;\n.entry a()\n{\nexit; // {\n}\n.entry b() {\nret;\n}\n");
        let mut found = Vec::new();
        for function in &output.functions {
            found.extend(function.lines.iter().map(|line| (function.name.as_str(), line.text)));
        }
        assert_eq!(found, [("a", "exit;"), ("b", "ret;")]);
    }
}
