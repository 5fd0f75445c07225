//! Decides whether a fork can stand in for a command without anyone seeing a difference.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol};

use crate::process::{Command, base_name};

/// Runtimes that start threads, map shadow memory or write files at exit.
const INSTRUMENTATION: [&str; 8] =
    ["__asan_", "__hwasan_", "__lsan_", "__msan_", "__tsan_", "__ubsan_", "__memprof_", "__gcov_"];

/// Options whose effects depend on exit handlers from before `main`, or that load more code.
const UNFORKABLE_OPTIONS: [&str; 3] = ["debug-counter", "debug-buffer-size", "plugin"];

/// Variables that the loader, the allocator or a profiler reads before `main`.
const STARTUP_VARIABLES: [&str; 4] = ["LD_", "GLIBC_TUNABLES", "MALLOC_", "LLVM_PROFILE_FILE"];

/// Well under the kernel's limit on one argument, so that a fork never runs what a spawn would refuse.
const LONGEST_COMMAND: usize = 100_000;

pub fn suits(command: &Command) -> bool {
    let is_odd_option = |arg: &[u8]| {
        arg.starts_with(b"-") && UNFORKABLE_OPTIONS.iter().any(|it| memchr::memmem::find(arg, it.as_bytes()).is_some())
    };
    // A response file may hold any option.
    let loads_code = |arg: &[u8]| matches!(arg.split(|&byte| byte == b'=').next(), Some(b"-load" | b"--load"));
    let is_odd_argument =
        |arg: &[u8]| is_odd_option(arg) || loads_code(arg) || arg.starts_with(b"@") || arg.contains(&0);
    let is_odd_variable = |(name, value): (&std::ffi::OsString, &std::ffi::OsString)| match name.to_str() {
        Some("LD_LIBRARY_PATH") => !std::env::split_paths(value).all(|folder| folder.is_absolute()),
        name => name.is_some_and(|name| STARTUP_VARIABLES.iter().any(|start| name.starts_with(start))),
    };
    has_llvm_name(&command.program)
        && command.program.is_absolute()
        && command.args.iter().map(|arg| arg.len() + 1).sum::<usize>() < LONGEST_COMMAND
        && !command.args.iter().any(|arg| is_odd_argument(arg.as_bytes()))
        && command.env.as_ref().is_some_and(|env| !env.iter().any(is_odd_variable))
}

fn has_llvm_name(program: &Path) -> bool {
    let name = program.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let name = base_name(name);
    matches!(name, "clang" | "llc" | "opt") || name.starts_with("llvm-")
}

/// The initialisers that the tool imports from LLVM, each followed by a blank. `None` if it cannot be a server.
pub fn initialisers(program: &Path) -> Option<String> {
    // A link named clang may lead to ccache.
    let program = program.canonicalize().ok().filter(|real| has_llvm_name(real))?;
    let cache = object::ReadCache::new(std::fs::File::open(program).ok()?);
    let binary = object::File::parse(&cache).ok()?;
    let is_profiled = binary.sections().any(|section| section.name().is_ok_and(|name| name.starts_with("__llvm_prf")));
    let (mut starts_through_glibc, mut names) = (false, String::new());
    for symbol in binary.dynamic_symbols() {
        let name = symbol.name().ok()?;
        if INSTRUMENTATION.iter().any(|start| name.starts_with(start)) && !symbol.is_weak() {
            return None;
        }
        let registers_passes =
            name.starts_with("_ZN4llvm") && name.contains("initialize") && name.ends_with("ERNS_12PassRegistryE");
        if symbol.is_undefined() && (name.starts_with("LLVMInitialize") || registers_passes) {
            names.extend([name, " "]);
        }
        starts_through_glibc |= symbol.is_undefined() && name == "__libc_start_main";
    }
    (starts_through_glibc && !is_profiled).then_some(names)
}
