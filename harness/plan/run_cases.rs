//! The cases of a RUN test: one for each toolchain, and for each pass manager if those are swept.

use std::path::Path;
use std::sync::Arc;

use super::{
    Case, CaseJob, Cell, CellFeatures, Fate, FileCases, Managers, Programs, Request, Stage, Work, script, sweep,
};
use crate::ground::coordinates::Values;
use crate::ground::diagnostic::Diagnostic;
use crate::test_files::Subject;
use crate::test_files::config::LLVM_BASE;
use crate::test_files::parse::lit::LineKind;

pub fn plan(request: &Request, subject: Subject) -> Result<FileCases, Diagnostic> {
    let all_values = swept_values(request);
    let toolchains = request.toolchains.for_run_tests(subject.settings())?;
    let has_one_cell = toolchains.len() * all_values.len() == 1;
    let versions = request.overrides.axes.get("llvm").map(Vec::as_slice);

    let mut planned = FileCases::default();
    for toolchain in toolchains.iter().filter(|toolchain| toolchain.is_among(versions)) {
        let programs = Arc::new(Programs::for_script(&subject, toolchain));
        for values in &all_values {
            let name = match values.first() {
                _ if has_one_cell => String::new(),
                Some((_, manager)) => format!("{}-{manager}", toolchain.label()),
                None => toolchain.label().to_owned(),
            };
            let cell = Arc::new(Cell::of_script(name, Arc::clone(&programs), values.clone()));
            if let Some(reason) = impossibility(subject, &cell) {
                planned.impossible.push((cell, reason));
                continue;
            }
            let fate = fate(request, CellFeatures::new(subject, &cell)).unless_broken(&cell);
            planned.cases.push(Case::new(subject.file, &cell, Stage::Main, fate));
        }
    }
    Ok(planned)
}

/// One empty list, unless `--axis pm` is given.
fn swept_values(request: &Request) -> Vec<Values> {
    let Some(asked) = request.overrides.axes.get("pm") else {
        return vec![Values::new()];
    };
    let managers = LLVM_BASE.axes[0]
        .values
        .iter()
        .filter(|manager| asked.contains(manager));
    managers
        .map(|manager| vec![("pm".to_owned(), manager.clone())])
        .collect()
}

fn impossibility(subject: Subject, cell: &Cell) -> Option<String> {
    if cell.value("pm") != Some("legacy") || Managers::of(subject, cell.toolchain())?.has_legacy() {
        return None;
    }
    Some(format!("{} has no legacy pass manager", cell.toolchain().label()))
}

fn fate(request: &Request, features: CellFeatures) -> Fate {
    if let Some(reason) = features.unsupported() {
        return Fate::Skip(reason);
    }
    if has_no_command(features) {
        return Fate::Skip("no RUN line has a command here".into());
    }
    if let Some(reason) = sweep::obstacle(features) {
        return Fate::Skip(reason);
    }
    Fate::Run(CaseJob::new(request, features, Stage::Main, Work::Script))
}

/// lit passes a test whose every line is switched off by `%if`, which is a skip shown as a pass.
fn has_no_command(features: CellFeatures) -> bool {
    let subject = features.subject;
    let mut run_lines = subject.test.lit.script.iter().filter(|line| line.kind == LineKind::Run);
    let may_all_vanish = run_lines.all(|line| {
        let text = line.text.trim();
        text.is_empty() || text.starts_with("%if ") || text.starts_with("%{")
    });
    if subject.allows_dead_checks() || !may_all_vanish {
        return false;
    }
    let Ok(commands) = script::expand(features, Path::new("/scratch")) else {
        return false;
    };
    commands.iter().all(|(_, command)| command.is_empty())
}
