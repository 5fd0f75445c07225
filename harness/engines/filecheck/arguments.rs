//! Splits a command line into options and values, by the rules that all of LLVM's tools share.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use super::run::read_file;
use crate::ground::byte_order;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::streams::Streams;

/// The most response files that one command may read. It is what stops a file that names itself.
const MAX_RESPONSE_FILES: usize = 100;

/// Options that are on when named, and also take `=0` or `=1`. The later ones steer LLVM's own libraries.
const SWITCHES: &str = "allow-deprecated-dag-overlap allow-empty allow-unused-prefixes any-names color \
    enable-var-scope ignore-case match-full-lines strict-whitespace v vv h help help-hidden help-list help-list-hidden \
    version debug-counter-break-on-last disable-symbolication print-all-options print-debug-counter \
    print-debug-counter-queries print-options sort-timers stats stats-json track-memory";

/// Options with a value, after `=` or as the next argument.
const VALUED: &str = "check-prefix check-prefixes comment-prefixes dump-input dump-input-context dump-input-filter \
    implicit-check-not input-file crash-diagnostics-dir debug-counter info-output-file rng-seed";

#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error("unknown option `{0}`")]
    Unknown(String),
    #[error("the option `{0}` needs a value")]
    MissingValue(&'static str),
    #[error("`{value}` is not a valid value for `--{option}`")]
    Value {
        option: &'static str,
        value: String,
        valid: Vec<&'static str>,
    },
    #[error("only one check file may be given, but there is also `{0}`")]
    SecondFile(String),
    #[error("{0} has an unclosed quote")]
    Quote(String),
    #[error("cannot read the options in {0}: {1}")]
    ResponseFile(String, std::io::Error),
    #[error("more than {MAX_RESPONSE_FILES} `@` files; does one name itself?")]
    ResponseFiles,
}

impl UsageError {
    pub fn value(option: &'static str, value: &[u8], valid: Vec<&'static str>) -> Self {
        Self::Value {
            option,
            value: value.to_str_lossy().into_owned(),
            valid,
        }
    }

    pub fn status(&self) -> u8 {
        if matches!(self, Self::ResponseFile(..) | Self::ResponseFiles) {
            2
        } else {
            1
        }
    }

    pub fn diagnostic(&self) -> Diagnostic {
        let message = Diagnostic::new(self.to_string());
        match self {
            Self::Unknown(given) => {
                let name = given.trim_start_matches('-').split('=').next().unwrap_or_default();
                let known = SWITCHES.split(' ').chain(VALUED.split(' '));
                message.suggest(&format!("--{name}"), known.map(|name| format!("--{name}")))
            }
            Self::Value { value, valid, .. } => message.suggest(value, valid),
            Self::SecondFile(_) => message.help("give the input with `--input-file`, or on standard input"),
            Self::MissingValue("D") => message.help("write a definition with no space after `-D`: `-DNAME=VALUE`"),
            _ => message,
        }
    }
}

pub enum CommandArgument {
    Switch(&'static str, bool),
    Valued(&'static str, Vec<u8>),
    Positional(Vec<u8>),
}

/// The words of `FILECHECK_OPTS` and then `args`, with each `@file` that exists replaced by its words.
pub fn words(args: &[OsString], streams: &Streams) -> Result<Vec<Vec<u8>>, UsageError> {
    let inherited = streams.variable("FILECHECK_OPTS").unwrap_or_default();
    let mut pending = split("FILECHECK_OPTS", inherited.as_bytes())?;
    pending.extend(args.iter().map(|arg| arg.as_bytes().to_vec()));
    pending.reverse();
    let mut words = Vec::new();
    let mut files = 0;
    while let Some(word) = pending.pop() {
        let name = word.strip_prefix(b"@").map(|name| Path::new(OsStr::from_bytes(name)));
        let Some(name) = name.filter(|name| streams.folder.join(name).exists()) else {
            words.push(word);
            continue;
        };
        files += 1;
        if files > MAX_RESPONSE_FILES {
            return Err(UsageError::ResponseFiles);
        }
        let included = read_response_file(name, streams.folder)?;
        pending.extend(included.into_iter().rev());
    }
    Ok(words)
}

fn read_response_file(name: &Path, folder: &Path) -> Result<Vec<Vec<u8>>, UsageError> {
    let shown = name.display().to_string();
    let bytes = read_file(&folder.join(name)).map_err(|error| UsageError::ResponseFile(shown.clone(), error))?;
    let text = byte_order::without_mark(&bytes);
    split(&shown, &text.replace("\r\n", "\n"))
}

fn split(source: &str, text: &[u8]) -> Result<Vec<Vec<u8>>, UsageError> {
    shlex::bytes::split(text).ok_or_else(|| UsageError::Quote(source.into()))
}

/// The arguments in order. A bad one does not hide those after it, as `--help` still counts there.
pub fn arguments(words: Vec<Vec<u8>>) -> Vec<Result<CommandArgument, UsageError>> {
    let mut words = words.into_iter();
    let mut arguments = Vec::new();
    while let Some(word) = words.next() {
        match &word[..] {
            b"--" => arguments.extend(words.by_ref().map(|word| Ok(CommandArgument::Positional(word)))),
            [b'-', b'-', option @ ..] | [b'-', option @ ..] if !option.is_empty() => {
                if let Some(argument) = named(option, &mut words) {
                    arguments.push(argument);
                    continue;
                }
                if option.starts_with(b"v") {
                    arguments.push(Ok(CommandArgument::Switch("v", true)));
                }
                let unknown = || Err(UsageError::Unknown(word.to_str_lossy().into_owned()));
                arguments.push(last_of_group(option, &mut words).unwrap_or_else(unknown));
            }
            _ => arguments.push(Ok(CommandArgument::Positional(word))),
        }
    }
    arguments
}

/// Options of one letter can be run together, as in `-vDX=1`. Reads the one that follows any number of `v`.
fn last_of_group(
    group: &[u8],
    following: &mut impl Iterator<Item = Vec<u8>>,
) -> Option<Result<CommandArgument, UsageError>> {
    let count = group.iter().take_while(|&&letter| letter == b'v').count();
    match &group[count..] {
        [b'D'] => Some(Err(UsageError::MissingValue("D"))),
        [b'D', value @ ..] => Some(Ok(CommandArgument::Valued("D", value.to_vec()))),
        [b'h'] => Some(Ok(CommandArgument::Switch("h", true))),
        // The last `v` is itself the option, as in `-vvv=0`.
        _ if count > 0 => named(&group[count - 1..], following),
        _ => None,
    }
}

/// Reads `name` or `name=value`, if there is such an option.
fn named(option: &[u8], following: &mut impl Iterator<Item = Vec<u8>>) -> Option<Result<CommandArgument, UsageError>> {
    let (name, value) = match option.split_once_str("=") {
        Some((name, value)) => (name, Some(value)),
        None => (option, None),
    };
    let find = |names: &'static str| names.split(' ').find(|known| known.as_bytes() == name);
    if let Some(name) = find(VALUED) {
        let value = value.map(<[u8]>::to_vec).or_else(|| following.next());
        return match value {
            Some(value) => Some(Ok(CommandArgument::Valued(name, value))),
            None => Some(Err(UsageError::MissingValue(name))),
        };
    }
    let name = find(SWITCHES)?;
    Some(match value.unwrap_or_default() {
        b"" | b"1" | b"true" | b"True" | b"TRUE" => Ok(CommandArgument::Switch(name, true)),
        b"0" | b"false" | b"False" | b"FALSE" => Ok(CommandArgument::Switch(name, false)),
        other => Err(UsageError::value(name, other, vec!["true", "false"])),
    })
}
