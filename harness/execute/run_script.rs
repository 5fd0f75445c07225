//! A RUN test: its script, line by line, in a scratch folder.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use bstr::ByteSlice;

use super::hosted::Hosted;
use super::line_failures::{failures_in, shell_failure, trouble_in};
use super::outcome::{Failure, FailureKind, Outcome};
use crate::diagnostic::{Diagnostic, Excerpt, Text};
use crate::parse;
use crate::parse::lit::ScriptLine;
use crate::plan::{Scope, Script};
use crate::process::{Command, Environment};
use crate::shell::syntax::{Line, Simple};
use crate::shell::{Call, Executed, Host, Shell, bash, program_of, protect};

/// A test that calls one of these may be looking for output that varies with the address layout, which forks share.
const COMPARERS: [&str; 5] = ["diff", "cmp", "llvm-diff", "md5sum", "sha256sum"];

/// What bash prints before each RUN line.
const LINE_MARK: &str = "# RUN at line ";

pub struct ScriptRun<'a> {
    pub scope: Scope<'a>,
    pub scratch: &'a Path,
    pub deadline: Option<Instant>,
    /// See [`Hosted::only_records`].
    pub only_records: bool,
    /// Where to keep every command with what went in and out of it.
    pub transcript: Option<&'a mut Vec<Executed>>,
}

impl ScriptRun<'_> {
    /// An outcome that is yet to be judged.
    pub fn run(mut self) -> Outcome {
        let malformed = |cause| FailureKind::Malformed.with(Diagnostic::new(cause));
        let env = match self.environment() {
            Ok(env) => Arc::new(env),
            Err(cause) => return Outcome::failed([malformed(cause)]),
        };
        let mut script = match self.scope.script(self.scratch) {
            Ok(script) => script,
            Err((cause, line)) => return Outcome::failed([self.located(malformed(cause), line)]),
        };
        let commands: Vec<_> = script.commands_mut().map(|command| &*command).collect();
        let may_fork = self.scope.request.may_fork && !could_see_a_fork(&commands, self.scratch);
        match script {
            Script::Lit(lines) => self.run_lines(&lines, env, may_fork),
            Script::Bash(lines) => self.run_bash(&lines, env),
        }
    }

    pub fn environment(&self) -> Result<Environment, String> {
        let mut env = self.scope.environment()?;
        let search_path = env.entry("PATH".into()).or_default();
        *search_path = self.scope.with_stand_ins(search_path)?;
        if self.scope.any_names() {
            env.entry("FILECHECK_OPTS".into()).or_default().push(" --any-names");
        }
        Ok(env)
    }

    fn run_lines(&mut self, lines: &[(&ScriptLine, Line)], env: Arc<Environment>, may_fork: bool) -> Outcome {
        let mut hosted = Hosted::new(self.scope);
        hosted.only_records = self.only_records;
        let search_path = env.get(OsStr::new("PATH")).cloned().unwrap_or_default();
        let mut shell = Shell::new(hosted, self.scratch.to_owned(), env);
        (shell.pipefail, shell.deadline) = (self.scope.settings().pipefail, self.deadline);
        (shell.may_fork, shell.keeps_streams) = (may_fork, self.transcript.is_some());
        let mut outcome = Outcome::default();
        for (directive, line) in lines {
            shell.host.line = directive.line;
            shell.host.failures.clear();
            outcome.commands.push(bash::source(line, |word| {
                is_tool(&self.scope, &word.text).then(|| shell.host.find(&word.text, &search_path)).flatten()
            }));
            let result = shell.run(line);
            let trouble = trouble_in(&shell.log, &shell.host, self.scope.file);
            let failures = match (trouble, result) {
                (Some(trouble), _) => vec![trouble],
                (None, Ok(true)) => Vec::new(),
                (None, Ok(false)) => failures_in(&shell.log, &mut shell.host),
                (None, Err(error)) => vec![shell_failure(&error, &program_of(&shell.running))],
            };
            outcome.failures.extend(failures.into_iter().map(|failure| self.located(failure, directive)));
            let log = std::mem::take(&mut shell.log);
            self.transcript.iter_mut().for_each(|transcript| transcript.extend_from_slice(&log));
            if !outcome.failures.is_empty() {
                break;
            }
        }
        Outcome { matched: shell.host.matched, ..outcome }
    }

    fn run_bash(&self, lines: &[(&ScriptLine, String)], env: Arc<Environment>) -> Outcome {
        let source = match parse::read(self.scope.file) {
            Ok(source) => source,
            Err(error) => return Outcome::failed([FailureKind::Malformed.with(error)]),
        };
        if self.scope.test.has_never_suffix()
            && let Some(at) = source.find("-NEVER:")
        {
            let error =
                Diagnostic::new("-NEVER does not work in a test that needs bash").help("use --implicit-check-not");
            return Outcome::failed([FailureKind::Malformed.with(error.at(
                Text { name: &self.scope.file.name, bytes: &source },
                at..at + 6,
                "",
            ))]);
        }
        let mut script = OsString::from(if self.scope.settings().pipefail { "set -o pipefail\n" } else { "" });
        let mut commands = Vec::new();
        for (directive, line) in lines.iter().filter(|(_, line)| !line.is_empty()) {
            let line = protect::restore_for_bash(line);
            script.extend([
                format!("echo '{LINE_MARK}{}' >&2\n{{ ", directive.line).as_ref(),
                line.as_os_str(),
                "\n} || exit\n".as_ref(),
            ]);
            commands.push(line.to_string_lossy().into_owned());
        }
        let command = Command {
            folder: Some(self.scratch.to_owned()),
            env: Some(env),
            ..Command::new("bash").args(["-c".into(), script])
        };
        let failure = match command.output(b"", self.deadline) {
            Ok(finished) if finished.status.success() => None,
            Ok(finished) => {
                let last = finished.stderr.rsplit_once_str(LINE_MARK).and_then(|(_, rest)| rest.split_once_str("\n"));
                let (number, messages) = last.unwrap_or((b"", &finished.stderr));
                let failure = Failure::of_command("bash", finished.status, messages);
                let line = lines.iter().find(|(directive, _)| directive.line.to_string().as_bytes() == number);
                Some(line.into_iter().fold(failure, |failure, (directive, _)| self.located(failure, directive)))
            }
            Err(error) => Some(Failure::interrupted("bash", &error)),
        };
        Outcome { commands, ..Outcome::failed(failure) }
    }

    /// Points a failure at its RUN line, and calls the test by its name.
    fn located(&self, mut failure: Failure, line: &ScriptLine) -> Failure {
        let file = self.scope.file;
        let excerpts = &mut failure.diagnostic.excerpts;
        excerpts
            .iter_mut()
            .filter(|excerpt| Path::new(&excerpt.file) == file.path)
            .for_each(|it| it.file.clone_from(&file.name));
        if excerpts.is_empty() {
            let source = parse::read(file).unwrap_or_default();
            excerpts.push(Excerpt::new(Text { name: &file.name, bytes: &source }, line.span.clone(), ""));
        } else {
            failure.diagnostic.notes.push(format!("in the RUN line at {}:{}", file.name, line.line));
        }
        failure
    }
}

/// Whether a shell would need the command's path to find the same program.
fn is_tool(scope: &Scope, name: &OsStr) -> bool {
    name.to_str().is_some_and(|name| {
        crate::toolchain::is_llvm_tool(name) || scope.request.tool(scope.settings(), name).is_some()
    })
}

fn could_see_a_fork(commands: &[&Simple], scratch: &Path) -> bool {
    let mut programs = HashSet::new();
    let mut arguments = Vec::new();
    for command in commands {
        let call = Call::new(&command.words);
        if COMPARERS.contains(&call.program()) {
            return true;
        }
        let Some((program, rest)) = call.words.split_first() else { continue };
        programs.insert(Path::new(&program.text));
        arguments.extend(rest.iter().chain(command.redirects.iter().map(|(_, target)| target)));
    }
    // A loaded tool keeps its file busy, so a test that may write to that file again must spawn it.
    programs.retain(|program| program.components().count() > 1);
    programs.iter().any(|program| program.starts_with(scratch))
        || arguments.iter().any(|argument| programs.contains(Path::new(&argument.text)))
}
