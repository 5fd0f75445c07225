//! Whether a condition could hold in any cell on any machine. In doubt it could.
//!
//! May depend on `backend` and `ground`.

use super::Backend;
use crate::ground::condition::Condition;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::feature_names::{holds_in_version, spells, version_in};

/// Every choice of answers is tried, which doubles with each feature.
const FEATURE_LIMIT: usize = 12;

pub fn contradiction() -> Diagnostic {
    Diagnostic::new("this condition can never hold")
        .note("a cell has one language, one LLVM and one value of each axis")
}

pub fn can_hold(condition: &Condition, backend: Option<&Backend>) -> bool {
    let mut names = condition.names();
    names.sort_unstable();
    names.dedup();
    if names.len() > FEATURE_LIMIT {
        return true;
    }
    (0..1_u32 << names.len()).any(|choice| {
        let mut held = Vec::new();
        for (bit, name) in names.iter().enumerate() {
            if choice & (1 << bit) != 0 {
                held.push(*name);
            }
        }
        condition.decide(&|name| Some(held.contains(&name))) != Some(false)
            && fits_one_llvm(&names, &held)
            && backend.is_none_or(|backend| fits_one_cell(backend, &held))
    })
}

/// Whether some version has the `llvm19` and `llvm19+` features that are `held`, and no other of `names`.
fn fits_one_llvm(names: &[&str], held: &[&str]) -> bool {
    let agrees = |llvm: u32| {
        let agrees_on = |name: &&str| holds_in_version(name, llvm).is_none_or(|holds| holds == held.contains(name));
        names.iter().all(agrees_on)
    };
    let mut bounds = names.iter().filter_map(|name| version_in(name));
    agrees(0) || bounds.any(|version| agrees(version) || agrees(version.saturating_add(1)))
}

fn fits_one_cell(backend: &Backend, held: &[&str]) -> bool {
    let languages = held
        .iter()
        .filter(|name| backend.languages.iter().any(|language| language == *name));
    if languages.count() > 1 {
        return false;
    }
    backend.axes.iter().all(|axis| {
        let is_held = |value: &&String| held.iter().any(|name| spells(name, &axis.name, value));
        axis.values.iter().filter(is_held).count() <= 1
    })
}
