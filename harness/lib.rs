//! A conformance test harness for GPU compilers.
//!
//! warpcheck finds annotated source files, compiles each across a matrix of LLVM versions, pass managers, backends
//! and architectures, matches the output against CHECK patterns, inspects it, and can run it on a device. It also
//! runs lit and FileCheck tests unchanged.
//!
//! This library gives those tests to `cargo test` and `cargo nextest` through [`Suite`]. The `warpcheck` binary runs
//! them from the command line, and the manual in the package's `docs` folder describes how to write them.

#![warn(missing_docs)]
#![deny(unsafe_code)]
// These macros panic on a full or closed stream. Use `terminal::print` and `streams::print_to_stderr`.
#![deny(clippy::print_stdout, clippy::print_stderr)]

// The layers, from the top. Each uses only those after it.

mod commands;

mod report;

mod execute;

mod plan;

mod test_files;

mod engines;

mod ground;

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;

pub use commands::cli::Suite;
#[doc(hidden)]
pub use commands::cli::main as command_line;
