//! A negative pattern that misses only by its spelling. It counts only where the plain reading does match.

use bstr::ByteSlice;

use super::PassedCall;
use super::spellings::{Rereading, rereadings};
use crate::engines::matcher::{Checks, Directive, Failure, FailureKind, Options};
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
        for rereading in rereadings(pattern) {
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
        for rereading in rereadings(&pattern.to_str_lossy()) {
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
    let verdict = Checks::parse(check_file, options).ok()?.run(&passed.call.input);
    let is_meant = |failure: &&Failure| {
        failure.kind == FailureKind::Forbidden && (!rereading.is_unquoted || is_bare_word(passed, &failure.input))
    };
    Some(verdict.failures.iter().find(is_meant)?.input.clone())
}

/// `CHECK-NOT: "-O2"` rightly lets `"-O2s"` pass, so the quotes are a slip only where the line has none.
fn is_bare_word(passed: &PassedCall, found: &Span) -> bool {
    let input = passed.input();
    let line = input.line_at(found.start);
    let has_quotes = input.bytes[line.clone()].find_byteset(b"\"'`").is_some();
    let starts_a_word = found.start == line.start || input.bytes[found.start - 1].is_ascii_whitespace();
    !has_quotes && starts_a_word
}
