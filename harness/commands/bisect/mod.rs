//! Finds the first of LLVM's optional passes with which a test fails, by running the test under `-opt-bisect-limit`.
//!
//! `limiter` stands between the test and its compilers, `symptom` says whether a trial shows the failure that is
//! sought, `search` chooses the trials, and `account` tells the user. May depend on `execute` and the layers below it.

pub mod account;
mod change;
mod disagreement;
pub mod ir_input;
mod limiter;
mod passes;
mod pattern;
mod search;
mod symptom;
pub mod tool;

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

pub use limiter::{CompilerCall, Cut};
pub use search::Sighting;
pub use symptom::{Symptom, stable_message};

use crate::execute::{FailureKind, Outcome, Runner, Trial};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::folders;
use crate::plan::{Case, PlannedFile, Work};
use crate::test_files::parse;
use change::PassChange;
use disagreement::CellResult;
use ir_input::StandIn;
use limiter::Limiter;
use passes::PassRun;
use search::Onset;

/// One planned case.
#[derive(Clone, Copy)]
pub struct Suspect<'a> {
    pub runner: &'a Runner,
    pub file: &'a PlannedFile,
    pub case: &'a Case,
}

#[derive(Clone)]
pub struct Bisection<'a> {
    pub suspect: Suspect<'a>,
    pub symptom: Arc<Symptom>,
    /// For a disagreement: the result that each trial's is compared with.
    reference: Option<CellResult<'a>>,
    /// IR that the compilers read in the place of the test's own code.
    stand_in: Option<Arc<StandIn>>,
    /// The RUN line that failed.
    judged_line: Option<usize>,
    /// With all of their passes.
    pub calls: Vec<CompilerCall>,
    trials: Cell<usize>,
    fails_with_no_pass: Cell<bool>,
}

pub enum Blame {
    /// The test fails with the pass that this cut ends with, and not without it.
    Pass(Cut),
    NoOptionalPass,
    /// The failure shows from this cut on, and another one hides it before.
    Unknown {
        cut: Cut,
        hidden_by: String,
    },
}

impl<'a> Bisection<'a> {
    /// `failed` is what came of the case when it ran as usual.
    pub fn new(suspect: Suspect<'a>, failed: &Outcome) -> Result<Self, Diagnostic> {
        let has_finding = failed
            .failures
            .iter()
            .any(|failure| failure.kind == FailureKind::Finding);
        if has_finding && let Some(Work::Agree(work)) = suspect.case.job().map(|job| &job.work) {
            let (result, reference) = disagreement::choose_pair(suspect, &work.sources)?;
            let one_cell = Suspect {
                case: result.case,
                ..suspect
            };
            return Self::of_one_case(one_cell, &reference.judge(&result), Some(reference));
        }
        Self::of_one_case(suspect, failed, None)
    }

    fn of_one_case(
        suspect: Suspect<'a>,
        failed: &Outcome,
        reference: Option<CellResult<'a>>,
    ) -> Result<Self, Diagnostic> {
        let Suspect { file, case, .. } = suspect;
        let test = Text {
            name: &file.file.name,
            bytes: &parse::read(&file.file)?,
        };
        let Some(symptom) = Symptom::first_in(failed, case.stage, test) else {
            return Err(not_the_compilers(case, failed));
        };
        let is_script = case.cell.backend.is_none();
        let mut bisection = Self {
            suspect,
            symptom: Arc::new(symptom),
            reference,
            stand_in: None,
            judged_line: is_script.then_some(failed.commands.len()),
            calls: Vec::new(),
            trials: Cell::new(0),
            fails_with_no_pass: Cell::new(false),
        };
        let (outcome, calls) = bisection.trial(None, &[])?;
        check_calls(case, &calls)?;
        if bisection.symptom.sighting(&outcome) != Sighting::Present {
            let title = format!("{} does not fail in the same way under -opt-bisect-limit=-1", case.name);
            return Err(Diagnostic::new(title).note(format!("then {}", headline(&outcome))));
        }
        bisection.calls = calls;
        Ok(bisection)
    }

    /// The same search, on other code. Also returns what comes of the test with every pass.
    pub fn on_other_code(&self, stand_in: &Arc<StandIn>) -> Result<(Self, Outcome), Diagnostic> {
        let mut other = self.with_case_and_code(self.suspect.case, stand_in);
        // Other code has other results, so its reference is what it computes with no optional pass.
        if self.reference.is_some() {
            let case = self.suspect.case;
            other.reference = CellResult::of(case, &self.unoptimised(case, stand_in)?);
        }
        let (outcome, calls) = other.trial(None, &[])?;
        other.calls = calls;
        Ok((other, outcome))
    }

    /// What comes of another step of the same cell, on other code and with no optional pass.
    pub fn unoptimised(&self, case: &Case, stand_in: &Arc<StandIn>) -> Result<Outcome, Diagnostic> {
        let (outcome, _) = self.with_case_and_code(case, stand_in).trial(Some(Cut::START), &[])?;
        Ok(outcome)
    }

    fn with_case_and_code<'b>(&self, case: &'b Case, stand_in: &Arc<StandIn>) -> Bisection<'b>
    where
        'a: 'b,
    {
        Bisection {
            suspect: Suspect { case, ..self.suspect },
            reference: None,
            stand_in: Some(Arc::clone(stand_in)),
            ..self.clone()
        }
    }

    pub fn search(&self) -> Result<Blame, Diagnostic> {
        let all_calls = 0..self.calls.len();
        let blame = self.search_among(&self.cuts(all_calls.clone(), false))?;
        if let Blame::Pass(cut) = blame
            && self.holds_with_later_calls_whole(cut)?
        {
            return Ok(blame);
        }
        // A check may need the passes of llc to hold at all, and be broken by one of opt's.
        for call in all_calls.rev().skip(1) {
            let alone = self.search_among(&self.cuts(call..call + 1, true))?;
            if matches!(alone, Blame::Pass(_)) {
                return Ok(alone);
            }
        }
        Ok(blame)
    }

    /// Where a test compares two compilations, limiting the later one is enough to make it fail.
    fn holds_with_later_calls_whole(&self, cut: Cut) -> Result<bool, Diagnostic> {
        if cut.call + 1 == self.calls.len() {
            return Ok(true);
        }
        let sparing = Cut {
            spares_later_calls: true,
            ..cut
        };
        Ok(self.sighting(sparing)? != Sighting::Absent)
    }

    /// From none of the passes of these calls to all of them, one more at a time.
    fn cuts(&self, calls: std::ops::Range<usize>, spares_later_calls: bool) -> Vec<Cut> {
        let cut = |call, passes| Cut {
            call,
            passes,
            spares_later_calls,
        };
        let mut cuts = vec![cut(calls.start, 0)];
        for call in calls {
            cuts.extend((1..=self.calls[call].passes.len()).map(|passes| cut(call, passes)));
        }
        cuts
    }

    fn search_among(&self, cuts: &[Cut]) -> Result<Blame, Diagnostic> {
        let look = |step: usize| self.sighting(cuts[step]);
        match search::find_onset(cuts.len() - 1, look)? {
            Onset::At(step) => Ok(Blame::Pass(cuts[step])),
            Onset::FromTheStart => Ok(Blame::NoOptionalPass),
            Onset::Uncovered(step) => {
                let (outcome, _) = self.trial(Some(cuts[step - 1]), &[])?;
                Ok(Blame::Unknown {
                    cut: cuts[step],
                    hidden_by: headline(&outcome),
                })
            }
        }
    }

    pub fn sighting(&self, cut: Cut) -> Result<Sighting, Diagnostic> {
        let (outcome, _) = self.trial(Some(cut), &[])?;
        let sighting = self.symptom.sighting(&outcome);
        if cut == Cut::START {
            self.fails_with_no_pass.set(sighting == Sighting::Present);
        }
        Ok(sighting)
    }

    /// The last pass that runs under `cut`.
    pub fn pass(&self, cut: Cut) -> &PassRun {
        &self.calls[cut.call].passes[cut.passes - 1]
    }

    /// The cut that ends with the pass that `cut` ends with in `other`, where the passes have other numbers.
    pub fn counterpart(&self, other: &Self, cut: Cut) -> Option<Cut> {
        let wanted = other.pass(cut);
        let is_alike = |pass: &&PassRun| pass.name == wanted.name && pass.unit == wanted.unit;
        let earlier_runs = other.calls[cut.call].passes[..cut.passes - 1]
            .iter()
            .filter(is_alike)
            .count();
        let own = self
            .calls
            .get(cut.call)?
            .passes
            .iter()
            .filter(is_alike)
            .nth(earlier_runs)?;
        Some(Cut {
            passes: own.number,
            ..cut
        })
    }

    /// `None` if LLVM shows no change, as when the pass crashes.
    fn change(&self, cut: Cut) -> Result<Option<PassChange>, Diagnostic> {
        let pass = self.pass(cut);
        if let Some((without, with)) = self.calls_around(cut, &change::dump_options(pass))?
            && let Some(change) = PassChange::of_dumps(&without, &with, pass)
        {
            return Ok(Some(change));
        }
        // A pass that deletes its function or its loop leaves no dump.
        let calls = self.calls_around(cut, &[])?;
        Ok(calls.and_then(|(without, with)| PassChange::of_outputs(&without, &with)))
    }

    /// The call that `cut` is in, without its last pass and with it.
    fn calls_around(&self, cut: Cut, options: &[String]) -> Result<Option<(CompilerCall, CompilerCall)>, Diagnostic> {
        let (_, without) = self.trial(Some(cut.before()), options)?;
        let (_, with) = self.trial(Some(cut), options)?;
        Ok(without.into_iter().zip(with).nth(cut.call))
    }

    fn trial(&self, cut: Option<Cut>, options: &[String]) -> Result<(Outcome, Vec<CompilerCall>), Diagnostic> {
        Ok(self.trial_in(folders::scratch_or_error()?.path(), cut, options))
    }

    fn trial_in(&self, scratch: &Path, cut: Option<Cut>, options: &[String]) -> (Outcome, Vec<CompilerCall>) {
        let Suspect { runner, file, case } = self.suspect;
        let limiter = Arc::new(Limiter::new(&case.cell.programs, cut, options, self.stand_in.clone()));
        let trial = Trial {
            interposer: limiter.clone(),
            scratch: scratch.to_owned(),
            judged_line: self.judged_line,
        };
        self.trials.set(self.trials.get() + 1);
        let mut outcome = trial.run(runner, file, case);
        if let Some(reference) = &self.reference
            && let Some(result) = CellResult::of(case, &outcome)
        {
            outcome = reference.judge(&result);
        }
        (outcome, limiter.take_calls())
    }
}

pub fn headline(outcome: &Outcome) -> String {
    match (outcome.failures.first(), &outcome.skip_reason) {
        (Some(failure), _) => match failure.diagnostic.excerpts.first() {
            Some(place) => format!("{}, at {}:{}", failure.diagnostic.title, place.file, place.line),
            None => failure.diagnostic.title.clone(),
        },
        (None, Some(reason)) => format!("it is skipped: {reason}"),
        (None, None) => "it passes".to_owned(),
    }
}

fn not_the_compilers(case: &Case, outcome: &Outcome) -> Diagnostic {
    let title = format!("{} fails in a way that no pass can be blamed for", case.name);
    Diagnostic::new(title).note(headline(outcome))
}

fn check_calls(case: &Case, calls: &[CompilerCall]) -> Result<(), Diagnostic> {
    if calls.is_empty() {
        let error = Diagnostic::new(format!(
            "{} calls no clang, opt or llc whose passes can be limited, and only LLVM's passes can be bisected",
            case.name
        ));
        if case.cell.backend.is_some() {
            return Err(error);
        }
        return Err(error.note("a call is out of reach inside a script, or if it sets -opt-bisect-limit itself"));
    }
    for call in calls {
        let starts = call.passes.iter().filter(|pass| pass.number == 1).count();
        if starts > 1 {
            let title = format!(
                "one call of {} runs {starts} compilers, which number their passes alike",
                call.tool.name()
            );
            return Err(Diagnostic::new(title).help("give it one source, one architecture and --cuda-device-only"));
        }
    }
    Ok(())
}
