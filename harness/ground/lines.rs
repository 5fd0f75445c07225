//! Where the lines of a text are.

use bstr::ByteSlice;

use super::diagnostic::Span;

/// Each line, with its line end.
pub fn line_spans(text: &[u8]) -> impl Iterator<Item = Span> {
    let mut start = 0;
    text.lines_with_terminator().map(move |line| {
        let span = start..start + line.len();
        start = span.end;
        span
    })
}
