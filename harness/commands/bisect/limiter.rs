//! Gives each compiler of a test its limit on optional passes, and keeps LLVM's account of them from the test.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::ir_input::StandIn;
use super::passes::{self, LIMIT_OPTION, PassRun};
use super::tool::LlvmTool;
use crate::ground::memo::lock;
use crate::ground::process::{self, Command, Finished, Interposer};
use crate::plan::Programs;

/// Where optional passes stop. The compilers before `call` run all of theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cut {
    /// Among the test's calls of a compiler, from 0.
    pub call: usize,
    pub passes: usize,
    /// The compilers after `call` run all of their optional passes, and not none.
    pub spares_later_calls: bool,
}

/// One call of a compiler, as the test wrote it.
#[derive(Clone)]
pub struct CompilerCall {
    pub tool: LlvmTool,
    pub command: Command,
    pub stdin: Vec<u8>,
    pub passes: Vec<PassRun>,
    pub stdout: Vec<u8>,
    /// With LLVM's lines on its passes.
    pub messages: Vec<u8>,
}

pub struct Limiter {
    programs: Arc<Programs>,
    /// `None` lets every pass run.
    cut: Option<Cut>,
    /// More options of LLVM's, for the call that is cut.
    options: Vec<String>,
    stand_in: Option<Arc<StandIn>>,
    calls: Mutex<Vec<CompilerCall>>,
}

impl Cut {
    /// No optional pass at all.
    pub const START: Self = Self {
        call: 0,
        passes: 0,
        spares_later_calls: false,
    };

    /// With one pass less.
    pub fn before(self) -> Self {
        Self {
            passes: self.passes - 1,
            ..self
        }
    }
}

impl Limiter {
    pub fn new(programs: &Arc<Programs>, cut: Option<Cut>, options: &[String], stand_in: Option<Arc<StandIn>>) -> Self {
        Self {
            programs: Arc::clone(programs),
            cut,
            options: options.to_vec(),
            stand_in,
            calls: Mutex::default(),
        }
    }

    pub fn take_calls(&self) -> Vec<CompilerCall> {
        std::mem::take(&mut *lock(&self.calls))
    }

    fn options_for(&self, call: usize) -> Vec<String> {
        match self.cut {
            Some(cut) if call == cut.call => [&[format!("{LIMIT_OPTION}={}", cut.passes)], &*self.options].concat(),
            Some(cut) if call > cut.call && !cut.spares_later_calls => vec![format!("{LIMIT_OPTION}=0")],
            _ => vec![format!("{LIMIT_OPTION}=-1")],
        }
    }
}

impl Interposer for Limiter {
    fn output(
        &self,
        command: &Command,
        stdin: &[u8],
        deadline: Option<Instant>,
    ) -> Option<Result<Finished, process::Error>> {
        let tool = LlvmTool::running_passes_in(command, &self.programs)?;
        let sets_own_limit = command
            .args
            .iter()
            .any(|arg| arg.to_string_lossy().contains(LIMIT_OPTION));
        if sets_own_limit {
            return None;
        }
        let (command, stdin) = match &self.stand_in {
            Some(stand_in) => stand_in.apply(tool, command, stdin),
            None => (command.clone(), stdin),
        };
        let mut calls = lock(&self.calls);
        let limited = tool.with_options(&command, &self.options_for(calls.len()));
        let mut finished = match limited.output(stdin, deadline) {
            Ok(finished) => finished,
            Err(error) => return Some(Err(error)),
        };
        let (passes, own_messages) = passes::split_messages(&finished.stderr);
        calls.push(CompilerCall {
            tool,
            command,
            stdin: stdin.to_vec(),
            passes,
            stdout: finished.stdout.clone(),
            messages: std::mem::replace(&mut finished.stderr, own_messages),
        });
        Some(Ok(finished))
    }
}
