//! `warpcheck inspect`, run on the output of real compilers.

#[path = "../common/mod.rs"]
mod common;
mod counts;
mod damaged;
mod figures;
mod formats;
mod libraries;
mod ptx_spelling;
mod relocatable;
mod rules;
mod settings;
mod support;
mod validators;
mod verdicts;
