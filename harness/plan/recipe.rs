//! Fills in a matrix file's templates for one cell: its flags, and the commands that make each output.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Scope;
use crate::config::{self, Step};
use crate::inspect::Format;
use crate::parse::matrix::MatrixTest;
use crate::process::{Command, Environment};
use crate::{folders, toolchain};

const DEPTH_LIMIT: usize = 16;

/// The files in a step's own folder that `{input}` and `{output}` stand for.
pub const INPUT_FILE: &str = "input";
pub const OUTPUT_FILE: &str = "output";

/// One command on the way to an output.
#[derive(Clone)]
pub struct Action {
    pub makes: String,
    pub format: Option<Format>,
    pub command: Command,
    /// It takes the product of the action before it from [`INPUT_FILE`], and not from standard input.
    pub reads_file: bool,
    /// It leaves its product in [`OUTPUT_FILE`], and not on standard output.
    pub writes_file: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum RecipeError {
    #[error("{0} is not installed")]
    Missing(String),
    #[error("{0}")]
    Invalid(String),
}

impl<'a> Scope<'a> {
    /// The commands that make `product`, in order.
    pub fn recipe(&self, product: &str) -> Result<Vec<Action>, RecipeError> {
        let env = Arc::new(self.environment().map_err(RecipeError::Invalid)?);
        let mut actions = Vec::new();
        for Step { makes, run, format, .. } in self.steps(product)? {
            let command = self.command(run, None, &env)?;
            let names = |placeholder| run.iter().any(|word| word.contains(placeholder));
            actions.push(Action {
                makes: makes.clone(),
                format: *format,
                command: Command { may_fork: self.request.may_fork, ..command },
                reads_file: names("{input}"),
                writes_file: names("{output}"),
            });
        }
        Ok(actions)
    }

    fn steps(&self, product: &str) -> Result<Vec<&'a Step>, RecipeError> {
        let backend = self.backend();
        let mut steps = Vec::new();
        let mut wanted = Some(product);
        while let Some(product) = wanted {
            let step = backend.steps.iter().find(|step| step.makes == product && step.when.holds(self));
            let Some(step) = step.filter(|_| steps.len() < DEPTH_LIMIT) else {
                let cause = format!("no chain of steps in {} makes {product} for this cell", backend.name);
                return Err(RecipeError::Invalid(cause));
            };
            steps.push(step);
            wanted = step.input.as_deref();
        }
        steps.reverse();
        Ok(steps)
    }

    /// Says which compiler the cell needs and its toolchain lacks.
    pub(super) fn missing_compiler(&self, matrix: &'a MatrixTest) -> Option<String> {
        let toolchain = &self.cell.toolchain;
        let is_missing = |name: &str| {
            toolchain::COMPILERS.contains(&name)
                && toolchain.tool(name).is_none()
                && self.request.tool(self.settings(), name).is_none()
                && !self.request.params.contains_key(name)
        };
        let steps = self.products(matrix).into_iter().flat_map(|product| self.steps(product).unwrap_or_default());
        let missing = steps.filter_map(|step| step.run[0].strip_prefix("{llvm}/")).find(|name| is_missing(name))?;
        Some(toolchain.lacks(missing))
    }

    /// Why the matrix file rules this cell out.
    pub fn matrix_skip(&self) -> Option<String> {
        let skip = self.backend().skips.iter().find(|skip| skip.when.holds(self))?;
        let reason = self.words(&skip.reason, None).ok().and_then(|mut words| words.pop()?.into_string().ok());
        Some(reason.unwrap_or_else(|| skip.reason.clone()))
    }

    /// The flags of this name that apply in the cell.
    pub fn flags(&self, name: &str) -> Result<Vec<OsString>, RecipeError> {
        let inner = self.deeper(name)?;
        let applying = self.backend().flags.iter().filter(|flags| flags.name == name && flags.when.holds(&inner));
        inner.all_words(applying.flat_map(|flags| &flags.add), None)
    }

    pub(super) fn command(
        &self,
        run: &[String],
        file: Option<&Path>,
        env: &Arc<Environment>,
    ) -> Result<Command, RecipeError> {
        let search_path = &env[OsStr::new("PATH")];
        let mut words = self.all_words(run, file)?;
        let of_llvm = run[0].strip_prefix("{llvm}/");
        if let Some(tool) = of_llvm {
            let given = self.request.params.get(tool).and_then(|command| shlex::split(command));
            words.splice(
                ..words.len().min(1),
                given.unwrap_or_else(|| vec![tool.into()]).into_iter().map(OsString::from),
            );
        }
        let (name, args) = words.split_first().ok_or_else(|| RecipeError::Invalid("a command is empty".into()))?;
        let shown = name.to_string_lossy();
        let is_named = shown.contains('/') || self.request.tool(self.settings(), &shown).is_some();
        let toolchain = &self.cell.toolchain;
        let program = match of_llvm {
            Some(tool) if !is_named && tool == shown => {
                toolchain.tool(tool).ok_or_else(|| format!("{tool} for {}", toolchain.label()))
            }
            _ => self.program(name, search_path).ok_or_else(|| shown.to_string()),
        };
        let error = |name| {
            if is_named {
                RecipeError::Invalid(format!("{name} is not a program that can be run"))
            } else {
                RecipeError::Missing(name)
            }
        };
        let program = program.map_err(error)?;
        let mut env = Arc::clone(env);
        // A script may call the compilers by name. A tool that replaces one must still reach the real one.
        if of_llvm.is_none() && self.request.tool(self.settings(), &shown).is_none() && self.has_stand_ins() {
            let search_path = self.with_stand_ins(search_path).map_err(RecipeError::Invalid)?;
            Arc::make_mut(&mut env).insert("PATH".into(), search_path);
        }
        Ok(Command { env: Some(env), ..Command::new(program).args(args) })
    }

    pub(super) fn deeper(&self, name: &str) -> Result<Self, RecipeError> {
        if self.depth < DEPTH_LIMIT {
            Ok(Self { depth: self.depth + 1, ..*self })
        } else {
            Err(RecipeError::Invalid(format!("`{name}` is defined in terms of itself in {}", self.backend().name)))
        }
    }

    fn all_words<'t>(
        &self,
        templates: impl IntoIterator<Item = &'t String>,
        file: Option<&Path>,
    ) -> Result<Vec<OsString>, RecipeError> {
        templates.into_iter().try_fold(Vec::new(), |mut all, template| {
            all.extend(self.words(template, file)?);
            Ok(all)
        })
    }

    /// One word for each value of the placeholders in `template`, so that a list may give none or several.
    pub(super) fn words(&self, template: &str, file: Option<&Path>) -> Result<Vec<OsString>, RecipeError> {
        let mut words = vec![OsString::new()];
        for (text, placeholder) in config::pieces(template) {
            words.iter_mut().for_each(|word| word.push(text));
            if let Some(name) = placeholder {
                let values = self.placeholder(name, file)?;
                let joined = |word: &OsString, value: &OsString| [word.as_os_str(), value].join("".as_ref() as &OsStr);
                words = words.iter().flat_map(|word| values.iter().map(|value| joined(word, value))).collect();
            }
        }
        Ok(words)
    }

    fn placeholder(&self, name: &str, file: Option<&Path>) -> Result<Vec<OsString>, RecipeError> {
        let toolchain = &self.cell.toolchain;
        let missing = || RecipeError::Missing(name.to_owned());
        let value: OsString = match name {
            "llvm" => toolchain.bindir.clone().unwrap_or_default().into(),
            "version" => toolchain.facts().major.ok_or_else(missing)?.to_string().into(),
            "source" => self.file.path.clone().into(),
            "source-without-bom" => {
                match self.test.matrix.as_ref().and_then(|matrix| matrix.source.strip_prefix("\u{feff}".as_bytes())) {
                    Some(text) => folders::kept_copy(self.language, text)
                        .map_err(|cause| RecipeError::Invalid(format!("cannot copy the source: {cause}")))?
                        .into(),
                    None => self.file.path.clone().into(),
                }
            }
            "prelude" => {
                prelude().map_err(|cause| RecipeError::Invalid(format!("cannot write the prelude: {cause}")))?.into()
            }
            "input" => INPUT_FILE.into(),
            "output" => OUTPUT_FILE.into(),
            "file" => file.ok_or_else(missing)?.into(),
            "flags" => {
                let folder = self.file.folder().to_string_lossy();
                let flags = self.test.matrix.iter().flat_map(|matrix| &matrix.flags);
                return Ok(flags.map(|(flag, _)| flag.replace("%S", &folder).into()).collect());
            }
            _ => match (name.strip_prefix("env:"), self.cell.value(name), self.probe_named(name)) {
                (Some(variable), ..) => std::env::var_os(variable).ok_or_else(missing)?,
                (_, Some(value), _) => value.into(),
                (_, _, Some(probe)) => self.probe(probe).ok_or_else(missing)?.into(),
                _ => return self.flags(name),
            },
        };
        Ok(vec![value])
    }
}

pub fn prelude() -> Result<&'static Path, &'static std::io::Error> {
    static PATH: OnceLock<std::io::Result<PathBuf>> = OnceLock::new();
    PATH.get_or_init(|| folders::kept_copy("h", config::PRELUDE.as_bytes())).as_deref()
}
