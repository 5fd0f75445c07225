//! Plays a script from top to bottom, on a device or in the emulator.

use std::ops::Range;

use super::script::{Action, Buffer, Call, Evaluator, Expect, Program, ScriptFailure, differences, poison};
use crate::ground::diagnostic::{Diagnostic, Span};
use crate::ground::obstacle::Obstacle;

/// What holds a script's buffers and runs its kernels. The module is loaded already.
pub trait Executor {
    /// Makes the next buffer.
    fn allocate(&mut self, buffer: &Buffer, contents: &[u8]) -> Result<(), EarlyEnd>;

    /// Launches a kernel and waits for it.
    fn launch(&mut self, directive: usize, call: &Call) -> Result<(), EarlyEnd>;

    fn read(&mut self, buffer: usize, bytes: Range<usize>) -> Result<Vec<u8>, EarlyEnd>;
}

/// Why a script ended early.
pub enum EarlyEnd {
    Blocked(Obstacle),
    Fault(Vec<ScriptFailure>),
    TimedOut,
}

impl From<ScriptFailure> for EarlyEnd {
    fn from(finding: ScriptFailure) -> Self {
        Self::Fault(vec![finding])
    }
}

impl From<Diagnostic> for EarlyEnd {
    fn from(diagnostic: Diagnostic) -> Self {
        ScriptFailure::from(diagnostic).into()
    }
}

impl EarlyEnd {
    fn at(mut self, directive: usize, span: &Span) -> Self {
        if let Self::Fault(faults) = &mut self {
            for fault in faults {
                fault.place = Some((directive, span.clone()));
            }
        }
        self
    }
}

struct Playback<'a> {
    executor: &'a mut dyn Executor,
    program: &'a Program,
    evaluator: Evaluator,
    /// For each directive, what it expects. Empty unless it is an EXPECT.
    expected: Vec<Vec<u8>>,
    /// For each buffer allocated so far. `None` for one that has an initial value.
    poisons: Vec<Option<Vec<u8>>>,
}

/// `calls` has one for each launch. An EXPECT that does not hold is added to `mismatches`, and ends nothing.
pub fn play(
    executor: &mut dyn Executor,
    program: &Program,
    calls: Vec<Call>,
    mismatches: &mut Vec<ScriptFailure>,
) -> Result<(), EarlyEnd> {
    let mut playback = Playback {
        executor,
        program,
        evaluator: Evaluator::default(),
        expected: Vec::new(),
        poisons: Vec::new(),
    };
    for directive in 0..program.actions.len() {
        let expected = program.evaluate(directive, &mut playback.evaluator)?;
        playback.expected.push(expected);
    }
    let mut calls = calls.into_iter();
    for (directive, action) in program.actions.iter().enumerate() {
        match action {
            &Action::Allocate(buffer) => playback.allocate(directive, buffer)?,
            Action::Launch(launch) => {
                let call = calls.next().expect("each launch is bound");
                let launched = playback.executor.launch(directive, &call);
                launched.map_err(|end| end.at(directive, &launch.span))?;
            }
            Action::Expect(expect) => mismatches.extend(playback.check(directive, expect)?),
        }
    }
    Ok(())
}

impl Playback<'_> {
    fn allocate(&mut self, directive: usize, index: usize) -> Result<(), EarlyEnd> {
        let buffer = &self.program.buffers[index];
        let poison = buffer.initial.is_none().then(|| self.poison(index));
        let contents = poison.as_deref().unwrap_or(self.evaluator.initial(index));
        let allocated = self.executor.allocate(buffer, contents);
        self.poisons.push(poison);
        allocated.map_err(|end| end.at(directive, &buffer.span))
    }

    /// Contents in which each element fails the first EXPECT that covers it.
    fn poison(&self, index: usize) -> Vec<u8> {
        let buffer = &self.program.buffers[index];
        let element = buffer.element;
        let size = element.size();
        let mut bytes = poison(element).to_le_bytes()[..size].repeat(buffer.length);
        // A float's poison fails every comparison as it is.
        if element.is_float() {
            return bytes;
        }
        // Backwards, so that the first EXPECT writes last.
        for (action, expected) in self.program.actions.iter().zip(&self.expected).rev() {
            let Action::Expect(expect) = action else { continue };
            if expect.buffer != index {
                continue;
            }
            let slots = bytes.chunks_mut(size).skip(expect.indices.start);
            for (at, slot) in slots.take(expect.indices.len()).enumerate() {
                let bits = expect.tolerance.poison_against(element, element.read(expected, at));
                slot.copy_from_slice(&bits.to_le_bytes()[..size]);
            }
        }
        bytes
    }

    fn check(&mut self, directive: usize, expect: &Expect) -> Result<Option<ScriptFailure>, EarlyEnd> {
        let buffer = &self.program.buffers[expect.buffer];
        let start = expect.indices.start * buffer.element.size();
        let end = expect.indices.end * buffer.element.size();
        let actual = self.executor.read(expect.buffer, start..end)?;
        let poison = self.poisons[expect.buffer].as_deref();
        let before = poison.unwrap_or(self.evaluator.initial(expect.buffer));
        let expected = &self.expected[directive];
        let mismatch = differences(buffer, expect, [expected, &actual, &before[start..end]]);
        Ok(mismatch.map(|diagnostic| ScriptFailure::at(directive, &expect.span, diagnostic)))
    }
}
