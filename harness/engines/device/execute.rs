//! Plays one script against a driver, inside a worker.

use std::ops::Range;

use super::driver::{Driver, DriverError};
use super::guard::{GUARD_BYTES, Guards};
use super::script::{Action, Call, Evaluator, Expect, Program, ScriptFailure, differences, poison};
use super::worker::{Progress, WorkerRequest, WorkerVerdict};
use super::{Api, narrow};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::obstacle::Obstacle;

/// Why a script ended early.
enum EarlyEnd {
    Blocked(Obstacle),
    Fault(Vec<ScriptFailure>),
}

impl From<ScriptFailure> for EarlyEnd {
    fn from(finding: ScriptFailure) -> Self {
        Self::Fault(vec![finding])
    }
}

impl EarlyEnd {
    /// `place` says where a driver's error belongs.
    fn from_driver(error: DriverError, doing: &str, place: impl FnOnce(Diagnostic) -> ScriptFailure) -> Self {
        match error {
            DriverError::Unsupported(reason) => Self::Blocked(Obstacle::Unsupported(reason)),
            error if error.is_shortage() => Self::Blocked(Obstacle::Broken(format!("{doing}: {error}"))),
            error => place(describe(&error, doing)).into(),
        }
    }
}

fn describe(error: &DriverError, doing: &str) -> Diagnostic {
    let diagnostic = Diagnostic::new(format!("{doing}: {error}"));
    match error {
        DriverError::Refused { log, .. } if !log.is_empty() => diagnostic.note(format!("the driver's log:\n{log}")),
        _ => diagnostic,
    }
}

fn failed(doing: &str) -> impl FnOnce(DriverError) -> EarlyEnd {
    move |error| EarlyEnd::from_driver(error, doing, ScriptFailure::from)
}

pub fn execute(api: Api, driver: &mut dyn Driver, request: &WorkerRequest, report: &dyn Fn(Progress)) -> WorkerVerdict {
    let mut mismatches = Vec::new();
    let mut ended = play(api, driver, request, report, &mut mismatches);
    // After a fault the driver's state is in doubt, and the whole worker is thrown away instead.
    let is_sound = !matches!(ended, Err(EarlyEnd::Fault(_) | EarlyEnd::Blocked(Obstacle::Broken(_))));
    if is_sound && let Err(error) = driver.clear() {
        ended = Err(failed("cannot free the module and its buffers")(error));
    }
    match ended {
        Err(EarlyEnd::Fault(faults)) => {
            mismatches.extend(faults);
            WorkerVerdict::Fault(mismatches)
        }
        Err(EarlyEnd::Blocked(broken @ Obstacle::Broken(_))) => WorkerVerdict::Blocked(broken),
        _ if !mismatches.is_empty() => WorkerVerdict::Differs(mismatches),
        Err(EarlyEnd::Blocked(unsupported)) => WorkerVerdict::Blocked(unsupported),
        Ok(()) => WorkerVerdict::Passed,
    }
}

fn play(
    api: Api,
    driver: &mut dyn Driver,
    request: &WorkerRequest,
    report: &dyn Fn(Progress),
    mismatches: &mut Vec<ScriptFailure>,
) -> Result<(), EarlyEnd> {
    if let Err(error) = driver.prepare() {
        let cause = format!("cannot use the device: {error}");
        return Err(EarlyEnd::Blocked(Obstacle::Broken(cause)));
    }
    report(Progress::Loading);
    let program = Program::parse(&request.directives)?;
    let mut calls = program.bind(&request.kernels)?.into_iter();
    load(api, driver, request, report)?;
    let mut memory = Memory::new(driver, &program)?;
    for (directive, action) in program.actions.iter().enumerate() {
        match action {
            &Action::Allocate(buffer) => memory.allocate(directive, buffer)?,
            Action::Launch(launch) => {
                report(Progress::Launching {
                    directive,
                    span: launch.span.clone(),
                    kernel: launch.kernel.clone(),
                });
                memory.launch(directive, &calls.next().expect("each launch is bound"))?;
            }
            Action::Expect(expect) => mismatches.extend(memory.check(directive, expect)?),
        }
    }
    Ok(())
}

fn load(api: Api, driver: &mut dyn Driver, request: &WorkerRequest, report: &dyn Fn(Progress)) -> Result<(), EarlyEnd> {
    const DOING: &str = "the driver refuses the module";
    let kernels: Vec<_> = request.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    let Err(error) = driver.load(&request.module, &kernels) else {
        return Ok(());
    };
    match &error {
        DriverError::Refused { code, log, .. } if log.is_empty() && api == Api::Cuda => {
            let refusal = describe(&error, DOING).note(format!("the log is empty, on {}", driver.description()));
            report(Progress::Narrowing(refusal.clone().into()));
            let mut refuses = |module: &[u8], kernels: &[&str]| {
                let loaded = driver.clear().and_then(|()| driver.load(module, kernels));
                matches!(loaded, Err(DriverError::Refused { code: again, log, .. }) if again == *code && log.is_empty())
            };
            let explained = narrow::explain(refusal, &request.module, &kernels, &mut refuses);
            Err(ScriptFailure::from(explained).into())
        }
        _ => Err(failed(DOING)(error)),
    }
}

/// A script's buffers on the device.
struct Memory<'a> {
    driver: &'a mut dyn Driver,
    program: &'a Program,
    evaluator: Evaluator,
    /// For each directive, what it expects. Empty unless it is an EXPECT.
    expected: Vec<Vec<u8>>,
    /// One for each buffer allocated so far.
    allocated: Vec<WrittenBytes>,
}

/// What a buffer was filled with, other than its initial value.
struct WrittenBytes {
    guards: Guards,
    /// `None` for a buffer that has an initial value.
    poison: Option<Vec<u8>>,
}

impl<'a> Memory<'a> {
    fn new(driver: &'a mut dyn Driver, program: &'a Program) -> Result<Self, EarlyEnd> {
        let mut evaluator = Evaluator::default();
        let mut expected = Vec::new();
        for directive in 0..program.actions.len() {
            expected.push(program.evaluate(directive, &mut evaluator)?);
        }
        Ok(Self {
            driver,
            program,
            evaluator,
            expected,
            allocated: Vec::new(),
        })
    }

    fn allocate(&mut self, directive: usize, index: usize) -> Result<(), EarlyEnd> {
        let buffer = &self.program.buffers[index];
        let guards = Guards::new(index, buffer.element);
        let poison = buffer.initial.is_none().then(|| self.poison(index));
        let inner = poison.as_deref().unwrap_or(self.evaluator.initial(index));
        let contents = [&guards.before, inner, &guards.after].concat();
        if let Err(error) = self.driver.allocate(&contents, GUARD_BYTES, buffer.mapped) {
            let doing = format!("cannot allocate `{}`", buffer.name);
            let place = |diagnostic| ScriptFailure::at(directive, &buffer.span, diagnostic);
            return Err(EarlyEnd::from_driver(error, &doing, place));
        }
        self.allocated.push(WrittenBytes { guards, poison });
        Ok(())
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

    fn launch(&mut self, directive: usize, call: &Call) -> Result<(), EarlyEnd> {
        let kernel = &call.launch.kernel;
        let place = |diagnostic| ScriptFailure::at(directive, &call.launch.span, diagnostic);
        if let Err(error) = self.driver.launch(call) {
            return Err(EarlyEnd::from_driver(error, &format!("`{kernel}` failed"), place));
        }
        let mut breaches = Vec::new();
        for (index, buffer) in self.program.buffers.iter().enumerate().take(self.allocated.len()) {
            let end = GUARD_BYTES + buffer.size();
            let found = Guards {
                before: self.read(index, 0..GUARD_BYTES)?,
                after: self.read(index, end..end + GUARD_BYTES)?,
            };
            for breach in self.allocated[index].guards.breaches(&found, buffer, kernel) {
                breaches.push(place(breach));
            }
        }
        if !breaches.is_empty() {
            return Err(EarlyEnd::Fault(breaches));
        }
        Ok(())
    }

    fn check(&mut self, directive: usize, expect: &Expect) -> Result<Option<ScriptFailure>, EarlyEnd> {
        let buffer = &self.program.buffers[expect.buffer];
        let start = expect.indices.start * buffer.element.size();
        let end = expect.indices.end * buffer.element.size();
        let actual = self.read(expect.buffer, GUARD_BYTES + start..GUARD_BYTES + end)?;
        let poison = self.allocated[expect.buffer].poison.as_deref();
        let before = poison.unwrap_or(self.evaluator.initial(expect.buffer));
        let expected = &self.expected[directive];
        let mismatch = differences(buffer, expect, [expected, &actual, &before[start..end]]);
        Ok(mismatch.map(|diagnostic| ScriptFailure::at(directive, &expect.span, diagnostic)))
    }

    fn read(&mut self, buffer: usize, bytes: Range<usize>) -> Result<Vec<u8>, EarlyEnd> {
        self.driver
            .read(buffer, bytes)
            .map_err(failed("cannot read a buffer back"))
    }
}
