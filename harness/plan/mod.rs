//! Turns test files into a plain list of cases: each with its name, its resolved work and the cases that it needs.
//! Every skip that can be known before anything runs is decided here.
//!
//! Uses `test_files`, `engines` and `ground`. It asks probes, and never sees what a test's own commands print.

mod agree_case;
mod assembling;
mod availability;
mod build;
mod callable;
mod case;
mod cell;
mod contradiction;
mod demands;
mod features;
mod headers;
mod lit_only;
mod managers;
mod matrix_cases;
mod probes;
mod programs;
mod request;
mod run_cases;
mod script;
mod selection;
mod sweep;
mod templates;
mod toolkits;
mod unchecked;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

pub use build::{Build, BuildAction, Product, needed_products};
pub use callable::{check_tools, could_call};
pub use case::{
    AgreeWork, Case, CaseJob, CheckWork, DeviceWork, EmulateWork, Fate, Stage, ValidateWork, WholeMatrix, Work,
};
pub use cell::Cell;
pub use features::CellFeatures;
pub use headers::HeaderSet;
pub use lit_only::reason_to_hand_over;
pub use managers::Managers;
pub use programs::{Programs, environment};
pub use request::{DeviceChoice, Request, Toolchains};
pub use script::RunScript;
pub use selection::{Selection, Shard};
pub use sweep::runs_passes;
pub use templates::{INPUT_FILE, OUTPUT_FILE, TemplateError, prelude};
pub use toolkits::vendors_of;

/// Ends the reason for a skip that `doctor` has a remedy for.
pub const SEE_DOCTOR: &str = "; see `warpcheck doctor`";

use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::test_name::TestName;
use crate::ground::workers;
use crate::test_files::Subject;
use crate::test_files::discover::TestFile;
use crate::test_files::parse::{self, Test};

pub struct Plan {
    /// In the order of their paths.
    pub files: Vec<PlannedFile>,
    /// How many cases the filters kept, in all shards together.
    pub matched: usize,
}

pub struct PlannedFile {
    pub file: TestFile,
    /// `None` if the file is malformed, which its one case then says.
    pub test: Option<Test>,
    /// A case comes after those that it needs.
    pub cases: Vec<Case>,
    /// Cells that no machine could run, each with the reason. They are no tests.
    pub impossible: Vec<(Arc<Cell>, String)>,
    /// The axes or the toolchains left it no cell at all.
    pub has_no_cell: bool,
    /// It is a malformed MATRIX test, so the names of its cells are unknown and any filter might have matched one.
    pub hides_cells: bool,
}

/// What planning one well-formed test gives.
#[derive(Default)]
struct FileCases {
    cases: Vec<Case>,
    impossible: Vec<(Arc<Cell>, String)>,
}

impl Plan {
    pub fn new(
        request: &Request,
        files: Vec<TestFile>,
        selection: &Selection,
        threads: usize,
    ) -> Result<Self, Diagnostic> {
        demands::check(request, &files)?;
        let planned = workers::map(files, threads, |file| {
            let mut planned = PlannedFile::new(request, file, selection);
            let matched = planned.select(selection);
            availability::settle(request, &mut planned);
            (planned, matched)
        });
        let matched = planned.iter().map(|(_, matched)| matched).sum();
        let files: Vec<_> = planned.into_iter().map(|(file, _)| file).collect();
        // Tests that are asked for by name are a part of a run that has met the demand.
        if selection.names.is_none() {
            demands::check_own_axes(request, &files)?;
            demands::check_legacy_manager(request, &files)?;
        }
        toolkits::check_named(&files)?;
        Ok(Self { files, matched })
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.files.iter().flat_map(|file| &file.cases)
    }
}

impl PlannedFile {
    fn new(request: &Request, file: TestFile, selection: &Selection) -> Self {
        let bytes = match parse::read(&file) {
            Ok(bytes) => bytes,
            Err(error) => return Self::malformed(request, file, error, false),
        };
        let (test, FileCases { mut cases, impossible }) = match cases_of(request, &file, &bytes, selection) {
            Ok(planned) => planned,
            Err(error) => return Self::malformed(request, file, error, bytes.contains_str("MATRIX:")),
        };
        if cases.is_empty()
            && let Some((cell, reason)) = impossible.first()
        {
            cases.push(Case::of_whole_file(&file, cell, Fate::Skip(reason.clone())));
        }
        let has_no_cell = cases.is_empty();
        Self {
            file,
            test: Some(test),
            cases,
            impossible,
            has_no_cell,
            hides_cells: false,
        }
    }

    fn malformed(request: &Request, file: TestFile, error: Diagnostic, hides_cells: bool) -> Self {
        let no_directives = Test::default();
        let subject = Subject::new(&file, &no_directives, &request.overrides);
        let programs = Programs::for_script(&subject, &request.toolchains.on_path);
        let cell = Arc::new(Cell::of_script(String::new(), Arc::new(programs), Vec::new()));
        // As in lit, nothing in an unsupported folder is an error.
        let fate = match CellFeatures::new(subject, &cell).unsupported() {
            Some(reason) => Fate::Skip(reason),
            None => Fate::malformed(error),
        };
        let cases = vec![Case::of_whole_file(&file, &cell, fate.unless_broken(&cell))];
        Self {
            file,
            test: None,
            cases,
            impossible: Vec::new(),
            has_no_cell: false,
            hides_cells,
        }
    }

    /// Keeps the cases of this shard. Returns how many the filters kept, in all shards.
    fn select(&mut self, selection: &Selection) -> usize {
        let stands_for_cells = |name: &TestName| {
            let has_unnamed_cells = self.test.is_none() || !self.impossible.is_empty();
            has_unnamed_cells && name.ending().is_empty() && selection.may_match(name.file(), self.hides_cells)
        };
        self.cases
            .retain(|case| selection.matches(&case.name) || stands_for_cells(&case.name));
        let matched = self.cases.len();
        self.cases.retain(|case| selection.is_in_shard(&case.name));
        matched
    }

    /// The reason, if every cell that was asked for is one that no machine could run.
    pub fn impossibility(&self) -> Option<&str> {
        let (_, reason) = self.impossible.first()?;
        let stands_for_file = |case: &Case| case.is_skipped() && case.name.as_str() == self.file.name;
        if self.cases.is_empty() || !self.cases.iter().all(stands_for_file) {
            return None;
        }
        Some(reason)
    }

    /// The test, and the files of values that it names.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let sources = self
            .cases
            .iter()
            .flat_map(|case| match case.job().map(|job| &job.work) {
                Some(Work::Agree(work)) => &work.sources[..],
                _ => std::slice::from_ref(case),
            });
        let values = sources.flat_map(|case| case.cell.directives.script.inputs());
        values.chain([&self.file.path]).map(PathBuf::as_path)
    }

    /// `None` for a malformed file.
    pub fn subject<'a>(&'a self, request: &'a Request) -> Option<Subject<'a>> {
        let test = self.test.as_ref()?;
        Some(Subject::new(&self.file, test, &request.overrides))
    }
}

fn cases_of(
    request: &Request,
    file: &TestFile,
    bytes: &[u8],
    selection: &Selection,
) -> Result<(Test, FileCases), Diagnostic> {
    let test = Test::parse(
        Text {
            name: &file.name,
            bytes,
        },
        file,
    )?;
    let subject = Subject::new(file, &test, &request.overrides);
    let cases = match &test.matrix {
        Some(matrix) => matrix_cases::plan(request, subject, matrix, selection.parts_of_cells(&file.name))?,
        None => run_cases::plan(request, subject)?,
    };
    Ok((test, cases))
}
