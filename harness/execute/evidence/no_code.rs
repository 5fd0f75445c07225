//! A test that only forbids, in a module that has no code.

use bstr::ByteSlice;

use super::{PassedCall, opcodes};
use crate::engines::functions::find_functions;
use crate::engines::inspect::Module;
use crate::engines::matcher::Directive;
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::plan::Build;

/// What a module of IR, PTX or AMDGPU assembly has even when it is empty.
const MODULE_SIGNS: [&str; 3] = ["; ModuleID = ", "\n.target sm_", ".amdgcn_target "];

/// For a cell whose patterns are all negative.
pub fn find(source: Text, build: &Build, module: &Module) -> Option<Diagnostic> {
    let matrix = &build.matrix;
    // These fail by themselves where there is no kernel.
    if module.has_code() || !build.directives.exports.is_empty() || build.directives.script.launches() {
        return None;
    }
    let name = build
        .products
        .iter()
        .find_map(|product| product.matching.prefixes.first())?;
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

/// For a call of FileCheck. A RUN test often shows that nothing was emitted, so it must forbid instructions alone.
pub(super) fn in_input(passed: &PassedCall) -> Option<Diagnostic> {
    let forbids_an_instruction = |directive: &Directive| {
        directive.kind.is_negative() && opcodes::is_surely_an_instruction(passed.pattern_of(directive))
    };
    let first = passed.directives.first()?;
    if !passed.directives.iter().all(forbids_an_instruction) {
        return None;
    }
    let input = passed.input().bytes;
    let is_module = MODULE_SIGNS.iter().any(|sign| input.contains_str(sign));
    if !is_module || find_functions(input).iter().any(|function| function.body.is_some()) {
        return None;
    }
    let error = Diagnostic::new("the module has no code, so the negative checks prove nothing")
        .at(passed.checks, first.pattern.clone(), "")
        .help("keep the function from being dropped, or forbid the function itself if that is meant");
    Some(error)
}
