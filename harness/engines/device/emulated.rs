//! Plays a script in the emulator. It is safe Rust, so it needs no worker and no guards.

use std::ops::Range;

use super::playback::{self, EarlyEnd, Executor};
use super::script::{Buffer, Call, Program, ScriptFailure};
use super::{Job, Outcome};
use crate::engines::emulator::{Emulator, KernelLaunch, Stop, Terms};
use crate::ground::obstacle::Obstacle;

struct EmulatedDevice<'a> {
    emulator: Emulator<'a>,
    addresses: Vec<u64>,
}

pub fn emulate(job: &Job, terms: Terms) -> Outcome {
    let mut failures = Vec::new();
    let mut printed = String::new();
    match play(job, terms, &mut failures, &mut printed) {
        Err(EarlyEnd::Fault(faults)) => failures.extend(faults),
        Err(EarlyEnd::TimedOut) => return Outcome::TimedOut,
        _ if !failures.is_empty() => {}
        Err(EarlyEnd::Blocked(obstacle)) => return Outcome::Blocked(obstacle),
        Ok(()) => return Outcome::Passed,
    }
    if let Some(first) = failures.first_mut()
        && !printed.is_empty()
    {
        first.diagnostic.notes.push(format!("the kernels printed:\n{printed}"));
    }
    Outcome::Failed(failures.into_iter().map(|failure| job.script.locate(failure)).collect())
}

fn play(job: &Job, terms: Terms, mismatches: &mut Vec<ScriptFailure>, printed: &mut String) -> Result<(), EarlyEnd> {
    let program = Program::parse(&job.script.source.directives)?;
    let calls = program.bind(&job.kernels)?;
    let mut device = EmulatedDevice {
        emulator: Emulator::load(&job.module, terms)?,
        addresses: Vec::new(),
    };
    let ended = playback::play(&mut device, &program, calls, mismatches);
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
        let is_written = buffer.initial.is_some();
        let address = self
            .emulator
            .allocate(&buffer.name, buffer.element.size(), contents, is_written)?;
        self.addresses.push(address);
        Ok(())
    }

    fn launch(&mut self, _: usize, call: &Call) -> Result<(), EarlyEnd> {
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
