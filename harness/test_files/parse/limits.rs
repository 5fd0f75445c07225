//! The words that limit a prefix or a keyword to some cells: `SM_80`, `NVCC`, `FROM_LLVM19`.

use crate::engines::matcher::SUFFIXES;
use crate::ground::condition::Condition;
use crate::ground::diagnostic::Diagnostic;
use crate::test_files::config::{Axis, Backend};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Limit {
    Value { axis: String, value: String },
    FromLlvm(u32),
    BeforeLlvm(u32),
}

impl Limit {
    /// `None` if the word is no limit. The first of `backends` that knows it decides what it means.
    pub(super) fn parse(word: &str, backends: &[&Backend]) -> Result<Option<Self>, Diagnostic> {
        let version = |start: &str| word.strip_prefix(start)?.parse::<u32>().ok();
        if let Some(major) = version("LLVM") {
            return Ok(Some(Self::value("llvm", &major.to_string())));
        }
        if let Some(first) = version("FROM_LLVM") {
            return Ok(Some(Self::FromLlvm(first)));
        }
        if let Some(end) = version("BEFORE_LLVM") {
            return Ok(Some(Self::BeforeLlvm(end)));
        }
        for backend in backends {
            if backend.name.to_uppercase() == word {
                return Ok(Some(Self::value("backend", &backend.name)));
            }
            if let Some(limit) = Self::of_axes(word, &backend.axes)? {
                return Ok(Some(limit));
            }
        }
        Ok(None)
    }

    /// `N_16` always names a value of a test's own axis. `16` does so only if no other axis has that value.
    fn of_axes(word: &str, axes: &[Axis]) -> Result<Option<Self>, Diagnostic> {
        let mut owners = Vec::new();
        for axis in axes {
            for value in &axis.values {
                if axis.is_of_test && qualified(&axis.name, value) == word {
                    return Ok(Some(Self::value(&axis.name, value)));
                }
                if value.to_uppercase() == word {
                    owners.push((axis, value));
                }
            }
        }
        match owners[..] {
            [(first, one), (second, other), ..] if first.is_of_test => {
                let title = format!("`{word}` is a value of both `{}` and `{}`", first.name, second.name);
                let (one, other) = (qualified(&first.name, one), qualified(&second.name, other));
                Err(Diagnostic::new(title).help(format!("write `{one}` or `{other}`")))
            }
            [(axis, value), ..] => Ok(Some(Self::value(&axis.name, value))),
            [] => Ok(None),
        }
    }

    fn value(axis: &str, value: &str) -> Self {
        Self::Value {
            axis: axis.to_owned(),
            value: value.to_owned(),
        }
    }

    fn holds(&self, backend: &Backend, values: &[(String, String)], llvm: Option<u32>) -> bool {
        let version_fits = |fits: &dyn Fn(u32) -> bool| backend.uses_llvm() && llvm.is_none_or(fits);
        match self {
            Self::Value { axis, value } if axis == "backend" => *value == backend.name,
            Self::Value { axis, value } if axis == "llvm" => version_fits(&|llvm| *value == llvm.to_string()),
            Self::Value { axis, value } => values.iter().any(|held| held.0 == *axis && held.1 == *value),
            Self::FromLlvm(first) => version_fits(&|llvm| llvm >= *first),
            Self::BeforeLlvm(end) => version_fits(&|llvm| llvm < *end),
        }
    }

    fn shares_axis(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Value { axis, .. }, Self::Value { axis: other, .. }) if axis == other)
    }

    fn condition(&self) -> Condition {
        let from = |version: &u32| Condition::Feature(format!("llvm{version}+"));
        match self {
            Self::Value { axis, value } => Condition::Feature(format!("{axis}={value}")),
            Self::FromLlvm(first) => from(first),
            Self::BeforeLlvm(end) => Condition::All(vec![from(&1), Condition::Not(Box::new(from(end)))]),
        }
    }

    /// The version of LLVM at which its answer may change.
    pub fn version(&self) -> Option<u32> {
        match self {
            Self::Value { axis, value } if axis == "llvm" => value.parse().ok(),
            Self::Value { .. } => None,
            Self::FromLlvm(bound) | Self::BeforeLlvm(bound) => Some(*bound),
        }
    }
}

/// Values of one axis are alternatives, and everything else must hold. An unknown LLVM version meets any limit on it.
pub fn all_hold(limits: &[Limit], backend: &Backend, values: &[(String, String)], llvm: Option<u32>) -> bool {
    let holds = |limit: &Limit| limit.holds(backend, values, llvm);
    let is_met = |limit: &Limit| holds(limit) || limits.iter().any(|other| other.shares_axis(limit) && holds(other));
    limits.iter().all(is_met)
}

/// What [`all_hold`] says, in terms of features.
pub(super) fn as_condition(limits: &[Limit]) -> Condition {
    let mut all = Vec::new();
    for limit in limits {
        let alternatives = limits
            .iter()
            .filter(|other| *other == limit || other.shares_axis(limit));
        all.push(Condition::Any(alternatives.map(Limit::condition).collect()));
    }
    Condition::All(all)
}

fn qualified(axis: &str, value: &str) -> String {
    format!("{axis}_{value}").to_uppercase()
}

/// The shortest word that limits a prefix to this value, and to nothing else.
pub fn word_for(backend: &Backend, axis: &str, value: &str) -> String {
    let word = value.to_uppercase();
    if !backend.axes.iter().any(|known| known.name == axis && known.is_of_test) {
        return word;
    }
    let is_suffix = SUFFIXES.iter().any(|suffix| suffix.trim_matches('-') == word);
    let is_taken = is_suffix || backend.outputs.contains(&word) || word.starts_with(|c: char| c.is_ascii_digit());
    match Limit::parse(&word, &[backend]) {
        Ok(Some(limit)) if !is_taken && limit == Limit::value(axis, value) => word,
        _ => qualified(axis, value),
    }
}

/// The word of each value of each axis.
pub fn value_words(backends: &[&Backend]) -> Vec<String> {
    let mut words = Vec::new();
    for backend in backends {
        for axis in &backend.axes {
            words.extend(axis.values.iter().map(|value| word_for(backend, &axis.name, value)));
        }
    }
    words
}
