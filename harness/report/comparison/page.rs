//! A comparison as one page that needs nothing else. Each kernel links to the diff of its code.

use std::collections::HashMap;
use std::io;

use super::kernels::{COMPARED_FIGURES, KernelChange, Trend};
use super::{CellLabels, CodeChange, ComparedCell, Comparison};
use crate::ground::destination;
use crate::report::html::escape;

const OPENING: &str = "<!doctype html>\n<html lang=en><meta charset=utf-8>\
    <meta name=viewport content=\"width=device-width\"><title>warpcheck compare: ";

/// A cell, an output and a function.
type FunctionKey<'a> = ([&'a String; 2], &'a str, Option<&'a str>);

fn function_key<'a>(cell: &'a ComparedCell, output: &'a str, function: Option<&'a str>) -> FunctionKey<'a> {
    (cell.tests.both(), output, function)
}

struct ComparisonPage<'a> {
    comparison: &'a Comparison,
    labels: CellLabels<'a>,
    /// The place of each function's diff in the comparison.
    diffs: HashMap<FunctionKey<'a>, usize>,
    html: String,
}

pub fn is_own(file: &mut std::fs::File) -> io::Result<bool> {
    destination::starts_with(file, OPENING.as_bytes())
}

pub fn render(comparison: &Comparison) -> String {
    let mut diffs = HashMap::new();
    for (index, code) in comparison.code.iter().enumerate() {
        diffs.insert(function_key(&code.cell, &code.output, code.function.as_deref()), index);
    }
    let mut page = ComparisonPage {
        comparison,
        labels: comparison.cell_labels(),
        diffs,
        html: String::new(),
    };
    page.add_header();
    page.add_verdicts();
    page.add_kernels();
    page.add_code();
    page.html + "</html>\n"
}

impl ComparisonPage<'_> {
    fn add_header(&mut self) {
        let title = escape(&self.comparison.title());
        let style = include_str!("page.css");
        let setup = escape(&self.comparison.setup.join("\n"));
        self.html += &format!("{OPENING}{title}</title><style>{style}</style>\n");
        self.html += &format!("<h1>warpcheck compare: {title}</h1><p class=setup>{setup}</p>\n");
    }

    fn add_heading(&mut self, name: &str, summary: &str) {
        self.html += &format!("<h2>{name} <small>{}</small></h2>\n", escape(summary));
    }

    fn add_verdicts(&mut self) {
        self.add_heading("Verdicts", &self.comparison.verdict_summary());
        for change in &self.comparison.verdicts {
            let Some(telling) = change.telling_side() else { continue };
            let class = if change.fails_the_comparison() {
                "worse"
            } else {
                "doubt"
            };
            let transition = escape(&change.transition());
            let name = escape(&telling.name);
            let reason = escape(&telling.reason);
            self.html += &format!("<details><summary><b class={class}>{transition}</b> {name} ");
            self.html += &format!("<small>{reason}</small></summary>");
            for verdict in change.0.both().into_iter().flatten() {
                let text = format!("{}: {}\n{}", verdict.code.name(), verdict.name, verdict.output);
                self.html += &format!("<pre>{}</pre>", escape(&text));
            }
            self.html += "</details>\n";
        }
    }

    fn add_kernels(&mut self) {
        let comparison = self.comparison;
        self.add_heading("Kernels", &comparison.kernel_summary());
        for gap in comparison.gap_lines() {
            self.html += &format!("<p class=doubt>{}</p>\n", escape(&gap));
        }
        if comparison.kernels.is_empty() {
            return;
        }
        self.open_table("<th>");
        for (meaning, counts) in comparison.trend_totals() {
            let fields = counts.map(|count| format!("<td class=figure>{count}"));
            self.html += &format!("<tr><td>{meaning}{}\n", fields.concat());
        }
        self.html += "</table>\n";
        let (changed, same): (Vec<_>, Vec<_>) = comparison.kernels.iter().partition(|kernel| kernel.has_changed());
        if !changed.is_empty() {
            self.add_kernel_table("worst first", &changed);
        }
        if !same.is_empty() {
            self.html += &format!(
                "<details><summary>{} with no change of a known figure</summary>",
                same.len()
            );
            self.add_kernel_table("test", &same);
            self.html += "</details>\n";
        }
    }

    fn open_table(&mut self, first_headings: &str) {
        let figures = COMPARED_FIGURES.map(|name| format!("<th class=figure>{name}"));
        self.html += &format!("<table><thead><tr>{first_headings}{}</thead>\n", figures.concat());
    }

    fn add_kernel_table(&mut self, heading: &str, kernels: &[&KernelChange]) {
        self.open_table(&format!("<th>{heading}<th>kernel<th>its code"));
        for kernel in kernels {
            let cell = escape(&self.labels.of(&kernel.cell));
            let tests = escape(&format!("{}\n{}", kernel.cell.tests.before, kernel.cell.tests.after));
            let name = escape(&kernel.label());
            self.html += &format!("<tr><td title=\"{tests}\">{cell}<td>{name}<td class=lines>");
            if let Some(&index) = self
                .diffs
                .get(&function_key(&kernel.cell, &kernel.output, Some(&kernel.kernel)))
            {
                self.html += &format!("<a href=#d{index}>{}</a>", line_counts(&self.comparison.code[index]));
            }
            for pair in kernel.columns() {
                let class = match pair.trend() {
                    Trend::Grew => "worse",
                    Trend::Shrank => "better",
                    Trend::KnownOnOneSide => "doubt",
                    Trend::Same | Trend::Unknown => "same",
                };
                self.html += &format!("<td class=\"figure {class}\">{}", escape(&pair.spelt()));
            }
            self.html += "\n";
        }
        self.html += "</table>\n";
    }

    fn add_code(&mut self) {
        self.add_heading("Code", &self.comparison.code_summary());
        let numbered: Vec<_> = self.comparison.code.iter().enumerate().collect();
        for of_cell in numbered.chunk_by(|(_, one), (_, next)| one.cell == next.cell) {
            let cell = escape(&self.labels.of(&of_cell[0].1.cell));
            // A browser opens it when a link leads inside.
            self.html += &format!("<details><summary>{cell}</summary>");
            for (index, code) in of_cell {
                self.add_diff(*index, code);
            }
            self.html += "</details>\n";
        }
    }

    fn add_diff(&mut self, index: usize, code: &CodeChange) {
        let label = escape(&code.label());
        self.html += &format!("<h3 id=d{index}>{label} <small>{}</small></h3><pre>", line_counts(code));
        for line in &code.diff {
            let text = escape(line);
            self.html += &match line.chars().next() {
                Some('-') => format!("<del>{text}\n</del>"),
                Some('+') => format!("<ins>{text}\n</ins>"),
                _ => format!("{text}\n"),
            };
        }
        self.html += "</pre>\n";
    }
}

fn line_counts(code: &CodeChange) -> String {
    format!("-{} +{}", code.removed, code.added)
}
