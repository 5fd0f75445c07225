//! `warpcheck bisect`: picks the failing test that a name stands for, and prints the pass to blame.
//!
//! The search is in `commands::bisect`.

use std::path::{Path, PathBuf};

use super::last_failures::LastFailures;
use super::locate::LocatedTest;
use super::named_test::{NameArguments, plan_named};
use super::options::SharedOptions;
use crate::commands::bisect::{Bisection, Blame, Suspect, account};
use crate::commands::repro;
use crate::execute::{Code, Outcome, Runner, Schedule, Ticket};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::test_name::TestName;
use crate::plan::{Plan, Selection, Stage};
use crate::report::terminal;

const NO_PASS_TO_BLAME: u8 = 1;
const NAME_HELP: &str = "A test's name, as any report prints it. A file or a cell stands for its first test that fails";

#[derive(clap::Args)]
#[command(mut_arg("name", |name| name.help(NAME_HELP)))]
pub struct BisectCommand {
    #[command(flatten)]
    test: NameArguments,
    /// Where to keep the code before and after the pass [default: warpcheck-bisect/NAME]
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    options: SharedOptions,
}

struct FailedTest<'a> {
    schedule: &'a Schedule,
    ticket: Ticket,
    outcome: Outcome,
}

impl BisectCommand {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let last = LastFailures::load();
        let test = self.test.locate(&last)?;
        let options = last.options_for(test.name.as_str(), self.options.clone());
        let runner = Runner::new(options.resolve()?);
        let plans = plans_for(&runner, &test)?;
        self.options
            .check_tools(&last.options.tool, &runner.request, &plans[0])?;

        let schedules: Vec<_> = plans.into_iter().map(Schedule::new).collect();
        let failed = first_failure(&runner, &schedules, test.name.as_str())?;
        let suspect = Suspect {
            runner: &runner,
            file: failed.schedule.file(failed.ticket),
            case: failed.schedule.case(failed.ticket),
        };
        let bisection = Bisection::new(suspect, &failed.outcome)?;
        let name = &suspect.case.name;
        let symptom = account::symptom(&bisection, terminal::is_coloured(&std::io::stdout()));
        terminal::print(&format!("{}: {name}\n{symptom}", failed.outcome.code.name()));

        let blame = bisection.search()?;
        let default_folder = Path::new("warpcheck-bisect").join(repro::folder_name(name));
        terminal::print(&account::blame(
            &bisection,
            &blame,
            &self.keep.unwrap_or(default_folder),
        )?);
        match blame {
            Blame::Pass(_) => Ok(0),
            Blame::NoOptionalPass | Blame::Unknown { .. } => Ok(NO_PASS_TO_BLAME),
        }
    }
}

/// The tests that the name stands for. Never empty.
fn plans_for(runner: &Runner, test: &LocatedTest) -> Result<Vec<Plan>, Diagnostic> {
    let name = &test.name;
    let request = &runner.request;
    let file = test.file(request)?;
    let mut plans = vec![plan_named(request, &file, test.name.as_str())?];
    let is_a_cell = !name.cell().is_empty() && plans[0].cases().all(|case| case.stage == Stage::Main);
    if is_a_cell {
        for step in [Stage::Validate, Stage::Emulate, Stage::Device] {
            let later = TestName::new(name.file(), name.cell(), step.name().unwrap_or_default());
            let selection = Selection::exactly(later.as_str());
            plans.push(Plan::new(request, vec![file.clone()], &selection, 1)?);
        }
    }
    Ok(plans)
}

/// A failure that XFAIL expects is taken only if there is no other.
fn first_failure<'a>(runner: &Runner, schedules: &'a [Schedule], name: &str) -> Result<FailedTest<'a>, Diagnostic> {
    let mut expected = None;
    let mut has_passed = false;
    let mut skip_reason = None;
    for schedule in schedules {
        for ticket in schedule.order() {
            let outcome = schedule.run(runner, ticket);
            if outcome.failures.is_empty() {
                has_passed |= outcome.code != Code::Unsupported;
                skip_reason = skip_reason.or(outcome.skip_reason);
                continue;
            }
            let failed = FailedTest {
                schedule,
                ticket,
                outcome,
            };
            if failed.outcome.code.is_failure() {
                return Ok(failed);
            }
            expected.get_or_insert(failed);
        }
    }
    if let Some(failed) = expected {
        return Ok(failed);
    }
    match skip_reason {
        Some(reason) if !has_passed => {
            Err(Diagnostic::new(format!("{name} is skipped, so there is nothing to bisect")).note(reason))
        }
        _ => Err(Diagnostic::new(format!("{name} passes, so there is nothing to bisect"))),
    }
}
