//! Carries a path through substitution and parsing as one piece of plain text.
//!
//! Each byte that a shell or a later substitution might read is swapped for a private-use character, and back
//! once the line is split into words. Unlike quoting, this also works inside quotes that the test wrote.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

const FIRST: u32 = 0x10_FF00;

pub fn protect(text: impl AsRef<OsStr>) -> String {
    let stand_in = |&byte: &u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/._-+:,=@".contains(&byte) => char::from(byte),
        _ => char::from_u32(FIRST + u32::from(byte)).unwrap_or_default(),
    };
    text.as_ref().as_bytes().iter().map(stand_in).collect()
}

fn original(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(FIRST)?).ok()
}

/// `spell` gives the bytes for each protected byte, and sees every other character go by.
fn restore_with(text: &str, mut spell: impl FnMut(char, Option<u8>) -> Option<Vec<u8>>) -> OsString {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match (spell(c, original(c)), original(c)) {
            (Some(spelt), _) => bytes.extend(spelt),
            (None, Some(byte)) => bytes.push(byte),
            (None, None) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    OsString::from_vec(bytes)
}

pub fn restore(text: &str) -> OsString {
    restore_with(text, |_, _| None)
}

pub fn restore_in_glob(text: &str) -> String {
    let escaped = restore_with(text, |_, byte| {
        byte.filter(|byte| b"*?[]".contains(byte))
            .map(|byte| vec![b'[', byte, b']'])
    });
    escaped.to_string_lossy().into_owned()
}

/// Restores a whole line for bash, escaping each byte as the quotes around it demand.
pub fn restore_for_bash(line: &str) -> OsString {
    let (mut quote, mut is_escaped) = (None, false);
    restore_with(line, |c, byte| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        match (byte, quote) {
            (Some(b'\''), None) => return Some(b"\\'".to_vec()),
            (Some(b'\''), Some('\'')) => return Some(b"'\\''".to_vec()),
            (Some(byte), None) => return Some(vec![b'\'', byte, b'\'']),
            (Some(byte @ (b'"' | b'$' | b'`' | b'\\')), Some('"')) => return Some(vec![b'\\', byte]),
            _ if was_escaped => {}
            (None, None | Some('"')) if c == '\\' => is_escaped = true,
            (None, None) if c == '\'' || c == '"' => quote = Some(c),
            (None, Some(open)) if c == open => quote = None,
            _ => {}
        }
        None
    })
}
