//! Inputs on which a check cannot fail: its own file, and binary data.

use bstr::ByteSlice;

use super::{PassedCall, opcodes};
use crate::engines::matcher::Directive;
use crate::ground::diagnostic::Diagnostic;

const OBJECT_FILE: &str = "an object file";

/// The first bytes of bitcode, of its wrapper, of ELF and of SPIR-V in either byte order.
const MAGICS: [(&[u8], &str); 5] = [
    (b"BC\xc0\xde", "bitcode"),
    (b"\xde\xc0\x17\x0b", "bitcode"),
    (b"\x7fELF", OBJECT_FILE),
    (b"\x03\x02\x23\x07", "binary SPIR-V"),
    (b"\x07\x23\x02\x03", "binary SPIR-V"),
];

/// `FileCheck %s < %s`, perhaps through `sed`. A file may hold its own input beside its checks, so every match must be
/// in a copy of a directive.
pub fn is_the_check_file(passed: &PassedCall) -> Option<Diagnostic> {
    let checks = passed.checks;
    let input = passed.input();
    let whole = |directive: &Directive| &checks.bytes[directive.span.start..directive.pattern.end];
    let first = passed
        .directives
        .iter()
        .find(|directive| !directive.kind.is_negative())?;
    // With the prefix RUN the commands are the patterns, which only a test of FileCheck wants.
    if !input.bytes.contains_str(whole(first)) || &*first.prefix == "RUN" {
        return None;
    }
    let parsed = passed.recording_checks()?;
    for found in parsed.run(input.bytes).matches {
        let line = &input.bytes[input.line_at(found.input.start)];
        if !line.contains_str(&*parsed.directives()[found.directive].prefix) {
            return None;
        }
    }
    let error = Diagnostic::new("FileCheck read its own check file, so each pattern matched itself")
        .at(checks, first.pattern.clone(), "")
        .help("give it the output to check, with a pipe or with `--input-file`");
    Some(error)
}

/// `opt %s | FileCheck %s` without `-S`, where every directive is negative.
pub fn is_binary(passed: &PassedCall) -> Option<Diagnostic> {
    let (_, kind) = MAGICS.iter().find(|(magic, _)| passed.input.starts_with_str(magic))?;
    if !passed.directives.iter().all(|directive| directive.kind.is_negative()) {
        return None;
    }
    let can_be_found = |directive: &Directive| is_findable(passed.pattern_of(directive), kind);
    if !passed.directives.is_empty() && passed.directives.iter().all(can_be_found) {
        return None;
    }
    let mut error = Diagnostic::new(format!(
        "FileCheck searched {kind}, in which no negative pattern finds code"
    ));
    if let Some(first) = passed.directives.first() {
        error = error.at(passed.checks, first.pattern.clone(), "");
    }
    Some(error.help("have the tool print text, as `-S` does, or add a check that must match"))
}

/// A message of the tool may come with any data, and an object file holds its paths and symbols as text.
fn is_findable(pattern: &[u8], kind: &str) -> bool {
    let is_message = pattern.starts_with(b"warning") || pattern.starts_with(b"error");
    let is_code = pattern.contains(&b' ') || pattern.starts_with(b"s_") || opcodes::is_surely_an_instruction(pattern);
    is_message || kind == OBJECT_FILE && !is_code
}
