//! One test of a plan, as data.

use std::sync::Arc;
use std::time::Duration;

use super::{Build, Cell, CellFeatures, Request};
use crate::engines::device::Api;
use crate::engines::inspect::Validator;
use crate::ground::diagnostic::Diagnostic;
use crate::ground::lack::Lack;
use crate::ground::test_name::TestName;
use crate::test_files::discover::TestFile;

#[derive(Clone)]
pub struct Case {
    pub name: TestName,
    pub cell: Arc<Cell>,
    pub stage: Stage,
    pub fate: Fate,
    /// The cases of the same file whose results it uses. A filter may have left some of them out of the run.
    pub needs: Vec<TestName>,
    /// What to install, for a cell that is skipped for want of it.
    pub lack: Option<Lack>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    /// A RUN test's script, or compiling, matching and inspecting a cell.
    Main,
    Validate,
    Emulate,
    Device,
    /// Across all cells of the file.
    Agree,
}

#[derive(Clone)]
pub enum Fate {
    Run(CaseJob),
    Skip(String),
    /// The test is malformed, or a tool or device that it needs is broken.
    Malformed(Box<Diagnostic>),
}

/// Work, with the terms on which it is judged.
#[derive(Clone)]
pub struct CaseJob {
    pub work: Work,
    /// XFAIL expects a command or a pattern to fail.
    pub expects_failure: bool,
    /// XFAIL names the step, and so expects a finding of it.
    pub expects_finding: bool,
    pub timeout: Option<Duration>,
    pub retries: u32,
}

#[derive(Clone)]
pub enum Work {
    /// Its commands name the scratch folder, so [`super::RunScript`] resolves them once that exists.
    Script,
    Check(CheckWork),
    Validate(ValidateWork),
    Emulate(EmulateWork),
    Device(DeviceWork),
    Agree(AgreeWork),
}

#[derive(Clone)]
pub struct AgreeWork {
    /// Copies of the cases whose results are compared, so that it can run those that a filter or a shard left out.
    pub sources: Vec<Case>,
    /// Those that an XFAIL covers. The others must still agree with each other.
    pub doubted: Vec<TestName>,
}

/// Compiling, matching and inspecting one cell.
#[derive(Clone)]
pub struct CheckWork {
    pub build: Arc<Build>,
    pub whole_matrix: WholeMatrix,
}

/// For a test with waivers, every cell that might need one. `None` if this machine cannot tell.
pub type WholeMatrix = Option<Arc<[Arc<Build>]>>;

#[derive(Clone)]
pub struct EmulateWork {
    pub build: Arc<Build>,
    pub whole_matrix: WholeMatrix,
    pub instruction_limit: u64,
}

#[derive(Clone)]
pub struct ValidateWork {
    pub build: Arc<Build>,
    pub validator: Validator,
}

#[derive(Clone)]
pub struct DeviceWork {
    pub build: Arc<Build>,
    pub api: Api,
    /// Why the step cannot run here, if it only goes into the bundle.
    pub bundle_only: Option<String>,
}

impl Case {
    pub(super) fn new(file: &TestFile, cell: &Arc<Cell>, stage: Stage, fate: Fate) -> Self {
        let name = TestName::new(&file.name, &cell.name, stage.name().unwrap_or_default());
        Self {
            name,
            cell: Arc::clone(cell),
            stage,
            fate,
            needs: Vec::new(),
            lack: None,
        }
    }

    /// The one case of a file that has no cell to name.
    pub(super) fn of_whole_file(file: &TestFile, cell: &Arc<Cell>, fate: Fate) -> Self {
        Self {
            name: TestName::of_file(&file.name),
            ..Self::new(file, cell, Stage::Main, fate)
        }
    }

    pub fn job(&self) -> Option<&CaseJob> {
        match &self.fate {
            Fate::Run(job) => Some(job),
            Fate::Skip(_) | Fate::Malformed(_) => None,
        }
    }

    /// The build whose script it plays, on a device or in the emulator.
    pub fn played_build(&self) -> Option<&Arc<Build>> {
        match &self.job()?.work {
            Work::Emulate(work) => Some(&work.build),
            Work::Device(work) => Some(&work.build),
            _ => None,
        }
    }

    pub fn is_skipped(&self) -> bool {
        matches!(self.fate, Fate::Skip(_))
    }

    pub fn is_malformed(&self) -> bool {
        matches!(self.fate, Fate::Malformed(_))
    }
}

impl AgreeWork {
    /// The sources that a bundle holds, or lacks.
    pub fn bundled_sources(&self) -> impl Iterator<Item = &Case> {
        let sources = self.sources.iter();
        sources.filter(|source| source.stage != Stage::Emulate && !source.is_skipped())
    }
}

impl Stage {
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Main => None,
            Self::Validate => Some("validate"),
            Self::Emulate => Some("emulate"),
            Self::Device => Some("device"),
            Self::Agree => Some("agree"),
        }
    }
}

impl Fate {
    pub(super) fn malformed(error: Diagnostic) -> Self {
        Self::Malformed(Box::new(error))
    }

    /// Call it after the conditions that decided this fate were evaluated.
    pub(super) fn unless_broken(self, cell: &Cell) -> Self {
        match cell.broken_probe() {
            Some(error) => Self::malformed(error),
            None => self,
        }
    }
}

impl CaseJob {
    pub(super) fn new(request: &Request, features: CellFeatures, stage: Stage, work: Work) -> Self {
        let subject = features.subject;
        let step = stage.name().unwrap_or("inspect");
        Self {
            work,
            expects_failure: stage == Stage::Main && features.expects_failure(),
            expects_finding: features.in_step(step).expects_failure(),
            timeout: request.timeout(subject.settings()),
            retries: subject.test.lit.retries.unwrap_or(subject.settings().retries),
        }
    }
}
