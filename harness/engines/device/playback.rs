//! Plays a script from top to bottom, on a device or in the emulator.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::script::{
    Action, Agree, Buffer, Evaluator, Expect, KernelCall, ParsedScript, Placement, ScriptFailure, differences, poison,
};
use crate::ground::diagnostic::{Diagnostic, Span};
use crate::ground::obstacle::Obstacle;

/// What holds a script's buffers and runs its kernels. The module is loaded already.
pub trait Executor {
    /// Makes the next buffer. `contents` is empty for a variable that keeps the module's values.
    fn allocate(&mut self, buffer: &Buffer, contents: &[u8]) -> Result<(), EarlyEnd>;

    /// Launches a kernel and waits for it.
    fn launch(&mut self, directive: usize, call: &KernelCall) -> Result<(), EarlyEnd>;

    fn read(&mut self, buffer: usize, bytes: Range<usize>) -> Result<Vec<u8>, EarlyEnd>;
}

/// What a script has read back.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Readings {
    /// For each AGREE, the elements that it covers.
    pub agreed: Vec<ByteBuf>,
    /// Each buffer at the end, if the script keeps them.
    pub buffers: Vec<ByteBuf>,
    /// The script was played to its end. If not, `agreed` has only the lines that it reached.
    pub is_whole: bool,
}

/// What playing a script has given so far. It counts even if the script ends early.
#[derive(Default)]
pub struct Played {
    /// Each EXPECT that does not hold. Those end nothing.
    pub mismatches: Vec<ScriptFailure>,
    pub readings: Readings,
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
    program: &'a ParsedScript,
    evaluator: Evaluator,
    /// For each directive, what it expects. Empty unless it is an EXPECT without `new`.
    expected: Vec<Vec<u8>>,
    /// For each buffer allocated so far. `None` for one that has an initial value.
    poisons: Vec<Option<Vec<u8>>>,
}

/// `calls` has one for each launch.
pub fn play(
    executor: &mut dyn Executor,
    program: &ParsedScript,
    calls: Vec<KernelCall>,
    keeps_buffers: bool,
    played: &mut Played,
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
    let Played { mismatches, readings } = played;
    for (directive, action) in program.actions.iter().enumerate() {
        match action {
            &Action::Allocate(buffer) => playback.allocate(directive, buffer)?,
            Action::Launch(launch) => {
                let call = calls.next().expect("each launch is bound");
                let launched = playback.executor.launch(directive, &call);
                launched.map_err(|end| end.at(directive, &launch.span))?;
            }
            Action::Expect(expect) => mismatches.extend(playback.check(directive, expect)?),
            Action::Agree(agree) => {
                let bytes = playback.read(agree.buffer, &agree.indices)?;
                playback.require_written(directive, agree, &bytes)?;
                readings.agreed.push(bytes.into());
            }
        }
    }
    if keeps_buffers {
        for index in 0..program.buffers.len() {
            readings.buffers.push(playback.read_whole(index)?.into());
        }
    }
    readings.is_whole = true;
    Ok(())
}

impl Playback<'_> {
    fn allocate(&mut self, directive: usize, index: usize) -> Result<(), EarlyEnd> {
        let buffer = &self.program.buffers[index];
        let is_poisoned = buffer.initial.is_none() && buffer.placement != Placement::Variable;
        let poison = is_poisoned.then(|| self.poison(index));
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
                let bits = if expected.is_empty() {
                    // It is compared with another buffer, which may be unwritten too.
                    poison(element) ^ (index as u64 + 1)
                } else {
                    expect.tolerance.poison_against(element, element.read(expected, at))
                };
                slot.copy_from_slice(&bits.to_le_bytes()[..size]);
            }
        }
        bytes
    }

    fn read(&mut self, buffer: usize, indices: &Range<usize>) -> Result<Vec<u8>, EarlyEnd> {
        self.executor
            .read(buffer, self.program.buffers[buffer].bytes_of(indices))
    }

    fn read_whole(&mut self, buffer: usize) -> Result<Vec<u8>, EarlyEnd> {
        self.read(buffer, &(0..self.program.buffers[buffer].length))
    }

    fn check(&mut self, directive: usize, expect: &Expect) -> Result<Option<ScriptFailure>, EarlyEnd> {
        if let Some(doubt) = self.ambiguous_element(directive, expect)? {
            return Ok(Some(doubt));
        }
        let buffer = &self.program.buffers[expect.buffer];
        let mut expected = std::mem::take(&mut self.expected[directive]);
        if expected.is_empty() {
            for other in expect.new_buffers() {
                let contents = self.read_whole(other)?;
                self.evaluator.current.insert(other, contents);
            }
            match self.evaluator.expected(buffer.element, expect) {
                Ok(computed) => expected = computed,
                Err(mistake) => return Ok(Some(mistake.in_directive(directive))),
            }
        }
        let actual = self.read(expect.buffer, &expect.indices)?;
        let poison = self.poisons[expect.buffer].as_deref();
        let before = poison.unwrap_or(self.evaluator.initial(expect.buffer));
        let before = before.get(buffer.bytes_of(&expect.indices)).unwrap_or_default();
        let mismatch = differences(buffer, expect, [&expected, &actual, before]);
        Ok(mismatch.map(|diagnostic| ScriptFailure::at(directive, &expect.span, diagnostic)))
    }

    /// The first bare element of another buffer that a launch has changed.
    fn ambiguous_element(&mut self, directive: usize, expect: &Expect) -> Result<Option<ScriptFailure>, EarlyEnd> {
        let mut unchanged = Vec::new();
        for (other, span) in expect.bare_elements() {
            if unchanged.contains(&other) || self.read_whole(other)? == self.evaluator.initial(other) {
                unchanged.push(other);
                continue;
            }
            let name = &self.program.buffers[other].name;
            let doubt = Diagnostic::new(format!("a launch has changed `{name}`, so this could mean two values"))
                .help(format!("write `old({name}[...])` for what its BUFFER line gave"))
                .help(format!("write `new({name}[...])` for what the launches left"));
            return Ok(Some(ScriptFailure {
                is_mistake: true,
                ..ScriptFailure::at(directive, &span, doubt)
            }));
        }
        Ok(None)
    }

    /// Cells that write nothing would all agree. So would those that compute with poison or a guard, which are NaNs.
    fn require_written(&self, directive: usize, agree: &Agree, found: &[u8]) -> Result<(), ScriptFailure> {
        let buffer = &self.program.buffers[agree.buffer];
        let Buffer { name, element, .. } = buffer;
        let poison = self.poisons[agree.buffer].as_deref();
        let is_nan = |at| element.decode(element.read(found, at)).real().is_nan();
        let unwritten = if poison.is_some_and(|poison| poison[buffer.bytes_of(&agree.indices)] == *found) {
            Diagnostic::new(format!("no kernel wrote these elements of `{name}`"))
        } else if (0..agree.indices.len()).all(is_nan) {
            Diagnostic::new(format!(
                "these elements of `{name}` are all NaN, so there is nothing to compare"
            ))
            .note("a read out of bounds, or of a buffer with no values, gives a NaN")
        } else {
            return Ok(());
        };
        Err(ScriptFailure::at(directive, &agree.span, unwritten))
    }
}
