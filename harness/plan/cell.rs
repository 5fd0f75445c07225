//! One configuration that a test runs in.

use std::sync::{Arc, OnceLock};

use super::Programs;
use crate::engines::toolchain::Toolchain;
use crate::ground::coordinates::{Values, value_of};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::obstacle;
use crate::test_files::config::Backend;
use crate::test_files::parse::cell_directives::CellDirectives;

pub struct Cell {
    /// Empty for the only cell of a RUN test.
    pub name: String,
    /// `None` for a RUN test.
    pub backend: Option<Arc<Backend>>,
    pub programs: Arc<Programs>,
    /// Each axis apart from `backend` and `llvm`, with its value.
    pub values: Values,
    /// What the keywords of a MATRIX test say here.
    pub directives: Arc<CellDirectives>,
    /// It stands for all cells of its file, so it has no place in the matrix.
    is_across_cells: bool,
    /// The first probe that was broken when a condition asked it. No condition of the cell can be trusted after that.
    broken_probe: OnceLock<String>,
}

impl Cell {
    pub(super) fn of_script(name: String, programs: Arc<Programs>, values: Values) -> Self {
        Self {
            name,
            backend: None,
            programs,
            values,
            directives: Arc::default(),
            is_across_cells: false,
            broken_probe: OnceLock::new(),
        }
    }

    pub(super) fn across_cells(programs: Arc<Programs>) -> Self {
        Self {
            is_across_cells: true,
            ..Self::of_script(String::new(), programs, Values::new())
        }
    }

    pub(super) fn of_matrix(
        name: String,
        backend: Arc<Backend>,
        programs: Arc<Programs>,
        values: Values,
        directives: Arc<CellDirectives>,
    ) -> Self {
        Self {
            name,
            backend: Some(backend),
            programs,
            values,
            directives,
            is_across_cells: false,
            broken_probe: OnceLock::new(),
        }
    }

    pub fn toolchain(&self) -> &Arc<Toolchain> {
        &self.programs.toolchain
    }

    pub fn llvm_version(&self) -> Option<u32> {
        if self.backend.as_ref().is_some_and(|backend| !backend.uses_llvm()) {
            return None;
        }
        self.toolchain().facts().major
    }

    /// The answer for a condition to go on with. A broken one is remembered, and fails the cell.
    pub(super) fn note<T: Default>(&self, answer: Result<T, String>) -> T {
        answer.unwrap_or_else(|cause| {
            self.broken_probe.get_or_init(|| cause);
            T::default()
        })
    }

    /// For an answer that rests on what the toolchain says of itself. Only the one on `PATH` gets this far broken.
    pub(super) fn note_broken_toolchain(&self) {
        if let Some(cause) = &self.toolchain().facts().broken {
            self.broken_probe.get_or_init(|| cause.clone());
        }
    }

    pub fn broken_probe(&self) -> Option<Diagnostic> {
        self.broken_probe.get().map(|cause| obstacle::broken(cause))
    }

    pub fn value(&self, axis: &str) -> Option<&str> {
        value_of(&self.values, axis)
    }

    /// Every axis with its value.
    pub fn coordinates(&self) -> Values {
        let mut coordinates = Values::new();
        if let Some(backend) = &self.backend {
            coordinates.push(("backend".to_owned(), backend.name.clone()));
        }
        if self.toolchain().bindir.is_some() && !self.is_across_cells {
            let label = self.toolchain().label();
            let value = match label.strip_prefix("llvm") {
                Some(version) if version.parse::<u32>().is_ok() => version,
                _ => label,
            };
            coordinates.push(("llvm".to_owned(), value.to_owned()));
        }
        coordinates.extend_from_slice(&self.values);
        coordinates
    }
}
