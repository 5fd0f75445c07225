//! The cases of a MATRIX test: each cell, with its validator, its emulation and its device.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::SEE_DOCTOR;
use super::build::{missing_compiler, needed_products};
use super::templates::{TemplateError, Templates};
use super::{
    Build, Case, CaseJob, Cell, CellFeatures, CheckWork, DeviceWork, EmulateWork, Fate, FileCases, Programs, Request,
    Stage, ValidateWork, WholeMatrix, Work, agree_case, contradiction, toolkits,
};
use crate::engines::toolchain::Toolchain;
use crate::ground::coordinates::Values;
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::lack::Lack;
use crate::ground::test_name::TestName;
use crate::test_files::Subject;
use crate::test_files::cells::{cell_values, checks_something};
use crate::test_files::config::{Backend, Skip};
use crate::test_files::parse::keywords::Keyword;
use crate::test_files::parse::matrix::MatrixTest;
use crate::test_files::parse::prefix::DEFAULT_OUTPUT;
use crate::test_files::parse::target::Target;

/// Which of a test's cells are wanted.
struct WantedCells<'a> {
    axes: &'a BTreeMap<String, Vec<String>>,
    /// The parts of the names of the cells to plan, whatever the defaults are.
    name_parts: Option<Vec<String>>,
}

/// What would come of a cell.
enum Prospect {
    Ready(Arc<Build>),
    /// No machine could run it.
    Impossible(String),
    /// The test's own conditions, or its folder's, say so.
    RuledOut(String),
    /// This machine cannot run it.
    Unsupported(String, Option<Lack>),
    Malformed(Diagnostic),
}

struct MatrixPlanner<'a> {
    request: &'a Request,
    subject: Subject<'a>,
    matrix: &'a Arc<MatrixTest>,
}

/// With `name_parts`, only the cells whose names are made of them are planned.
pub fn plan(
    request: &Request,
    subject: Subject,
    matrix: &Arc<MatrixTest>,
    name_parts: Option<Vec<String>>,
) -> Result<FileCases, Diagnostic> {
    let planner = MatrixPlanner {
        request,
        subject,
        matrix,
    };

    let cells = planner.cells(&WantedCells {
        axes: &request.overrides.axes,
        name_parts,
    })?;
    let whole_matrix = if matrix.has(Keyword::Waive) {
        planner.whole_matrix()
    } else {
        None
    };

    let mut planned = FileCases::default();
    for (target, cell) in cells {
        let (fate, lack) = match planner.prospect(target, &cell) {
            Prospect::Ready(build) => {
                let work = CheckWork {
                    build,
                    whole_matrix: whole_matrix.clone(),
                };
                planned.cases.extend(planner.steps(&target.backend, &cell, work));
                continue;
            }
            Prospect::Impossible(reason) if cell.broken_probe().is_none() => {
                planned.impossible.push((cell, reason));
                continue;
            }
            Prospect::Impossible(reason) | Prospect::RuledOut(reason) => (Fate::Skip(reason), None),
            Prospect::Unsupported(reason, lack) => (Fate::Skip(reason), lack),
            Prospect::Malformed(error) => (Fate::malformed(error), None),
        };
        let case = Case::new(subject.file, &cell, Stage::Main, fate.unless_broken(&cell));
        planned.cases.push(Case { lack, ..case });
    }
    if !planned.cases.is_empty() {
        skip_lines_with_no_cell(subject, &mut planned);
    }
    planned.cases.extend(agree_case::plan(request, subject, &planned.cases));
    Ok(planned)
}

/// A MATRIX line whose cells are all impossible is one skip, named after its backend, so that it does not vanish.
fn skip_lines_with_no_cell(subject: Subject, planned: &mut FileCases) {
    for (cell, reason) in &planned.impossible {
        let Some(backend) = &cell.backend else { continue };
        let is_of_line = |case: &Case| {
            case.cell
                .backend
                .as_ref()
                .is_some_and(|other| other.name == backend.name)
        };
        if !planned.cases.iter().any(is_of_line) {
            let mut case = Case::new(subject.file, cell, Stage::Main, Fate::Skip(reason.clone()));
            case.name = TestName::new(&subject.file.name, &backend.name, "");
            planned.cases.push(case);
        }
    }
}

impl<'a> MatrixPlanner<'a> {
    fn error(&self, target: &Target, title: String) -> Diagnostic {
        let source = Text {
            name: &self.subject.file.name,
            bytes: &self.matrix.source,
        };
        Diagnostic::new(title).at(source, target.span.clone(), "")
    }

    fn cells(&self, wanted: &WantedCells) -> Result<Vec<(&'a Target, Arc<Cell>)>, Diagnostic> {
        let mut cells = Vec::new();
        for target in &self.matrix.targets {
            self.check_language(target)?;
            if !wanted
                .axes
                .iter()
                .all(|(axis, values)| has_axis(&target.backend, axis, values))
            {
                continue;
            }
            let asked = |axis: &str| {
                wanted
                    .name_parts
                    .as_deref()
                    .or(wanted.axes.get(axis).map(Vec::as_slice))
            };
            let all_values = cell_values(target, asked).map_err(|title| self.error(target, title))?;
            let names_backend = target.backend.names_cells || is_ambiguous(target, self.matrix);
            for toolchain in self.toolchains(target, wanted)? {
                let programs = Programs::for_matrix(&self.subject, &toolchain).with_toolkit(target.backend.toolkit);
                let programs = Arc::new(programs);
                let llvm = if target.backend.uses_llvm() {
                    toolchain.facts().major
                } else {
                    None
                };
                for values in &all_values {
                    let name = cell_name(&target.backend, names_backend, &toolchain, values);
                    let backend = Arc::clone(&target.backend);
                    let directives = self.matrix.directives(&backend, values, llvm)?;
                    let cell = Cell::of_matrix(name, backend, Arc::clone(&programs), values.clone(), directives);
                    cells.push((target, Arc::new(cell)));
                }
            }
        }
        Ok(cells)
    }

    fn check_language(&self, target: &Target) -> Result<(), Diagnostic> {
        let backend = &target.backend;
        let language = self.subject.language;
        if backend.languages.iter().any(|known| known == language) {
            return Ok(());
        }
        let error = self.error(target, format!("{} does not compile .{language} files", backend.name));
        Err(error.note(format!("it compiles .{}", backend.languages.join(", ."))))
    }

    fn toolchains(&self, target: &Target, wanted: &WantedCells) -> Result<Vec<Arc<Toolchain>>, Diagnostic> {
        let on_path = vec![Arc::clone(&self.request.toolchains.on_path)];
        if !target.backend.uses_llvm() {
            return Ok(on_path);
        }
        let mut toolchains = self
            .request
            .toolchains
            .for_matrix_tests(self.subject.settings())?
            .to_vec();
        if toolchains.is_empty() {
            return Ok(on_path);
        }
        toolchains.retain(|toolchain| toolchain.is_among(target.narrowing("llvm")));
        toolchains.retain(|toolchain| toolchain.is_among(wanted.axes.get("llvm").map(Vec::as_slice)));
        if let Some(parts) = &wanted.name_parts {
            toolchains.retain(|toolchain| parts.iter().any(|part| part == toolchain.label()));
        }
        Ok(toolchains)
    }

    /// Every cell of the test, whatever the filters are, so that a waiver is judged alike in any part of a run.
    fn whole_matrix(&self) -> WholeMatrix {
        let cells = self
            .cells(&WantedCells {
                axes: &BTreeMap::new(),
                name_parts: None,
            })
            .ok()?;
        let mut builds = Vec::new();
        let mut built = HashSet::new();
        let mut skipped = HashSet::new();
        for (target, cell) in &cells {
            let architecture = (&target.backend.name, cell.value("arch"));
            match self.prospect(target, cell) {
                Prospect::Ready(build) => {
                    builds.push(build);
                    built.insert(architecture);
                }
                Prospect::Unsupported(..) => {
                    skipped.insert(architecture);
                }
                Prospect::Impossible(_) | Prospect::RuledOut(_) => {}
                Prospect::Malformed(_) => return None,
            }
        }
        // The waiver may be for an architecture that no toolchain here can compile.
        if !skipped.is_subset(&built) {
            return None;
        }
        Some(builds.into())
    }

    fn prospect(&self, target: &Target, cell: &Cell) -> Prospect {
        let backend = &*target.backend;
        if backend.uses_llvm() && cell.toolchain().bindir.is_none() {
            return Prospect::Unsupported(format!("no LLVM is installed{SEE_DOCTOR}"), Some(Lack::Llvm));
        }
        let features = CellFeatures::new(self.subject, cell);
        let templates = Templates::new(features, backend);
        let products = needed_products(self.matrix, backend, cell);
        // The probes of a compiler that is missing all say no, which would give a false reason.
        let missing = missing_compiler(templates, &products);
        if missing.is_none()
            && let Some(reason) = templates.skip_reason(|skip| skip.impossible)
        {
            return Prospect::Impossible(reason);
        }
        if let Some(reason) = features.unsupported() {
            return Prospect::RuledOut(reason);
        }
        let is_relevant = |skip: &Skip| {
            let making = skip.making.as_deref();
            !skip.impossible && making.is_none_or(|output| products.contains(&output))
        };
        if let Some(reason) = missing {
            return Prospect::Unsupported(reason, Some(Lack::LlvmTool));
        }
        if let Some(vendor) = backend.toolkit
            && let Some(reason) = toolkits::skip_reason(cell, vendor)
        {
            return Prospect::Unsupported(reason, Some(Lack::of_toolkit(vendor)));
        }
        if let Some(skip) = templates.skip(is_relevant) {
            return Prospect::Unsupported(templates.reason_of(skip), skip.lacks);
        }
        if let Some(error) = self.mistake(target, cell) {
            return Prospect::Malformed(error);
        }
        match Build::new(self.request, self.subject, self.matrix, cell, backend, &products) {
            Ok(build) => Prospect::Ready(Arc::new(build)),
            Err(missing @ TemplateError::Missing(_, lack)) => Prospect::Unsupported(missing.to_string(), lack),
            Err(TemplateError::Invalid(cause)) => Prospect::Malformed(self.error(target, cause)),
        }
    }

    fn mistake(&self, target: &Target, cell: &Cell) -> Option<Diagnostic> {
        let backend = &target.backend;
        if let Some(contradiction) = contradiction::find(&self.subject, self.matrix, backend, cell) {
            return Some(contradiction);
        }
        let takes_flags = backend.uses("flags") && !backend.is_module_given;
        if !cell.directives.flags.is_empty() && !takes_flags {
            return Some(self.error(target, format!("no step of {} takes the test's FLAGS", backend.name)));
        }
        if checks_something(self.matrix, backend, &cell.values, cell.llvm_version()) {
            return None;
        }
        let spell = |output: &String| match output.as_str() {
            DEFAULT_OUTPUT => "`CHECK:`".to_owned(),
            _ => format!("`CHECK-{output}:`"),
        };
        let checks = backend.outputs.iter().map(spell).collect::<Vec<_>>().join(", ");
        let help =
            format!("add a {checks}, EXPORTS, BUDGET or LAUNCH line, run `warpcheck bless`, or narrow the MATRIX line");
        Some(self.error(target, "this cell checks nothing".into()).help(help))
    }

    /// The cases of a cell that can be compiled.
    fn steps(&self, backend: &Backend, cell: &Arc<Cell>, check: CheckWork) -> Vec<Case> {
        let features = CellFeatures::new(self.subject, cell);
        let later_work = self.later_work(backend, &check);
        let job = CaseJob::new(self.request, features, Stage::Main, Work::Check(check));
        let main = Case::new(self.subject.file, cell, Stage::Main, Fate::Run(job).unless_broken(cell));
        if main.is_malformed() {
            return vec![main];
        }
        let main_name = main.name.clone();
        let mut cases = vec![main];
        for (stage, work) in later_work {
            let fate = self.fate_of_later_step(features, stage, work).unless_broken(cell);
            cases.push(Case {
                needs: vec![main_name.clone()],
                ..Case::new(self.subject.file, cell, stage, fate)
            });
        }
        cases
    }

    /// A step that the test asks for and the backend lacks has the reason in the place of its work.
    fn later_work(&self, backend: &Backend, check: &CheckWork) -> Vec<(Stage, Result<Work, String>)> {
        let build = &check.build;
        let mut steps = Vec::new();
        if let Some(validator) = backend.validator {
            let work = ValidateWork {
                build: Arc::clone(build),
                validator,
            };
            steps.push((Stage::Validate, Ok(Work::Validate(work))));
        } else if !build.directives.budgets.is_empty() {
            steps.push((Stage::Validate, Err(format!("{} has no validator", backend.name))));
        }
        if build.is_emulated && self.request.emulates {
            let work = EmulateWork {
                build: Arc::clone(build),
                whole_matrix: check.whole_matrix.clone(),
                instruction_limit: self
                    .request
                    .emulate_limit
                    .unwrap_or(self.subject.settings().emulate_limit),
            };
            steps.push((Stage::Emulate, Ok(Work::Emulate(work))));
        } else if build.is_emulated {
            steps.push((Stage::Emulate, Err("emulation is switched off".into())));
        }
        if let Some(api) = backend.device {
            let work = DeviceWork {
                build: Arc::clone(build),
                api,
                bundle_only: None,
            };
            steps.push((Stage::Device, Ok(Work::Device(work))));
        } else if build.directives.script.launches() {
            steps.push((Stage::Device, Err(format!("{} has no device to run on", backend.name))));
        }
        steps
    }

    fn fate_of_later_step(&self, features: CellFeatures, stage: Stage, work: Result<Work, String>) -> Fate {
        let in_step = features.in_step(stage.name().unwrap_or_default());
        if let Some(reason) = in_step.unsupported() {
            return Fate::Skip(reason);
        }
        if features.expects_failure() && !in_step.expects_failure() {
            return Fate::Skip("the cell is expected to fail".into());
        }
        match work {
            Ok(work) => Fate::Run(CaseJob::new(self.request, features, stage, work)),
            Err(reason) => Fate::Skip(reason),
        }
    }
}

/// Whether `--axis` with these values leaves the backend any cell to look at.
fn has_axis(backend: &Backend, axis: &str, values: &[String]) -> bool {
    match axis {
        "backend" => values.contains(&backend.name),
        "llvm" => backend.uses_llvm(),
        _ => backend.axes.iter().any(|known| known.name == axis),
    }
}

fn cell_name(backend: &Backend, names_backend: bool, toolchain: &Toolchain, values: &Values) -> String {
    let mut parts = Vec::new();
    if names_backend {
        parts.push(backend.name.as_str());
    }
    if backend.uses_llvm() {
        parts.push(toolchain.label());
    }
    parts.extend(values.iter().map(|(_, value)| value.as_str()));
    if parts.is_empty() {
        return backend.name.clone();
    }
    parts.join("-")
}

/// Whether another backend of the test could have a cell of the same name.
fn is_ambiguous(target: &Target, matrix: &MatrixTest) -> bool {
    let own = &target.backend;
    let mut others = matrix
        .targets
        .iter()
        .map(|other| &other.backend)
        .filter(|other| other.name != own.name);
    others.any(|other| {
        let values: HashSet<_> = other.axes.iter().flat_map(|axis| &axis.values).collect();
        let mut own_axes = own.axes.iter().filter(|axis| !axis.values.is_empty());
        own_axes.all(|axis| axis.values.iter().any(|value| values.contains(value)))
    })
}
