//! Reduces a failure that only the test can tell: a pattern, a finding, a budget or a wrong result.
//!
//! An empty module lacks every pattern and computes no result. So a candidate must also be free of the failure up to
//! the pass that bisecting blames.

use std::sync::Arc;

use super::definedness::Definedness;
use super::{FULL, REDUCED, referee, write_kept};
use crate::commands::bisect::ir_input::{IrCall, StandIn};
use crate::commands::bisect::tool::LlvmTool;
use crate::commands::bisect::{Bisection, Blame, Cut, Sighting, Suspect, headline};
use crate::commands::repro::TestFolder;
use crate::execute::Outcome;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::files::{EXECUTABLE, PLAIN};
use crate::test_files::parse;

const COMPILING_SCRIPT: &str = "reduced.sh";

struct Reduction<'a> {
    /// Of the unreduced IR.
    bisection: Bisection<'a>,
    unreduced: Arc<StandIn>,
    anchor: Anchor,
    definedness: Definedness,
}

/// What keeps the failure of a candidate from being a trivial one.
enum Anchor {
    /// It starts with the last pass of this cut.
    Pass(Cut),
    /// It has this very message, with its numbers.
    Message(String),
}

/// Returns the reduced IR.
pub fn reduce(suspect: Suspect, outcome: &Outcome, folder: &TestFolder) -> Result<Vec<u8>, Diagnostic> {
    let of_source = Bisection::new(suspect, outcome)?;
    let unreduced = Arc::new(starting_ir(&of_source)?);
    write_kept(folder, FULL, &unreduced.ir, PLAIN)?;

    let mut reduction = Reduction::new(&of_source, unreduced)?;
    let programs = &of_source.suspect.case.cell.programs;
    let reduced = referee::reduce_while(programs, &folder.path, |ir| reduction.accepts(ir))?;
    let script = reduction.script_for(reduced.clone())?;
    write_kept(folder, COMPILING_SCRIPT, script.as_bytes(), EXECUTABLE)?;
    Ok(reduced)
}

/// The IR of the last compiler that reads the test's file, which is the nearest to the failure.
fn starting_ir(bisection: &Bisection) -> Result<StandIn, Diagnostic> {
    let file = &bisection.suspect.file.file;
    let mut stand_in = StandIn {
        test_path: file.path.clone(),
        test_text: parse::read(file)?,
        ir: Vec::new(),
    };
    let mut calls = bisection.calls.iter();
    let Some(call) = calls.rfind(|call| stand_in.is_read_by(&call.command, &call.stdin)) else {
        return Err(Diagnostic::new(
            "--reduce needs a clang, opt or llc that reads the test's own file",
        ));
    };
    stand_in.ir = IrCall::new(&call.command, call.tool == LlvmTool::Clang, &call.stdin)?.ir()?;
    Ok(stand_in)
}

impl<'a> Reduction<'a> {
    fn new(of_source: &Bisection<'a>, unreduced: Arc<StandIn>) -> Result<Self, Diagnostic> {
        let (bisection, outcome) = of_source.on_other_code(&unreduced)?;
        if bisection.symptom.sighting(&outcome) != Sighting::Present {
            let title = format!("the failure does not show when the compiler starts from the IR in {FULL}");
            return Err(Diagnostic::new(title).note(format!("then {}", headline(&outcome))));
        }
        let definedness = Definedness::new(&bisection, &unreduced)?;
        let anchor = match bisection.search()? {
            Blame::Pass(cut) => Anchor::Pass(cut),
            _ if definedness.runs_kernels() || bisection.symptom.needs_no_code() => {
                let title = "--reduce would leave an empty module, which fails in the same way";
                return Err(Diagnostic::new(title).note("it takes a pass to blame, and `warpcheck bisect` finds none"));
            }
            _ => Anchor::Message(bisection.symptom.failure.diagnostic.title.clone()),
        };
        Ok(Self {
            bisection,
            unreduced,
            anchor,
            definedness,
        })
    }

    fn stand_in(&self, ir: Vec<u8>) -> Arc<StandIn> {
        Arc::new(StandIn {
            test_path: self.unreduced.test_path.clone(),
            test_text: self.unreduced.test_text.clone(),
            ir,
        })
    }

    fn accepts(&mut self, ir: Vec<u8>) -> Result<bool, Diagnostic> {
        let candidate = self.stand_in(ir);
        // This comes first, so that no device is given a kernel that the emulator refuses.
        if !self.definedness.may_run(&self.bisection, &candidate)? {
            return Ok(false);
        }
        Ok(self.still_fails(&candidate)? && self.definedness.adopt(&candidate.ir)?)
    }

    fn still_fails(&self, candidate: &Arc<StandIn>) -> Result<bool, Diagnostic> {
        let (bisection, outcome) = self.bisection.on_other_code(candidate)?;
        if bisection.symptom.sighting(&outcome) != Sighting::Present {
            return Ok(false);
        }
        match &self.anchor {
            Anchor::Message(title) => Ok(outcome
                .failures
                .iter()
                .any(|failure| failure.diagnostic.title == *title)),
            Anchor::Pass(cut) => {
                let Some(cut) = bisection.counterpart(&self.bisection, *cut) else {
                    return Ok(false);
                };
                let is_absent_before = bisection.sighting(cut.before())? == Sighting::Absent;
                Ok(is_absent_before && bisection.sighting(cut)? == Sighting::Present)
            }
        }
    }

    /// A script that gives the reduced IR to the compilers that read it, and to those that they are piped to.
    fn script_for(&self, reduced: Vec<u8>) -> Result<String, Diagnostic> {
        let reduced = self.stand_in(reduced);
        let (bisection, _) = self.bisection.on_other_code(&reduced)?;
        let mut script = format!("#!/bin/bash\n# Compiles {REDUCED} as the test does.\n");
        if let Anchor::Pass(cut) = self.anchor {
            let pass = self.bisection.pass(cut).name.replace('\n', " ");
            script += &format!("# The failure starts with the pass {pass}.\n");
        }
        script += "cd \"$(dirname \"$0\")\" || exit";
        let mut piped: &[u8] = &[];
        for call in &bisection.calls {
            let command = call.tool.printing_text(&call.command);
            if call.stdin == reduced.ir {
                script += &format!("\n{command} < {REDUCED}");
            } else if !piped.is_empty() && call.stdin == piped {
                script += &format!(" | {command}");
            } else {
                piped = &[];
                continue;
            }
            piped = &call.stdout;
        }
        Ok(script + "\n")
    }
}
