//! Prefixes and keywords that wait for a version of LLVM which does not exist.

use std::ops::RangeInclusive;

use super::finding::{DeadCheck, DeadReason, Remedy};
use crate::ground::diagnostic::Span;
use crate::test_files::parse::limits::Limit;
use crate::test_files::parse::matrix::MatrixTest;

/// The end is some years of releases ahead, so that a test can prepare for a version that is not out.
const PLAUSIBLE: RangeInclusive<u32> = 7..=30;

pub fn no_such_version(matrix: &MatrixTest, limits: &[Limit], name: Span) -> Option<DeadCheck> {
    let narrowed = matrix.targets.iter().filter_map(|target| target.narrowing("llvm"));
    let declared: Vec<u32> = narrowed.flatten().filter_map(|version| version.parse().ok()).collect();
    // A MATRIX line that lists its versions decides which prefixes are on.
    if declared.iter().any(|version| !PLAUSIBLE.contains(version)) {
        return None;
    }
    let version = limits.iter().find_map(implausible)?;
    let reversed: String = version.to_string().chars().rev().collect();
    let remedy = match reversed.parse() {
        Ok(meant) if PLAUSIBLE.contains(&meant) => {
            let written = String::from_utf8_lossy(&matrix.source[name.clone()]);
            Remedy::Write(written.replace(&format!("LLVM{version}"), &format!("LLVM{meant}")))
        }
        _ => Remedy::Do(format!(
            "name a version from {} to {}",
            PLAUSIBLE.start(),
            PLAUSIBLE.end()
        )),
    };
    let finding = DeadCheck::with_remedy(DeadReason::NoSuchVersion(version), name, remedy);
    Some(finding.or(format!(
        "list {version} under `llvm=` on the MATRIX line, if you have that version"
    )))
}

/// The version in a limit that no plausible version meets.
fn implausible(limit: &Limit) -> Option<u32> {
    match limit {
        Limit::Value { axis, value } if axis == "llvm" => value.parse().ok().filter(|it| !PLAUSIBLE.contains(it)),
        Limit::FromLlvm(first) if first > PLAUSIBLE.end() => Some(*first),
        Limit::BeforeLlvm(end) if end < PLAUSIBLE.start() => Some(*end),
        _ => None,
    }
}
