//! Decides whether a fork can stand in for a command without anyone seeing a difference.

use std::ffi::{OsStr, OsString};
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStrExt;

use rustix::fs::FileType;

use super::protocol::{COMMAND_VARIABLES, LONGEST_COMMAND};
use crate::ground::process::Command;

/// Variables that the loader, the allocator or a profiler reads before `main`.
const STARTUP_VARIABLES: [&str; 4] = ["LD_", "GLIBC_TUNABLES", "MALLOC_", "LLVM_PROFILE_FILE"];

pub fn suits(command: &Command, stderr: BorrowedFd) -> bool {
    command.program.is_absolute()
        && has_ordinary_arguments(command)
        && has_ordinary_environment(command)
        && is_pipe(stderr)
}

/// What differs between the commands of a loaded tool: the values of their own variables, and then the whole of `argv`.
pub fn words(command: &Command) -> impl Iterator<Item = &OsStr> {
    let values = COMMAND_VARIABLES.map(|name| {
        let value = command.env.as_ref().and_then(|env| env.get(OsStr::new(name)));
        value.map_or(OsStr::new(""), OsString::as_os_str)
    });
    let first = values.into_iter().chain([command.own_name()]);
    first.chain(command.args.iter().map(OsString::as_os_str))
}

fn has_ordinary_arguments(command: &Command) -> bool {
    let length: usize = words(command).map(|word| word.len() + 1).sum();
    length < LONGEST_COMMAND && !words(command).any(|word| word.as_bytes().contains(&0))
}

fn has_ordinary_environment(command: &Command) -> bool {
    let Some(env) = &command.env else { return false };
    !env.iter().any(|(name, value)| disturbs_startup(name, value))
}

fn disturbs_startup(name: &OsStr, value: &OsStr) -> bool {
    let Some(name) = name.to_str() else { return false };
    if name == "LD_LIBRARY_PATH" {
        // A relative folder would make the libraries depend on each command's working folder.
        return !std::env::split_paths(value).all(|folder| folder.is_absolute());
    }
    STARTUP_VARIABLES.iter().any(|start| name.starts_with(start))
}

/// A server's constructors saw a pipe as their standard error, so each fork must have one too.
fn is_pipe(stderr: BorrowedFd) -> bool {
    rustix::fs::fstat(stderr).is_ok_and(|file| FileType::from_raw_mode(file.st_mode) == FileType::Fifo)
}
