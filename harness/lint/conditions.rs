//! What REQUIRES, UNSUPPORTED and a backend's skips say of a declared cell, on every machine.

use bstr::ByteSlice;

use super::cells::Declared;
use super::finding::{Fault, Finding};
use crate::diagnostic::Span;
use crate::parse::condition::Condition;
use crate::parse::lit::Clause;
use crate::parse::matrix::MatrixTest;
use crate::plan::Scope;
use crate::spelling::{distance, nearest};

/// Probes whose answer history has settled, each with the first LLVM in which it fails.
const REMOVED_IN: [(&str, u32); 2] = [("clang-has-legacy", 15), ("opt-has-legacy", 17)];
/// Features that hold only in a step after matching.
const STEPS: [&str; 3] = ["inspect", "validate", "device"];

/// The versions of LLVM at which a condition may change its answer.
pub fn version_bounds(scope: &Scope, matrix: &MatrixTest) -> Vec<u32> {
    let skips = matrix.targets.iter().flat_map(|target| &target.backend.skips).map(|skip| &skip.when);
    let names = gates(scope).map(|(clause, _)| &clause.condition).chain(skips).flat_map(Condition::names);
    names.filter_map(version_in).chain(REMOVED_IN.map(|(_, version)| version)).collect()
}

fn version_in(feature: &str) -> Option<u32> {
    feature.strip_prefix("llvm")?.trim_end_matches('+').parse().ok()
}

/// Each clause, with the answer that rules a cell out. `UNSUPPORTED: true` switches a test off on purpose.
fn gates<'a>(scope: &Scope<'a>) -> impl Iterator<Item = (&'a Clause, bool)> {
    let lit = &scope.test.lit;
    let all = lit.requires.iter().map(|it| (it, false)).chain(lit.unsupported.iter().map(|it| (it, true)));
    all.filter(|(clause, _)| !clause.condition.names().is_empty())
}

/// The test's own clause that rules the cell out everywhere.
pub fn excluding<'a>(scope: &Scope<'a>, cell: &Declared) -> Option<&'a Clause> {
    gates(scope).find(|(clause, fatal)| answer(scope, cell, &clause.condition) == Some(*fatal)).map(|(it, _)| it)
}

/// Whether some machine could have this cell.
pub fn exists(scope: &Scope, cell: &Declared) -> bool {
    !cell.backend.skips.iter().any(|skip| answer(scope, cell, &skip.when) == Some(true))
}

/// `None` where it depends on the machine.
fn answer(scope: &Scope, cell: &Declared, condition: &Condition) -> Option<bool> {
    condition.decide(&|name| has(scope, cell, name))
}

fn has(scope: &Scope, cell: &Declared, name: &str) -> Option<bool> {
    let names = |axis: &str, value: &str| name == value || name.split_once('=') == Some((axis, value));
    let mut backends = scope.settings().backends().values();
    if scope.settings().features.iter().any(|feature| feature == name) {
        None
    } else if name == scope.language
        || names("backend", &cell.backend.name)
        || cell.values.iter().any(|(axis, value)| names(axis, value))
    {
        Some(true)
    } else if let Some(version) = version_in(name) {
        cell.backend.uses_llvm().then(|| cell.llvm == version || name.ends_with('+') && cell.llvm > version)
    } else if let Some((_, removed)) = REMOVED_IN.iter().find(|(probe, _)| *probe == name) {
        (cell.llvm >= *removed).then_some(false)
    } else {
        let is_of_another_cell = backends.any(|backend| {
            names("backend", &backend.name)
                || backend.languages.iter().any(|language| language == name)
                || backend.axes.iter().any(|axis| axis.values.iter().any(|value| names(&axis.name, value)))
        });
        (is_of_another_cell || STEPS.contains(&name)).then_some(false)
    }
}

/// For a clause that leaves the test no cell.
pub fn rules_out_all(matrix: &MatrixTest, clause: &Clause) -> Finding {
    let advice = match clause.condition.names().into_iter().find(|name| STEPS.contains(name)) {
        Some(step) => format!("write `UNSUPPORTED: {step}` to skip that step alone; no cell starts with this feature"),
        None => "change the MATRIX line, so that one of its cells is left".into(),
    };
    Finding::new(Fault::RulesOutAll(clause.text.clone()), place(matrix, clause), String::new()).or(advice)
}

/// Features that nothing defines, and that are one edit from a value of an axis.
pub fn misspelt_features(scope: &Scope, matrix: &MatrixTest) -> Vec<Finding> {
    let (lit, mut findings) = (&scope.test.lit, Vec::new());
    for clause in lit.requires.iter().chain(&lit.unsupported).chain(&lit.xfail) {
        let is_known = |name: &&str| scope.could_have(name) || scope.settings().features.iter().any(|it| it == name);
        for name in clause.condition.names().into_iter().filter(|name| !is_known(name)) {
            let axes = matrix.targets.iter().flat_map(|target| &target.backend.axes);
            let values = axes.flat_map(|axis| axis.values.iter().map(move |value| (&axis.name, value)));
            let spellings = values.flat_map(|(axis, value)| [value.clone(), format!("{axis}={value}")]);
            if let Some(meant) = nearest(name, spellings).filter(|meant| distance(name, meant) <= 1) {
                let fault = Fault::UnknownFeature(name.into());
                let finding = Finding::new(fault, place(matrix, clause), clause.text.replace(name, &meant));
                findings.push(finding.or("list it under `known_features` in warpcheck.toml"));
            }
        }
    }
    findings
}

/// A clause that is continued over several lines is shown at the MATRIX line.
fn place(matrix: &MatrixTest, clause: &Clause) -> Span {
    let source = crate::diagnostic::Text { name: "", bytes: &matrix.source };
    let follows_keyword = |&at: &usize| {
        let before = &source.bytes[source.line_at(at).start..at];
        ["REQUIRES:", "UNSUPPORTED:", "XFAIL:"].iter().any(|keyword| before.contains_str(keyword))
    };
    let found = source.bytes.find_iter(&clause.text).find(follows_keyword);
    found.map_or_else(|| matrix.targets[0].span.clone(), |at| at..at + clause.text.len())
}
