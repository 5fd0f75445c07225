//! One configuration that a test runs in.

use std::sync::{Arc, OnceLock};

use crate::config::Backend;
use crate::diagnostic::Diagnostic;
use crate::obstacle;
use crate::toolchain::Toolchain;

pub type Values = Vec<(String, String)>;

#[derive(Clone)]
pub struct Cell {
    /// Empty for the only cell of a RUN test.
    pub name: String,
    /// `None` for a RUN test.
    pub backend: Option<Arc<Backend>>,
    pub toolchain: Arc<Toolchain>,
    /// Each axis apart from `backend` and `llvm`, with its value.
    pub values: Values,
    /// The first probe that was broken when a condition asked it. No condition of the cell can be trusted after that.
    broken_probe: OnceLock<String>,
}

impl Cell {
    pub fn new(name: String, backend: Option<Arc<Backend>>, toolchain: Arc<Toolchain>, values: Values) -> Self {
        Self { name, backend, toolchain, values, broken_probe: OnceLock::new() }
    }

    /// For a file that is not planned, or cannot be.
    pub fn unnamed(toolchain: &Arc<Toolchain>) -> Self {
        Self::new(String::new(), None, Arc::clone(toolchain), Vec::new())
    }

    /// The answer for a condition to go on with. A broken one is remembered, and fails the cell.
    pub fn note<T: Default>(&self, answer: Result<T, String>) -> T {
        answer.unwrap_or_else(|cause| {
            self.broken_probe.get_or_init(|| cause);
            T::default()
        })
    }

    pub fn broken_probe(&self) -> Option<Diagnostic> {
        self.broken_probe.get().map(|cause| obstacle::broken(cause))
    }

    pub fn value(&self, axis: &str) -> Option<&str> {
        self.values.iter().find(|(name, _)| name == axis).map(|(_, value)| value.as_str())
    }

    /// Every axis with its value.
    pub fn coordinates(&self) -> Values {
        let backend = self.backend.iter().map(|backend| ("backend".to_owned(), backend.name.clone()));
        let llvm = self.toolchain.bindir.iter().map(|_| {
            let label = self.toolchain.label();
            let version = label.strip_prefix("llvm").filter(|version| version.parse::<u32>().is_ok());
            ("llvm".to_owned(), version.unwrap_or(label).to_owned())
        });
        backend.chain(llvm).chain(self.values.iter().cloned()).collect()
    }
}

/// Every way to pick one value of each axis.
pub fn product<'a>(axes: impl IntoIterator<Item = (&'a str, Vec<&'a String>)>) -> Vec<Values> {
    axes.into_iter().fold(vec![Values::new()], |partial, (axis, values)| {
        let extended =
            |start: &Values, value: &String| [start.as_slice(), &[(axis.to_owned(), value.clone())]].concat();
        partial.iter().flat_map(|start| values.iter().map(|value| extended(start, value))).collect()
    })
}
