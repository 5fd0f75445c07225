//! Repairs checks that fail on value names alone, with the tightest wildcards that keep the flow of values.
//!
//! `places` finds where the checks name each value, `identity` decides whether a new name stands for the same value,
//! and `wildcards` writes the repair. May depend on `matcher` and `functions`.

mod identity;
pub mod instruction;
mod places;
mod values;
pub mod variables;
mod wildcards;

use crate::engines::matcher::{Checks, Options};
use places::NamedValue;

/// With more renamed values than this, no search is made for those that could stay as written.
const MINIMISED_VALUES: usize = 16;

/// One call of the matcher, with the checks' options and the output.
pub type MatcherTrial<'a> = (&'a Options, &'a [u8]);

pub struct Repair {
    pub source: Vec<u8>,
    /// Each name as written, with one that it has where the checks failed.
    pub renamed: Vec<(String, String)>,
}

fn passes(source: &[u8], (options, output): MatcherTrial) -> bool {
    Checks::parse(source, options).is_ok_and(|checks| checks.run(output).passed())
}

/// `None` if more than names differ. `others` are the options of calls that cannot be tried here.
pub fn repair(source: &[u8], trials: &[MatcherTrial], others: &[Options]) -> Option<Repair> {
    let values = places::misnamed_values(source, trials)?;
    let tried = trials.iter().map(|(options, _)| *options);
    let users: Vec<_> = tried.chain(others).map(Options::check_prefixes).collect();
    let passing_source = |values: &[&NamedValue]| {
        let new = wildcards::rewritten(source, values, &users)?;
        trials.iter().all(|trial| passes(&new, *trial)).then_some(new)
    };
    let mut needed: Vec<_> = values.iter().collect();
    let mut best = passing_source(&needed)?;
    // FileCheck finds `%add` in `%add5`, so some values may pass under their written names. Leave those alone.
    if values.len() <= MINIMISED_VALUES {
        for index in (0..needed.len()).rev() {
            let mut fewer = needed.clone();
            fewer.remove(index);
            if let Some(smaller) = passing_source(&fewer) {
                needed = fewer;
                best = smaller;
            }
        }
    }
    let mut renamed = Vec::new();
    for value in needed {
        if let Some(actual) = &value.misnamed {
            renamed.push((format!("%{}", value.written), format!("%{actual}")));
        }
    }
    Some(Repair { source: best, renamed })
}

/// The first few, and the number of the rest.
pub fn listed(items: impl Iterator<Item = String>) -> String {
    const SHOWN: usize = 3;
    let items: Vec<_> = items.collect();
    if items.len() <= SHOWN {
        return items.join(", ");
    }
    format!("{} and {} more", items[..SHOWN].join(", "), items.len() - SHOWN)
}
