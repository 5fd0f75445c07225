//! Decides which samples get generated checks, and which cells that did not run must keep theirs.
//!
//! May depend on the rest of `bless`, and on the layers from `test_files` down.

use std::collections::{BTreeSet, HashSet};

use regex::Regex;

use super::Refusal;
use super::blocks::{BlessSettings, Blessed, CheckBlock};
use super::generate::{Generated, UNUSED, generate};
use super::mlir::{AFTER, BEFORE};
use super::place::{SourceLayout, place};
use super::regions::{PointSpace, Region, contains};
use super::sample::Sample;
use crate::engines::matcher;
use crate::ground::coordinates::{Values, value_of};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::plural::counted;
use crate::test_files::Subject;
use crate::test_files::cells::cell_values;
use crate::test_files::lint;

/// The test with its blocks written anew. `None` if all its checks are hand-written.
pub fn rewritten(
    subject: &Subject,
    source: Text,
    live: &[Sample],
    only: Option<&Regex>,
    outputs: &[String],
    notes: &mut Vec<String>,
) -> Result<Option<Vec<u8>>, Refusal> {
    let marker = lint::comment_marker(subject, source.bytes);
    let old = Blessed::read(source, marker)?;
    let mut old_blocks: Vec<_> = old.blocks.iter().map(|(block, _)| block).collect();
    old_blocks.retain(|block| block.function != UNUSED);
    let existing = ExistingChecks::new(source.bytes, &old_blocks, live, outputs);
    if !live.iter().any(|sample| existing.wants_generated(sample)) {
        return Ok(None);
    }
    let is_matrix = subject.test.matrix.is_some();
    let versions: BTreeSet<_> = live.iter().filter_map(Sample::llvm).collect();
    if !is_matrix && let Some(missing) = old.settings.versions().find(|version| !versions.contains(version)) {
        let holds = live.iter().all(|sample| sample.failure(source).is_none());
        if holds && only.is_none() {
            return Ok(None);
        }
        return Err(Refusal::VersionMissing(missing));
    }

    let all_versions = old.settings.versions().chain(versions.iter().copied());
    let declared = declared(subject, all_versions.collect());
    let mut samples = live.to_vec();
    samples.extend(absent(&declared, live, &old.settings, &existing));
    if is_matrix {
        // The same order on every machine, whichever cells ran.
        samples.sort_by_cached_key(|sample| (sample.llvm(), sample.point.clone()));
    }
    let wanted: Vec<_> = samples.iter().map(|sample| existing.wants_generated(sample)).collect();
    let only = only_in_force(only, &old, source)?;
    let new = generate(&samples, &wanted, &old_blocks, only.as_ref())?;
    notes.extend(describe(&new, samples.len() > live.len()));

    let mut settings = BlessSettings {
        cells: Vec::new(),
        only: only.map(|only| only.as_str().to_owned()),
    };
    if is_matrix {
        settings.cells = blessed_regions(&samples, &declared);
    } else if versions.len() > 1 {
        let versions = versions.iter().map(u32::to_string).collect();
        settings.cells.push(vec![("llvm".into(), versions)]);
    }
    let layout = SourceLayout::new(source.bytes, marker, subject.language == "mlir");
    Ok(Some(place(&layout, &old, settings.line(), &new.blocks)))
}

/// Which samples have checks already, and whether bless wrote them.
struct ExistingChecks<'a> {
    source: &'a [u8],
    generated_prefixes: HashSet<&'a str>,
    checked_cells: HashSet<&'a Values>,
    /// What `--output` names.
    outputs: &'a [String],
}

impl<'a> ExistingChecks<'a> {
    fn new(source: &'a [u8], blocks: &[&'a CheckBlock], live: &'a [Sample], outputs: &'a [String]) -> Self {
        let directives = blocks.iter().flat_map(|block| &block.directives);
        let mut existing = Self {
            source,
            generated_prefixes: directives.map(|it| it.prefix.as_str()).collect(),
            checked_cells: HashSet::new(),
            outputs,
        };
        for sample in live {
            if sample.product.is_some() && existing.has_any(sample) {
                existing.checked_cells.insert(&sample.point);
            }
        }
        existing
    }

    fn has_any(&self, sample: &Sample) -> bool {
        !sample.prefixes().is_empty() && matcher::scan(self.source, &sample.options).next().is_some()
    }

    fn has_generated(&self, sample: &Sample) -> bool {
        let prefixes = sample.prefixes();
        prefixes.iter().any(|prefix| self.generated_prefixes.contains(prefix))
    }

    fn wants_generated(&self, sample: &Sample) -> bool {
        let is_asked = sample
            .output()
            .is_some_and(|output| self.outputs.iter().any(|asked| asked == output));
        if sample.is_negated || !self.outputs.is_empty() && !is_asked {
            return false;
        }
        if self.has_generated(sample) {
            return true;
        }
        match sample.product {
            Some(_) if is_asked => !self.has_any(sample),
            Some(_) if sample.is_on_request() => false,
            // A hand-written check of one output is enough for the whole cell.
            Some(_) => !self.checked_cells.contains(&sample.point),
            None => !self.has_any(sample),
        }
    }
}

/// The samples that an earlier bless wrote checks for, and that did not run here.
fn absent(declared: &[Sample], live: &[Sample], old: &BlessSettings, existing: &ExistingChecks) -> Vec<Sample> {
    let ran: HashSet<_> = live.iter().map(identity).collect();
    let mut absent = Vec::new();
    for sample in declared {
        let was_blessed = sample.product.is_none() || old.cells.iter().any(|region| contains(region, &sample.point));
        if was_blessed && existing.has_generated(sample) && !ran.contains(&identity(sample)) {
            absent.push(sample.clone());
        }
    }
    absent
}

/// The `--only` that was given, or else the one that the file remembers. An empty one turns it off.
fn only_in_force(given: Option<&Regex>, old: &Blessed, source: Text) -> Result<Option<Regex>, Refusal> {
    let pattern = given.map(Regex::as_str).or(old.settings.only.as_deref()).unwrap_or("");
    if pattern.is_empty() {
        return Ok(None);
    }
    match Regex::new(pattern) {
        Ok(regex) => Ok(Some(regex)),
        Err(cause) => {
            let line = old.settings_line.clone().unwrap_or_default();
            let error = Diagnostic::new("invalid `--only`").at(source, line, "");
            Err(Refusal::Malformed(Box::new(error.note(cause.to_string()))))
        }
    }
}

fn describe(new: &Generated, has_absent: bool) -> Vec<String> {
    let mut functions: HashSet<_> = new.blocks.iter().map(|block| block.function.as_str()).collect();
    functions.retain(|&name| name != UNUSED && !name.starts_with(BEFORE) && !name.starts_with(AFTER));
    let mut notes = vec![format!("wrote the checks of {}", counted(functions.len(), "function"))];
    if has_absent {
        notes.push("kept those of the cells that did not run here".into());
    }
    if new.unchecked > 0 {
        notes.push(format!(
            "left {} lines unchecked, which differ between outputs that have no prefix of their own",
            new.unchecked
        ));
    }
    notes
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
        let mut kept = Vec::new();
        if target.backend.uses_llvm() {
            let narrowed = target.narrowing("llvm");
            for &version in &versions {
                if narrowed.is_none_or(|list| list.contains(&version.to_string())) {
                    kept.push(Some(version));
                }
            }
        } else {
            kept.push(None);
        }
        for llvm in kept {
            for values in cell_values(target, |_| None).unwrap_or_default() {
                samples.extend(Sample::of_cell(subject, &target.backend, llvm, &values));
            }
        }
    }
    samples
}

/// Describes the cells of `blessed`, each region with its versions spelt out.
fn blessed_regions(blessed: &[Sample], declared: &[Sample]) -> Vec<Region> {
    let wanted: HashSet<_> = blessed.iter().map(|sample| &sample.point).collect();
    let all = blessed.iter().chain(declared);
    let by_version: BTreeSet<_> = all.map(|sample| (sample.llvm(), &sample.point)).collect();
    let points: Vec<_> = by_version.into_iter().map(|(_, point)| point).collect();
    let wanted: Vec<_> = (0..points.len()).filter(|&at| wanted.contains(points[at])).collect();
    let mut regions = Vec::new();
    for (mut region, inside) in PointSpace::new(points.clone()).regions(&wanted) {
        let inside = inside.into_iter().map(|at| points[at]);
        let versions: Option<BTreeSet<_>> = inside.map(|point| value_of(point, "llvm").map(str::to_owned)).collect();
        region.retain(|(axis, _)| axis != "llvm");
        if let Some(versions) = versions {
            region.insert(0, ("llvm".to_owned(), versions));
        }
        regions.push(region);
    }
    regions
}
