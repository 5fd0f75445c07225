//! Shows a run as it goes: a progress bar on a terminal, plain lines elsewhere.

use std::fmt::Write as _;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::Record;
use super::colour::Colour;
use crate::execute::Code;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::ending;
use crate::ground::streams::print_to_stderr;

const LISTED_CELLS: usize = 12;

#[derive(Clone, Copy, Debug, Default, clap::Args)]
#[command(next_help_heading = "Display")]
pub struct Display {
    /// Also show a line for each test on a terminal, and notes on tests that pass
    #[arg(short, long, action = clap::ArgAction::Count)]
    pub verbose: u8,
    /// Show the commands of every test
    #[arg(short = 'a', long)]
    pub show_all: bool,
    /// Show only failures and the closing counts
    #[arg(short, long)]
    pub quiet: bool,
    /// Leave out the line for each test that does not fail
    #[arg(short, long)]
    pub succinct: bool,
    /// List the skipped tests at the end
    #[arg(long)]
    pub show_unsupported: bool,
    /// List the expected failures at the end
    #[arg(long)]
    pub show_xfail: bool,
    /// List the slowest tests at the end
    #[arg(long)]
    pub time_tests: bool,
    /// Use plain lines on a terminal too
    #[arg(long)]
    pub no_progress_bar: bool,
}

pub struct Terminal {
    pub display: Display,
    coloured: bool,
    bar: Option<ProgressBar>,
    total: usize,
    done: AtomicUsize,
}

/// Writes to standard output, or ends the command if that fails.
pub fn print(text: &str) {
    print_bytes(text.as_bytes());
}

pub fn print_bytes(bytes: &[u8]) {
    if let Err(error) = try_print(bytes) {
        ending::on_lost_output(&error);
    }
}

pub fn print_error(error: &Diagnostic) {
    let message = error.render(is_coloured(&std::io::stderr()));
    print_to_stderr(&format!("{message}\n"));
}

fn try_print(bytes: &[u8]) -> std::io::Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()
}

pub fn is_coloured(stream: &impl IsTerminal) -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    stream.is_terminal() && !is_set("NO_COLOR") && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// `None` where the terminal cannot show one.
fn progress_bar(cost: u64) -> Option<ProgressBar> {
    let style = ProgressStyle::with_template("[{bar:32}] {msg}, {eta} left").ok()?;
    let bar = ProgressBar::with_draw_target(Some(cost), ProgressDrawTarget::stdout());
    let bar = bar.with_style(style.progress_chars("=> "));
    if bar.is_hidden() { None } else { Some(bar) }
}

impl Terminal {
    /// `cost` is the sum of what [`Terminal::advance`] will be given, and drives the estimate of the time left.
    pub fn new(display: Display, total: usize, cost: u64) -> Self {
        let has_bar = std::io::stdout().is_terminal() && !display.quiet && !display.no_progress_bar;
        let bar = if has_bar { progress_bar(cost) } else { None };
        Self {
            display,
            coloured: is_coloured(&std::io::stdout()),
            bar,
            total,
            done: AtomicUsize::new(0),
        }
    }

    /// Moves the bar on by one test, and prints `text` above it.
    pub fn advance(&self, text: &str, cost: u64) {
        if let Some(bar) = &self.bar {
            bar.set_message(format!("{} of {}", self.done.load(Ordering::Relaxed), self.total));
            bar.inc(cost);
        }
        if text.is_empty() {
            return;
        }
        let printed = match &self.bar {
            Some(bar) => bar.suspend(|| try_print(text.as_bytes())),
            None => try_print(text.as_bytes()),
        };
        if let Err(error) = printed {
            ending::on_lost_output(&error);
        }
    }

    pub fn paint(&self, code: Code, text: &str) -> String {
        if !self.coloured {
            return text.to_owned();
        }
        let colour = match code {
            Code::Pass | Code::XFail => Colour::Green,
            Code::Unsupported | Code::FlakyPass => Colour::Yellow,
            _ => Colour::BoldRed,
        };
        colour.paint(text)
    }

    /// Counts a test as done, and returns what to print of it at once.
    pub fn result_line(&self, record: &Record) -> String {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        let is_failure = record.code().is_failure();
        let mut text = String::new();
        if self.shows_line(record) {
            let code = self.paint(record.code(), record.code().name());
            let _ = write!(text, "{code}: {} ({done} of {})", record.name, self.total);
            if let Some(reason) = &record.outcome.skip_reason {
                let _ = write!(text, ": {reason}");
            }
            text.push('\n');
        }
        // The details of a failure wait until its whole file is done.
        if is_failure {
            return text;
        }
        if self.display.show_all && record.code() != Code::Unsupported {
            text += &record.text(self.coloured);
        } else if self.display.verbose > 0 {
            for note in &record.outcome.notes {
                let _ = writeln!(text, "note: {}: {note}", record.name);
            }
        }
        text
    }

    fn shows_line(&self, record: &Record) -> bool {
        let display = self.display;
        if display.show_all {
            return true;
        }
        if display.quiet {
            return false;
        }
        if self.bar.is_some() {
            return display.verbose > 0 && !display.succinct;
        }
        // The failure that cut it off has its own line, and the summary counts it.
        let follows_failure = record.outcome.is_cut_off && !record.name.step().is_empty();
        if follows_failure && display.verbose == 0 {
            return false;
        }
        record.code().is_failure() || !display.succinct
    }

    /// Shows tests that failed in the same way, once.
    pub fn failure_text(&self, records: &[&Record]) -> String {
        let [first, others @ ..] = records else {
            return String::new();
        };
        let heading = format!("---- {}: {} ----", first.code().name(), first.name);
        let heading = self.paint(first.code(), &heading);
        let mut text = format!("\n{heading}\n{}", first.text(self.coloured));
        if !others.is_empty() {
            let listed = others.iter().take(LISTED_CELLS);
            let cells: Vec<_> = listed.map(|other| other.name.cell()).collect();
            let _ = write!(text, "the same failure in: {}", cells.join(", "));
            if others.len() > LISTED_CELLS {
                let _ = write!(text, " and {} more", others.len() - LISTED_CELLS);
            }
            text.push('\n');
        }
        if super::github::is_active() {
            text = super::github::annotated(&text, records);
        }
        text + "\n"
    }

    pub fn close_bar(&self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
