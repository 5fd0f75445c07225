//! The cases of a MATRIX test: each cell, with its validator and its device.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use super::cell::{Values, product};
use super::recipe::RecipeError;
use super::{Case, Cell, Fate, Request, Scope, Stage};
use crate::diagnostic::{Diagnostic, Text};
use crate::discover::TestFile;
use crate::inspect::{Tools, Validator};
use crate::memo::Memo;
use crate::parse::Test;
use crate::parse::matrix::{MatrixTest, Target};
use crate::parse::prefix::{DEFAULT_OUTPUT, Prefix};
use crate::toolchain::{self, Toolchain};

const CELL_LIMIT: usize = 10_000;

/// The axis values of a MATRIX line's cells. `asked` gives the values that the user wants of an axis.
pub fn cell_values<'a>(
    target: &'a Target,
    asked: impl Fn(&str) -> Option<&'a [String]>,
) -> Result<Vec<Values>, String> {
    let axes = target.backend.axes.iter().filter(|axis| !axis.values.is_empty()).map(|axis| {
        let (narrowed, asked) = (target.narrowing(&axis.name), asked(&axis.name));
        // The defaults hold only where neither the test nor the user says otherwise.
        let lists = [narrowed, asked.or(narrowed).or(Some(&axis.default))];
        let is_kept = |value: &&String| lists.iter().flatten().all(|list| list.contains(value));
        (axis.name.as_str(), axis.values.iter().filter(is_kept).collect::<Vec<_>>())
    });
    let axes: Vec<_> = axes.collect();
    if axes.iter().fold(1, |count: usize, (_, values)| count.saturating_mul(values.len())) > CELL_LIMIT {
        return Err(format!("this line makes more than {CELL_LIMIT} cells"));
    }
    Ok(product(axes))
}

/// `only` is the name of the one cell to plan, whatever the defaults are.
pub fn cases(
    request: &Request,
    file: &TestFile,
    test: &Test,
    matrix: &MatrixTest,
    only: Option<&str>,
) -> Result<Vec<Case>, Diagnostic> {
    let source = Text { name: &file.name, bytes: &matrix.source };
    let named: Option<Vec<String>> = only.map(|name| name.split('-').map(str::to_owned).collect());
    let mut cases = Vec::new();
    for target in &matrix.targets {
        let backend = &target.backend;
        let error = |title: String| Diagnostic::new(title).at(source, target.span.clone(), "");
        let language = file.path.extension().unwrap_or_default().to_string_lossy();
        if !backend.languages.iter().any(|known| *known == language) {
            let known = format!("it compiles .{}", backend.languages.join(", ."));
            return Err(error(format!("{} does not compile .{language} files", backend.name)).note(known));
        }
        let is_in_common = |(axis, values): (&String, &Vec<String>)| match axis.as_str() {
            "backend" => values.contains(&backend.name),
            "llvm" => backend.uses_llvm(),
            _ => backend.axes.iter().any(|known| known.name == *axis),
        };
        if !request.axes.iter().all(is_in_common) {
            continue;
        }
        let all_values = cell_values(target, |axis| named.as_deref().or(request.axes.get(axis).map(Vec::as_slice)))
            .map_err(error)?;
        for toolchain in toolchains(request, file, target, named.as_deref())? {
            for values in &all_values {
                let label = backend.uses_llvm().then(|| toolchain.label());
                let parts = is_ambiguous(target, matrix).then_some(backend.name.as_str()).into_iter().chain(label);
                let parts: Vec<_> = parts.chain(values.iter().map(|(_, value)| value.as_str())).collect();
                let name = if parts.is_empty() { backend.name.clone() } else { parts.join("-") };
                let cell = Arc::new(Cell {
                    name,
                    backend: Some(Arc::clone(backend)),
                    toolchain: Arc::clone(&toolchain),
                    values: values.clone(),
                });
                cases.extend(cases_of_cell(Scope::new(request, file, test, &cell), &cell, matrix, target));
            }
        }
    }
    Ok(cases)
}

fn toolchains(
    request: &Request,
    file: &TestFile,
    target: &Target,
    named: Option<&[String]>,
) -> Result<Vec<Arc<Toolchain>>, Diagnostic> {
    let all = target.backend.uses_llvm().then(|| request.toolchains.for_matrix_tests(&file.settings)).transpose()?;
    let Some(all) = all.filter(|all| !all.is_empty()) else { return Ok(vec![Arc::clone(&request.toolchains.on_path)]) };
    let lists = [target.narrowing("llvm"), request.axes.get("llvm").map(Vec::as_slice)];
    let is_kept = |toolchain: &&Arc<Toolchain>| {
        lists.iter().all(|list| toolchain.is_among(*list))
            && named.is_none_or(|parts| parts.iter().any(|part| part == toolchain.label()))
    };
    Ok(all.iter().filter(is_kept).cloned().collect())
}

/// Whether another backend of the test could have a cell of the same name.
fn is_ambiguous(target: &Target, matrix: &MatrixTest) -> bool {
    let could_clash = |other: &&Target| {
        let values: HashSet<_> = other.backend.axes.iter().flat_map(|axis| &axis.values).collect();
        target
            .backend
            .axes
            .iter()
            .all(|axis| axis.values.is_empty() || axis.values.iter().any(|value| values.contains(value)))
    };
    matrix.targets.iter().filter(|other| other.backend.name != target.backend.name).any(|other| could_clash(&other))
}

fn cases_of_cell(scope: Scope, cell: &Arc<Cell>, matrix: &MatrixTest, target: &Target) -> Vec<Case> {
    let case = |stage, fate| Case::new(scope.file, cell, stage, fate);
    let fate = fate_of_cell(scope, matrix, target);
    let runs = matches!(fate, Fate::Run);
    let mut cases = vec![case(Stage::Main, fate)];
    let backend = scope.backend();
    let later = [
        (Stage::Validate, backend.validator.is_some() || !matrix.budgets.is_empty()),
        (Stage::Device, backend.device.is_some() || matrix.script.launches()),
    ];
    for (stage, _) in later.into_iter().filter(|(_, exists)| *exists && runs) {
        let is_excused = scope.expects_failure() && !scope.at(stage).expects_failure();
        let reason =
            scope.at(stage).unsupported().or_else(|| is_excused.then(|| "the cell is expected to fail".into()));
        cases.push(case(stage, reason.map_or(Fate::Run, Fate::Skip)));
    }
    cases
}

fn fate_of_cell(scope: Scope, matrix: &MatrixTest, target: &Target) -> Fate {
    let error = |title: String| {
        Diagnostic::new(title).at(Text { name: &scope.file.name, bytes: &matrix.source }, target.span.clone(), "")
    };
    if scope.backend().uses_llvm() && scope.cell.toolchain.bindir.is_none() {
        return Fate::Skip("no LLVM is installed; see `warpcheck doctor`".into());
    }
    if let Some(reason) = scope.unsupported().or_else(|| scope.matrix_skip()) {
        return Fate::Skip(reason);
    }
    let can_launch = matrix.script.launches() && scope.backend().device.is_some();
    if !matrix.flags.is_empty() && !scope.backend().uses("flags") {
        return Fate::Malformed(Box::new(error(format!("no step of {} takes the test's FLAGS", scope.backend().name))));
    }
    if scope.prefixes(matrix).next().is_none() && matrix.exports.is_empty() && !can_launch {
        let spellings: Vec<_> =
            scope.backend().outputs.iter().map(|output| format!("`CHECK-{output}:`").replace("-IR:", ":")).collect();
        let help = format!(
            "add a {}, EXPORTS or LAUNCH line, run `warpcheck bless`, or narrow the MATRIX line",
            spellings.join(", ")
        );
        return Fate::Malformed(Box::new(error("this cell checks nothing".into()).help(help)));
    }
    match scope.products(matrix).into_iter().try_for_each(|product| scope.recipe(product).map(drop)) {
        Ok(()) => Fate::Run,
        Err(missing @ RecipeError::Missing(_)) => Fate::Skip(missing.to_string()),
        Err(invalid) => Fate::Malformed(Box::new(error(invalid.to_string()))),
    }
}

impl<'a> Scope<'a> {
    /// The prefixes that are on in this cell.
    pub fn prefixes(&self, matrix: &'a MatrixTest) -> impl Iterator<Item = &'a Prefix> {
        matrix
            .prefixes
            .iter()
            .filter(|prefix| prefix.applies(self.backend(), &self.cell.values, self.cell.toolchain.facts().major))
    }

    /// What the cell must compile, in order: outputs that are matched, the IR for a launch's types, and the module.
    pub fn products(&self, matrix: &'a MatrixTest) -> Vec<&'a str> {
        let backend = self.backend();
        let is_needed = |output: &&String| {
            self.prefixes(matrix).any(|prefix| prefix.output == **output)
                || *output == DEFAULT_OUTPUT && matrix.script.launches()
        };
        let mut products: Vec<_> = backend.outputs.iter().filter(is_needed).map(String::as_str).collect();
        products.extend(Some(self.module()).filter(|module| !products.contains(module)));
        products
    }

    /// The product that is inspected, validated and run.
    pub fn module(&self) -> &'a str {
        let backend = self.backend();
        backend.module.as_ref().or(backend.outputs.last()).map_or(DEFAULT_OUTPUT, String::as_str)
    }

    pub fn tools(&self) -> Tools {
        let mut search_path = self.cell.toolchain.before(toolchain::system_path());
        if !self.request.tools.is_empty() || !self.settings().tools.is_empty() {
            search_path = self.with_stand_ins(search_path);
        }
        Tools { search_path, ptxas: self.ptxas(), deadline: None }
    }

    /// Why this machine cannot take the step. It may start a program, so it is asked only of cases that are kept.
    pub(super) fn obstacle(&self, stage: Stage) -> Option<String> {
        type Question = (Validator, Option<String>, std::ffi::OsString, Option<std::path::PathBuf>);
        static ANSWERS: LazyLock<Memo<Question, Option<String>>> = LazyLock::new(Memo::default);
        let (backend, architecture) = (self.backend(), self.cell.value("arch"));
        match (stage, backend.validator, backend.device) {
            (Stage::Main, ..) => None,
            (Stage::Validate, None, _) => Some(format!("{} has no validator", backend.name)),
            (Stage::Device, _, None) => Some(format!("{} has no device to run on", backend.name)),
            (Stage::Device, _, Some(api)) => self.request.device_obstacle(api, architecture),
            (Stage::Validate, Some(validator), _) => {
                let tools = self.tools();
                let ask = || match (validator.locate(&tools), architecture) {
                    (None, _) => Some(format!("{} is not installed", validator.name())),
                    (_, Some(arch)) if !validator.knows(arch, &tools) => {
                        Some(format!("{} does not know {arch}", validator.name()))
                    }
                    _ => None,
                };
                let question =
                    (validator, architecture.map(str::to_owned), tools.search_path.clone(), tools.ptxas.clone());
                ANSWERS.get(question.clone(), || toolchain::probe::once_per_run(question, ask))
            }
        }
    }
}
