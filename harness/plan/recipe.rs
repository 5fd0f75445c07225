//! Fills in a matrix file's templates for one cell: its probes, its flags, and the commands that make each output.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use super::Scope;
use crate::config::{self, Probe, Step};
use crate::memo::Memo;
use crate::process::Command;
use crate::{folders, toolchain};

const DEPTH_LIMIT: usize = 16;

/// The files in a step's own folder that `{input}` and `{output}` stand for.
pub const INPUT_FILE: &str = "input";
pub const OUTPUT_FILE: &str = "output";

/// One command on the way to an output.
#[derive(Clone)]
pub struct Action {
    pub makes: String,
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
        let backend = self.backend();
        let env = Arc::new(self.environment().map_err(RecipeError::Invalid)?);
        let mut actions = Vec::new();
        let mut wanted = Some(product);
        while let Some(product) = wanted {
            let step = backend.steps.iter().find(|step| step.makes == product && step.when.holds(self));
            let Some(Step { makes, run, input, .. }) = step.filter(|_| actions.len() < DEPTH_LIMIT) else {
                return Err(RecipeError::Invalid(format!(
                    "no chain of steps in {} makes {product} for this cell",
                    backend.name
                )));
            };
            let command = self.command(run, None, &env[std::ffi::OsStr::new("PATH")])?;
            let command = Command { env: Some(Arc::clone(&env)), may_fork: self.request.may_fork, ..command };
            let names = |placeholder| run.iter().any(|word| word.contains(placeholder));
            actions.push(Action {
                makes: makes.clone(),
                command,
                reads_file: names("{input}"),
                writes_file: names("{output}"),
            });
            wanted = input.as_deref();
        }
        actions.reverse();
        Ok(actions)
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

    pub(super) fn probe_named(&self, name: &str) -> Option<&'a Probe> {
        self.backend().probes.iter().find(|probe| probe.feature == name)
    }

    /// `Some` where the probe holds, with the file that it found if it looks for one.
    pub(super) fn probe(&self, probe: &Probe) -> Option<PathBuf> {
        static MATCHES: LazyLock<Memo<OsString, Arc<[PathBuf]>>> = LazyLock::new(Memo::default);
        let inner = self.deeper(&probe.feature).ok()?;
        let source = || String::from_utf8_lossy(self.test.matrix.as_ref().map_or(&[], |matrix| &matrix.source));
        if probe.source.as_ref().is_some_and(|pattern| !pattern.is_match(&source())) {
            return None;
        }
        if probe.files.is_empty() {
            return inner.passes(probe, None).then(PathBuf::new);
        }
        // A pattern that names an unset variable is left out.
        let mut patterns = probe.files.iter().flat_map(|pattern| inner.words(pattern, None).unwrap_or_default());
        patterns.find_map(|pattern| {
            let files = MATCHES.get(pattern.clone(), || {
                glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten().collect()
            });
            files.iter().find(|file| inner.passes(probe, Some(file))).and_then(|file| std::path::absolute(file).ok())
        })
    }

    fn passes(&self, probe: &Probe, file: Option<&Path>) -> bool {
        if probe.run.is_empty() {
            return true;
        }
        let command = match self.command(&probe.run, file, &toolchain::system_path()) {
            Ok(command) => command,
            // A program that the user named is for the step to report.
            Err(error) => return matches!(error, RecipeError::Invalid(_)),
        };
        let answer = toolchain::probe::ask(&command);
        // A compiler that crashes on a probe must fail its tests, not skip them.
        answer.broke
            || match &probe.prints {
                None => answer.succeeded,
                Some(word) => {
                    let words = self.words(word, file).unwrap_or_default();
                    answer.text.split_whitespace().any(|printed| words.iter().any(|word| word == printed))
                }
            }
    }

    fn command(
        &self,
        run: &[String],
        file: Option<&Path>,
        search_path: &std::ffi::OsStr,
    ) -> Result<Command, RecipeError> {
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
        Ok(Command::new(program.map_err(error)?).args(args))
    }

    fn deeper(&self, name: &str) -> Result<Self, RecipeError> {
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
    fn words(&self, template: &str, file: Option<&Path>) -> Result<Vec<OsString>, RecipeError> {
        let mut words = vec![OsString::new()];
        for (text, placeholder) in config::pieces(template) {
            words.iter_mut().for_each(|word| word.push(text));
            if let Some(name) = placeholder {
                let values = self.placeholder(name, file)?;
                let joined =
                    |word: &OsString, value: &OsString| [word.as_os_str(), value].join("".as_ref() as &std::ffi::OsStr);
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
                let folder = self.file.path.parent().unwrap_or(Path::new("")).to_string_lossy();
                let flags = self.test.matrix.iter().flat_map(|matrix| &matrix.flags);
                return Ok(flags.map(|flag| flag.replace("%S", &folder).into()).collect());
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
