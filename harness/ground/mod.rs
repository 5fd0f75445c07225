//! The bottom layer: names, conditions, diagnostics, processes and files. Uses no other layer.

pub mod bounded;
pub mod comment;
pub mod condition;
pub mod coordinates;
pub mod demangle;
pub mod destination;
pub mod diagnostic;
pub mod edit;
pub mod ending;
pub mod feature_names;
pub mod files;
pub mod folders;
pub mod kernel;
pub mod lines;
pub mod llvm_names;
pub mod memo;
pub mod obstacle;
pub mod plural;
pub mod process;
pub mod slots;
pub mod spelling;
pub mod streams;
pub mod test_name;
pub mod vendor;
pub mod words;
pub mod workers;
