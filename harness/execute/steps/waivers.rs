//! Finds a waiver that waives nothing in any cell of its test.

use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;

use super::module;
use crate::engines::inspect::{Finding, Waiver};
use crate::execute::runner::Attempt;
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::plan::{Build, CheckWork};

static LLVM_VERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)\b(?:llvm|clang)[ -]?([0-9]+)").expect("a valid pattern"));

/// `findings` are those of this cell, before any waiver.
pub fn stale(attempt: &Attempt, work: &CheckWork, findings: &[Finding], source: Text) -> Vec<Diagnostic> {
    let Some(whole_matrix) = &work.whole_matrix else {
        return Vec::new();
    };
    let mut errors = Vec::new();
    for (index, (waiver, span)) in work.build.matrix.waivers.iter().enumerate() {
        if covers_any(waiver, findings) || is_for_another_llvm(&source.bytes[span.clone()], whole_matrix) {
            continue;
        }
        let is_unused = || !whole_matrix.iter().any(|build| may_need(attempt, build, waiver));
        if attempt.shared.is_waiver_stale.get(index, is_unused) {
            let error = Diagnostic::new("this waiver waives nothing in any cell")
                .at(source, span.clone(), "")
                .help("remove it")
                .help("or, if another version needs it, name that in the reason, as in `because LLVM 14 calls it`");
            errors.push(error);
        }
    }
    errors
}

fn covers_any(waiver: &Waiver, findings: &[Finding]) -> bool {
    findings.iter().any(|finding| waiver.covers(finding))
}

/// Whether the waiver's text names a version that this run does not have.
fn is_for_another_llvm(text: &[u8], whole_matrix: &[Arc<Build>]) -> bool {
    let versions = whole_matrix
        .iter()
        .filter_map(|build| build.programs.toolchain.facts().major);
    let versions: Vec<_> = versions.map(|major| major.to_string().into_bytes()).collect();
    LLVM_VERSION
        .captures_iter(text)
        .any(|named| !versions.iter().any(|version| *version == named[1]))
}

/// A cell that does not compile has its own test to say so, and might have needed the waiver.
fn may_need(attempt: &Attempt, build: &Build, waiver: &Waiver) -> bool {
    // A kept run records its own commands only.
    let own_compiler = Arc::default();
    let compiler = if attempt.shared.kept_scratch.is_some() {
        &own_compiler
    } else {
        &attempt.shared.compiler
    };
    let deadline = attempt.job.timeout.map(|limit| std::time::Instant::now() + limit);
    let Ok(bytes) = compiler.make(build, build.module(), deadline) else {
        return true;
    };
    let Ok(mut read) = module::read(build, &bytes, deadline) else {
        return true;
    };
    match module::examine(attempt, build, &mut read, &bytes) {
        Ok(findings) => covers_any(waiver, &findings),
        Err(_) => true,
    }
}
