//! `warpcheck repro`.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::batch::Batch;
use super::last_failures::LastFailures;
use super::options::Options;
use crate::commands::repro::{self, KeptFolder, TestFolder};
use crate::execute::{Code, MODULE_FILE};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::process::quote;
use crate::ground::test_name::TestName;
use crate::plan::{Plan, Selection, Work};
use crate::report::{self, terminal};
use crate::test_files::config;
use crate::test_files::discover;

/// How far below the working folder to look for the suite that a name belongs to.
const SUITE_DEPTH: usize = 4;

#[derive(clap::Args)]
pub struct Repro {
    /// A test's name, as any report prints it
    #[arg(required = true)]
    name: Vec<String>,
    /// The folder that the name starts from [default: wherever the test is found]
    #[arg(long = "in", value_name = "FOLDER")]
    root: Option<PathBuf>,
    /// Where to keep the files [default: warpcheck-repro/NAME]
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Shrink the IR of a compiler crash or a validator's refusal with llvm-reduce
    #[arg(long)]
    reduce: bool,
    #[command(flatten)]
    options: Options,
}

impl Repro {
    pub fn main(self) -> Result<u8, Diagnostic> {
        let last = LastFailures::load();
        let (name, path) = self.locate(&last)?;
        let options = if last.tests.contains_key(&name) {
            self.options.clone().or(&last.options)
        } else {
            self.options.clone()
        };
        let request = Options {
            no_fork: true,
            ..options.clone()
        }
        .resolve()?;
        let find = || -> Result<Vec<_>, Diagnostic> {
            let mut files = discover::discover(std::slice::from_ref(&path))?.files;
            files
                .iter_mut()
                .for_each(|file| TestName::parse(&name).file().clone_into(&mut file.name));
            Ok(files)
        };
        let plan = Plan::new(&request, find()?, &Selection::exactly(&name), 1)?;
        if plan.matched != 1 {
            let all = Plan::new(&request, find()?, &Selection::default(), 1)?;
            let title = if plan.matched == 0 {
                "there is no test"
            } else {
                "name one cell of"
            };
            return Err(
                Diagnostic::new(format!("{title} {name}")).suggest(&name, all.cases().map(|case| case.name.as_str()))
            );
        }
        self.options.check_tools(&last.options.tool, &request, &plan)?;
        let shown = self
            .keep
            .clone()
            .unwrap_or_else(|| Path::new("warpcheck-repro").join(repro::folder_name(&TestName::parse(&name))));
        let kept = KeptFolder::open(&shown, [path.as_path()].into_iter())?;
        let folder = TestFolder::new(&kept, kept.root.clone());
        let batch = Batch::new(options, request, plan);
        let ticket = batch.schedule.order()[0];
        let (record, steps) = batch.run_keeping(ticket, &folder);
        let record = report::Record { repro: None, ..record };
        let setup: String = batch.setup().into_iter().map(|line| line + "\n").collect();
        terminal::print(&format!(
            "{setup}{}: {name}\n{}",
            record.code().name(),
            record.text(terminal::is_coloured(&std::io::stdout()))
        ));
        let case = batch.schedule.case(ticket);
        let status = if record.code() == Code::Unsupported {
            Err(report::nothing_ran(record.headline()))
        } else {
            Ok(record.code().is_failure().into())
        };
        if !folder.path.join(repro::SCRIPT).exists() {
            return status;
        }
        let script = quote(shown.join(repro::SCRIPT));
        terminal::print(&format!(
            "kept every input and output in {}\nto run the commands without warpcheck:\n    {script}\n",
            quote(&shown)
        ));
        if self.reduce {
            let programs = &case.cell.programs;
            let validator = match (case.job().map(|job| &job.work), steps.last()) {
                (Some(Work::Validate(work)), Some(last)) if record.code() != Code::Pass => work
                    .validator
                    .command(&last.stdout, MODULE_FILE.as_ref(), &programs.tools())
                    .ok(),
                _ => None,
            };
            let reduced = repro::reduce::reduce(&folder, programs, &steps, validator)?;
            let lines = std::fs::read(&reduced).map_or(0, |ir| memchr::memchr_iter(b'\n', &ir).count());
            terminal::print(&format!(
                "reduced the IR to {lines} lines in {}\n",
                quote(shown.join(reduced.file_name().unwrap_or_default()))
            ));
        }
        status
    }

    /// The test's name and its file. Reports put a code or a test binary's name first, so leading words may be dropped.
    fn locate(&self, last: &LastFailures) -> Result<(String, PathBuf), Diagnostic> {
        let given = self.name.join(" ");
        let tails: Vec<_> = [given.as_str()]
            .into_iter()
            .chain(given.match_indices(' ').map(|(at, _)| &given[at + 1..]))
            .collect();
        let in_root = |root: PathBuf| {
            let mut files = tails
                .iter()
                .map(|name| (name.to_string(), root.join(TestName::parse(name).file())));
            files.find(|(_, file)| file.is_file())
        };
        let found = match &self.root {
            Some(root) => in_root(root.clone()),
            None => {
                let here = discover::working_folder()?;
                let is_searched = |entry: &walkdir::DirEntry| {
                    entry.file_type().is_dir() && !entry.path().join("CACHEDIR.TAG").exists()
                };
                let below = WalkDir::new(&here)
                    .max_depth(SUITE_DEPTH)
                    .sort_by_file_name()
                    .into_iter()
                    .filter_entry(is_searched);
                let suites = here
                    .ancestors()
                    .map(Path::to_owned)
                    .chain(below.flatten().map(walkdir::DirEntry::into_path));
                let failed = tails.iter().find_map(|name| {
                    Some((
                        name.to_string(),
                        last.tests.get(*name).filter(|it| it.exists())?.clone(),
                    ))
                });
                failed.or_else(|| {
                    [here.clone()]
                        .into_iter()
                        .chain(suites.filter(|it| it.join(config::FILE_NAME).exists()))
                        .find_map(in_root)
                })
            }
        };
        found.ok_or_else(|| {
            let error =
                Diagnostic::new(format!("found no file for the test {given}")).suggest(&given, last.tests.keys());
            error.help("give the folder that the name starts from with `--in FOLDER`")
        })
    }
}
