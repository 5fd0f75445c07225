//! An output of a cell of a MATRIX test.

use std::sync::Arc;
use std::time::Instant;

use super::{Shown, warnings_of};
use crate::execute::compile::Compiler;
use crate::ground::diagnostic::Diagnostic;
use crate::plan::{Build, Cell, Request};
use crate::test_files::Subject;
use crate::test_files::config::Backend;
use crate::test_files::parse::matrix::MatrixTest;

/// The backend's own spelling of `asked`. The default is its last output that is not on request, such as PTX.
pub fn output_of<'a>(backend: &'a Backend, asked: Option<&str>) -> Result<&'a str, Diagnostic> {
    let mut outputs = backend.outputs.iter();
    let found = match asked {
        Some(asked) => outputs.find(|output| output.eq_ignore_ascii_case(asked)),
        None => outputs.rfind(|output| !backend.on_request.contains(output)),
    };
    if let Some(output) = found {
        return Ok(output);
    }
    let title = match asked {
        Some(asked) => format!("{} has no output `{asked}`", backend.name),
        None => format!("name an output of {} with `--output`", backend.name),
    };
    Err(Diagnostic::new(title).note(format!("it has {}", backend.outputs.join(", "))))
}

pub fn compile(
    request: &Request,
    subject: Subject,
    matrix: &Arc<MatrixTest>,
    cell: &Cell,
    backend: &Backend,
    output: &str,
    deadline: Option<Instant>,
) -> Result<Shown, Diagnostic> {
    let cannot_make = || Diagnostic::new(format!("cannot make {output}"));
    let build = Build::new(request, subject, matrix, cell, backend, &[output]);
    let build = build.map_err(|cause| cannot_make().note(cause.to_string()))?;
    if let Some(error) = cell.broken_probe() {
        return Err(error);
    }
    let product = build.product(output).ok_or_else(cannot_make)?;
    let compiler = Compiler::keeping_streams();
    let made = compiler.make(&build, product, deadline);
    Ok(Shown {
        what: output.to_owned(),
        output: made,
        warnings: warnings_of(&compiler.take_transcript()),
    })
}
