//! A RUN test: its script, line by line, in a scratch folder.

mod bash_script;
mod excuses;
mod hosted;
mod line_failures;
mod unheeded;

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use crate::engines::shell::syntax::Line;
use crate::engines::shell::{Call, Executed, Shell, bash, program_of};
use crate::execute::runner::Attempt;
use crate::execute::{Failure, FailureKind, Outcome};
use crate::ground::diagnostic::{Excerpt, Text};
use crate::ground::memo::lock;
use crate::ground::process::{Environment, Interposer};
use crate::ground::{folders, llvm_names};
use crate::plan::{Cell, RunScript};
use crate::test_files::Subject;
use crate::test_files::parse;
use crate::test_files::parse::lit::ScriptLine;
use hosted::Hosted;
use line_failures::{failures_in, glued_substitution, shell_failure, trouble_in, what_it_printed};

/// A test that calls one of these may be looking for output that varies with the address layout, which forks share.
const COMPARERS: [&str; 5] = ["diff", "cmp", "llvm-diff", "md5sum", "sha256sum"];

pub struct ScriptRun<'a> {
    pub subject: Subject<'a>,
    pub cell: &'a Cell,
    pub scratch: &'a Path,
    pub deadline: Option<Instant>,
    pub may_fork: bool,
    pub expects_failure: bool,
    /// Each check records its input and succeeds without matching, so that the whole script runs.
    pub only_records: bool,
    /// Where to keep every command with what went in and out of it.
    pub transcript: Option<&'a mut Vec<Executed>>,
}

/// What a [`crate::execute::Trial`] changes about a script.
#[derive(Default)]
struct Steering {
    interposer: Option<Arc<dyn Interposer>>,
    judged_line: Option<usize>,
}

pub(super) fn run(attempt: &Attempt) -> Outcome {
    let run_in = |scratch: &Path, transcript: Option<&mut Vec<Executed>>| {
        let script = ScriptRun {
            subject: attempt.subject,
            cell: &attempt.case.cell,
            scratch,
            deadline: attempt.deadline,
            may_fork: attempt.runner.request.may_fork,
            expects_failure: attempt.job.expects_failure,
            only_records: false,
            transcript,
        };
        script.run_steered(Steering {
            interposer: attempt.compiler.interposer.clone(),
            judged_line: attempt.shared.judged_line,
        })
    };
    let outcome = match (&attempt.shared.kept_scratch, &attempt.compiler.transcript) {
        (Some(scratch), Some(transcript)) => {
            std::fs::create_dir_all(scratch).map(|()| run_in(scratch, Some(&mut lock(transcript))))
        }
        _ => match &attempt.subject.file.exec_folder {
            Some(folder) => {
                let output = folder.join("Output");
                std::fs::create_dir_all(&output).map(|()| run_in(&output, None))
            }
            None => folders::scratch().map(|scratch| run_in(scratch.path(), None)),
        },
    };
    outcome.unwrap_or_else(|cause| {
        Outcome::failed([FailureKind::Malformed.saying(format!("cannot make a scratch folder: {cause}"))])
    })
}

impl ScriptRun<'_> {
    /// An outcome that is yet to be judged.
    pub fn run(self) -> Outcome {
        self.run_steered(Steering::default())
    }

    fn working_folder(&self) -> PathBuf {
        let exec_folder = self.subject.file.exec_folder.as_deref();
        exec_folder.unwrap_or(self.scratch).to_owned()
    }

    fn run_steered(mut self, steering: Steering) -> Outcome {
        let env = match RunScript::environment(&self.subject, self.cell) {
            Ok(env) => Arc::new(env),
            Err(cause) => return Outcome::failed([FailureKind::Malformed.saying(cause)]),
        };
        match RunScript::resolve(self.subject, self.cell, self.scratch) {
            Ok(RunScript::Lit(lines)) => self.run_lines(&lines, env, steering),
            Ok(RunScript::Bash(lines)) => bash_script::run(&self, &lines, env),
            Err((cause, line)) => Outcome::failed([self.located(FailureKind::Malformed.saying(cause), line)]),
        }
    }

    fn run_lines(&mut self, lines: &[(&ScriptLine, Line)], env: Arc<Environment>, steering: Steering) -> Outcome {
        let search_path = env.get(OsStr::new("PATH")).cloned().unwrap_or_default();
        let hosted = Hosted::new(self.subject, &self.cell.programs, &search_path, self.only_records);
        let mut shell = Shell::new(hosted, self.working_folder(), env);
        shell.dialect = RunScript::dialect(&self.subject);
        shell.keeps_names = self.subject.lit_folder().is_some();
        shell.pipefail = self.subject.settings().pipefail;
        shell.deadline = self.deadline;
        shell.may_fork = self.may_fork && !could_see_a_fork(lines, self.scratch);
        shell.never_fork.clone_from(&self.subject.settings().never_fork);
        shell.keeps_streams = self.transcript.is_some();
        shell.interposer = steering.interposer;

        let mut outcome = Outcome::default();
        for (directive, line) in lines.iter().take(steering.judged_line.unwrap_or(lines.len())) {
            outcome
                .commands
                .push(bash::source(line, |word| self.path_of_tool(&word.text, &search_path)));
            outcome.notes.extend(unheeded::switched_off(directive, line));
            for failure in self.run_line(&mut shell, directive, line) {
                outcome.add(&self.subject, self.located(failure, directive));
            }
            let log = std::mem::take(&mut shell.log);
            if self.subject.is_as_in_lit() && outcome.failures.is_empty() {
                outcome.notes.extend(log.iter().flat_map(what_it_printed));
            }
            if let Some(transcript) = &mut self.transcript {
                transcript.extend(log);
            }
            if steering
                .judged_line
                .is_some_and(|judged| outcome.commands.len() < judged)
            {
                outcome.failures.clear();
                shell.host.matched.clear();
            }
            if !outcome.failures.is_empty() {
                break;
            }
        }
        Outcome {
            matched: shell.host.matched,
            ..outcome
        }
    }

    fn run_line(&self, shell: &mut Shell<Hosted>, directive: &ScriptLine, line: &Line) -> Vec<Failure> {
        shell.host.start_line(directive.line);
        let result = shell.run(line);
        if let Some(trouble) = trouble_in(&shell.log, &shell.host, self.subject.file) {
            return vec![trouble];
        }
        let wants_evidence = !self.only_records && self.subject.looks_for_dead_checks();
        let mut failures = match result {
            Err(error) => vec![shell_failure(&error, &program_of(&shell.running), shell.dialect)],
            Ok(true) if wants_evidence => {
                let dead = unheeded::find(line, &shell.log, &shell.host);
                dead.or_else(|| excuses::by_not(&shell.log, &shell.host))
                    .into_iter()
                    .collect()
            }
            Ok(true) => Vec::new(),
            Ok(false) => {
                let mut failures = failures_in(&shell.log, &shell.host);
                if wants_evidence && self.expects_failure {
                    failures.extend(excuses::by_xfail(&shell.log, &shell.host, &self.subject));
                }
                failures
            }
        };
        if let Some(first) = failures.first_mut() {
            first
                .diagnostic
                .notes
                .extend(glued_substitution(directive, self.subject.settings()));
        }
        failures
    }

    /// For a command of which a shell would need the path, to find the same program.
    fn path_of_tool(&self, name: &OsString, search_path: &OsStr) -> Option<PathBuf> {
        let programs = &self.cell.programs;
        let text = name.to_str()?;
        if !llvm_names::is_llvm_tool(text) && !programs.is_replaced(text) {
            return None;
        }
        programs.find(name, search_path)
    }

    /// Points a failure at its RUN line, and calls the test by its name.
    fn located(&self, mut failure: Failure, line: &ScriptLine) -> Failure {
        let file = self.subject.file;
        let diagnostic = &mut failure.diagnostic;
        for excerpt in &mut diagnostic.excerpts {
            if Path::new(&excerpt.file) == file.path {
                excerpt.file.clone_from(&file.name);
            }
        }
        if diagnostic.excerpts.is_empty() {
            let bytes = parse::read(file).unwrap_or_default();
            diagnostic.excerpts.push(Excerpt::new(
                Text {
                    name: &file.name,
                    bytes: &bytes,
                },
                line.span.clone(),
                "",
            ));
        } else {
            diagnostic
                .notes
                .push(format!("in the RUN line at {}:{}", file.openable_path(), line.line));
        }
        failure
    }
}

fn could_see_a_fork(lines: &[(&ScriptLine, Line)], scratch: &Path) -> bool {
    let mut programs = HashSet::new();
    let mut arguments = Vec::new();
    let pipelines = lines.iter().flat_map(|(_, line)| line);
    for command in pipelines.flat_map(|(_, pipeline)| pipeline) {
        let call = Call::new(&command.words);
        if COMPARERS.contains(&call.program()) {
            return true;
        }
        let Some((program, rest)) = call.words.split_first() else {
            continue;
        };
        programs.insert(Path::new(&program.text));
        arguments.extend(rest);
        arguments.extend(command.redirects.iter().map(|(_, target)| target));
    }
    // A loaded tool keeps its file busy, so a test that may write to that file again must spawn it.
    programs.retain(|program| program.components().count() > 1);
    let is_made_here = programs.iter().any(|program| program.starts_with(scratch));
    let is_an_argument = arguments
        .iter()
        .any(|argument| programs.contains(Path::new(&argument.text)));
    is_made_here || is_an_argument
}
