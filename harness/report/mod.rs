//! Turns outcomes into text: for the terminal, for CI and for the browser.
//!
//! `Reporter` gathers a `Record` for each test, and the other files format them. May depend on every layer but
//! `commands`.

mod causes;
mod colour;
pub mod comparison;
mod difference;
mod explain;
mod github;
mod html;
mod json;
mod junit;
mod record;
mod reporter;
mod summary;
pub mod terminal;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

pub use record::Record;
pub use reporter::{Reporter, Roster};

use crate::execute::{Code, Outcome};
use crate::ground::destination::{self, Destination, Recogniser};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::files::unwritable;
use crate::ground::test_name::TestName;
use terminal::Display;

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

type ReportWriter = fn(&Run, &mut dyn Write) -> io::Result<()>;

pub struct ReportFiles(Vec<(Destination, ReportWriter)>);

impl Outputs {
    /// Checks the paths, and writes nothing. `other` is a further output, such as a bundle, that no report may replace.
    pub fn files(&self, other: Option<&Destination>) -> Result<ReportFiles, Diagnostic> {
        let kinds: [(_, Recogniser, ReportWriter); 3] = [
            (&self.json, json::is_own, json::write),
            (&self.junit, junit::is_own, junit::write),
            (&self.html, html::is_own, html::write),
        ];
        let mut files = Vec::new();
        for (path, is_own, format) in kinds {
            if let Some(path) = path {
                files.push((Destination::new(path, is_own)?, format));
            }
        }
        destination::check_distinct(files.iter().map(|(file, _)| file).chain(other))?;
        Ok(ReportFiles(files))
    }
}

impl ReportFiles {
    /// Writes a first version of each report that can be replaced later. `run` is made only if there is one.
    fn begin(&self, run: impl FnOnce() -> Run) -> Result<(), Diagnostic> {
        let run = std::cell::LazyCell::new(run);
        for (file, _) in &self.0 {
            file.prepare()?;
        }
        for (file, format) in self.0.iter().filter(|(file, _)| !file.is_stream) {
            write_report(file, *format, &run)?;
        }
        Ok(())
    }

    /// For a run that is interrupted before its tests are known. Reports each file as one test that did not run.
    pub fn write_unplanned(&self, files: impl Iterator<Item = String>, cause: &str) -> Result<(), Diagnostic> {
        let records = files.map(|name| Record {
            name: TestName::of_file(&name),
            path: None,
            coordinates: Vec::new(),
            outcome: Outcome::not_run(cause),
            explanation: String::new(),
            repro: None,
        });
        self.write(&Run {
            records: records.collect(),
            ..Run::default()
        })
    }

    /// Tries every report, even after one has failed, and returns the first error.
    fn write(&self, run: &Run) -> Result<(), Diagnostic> {
        let mut result = Ok(());
        for (file, format) in &self.0 {
            let written = write_report(file, *format, run);
            result = result.and(written);
        }
        result
    }
}

fn write_report(file: &Destination, format: ReportWriter, run: &Run) -> Result<(), Diagnostic> {
    let mut bytes = Vec::new();
    format(run, &mut bytes).map_err(|cause| unwritable(&file.path, &cause))?;
    file.write(&bytes)
}

impl Run {
    /// 1 if a test failed. An error if there were tests and every one was skipped.
    pub fn exit_status(&self) -> Result<u8, Diagnostic> {
        if !self.records.is_empty() && self.records.iter().all(|record| record.code() == Code::Unsupported) {
            return Err(nothing_ran(self.records[0].headline()));
        }
        let has_failure = self.records.iter().any(|record| record.code().is_failure());
        Ok(u8::from(has_failure))
    }
}

pub fn nothing_ran(first_reason: &str) -> Diagnostic {
    Diagnostic::new("every test was skipped, so nothing was checked").note(format!("the first: {first_reason}"))
}
