//! Runs one pipeline. Neighbouring processes run together over real pipes; a utility runs when its input is whole.

use std::ffi::OsString;
use std::io::Read;
use std::sync::Arc;

use super::call::Call;
use super::redirect::{Destination, Redirections};
use super::syntax::Simple;
use super::utilities::{self, Utility};
use super::{Executed, Host, Shell, ShellError, expand_word};
use crate::ground::process::{self, Command, Environment, Finished, Input, OUTPUT_LIMIT, Output, Stage, Status};
use crate::ground::streams::Streams;

struct Prepared<'a> {
    call: Call<'a>,
    words: Vec<OsString>,
    env: Arc<Environment>,
    program: Program,
}

enum Program {
    Process(Command),
    Utility(Utility),
    /// One that the host runs, such as FileCheck.
    Hosted,
    PrintEnvironment,
}

impl<H: Host> Shell<H> {
    pub(super) fn run_pipeline(&mut self, commands: &[Simple]) -> Result<bool, ShellError> {
        let prepared = commands.iter().map(|command| self.prepare(command, commands.len() > 1));
        let prepared = prepared.collect::<Result<Vec<_>, _>>()?;
        let is_process = |command: &Prepared| matches!(command.program, Program::Process(_));
        let (mut piped, mut next, mut succeeded) = (Vec::new(), 0, true);
        let joins_processes = !self.keeps_streams;
        for group in prepared.chunk_by(|left, right| joins_processes && is_process(left) && is_process(right)) {
            let opened = commands[next..next + group.len()]
                .iter()
                .map(|it| Redirections::open(&it.redirects, &self.folder));
            let mut opened = opened.collect::<Result<Vec<_>, _>>()?;
            next += group.len();
            self.running = group[0].words.clone();
            let mut input = std::mem::take(&mut piped);
            if let Some(file) = opened[0].stdin.take_if(|_| self.keeps_streams) {
                input.clear();
                file.take(OUTPUT_LIMIT)
                    .read_to_end(&mut input)
                    .map_err(process::Error::Io)?;
            }
            let finished = match &group[0].program {
                Program::Process(_) => self.run_processes(group, &mut opened, &input)?,
                _ => vec![self.run_in_process(&group[0], opened[0].stdin.take(), &input)?],
            };
            for ((command, redirections), finished) in group.iter().zip(&opened).zip(finished) {
                let (output, messages) = redirections
                    .deliver(finished.stdout, finished.stderr)
                    .map_err(process::Error::Io)?;
                let accepted = command.call.accepts(finished.status);
                succeeded = accepted && (succeeded || !self.pipefail);
                let is_shown = self.keeps_streams || next == commands.len();
                self.log.push(Executed {
                    words: command.words.clone(),
                    process: if let Program::Process(process) = &command.program {
                        Some(process.clone())
                    } else {
                        None
                    },
                    is_negated: command.call.is_negated(),
                    joins_streams: matches!(redirections.stderr, Destination::Pipe),
                    status: finished.status,
                    accepted,
                    stdin: if self.keeps_streams { input.clone() } else { Vec::new() },
                    stdout: if is_shown { output.clone() } else { Vec::new() },
                    stderr: messages,
                });
                piped = output;
            }
        }
        Ok(succeeded)
    }

    fn prepare<'c>(&mut self, command: &'c Simple, is_piped: bool) -> Result<Prepared<'c>, ShellError> {
        let call = Call::new(&command.words);
        let env = call.environment(&self.env);
        let mut words = Vec::new();
        for word in call.words {
            words.extend(expand_word(word, &self.folder)?);
        }
        let program = match words.split_first() {
            None if call.is_negated() => return Err(ShellError::Usage("`not` needs a command")),
            None => Program::PrintEnvironment,
            Some(_) if super::STATE_CHANGERS.contains(&call.word(0)) => {
                return Err(ShellError::Usage("a command that changes the shell must stand alone"));
            }
            Some((_, args)) if self.host.runs(call.word(0), args) => Program::Hosted,
            Some((name, args)) => match utilities::find(call.word(0), args, is_piped) {
                Some(utility) if !self.host.replaces(call.word(0)) => Program::Utility(utility),
                _ => Program::Process(self.process(name, args, &env)?),
            },
        };
        Ok(Prepared {
            call,
            words,
            env,
            program,
        })
    }

    fn process(&mut self, name: &OsString, args: &[OsString], env: &Arc<Environment>) -> Result<Command, ShellError> {
        let program = if name.as_encoded_bytes().contains(&b'/') {
            Some(self.folder.join(name)).filter(|path| path.exists())
        } else {
            let path = std::ffi::OsStr::new("PATH");
            self.host.find(
                name,
                env.get(path).or(self.env.get(path)).map_or("".as_ref(), |path| path),
            )
        };
        let mut command = Command::new(program.ok_or_else(|| ShellError::NotFound(name.clone()))?).args(args);
        if !self.limits.is_empty() {
            let script = format!("{} && exec \"$@\"", self.limits.join(" && "));
            command = Command::new("/bin/sh")
                .args(["-c", &script, "sh"])
                .args([command.program])
                .args(command.args);
        }
        // Forks share an address layout, so a command that is run again gets a process of its own.
        let is_repeat = !self.seen.insert(command.clone());
        let may_fork = self.may_fork && !is_repeat && Arc::ptr_eq(env, &self.env);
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
            let Program::Process(command) = &command.program else {
                continue;
            };
            let piped = if index == 0 {
                Input::Bytes(input)
            } else {
                Input::Previous
            };
            let (stdout, stderr) = redirections.outputs(if index + 1 < group.len() {
                || Output::Next
            } else {
                || Output::Capture
            })?;
            stages.push(Stage {
                command,
                stdin: redirections.stdin.take().map_or(piped, Input::File),
                stdout,
                stderr,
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
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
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
        let (name, args) = (command.call.word(0), command.words.get(1..).unwrap_or_default());
        let status = match command.program {
            Program::Utility(utility) => utilities::exit_status(name, utility, args, &mut streams),
            Program::Hosted => self.host.run(name, args, &mut streams, command.call.is_negated()),
            _ => {
                command
                    .env
                    .iter()
                    .try_for_each(|(name, value)| writeln!(streams.stdout, "{}={}", name.display(), value.display()))?;
                0
            }
        };
        if stdout.len() as u64 > OUTPUT_LIMIT || file.is_some_and(|file| file.limit() == 0) {
            return Err(process::Error::TooMuchOutput);
        }
        if self
            .deadline
            .is_some_and(|deadline| std::time::Instant::now() >= deadline)
        {
            return Err(process::Error::TimedOut);
        }
        Ok(Finished {
            status: Status::Exited(status.into()),
            stdout,
            stderr,
        })
    }
}
