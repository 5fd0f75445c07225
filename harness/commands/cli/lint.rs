//! `warpcheck lint`: reads each test and reports its faults. Starts no compiler.
//!
//! May depend on `test_files` and the terminal.

use std::path::PathBuf;

use super::options::SharedOptions;
use super::targets::Targets;
use super::warnings;
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::process::quote_all;
use crate::ground::workers;
use crate::plan::Request;
use crate::report::terminal;
use crate::test_files::Subject;
use crate::test_files::discover::{self, Scrutiny, TestFile};
use crate::test_files::lint::{self, Survey};
use crate::test_files::parse::{self, Test};

#[derive(clap::Args)]
pub struct LintCommand {
    /// Test files, folders and names of tests [default: the working folder]
    paths: Vec<PathBuf>,
    /// A value for `${NAME}` in warpcheck.toml; repeatable
    #[arg(short = 'D', long, value_name = "NAME=VALUE")]
    param: Vec<String>,
    /// The toolchains whose cells a test's name may have; repeatable
    #[arg(
        long,
        value_name = "VERSION|[LABEL=]BINDIR",
        env = "WARPCHECK_LLVM",
        value_delimiter = ','
    )]
    llvm: Vec<String>,
}

impl LintCommand {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let options = SharedOptions {
            param: self.param,
            ..SharedOptions::default()
        };
        let request = options.resolve()?;
        let targets = Targets::new(&self.paths)?;
        let files = test_files(targets.paths.clone(), &options, Scrutiny::Thorough)?;
        // A name stands for its whole file here, and must still be a test's. Only that needs the toolchains.
        if targets.has_names() {
            let with_toolchains = SharedOptions {
                llvm: self.llvm,
                ..options
            };
            targets.names(&with_toolchains.resolve()?, &files)?;
        }
        let total = files.len();
        let coloured = terminal::is_coloured(&std::io::stdout());
        let mut faults = workers::map(files, workers::count(None), |file| {
            let faults = faults_in(&request, &file).unwrap_or_else(|error| vec![error]);
            Vec::from_iter(faults.into_iter().map(|fault| file.with_openable_paths(fault)))
        });
        faults.retain(|faults| !faults.is_empty());
        let messages: String = faults
            .iter()
            .flatten()
            .map(|fault| fault.render(coloured) + "\n\n")
            .collect();
        let summary = match faults.iter().map(Vec::len).sum() {
            0 => format!("no faults in {}", counted(total, "file")),
            count => format!(
                "{} in {} of {}",
                counted(count, "fault"),
                faults.len(),
                counted(total, "file")
            ),
        };
        terminal::print(&format!("{messages}{summary}\n"));
        Ok(u8::from(!faults.is_empty()))
    }
}

/// The tests at `paths`, of which there must be one.
pub(super) fn test_files(
    mut paths: Vec<PathBuf>,
    options: &SharedOptions,
    scrutiny: Scrutiny,
) -> Result<Vec<TestFile>, Diagnostic> {
    if paths.is_empty() {
        paths.push(".".into());
    }
    let discovery = discover::discover(&paths)?;
    warnings::of_discovery(&discovery, options, scrutiny);
    if discovery.files.is_empty() {
        return Err(Diagnostic::new(format!("found no tests in {}", quote_all(&paths))));
    }
    Ok(discovery.files)
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn faults_in(request: &Request, file: &TestFile) -> Result<Vec<Diagnostic>, Diagnostic> {
    let bytes = parse::read(file)?;
    let source = Text {
        name: &file.name,
        bytes: &bytes,
    };
    let test = Test::parse(source, file)?;
    let subject = Subject::new(file, &test, &request.overrides);
    let mut faults = lint::malformed_checks(&subject, source);
    faults.extend(Survey::new(&subject, &bytes).diagnostics(source, &[], &faults.iter().collect::<Vec<_>>()));
    Ok(faults)
}
