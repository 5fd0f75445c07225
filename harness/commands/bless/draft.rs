//! Turns the lines of one function into checks. May depend on `functions`, `captures` and `patterns`.

use super::captures::CaptureFinder;
use super::functions::{FunctionLabel, OutputFunction, SplitOutput};
use super::lines::OutputLine;
use super::patterns::{PatternPart, PatternStyle, PatternWriter};
use crate::engines::functions::FunctionSyntax;
use crate::engines::matcher::Kind;

/// The line number that a function's label has in place of its own.
pub const LABEL_NUMBER: usize = usize::MAX;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct DraftCheck {
    pub kind: Kind,
    pub pattern: String,
    /// The line of the output that it stands for.
    pub number: usize,
}

/// The checks for `function`, of its label and of the lines that `keeps` accepts.
pub fn draft(
    output: &SplitOutput,
    function: &OutputFunction,
    style: &PatternStyle,
    keeps: impl Fn(&OutputLine) -> bool,
) -> Vec<DraftCheck> {
    let mut finder = CaptureFinder::new(output, function, style.has_wildcards);
    let mut writer = PatternWriter::new(style);
    let mut checks = Vec::new();
    if let Some(label) = &function.label {
        checks.push(DraftCheck {
            kind: Kind::Label,
            pattern: writer.pattern(label_parts(label, style)),
            number: LABEL_NUMBER,
        });
    }
    let is_mlir = output.syntax == FunctionSyntax::Mlir;
    let has_header_line = is_mlir || matches!(output.syntax, FunctionSyntax::Ir | FunctionSyntax::Spirv);
    let has_rest = has_header_line && function.label.is_some();
    let mut previous = None;
    for (index, line) in function.lines.iter().enumerate() {
        // A line that gets no check is read too, for the registers that it uses.
        let mut parts = finder.parts(line, &keeps);
        let is_rest_of_label = has_rest && index == 0;
        if is_rest_of_label {
            previous = Some(line.number);
        }
        if !keeps(line) || (is_rest_of_label && style.full_lines) {
            continue;
        }
        let kind = match previous {
            _ if is_rest_of_label => Kind::Same,
            Some(previous) if previous + 1 == line.number => Kind::Next,
            _ => Kind::Plain,
        };
        previous = Some(line.number);
        if is_mlir && !style.full_lines {
            anchor_mlir(&mut parts, line);
        }
        anchor(&mut parts, line, style);
        checks.push(DraftCheck {
            kind,
            pattern: writer.pattern(parts),
            number: line.number,
        });
    }
    checks
}

fn label_parts<'a>(label: &FunctionLabel<'a>, style: &PatternStyle) -> Vec<PatternPart<'a>> {
    let gap = match label.regex {
        "" | " " => PatternPart::Text(label.regex),
        regex => PatternPart::Regex(regex),
    };
    let mut parts = vec![PatternPart::Text(label.before), gap, PatternPart::Text(label.after)];
    if style.full_lines {
        parts.insert(0, PatternPart::Regex(".*"));
        parts.push(PatternPart::Regex(".*"));
    }
    parts
}

/// What MLIR needs beyond `anchor`: an operation may go on after its `}`, and may start in the first column.
fn anchor_mlir(parts: &mut Vec<PatternPart>, line: &OutputLine) {
    if line.text.ends_with('}') && !line.is_cut && !line.has_blanks_after {
        parts.push(PatternPart::Regex("$"));
    }
    // On a -SAME line, `^` is where the label ended, so that no parameter can come between.
    if line.is_header || !line.has_blanks_before {
        parts.insert(0, PatternPart::Regex("^"));
    }
}

/// Ties the pattern to the ends of its line.
fn anchor(parts: &mut Vec<PatternPart>, line: &OutputLine, style: &PatternStyle) {
    if style.full_lines {
        if line.is_cut {
            parts.push(PatternPart::Regex(".*"));
        }
        return;
    }
    // Without an anchor, `ret i32 1` would match `ret i32 10`.
    if !line.is_cut && !line.text.ends_with([';', ':', '{', '}', ',']) {
        let end = if line.has_blanks_after { "[[:blank:]]*$" } else { "$" };
        parts.push(PatternPart::Regex(end));
    }
    // Likewise `call` would match `tail call`, and `ret;` would match `@%p1 ret;`.
    if line.follows_address {
        parts.insert(0, PatternPart::Text("*/ "));
    } else if line.has_blanks_before && !line.is_header && !line.text.starts_with('%') {
        if style.keeps_blanks {
            parts.insert(0, PatternPart::Regex("^[[:blank:]]*"));
        } else {
            parts.splice(..0, [PatternPart::Regex("^"), PatternPart::Text(" ")]);
        }
    }
}
