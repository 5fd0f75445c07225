//! Finds a waiver that waives nothing in any cell of its test.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use regex::bytes::Regex;

use super::emulate::is_for_emulator;
use super::module;
use crate::engines::inspect::{Finding, Waiver};
use crate::execute::Failure;
use crate::execute::compile::Compiler;
use crate::execute::runner::Attempt;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::plan::{Build, CheckWork, WholeMatrix};
use crate::test_files::parse::matrix::MatrixTest;

/// `LLVM 14`, or a range such as `LLVM before 15` and `LLVM 15+`.
static LLVM_VERSION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?ix-u) \b (?:llvm|clang) [\ -]? (?<range>[^0-9]{1,12})?? (?<version>[0-9]+) (?<open>\+|\ (?:and|or|to)\b)?";
    Regex::new(pattern).expect("a valid pattern")
});

/// Whether another cell needs a waiver, or might.
type NeedTest<'a> = dyn Fn(&Build, &Waiver, &Compiler, Option<Instant>) -> bool + 'a;

/// For the cell's own step. `used` are the waivers that cover a finding of this cell.
pub fn stale_in_inspection(
    attempt: &Attempt,
    work: &CheckWork,
    used: &HashSet<&Waiver>,
    source: Text,
) -> Vec<Diagnostic> {
    let has_emulation = work
        .whole_matrix
        .iter()
        .flat_map(|builds| builds.iter())
        .any(|build| build.is_emulated);
    let is_needed = |waiver: &Waiver| used.contains(waiver) || has_emulation && is_for_emulator(waiver);
    let is_needed_in = |other: &Build, waiver: &Waiver, compiler: &Compiler, deadline| {
        // A cell that does not compile has its own test to say so, and might have needed the waiver.
        findings_of(attempt, other, compiler, deadline).map_or(true, |findings| covers_any(waiver, &findings))
    };
    stale(
        attempt,
        &work.build,
        &work.whole_matrix,
        source,
        &is_needed,
        &is_needed_in,
    )
}

pub fn stale(
    attempt: &Attempt,
    build: &Build,
    whole_matrix: &WholeMatrix,
    source: Text,
    is_needed: &dyn Fn(&Waiver) -> bool,
    is_needed_in: &NeedTest,
) -> Vec<Diagnostic> {
    let Some(whole_matrix) = whole_matrix else {
        return Vec::new();
    };
    let mut errors = Vec::new();
    for (waiver, span) in &build.directives.waivers {
        if is_needed(waiver) {
            continue;
        }
        let text = &source.bytes[span.clone()];
        if is_for_another_llvm(text, whole_matrix) || is_for_another_cell(text, &build.matrix) {
            continue;
        }
        let is_unused = || {
            !whole_matrix
                .iter()
                .any(|other| may_need(attempt, other, span, is_needed_in))
        };
        if attempt.shared.is_waiver_stale.get(span.start, is_unused) {
            let error = Diagnostic::new("this waiver waives nothing in any cell")
                .at(source, span.clone(), "")
                .help("remove it")
                .help("or, if another run needs it, name its version or axis value in the reason: `because LLVM 14 calls it`");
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
    LLVM_VERSION.captures_iter(text).any(|named| {
        let is_range = named.name("range").is_some() || named.name("open").is_some();
        is_range || !versions.iter().any(|version| *version == named["version"])
    })
}

/// Whether the waiver's text names a value that only `--axis` would add, such as `sm_75`.
fn is_for_another_cell(text: &[u8], matrix: &MatrixTest) -> bool {
    let words: Vec<_> = text
        .split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
        .collect();
    for target in &matrix.targets {
        for axis in target
            .backend
            .axes
            .iter()
            .filter(|axis| target.narrowing(&axis.name).is_none())
        {
            let mut others = axis.values.iter().filter(|value| !axis.default.contains(value));
            if others.any(|value| words.contains(&value.as_bytes())) {
                return true;
            }
        }
    }
    false
}

fn may_need(attempt: &Attempt, build: &Build, line: &Span, is_needed_in: &NeedTest) -> bool {
    let Some((waiver, _)) = build.directives.waivers.iter().find(|(_, span)| span == line) else {
        return false;
    };
    // A kept run records its own commands only.
    let own_compiler = Arc::default();
    let compiler = if attempt.shared.kept_scratch.is_some() {
        &own_compiler
    } else {
        &attempt.shared.compiler
    };
    let deadline = attempt.job.timeout.map(|limit| Instant::now() + limit);
    is_needed_in(build, waiver, compiler, deadline)
}

fn findings_of(
    attempt: &Attempt,
    build: &Build,
    compiler: &Compiler,
    deadline: Option<Instant>,
) -> Result<Vec<Finding>, Failure> {
    let bytes = compiler.make(build, build.module(), deadline)?;
    let mut read = module::read(build, &bytes, deadline)?;
    module::examine(attempt, build, &mut read, &bytes)
}
