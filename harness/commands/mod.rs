//! The top layer: the command line, the library entry, and the commands that do more than run tests.

mod bisect;
mod bless;
pub mod cli;
mod compare;
mod reduce;
mod repro;
mod show;
