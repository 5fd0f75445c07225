//! The cases of a RUN test: one for each toolchain, and for each pass manager if those are swept.

use std::path::Path;
use std::sync::Arc;

use super::{Case, Cell, Fate, Request, Scope, Stage, cell};
use crate::config::LLVM_BASE;
use crate::diagnostic::Diagnostic;
use crate::discover::TestFile;
use crate::parse::Test;
use crate::parse::lit::LineKind;

pub fn cases(request: &Request, file: &TestFile, test: &Test) -> Result<Vec<Case>, Diagnostic> {
    let managers = |asked: &Vec<String>| LLVM_BASE.axes[0].values.iter().filter(|it| asked.contains(it)).collect();
    let all_values = cell::product(request.axes.get("pm").map(|asked| ("pm", managers(asked))));
    let toolchains = request.toolchains.for_run_tests(&file.settings)?;
    let has_one_cell = toolchains.len() * all_values.len() == 1;
    let mut cases = Vec::new();
    for toolchain in
        toolchains.iter().filter(|toolchain| toolchain.is_among(request.axes.get("llvm").map(Vec::as_slice)))
    {
        for values in &all_values {
            let name = || values.iter().fold(toolchain.label().to_owned(), |name, (_, value)| name + "-" + value);
            let name = if has_one_cell { String::new() } else { name() };
            let cell = Arc::new(Cell::new(name, None, Arc::clone(toolchain), values.clone()));
            let scope = Scope::new(request, file, test, &cell);
            let reason = scope.unsupported().or_else(|| has_no_command(&scope)).or_else(|| scope.sweep_obstacle());
            cases.push(Case::new(file, &cell, Stage::Main, reason.map_or(Fate::Run, Fate::Skip).unless_broken(&cell)));
        }
    }
    Ok(cases)
}

/// lit passes a test whose every line is switched off by `%if`, which is a skip shown as a pass.
fn has_no_command(scope: &Scope) -> Option<String> {
    let mut lines = scope.test.lit.script.iter().filter(|line| line.kind == LineKind::Run).map(|line| line.text.trim());
    if scope.allows_dead_checks()
        || !lines.all(|line| line.is_empty() || line.starts_with("%if ") || line.starts_with("%{"))
    {
        return None;
    }
    let commands = scope.expand(Path::new("/scratch"), scope).ok()?;
    commands.iter().all(|(_, command)| command.is_empty()).then(|| "no RUN line has a command here".into())
}
