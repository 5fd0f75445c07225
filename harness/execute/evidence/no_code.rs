//! A cell that only forbids, in a module that has no code.

use crate::engines::inspect::Module;
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::plan::Build;

/// For a cell whose patterns are all negative.
pub fn find(source: Text, build: &Build, module: &Module) -> Option<Diagnostic> {
    let matrix = &build.matrix;
    // These fail by themselves where there is no kernel.
    if module.has_code() || !matrix.exports.is_empty() || matrix.script.launches() {
        return None;
    }
    let name = build.products.iter().find_map(|product| product.prefixes.first())?;
    let prefix = matrix.prefixes.iter().find(|prefix| prefix.name == *name)?;
    let title = format!(
        "the {} has no code, so the negative checks prove nothing",
        build.module().name
    );
    let error = Diagnostic::new(title)
        .at(source, prefix.span.clone(), "")
        .note("the compiler drops a function that no kernel calls")
        .help("put the code in a kernel, or add a check that must match if an empty module is meant");
    Some(error)
}
