//! Reads the files of an invocation, runs the matcher and prints what it found.

use std::io::{self, Read};
use std::path::Path;

use super::Invocation;
use crate::engines::matcher::{self, CheckFailure, Checks, Options, ParseErrorKind};
use crate::ground::bounded;
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::streams::{Streams, is_stdin};

/// The largest check file or input.
const MAX_BYTES: u64 = 2 << 30;
/// An input over this size has its blanks merged in place, which halves the memory needed. Only messages can tell.
const COMPACT_FROM: usize = 16 << 20;

#[derive(Debug, Default)]
pub struct FilecheckRun {
    pub status: u8,
    pub timed_out: bool,
    pub failures: Vec<CheckFailure>,
    /// The errors that went to standard error. With very many failures, the last says how many more there are.
    pub diagnostics: Vec<Diagnostic>,
    /// What the spans of `failures` point into. Empty if the run stopped before it read the input.
    pub input: Vec<u8>,
}

impl Invocation {
    pub fn run(&self, streams: &mut Streams) -> FilecheckRun {
        let mut run = FilecheckRun {
            status: 2,
            ..FilecheckRun::default()
        };
        let annotated = match self.check(streams, &mut run) {
            Ok(annotated) => annotated,
            Err(error) => {
                run.diagnostics.push(error);
                String::new()
            }
        };
        let mut text = String::new();
        for message in &run.diagnostics {
            text += &message.render(self.colour == Some(true));
            text.push('\n');
        }
        text += &annotated;
        // The status stands even when no one is left to read the messages.
        let _ = streams.stderr.write_all(text.as_bytes());
        run
    }

    /// Fills in `run`, and returns the annotated input if that is wanted.
    fn check(&self, streams: &mut Streams, run: &mut FilecheckRun) -> Result<String, Diagnostic> {
        let (name, bytes) = read("check file", &self.check_file, streams)?;
        let check_file = Text {
            name: &name,
            bytes: &bytes,
        };
        let deadline = self.options.deadline.into_iter().chain(streams.deadline).min();
        let options = Options {
            deadline,
            ..self.options.clone()
        };
        let checks = match Checks::parse(&bytes, &options) {
            Ok(checks) => checks,
            Err(error) => {
                // FileCheck gives this one malformed pattern the status of a failed match.
                run.status = if error.kind == ParseErrorKind::StrayBracket {
                    1
                } else {
                    2
                };
                return Err(error.diagnostic(check_file));
            }
        };
        let ignored = "as in FileCheck, only the part of the pattern before this is forbidden";
        for warning in checks.warnings() {
            run.diagnostics.push(warning.diagnostic(check_file).note(ignored));
        }
        let input_path = self.input_file.as_deref().unwrap_or(Path::new("-"));
        let (input_name, input_bytes) = read("input", input_path, streams)?;
        run.input = input_bytes;
        if run.input.is_empty() && !self.allow_empty {
            return Err(Diagnostic::new(format!("the input {input_name} is empty"))
                .help("if that is intended, pass `--allow-empty`"));
        }
        if run.input.len() > COMPACT_FROM {
            matcher::compact(&mut run.input, &self.options);
        }
        let input = Text {
            name: &input_name,
            bytes: &run.input,
        };
        let verdict = checks.run(input.bytes);
        run.diagnostics.extend(verdict.diagnostics(check_file, input));
        let annotated = self.dump.render(&checks, &verdict, check_file, input);
        run.status = if verdict.passed() { 0 } else { 1 };
        run.timed_out = verdict.timed_out;
        run.failures = verdict.failures;
        Ok(annotated)
    }
}

/// The name to show for a file, and its bytes.
fn read(role: &str, path: &Path, streams: &mut Streams) -> Result<(String, Vec<u8>), Diagnostic> {
    let (name, bytes) = if is_stdin(path) {
        ("<stdin>".into(), read_stream(&mut *streams.stdin))
    } else {
        (path.display().to_string(), read_file(&streams.folder.join(path)))
    };
    let bytes = bytes.map_err(|error| Diagnostic::new(format!("cannot read the {role} `{name}`: {error}")))?;
    Ok((name, bytes))
}

pub(super) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    bounded::read_file(path, MAX_BYTES)?.ok_or_else(too_large)
}

fn read_stream(source: impl Read) -> io::Result<Vec<u8>> {
    bounded::read_stream(source, MAX_BYTES)?.ok_or_else(too_large)
}

fn too_large() -> io::Error {
    io::Error::other(format!("it is over the limit of {} GiB", MAX_BYTES >> 30))
}
