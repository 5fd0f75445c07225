//! Runs the commands that make a cell's outputs. Cells of one file share the commands that they have in common.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::outcome::{Failure, FailureKind, quoting};
use crate::diagnostic::Diagnostic;
use crate::memo::{Memo, lock};
use crate::plan::{Action, INPUT_FILE, OUTPUT_FILE, Scope};
use crate::process::{self, Command, quote};
use crate::shell::Executed;
use crate::{folders, inspect};

pub type Bytes = Arc<Vec<u8>>;

#[derive(Default)]
pub struct Compiler {
    made: Memo<(Command, Bytes), Result<Bytes, Failure>>,
    /// Where every command goes with its streams, if those are kept.
    pub(super) transcript: Option<Mutex<Vec<Executed>>>,
}

impl Compiler {
    pub(super) fn keeping_streams() -> Self {
        Self { made: Memo::default(), transcript: Some(Mutex::default()) }
    }

    /// Makes `product`, and adds the command line for it to `commands`.
    pub fn make(
        &self,
        scope: &Scope,
        product: &str,
        deadline: Option<Instant>,
        commands: &mut Vec<String>,
    ) -> Result<Bytes, Failure> {
        let actions =
            scope.recipe(product).map_err(|error| FailureKind::Malformed.with(Diagnostic::new(error.to_string())))?;
        let line = one_line(&actions);
        commands.retain(|earlier| !line.starts_with(earlier));
        commands.push(line);
        let mut made = Bytes::default();
        for action in &actions {
            let key = (action.command.clone(), Arc::clone(&made));
            made = self.made.get(key, || self.run(action, &made, deadline).map(Arc::new))?;
            if action.makes == scope.module() {
                inspect::check_target(&made, scope.backend().validator, scope.cell.value("arch"))
                    .map_err(|cause| FailureKind::Broken.with(Diagnostic::new(cause)))?;
            }
        }
        Ok(made)
    }

    /// Runs one action in a fresh folder.
    fn run(&self, action: &Action, input: &[u8], deadline: Option<Instant>) -> Result<Vec<u8>, Failure> {
        let name = action.command.program.file_name().unwrap_or_default().to_string_lossy();
        let interrupted = |error: process::Error| Failure::interrupted(&name, &error);
        let scratch = folders::scratch().map_err(|error| interrupted(error.into()))?;
        if action.reads_file {
            std::fs::write(scratch.path().join(INPUT_FILE), input).map_err(|error| interrupted(error.into()))?;
        }
        let command = Command { folder: Some(scratch.path().to_owned()), ..action.command.clone() };
        let finished = command.output(if action.reads_file { b"" } else { input }, deadline).map_err(interrupted)?;
        let product = if action.writes_file {
            match std::fs::read(scratch.path().join(OUTPUT_FILE)) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
                read => read.map_err(|error| interrupted(error.into()))?,
            }
        } else {
            finished.stdout
        };
        if let Some(transcript) = &self.transcript {
            lock(transcript).push(Executed {
                words: vec![command.program.clone().into()],
                process: Some(command),
                is_negated: false,
                joins_streams: false,
                status: finished.status,
                accepted: finished.status.success(),
                stdin: input.to_vec(),
                stdout: product.clone(),
                stderr: finished.stderr.clone(),
            });
        }
        if !finished.status.success() {
            return Err(Failure::of_command(&name, finished.status, &finished.stderr));
        }
        // A test of nothing but -NOT lines would pass on it.
        if product.is_empty() {
            return Err(
                FailureKind::Broken.with(Diagnostic::new(format!("`{name}` succeeded and made no {}", action.makes)))
            );
        }
        if let Some(format) = action.format.filter(|&format| inspect::detect(&product).ok() != Some(format)) {
            let error = Diagnostic::new(format!("`{name}` succeeded, and its {} is not {format}", action.makes));
            return Err(FailureKind::Broken.with(quoting(error, "it made", &product)));
        }
        Ok(product)
    }
}

fn one_line(actions: &[Action]) -> String {
    let spell = |action: &Action| {
        let before = if action.reads_file { format!("cat > {INPUT_FILE} && ") } else { String::new() };
        let after = if action.writes_file { format!(" && cat {}", quote(OUTPUT_FILE)) } else { String::new() };
        if action.reads_file || action.writes_file {
            format!("({before}{}{after})", action.command)
        } else {
            action.command.to_string()
        }
    };
    actions.iter().map(spell).collect::<Vec<_>>().join(" | ")
}
