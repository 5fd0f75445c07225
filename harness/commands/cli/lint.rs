//! `warpcheck lint`.

use std::path::PathBuf;

use super::options::Options;
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::workers;
use crate::plan::Request;
use crate::report::terminal;
use crate::test_files::Subject;
use crate::test_files::discover::{self, TestFile};
use crate::test_files::lint::{self, Survey};
use crate::test_files::parse::{self, Test};

#[derive(clap::Args)]
pub struct Lint {
    /// Test files and folders [default: the working folder]
    paths: Vec<PathBuf>,
    /// A value for `${NAME}` in warpcheck.toml; repeatable
    #[arg(short = 'D', long, value_name = "NAME=VALUE")]
    param: Vec<String>,
}

impl Lint {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let request = Options {
            param: self.param,
            ..Options::default()
        }
        .resolve()?;
        let files = test_files(self.paths)?;
        let (total, coloured) = (files.len(), terminal::is_coloured(&std::io::stdout()));
        let mut faults = workers::map(files, workers::count(None), |file| {
            faults_in(&request, &file).unwrap_or_else(|error| vec![error])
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
pub(super) fn test_files(mut paths: Vec<PathBuf>) -> Result<Vec<TestFile>, Diagnostic> {
    if paths.is_empty() {
        paths.push(".".into());
    }
    let none = || {
        Diagnostic::new(format!(
            "found no tests in {}",
            crate::ground::process::quote_all(&paths)
        ))
    };
    Some(discover::discover(&paths)?.files)
        .filter(|files| !files.is_empty())
        .ok_or_else(none)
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
    let test = Test::parse(source, &file.settings)?;
    let subject = Subject::new(file, &test, &request.overrides);
    let mut faults = lint::malformed_checks(&subject, source);
    faults.extend(Survey::new(&subject, &bytes).diagnostics(source, &[], &faults.iter().collect::<Vec<_>>()));
    Ok(faults)
}
