//! Plays one script against a driver, inside a worker.

use std::ops::Range;
use std::sync::Arc;

use super::driver::{Driver, DriverError};
use super::guard::{GUARD_BYTES, Guards};
use super::playback::{self, EarlyEnd, Executor, Played};
use super::script::{Buffer, KernelCall, ParsedScript, Placement, ScriptFailure};
use super::worker::{WorkerProgress, WorkerRequest, WorkerVerdict};
use super::{Api, narrow};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::obstacle::Obstacle;

fn describe(error: &DriverError, doing: &str) -> Diagnostic {
    let diagnostic = Diagnostic::new(format!("{doing}: {error}"));
    match error {
        DriverError::Refused { log, .. } if !log.is_empty() => diagnostic.note(format!("the driver's log:\n{log}")),
        _ => diagnostic,
    }
}

fn failed(doing: &str) -> impl FnOnce(DriverError) -> EarlyEnd {
    move |error| match error {
        DriverError::Unsupported(reason) => EarlyEnd::Blocked(Obstacle::Unsupported(reason)),
        error if error.is_shortage() => EarlyEnd::Blocked(Obstacle::Broken(format!("{doing}: {error}"))),
        error => describe(&error, doing).into(),
    }
}

pub fn execute(
    api: Api,
    driver: &mut dyn Driver,
    request: &WorkerRequest,
    report: &dyn Fn(WorkerProgress),
) -> WorkerVerdict {
    let mut played = Played::default();
    let mut ended = play(api, driver, request, report, &mut played);
    // After a fault the driver's state is in doubt, and the whole worker is thrown away instead.
    let is_sound = !matches!(ended, Err(EarlyEnd::Fault(_) | EarlyEnd::Blocked(Obstacle::Broken(_))));
    if is_sound && let Err(error) = driver.clear() {
        ended = Err(failed("cannot free the module and its buffers")(error));
    }
    let mut mismatches = played.mismatches;
    let readings = Arc::new(played.readings);
    match ended {
        Err(EarlyEnd::Fault(faults)) => {
            mismatches.extend(faults);
            WorkerVerdict::Fault(mismatches)
        }
        Err(EarlyEnd::Blocked(broken @ Obstacle::Broken(_))) => WorkerVerdict::Blocked(broken),
        Err(EarlyEnd::TimedOut) => WorkerVerdict::TimedOut,
        // A wrong result before a skip still fails.
        _ if !mismatches.is_empty() => WorkerVerdict::Differs(mismatches, readings),
        Err(EarlyEnd::Blocked(Obstacle::Unsupported(reason))) => WorkerVerdict::Unfinished(reason, readings),
        Ok(()) => WorkerVerdict::Passed(readings),
    }
}

fn play(
    api: Api,
    driver: &mut dyn Driver,
    request: &WorkerRequest,
    report: &dyn Fn(WorkerProgress),
    played: &mut Played,
) -> Result<(), EarlyEnd> {
    if let Err(error) = driver.prepare() {
        let cause = format!("cannot use the device: {error}");
        return Err(EarlyEnd::Blocked(Obstacle::Broken(cause)));
    }
    report(WorkerProgress::Loading);
    let program = ParsedScript::parse(&request.directives)?;
    let calls = program.bind(&request.kernels)?;
    load(api, driver, request, report)?;
    let mut device = GuardedDevice {
        driver,
        report,
        buffers: &program.buffers,
        guards: Vec::new(),
    };
    playback::play(&mut device, &program, calls, request.keeps_buffers, played)
}

fn load(
    api: Api,
    driver: &mut dyn Driver,
    request: &WorkerRequest,
    report: &dyn Fn(WorkerProgress),
) -> Result<(), EarlyEnd> {
    const DOING: &str = "the driver refuses the module";
    let kernels: Vec<_> = request.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    let Err(error) = driver.load(&request.module, &kernels) else {
        return Ok(());
    };
    match &error {
        DriverError::Refused { code, log, .. } if log.is_empty() && api == Api::Cuda => {
            let refusal = describe(&error, DOING).note(format!("the log is empty, on {}", driver.description()));
            report(WorkerProgress::Narrowing(refusal.clone().into()));
            let mut refuses = |module: &[u8], kernels: &[&str]| {
                let loaded = driver.clear().and_then(|()| driver.load(module, kernels));
                matches!(loaded, Err(DriverError::Refused { code: again, log, .. }) if again == *code && log.is_empty())
            };
            let explained = narrow::explain(refusal, &request.module, &kernels, &mut refuses);
            Err(explained.into())
        }
        _ => Err(failed(DOING)(error)),
    }
}

/// A device whose buffers have guards, which are compared after each launch.
struct GuardedDevice<'a> {
    driver: &'a mut dyn Driver,
    report: &'a dyn Fn(WorkerProgress),
    buffers: &'a [Buffer],
    /// For each buffer allocated so far. A variable has none.
    guards: Vec<Option<Guards>>,
}

/// `bytes` counts from the start of the first guard.
fn read_back(driver: &mut dyn Driver, buffer: usize, bytes: Range<usize>) -> Result<Vec<u8>, EarlyEnd> {
    driver.read(buffer, bytes).map_err(failed("cannot read a buffer back"))
}

impl Executor for GuardedDevice<'_> {
    fn allocate(&mut self, buffer: &Buffer, contents: &[u8]) -> Result<(), EarlyEnd> {
        if buffer.placement == Placement::Variable {
            self.guards.push(None);
            let size = self.driver.adopt_variable(&buffer.name, contents);
            let size = size.map_err(failed(&format!("cannot reach `{}`", buffer.name)))?;
            return Ok(buffer.check_variable(size)?);
        }
        let guards = Guards::new(self.guards.len(), buffer.element);
        let whole = [&guards.before, contents, &guards.after].concat();
        self.guards.push(Some(guards));
        let allocated = self
            .driver
            .allocate(&whole, GUARD_BYTES, buffer.placement == Placement::Mapped);
        allocated.map_err(failed(&format!("cannot allocate `{}`", buffer.name)))
    }

    fn launch(&mut self, directive: usize, call: &KernelCall) -> Result<(), EarlyEnd> {
        let kernel = &call.launch.kernel;
        (self.report)(WorkerProgress::Launching {
            directive,
            span: call.launch.span.clone(),
            kernel: kernel.clone(),
        });
        self.driver
            .launch(call)
            .map_err(failed(&format!("`{kernel}` failed")))?;
        let mut faults = Vec::new();
        for (index, (buffer, guards)) in self.buffers.iter().zip(&self.guards).enumerate() {
            let Some(guards) = guards else { continue };
            let end = GUARD_BYTES + buffer.size();
            let found = Guards {
                before: read_back(self.driver, index, 0..GUARD_BYTES)?,
                after: read_back(self.driver, index, end..end + GUARD_BYTES)?,
            };
            let breaches = guards.breaches(&found, buffer, kernel);
            faults.extend(breaches.into_iter().map(ScriptFailure::from));
        }
        if !faults.is_empty() {
            return Err(EarlyEnd::Fault(faults));
        }
        Ok(())
    }

    fn read(&mut self, buffer: usize, bytes: Range<usize>) -> Result<Vec<u8>, EarlyEnd> {
        let guard = if self.guards[buffer].is_some() { GUARD_BYTES } else { 0 };
        read_back(self.driver, buffer, guard + bytes.start..guard + bytes.end)
    }
}
