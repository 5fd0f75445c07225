//! `warpcheck repro`: runs one test again, and says where its files are.
//!
//! Keeping them is in `commands::repro`, and reducing in `commands::reduce`.

use std::path::{Path, PathBuf};

use super::batch::Batch;
use super::last_failures::LastFailures;
use super::locate::LocatedTest;
use super::named_test::{NameArguments, plan_named};
use super::options::SharedOptions;
use crate::commands::bisect::Suspect;
use crate::commands::reduce;
use crate::commands::repro::{self, KeptFolder, TestFolder};
use crate::engines::shell::Executed;
use crate::execute::{Code, Runner, Schedule};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::process::quote;
use crate::plan::{Plan, Request};
use crate::report::{self, Record, terminal};

#[derive(clap::Args)]
pub struct ReproCommand {
    #[command(flatten)]
    test: NameArguments,
    /// Where to keep the files [default: warpcheck-repro/NAME]
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Shrink the IR behind the failure with llvm-reduce
    #[arg(long)]
    reduce: bool,
    #[command(flatten)]
    options: SharedOptions,
}

impl ReproCommand {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let last = LastFailures::load();
        let test = self.test.locate(&last)?;
        let options = last.options_for(test.name.as_str(), self.options.clone());
        let unforked = SharedOptions {
            no_fork: true,
            ..options.clone()
        };
        let request = unforked.resolve()?;
        let plan = plan_one(&request, &test)?;
        self.options.check_tools(&last.options.tool, &request, &plan)?;

        let shown = self.kept_path(&test);
        let kept = KeptFolder::open(&shown, plan.files.iter().flat_map(|file| file.inputs()))?;
        let folder = TestFolder::new(&kept, kept.root.clone());
        let batch = Batch::new(options, request, plan);
        let ticket = batch.schedule.order()[0];
        let (mut record, steps) = batch.run_keeping(ticket, &folder);
        record.repro = None;
        print_result(&batch, &test, &record);

        if folder.path.join(repro::SCRIPT).exists() {
            print_kept(&shown);
            if self.reduce {
                let reduced = reduce(&batch.options, &test, &folder, &steps)?;
                print_reduced(&reduced, &shown);
            }
        }
        if record.code() == Code::Unsupported {
            return Err(report::nothing_ran(record.headline()));
        }
        Ok(record.code().is_failure().into())
    }

    fn kept_path(&self, test: &LocatedTest) -> PathBuf {
        match &self.keep {
            Some(folder) => folder.clone(),
            None => Path::new("warpcheck-repro").join(repro::folder_name(&test.name)),
        }
    }
}

fn plan_one(request: &Request, test: &LocatedTest) -> Result<Plan, Diagnostic> {
    let name = test.name.as_str();
    let plan = plan_named(request, &test.file(request)?, name)?;
    if plan.matched > 1 {
        let cells = plan.cases().map(|case| case.name.as_str());
        return Err(Diagnostic::new(format!("name one cell of {name}")).suggest(name, cells));
    }
    Ok(plan)
}

/// Returns the file of the reduced IR. The test is planned again, as its many trials may fork their compilers.
fn reduce(
    options: &SharedOptions,
    test: &LocatedTest,
    folder: &TestFolder,
    steps: &[Executed],
) -> Result<PathBuf, Diagnostic> {
    let runner = Runner::new(options.resolve()?);
    let schedule = Schedule::new(plan_one(&runner.request, test)?);
    let ticket = schedule.order()[0];
    let suspect = Suspect {
        runner: &runner,
        file: schedule.file(ticket),
        case: schedule.case(ticket),
    };
    reduce::reduce(suspect, &schedule.run(&runner, ticket), folder, steps)
}

fn print_result(batch: &Batch, test: &LocatedTest, record: &Record) {
    let setup: String = batch.setup().into_iter().map(|line| line + "\n").collect();
    let text = record.text(terminal::is_coloured(&std::io::stdout()));
    terminal::print(&format!("{setup}{}: {}\n{text}", record.code().name(), test.name));
}

fn print_kept(shown: &Path) {
    let folder = quote(shown);
    let script = quote(shown.join(repro::SCRIPT));
    terminal::print(&format!(
        "kept every input and output in {folder}\nto run the commands without warpcheck:\n    {script}\n"
    ));
}

fn print_reduced(reduced: &Path, shown: &Path) {
    let lines = std::fs::read(reduced).map_or(0, |ir| memchr::memchr_iter(b'\n', &ir).count());
    let file = quote(shown.join(reduced.file_name().unwrap_or_default()));
    terminal::print(&format!("reduced the IR to {lines} lines in {file}\n"));
}
