//! What REQUIRES, UNSUPPORTED and a backend's skips say of a declared cell, on every machine.

use bstr::ByteSlice;

use super::cells::DeclaredCell;
use super::finding::{DeadCheck, DeadReason, Remedy};
use crate::ground::condition::Condition;
use crate::ground::feature_names::{STEPS, version_in};
use crate::ground::spelling::{distance, nearest};
use crate::test_files::Subject;
use crate::test_files::features::{self, REMOVED_IN};
use crate::test_files::parse::lit::Clause;
use crate::test_files::parse::matrix::MatrixTest;

/// The versions of LLVM at which a condition may change its answer.
pub fn version_bounds(subject: &Subject, matrix: &MatrixTest) -> Vec<u32> {
    let skips = matrix
        .targets
        .iter()
        .flat_map(|target| &target.backend.skips)
        .map(|skip| &skip.when);
    let names = gates(subject)
        .map(|(clause, _)| &clause.condition)
        .chain(skips)
        .flat_map(Condition::names);
    names
        .filter_map(version_in)
        .chain(REMOVED_IN.map(|(_, version)| version))
        .collect()
}

/// Each clause, with the answer that rules a cell out. `UNSUPPORTED: true` switches a test off on purpose.
fn gates<'a>(subject: &Subject<'a>) -> impl Iterator<Item = (&'a Clause, bool)> {
    let lit = &subject.test.lit;
    let requires = lit.requires.iter().map(|clause| (clause, false));
    let unsupported = lit.unsupported.iter().map(|clause| (clause, true));
    let all = requires.chain(unsupported);
    all.filter(|(clause, _)| !clause.condition.names().is_empty())
}

/// The test's own clause that rules the cell out everywhere.
pub fn excluding<'a>(subject: &Subject<'a>, cell: &DeclaredCell) -> Option<&'a Clause> {
    gates(subject)
        .find(|(clause, fatal)| answer(subject, cell, &clause.condition) == Some(*fatal))
        .map(|(it, _)| it)
}

/// Whether some machine could have this cell.
pub fn exists(subject: &Subject, cell: &DeclaredCell) -> bool {
    !cell
        .backend
        .skips
        .iter()
        .any(|skip| answer(subject, cell, &skip.when) == Some(true))
}

/// `None` where it depends on the machine.
fn answer(subject: &Subject, cell: &DeclaredCell, condition: &Condition) -> Option<bool> {
    condition.decide(&|name| features::on_every_machine(subject, cell.backend, &cell.values, cell.llvm, name))
}

/// For a clause that leaves the test no cell.
pub fn rules_out_all(clause: &Clause) -> DeadCheck {
    let advice = match clause.condition.names().into_iter().find(|name| STEPS.contains(name)) {
        Some(step) => format!("write `UNSUPPORTED: {step}` to skip that step alone; no cell starts with this feature"),
        None => "change the MATRIX line, so that one of its cells is left".into(),
    };
    let fault = DeadReason::RulesOutAll(clause.text.clone());
    let remedy = Remedy::Do("remove the condition".into());
    DeadCheck::with_remedy(fault, clause.span.clone(), remedy).or(advice)
}

/// Features that nothing defines, and that are one edit from a value of an axis.
pub fn misspelt_features(subject: &Subject, matrix: &MatrixTest) -> Vec<DeadCheck> {
    let lit = &subject.test.lit;
    let mut findings = Vec::new();
    for clause in lit.requires.iter().chain(&lit.unsupported).chain(&lit.xfail) {
        for name in clause.condition.names() {
            if features::is_defined(subject, name) {
                continue;
            }
            let Some(meant) = axis_value_near(matrix, name) else {
                continue;
            };
            let offset = matrix.source[clause.span.clone()].find(name).unwrap_or(0);
            let start = clause.span.start + offset;
            let finding = DeadCheck::new(
                DeadReason::UnknownFeature(name.into()),
                start..start + name.len(),
                meant,
            );
            findings.push(finding.or("list it under `known_features` in warpcheck.toml"));
        }
    }
    findings
}

fn axis_value_near(matrix: &MatrixTest, name: &str) -> Option<String> {
    let mut spellings = Vec::new();
    for axis in matrix.targets.iter().flat_map(|target| &target.backend.axes) {
        for value in &axis.values {
            spellings.extend([value.clone(), format!("{}={value}", axis.name)]);
        }
    }
    nearest(name, spellings).filter(|meant| distance(name, meant) <= 1)
}
