//! Reads `[KERNEL:] FIGURE <= N, ...`.

use super::{Budget, COMPARISONS, Figure, FigureLimit};
use crate::engines::inspect::rules::CountedOpcode;
use crate::ground::spelling;

/// Every figure that some report has.
const REPORTED: [&str; 11] = [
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
    #[error("expected opcodes in parentheses, such as `count(bar.sync)`, found `{0}`")]
    NotACount(String),
    #[error("{0}")]
    BadOpcode(String),
}

impl Budget {
    pub fn parse(text: &str) -> Result<Self, BudgetError> {
        let is_lone = |&at: &usize| !text[..at].ends_with(':') && !text[at + 1..].starts_with(':');
        let colon = outside_parentheses(text, ':').into_iter().find(is_lone);
        let (kernel, limits) = match colon {
            Some(at) if text[..at].trim().is_empty() => return Err(BudgetError::NoKernel),
            Some(at) => (Some(text[..at].trim().to_owned()), &text[at + 1..]),
            None => (None, text),
        };
        let mut budget = Self {
            kernel,
            limits: Vec::new(),
        };
        let mut start = 0;
        for end in outside_parentheses(limits, ',').into_iter().chain([limits.len()]) {
            budget.limits.push(limit(&limits[start..end])?);
            start = end + 1;
        }
        Ok(budget)
    }
}

/// The offsets of `wanted`.
fn outside_parentheses(text: &str, wanted: char) -> Vec<usize> {
    let mut depth = 0usize;
    let mut offsets = Vec::new();
    for (at, letter) in text.char_indices() {
        match letter {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ if letter == wanted && depth == 0 => offsets.push(at),
            _ => {}
        }
    }
    offsets
}

fn limit(text: &str) -> Result<FigureLimit, BudgetError> {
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
    Ok(FigureLimit {
        name: name.to_owned(),
        figure: figure(name)?,
        comparison,
        bound: bound.parse().map_err(|_| BudgetError::NotANumber(bound.to_owned()))?,
    })
}

fn figure(name: &str) -> Result<Figure, BudgetError> {
    let word = name.split('(').next().unwrap_or(name).trim_end();
    if word == "count" {
        return opcodes(name).map(Figure::Count);
    }
    if name == "instructions" {
        return Ok(Figure::Instructions);
    }
    if REPORTED.contains(&name) {
        return Ok(Figure::Reported);
    }
    let nearest = if word == name {
        spelling::nearest(name, REPORTED.into_iter().chain(["instructions"]))
    } else {
        None
    };
    Err(BudgetError::UnknownFigure {
        figure: name.to_owned(),
        nearest: nearest.unwrap_or("count(...)"),
    })
}

/// `count` is spelt like `count(ld.local, st.local)`.
fn opcodes(count: &str) -> Result<Vec<CountedOpcode>, BudgetError> {
    let malformed = || BudgetError::NotACount(count.to_owned());
    let (_, rest) = count.split_once('(').ok_or_else(malformed)?;
    let list = rest.strip_suffix(')').ok_or_else(malformed)?;
    let mut opcodes = Vec::new();
    for text in list.split(',').map(str::trim) {
        if text.is_empty() {
            return Err(malformed());
        }
        opcodes.push(CountedOpcode::parse(text).map_err(BudgetError::BadOpcode)?);
    }
    Ok(opcodes)
}
