//! Puts each block of checks above the function that it is about, and changes no other byte.
//!
//! May depend on `blocks` and `chunks`, and on `engines::functions` for the functions of a test in IR.

use std::collections::{HashMap, VecDeque};

use bstr::ByteSlice;

use super::blocks::{Blessed, CheckBlock, first_line_start};
use super::chunks::{SourceChunks, TiedLines};
use super::functions::without_number;
use super::mlir::BEFORE;
use crate::engines::functions::names::unquoted;
use crate::engines::functions::{FunctionSyntax, find_functions};
use crate::ground::demangle::demangle;
use crate::ground::diagnostic::Span;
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

/// For each name that seems to be defined as a function, the starts of its definitions.
type DefinitionStarts<'a> = HashMap<&'a [u8], Vec<usize>>;

/// A test, with what opens its comments and where its functions are.
pub struct SourceLayout<'a> {
    source: &'a [u8],
    marker: &'a str,
    definitions: DefinitionStarts<'a>,
}

impl<'a> SourceLayout<'a> {
    pub fn new(source: &'a [u8], marker: &'a str, is_mlir: bool) -> Self {
        let definitions = match marker {
            _ if is_mlir => ir_definitions(source),
            _ if LINE_SENSITIVE.iter().any(|word| source.contains_str(word)) => HashMap::new(),
            ";" => ir_definitions(source),
            "//" => c_definitions(source),
            _ => HashMap::new(),
        };
        Self {
            source,
            marker,
            definitions,
        }
    }

    /// Overloads in C++ share a name, and so may functions of different modules. Of those, this takes the first after
    /// `previous`, or else the last.
    fn definition_of(&self, symbol: &str, chunk: &Span, previous: Option<usize>) -> Option<usize> {
        let starts_of = |name: &str| {
            let starts = self.definitions.get(name.as_bytes())?;
            let first = starts.partition_point(|&start| start < chunk.start);
            Some(&starts[first..starts.partition_point(|&start| start < chunk.end)])
        };
        if let Some(starts) = starts_of(symbol) {
            return starts.first().copied();
        }
        let starts = match without_number(symbol) {
            Some(name) => starts_of(name)?,
            None => starts_of(&plain_name(symbol)?)?,
        };
        let next = starts.partition_point(|&start| Some(start) <= previous);
        starts.get(next).or(starts.last()).copied()
    }
}

/// The test with `settings` and `blocks` in place of `old`.
pub fn place(layout: &SourceLayout, old: &Blessed, settings: Option<String>, blocks: &[CheckBlock]) -> Vec<u8> {
    let SourceLayout { source, marker, .. } = *layout;
    let places = places(layout, old, blocks);
    let end = line_end(source);
    let old_spans = old.blocks.iter().map(|(_, span)| span).chain(&old.settings_line);
    let mut edits: Vec<_> = old_spans.map(|span| (span.clone(), String::new())).collect();
    let comment = |line: String| format!("{marker} {line}{end}").trim_start().to_owned();
    // The settings go above the first block.
    let mut settings = settings.map(comment);
    for (block, place) in blocks.iter().zip(places) {
        let mut text = settings.take().unwrap_or_default();
        text.extend(block.lines().into_iter().map(comment));
        edits.push((place..place, text));
    }
    if source.ends_with(b"\n") {
        return apply(source, edits);
    }
    // The file has no last line end. Add one for the edits, and take it off again.
    for (span, _) in &mut edits {
        for offset in [&mut span.start, &mut span.end] {
            if *offset == source.len() {
                *offset += end.len();
            }
        }
    }
    let mut result = apply(&[source, end.as_bytes()].concat(), edits);
    result.truncate(result.len().saturating_sub(end.len()));
    result
}

/// Where each block goes. The blocks of one chunk of the output stay in that chunk of the test.
fn places(layout: &SourceLayout, old: &Blessed, blocks: &[CheckBlock]) -> Vec<usize> {
    let mut earlier = HashMap::<_, VecDeque<_>>::new();
    for (block, span) in &old.blocks {
        earlier.entry(&block.function).or_default().push_back(span.start);
    }
    let chunks = SourceChunks::new(layout.source);
    let mut places = Vec::new();
    for group in blocks.chunk_by(|left, right| chunks.source_of(left.chunk) == chunks.source_of(right.chunk)) {
        let chunk = chunks.source_of(group[0].chunk);
        // For each block, the place that it had before, or else the start of its function's definition.
        let mut preferred = Vec::new();
        let mut last = None;
        for block in group {
            let old_place = earlier.get_mut(&block.function).and_then(VecDeque::pop_front);
            let place = old_place.filter(|place| chunk.contains(place));
            let place = place.or_else(|| layout.definition_of(&block.function, &chunk, last));
            last = place.or(last);
            preferred.push(place);
        }
        for index in (1..group.len()).rev() {
            if group[index - 1].function.starts_with(BEFORE) {
                preferred[index - 1] = preferred[index - 1].or(preferred[index]);
            }
        }
        // Outputs that are split in different ways may disagree on the chunks, and the order comes first.
        let lowest = places.last().copied().unwrap_or(0);
        places.extend(
            in_order(&preferred, chunk.end)
                .into_iter()
                .map(|place| place.max(lowest)),
        );
    }
    let tied = TiedLines::new(layout.source);
    places.into_iter().map(|place| tied.free_place(place)).collect()
}

/// Checks must come in the output's order. Keep the longest set of blocks that is already in that order, and put each
/// other block after its predecessor. If no block has a place, all go to `end`.
fn in_order(preferred: &[Option<usize>], end: usize) -> Vec<usize> {
    let kept = longest_ordered(preferred);
    let mut place = kept.iter().flatten().next().copied().unwrap_or(end);
    let mut places = Vec::new();
    for own in kept {
        place = own.unwrap_or(place);
        places.push(place);
    }
    places
}

/// `places`, with `None` for each that is not in a longest subsequence that never decreases.
fn longest_ordered(places: &[Option<usize>]) -> Vec<Option<usize>> {
    // `tails[n]` is the index of the lowest place that ends a subsequence of length `n + 1`.
    let mut tails = Vec::<usize>::new();
    let mut predecessors = vec![None; places.len()];
    for (index, place) in places.iter().enumerate() {
        if place.is_none() {
            continue;
        }
        let length = tails.partition_point(|&tail| places[tail] <= *place);
        predecessors[index] = tails[..length].last().copied();
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let mut kept = vec![None; places.len()];
    let mut next = tails.last().copied();
    while let Some(index) = next {
        kept[index] = places[index];
        next = predecessors[index];
    }
    kept
}

/// As the source spells a C++ function, without its scope and its template arguments.
fn plain_name(symbol: &str) -> Option<String> {
    let demangled = demangle(symbol)?;
    let qualified = demangled.split(['<', '(']).next()?;
    Some(qualified.rsplit([':', ' ']).next()?.to_owned())
}

/// For LLVM IR and MLIR.
fn ir_definitions(source: &[u8]) -> DefinitionStarts<'_> {
    let mut found = DefinitionStarts::new();
    let offset = first_line_start(source);
    let text = &source[offset..];
    for function in find_functions(text) {
        let is_ir = function.syntax == FunctionSyntax::Ir && function.body.is_some() && !function.is_indented(text);
        // A header that is written over several lines reads as a declaration.
        if is_ir || function.syntax == FunctionSyntax::Mlir {
            let start = offset + function.first_line(text).start;
            found.entry(unquoted(&text[function.name])).or_default().push(start);
        }
    }
    found
}

/// A guess for the languages like C: each word before a `(`, in a line that starts in the first column.
fn c_definitions(source: &[u8]) -> DefinitionStarts<'_> {
    let mut found = DefinitionStarts::new();
    let mut offset = first_line_start(source);
    let mut start = offset;
    let mut is_in_comment = false;
    let mut is_continued = false;
    for whole in source[offset..].lines_with_terminator() {
        let line = whole.split_str("//").next().unwrap_or_default().trim_ascii_end();
        let starts_with_word = line.first().is_some_and(|&it| it.is_ascii_alphabetic() || it == b'_');
        let is_code = starts_with_word && !is_in_comment && !is_continued;
        if is_code && !line.ends_with(b";") {
            let head = line.split_str("{").next().unwrap_or_default();
            for before in head.split_str("(") {
                found.entry(last_word(before)).or_default().push(start);
            }
        }
        offset += whole.len();
        if let Some(last_mark) = line.rfind("/*").max(line.rfind("*/")) {
            is_in_comment = line[last_mark] == b'/';
        }
        is_continued = whole.trim_ascii_end().ends_with(b"\\");
        // A template's head or an attribute belongs to the line after it.
        if !is_code || line.last().is_some_and(|last| b";{}".contains(last)) {
            start = offset;
        }
    }
    found
}

fn last_word(text: &[u8]) -> &[u8] {
    let is_boundary = |&byte: &u8| !byte.is_ascii_alphanumeric() && byte != b'_';
    text.trim_ascii_end().rsplit(is_boundary).next().unwrap_or_default()
}
