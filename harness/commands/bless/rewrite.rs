//! Decides which samples get generated checks, and which cells that did not run must keep theirs.

use std::collections::{BTreeSet, HashSet};

use regex::Regex;

use super::Refusal;
use super::blocks::{Blessed, Settings};
use super::cover::{self, Region};
use super::generate::{UNUSED, generate};
use super::place::place;
use super::sample::Sample;
use crate::engines::matcher;
use crate::ground::coordinates::Values;
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::test_files::Subject;
use crate::test_files::cells::cell_values;
use crate::test_files::lint;

/// The test with its blocks written anew. `None` if all its checks are hand-written.
pub fn rewritten(
    subject: &Subject,
    source: Text,
    live: &[Sample],
    only: Option<&Regex>,
    notes: &mut Vec<String>,
) -> Result<Option<Vec<u8>>, Refusal> {
    let marker = lint::comment_marker(subject, source.bytes);
    let old = Blessed::read(source, marker)?;
    let blocks = || {
        old.blocks
            .iter()
            .map(|(block, _)| block)
            .filter(|block| block.function != UNUSED)
    };
    let generated: HashSet<_> = blocks()
        .flat_map(|block| &block.directives)
        .map(|it| &*it.prefix)
        .collect();
    let has_generated = |sample: &Sample| sample.prefixes().iter().any(|prefix| generated.contains(prefix));
    let has_checks = |sample: &Sample| {
        !sample.prefixes().is_empty() && matcher::scan(source.bytes, &sample.options).next().is_some()
    };
    // The outputs of a cell go together, so that a hand-written check of one is enough.
    let checked: HashSet<_> = live
        .iter()
        .filter(|it| it.product.is_some() && has_checks(it))
        .map(|it| &it.point)
        .collect();
    let is_bare = |sample: &Sample| {
        if sample.product.is_some() {
            !checked.contains(&sample.point)
        } else {
            !has_checks(sample)
        }
    };
    let is_wanted = |sample: &Sample| !sample.is_negated && (has_generated(sample) || is_bare(sample));
    if !live.iter().any(is_wanted) {
        return Ok(None);
    }
    let versions: BTreeSet<_> = live.iter().filter_map(Sample::llvm).collect();
    let missing = old.settings.versions().find(|version| !versions.contains(version));
    if let Some(missing) = missing.filter(|_| subject.test.matrix.is_none()) {
        let holds = live.iter().all(|sample| sample.failure(source).is_none());
        return if holds && only.is_none() {
            Ok(None)
        } else {
            Err(Refusal::VersionMissing(missing))
        };
    }
    let declared = declared(
        subject,
        old.settings.versions().chain(versions.iter().copied()).collect(),
    );
    let ran: HashSet<_> = live.iter().map(identity).collect();
    let was_blessed = |sample: &Sample| {
        sample.product.is_none()
            || old
                .settings
                .cells
                .iter()
                .any(|region| cover::contains(region, &sample.point))
    };
    let absent = declared
        .iter()
        .filter(|it| !ran.contains(&identity(it)) && has_generated(it) && was_blessed(it));
    let mut samples: Vec<_> = live.iter().chain(absent).cloned().collect();

    if subject.test.matrix.is_some() {
        // The same order on every machine, whichever cells ran.
        samples.sort_by_cached_key(|sample| (sample.llvm(), sample.point.clone()));
    }
    let wanted: Vec<_> = samples.iter().map(is_wanted).collect();
    let only = only
        .map(|only| only.as_str().to_owned())
        .or(old.settings.only.clone())
        .filter(|only| !only.is_empty());
    let regex = only.as_deref().map(Regex::new).transpose().map_err(|cause| {
        let error = Diagnostic::new("invalid `--only`").at(source, old.settings_line.clone().unwrap_or_default(), "");
        Refusal::Malformed(Box::new(error.note(cause.to_string())))
    })?;
    let new = generate(&samples, &wanted, &blocks().collect::<Vec<_>>(), regex.as_ref())?;
    let functions: HashSet<_> = new
        .blocks
        .iter()
        .map(|it| &it.function)
        .filter(|it| *it != UNUSED)
        .collect();
    notes.push(format!(
        "wrote the checks of {} function{}",
        functions.len(),
        if functions.len() == 1 { "" } else { "s" }
    ));
    notes.extend((samples.len() > live.len()).then(|| "kept those of the cells that did not run here".into()));
    notes.extend((new.unchecked > 0).then(|| {
        format!(
            "left {} lines unchecked, which differ between outputs that have no prefix of their own",
            new.unchecked
        )
    }));
    let cells = match subject.test.matrix {
        Some(_) => regions(&samples, &declared),
        None if versions.len() > 1 => vec![vec![("llvm".into(), versions.iter().map(u32::to_string).collect())]],
        None => Vec::new(),
    };
    Ok(Some(place(
        source.bytes,
        marker,
        &old,
        Settings { cells, only }.line(),
        &new.blocks,
    )))
}

/// What sets a sample apart, as far as a prefix can tell: its cell, or the prefixes of its call.
fn identity(sample: &Sample) -> (Option<&Values>, Vec<&str>) {
    match sample.output() {
        Some(output) => (Some(&sample.point), vec![output]),
        None => (None, sample.prefixes()),
    }
}

/// Every sample that the test could have on a machine with these versions of LLVM.
fn declared(subject: &Subject, versions: BTreeSet<u32>) -> Vec<Sample> {
    let Some(matrix) = &subject.test.matrix else {
        let sample = |options| Sample {
            name: String::new(),
            point: Vec::new(),
            product: None,
            options,
            input: None,
            is_negated: false,
        };
        return lint::matcher_options(subject).into_iter().map(sample).collect();
    };
    let mut samples = Vec::new();
    for target in &matrix.targets {
        let is_kept = |version: &&u32| {
            target
                .narrowing("llvm")
                .is_none_or(|list| list.contains(&version.to_string()))
        };
        let versions: Vec<_> = if target.backend.uses_llvm() {
            versions.iter().filter(is_kept).copied().map(Some).collect()
        } else {
            vec![None]
        };
        for llvm in versions {
            for values in cell_values(target, |_| None).unwrap_or_default() {
                samples.extend(Sample::of_cell(subject, &target.backend, llvm, &values));
            }
        }
    }
    samples
}

/// Describes the cells of `blessed`, each region with its versions spelt out.
fn regions(blessed: &[Sample], declared: &[Sample]) -> Vec<Region> {
    let wanted: HashSet<_> = blessed.iter().map(|sample| &sample.point).collect();
    let points: BTreeSet<_> = blessed
        .iter()
        .chain(declared)
        .map(|sample| (sample.llvm(), &sample.point))
        .collect();
    let points: Vec<_> = points.into_iter().map(|(_, point)| point).collect();
    let mut regions = cover::regions(
        &points,
        &points.iter().map(|point| wanted.contains(point)).collect::<Vec<_>>(),
    );
    for region in &mut regions {
        let inside = points.iter().filter(|point| cover::contains(region, point));
        let versions: Option<BTreeSet<_>> = inside.map(|point| cover::value(point, "llvm").cloned()).collect();
        region.retain(|(axis, _)| axis != "llvm");
        region.splice(..0, versions.map(|versions| ("llvm".to_owned(), versions)));
    }
    regions
}
