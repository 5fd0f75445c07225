//! What is compared: two toolchains, or two values of an axis.

use std::collections::BTreeMap;

use crate::engines::toolchain;
use crate::ground::coordinates::value_of;
use crate::ground::diagnostic::Diagnostic;
use crate::plan::{Case, Cell};
use crate::report::comparison::Sides;

const TOOLCHAIN_AXIS: &str = "llvm";

pub struct Contrast {
    pub axis: String,
    values: Sides<String>,
    /// The values are labels of toolchains, and not values that `--axis` gave.
    is_by_label: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
    /// It is about the whole file.
    Both,
}

impl Contrast {
    /// `toolchains` are the values of `--llvm`, and `by` is the axis that the user chose.
    pub fn choose(
        toolchains: &[String],
        axes: &BTreeMap<String, Vec<String>>,
        by: Option<&str>,
    ) -> Result<Self, Diagnostic> {
        let mut candidates = Vec::new();
        for (axis, values) in axes {
            if let [before, after] = values.as_slice() {
                candidates.push(Self::new(axis, before, after, false));
            }
        }
        if let [before, after] = toolchains
            && !axes.contains_key(TOOLCHAIN_AXIS)
        {
            candidates.push(Self::new(TOOLCHAIN_AXIS, &label_of(before)?, &label_of(after)?, true));
        }
        candidates.retain(|candidate| by.is_none_or(|axis| axis == candidate.axis));
        if candidates.len() > 1 {
            let names: Vec<_> = candidates.iter().map(|candidate| candidate.axis.as_str()).collect();
            let error = Diagnostic::new(format!("more than one axis has two values: {}", names.join(", ")));
            return Err(error.help(format!("say which to compare, as in `--by {}`", names[0])));
        }
        let Some(contrast) = candidates.pop() else {
            let title = match by {
                Some(axis) => format!("`--by {axis}` needs exactly two values of that axis"),
                None => "compare needs exactly two toolchains, or two values of an axis".to_owned(),
            };
            return Err(Diagnostic::new(title).help("give `--llvm 19 --llvm 22`, or `--axis opt=O1,O3`"));
        };
        if contrast.values.before == contrast.values.after {
            let error = Diagnostic::new(format!("both sides are {}", contrast.names().after));
            return Err(error.help("give two different ones; `--llvm LABEL=BINDIR` names a build"));
        }
        Ok(contrast)
    }

    fn new(axis: &str, before: &str, after: &str, is_by_label: bool) -> Self {
        Self {
            axis: axis.to_owned(),
            values: Sides {
                before: before.to_owned(),
                after: after.to_owned(),
            },
            is_by_label,
        }
    }

    pub fn names(&self) -> Sides<String> {
        if self.is_by_label {
            return self.values.clone();
        }
        self.values.map(|value| format!("{}={value}", self.axis))
    }

    /// `None` for a case that does not have the axis.
    pub fn side_of(&self, case: &Case) -> Option<Side> {
        let spans_cells = case.needs.iter().any(|need| need.cell() != case.name.cell());
        if spans_cells {
            return Some(Side::Both);
        }
        match self.value_in(case) {
            Some(value) if value == self.values.before => Some(Side::Before),
            Some(value) if value == self.values.after => Some(Side::After),
            // A file that cannot be read has no cells, and must not vanish for that.
            _ if case.is_malformed() => Some(Side::Both),
            _ => None,
        }
    }

    fn value_in(&self, case: &Case) -> Option<String> {
        let coordinates = case.cell.coordinates();
        let value = value_of(&coordinates, &self.axis)?;
        if self.is_by_label {
            return Some(case.cell.toolchain().label().to_owned());
        }
        if self.axis == TOOLCHAIN_AXIS {
            return case.cell.llvm_version().map(|major| major.to_string());
        }
        Some(value.to_owned())
    }

    /// Whether they agree in each other axis that both have. Two backends may have different axes.
    pub fn are_partners(&self, one: &Cell, other: &Cell) -> bool {
        let others = other.coordinates();
        let agrees = |(axis, value): &(String, String)| {
            *axis == self.axis || value_of(&others, axis).is_none_or(|other| other == value)
        };
        one.coordinates().iter().all(agrees)
    }
}

fn label_of(spec: &str) -> Result<String, Diagnostic> {
    let named = toolchain::named(&[spec.to_owned()])?;
    Ok(named.iter().map(|toolchain| toolchain.label()).collect())
}
