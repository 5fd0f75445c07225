//! What a test file says, on any machine: discovery, configuration, directives and dead checks.
//!
//! Uses `engines` and `ground`. It knows nothing of toolchains, and starts no process.

pub mod accepted;
pub mod cells;
pub mod config;
pub mod discover;
pub mod features;
pub mod lint;
pub mod parse;
mod subject;
pub mod substitute;

pub use subject::{Overrides, Subject};
