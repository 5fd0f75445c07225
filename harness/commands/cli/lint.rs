//! `warpcheck lint`: reads each test and reports its faults. Starts no compiler, except under `--accept`.
//!
//! May depend on `accept`, `findings`, `test_files` and the terminal.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::findings::{self, Judgement};
use super::options::SharedOptions;
use super::targets::Targets;
use super::{accept, warnings};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::plural::counted;
use crate::ground::streams::print_to_stderr;
use crate::ground::workers;
use crate::plan::DeviceChoice;
use crate::report::terminal;
use crate::test_files::Overrides;
use crate::test_files::accepted::{self, AcceptedFile, AcceptedLine};
use crate::test_files::discover::{self, Scrutiny, TestFile};

#[derive(clap::Args)]
pub struct LintCommand {
    /// Test files, folders and names of tests [default: the working folder]
    paths: Vec<PathBuf>,
    /// A value for `${NAME}` in warpcheck.toml; repeatable
    #[arg(short = 'D', long, value_name = "NAME=VALUE")]
    param: Vec<String>,
    /// The toolchains for --accept, and whose cells a test's name may have; repeatable
    #[arg(
        long,
        value_name = "VERSION|[LABEL=]BINDIR",
        env = "WARPCHECK_LLVM",
        value_delimiter = ','
    )]
    llvm: Vec<String>,
    /// How many tests are read or run at once [default: one for each core]
    #[arg(short, long, value_name = "N", env = "WARPCHECK_JOBS")]
    jobs: Option<NonZeroUsize>,
    /// Run the tests, and record their dead checks in warpcheck.accepted, so that only new ones fail
    #[arg(long)]
    accept: bool,
    /// With --accept: run nothing, and record only what the tests' text shows
    #[arg(long, requires = "accept")]
    no_run: bool,
    /// With --accept: the program that the command NAME stands for; repeatable
    #[arg(long, value_name = "NAME=PATH", requires = "accept")]
    tool: Vec<String>,
    /// With --accept: run the cells with these values; repeatable
    #[arg(long, value_name = "NAME=V1,V2", requires = "accept")]
    axis: Vec<String>,
    /// With --accept: the time limit of each test; 0 for none [default: 300]
    #[arg(long, value_name = "SECONDS", requires = "accept")]
    timeout: Option<u64>,
}

struct LintReport {
    /// Those of each file in turn.
    faults: Vec<Vec<Diagnostic>>,
    /// What the last line says after the counts.
    remark: String,
}

impl LintCommand {
    pub fn main(mut self) -> Result<u8, Diagnostic> {
        if self.paths.is_empty() {
            self.paths.push(".".into());
        }
        let options = SharedOptions {
            param: self.param.clone(),
            ..SharedOptions::default()
        };
        let overrides = options.resolve()?.overrides;
        let targets = Targets::new(&self.paths)?;
        let files = targets.files_to_read(&options, Scrutiny::Thorough)?;
        // A name stands for its whole file here, and must still be a test's. Only that needs the toolchains.
        if targets.has_names() {
            targets.names(&self.options_of_a_run().resolve()?, &files)?;
        }
        let given = Vec::from_iter(targets.paths.iter().filter_map(|path| discover::absolute(path).ok()));
        let found = if self.accept {
            self.accept(&overrides, &files, &given)?
        } else {
            self.judge(&overrides, &files, &given)?
        };
        Ok(report(&files, found))
    }

    fn threads(&self) -> usize {
        workers::count(self.jobs.map(usize::from))
    }

    /// No dead check needs a device to show.
    fn options_of_a_run(&self) -> SharedOptions {
        SharedOptions {
            llvm: self.llvm.clone(),
            param: self.param.clone(),
            tool: self.tool.clone(),
            axis: self.axis.clone(),
            timeout: self.timeout,
            device: DeviceChoice::None,
            ..SharedOptions::default()
        }
    }

    fn accept(&self, overrides: &Overrides, files: &[TestFile], given: &[PathBuf]) -> Result<LintReport, Diagnostic> {
        let mut observed = HashMap::new();
        if !self.no_run {
            observed = accept::observe(self.options_of_a_run().resolve()?, files.to_vec(), self.threads())?;
        }
        let (faults, written) = accept::record(overrides, files, given, &observed, self.threads())?;
        terminal::print(&written);
        Ok(LintReport {
            faults,
            remark: String::new(),
        })
    }

    fn judge(&self, overrides: &Overrides, files: &[TestFile], given: &[PathBuf]) -> Result<LintReport, Diagnostic> {
        let judgements = workers::map(files.iter().collect(), self.threads(), |file| {
            findings::judge(overrides, file).unwrap_or_else(|error| Judgement {
                faults: vec![error],
                ..Judgement::default()
            })
        });
        let mut stale = Vec::new();
        let mut records = BTreeMap::new();
        for (file, judgement) in files.iter().zip(&judgements) {
            for line in &judgement.stale {
                stale.push(stale_entry(&file.openable_path(), line, "no longer has this dead line"));
            }
            if let Some(record) = AcceptedFile::above(&file.path)? {
                records.insert(record.folder.clone(), record);
            }
        }
        for record in records.values() {
            for name in findings::gone_tests(record, given) {
                let path = warnings::from_here(&record.folder.join(&name));
                for line in &record.tests[&name] {
                    stale.push(stale_entry(&path.to_string_lossy(), line, "is gone"));
                }
            }
        }
        for warning in &stale {
            print_to_stderr(&warnings::spell(warning));
        }
        let mut remark = String::new();
        let accepted = judgements.iter().map(|judgement| judgement.accepted).sum();
        if accepted > 0 {
            remark += &format!("; {}", counted(accepted, "accepted dead check"));
        }
        if !stale.is_empty() {
            remark += &format!("; {} stale, which `warpcheck lint --accept` drops", stale.len());
        }
        let faults = judgements.into_iter().map(|judgement| judgement.faults);
        Ok(LintReport {
            faults: faults.collect(),
            remark,
        })
    }
}

fn stale_entry(test: &str, line: &AcceptedLine, cause: &str) -> Diagnostic {
    let title = format!("an entry of {} is stale, as {test} {cause}", accepted::FILE_NAME);
    Diagnostic::new(title).note(&line.text)
}

/// Returns the exit status.
fn report(files: &[TestFile], LintReport { faults, remark }: LintReport) -> u8 {
    let coloured = terminal::is_coloured(&std::io::stdout());
    let faulty_files = faults.iter().filter(|faults| !faults.is_empty()).count();
    let mut messages = Vec::new();
    for (file, faults) in files.iter().zip(faults) {
        for fault in faults {
            messages.push(file.with_openable_paths(fault).render(coloured) + "\n\n");
        }
    }
    let total = counted(files.len(), "file");
    let summary = match messages.len() {
        0 => format!("no faults in {total}"),
        count => format!("{} in {faulty_files} of {total}", counted(count, "fault")),
    };
    terminal::print(&format!("{}{summary}{remark}\n", messages.concat()));
    u8::from(faulty_files > 0)
}
