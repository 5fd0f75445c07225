//! Which prefixes the cells of a MATRIX test enable, whether or not this machine can run them.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::{DeadCheck, DeadReason, Remedy};
use super::{conditions, versions};
use crate::engines::matcher;
use crate::ground::coordinates::Values;
use crate::test_files::Subject;
use crate::test_files::cells::{cell_values, checks_something};
use crate::test_files::config::Backend;
use crate::test_files::parse::keywords::Keyword;
use crate::test_files::parse::limits::{self, Limit};
use crate::test_files::parse::matrix::{KeywordLine, MatrixTest};
use crate::test_files::parse::prefix::{DEFAULT_OUTPUT, Prefix};
use crate::test_files::parse::target::Target;

/// A cell that the test declares. Its version stands for all those that no prefix tells from it.
pub struct DeclaredCell<'a> {
    pub backend: &'a Backend,
    pub values: Values,
    pub llvm: u32,
}

impl DeclaredCell<'_> {
    pub fn enables(&self, prefix: &Prefix) -> bool {
        prefix.applies(self.backend, &self.values, Some(self.llvm))
    }
}

/// Includes the cells that `--axis` adds.
pub fn declared<'a>(subject: &Subject<'a>, matrix: &'a MatrixTest) -> Vec<DeclaredCell<'a>> {
    let of_prefixes = matrix.prefixes.iter().flat_map(|prefix| &prefix.limits);
    let of_keywords = matrix.lines.iter().flat_map(|line| &line.limits);
    let bounds = of_prefixes.chain(of_keywords).filter_map(Limit::version);
    let bounds = bounds.chain(conditions::version_bounds(subject, matrix));
    let telling: BTreeSet<u32> = bounds
        .flat_map(|bound| [bound, bound.saturating_add(1)])
        .chain([1])
        .collect();
    let mut cells = Vec::new();
    for target in &matrix.targets {
        let narrowed = target
            .narrowing("llvm")
            .map(|list| list.iter().filter_map(|it| it.parse().ok()).collect());
        let versions: BTreeSet<u32> = narrowed.unwrap_or_else(|| telling.clone());
        let asked = cell_values(target, |axis| subject.overrides.axes.get(axis).map(Vec::as_slice));
        let all_values: BTreeSet<_> = [cell_values(target, |_| None), asked]
            .into_iter()
            .flatten()
            .flatten()
            .collect();
        for values in all_values {
            let cell = |&llvm| DeclaredCell {
                backend: &target.backend,
                values: values.clone(),
                llvm,
            };
            cells.extend(versions.iter().map(cell));
        }
    }
    cells
}

pub fn findings(subject: &Subject, matrix: &MatrixTest) -> Vec<DeadCheck> {
    let cells = declared(subject, matrix);
    let mut findings = conditions::misspelt_features(subject, matrix);
    let runs =
        |cell: &DeclaredCell| conditions::exists(subject, cell) && conditions::excluding(subject, cell).is_none();
    if !cells.iter().any(runs) {
        let clause = cells.iter().rev().find_map(|cell| conditions::excluding(subject, cell));
        if let Some(clause) = clause {
            findings.push(conditions::rules_out_all(clause));
            return findings;
        }
    }
    let (live, dead): (Vec<_>, Vec<_>) = matrix
        .prefixes
        .iter()
        .partition(|prefix| cells.iter().any(|cell| cell.enables(prefix) && runs(cell)));
    for prefix in dead {
        let enabling: Vec<_> = cells.iter().filter(|cell| cell.enables(prefix)).collect();
        if enabling.is_empty() {
            findings.push(no_cell(matrix, prefix, &live));
        } else {
            findings.push(no_running_cell(subject, prefix, &enabling));
        }
    }
    for prefix in live {
        findings.extend(versions::no_such_version(matrix, &prefix.limits, prefix.name_span()));
    }
    for line in matrix.lines.iter().filter(|line| !line.limits.is_empty()) {
        let is_within =
            |cell: &&DeclaredCell| limits::all_hold(&line.limits, cell.backend, &cell.values, Some(cell.llvm));
        // A line that rules cells out has done its work in cells that do not run.
        let is_gate = matches!(line.keyword, Keyword::Requires | Keyword::Unsupported);
        if cells.iter().filter(is_within).any(|cell| is_gate || runs(cell)) {
            findings.extend(versions::no_such_version(matrix, &line.limits, line.name.clone()));
        } else {
            findings.push(no_cell_within(matrix, line));
        }
    }
    findings
}

fn no_cell_within(matrix: &MatrixTest, line: &KeywordLine) -> DeadCheck {
    let name = String::from_utf8_lossy(&matrix.source[line.name.clone()]).into_owned();
    let advice = missing_value(&line.limits, &matrix.targets[0], &matrix.targets);
    DeadCheck::with_remedy(DeadReason::NoCellWithin(name), line.name.clone(), Remedy::Do(advice)).or("remove the line")
}

fn no_cell(matrix: &MatrixTest, prefix: &Prefix, live: &[&Prefix]) -> DeadCheck {
    let outputs = matrix.targets.iter().flat_map(|target| &target.backend.outputs);
    let plain = outputs.map(|output| plain_prefix(output));
    let names = plain.chain(live.iter().map(|prefix| prefix.name.clone()));
    let nearest = crate::ground::spelling::nearest(&prefix.name, names).unwrap_or_default();
    let advice = missing_cell(prefix, &matrix.targets);
    DeadCheck::new(DeadReason::NoCell(prefix.name.clone()), prefix.name_span(), nearest).or(advice)
}

fn no_running_cell(subject: &Subject, prefix: &Prefix, enabling: &[&DeclaredCell]) -> DeadCheck {
    let advice = match enabling.iter().find_map(|cell| conditions::excluding(subject, cell)) {
        Some(clause) => format!("change the condition `{}`, which rules out its cells", clause.text),
        None => "remove its lines: the backend skips such a cell on every machine".into(),
    };
    let fault = DeadReason::NoRunningCell(prefix.name.clone());
    DeadCheck::new(fault, prefix.name_span(), plain_prefix(&prefix.output)).or(advice)
}

/// The prefix that is on wherever there is this output.
fn plain_prefix(output: &str) -> String {
    if output == DEFAULT_OUTPUT {
        "CHECK".into()
    } else {
        format!("CHECK-{output}")
    }
}

/// The MATRIX lines of which no cell has anything to check.
pub fn unchecked_targets<'a>(subject: &Subject<'a>, matrix: &'a MatrixTest) -> Vec<&'a Target> {
    let cells = declared(subject, matrix);
    let is_checked = |target: &Target| {
        let mut own = cells.iter().filter(|cell| cell.backend.name == target.backend.name);
        own.any(|cell| checks_something(matrix, cell.backend, &cell.values, Some(cell.llvm)))
    };
    matrix.targets.iter().filter(|target| !is_checked(target)).collect()
}

fn missing_cell(prefix: &Prefix, targets: &[Target]) -> String {
    let Some(target) = targets
        .iter()
        .find(|target| target.backend.outputs.contains(&prefix.output))
    else {
        return format!("add a MATRIX line for a backend that makes {}", prefix.output);
    };
    missing_value(&prefix.limits, target, targets)
}

fn missing_value(limits: &[Limit], target: &Target, targets: &[Target]) -> String {
    let has = |axis: &str, value: &String| match target.narrowing(axis) {
        Some(values) => values.contains(value),
        None if axis == "backend" => targets.iter().any(|target| target.backend.name == *value),
        None if axis == "llvm" => true,
        None => {
            let mut axes = target.backend.axes.iter();
            axes.any(|known| known.name == axis && known.default.contains(value))
        }
    };
    let missing = limits.iter().find_map(|limit| match limit {
        Limit::Value { axis, value } if !has(axis, value) => Some((axis, value)),
        _ => None,
    });
    match missing {
        Some((axis, value)) if axis == "backend" => format!("add the line `MATRIX: {value}`"),
        Some((axis, value)) => format!("give `{axis}` the value `{value}` on a MATRIX line"),
        None => "change the limits or the MATRIX line, so that one cell meets them all".into(),
    }
}

/// One for each way in which an output of some cell is matched.
pub fn matcher_options(subject: &Subject, matrix: &MatrixTest) -> Vec<matcher::Options> {
    let mut all = BTreeMap::new();
    for cell in declared(subject, matrix) {
        for output in &cell.backend.outputs {
            let mut options = matrix.matcher_options(output, cell.backend, &cell.values, Some(cell.llvm));
            options.any_names = false;
            if !options.prefixes.is_empty() {
                all.insert((options.prefixes.clone(), options.constants.clone()), options);
            }
        }
    }
    all.into_values().collect()
}
