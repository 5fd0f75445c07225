//! A RUN test's script for one cell: expanded, parsed and swept.

use std::path::Path;

use super::programs::{environment, param};
use super::{Cell, CellFeatures, sweep};
use crate::engines::shell::protect::protect;
use crate::engines::shell::syntax::{self, Line, Simple};
use crate::engines::shell::{Dialect, needs_bash};
use crate::engines::toolchain::{self, ptxas};
use crate::ground::errand;
use crate::ground::llvm_names;
use crate::ground::process::Environment;
use crate::test_files::Subject;
use crate::test_files::config::{Pattern, ShellKind, Substitution};
use crate::test_files::parse::lit::ScriptLine;
use crate::test_files::substitute::{ExpandError, Expander};

const NO_PTXAS: &str = "ptxas is off; name it in LLVM_PTXAS_EXECUTABLE, or with `ptxas` in warpcheck.toml";

pub enum RunScript<'a> {
    Lit(Vec<(&'a ScriptLine, Line)>),
    /// Commands with their paths still protected.
    Bash(Vec<(&'a ScriptLine, String)>),
}

impl<'a> RunScript<'a> {
    pub fn resolve(subject: Subject<'a>, cell: &'a Cell, scratch: &Path) -> Result<Self, ExpandError<'a>> {
        let features = CellFeatures::new(subject, cell);
        let mut script = Self::unswept(features, scratch)?;
        if let Some(templates) = features.templates() {
            for command in script.commands_mut() {
                sweep::apply(templates, command);
            }
        }
        Ok(script)
    }

    /// The variables that its commands see.
    pub fn environment(subject: &Subject, cell: &Cell) -> Result<Environment, String> {
        let mut env = environment(subject, cell.toolchain())?;
        if subject.lit_folder().is_none_or(|folder| folder.names_the_test) {
            env.insert("LIT_CURRENT_TESTCASE".into(), subject.file.name.clone().into());
        }
        if subject.is_as_in_lit() {
            return Ok(env);
        }
        let search_path = env.entry("PATH".into()).or_default();
        *search_path = cell.programs.with_stand_ins(search_path)?;
        if subject.any_names() {
            env.entry("FILECHECK_OPTS".into()).or_default().push(" --any-names");
        }
        Ok(env)
    }

    pub fn dialect(subject: &Subject) -> Dialect {
        if subject.settings().shell == ShellKind::Bash {
            return Dialect::Bash;
        }
        // A crash that passes is a false pass, which only lit's own verdicts call for.
        match subject.lit_folder() {
            Some(folder) if subject.is_as_in_lit() && !folder.not_minds_crash => Dialect::OldLit,
            _ => Dialect::Lit,
        }
    }

    pub(super) fn unswept(features: CellFeatures<'a>, scratch: &Path) -> Result<Self, ExpandError<'a>> {
        Self::parse(&features.subject, expand(features, scratch)?)
    }

    pub(super) fn parse(subject: &Subject, commands: Vec<(&'a ScriptLine, String)>) -> Result<Self, ExpandError<'a>> {
        let parsed: Vec<_> = commands.iter().map(|(_, command)| syntax::parse(command)).collect();
        let mut readings = commands.iter().zip(&parsed);
        if readings.any(|((_, command), line)| is_for_bash(subject, command, line.as_ref().ok())) {
            return Ok(Self::Bash(commands));
        }
        let mut lines = Vec::new();
        for ((directive, _), line) in commands.into_iter().zip(parsed) {
            lines.push((directive, line.map_err(|error| (error.to_string(), directive))?));
        }
        Ok(Self::Lit(lines))
    }

    /// The commands that lit's shell would run. Those of a bash script are out of sight.
    pub(super) fn commands_mut(&mut self) -> impl Iterator<Item = &mut Simple> {
        let lines = match self {
            Self::Lit(lines) => lines.as_mut_slice(),
            Self::Bash(_) => &mut [],
        };
        lines
            .iter_mut()
            .flat_map(|(_, line)| line)
            .flat_map(|(_, pipeline)| pipeline)
    }
}

/// `parsed` is `None` for a command that lit's shell cannot read.
fn is_for_bash(subject: &Subject, command: &str, parsed: Option<&Line>) -> bool {
    let is_configured = subject.settings().shell == ShellKind::Bash;
    let mut required = subject.test.lit.requires.iter();
    let requires_shell = required.any(|clause| clause.condition.names().contains(&"shell"));
    let may_use_bash = is_configured || requires_shell && subject.lit_folder().is_none();
    if !may_use_bash {
        return false;
    }
    let Some(line) = parsed else { return true };
    needs_bash::has_its_syntax(command, line) || is_configured && needs_bash::means_something_else(command, line)
}

/// Each RUN line with its command.
pub(super) fn expand<'a>(
    features: CellFeatures<'a>,
    scratch: &Path,
) -> Result<Vec<(&'a ScriptLine, String)>, ExpandError<'a>> {
    let subject = features.subject;
    let expander = Expander {
        source: &subject.file.path,
        folder: subject.file.folder(),
        scratch,
        settings: subject.settings(),
        features: &features,
        variable: &|name| variable(&subject, features.cell, name),
        overrides: &tool_overrides(&subject),
        found_by_name: &subject.found_by_name(features.cell.toolchain().bindir.as_deref(), |name| {
            features.cell.programs.decides(name)
        }),
    };
    expander.expand(&subject.test.lit.script)
}

/// LLVM's own configs let `-D llc="llc -verify-machineinstrs"` stand in for a tool.
fn tool_overrides(subject: &Subject) -> Vec<Substitution> {
    let mut substitutions = Vec::new();
    if subject.lit_folder().is_some() {
        return substitutions;
    }
    for (name, command) in &subject.overrides.params {
        if !llvm_names::is_llvm_tool(name) {
            continue;
        }
        let whole_word = format!(r"(?<![^\s|]){}(?!\S)", regex::escape(name));
        if let Ok(pattern) = Pattern::try_from(whole_word) {
            substitutions.push(Substitution {
                pattern,
                replacement: command.clone(),
                folder: None,
            });
        }
    }
    substitutions
}

/// The text for `${name}` in a configured substitution.
fn variable(subject: &Subject, cell: &Cell, name: &str) -> Result<String, String> {
    let toolchain = cell.toolchain();
    let named_ptxas = || cell.programs.ptxas.as_ref().ok_or(NO_PTXAS);
    let value = match name {
        "clang" => "clang".into(),
        "clang-include" => match cell.programs.find_on_system("clang") {
            Some(clang) => protect(toolchain::clang_include(&clang)?),
            // The command then fails as not found, which says more than an error here would.
            None => "include".into(),
        },
        "llvm-bin" => protect(toolchain.bindir.as_ref().ok_or("`${llvm-bin}` needs --llvm")?),
        "triple" => triple(cell).to_owned(),
        "ms-triple" => match triple(cell).split('-').next() {
            Some(machine) if machine.starts_with("x86") => format!("{machine}-pc-windows-msvc"),
            _ => "i686-pc-windows-msvc".into(),
        },
        "ptxas" => protect(named_ptxas()?),
        "ptxas-arch" => ptxas::default_architecture(named_ptxas()?)?.into(),
        _ => match name.strip_prefix("env:") {
            Some(variable) => protect(errand::variable(variable).unwrap_or_default()),
            None => param(subject, name)?,
        },
    };
    Ok(value)
}

fn triple(cell: &Cell) -> &str {
    cell.note_broken_toolchain();
    &cell.toolchain().facts().triple
}
