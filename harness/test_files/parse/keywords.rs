//! warpcheck's own keywords, which count only at the start of a comment.

use super::trimmed;
use crate::ground::comment::starts_comment;
use crate::ground::diagnostic::{Span, Text};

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_a_keyword_only_at_the_start_of_a_comment() {
        let source = "\u{feff}// MATRIX:\tnvptx\r\n// the FLAGS: no\n// X-NAMES: no\n; CHECK: ; FLAGS: no\nf(); /* EXPORTS: f */";
        let found = scan(Text {
            name: "",
            bytes: source.as_bytes(),
        });
        let found: Vec<_> = found
            .iter()
            .map(|directive| (directive.name, &source[directive.span.clone()]))
            .collect();
        assert_eq!(found, [("MATRIX", "nvptx"), ("EXPORTS", "f")]);
    }
}
