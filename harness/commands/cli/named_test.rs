//! One test, by its name: the arguments with which `show`, `repro` and `bisect` ask for it, and its plan.
//!
//! May depend on `locate`, `plan` and the layers below it.

use std::path::{Path, PathBuf};

use super::last_failures::LastFailures;
use super::locate::{LocatedTest, locate, starting_with_file};
use crate::ground::diagnostic::Diagnostic;
use crate::plan::{Plan, PlannedFile, Request, Selection};
use crate::test_files::discover::TestFile;

#[derive(clap::Args)]
pub struct NameArguments {
    /// A test's name, as any report prints it
    #[arg(required = true)]
    name: Vec<String>,
    /// The folder that the name starts from [default: wherever the test is found]
    #[arg(long = "in", value_name = "FOLDER")]
    root: Option<PathBuf>,
}

impl NameArguments {
    pub fn locate(&self, last: &LastFailures) -> Result<LocatedTest, Diagnostic> {
        locate(&self.name.join(" "), self.root.as_deref(), last)
    }

    /// A file in the working folder comes before one of its name that failed in another suite.
    pub fn locate_here_first(&self, last: &LastFailures) -> Result<LocatedTest, Diagnostic> {
        let name = self.name.join(" ");
        let here = Path::new(".");
        if self.root.is_none() && starting_with_file(&name, here).is_some() {
            return locate(&name, Some(here), last);
        }
        self.locate(last)
    }
}

/// The plan of the tests in `file` that have this name, of which there must be one.
pub fn plan_named(request: &Request, file: &TestFile, name: &str) -> Result<Plan, Diagnostic> {
    let plan = Plan::new(request, vec![file.clone()], &Selection::exactly(name), 1)?;
    // A file with no possible cell is still a test, which is skipped.
    if name != file.name
        && let Some(reason) = plan.files.iter().find_map(PlannedFile::impossibility)
    {
        return Err(Diagnostic::new(format!("there is no test {name}")).note(reason));
    }
    if plan.matched > 0 {
        return Ok(plan);
    }
    let whole_file = Plan::new(request, vec![file.clone()], &Selection::default(), 1)?;
    Err(no_such_test(name, &whole_file))
}

pub fn no_such_test(name: &str, whole_file: &Plan) -> Diagnostic {
    let known = whole_file.cases().map(|case| case.name.as_str());
    Diagnostic::new(format!("there is no test {name}")).suggest(name, known)
}
