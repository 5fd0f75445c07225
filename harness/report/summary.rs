//! The closing lines of a run.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::terminal::Terminal;
use super::{Record, Run};
use crate::execute::Code;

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
        records.into_iter().for_each(|record| counts.add(record.code()));
        counts
    }

    fn add(&mut self, code: Code) {
        *match code {
            Code::Pass | Code::FlakyPass => &mut self.passed,
            Code::XFail => &mut self.expected_failures,
            Code::Unsupported => &mut self.skipped,
            Code::NotRun => &mut self.not_run,
            _ => &mut self.failed,
        } += 1;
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
    let (records, display) = (&run.records, terminal.display);
    let with_code = |code| records.iter().filter(move |record| record.code() == code);
    let mut text = String::new();
    if !display.quiet {
        text += &table(records);
        let mut reasons = BTreeMap::<&str, usize>::new();
        with_code(Code::Unsupported).for_each(|record| *reasons.entry(record.headline()).or_default() += 1);
        text += &list(
            "Skipped, by reason",
            reasons.iter().map(|(reason, count)| format!("{count:>5}  {reason}")),
            LISTED,
        );
        text += &list(
            "Ran in no cell",
            run.ran_nowhere.iter().cloned(),
            if display.verbose > 0 { usize::MAX } else { LISTED },
        );
        let undefined = run
            .undefined_features
            .iter()
            .map(|(feature, file)| format!("{feature} (in {file})"));
        text += &list("Required features that nothing defines", undefined, LISTED);
    }
    if display.time_tests {
        let mut slowest: Vec<_> = records.iter().collect();
        slowest.sort_by_key(|record| std::cmp::Reverse(record.elapsed()));
        let lines = slowest
            .iter()
            .take(LISTED)
            .map(|record| format!("{:>8.3} s  {}", record.elapsed().as_secs_f64(), record.name));
        text += &list("Slowest", lines, LISTED);
    }
    if display.show_unsupported {
        text += &list(
            "Skipped",
            with_code(Code::Unsupported).map(|it| format!("{}: {}", it.name, it.headline())),
            usize::MAX,
        );
    }
    if display.show_xfail {
        text += &list(
            "Failed as expected",
            with_code(Code::XFail).map(|record| record.name.to_string()),
            usize::MAX,
        );
    }
    text += &list(
        "Passed only on a retry",
        with_code(Code::FlakyPass).map(|record| record.name.to_string()),
        usize::MAX,
    );
    let unsteady = records
        .iter()
        .filter_map(|it| Some(format!("{}: {}", it.name, it.outcome.unsteadiness.as_ref()?)));
    text += &list("Results that vary", unsteady, usize::MAX);
    let failures = records.iter().filter(|record| record.code().is_failure());
    text += &list(
        "Failed",
        failures.map(|it| format!("{}: {}", terminal.paint(it.code(), it.code().name()), it.name)),
        usize::MAX,
    );
    let counts = Counts::of(records);
    let code = if counts.failed + counts.not_run > 0 {
        Code::Fail
    } else if counts.skipped == records.len() {
        Code::Unsupported
    } else {
        Code::Pass
    };
    format!(
        "{text}\n{} in {:.2} s\n",
        terminal.paint(code, &counts.to_string()),
        run.elapsed.as_secs_f64()
    )
}

fn list(heading: &str, lines: impl Iterator<Item = String>, most: usize) -> String {
    let lines: Vec<_> = lines.collect();
    if lines.is_empty() {
        return String::new();
    }
    let more = if lines.len() > most {
        format!("  ... and {} more\n", lines.len() - most)
    } else {
        String::new()
    };
    format!(
        "\n{heading}:\n  {}\n{more}",
        lines[..lines.len().min(most)].join("\n  ")
    )
}

/// A row for each backend, and under it for each value of every axis that varies.
fn table(records: &[Record]) -> String {
    let mut backends = BTreeMap::<&str, (Counts, Vec<(&str, BTreeMap<&str, Counts>)>)>::new();
    for record in records.iter().filter(|record| !record.name.cell().is_empty()) {
        let axes = record.coordinates.iter().filter(|(axis, _)| axis != "backend");
        let (total, rows) = backends.entry(record.backend().unwrap_or("other tests")).or_default();
        total.add(record.code());
        let step = Some(record.name.step())
            .filter(|step| !step.is_empty())
            .unwrap_or("check");
        for (axis, value) in axes
            .map(|(axis, value)| (axis.as_str(), value.as_str()))
            .chain([("step", step)])
        {
            let index = rows.iter().position(|(name, _)| *name == axis).unwrap_or(rows.len());
            rows.resize(rows.len().max(index + 1), (axis, BTreeMap::new()));
            rows[index].1.entry(value).or_default().add(record.code());
        }
    }
    let mut text = String::new();
    if !backends.is_empty() {
        let _ = writeln!(
            text,
            "\n{:<24}{:>8}{:>8}{:>8}{:>8}",
            "", "passed", "failed", "skipped", "xfail"
        );
    }
    let mut row = |label: String, it: Counts| {
        let _ = writeln!(
            text,
            "{label:<24}{:>8}{:>8}{:>8}{:>8}",
            it.passed, it.failed, it.skipped, it.expected_failures
        );
    };
    for (backend, (total, rows)) in backends {
        row(backend.to_owned(), total);
        for (axis, values) in rows.into_iter().filter(|(_, values)| values.len() > 1) {
            values
                .into_iter()
                .for_each(|(value, counts)| row(format!("  {axis}={value}"), counts));
        }
    }
    text
}
