//! Runs the commands that make a cell's outputs. Cells of one file share the commands that they have in common.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::precompile::Precompiler;
use super::{Failure, FailureKind, Retained, quoting, usage};
use crate::engines::inspect;
use crate::engines::shell::Executed;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::folders;
use crate::ground::memo::{Memo, lock};
use crate::ground::process::{self, Command, Finished, Interposer, quote};
use crate::plan::{Build, BuildAction, INPUT_FILE, OUTPUT_FILE, Product};

pub type Bytes = Arc<Vec<u8>>;

#[derive(Default)]
pub struct Compiler {
    made: Memo<(Command, Retained), Result<Retained, Failure>>,
    /// Where every command goes with its streams, if those are kept.
    pub(super) transcript: Option<Mutex<Vec<Executed>>>,
    pub(super) interposer: Option<Arc<dyn Interposer>>,
    precompiler: Arc<Precompiler>,
}

impl Compiler {
    pub fn keeping_streams() -> Self {
        Self {
            transcript: Some(Mutex::default()),
            ..Self::default()
        }
    }

    pub(super) fn through(interposer: Arc<dyn Interposer>) -> Self {
        Self {
            interposer: Some(interposer),
            ..Self::keeping_streams()
        }
    }

    pub(super) fn sharing_headers(precompiler: Arc<Precompiler>) -> Self {
        Self {
            precompiler,
            ..Self::default()
        }
    }

    /// The commands so far, if streams are kept.
    pub fn take_transcript(&self) -> Vec<Executed> {
        match &self.transcript {
            Some(transcript) => std::mem::take(&mut *lock(transcript)),
            None => Vec::new(),
        }
    }

    pub fn make(&self, build: &Build, product: &Product, deadline: Option<Instant>) -> Result<Bytes, Failure> {
        self.make_retained(build, product, deadline)?.load()
    }

    pub fn make_retained(
        &self,
        build: &Build,
        product: &Product,
        deadline: Option<Instant>,
    ) -> Result<Retained, Failure> {
        let mut made = match &product.given {
            Some((_, code)) => Retained::shared(code),
            None => Retained::new(Bytes::default()),
        };
        for action in &product.actions {
            let key = (action.command.clone(), made.clone());
            made = self.made.get(key, || {
                let output = self.run(build, action, &made.load()?, deadline)?;
                Ok(Retained::new(Arc::new(output)))
            })?;
            if action.makes == build.module().name {
                inspect::check_target(&made.load()?, build.validator, build.architecture.as_deref())
                    .map_err(|cause| FailureKind::Broken.saying(cause))?;
            }
        }
        Ok(made)
    }

    fn run(
        &self,
        build: &Build,
        action: &BuildAction,
        input: &[u8],
        deadline: Option<Instant>,
    ) -> Result<Vec<u8>, Failure> {
        let name = action.command.program.file_name().unwrap_or_default().to_string_lossy();
        let (command, finished) = self
            .run_in_fresh_folder(action, input, deadline)
            .map_err(|error| Failure::interrupted(&name, &error))?;
        if let Some(transcript) = &self.transcript {
            lock(transcript).push(Executed {
                words: vec![command.program.clone().into()],
                process: Some(command),
                is_negated: false,
                joins_streams: false,
                status: finished.status,
                accepted: finished.status.success(),
                stdin: input.to_vec(),
                stdout: finished.stdout.clone(),
                stderr: finished.stderr.clone(),
            });
        }
        if !finished.status.success() {
            let mut failure = Failure::of_command(&name, finished.status, &finished.stderr);
            let is_miscalled = usage::refuses_an_option(&finished.stderr) || usage::lacks_an_input(&finished.stderr);
            if failure.kind == FailureKind::Command && is_miscalled {
                failure.kind = FailureKind::Usage;
            }
            let said = String::from_utf8_lossy(&finished.stderr);
            for advice in build.advice.iter().filter(|advice| advice.says.is_match(&said)) {
                failure.diagnostic.helps.push(advice.help.clone());
            }
            return Err(failure);
        }
        let product = finished.stdout;
        // A test of nothing but -NOT lines would pass on it.
        if product.is_empty() {
            return Err(FailureKind::Broken.saying(format!("`{name}` succeeded and made no {}", action.makes)));
        }
        if let Some(format) = action.format
            && inspect::detect(&product).ok() != Some(format)
        {
            let error = Diagnostic::new(format!("`{name}` succeeded, and its {} is not {format}", action.makes));
            return Err(FailureKind::Broken.with(quoting(error, "it made", &product)));
        }
        Ok(product)
    }

    /// The product stands in the place of standard output, wherever the command left it.
    fn run_in_fresh_folder(
        &self,
        action: &BuildAction,
        input: &[u8],
        deadline: Option<Instant>,
    ) -> Result<(Command, Finished), process::Error> {
        let scratch = folders::scratch()?;
        let mut stdin = input;
        if action.reads_file {
            std::fs::write(scratch.path().join(INPUT_FILE), input)?;
            stdin = b"";
        }
        let command = Command {
            folder: Some(scratch.path().to_owned()),
            ..action.command.clone()
        };
        let stand_in = match (&self.interposer, &action.headers) {
            (Some(interposer), _) => interposer.output(&command, stdin, deadline),
            (None, Some(headers)) => self.precompiler.output(headers, &command, deadline).map(Ok),
            (None, None) => None,
        };
        let mut finished = stand_in.unwrap_or_else(|| command.output(stdin, deadline))?;
        if action.writes_file {
            finished.stdout = read_if_there(&scratch.path().join(OUTPUT_FILE))?;
        }
        Ok((command, finished))
    }
}

fn read_if_there(path: &Path) -> io::Result<Vec<u8>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        read => read,
    }
}

/// The line that makes `product` in a shell.
pub(super) fn command_line(product: &Product) -> String {
    let given = product.given.iter().map(|(file, _)| format!("cat {}", quote(file)));
    let commands: Vec<_> = given.chain(product.actions.iter().map(spelling)).collect();
    commands.join(" | ")
}

fn spelling(action: &BuildAction) -> String {
    let mut text = action.command.to_string();
    if action.reads_file {
        text = format!("cat > {INPUT_FILE} && {text}");
    }
    if action.writes_file {
        text = format!("{text} && cat {}", quote(OUTPUT_FILE));
    }
    if action.reads_file || action.writes_file {
        text = format!("({text})");
    }
    text
}
