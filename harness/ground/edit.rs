//! Changes spans of a text, and keeps its line ends.

use bstr::ByteSlice;

use crate::ground::diagnostic::Span;

pub fn line_end(source: &[u8]) -> &'static str {
    match source.lines_with_terminator().next() {
        Some(first) if first.ends_with(b"\r\n") => "\r\n",
        _ => "\n",
    }
}

/// `edits` do not overlap. Those at one offset keep their order.
pub fn apply(source: &[u8], mut edits: Vec<(Span, String)>) -> Vec<u8> {
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let mut result = Vec::new();
    let mut copied = 0;
    for (span, text) in edits {
        result.extend_from_slice(&source[copied..span.start]);
        result.extend_from_slice(text.as_bytes());
        copied = span.end;
    }
    result.extend_from_slice(&source[copied..]);
    result
}
