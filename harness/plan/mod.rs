//! Turns test files into a plain list of cases, and decides every skip that can be known before anything runs.
//!
//! May depend on `discover`, `parse`, `config`, `toolchain` and `shell`, and asks `inspect` and `device` what exists.

mod callable;
mod cell;
mod contradiction;
mod demands;
mod matrix_cases;
mod needs;
mod probes;
mod programs;
mod recipe;
mod request;
mod run_cases;
mod scope;
mod script;
mod selection;
mod sweep;

use std::sync::Arc;

pub use callable::{check_tools, could_call};
pub use cell::{Cell, Values};
pub use matrix_cases::cell_values;
pub use recipe::{Action, INPUT_FILE, OUTPUT_FILE, RecipeError, prelude};
pub use request::{DeviceChoice, Request, Toolchains};
pub use scope::Scope;
pub use script::Script;
pub use selection::{Selection, Shard};

use crate::diagnostic::{Diagnostic, Text};
use crate::discover::TestFile;
use crate::obstacle::{self, Obstacle};
use crate::parse::{self, Test};
use crate::workers;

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
    pub cases: Vec<Case>,
    /// The axes or the toolchains left it no cell at all.
    pub has_no_cell: bool,
    /// It is a malformed MATRIX test, so the names of its cells are unknown and any filter might have matched one.
    pub hides_cells: bool,
}

pub struct Case {
    pub name: String,
    pub cell: Arc<Cell>,
    pub stage: Stage,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    /// A RUN test's script, or compiling, matching and inspecting a cell.
    Main,
    Validate,
    Device,
}

pub enum Fate {
    Run,
    Skip(String),
    /// A device step that is skipped here, for this reason, and still goes into the bundle.
    BundleOnly(String),
    /// The test is malformed, or a tool or device that it needs is broken.
    Malformed(Box<Diagnostic>),
}

impl Fate {
    /// Call it after the conditions that decided this fate were evaluated.
    fn unless_broken(self, cell: &Cell) -> Self {
        match cell.broken_probe() {
            Some(error) => Self::Malformed(Box::new(error)),
            None => self,
        }
    }
}

impl Stage {
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Main => None,
            Self::Validate => Some("validate"),
            Self::Device => Some("device"),
        }
    }
}

impl Case {
    fn new(file: &TestFile, cell: &Arc<Cell>, stage: Stage, fate: Fate) -> Self {
        let parts = [file.name.as_str(), &cell.name, stage.name().unwrap_or_default()];
        let name = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("::");
        Self { name, cell: Arc::clone(cell), stage, fate }
    }
}

impl Plan {
    pub fn new(
        request: &Request,
        files: Vec<TestFile>,
        selection: &Selection,
        threads: usize,
    ) -> Result<Self, Diagnostic> {
        demands::check(request, &files)?;
        let planned = workers::map(files, threads, |file| PlannedFile::new(request, file, selection));
        let matched = planned.iter().map(|(_, matched)| matched).sum();
        Ok(Self { files: planned.into_iter().map(|(file, _)| file).collect(), matched })
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.files.iter().flat_map(|file| &file.cases)
    }
}

impl PlannedFile {
    /// Also gives the number of cases that the filters kept.
    fn new(request: &Request, file: TestFile, selection: &Selection) -> (Self, usize) {
        let bytes = parse::read(&file);
        let parsed = bytes.as_ref().map_err(Diagnostic::clone).and_then(|bytes| {
            let test = Test::parse(Text { name: &file.name, bytes }, &file.settings)?;
            let cases = match &test.matrix {
                Some(matrix) => matrix_cases::cases(request, &file, &test, matrix, selection.only_cell(&file.name))?,
                None => run_cases::cases(request, &file, &test)?,
            };
            Ok((Some(test), cases))
        });
        let (test, mut cases) = parsed.unwrap_or_else(|error| {
            let cell = Arc::new(Cell::unnamed(&request.toolchains.on_path));
            // As in lit, nothing in an unsupported folder is an error.
            let skip = Scope::new(request, &file, &Test::default(), &cell).unsupported();
            let fate = skip.map_or(Fate::Malformed(Box::new(error)), Fate::Skip).unless_broken(&cell);
            (None, vec![Case::new(&file, &cell, Stage::Main, fate)])
        });
        let has_no_cell = cases.is_empty();
        let hides_cells = test.is_none() && bytes.is_ok_and(|bytes| memchr::memmem::find(&bytes, b"MATRIX:").is_some());
        cases.retain(|case| {
            selection.matches(&file.name, &case.name) || test.is_none() && selection.may_match(&file.name, hides_cells)
        });
        let matched = cases.len();
        cases.retain(|case| selection.is_in_shard(case));
        for case in cases.iter_mut().filter(|case| case.stage != Stage::Main && matches!(case.fate, Fate::Run)) {
            let Some(test) = &test else { break };
            let has_device = case.cell.backend.as_ref().is_some_and(|backend| backend.device.is_some());
            let is_saved = request.saves_bundle && case.stage == Stage::Device && has_device;
            case.fate = match Scope::new(request, &file, test, &case.cell).check_step(case.stage) {
                Ok(()) => Fate::Run,
                Err(Obstacle::Unsupported(reason)) if is_saved => Fate::BundleOnly(reason),
                Err(Obstacle::Unsupported(reason)) => Fate::Skip(reason),
                Err(Obstacle::Broken(cause)) => Fate::Malformed(Box::new(obstacle::broken(&cause))),
            };
        }
        (Self { file, test, cases, has_no_cell, hides_cells }, matched)
    }

    /// `None` for a malformed file.
    pub fn scope<'a>(&'a self, request: &'a Request, case: &'a Case) -> Option<Scope<'a>> {
        Some(Scope::new(request, &self.file, self.test.as_ref()?, &case.cell))
    }
}
