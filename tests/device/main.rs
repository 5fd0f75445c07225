//! Device steps from end to end: real kernels on PoCL, and a stand-in driver for what only CUDA does.

mod agree;
mod bundles;
#[path = "../common/mod.rs"]
mod common;
mod cuda;
mod opencl;
mod support;
mod values;
