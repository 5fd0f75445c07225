//! Results as one page that needs nothing else: a grid of files by cells, with the details of each failure.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use super::summary::Counts;
use super::{Record, Run};
use crate::execute::Code;

type Rows<'a> = BTreeMap<&'a str, Vec<(usize, &'a Record)>>;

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
    let counts = Counts::of(&run.records);
    writeln!(
        out,
        "{OPENING}{counts}</title><style>{}</style>",
        include_str!("page.css")
    )?;
    writeln!(
        out,
        "<header><h1>warpcheck</h1><p class={}>{counts}</p>",
        if counts.failed + counts.not_run > 0 {
            "red"
        } else {
            "plain"
        }
    )?;
    writeln!(out, "<p class=setup>{}</p></header>", escape(&run.setup.join("\n")))?;
    write!(
        out,
        "<form><input id=name type=search placeholder=\"Filter by file name\" aria-label=\"Filter by file name\">"
    )?;
    write!(
        out,
        "<select id=show aria-label=Result><option value=\"\">any result<option value=fail>with a failure"
    )?;
    write!(
        out,
        "<option value=skip>with a skip<option value=xfail>with an expected failure</select>"
    )?;
    write!(
        out,
        "<select id=backend aria-label=Backend><option value=\"\">any backend"
    )?;
    sections
        .keys()
        .try_for_each(|name| write!(out, "<option>{}", escape(name)))?;
    write!(out, "</select><output id=shown></output><span class=key>")?;
    for (code, meaning) in [
        (Code::Pass, "passed"),
        (Code::Fail, "failed"),
        (Code::Unsupported, "skipped"),
        (Code::XFail, "expected failure"),
    ] {
        let (class, sign) = mark(code);
        write!(out, "<b class={class}>{sign}</b>{meaning}")?;
    }
    writeln!(out, "</span></form><main>")?;
    sections.iter().try_for_each(|(name, rows)| section(name, rows, out))?;
    writeln!(
        out,
        "</main><aside id=detail hidden><button id=close>Close</button><h3></h3><pre></pre></aside>"
    )?;
    for (index, record) in run.records.iter().enumerate().filter(|(_, record)| has_details(record)) {
        let title = format!("{}: {}", record.code().name(), record.name);
        writeln!(
            out,
            "<template id=r{index} title=\"{}\">{}</template>",
            escape(&title),
            escape(&record.text(false))
        )?;
    }
    writeln!(out, "<script>{}</script></html>", include_str!("page.js"))
}

fn section(name: &str, rows: &Rows, out: &mut dyn io::Write) -> io::Result<()> {
    let cells: BTreeSet<_> = rows.values().flatten().map(|(_, record)| record.name.cell()).collect();
    let has_steps = rows
        .values()
        .flatten()
        .any(|(_, record)| !record.name.step().is_empty());
    let legend = if has_steps {
        " <small>each cell: check, validate, device</small>"
    } else {
        ""
    };
    write!(
        out,
        "<section data-backend=\"{0}\" style=\"--cells:{1}\"><h2>{0}{legend}</h2>",
        escape(name),
        cells.len()
    )?;
    write!(out, "<div class=head><span></span>")?;
    cells
        .iter()
        .try_for_each(|cell| write!(out, "<span>{}</span>", escape(&cell.replace('-', "\n"))))?;
    writeln!(out, "</div>")?;
    let columns: BTreeMap<_, _> = cells.into_iter().zip(2..).collect();
    // What needs attention comes first.
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|(_, records)| !records.iter().any(|(_, record)| record.code().is_failure()));
    for (file, records) in rows {
        let classes: BTreeSet<_> = records.iter().map(|(_, record)| mark(record.code()).0).collect();
        write!(
            out,
            "<div class=row data-has=\"{}\"><span>{}</span>",
            Vec::from_iter(classes).join(" "),
            escape(file)
        )?;
        let mut by_cell = BTreeMap::<usize, Vec<_>>::new();
        records
            .iter()
            .for_each(|entry| by_cell.entry(columns[entry.1.name.cell()]).or_default().push(entry));
        for (column, steps) in by_cell {
            write!(out, "<i style=\"grid-column:{column}\">")?;
            for (index, record) in steps {
                let (class, sign) = mark(record.code());
                let tip = escape(format!("{} {}\n{}", record.code().name(), record.name, record.headline()).trim_end());
                if has_details(record) {
                    write!(out, "<a class={class} href=#r{index} title=\"{tip}\">{sign}</a>")?;
                } else {
                    write!(out, "<b class={class} title=\"{tip}\">{sign}</b>")?;
                }
            }
            write!(out, "</i>")?;
        }
        writeln!(out, "</div>")?;
    }
    writeln!(out, "</section>")
}

fn has_details(record: &Record) -> bool {
    record.code().is_failure() || record.code() == Code::XFail || record.outcome.unsteadiness.is_some()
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

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
