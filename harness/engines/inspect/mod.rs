//! Reads device code and host libraries, and finds what passes every CHECK line and still breaks.
//!
//! A folder per format fills in a [`Module`], [`examine`] applies the rules to it, and [`Validator`] asks the
//! vendors' tools. Nothing is ever loaded. May depend on the matcher, `functions`, `toolchain` and `ground`.

mod amdgpu;
mod architectures;
mod arguments;
mod budget;
mod command;
mod disassemblers;
mod elf;
mod embedded;
#[cfg(any(test, fuzzing))]
mod fuzzing;
mod ir;
mod load;
mod module;
mod names;
mod opcodes;
pub mod ptx;
mod read;
mod report;
mod rules;
mod sass;
mod spirv;
mod survey;
mod tally;
mod target;
mod tools;
mod validator;

pub use budget::{Budget, BudgetError, FunctionFigures, Usage, check_budgets, measure};
pub use command::{Configured, main};
#[cfg(fuzzing)]
pub use fuzzing::fuzz;
pub use module::{Format, Module, SymbolBinding, SymbolKind};
pub use read::{ReadError, detect};
pub use rules::{Ban, Finding, KnownBad, RULE_NAMES, Rules, Waiver, Waivers, examine};
pub use spirv::read_binary as read_spirv;
pub use target::check_target;
pub use tools::Tools;
pub use validator::{AssemblyOptions, Validation, Validator, ValidatorRefusal};
