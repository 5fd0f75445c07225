//! The one case of a test with AGREE lines that compares the results of its cells.

use std::sync::Arc;

use super::{AgreeWork, Case, CaseJob, Cell, CellFeatures, Fate, Request, Stage, Work};
use crate::engines::device::ScriptKeyword;
use crate::test_files::Subject;

const STEP: &str = "agree";

/// `cases` are those of all cells. `None` if no AGREE line holds in any of them.
pub fn plan(request: &Request, subject: Subject, cases: &[Case]) -> Option<Case> {
    let asking = || {
        cases
            .iter()
            .filter(|case| case.cell.directives.script.has(ScriptKeyword::Agree))
    };
    let first = asking().next()?;
    let features = |case| features_of(subject, case);
    let taking_part: Vec<_> = asking().filter(|case| features(case).unsupported().is_none()).collect();
    let sources: Vec<_> = taking_part
        .iter()
        .copied()
        .filter(|case| is_source(case))
        .cloned()
        .collect();
    let needs = sources.iter().map(|source| source.name.clone()).collect();
    let doubted = taking_part.iter().filter(|case| features(case).expects_failure());
    let doubted: Vec<_> = doubted.map(|case| case.name.clone()).collect();
    let fate = match features(first).unsupported() {
        Some(reason) if taking_part.is_empty() => Fate::Skip(reason),
        _ => Fate::Run(CaseJob {
            expects_finding: !doubted.is_empty(),
            ..CaseJob::new(
                request,
                features(first),
                Stage::Agree,
                Work::Agree(AgreeWork { sources, doubted }),
            )
        }),
    };
    let cell = Cell::across_cells(Arc::clone(&first.cell.programs));
    Some(Case {
        needs,
        ..Case::new(subject.file, &Arc::new(cell), Stage::Agree, fate)
    })
}

fn features_of<'a>(subject: Subject<'a>, case: &'a Case) -> CellFeatures<'a> {
    CellFeatures::new(subject, &case.cell).in_step(STEP)
}

/// A malformed cell stands for the results that it would have had. A step that is expected to fail has none to trust.
fn is_source(case: &Case) -> bool {
    match case.stage {
        Stage::Main => case.is_malformed(),
        Stage::Emulate | Stage::Device => case.job().is_none_or(|job| !job.expects_finding),
        Stage::Validate | Stage::Agree => false,
    }
}
