//! A pattern that matched only in the test's own path, which a compiler prints at the top of its output.

use std::path::Path;

use bstr::ByteSlice;

use super::PassedCall;
use crate::ground::diagnostic::Diagnostic;

/// What stands before the path, on a line that only says where the module came from.
const HEADERS: [&str; 3] = ["ModuleID", "source_filename", ".file"];

/// Those lines come first, so only the first few patterns can match in them.
const EARLY_PATTERNS: usize = 4;

/// `CHECK: fma` in `fma.cu`.
pub fn find(passed: &PassedCall, test: &Path) -> Option<Diagnostic> {
    let path = test.as_os_str().as_encoded_bytes();
    let name = test.file_name()?.as_encoded_bytes();
    let positive = passed
        .directives
        .iter()
        .filter(|directive| !directive.kind.is_negative());
    if !positive
        .take(EARLY_PATTERNS)
        .any(|directive| shares_a_word(passed.pattern_of(directive), path))
    {
        return None;
    }
    let input = passed.input();
    let is_in_header = |at: usize| {
        let line = &input.bytes[input.line_at(at)];
        line.contains_str(name) && HEADERS.iter().any(|word| line.contains_str(word))
    };
    if !is_in_header(input.bytes.find(name)?) {
        return None;
    }

    let checks = passed.recording_checks()?;
    let nameless = input.bytes.replace(path, "?").replace(name, "?");
    let needs_the_name = checks.run(&nameless).failures.first()?.directive?;
    let found = checks
        .run(input.bytes)
        .matches
        .into_iter()
        .find(|found| found.directive == needs_the_name)?;
    let directive = &checks.directives()[needs_the_name];
    // A -SAME goes on with a line that the test has chosen.
    if directive.kind.follows()
        || !is_in_header(found.input.start)
        || is_about_the_name(passed.pattern_of(directive), test)
    {
        return None;
    }
    let error = Diagnostic::new("this pattern matches only the test's own file name")
        .at(passed.checks, directive.pattern.clone(), "")
        .at(input, found.input, "")
        .help("check for more of the instruction, so that the name cannot stand in for it");
    Some(error)
}

fn shares_a_word(pattern: &[u8], path: &[u8]) -> bool {
    let mut words = pattern.split(|byte| !byte.is_ascii_alphanumeric());
    words.any(|word| word.len() >= 2 && path.contains_str(word))
}

/// It has the header's own word, the file's suffix, a part of a path, or a quote.
fn is_about_the_name(pattern: &[u8], test: &Path) -> bool {
    let suffix = [b".", test.extension().unwrap_or_default().as_encoded_bytes()].concat();
    let has_header = HEADERS.iter().any(|word| pattern.contains_str(word));
    has_header || pattern.contains_str(suffix) || pattern.find_byteset(b"/\"'").is_some()
}
