//! Follows the names of values and blocks through MLIR, where sibling regions use the same names for different things.
//! May depend on `mlir`.

use std::collections::HashMap;

use super::mlir::{MlirOperation, REGION_INDENT, depth, opens_region};

/// The names that hold at one line, each with what its reader keeps about it.
pub struct RegionNames<'a, T> {
    /// A block is known by its region's depth too, as an inner region starts again from `^bb0`.
    visible: HashMap<(&'a [u8], Option<usize>), T>,
    /// For each depth, the names that end with the region there.
    by_depth: Vec<Vec<(&'a [u8], Option<usize>)>>,
    depth: usize,
    results_end: usize,
    opens_region: bool,
}

impl<'a, T> RegionNames<'a, T> {
    pub fn new() -> Self {
        Self {
            visible: HashMap::new(),
            by_depth: Vec::new(),
            depth: 0,
            results_end: 0,
            opens_region: false,
        }
    }

    /// Moves on to `line`, which has its indent, and forgets the names of the regions that have ended.
    pub fn enter(&mut self, line: &[u8]) {
        self.depth = depth(line);
        self.results_end = MlirOperation::read(line).map_or(0, |operation| operation.results_end);
        self.opens_region = opens_region(line);
        let kept = self.by_depth.len().min(self.depth + 1);
        for key in self.by_depth.drain(kept..).flatten() {
            self.visible.remove(&key);
        }
    }

    /// `name` has its `%` or `^`.
    pub fn get(&self, name: &'a [u8]) -> Option<&T> {
        self.visible.get(&self.key(name))
    }

    pub fn is_result(&self, column: usize) -> bool {
        column < self.results_end
    }

    /// For a name that is new at this `column`. Before a region, all but the results are that region's arguments.
    pub fn insert(&mut self, name: &'a [u8], column: usize, value: T) {
        let is_argument = self.opens_region && !self.is_result(column);
        let depth = self.depth + if is_argument { REGION_INDENT } else { 0 };
        if self.by_depth.len() <= depth {
            self.by_depth.resize_with(depth + 1, Vec::new);
        }
        let key = self.key(name);
        self.by_depth[depth].push(key);
        self.visible.insert(key, value);
    }

    fn key(&self, name: &'a [u8]) -> (&'a [u8], Option<usize>) {
        (name, name.starts_with(b"^").then_some(self.depth))
    }
}
