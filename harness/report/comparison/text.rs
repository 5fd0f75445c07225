//! A comparison for the terminal. Unless all is asked for, it fits one screen.

use super::kernels::{COMPARED_FIGURES, KernelChange, Trend};
use super::verdicts::VerdictKind;
use super::{CellLabels, Comparison};
use crate::report::colour::Colour;

const SHOWN_VERDICTS: usize = 6;
const SHOWN_KERNELS: usize = 10;
/// Of those, this many are the greatest gains, unless kernels that got worse need the room.
const SHOWN_GAINS: usize = 4;
const SHOWN_GAPS: usize = 3;
const KERNEL_WIDTH: usize = 24;

#[derive(Clone, Copy)]
pub struct ComparisonText {
    pub shows_all: bool,
    pub shows_diff: bool,
    pub is_coloured: bool,
}

/// A field of the table, with its colour.
type TableField = (String, Option<Colour>);

impl ComparisonText {
    pub fn render(self, comparison: &Comparison) -> String {
        let labels = comparison.cell_labels();
        let mut lines = Vec::new();
        if self.shows_diff {
            lines.extend(self.diffs(comparison, &labels));
        }
        lines.push(self.paint(&comparison.title(), Some(Colour::Bold)));
        lines.push(format!("verdicts: {}", comparison.verdict_summary()));
        lines.extend(self.verdicts(comparison));
        lines.push(format!("kernels: {}", comparison.kernel_summary()));
        lines.extend(self.kernels(comparison, &labels));
        let gaps = comparison
            .gap_lines()
            .into_iter()
            .map(|gap| self.paint(&format!("note: {gap}"), None));
        lines.extend(self.limited(gaps.collect(), SHOWN_GAPS));
        let mut code = format!("code: {}", comparison.code_summary());
        if !self.shows_diff && !comparison.code.is_empty() {
            code += "; see --diff or --html";
        }
        lines.push(code);
        lines.join("\n") + "\n"
    }

    fn paint(self, text: &str, colour: Option<Colour>) -> String {
        // A compiler's output, or a file's name, must not steer the terminal.
        let text = text.replace(char::is_control, "\u{fffd}");
        match colour {
            Some(colour) if self.is_coloured => colour.paint(&text),
            _ => text,
        }
    }

    fn limited(self, mut lines: Vec<String>, limit: usize) -> Vec<String> {
        if !self.shows_all && lines.len() > limit + 1 {
            let more = lines.split_off(limit).len();
            lines.push(more_line(more));
        }
        lines
    }

    fn verdicts(self, comparison: &Comparison) -> Vec<String> {
        let mut lines = Vec::new();
        for change in &comparison.verdicts {
            let is_wanted = self.shows_all || change.kind() != VerdictKind::OneSided || change.fails_the_comparison();
            let Some(verdict) = change.telling_side() else { continue };
            if !is_wanted {
                continue;
            }
            let colour = if change.fails_the_comparison() {
                Colour::Red
            } else {
                Colour::Yellow
            };
            let mut about = verdict.name.clone();
            if let Some(reason) = verdict.reason.lines().next() {
                about += &format!(": {reason}");
            }
            let transition = self.paint(&change.transition(), Some(colour));
            lines.push(format!("  {transition}  {}", self.paint(&about, None)));
        }
        self.limited(lines, SHOWN_VERDICTS)
    }

    fn kernels(self, comparison: &Comparison, labels: &CellLabels) -> Vec<String> {
        if comparison.kernels.is_empty() {
            return Vec::new();
        }
        let mut kernels = comparison.changed_kernels();
        let mut left_out = 0..0;
        if !self.shows_all && kernels.len() > SHOWN_KERNELS + 1 {
            let worse = kernels.iter().filter(|kernel| !kernel.has_only_gained()).count();
            let first = worse.clamp(SHOWN_KERNELS - SHOWN_GAINS, SHOWN_KERNELS);
            left_out = first..first + kernels.len() - SHOWN_KERNELS;
            kernels.drain(left_out.clone());
        }
        let first_headings = if kernels.is_empty() {
            ["", ""]
        } else {
            ["worst first", "kernel"]
        };
        let headings = first_headings.into_iter().chain(COMPARED_FIGURES);
        let mut rows = vec![headings.map(|name| (name.to_owned(), Some(Colour::Bold))).collect()];
        rows.extend(kernels.iter().map(|kernel| self.kernel_row(kernel, labels)));
        for (meaning, counts) in comparison.trend_totals() {
            let mut row = vec![(String::new(), None), (format!("{meaning}:"), None)];
            row.extend(counts.map(|count| (count.to_string(), None)));
            rows.push(row);
        }
        let mut lines = self.aligned(&rows);
        if !left_out.is_empty() {
            lines.insert(1 + left_out.start, more_line(left_out.len()));
        }
        lines
    }

    fn kernel_row(self, kernel: &KernelChange, labels: &CellLabels) -> Vec<TableField> {
        let mut name = kernel.label();
        if !self.shows_all && name.chars().count() > KERNEL_WIDTH {
            name = name.chars().take(KERNEL_WIDTH - "...".len()).collect::<String>() + "...";
        }
        let mut row = vec![(labels.of(&kernel.cell), None), (name, None)];
        for pair in kernel.columns() {
            let colour = match pair.trend() {
                Trend::Grew => Some(Colour::Red),
                Trend::Shrank => Some(Colour::Green),
                Trend::KnownOnOneSide => Some(Colour::Yellow),
                Trend::Same | Trend::Unknown => None,
            };
            row.push((pair.spelt(), colour));
        }
        row
    }

    /// Names to the left, and figures to the right.
    fn aligned(self, rows: &[Vec<TableField>]) -> Vec<String> {
        let mut lines = vec![String::new(); rows.len()];
        for column in 0..rows[0].len() {
            let lengths = rows.iter().map(|row| row[column].0.chars().count());
            let width = lengths.max().unwrap_or_default();
            for (line, row) in lines.iter_mut().zip(rows) {
                let (text, colour) = &row[column];
                let padded = match column {
                    0 | 1 => format!("{text:<width$}"),
                    _ => format!("{text:>width$}"),
                };
                *line += &format!("  {}", self.paint(&padded, *colour));
            }
        }
        lines
    }

    fn diffs(self, comparison: &Comparison, labels: &CellLabels) -> Vec<String> {
        let mut lines = Vec::new();
        for code in &comparison.code {
            let heading = format!("---- {}, {} ----", labels.of(&code.cell), code.label());
            lines.push(self.paint(&heading, Some(Colour::Bold)));
            for line in &code.diff {
                let colour = match line.chars().next() {
                    Some('-') => Some(Colour::Red),
                    Some('+') => Some(Colour::Green),
                    _ => None,
                };
                lines.push(self.paint(line, colour));
            }
            lines.push(String::new());
        }
        lines
    }
}

fn more_line(count: usize) -> String {
    format!("  ({count} more; see --all)")
}
