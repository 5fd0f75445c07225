//! Fills in a matrix file's templates for one cell: its flags, its commands and the reasons for its skips.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::assembling::Assembling;
use super::{CellFeatures, probes, toolkits};
use crate::ground::byte_order;
use crate::ground::errand;
use crate::ground::folders;
use crate::ground::lack::Lack;
use crate::ground::process::Command;
use crate::ground::vendor::Vendor;
use crate::test_files::config::{self, Backend, Probe, Skip};

pub(super) const DEPTH_LIMIT: usize = 16;

/// The files in a step's own folder that `{input}` and `{output}` stand for.
pub const INPUT_FILE: &str = "input";
pub const OUTPUT_FILE: &str = "output";

#[derive(Debug, thiserror::Error)]
pub enum TemplateError {
    #[error("{0} is not installed")]
    Missing(String, Option<Lack>),
    #[error("{0}")]
    Invalid(String),
}

#[derive(Clone, Copy)]
pub(super) struct Templates<'a> {
    pub features: CellFeatures<'a>,
    pub backend: &'a Backend,
    /// What `{file}` stands for, in a probe that tries files.
    pub file: Option<&'a Path>,
}

impl<'a> Templates<'a> {
    pub fn new(features: CellFeatures<'a>, backend: &'a Backend) -> Self {
        Self {
            features,
            backend,
            file: None,
        }
    }

    pub fn probe_named(&self, name: &str) -> Option<&'a Probe> {
        self.backend.probes.iter().find(|probe| probe.feature == name)
    }

    /// For expanding the flags or the probe `name`.
    pub fn inside(&self, name: &str) -> Result<Self, TemplateError> {
        if self.features.depth >= DEPTH_LIMIT {
            let cause = format!("`{name}` is defined in terms of itself in {}", self.backend.name);
            return Err(TemplateError::Invalid(cause));
        }
        Ok(Self::new(self.features.deeper(), self.backend))
    }

    /// The first skip that is `wanted` and holds in the cell.
    pub fn skip(&self, wanted: impl Fn(&Skip) -> bool) -> Option<&'a Skip> {
        let mut skips = self.backend.skips.iter();
        skips.find(|skip| wanted(skip) && skip.when.holds(&self.features))
    }

    pub fn reason_of(&self, skip: &Skip) -> String {
        let mut words = self.words(&skip.reason).unwrap_or_default();
        match words.pop() {
            Some(reason) => reason.to_string_lossy().into_owned(),
            None => skip.reason.clone(),
        }
    }

    pub fn skip_reason(&self, wanted: impl Fn(&Skip) -> bool) -> Option<String> {
        Some(self.reason_of(self.skip(wanted)?))
    }

    /// The flags of this name that apply in the cell.
    pub fn flags(&self, name: &str) -> Result<Vec<OsString>, TemplateError> {
        let inner = self.inside(name)?;
        let mut words = Vec::new();
        for flags in &self.backend.flags {
            if flags.name == name && flags.when.holds(&inner.features) {
                words.extend(inner.all_words(&flags.add)?);
            }
        }
        Ok(words)
    }

    pub fn command(&self, run: &[String]) -> Result<Command, TemplateError> {
        let subject = &self.features.subject;
        let programs = &self.features.cell.programs;
        let mut env = programs.shared_environment(subject).map_err(TemplateError::Invalid)?;
        let search_path = env[OsStr::new("PATH")].clone();

        let mut words = self.all_words(run)?;
        let llvm_tool = run[0].strip_prefix("{llvm}/");
        if let Some(tool) = llvm_tool {
            // LLVM's own configs let `-D llc="llc -verify-machineinstrs"` stand in for a tool.
            let given = subject
                .overrides
                .params
                .get(tool)
                .and_then(|command| shlex::split(command));
            let given = given.unwrap_or_else(|| vec![tool.to_owned()]);
            words.splice(..words.len().min(1), given.into_iter().map(OsString::from));
        }
        let Some((name, args)) = words.split_first() else {
            return Err(TemplateError::Invalid("a command is empty".into()));
        };
        let program = self.program(name, llvm_tool, &search_path)?;

        // A script may call the compilers by name. A tool that replaces one must still reach the real one.
        let may_be_script = llvm_tool.is_none() && !programs.is_replaced(&name.to_string_lossy());
        if may_be_script && programs.has_stand_ins() {
            let search_path = programs.with_stand_ins(&search_path).map_err(TemplateError::Invalid)?;
            Arc::make_mut(&mut env).insert("PATH".into(), search_path);
        }
        Ok(Command {
            env: Some(env),
            ..Command::new(program).args(args)
        })
    }

    /// `llvm_tool` is the program that the template wants from the toolchain.
    fn program(&self, name: &OsStr, llvm_tool: Option<&str>, search_path: &OsStr) -> Result<PathBuf, TemplateError> {
        let programs = &self.features.cell.programs;
        let shown = name.to_string_lossy();
        let missing_program = |what| TemplateError::Missing(what, Some(Lack::of_program(&shown)));
        let is_named = shown.contains('/') || programs.is_replaced(&shown);
        if !is_named && llvm_tool == Some(&shown) {
            let missing = || missing_program(format!("{shown} for {}", programs.toolchain.label()));
            return programs.toolchain.tool(&shown).ok_or_else(missing);
        }
        let found = programs.find_for_cell(name, search_path);
        if found.is_none() && Vendor::CUDA_PROGRAMS.contains(&&*shown) {
            // The program may be missing only because the toolkit is misnamed.
            self.features.cell.note(Vendor::Cuda.toolkit());
        }
        match found {
            Some(program) => Ok(program),
            None if is_named => Err(TemplateError::Invalid(format!(
                "{shown} is not a program that can be run"
            ))),
            None => Err(missing_program(shown.to_string())),
        }
    }

    pub fn all_words(&self, templates: &[String]) -> Result<Vec<OsString>, TemplateError> {
        let mut words = Vec::new();
        for template in templates {
            words.extend(self.words(template)?);
        }
        Ok(words)
    }

    /// One word for each value of the placeholders in `template`, so that a list may give none or several.
    pub fn words(&self, template: &str) -> Result<Vec<OsString>, TemplateError> {
        self.fill(template, |value| value)
    }

    /// As [`Self::words`], for a glob. Only the template's own text has wildcards.
    pub fn globs(&self, template: &str) -> Result<Vec<OsString>, TemplateError> {
        self.fill(template, |value| glob::Pattern::escape(&value.to_string_lossy()).into())
    }

    fn fill(&self, template: &str, spell: fn(OsString) -> OsString) -> Result<Vec<OsString>, TemplateError> {
        let mut words = vec![OsString::new()];
        for (text, placeholder) in config::pieces(template) {
            for word in &mut words {
                word.push(text);
            }
            let Some(name) = placeholder else { continue };
            let values: Vec<_> = self.placeholder(name)?.into_iter().map(spell).collect();
            let mut longer = Vec::new();
            for word in &words {
                for value in &values {
                    let mut word = word.clone();
                    word.push(value);
                    longer.push(word);
                }
            }
            words = longer;
        }
        Ok(words)
    }

    fn placeholder(&self, name: &str) -> Result<Vec<OsString>, TemplateError> {
        let cell = self.features.cell;
        let missing = || TemplateError::Missing(name.to_owned(), None);
        let value: OsString = match name {
            "llvm" => cell.toolchain().bindir.clone().unwrap_or_default().into(),
            "version" => cell.toolchain().facts().major.ok_or_else(missing)?.to_string().into(),
            "source" => self.features.subject.file.path.clone().into(),
            "source-without-bom" => self.source_without_bom()?.into(),
            "prelude" => {
                let unwritable = |cause| TemplateError::Invalid(format!("cannot write the prelude: {cause}"));
                prelude().map_err(unwritable)?.into()
            }
            "input" => INPUT_FILE.into(),
            "output" => OUTPUT_FILE.into(),
            "file" => self.file.ok_or_else(missing)?.into(),
            "flags" => return Ok(self.flags_of_test()),
            "ptxas:flags" => {
                let arguments = Assembling::of(*self)?.arguments();
                return Ok(arguments.into_iter().map(OsString::from).collect());
            }
            _ => {
                if let Some(values) = toolkits::placeholder(cell, name) {
                    return values;
                } else if let Some(variable) = name.strip_prefix("env:") {
                    errand::variable(variable).ok_or_else(missing)?
                } else if let Some(value) = self.value_of_backends_axis(name) {
                    value.into()
                } else if let Some(probe) = self.probe_named(name) {
                    probes::ask(*self, probe).ok_or_else(missing)?.into()
                } else {
                    return self.flags(name);
                }
            }
        };
        Ok(vec![value])
    }

    fn value_of_backends_axis(&self, name: &str) -> Option<&'a str> {
        if self
            .backend
            .axes
            .iter()
            .any(|axis| axis.name == name && axis.is_of_test)
        {
            return None;
        }
        self.features.cell.value(name)
    }

    /// Empty for a swept RUN test, whose probes do not look at it.
    pub fn source(&self) -> &'a [u8] {
        match &self.features.subject.test.matrix {
            Some(matrix) => &matrix.source,
            None => &[],
        }
    }

    fn source_without_bom(&self) -> Result<PathBuf, TemplateError> {
        let subject = &self.features.subject;
        let Some(text) = self.source().strip_prefix(byte_order::MARK) else {
            return Ok(subject.file.path.clone());
        };
        folders::kept_copy(subject.language, text)
            .map_err(|cause| TemplateError::Invalid(format!("cannot copy the source: {cause}")))
    }

    fn flags_of_test(&self) -> Vec<OsString> {
        let folder = self.features.subject.file.folder().to_string_lossy();
        let flags = self.features.cell.directives.flags.iter();
        flags.map(|(flag, _)| flag.replace("%S", &folder).into()).collect()
    }
}

pub fn prelude() -> Result<&'static Path, &'static std::io::Error> {
    static PATH: OnceLock<std::io::Result<PathBuf>> = OnceLock::new();
    PATH.get_or_init(|| folders::kept_copy("h", config::PRELUDE.as_bytes()))
        .as_deref()
}
