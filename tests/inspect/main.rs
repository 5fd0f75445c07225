//! `warpcheck inspect`, run on the output of real compilers.

mod damaged;
mod formats;
mod libraries;
mod rules;
mod settings;
mod support;
mod validators;
