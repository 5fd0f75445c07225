//! Variables that nothing defines. The matcher fails on them, so they matter only where XFAIL would excuse that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::finding::{DeadCheck, DeadReason};
use super::prefix_lines::PrefixLines;
use crate::engines::matcher::{self, Options};
use crate::ground::diagnostic::Span;
use crate::ground::spelling::{distance, nearest};

/// A `{{regex}}`, which is passed over, or the start of a `[[block]]` up to the end of its variables.
static BLOCK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\{\{.*?\}\}|\[\[(#[^\]]*|\$?\w+(?:[:=]|\]\]))").expect("a valid pattern"));
/// A word in a block, with what comes straight before and after it.
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)([%@][#.]*)?(\$?\w+)\s*(==|[:=(])?").expect("a valid pattern"));

/// A use of a variable in a pattern.
struct VariableUse {
    name: String,
    start: usize,
    is_numeric: bool,
}

pub fn findings(source: &[u8], calls: &[Options]) -> Vec<DeadCheck> {
    // Many calls may share one line.
    let mut by_start = BTreeMap::new();
    let lines = PrefixLines::new(source, calls);
    for options in calls {
        if in_call(&lines.read_by(options), options).is_empty() {
            continue;
        }
        for finding in in_call(source, options) {
            by_start.insert(finding.span.start, finding);
        }
    }
    by_start.into_values().collect()
}

fn in_call(source: &[u8], options: &Options) -> Vec<DeadCheck> {
    let mut defined = given_names(options);
    let mut uses = Vec::new();
    for directive in matcher::scan(source, options).flatten() {
        if !directive.literal {
            read_pattern(source, directive.pattern, &mut defined, &mut uses);
        }
    }
    uses.retain(|used| !defined.contains(&used.name));
    uses.into_iter().map(|used| undefined(used, &defined)).collect()
}

/// The variables that `-D` or an axis defines.
fn given_names(options: &Options) -> BTreeSet<String> {
    let names = options
        .defines
        .iter()
        .flat_map(|definition| NAME.captures_iter(definition));
    let assigned = names.filter(|name| name.get(3).is_some());
    let defined = assigned.map(|name| name[2].to_str_lossy().into_owned());
    let constants = options.constants.iter().map(|(name, _)| name.clone());
    defined.chain(constants).collect()
}

fn read_pattern(source: &[u8], pattern: Span, defined: &mut BTreeSet<String>, uses: &mut Vec<VariableUse>) {
    let blocks = BLOCK.captures_iter(&source[pattern.clone()]);
    for block in blocks.filter_map(|found| found.get(1)) {
        for found in NAME.captures_iter(block.as_bytes()) {
            let name = found[2].to_str_lossy().into_owned();
            let is_format_or_pseudo = found.get(1).is_some();
            if is_format_or_pseudo || name.starts_with(|c: char| c.is_ascii_digit()) {
                continue;
            }
            match found.get(3).map(|sign| sign.as_bytes()) {
                Some(b"(") => {}
                Some(_) => {
                    defined.insert(name);
                }
                None => uses.push(VariableUse {
                    name,
                    start: pattern.start + block.start() + found.get_match().start(),
                    is_numeric: block.as_bytes().starts_with(b"#"),
                }),
            }
        }
    }
}

fn undefined(used: VariableUse, defined: &BTreeSet<String>) -> DeadCheck {
    let VariableUse {
        name,
        start,
        is_numeric,
    } = used;
    let correction = match nearest(&name, defined) {
        Some(similar) if distance(&name, similar) <= 2 => similar.clone(),
        _ if is_numeric => format!("{name}:"),
        _ => format!("{name}:.*"),
    };
    let span = start..start + name.len();
    DeadCheck::new(DeadReason::Undefined(name), span, correction)
}
