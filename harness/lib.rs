//! A conformance test harness for GPU compilers.

mod cli;
mod device;
mod diagnostic;
mod filecheck;
mod inspect;
mod kernel;
mod matcher;
mod process;
mod spelling;
mod streams;

#[doc(hidden)]
pub use cli::main as command_line;
