//! `warpcheck compare`: runs tests under two toolchains or two values of an axis, and reports what differs.
//!
//! May depend on every layer, and on no other subcommand.

use std::collections::{BTreeMap, BTreeSet};
use std::io::stdout;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use regex::Regex;

use super::batch::Batch;
use super::options::SharedOptions;
use super::targets::{Targets, no_tests_in};
use crate::commands::compare::{Contrast, FileComparer};
use crate::ground::destination::Destination;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::memo::lock;
use crate::ground::workers;
use crate::plan::{Plan, Request, Selection};
use crate::report::Record;
use crate::report::comparison::text::ComparisonText;
use crate::report::comparison::{Comparison, page};
use crate::report::terminal::{self, Display, Terminal};

#[derive(clap::Args)]
pub struct CompareCommand {
    /// Test files, folders and names of cells
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// The axis to compare, where more than one has two values; `llvm` for the toolchains
    #[arg(long, value_name = "AXIS")]
    by: Option<String>,
    /// List every verdict and kernel that changed, and not only the worst
    #[arg(long, conflicts_with = "json")]
    all: bool,
    /// Also print the code that differs
    #[arg(long, conflicts_with = "json")]
    diff: bool,
    /// Compare the code of this output only, such as PTX
    #[arg(long, value_name = "NAME")]
    output: Option<String>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// Also write the comparison as one web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// How many tests run at once [default: one for each core]
    #[arg(short, long, value_name = "N", env = "WARPCHECK_JOBS")]
    jobs: Option<NonZeroUsize>,
    /// Leave out the tests whose names match, such as `::device$`
    #[arg(long, value_name = "REGEX", value_parser = super::options::ignoring_case)]
    filter_out: Option<Regex>,
    #[command(flatten)]
    options: SharedOptions,
}

impl CompareCommand {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let page_file = self.html.as_deref().map(|path| Destination::new(path, page::is_own));
        let page_file = page_file.transpose()?;
        let request = self.options.resolve()?;
        let contrast = self.contrast(&request)?;
        let mut plan = self.plan(&request, &contrast)?;
        let mut comparison = Comparison {
            axis: contrast.axis.clone(),
            sides: contrast.names(),
            ..Comparison::default()
        };
        comparison.counts.left_out = leave_out_others(&mut plan, &contrast);
        if let Some(file) = &page_file {
            file.prepare()?;
        }
        let batch = Batch::new(self.options.clone(), request, plan);
        comparison.setup = batch.setup();
        for part in self.run(&batch, &contrast) {
            comparison.absorb(part);
        }
        comparison.put_worst_first();
        self.check_not_empty(&comparison)?;
        terminal::print(&self.text(&comparison)?);
        if let Some(file) = &page_file {
            file.write(page::render(&comparison).as_bytes())?;
        }
        Ok(u8::from(comparison.has_failed()))
    }

    fn threads(&self) -> usize {
        workers::count(self.jobs.map(usize::from))
    }

    fn contrast(&self, request: &Request) -> Result<Contrast, Diagnostic> {
        let axes = &request.overrides.axes;
        let toolchains = self.options.toolchains_as_given();
        let mut by = self.by.as_deref();
        // Two toolchains on the command line are what is compared. Two from the environment are only the setting.
        let is_typed = std::env::args_os().any(|arg| arg == "--llvm" || arg.as_encoded_bytes().starts_with(b"--llvm="));
        if by.is_none() && toolchains.len() == 2 {
            if is_typed {
                by = Some("llvm");
            } else if axes.values().any(|values| values.len() == 2) {
                return Contrast::choose(&[], axes, None);
            }
        }
        Contrast::choose(&toolchains, axes, by)
    }

    fn plan(&self, request: &Request, contrast: &Contrast) -> Result<Plan, Diagnostic> {
        let targets = Targets::new(&self.paths)?;
        let files = targets.files_to_run(&self.options)?;
        let selection = Selection {
            filter_out: self.filter_out.clone(),
            ..Selection::default()
        };
        let names = targets.cells(request, &files)?;
        let mut plan = Plan::new(request, files, &selection, self.threads())?;
        // ptxas gives the figures of a RUN test too, though no line of the test calls it.
        let mut always_called = self.options.tool.clone();
        always_called.retain(|tool| tool.starts_with("ptxas="));
        self.options.check_tools(&always_called, request, &plan)?;
        if let Some(names) = &names {
            keep_named(&mut plan, names, contrast);
        }
        if plan.matched == 0 {
            return Err(no_tests_in(&self.paths));
        }
        Ok(plan)
    }

    /// One part for each file, in their order. A file is compared as soon as it has run, so that its outputs can go.
    fn run(&self, batch: &Batch, contrast: &Contrast) -> Vec<Comparison> {
        let schedule = &batch.schedule;
        let comparer = FileComparer {
            contrast,
            request: &batch.runner.request,
            only_output: self.output.as_deref(),
        };
        let display = Display {
            quiet: self.json,
            ..Display::default()
        };
        let tickets = schedule.order_for(self.threads());
        let progress = Terminal::new(display, tickets.len(), schedule.total_cost());
        let files = schedule.plan.files.iter();
        let finished: Vec<Mutex<BTreeMap<usize, Record>>> = files.map(|_| Mutex::default()).collect();
        let parts = workers::map(tickets, self.threads(), |ticket| {
            let record = batch.run(ticket);
            // This counts it as done. Its line is not wanted.
            progress.result_line(&record);
            progress.advance("", schedule.cost(ticket));
            let planned = schedule.file(ticket);
            let mut of_file = lock(&finished[ticket.file]);
            of_file.insert(ticket.case, record);
            if of_file.len() < planned.cases.len() {
                return None;
            }
            let records: Vec<_> = std::mem::take(&mut *of_file).into_values().collect();
            Some((ticket.file, comparer.compare(planned, &records)))
        });
        progress.close_bar();
        let by_file: BTreeMap<_, _> = parts.into_iter().flatten().collect();
        by_file.into_values().collect()
    }

    /// A report of no differences must mean that something was looked at.
    fn check_not_empty(&self, comparison: &Comparison) -> Result<(), Diagnostic> {
        if comparison.counts.compared == 0 {
            let error = Diagnostic::new("no test ran that both sides have, so nothing was compared");
            return Err(error.note(format!("verdicts: {}", comparison.verdict_summary())));
        }
        if let Some(output) = &self.output
            && comparison.counts.outputs == 0
        {
            let error = Diagnostic::new(format!("no test has the output `{output}` on both sides"));
            return Err(error.note("a cell makes its module, such as PTX or ISA, and the outputs that it checks"));
        }
        Ok(())
    }

    fn text(&self, comparison: &Comparison) -> Result<String, Diagnostic> {
        if self.json {
            let json = serde_json::to_string_pretty(comparison);
            return Ok(json.map_err(|error| Diagnostic::new(error.to_string()))? + "\n");
        }
        let text = ComparisonText {
            shows_all: self.all,
            shows_diff: self.diff,
            is_coloured: terminal::is_coloured(&stdout()),
        };
        Ok(text.render(comparison))
    }
}

/// Drops the cases that are on neither side, and returns how many they were.
fn leave_out_others(plan: &mut Plan, contrast: &Contrast) -> usize {
    let planned = plan.cases().count();
    for file in &mut plan.files {
        file.cases.retain(|case| contrast.side_of(case).is_some());
    }
    planned - plan.cases().count()
}

/// Keeps the files and cells in `names`, and the cells that those are compared with.
fn keep_named(plan: &mut Plan, names: &BTreeSet<String>, contrast: &Contrast) {
    for planned in &mut plan.files {
        if names.contains(&planned.file.name) {
            continue;
        }
        let mut named = Vec::new();
        for case in &planned.cases {
            if names.contains(case.name.without_step()) {
                named.push(Arc::clone(&case.cell));
            }
        }
        planned
            .cases
            .retain(|case| named.iter().any(|cell| contrast.are_partners(cell, &case.cell)));
    }
}
