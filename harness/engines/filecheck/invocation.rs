//! Resolves a command line into what to check and how.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::arguments::{self, CommandArgument, UsageError};
use super::dump::{Dump, DumpFilter, When};
use crate::engines::matcher;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::streams::Streams;

const VERSION: &str = concat!(
    "warpcheck ",
    env!("CARGO_PKG_VERSION"),
    ", with the verdicts of FileCheck 22\n"
);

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
        match self {
            Self::Asked(text) => {
                let _ = streams.stdout.write_all(text.as_bytes());
                0
            }
            Self::Usage(error) => {
                let _ = writeln!(streams.stderr, "{}", error.diagnostic());
                error.status()
            }
            Self::NoCheckFile => {
                let message = Diagnostic::new("no check file was given").help("see `warpcheck check --help`");
                let _ = writeln!(streams.stderr, "{message}");
                2
            }
        }
    }
}

impl Invocation {
    pub fn parse(args: &[OsString], streams: &Streams) -> Result<Self, Exit> {
        let words = arguments::words(args, streams).map_err(Exit::Usage)?;
        let mut invocation = Self::default();
        let mut check_file = None;
        // An error waits until the end, because a later `--help` or `--version` overrides it.
        let mut first_error = None;
        for argument in arguments::arguments(words) {
            let outcome = match argument {
                Ok(CommandArgument::Switch("version", true)) => return Err(Exit::Asked(VERSION)),
                Ok(CommandArgument::Switch(name, true)) if name == "h" || name.starts_with("help") => {
                    return Err(Exit::Asked(include_str!("help.txt")));
                }
                Ok(CommandArgument::Switch(name, on)) => {
                    invocation.switch(name, on);
                    Ok(())
                }
                Ok(CommandArgument::Valued(name, value)) => invocation.set(name, value),
                Ok(CommandArgument::Positional(name)) if check_file.is_some() => {
                    Err(UsageError::SecondFile(name.to_str_lossy().into_owned()))
                }
                Ok(CommandArgument::Positional(name)) => {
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
        let check_file = check_file.ok_or(Exit::NoCheckFile)?;
        invocation.check_file = OsString::from_vec(check_file).into();
        invocation.options.record_matches = invocation.dump.matches || invocation.dump.asides;
        Ok(invocation)
    }

    fn switch(&mut self, name: &str, on: bool) {
        match name {
            "allow-deprecated-dag-overlap" => self.options.allow_dag_overlap = on,
            "allow-empty" => self.allow_empty = on,
            "allow-unused-prefixes" => self.options.allow_unused_prefixes = on,
            "any-names" => self.options.any_names = on,
            "color" => self.colour = Some(on),
            "enable-var-scope" => self.options.enable_var_scope = on,
            "ignore-case" => self.options.ignore_case = on,
            "match-full-lines" => self.options.match_full_lines = on,
            "strict-whitespace" => self.options.strict_whitespace = on,
            "v" => self.dump.matches = on,
            "vv" => self.dump.asides = on,
            _ => {}
        }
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
            "dump-input" => {
                let when = choose(name, &text, &When::NAMES)?;
                self.dump.when = self.dump.when.max(Some(when));
            }
            "dump-input-filter" => {
                let filter = choose(name, &text, &DumpFilter::NAMES)?;
                self.dump.filter = self.dump.filter.max(Some(filter));
            }
            "dump-input-context" => {
                let Some(lines) = matcher::parse_integer(&value) else {
                    return Err(UsageError::value(name, &value, Vec::new()));
                };
                self.dump.context = self.dump.context.max(Some(lines as usize));
            }
            _ => {}
        }
        Ok(())
    }
}

fn choose<T: Copy>(option: &'static str, value: &str, choices: &[(&'static str, T)]) -> Result<T, UsageError> {
    if let Some((_, choice)) = choices.iter().find(|(name, _)| *name == value) {
        return Ok(*choice);
    }
    let valid = choices.iter().map(|(name, _)| *name).collect();
    Err(UsageError::value(option, value.as_bytes(), valid))
}
