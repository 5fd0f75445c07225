//! Changes spans of a text, and keeps its line ends.

use bstr::ByteSlice;

use crate::ground::diagnostic::Span;

pub fn line_end(source: &[u8]) -> &'static str {
    if source
        .lines_with_terminator()
        .next()
        .is_some_and(|line| line.ends_with(b"\r\n"))
    {
        "\r\n"
    } else {
        "\n"
    }
}

/// `edits` do not overlap. Those at one offset keep their order.
pub fn apply(source: &[u8], mut edits: Vec<(Span, String)>) -> Vec<u8> {
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut result, mut copied) = (Vec::new(), 0);
    for (span, text) in edits {
        result.extend(source[copied..span.start].iter().chain(text.as_bytes()));
        copied = span.end;
    }
    [&result, &source[copied..]].concat()
}
