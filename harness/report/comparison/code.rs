//! The lines of one function that changed, with a few around them.

use serde::Serialize;

use super::ComparedCell;
use crate::engines::respelling::{CodeDiff, DiffLine, LineChange};
use crate::ground::demangle::readable_name;

const CONTEXT_LINES: usize = 3;

#[derive(Serialize)]
pub struct CodeChange {
    #[serde(flatten)]
    pub cell: ComparedCell,
    pub output: String,
    /// `None` for what lies outside functions.
    pub function: Option<String>,
    pub removed: usize,
    pub added: usize,
    /// Each starts with `-`, `+` or a blank. `@@` stands for lines that are left out.
    pub diff: Vec<String>,
}

impl CodeChange {
    pub fn new(cell: &ComparedCell, output: &str, diff: CodeDiff) -> Self {
        Self {
            cell: cell.clone(),
            output: output.to_owned(),
            removed: diff.count(LineChange::Removed),
            added: diff.count(LineChange::Added),
            diff: with_context(&diff.lines),
            function: diff.function,
        }
    }

    pub(super) fn label(&self) -> String {
        let part = self.function.as_deref().map(readable_name);
        format!("{}: {}", self.output, part.as_deref().unwrap_or("outside functions"))
    }
}

fn with_context(lines: &[DiffLine]) -> Vec<String> {
    let mut shown = Vec::new();
    let mut has_left_out = false;
    for (index, line) in lines.iter().enumerate() {
        let near = index.saturating_sub(CONTEXT_LINES)..lines.len().min(index + CONTEXT_LINES + 1);
        if lines[near].iter().all(|line| line.change == LineChange::Same) {
            has_left_out = true;
            continue;
        }
        if has_left_out {
            shown.push("@@".to_owned());
            has_left_out = false;
        }
        let sign = match line.change {
            LineChange::Same => ' ',
            LineChange::Removed => '-',
            LineChange::Added => '+',
        };
        shown.push(format!("{sign} {}", line.text));
    }
    shown
}
