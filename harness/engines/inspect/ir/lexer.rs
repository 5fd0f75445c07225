//! Splits LLVM IR into names, words, strings and punctuation, and drops comments.

use std::borrow::Cow;

use crate::engines::inspect::read::Damage;
use crate::ground::diagnostic::Span;

#[derive(Clone, Copy, Default)]
pub struct IrToken<'a> {
    /// With any sigil and quotes. Empty at the end of the file.
    pub text: &'a [u8],
    pub start: usize,
    pub opens_line: bool,
}

#[derive(Clone)]
pub struct IrLexer<'a> {
    text: &'a [u8],
    /// The token that `advance` returns next.
    pub next: IrToken<'a>,
    /// The end of the token that `advance` last returned.
    pub consumed: usize,
}

impl<'a> IrToken<'a> {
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
            let (byte, length) = match (first, hex_byte(after)) {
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

impl<'a> IrLexer<'a> {
    pub fn new(text: &'a [u8], start: usize) -> Result<Self, Damage> {
        let mut next = token_from(text, start)?;
        next.opens_line = true;
        Ok(Self {
            text,
            next,
            consumed: start,
        })
    }

    pub fn advance(&mut self) -> Result<IrToken<'a>, Damage> {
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

/// The value of the two hex digits that `text` opens with.
fn hex_byte(text: &[u8]) -> Option<u8> {
    let digits = str::from_utf8(text.get(..2)?).ok()?;
    u8::from_str_radix(digits, 16).ok()
}

fn token_from(text: &[u8], mut start: usize) -> Result<IrToken<'_>, Damage> {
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
        return Ok(IrToken {
            text: &rest[..length],
            start,
            opens_line,
        });
    }
}

/// The offset just past the `/* */` comment that opens at `start`.
fn comment_end(text: &[u8], start: usize) -> Result<usize, Damage> {
    match memchr::memmem::find(&text[start + 2..], b"*/") {
        Some(length) => Ok(start + length + 4),
        None => Err(Damage::at(start, "the file ends inside a comment")),
    }
}
