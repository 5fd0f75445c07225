//! Finds the changes that leave a function with the same instructions: lines that moved, and lines that use other
//! values. May depend on `respelling`.

use std::collections::HashMap;

use similar::{Algorithm, DiffTag};

use crate::engines::respelling::NamePairs;

/// A line of checks, in the form in which it is compared.
pub struct WiredLine<'a> {
    /// The same for two lines that differ only in spelling and in their variables.
    pub shape: String,
    pub variables: Vec<&'a str>,
    /// A signature or a label is there only to tie down its variables.
    pub is_instruction: bool,
}

/// The shapes of the lines that changed.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rewiring {
    pub with_other_values: Vec<String>,
    pub moved: Vec<String>,
}

impl Rewiring {
    pub fn between(old: &[WiredLine], new: &[WiredLine]) -> Self {
        let mut rewiring = Self::default();
        let mut pairs = NamePairs::default();
        let mut removed = Vec::new();
        let mut added = Vec::new();
        for step in similar::capture_diff_slices(Algorithm::Myers, &shapes(old), &shapes(new)) {
            let (tag, in_old, in_new) = step.as_tag_tuple();
            if tag != DiffTag::Equal {
                removed.extend(&old[in_old]);
                added.extend(&new[in_new]);
                continue;
            }
            for (before, after) in old[in_old].iter().zip(&new[in_new]) {
                if !pairs.accept(&before.variables, &after.variables) {
                    rewiring.with_other_values.push(after.shape.clone());
                }
            }
        }
        let mut vacated = HashMap::<&str, usize>::new();
        for line in removed {
            *vacated.entry(&line.shape).or_default() += 1;
        }
        for line in added.into_iter().filter(|line| line.is_instruction) {
            if let Some(count @ 1..) = vacated.get_mut(line.shape.as_str()) {
                *count -= 1;
                rewiring.moved.push(line.shape.clone());
            }
        }
        rewiring
    }
}

fn shapes<'a>(lines: &'a [WiredLine]) -> Vec<&'a str> {
    lines.iter().map(|line| line.shape.as_str()).collect()
}
