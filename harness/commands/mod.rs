//! The top layer: the command line, the library entry, and the commands that do more than run tests.

mod bless;
pub mod cli;
mod repro;
