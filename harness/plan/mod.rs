//! Turns test files into a plain list of cases, and decides every skip that can be known before anything runs.
//!
//! May depend on `discover`, `parse`, `config`, `toolchain` and `shell`, and asks `inspect` and `device` what exists.

mod cell;
mod matrix_cases;
mod recipe;
mod request;
mod scope;
mod script;
mod selection;

use std::sync::Arc;

pub use cell::{Cell, Values};
pub use matrix_cases::cell_values;
pub use recipe::{Action, INPUT_FILE, OUTPUT_FILE, RecipeError, prelude};
pub use request::{DeviceChoice, Request, Toolchains};
pub use scope::Scope;
pub use script::Script;
pub use selection::{Selection, Shard};

use crate::config::{Backend, LLVM_BASE};
use crate::diagnostic::{Diagnostic, Text};
use crate::discover::TestFile;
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
    Malformed(Box<Diagnostic>),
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
        check_axes(request, &files)?;
        files
            .iter()
            .filter_map(|file| request.toolchains.chosen(&file.settings))
            .try_for_each(|chosen| chosen.map(drop))?;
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
        let parsed = parse::read(&file).and_then(|bytes| {
            let test = Test::parse(Text { name: &file.name, bytes: &bytes }, &file.settings)?;
            let cases = match &test.matrix {
                Some(matrix) => matrix_cases::cases(request, &file, &test, matrix, selection.only_cell(&file.name))?,
                None => run_cases(request, &file, &test)?,
            };
            Ok((Some(test), cases))
        });
        let (test, mut cases) = parsed.unwrap_or_else(|error| {
            let toolchain = Arc::clone(&request.toolchains.on_path);
            let cell = Arc::new(Cell { name: String::new(), backend: None, toolchain, values: Vec::new() });
            (None, vec![Case::new(&file, &cell, Stage::Main, Fate::Malformed(Box::new(error)))])
        });
        let has_no_cell = cases.is_empty();
        // A malformed file has no cells to name, and must not hide from a filter that names one of them.
        let is_named = |name: &String| name.split("::").next() == Some(&file.name);
        let stands_for_a_cell = test.is_none() && selection.names.iter().flatten().any(is_named);
        cases.retain(|case| stands_for_a_cell || selection.matches(&file.name, &case.name));
        let matched = cases.len();
        cases.retain(|case| selection.is_in_shard(case));
        for case in cases.iter_mut().filter(|case| case.stage != Stage::Main && matches!(case.fate, Fate::Run)) {
            if let Some(reason) =
                test.as_ref().and_then(|test| Scope::new(request, &file, test, &case.cell).obstacle(case.stage))
            {
                let has_device = case.cell.backend.as_ref().is_some_and(|backend| backend.device.is_some());
                let is_saved = request.saves_bundle && case.stage == Stage::Device && has_device;
                case.fate = if is_saved { Fate::BundleOnly(reason) } else { Fate::Skip(reason) };
            }
        }
        (Self { file, test, cases, has_no_cell }, matched)
    }

    /// `None` for a malformed file.
    pub fn scope<'a>(&'a self, request: &'a Request, case: &'a Case) -> Option<Scope<'a>> {
        Some(Scope::new(request, &self.file, self.test.as_ref()?, &case.cell))
    }
}

fn run_cases(request: &Request, file: &TestFile, test: &Test) -> Result<Vec<Case>, Diagnostic> {
    let asked = request.axes.get("pm");
    let managers =
        asked.iter().map(|asked| ("pm", LLVM_BASE.axes[0].values.iter().filter(|it| asked.contains(it)).collect()));
    let all_values = cell::product(managers);
    let toolchains = request.toolchains.for_run_tests(&file.settings)?;
    let has_one_cell = toolchains.len() * all_values.len() == 1;
    let mut cases = Vec::new();
    for toolchain in &*toolchains {
        for values in &all_values {
            let parts = (!has_one_cell)
                .then(|| values.iter().fold(toolchain.label().to_owned(), |name, (_, value)| name + "-" + value));
            let cell = Arc::new(Cell {
                name: parts.unwrap_or_default(),
                backend: None,
                toolchain: Arc::clone(toolchain),
                values: values.clone(),
            });
            let scope = Scope::new(request, file, test, &cell);
            let fate = scope.unsupported().or_else(|| scope.sweep_obstacle()).map_or(Fate::Run, Fate::Skip);
            cases.push(Case::new(file, &cell, Stage::Main, fate));
        }
    }
    Ok(cases)
}

/// Refuses an `--axis` that no backend of these files has.
fn check_axes(request: &Request, files: &[TestFile]) -> Result<(), Diagnostic> {
    if request.axes.is_empty() || files.is_empty() {
        return Ok(());
    }
    let mut backends: Vec<&Backend> = Vec::new();
    for backend in files.iter().flat_map(|file| file.settings.backends().values()) {
        if !backends.iter().any(|seen| std::ptr::eq(*seen, &**backend)) {
            backends.push(backend);
        }
    }
    let names = || backends.iter().map(|backend| &backend.name);
    request.axes.iter().try_for_each(|(axis, values)| {
        let checked = match values.iter().find(|value| !names().any(|name| name == *value)) {
            _ if axis != "backend" => parse::matrix::check_axis(&backends, axis, values),
            Some(unknown) => Err(Diagnostic::new(format!("unknown backend `{unknown}`")).suggest(unknown, names())),
            None => Ok(()),
        };
        checked.map_err(|error| error.note(format!("in `--axis {axis}={}`", values.join(","))))
    })
}
