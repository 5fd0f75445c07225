//! A RUN test's script for one cell: expanded and parsed.

use std::path::Path;

use super::Scope;
use super::scope::missing_param;
use crate::config::{Pattern, ShellKind, Substitution};
use crate::parse::condition::Features;
use crate::parse::lit::ScriptLine;
use crate::shell::bash;
use crate::shell::protect::protect;
use crate::shell::substitute::{ExpandError, Expander};
use crate::shell::syntax::{self, Line, Simple};
use crate::toolchain::{self, ptxas};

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
            folder: self.file.folder(),
            scratch,
            settings: self.settings(),
            features,
            variable: &|name| self.variable(name),
            overrides: &overrides.collect::<Vec<_>>(),
        };
        expander.expand(&self.test.lit.script)
    }

    /// For reading a script without running it. No toolchain is asked for a path, so a missing one hides no command.
    pub fn expand_without_probing(
        &self,
        features: &dyn Features,
    ) -> Result<Vec<(&'a ScriptLine, String)>, ExpandError<'a>> {
        let variable = |name: &str| match self.param(name) {
            Some(value) => Ok(value.clone()),
            None if name == "clang" => Ok(name.to_owned()),
            None => Ok(format!("${name}")),
        };
        let expander = Expander {
            source: &self.file.path,
            folder: self.file.folder(),
            scratch: Path::new("/scratch"),
            settings: self.settings(),
            features,
            variable: &variable,
            overrides: &[],
        };
        expander.expand(&self.test.lit.script)
    }

    pub(super) fn unswept_script(&self, scratch: &Path) -> Result<Script<'a>, ExpandError<'a>> {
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
        if matches!(name, "triple" | "ms-triple") {
            self.note_broken_toolchain();
        }
        Ok(match name {
            "clang" => "clang".into(),
            "clang-include" => match self.program("clang".as_ref(), &toolchain::system_path()) {
                Some(clang) => protect(toolchain::clang_include(&clang)?),
                // The command then fails as not found, which says more than an error here would.
                None => "include".into(),
            },
            "llvm-bin" => protect(toolchain.bindir.as_ref().ok_or("`${llvm-bin}` needs --llvm")?),
            "triple" => toolchain.facts().triple.clone(),
            "ms-triple" => format!("{}-pc-windows-msvc", machine().unwrap_or("i686")),
            "ptxas" => protect(self.ptxas().ok_or(no_ptxas)?),
            "ptxas-arch" => ptxas::default_architecture(&self.ptxas().ok_or(no_ptxas)?)?.into(),
            _ => match name.strip_prefix("env:") {
                Some(variable) => protect(std::env::var_os(variable).unwrap_or_default()),
                None => self.param(name).cloned().ok_or_else(|| missing_param(name))?,
            },
        })
    }
}

impl Script<'_> {
    /// The commands that lit's shell would run. Those of a bash script are out of sight.
    pub fn commands_mut(&mut self) -> impl Iterator<Item = &mut Simple> {
        let lines = if let Self::Lit(lines) = self { lines.as_mut_slice() } else { &mut [] };
        lines.iter_mut().flat_map(|(_, line)| line).flat_map(|(_, pipeline)| pipeline)
    }
}
