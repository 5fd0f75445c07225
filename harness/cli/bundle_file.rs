//! The file of `run --bundle`. Whatever becomes of the run, it never passes for more than it holds.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::batch::Batch;
use crate::destination::Destination;
use crate::device::{Bundle, Missing};
use crate::diagnostic::Diagnostic;
use crate::files::unwritable;
use crate::memo::lock;
use crate::plan::{Case, Fate, Stage};
use crate::report::Run;

pub struct BundleFile(pub Destination);

impl BundleFile {
    /// Marks the bundle at `path` as stale, and keeps its steps. The run that is to replace it may fail in any way.
    pub fn supersede(path: &Path) -> Result<Self, Diagnostic> {
        let file = Self(Destination::new(path, Bundle::is_bundle)?);
        // One that cannot be read cannot be replayed either.
        if !file.0.is_stream
            && let Ok(old) = Bundle::read(path)
            && !old.is_stale
        {
            file.write(&Bundle { is_stale: true, ..old })?;
        }
        Ok(file)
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
    pub fn save(&self, batch: &Batch, run: &Run) -> Result<String, Diagnostic> {
        let mut steps = std::mem::take(&mut *lock(&batch.runner.bundled));
        steps.sort_by(|left, right| left.name.cmp(&right.name));
        let saved: HashSet<_> = steps.iter().map(|step| &step.name).collect();
        let mut missing = Vec::new();
        for (case, record) in batch.schedule.plan.cases().zip(&run.records) {
            if belongs_in_bundle(case) && !saved.contains(&case.name) {
                missing.push(Missing { name: case.name.clone(), reason: record.headline().to_owned() });
            }
        }
        let mut said = format!("saved {} device steps in {}", steps.len(), self.0.path.display());
        if !missing.is_empty() {
            said += &format!("; it lacks {}, which will fail its replay", missing.len());
        }
        self.write(&Bundle { steps, missing, is_stale: false })?;
        Ok(said + "\n")
    }

    fn write(&self, bundle: &Bundle) -> Result<(), Diagnostic> {
        let bytes = bundle.to_bytes().map_err(|cause| unwritable(&self.0.path, &cause))?;
        self.0.write(&bytes)
    }
}

fn belongs_in_bundle(case: &Case) -> bool {
    match (case.stage, &case.fate) {
        (_, Fate::Skip(_)) | (Stage::Validate, _) => false,
        (Stage::Device, _) => true,
        // A malformed test or cell stands for the device steps that it would have had.
        (Stage::Main, fate) => matches!(fate, Fate::Malformed(_)),
    }
}
