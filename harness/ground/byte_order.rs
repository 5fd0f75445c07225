//! The mark that some editors put at the start of a UTF-8 file.

pub const MARK: &[u8] = "\u{feff}".as_bytes();

pub fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix(MARK).unwrap_or(text)
}
