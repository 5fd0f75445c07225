//! Where a comment starts, in any of the languages that tests are written in. Depends on nothing of ours.

use bstr::ByteSlice;

const MARKERS: [&str; 4] = ["//", "/*", ";", "#"];

/// How far back a line is read, so that one huge line does not take quadratic time.
const LOOKED_BACK: usize = 4096;

/// Whether a directive at `offset` counts: it is the first word of a comment, or of its line inside a block comment.
pub fn starts_comment(bytes: &[u8], offset: usize) -> bool {
    let Some(code) = code_before_comment(bytes, offset) else {
        return false;
    };
    // The marker may be in another directive's text, as in `CHECK: ; FLAGS: 1`.
    !["CHECK", "COM:", "RUN:"].iter().any(|word| code.contains_str(word))
}

/// Where the text starts of the comment that `line` is, or ends in. `marker` opens a comment in the file's language.
pub fn text_start(line: &[u8], marker: &str) -> Option<usize> {
    let is_marker = |&at: &usize| match line[at..] {
        [b'/', b'/' | b'*', ..] => !line[..at].ends_with(b":"),
        [b';', ..] => marker != "//",
        [b'#', b' ' | b'\t', ..] => marker == "#",
        _ => false,
    };
    let indent = line.len() - line.trim_ascii_start().len();
    let opening = match line[indent..] {
        [b'/', b'/' | b'*', ..] | [b';' | b'#', ..] | [b'*', b' ' | b'\t', ..] => indent,
        _ => memchr::memchr3_iter(b'/', b';', b'#', line).find(is_marker)?,
    };
    if ends_in_string(&line[..opening]) {
        return None;
    }
    let start = line.len() - line[opening..].trim_start_with(is_comment_opening).len();
    code_before_comment(line, start)?;
    Some(start)
}

/// Whether `code`, the start of a line, leaves a string open.
pub fn ends_in_string(code: &[u8]) -> bool {
    let quotes = memchr::memchr_iter(b'"', code);
    let is_delimiter = |&at: &usize| {
        let is_character = code[..at].ends_with(b"'") && code[at + 1..].starts_with(b"'");
        !is_character && !code[..at].ends_with(b"\\")
    };
    quotes.filter(is_delimiter).count() % 2 == 1
}

/// Whether this may come before the first word of a comment: a part of a marker such as `/**<`, or any kind of blank.
pub fn is_comment_opening(c: char) -> bool {
    matches!(c, '/' | '*' | ';' | '#' | '!' | '<' | '\u{200b}' | '\u{feff}') || c.is_whitespace() && c != '\n'
}

/// What the line has before the comment whose first word is at `offset`. `None` if that word opens no comment.
fn code_before_comment(bytes: &[u8], offset: usize) -> Option<&[u8]> {
    let before = bytes[..offset].trim_end_with(is_comment_opening);
    let opening = &bytes[before.len()..offset];
    let near = &before[before.len().saturating_sub(LOOKED_BACK)..];
    let line_start = memchr::memrchr(b'\n', near).map_or(0, |at| at + 1);
    let code = near[line_start..].trim_start_with(|c| c == '\u{feff}' || c.is_whitespace());
    if code.is_empty() {
        return Some(code);
    }
    let has_marker = MARKERS.iter().any(|marker| opening.contains_str(marker));
    let is_comment_line = [";", "# ", "* "].iter().any(|marker| code.starts_with_str(marker));
    if !has_marker || is_comment_line || code.contains_str("// ") {
        return None;
    }
    Some(code)
}
