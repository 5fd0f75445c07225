//! Tells changes of code from renumbering and mere respelling, such as `float*` and `ptr`, or `.u32` and `.b32` on a
//! load. Whatever it does not know to mean the same counts as a change.
//!
//! `ptx`, `ir`, `spirv` and `assembly` bring each line to one spelling and take the names of values out. `diff` aligns
//! such lines, and checks that the names correspond one to one. May depend on `functions`.

mod assembly;
mod diff;
mod ir;
mod line;
mod pairs;
mod ptx;
mod spirv;
#[cfg(test)]
mod tests;

pub use diff::{CodeDiff, DiffLine, LineChange, diff, line_shapes};
pub use pairs::NamePairs;
pub use ptx::plain_opcode;
