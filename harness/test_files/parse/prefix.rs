//! The check prefixes of a MATRIX test: `CHECK`, an output, axis values, a suffix.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::matrix::Target;
use crate::ground::comment::starts_comment;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::test_files::config::{Backend, Settings};

const SUFFIXES: [&str; 7] = ["NEXT", "SAME", "EMPTY", "NOT", "DAG", "LABEL", "NEVER"];

/// The output of a prefix that names none.
pub const DEFAULT_OUTPUT: &str = "IR";

/// A directive or a FileCheck comment, with the rest of its line.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m-u)(?:^|[^\w-])(?:COM:|(CHECK(?:-[\w-]*)?)(?:\{[^}\n]*\})?:).*").expect("a valid pattern")
});

#[derive(Clone, Debug)]
pub struct Prefix {
    /// As written, without its suffix.
    pub name: String,
    pub output: String,
    /// Values of one axis are alternatives. Everything else must all hold.
    pub limits: Vec<Limit>,
    /// Where it is first used.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Limit {
    Value { axis: String, value: String },
    FromLlvm(u32),
    BeforeLlvm(u32),
}

pub(super) fn scan(file: Text, targets: &[Target], settings: &Settings) -> Result<Vec<Prefix>, Diagnostic> {
    let backends = backends(targets, settings);
    let mut seen = HashSet::new();
    let mut prefixes = Vec::new();
    for word in DIRECTIVE.captures_iter(file.bytes).filter_map(|found| found.get(1)) {
        let written = String::from_utf8_lossy(word.as_bytes());
        if written.ends_with("-NEVER") && !starts_comment(file.bytes, word.start()) {
            return Err(Diagnostic::new("a -NEVER directive must start its comment").at(file, word.range(), ""));
        }
        let name = without_suffix(&written);
        if seen.insert(name.to_owned()) {
            let located = |error: Diagnostic| error.at(file, word.range(), "");
            prefixes.push(Prefix::parse(name, &written[name.len()..], word.range(), &backends).map_err(located)?);
        }
    }
    Ok(prefixes)
}

/// The test's own come first, so that they decide what a word means.
fn backends<'a>(targets: &'a [Target], settings: &'a Settings) -> Vec<&'a Backend> {
    targets
        .iter()
        .map(|target| &target.backend)
        .chain(settings.backends().values())
        .map(|it| &**it)
        .collect()
}

/// Whether `written`, which starts with `CHECK`, would be a directive before a colon.
pub fn is_valid(written: &str, targets: &[Target], settings: &Settings) -> bool {
    Prefix::parse(without_suffix(written), "", 0..0, &backends(targets, settings)).is_ok()
}

pub fn without_suffix(written: &str) -> &str {
    match written.rsplit_once('-') {
        Some((name, suffix)) if SUFFIXES.contains(&suffix) => name,
        Some((counted, count)) if count.bytes().all(|byte| byte.is_ascii_digit()) => {
            counted.strip_suffix("-COUNT").unwrap_or(written)
        }
        _ => written,
    }
}

impl Prefix {
    fn parse(name: &str, suffix: &str, span: Span, backends: &[&Backend]) -> Result<Self, Diagnostic> {
        let outputs = || backends.iter().flat_map(|backend| &backend.outputs);
        let mut words = name.split('-').skip(1).peekable();
        let output = words.next_if(|word| outputs().any(|output| output == word));
        let mut limits = Vec::new();
        for word in words {
            let respelt = |new: &str| {
                format!(
                    "did you mean `{}{suffix}`?",
                    name.replacen(&format!("-{word}"), &format!("-{new}"), 1)
                )
            };
            let error = |title: String| Err(Diagnostic::new(title));
            if let Some(backend) = backends
                .iter()
                .find(|backend| backend.name.to_uppercase() == word && output.is_none())
            {
                let title = format!("a prefix must name an output before the backend `{word}`");
                let last = backend.outputs.last().map_or(DEFAULT_OUTPUT, String::as_str);
                let for_ir = format!(
                    "for this backend's LLVM IR, write `{}{suffix}`",
                    name.replacen("CHECK", "CHECK-IR", 1)
                );
                return Err(Diagnostic::new(title).help(respelt(last)).help(for_ir));
            } else if let Some(limit) = Limit::parse(word, backends) {
                limits.push(limit);
            } else if outputs().any(|output| output == word) {
                return error(format!(
                    "the output `{word}` must come straight after `CHECK`, and only once"
                ));
            } else if SUFFIXES.contains(&word) {
                return error(format!("the suffix `{word}` must come last, and only one is allowed"));
            } else if word == "COUNT" {
                return error("COUNT needs a number, and must come last, as in `CHECK-COUNT-2`".into());
            } else {
                let values = backends
                    .iter()
                    .flat_map(|backend| &backend.axes)
                    .flat_map(|axis| &axis.values);
                let valid = SUFFIXES
                    .map(String::from)
                    .into_iter()
                    .chain(outputs().chain(values).map(|it| it.to_uppercase()));
                let nearest = crate::ground::spelling::nearest(word, valid.chain(["COUNT".into()])).unwrap_or_default();
                return Err(
                    Diagnostic::new(format!("`{word}` is no output, axis value or suffix")).help(respelt(&nearest))
                );
            }
        }
        Ok(Self {
            name: name.to_owned(),
            output: output.unwrap_or(DEFAULT_OUTPUT).to_owned(),
            limits,
            span,
        })
    }

    /// Whether it is on in a cell of `backend` with these values. An unknown LLVM version meets any limit on it.
    pub fn applies(&self, backend: &Backend, values: &[(String, String)], llvm: Option<u32>) -> bool {
        let holds = |limit: &Limit| match limit {
            Limit::Value { axis, value } if axis == "backend" => *value == backend.name,
            Limit::Value { axis, value } if axis == "llvm" => llvm.is_none_or(|llvm| *value == llvm.to_string()),
            Limit::Value { axis, value } => values.iter().any(|held| held.0 == *axis && held.1 == *value),
            Limit::FromLlvm(first) => llvm.is_none_or(|llvm| llvm >= *first),
            Limit::BeforeLlvm(end) => llvm.is_none_or(|llvm| llvm < *end),
        };
        let is_met =
            |limit: &Limit| holds(limit) || self.limits.iter().any(|other| other.shares_axis(limit) && holds(other));
        backend.outputs.contains(&self.output) && self.limits.iter().all(is_met)
    }
}

impl Limit {
    fn parse(word: &str, backends: &[&Backend]) -> Option<Self> {
        let version = |start: &str| word.strip_prefix(start)?.parse::<u32>().ok();
        let value = |axis: &str, value: &str| Self::Value {
            axis: axis.to_owned(),
            value: value.to_owned(),
        };
        let of_backend = |backend: &&Backend| {
            let values = backend
                .axes
                .iter()
                .flat_map(|axis| axis.values.iter().map(|it| (axis.name.as_str(), it)));
            let (axis, found) = values
                .chain([("backend", &backend.name)])
                .find(|(_, it)| it.to_uppercase() == word)?;
            Some(value(axis, found))
        };
        (version("LLVM").map(|major| value("llvm", &major.to_string())))
            .or_else(|| version("FROM_LLVM").map(Self::FromLlvm))
            .or_else(|| version("BEFORE_LLVM").map(Self::BeforeLlvm))
            .or_else(|| backends.iter().find_map(of_backend))
    }

    fn shares_axis(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Value { axis, .. }, Self::Value { axis: other, .. }) if axis == other)
    }
}
