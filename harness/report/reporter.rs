//! Gathers the records of a run as they come, and saves them once: at its end, or when it is interrupted.
//!
//! Nothing is printed while a lock is held, so that a full pipe cannot keep the results from being saved.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::terminal::{self, Display, Terminal};
use super::{Record, ReportFiles, Run, explain, summary};
use crate::execute::Outcome;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::ending;
use crate::ground::memo::lock;
use crate::ground::plural::counted;

/// The tests of a run, by file and by place in the file.
pub trait Roster: Send + Sync + 'static {
    /// The number of tests in each file.
    fn sizes(&self) -> Vec<usize>;

    /// The sum of the costs that [`Reporter::add`] will be given.
    fn cost(&self) -> u64;

    fn record(&self, file: usize, place: usize, outcome: Outcome) -> Record;

    /// Called before the first test starts.
    fn begin(&self) {}

    /// Saves what the run leaves besides its reports, and returns what to say of it.
    fn save(&self, _run: &Run) -> Result<String, Diagnostic> {
        Ok(String::new())
    }
}

pub struct Reporter {
    roster: Arc<dyn Roster>,
    terminal: Terminal,
    files: ReportFiles,
    start: Instant,
    by_file: Vec<Mutex<Gathered>>,
    /// The run without its records. `None` once it is saved.
    opening: Mutex<Option<Run>>,
}

struct Gathered {
    expected: usize,
    /// Each with its place among the file's tests.
    records: Vec<(usize, Record)>,
}

struct Saved {
    run: Run,
    /// The failures that were not shown yet, and the summary.
    closing_text: String,
    written: Result<(), Diagnostic>,
}

impl Reporter {
    /// Until the run ends, the reports say that no test has run. So an old one cannot pass for this run's.
    pub fn start(
        roster: Arc<dyn Roster>,
        display: Display,
        files: ReportFiles,
        opening: Run,
    ) -> Result<Arc<Self>, Diagnostic> {
        let sizes = roster.sizes();
        let total = sizes.iter().sum();
        let setup = opening.setup.clone();
        let mut by_file = Vec::new();
        for expected in sizes {
            by_file.push(Mutex::new(Gathered {
                expected,
                records: Vec::new(),
            }));
        }
        let reporter = Arc::new(Self {
            terminal: Terminal::new(display, total, roster.cost()),
            roster,
            files,
            start: Instant::now(),
            by_file,
            opening: Mutex::new(Some(opening)),
        });
        let interrupted = Arc::clone(&reporter);
        ending::when_interrupted(move |cause| interrupted.on_interruption(cause));
        reporter.begin_reports(&setup)?;
        if !display.quiet {
            let setup: String = setup.iter().flat_map(|line| [line, "\n"]).collect();
            terminal::print(&format!("{setup}running {}\n", counted(total, "test")));
        }
        Ok(reporter)
    }

    fn begin_reports(&self, setup: &[String]) -> Result<(), Diagnostic> {
        let opening = lock(&self.opening);
        if opening.is_none() {
            ending::wait_for_the_end();
        }
        self.files.begin(|| {
            let (records, _) = self.take_records("the run has not ended, or was killed");
            Run {
                setup: setup.to_vec(),
                records,
                ..Run::default()
            }
        })?;
        self.roster.begin();
        Ok(())
    }

    /// Failures are shown once their whole file is done, so that its cells can be compared.
    pub fn add(&self, file: usize, place: usize, mut record: Record, cost: u64) {
        let mut text = self.terminal.result_line(&record);
        if !record.code().is_failure() && !self.terminal.display.show_all {
            record.outcome.commands = Vec::new();
        }
        let mut gathered = lock(&self.by_file[file]);
        gathered.records.push((place, record));
        if gathered.records.len() == gathered.expected {
            text += &self.explain_failures(&mut gathered);
        }
        drop(gathered);
        self.terminal.advance(&text, cost);
    }

    /// Saves the results, and prints the summary.
    pub fn finish(&self) -> Result<Run, Diagnostic> {
        let Some(saved) = self.save("the run ended early") else {
            ending::wait_for_the_end()
        };
        self.terminal.close_bar();
        terminal::print(&saved.closing_text);
        saved.written?;
        Ok(saved.run)
    }

    fn on_interruption(&self, cause: &str) -> String {
        let Some(saved) = self.save(cause) else {
            return String::new();
        };
        self.terminal.close_bar();
        match saved.written {
            Ok(()) => saved.closing_text,
            Err(error) => format!("{}{error}\n", saved.closing_text),
        }
    }

    /// `cause` says why a test has no record. `None` if the results are saved already.
    fn save(&self, cause: &str) -> Option<Saved> {
        // Held to the end, so that an interruption waits for a save that is under way.
        let mut opening = lock(&self.opening);
        let run = opening.take()?;
        let (records, mut closing_text) = self.take_records(cause);
        let run = Run {
            records,
            elapsed: self.start.elapsed(),
            ..run
        };
        let reported = self.files.write(&run);
        let saved = self.roster.save(&run);
        closing_text += &summary::summary(&run, &self.terminal);
        closing_text += saved.as_deref().unwrap_or_default();
        Some(Saved {
            run,
            closing_text,
            written: reported.and(saved.map(drop)),
        })
    }

    /// A record for every test, in order, and the text of the failures in files that are not done.
    fn take_records(&self, cause: &str) -> (Vec<Record>, String) {
        let mut records = Vec::new();
        let mut failures = String::new();
        for (file, gathered) in self.by_file.iter().enumerate() {
            let mut gathered = lock(gathered);
            if gathered.records.len() < gathered.expected {
                failures += &self.explain_failures(&mut gathered);
            }
            let mut finished = std::mem::take(&mut gathered.records).into_iter().peekable();
            for place in 0..gathered.expected {
                let record = match finished.next_if(|(own_place, _)| *own_place == place) {
                    Some((_, record)) => record,
                    None => self.roster.record(file, place, Outcome::not_run(cause)),
                };
                records.push(record);
            }
        }
        (records, failures)
    }

    /// Also puts the records in order.
    fn explain_failures(&self, gathered: &mut Gathered) -> String {
        gathered.records.sort_by_key(|(place, _)| *place);
        let (places, mut records): (Vec<_>, Vec<_>) = std::mem::take(&mut gathered.records).into_iter().unzip();
        let mut text = String::new();
        for group in explain::explain(&mut records) {
            let alike: Vec<_> = group.into_iter().map(|index| &records[index]).collect();
            text += &self.terminal.failure_text(&alike);
        }
        for record in &mut records {
            record.outcome.matched = Vec::new();
            record.outcome.products = Vec::new();
            record.outcome.hint_candidates = Vec::new();
        }
        gathered.records = places.into_iter().zip(records).collect();
        text
    }
}
