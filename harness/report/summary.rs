//! The closing lines of a run.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use super::causes::group_failures;
use super::terminal::Terminal;
use super::{Record, Run};
use crate::execute::Code;
use crate::ground::plural::counted;

/// How many lines of a list are shown, unless it is shown in full.
const LISTED: usize = 20;

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub expected_failures: usize,
    pub not_run: usize,
}

impl Counts {
    pub fn of<'a>(records: impl IntoIterator<Item = &'a Record>) -> Self {
        let mut counts = Self::default();
        for record in records {
            counts.add(record.code());
        }
        counts
    }

    fn add(&mut self, code: Code) {
        match code {
            Code::Pass | Code::FlakyPass => self.passed += 1,
            Code::XFail => self.expected_failures += 1,
            Code::Unsupported => self.skipped += 1,
            Code::NotRun => self.not_run += 1,
            _ => self.failed += 1,
        }
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            formatter,
            "{} passed, {} failed, {} skipped",
            self.passed, self.failed, self.skipped
        )?;
        if self.expected_failures > 0 {
            write!(formatter, ", {} failed as expected", self.expected_failures)?;
        }
        if self.not_run > 0 {
            write!(formatter, ", {} not run", self.not_run)?;
        }
        Ok(())
    }
}

pub fn summary(run: &Run, terminal: &Terminal) -> String {
    let records = &run.records;
    let display = terminal.display;
    let mut text = String::new();
    if !display.quiet {
        text += &table(records);
        text += &skip_reasons(records);
        let most = if display.verbose > 0 { usize::MAX } else { LISTED };
        text += &list("Ran in no cell", run.ran_nowhere.iter().cloned(), most);
        let undefined = run
            .undefined_features
            .iter()
            .map(|(feature, file)| format!("{feature} (in {file})"));
        text += &list("Required features that nothing defines", undefined, LISTED);
    }
    if display.time_tests {
        text += &slowest(records);
    }
    if display.show_unsupported {
        let skipped = with_code(records, Code::Unsupported);
        text += &full_list("Skipped", skipped.map(|it| format!("{}: {}", it.name, it.headline())));
    }
    if display.show_xfail {
        text += &full_list("Failed as expected", names_with_code(records, Code::XFail));
    }
    text += &full_list("Passed only on a retry", names_with_code(records, Code::FlakyPass));
    text += &unsteady_results(records);
    text += &failures(records, terminal);
    text += &accepted_dead_checks(records);
    text + &closing_line(run, terminal)
}

fn with_code(records: &[Record], code: Code) -> impl Iterator<Item = &Record> {
    records.iter().filter(move |record| record.code() == code)
}

fn names_with_code(records: &[Record], code: Code) -> impl Iterator<Item = String> {
    with_code(records, code).map(|record| record.name.to_string())
}

fn skip_reasons(records: &[Record]) -> String {
    let mut reasons = BTreeMap::<&str, usize>::new();
    for record in with_code(records, Code::Unsupported) {
        *reasons.entry(record.headline()).or_default() += 1;
    }
    let lines = reasons.iter().map(|(reason, count)| format!("{count:>5}  {reason}"));
    list("Skipped, by reason", lines, LISTED)
}

fn slowest(records: &[Record]) -> String {
    let mut slowest: Vec<_> = records.iter().collect();
    slowest.sort_by_key(|record| std::cmp::Reverse(record.elapsed()));
    slowest.truncate(LISTED);
    let lines = slowest
        .iter()
        .map(|record| format!("{:>8.3} s  {}", record.elapsed().as_secs_f64(), record.name));
    full_list("Slowest", lines)
}

fn unsteady_results(records: &[Record]) -> String {
    let lines = records.iter().filter_map(|record| {
        let note = record.outcome.unsteadiness.as_ref()?;
        Some(format!("{}: {note}", record.name))
    });
    full_list("Results that vary", lines)
}

/// A line counts once, however many cells and checks it is dead in.
fn accepted_dead_checks(records: &[Record]) -> String {
    let mut lines = HashSet::new();
    for record in records {
        for failure in record.outcome.tolerated.iter().filter(|failure| failure.is_accepted) {
            let line = failure.diagnostic.excerpts.first().map(|excerpt| excerpt.line);
            lines.insert((record.name.file(), line));
        }
    }
    if lines.is_empty() {
        return String::new();
    }
    format!("\n{}\n", counted(lines.len(), "accepted dead check"))
}

/// A line for each cause, or with `-v` for each test.
fn failures(records: &[Record], terminal: &Terminal) -> String {
    let mut groups = group_failures(records);
    if terminal.display.verbose > 0 {
        groups = groups.into_iter().flatten().map(|index| vec![index]).collect();
    }
    let lines = groups.iter().map(|group| {
        let first = &records[group[0]];
        let code = terminal.paint(first.code(), first.code().name());
        match group.len() - 1 {
            0 => format!("{code}: {}", first.name),
            more => format!("{code}: {} and {}", first.name, counted(more, "more cell")),
        }
    });
    full_list("Failed", lines)
}

fn closing_line(run: &Run, terminal: &Terminal) -> String {
    let counts = Counts::of(&run.records);
    let code = if counts.failed + counts.not_run > 0 {
        Code::Fail
    } else if counts.skipped == run.records.len() {
        Code::Unsupported
    } else {
        Code::Pass
    };
    let counts = terminal.paint(code, &counts.to_string());
    format!("\n{counts} in {:.2} s\n", run.elapsed.as_secs_f64())
}

fn full_list(heading: &str, lines: impl Iterator<Item = String>) -> String {
    list(heading, lines, usize::MAX)
}

fn list(heading: &str, lines: impl Iterator<Item = String>, most: usize) -> String {
    let lines: Vec<_> = lines.collect();
    if lines.is_empty() {
        return String::new();
    }
    let mut text = format!("\n{heading}:\n");
    for line in lines.iter().take(most) {
        let _ = writeln!(text, "  {line}");
    }
    if lines.len() > most {
        let _ = writeln!(text, "  ... and {} more", lines.len() - most);
    }
    text
}

#[derive(Default)]
struct BackendCounts<'a> {
    total: Counts,
    /// Each axis, in the order in which it was first seen, with the counts for each of its values.
    axes: Vec<(&'a str, BTreeMap<&'a str, Counts>)>,
}

impl<'a> BackendCounts<'a> {
    fn add(&mut self, record: &'a Record) {
        self.total.add(record.code());
        for (axis, value) in &record.coordinates {
            if axis != "backend" {
                self.counts_for(axis, value).add(record.code());
            }
        }
        let step = match record.name.step() {
            "" => "check",
            step => step,
        };
        self.counts_for("step", step).add(record.code());
    }

    fn counts_for(&mut self, axis: &'a str, value: &'a str) -> &mut Counts {
        let known = self.axes.iter().position(|(name, _)| *name == axis);
        let index = known.unwrap_or(self.axes.len());
        if known.is_none() {
            self.axes.push((axis, BTreeMap::new()));
        }
        let (_, values) = &mut self.axes[index];
        values.entry(value).or_default()
    }
}

/// A row for each backend, and under it for each value of every axis that varies, unless nothing passed.
fn table(records: &[Record]) -> String {
    let mut backends = BTreeMap::<&str, BackendCounts>::new();
    for record in records.iter().filter(|record| !record.name.cell().is_empty()) {
        let backend = record.backend().unwrap_or("other tests");
        backends.entry(backend).or_default().add(record);
    }
    if backends.is_empty() {
        return String::new();
    }
    let mut text = format!(
        "\n{:<24}{:>8}{:>8}{:>8}{:>8}\n",
        "", "passed", "failed", "skipped", "xfail"
    );
    for (backend, BackendCounts { total, axes }) in backends {
        text += &row(backend, total);
        let all_failed = total.failed > 0 && total.passed + total.expected_failures == 0;
        if all_failed {
            continue;
        }
        for (axis, values) in axes.into_iter().filter(|(_, values)| values.len() > 1) {
            for (value, counts) in values {
                text += &row(&format!("  {axis}={value}"), counts);
            }
        }
    }
    text
}

fn row(label: &str, counts: Counts) -> String {
    format!(
        "{label:<24}{:>8}{:>8}{:>8}{:>8}\n",
        counts.passed, counts.failed, counts.skipped, counts.expected_failures
    )
}
