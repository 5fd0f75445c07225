//! Inputs on which a check cannot fail: its own file, and binary data.

use bstr::ByteSlice;

use super::PassedCall;
use crate::engines::matcher::{Checks, Options};
use crate::ground::diagnostic::Diagnostic;

/// The first bytes of bitcode, of its wrapper, of ELF and of SPIR-V in either byte order.
const MAGICS: [(&[u8], &str); 5] = [
    (b"BC\xc0\xde", "bitcode"),
    (b"\xde\xc0\x17\x0b", "bitcode"),
    (b"\x7fELF", "an object file"),
    (b"\x03\x02\x23\x07", "binary SPIR-V"),
    (b"\x07\x23\x02\x03", "binary SPIR-V"),
];

/// `FileCheck %s < %s`. A file may hold its own input beside its checks, so every match must be on a directive's line.
pub fn is_the_check_file(passed: &PassedCall) -> Option<Diagnostic> {
    let checks = passed.checks;
    if passed.call.input.as_slice() != checks.bytes {
        return None;
    }
    // With this prefix the RUN lines are the patterns, which only a test of FileCheck wants.
    if passed.call.options.check_prefixes().contains(&"RUN") {
        return None;
    }
    let options = Options {
        record_matches: true,
        ..passed.call.options.clone()
    };
    let parsed = Checks::parse(checks.bytes, &options).ok()?;
    let matches = parsed.run(checks.bytes).matches;
    let first = &parsed.directives()[matches.first()?.directive];
    let is_on_a_directive = |at: usize| {
        let line = checks.line_at(at);
        let next = passed
            .directives
            .partition_point(|directive| directive.span.start < line.start);
        passed
            .directives
            .get(next)
            .is_some_and(|directive| directive.span.start < line.end)
    };
    if !matches.iter().all(|found| is_on_a_directive(found.input.start)) {
        return None;
    }
    let error = Diagnostic::new("FileCheck read its own check file, so each pattern matched itself")
        .at(checks, first.pattern.clone(), "")
        .help("give it the output to check, with a pipe or with `--input-file`");
    Some(error)
}

/// `opt %s | FileCheck %s` without `-S`, where every directive is negative.
pub fn is_binary(passed: &PassedCall) -> Option<Diagnostic> {
    let (_, kind) = MAGICS
        .iter()
        .find(|(magic, _)| passed.call.input.starts_with_str(magic))?;
    if !passed.directives.iter().all(|directive| directive.kind.is_negative()) {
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
