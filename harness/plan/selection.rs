//! Which of the planned cases are to run, judged by their names alone.

use std::collections::HashSet;

use regex::Regex;

use crate::ground::test_name::{SEPARATOR, TestName};

/// How the name ends of the test that needs all the usual cells of its file.
const ACROSS_CELLS: &str = "::agree";

#[derive(Default)]
pub struct Selection {
    pub filter: Option<Regex>,
    pub filter_out: Option<Regex>,
    /// Only the cases of these names. A file's own name stands for all of its cases.
    pub names: Option<HashSet<String>>,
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
            names: Some(HashSet::from([name.to_owned()])),
            ..Self::default()
        }
    }

    pub fn keeps_all(&self) -> bool {
        self.filter.is_none() && self.filter_out.is_none() && self.names.is_none() && self.shard.is_none()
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
        match &self.names {
            Some(names) => names.iter().any(|name| TestName::parse(name).file() == file),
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

    /// The cells of `file` that are asked for by name, as one name with the parts of all. `None` for the usual cells.
    pub(super) fn only_cells(&self, file: &str) -> Option<String> {
        let names = self.names.as_ref()?;
        if names.contains(file) {
            return None;
        }
        let mut cells = Vec::new();
        for name in names {
            let Some(ending) = name.strip_prefix(file).filter(|rest| rest.starts_with(SEPARATOR)) else {
                continue;
            };
            if ending == ACROSS_CELLS {
                return None;
            }
            cells.push(TestName::parse(ending).cell().to_owned());
        }
        if cells.is_empty() {
            return None;
        }
        Some(cells.join("-"))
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
