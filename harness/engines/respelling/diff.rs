//! Compares two outputs function by function. May depend on the rest of `respelling`, and on `functions`.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::line::{FreeName, PlainLine};
use super::pairs::NamePairs;
use super::{assembly, ir, ptx, spirv};
use crate::engines::functions::names::unquoted;
use crate::engines::functions::{FunctionBounds, FunctionSyntax, find_functions};
use crate::ground::lines::line_spans;

/// After this, the alignment of one function is finished coarsely. That shows more lines as changed, never fewer.
const ALIGNING_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineChange {
    Same,
    Removed,
    Added,
}

#[derive(Clone, Debug)]
pub struct DiffLine {
    pub change: LineChange,
    /// As the compiler spelt it. A line that both sides have is in the later spelling.
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct CodeDiff {
    /// `None` for all that lies outside the definitions of functions.
    pub function: Option<String>,
    pub lines: Vec<DiffLine>,
}

impl CodeDiff {
    pub fn count(&self, change: LineChange) -> usize {
        self.lines.iter().filter(|line| line.change == change).count()
    }
}

/// The parts in which two outputs of a compiler differ by more than names and spelling. Empty if there is none.
pub fn diff(before: &[u8], after: &[u8]) -> Vec<CodeDiff> {
    let before = Parts::read(before);
    let after = Parts::read(after);
    let removed = before.order.iter().filter(|name| !after.lines.contains_key(name));
    let mut pairs = NamePairs::default();
    let mut diffs = Vec::new();
    // The functions come first, so that their uses decide which attributes and metadata correspond.
    for function in after.order.iter().chain(removed).chain([&None]) {
        pairs.retain(|name| matches!(name, FreeName::OfModule(_)));
        let lines = diff_lines(before.of(function), after.of(function), &mut pairs);
        if lines.iter().any(|line| line.change != LineChange::Same) {
            let function = function.clone();
            diffs.push(CodeDiff { function, lines });
        }
    }
    diffs
}

/// For each line of `code`, its words in one spelling and with no names. Two lines that differ only in those are equal.
pub fn line_shapes(code: &str) -> Vec<String> {
    let spans: Vec<_> = line_spans(code.as_bytes()).collect();
    let mut shapes = vec![String::new(); spans.len()];
    for line in Parts::read(code.as_bytes()).lines.values().flatten() {
        let started = spans.partition_point(|span| span.start <= line.offset);
        shapes[started - 1] += &line.shape;
    }
    shapes
}

#[derive(Default)]
struct Parts {
    /// The functions, as the text has them.
    order: Vec<Option<String>>,
    lines: HashMap<Option<String>, Vec<PlainLine>>,
}

impl Parts {
    fn read(bytes: &[u8]) -> Self {
        let text = escaped(bytes);
        let mut functions = find_functions(text.as_bytes());
        let syntax = functions.last().map(|function| function.syntax);
        let lines = match syntax {
            Some(FunctionSyntax::Ptx) => ptx::plain_lines(&text, &functions),
            Some(FunctionSyntax::Ir) => ir::plain_lines(&text),
            Some(FunctionSyntax::Spirv) => spirv::plain_lines(&text),
            _ => assembly::plain_lines(&text, syntax),
        };
        functions.retain(|function| function.body.is_some());
        let names = function_names(&text, &functions);
        let mut parts = Self::default();
        for line in lines {
            let mut index = functions.partition_point(|function| function.whole.end <= line.offset);
            let is_inside = |function: &FunctionBounds| function.first_line(text.as_bytes()).start <= line.offset;
            if !functions.get(index).is_some_and(is_inside) {
                index = functions.len();
            }
            let name = names.get(index).cloned();
            if name.is_some() && !parts.lines.contains_key(&name) {
                parts.order.push(name.clone());
            }
            parts.lines.entry(name).or_default().push(line);
        }
        parts
    }

    fn of(&self, function: &Option<String>) -> &[PlainLine] {
        self.lines.get(function).map_or(&[], Vec::as_slice)
    }
}

/// Bytes that are no text become escapes, so that two different ones do not read the same.
fn escaped(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&chunk.invalid().escape_ascii().to_string());
    }
    text
}

/// A function of SPIR-V has a number, and gets its name elsewhere.
fn function_names(text: &str, functions: &[FunctionBounds]) -> Vec<String> {
    let mut given = HashMap::new();
    if functions
        .iter()
        .any(|function| function.syntax == FunctionSyntax::Spirv)
    {
        given = spirv::given_names(text);
    }
    let mut names = Vec::new();
    for function in functions {
        let name = &text.as_bytes()[function.name.clone()];
        let name = given.get(name).unwrap_or(&name);
        names.push(String::from_utf8_lossy(unquoted(name)).into_owned());
    }
    names
}

fn diff_lines(before: &[PlainLine], after: &[PlainLine], pairs: &mut NamePairs<FreeName>) -> Vec<DiffLine> {
    let deadline = Some(Instant::now() + ALIGNING_TIME);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &shapes(before), &shapes(after), deadline);
    let mut lines = Vec::new();
    // Held back, so that a run of changes reads as all its old lines and then all its new ones.
    let mut added = Vec::new();
    for step in steps {
        let (tag, old, new) = step.as_tag_tuple();
        if tag != DiffTag::Equal {
            lines.extend(before[old].iter().map(|line| shown(LineChange::Removed, line)));
            added.extend(after[new].iter().map(|line| shown(LineChange::Added, line)));
            continue;
        }
        for (old, new) in before[old].iter().zip(&after[new]) {
            if pairs.accept(&old.names, &new.names) {
                lines.append(&mut added);
                lines.push(shown(LineChange::Same, new));
            } else {
                lines.push(shown(LineChange::Removed, old));
                added.push(shown(LineChange::Added, new));
            }
        }
    }
    lines.append(&mut added);
    lines
}

fn shapes(lines: &[PlainLine]) -> Vec<&str> {
    lines.iter().map(|line| line.shape.as_str()).collect()
}

fn shown(change: LineChange, line: &PlainLine) -> DiffLine {
    let text = line.written.clone();
    DiffLine { change, text }
}
