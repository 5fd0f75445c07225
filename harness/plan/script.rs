//! A RUN test's script for one cell: expanded, parsed, and swept over the pass managers.

use std::path::Path;

use super::Scope;
use super::scope::missing_param;
use crate::config::{Pattern, ShellKind, Substitution};
use crate::parse::condition::Features;
use crate::parse::lit::ScriptLine;
use crate::shell::protect::protect;
use crate::shell::substitute::{ExpandError, Expander};
use crate::shell::syntax::{self, Line, Simple, Word};
use crate::shell::{Call, bash};
use crate::toolchain::{self, ptxas};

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

pub enum Script<'a> {
    Lit(Vec<(&'a ScriptLine, Line)>),
    /// Commands with their paths still protected.
    Bash(Vec<(&'a ScriptLine, String)>),
}

impl<'a> Scope<'a> {
    pub fn script(&self, scratch: &Path) -> Result<Script<'a>, ExpandError<'a>> {
        let mut script = self.unswept_script(scratch)?;
        if self.cell.value("pm").is_some() {
            script.commands_mut().for_each(|command| _ = self.sweep(command));
        }
        Ok(script)
    }

    /// Each RUN line with its command, as `features` decides its `%if`s.
    pub fn expand(
        &self,
        scratch: &Path,
        features: &dyn Features,
    ) -> Result<Vec<(&'a ScriptLine, String)>, ExpandError<'a>> {
        // LLVM's own configs let `-D llc="llc -verify-machineinstrs"` stand in for a tool.
        let tools = self.request.params.iter().filter(|(name, _)| toolchain::is_llvm_tool(name));
        let overrides = tools.filter_map(|(name, command)| {
            let pattern = Pattern::try_from(format!(r"(?<![^\s|]){}(?!\S)", regex::escape(name))).ok()?;
            Some(Substitution { pattern, replacement: command.clone(), folder: None })
        });
        let expander = Expander {
            source: &self.file.path,
            scratch,
            settings: self.settings(),
            features,
            variable: &|name| self.variable(name),
            overrides: &overrides.collect::<Vec<_>>(),
        };
        expander.expand(&self.test.lit.script)
    }

    fn unswept_script(&self, scratch: &Path) -> Result<Script<'a>, ExpandError<'a>> {
        let commands = self.expand(scratch, self)?;
        let requires_shell = self.test.lit.requires.iter().any(|clause| clause.condition.names().contains(&"shell"));
        if (requires_shell || self.settings().shell == ShellKind::Bash)
            && commands.iter().any(|(_, it)| bash::is_needed_for(it))
        {
            return Ok(Script::Bash(commands));
        }
        let parse = |(line, command): (_, String)| {
            Ok((line, syntax::parse(&command).map_err(|error| (error.to_string(), line))?))
        };
        commands.into_iter().map(parse).collect::<Result<_, _>>().map(Script::Lit)
    }

    fn variable(&self, name: &str) -> Result<String, String> {
        let toolchain = &self.cell.toolchain;
        let machine = || toolchain.facts().triple.split('-').next().filter(|machine| machine.starts_with("x86"));
        let no_ptxas = "ptxas is off; name it in LLVM_PTXAS_EXECUTABLE, or with `ptxas` in warpcheck.toml";
        Ok(match name {
            "clang" => "clang".into(),
            // Without clang the command fails as not found, which says more than an error here would.
            "clang-include" => protect(toolchain.clang_include().unwrap_or_else(|| "include".into())),
            "llvm-bin" => protect(toolchain.bindir.as_ref().ok_or("`${llvm-bin}` needs --llvm")?),
            "triple" => toolchain.facts().triple.clone(),
            "ms-triple" => format!("{}-pc-windows-msvc", machine().unwrap_or("i686")),
            "ptxas" => protect(self.ptxas().ok_or(no_ptxas)?),
            "ptxas-arch" => ptxas::default_architecture(&self.ptxas().ok_or(no_ptxas)?).into(),
            _ => match name.strip_prefix("env:") {
                Some(variable) => protect(std::env::var_os(variable).unwrap_or_default()),
                None => self.param(name).cloned().ok_or_else(|| missing_param(name))?,
            },
        })
    }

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
    fn sweep(&self, command: &mut Simple) -> Option<Result<(), String>> {
        let call = Call::new(&command.words);
        let args: Vec<_> = (1..call.words.len()).map(|index| call.word(index)).collect();
        let has_any = |flags: &[&str]| args.iter().any(|arg| flags.contains(arg));
        let option = |name: &str| {
            args.iter().any(|arg| arg.starts_with('-') && arg.trim_start_matches('-').split('=').next() == Some(name))
        };
        let is_legacy = self.cell.value("pm") == Some("legacy");
        let tool = toolchain::base_name(call.program());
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
        if is_legacy && !self.has(&format!("{tool}-has-legacy")) {
            return Some(Err(format!("{tool} of {} has no legacy pass manager", self.cell.toolchain.label())));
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
}

impl Script<'_> {
    /// The commands that lit's shell would run. Those of a bash script are out of sight.
    pub fn commands_mut(&mut self) -> impl Iterator<Item = &mut Simple> {
        let lines = if let Self::Lit(lines) = self { lines.as_mut_slice() } else { &mut [] };
        lines.iter_mut().flat_map(|(_, line)| line).flat_map(|(_, pipeline)| pipeline)
    }
}
