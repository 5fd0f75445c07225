//! `warpcheck inspect`, run on the output of real compilers.

mod amdgpu_assembly;
mod amdgpu_figures;
#[path = "../common/mod.rs"]
mod common;
mod counts;
mod cubins;
mod damaged;
mod figures;
mod formats;
mod host_files;
mod libraries;
mod ptx_spelling;
mod relocatable;
mod rules;
mod settings;
mod support;
mod validators;
mod verdicts;
mod visibility;
