//! The commands of a RUN line that warpcheck answers itself: `FileCheck`, `warpcheck check` and `warpcheck inspect`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::Arc;

use super::outcome::{Failure, FailureKind, Matched};
use crate::filecheck::{self, Invocation};
use crate::matcher::Checks;
use crate::plan::Scope;
use crate::shell::Host;
use crate::streams::{Streams, is_stdin};

pub struct Hosted<'a> {
    scope: Scope<'a>,
    /// Each check records its input and succeeds without matching, so that the whole script runs.
    pub only_records: bool,
    /// The line of the RUN directive that is running.
    pub line: usize,
    pub matched: Vec<Matched>,
    /// What each hosted command reported, in the order in which they ran.
    pub failures: Vec<Vec<Failure>>,
}

impl<'a> Hosted<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        Self { scope, only_records: false, line: 0, matched: Vec::new(), failures: Vec::new() }
    }

    fn check(&mut self, args: &[OsString], streams: &mut Streams, is_negated: bool) -> (u8, Vec<Failure>) {
        let Ok(mut invocation) = Invocation::parse(args, streams) else {
            return (filecheck::main(args, streams), Vec::new());
        };
        invocation.options.any_names |= self.scope.any_names();
        invocation.options.never = self.scope.test.has_never_suffix();
        let mut run = invocation.run(streams);
        if self.only_records && run.input.is_empty() {
            // A call stops before it reads its input if the file has no checks yet.
            match invocation.input_file.as_ref().filter(|path| !is_stdin(path)) {
                Some(path) => run.input = std::fs::read(streams.folder.join(path)).unwrap_or_default(),
                None => drop(streams.stdin.read_to_end(&mut run.input)),
            }
        }
        let check_file = streams.folder.join(&invocation.check_file);
        let is_malformed = || {
            std::fs::read(&check_file)
                .is_ok_and(|text| Checks::parse(&text, &invocation.options).is_err_and(|error| error.span.is_some()))
        };
        let is_dead = run.status == 2 && !self.scope.allows_dead_checks() && is_malformed();
        let kind = if is_dead { FailureKind::Dead } else { FailureKind::Mismatch };
        let of_line = format!(" of line {}", self.line);
        let earlier = self.matched.iter().rev().take_while(|call| call.label.ends_with(&of_line)).count();
        let label = format!("check {}{of_line}", earlier + 1);
        self.matched.push(Matched {
            label,
            check_file,
            options: invocation.options,
            input: Arc::new(run.input),
            failures: run.failures,
            is_negated,
        });
        let status = if self.only_records && !is_negated { 0 } else { run.status };
        (status, run.diagnostics.into_iter().map(|diagnostic| kind.with(diagnostic)).collect())
    }
}

impl Host for Hosted<'_> {
    fn find(&self, program: &OsStr, search_path: &OsStr) -> Option<PathBuf> {
        self.scope.program(program, search_path)
    }

    fn replaces(&self, name: &str) -> bool {
        self.scope.request.tool(self.scope.settings(), name).is_some()
    }

    fn runs(&self, name: &str, args: &[OsString]) -> bool {
        let is_own_command = args.first().is_some_and(|first| first == "check" || first == "inspect");
        (name == "FileCheck" || name == "warpcheck" && is_own_command) && !self.replaces(name)
    }

    fn run(&mut self, name: &str, args: &[OsString], streams: &mut Streams, is_negated: bool) -> u8 {
        let (status, failures) = match args.split_first() {
            Some((first, rest)) if name == "warpcheck" && first == "inspect" => {
                (crate::inspect::main_with(self.scope.settings(), rest, streams), Vec::new())
            }
            Some((_, rest)) if name == "warpcheck" => self.check(rest, streams, is_negated),
            _ => self.check(args, streams, is_negated),
        };
        self.failures.push(failures);
        status
    }
}
