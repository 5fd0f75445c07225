//! Which of the planned cases are to run, judged by their names alone.

use std::collections::HashSet;

use regex::Regex;

use super::Case;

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
        Self { names: Some(HashSet::from([name.to_owned()])), ..Self::default() }
    }

    pub fn keeps_all(&self) -> bool {
        self.filter.is_none() && self.filter_out.is_none() && self.names.is_none() && self.shard.is_none()
    }

    pub(super) fn matches(&self, file: &str, name: &str) -> bool {
        self.filter.as_ref().is_none_or(|filter| filter.is_match(name))
            && !self.filter_out.as_ref().is_some_and(|filter| filter.is_match(name))
            && self.names.as_ref().is_none_or(|names| names.contains(name) || names.contains(file))
    }

    /// Whether a malformed file, which has no cells, could have had one that is asked for.
    pub(super) fn may_match(&self, file: &str, hides_cells: bool) -> bool {
        let is_left_out = self.filter_out.as_ref().is_some_and(|filter| filter.is_match(file));
        let is_named = |names: &HashSet<String>| names.iter().any(|name| name.split("::").next() == Some(file));
        !is_left_out && self.names.as_ref().map_or(hides_cells, is_named)
    }

    /// The later steps of a cell go with it, so that no shard compiles it again.
    pub(super) fn is_in_shard(&self, case: &Case) -> bool {
        let cell = &case.name[..case.name.len() - case.stage.name().map_or(0, |step| step.len() + 2)];
        // A checksum is the same on every machine and in every release. Its bits are mixed, as it is linear in the name.
        let hash = (u64::from(crc32fast::hash(cell.as_bytes())).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
        self.shard.is_none_or(|shard| hash % shard.count + 1 == shard.index)
    }

    /// The cell of `file`, where a single case is asked for by name.
    pub(super) fn only_cell(&self, file: &str) -> Option<&str> {
        let name = self.names.as_ref().filter(|names| names.len() == 1)?.iter().next()?;
        name.strip_prefix(file)?.strip_prefix("::")?.split("::").next()
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("a shard reads K/N, with K from 1 to N".into()),
        }
    }
}
