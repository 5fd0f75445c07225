//! Splits PTX into words, strings and punctuation, and drops comments.

use crate::engines::inspect::read::{Damage, comment_end, text_start};
use crate::ground::diagnostic::Span;

/// Wider than PTX's identifiers, so that a name that is not valid still comes out whole.
const IS_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut index = 0;
    while index < table.len() {
        let byte = index as u8;
        table[index] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%' | b'.' | 0x80..);
        index += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// Empty at the end of the file.
    pub text: &'a [u8],
    pub start: usize,
}

pub struct Lexer<'a> {
    text: &'a [u8],
    /// The token that `advance` returns next.
    pub next: Token<'a>,
    /// The end of the token that `advance` last returned.
    pub consumed: usize,
}

impl Token<'_> {
    pub fn span(self) -> Span {
        self.start..self.start + self.text.len()
    }

    pub fn is_word(self) -> bool {
        self.text.first().is_some_and(|&byte| IS_WORD[usize::from(byte)])
    }

    pub fn is_directive(self) -> bool {
        self.text.starts_with(b".")
    }

    pub fn is_number(self) -> bool {
        self.text.first().is_some_and(u8::is_ascii_digit)
    }
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Result<Self, Damage> {
        Ok(Self {
            text,
            next: token_from(text, text_start(text))?,
            consumed: 0,
        })
    }

    #[inline]
    pub fn advance(&mut self) -> Result<Token<'a>, Damage> {
        let token = self.next;
        self.consumed = token.span().end;
        self.next = token_from(self.text, self.consumed)?;
        Ok(token)
    }

    pub fn eat(&mut self, text: &[u8]) -> Result<bool, Damage> {
        let found = self.next.text == text;
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub fn is_done(&self) -> bool {
        self.next.text.is_empty()
    }
}

#[inline]
fn token_from(text: &[u8], mut start: usize) -> Result<Token<'_>, Damage> {
    loop {
        let rest = &text[start..];
        let length = match rest {
            [b' ' | b'\t'..=b'\r', ..] => {
                start += 1;
                continue;
            }
            [first, ..] if IS_WORD[usize::from(*first)] => word_length(rest),
            // Lines for the preprocessor and raw DWARF hold no code.
            [b'/', b'/', ..] | [b'#', ..] | [b'@', b'@', ..] => {
                start += memchr::memchr(b'\n', rest).unwrap_or(rest.len());
                continue;
            }
            [b'/', b'*', ..] => {
                start = comment_end(text, start)?;
                continue;
            }
            [b'"', ..] => string_length(rest).ok_or_else(|| Damage::at(start, "a string does not end"))?,
            // Some producers count a C string's terminator as part of the module.
            [0, ..] if rest.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace()) => 0,
            [0..b' ', ..] => return Err(Damage::at(start, "there is binary data in the text")),
            [] => 0,
            _ => 1,
        };
        return Ok(Token {
            text: &rest[..length],
            start,
        });
    }
}

#[inline]
fn word_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        match &text[length..] {
            [byte, ..] if IS_WORD[usize::from(*byte)] => length += 1,
            [b':', b':', ..] => length += 2,
            _ => return length,
        }
    }
}

/// The length, with both quotes, of the string that `text` opens with. A backslash escapes the next byte.
pub fn string_length(text: &[u8]) -> Option<usize> {
    let mut length = 1;
    loop {
        length += memchr::memchr3(b'"', b'\\', b'\n', text.get(length..)?)?;
        match text[length] {
            b'"' => return Some(length + 1),
            b'\\' => length += 2,
            _ => return None,
        }
    }
}
