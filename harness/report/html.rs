//! Results as one page that needs nothing else: a grid of files by cells, with the details of each failure.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use super::summary::Counts;
use super::{Record, Run};
use crate::execute::Code;
use crate::ground::demangle::readable_name;

/// A record with its index in the run, which links its mark to its details.
type Numbered<'a> = (usize, &'a Record);
/// The records of each file.
type Rows<'a> = BTreeMap<&'a str, Vec<Numbered<'a>>>;

const FILTERS: &str = "\
    <form><input id=name type=search placeholder=\"Filter by file name\" aria-label=\"Filter by file name\">\
    <select id=show aria-label=Result><option value=\"\">any result<option value=fail>with a failure\
    <option value=skip>with a skip<option value=xfail>with an expected failure</select>\
    <select id=backend aria-label=Backend><option value=\"\">any backend";

const KEY: [(Code, &str); 4] = [
    (Code::Pass, "passed"),
    (Code::Fail, "failed"),
    (Code::Unsupported, "skipped"),
    (Code::XFail, "expected failure"),
];

const OPENING: &str = "<!doctype html>\n<html lang=en><meta charset=utf-8>\
    <meta name=viewport content=\"width=device-width\"><title>warpcheck: ";

pub fn is_own(file: &mut std::fs::File) -> io::Result<bool> {
    crate::ground::destination::starts_with(file, OPENING.as_bytes())
}

pub fn write(run: &Run, out: &mut dyn io::Write) -> io::Result<()> {
    let mut sections = BTreeMap::<&str, Rows>::new();
    for (index, record) in run.records.iter().enumerate() {
        let section = sections.entry(record.backend().unwrap_or("other tests")).or_default();
        section.entry(record.name.file()).or_default().push((index, record));
    }
    write_header(run, out)?;
    write_filters(&sections, out)?;
    writeln!(out, "<main>")?;
    for (name, rows) in &sections {
        write_section(name, rows, out)?;
    }
    write!(out, "</main>")?;
    write_details(&run.records, out)?;
    writeln!(out, "<script>{}</script></html>", include_str!("page.js"))
}

fn write_header(run: &Run, out: &mut dyn io::Write) -> io::Result<()> {
    let counts = Counts::of(&run.records);
    let style = include_str!("page.css");
    let class = if counts.failed + counts.not_run > 0 {
        "red"
    } else {
        "plain"
    };
    writeln!(out, "{OPENING}{counts}</title><style>{style}</style>")?;
    writeln!(out, "<header><h1>warpcheck</h1><p class={class}>{counts}</p>")?;
    writeln!(out, "<p class=setup>{}</p></header>", escape(&run.setup.join("\n")))
}

fn write_filters(sections: &BTreeMap<&str, Rows>, out: &mut dyn io::Write) -> io::Result<()> {
    write!(out, "{FILTERS}")?;
    for name in sections.keys() {
        write!(out, "<option>{}", escape(name))?;
    }
    write!(out, "</select><output id=shown></output><span class=key>")?;
    for (code, meaning) in KEY {
        let (class, sign) = mark(code);
        write!(out, "<b class={class}>{sign}</b>{meaning}")?;
    }
    write!(out, "</span></form>")
}

fn write_details(records: &[Record], out: &mut dyn io::Write) -> io::Result<()> {
    writeln!(
        out,
        "<aside id=detail hidden><button id=close>Close</button><h3></h3><pre></pre></aside>"
    )?;
    for (index, record) in records.iter().enumerate() {
        if has_details(record) {
            let title = escape(&format!("{}: {}", record.code().name(), record.name));
            let text = escape(&(figures_text(record) + &record.text(false)));
            writeln!(out, "<template id=r{index} title=\"{title}\">{text}</template>")?;
        }
    }
    Ok(())
}

/// A line for each kernel, with its figures spelt as in a budget.
fn figures_text(record: &Record) -> String {
    let mut text = String::new();
    for function in &record.outcome.figures {
        let mut figures = Vec::new();
        for (name, value) in &function.figures {
            figures.push(format!("{name} = {value}"));
        }
        if figures.is_empty() {
            figures.push("no figure is known".to_owned());
        }
        text += &format!("{}: {}\n", readable_name(&function.function), figures.join(", "));
    }
    text
}

fn write_section(name: &str, rows: &Rows, out: &mut dyn io::Write) -> io::Result<()> {
    let mut cells = BTreeSet::new();
    let mut has_steps = false;
    for (_, record) in rows.values().flatten() {
        cells.insert(record.name.cell());
        has_steps |= !record.name.step().is_empty();
    }
    let legend = if has_steps {
        " <small>each cell: check, validate, emulate, device. A validate mark opens the figures</small>"
    } else {
        ""
    };
    let name = escape(name);
    let count = cells.len();
    write!(
        out,
        "<section data-backend=\"{name}\" style=\"--cells:{count}\"><h2>{name}{legend}</h2>"
    )?;
    write!(out, "<div class=head><span></span>")?;
    for cell in &cells {
        write!(out, "<span>{}</span>", escape(&cell.replace('-', "\n")))?;
    }
    writeln!(out, "</div>")?;

    // Grid columns count from 1, and the first holds the file's name.
    let columns: BTreeMap<_, _> = cells.into_iter().zip(2..).collect();
    // Files with a failure come first.
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|(_, records)| !records.iter().any(|(_, record)| record.code().is_failure()));
    for (file, records) in rows {
        write_row(file, records, &columns, out)?;
    }
    writeln!(out, "</section>")
}

fn write_row(
    file: &str,
    records: &[Numbered],
    columns: &BTreeMap<&str, usize>,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    let mut classes = BTreeSet::new();
    let mut by_column = BTreeMap::<usize, Vec<Numbered>>::new();
    for &(index, record) in records {
        let (class, _) = mark(record.code());
        classes.insert(class);
        let column = columns[record.name.cell()];
        by_column.entry(column).or_default().push((index, record));
    }
    let classes = Vec::from_iter(classes).join(" ");
    let file = escape(file);
    write!(out, "<div class=row data-has=\"{classes}\"><span>{file}</span>")?;
    for (column, steps) in by_column {
        write!(out, "<i style=\"grid-column:{column}\">")?;
        for (index, record) in steps {
            write_mark(index, record, out)?;
        }
        write!(out, "</i>")?;
    }
    writeln!(out, "</div>")
}

fn write_mark(index: usize, record: &Record, out: &mut dyn io::Write) -> io::Result<()> {
    let (class, sign) = mark(record.code());
    let tip = format!("{} {}\n{}", record.code().name(), record.name, record.headline());
    let tip = escape(tip.trim_end());
    if has_details(record) {
        write!(out, "<a class={class} href=#r{index} title=\"{tip}\">{sign}</a>")
    } else {
        write!(out, "<b class={class} title=\"{tip}\">{sign}</b>")
    }
}

fn has_details(record: &Record) -> bool {
    let has_failed = record.code().is_failure() || record.code() == Code::XFail;
    has_failed || record.outcome.unsteadiness.is_some() || !record.outcome.figures.is_empty()
}

/// A class for the colour, and a sign for those who cannot tell colours apart.
fn mark(code: Code) -> (&'static str, &'static str) {
    match code {
        Code::Pass | Code::FlakyPass => ("pass", "✓"),
        Code::XFail => ("xfail", "x"),
        Code::Unsupported => ("skip", "–"),
        Code::NotRun => ("skip", "?"),
        _ => ("fail", "✗"),
    }
}

pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
