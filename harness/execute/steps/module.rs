//! A cell's module, as the steps share it: making it, reading it, and examining it.

use std::sync::Arc;
use std::time::Instant;

use crate::engines::inspect::{self, Finding, Module, Rules, Tools};
use crate::execute::compile::{Bytes, Compiler, command_line};
use crate::execute::runner::Attempt;
use crate::execute::{Failure, FailureKind, Outcome};
use crate::ground::kernel::Kernel;
use crate::plan::Build;
use crate::test_files::parse::prefix::DEFAULT_OUTPUT;

pub fn tools(build: &Build, deadline: Option<Instant>) -> Tools {
    Tools {
        deadline,
        may_fork: build.may_fork,
        never_fork: build.never_fork.clone(),
        ..build.programs.tools()
    }
}

/// For a step after the cell's own: the module, with the compiler that holds the cell's other products.
pub fn for_later_step(attempt: &Attempt, build: &Build) -> Result<(Arc<Compiler>, Bytes), Failure> {
    let make = |compiler: &Compiler| compiler.make(build, build.module(), attempt.deadline);
    if let Some(cell) = attempt.needed.first() {
        return Ok((Arc::clone(&cell.compiler), make(&cell.compiler)?));
    }
    let mut compiler = Arc::clone(attempt.compiler);
    let mut made = make(&compiler);
    // With no cell before it, the step has the cell's retries.
    let mut retries = attempt.shared.retries(attempt.job);
    while retries > 0 && made.is_err() {
        retries -= 1;
        compiler = Arc::default();
        made = make(&compiler);
    }
    Ok((compiler, made?))
}

/// The cell's own test reports why it does not compile. If that test passed or is not in the run, the step must say so.
pub fn outcome_without(attempt: &Attempt, build: &Build, failure: Failure) -> Outcome {
    if attempt.needed.iter().any(|cell| cell.has_failed) {
        return Outcome::cut_off("the cell did not compile");
    }
    Outcome {
        commands: vec![command_line(build.module())],
        ..Outcome::failed([failure])
    }
}

pub fn read<'m>(build: &Build, module: &'m [u8], deadline: Option<Instant>) -> Result<Module<'m>, Failure> {
    Module::read(module, &tools(build, deadline)).map_err(unreadable)
}

pub fn read_for_budgets<'m>(build: &Build, bytes: &'m [u8], deadline: Option<Instant>) -> Result<Module<'m>, Failure> {
    let mut module = read(build, bytes, deadline)?;
    let budgets = build.directives.budgets.iter().map(|(budget, _)| budget);
    if inspect::Budget::any_needs_disassembly(budgets, &module) {
        module.disassemble(bytes, &tools(build, deadline)).map_err(unreadable)?;
    }
    Ok(module)
}

fn unreadable(error: inspect::ReadError) -> Failure {
    FailureKind::Broken.saying(format!("the compiler's output cannot be inspected: {error}"))
}

/// What the rules find in a module, before any waiver.
pub fn examine(attempt: &Attempt, build: &Build, module: &mut Module, bytes: &[u8]) -> Result<Vec<Finding>, Failure> {
    let known_bad = attempt.subject.settings().known_bad.clone();
    let rules = Rules {
        known_bad,
        exports: build.directives.exports.clone(),
        ..Rules::default()
    };
    if rules.need_disassembly(module) {
        module
            .disassemble(bytes, &tools(build, attempt.deadline))
            .map_err(unreadable)?;
    }
    Ok(inspect::examine(module, &rules))
}

/// The module's kernels. For a launch they get their types from the IR, which tells a pointer from an integer.
pub fn kernels(compiler: &Compiler, build: &Build, deadline: Option<Instant>) -> Result<Vec<Kernel>, Failure> {
    let module = compiler.make(build, build.module(), deadline)?;
    let mut kernels = read(build, &module, deadline)?.kernels;
    if !build.directives.script.launches() {
        return Ok(kernels);
    }
    let Some(product) = build.product(DEFAULT_OUTPUT) else {
        return Ok(kernels);
    };
    let ir = compiler.make(build, product, deadline)?;
    for typed in read(build, &ir, deadline)?.kernels {
        if let Some(kernel) = kernels.iter_mut().find(|kernel| kernel.name == typed.name) {
            *kernel = typed;
        }
    }
    Ok(kernels)
}
