//! The runner from end to end, with real compilers.

#[path = "../common/mod.rs"]
mod common;

mod assembled;
mod axes;
mod bisect;
mod broken;
mod commands;
mod compare;
mod configuration;
mod evidence;
mod files;
mod forking;
mod growth;
mod interruption;
mod limits;
mod lit_config;
mod lit_language;
mod lit_stand_in;
mod manual;
mod matrix;
mod mistakes;
mod names;
mod never_applies;
mod precompiling;
mod prelude;
mod reading;
mod reduce;
mod reports;
mod repro;
mod selection;
mod show;
mod toolchains;
mod toolkits;
mod workflow;

const PASS_MANAGER_NAMES: &str = include_str!("../cases/pass-manager-names.cu");

const SCALE: &str = include_str!("../cases/scale.cu");

/// Typed pointers, which every LLVM reads.
const STORE_IR: &str = "define ptx_kernel void @k(i32* %p) {\n  store i32 7, i32* %p\n  ret void\n}\n";

/// AMDGPU's backend aborts on this calling convention in LLVM 19.
const CRASHING_IR: &str = "define i32 @fine(i32 %a) {\n  %b = mul i32 %a, 3\n  ret i32 %b\n}\n\
    define spir_func void @crashes() {\n  ret void\n}\n";

/// `PATH` without the folders that hold `program`.
fn path_without(program: &str) -> std::ffi::OsString {
    let path = std::env::var_os("PATH").unwrap();
    std::env::join_paths(std::env::split_paths(&path).filter(|folder| !folder.join(program).exists())).unwrap()
}
