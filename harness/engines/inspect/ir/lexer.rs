//! Splits LLVM IR into names, words, strings and punctuation, and drops comments.

use std::borrow::Cow;

use crate::engines::inspect::read::{Damage, comment_end};
use crate::ground::diagnostic::Span;

#[derive(Clone, Copy, Default)]
pub struct Token<'a> {
    /// With any sigil and quotes. Empty at the end of the file.
    pub text: &'a [u8],
    pub start: usize,
    pub opens_line: bool,
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a [u8],
    /// The token that `advance` returns next.
    pub next: Token<'a>,
    /// The end of the token that `advance` last returned.
    pub consumed: usize,
}

impl<'a> Token<'a> {
    pub fn span(self) -> Span {
        self.start..self.start + self.text.len()
    }

    /// 1 for an opening bracket, -1 for a closing one.
    pub fn nesting(self) -> isize {
        match self.text {
            b"(" | b"[" | b"{" | b"<" | b"!{" => 1,
            b")" | b"]" | b"}" | b">" => -1,
            _ => 0,
        }
    }

    pub fn number(self) -> Option<u64> {
        str::from_utf8(self.text).ok()?.parse().ok()
    }

    /// A name or a string without its sigil, quotes and escapes.
    pub fn value(self) -> Cow<'a, [u8]> {
        let mut rest = match self.text {
            [b'"', inside @ .., b'"'] | [_, b'"', inside @ .., b'"'] => inside,
            [_, name @ ..] => name,
            [] => self.text,
        };
        if !rest.contains(&b'\\') {
            return Cow::Borrowed(rest);
        }
        let mut value = Vec::new();
        while let [first, after @ ..] = rest {
            let code = after
                .get(..2)
                .and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
            let (byte, length) = match (first, code) {
                (b'\\', Some(code)) => (code, 3),
                (b'\\', None) if after.starts_with(b"\\") => (b'\\', 2),
                _ => (*first, 1),
            };
            value.push(byte);
            rest = &rest[length..];
        }
        Cow::Owned(value)
    }
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], start: usize) -> Result<Self, Damage> {
        Ok(Self {
            text,
            next: Token {
                opens_line: true,
                ..token_from(text, start)?
            },
            consumed: start,
        })
    }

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
}

fn token_from(text: &[u8], mut start: usize) -> Result<Token<'_>, Damage> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.' | b'-' | b'\\');
    let mut opens_line = false;
    loop {
        let rest = &text[start..];
        let string_after = |opening: usize| match memchr::memchr(b'"', &rest[opening..]) {
            Some(length) => Ok(opening + length + 1),
            None => Err(Damage::at(start, "the file ends inside a string")),
        };
        let length = match rest {
            [space @ (b' ' | b'\t'..=b'\r'), ..] => {
                opens_line |= *space == b'\n';
                start += 1;
                continue;
            }
            [b';', ..] => {
                start += memchr::memchr(b'\n', rest).unwrap_or(rest.len());
                continue;
            }
            [b'/', b'*', ..] => {
                start = comment_end(text, start)?;
                continue;
            }
            [b'"', ..] => string_after(1)?,
            [b'@' | b'%' | b'!' | b'$', b'"', ..] => string_after(2)?,
            [b'!', b'{', ..] => 2,
            [first, after @ ..] if is_word(first) || b"@%!#^".contains(first) => {
                1 + after.iter().take_while(|byte| is_word(byte)).count()
            }
            [0..b' ' | 0x7f.., ..] => return Err(Damage::at(start, "there is binary data in the text")),
            [] => 0,
            _ => 1,
        };
        return Ok(Token {
            text: &rest[..length],
            start,
            opens_line,
        });
    }
}
