//! A negative check that reads the IR by default, and forbids an instruction that a later output has.

use bstr::ByteSlice;

use crate::engines::matcher::{self, Checks, Directive, Options};
use crate::execute::Matched;
use crate::execute::compile::Bytes;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::test_files::parse::prefix::DEFAULT_OUTPUT;

/// Where an opcode stands: first on its line, or after a predicate or a result.
const BEFORE_OPCODE: &str = "{{^ ?(@!?%[a-z0-9]+ |%[^ ]+ = )?}}";

/// `CHECK-NEVER: mul.f32`, for `CHECK-PTX-NEVER`. `outputs` has what the cell made, by name.
pub fn find(source: Text, calls: &[Matched], outputs: &[(&str, Bytes)]) -> Vec<Diagnostic> {
    let Some(call) = calls.iter().find(|call| call.label == DEFAULT_OUTPUT && call.passed) else {
        return Vec::new();
    };
    let mut errors = Vec::new();
    for directive in matcher::scan(source.bytes, &call.options).flatten() {
        let pattern = &source.bytes[directive.pattern.clone()];
        if !directive.kind.is_negative() || names_its_output(&directive) || !starts_with_opcode(pattern) {
            continue;
        }
        // What the IR has somewhere, as the name of an intrinsic, can be meant for the IR.
        if search("", pattern, &call.input).is_some() {
            continue;
        }
        for (name, bytes) in outputs.iter().filter(|(name, _)| *name != DEFAULT_OUTPUT) {
            let Some(found) = search(BEFORE_OPCODE, pattern, bytes) else {
                continue;
            };
            let meant = directive.name().replacen("CHECK", &format!("CHECK-{name}"), 1);
            let error = Diagnostic::new(format!("this line reads the IR, and forbids what only the {name} has"))
                .at(source, directive.span.clone(), "")
                .at(
                    Text {
                        name: &format!("<{name}>"),
                        bytes,
                    },
                    found,
                    "",
                )
                .help(format!("write `{meant}`"))
                .help(format!(
                    "or start the prefix with `CHECK-{DEFAULT_OUTPUT}`, if the IR is meant"
                ));
            errors.push(error);
        }
    }
    errors
}

fn names_its_output(directive: &Directive) -> bool {
    directive.prefix.split('-').nth(1) == Some(DEFAULT_OUTPUT)
}

/// As in `mul.f32`, `v_div` and `OpFDiv`. A plain word such as `call` may be the IR's own.
fn starts_with_opcode(pattern: &[u8]) -> bool {
    let length = pattern
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte))
        .count();
    match &pattern[..length] {
        [b'O', b'p', b'A'..=b'Z', ..] => true,
        word @ [b'a'..=b'z', ..] => word.find_byteset(b"._").is_some(),
        _ => false,
    }
}

fn search(before: &str, pattern: &[u8], output: &[u8]) -> Option<Span> {
    let check = [b"CHECK-NOT: ", before.as_bytes(), pattern].concat();
    let verdict = Checks::parse(&check, &Options::default()).ok()?.run(output);
    let found = verdict
        .failures
        .into_iter()
        .find(|failure| failure.kind == matcher::FailureKind::Forbidden)?;
    Some(found.input)
}
