//! `warpcheck bless`: its flags, and what it prints of each file.
//!
//! The work is in `commands::bless`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use regex::Regex;

use super::options::SharedOptions;
use super::targets::Targets;
use crate::commands::bless::{BlessJob, Blessing, Mirror, Refusal};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::plural::counted;
use crate::ground::streams::print_to_stderr;
use crate::ground::workers;
use crate::plan::{DeviceChoice, Plan, Selection};
use crate::report::terminal;
use crate::test_files::discover::Scrutiny;

#[derive(clap::Args)]
pub struct BlessCommand {
    /// Test files, folders and names of tests
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Check just the instructions that match. The file remembers it; an empty one keeps every instruction again
    #[arg(long, value_name = "REGEX", value_parser = one_line_regex)]
    only: Option<Regex>,
    /// Write the checks of this output alone, such as SASS. May be repeated
    #[arg(long = "output", value_name = "NAME")]
    outputs: Vec<String>,
    /// Print the changes, and write nothing
    #[arg(long)]
    diff: bool,
    /// How many commands run at once [default: one for each core]
    #[arg(short, long, value_name = "N", env = "WARPCHECK_JOBS")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    options: SharedOptions,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BlessResult {
    Changed,
    Unchanged,
    Skipped,
    Refused,
}

fn one_line_regex(text: &str) -> Result<Regex, String> {
    if text.contains(['\n', '\r']) {
        return Err("an instruction has only one line".into());
    }
    Regex::new(text).map_err(|error| error.to_string())
}

impl BlessCommand {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let options = SharedOptions {
            device: DeviceChoice::None,
            ..self.options.clone()
        };
        let request = options.resolve()?;
        let threads = workers::count(self.jobs.map(usize::from));
        let targets = Targets::new(&self.paths)?;
        let files = targets.files_to_read(&options, Scrutiny::Usual)?;
        let selection = Selection {
            names: targets.cells(&request, &files)?,
            ..Selection::default()
        };
        let plan = Plan::new(&request, files, &selection, threads)?;
        self.options.check_tools(&[], &request, &plan)?;
        self.check_outputs(&plan)?;
        let threads_each = threads.div_ceil(plan.files.len());
        let mirror = Mirror::around(plan.files.iter().map(|planned| planned.file.path.as_path()));
        let results = workers::map(plan.files.iter().collect(), threads, |planned| {
            self.bless(&BlessJob {
                request: &request,
                planned,
                selection: &selection,
                only: self.only.as_ref(),
                outputs: &self.outputs,
                mirror: &mirror,
                threads: threads_each,
            })
        });
        let count = |wanted| results.iter().filter(|result| **result == wanted).count();
        self.say(&format!(
            "{} {}, {} unchanged, {} skipped, {} refused\n",
            counted(count(BlessResult::Changed), "file"),
            if self.diff { "would change" } else { "changed" },
            count(BlessResult::Unchanged),
            count(BlessResult::Skipped),
            count(BlessResult::Refused)
        ));
        if count(BlessResult::Skipped) == results.len() {
            return Err(Diagnostic::new("every test was skipped, so nothing was blessed"));
        }
        Ok(u8::from(count(BlessResult::Refused) > 0))
    }

    fn check_outputs(&self, plan: &Plan) -> Result<(), Diagnostic> {
        let backends = plan.cases().filter_map(|case| case.cell.backend.as_ref());
        let known: BTreeSet<_> = backends.flat_map(|backend| &backend.outputs).collect();
        match self.outputs.iter().find(|output| !known.contains(output)) {
            Some(unknown) => {
                Err(Diagnostic::new(format!("no cell has the output `{unknown}`")).suggest(unknown, known))
            }
            None => Ok(()),
        }
    }

    fn bless(&self, job: &BlessJob) -> BlessResult {
        let file = &job.planned.file;
        let name = &file.openable_path();
        let written = job.bless().and_then(|blessing| {
            if !self.diff && blessing.new != blessing.old {
                job.write(&blessing)?;
            }
            Ok(blessing)
        });
        match written {
            Ok(blessing) if blessing.new == blessing.old => BlessResult::Unchanged,
            Ok(blessing) => {
                if self.diff {
                    terminal::print(&diff(name, &blessing));
                }
                self.say(&format!("{name}: {}\n", blessing.notes.join("; ")));
                BlessResult::Changed
            }
            Err(Refusal::Skipped(reason)) => {
                self.say(&format!("{name}: skipped: {reason}\n"));
                BlessResult::Skipped
            }
            Err(refusal) => {
                let coloured = if self.diff {
                    terminal::is_coloured(&std::io::stderr())
                } else {
                    terminal::is_coloured(&std::io::stdout())
                };
                let cause = refusal
                    .cause()
                    .map(|cause| file.with_openable_paths(cause.clone()).render(coloured) + "\n\n")
                    .unwrap_or_default();
                self.say(&format!("{name}: not blessed: {refusal}\n{cause}"));
                BlessResult::Refused
            }
        }
    }

    /// With `--diff`, standard output is the patch alone.
    fn say(&self, text: &str) {
        if self.diff {
            print_to_stderr(text)
        } else {
            terminal::print(text)
        }
    }
}

fn diff(name: &str, blessing: &Blessing) -> String {
    let old = String::from_utf8_lossy(&blessing.old);
    let new = String::from_utf8_lossy(&blessing.new);
    // Past the limit the diff is still right, though it may not be the shortest.
    let changes = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(2))
        .diff_lines(&*old, &*new);
    changes.unified_diff().header(name, name).to_string()
}
