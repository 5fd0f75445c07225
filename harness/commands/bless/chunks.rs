//! The chunks that `-split-input-file` makes of a test and of its output, and the lines of a test that
//! `-verify-diagnostics` needs to stay together. May depend on `lines`, and on `engines::functions`.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::lines::NumberedLine;
use crate::engines::functions::mlir::{SPLIT_MARK, opens_module};
use crate::ground::diagnostic::Span;
use crate::ground::lines::line_spans;

static EXPECTATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"expected-(?:error|warning|remark|note)(?:-re)? *(?:@([+-][0-9]+|above|below))?")
        .expect("a fixed pattern")
});

/// Which chunk of an output a function is in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct OutputChunk {
    pub index: usize,
    pub count: usize,
}

/// Where the chunks of an output start. mlir-translate prints no marks, and one module for each chunk that succeeds.
pub fn output_starts(lines: &[NumberedLine]) -> Vec<usize> {
    let mut starts = vec![0];
    let marks = lines.iter().filter(|line| line.text == SPLIT_MARK);
    starts.extend(marks.map(|line| line.start));
    if starts.len() > 1 {
        return starts;
    }
    let mut has_module = false;
    for line in lines {
        let is_alias = line.text.starts_with(['#', '!']) && !line.text.starts_with("#loc");
        let is_mlir_module = !line.text.starts_with(' ') && opens_module(line.text.as_bytes());
        let is_module = is_mlir_module || line.text.starts_with("; ModuleID = ");
        // MLIR's aliases come above their module, whereas the metadata of LLVM IR comes last.
        let opens_chunk = is_module || is_alias && !lines[0].text.starts_with(';');
        if opens_chunk && has_module {
            starts.push(line.start);
            has_module = false;
        }
        has_module |= is_module;
    }
    starts
}

pub struct SourceChunks {
    all: Vec<Span>,
    without_errors: Vec<Span>,
    length: usize,
}

impl SourceChunks {
    pub fn new(source: &[u8]) -> Self {
        let mut all = Vec::new();
        let mut start = 0;
        for line in line_spans(source) {
            if source[line.clone()].contains_str(SPLIT_MARK) {
                all.push(start..line.start);
                start = line.end;
            }
        }
        all.push(start..source.len());
        let mut without_errors = all.clone();
        without_errors.retain(|chunk| !source[chunk.clone()].contains_str("expected-error"));
        Self {
            all,
            without_errors,
            length: source.len(),
        }
    }

    /// The text that gave `chunk`, or the whole test if that cannot be told.
    pub fn source_of(&self, chunk: OutputChunk) -> Span {
        for chunks in [&self.all, &self.without_errors] {
            if chunk.count > 1 && chunks.len() == chunk.count {
                return chunks[chunk.index].clone();
            }
        }
        0..self.length
    }
}

/// The stretches from an expectation such as `expected-error @+1` through the line that it is about, in order.
pub struct TiedLines(Vec<Span>);

impl TiedLines {
    pub fn new(source: &[u8]) -> Self {
        let lines: Vec<_> = line_spans(source).collect();
        let expectations: Vec<_> = lines
            .iter()
            .map(|it| EXPECTATION.captures(&source[it.clone()]))
            .collect();
        let mut ties = Vec::new();
        for (row, expectation) in expectations.iter().enumerate() {
            // `@below` passes over other expectations, and no other comment.
            let is_target = |other: &usize| expectations[*other].is_none();
            let target = match expectation.as_ref().and_then(|it| it.get(1)).map(|it| it.as_bytes()) {
                None => continue,
                Some(b"below") => (row..lines.len()).find(is_target),
                Some(b"above") => (0..row).rfind(is_target),
                Some(offset) => offset
                    .to_str_lossy()
                    .parse()
                    .ok()
                    .and_then(|it| row.checked_add_signed(it)),
            };
            if let Some(target) = target.and_then(|target| lines.get(target)) {
                ties.push(target.start.min(lines[row].start)..target.end.max(lines[row].end));
            }
        }
        ties.sort_by_key(|tie| tie.start);
        let mut merged = Vec::<Span>::new();
        for tie in ties {
            match merged.last_mut() {
                Some(last) if tie.start < last.end => last.end = last.end.max(tie.end),
                _ => merged.push(tie),
            }
        }
        Self(merged)
    }

    /// `place`, or the nearest above it at which new lines part no expectation from its line.
    pub fn free_place(&self, place: usize) -> usize {
        let next = self.0.partition_point(|tie| tie.end <= place);
        self.0.get(next).map_or(place, |tie| tie.start.min(place))
    }
}
