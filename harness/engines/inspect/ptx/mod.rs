//! Reads PTX. What counts as undefined follows a full run of ptxas.
//!
//! `lexer` feeds `parser`, which reports events. `symbols` makes a module of them, and `outline` a list of
//! instructions. May depend on `functions` and on the rest of `inspect`.

mod event;
mod lexer;
mod outline;
mod parameters;
mod parser;
mod symbols;

pub(super) use self::outline::inline_opcodes;
pub use self::outline::{PtxFunction, PtxInstruction, outline};
pub(super) use self::symbols::read;
use super::names::lossy;
pub(super) use crate::engines::functions::ptx_tokens::string_length;

/// Whether the CUDA driver defines a function of this name for every module.
pub(super) fn is_system_call(name: &str) -> bool {
    let is_device_runtime = name
        .strip_prefix("cnp")
        .is_some_and(|rest| rest.starts_with(char::is_uppercase));
    is_device_runtime
        || name.starts_with("__cuda_syscall")
        || matches!(
            name,
            "vprintf" | "vfprintf" | "malloc" | "free" | "__assertfail" | "__profile" | "cudaGraphLaunch"
        )
}

pub(super) fn is_ptx(text: &[u8]) -> bool {
    lexer::PtxLexer::new(text).is_ok_and(|lexer| lexer.next.text == b".version")
}

/// The first value of `.target`, found without reading the rest of the module.
pub(super) fn target(text: &[u8]) -> Option<String> {
    let mut lexer = lexer::PtxLexer::new(text).ok()?;
    while !lexer.is_done() {
        if lexer.advance().ok()?.text == b".target" {
            return Some(lossy(lexer.next.text));
        }
    }
    None
}
