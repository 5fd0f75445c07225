//! The cases of a MATRIX test: each cell, with its validator and its device.

use std::collections::HashSet;
use std::sync::Arc;

use super::cell::{Values, product};
use super::recipe::RecipeError;
use super::{Case, Cell, Fate, Request, Scope, Stage, contradiction};
use crate::diagnostic::{Diagnostic, Text};
use crate::discover::TestFile;
use crate::parse::Test;
use crate::parse::matrix::{MatrixTest, Target};
use crate::toolchain::Toolchain;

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
                let cell = Arc::new(Cell::new(name, Some(Arc::clone(backend)), Arc::clone(&toolchain), values.clone()));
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
    let fate = fate_of_cell(scope, matrix, target).unless_broken(cell);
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
        cases.push(case(stage, reason.map_or(Fate::Run, Fate::Skip).unless_broken(cell)));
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
    // The probes of a compiler that is missing all say no, which would give a false reason.
    let reason = scope.unsupported().or_else(|| scope.missing_compiler(matrix)).or_else(|| scope.matrix_skip());
    if let Some(reason) = reason {
        return Fate::Skip(reason);
    }
    if let Some(contradiction) = contradiction::find(&scope, matrix) {
        return Fate::Malformed(Box::new(contradiction));
    }
    if !matrix.flags.is_empty() && !scope.backend().uses("flags") {
        return Fate::Malformed(Box::new(error(format!("no step of {} takes the test's FLAGS", scope.backend().name))));
    }
    if scope.checks_nothing(matrix) {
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
