//! Variables that nothing defines. The matcher fails on them, so they matter only where XFAIL would excuse that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::finding::{Fault, Finding};
use crate::engines::matcher::{self, Options};
use crate::ground::spelling::{distance, nearest};

/// A `{{regex}}`, which is passed over, or the start of a `[[block]]` up to the end of its variables.
static BLOCK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\{\{.*?\}\}|\[\[(#[^\]]*|\$?\w+(?:[:=]|\]\]))").expect("a valid pattern"));
/// A word in a block, with what comes straight before and after it.
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)([%@][#.]*)?(\$?\w+)\s*(==|[:=(])?").expect("a valid pattern"));

pub fn findings(source: &[u8], calls: &[Options]) -> Vec<Finding> {
    let mut findings = BTreeMap::new();
    for options in calls {
        let given = options
            .defines
            .iter()
            .flat_map(|definition| NAME.captures_iter(definition));
        let mut defined: BTreeSet<_> = given
            .filter(|name| name.get(3).is_some())
            .map(|name| name[2].to_str_lossy().into_owned())
            .collect();
        let mut uses = Vec::new();
        for directive in matcher::scan(source, options)
            .flatten()
            .filter(|directive| !directive.literal)
        {
            for block in BLOCK
                .captures_iter(&source[directive.pattern.clone()])
                .filter_map(|found| found.get(1))
            {
                for found in NAME
                    .captures_iter(block.as_bytes())
                    .filter(|found| found.get(1).is_none())
                {
                    let (name, start) = (found[2].to_str_lossy().into_owned(), found.get_match().start());
                    match found.get(3).map(|sign| sign.as_bytes()) {
                        _ if name.starts_with(|c: char| c.is_ascii_digit()) => {}
                        Some(b"(") => {}
                        Some(_) => drop(defined.insert(name)),
                        None => uses.push((
                            name,
                            directive.pattern.start + block.start() + start,
                            block.as_bytes()[0],
                        )),
                    }
                }
            }
        }
        for (name, start, opening) in uses.into_iter().filter(|(name, ..)| !defined.contains(name)) {
            let similar = nearest(&name, &defined)
                .filter(|other| distance(&name, other) <= 2)
                .cloned();
            let correction = similar.unwrap_or_else(|| format!("{name}:{}", if opening == b'#' { "" } else { ".*" }));
            findings.insert(
                start,
                Finding::new(Fault::Undefined(name.clone()), start..start + name.len(), correction),
            );
        }
    }
    findings.into_values().collect()
}
