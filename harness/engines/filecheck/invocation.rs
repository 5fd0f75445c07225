//! Resolves a command line into what to check and how.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::arguments::{self, Argument, UsageError};
use super::dump::{Dump, Filter, When};
use crate::engines::matcher;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::streams::Streams;

#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub options: matcher::Options,
    /// As it was given, so a relative one starts at `Streams::folder`. `-` is standard input.
    pub check_file: PathBuf,
    /// Likewise. `None` is standard input too.
    pub input_file: Option<PathBuf>,
    pub allow_empty: bool,
    pub(super) colour: Option<bool>,
    pub(super) dump: Dump,
}

/// A command line that ends without checking anything.
#[derive(Debug)]
pub enum Exit {
    /// Help or the version.
    Asked(&'static str),
    Usage(UsageError),
    NoCheckFile,
}

impl Exit {
    /// Prints the text or the error, and returns the exit status.
    pub fn report(&self, streams: &mut Streams) -> u8 {
        // The status stands even when no one is left to read the text.
        let (status, _written) = match self {
            Self::Asked(text) => (0, streams.stdout.write_all(text.as_bytes())),
            Self::Usage(error) => (error.status(), writeln!(streams.stderr, "{}", error.diagnostic())),
            Self::NoCheckFile => {
                let message = Diagnostic::new("no check file was given").help("see `warpcheck check --help`");
                (2, writeln!(streams.stderr, "{message}"))
            }
        };
        status
    }
}

impl Invocation {
    pub fn parse(args: &[OsString], streams: &Streams) -> Result<Self, Exit> {
        let (mut invocation, mut check_file, mut first_error) = (Self::default(), None, None);
        for argument in arguments::arguments(arguments::words(args, streams).map_err(Exit::Usage)?) {
            let outcome = match argument {
                Ok(Argument::Switch("version", true)) => {
                    return Err(Exit::Asked(concat!(
                        "warpcheck ",
                        env!("CARGO_PKG_VERSION"),
                        ", with the verdicts of FileCheck 22\n"
                    )));
                }
                Ok(Argument::Switch(name, true)) if name.starts_with('h') => {
                    return Err(Exit::Asked(include_str!("help.txt")));
                }
                Ok(Argument::Switch(name, on)) => {
                    invocation.switch(name, on);
                    Ok(())
                }
                Ok(Argument::Valued(name, value)) => invocation.set(name, value),
                Ok(Argument::Positional(name)) if check_file.is_some() => {
                    Err(UsageError::SecondFile(name.to_str_lossy().into_owned()))
                }
                Ok(Argument::Positional(name)) => {
                    check_file = Some(name);
                    Ok(())
                }
                Err(error) => Err(error),
            };
            first_error = first_error.or(outcome.err());
        }
        if let Some(error) = first_error {
            return Err(Exit::Usage(error));
        }
        if invocation.dump.when == Some(When::Help) {
            return Err(Exit::Asked(include_str!("dump_help.txt")));
        }
        invocation.check_file = OsString::from_vec(check_file.ok_or(Exit::NoCheckFile)?).into();
        invocation.options.record_matches = invocation.dump.matches || invocation.dump.asides;
        Ok(invocation)
    }

    fn switch(&mut self, name: &str, on: bool) {
        *match name {
            "allow-deprecated-dag-overlap" => &mut self.options.allow_dag_overlap,
            "allow-empty" => &mut self.allow_empty,
            "allow-unused-prefixes" => &mut self.options.allow_unused_prefixes,
            "any-names" => &mut self.options.any_names,
            "color" => self.colour.insert(on),
            "enable-var-scope" => &mut self.options.enable_var_scope,
            "ignore-case" => &mut self.options.ignore_case,
            "match-full-lines" => &mut self.options.match_full_lines,
            "strict-whitespace" => &mut self.options.strict_whitespace,
            "v" => &mut self.dump.matches,
            "vv" => &mut self.dump.asides,
            _ => return,
        } = on;
    }

    fn set(&mut self, name: &'static str, value: Vec<u8>) -> Result<(), UsageError> {
        let text = value.to_str_lossy().into_owned();
        match name {
            "D" => self.options.defines.push(value),
            "check-prefix" => self.options.prefixes.push(text),
            "check-prefixes" => self.options.prefixes.extend(text.split(',').map(str::to_owned)),
            "comment-prefixes" => self.options.comment_prefixes.extend(text.split(',').map(str::to_owned)),
            "implicit-check-not" => self.options.implicit_check_not.push(value),
            "input-file" => self.input_file = Some(OsString::from_vec(value).into()),
            "dump-input" => self.dump.when = self.dump.when.max(Some(choose(name, &text, &When::NAMES)?)),
            "dump-input-filter" => self.dump.filter = self.dump.filter.max(Some(choose(name, &text, &Filter::NAMES)?)),
            "dump-input-context" => {
                let lines =
                    matcher::parse_integer(&value).ok_or_else(|| UsageError::value(name, &value, Vec::new()))?;
                self.dump.context = self.dump.context.max(Some(lines as usize));
            }
            _ => {}
        }
        Ok(())
    }
}

fn choose<T: Copy>(option: &'static str, value: &str, choices: &[(&'static str, T)]) -> Result<T, UsageError> {
    let chosen = choices
        .iter()
        .find(|(name, _)| *name == value)
        .map(|(_, choice)| *choice);
    chosen.ok_or_else(|| {
        UsageError::value(
            option,
            value.as_bytes(),
            choices.iter().map(|(name, _)| *name).collect(),
        )
    })
}
