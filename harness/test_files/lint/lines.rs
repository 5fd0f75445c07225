//! Finds the word that opens each comment or line, which is where a directive would be.

use bstr::ByteSlice;

use crate::engines::matcher::is_word_byte;
use crate::ground::byte_order;
use crate::ground::comment;
use crate::ground::diagnostic::{Span, Text};
use crate::test_files::Subject;

pub struct Head<'a> {
    pub word: &'a str,
    pub start: usize,
    /// From the end of the word to the end of the comment.
    pub rest: &'a [u8],
    /// Otherwise the word opens a line of code, of data or of a block comment.
    pub is_comment: bool,
    /// Counts the lines that are not blank.
    pub row: usize,
}

impl<'a> Head<'a> {
    pub fn end(&self) -> usize {
        self.start + self.word.len()
    }

    pub fn has_colon(&self) -> bool {
        self.rest.starts_with(b":") || self.rest.starts_with(b"{LITERAL}:")
    }

    /// What follows the colon, where a remark in brackets comes before it, as in `BUDGET(k):`.
    pub fn after_brackets(&self) -> Option<&'a [u8]> {
        let (between, text) = self.rest.split_once_str(":")?;
        let is_bracketed = matches!(
            between.trim_ascii(),
            [b'(', .., b')'] | [b'[', .., b']'] | [b'<', .., b'>']
        );
        (self.is_comment && is_bracketed && !between.contains_str("[[") && !text.starts_with(b":")).then_some(text)
    }

    /// Where `tail`, an end of `rest`, is in the file.
    pub fn span_of(&self, tail: &[u8]) -> Span {
        let end = self.end() + self.rest.len();
        end - tail.len()..end
    }
}

/// What opens a comment in this test: that of its first RUN or MATRIX line. Empty in a file of plain text.
pub fn comment_marker(subject: &Subject, source: &[u8]) -> &'static str {
    let first = match &subject.test.matrix {
        Some(matrix) => matrix.targets.first().map(|target| &target.span),
        None => subject.test.lit.first_run_line().map(|line| &line.span),
    };
    let text = Text {
        name: "",
        bytes: source,
    };
    let line = &source[text.line_at(first.map_or(0, |span| span.start))];
    let line = line.strip_prefix(byte_order::MARK).unwrap_or(line);
    match line.trim_ascii_start().first() {
        Some(b';') => ";",
        Some(b'#') => "#",
        Some(b'/' | b'*') => "//",
        _ if ["ll", "spvasm"].contains(&subject.language) => ";",
        _ if ["c", "cpp", "cu", "hip", "cl", "clcpp", "ptx", "mlir"].contains(&subject.language) => "//",
        _ => "",
    }
}

pub fn heads<'a>(source: &'a [u8], marker: &str) -> Vec<Head<'a>> {
    let body = source.strip_prefix(byte_order::MARK).unwrap_or(source);
    let mut start = source.len() - body.len();
    let mut row = 0;
    let mut heads = Vec::new();
    for whole in body.lines_with_terminator() {
        let line = whole.trim_ascii_end();
        if !line.is_empty() {
            heads.extend(head_of(line, start, row, marker));
            row += 1;
        }
        start += whole.len();
    }
    heads
}

fn head_of<'a>(line: &'a [u8], line_start: usize, row: usize, marker: &str) -> Option<Head<'a>> {
    let comment = comment::text_start(line, marker);
    let offset = comment.unwrap_or(line.len() - line.trim_ascii_start().len());
    let text = &line[offset..];
    if !text.first()?.is_ascii_alphabetic() {
        return None;
    }
    let length = text.iter().take_while(|&&byte| is_word_byte(byte)).count();
    let (word, mut rest) = text.split_at(length);
    if marker == "//"
        && let Some(close) = rest.find("*/")
    {
        rest = rest[..close].trim_ascii_end();
    }
    Some(Head {
        word: str::from_utf8(word).ok()?,
        start: line_start + offset,
        rest,
        is_comment: comment.is_some(),
        row,
    })
}
