//! Limits on what a kernel uses, such as `registers <= 32, count(bar.sync) = 2`.
//!
//! `syntax` reads them, and `counts` holds those on instructions against the code. The rest are held here against a
//! tool's report. `measure` gives the same figures to reports, and `audit` takes many budgets at once.

mod audit;
mod counts;
mod measure;
mod syntax;

use std::collections::BTreeMap;

use serde::Serialize;

use self::audit::Covered;
pub use self::audit::check_budgets;
pub use self::measure::{FunctionFigures, measure};
pub use self::syntax::BudgetError;
use super::amdgpu;
use super::module::{Format, Module};
use super::names;
use super::rules::CountedOpcode;
use crate::ground::spelling;

/// A function that is no kernel has these figures, and no other.
const FUNCTION_FIGURES: [&str; 4] = ["stack", "spills", "spill-stores", "spill-loads"];

type LimitSign = (&'static str, fn(&u64, &u64) -> bool);

/// `<=` comes before `<`, and so on, because the first sign that fits is taken.
const COMPARISONS: [LimitSign; 6] = [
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
    /// The figure as it is written.
    name: String,
    figure: Figure,
    comparison: LimitSign,
    bound: u64,
}

#[derive(Clone, Debug)]
enum Figure {
    Reported,
    Instructions,
    /// The instructions that have any of these opcodes.
    Count(Vec<CountedOpcode>),
}

/// A way in which a budget does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    pub message: String,
    /// The budget is at fault and not the code: it names no kernel that is there, or no opcode that could be.
    pub is_mistake: bool,
}

impl Breach {
    fn new(message: String) -> Self {
        Self {
            message,
            is_mistake: false,
        }
    }

    fn mistake(message: String) -> Self {
        Self {
            message,
            is_mistake: true,
        }
    }
}

impl Budget {
    /// Whether it limits a figure of `Module::usage`, which for PTX only ptxas can give.
    pub fn needs_report(&self) -> bool {
        self.reported_limits().next().is_some()
    }

    /// Whether one of `budgets` limits a figure that the module has, or has right, only after [`Module::disassemble`].
    /// They are asked together, since telling whether assembly has inline code takes a search of all its text.
    pub fn any_needs_disassembly<'a>(budgets: impl Iterator<Item = &'a Self>, module: &Module) -> bool {
        let mut limits = budgets.flat_map(|budget| &budget.limits);
        if module.format != Format::AmdgpuCodeObject {
            let has_count = limits.any(|limit| matches!(limit.figure, Figure::Count(_)));
            return has_count && amdgpu::has_unassembled_code(module);
        }
        let lacks_stack = module.usage.iter().any(|usage| !usage.figures.contains_key("stack"));
        let needs_code = |limit: &FigureLimit| match limit.figure {
            Figure::Reported => limit.name == "stack" && lacks_stack,
            Figure::Instructions | Figure::Count(_) => true,
        };
        limits.any(needs_code)
    }

    /// Whether the module has a kernel that it limits, or the function that it names.
    pub(super) fn applies_to(&self, module: &Module) -> bool {
        let is_named = |function| self.kernel.is_some() && self.covers(function);
        module.kernels.iter().any(|kernel| self.covers(&kernel.name)) || module.tally.function_names().any(is_named)
    }

    fn reported_limits(&self) -> impl Iterator<Item = &FigureLimit> {
        self.limits
            .iter()
            .filter(|limit| matches!(limit.figure, Figure::Reported))
    }

    fn covers(&self, function: &str) -> bool {
        let Some(name) = &self.kernel else { return true };
        // A demangler writes one blank after each comma.
        let spaced = name.split(',').map(str::trim).collect::<Vec<_>>().join(", ");
        names::answers_to(function, &spaced)
    }

    fn check_report(&self, module: &Module, covered: &Covered) -> Vec<Breach> {
        let covered = &covered.usage;
        if covered.is_empty() && self.needs_report() {
            let functions = module.usage.iter().map(|usage| usage.function.as_str());
            return vec![self.nothing_covered("report", functions)];
        }
        let has_kernel = covered.iter().any(|usage| usage.is_kernel);
        let mut breaches = Vec::new();
        for limit in self.reported_limits() {
            let figure = limit.name.as_str();
            let is_for_kernels = has_kernel && !FUNCTION_FIGURES.contains(&figure);
            for usage in covered {
                match usage.figures.get(figure) {
                    Some(&value) => breaches.extend(limit.breach(&usage.function, value)),
                    None if is_for_kernels && !usage.is_kernel => {}
                    None => breaches.push(lacking(figure, usage, module.format)),
                }
            }
        }
        breaches
    }

    /// `place` is where `functions` are listed.
    fn nothing_covered<'a>(&self, place: &str, functions: impl Iterator<Item = &'a str>) -> Breach {
        let Some(kernel) = &self.kernel else {
            return Breach::mistake(format!("the {place} has no kernel to hold to the budget"));
        };
        Breach::mistake(match spelling::nearest(kernel, functions) {
            Some(nearest) => format!(
                "the {place} has no kernel `{kernel}`; did you mean {}?",
                names::describe(nearest)
            ),
            None => format!("the {place} has no kernel `{kernel}`"),
        })
    }
}

fn lacking(figure: &str, usage: &Usage, format: Format) -> Breach {
    let function = names::describe(&usage.function);
    let reason = match figure {
        "stack" if matches!(format, Format::AmdgpuAssembly | Format::AmdgpuCodeObject) => {
            ": it is unknown with recursion, `alloca`, a call to code that cannot be told, or a size that LLVM assumed"
        }
        _ if format != Format::Ptx => "",
        "stack" => ": it is unknown with recursion or `alloca`, and with calls that are yet to be linked",
        _ if FUNCTION_FIGURES.contains(&figure) => ": it is unknown with a call to code that is not in the module",
        "registers" | "barriers" | "shared" | "constant"
            if usage.is_kernel && !usage.figures.contains_key("constant") =>
        {
            ": in relocatable code, the linker settles it"
        }
        _ => "",
    };
    Breach::new(format!("the report has no figure `{figure}` for {function}{reason}"))
}

impl FigureLimit {
    fn breach(&self, function: &str, value: u64) -> Option<Breach> {
        let Self { name, bound, .. } = self;
        let (sign, holds) = self.comparison;
        if holds(&value, bound) {
            return None;
        }
        let function = names::describe(function);
        Some(Breach::new(format!(
            "{function} has {name} = {value}, against a budget of {name} {sign} {bound}"
        )))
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
        let mut module = Module::new(Format::Ptx);
        module.usage = vec![
            usage("_ZN2ns1kEv", true, &[("registers", 32), ("spills", 0)]),
            usage("helper", false, &[("spills", 8)]),
        ];
        let breaches = check_budgets(&[&Budget::parse(budget).unwrap()], &module, true).concat();
        breaches.into_iter().map(|breach| breach.message).collect()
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
        assert_eq!(
            check_budgets(
                &[&Budget::parse("spills = 0").unwrap()],
                &Module::new(Format::Ptx),
                true
            )
            .concat()
            .len(),
            1
        );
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
            "count = 0",
            "count() = 0",
            "count(ld,) = 0",
            "count(ld = 0",
            "count(ld) x = 0",
            "count(bar.sync 0) = 0",
            "count(bar.snyc) = 0",
            "cuont(ld) = 0",
            "instructions(ld) = 0",
            "k:: spills = 0",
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
