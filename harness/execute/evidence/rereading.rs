//! A negative pattern that misses only by its spelling. It counts only where the plain reading does match.

use bstr::ByteSlice;

use super::PassedCall;
use super::spellings::{MatchPlace, Rereading, rereadings};
use crate::engines::matcher::{CheckFailure, CheckFailureKind, Checks, Directive, Options};
use crate::ground::diagnostic::{Diagnostic, Span};
use crate::ground::edit;

/// Each trial matches the whole input again.
const MOST_TRIALS: usize = 50;

pub fn find(passed: &PassedCall) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut trials = 0;
    for directive in &passed.directives {
        if !directive.kind.is_negative() || directive.literal {
            continue;
        }
        let Ok(pattern) = passed.pattern_of(directive).to_str() else {
            continue;
        };
        let follows_blank = directive.pattern.start > directive.span.end;
        for rereading in rereadings(pattern, follows_blank) {
            trials += 1;
            if trials > MOST_TRIALS {
                return errors;
            }
            let mut patterns = rereading.patterns.iter();
            if let Some(found) = patterns.find_map(|pattern| try_directive(passed, directive, pattern, &rereading)) {
                let error = error_of(&rereading).at(passed.checks, directive.pattern.clone(), "");
                errors.push(error.at(passed.input(), found, "this is what it was meant to forbid"));
                break;
            }
        }
    }
    for (index, pattern) in passed.call.options.implicit_check_not.iter().enumerate() {
        for rereading in rereadings(&pattern.to_str_lossy(), true) {
            let mut patterns = rereading.patterns.iter();
            if let Some(found) = patterns.find_map(|pattern| try_implicit(passed, index, pattern, &rereading)) {
                let error = error_of(&rereading).at(passed.input(), found, "this is what it was meant to forbid");
                errors.push(error.note(format!("in `--implicit-check-not={}`", pattern.as_bstr())));
                break;
            }
        }
    }
    errors
}

fn error_of(rereading: &Rereading) -> Diagnostic {
    let quoted: Vec<_> = rereading
        .patterns
        .iter()
        .map(|pattern| format!("`{pattern}`"))
        .collect();
    let each = if quoted.len() > 1 {
        ", each as a check of its own"
    } else {
        ""
    };
    Diagnostic::new(format!("this negative pattern misses only because {}", rereading.fault))
        .help(format!("forbid {}{each}", quoted.join(" and ")))
}

/// Where the input has what `directive` would forbid with this pattern.
fn try_directive(passed: &PassedCall, directive: &Directive, pattern: &str, rereading: &Rereading) -> Option<Span> {
    let edited = edit::apply(
        passed.checks.bytes,
        vec![(directive.pattern.clone(), pattern.to_owned())],
    );
    first_forbidden(passed, &edited, &passed.call.options, rereading)
}

fn try_implicit(passed: &PassedCall, index: usize, pattern: &str, rereading: &Rereading) -> Option<Span> {
    let mut options = passed.call.options.clone();
    options.implicit_check_not[index] = pattern.into();
    first_forbidden(passed, passed.checks.bytes, &options, rereading)
}

/// The call passed as it was written, so whatever is forbidden now is so by the one change.
fn first_forbidden(passed: &PassedCall, check_file: &[u8], options: &Options, rereading: &Rereading) -> Option<Span> {
    let verdict = Checks::parse(check_file, options).ok()?.run(passed.input);
    let is_meant = |failure: &&CheckFailure| {
        failure.kind == CheckFailureKind::Forbidden && is_at(rereading.place, passed, &failure.input)
    };
    Some(verdict.failures.iter().find(is_meant)?.input.clone())
}

fn is_at(place: MatchPlace, passed: &PassedCall, found: &Span) -> bool {
    let input = passed.input();
    let line = input.line_at(found.start);
    let before = &input.bytes[line.start..found.start];
    match place {
        MatchPlace::Anywhere => true,
        MatchPlace::BareWord => {
            let has_quotes = input.bytes[line].find_byteset(b"\"'`").is_some();
            // The clang driver quotes each word of its jobs, and a test of it means those words.
            let is_from_driver = input.bytes.contains_str("\"-cc1");
            let starts_a_word = before.last().is_none_or(u8::is_ascii_whitespace);
            // MLIR quotes an operation in its generic form, which a test may forbid.
            let is_mlir = passed.checks.name.ends_with(".mlir");
            !has_quotes && !is_mlir && !is_from_driver && starts_a_word
        }
        MatchPlace::Operation => {
            let lead = before.trim_ascii();
            let is_symbol = before.ends_with(b"@") || input.bytes[found.clone()].starts_with(b"@");
            let is_predicated = lead.starts_with(b"@") && !lead.contains(&b' ') && before.len() > lead.len();
            lead.is_empty() || lead.ends_with(b" =") || is_predicated || is_symbol
        }
    }
}
