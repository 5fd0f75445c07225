//! Puts each block of checks above the function that it is about, and changes no other byte.

use std::collections::{HashMap, VecDeque};

use bstr::ByteSlice;

use super::blocks::{Blessed, Block};
use crate::ground::edit::{apply, line_end};

/// Where a source has one of these, its code may depend on its line numbers, and so no line may move.
const LINE_SENSITIVE: [&str; 7] = [
    "__LINE__",
    "__builtin_LINE",
    "assert(",
    "source_location",
    "pragma omp",
    "-fsanitize",
    "split-file",
];

/// `source` with `settings` and `blocks` in place of `old`.
pub fn place(source: &[u8], marker: &str, old: &Blessed, settings: Option<String>, blocks: &[Block]) -> Vec<u8> {
    let (mut earlier, definitions) = (HashMap::<_, VecDeque<_>>::new(), definitions(source, marker));
    old.blocks
        .iter()
        .for_each(|(block, span)| earlier.entry(&block.function).or_default().push_back(span.start));
    let mut last = 0;
    let wish = |block: &Block| {
        let defined = || {
            let places = definitions.get(plain_name(&block.function)?.as_bytes())?;
            places
                .get(places.partition_point(|&place| place <= last))
                .or(places.last())
                .copied()
        };
        let exact = || definitions.get(block.function.as_bytes())?.first().copied();
        let place = earlier
            .get_mut(&block.function)
            .and_then(VecDeque::pop_front)
            .or_else(exact)
            .or_else(defined);
        last = place.unwrap_or(last);
        place
    };
    let places = in_order(&blocks.iter().map(wish).collect::<Vec<_>>(), source.len());
    let end = line_end(source);
    let spans = old.blocks.iter().map(|(_, span)| span).chain(&old.settings_line);
    let mut edits: Vec<_> = spans.map(|span| (span.clone(), String::new())).collect();
    let comment = |line: String| format!("{marker} {line}{end}").trim_start().to_owned();
    let mut settings = settings.map(comment);
    for (block, place) in blocks.iter().zip(places) {
        edits.push((
            place..place,
            settings.take().into_iter().chain(block.lines().map(comment)).collect(),
        ));
    }
    // A file that has no last line end keeps none.
    let missing = if source.ends_with(b"\n") { "" } else { end };
    edits.iter_mut().for_each(|(span, _)| {
        let past = |offset: usize| offset + if offset == source.len() { missing.len() } else { 0 };
        *span = past(span.start)..past(span.end);
    });
    let mut result = apply(&[source, missing.as_bytes()].concat(), edits);
    result.truncate(result.len().saturating_sub(missing.len()));
    result
}

/// Checks must come in the output's order. The longest run of wishes that does is granted, and the rest follow it.
fn in_order(wishes: &[Option<usize>], end: usize) -> Vec<usize> {
    let (mut tails, mut before) = (Vec::<usize>::new(), vec![None; wishes.len()]);
    for index in (0..wishes.len()).filter(|&index| wishes[index].is_some()) {
        let length = tails.partition_point(|&tail| wishes[tail] <= wishes[index]);
        before[index] = length.checked_sub(1).map(|shorter| tails[shorter]);
        tails.splice(length..tails.len().min(length + 1), [index]);
    }
    let mut granted = vec![None; wishes.len()];
    std::iter::successors(tails.last().copied(), |&index| before[index])
        .for_each(|index| granted[index] = wishes[index]);
    let mut place = granted.iter().flatten().next().copied().unwrap_or(end);
    let settle = |wish: Option<usize>| {
        place = wish.unwrap_or(place);
        place
    };
    granted.into_iter().map(settle).collect()
}

/// As the source spells a C++ function, without its scope and its template arguments.
fn plain_name(symbol: &str) -> Option<String> {
    let name = crate::ground::demangle::demangle(symbol)?;
    Some(name.split(['<', '(']).next()?.rsplit([':', ' ']).next()?.to_owned())
}

/// For each name that seems to be defined as a function, the starts of its definitions.
fn definitions<'a>(source: &'a [u8], marker: &str) -> HashMap<&'a [u8], Vec<usize>> {
    let mut found = HashMap::<_, Vec<_>>::new();
    if LINE_SENSITIVE.iter().any(|word| source.contains_str(word)) {
        return found;
    }
    let mut offset = if source.starts_with("\u{feff}".as_bytes()) {
        3
    } else {
        0
    };
    let (mut start, mut in_comment, mut is_continued) = (offset, false, false);
    for whole in source[offset..].lines_with_terminator() {
        let line = whole
            .split_str(if marker.is_empty() { "\n" } else { marker })
            .next()
            .unwrap_or_default()
            .trim_ascii_end();
        let is_code =
            !in_comment && !is_continued && line.first().is_some_and(|&it| it.is_ascii_alphabetic() || it == b'_');
        if marker == ";" && line.starts_with(b"define ") {
            let name = line
                .split_str("@")
                .nth(1)
                .and_then(|rest| rest.split_str("(").next())
                .unwrap_or_default();
            found.entry(name.trim_with(|c| c == '"')).or_default().push(offset);
        } else if marker == "//" && is_code && !line.ends_with(b";") {
            let head = line.split_str("{").next().unwrap_or_default();
            for before in head.split_str("(") {
                let name = before
                    .trim_ascii_end()
                    .rsplit(|&it| !it.is_ascii_alphanumeric() && it != b'_')
                    .next();
                found.entry(name.unwrap_or_default()).or_default().push(start);
            }
        }
        offset += whole.len();
        in_comment = line
            .rfind("/*")
            .max(line.rfind("*/"))
            .map_or(in_comment, |at| line[at] == b'/');
        is_continued = whole.trim_ascii_end().ends_with(b"\\");
        // A template's head or an attribute belongs to the line after it.
        if !is_code || line.last().is_some_and(|last| b";{}".contains(last)) {
            start = offset;
        }
    }
    found
}
