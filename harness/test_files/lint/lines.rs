//! Finds the word that opens each comment or line, which is where a directive would be.

use bstr::ByteSlice;

use crate::ground::comment::is_comment_opening;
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
    let matrix = subject
        .test
        .matrix
        .as_ref()
        .and_then(|matrix| Some(&matrix.targets.first()?.span));
    let first = matrix
        .or(subject.test.lit.first_run_line().map(|line| &line.span))
        .map_or(0, |span| span.start);
    let line = &source[Text {
        name: "",
        bytes: source,
    }
    .line_at(first)];
    match line
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(line)
        .trim_ascii_start()
        .first()
    {
        Some(b';') => ";",
        Some(b'#') => "#",
        Some(b'/' | b'*') => "//",
        _ if subject.language == "ll" => ";",
        _ if ["c", "cpp", "cu", "hip", "cl", "clcpp"].contains(&subject.language) => "//",
        _ => "",
    }
}

pub fn heads<'a>(source: &'a [u8], marker: &'static str) -> impl Iterator<Item = Head<'a>> {
    let mut start = if source.starts_with("\u{feff}".as_bytes()) {
        3
    } else {
        0
    };
    let lines = source[start..].lines_with_terminator().filter_map(move |whole| {
        let line = whole.trim_ascii_end();
        let end = start + line.len();
        start += whole.len();
        (!line.is_empty()).then(|| (line.trim_ascii_start(), end))
    });
    lines.enumerate().filter_map(move |(row, (line, end))| {
        let comment = comment_in(line, marker);
        let text = comment.unwrap_or(line);
        let (word, rest) = text.split_at(
            text.iter()
                .take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
                .count(),
        );
        let word = str::from_utf8(word)
            .ok()
            .filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic()))?;
        let closed = (marker == "//").then(|| rest.find("*/")).flatten();
        let rest = closed.map_or(rest, |at| rest[..at].trim_ascii_end());
        Some(Head {
            word,
            start: end - text.len(),
            rest,
            is_comment: comment.is_some(),
            row,
        })
    })
}

/// The text of the comment that `line` is, or that it ends in.
fn comment_in<'a>(line: &'a [u8], marker: &str) -> Option<&'a [u8]> {
    let opens = |at: &usize| match line[*at..] {
        [b'/', b'/' | b'*', ..] => !line[..*at].ends_with(b":"),
        [b';', ..] => marker != "//",
        [b'#', b' ' | b'\t', ..] => marker == "#",
        _ => false,
    };
    let start = match line {
        [b'/', b'/' | b'*', ..] | [b';' | b'#', ..] | [b'*', b' ' | b'\t', ..] => 0,
        _ => memchr::memchr3_iter(b'/', b';', b'#', line).find(opens)?,
    };
    let is_quoted = memchr::memchr_iter(b'"', &line[..start]).count() % 2 == 1;
    (!is_quoted).then(|| line[start..].trim_start_with(is_comment_opening))
}
