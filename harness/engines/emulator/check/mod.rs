//! The checkers' own state and reasoning. `run` feeds them, and words what they find.

pub mod definedness;
pub mod knowledge;
pub mod order;
pub mod progress;
pub mod race;
