//! The compilers that take LLVM's options, and the changes that bisecting makes to their command lines.

use std::ffi::OsString;

use crate::ground::process::{Command, base_name};
use crate::plan::{Programs, runs_passes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LlvmTool {
    Clang,
    Opt,
    Llc,
}

impl LlvmTool {
    const ALL: [Self; 3] = [Self::Clang, Self::Opt, Self::Llc];

    pub fn name(self) -> &'static str {
        match self {
            Self::Clang => "clang",
            Self::Opt => "opt",
            Self::Llc => "llc",
        }
    }

    /// The tool that `command` calls, if it calls one to run passes.
    pub fn running_passes_in(command: &Command, programs: &Programs) -> Option<Self> {
        let program = command.program.file_name()?.to_string_lossy();
        // What `--tool` puts in the place of a compiler may have any name.
        let is_replacement =
            |name| programs.is_replaced(name) && programs.find_on_system(name).as_ref() == Some(&command.program);
        let is_called = |tool: &Self| base_name(&program) == tool.name() || is_replacement(tool.name());
        let tool = Self::ALL.into_iter().find(is_called)?;
        let args: Vec<_> = command.args.iter().filter_map(|arg| arg.to_str()).collect();
        if tool == Self::Llc || runs_passes(tool.name(), &args) {
            return Some(tool);
        }
        None
    }

    /// `command` with these options of LLVM's. They go first, where no `--` or unfinished option can swallow them.
    pub fn with_options(self, command: &Command, options: &[String]) -> Command {
        let mut words = Vec::new();
        for option in options {
            if self == Self::Clang {
                words.push(OsString::from("-mllvm"));
            }
            words.push(option.into());
        }
        let mut changed = command.clone();
        let at = usize::from(is_cc1(command));
        changed.args.splice(at..at, words);
        changed
    }

    /// `command`, changed to print text where it would write a file or a binary.
    pub fn printing_text(self, command: &Command) -> Command {
        let mut args = without_option(&command.args, "-o");
        let mut drop_flags = |flags: &[&str]| args.retain(|arg| !flags.iter().any(|flag| arg == flag));
        match self {
            Self::Clang if is_cc1(command) => {
                for arg in &mut args {
                    match arg.to_str().unwrap_or_default() {
                        "-emit-obj" | "-emit-codegen-only" => *arg = "-S".into(),
                        "-emit-llvm-bc" | "-emit-llvm-only" => *arg = "-emit-llvm".into(),
                        _ => {}
                    }
                }
            }
            Self::Clang | Self::Opt => {
                drop_flags(&["-c", "-S", "-disable-output", "--disable-output"]);
                args.push("-S".into());
            }
            Self::Llc => args = without_option(&without_option(&args, "-filetype"), "--filetype"),
        }
        args.extend(["-o", "-"].map(OsString::from));
        Command {
            args,
            ..command.clone()
        }
    }
}

pub fn is_cc1(command: &Command) -> bool {
    command.args.first().is_some_and(|first| first == "-cc1")
}

/// `args` without each `option` and its value.
pub fn without_option(args: &[OsString], option: &str) -> Vec<OsString> {
    let joined = format!("{option}=");
    let mut kept = Vec::new();
    let mut follows_option = false;
    for arg in args {
        let is_option = arg == option;
        if !is_option && !follows_option && !arg.to_string_lossy().starts_with(&joined) {
            kept.push(arg.clone());
        }
        follows_option = is_option;
    }
    kept
}
