//! Shows a run as it goes: a progress bar on a terminal, plain lines elsewhere.

use std::fmt::Write as _;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::Record;
use crate::execute::Code;
use crate::ground::ending;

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
    if let Err(error) = try_print(text) {
        ending::on_lost_output(&error);
    }
}

fn try_print(text: &str) -> std::io::Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

pub fn is_coloured(stream: &impl IsTerminal) -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    stream.is_terminal() && !is_set("NO_COLOR") && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

impl Terminal {
    /// `cost` is the sum of what [`Terminal::advance`] will be given, and drives the estimate of the time left.
    pub fn new(display: Display, total: usize, cost: u64) -> Self {
        let has_bar = std::io::stdout().is_terminal() && !display.quiet && !display.no_progress_bar;
        let style = || ProgressStyle::with_template("[{bar:32}] {msg}, {eta} left").ok();
        let bar = has_bar.then(style).flatten().map(|style| {
            ProgressBar::with_draw_target(Some(cost), ProgressDrawTarget::stdout())
                .with_style(style.progress_chars("=> "))
        });
        let bar = bar.filter(|bar| !bar.is_hidden());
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
        let printed = match &self.bar {
            _ if text.is_empty() => Ok(()),
            Some(bar) => bar.suspend(|| try_print(text)),
            None => try_print(text),
        };
        if let Err(error) = printed {
            ending::on_lost_output(&error);
        }
    }

    pub fn paint(&self, code: Code, text: &str) -> String {
        let colour = match code {
            _ if !self.coloured => return text.to_owned(),
            Code::Pass | Code::XFail => "32",
            Code::Unsupported | Code::FlakyPass => "33",
            _ => "1;31",
        };
        format!("\x1b[{colour}m{text}\x1b[0m")
    }

    /// Counts a test as done, and returns what to print of it at once.
    pub fn result_line(&self, record: &Record) -> String {
        let Display {
            verbose,
            show_all,
            quiet,
            succinct,
            ..
        } = self.display;
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        let is_failure = record.code().is_failure();
        let mut text = String::new();
        if show_all
            || !quiet
                && if self.bar.is_some() {
                    verbose > 0 && !succinct
                } else {
                    is_failure || !succinct
                }
        {
            let code = self.paint(record.code(), record.code().name());
            let reason = record
                .outcome
                .skip_reason
                .as_ref()
                .map_or(String::new(), |reason| format!(": {reason}"));
            let _ = writeln!(text, "{code}: {} ({done} of {}){reason}", record.name, self.total);
        }
        if show_all && !is_failure && record.code() != Code::Unsupported {
            text += &record.text(self.coloured);
        } else if verbose > 0 && !is_failure {
            record
                .outcome
                .notes
                .iter()
                .for_each(|note| _ = writeln!(text, "note: {}: {note}", record.name));
        }
        text
    }

    /// Shows tests that failed in the same way, once.
    pub fn failure_text(&self, records: &[&Record]) -> String {
        let [first, others @ ..] = records else {
            return String::new();
        };
        let heading = self.paint(
            first.code(),
            &format!("---- {}: {} ----", first.code().name(), first.name),
        );
        let mut text = format!("\n{heading}\n{}", first.text(self.coloured));
        if !others.is_empty() {
            let cells: Vec<_> = others
                .iter()
                .take(LISTED_CELLS)
                .map(|other| other.name.cell())
                .collect();
            let more = if others.len() > LISTED_CELLS {
                format!(" and {} more", others.len() - LISTED_CELLS)
            } else {
                String::new()
            };
            let _ = writeln!(text, "the same failure in: {}{more}", cells.join(", "));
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
