//! The ways in: the command line, with a file for each subcommand, and the library entry.
//!
//! May depend on everything; nothing depends on it.

mod accept;
mod batch;
mod bisect;
mod bless;
mod bundle_file;
mod compare;
mod dev_profile;
mod doctor;
mod findings;
mod init;
mod last_failures;
mod libtest;
mod lint;
mod lit_worker;
mod locate;
mod named_test;
#[cfg(target_os = "linux")]
mod nextest;
mod options;
mod replay;
mod repro;
mod run;
mod show;
mod targets;
mod trial_result;
mod warnings;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

pub use libtest::Suite;

use self::bundle_file::BundleFile;
use crate::engines::device;
use crate::engines::filecheck;
use crate::engines::inspect;
use crate::engines::lit;
use crate::engines::shell::{not, stand_ins, utilities};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::ending;
use crate::ground::process::base_name;
use crate::ground::streams::Streams;
use crate::report::terminal;
use crate::test_files::config::Settings;

type OwnMain = fn(&[OsString], &mut Streams) -> u8;

const COULD_NOT_RUN: u8 = 2;

/// A conformance test harness for GPU compilers
#[derive(Parser)]
#[command(name = "warpcheck", version, args_override_self = true)]
enum Subcommand {
    /// Run the tests in these files and folders
    Run(Box<run::RunCommand>),
    /// Match text against CHECK lines, with FileCheck's command line
    Check,
    /// Show the kernels, symbols and libraries of IR, bitcode, PTX, SPIR-V or ELF, and find faults in it
    Inspect,
    /// Run the device steps of a bundle; needs no compiler
    Replay(replay::ReplayCommand),
    /// Print what a cell compiles to
    Show(Box<show::ShowCommand>),
    /// Run one test again, keep every file, and write a script of its commands
    Repro(Box<repro::ReproCommand>),
    /// Name the first compiler pass with which a test fails
    Bisect(Box<bisect::BisectCommand>),
    /// Run tests under two toolchains or two values of an axis, and show what differs
    Compare(Box<compare::CompareCommand>),
    /// Write or repair CHECK lines so that they hold in every cell
    Bless(bless::BlessCommand),
    /// Find malformed and dead directives without compiling
    Lint(lint::LintCommand),
    /// Show what was found, what is missing, and how to get it
    Doctor(doctor::DoctorCommand),
    /// Write a first test and, in a crate, the target that gives it to `cargo test`
    Init(init::InitCommand),
    /// Stand in for lit, with its command line and its Python configs
    Lit,
    /// Runs the tests for `lit`
    #[command(hide = true)]
    LitWorker,
    /// Print a script that completes warpcheck's command line in this shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the `warpcheck` binary.
pub fn main() -> ExitCode {
    device::serve_if_worker();
    let args: Vec<OsString> = std::env::args_os().collect();
    let name = args
        .first()
        .and_then(|program| Path::new(program).file_name()?.to_str())
        .unwrap_or_default();
    let word = |index: usize| args.get(index).and_then(|arg| arg.to_str());
    let help = ["--help".into()];
    // These have command lines of their own, and are called so often that they skip all other start-up.
    match (word(1), word(2)) {
        _ if name.starts_with("FileCheck") => run_directly(filecheck::main, &args[1..]),
        _ if name == "split-file" => run_directly(split_file_main, &args[1..]),
        _ if name == "not" => ExitCode::from(not::main(&args[1..])),
        _ if matches!(base_name(name), "lit" | "llvm-lit") => stand_in_for_lit(&args[1..]),
        (Some("lit"), _) => stand_in_for_lit(&args[2..]),
        (Some("help"), Some("lit")) => stand_in_for_lit(&help),
        (Some("check"), _) => run_directly(filecheck::main, &args[2..]),
        (Some("inspect"), _) => conclude(|| Ok(Streams::with_own(|streams| inspect_main(&args[2..], streams)))),
        (Some("help"), Some("check")) => run_directly(filecheck::main, &help),
        (Some("help"), Some("inspect")) => run_directly(inspect_main, &help),
        _ => {
            let subcommand = Subcommand::parse_or_exit(&args);
            conclude(|| subcommand.main())
        }
    }
}

fn run_directly(main: OwnMain, args: &[OsString]) -> ExitCode {
    ExitCode::from(Streams::with_own(|streams| main(args, streams)))
}

fn stand_in_for_lit(args: &[OsString]) -> ExitCode {
    could_not_run(&lit::stand_in(args)).into()
}

fn split_file_main(args: &[OsString], streams: &mut Streams) -> u8 {
    utilities::exit_status("split-file", utilities::split_file, args, streams)
}

impl Subcommand {
    fn parse_or_exit(args: &[OsString]) -> Self {
        Self::try_parse_from(args).unwrap_or_else(|error| {
            let is_mistake = error.use_stderr();
            if is_mistake {
                BundleFile::supersede_any_in(args);
            }
            error.exit()
        })
    }

    fn main(self) -> Result<u8, Diagnostic> {
        match self {
            Self::Run(command) => command.main(),
            Self::Replay(command) => command.main(),
            Self::Show(command) => command.main(),
            Self::Repro(command) => command.main(),
            Self::Bisect(command) => command.main(),
            Self::Compare(command) => command.main(),
            Self::Doctor(command) => command.main(),
            Self::Init(command) => command.main(),
            Self::LitWorker => lit_worker::main(),
            Self::Bless(command) => command.main(),
            Self::Lint(command) => command.main(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                let mut command = Self::command();
                clap_complete::generate(shell, &mut command, "warpcheck", &mut script);
                terminal::print(&String::from_utf8_lossy(&script));
                Ok(0)
            }
            Self::Check | Self::Inspect | Self::Lit => {
                Err(Diagnostic::new("the subcommand must be the first argument"))
            }
        }
    }
}

/// `warpcheck inspect`, with the settings of the working folder.
fn inspect_main(args: &[OsString], streams: &mut Streams) -> u8 {
    match Settings::for_folder(streams.folder) {
        Ok(settings) => {
            for warning in &settings.warnings {
                let _ = write!(streams.stderr, "{}", warnings::spell(warning));
            }
            inspect::main(settings.for_inspect(), args, streams)
        }
        Err(error) => {
            let _ = writeln!(streams.stderr, "{error}");
            COULD_NOT_RUN
        }
    }
}

/// Lets a user's test binary serve as the device worker, and as the utilities that a script may call.
fn as_another_program() -> Option<ExitCode> {
    device::serve_if_worker();
    let program = std::env::args_os().next()?;
    let is_utility = stand_ins::ALIASES
        .iter()
        .any(|alias| Path::new(&program).ends_with(alias));
    if is_utility { Some(main()) } else { None }
}

/// Runs a command that starts children and makes scratch folders, and leaves none of either behind.
fn conclude(command: impl FnOnce() -> Result<u8, Diagnostic>) -> ExitCode {
    let unsupervised = |cause| {
        Err(Diagnostic::new(format!(
            "cannot watch over the run's processes: {cause}"
        )))
    };
    let result = ending::supervise(command).unwrap_or_else(unsupervised);
    ExitCode::from(result.unwrap_or_else(|error| could_not_run(&error)))
}

fn could_not_run(error: &Diagnostic) -> u8 {
    terminal::print_error(error);
    COULD_NOT_RUN
}
