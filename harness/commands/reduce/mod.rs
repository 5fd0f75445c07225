//! Shrinks the IR behind a failure with `llvm-reduce`.
//!
//! `scripted` is for a crash or a refusal, which a script can tell. `judged` is for any other failure, and runs the
//! test itself on each candidate. May depend on `bisect`, `repro` and the layers below.

mod definedness;
mod judged;
mod referee;
mod scripted;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::commands::bisect::Suspect;
use crate::commands::bisect::ir_input::finish;
use crate::commands::repro::{TestFolder, unwritable};
use crate::engines::shell::Executed;
use crate::execute::{Outcome, quoting, refusing_command};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::files::PLAIN;
use crate::ground::folders;
use crate::ground::process::{Command, Finished};
use crate::plan::{Programs, Work};

const FULL: &str = "unreduced.ll";
const REDUCED: &str = "reduced.ll";

/// `steps` are the commands that led to `outcome`. Returns the file of the reduced IR.
pub fn reduce(
    suspect: Suspect,
    outcome: &Outcome,
    folder: &TestFolder,
    steps: &[Executed],
) -> Result<PathBuf, Diagnostic> {
    if outcome.failures.is_empty() {
        return Err(Diagnostic::new("--reduce needs a failure, and this test has none"));
    }
    let programs = &suspect.case.cell.programs;
    let reduced = if steps.iter().any(scripted::is_crash) {
        scripted::reduce(folder, programs, steps, None)?
    } else if let Some(Work::Validate(work)) = suspect.case.job().map(|job| &job.work)
        && let Some(module) = steps.last()
        && let Some(validator) = refusing_command(work, &module.stdout)
    {
        scripted::reduce(folder, programs, steps, Some(&validator))?
    } else {
        judged::reduce(suspect, outcome, folder)?
    };
    write_kept(folder, REDUCED, &reduced, PLAIN)?;
    Ok(folder.path.join(REDUCED))
}

fn write_kept(folder: &TestFolder, name: &str, bytes: &[u8], mode: u32) -> Result<(), Diagnostic> {
    let written = folder.write(name, bytes, mode);
    written.map_err(|cause| unwritable(&folder.path, &cause))
}

/// Reduces the file [`FULL`] in `folder` while the program `test` succeeds, and returns what is left.
fn run_reducer(programs: &Programs, folder: &Path, test: &Path) -> Result<Vec<u8>, Diagnostic> {
    let Some(reducer) = programs.find_on_system("llvm-reduce") else {
        return Err(Diagnostic::new("this toolchain has no llvm-reduce"));
    };
    let unwritable = |cause| unwritable(folder, &cause);
    // llvm-reduce would overwrite whatever has the name of its output.
    let scratch = folders::scratch().map_err(unwritable)?;
    let output = scratch.path().join(REDUCED);
    let mut test_option = OsString::from("--test=");
    test_option.push(test);
    let command = Command::new(reducer)
        .args([test_option])
        .args([FULL, "-o"])
        .args([&output]);
    let finished = finish_in(folder, command)?;
    if !finished.status.success() {
        let error = Diagnostic::new(format!("llvm-reduce ended with {}", finished.status));
        return Err(quoting(error, "it said", &finished.stderr));
    }
    // It writes nothing if it can remove nothing.
    let left = if output.exists() { output } else { folder.join(FULL) };
    std::fs::read(left).map_err(unwritable)
}

fn finish_in(folder: &Path, mut command: Command) -> Result<Finished, Diagnostic> {
    command.folder = Some(folder.to_owned());
    finish(&command, b"")
}
