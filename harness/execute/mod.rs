//! Runs planned cases and judges them. `schedule` orders them, `runner` makes the attempts, `steps` has one file for
//! each kind of work, and `evidence` finds the passes that prove nothing.
//!
//! Uses every layer below `report`. It takes a case's work as given, and knows nothing of how that was planned.

pub mod compile;
mod evidence;
mod failure;
mod group;
pub mod names_hint;
mod outcome;
mod precompile;
mod recent_files;
mod retained;
mod review;
mod runner;
mod schedule;
mod steps;
mod tolerance;
mod trial;
mod usage;

pub use failure::{Failure, FailureKind, quoting};
pub use group::wait_for_turn;
pub use outcome::{Code, Matched, Outcome};
pub use recent_files::RecentFiles;
pub use retained::Retained;
pub use review::review_unrun;
pub use runner::Runner;
pub use schedule::{Schedule, Ticket};
pub use steps::agree::{Contribution, Party, compare as compare_results};
pub use steps::device::run_job;
pub use steps::script::ScriptRun;
pub use steps::validate::{MODULE_FILE, refusing_command};
pub use trial::Trial;
