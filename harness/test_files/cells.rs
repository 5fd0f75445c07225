//! The cells that a MATRIX line declares, and what a test checks in each.

use super::config::Backend;
use super::parse::keywords::Keyword;
use super::parse::limits;
use super::parse::matrix::MatrixTest;
use super::parse::target::Target;
use crate::ground::coordinates::{self, Values};

const CELL_LIMIT: usize = 10_000;

/// The axis values of a MATRIX line's cells. `asked` gives the values that the user wants of an axis.
pub fn cell_values<'a>(
    target: &'a Target,
    asked: impl Fn(&str) -> Option<&'a [String]>,
) -> Result<Vec<Values>, String> {
    let mut axes = Vec::new();
    let mut count = 1_usize;
    for axis in target.backend.axes.iter().filter(|axis| !axis.values.is_empty()) {
        let narrowed = target.narrowing(&axis.name);
        // The defaults hold only where neither the test nor the user says otherwise.
        let wanted = asked(&axis.name).or(narrowed).unwrap_or(&axis.default);
        let mut values: Vec<_> = axis.values.iter().filter(|value| wanted.contains(value)).collect();
        if let Some(narrowed) = narrowed {
            values.retain(|value| narrowed.contains(value));
        }
        count = count.saturating_mul(values.len());
        axes.push((axis.name.as_str(), values));
    }
    if count > CELL_LIMIT {
        return Err(format!("this line makes more than {CELL_LIMIT} cells"));
    }
    Ok(coordinates::product(axes))
}

/// Whether any directive of the test could fail this cell or one of its steps.
pub fn checks_something(
    matrix: &MatrixTest,
    backend: &Backend,
    values: &[(String, String)],
    llvm: Option<u32>,
) -> bool {
    let has_patterns = matrix
        .prefixes
        .iter()
        .any(|prefix| prefix.applies(backend, values, llvm));
    let has = |keyword| {
        let mut lines = matrix.lines.iter().filter(|line| line.keyword == keyword);
        lines.any(|line| limits::all_hold(&line.limits, backend, values, llvm))
    };
    let has_budget = has(Keyword::Budget) && backend.validator.is_some();
    let has_launch = has(Keyword::Launch) && (backend.device.is_some() || backend.has_ptx_module());
    has_patterns || has_budget || has_launch || has(Keyword::Exports)
}
