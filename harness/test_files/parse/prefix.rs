//! The check prefixes of a MATRIX test: `CHECK`, an output, axis values, a suffix.

use std::collections::HashSet;

use super::limits::{self, Limit};
use super::table::DirectiveTable;
use super::target::Target;
use crate::engines::matcher::{Kind, SUFFIXES};
use crate::ground::comment::starts_comment;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::ground::spelling::nearest;
use crate::test_files::config::{Backend, Settings};

/// The output of a prefix that names none.
pub const DEFAULT_OUTPUT: &str = "IR";

#[derive(Clone, Debug)]
pub struct Prefix {
    /// As written, without its suffix.
    pub name: String,
    pub output: String,
    pub limits: Vec<Limit>,
    /// Where it is first used.
    pub span: Span,
}

/// The prefixes that the table's checks use, in the order of their first use.
pub(super) fn of_checks(
    file: Text,
    table: &DirectiveTable,
    targets: &[Target],
    settings: &Settings,
) -> Result<Vec<Prefix>, Diagnostic> {
    let backends = backends(targets, settings);
    let mut seen = HashSet::new();
    let mut prefixes = Vec::new();
    for entry in table.entries().iter().filter(|entry| entry.keyword().is_none()) {
        let located = |error: Diagnostic| error.at(file, entry.name.clone(), "");
        let written = String::from_utf8_lossy(&file.bytes[entry.name.clone()]);
        // Lint has the better message for `CHECK_NEXT:`.
        if written.starts_with("CHECK_") {
            continue;
        }
        if written.ends_with("-NEVER") && !starts_comment(file.bytes, entry.name.start) {
            return Err(located(Diagnostic::new("a -NEVER directive must start its comment")));
        }
        let name = without_suffix(&written);
        if seen.insert(name.to_owned()) {
            let suffix = &written[name.len()..];
            prefixes.push(Prefix::parse(name, suffix, entry.name.clone(), &backends).map_err(located)?);
        }
    }
    Ok(prefixes)
}

/// The test's own come first, so that they decide what a word means.
pub(super) fn backends<'a>(targets: &'a [Target], settings: &'a Settings) -> Vec<&'a Backend> {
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
    Kind::strip_suffix(written)
}

/// The suffixes as words: `NEXT`, `COUNT` and the rest.
fn suffix_words() -> impl Iterator<Item = &'static str> {
    SUFFIXES.into_iter().map(|suffix| suffix.trim_matches('-'))
}

/// The directive meant by one whose parts are in the wrong order or form. Dropping the part would weaken the check.
///
/// `CHECK-NEXT-PTX` is `CHECK-PTX-NEXT`, `CHECK-3` is `CHECK-COUNT-3`, and `CHECK-LITERAL` is `CHECK{LITERAL}`.
pub fn rearranged(written: &str) -> Option<String> {
    let mut words = written.split('-').peekable();
    let mut prefix = words.next()?.to_owned();
    let mut suffixes = Vec::new();
    let mut modifier = "";
    while let Some(word) = words.next() {
        let is_count = |word: &&str| word.parse::<u32>().is_ok();
        if word == "LITERAL" {
            modifier = "{LITERAL}";
        } else if word == "COUNT" {
            suffixes.push(format!("-COUNT-{}", words.next_if(is_count)?));
        } else if suffix_words().any(|suffix| suffix == word) {
            suffixes.push(format!("-{word}"));
        } else if looks_like_a_count(word) && words.peek().is_none() && suffixes.is_empty() {
            suffixes.push(format!("-COUNT-{word}"));
        } else {
            prefix = format!("{prefix}-{word}");
        }
    }
    let meant = format!("{prefix}{}{modifier}", suffixes.concat());
    (suffixes.len() <= 1 && meant != written).then_some(meant)
}

/// `3`. But `64` is more likely a width, and `02` is `O2` with a zero for the letter.
fn looks_like_a_count(word: &str) -> bool {
    !word.starts_with('0') && matches!(word.parse(), Ok(2..32_u32))
}

/// The error for `word`, a part of the prefix `name` that is no limit.
fn not_a_limit(word: &str, name: &str, suffix: &str, backends: &[&Backend]) -> Diagnostic {
    let outputs = || backends.iter().flat_map(|backend| &backend.outputs);
    if outputs().any(|output| output == word) {
        return Diagnostic::new(format!(
            "the output `{word}` must come straight after `CHECK`, and only once"
        ));
    }
    let is_suffix = suffix_words().any(|known| known == word);
    let error = Diagnostic::new(match word {
        "COUNT" => "COUNT needs a number, and must come last, as in `CHECK-COUNT-2`".into(),
        _ if is_suffix => format!("the suffix `{word}` must come last, and only one is allowed"),
        _ => format!("`{word}` is no output, axis value or suffix"),
    });
    let is_misplaced = is_suffix || word == "LITERAL" || word.parse::<u32>().is_ok();
    if is_misplaced && let Some(meant) = rearranged(&format!("{name}{suffix}")) {
        return error.help(format!("did you mean `{meant}`?"));
    }
    if is_suffix {
        return error;
    }
    let limits = outputs().cloned().chain(limits::value_words(backends));
    let meant = nearest(word, suffix_words().map(String::from).chain(limits)).unwrap_or_default();
    error.help(respelt(name, word, &meant, suffix))
}

/// The error for a prefix such as `CHECK-SPIRV`, which could mean the backend's IR or its last output.
fn backend_without_output(backend: &Backend, name: &str, suffix: &str) -> Diagnostic {
    let word = backend.name.to_uppercase();
    let last = backend.outputs.last().map_or(DEFAULT_OUTPUT, String::as_str);
    let for_ir = name.replacen("CHECK", "CHECK-IR", 1);
    Diagnostic::new(format!("a prefix must name an output before the backend `{word}`"))
        .help(respelt(name, &word, last, suffix))
        .help(format!("for this backend's LLVM IR, write `{for_ir}{suffix}`"))
}

fn respelt(name: &str, old: &str, new: &str, suffix: &str) -> String {
    let name = name.replacen(&format!("-{old}"), &format!("-{new}"), 1);
    format!("did you mean `{name}{suffix}`?")
}

impl Prefix {
    fn parse(name: &str, suffix: &str, span: Span, backends: &[&Backend]) -> Result<Self, Diagnostic> {
        let outputs = || backends.iter().flat_map(|backend| &backend.outputs);
        let mut words = name.split('-').skip(1).peekable();
        let output = words.next_if(|word| outputs().any(|output| output == word));
        let mut limits = Vec::new();
        for word in words {
            let backend = backends.iter().find(|backend| backend.name.to_uppercase() == word);
            if let Some(backend) = backend
                && output.is_none()
            {
                return Err(backend_without_output(backend, name, suffix));
            }
            match Limit::parse(word, backends)? {
                Some(limit) => limits.push(limit),
                None => return Err(not_a_limit(word, name, suffix, backends)),
            }
        }
        Ok(Self {
            name: name.to_owned(),
            output: output.unwrap_or(DEFAULT_OUTPUT).to_owned(),
            limits,
            span,
        })
    }

    /// Where it is first used, without the suffix.
    pub fn name_span(&self) -> Span {
        self.span.start..self.span.start + self.name.len()
    }

    /// Whether it is on in a cell of `backend` with these values.
    pub fn applies(&self, backend: &Backend, values: &[(String, String)], llvm: Option<u32>) -> bool {
        backend.outputs.contains(&self.output) && limits::all_hold(&self.limits, backend, values, llvm)
    }
}
