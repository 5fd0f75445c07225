//! Sweeps a RUN test over the pass managers, by adding flags to the clang and opt that it calls.

use std::path::Path;

use super::templates::Templates;
use super::{CellFeatures, Programs, RunScript};
use crate::engines::shell::Call;
use crate::engines::shell::syntax::{Simple, Word};
use crate::engines::toolchain::probe;
use crate::ground::condition::Features;
use crate::ground::process::{Command, base_name};

/// Flags after which clang runs no pass.
const STOPS_EARLY: [&str; 8] = [
    "-fsyntax-only",
    "-E",
    "-###",
    "-ast-dump",
    "-ast-print",
    "-emit-pch",
    "-disable-llvm-passes",
    "-disable-llvm-optzns",
];
/// `clang -cc1` makes code only when one of these asks for it.
const MAKES_CODE: [&str; 6] = [
    "-emit-llvm",
    "-emit-llvm-bc",
    "-emit-llvm-only",
    "-emit-obj",
    "-emit-codegen-only",
    "-S",
];

/// What the cell's pass manager means to one command.
pub(super) enum Effect {
    /// The command runs no passes.
    Nothing,
    Applied,
    Prevented(String),
}

/// Why the cell's pass manager would make no difference to this test.
pub(super) fn obstacle(features: CellFeatures) -> Option<String> {
    let manager = features.cell.value("pm")?;
    let templates = features.templates()?;
    // A malformed script is for the run to report.
    let mut script = RunScript::unswept(features, Path::new("/scratch")).ok()?;
    let mut reasons = Vec::new();
    for command in script.commands_mut() {
        match apply(templates, command) {
            Effect::Nothing => {}
            Effect::Applied => return None,
            Effect::Prevented(reason) => reasons.push(reason),
        }
    }
    reasons.push(format!(
        "pm={manager} cannot take effect: no command here is a clang or opt that runs passes"
    ));
    reasons.into_iter().next()
}

/// Adds the cell's pass manager to a call of clang or opt.
pub(super) fn apply(templates: Templates, command: &mut Simple) -> Effect {
    let call = Call::new(&command.words);
    let tool = base_name(call.program());
    let args: Vec<_> = (1..call.words.len()).map(|index| call.word(index)).collect();
    let is_legacy = templates.features.cell.value("pm") == Some("legacy");
    if !runs_passes(tool, &args) {
        return Effect::Nothing;
    }
    if tool == "opt" && (has_option(&args, "passes") || has_option(&args, "p")) {
        if is_legacy {
            return Effect::Prevented("`opt -passes` always uses the new pass manager".into());
        }
        return Effect::Applied;
    }
    if let Some(reason) = prevention(templates.features, tool, &args, is_legacy) {
        return Effect::Prevented(reason);
    }
    let flags = match templates.flags(&format!("{tool}-pm")) {
        Ok(flags) => flags,
        Err(error) => return Effect::Prevented(error.to_string()),
    };
    // The flags go first, where no `--` or unfinished option can swallow them.
    let at = command.words.len() - args.len() + usize::from(is_cc1(&args));
    command
        .words
        .splice(at..at, flags.into_iter().map(|text| Word { text, glob: None }));
    Effect::Applied
}

fn is_cc1(args: &[&str]) -> bool {
    args.first() == Some(&"-cc1")
}

/// Whether this call of clang or opt reaches LLVM's optimiser.
pub fn runs_passes(tool: &str, args: &[&str]) -> bool {
    let has_any = |flags: &[&str]| args.iter().any(|arg| flags.contains(arg));
    match tool {
        "clang" if has_any(&STOPS_EARLY) => false,
        "clang" => !is_cc1(args) || has_any(&MAKES_CODE),
        "opt" => true,
        _ => false,
    }
}

/// With one dash or two, and with or without a value.
fn has_option(args: &[&str], name: &str) -> bool {
    let mut options = args.iter().filter(|arg| arg.starts_with('-'));
    options.any(|option| option.trim_start_matches('-').split('=').next() == Some(name))
}

fn prevention(features: CellFeatures, tool: &str, args: &[&str], is_legacy: bool) -> Option<String> {
    let programs = &features.cell.programs;
    let chooses_itself = match tool {
        "opt" => has_option(args, "enable-new-pm"),
        _ => args
            .iter()
            .any(|arg| arg.ends_with("legacy-pass-manager") || arg.ends_with("new-pass-manager")),
    };
    if chooses_itself {
        return Some(format!("the test chooses {tool}'s pass manager itself"));
    }
    // A tool that is missing fails its command, and says nothing of pass managers.
    let is_missing = programs.find_on_system(tool).is_none();
    if is_legacy && !is_missing && !features.has(&format!("{tool}-has-legacy")) {
        return Some(format!(
            "{tool} of {} has no legacy pass manager",
            programs.toolchain.label()
        ));
    }
    if tool == "opt" && !is_legacy && features.has("opt-has-legacy") && opt_insists_on_legacy(programs, args) {
        return Some("opt runs one of these passes under the legacy pass manager only".into());
    }
    None
}

/// opt falls back to the legacy manager, without a word, for a pass that has not been ported.
fn opt_insists_on_legacy(programs: &Programs, args: &[&str]) -> bool {
    let Some(opt) = programs.find_on_system("opt") else {
        return false;
    };
    let question = Command::new(opt)
        .args(["-enable-new-pm=1", "-debug-pass=Arguments", "-disable-output"])
        .args(args.iter().filter(|arg| is_harmless_flag(arg)));
    // Where opt fails on the test's own flags, the test runs and shows that.
    probe::ask(&question).is_ok_and(|answer| answer.text.contains("Pass Arguments:"))
}

/// Anything that may name a file is left out, so that the question reads and writes nothing.
fn is_harmless_flag(arg: &str) -> bool {
    let is_flag = arg.starts_with('-') && arg != "-";
    let may_name_a_file = arg.contains(['/', '.']) || arg == "-o" || arg.starts_with("-o=") || arg.contains("output=");
    let is_in_the_question = arg == "-disable-output" || arg.contains("debug-pass");
    is_flag && !may_name_a_file && !is_in_the_question
}
