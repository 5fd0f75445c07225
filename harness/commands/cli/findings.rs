//! What `lint` finds in one test, and which of that is new.
//!
//! May depend on `test_files`.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::ground::diagnostic::{Diagnostic, Text};
use crate::test_files::accepted::{AcceptedFile, AcceptedLine};
use crate::test_files::discover::TestFile;
use crate::test_files::lint::{self, Allowance, DeadCheck, DeadLine, Sightings, Survey, TestLines};
use crate::test_files::parse::{self, Test};
use crate::test_files::{Overrides, Subject};

pub struct Findings {
    /// These cannot be accepted.
    pub malformed: Vec<Diagnostic>,
    /// Patterns that FileCheck refuses, in a script that XFAIL expects to fail. They make that XFAIL a dead check.
    excused: Vec<Diagnostic>,
    dead: Vec<DeadCheck>,
}

/// A test's findings, against its accepted lines.
#[derive(Default)]
pub struct Judgement {
    pub faults: Vec<Diagnostic>,
    pub accepted: usize,
    pub stale: Vec<AcceptedLine>,
}

impl Findings {
    pub fn new(overrides: &Overrides, file: &TestFile, source: Text) -> Result<Self, Diagnostic> {
        let test = Test::parse(source, file)?;
        let subject = Subject::new(file, &test, overrides);
        let errors = lint::malformed_checks(&subject, source);
        let survey = Survey::new(&subject, source.bytes);
        let dead = survey.dead_checks(source, &Sightings::default(), &Vec::from_iter(&errors));
        let dead = dead.into_iter().cloned().collect();
        let (excused, malformed) = if test.matrix.is_none() && !test.lit.xfail.is_empty() {
            (errors, Vec::new())
        } else {
            (Vec::new(), errors)
        };
        Ok(Self {
            malformed,
            excused,
            dead,
        })
    }

    pub fn dead_lines(&self, lines: &TestLines) -> HashSet<DeadLine> {
        let excused = self.excused.iter().map(|error| lines.of(error));
        let dead = self.dead.iter().map(|check| lines.at(check.span.start));
        excused.chain(dead).collect()
    }
}

pub fn judge(overrides: &Overrides, file: &TestFile) -> Result<Judgement, Diagnostic> {
    let bytes = parse::read(file)?;
    let source = Text {
        name: &file.name,
        bytes: &bytes,
    };
    let mut findings = Findings::new(overrides, file, source)?;
    let mut judgement = Judgement::default();
    if let Some(mut allowance) = Allowance::of(file)
        && let Some(record) = AcceptedFile::above(&file.path)?
    {
        let lines = TestLines::new(source);
        let stale = lines.stale(record.lines_of(&file.path), &findings.dead_lines(&lines));
        judgement.stale = stale.into_iter().cloned().collect();
        findings.excused.retain(|error| !allowance.covers(lines.of(error)));
        let is_new = |check: &DeadCheck| !allowance.covers(lines.at(check.span.start));
        findings.dead.retain(is_new);
        judgement.accepted = allowance.used();
    }
    judgement.faults = findings.malformed;
    judgement.faults.extend(findings.excused);
    let dead = Vec::from_iter(&findings.dead);
    judgement.faults.extend(lint::grouped(source, &dead));
    Ok(judgement)
}

/// The tests of `record` that were under one of the absolute paths `given`, and are no longer there.
pub fn gone_tests(record: &AcceptedFile, given: &[PathBuf]) -> Vec<String> {
    let is_gone = |name: &&String| {
        let path = record.folder.join(name);
        given.iter().any(|start| path.starts_with(start)) && path.symlink_metadata().is_err()
    };
    record.tests.keys().filter(is_gone).cloned().collect()
}
