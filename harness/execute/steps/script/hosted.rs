//! The commands of a RUN line that warpcheck answers itself: `FileCheck`, `warpcheck check` and `warpcheck inspect`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::engines::filecheck::{self, Invocation};
use crate::engines::inspect;
use crate::engines::matcher::{self, Checks};
use crate::engines::shell::{Executed, Host};
use crate::execute::{Failure, FailureKind, Matched, Retained};
use crate::ground::streams::{Streams, is_stdin};
use crate::plan::Programs;
use crate::test_files::Subject;

pub struct Hosted<'a> {
    subject: Subject<'a>,
    programs: &'a Programs,
    search_path: &'a OsStr,
    only_records: bool,
    /// The line of the RUN directive that is running.
    line: usize,
    pub matched: Vec<Matched>,
    /// One for each hosted command of this line, in the order in which they ran.
    reports: Vec<HostedReport>,
}

#[derive(Default)]
pub struct HostedReport {
    pub failures: Vec<Failure>,
    /// The command was FileCheck, or `warpcheck check`.
    pub is_check: bool,
    /// It failed without comparing its patterns with an output.
    pub is_mistaken: bool,
}

impl<'a> Hosted<'a> {
    pub fn new(subject: Subject<'a>, programs: &'a Programs, search_path: &'a OsStr, only_records: bool) -> Self {
        Self {
            subject,
            programs,
            search_path,
            only_records,
            line: 0,
            matched: Vec::new(),
            reports: Vec::new(),
        }
    }

    pub fn start_line(&mut self, line: usize) {
        self.line = line;
        self.reports.clear();
    }

    pub fn has_run(&self, command: &Executed) -> bool {
        command
            .words
            .split_first()
            .is_some_and(|(name, args)| self.runs(&name.to_string_lossy(), args))
    }

    /// Each command of this line's `log`, with its report if it was hosted.
    pub fn with_reports<'l>(&'l self, log: &'l [Executed]) -> Vec<(&'l Executed, Option<&'l HostedReport>)> {
        let mut reports = self.reports.iter();
        let mut pairs = Vec::new();
        for command in log {
            let report = if self.has_run(command) { reports.next() } else { None };
            pairs.push((command, report));
        }
        pairs
    }

    fn check(&mut self, args: &[OsString], streams: &mut Streams, is_negated: bool) -> (u8, HostedReport) {
        let Ok(mut invocation) = Invocation::parse(args, streams) else {
            let status = filecheck::main(args, streams);
            return (
                status,
                HostedReport {
                    failures: Vec::new(),
                    is_check: true,
                    is_mistaken: status != 0,
                },
            );
        };
        invocation.options.any_names |= self.subject.any_names();
        invocation.options.never = self.subject.has_never_suffix();
        let mut run = invocation.run(streams);
        if self.only_records && run.input.is_empty() {
            // A call stops before it reads its input if the file has no checks yet.
            run.input = read_input(&invocation, streams);
        }

        let check_file = streams.folder.join(&invocation.check_file);
        let is_malformed = run.status == 2 && has_malformed_pattern(&check_file, &invocation.options);
        let is_undefined =
            |failure: &matcher::CheckFailure| matches!(failure.kind, matcher::CheckFailureKind::Undefined { .. });
        // A file that is its own input is a test of FileCheck, and may be wrong on purpose.
        let tests_the_matcher = invocation.input_file.as_ref() == Some(&invocation.check_file);
        let is_mistaken = if is_negated && tests_the_matcher {
            false
        } else if is_negated {
            run.status == 2 || run.failures.iter().any(is_undefined)
        } else {
            // An input that is empty, or a prefix that is yet to get its checks, may be what XFAIL is there for.
            is_malformed || run.status == 2 && !check_file.exists()
        };
        let is_dead = is_malformed && self.subject.looks_for_dead_checks();
        let kind = if is_dead {
            FailureKind::Unreadable
        } else {
            FailureKind::Mismatch
        };
        let failures = run
            .diagnostics
            .into_iter()
            .map(|diagnostic| kind.with(diagnostic))
            .collect();

        let earlier_checks = self.reports.iter().filter(|report| report.is_check).count();
        self.matched.push(Matched {
            label: format!("check {} of line {}", earlier_checks + 1, self.line),
            check_file,
            options: invocation.options,
            input: Retained::new(Arc::new(run.input)),
            failures: run.failures,
            passed: run.status == 0,
            is_negated,
        });
        let status = if self.only_records && !is_negated {
            0
        } else {
            run.status
        };
        (
            status,
            HostedReport {
                failures,
                is_check: true,
                is_mistaken,
            },
        )
    }
}

fn read_input(invocation: &Invocation, streams: &mut Streams) -> Vec<u8> {
    if let Some(path) = &invocation.input_file
        && !is_stdin(path)
    {
        return std::fs::read(streams.folder.join(path)).unwrap_or_default();
    }
    let mut input = Vec::new();
    let _ = streams.stdin.read_to_end(&mut input);
    input
}

/// An error with no place is about a prefix that has no directive.
fn has_malformed_pattern(check_file: &Path, options: &matcher::Options) -> bool {
    let Ok(text) = std::fs::read(check_file) else {
        return false;
    };
    Checks::parse(&text, options).is_err_and(|error| error.span.is_some())
}

impl Host for Hosted<'_> {
    fn find(&self, program: &OsStr, search_path: &OsStr) -> Option<PathBuf> {
        self.programs.find(program, search_path)
    }

    fn replaces(&self, name: &str) -> bool {
        let is_llvms_utility = name == "count" || name == "split-file";
        self.programs.is_replaced(name) || is_llvms_utility && self.subject.is_as_in_lit()
    }

    fn runs(&self, name: &str, args: &[OsString]) -> bool {
        if self.subject.is_as_in_lit() {
            let program = || self.programs.find(name.as_ref(), self.search_path);
            return name.contains("FileCheck") && program().is_some_and(|path| filecheck::is_llvms(&path));
        }
        let is_own_command = args.first().is_some_and(|first| first == "check" || first == "inspect");
        (name == "FileCheck" || name == "warpcheck" && is_own_command) && !self.replaces(name)
    }

    fn run(&mut self, name: &str, args: &[OsString], streams: &mut Streams, is_negated: bool) -> u8 {
        let (status, report) = match args.split_first() {
            Some((first, rest)) if name == "warpcheck" && first == "inspect" => {
                let status = inspect::main(self.subject.settings().for_inspect(), rest, streams);
                // `not` is there for a finding, which has status 1.
                let is_mistaken = is_negated && status == 2;
                (
                    status,
                    HostedReport {
                        is_mistaken,
                        ..HostedReport::default()
                    },
                )
            }
            Some((_, rest)) if name == "warpcheck" => self.check(rest, streams, is_negated),
            _ => self.check(args, streams, is_negated),
        };
        self.reports.push(report);
        status
    }
}
