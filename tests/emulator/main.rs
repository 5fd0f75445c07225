//! The emulator from end to end, on what real compilers emit. The replay of each instruction is a unit test.

#[path = "../common/mod.rs"]
mod common;

mod kernels;
mod ptx;
mod step;
