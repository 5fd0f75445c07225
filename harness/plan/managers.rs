//! Which pass managers a toolchain has.

use std::fmt;
use std::sync::Arc;

use super::{Cell, CellFeatures, Programs};
use crate::engines::toolchain::Toolchain;
use crate::ground::condition::Features;
use crate::test_files::Subject;

/// The tools that take a pass manager.
const TOOLS: [&str; 2] = ["clang", "opt"];

pub struct Managers {
    with_legacy: Vec<&'static str>,
    without_legacy: Vec<&'static str>,
}

impl Managers {
    /// `None` if the toolchain has neither tool, or a broken one. The cells that need it then say so.
    pub fn of(subject: Subject, toolchain: &Arc<Toolchain>) -> Option<Self> {
        let programs = Arc::new(Programs::for_matrix(&subject, toolchain));
        let cell = Cell::of_script(String::new(), programs, vec![("pm".into(), "legacy".into())]);
        let features = CellFeatures::new(subject, &cell);
        let mut tools = TOOLS.to_vec();
        tools.retain(|tool| cell.programs.find_on_system(tool).is_some());
        if tools.is_empty() {
            return None;
        }
        let (with_legacy, without_legacy) = tools
            .into_iter()
            .partition(|tool| features.has(&format!("{tool}-has-legacy")));
        if cell.broken_probe().is_some() {
            return None;
        }
        Some(Self {
            with_legacy,
            without_legacy,
        })
    }

    pub fn has_legacy(&self) -> bool {
        !self.with_legacy.is_empty()
    }
}

impl fmt::Display for Managers {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.with_legacy.first() {
            None => write!(formatter, "pass manager: new"),
            Some(_) if self.without_legacy.is_empty() => write!(formatter, "pass managers: legacy, new"),
            Some(tool) => write!(formatter, "pass managers: legacy ({tool} only), new"),
        }
    }
}
