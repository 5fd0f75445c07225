//! Writes and repairs a test's checks so that they hold in every cell.
//!
//! `sample` runs the cells. To write checks, `functions` splits each output, `draft` makes patterns, `variables` and
//! `adopt` name their captures, `generate` merges them under the prefixes that `cover` finds, and `blocks` and `place`
//! put them in the file. `rename` repairs hand-written checks where `identity` finds that only names differ. New checks
//! are confirmed in a `mirror`. May depend on every stage before `report`, and on `lint`.

mod adopt;
mod align;
mod blocks;
mod captures;
mod cover;
mod draft;
mod functions;
mod generate;
mod lines;
mod mirror;
mod patterns;
mod place;
mod rewrite;
mod sample;

use std::collections::HashSet;

use regex::Regex;

use crate::engines::{matcher, rename};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::files;
use crate::plan::{Plan, PlannedFile, Request, Selection};
use crate::test_files::Subject;
use crate::test_files::discover::TestFile;
use crate::test_files::lint::{self, Survey};
use crate::test_files::parse::{self, Test};
pub use mirror::Mirror;
use sample::Sample;

/// Why a file is left as it is.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// No fault of the test's.
    #[error("{0}")]
    Skipped(String),
    #[error("it is malformed")]
    Malformed(Box<Diagnostic>),
    #[error("a command failed")]
    CommandFailed(Box<Diagnostic>),
    #[error("it has a dead check")]
    Dead(Box<Diagnostic>),
    #[error("a check fails on more than names")]
    Mismatch(Box<Diagnostic>),
    #[error("the new checks would not hold")]
    Unverified(Box<Diagnostic>),
    #[error("found no function in the output of {0}")]
    NoFunctions(String),
    #[error("`--only` matches no instruction")]
    NothingKept,
    #[error("no prefix is for {0} alone, and its output shares nothing with the others'")]
    NoOwnPrefix(String),
    #[error("its checks are also for LLVM {0}, which did not run, and a RUN test has one set of checks for all")]
    VersionMissing(u32),
    #[error("it changed while bless ran")]
    Changed,
    #[error("{0}")]
    Io(std::io::Error),
}

impl Refusal {
    pub fn cause(&self) -> Option<&Diagnostic> {
        match self {
            Self::Malformed(cause)
            | Self::CommandFailed(cause)
            | Self::Dead(cause)
            | Self::Mismatch(cause)
            | Self::Unverified(cause) => Some(cause),
            _ => None,
        }
    }
}

/// A test with checks that hold against all that its cells printed.
pub struct Blessing {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    /// What was done, and what the user should know of it.
    pub notes: Vec<String>,
}

pub struct Job<'a> {
    pub request: &'a Request,
    pub planned: &'a PlannedFile,
    pub only: Option<&'a Regex>,
    pub mirror: &'a Mirror,
    pub threads: usize,
}

impl Job<'_> {
    pub fn bless(&self) -> Result<Blessing, Refusal> {
        let file = &self.planned.file;
        let old = parse::read(file).map_err(|error| Refusal::Malformed(Box::new(error)))?;
        let samples = sample::collect(self.request, self.planned, self.threads)?;
        let subject = self.planned.subject(self.request).ok_or(Refusal::Changed)?;
        let mut notes = Vec::new();
        let generated = rewrite::rewritten(
            &subject,
            Text {
                name: &file.name,
                bytes: &old,
            },
            &samples,
            self.only,
            &mut notes,
        )?;
        let mut new = generated.unwrap_or_else(|| old.clone());
        let test = self.parse(&new)?;
        let subject = Subject::new(file, &test, subject.overrides);
        let samples = distinct(samples.into_iter().map(|sample| sample.under(&test)).collect());
        if let Some(failure) = self.first_failure(&samples, &new) {
            let tried = samples
                .iter()
                .filter(|sample| !sample.is_negated && !sample.prefixes().is_empty());
            let trials: Vec<_> = tried
                .filter_map(|it| Some((&it.options, it.input.as_ref()?.as_slice())))
                .collect();
            let others: Vec<matcher::Options> = lint::matcher_options(&subject);
            let repair =
                rename::repair(&new, &trials, &others).filter(|it| self.first_failure(&samples, &it.source).is_none());
            let refusal = if new == old {
                Refusal::Mismatch
            } else {
                Refusal::Unverified
            };
            let repair = repair.ok_or_else(|| refusal(Box::new(failure)))?;
            notes.push(format!(
                "put wildcards for {}",
                rename::listed(repair.renamed.iter().map(|(old, _)| format!("`{old}`")))
            ));
            new = repair.source;
        }
        let outputs: Vec<_> = samples
            .iter()
            .filter_map(|sample| Some(sample.input.as_ref()?.as_slice()))
            .collect();
        let test = self.parse(&new)?;
        let survey = Survey::new(&Subject::new(file, &test, subject.overrides), &new);
        let dead = survey
            .diagnostics(
                Text {
                    name: &file.name,
                    bytes: &new,
                },
                &outputs,
                &[],
            )
            .into_iter()
            .next();
        if let Some(dead) = dead.filter(|_| !subject.allows_dead_checks()) {
            return Err(Refusal::Dead(Box::new(dead)));
        }
        if new != old {
            self.confirm(&new)?;
        }
        Ok(Blessing { old, new, notes })
    }

    pub fn write(&self, blessing: &Blessing) -> Result<(), Refusal> {
        files::edit(&self.planned.file.path, &blessing.old, &blessing.new).map_err(Refusal::Io)
    }

    /// Runs the cells again on a copy with the new checks, as a comment can change what a script prints.
    fn confirm(&self, source: &[u8]) -> Result<(), Refusal> {
        let TestFile {
            name, path, settings, ..
        } = &self.planned.file;
        let copy = self.mirror.place(path, source).map_err(Refusal::Io)?;
        let file = TestFile {
            name: name.clone(),
            path: copy,
            settings: settings.clone(),
            original: Some(path.clone()),
        };
        let plan = Plan::new(self.request, vec![file], &Selection::default(), 1);
        for planned in &plan.map_err(|error| Refusal::Malformed(Box::new(error)))?.files {
            if let Some(failure) =
                self.first_failure(&distinct(sample::collect(self.request, planned, self.threads)?), source)
            {
                let help = "the output varies between runs, or depends on the test's own comments or folder";
                return Err(Refusal::Unverified(Box::new(failure.note(help))));
            }
        }
        Ok(())
    }

    fn parse(&self, bytes: &[u8]) -> Result<Test, Refusal> {
        let file = &self.planned.file;
        Test::parse(
            Text {
                name: &file.name,
                bytes,
            },
            &file.settings,
        )
        .map_err(|error| Refusal::Unverified(Box::new(error)))
    }

    fn first_failure(&self, samples: &[Sample], bytes: &[u8]) -> Option<Diagnostic> {
        samples.iter().find_map(|sample| {
            sample.failure(Text {
                name: &self.planned.file.name,
                bytes,
            })
        })
    }
}

/// Without those that would be matched just as an earlier one is.
fn distinct(mut samples: Vec<Sample>) -> Vec<Sample> {
    let mut seen = HashSet::new();
    samples.retain(|sample| seen.insert((format!("{:?}", sample.options), sample.input.clone(), sample.is_negated)));
    samples
}
