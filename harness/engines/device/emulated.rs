//! Plays a script in the emulator. It is safe Rust, so it needs no worker and no guards.

use std::ops::Range;
use std::sync::Arc;

use super::playback::{self, EarlyEnd, Executor, Played};
use super::script::{Buffer, KernelCall, ParsedScript, Placement, ScriptFailure};
use super::{Job, JobOutcome, Ran};
use crate::engines::emulator::{Emulator, KernelLaunch, Stop, Terms};
use crate::ground::obstacle::Obstacle;

struct EmulatedDevice<'a> {
    emulator: Emulator<'a>,
    addresses: Vec<u64>,
}

pub fn emulate(job: &Job, terms: Terms) -> Ran {
    let mut played = Played::default();
    let mut printed = String::new();
    let end = play(job, terms, &mut played, &mut printed).err();
    Ran {
        readings: Some(Arc::new(played.readings)),
        ..outcome(job, end, played.mismatches, &printed).into()
    }
}

fn outcome(job: &Job, end: Option<EarlyEnd>, mut failures: Vec<ScriptFailure>, printed: &str) -> JobOutcome {
    match end {
        Some(EarlyEnd::Fault(faults)) => failures.extend(faults),
        Some(EarlyEnd::TimedOut) => return JobOutcome::TimedOut,
        // A wrong result before a skip still fails.
        _ if !failures.is_empty() => {}
        Some(EarlyEnd::Blocked(obstacle)) => return JobOutcome::Blocked(obstacle),
        None => return JobOutcome::Passed,
    }
    if let Some(first) = failures.first_mut()
        && !printed.is_empty()
    {
        first.diagnostic.notes.push(format!("the kernels printed:\n{printed}"));
    }
    JobOutcome::of_failures(&job.script, failures)
}

fn play(job: &Job, terms: Terms, played: &mut Played, printed: &mut String) -> Result<(), EarlyEnd> {
    let program = ParsedScript::parse(&job.script.source.directives)?;
    let calls = program.bind(&job.kernels)?;
    let mut device = EmulatedDevice {
        emulator: Emulator::load(&job.module, terms)?,
        addresses: Vec::new(),
    };
    let ended = playback::play(&mut device, &program, calls, job.script.keeps_buffers, played);
    printed.push_str(device.emulator.printed().trim());
    ended
}

impl From<Stop> for EarlyEnd {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Failed(diagnostic) => (*diagnostic).into(),
            Stop::Unsupported(reason) => Self::Blocked(Obstacle::Unsupported(reason)),
            Stop::TimedOut => Self::TimedOut,
        }
    }
}

impl Executor for EmulatedDevice<'_> {
    fn allocate(&mut self, buffer: &Buffer, contents: &[u8]) -> Result<(), EarlyEnd> {
        if buffer.placement == Placement::Variable {
            let variable = self.emulator.adopt_variable(&buffer.name);
            buffer.check_variable(variable.map(|(_, size)| size))?;
            let (address, _) = variable.expect("the check found it");
            if !contents.is_empty() {
                self.emulator.write(address, contents);
            }
            self.addresses.push(address);
            return Ok(());
        }
        let is_written = buffer.initial.is_some();
        let address = self
            .emulator
            .allocate(&buffer.name, buffer.element.size(), contents, is_written)?;
        self.addresses.push(address);
        Ok(())
    }

    fn launch(&mut self, _: usize, call: &KernelCall) -> Result<(), EarlyEnd> {
        let arguments = call.cuda_arguments(|buffer| self.addresses[buffer].to_le_bytes());
        self.emulator.launch(&KernelLaunch {
            kernel: call.symbol,
            grid: call.launch.grid,
            block: call.launch.block,
            dynamic_shared: call.launch.shared as usize,
            arguments: &arguments.map_err(Stop::Unsupported)?,
        })?;
        Ok(())
    }

    fn read(&mut self, buffer: usize, bytes: Range<usize>) -> Result<Vec<u8>, EarlyEnd> {
        Ok(self.emulator.read(self.addresses[buffer])[bytes].to_vec())
    }
}
