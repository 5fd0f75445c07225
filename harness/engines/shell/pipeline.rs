//! Runs one pipeline. Neighbouring processes run together over real pipes; a utility runs when its input is whole.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::call::Call;
use super::redirect::{Redirections, Sink};
use super::syntax::Simple;
use super::utilities::{self, Utility};
use super::{Dialect, Executed, Host, Shell, ShellError, expand_word};
use crate::ground::bounded;
use crate::ground::process::{
    self, Command, Environment, Finished, Input, OUTPUT_LIMIT, Output, PipelineStage, Status,
};
use crate::ground::streams::Streams;

struct Prepared<'a> {
    call: Call<'a>,
    words: Vec<OsString>,
    env: Arc<Environment>,
    program: Callee,
}

enum Callee {
    Process(Command),
    Utility(Utility),
    /// One that the host runs, such as FileCheck.
    Hosted,
    PrintEnvironment,
}

impl Prepared<'_> {
    /// `None` for a command that runs in process.
    fn process(&self) -> Option<&Command> {
        match &self.program {
            Callee::Process(command) => Some(command),
            _ => None,
        }
    }
}

impl<H: Host> Shell<H> {
    pub(super) fn run_pipeline(&mut self, commands: &[Simple]) -> Result<bool, ShellError> {
        let mut prepared = Vec::new();
        for command in commands {
            prepared.push(self.prepare(command, commands.len() > 1)?);
        }
        let keeps_streams = self.keeps_streams;
        let run_together =
            |left: &Prepared, right: &Prepared| !keeps_streams && left.process().is_some() && right.process().is_some();
        let mut piped = Vec::new();
        let mut next = 0;
        let mut succeeded = true;
        for group in prepared.chunk_by(run_together) {
            let mut opened = Vec::new();
            for command in &commands[next..next + group.len()] {
                opened.push(Redirections::open(&command.redirects, &self.folder)?);
            }
            next += group.len();
            let logs_output = keeps_streams || next == commands.len();
            let mut input = std::mem::take(&mut piped);
            let finished = self.run_group(group, &mut opened, &mut input)?;
            for ((command, redirections), finished) in group.iter().zip(&opened).zip(finished) {
                let finished = redirections.deliver(finished);
                let accepted = command.call.accepts(finished.status, self.dialect);
                succeeded = accepted && (succeeded || !self.pipefail);
                self.log.push(Executed {
                    words: command.words.clone(),
                    process: command.process().cloned(),
                    is_negated: command.call.is_negated(),
                    joins_streams: matches!(redirections.stderr, Sink::Pipe),
                    status: finished.status,
                    accepted,
                    stdin: if keeps_streams { input.clone() } else { Vec::new() },
                    stdout: if logs_output {
                        finished.stdout.clone()
                    } else {
                        Vec::new()
                    },
                    stderr: finished.stderr,
                });
                piped = finished.stdout;
            }
        }
        Ok(succeeded)
    }

    /// Runs neighbouring processes, or one command in process. If streams are kept, a redirected input is read into
    /// `input`, so that the log can show it.
    fn run_group(
        &mut self,
        group: &[Prepared],
        opened: &mut [Redirections],
        input: &mut Vec<u8>,
    ) -> Result<Vec<Finished>, process::Error> {
        let first = &group[0];
        self.running = first.words.clone();
        if self.keeps_streams
            && let Some(file) = opened[0].stdin.take()
        {
            *input = bounded::read_stream(file, OUTPUT_LIMIT)?.ok_or(process::Error::TooMuchOutput)?;
        }
        if let Some(command) = first.process() {
            if self.keeps_streams
                && let Some(interposer) = &self.interposer
                && let Some(finished) = interposer.output(command, input, self.deadline)
            {
                return Ok(vec![finished?]);
            }
            return self.run_processes(group, opened, input);
        }
        let finished = self.run_in_process(first, opened[0].stdin.take(), input)?;
        Ok(vec![finished])
    }

    fn prepare<'c>(&mut self, command: &'c Simple, is_piped: bool) -> Result<Prepared<'c>, ShellError> {
        let call = Call::new(&command.words);
        let env = call.environment(&self.env);
        let mut words = Vec::new();
        for word in call.words {
            words.extend(expand_word(word, &self.folder));
        }
        let program = match words.split_first() {
            None if call.is_negated() => return Err(ShellError::Usage("`not` needs a command")),
            None => Callee::PrintEnvironment,
            Some(_) if super::STATE_CHANGERS.contains(&call.word(0)) => {
                return Err(ShellError::Usage("a command that changes the shell must stand alone"));
            }
            Some((_, args)) if self.host.runs(call.word(0), args) => Callee::Hosted,
            Some((name, args)) => match utilities::find(call.word(0), args, is_piped) {
                Some(utility) if !self.host.replaces(call.word(0)) => Callee::Utility(utility),
                _ => Callee::Process(self.process(name, args, &env)?),
            },
        };
        Ok(Prepared {
            call,
            words,
            env,
            program,
        })
    }

    fn find_program(&self, name: &OsStr, env: &Environment) -> Option<PathBuf> {
        if name.as_encoded_bytes().contains(&b'/') {
            let path = self.folder.join(name);
            return path.exists().then_some(path);
        }
        let variable = OsStr::new("PATH");
        let search_path = env.get(variable).or(self.env.get(variable));
        self.host
            .find(name, search_path.map_or(OsStr::new(""), OsString::as_os_str))
    }

    fn process(&mut self, name: &OsString, args: &[OsString], env: &Arc<Environment>) -> Result<Command, ShellError> {
        let Some(program) = self.find_program(name, env) else {
            return Err(ShellError::NotFound(name.clone()));
        };
        let mut command = Command::new(program).args(args);
        if self.keeps_names {
            command.called_as = Some(name.clone());
        }
        let command = self.limits.around(command);
        // Forks share an address layout, so a command that is run again gets a process of its own.
        let is_repeat = !self.seen.insert(command.clone());
        let is_exempt = command.is_one_of(&self.never_fork);
        let may_fork = self.may_fork && !is_exempt && !is_repeat && Arc::ptr_eq(env, &self.env);
        Ok(Command {
            folder: Some(self.folder.clone()),
            env: Some(Arc::clone(env)),
            may_fork,
            ..command
        })
    }

    fn run_processes(
        &self,
        group: &[Prepared],
        opened: &mut [Redirections],
        input: &[u8],
    ) -> Result<Vec<Finished>, process::Error> {
        let mut stages = Vec::new();
        for (index, (command, redirections)) in group.iter().zip(opened).enumerate() {
            let Some(command) = command.process() else {
                continue;
            };
            let piped = if index == 0 {
                Input::Bytes(input)
            } else {
                Input::Previous
            };
            let is_last = index + 1 == group.len();
            let pipe = if is_last { || Output::Capture } else { || Output::Next };
            let (stdout, stderr) = redirections.outputs(pipe)?;
            stages.push(PipelineStage {
                command,
                stdin: redirections.stdin.take().map_or(piped, Input::File),
                stdout,
                stderr,
                outlives_reader: self.dialect != Dialect::Bash,
            });
        }
        process::run_pipeline(stages, self.deadline)
    }

    fn run_in_process(
        &mut self,
        command: &Prepared,
        file: Option<std::fs::File>,
        mut input: &[u8],
    ) -> Result<Finished, process::Error> {
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let mut file = file.map(|file| file.take(OUTPUT_LIMIT + 1));
        let mut streams = Streams {
            folder: &self.folder,
            env: Some(&command.env),
            stdin: match &mut file {
                Some(file) => file,
                None => &mut input,
            },
            stdout: &mut stdout,
            stderr: &mut stderr,
            deadline: self.deadline,
        };
        let name = command.call.word(0);
        let args = command.words.get(1..).unwrap_or_default();
        let status = match command.program {
            Callee::Utility(utility) => utilities::exit_status(name, utility, args, &mut streams),
            Callee::Hosted => self.host.run(name, args, &mut streams, command.call.is_negated()),
            _ => {
                for (name, value) in command.env.iter() {
                    writeln!(streams.stdout, "{}={}", name.display(), value.display())?;
                }
                0
            }
        };
        if stdout.len() as u64 > OUTPUT_LIMIT || file.is_some_and(|file| file.limit() == 0) {
            return Err(process::Error::TooMuchOutput);
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(process::Error::TimedOut);
        }
        Ok(Finished {
            status: Status::Exited(status.into()),
            stdout,
            stderr,
        })
    }
}
