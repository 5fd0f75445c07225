//! Carries a path through substitution and parsing as one piece of plain text.
//!
//! Each byte that a shell or a later substitution might read is swapped for a private-use character, and back
//! once the line is split into words. Unlike quoting, this also works inside quotes that the test wrote.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// The stand-in for byte 0. The other 255 follow it.
const FIRST: u32 = 0x10_FF00;

pub fn protect(text: impl AsRef<OsStr>) -> String {
    text.as_ref().as_bytes().iter().copied().map(stand_in).collect()
}

fn stand_in(byte: u8) -> char {
    if byte.is_ascii_alphanumeric() || b"/._-+:,=@".contains(&byte) {
        return char::from(byte);
    }
    char::from_u32(FIRST + u32::from(byte)).unwrap_or_default()
}

/// The byte that `c` stands in for, if it is a stand-in.
fn original(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(FIRST)?).ok()
}

fn push_char(bytes: &mut Vec<u8>, c: char) {
    bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
}

pub fn restore(text: &str) -> OsString {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match original(c) {
            Some(byte) => bytes.push(byte),
            None => push_char(&mut bytes, c),
        }
    }
    OsString::from_vec(bytes)
}

/// Restores a glob, in which a protected wildcard matches only itself.
pub fn restore_in_glob(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match original(c) {
            Some(byte @ (b'*' | b'?' | b'[' | b']')) => bytes.extend([b'[', byte, b']']),
            Some(byte) => bytes.push(byte),
            None => push_char(&mut bytes, c),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Restores a whole line for bash, escaping each byte as the quotes around it demand.
pub fn restore_for_bash(line: &str) -> OsString {
    let mut bytes = Vec::with_capacity(line.len());
    let mut quote = None;
    let mut is_escaped = false;
    for c in line.chars() {
        let was_escaped = std::mem::take(&mut is_escaped);
        if let Some(byte) = original(c) {
            push_escaped(&mut bytes, byte, quote);
            continue;
        }
        push_char(&mut bytes, c);
        if was_escaped {
            continue;
        }
        match (quote, c) {
            (None | Some('"'), '\\') => is_escaped = true,
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if c == open => quote = None,
            _ => {}
        }
    }
    OsString::from_vec(bytes)
}

fn push_escaped(bytes: &mut Vec<u8>, byte: u8, quote: Option<char>) {
    match (quote, byte) {
        (None, b'\'') => bytes.extend(b"\\'"),
        (None, _) => bytes.extend([b'\'', byte, b'\'']),
        (Some('\''), b'\'') => bytes.extend(b"'\\''"),
        (Some('"'), b'"' | b'$' | b'`' | b'\\') => bytes.extend([b'\\', byte]),
        _ => bytes.push(byte),
    }
}
