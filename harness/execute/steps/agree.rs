//! A file's AGREE lines, over every result of its cells.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use crate::engines::device::{self, Agreement, Consensus, Readings, Script, Witness};
use crate::execute::compile::command_line;
use crate::execute::runner::Attempt;
use crate::execute::{Code, FailureKind, Outcome};
use crate::ground::coordinates::Values;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::memo::lock;
use crate::ground::test_name::TestName;
use crate::plan::{AgreeWork, Case, Fate, Stage, Work};

/// What one step gives to the comparison.
#[derive(Clone)]
pub enum Contribution {
    Result(Arc<Readings>),
    /// It was never to run here, as for want of a device.
    Skipped(String),
    /// It began, and was skipped on the way, as at a limit of the emulator. The AGREE lines that it reached count.
    Unfinished(String, Option<Arc<Readings>>),
    /// It should have had a result, and this is why it has none.
    Failed(String),
}

/// A step that is to take part.
pub struct Party {
    pub name: TestName,
    pub coordinates: Values,
    pub script: Script,
    pub contribution: Contribution,
    /// An XFAIL covers its cell.
    pub is_doubted: bool,
}

impl Contribution {
    /// `outcome` is of a step that began, and has been judged.
    pub fn take_from(outcome: &mut Outcome) -> Self {
        let mut readings = outcome.readings.take();
        if let Some(whole) = readings.take_if(|readings| readings.is_whole) {
            return Self::Result(whole);
        }
        let cause = outcome.failures.first().map(|failure| failure.diagnostic.title.clone());
        let cause = cause.or(outcome.skip_reason.clone()).unwrap_or_default();
        if outcome.code == Code::Unsupported && !outcome.is_cut_off {
            Self::Unfinished(cause, readings)
        } else {
            Self::Failed(cause)
        }
    }
}

pub(super) fn run(attempt: &Attempt, work: &AgreeWork) -> Outcome {
    let mut buffer_files = Vec::new();
    let party = |source: &Case| Party {
        name: source.name.clone(),
        coordinates: source.cell.coordinates(),
        script: source.cell.directives.script.clone(),
        contribution: contribution_of(attempt, source, &mut buffer_files),
        is_doubted: work.doubted.contains(&source.name),
    };
    let parties: Vec<_> = work.sources.iter().map(party).collect();
    if attempt.runner.request.saves_bundle {
        save(attempt, work, &parties);
    }
    let (outcome, parted) = compare(&parties);
    let shown = work
        .sources
        .iter()
        .filter(|source| parted.is_empty() || parted.contains(&source.name));
    let builds = shown.filter_map(Case::played_build);
    let mut commands: Vec<_> = builds.map(|build| command_line(build.module())).collect();
    commands.dedup();
    Outcome {
        commands,
        buffer_files,
        ..outcome
    }
}

/// Runs the step, unless it is in the run itself.
fn contribution_of(attempt: &Attempt, source: &Case, buffer_files: &mut Vec<(String, Vec<u8>)>) -> Contribution {
    let job = match &source.fate {
        Fate::Run(job) => job,
        Fate::Skip(reason) => return Contribution::Skipped(reason.clone()),
        Fate::Malformed(error) => return Contribution::Failed(error.title.clone()),
    };
    if let Work::Device(work) = &job.work
        && let Some(reason) = &work.bundle_only
    {
        return Contribution::Skipped(reason.clone());
    }
    let mut finished = attempt.needed.iter().flat_map(|leavings| &leavings.contribution);
    if let Some((_, contribution)) = finished.find(|(name, _)| *name == source.name) {
        return contribution.clone();
    }
    let own = Attempt {
        case: source,
        job,
        needed: &[],
        deadline: job.timeout.map(|limit| Instant::now() + limit),
        ..*attempt
    };
    let mut outcome = own.run();
    for (name, bytes) in outcome.buffer_files.drain(..) {
        buffer_files.push((format!("{}-{}-{name}", source.name.cell(), source.name.step()), bytes));
    }
    Contribution::take_from(&mut outcome)
}

/// An outcome that is yet to be judged, and a step from each group if the results part.
pub fn compare(parties: &[Party]) -> (Outcome, Vec<TestName>) {
    if parties.iter().any(|party| party.is_doubted) {
        let trusted: Vec<_> = parties.iter().filter(|party| !party.is_doubted).collect();
        let (mut outcome, parted) = compare_all(&trusted);
        if !parted.is_empty() {
            for failure in &mut outcome.failures {
                failure.kind = FailureKind::Broken;
            }
            outcome.notes.push("XFAIL covers none of these cells".to_owned());
            return (outcome, parted);
        }
    }
    compare_all(&Vec::from_iter(parties))
}

fn compare_all(parties: &[&Party]) -> (Outcome, Vec<TestName>) {
    let mut witnesses = Vec::new();
    let mut failed = Vec::new();
    let mut results = 0;
    let mut outcome = Outcome::default();
    let mut skips = BTreeMap::<&str, usize>::new();
    for party in parties {
        let mut readings = None;
        match &party.contribution {
            Contribution::Result(result) => {
                results += 1;
                readings = Some(Arc::clone(result));
            }
            Contribution::Skipped(reason) => *skips.entry(reason).or_default() += 1,
            Contribution::Unfinished(reason, so_far) => {
                *skips.entry(reason).or_default() += 1;
                readings = so_far.clone();
            }
            Contribution::Failed(cause) => failed.push((&party.name, cause)),
        }
        witnesses.push(Witness {
            name: party.name.clone(),
            coordinates: party.coordinates.clone(),
            script: party.script.clone(),
            readings,
        });
    }
    let Consensus {
        disagreements,
        parted,
        uncompared,
    } = match device::consensus(&witnesses) {
        Ok(consensus) => consensus,
        Err(error) => return (Outcome::failed([FailureKind::Malformed.with(error)]), Vec::new()),
    };
    outcome.notes.push(format!("results compared: {results}"));
    for (reason, count) in &skips {
        outcome.notes.push(format!("{count} left out: {reason}"));
    }
    outcome
        .failures
        .extend(disagreements.into_iter().map(|error| FailureKind::Finding.with(error)));
    if let Some((name, cause)) = failed.first() {
        let error = Diagnostic::new(format!("{} of the steps to compare gave no result", failed.len()));
        outcome
            .failures
            .push(FailureKind::Broken.with(error.note(format!("{name}: {cause}"))));
    }
    if !outcome.failures.is_empty() {
        return (outcome, parted);
    }
    if uncompared.is_some() || results < 2 {
        let subject = uncompared.map(|buffer| format!(" for {buffer}")).unwrap_or_default();
        let cause: String = skips.keys().map(|reason| format!("; {reason}")).collect();
        outcome.skip_reason = Some(format!("there are fewer than two results{subject}{cause}"));
    } else if let Some((name, reason)) = unfinished_cell(parties) {
        let cell = name.cell();
        outcome.skip_reason = Some(format!("{results} results agree, but {cell} has none: {reason}"));
    }
    (outcome, parted)
}

/// The first step that did not finish, in a cell that no other step speaks for. A miscompiled loop may end so.
fn unfinished_cell<'a>(parties: &[&'a Party]) -> Option<(&'a TestName, &'a str)> {
    let mut compared_cells = HashSet::new();
    for party in parties {
        if let Contribution::Result(_) = party.contribution {
            compared_cells.insert(party.name.cell());
        }
    }
    for party in parties {
        if let Contribution::Unfinished(reason, _) = &party.contribution
            && !compared_cells.contains(party.name.cell())
        {
            return Some((&party.name, reason));
        }
    }
    None
}

/// A replay compares the devices' results with each other, and with what the emulator left here.
fn save(attempt: &Attempt, work: &AgreeWork, parties: &[Party]) {
    let mut steps = Vec::new();
    let mut unexcused = Vec::new();
    let mut unfinished = BTreeMap::new();
    for source in work.bundled_sources() {
        let emulated = TestName::new(
            source.name.file(),
            source.name.cell(),
            Stage::Emulate.name().unwrap_or_default(),
        );
        let readings = match parties
            .iter()
            .find(|party| party.name == emulated)
            .map(|party| &party.contribution)
        {
            Some(Contribution::Result(readings)) => Some(Arc::clone(readings)),
            Some(Contribution::Unfinished(cause, so_far)) => {
                unfinished.insert(source.name.to_string(), cause.clone());
                so_far.clone()
            }
            Some(Contribution::Failed(cause)) => {
                unfinished.insert(source.name.to_string(), cause.clone());
                None
            }
            Some(Contribution::Skipped(_)) | None => None,
        };
        steps.push((source.name.to_string(), readings));
        if attempt.job.expects_finding && !work.doubted.contains(&source.name) {
            unexcused.push(source.name.to_string());
        }
    }
    if !steps.is_empty() {
        lock(&attempt.runner.bundled).agreements.push(Agreement {
            name: attempt.case.name.to_string(),
            steps,
            expect_failure: attempt.job.expects_finding,
            unexcused,
            unfinished,
        });
    }
}
