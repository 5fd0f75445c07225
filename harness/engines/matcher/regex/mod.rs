//! POSIX extended regexes as LLVM reads them: leftmost, then longest, with its rules for captures.
//!
//! The regex crates cannot serve here. They prefer the first alternative to the longest, and would need a new
//! compilation for each value of a variable. A program of this engine has holes instead, which its caller fills while
//! it runs. May depend on the matcher's clock and cursor alone.

mod bracket;
mod late_start;
mod machine;
mod program;
mod set;
mod syntax;
mod visited;

pub use machine::{Holes, Machine, RegexSubject, Slots};
pub use program::{Builder, RegexProgram};
pub use syntax::{Look, Regex, RegexError};
