//! Which of the planned cases are to run, judged by their names alone.

use std::collections::BTreeSet;

use regex::Regex;

use super::Stage;
use crate::ground::test_name::{SEPARATOR, TestName};

#[derive(Default)]
pub struct Selection {
    pub filter: Option<Regex>,
    pub filter_out: Option<Regex>,
    /// Only the cases of these names. A file's own name stands for all of its cases.
    pub names: Option<BTreeSet<String>>,
    pub shard: Option<Shard>,
}

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
}

impl Selection {
    pub fn exactly(name: &str) -> Self {
        Self {
            names: Some(BTreeSet::from([name.to_owned()])),
            ..Self::default()
        }
    }

    pub fn keeps_all(&self) -> bool {
        self.names.is_none() && !self.has_filters()
    }

    /// Whether anything but `names` leaves cases out.
    pub fn has_filters(&self) -> bool {
        self.filter.is_some() || self.filter_out.is_some() || self.shard.is_some()
    }

    pub(super) fn matches(&self, name: &TestName) -> bool {
        if self
            .filter
            .as_ref()
            .is_some_and(|filter| !filter.is_match(name.as_str()))
        {
            return false;
        }
        if self.leaves_out(name.as_str()) {
            return false;
        }
        match &self.names {
            Some(names) => names.contains(name.as_str()) || names.contains(name.file()),
            None => true,
        }
    }

    fn leaves_out(&self, name: &str) -> bool {
        self.filter_out.as_ref().is_some_and(|filter| filter.is_match(name))
    }

    /// Whether a file that has no cells to name could have had one that is asked for.
    pub(super) fn may_match(&self, file: &str, hides_cells: bool) -> bool {
        if self.leaves_out(file) {
            return false;
        }
        match self.names_in(file) {
            Some(mut names) => names.next().is_some(),
            None => hides_cells,
        }
    }

    /// The later steps of a cell go with it, so that no shard compiles it again.
    pub(super) fn is_in_shard(&self, name: &TestName) -> bool {
        let Some(shard) = self.shard else { return true };
        // A checksum is the same on every machine and in every release. It is linear in the name, so its bits are mixed.
        let checksum = u64::from(crc32fast::hash(name.without_step().as_bytes()));
        let mixed = (checksum.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
        mixed % shard.count + 1 == shard.index
    }

    /// The parts of the names of those cells of `file` that are asked for by name. `None` for the usual cells.
    pub(super) fn parts_of_cells(&self, file: &str) -> Option<Vec<String>> {
        let mut parts = Vec::new();
        for name in self.names_in(file)? {
            if name.cell().is_empty() || Some(name.cell()) == Stage::Agree.name() {
                return None;
            }
            parts.extend(name.cell().split('-').map(str::to_owned));
        }
        if parts.is_empty() {
            return None;
        }
        Some(parts)
    }

    /// The names that are asked for in `file`, with its own name left off. `None` unless the run is by names.
    fn names_in(&self, file: &str) -> Option<impl Iterator<Item = TestName>> {
        let names = self.names.as_ref()?;
        let first_cell = format!("{file}{SEPARATOR}");
        let cells = names
            .range(first_cell.clone()..)
            .take_while(move |name| name.starts_with(&first_cell));
        let of_file = names.get(file).into_iter().chain(cells);
        Some(of_file.map(move |name| TestName::parse(&name[file.len()..])))
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("a shard reads K/N, with K from 1 to N".into()),
        }
    }
}
