//! Turns outcomes into text: for the terminal, for CI and for the browser. Reads what the stages before it made.

mod explain;
mod github;
mod html;
mod json;
mod junit;
mod record;
mod summary;
pub mod terminal;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

pub use record::Record;

use crate::diagnostic::Diagnostic;
use crate::execute::Code;
use crate::memo::lock;
use terminal::{Display, Terminal};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct Outputs {
    /// Write the results as JSON, in lit's shape
    #[arg(short = 'o', long = "output", value_name = "FILE", env = "WARPCHECK_OUTPUT")]
    json: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, visible_alias = "xunit-xml-output", value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the results as one web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    pub display: Display,
}

/// A whole run, for the reports that are written at its end.
#[derive(Default)]
pub struct Run {
    /// The toolchains and devices, a line each.
    pub setup: Vec<String>,
    pub records: Vec<Record>,
    pub ran_nowhere: Vec<String>,
    /// Each with a file that requires it.
    pub undefined_features: BTreeMap<String, String>,
    pub elapsed: Duration,
}

type Format = fn(&Run, &mut dyn Write) -> io::Result<()>;

/// The report files, opened before the run: a bad path then costs no run, and an old report cannot pass for a new one.
pub struct ReportFiles(Vec<(PathBuf, File, Format)>);

pub struct Reporter {
    terminal: Terminal,
    files: ReportFiles,
    start: Instant,
    /// The records of each test file.
    by_file: Vec<Mutex<Gathered>>,
    run: Run,
}

struct Gathered {
    expected: usize,
    /// Each with its place among the file's cases.
    waiting: Vec<(usize, Record)>,
    shown: Vec<Record>,
}

impl Outputs {
    pub fn open(&self) -> Result<ReportFiles, Diagnostic> {
        let formats: [(_, _, Format); 3] = [
            (&self.json, "{", json::write),
            (&self.junit, "<?xml", junit::write),
            (&self.html, "<!doctype", html::write),
        ];
        let asked = || formats.iter().filter_map(|&(path, start, format)| Some((path.as_ref()?, start, format)));
        asked().try_for_each(|(path, start, _)| check_replaceable(path, start))?;
        let open = |(path, _, format): (&PathBuf, _, Format)| {
            let file = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| File::create(path));
            Ok((path.clone(), file.map_err(|cause| unwritable(path, &cause))?, format))
        };
        asked().map(open).collect::<Result<_, _>>().map(ReportFiles)
    }
}

/// Refuses to replace a file of another kind, as `--html *.cu` would. One of this kind begins with `start`.
pub fn check_replaceable(path: &std::path::Path, start: &str) -> Result<(), Diagnostic> {
    let mut found = Vec::new();
    if path.is_file() && !path.starts_with("/dev") {
        File::open(path)
            .and_then(|file| file.take(start.len() as u64).read_to_end(&mut found))
            .map_err(|cause| unwritable(path, &cause))?;
    }
    if start.as_bytes().starts_with(&found) {
        return Ok(());
    }
    let error =
        Diagnostic::new(format!("{} exists and is another kind of file, so it was not replaced", path.display()));
    Err(error.help("name another file for the output, or remove this one"))
}

pub fn unwritable(path: &std::path::Path, cause: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("cannot write {}: {cause}", path.display()))
}

impl Reporter {
    /// `sizes` gives the number of tests in each file, and `cost` the sum of their costs.
    pub fn new(display: Display, files: ReportFiles, run: Run, sizes: &[usize], cost: u64) -> Self {
        let total = sizes.iter().sum();
        if !display.quiet {
            let setup: String = run.setup.iter().flat_map(|line| [line, "\n"]).collect();
            terminal::print(&format!("{setup}running {total} {}\n", if total == 1 { "test" } else { "tests" }));
        }
        let gathered = |&expected| Mutex::new(Gathered { expected, waiting: Vec::new(), shown: Vec::new() });
        Self {
            terminal: Terminal::new(display, total, cost),
            files,
            start: Instant::now(),
            by_file: sizes.iter().map(gathered).collect(),
            run,
        }
    }

    /// Failures are shown once their whole file is done, so that its cells can be compared.
    pub fn add(&self, file: usize, place: usize, mut record: Record, cost: u64) {
        self.terminal.finished(&record, cost);
        if !record.code().is_failure() && !self.terminal.display.show_all {
            record.outcome.commands = Vec::new();
        }
        let mut gathered = lock(&self.by_file[file]);
        gathered.waiting.push((place, record));
        if gathered.waiting.len() == gathered.expected {
            self.show_failures(&mut gathered);
        }
    }

    fn show_failures(&self, gathered: &mut Gathered) {
        let mut waiting = std::mem::take(&mut gathered.waiting);
        waiting.sort_by_key(|(place, _)| *place);
        let mut records: Vec<_> = waiting.into_iter().map(|(_, record)| record).collect();
        for group in explain::explain(&mut records) {
            self.terminal.failed_alike(&group.into_iter().map(|index| &records[index]).collect::<Vec<_>>());
        }
        records.iter_mut().for_each(|record| record.outcome.matched = Vec::new());
        gathered.shown.append(&mut records);
    }

    /// Prints the summary and writes the reports.
    pub fn finish(mut self) -> Result<Run, Diagnostic> {
        self.terminal.close_bar();
        for gathered in std::mem::take(&mut self.by_file) {
            let mut gathered = lock(&gathered);
            self.show_failures(&mut gathered);
            self.run.records.append(&mut gathered.shown);
        }
        self.run.elapsed = self.start.elapsed();
        for (path, file, format) in self.files.0 {
            let mut out = BufWriter::new(file);
            format(&self.run, &mut out).and_then(|()| out.flush()).map_err(|cause| unwritable(&path, &cause))?;
        }
        terminal::print(&summary::summary(&self.run, &self.terminal));
        Ok(self.run)
    }
}

impl Run {
    /// 1 if a test failed. An error if there were tests and every one was skipped.
    pub fn exit_status(&self) -> Result<u8, Diagnostic> {
        if !self.records.is_empty() && self.records.iter().all(|record| record.code() == Code::Unsupported) {
            return Err(nothing_ran(self.records[0].headline()));
        }
        Ok(self.records.iter().any(|record| record.code().is_failure()).into())
    }
}

pub fn nothing_ran(first_reason: &str) -> Diagnostic {
    Diagnostic::new("every test was skipped, so nothing was checked").note(format!("the first: {first_reason}"))
}
