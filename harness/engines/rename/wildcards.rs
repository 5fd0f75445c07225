//! Writes wildcards and variables in place of the names of values. May depend on `places`, `variables` and the matcher.

use std::collections::{BTreeMap, HashSet};

use bstr::ByteSlice;

use super::places::NamedValue;
use super::variables::Namer;
use crate::engines::functions::names::is_name_byte;
use crate::engines::matcher::{Directive, Kind};
use crate::ground::diagnostic::{Span, Text};
use crate::ground::edit::{apply, line_end};
use crate::ground::llvm_names::LIT_KEYWORDS;

/// `users` has the prefixes of each call. `None` if a place would define the value for one, and use it for another.
pub fn rewritten(source: &[u8], values: &[&NamedValue], users: &[Vec<&str>]) -> Option<Vec<u8>> {
    let keywords = LIT_KEYWORDS.iter().map(|word| word.trim_end_matches(':'));
    let prefixes = users.iter().flatten().copied();
    let reserved: Vec<_> = prefixes.chain(keywords).map(str::to_owned).collect();
    let mut namer = Namer::new(&reserved);
    namer.avoid(&source.to_str_lossy());

    let mut edits = Vec::new();
    let mut labels_to_split = BTreeMap::new();
    for value in values {
        let roles = PlaceRoles::new(value, users)?;
        let needs_variable = !roles.followers.is_empty();
        let variable = needs_variable.then(|| namer.fresh(&value.written));
        let (start, end) = common_ends(value);
        // The line that opens a block has no `%`, which a wildcard needs.
        let is_block = value.places.keys().any(|&at| source[at] != b'%');
        let regex = format!("{start}[^ ,]*{end}").replace('.', r"\.").replace('$', r"\$");
        for (at, (span, directive)) in &value.places {
            let sigil = if is_block && source[*at] == b'%' { "%" } else { "" };
            let defines = roles.definers.contains(at);
            let text = match &variable {
                Some(name) if roles.followers.contains(at) => format!("{sigil}[[{name}]]"),
                Some(name) if defines && is_block => format!("{sigil}[[{name}:{regex}]]"),
                Some(name) if defines => format!("[[{name}=%{start}*{end}]]"),
                _ if is_block => format!("{sigil}{{{{{regex}}}}}"),
                _ => format!("[[%{start}*{end}]]"),
            };
            edits.push((span.clone(), text));
            if directive.kind == Kind::Label && needs_variable {
                labels_to_split.insert(directive.span.start, directive);
            }
        }
    }
    for label in labels_to_split.into_values() {
        edits.push(split_label(source, label)?);
    }
    Some(apply(source, edits))
}

/// The places of one value, by their starts.
#[derive(Default)]
struct PlaceRoles {
    /// The first place that a call sees in a positive check. It captures the name.
    definers: HashSet<usize>,
    /// The places that a call sees after that one.
    followers: HashSet<usize>,
}

impl PlaceRoles {
    /// `None` if a place has both roles.
    fn new(value: &NamedValue, users: &[Vec<&str>]) -> Option<Self> {
        let mut roles = Self::default();
        for prefixes in users {
            let mut is_defined = false;
            for (&start, (_, directive)) in &value.places {
                if !prefixes.contains(&&*directive.prefix) {
                    continue;
                }
                if is_defined {
                    roles.followers.insert(start);
                } else if !directive.kind.is_negative() {
                    roles.definers.insert(start);
                    is_defined = true;
                }
            }
        }
        roles.definers.is_disjoint(&roles.followers).then_some(roles)
    }
}

/// What all the names start with, and what they end with. The written one counts, as a cell elsewhere may have it.
fn common_ends(value: &NamedValue) -> (&str, &str) {
    let written = value.written.as_str();
    let is_plain = |name: &str| name.bytes().all(is_name_byte);
    if !is_plain(written) || !value.actual.iter().all(|name| is_plain(name)) {
        return ("", "");
    }
    let mut start = written;
    for name in &value.actual {
        while !name.starts_with(start) {
            start = &start[..start.len() - 1];
        }
    }
    let mut end = &written[start.len()..];
    for name in &value.actual {
        while !name[start.len()..].ends_with(end) {
            end = &end[1..];
        }
    }
    (start, end)
}

/// A label may have no variable, so this edit moves its parameters to a -SAME line.
fn split_label(source: &[u8], label: &Directive) -> Option<(Span, String)> {
    let pattern = &source[label.pattern.clone()];
    let function = pattern.find("@")?;
    let parenthesis = function + pattern[function..].find("(")?;
    let at = label.pattern.start + parenthesis + 1;
    let text = Text {
        name: "",
        bytes: source,
    };
    let comment_mark = source[text.line_at(at).start..label.span.start].to_str_lossy();
    let new_line = format!("{}{comment_mark}{}-SAME: ", line_end(source), label.prefix);
    Some((at..at, new_line))
}
