//! Turns a disagreement among all of a file's cells into one between two: a cell to bisect, and its reference.

use std::cmp::Reverse;
use std::sync::Arc;

use super::Suspect;
use super::limiter::{Cut, Limiter};
use crate::engines::device::Readings;
use crate::execute::{Contribution, FailureKind, Outcome, Party, Trial, compare_results};
use crate::ground::coordinates::axes_apart;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::folders;
use crate::plan::{Case, Stage};

/// What one step of one cell left in the buffers.
#[derive(Clone)]
pub struct CellResult<'a> {
    pub case: &'a Case,
    readings: Arc<Readings>,
    /// For a reference: how many of all results side with it, and how many with the result that is bisected.
    pub sides: [usize; 2],
}

impl<'a> CellResult<'a> {
    /// `None` unless the launches ran to their end.
    pub fn of(case: &'a Case, outcome: &Outcome) -> Option<Self> {
        let readings = outcome.readings.clone()?;
        Some(Self {
            case,
            readings,
            sides: [0; 2],
        })
    }

    /// The disagreements of `other` with this result, as failures.
    pub fn judge(&self, other: &CellResult) -> Outcome {
        let (outcome, _) = compare_results(&[self.party(), other.party()]);
        Outcome::failed(outcome.failures)
    }

    fn disagrees_with(&self, other: &CellResult) -> bool {
        let failures = self.judge(other).failures;
        failures.iter().any(|failure| failure.kind == FailureKind::Finding)
    }

    fn party(&self) -> Party {
        Party {
            is_doubted: false,
            name: self.case.name.clone(),
            coordinates: self.case.cell.coordinates(),
            script: self.case.cell.directives.script.clone(),
            contribution: Contribution::Result(Arc::clone(&self.readings)),
        }
    }

    /// Another step counts as one more axis.
    fn distance_to(&self, other: &Self) -> usize {
        let apart = axes_apart(&other.case.cell.coordinates(), &self.case.cell.coordinates());
        apart + usize::from(self.case.stage != other.case.stage)
    }
}

/// The result to bisect, and the reference. If it can, it picks a cell that agrees with its reference until optimised.
/// Among the possible references it takes the one whose cell differs on the fewest axes.
pub fn choose_pair<'a>(whole: Suspect, sources: &'a [Case]) -> Result<(CellResult<'a>, CellResult<'a>), Diagnostic> {
    let mut results = Vec::new();
    for case in sources {
        results.extend(result_of(whole, case, None)?);
    }
    let pair = |suspect: &CellResult<'a>, reference: &CellResult<'a>| {
        let siding_with = |own: &CellResult| results.iter().filter(|other| !other.disagrees_with(own)).count();
        let reference = CellResult {
            sides: [reference, suspect].map(siding_with),
            ..reference.clone()
        };
        (suspect.clone(), reference)
    };
    let mut fallback = None;
    for suspect in likeliest_first(&results) {
        let mut opponents: Vec<_> = results.iter().filter(|other| other.disagrees_with(suspect)).collect();
        opponents.sort_by_key(|other| other.distance_to(suspect));
        let Some(&nearest) = opponents.first() else { continue };
        fallback.get_or_insert((suspect, nearest));

        if let Some(unoptimised) = result_of(whole, suspect.case, Some(Cut::START))?
            && let Some(&reference) = opponents.iter().find(|other| !other.disagrees_with(&unoptimised))
        {
            return Ok(pair(suspect, reference));
        }
    }
    match fallback {
        Some((suspect, reference)) => Ok(pair(suspect, reference)),
        None => Err(Diagnostic::new(format!(
            "no cell of {} that LLVM compiles disagrees with another, and only LLVM's passes can be bisected",
            whole.file.file.name
        ))),
    }
}

/// The results of LLVM's cells: the rarest first, then the most optimised, then the emulator's, which are steady.
fn likeliest_first<'r, 'a>(results: &'r [CellResult<'a>]) -> Vec<&'r CellResult<'a>> {
    let mut suspects: Vec<_> = results.iter().collect();
    suspects.retain(|result| result.case.cell.llvm_version().is_some());
    suspects.sort_by_cached_key(|result| {
        let alike = results
            .iter()
            .filter(|other| other.readings.agreed == result.readings.agreed);
        let level = result.case.cell.value("opt");
        (alike.count(), Reverse(level), result.case.stage != Stage::Emulate)
    });
    suspects
}

fn result_of<'a>(whole: Suspect, case: &'a Case, cut: Option<Cut>) -> Result<Option<CellResult<'a>>, Diagnostic> {
    let scratch = folders::scratch_or_error()?;
    let trial = Trial {
        interposer: Arc::new(Limiter::new(&case.cell.programs, cut, &[], None)),
        scratch: scratch.path().to_owned(),
        judged_line: None,
    };
    Ok(CellResult::of(case, &trial.run(whole.runner, whole.file, case)))
}
