//! A conformance test harness for GPU compilers.
//!
//! warpcheck finds annotated source files, compiles each across a matrix of LLVM versions, pass managers, backends
//! and architectures, matches the output against CHECK patterns, inspects it, and can run it on a device. It also
//! runs lit and FileCheck tests unchanged.
//!
//! This library gives those tests to `cargo test` and `cargo nextest` through [`Suite`]. The `warpcheck` binary runs
//! them from the command line, and the manual in the package's `docs` folder describes how to write them.

#![warn(missing_docs)]

// The path of a test, in order.
mod device;
mod discover;
mod execute;
mod inspect;
mod matcher;
mod parse;
mod plan;
mod report;

// Commands built on those stages.
mod bless;
mod cli;
mod filecheck;
mod lint;
mod repro;

// What the stages stand on.
mod comment;
mod config;
mod demangle;
mod destination;
mod diagnostic;
mod ending;
mod files;
mod folders;
mod kernel;
mod memo;
mod obstacle;
mod process;
mod shell;
mod spelling;
mod streams;
mod toolchain;
mod workers;

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;

pub use cli::Suite;
#[doc(hidden)]
pub use cli::main as command_line;
