//! A pattern that matched only in the test's own path, which a compiler prints at the top of its output.

use std::path::Path;

use bstr::ByteSlice;

use super::PassedCall;
use crate::engines::matcher::{Checks, Directive};
use crate::ground::diagnostic::Diagnostic;

/// What stands before the path, on a line that only says where the module came from.
const HEADERS: [&str; 3] = ["ModuleID", "source_filename", ".file"];

/// `CHECK: fma` in `fma.cu`.
pub fn find(passed: &PassedCall, test: &Path) -> Option<Diagnostic> {
    let path = test.as_os_str().as_encoded_bytes();
    let name = test.file_name()?.as_encoded_bytes();
    let is_suspect = |directive: &Directive| {
        let pattern = passed.pattern_of(directive);
        // A pattern with the whole name, or with a part of a path, is about the name.
        let is_about_the_name = pattern.contains_str(name) || pattern.contains(&b'/');
        !directive.kind.is_negative() && !pattern.is_empty() && !is_about_the_name && path.contains_str(pattern)
    };
    if !passed.directives.iter().any(is_suspect) {
        return None;
    }

    let input = passed.input();
    let at = input.bytes.find(name)?;
    let header = &input.bytes[input.line_at(at).start..at];
    if !HEADERS.iter().any(|word| header.contains_str(word)) {
        return None;
    }
    let nameless = input.bytes.replace(path, "?").replace(name, "?");
    let checks = Checks::parse(passed.checks.bytes, &passed.call.options).ok()?;
    let verdict = checks.run(&nameless);
    let directive = &checks.directives()[verdict.failures.first()?.directive?];
    if !is_suspect(directive) {
        return None;
    }
    let error = Diagnostic::new("this pattern matches only the test's own file name")
        .at(passed.checks, directive.pattern.clone(), "")
        .at(input, at..at + name.len(), "")
        .help("check for more of the instruction, so that the name cannot stand in for it");
    Some(error)
}
