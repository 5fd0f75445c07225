//! Blesses one file: writes or repairs its checks, and then shows that they hold and are not dead. May depend on the
//! rest of `bless`.

use std::collections::HashSet;

use regex::Regex;

use super::blocks::Blessed;
use super::changes::CheckChanges;
use super::sample::Sample;
use super::{Mirror, Refusal, rewrite, sampler};
use crate::engines::rename::{self, Repair};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::files;
use crate::plan::{Plan, PlannedFile, Request, Selection};
use crate::test_files::Subject;
use crate::test_files::discover::TestFile;
use crate::test_files::lint::{self, Survey};
use crate::test_files::parse::{self, Test};

/// A test with checks that hold against all that its cells printed.
pub struct Blessing {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    /// What was done, and what the user should know of it.
    pub notes: Vec<String>,
}

pub struct BlessJob<'a> {
    pub request: &'a Request,
    pub planned: &'a PlannedFile,
    /// What chose the cells of `planned`.
    pub selection: &'a Selection,
    pub only: Option<&'a Regex>,
    /// The outputs to write checks for. Empty for the usual ones.
    pub outputs: &'a [String],
    pub mirror: &'a Mirror,
    pub threads: usize,
}

impl BlessJob<'_> {
    pub fn bless(&self) -> Result<Blessing, Refusal> {
        let file = &self.planned.file;
        let old = parse::read(file).map_err(|error| Refusal::Malformed(Box::new(error)))?;
        let samples = sampler::collect(self.request, self.planned, self.outputs, self.threads)?;
        let subject = self.planned.subject(self.request).ok_or(Refusal::Changed)?;
        let mut notes = Vec::new();
        let generated = rewrite::rewritten(&subject, self.text(&old), &samples, self.only, self.outputs, &mut notes)?;
        let mut new = generated.unwrap_or_else(|| old.clone());

        let test = self.parse(&new)?;
        let updated: Vec<_> = samples.iter().map(|sample| sample.clone().under(&test)).collect();
        if new != old {
            let marker = lint::comment_marker(&subject, &old);
            let old_checks = Blessed::read(self.text(&old), marker)?;
            let new_checks = Blessed::read(self.text(&new), marker)?;
            let changes = CheckChanges::between(&old_checks, &new_checks, &samples, &updated);
            notes.extend(changes.map(|changes| changes.describe()));
        }
        let samples = distinct(updated);
        if let Some(failure) = self.first_failure(&samples, &new) {
            let subject = Subject::new(file, &test, subject.overrides);
            let repair = match self.repair(&subject, &samples, &new) {
                Some(repair) => repair,
                None if new == old => return Err(Refusal::Mismatch(Box::new(failure))),
                None => return Err(Refusal::Unverified(Box::new(failure))),
            };
            let names = repair.renamed.iter().map(|(written, _)| format!("`{written}`"));
            notes.push(format!("put wildcards for {}", rename::listed(names)));
            new = repair.source;
        }

        self.refuse_dead_checks(&subject, &samples, &new)?;
        if new != old {
            self.confirm(&new)?;
        }
        Ok(Blessing { old, new, notes })
    }

    pub fn write(&self, blessing: &Blessing) -> Result<(), Refusal> {
        files::edit(&self.planned.file.path, &blessing.old, &blessing.new).map_err(Refusal::Io)
    }

    /// `source` with wildcards for the names that differ, if that makes every sample hold.
    fn repair(&self, subject: &Subject, samples: &[Sample], source: &[u8]) -> Option<Repair> {
        let mut trials = Vec::new();
        for sample in samples {
            if let Some(input) = &sample.input
                && !sample.is_negated
                && !sample.prefixes().is_empty()
            {
                trials.push((&sample.options, input.as_slice()));
            }
        }
        let repair = rename::repair(source, &trials, &lint::matcher_options(subject))?;
        self.first_failure(samples, &repair.source).is_none().then_some(repair)
    }

    fn refuse_dead_checks(&self, old: &Subject, samples: &[Sample], source: &[u8]) -> Result<(), Refusal> {
        let test = self.parse(source)?;
        let subject = Subject::new(&self.planned.file, &test, old.overrides);
        if subject.allows_dead_checks() {
            return Ok(());
        }
        let inputs = samples.iter().filter_map(|sample| sample.input.as_ref());
        let outputs: Vec<_> = inputs.map(|input| input.as_slice()).collect();
        let findings = Survey::new(&subject, source).unaccepted(subject.file, self.text(source), &outputs);
        match findings.into_iter().next() {
            Some(dead) => Err(Refusal::Dead(Box::new(dead))),
            None => Ok(()),
        }
    }

    /// Runs the cells again on a copy with the new checks, as a comment can change what a script prints.
    fn confirm(&self, source: &[u8]) -> Result<(), Refusal> {
        let original = &self.planned.file;
        let copy = TestFile {
            path: self.mirror.place(&original.path, source).map_err(Refusal::Io)?,
            original: Some(original.path.clone()),
            ..original.clone()
        };
        let plan = Plan::new(self.request, vec![copy], self.selection, 1);
        let plan = plan.map_err(|error| Refusal::Malformed(Box::new(error)))?;
        for planned in &plan.files {
            let samples = distinct(sampler::collect(self.request, planned, &[], self.threads)?);
            if let Some(failure) = self.first_failure(&samples, source) {
                let help = "the output varies between runs, or depends on the test's own comments or folder";
                return Err(Refusal::Unverified(Box::new(failure.note(help))));
            }
        }
        Ok(())
    }

    fn text<'t>(&'t self, bytes: &'t [u8]) -> Text<'t> {
        Text {
            name: &self.planned.file.name,
            bytes,
        }
    }

    fn parse(&self, bytes: &[u8]) -> Result<Test, Refusal> {
        let test = Test::parse(self.text(bytes), &self.planned.file);
        test.map_err(|error| Refusal::Unverified(Box::new(error)))
    }

    fn first_failure(&self, samples: &[Sample], bytes: &[u8]) -> Option<Diagnostic> {
        samples.iter().find_map(|sample| sample.failure(self.text(bytes)))
    }
}

/// Keeps the first of the samples that have the same options, input and expectation.
fn distinct(mut samples: Vec<Sample>) -> Vec<Sample> {
    let mut seen = HashSet::new();
    samples.retain(|sample| seen.insert((sample.options.clone(), sample.input.clone(), sample.is_negated)));
    samples
}
