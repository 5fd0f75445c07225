//! Splits PTX into words, strings and punctuation, and drops comments. May depend on `ground` only.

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
pub struct PtxToken<'a> {
    /// Empty at the end of the file.
    pub text: &'a [u8],
    pub start: usize,
}

/// Text that is no token, and where it starts.
#[derive(Clone, Copy)]
pub enum BadToken {
    OpenComment(usize),
    OpenString(usize),
    Binary(usize),
}

impl PtxToken<'_> {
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

/// The first token at or after `start`.
#[inline]
pub fn token_from(text: &[u8], mut start: usize) -> Result<PtxToken<'_>, BadToken> {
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
            [b'/', b'*', inside @ ..] => {
                let length = memchr::memmem::find(inside, b"*/").ok_or(BadToken::OpenComment(start))?;
                start += "/*".len() + length + "*/".len();
                continue;
            }
            [b'"', ..] => string_length(rest).ok_or(BadToken::OpenString(start))?,
            // Some producers count a C string's terminator as part of the module.
            [0, ..] if rest.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace()) => 0,
            [0..b' ', ..] => return Err(BadToken::Binary(start)),
            [] => 0,
            _ => 1,
        };
        return Ok(PtxToken {
            text: &rest[..length],
            start,
        });
    }
}

/// Like `token_from`, but passes over text that is no token.
pub fn good_token_from(text: &[u8], mut start: usize) -> PtxToken<'_> {
    loop {
        start = match token_from(text, start) {
            Ok(token) => return token,
            Err(BadToken::OpenComment(_)) => text.len(),
            Err(BadToken::OpenString(at)) => at + string_end(&text[at..]),
            Err(BadToken::Binary(at)) => at + text[at..].iter().take_while(|&&byte| byte <= b' ').count(),
        };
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
    let end = string_end(text);
    (text.get(end) == Some(&b'"')).then_some(end + 1)
}

/// The offset of the quote or line end that stops the string, or else the length of `text`.
fn string_end(text: &[u8]) -> usize {
    let mut end = 1;
    while let Some(rest) = text.get(end..)
        && let Some(skipped) = memchr::memchr3(b'"', b'\\', b'\n', rest)
    {
        end += skipped;
        if text[end] != b'\\' {
            return end;
        }
        end += 2;
    }
    text.len()
}

/// `text` without its comments, and without each line that had nothing else.
pub fn without_comments(text: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(text.len());
    let mut line_start = 0;
    let mut had_comment = false;
    let mut at = 0;
    while at < text.len() {
        let rest = &text[at..];
        let comment_length = match rest {
            [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
            [b'/', b'*', inside @ ..] => memchr::memmem::find(inside, b"*/").map_or(0, |length| length + "/**/".len()),
            _ => 0,
        };
        if comment_length > 0 {
            had_comment = true;
            at += comment_length;
            // A comment parts the words on its two sides.
            kept.push(b' ');
            continue;
        }
        let length = if rest[0] == b'"' {
            string_length(rest).unwrap_or(1)
        } else {
            1
        };
        kept.extend_from_slice(&rest[..length]);
        at += length;
        if rest[0] == b'\n' {
            if had_comment {
                let code_length = kept[line_start..].trim_ascii_end().len();
                kept.truncate(line_start + code_length);
                if code_length > 0 {
                    kept.push(b'\n');
                }
            }
            line_start = kept.len();
            had_comment = false;
        }
    }
    kept
}
