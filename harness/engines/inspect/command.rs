//! The `inspect` command. It also runs inside RUN lines, so it sees its process only through `Streams`.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::arguments::InspectArguments;
use super::elf::dependencies::LibrarySearch;
use super::survey::{FileSurvey, Surveyor};
use super::{KnownBad, Rules, Tools, load, report};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::streams::{Streams, is_stdin};

/// What the command takes from a `warpcheck.toml`.
#[derive(Clone, Copy)]
pub struct Configured<'a> {
    pub known_bad: &'a [KnownBad],
    pub ptxas: Option<&'a Path>,
}

fn fail(error: &Diagnostic, streams: &mut Streams) -> u8 {
    let _ = writeln!(streams.stderr, "{error}");
    2
}

/// Runs the command on `args`, which follow its name, and returns its exit status.
pub fn main(settings: Configured, args: &[OsString], streams: &mut Streams) -> u8 {
    let name = OsString::from("warpcheck inspect");
    let status = match InspectArguments::try_parse_from(std::iter::once(&name).chain(args)) {
        Ok(arguments) => inspect_all(&arguments, settings, streams),
        Err(error) if error.use_stderr() => {
            let _ = write!(streams.stderr, "{error}");
            2
        }
        Err(help) => {
            let _ = write!(streams.stdout, "{help}");
            0
        }
    };
    let _ = streams.stdout.flush();
    let _ = streams.stderr.flush();
    status
}

/// Returns the worst status of any file.
fn inspect_all(arguments: &InspectArguments, settings: Configured, streams: &mut Streams) -> u8 {
    let mut worst = None;
    for file in &arguments.files {
        let status = match inspect(file, arguments, settings, streams) {
            Ok(status) => status,
            Err(error) => fail(&error, streams),
        };
        worst = worst.max(Some(status));
    }
    worst.unwrap_or(2)
}

fn tools(settings: Configured, streams: &Streams) -> Tools {
    let ptxas = match settings.ptxas {
        Some(path) => Some(path.to_owned()),
        None => {
            let named = streams.variable("LLVM_PTXAS_EXECUTABLE");
            named.filter(|path| !path.is_empty()).map(PathBuf::from)
        }
    };
    Tools {
        search_path: streams.variable("PATH").unwrap_or_default(),
        ptxas,
        working_folder: Some(streams.folder.join(".")),
        searches_toolkit: true,
        deadline: streams.deadline,
        ..Tools::default()
    }
}

fn inspect(
    file: &Path,
    arguments: &InspectArguments,
    settings: Configured,
    streams: &mut Streams,
) -> Result<u8, Diagnostic> {
    let path = (!is_stdin(file)).then(|| streams.folder.join(file));
    let (name, loaded) = match &path {
        Some(path) => (file.to_string_lossy(), load::file(path)),
        None => ("<stdin>".into(), load::stream(&mut *streams.stdin)),
    };
    let failure = |cause: &dyn std::fmt::Display| Diagnostic::new(format!("{name}: {cause}"));
    let bytes = loaded.map_err(|error| failure(&error))?;
    let surveyor = Surveyor {
        file_name: &name,
        arguments,
        tools: &tools(settings, streams),
        rules: &rules(arguments, path.clone(), settings, streams),
    };
    let survey = surveyor.survey(&bytes, path.as_deref())?;

    let printed = print(&survey, arguments, streams.stdout);
    let _ = report::write_warnings(&survey, streams.stderr);
    if !arguments.json {
        let _ = report::write_findings(&survey, streams.stderr);
    }
    let _ = report::write_errors(&survey, streams.stderr);
    let _ = streams.stderr.flush();
    match printed {
        // A reader such as `head` may leave early, which changes no verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(failure(&format!("cannot write the report: {error}")))
        }
        _ if survey.has_error() => Ok(2),
        _ => Ok(u8::from(!survey.findings.is_empty())),
    }
}

fn print(survey: &FileSurvey, arguments: &InspectArguments, out: &mut dyn io::Write) -> io::Result<()> {
    if arguments.json {
        report::write_json(survey, out)?;
    } else if !arguments.quiet {
        report::write_listing(survey, out)?;
    }
    out.flush()
}

fn rules(arguments: &InspectArguments, file: Option<PathBuf>, settings: Configured, streams: &Streams) -> Rules {
    let mut library_path = arguments.library_path.clone();
    if let Some(inherited) = streams.variable("LD_LIBRARY_PATH")
        && !inherited.is_empty()
    {
        library_path.extend(std::env::split_paths(&inherited));
    }
    Rules {
        known_bad: settings.known_bad.to_vec(),
        never: arguments.never.clone(),
        // One module's export serves the whole file, so the survey checks these.
        exports: Vec::new(),
        allow_undefined: arguments.allow_undefined.clone(),
        not_linked: arguments.not_linked.clone(),
        libraries: LibrarySearch {
            file,
            library_path,
            folder: streams.folder.to_owned(),
        },
        is_final: arguments.is_final,
        deadline: streams.deadline,
    }
}
