//! The tools that a run has met, of which only the last few stay loaded.

use std::collections::{HashMap, VecDeque};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use super::Tool;
use super::libraries::Identity;
use crate::ground::process::Environment;

const MOST_LOADED: usize = 12;
/// Starting a server costs about two spawns, so the first commands of a tool are spawned.
const SPAWNED_FIRST: usize = 2;
/// In a run of so many tests, a tool that is used once is likely to be used again.
const MANY_TESTS: usize = 64;
/// More than at first, or a run that takes turns with too many tools would do little but load them.
const SPAWNED_AFTER_UNLOADING: usize = 16;

/// A program's file as it is now, with the name and the environment that it is loaded with.
pub type ToolKey = (PathBuf, Identity, OsString, Arc<Environment>);

#[derive(Default)]
pub struct Shelf {
    tools: HashMap<ToolKey, Arc<Tool>>,
    /// The one that was used longest ago comes first.
    loaded: VecDeque<ToolKey>,
    pub expected_tests: usize,
}

impl Shelf {
    pub fn get(&mut self, key: &ToolKey) -> Arc<Tool> {
        let spawned_first = if self.expected_tests < MANY_TESTS {
            SPAWNED_FIRST
        } else {
            0
        };
        let tool = self.tools.entry(key.clone());
        Arc::clone(tool.or_insert_with(|| Tool::new(spawned_first)))
    }

    /// Notes the use of a loaded tool, and returns the one that must make room. That ends with its last command.
    pub fn keep_loaded(&mut self, key: ToolKey) -> Option<Arc<Tool>> {
        self.loaded.retain(|other| *other != key);
        self.loaded.push_back(key);
        if self.loaded.len() <= MOST_LOADED {
            return None;
        }
        let oldest = self.loaded.pop_front()?;
        self.tools.insert(oldest, Tool::new(SPAWNED_AFTER_UNLOADING))
    }

    pub fn forget(&mut self, key: &ToolKey) {
        self.loaded.retain(|other| other != key);
        self.tools.remove(key);
    }
}
