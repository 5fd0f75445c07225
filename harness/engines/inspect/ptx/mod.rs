//! Reads PTX. What counts as undefined follows a full run of ptxas.
//!
//! `lexer` feeds `parser`, which reports events. `symbols` makes a module of them, `outline` a list of
//! instructions, and `tree` all that is needed to run them. May depend on `functions` and on the rest of `inspect`.

mod event;
mod lexer;
mod operand;
mod outline;
mod parameters;
mod parser;
mod symbols;
mod tree;

pub use self::event::Extent;
pub use self::operand::PtxOperand;
pub use self::outline::{PtxFunction, PtxInstruction, outline};
pub(super) use self::outline::{inline_opcodes, module_opcodes};
pub(super) use self::symbols::read;
pub use self::tree::{PtxDefinition, PtxOperation, PtxStatement, PtxTree, PtxVariable};
use super::names::lossy;

/// The functions that ptxas 12.9 and 13.0 leave to the driver, besides any that starts with `__cuda_syscall`.
const SYSTEM_CALLS: [&str; 34] = [
    "__assertfail",
    "__profile",
    "cnpCtxSynchronize",
    "cnpDeviceGetAttribute",
    "cnpDeviceGetName",
    "cnpDeviceGetTotalMem",
    "cnpEventCreate",
    "cnpEventDestroy",
    "cnpEventRecord",
    "cnpFuncGetAttribute",
    "cnpGetCacheConfig",
    "cnpGetDevice",
    "cnpGetDeviceCount",
    "cnpGetLastError",
    "cnpGetLimit",
    "cnpGetParameterBuffer",
    "cnpGetParameterBufferV2",
    "cnpGetSharedMemConfig",
    "cnpLaunchDevice",
    "cnpLaunchDeviceV2",
    "cnpSetLastError",
    "cnpStreamCreate",
    "cnpStreamDestroy",
    "cnpStreamWaitEvent",
    "cudaGraphKernelNodeSetEnabled",
    "cudaGraphKernelNodeSetGridDim",
    "cudaGraphKernelNodeSetParam",
    "cudaGraphKernelNodeUpdatesApply",
    "cudaGraphLaunch",
    "cudaGraphSetConditional",
    "free",
    "malloc",
    "vfprintf",
    "vprintf",
];

/// Whether the CUDA driver defines a function of this name for every module.
pub(super) fn is_system_call(name: &str) -> bool {
    name.starts_with("__cuda_syscall") || SYSTEM_CALLS.contains(&name)
}

pub(super) fn is_ptx(text: &[u8]) -> bool {
    lexer::PtxLexer::new(text).is_ok_and(|lexer| lexer.next.text == b".version")
}

/// The first value of `.target`, found without reading the rest of the module.
pub fn target(text: &[u8]) -> Option<String> {
    first_value(text, b".target")
}

/// Such as `8.0`.
pub fn version(text: &[u8]) -> Option<String> {
    first_value(text, b".version")
}

fn first_value(text: &[u8], directive: &[u8]) -> Option<String> {
    let mut lexer = lexer::PtxLexer::new(text).ok()?;
    while !lexer.is_done() {
        if lexer.advance().ok()?.text == directive {
            return Some(lossy(lexer.next.text));
        }
    }
    None
}
