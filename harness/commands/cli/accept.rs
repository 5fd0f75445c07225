//! `warpcheck lint --accept`: records the dead checks that the tests have now, in their text and when they run.
//!
//! May depend on `lint`'s findings, and on the layers up to `execute`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::findings::{self, Findings};
use super::warnings::from_here;
use crate::execute::{Code, Runner, Schedule};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::plural::counted;
use crate::ground::streams::print_to_stderr;
use crate::ground::workers;
use crate::plan::{Plan, Request, Selection, Stage};
use crate::test_files::Overrides;
use crate::test_files::accepted::{AcceptedFile, AcceptedLine};
use crate::test_files::discover::TestFile;
use crate::test_files::lint::TestLines;
use crate::test_files::parse;

/// What running one file showed.
#[derive(Default)]
pub struct Observed {
    dead: Vec<Diagnostic>,
    /// A cell was skipped or failed, and so may have dead checks that did not show.
    is_partial: bool,
}

/// Runs the tests with every dead check set aside. The result is by each test's path.
pub fn observe(
    mut request: Request,
    files: Vec<TestFile>,
    threads: usize,
) -> Result<HashMap<PathBuf, Observed>, Diagnostic> {
    request.overrides.counts_dead_checks = true;
    print_to_stderr(&format!(
        "running {}, as some dead checks show only then; --no-run leaves this out\n",
        counted(files.len(), "file")
    ));
    let total = files.len();
    let schedule = Schedule::new(Plan::new(&request, files, &Selection::default(), threads)?);
    let runner = Runner::new(request);
    let results = workers::map(schedule.order_for(threads), threads, |ticket| {
        let outcome = schedule.run(&runner, ticket);
        let can_show_any = matches!(schedule.case(ticket).stage, Stage::Main | Stage::Emulate);
        let has_ended = matches!(outcome.code, Code::Pass | Code::FlakyPass | Code::XFail);
        (ticket, outcome.tolerated, can_show_any && !has_ended)
    });
    let mut observed = HashMap::<_, Observed>::new();
    for (ticket, dead, is_partial) in results {
        let file = observed.entry(schedule.file(ticket).file.path.clone()).or_default();
        file.dead.extend(dead.into_iter().map(|failure| failure.diagnostic));
        file.is_partial |= is_partial;
    }
    let partial = total - observed.values().filter(|file| !file.is_partial).count();
    if partial > 0 {
        print_to_stderr(&format!(
            "note: a test failed or was skipped in {}, so a later run may show more dead checks there\n",
            counted(partial, "file")
        ));
    }
    Ok(observed)
}

/// Rewrites the entries of `files`, which were found at the absolute paths `given`. Returns the faults that cannot be
/// accepted, for each file, and a line on each file of entries.
pub fn record(
    overrides: &Overrides,
    files: &[TestFile],
    given: &[PathBuf],
    observed: &HashMap<PathBuf, Observed>,
    threads: usize,
) -> Result<(Vec<Vec<Diagnostic>>, String), Diagnostic> {
    let mut records = BTreeMap::new();
    let mut faults = Vec::new();
    let judged = workers::map(files.iter().collect(), threads, |file| {
        (file, entries_of(overrides, file, observed.get(&file.path)))
    });
    for (file, judgement) in judged {
        let existing = AcceptedFile::above(&file.path)?;
        let folder = existing.as_ref().map_or_else(|| home_of(file, given), |it| &it.folder);
        let record = records.entry(folder.to_owned()).or_insert_with(|| match &existing {
            Some(existing) => AcceptedFile::clone(existing),
            None => AcceptedFile::empty(folder),
        });
        match judgement {
            Ok((entries, malformed)) => {
                record.tests.insert(record.name_of(&file.path), entries);
                faults.push(malformed);
            }
            // Its entries stay, for when it can be read again.
            Err(error) => faults.push(vec![error]),
        }
    }
    let mut summary = String::new();
    for record in records.values_mut() {
        for name in findings::gone_tests(record, given) {
            record.tests.remove(&name);
        }
        if record.count() > 0 || record.path().exists() {
            record.write()?;
            let count = counted(record.count(), "accepted dead check");
            summary += &format!("wrote {}, with {count}\n", from_here(&record.path()).display());
        }
    }
    if summary.is_empty() {
        summary += "no dead checks to accept\n";
    }
    Ok((faults, summary))
}

/// Also returns the faults that are no dead checks.
fn entries_of(
    overrides: &Overrides,
    file: &TestFile,
    observed: Option<&Observed>,
) -> Result<(Vec<AcceptedLine>, Vec<Diagnostic>), Diagnostic> {
    let bytes = parse::read(file)?;
    let source = Text {
        name: &file.name,
        bytes: &bytes,
    };
    let findings = Findings::new(overrides, file, source)?;
    let lines = TestLines::new(source);
    let shown = observed.iter().flat_map(|observed| &observed.dead);
    let found: HashSet<_> = shown.map(|message| lines.of(message)).collect();
    let existing = AcceptedFile::above(&file.path)?;
    let is_whole = observed.is_some_and(|observed| !observed.is_partial);
    let earlier = match &existing {
        Some(existing) if !is_whole => existing.lines_of(&file.path),
        _ => &[],
    };
    let entries = lines.entries(&findings.dead_lines(&lines), &found, earlier);
    Ok((entries, findings.malformed))
}

/// Where a first file of entries goes: to the top of the suite, or else of what was asked for.
fn home_of<'a>(file: &'a TestFile, given: &[PathBuf]) -> &'a Path {
    if let Some(root) = &file.settings.root {
        return root;
    }
    let is_given = |folder: &&Path| given.iter().any(|path| path == folder);
    let outermost = file.folder().ancestors().filter(is_given).last();
    outermost.unwrap_or(file.folder())
}
