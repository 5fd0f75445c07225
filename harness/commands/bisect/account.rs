//! Tells the user what a bisection found, and keeps the files that show it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use similar::TextDiff;

use super::change::PassChange;
use super::limiter::{CompilerCall, Cut};
use super::passes::LIMIT_OPTION;
use super::{Bisection, Blame};
use crate::commands::repro::{KeptFolder, unwritable};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::files::PLAIN;
use crate::ground::process::quote;
use crate::plan::Stage;

const SHOWN_DIFF_LINES: usize = 80;
const DIFF_TIME_LIMIT: Duration = Duration::from_secs(2);

/// The folder for what shows the pass at work.
struct Exhibits<'a> {
    kept: &'a KeptFolder,
    /// As the user would name it.
    shown: &'a Path,
}

/// The failure that is sought, as a run shows it.
pub fn symptom(bisection: &Bisection, coloured: bool) -> String {
    let mut failure = bisection.symptom.failure.clone();
    failure.diagnostic = bisection.suspect.file.file.with_openable_paths(failure.diagnostic);
    let mut text = format!("{}\n\n", failure.render(coloured));
    if let Some(reference) = &bisection.reference {
        let (own, other) = (&bisection.suspect.case.name, &reference.case.name);
        let _ = writeln!(text, "bisecting {own}\n    against {other}");
        let [with_reference, with_own] = reference.sides;
        let _ = writeln!(
            text,
            "of all results, {with_own} side with the first and {with_reference} with the second"
        );
        if with_reference < with_own {
            text += "so the second may be the wrong one, with a fault that optimisation only hides\n";
        }
    }
    text
}

/// Writes files to `folder` only if a pass is named.
pub fn blame(bisection: &Bisection, blame: &Blame, folder: &Path) -> Result<String, Diagnostic> {
    match blame {
        Blame::Pass(cut) => of_pass(bisection, *cut, folder),
        Blame::NoOptionalPass => Ok(
            "the test fails in this way with no optional pass, so none of them is to blame\n\
            look at the test, the front end, or a pass that LLVM always runs, such as instruction selection\n"
                .to_owned(),
        ),
        Blame::Unknown { cut, hidden_by } => Ok(format!(
            "no pass can be blamed, as with fewer passes the test fails in another way, which hides this failure:\n    \
            {hidden_by}\nit comes from no later than pass {} of {}, which may only uncover it\n",
            cut.passes,
            call_name(bisection, *cut)
        )),
    }
}

fn of_pass(bisection: &Bisection, cut: Cut, folder: &Path) -> Result<String, Diagnostic> {
    let pass = bisection.pass(cut);
    let mut text = format!(
        "the first pass with which it fails is {}, on {}\nthat is pass {} of {} in {}, found in {} trials\n",
        pass.name,
        pass.unit.describe(),
        cut.passes,
        bisection.calls[cut.call].passes.len(),
        call_name(bisection, cut),
        bisection.trials.get()
    );
    if cut.spares_later_calls {
        text += "the compilers after it ran all of their passes, which the test needs\n";
    } else if bisection.fails_with_no_pass.get() {
        text += "it also fails with no optional pass, but not with the passes before this one\n";
    }

    if bisection.suspect.case.stage != Stage::Main {
        text += "the pass may be sound, and only expose undefined behaviour or a fault in code generation\n";
    }

    let kept = KeptFolder::open(folder, bisection.suspect.file.inputs())?;
    let exhibits = Exhibits {
        kept: &kept,
        shown: folder,
    };
    // Keeps the IR there from being found as tests.
    exhibits.write("CACHEDIR.TAG", b"")?;
    match bisection.change(cut)? {
        Some(change) => text += &exhibits.diff(&change)?,
        None => text += "\nLLVM shows no code after this pass, or none that differs\n",
    }
    let _ = writeln!(
        text,
        "\nto see it without warpcheck:\n    {}",
        exhibits.command(bisection, cut)?
    );
    Ok(text)
}

/// The tool, and which of its calls if the test writes several.
fn call_name(bisection: &Bisection, cut: Cut) -> String {
    let tool = bisection.calls[cut.call].tool;
    let calls_of_tool = |calls: &[CompilerCall]| calls.iter().filter(|call| call.tool == tool).count();
    let is_script = bisection.judged_line.is_some();
    if !is_script || calls_of_tool(&bisection.calls) == 1 {
        return tool.name().to_owned();
    }
    format!(
        "call {} of {}",
        calls_of_tool(&bisection.calls[..=cut.call]),
        tool.name()
    )
}

impl Exhibits<'_> {
    fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Diagnostic> {
        let path = self.kept.root.join(name);
        let written = self.kept.write(&path, bytes, PLAIN);
        written.map_err(|cause| unwritable(self.shown, &cause))?;
        Ok(path)
    }

    fn diff(&self, change: &PassChange) -> Result<String, Diagnostic> {
        let (language, suffix) = change.language;
        let before = format!("before.{suffix}");
        let after = format!("after.{suffix}");
        self.write(&before, change.before.as_bytes())?;
        self.write(&after, change.after.as_bytes())?;

        let diff = TextDiff::configure()
            .timeout(DIFF_TIME_LIMIT)
            .diff_lines(&change.before, &change.after);
        let diff = diff
            .unified_diff()
            .header(&quote(self.shown.join(before)), &quote(self.shown.join(after)))
            .to_string();
        let mut text = format!("\nwhat it did to the {language}:\n");
        for line in diff.lines().take(SHOWN_DIFF_LINES) {
            let _ = writeln!(text, "{line}");
        }
        let more = diff.lines().count().saturating_sub(SHOWN_DIFF_LINES);
        if more > 0 {
            let _ = writeln!(text, "... and {more} more lines");
        }
        Ok(text)
    }

    /// A line of bash that compares the compiler's output before and after the pass. It keeps what that needs.
    fn command(&self, bisection: &Bisection, cut: Cut) -> Result<String, Diagnostic> {
        let scratch = self.kept.reserve_scratch(&self.kept.root);
        let (_, calls) = bisection.trial_in(&scratch, Some(cut), &[]);
        let released = self.kept.release_scratch(&scratch);
        released.map_err(|cause| unwritable(self.shown, &cause))?;
        let call = calls.get(cut.call).unwrap_or(&bisection.calls[cut.call]);

        let limit = format!("{LIMIT_OPTION}=");
        let command = call
            .tool
            .with_options(&call.tool.printing_text(&call.command), std::slice::from_ref(&limit));
        let mut line = command
            .to_string()
            .replacen(&format!(" {limit}"), &format!(" {limit}$1"), 1);
        if !call.stdin.is_empty() {
            line += &format!(" < {}", quote(self.write("input", &call.stdin)?));
        }
        if let Some(folder) = call.command.folder.as_ref().filter(|folder| folder.exists()) {
            line = format!("cd {} && {line}", quote(folder));
        }
        Ok(format!(
            "upto() ( {line} 2>&1 | grep -v ^BISECT ); diff -u <(upto {}) <(upto {})",
            cut.passes - 1,
            cut.passes
        ))
    }
}
