//! Where a comment starts, in any of the languages that tests are written in. Depends on nothing of ours.

use bstr::ByteSlice;

/// Whether the word at `offset` is the first of a comment, or of its line inside a block comment.
pub fn starts_comment(bytes: &[u8], offset: usize) -> bool {
    let before = bytes[..offset].trim_end_with(is_comment_opening);
    let opening = &bytes[before.len()..offset];
    before.last().is_none_or(|&byte| byte == b'\n')
        || ["//", "/*", ";", "#"].iter().any(|marker| opening.contains_str(marker)) && !is_in_comment(before)
}

/// Whether this may come before the first word of a comment: a part of a marker such as `/**<`, or any kind of blank.
pub fn is_comment_opening(c: char) -> bool {
    matches!(c, '/' | '*' | ';' | '#' | '!' | '<' | '\u{200b}' | '\u{feff}') || c.is_whitespace() && c != '\n'
}

/// A marker inside a comment or another directive's text, such as `CHECK: ; FLAGS: 1`, opens no comment.
fn is_in_comment(before: &[u8]) -> bool {
    let length = before
        .iter()
        .rev()
        .take(4096)
        .take_while(|&&byte| byte != b'\n')
        .count();
    let line = before[before.len() - length..].trim_start_with(|c| c == '\u{feff}' || c.is_whitespace());
    [";", "# ", "* "].iter().any(|marker| line.starts_with_str(marker))
        || ["// ", "CHECK", "COM:", "RUN:"]
            .iter()
            .any(|word| line.contains_str(word))
}
