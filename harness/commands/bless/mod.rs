//! Writes and repairs a test's checks so that they hold in every cell.
//!
//! `job` takes one file through these steps:
//!
//! 1. `sampler` runs the cells, and `rewrite` decides which of their outputs get generated checks.
//! 2. `functions`, `mlir` and `lines` split each output. `draft` makes its checks, with `captures` and `patterns`.
//! 3. `generate` and `share` merge the checks of all outputs, under the prefixes that `cover` and `regions` find.
//!    `adopt` names their variables after the earlier ones.
//! 4. `blocks` and `place` put them in the file, each in its part of `chunks`.
//! 5. The engine `rename` repairs hand-written checks that fail on names alone.
//! 6. The cells run again in a `mirror`, to confirm the new checks.
//!
//! `changes` says how the new checks differ from the old.
//!
//! May depend on every layer below `report`.

mod adopt;
mod align;
mod blocks;
mod captures;
mod changes;
mod chunks;
mod cover;
mod definitions;
mod draft;
mod functions;
mod generate;
mod job;
mod lines;
mod mirror;
mod mlir;
mod patterns;
mod place;
mod regions;
mod rewiring;
mod rewrite;
mod sample;
mod sampler;
mod sass;
mod share;

use crate::ground::diagnostic::Diagnostic;
pub use job::{BlessJob, Blessing};
pub use mirror::Mirror;

/// Why a file is left as it is.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// The test is not at fault.
    #[error("{0}")]
    Skipped(String),
    #[error("it is malformed")]
    Malformed(Box<Diagnostic>),
    #[error("a command failed")]
    CommandFailed(Box<Diagnostic>),
    #[error("it has a dead check")]
    Dead(Box<Diagnostic>),
    #[error("a check fails on more than names")]
    Mismatch(Box<Diagnostic>),
    #[error("the new checks would not hold")]
    Unverified(Box<Diagnostic>),
    #[error("found no function in the output of {0}")]
    NoFunctions(String),
    #[error("`--only` matches no instruction")]
    NothingKept,
    #[error("no prefix is for {0} alone, and its output shares nothing with the others'")]
    NoOwnPrefix(String),
    #[error("its checks are also for LLVM {0}, which did not run, and a RUN test has one set of checks for all")]
    VersionMissing(u32),
    #[error("it changed while bless ran")]
    Changed,
    #[error("{0}")]
    Io(std::io::Error),
}

impl Refusal {
    pub fn cause(&self) -> Option<&Diagnostic> {
        match self {
            Self::Malformed(cause)
            | Self::CommandFailed(cause)
            | Self::Dead(cause)
            | Self::Mismatch(cause)
            | Self::Unverified(cause) => Some(cause),
            _ => None,
        }
    }
}
