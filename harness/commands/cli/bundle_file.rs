//! The file of `run --bundle`. Whatever becomes of the run, it never passes for more than it holds.
//!
//! May depend on `batch` and the bundle's format.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::batch::Batch;
use crate::engines::device::{Bundle, Missing};
use crate::ground::destination::Destination;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::files::unwritable;
use crate::ground::memo::lock;
use crate::ground::plural::counted;
use crate::ground::test_name::TestName;
use crate::plan::{Case, Stage, Work};
use crate::report::Run;

pub struct BundleFile {
    pub file: Destination,
    /// The steps that the bundle had or lacked before this run.
    earlier: Vec<String>,
}

impl BundleFile {
    /// Marks the bundle at `path` as stale, and keeps its steps. The run that is to replace it may fail in any way.
    pub fn supersede(path: &Path) -> Result<Self, Diagnostic> {
        let mut this = Self {
            file: Destination::new(path, Bundle::is_bundle)?,
            earlier: Vec::new(),
        };
        if this.file.is_stream {
            return Ok(this);
        }
        // One that cannot be read cannot be replayed either.
        let Ok(old) = Bundle::read(path) else { return Ok(this) };
        this.earlier.extend(old.steps.iter().map(|step| step.name.clone()));
        this.earlier
            .extend(old.agreements.iter().map(|agreement| agreement.name.clone()));
        this.earlier.extend(old.missing.iter().map(|step| step.name.clone()));
        if !old.is_stale {
            this.write(&Bundle { is_stale: true, ..old })?;
        }
        Ok(this)
    }

    /// For a command line that cannot be parsed, after which a script would go on to replay the old bundle.
    pub fn supersede_any_in(args: &[OsString]) {
        let is_run = args.get(1).is_some_and(|subcommand| subcommand == "run");
        if !is_run || args.iter().any(|arg| arg == "--list" || arg == "--show-tests") {
            return;
        }
        for pair in args.windows(2) {
            let path = match pair[1].as_bytes().strip_prefix(b"--bundle=") {
                Some(path) => std::ffi::OsStr::from_bytes(path),
                None if pair[0] == "--bundle" => &pair[1],
                None => continue,
            };
            let _ = Self::supersede(Path::new(path));
        }
    }

    /// Saves the steps of `batch`, and the names of those that it lacks. Returns what to say.
    pub fn save(&self, batch: &Batch, run: &Run, is_rerun: bool) -> Result<String, Diagnostic> {
        let Bundle {
            mut steps,
            mut agreements,
            ..
        } = std::mem::take(&mut *lock(&batch.runner.bundled));
        agreements.sort_by(|left, right| left.name.cmp(&right.name));
        steps.sort_by(|left, right| left.name.cmp(&right.name));
        let mut saved: HashSet<_> = steps.iter().map(|step| step.name.as_str()).collect();
        saved.extend(agreements.iter().map(|agreement| agreement.name.as_str()));
        let mut missing = Vec::new();
        for (case, record) in batch.schedule.plan.cases().zip(&run.records) {
            if belongs_in_bundle(case) && !saved.contains(case.name.as_str()) {
                missing.push(Missing {
                    name: case.name.to_string(),
                    reason: record.headline().to_owned(),
                });
            }
        }
        if is_rerun {
            // A step that was missing as a whole file or cell is covered by any of its parts.
            let planned: HashSet<_> = batch
                .schedule
                .plan
                .cases()
                .flat_map(|case| with_prefixes(&case.name))
                .collect();
            for name in self
                .earlier
                .iter()
                .filter(|name| !planned.contains(name.as_str()) && !saved.contains(name.as_str()))
            {
                missing.push(Missing {
                    name: name.clone(),
                    reason: "`--failed` left it out".into(),
                });
            }
        }
        let count = counted(steps.len(), "device step");
        let mut said = format!("saved {count} in {}", self.file.path.display());
        if !missing.is_empty() {
            said += &format!("; it lacks {}, which will fail its replay", missing.len());
        }
        self.write(&Bundle {
            steps,
            agreements,
            missing,
            is_stale: false,
        })?;
        Ok(said + "\n")
    }

    fn write(&self, bundle: &Bundle) -> Result<(), Diagnostic> {
        let bytes = bundle.to_bytes().map_err(|cause| unwritable(&self.file.path, &cause))?;
        self.file.write(&bytes)
    }
}

fn belongs_in_bundle(case: &Case) -> bool {
    if case.is_skipped() {
        return false;
    }
    if let Some(Work::Agree(work)) = case.job().map(|job| &job.work) {
        return work.bundled_sources().next().is_some();
    }
    match case.stage {
        Stage::Device | Stage::Agree => true,
        Stage::Validate | Stage::Emulate => false,
        // A malformed test or cell stands for the device steps that it would have had.
        Stage::Main => case.is_malformed(),
    }
}

/// The names of the file, the cell and the step.
fn with_prefixes(name: &TestName) -> [&str; 3] {
    [name.file(), name.without_step(), name.as_str()]
}
