//! Plays one script against a driver, inside a worker.

use std::ops::Range;

use super::driver::{Driver, Error};
use super::guard::{GUARD_BYTES, Guards};
use super::script::{Action, Call, Evaluator, Expect, Finding, Program, differences, poison};
use super::worker::{Progress, Request, Verdict};
use super::{Api, narrow};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::obstacle::Obstacle;

/// Why a script ended early.
enum Stop {
    Blocked(Obstacle),
    Fault(Vec<Finding>),
}

impl From<Finding> for Stop {
    fn from(finding: Finding) -> Self {
        Self::Fault(vec![finding])
    }
}

impl Stop {
    /// `place` says where a driver's error belongs.
    fn from_driver(error: Error, doing: &str, place: impl FnOnce(Diagnostic) -> Finding) -> Self {
        match error {
            Error::Unsupported(reason) => Self::Blocked(Obstacle::Unsupported(reason)),
            error if error.is_shortage() => Self::Blocked(Obstacle::Broken(format!("{doing}: {error}"))),
            error => place(describe(&error, doing)).into(),
        }
    }
}

fn describe(error: &Error, doing: &str) -> Diagnostic {
    let diagnostic = Diagnostic::new(format!("{doing}: {error}"));
    match error {
        Error::Refused { log, .. } if !log.is_empty() => diagnostic.note(format!("the driver's log:\n{log}")),
        _ => diagnostic,
    }
}

fn failed(doing: &str) -> impl FnOnce(Error) -> Stop {
    move |error| Stop::from_driver(error, doing, Finding::from)
}

pub fn execute(api: Api, driver: &mut dyn Driver, request: &Request, report: &dyn Fn(Progress)) -> Verdict {
    let mut mismatches = Vec::new();
    let mut ended = play(api, driver, request, report, &mut mismatches);
    if !matches!(ended, Err(Stop::Fault(_) | Stop::Blocked(Obstacle::Broken(_)))) {
        ended = driver
            .clear()
            .map_err(failed("cannot free the module and its buffers"))
            .and(ended);
    }
    match ended {
        Err(Stop::Fault(faults)) => Verdict::Fault(mismatches.into_iter().chain(faults).collect()),
        Err(Stop::Blocked(broken @ Obstacle::Broken(_))) => Verdict::Blocked(broken),
        _ if !mismatches.is_empty() => Verdict::Differs(mismatches),
        Err(Stop::Blocked(unsupported)) => Verdict::Blocked(unsupported),
        Ok(()) => Verdict::Passed,
    }
}

fn play(
    api: Api,
    driver: &mut dyn Driver,
    request: &Request,
    report: &dyn Fn(Progress),
    mismatches: &mut Vec<Finding>,
) -> Result<(), Stop> {
    driver
        .prepare()
        .map_err(|error| Stop::Blocked(Obstacle::Broken(format!("cannot use the device: {error}"))))?;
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

fn load(api: Api, driver: &mut dyn Driver, request: &Request, report: &dyn Fn(Progress)) -> Result<(), Stop> {
    const DOING: &str = "the driver refuses the module";
    let kernels: Vec<_> = request.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    let Err(error) = driver.load(&request.module, &kernels) else {
        return Ok(());
    };
    match &error {
        Error::Refused { code, log, .. } if log.is_empty() && api == Api::Cuda => {
            let refusal = describe(&error, DOING).note(format!("the log is empty, on {}", driver.description()));
            report(Progress::Narrowing(refusal.clone().into()));
            let mut refuses = |module: &[u8], kernels: &[&str]| {
                let loaded = driver.clear().and_then(|()| driver.load(module, kernels));
                matches!(loaded, Err(Error::Refused { code: again, log, .. }) if again == *code && log.is_empty())
            };
            Err(Finding::from(narrow::explain(refusal, &request.module, &kernels, &mut refuses)).into())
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
    /// For each buffer allocated so far: its guards, and its poison if it has no initial value.
    allocated: Vec<(Guards, Option<Vec<u8>>)>,
}

impl<'a> Memory<'a> {
    fn new(driver: &'a mut dyn Driver, program: &'a Program) -> Result<Self, Stop> {
        let (mut evaluator, mut expected) = (Evaluator::default(), Vec::new());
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

    fn allocate(&mut self, directive: usize, index: usize) -> Result<(), Stop> {
        let buffer = &self.program.buffers[index];
        let guards = Guards::new(index, buffer.element);
        let poison = buffer.initial.is_none().then(|| self.poison(index));
        let contents = [
            &guards.before,
            poison.as_deref().unwrap_or(self.evaluator.initial(index)),
            &guards.after,
        ];
        self.driver
            .allocate(&contents.concat(), GUARD_BYTES, buffer.mapped)
            .map_err(|error| {
                let doing = format!("cannot allocate `{}`", buffer.name);
                Stop::from_driver(error, &doing, |diagnostic| {
                    Finding::at(directive, &buffer.span, diagnostic)
                })
            })?;
        self.allocated.push((guards, poison));
        Ok(())
    }

    /// Contents in which each element fails the first EXPECT that covers it.
    fn poison(&self, index: usize) -> Vec<u8> {
        let (element, length) = (self.program.buffers[index].element, self.program.buffers[index].length);
        let size = element.size();
        let mut bytes = poison(element).to_le_bytes()[..size].repeat(length);
        for (action, expected) in self.program.actions.iter().zip(&self.expected).rev() {
            // A float's poison fails every comparison as it is.
            if let Action::Expect(expect) = action
                && expect.buffer == index
                && !element.is_float()
            {
                for (at, slot) in bytes
                    .chunks_mut(size)
                    .skip(expect.indices.start)
                    .take(expect.indices.len())
                    .enumerate()
                {
                    let bits = expect.tolerance.poison_against(element, element.read(expected, at));
                    slot.copy_from_slice(&bits.to_le_bytes()[..size]);
                }
            }
        }
        bytes
    }

    fn launch(&mut self, directive: usize, call: &Call) -> Result<(), Stop> {
        let kernel = &call.launch.kernel;
        let place = |diagnostic| Finding::at(directive, &call.launch.span, diagnostic);
        self.driver
            .launch(call)
            .map_err(|error| Stop::from_driver(error, &format!("`{kernel}` failed"), place))?;
        let mut breaches = Vec::new();
        for (index, buffer) in self.program.buffers.iter().enumerate().take(self.allocated.len()) {
            let end = GUARD_BYTES + buffer.size();
            let found = Guards {
                before: self.read(index, 0..GUARD_BYTES)?,
                after: self.read(index, end..end + GUARD_BYTES)?,
            };
            breaches.extend(
                self.allocated[index]
                    .0
                    .breaches(&found, buffer, kernel)
                    .into_iter()
                    .map(place),
            );
        }
        if breaches.is_empty() {
            Ok(())
        } else {
            Err(Stop::Fault(breaches))
        }
    }

    fn check(&mut self, directive: usize, expect: &Expect) -> Result<Option<Finding>, Stop> {
        let buffer = &self.program.buffers[expect.buffer];
        let [start, end] = [expect.indices.start, expect.indices.end].map(|index| index * buffer.element.size());
        let actual = self.read(expect.buffer, GUARD_BYTES + start..GUARD_BYTES + end)?;
        let before = self.allocated[expect.buffer]
            .1
            .as_deref()
            .unwrap_or(self.evaluator.initial(expect.buffer));
        let mismatch = differences(
            buffer,
            expect,
            [&self.expected[directive], &actual, &before[start..end]],
        );
        Ok(mismatch.map(|diagnostic| Finding::at(directive, &expect.span, diagnostic)))
    }

    fn read(&mut self, buffer: usize, bytes: Range<usize>) -> Result<Vec<u8>, Stop> {
        self.driver
            .read(buffer, bytes)
            .map_err(failed("cannot read a buffer back"))
    }
}
