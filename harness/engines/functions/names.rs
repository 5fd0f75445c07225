//! Where a name ends in a compiler's output. Depends on nothing else in the harness.

pub fn is_name_byte(byte: u8) -> bool {
    is_symbol_byte(byte) || byte == b'-'
}

/// Assembly has no `-` in its names.
pub fn is_symbol_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

/// The plain or quoted name that `text` starts with, quotes included.
pub fn name_at(text: &[u8]) -> Option<&[u8]> {
    if let [b'"', rest @ ..] = text {
        let end = memchr::memchr2(b'"', b'\n', rest)?;
        return (rest[end] == b'"').then(|| &text[..end + 2]);
    }
    let length = text.iter().take_while(|&&byte| is_name_byte(byte)).count();
    (length > 0).then(|| &text[..length])
}

pub fn unquoted(name: &[u8]) -> &[u8] {
    match name {
        [b'"', inside @ .., b'"'] => inside,
        _ => name,
    }
}

/// The two sides of `%name = value`, the first without its `%`.
pub fn assignment(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let name = name_at(line.strip_prefix(b"%")?)?;
    let after_name = line[1 + name.len()..].trim_ascii_start();
    let value = after_name.strip_prefix(b"=")?.trim_ascii_start();
    Some((name, value))
}
