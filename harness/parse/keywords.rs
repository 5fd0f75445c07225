//! warpcheck's own keywords, which count only at the start of a comment.

use bstr::ByteSlice;

use super::trimmed;
use crate::diagnostic::{Span, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Matrix,
    Flags,
    Names,
    Exports,
    Waive,
    Budget,
    Buffer,
    Launch,
    Expect,
}

pub const KEYWORDS: [(&str, Keyword); 9] = [
    ("MATRIX", Keyword::Matrix),
    ("FLAGS", Keyword::Flags),
    ("NAMES", Keyword::Names),
    ("EXPORTS", Keyword::Exports),
    ("WAIVE", Keyword::Waive),
    ("BUDGET", Keyword::Budget),
    ("BUFFER", Keyword::Buffer),
    ("LAUNCH", Keyword::Launch),
    ("EXPECT", Keyword::Expect),
];

#[derive(Clone, Debug)]
pub struct Directive {
    pub name: &'static str,
    pub keyword: Keyword,
    /// What follows the colon.
    pub span: Span,
}

pub fn scan(file: Text) -> Vec<Directive> {
    let mut found = Vec::new();
    for colon in memchr::memchr_iter(b':', file.bytes) {
        let before = &file.bytes[..colon];
        if !before.last().is_some_and(u8::is_ascii_uppercase) {
            continue;
        }
        if let Some(&(name, keyword)) = KEYWORDS.iter().find(|(name, _)| before.ends_with(name.as_bytes()))
            && starts_comment(file.bytes, colon - name.len())
        {
            let mut span = trimmed(file.bytes, colon + 1..file.line_at(colon).end);
            if file.bytes[span.clone()].ends_with(b"*/") {
                span = trimmed(file.bytes, span.start..span.end - 2);
            }
            found.push(Directive { name, keyword, span });
        }
    }
    found
}

/// Whether the word at `offset` is the first of a comment, or of its line inside a block comment.
pub fn starts_comment(bytes: &[u8], offset: usize) -> bool {
    let before = bytes[..offset].trim_end_with(is_comment_opening);
    let opening = &bytes[before.len()..offset];
    before.last().is_none_or(|&byte| byte == b'\n')
        || ["//", "/*", ";", "#"].iter().any(|marker| opening.contains_str(marker)) && !is_in_directive(before)
}

/// Whether this may come before the first word of a comment: a part of a marker such as `/**<`, or any kind of blank.
pub fn is_comment_opening(c: char) -> bool {
    matches!(c, '/' | '*' | ';' | '#' | '!' | '<' | '\u{200b}' | '\u{feff}') || c.is_whitespace() && c != '\n'
}

/// A marker inside another directive's text, such as `CHECK: ; FLAGS: 1`, opens no comment.
fn is_in_directive(before: &[u8]) -> bool {
    let line = before.iter().rev().take(4096).take_while(|&&byte| byte != b'\n').count();
    let line = &before[before.len() - line..];
    ["CHECK", "COM:", "RUN:"].iter().any(|word| memchr::memmem::find(line, word.as_bytes()).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_a_keyword_only_at_the_start_of_a_comment() {
        let source = "\u{feff}// MATRIX:\tnvptx\r\n// the FLAGS: no\n// X-NAMES: no\n; CHECK: ; FLAGS: no\nf(); /* EXPORTS: f */";
        let found = scan(Text { name: "", bytes: source.as_bytes() });
        let found: Vec<_> = found.iter().map(|directive| (directive.name, &source[directive.span.clone()])).collect();
        assert_eq!(found, [("MATRIX", "nvptx"), ("EXPORTS", "f")]);
    }
}
