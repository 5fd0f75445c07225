//! Native assembly, SASS, Machine IR, MLIR, and any other text. May depend on `line`.
//!
//! A physical register keeps its name, since an instruction may use its neighbour too, and the ABI gives some a meaning.

use super::line::{FreeName, PlainLine, is_number, source_lines};
use crate::engines::functions::FunctionSyntax;

/// The labels that a compiler numbers as it goes.
const LABELS: [&str; 7] = [
    ".LBB",
    "BB",
    ".Ltmp",
    ".Lfunc_begin",
    ".Lfunc_end",
    ".L_x_",
    ".Lpost_getpc",
];

pub fn plain_lines(text: &str, syntax: Option<FunctionSyntax>) -> Vec<PlainLine> {
    let mut lines = Vec::new();
    for source in source_lines(text, comment_marks(text, syntax)) {
        let (written, words) = match source.words.as_slice() {
            // The compiler's name and version.
            [".ident", ..] => continue,
            // The address of an instruction of SASS.
            ["/", "*", _, "*", "/", rest @ ..] => (source.text.split_once("*/").map_or("", |it| it.1), rest),
            words => (source.text, words),
        };
        let mut line = PlainLine::new(source.offset, written);
        for word in words {
            match (syntax, word.strip_prefix('%')) {
                (Some(FunctionSyntax::MachineIr), Some(number)) if is_number(number) => {
                    line.push_name("value", FreeName::OfFunction((*word).into()));
                }
                (Some(FunctionSyntax::Mlir), Some(_)) => line.push_name("value", FreeName::OfFunction((*word).into())),
                _ => push_with_labels(&mut line, word),
            }
        }
        lines.push(line);
    }
    lines
}

/// In a host's assembly `;` may part two instructions, and in text of no known language anything may count.
fn comment_marks(text: &str, syntax: Option<FunctionSyntax>) -> &'static [&'static str] {
    let is_amdgpu = text.contains(".amdgcn_target") || text.contains(".AMDGPU.");
    match syntax {
        None => &[],
        Some(FunctionSyntax::Native) if !is_amdgpu => &[],
        Some(FunctionSyntax::Mlir) => &["//"],
        Some(_) => &[";", "//"],
    }
}

/// `word` may be a difference, as in `.Lfunc_end0-f`.
fn push_with_labels(line: &mut PlainLine, word: &str) {
    if word.contains('"') {
        return line.push_word(word);
    }
    for (index, term) in word.split('-').enumerate() {
        if index > 0 {
            line.push_word("-");
        }
        if is_label(term) {
            line.push_name("label", FreeName::OfModule(term.into()));
        } else {
            line.push_word(term);
        }
    }
}

fn is_label(word: &str) -> bool {
    let mut numbers = LABELS.iter().filter_map(|prefix| word.strip_prefix(prefix));
    numbers.any(|numbers| numbers.split('_').all(is_number))
}
