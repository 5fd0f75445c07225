//! A negative check that reads one output of a cell, and forbids an instruction that only another has.

use bstr::ByteSlice;

use super::opcodes;
use super::spellings::rereadings;
use crate::engines::matcher::{self, Directive, first_match};
use crate::execute::Matched;
use crate::execute::compile::Bytes;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::test_files::parse::prefix::DEFAULT_OUTPUT;

/// Where an opcode stands: first on its line, or after a predicate or a result.
const BEFORE_OPCODE: &str = "{{^ ?(@!?%[a-z0-9]+ |%[^ ]+ = )?}}";

/// `outputs` has what the cell made, by name.
pub fn find(source: Text, calls: &[Matched], outputs: &[(&str, Bytes)]) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for call in calls.iter().filter(|call| call.passed) {
        let directives = matcher::scan(source.bytes, &call.options).flatten();
        for directive in directives.filter(|directive| directive.kind.is_negative()) {
            if call.label == DEFAULT_OUTPUT {
                errors.extend(meant_for_machine(source, &directive, call, outputs));
            } else {
                errors.extend(meant_for_ir(source, &directive, call, outputs));
            }
        }
    }
    errors
}

/// `CHECK-NEVER: mul.f32`, for `CHECK-PTX-NEVER`.
fn meant_for_machine(
    source: Text,
    directive: &Directive,
    call: &Matched,
    outputs: &[(&str, Bytes)],
) -> Option<Diagnostic> {
    let written = &source.bytes[directive.pattern.clone()];
    let names_the_ir = directive.prefix.split('-').nth(1) == Some(DEFAULT_OUTPUT);
    if names_the_ir || !opcodes::may_be_of_machine(written) {
        return None;
    }
    let (_, own_output) = outputs.iter().find(|(name, _)| *name == call.label)?;
    let written = written.to_str_lossy();
    let others = rereadings(&written, true)
        .into_iter()
        .flat_map(|rereading| rereading.patterns);
    for pattern in [written.to_string()].into_iter().chain(others) {
        // What the IR has somewhere, as the name of an intrinsic, can be meant for the IR.
        if first_match(pattern.as_bytes(), own_output).is_some() {
            continue;
        }
        for (name, bytes) in outputs.iter().filter(|(name, _)| *name != DEFAULT_OUTPUT) {
            let Some(found) = as_opcode(pattern.as_bytes(), bytes) else {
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
            return Some(error);
        }
    }
    None
}

/// `CHECK-PTX-NEVER: fmul`, where the cell has made the IR too.
fn meant_for_ir(source: Text, directive: &Directive, call: &Matched, outputs: &[(&str, Bytes)]) -> Option<Diagnostic> {
    let pattern = &source.bytes[directive.pattern.clone()];
    let is_machine_code = ["PTX", "SASS", "ISA", "SPV"].contains(&call.label.as_str());
    if !is_machine_code || !opcodes::is_only_of_ir(pattern) {
        return None;
    }
    let (_, ir) = outputs.iter().find(|(name, _)| *name == DEFAULT_OUTPUT)?;
    let found = as_opcode(pattern, ir)?;
    let error = Diagnostic::new(format!(
        "this line reads the {}, and forbids what only the IR has",
        call.label
    ))
    .at(source, directive.span.clone(), "")
    .at(
        Text {
            name: "<IR>",
            bytes: ir,
        },
        found,
        "",
    )
    .help(format!("spell the instruction as the {} does", call.label));
    Some(error)
}

fn as_opcode(pattern: &[u8], output: &[u8]) -> Option<Span> {
    first_match(&[BEFORE_OPCODE.as_bytes(), pattern].concat(), output)
}
