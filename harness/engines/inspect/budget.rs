//! Limits on what a kernel uses, such as `registers <= 32, spills = 0`, held against a tool's report.

use std::collections::BTreeMap;

use serde::Serialize;

use super::names;
use crate::ground::spelling;

/// Every figure that some report has.
const FIGURES: [&str; 11] = [
    "registers",
    "spills",
    "stack",
    "shared",
    "spill-stores",
    "spill-loads",
    "barriers",
    "constant",
    "vgprs",
    "sgprs",
    "agprs",
];

type Comparison = (&'static str, fn(&u64, &u64) -> bool);

/// `<=` comes before `<`, and so on, because the first sign that fits is taken.
const COMPARISONS: [Comparison; 6] = [
    ("<=", u64::le),
    (">=", u64::ge),
    ("==", u64::eq),
    ("=", u64::eq),
    ("<", u64::lt),
    (">", u64::gt),
];

/// What one function uses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Usage {
    pub function: String,
    pub is_kernel: bool,
    pub figures: BTreeMap<&'static str, u64>,
}

#[derive(Clone, Debug)]
pub struct Budget {
    /// `None` for every kernel.
    kernel: Option<String>,
    limits: Vec<FigureLimit>,
}

#[derive(Clone, Debug)]
struct FigureLimit {
    figure: &'static str,
    comparison: Comparison,
    bound: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BudgetError {
    #[error("expected a limit such as `registers <= 32`, found `{0}`")]
    NotALimit(String),
    #[error("unknown figure `{figure}`; did you mean `{nearest}`?")]
    UnknownFigure { figure: String, nearest: &'static str },
    #[error("expected a whole number, found `{0}`")]
    NotANumber(String),
    #[error("there is no kernel's name before the colon")]
    NoKernel,
}

impl Budget {
    /// Reads `[KERNEL:] FIGURE <= N, ...`.
    pub fn parse(text: &str) -> Result<Self, BudgetError> {
        let (kernel, limits) = match text.rsplit_once(':') {
            Some((kernel, _)) if kernel.trim().is_empty() => return Err(BudgetError::NoKernel),
            Some((kernel, limits)) => (Some(kernel.trim().to_owned()), limits),
            None => (None, text),
        };
        Ok(Self {
            kernel,
            limits: limits.split(',').map(FigureLimit::parse).collect::<Result<_, _>>()?,
        })
    }

    fn covers(&self, usage: &Usage) -> bool {
        self.kernel
            .as_ref()
            .is_none_or(|name| names::answers_to(&usage.function, name))
    }

    pub fn covers_any(&self, report: &[Usage]) -> bool {
        report.iter().any(|usage| self.covers(usage))
    }

    /// The violations. A kernel or figure that the report lacks counts as one.
    pub fn check(&self, report: &[Usage]) -> Vec<String> {
        let covered: Vec<_> = report.iter().filter(|usage| self.covers(usage)).collect();
        if covered.is_empty() {
            return vec![self.nothing_covered(report)];
        }
        let mut violations = Vec::new();
        for limit in &self.limits {
            let FigureLimit { figure, bound, .. } = limit;
            let (sign, holds) = limit.comparison;
            // A function that is no kernel has a stack and spills, and no other figure.
            let is_reported = covered.iter().any(|usage| usage.figures.contains_key(figure));
            for usage in &covered {
                let function = || names::describe(&usage.function);
                match usage.figures.get(figure) {
                    Some(value) if holds(value, bound) => {}
                    Some(value) => violations.push(format!(
                        "{} has {figure} = {value}, against a budget of {figure} {sign} {bound}",
                        function()
                    )),
                    None if is_reported && !usage.is_kernel => {}
                    None => violations.push(format!("the report has no figure `{figure}` for {}", function())),
                }
            }
        }
        violations
    }

    fn nothing_covered(&self, report: &[Usage]) -> String {
        let Some(kernel) = &self.kernel else {
            return "the report has no kernel to hold to the budget".to_owned();
        };
        match spelling::nearest(kernel, report.iter().map(|usage| &usage.function)) {
            Some(nearest) => format!(
                "the report has no kernel `{kernel}`; did you mean {}?",
                names::describe(nearest)
            ),
            None => format!("the report has no kernel `{kernel}`"),
        }
    }
}

impl FigureLimit {
    fn parse(text: &str) -> Result<Self, BudgetError> {
        let malformed = || BudgetError::NotALimit(text.trim().to_owned());
        let sign_start = text.find(['<', '>', '=']).ok_or_else(malformed)?;
        let (name, rest) = text.split_at(sign_start);
        let comparison = COMPARISONS
            .into_iter()
            .find(|(sign, _)| rest.starts_with(sign))
            .ok_or_else(malformed)?;
        let name = name.trim();
        let bound = rest[comparison.0.len()..].trim();
        if name.is_empty() {
            return Err(malformed());
        }
        let figure = spelling::nearest(name, FIGURES).ok_or_else(malformed)?;
        if figure != name {
            return Err(BudgetError::UnknownFigure {
                figure: name.to_owned(),
                nearest: figure,
            });
        }
        Ok(Self {
            figure,
            comparison,
            bound: bound.parse().map_err(|_| BudgetError::NotANumber(bound.to_owned()))?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn violations(budget: &str) -> Vec<String> {
        let usage = |function: &str, is_kernel, figures: &[_]| Usage {
            function: function.to_owned(),
            is_kernel,
            figures: figures.iter().copied().collect(),
        };
        let report = [
            usage("_ZN2ns1kEv", true, &[("registers", 32), ("spills", 0)]),
            usage("helper", false, &[("spills", 8)]),
        ];
        Budget::parse(budget).unwrap().check(&report)
    }

    #[test]
    fn each_comparison_holds_up_to_its_bound() {
        assert!(
            violations("registers<=32, registers>=32, registers=32, registers==32, registers<33, registers>31")
                .is_empty()
        );
        assert_eq!(
            violations("registers<=31, registers>=33, registers=31, registers<32, registers>32").len(),
            5
        );
    }

    #[test]
    fn a_function_of_no_kernel_counts_unless_a_kernel_is_named() {
        assert_eq!(
            violations("spills = 0"),
            ["`helper` has spills = 8, against a budget of spills = 0"]
        );
        assert!(violations("ns::k: spills = 0").is_empty());
    }

    #[test]
    fn what_the_report_lacks_is_a_violation() {
        for budget in ["k: sgprs <= 9", "helper: registers <= 9", "other: spills = 0"] {
            assert_eq!(violations(budget).len(), 1, "{budget}");
        }
        assert_eq!(Budget::parse("spills = 0").unwrap().check(&[]).len(), 1);
    }

    #[test]
    fn malformed_budgets_are_refused() {
        for budget in [
            "",
            "k:",
            ": spills = 0",
            "spills",
            "spills = -1",
            "spills = 0,",
            "= 1",
            "spills =< 1",
        ] {
            assert!(Budget::parse(budget).is_err(), "{budget}");
        }
        let error = Budget::parse("regsiters <= 3").unwrap_err();
        assert_eq!(
            error.to_string(),
            "unknown figure `regsiters`; did you mean `registers`?"
        );
    }
}
