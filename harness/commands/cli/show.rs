//! `warpcheck show`: prints what one cell compiles to. Standard output gets that, and nothing else.
//!
//! Making it is in `commands::show`.

use super::last_failures::LastFailures;
use super::named_test::{NameArguments, no_such_test};
use super::options::SharedOptions;
use crate::commands::show::{self, Shown};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::streams::print_to_stderr;
use crate::plan::{Case, DeviceChoice, Fate, Plan, PlannedFile, Request, Selection, Stage};
use crate::report::terminal;
use crate::test_files::discover::TestFile;

#[derive(clap::Args)]
#[command(mut_arg("name", |name| name.help("A test's name, as any report prints it, or a file")))]
pub struct ShowCommand {
    #[command(flatten)]
    test: NameArguments,
    /// IR, PTX, SASS, ISA or SPV; for a RUN test, the number or a prefix of a FileCheck call [default: PTX, ISA or SPV]
    #[arg(long, value_name = "NAME")]
    output: Option<String>,
    #[command(flatten)]
    options: SharedOptions,
}

impl ShowCommand {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let last = LastFailures::load();
        let test = self.test.locate_here_first(&last)?;
        let options = SharedOptions {
            device: DeviceChoice::None,
            ..self.options.clone()
        };
        let request = last.options_for(test.name.as_str(), options).resolve()?;
        let file = test.file(&request)?;
        let shown = self.show(&request, &file, test.name.as_str(), &last);
        shown.map_err(|error| file.with_openable_paths(error))
    }

    fn show(&self, request: &Request, file: &TestFile, name: &str, last: &LastFailures) -> Result<u8, Diagnostic> {
        let plan = plan_cells(request, file, name)?;
        self.options.check_tools(&last.options.tool, request, &plan)?;
        let output = self.output.as_deref();
        let cells: Vec<_> = plan.cases().filter(|case| case.stage == Stage::Main).collect();
        let subject = plan.files.iter().find_map(|planned| planned.subject(request));
        let (Some(case), Some(subject)) = (show::choose(&cells, output), subject) else {
            return Err(Diagnostic::new(format!("the axes and toolchains leave {name} no cell")));
        };
        if let Some(reason) = plan.files.iter().find_map(PlannedFile::impossibility) {
            return Err(Diagnostic::new(format!("cannot show {name}")).note(reason));
        }
        if let (Fate::Skip(reason), Some(_)) = (&case.fate, &case.cell.backend) {
            print_to_stderr(&format!("note: `run` skips this cell: {reason}\n"));
        }
        let shown = show::make(request, subject, case, output)?;
        let is_as_asked = case.name.as_str() == name && output.is_some();
        if !is_as_asked {
            say_which(&shown, case, cells.len());
        }
        Ok(print(shown, file))
    }
}

/// The cell of the test `name`, or all cells of the file if that test is of no single cell.
fn plan_cells(request: &Request, file: &TestFile, name: &str) -> Result<Plan, Diagnostic> {
    let named = plan_leniently(request, file, &Selection::exactly(name))?;
    let Some(case) = named.cases().next() else {
        let all = plan_leniently(request, file, &Selection::default())?;
        if name == file.name {
            return Ok(all);
        }
        return Err(no_such_test(name, &all));
    };
    if case.stage == Stage::Main {
        return Ok(named);
    }
    plan_leniently(request, file, &Selection::exactly(case.name.without_step()))
}

/// A check that cannot be read is no reason to withhold the output that is needed to mend it.
fn plan_leniently(request: &Request, file: &TestFile, selection: &Selection) -> Result<Plan, Diagnostic> {
    let mut plan = Plan::new(request, vec![file.clone()], selection, 1)?;
    for planned in plan.files.iter_mut().filter(|planned| planned.test.is_none()) {
        *planned = PlannedFile::without_checks(request, file.clone(), selection)?;
    }
    Ok(plan)
}

fn say_which(shown: &Shown, case: &Case, cells: usize) {
    let mut line = format!("showing the {} of {}", shown.what, case.name);
    if cells > 1 {
        line += &format!(", one of {cells} cells");
    }
    print_to_stderr(&format!("{line}\n"));
}

/// Returns the exit status.
fn print(shown: Shown, file: &TestFile) -> u8 {
    print_to_stderr(&String::from_utf8_lossy(&shown.warnings));
    match shown.output {
        Ok(bytes) => {
            terminal::print_bytes(&bytes);
            0
        }
        Err(failure) => {
            let error = file.with_openable_paths(failure.diagnostic);
            terminal::print_error(&error);
            1
        }
    }
}
