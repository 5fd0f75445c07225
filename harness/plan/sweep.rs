//! Sweeps a RUN test over the pass managers, by adding flags to the clang and opt that it calls.

use std::path::Path;

use super::Scope;
use crate::parse::condition::Features;
use crate::process::{Command, base_name};
use crate::shell::Call;
use crate::shell::syntax::{Simple, Word};
use crate::toolchain;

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
const MAKES_CODE: [&str; 6] =
    ["-emit-llvm", "-emit-llvm-bc", "-emit-llvm-only", "-emit-obj", "-emit-codegen-only", "-S"];

impl Scope<'_> {
    /// Why the cell's pass manager would make no difference to this test.
    pub(super) fn sweep_obstacle(&self) -> Option<String> {
        let manager = self.cell.value("pm")?;
        // A malformed script is for the run to report.
        let mut script = self.unswept_script(Path::new("/scratch")).ok()?;
        let results: Vec<_> = script.commands_mut().filter_map(|command| self.sweep(command)).collect();
        if results.iter().any(Result::is_ok) {
            return None;
        }
        let first = results.into_iter().find_map(Result::err);
        Some(first.unwrap_or_else(|| {
            format!("pm={manager} cannot take effect: no command here is a clang or opt that runs passes")
        }))
    }

    /// Adds the cell's pass manager to a call of clang or opt. `None` for any other command.
    pub(super) fn sweep(&self, command: &mut Simple) -> Option<Result<(), String>> {
        let call = Call::new(&command.words);
        let args: Vec<_> = (1..call.words.len()).map(|index| call.word(index)).collect();
        let has_any = |flags: &[&str]| args.iter().any(|arg| flags.contains(arg));
        let option = |name: &str| {
            args.iter().any(|arg| arg.starts_with('-') && arg.trim_start_matches('-').split('=').next() == Some(name))
        };
        let is_legacy = self.cell.value("pm") == Some("legacy");
        let tool = base_name(call.program());
        let chooses_itself = match tool {
            "clang" if has_any(&STOPS_EARLY) || args.first() == Some(&"-cc1") && !has_any(&MAKES_CODE) => return None,
            "clang" => args.iter().any(|arg| arg.ends_with("legacy-pass-manager") || arg.ends_with("new-pass-manager")),
            "opt" if (option("passes") || option("p")) && !is_legacy => return Some(Ok(())),
            "opt" if option("passes") || option("p") => {
                return Some(Err("`opt -passes` always uses the new pass manager".into()));
            }
            "opt" => option("enable-new-pm"),
            _ => return None,
        };
        if chooses_itself {
            return Some(Err(format!("the test chooses {tool}'s pass manager itself")));
        }
        // A tool that is missing fails its command, and says nothing of pass managers.
        let is_missing = self.program(tool.as_ref(), &toolchain::system_path()).is_none();
        if is_legacy && !is_missing && !self.has(&format!("{tool}-has-legacy")) {
            return Some(Err(format!("{tool} of {} has no legacy pass manager", self.cell.toolchain.label())));
        }
        if tool == "opt" && !is_legacy && self.has("opt-has-legacy") && self.opt_insists_on_legacy(&args) {
            return Some(Err("opt runs one of these passes under the legacy pass manager only".into()));
        }
        // The flags go first, where no `--` or unfinished option can swallow them.
        let at = command.words.len() - args.len() + usize::from(args.first() == Some(&"-cc1"));
        let flags = self.flags(&format!("{tool}-pm")).map_err(|error| error.to_string());
        Some(
            flags.map(|flags| {
                drop(command.words.splice(at..at, flags.into_iter().map(|text| Word { text, glob: None })))
            }),
        )
    }

    /// opt falls back to the legacy manager, without a word, for a pass that has not been ported.
    fn opt_insists_on_legacy(&self, args: &[&str]) -> bool {
        let Some(opt) = self.program("opt".as_ref(), &toolchain::system_path()) else { return false };
        // Anything that may name a file is left out, so that the question reads and writes nothing.
        let is_plain = |arg: &&&str| {
            !arg.contains(['/', '.'])
                && !["-", "-o", "-disable-output"].contains(arg)
                && !arg.contains("debug-pass")
                && !arg.contains("output=")
        };
        let flags = args.iter().filter(is_plain).filter(|arg| arg.starts_with('-') && !arg.starts_with("-o=")).copied();
        let question =
            Command::new(opt).args(["-enable-new-pm=1", "-debug-pass=Arguments", "-disable-output"]).args(flags);
        // Where opt fails on the test's own flags, the test runs and shows that.
        toolchain::probe::ask(&question).is_ok_and(|answer| answer.text.contains("Pass Arguments:"))
    }
}
